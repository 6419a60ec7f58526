//! Numbers and names as a person wants to read them.

use pml_model::metrics::{Metric, RegressionLoss};

/// About four significant digits.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-4..1e9 => {
            format!("{value:.*}", (3 - size.log10().floor() as i32).max(0) as usize)
        }
        _ => format!("{value:.3e}"),
    }
}

/// The same without zeros at the end, as suits a cell of a table.
pub fn short_number(value: f64) -> String {
    // The edges of bins lie next to zero.
    let text = number(if value.is_subnormal() { 0.0 } else { value });
    match text.contains('.') && !text.contains('e') {
        true => text.trim_end_matches('0').trim_end_matches('.').into(),
        false => text,
    }
}

/// A share as a whole percentage, or with a decimal near either end.
pub fn percent(share: f64) -> String {
    match share {
        0.0 | 1.0 | 0.0995..0.99 => format!("{:.0}%", share * 100.0),
        0.0..0.001 => "under 0.1%".into(),
        _ => format!("{:.1}%", share * 100.0),
    }
}

/// A score. An R² that is all but zero, as a constant guess's is, shows as 0.
pub fn score(metric: Metric, value: f64) -> String {
    figure(metric.name(), value)
}

/// A figure of an evaluation, by its name. A threshold keeps all its digits, since it is typed back in.
pub fn figure(name: &str, value: f64) -> String {
    match name {
        "r2" if value.abs() < 1e-4 => "0".into(),
        "best_threshold" => value.to_string(),
        "cost" | "best_cost" => short_number(value),
        "mape" | "wape" => format!("{}%", number(value * 100.0)),
        _ => number(value),
    }
}

/// An objective with its parameter, unless it is the default.
pub fn objective(loss: Option<RegressionLoss>) -> Option<String> {
    let loss = loss.filter(|&loss| loss != RegressionLoss::Squared)?;
    Some(match (loss, loss.parameter()) {
        (RegressionLoss::Quantile(quantile), _) => format!("quantile {quantile}"),
        (_, Some((name, value))) => format!("{} with {name} {}", loss.name(), number(value)),
        (_, None) => loss.name().into(),
    })
}

/// Control characters in a file's text must not reach the terminal.
pub fn printable(text: &str) -> String {
    let shown = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(shown).collect()
}

/// The first few `items`, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item: ToString>) -> String {
    const SHOWN: usize = 16;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_four_digits_at_any_size() {
        let shown = [0.0, 0.012_345, -1.5, 1234.56, 3e9, 1e-9].map(number);
        assert_eq!(shown, ["0", "0.01235", "-1.500", "1235", "3.000e9", "1.000e-9"]);
    }
}
