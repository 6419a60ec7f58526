//! Text in aligned columns.

use pml::internal::text::printable;

/// Lines of cells, in aligned columns.
#[derive(Default)]
pub(crate) struct Table(Vec<Vec<String>>);

impl Table {
    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item: ToString>) {
        self.0.push(cells.into_iter().map(|cell| printable(&cell.to_string())).collect());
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
