//! A table to learn from or to score.

mod classes;
mod copies;
pub(crate) mod split;
mod target;
mod tensors;

pub use classes::{Classes, look_alike_warning};
pub use copies::{copies, with_copies};
pub use split::{Split, SplitBy};
pub use target::{labelled_rows, missing_target_error};
pub use tensors::Tensors;

use crate::column::Categories;
use crate::parse::NullRule;
use crate::time_zone::{self, Zone};
use crate::{Column, DataFrame, Error, ErrorKind, ReadOptions, ReadReport, Result};
use pml_tensor::Rng;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A table with, optionally, a label column, row weights and row groups. Cloning copies no cells.
///
/// In ETL mode its columns are Arrow arrays. In tensor mode they are tensors, which is
/// how a CSV file of nothing but numbers is read. Every method works in both.
#[derive(Clone, Debug)]
pub struct Dataset {
    frame: DataFrame,
    kept: DataFrame,
    /// Once they have been asked for. The frame's columns are then views of them.
    tensors: Option<Tensors>,
    label: Option<String>,
    weights: Option<Arc<[f64]>>,
    groups: Option<Arc<[u32]>>,
    /// A number that the copies of a repeated row share. Only training sets it.
    copies: Option<Arc<[u32]>>,
    pub(crate) nulls: NullRule,
    /// That of the times without an offset.
    pub(crate) time_zone: Option<Zone>,
    origins: Vec<Origin>,
    /// Once rows have been taken, the index of each among the rows of `origins`.
    source_rows: Option<Arc<[usize]>>,
    report: Arc<ReadReport>,
}

/// A run of rows that came from one file.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    file: PathBuf,
    rows_before: usize,
    rows: usize,
}

impl Origin {
    pub(crate) fn new((file, rows_before, rows): (&Path, usize, usize)) -> Self {
        Self { file: file.into(), rows_before, rows }
    }
}

impl From<DataFrame> for Dataset {
    fn from(frame: DataFrame) -> Self {
        let kept = frame.select(&[] as &[&str]).expect("no name can be missing from none");
        Self::from_frames(frame, kept, &ReadOptions::new(), Vec::new())
    }
}

impl Dataset {
    pub(crate) fn from_frames(
        frame: DataFrame,
        kept: DataFrame,
        options: &ReadOptions,
        origins: Vec<Origin>,
    ) -> Self {
        let nulls = options.null_rule();
        let report = Arc::default();
        Self {
            frame,
            kept,
            tensors: None,
            label: None,
            weights: None,
            groups: None,
            copies: None,
            nulls,
            time_zone: options.time_zone.as_deref().and_then(|name| time_zone::by_name(name).ok()),
            origins,
            source_rows: None,
            report,
        }
    }

    /// The `rows` of the files `origins`, whose cells are in `frame`.
    pub(crate) fn of_rows(
        frame: DataFrame,
        rows: &[usize],
        origins: Vec<Origin>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let kept = frame.select(&[] as &[&str])?;
        let data = Self::from_frames(frame, kept, options, origins);
        Ok(Self { source_rows: Some(rows.into()), ..data })
    }

    pub(crate) fn with_report(self, report: ReadReport) -> Self {
        Self { report: Arc::new(report), ..self }
    }

    /// The same rows, with their cells held as `change` leaves them.
    pub(crate) fn with_cells(
        mut self,
        change: impl FnOnce(DataFrame) -> Result<DataFrame>,
    ) -> Result<Self> {
        self.tensors = None;
        self.frame = change(std::mem::take(&mut self.frame))?;
        Ok(self)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.frame.rows()
    }

    /// All columns, the label among them.
    pub fn frame(&self) -> &DataFrame {
        &self.frame
    }

    /// All columns, the label among them.
    pub fn into_frame(self) -> DataFrame {
        self.frame
    }

    /// A table of `frame` that keeps this one's null words and time zone, which a model saves, and
    /// its read report. It has no label, weights or groups.
    #[must_use]
    pub fn with_frame(&self, frame: DataFrame) -> Self {
        Self {
            nulls: self.nulls.clone(),
            time_zone: self.time_zone.clone(),
            report: self.report.clone(),
            ..frame.into()
        }
    }

