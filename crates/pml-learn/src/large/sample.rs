//! The sample of a large table.

use pml_frame::Dataset;
use pml_frame::internal::{Survey, TableSource};
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::memory::format_size;
use std::sync::Arc;

/// A sample has about this many cells, within the limits on its rows. Changing these changes models.
const SAMPLE_CELLS: usize = 1 << 21;
const MIN_SAMPLE_ROWS: usize = 1 << 14;
const MAX_SAMPLE_ROWS: usize = 1 << 18;
/// Up to this many samples' worth of rows, learning from all at once is quicker.
const MAX_WHOLE_SAMPLES: usize = 4;
/// About the most that training holds for each cell of the table or the sample, and beside them.
const CELL_BYTES: u64 = 32;
const BASE_BYTES: u64 = 200_000_000;

fn sample_rows(columns: usize) -> usize {
    (SAMPLE_CELLS / columns.max(1)).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS)
}

pub(crate) fn is_large(rows: usize, columns: usize) -> bool {
    rows > MAX_WHOLE_SAMPLES * sample_rows(columns)
}

/// Refuses a `limit` that has no room for what cannot be paged.
pub(crate) fn check_room(limit: Option<u64>, rows: usize, columns: usize) -> Result<()> {
    let held_rows = if is_large(rows, columns) { sample_rows(columns) } else { rows };
    let need = BASE_BYTES + CELL_BYTES * (held_rows * columns) as u64;
    let Some(limit) = limit.filter(|&limit| limit < need) else { return Ok(()) };
    let message = format!(
        "memory_limit is {}, but a table of {columns} columns and {rows} rows needs at least {}",
        format_size(limit),
        format_size(need.next_multiple_of(1_000_000))
    );
    Err(Error::new(ErrorKind::Limit, message))
}

/// All rows of a table, and where its sample lies among them.
pub(crate) struct LargeTable {
    pub(crate) source: Arc<TableSource>,
    /// Those that have a target.
    pub(crate) rows: usize,
    /// The place of each row of the sample, ascending.
    pub(super) places: Vec<usize>,
    /// Those of them that were not drawn at random, and so would skew a score.
    pub(super) added: Vec<usize>,
}

impl LargeTable {
    /// With its sample: rows by a hash of their place, and those that the `survey` found telling.
    /// `hold` may change how a table in memory keeps its cells from then on.
    pub(crate) fn sample(
        source: TableSource,
        survey: &Survey,
        target: &str,
        hold: impl Fn(Dataset) -> Result<Dataset>,
    ) -> Result<(Self, Dataset)> {
        let rows = survey.labelled_rows();
        let share = sample_rows(survey.width()) as f64 / rows as f64;
        let max_hash = (share * u64::MAX as f64) as u64;
        let is_drawn = |place: usize| mix(0, place as u64) <= max_hash;
        let mut added = survey.telling_rows(share);
        added.retain(|&place| !is_drawn(place));
        let is_chosen = |place| is_drawn(place) || added.binary_search(&place).is_ok();
        let (sample, places) = source.select(target, is_chosen)?;
        let source = Arc::new(source.map_table(&hold)?);
        Ok((Self { source, rows, places, added }, hold(sample)?))
    }
}
