//! A table in memory or in files, of which each rank visits its own rows in batches.

use super::exchange::stack_across;
use super::parts::{Parts, stacked};
use super::survey::Survey;
use crate::dataset::{labelled_rows, missing_target_error, with_row_numbers};
use crate::read::RowIndex;
use crate::{Column, ColumnType, DataFrame, Dataset, Error, ErrorKind, ReadOptions, Result};
use pml_model::internal::{Ranks, Shard};

/// A table in memory is visited about this many cells at a time.
const BATCH_CELLS: usize = 1 << 21;

/// Rows that can be visited again and again. Every method is one that all ranks call together.
pub struct TableSource {
    rows: Rows,
    shard: Shard,
}

enum Rows {
    Memory(Box<Dataset>),
    Files(Box<Files>),
    /// This rank's rows alone.
    Parts(Vec<DataFrame>),
}

struct Files {
    index: RowIndex,
    options: ReadOptions,
    /// Those of the whole table, once they are known. Every batch is cast to them.
    types: Vec<ColumnType>,
}

impl TableSource {
    /// A table that every rank has whole.
    pub fn in_memory(data: &Dataset, shard: Shard) -> Self {
        Self { rows: Rows::Memory(Box::new(with_row_numbers(data))), shard }
    }

    /// The files of `index`, whose types [`survey`](Self::survey) must settle.
    pub fn of_files(index: RowIndex, options: &ReadOptions, shard: Shard) -> Self {
        let options = ReadOptions { infers_each_batch: true, ..options.clone() };
        Self { rows: Rows::Files(Box::new(Files { index, options, types: Vec::new() })), shard }
    }

    /// A table that the ranks hold between them.
    ///
    /// # Errors
    /// If a rank fails.
    pub fn of_parts(mut parts: Parts, ranks: &Ranks, memory_limit: Option<u64>) -> Result<Self> {
        let shard = parts.align(ranks, memory_limit)?;
        Ok(Self { rows: Rows::Parts(parts.frames), shard })
    }

    /// This rank's rows.
    pub fn shard(&self) -> &Shard {
        &self.shard
    }

    /// Changes how the cells of a table in memory are held.
    ///
    /// # Errors
    /// That of `change`.
    pub fn map_table(self, change: impl FnOnce(Dataset) -> Result<Dataset>) -> Result<Self> {
        let Rows::Memory(data) = self.rows else { return Ok(self) };
        Ok(Self { rows: Rows::Memory(Box::new(change(*data)?)), ..self })
    }

    /// Gives `visit` each batch of this rank's rows, after the place of its first row in the table.
    /// Returns what reading them warned of.
    ///
    /// # Errors
    /// On a fault in any rank's rows, or if `visit` fails on any.
    pub fn for_each(
        &self,
        mut visit: impl FnMut(usize, Dataset) -> Result<()>,
    ) -> Result<Vec<String>> {
        let Shard { ranks, rows, .. } = &self.shard;
        let mut next = rows.start;
        let mut visit = |batch: Dataset| {
            let first_row = next;
            next += batch.rows();
            if batch.rows() > 0 { visit(first_row, batch) } else { Ok(()) }
        };
        let mut warnings = Vec::new();
        match &self.rows {
            Rows::Memory(data) => {
                let step = batch_rows(data.frame());
                let slice = |first: usize| data.slice(first..rows.end.min(first + step));
                ranks.for_each(rows.clone().step_by(step).map(slice), visit)?;
            }
            Rows::Parts(frames) => {
                let batches = frames.iter().flat_map(|frame| {
                    let step = batch_rows(frame);
                    (0..frame.rows())
                        .step_by(step)
                        .map(move |first| frame.slice(first..first + step))
                });
                let mut places = rows.clone();
                ranks.for_each(batches, |frame| {
                    let places = Vec::from_iter(places.by_ref().take(frame.rows()));
                    visit(placed(frame, &places)?)
                })?;
            }
            Rows::Files(files) => {
                let mut batches = files.index.batches(rows.clone(), &files.options);
                ranks.for_each(batches.by_ref(), |batch| visit(files.cast(batch?)?))?;
                warnings.extend(batches.report().warnings().iter().map(ToString::to_string));
            }
        }
        if next != rows.end {
            let message =
                "the files changed while they were read; train again once they are complete";
            return Err(Error::new(ErrorKind::Io, message));
        }
        Ok(warnings)
    }

