//! Numbers, names and tables as a person wants to read them.

use pml::{Metric, RegressionLoss};

/// About four significant digits.
pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-4..1e9 => {
            format!("{value:.*}", (3 - size.log10().floor() as i32).max(0) as usize)
        }
        _ => format!("{value:.3e}"),
    }
}

/// A score. An R² that is all but zero, as a constant guess's is, shows as 0.
pub(crate) fn score(metric: Metric, value: f64) -> String {
    number(if metric == Metric::R2 && value.abs() < 1e-4 { 0.0 } else { value })
}

/// An objective with its parameter, unless it is the default.
pub(crate) fn objective(loss: Option<RegressionLoss>) -> Option<String> {
    let loss = loss.filter(|&loss| loss != RegressionLoss::Squared)?;
    Some(match (loss, loss.parameter()) {
        (RegressionLoss::Quantile(quantile), _) => format!("quantile {quantile}"),
        (_, Some((name, value))) => format!("{} with {name} {}", loss.name(), number(value)),
        (_, None) => loss.name().into(),
    })
}

/// Control characters in a file's text must not reach the terminal.
pub(crate) fn printable(text: &str) -> String {
    let shown = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(shown).collect()
}

/// The first few `items`, and how many more there are.
pub(crate) fn some_of(items: impl IntoIterator<Item: ToString>) -> String {
    const SHOWN: usize = 16;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Lines of cells, in aligned columns.
#[derive(Default)]
pub(crate) struct Table(Vec<Vec<String>>);

impl Table {
    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item: ToString>) {
        self.0.push(cells.into_iter().map(|cell| printable(&cell.to_string())).collect());
    }

    pub(crate) fn rows(&self) -> &[Vec<String>] {
        &self.0
    }

    pub(crate) fn pair(&mut self, name: &str, value: impl ToString) {
        self.row([name.into(), value.to_string()]);
    }
}

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let width = |at: usize| {
            self.0
                .iter()
                .filter_map(|row| row[..row.len() - 1].get(at))
                .map(|cell| cell.chars().count())
                .max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        let lines = self.0.iter().map(|row| {
            let padded = row
                .iter()
                .enumerate()
                .map(|(at, cell)| format!("{cell:0$}  ", widths.get(at).unwrap_or(&0).min(&60)));
            padded.collect::<String>().trim_end().to_owned()
        });
        f.write_str(&lines.collect::<Vec<_>>().join("\n"))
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
