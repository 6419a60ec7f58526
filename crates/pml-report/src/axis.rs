//! A range of values with round ticks.

use pml::Value;

const DAY_SECONDS: f64 = 86_400.0;

#[derive(Clone)]
pub(crate) struct Axis {
    low: f64,
    high: f64,
    /// Each tick's value and label.
    pub(crate) ticks: Vec<(f64, String)>,
    pub(crate) title: &'static str,
}

/// The least and the greatest finite value, pushed apart if they are too close to draw.
fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    // Beyond this the width of a range could overflow.
    let finite = values.into_iter().filter(|value| value.abs() < 1e300);
    let (low, high) = finite.fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
    let size = low.abs().max(high.abs());
    if low > high || size < 1e-290 {
        (0.0, 1.0)
    } else if high - low <= size * 1e-12 {
        (low - size / 10.0, high + size / 10.0)
    } else {
        (low, high)
    }
}

/// The least of 1, 2 or 5 times a power of ten that cuts `span` into at most `parts`.
pub(crate) fn round_step(span: f64, parts: f64) -> f64 {
    let power = 10f64.powf((span / parts).log10().floor());
    let fits = |step: &f64| span / step <= parts * (1.0 + 1e-9);
    [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(fits).unwrap_or(10.0 * power)
}

/// `value` with the digits that tell it from its neighbours, on an axis that reaches `size`.
fn label(value: f64, step: f64, size: f64) -> String {
    let digits = |unit: f64| (-(step / unit).log10() - 1e-9).ceil().max(0.0) as usize;
    let (unit, suffix) = match size {
        _ if value == 0.0 => return "0".into(),
        1e-4..1e4 => (1.0, ""),
        1e4..1e6 => (1e3, "k"),
        1e6..1e9 => (1e6, "M"),
        1e9..1e12 => (1e9, "G"),
        _ => return format!("{value:.*e}", digits(10f64.powf(size.log10().floor()))),
    };
    format!("{:.*}{suffix}", digits(unit), value / unit)
}

impl Axis {
    /// An axis that just holds the finite `values`.
    pub(crate) fn over(title: &'static str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        let ticks = |parts| -> Vec<_> {
            let step = round_step(high - low, parts);
            let size = low.abs().max(high.abs());
            let steps = (low / step - 1e-6).ceil() as i64..=(high / step + 1e-6).floor() as i64;
            steps.map(|at| at as f64 * step).map(|at| (at, label(at, step, size))).collect()
        };
        let many = ticks(6.0);
        let is_crowded = many.iter().map(|(_, label)| label.len() + 2).sum::<usize>() > 44;
        Self { low, high, ticks: if is_crowded { ticks(3.0) } else { many }, title }
    }

    /// Like [`over`](Self::over), for things that come whole.
    pub(crate) fn of_counts(title: &'static str, values: impl IntoIterator<Item = f64>) -> Self {
        let mut axis = Self::over(title, values);
        axis.ticks.retain(|(at, _)| (at - at.round()).abs() < 1e-6);
        let step = round_step(axis.high - axis.low, 6.0).max(1.0);
        let size = axis.high.abs();
        axis.ticks.iter_mut().for_each(|(at, text)| *text = label(*at, step, size));
        axis
    }

    /// An axis of dates, for `seconds` since 1970.
    pub(crate) fn of_times(seconds: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(seconds);
        let tick = |share: f64| {
            let at = low + share * (high - low);
            if high - low < 8.0 * DAY_SECONDS {
                return (at, Value::Timestamp((at.round() * 1e6) as i64).to_string());
            }
            let day = (at / DAY_SECONDS).round();
            (day * DAY_SECONDS, Value::Date(day as i32).to_string())
        };
        let is_long = tick(0.5).1.len() > 10;
        let shares: &[f64] = if is_long { &[0.22, 0.78] } else { &[0.12, 0.5, 0.88] };
        Self { low, high, ticks: shares.iter().copied().map(tick).collect(), title: "" }
    }

    #[must_use]
    pub(crate) fn titled(&self, title: &'static str) -> Self {
        Self { title, ..self.clone() }
    }

    pub(crate) fn ends(&self) -> [f64; 2] {
        [self.low, self.high]
    }

    pub(crate) fn holds(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Where `value` lies, from 0 to 1.
    pub(crate) fn share(&self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> String {
        axis.ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_distinct_at_any_size() {
        let over = |values: &[f64]| labels(Axis::over("", values.iter().copied()));
        assert_eq!(over(&[0.0, 1.0]), "0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(over(&[-12e3, 47e3, f64::NAN, f64::INFINITY]), "-10k 0 10k 20k 30k 40k");
        assert_eq!(over(&[1e-9, 3.1e-9]), "1.0e-9 1.5e-9 2.0e-9 2.5e-9 3.0e-9");
        assert_eq!(over(&[5.0, 5.0]), "4.6 4.8 5.0 5.2 5.4");
        assert_eq!(over(&[]), over(&[0.0, 1.0]));
        assert_eq!(labels(Axis::of_counts("", [1.0, 3.0])), "1 2 3");
        let days = Axis::of_times([0.0, 100.0 * DAY_SECONDS]);
        assert_eq!(labels(days), "1970-01-13 1970-02-20 1970-03-30");
    }
}
