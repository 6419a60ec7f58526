//! Keeping the copies of a repeated row on one side of a split.

use super::Dataset;
use crate::Result;

/// `data` with a number for each row, which its copies share. Random and stratified splits then
/// keep them together, and target encoders do unless the rows have groups.
pub fn with_copies(data: Dataset, copies: Vec<u32>) -> Dataset {
    assert_eq!(copies.len(), data.rows());
    Dataset { copies: Some(copies.into()), ..data }
}

/// The numbers that [`with_copies`] gave these rows.
pub fn copies(data: &Dataset) -> Option<&[u32]> {
    data.copies.as_deref()
}

/// The first copy of each row, on which a split is drawn.
pub(super) struct Representatives {
    /// With no column but the one that the split reads.
    pub(super) data: Dataset,
    /// For each row of the whole table, the index of its representative.
    pub(super) of_rows: Vec<usize>,
}

impl Dataset {
    /// With only these `columns`, or `None` if no copies are marked.
    pub(super) fn representatives(&self, columns: &[&str]) -> Result<Option<Representatives>> {
        let Some((first_rows, of_rows)) = self.first_copies() else { return Ok(None) };
        let data = self.with_frame(self.frame.select(columns)?.take(&first_rows)?);
        Ok(Some(Representatives { data, of_rows }))
    }

    /// If copies are marked, the rows that repeat no earlier one, and for each row the index of its
    /// own among those.
    pub(crate) fn first_copies(&self) -> Option<(Vec<usize>, Vec<usize>)> {
        let copies = self.copies.as_ref()?;
        let mut indices = vec![None; *copies.iter().max()? as usize + 1];
        let mut first_rows = Vec::new();
        let index = |(row, &copy): (usize, &u32)| {
            *indices[copy as usize].get_or_insert_with(|| {
                first_rows.push(row);
                first_rows.len() - 1
            })
        };
        let of_rows = copies.iter().enumerate().map(index).collect();
        Some((first_rows, of_rows))
    }
}