    /// The same rows with the `columns` of another table, each in place of any of its name.
    ///
    /// # Errors
    /// If that table has another number of rows.
    pub fn with_columns(self, columns: &DataFrame) -> Result<Self> {
        self.with_cells(|frame| {
            columns.columns().iter().try_fold(frame, |frame, new| frame.with_column(new.clone()))
        })
    }

    /// The columns of [`ReadOptions::with_keep`]: from CSV their exact text, from Parquet their
    /// own type.
    pub fn kept(&self) -> &DataFrame {
        &self.kept
    }

    /// What the read guessed and warns of. That of a batch is with its [`Batches`](crate::Batches).
    pub fn report(&self) -> &ReadReport {
        &self.report
    }

    /// Whether the columns are views of tensors, and not Arrow arrays.
    pub fn is_tensor_mode(&self) -> bool {
        self.frame.columns().iter().all(Column::is_tensor)
    }

    /// The column of this name.
    ///
    /// # Errors
    /// If there is none. The message suggests the nearest name.
    pub fn column(&self, name: &str) -> Result<&Column> {
        self.frame.column(name).map_err(|error| self.locate(error))
    }

    /// A column as numbers, with NaN for a missing value.
    ///
    /// # Errors
    /// If there is no such column, or with its row if a cell is no number.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let column = self.column(name)?;
        let numbers = column.numbers(column.converter(&self.nulls));
        numbers.map(std::borrow::Cow::into_owned).map_err(|error| self.locate(error))
    }

    /// Turns the row of an error about this table into a file and the row in that file, also after
    /// rows were taken or shuffled.
    pub fn locate(&self, error: Error) -> Error {
        let source_row = |row: u64| self.source_rows.as_ref()?.get(row.checked_sub(1)? as usize);
        let error = match error.row().and_then(source_row) {
            Some(&row) if error.file().is_none() => error.at_row(row as u64 + 1),
            _ => error,
        };
        match (error.row(), self.origins.as_slice()) {
            _ if error.file().is_some() => error,
            (None, [only]) => error.in_file(&only.file),
            (None, _) => error,
            (Some(mut row), origins) => {
                for origin in origins {
                    if row <= origin.rows as u64 {
                        return error.in_file(&origin.file).at_row(row + origin.rows_before as u64);
                    }
                    row -= origin.rows as u64;
                }
                error
            }
        }
    }

    /// Marks the column to predict, which is then no feature.
    ///
    /// # Errors
    /// If there is no such column.
    #[doc(alias = "with_target", alias = "labels")]
    pub fn with_label(self, name: &str) -> Result<Self> {
        Ok(Self { label: Some(self.column(name)?.name().into()), tensors: None, ..self })
    }

    /// The name of the label column, as the table spells it.
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    /// The names of all columns but the label.
    pub fn feature_names(&self) -> Vec<&str> {
        self.frame.names().into_iter().filter(|name| Some(*name) != self.label()).collect()
    }

    /// Weights each row.
    ///
    /// # Errors
    /// Unless each row has a weight that is finite and not negative.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        if weights.len() != self.rows() {
            let message = format!("{} weights for {} rows", weights.len(), self.rows());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        if let Some(row) = weights.iter().position(|weight| !(weight.is_finite() && *weight >= 0.0))
        {
            let message =
                format!("the weight is {}, but must be finite and 0 or more", weights[row]);
            return Err(self.locate(Error::new(ErrorKind::Data, message).at_row(row as u64 + 1)));
        }
        Ok(Self { weights: Some(weights.into()), ..self })
    }

    /// Weights each row by its number in the named column, which stays in the table.
    ///
    /// # Errors
    /// If there is no such column, or a weight is missing, infinite or negative.
    pub fn with_weight_column(self, name: &str) -> Result<Self> {
        let weights = self.numbers(name)?;
        self.with_weights(weights).map_err(|error| error.in_column(name))
    }

    /// The row weights, if any were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// Groups the rows that share a value in this column, such as a patient's visits. Target
    /// encoding then never lets a row see its own group. Rows with a missing value form one group.
    ///
    /// # Errors
    /// If there is no such column, or its type is unsupported.
    pub fn with_groups(self, name: &str) -> Result<Self> {
        Ok(Self { groups: Some(self.categories(name)?.into_codes().into()), ..self })
    }

    /// A number for each row's group, if the rows are grouped.
    pub fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }

    pub(crate) fn categories(&self, name: &str) -> Result<Categories> {
        let column = self.column(name)?;
        Categories::sorted(column, column.converter(&self.nulls))
            .map_err(|error| self.locate(error))
    }

    /// A copy of the given rows, in the given order, with their weights and groups.
    ///
    /// # Errors
    /// If a row is out of range.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        fn pick<T: Copy>(values: &Option<Arc<[T]>>, rows: &[usize]) -> Option<Arc<[T]>> {
            values.as_ref().map(|values| rows.iter().map(|&row| values[row]).collect())
        }
        let frame = self.frame.take(rows)?;
        let kept = self.kept.take(rows)?;
        let weights = pick(&self.weights, rows);
        let groups = pick(&self.groups, rows);
        let source_rows = pick(&self.source_rows, rows)
            .or_else(|| (!self.origins.is_empty()).then(|| rows.into()));
        let copies = pick(&self.copies, rows);
        Ok(Self {
            frame,
            kept,
            tensors: None,
            weights,
            groups,
            copies,
            source_rows,
            ..self.clone()
        })
    }

    /// A copy with the rows in an order that depends only on `seed`.
    ///
    /// # Errors
    /// If there is no memory for the copy.
    pub fn shuffled(&self, seed: u64) -> Result<Self> {
        let mut rows: Vec<usize> = (0..self.rows()).collect();
        Rng::new(seed).shuffle(&mut rows);
        self.take(&rows)
    }

    /// A range of rows, cut to the table's length. No cell is copied.
    #[must_use]
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let end = rows.end.min(self.rows());
        let rows = rows.start.min(end)..end;
        let mut first = 0;
        let overlap = |origin: &Origin| {
            let from = rows.start.max(first);
            let to = rows.end.min(first + origin.rows);
            let rows_before = origin.rows_before + from - first;
            first += origin.rows;
            (from < to).then(|| Origin { file: origin.file.clone(), rows_before, rows: to - from })
        };
        Self {
            origins: match self.source_rows {
                Some(_) => self.origins.clone(),
                None => self.origins.iter().filter_map(overlap).collect(),
            },
            source_rows: self.source_rows.as_ref().map(|sources| sources[rows.clone()].into()),
            frame: self.frame.slice(rows.clone()),
            kept: self.kept.slice(rows.clone()),
            tensors: self.tensors.as_ref().and_then(|tensors| tensors.slice(rows.clone()).ok()),
            weights: self.weights.as_ref().map(|weights| weights[rows.clone()].into()),
            groups: self.groups.as_ref().map(|groups| groups[rows.clone()].into()),
            copies: self.copies.as_ref().map(|copies| copies[rows.clone()].into()),
            label: self.label.clone(),
            nulls: self.nulls.clone(),
            time_zone: self.time_zone.clone(),
            report: self.report.clone(),
        }
    }

    /// Consecutive [`slice`](Self::slice)s of `rows` rows; the last may be shorter.
    ///
    /// # Errors
    /// If `rows` is 0.
    pub fn batches(&self, rows: usize) -> Result<impl ExactSizeIterator<Item = Self>> {
        if rows == 0 {
            return Err(Error::setting("batch_size", rows, "at least 1"));
        }
        Ok((0..self.rows())
            .step_by(rows)
            .map(move |start| self.slice(start..start.saturating_add(rows))))
    }
}

/// The same rows with their weights, groups and files, but no column.
///
/// # Errors
/// As for [`DataFrame::select`].
pub fn without_cells(data: &Dataset) -> Result<Dataset> {
    let none = data.frame.select(&[] as &[&str])?;
    Ok(Dataset { frame: none.clone(), kept: none, tensors: None, label: None, ..data.clone() })
}

/// The same table. If it has no file, the errors about rows taken from it name its own rows. Those
/// must pass through [`Dataset::locate`] only once, since no file marks them as located.
pub fn with_row_numbers(data: &Dataset) -> Dataset {
    let mut data = data.clone();
    if data.origins.is_empty() && data.source_rows.is_none() {
        data.source_rows = Some((0..data.rows()).collect());
    }
    data
}