    /// Looks at every row, and returns what reading them warned of too. The columns of files have
    /// from then on the types that reading them whole would give.
    ///
    /// # Errors
    /// On a fault in the rows, or if there is no column `target`.
    pub fn survey(&mut self, target: &str) -> Result<(Survey, Vec<String>)> {
        let mut survey = Survey::new();
        let warnings = self.for_each(|first_row, batch| survey.add(&batch, first_row, target))?;
        let mut survey = survey.across(&self.shard.ranks)?;
        let mut warnings = self.shard.ranks.gather(warnings)?.concat();
        warnings.dedup();
        let Rows::Files(files) = &mut self.rows else { return Ok((survey, warnings)) };
        if !files.types.is_empty() {
            return Ok((survey, warnings));
        }
        warnings.extend(files.index.report.warnings().iter().map(ToString::to_string));
        // A separator at the end of every line is not a column.
        survey.columns.retain(|facts| !(facts.may_be_spare && facts.first_value.is_none()));
        files.types = survey.columns.iter().map(|facts| facts.column_type).collect();
        let known =
            survey.columns.iter().map(|own| (own.name.clone(), own.column_type, own.date_order));
        files.options = files.options.clone().with_known_columns(known);

        // Where a few batches made a column text, the others' gaps and extremes were those of numbers.
        let mixed = survey
            .columns
            .iter()
            .filter(|own| own.column_type == ColumnType::Text && own.was_parsed);
        match mixed.count() {
            0 => Ok((survey, warnings)),
            _ => Ok((self.survey(target)?.0, warnings)),
        }
    }

    /// Fails as a table in memory does if a row has no target.
    ///
    /// # Errors
    /// If `survey` found one.
    pub fn check_labelled(&self, survey: &Survey, target: &str) -> Result<()> {
        let Some(row) = survey.first_unlabelled else { return Ok(()) };
        let rows = self.shard.total_rows;
        let error =
            missing_target_error(target, rows - survey.labelled, rows).at_row(row as u64 + 1);
        Err(match &self.rows {
            Rows::Memory(data) => data.locate(error),
            Rows::Parts(_) => error,
            Rows::Files(files) => files.table(DataFrame::default(), &[])?.locate(error),
        })
    }

    /// The rows of all ranks that have a `target` and whose place `is_chosen`, and their places.
    ///
    /// # Errors
    /// On a fault in the rows.
    pub fn select(
        &self,
        target: &str,
        is_chosen: impl Fn(usize) -> bool,
    ) -> Result<(Dataset, Vec<usize>)> {
        let mut places = Vec::new();
        let mut frames = Vec::new();
        self.for_each(|first_row, batch| {
            let mut rows = labelled_rows(&batch, target)?;
            rows.retain(|row| is_chosen(first_row + row));
            places.extend(rows.iter().map(|row| first_row + row));
            if !matches!(self.rows, Rows::Memory(_)) {
                frames.push(compact(batch.frame().take(&rows)?)?);
            }
            Ok(())
        })?;
        let ranks = &self.shard.ranks;
        let places = ranks.gather(places)?.concat();
        let gathered = move || {
            let own = stacked(&frames)?;
            drop(frames);
            stack_across(own, ranks)
        };
        let data = match &self.rows {
            Rows::Memory(data) => data.take(&places)?,
            Rows::Files(files) => files.table(gathered()?, &places)?,
            Rows::Parts(_) => placed(gathered()?, &places)?,
        };
        Ok((data, places))
    }
}

fn batch_rows(frame: &DataFrame) -> usize {
    BATCH_CELLS.div_ceil(frame.columns().len().max(1))
}

/// Rows whose errors name these `places` in the whole table.
fn placed(frame: DataFrame, places: &[usize]) -> Result<Dataset> {
    Dataset::of_rows(frame, places, Vec::new(), &ReadOptions::new())
}

impl Files {
    fn table(&self, frame: DataFrame, places: &[usize]) -> Result<Dataset> {
        Dataset::of_rows(frame, places, self.index.origins(), &self.options)
    }

    fn cast(&self, batch: Dataset) -> Result<Dataset> {
        let columns = batch.frame().columns().iter().zip(&self.types);
        let unlike = columns.filter(|(column, to)| column.column_type() != **to);
        let cast = unlike.map(|(column, &to)| column.cast(to)).collect::<Result<Vec<_>>>();
        match cast.map_err(|error| batch.locate(error))? {
            cast if cast.is_empty() => Ok(batch),
            cast => batch.with_columns(&DataFrame::new(cast)?),
        }
    }
}

/// Rows that were taken from a batch still hold all of its distinct texts, and this lets go of them.
fn compact(frame: DataFrame) -> Result<DataFrame> {
    let compact = |column: Column| {
        let has_text = column.column_type() == ColumnType::Text || column.formatting.text.is_some();
        if has_text { Column::concat(&[&column], column.column_type()) } else { Ok(column) }
    };
    DataFrame::with_rows(
        frame.rows(),
        frame.into_columns().into_iter().map(compact).collect::<Result<_>>()?,
    )
}
