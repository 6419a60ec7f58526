//! Casting, filtering, sorting, filling and stacking.

use super::DataFrame;
use crate::column::arrow_error;
use crate::{Column, ColumnType, Error, ErrorKind, Result, Value, names};
use arrow_array::{BooleanArray, Scalar};
use arrow_schema::SortOptions;
use pml_tensor::internal::parallel;
use std::cmp::Ordering;

/// A column to sort by, and the direction. Missing cells come last either way.
#[derive(Clone, Debug)]
pub struct SortKey {
    column: String,
    descending: bool,
}

impl SortKey {
    /// Smallest first.
    pub fn ascending(column: impl Into<String>) -> Self {
        Self { column: column.into(), descending: false }
    }

    /// Largest first.
    pub fn descending(column: impl Into<String>) -> Self {
        Self { column: column.into(), descending: true }
    }
}

impl DataFrame {
    /// The frame with one column converted by [`Column::cast`].
    ///
    /// # Errors
    /// If there is no such column, or a cell does not fit.
    pub fn cast(&self, name: &str, to: ColumnType) -> Result<Self> {
        self.replace(name, |column| column.cast(to))
    }

    /// The rows for which `keep` is true.
    ///
    /// # Errors
    /// Unless there is one flag for each row.
    pub fn filter(&self, keep: &[bool]) -> Result<Self> {
        if keep.len() != self.rows {
            let message = format!("filter: {} flags for {} rows", keep.len(), self.rows);
            return Err(Error::new(ErrorKind::Shape, message));
        }
        self.take(&(0..self.rows).filter(|&row| keep[row]).collect::<Vec<_>>())
    }

    /// The rows whose cell in the named column passes `test`.
    ///
    /// # Errors
    /// If there is no such column.
    pub fn filter_by(&self, name: &str, test: impl FnMut(Value<'_>) -> bool) -> Result<Self> {
        let column = self.column(name)?;
        column.check_usable()?;
        self.filter(&column.values().map(test).collect::<Vec<_>>())
    }

    /// The rows that have a value in each of the named columns. Pass [`names`](Self::names) for all.
    ///
    /// # Errors
    /// If a name is unknown.
    pub fn drop_nulls(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        let mut keep = vec![true; self.rows];
        for at in self.positions(names)? {
            self.columns[at].check_usable()?;
            keep.iter_mut().zip(self.columns[at].values()).for_each(|(k, v)| *k &= !v.is_missing());
        }
        self.filter(&keep)
    }

    /// The frame with `value` in the missing values of one column.
    ///
    /// # Errors
    /// If there is no such column, or `value` does not fit its type.
    pub fn fill_nulls<'a>(&self, name: &str, value: impl Into<Value<'a>>) -> Result<Self> {
        self.replace(name, |column| {
            column.check_usable()?;
            let name = column.name();
            let of = column.column_type();
            let fill = Column::from_values(name, of, [value.into()])
                .map_err(|error| Error::new(ErrorKind::Setting, error.message()).in_column(name))?;
            let missing: Vec<bool> = column.values().map(Value::is_missing).collect();
            let missing = BooleanArray::from(missing);
            let fill = Scalar::new(fill.to_plain_array());
            let filled = arrow_select::zip::zip(&missing, &fill, &column.to_plain_array());
            Ok(Column::over_array(name, of, filled.map_err(arrow_error)?))
        })
    }

    /// The rows ordered by the first key, then by the second, and so on. Ties keep their order.
    ///
    /// # Errors
    /// If a key's column is unknown or cannot be ordered.
    pub fn sort(&self, keys: &[SortKey]) -> Result<Self> {
        self.take(&self.sorted_rows(keys)?)
    }

    fn sorted_rows(&self, keys: &[SortKey]) -> Result<Vec<usize>> {
        let comparator = |key: &SortKey| {
            let column = self.column(&key.column)?;
            column.check_usable()?;
            // Rebuilding floats turns NaN, which Arrow would sort as a value, into null.
            let array = match column.column_type() {
                ColumnType::Float => Column::of("", ColumnType::Float, column.values()).to_array(),
                _ => column.to_array(),
            };
            let options = SortOptions { descending: key.descending, nulls_first: false };
            arrow_cmp::make_comparator(&array, &array, options).map_err(arrow_error)
        };
        let comparators: Vec<_> = keys.iter().map(comparator).collect::<Result<_>>()?;
        let mut rows: Vec<usize> = (0..self.rows).collect();
        rows.sort_by(|&a, &b| {
            let mut orders = comparators.iter().map(|compare| compare(a, b));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        Ok(rows)
    }

    /// The rows of all `frames`, with columns matched by name and ordered as in the first. Integers
    /// widen to floats and dates to timestamps; any other difference is an error.
    ///
    /// # Errors
    /// If the frames differ in their columns, or have too many rows in all.
    pub fn stack(frames: &[Self]) -> Result<Self> {
        Self::stack_with(frames, |error, at| error.context(format_args!("frame {}", at + 1)))
    }

    /// Like `stack`, where `blame` says in an error which frame is at fault.
    pub(crate) fn stack_with(
        frames: &[Self],
        blame: impl Fn(Error, usize) -> Error,
    ) -> Result<Self> {
        let first = match frames {
            [] => return Ok(Self::default()),
            [only] => return Ok(only.clone()),
            [first, ..] => first,
        };
        let mut pieces: Vec<Vec<&Column>> = first.columns.iter().map(|c| vec![c]).collect();
        // For each column, a piece that has the type of the whole so far.
        let mut widest: Vec<&Column> = first.columns.iter().collect();
        for (at, frame) in frames.iter().enumerate().skip(1) {
            let positions = first.match_columns(frame).map_err(|error| blame(error, at))?;
            for ((pieces, widest), position) in pieces.iter_mut().zip(&mut widest).zip(positions) {
                let piece = &frame.columns[position];
                let common = widest.common_type(piece).ok_or_else(|| {
                    let here = piece.column_type();
                    let before = widest.column_type();
                    let message = format!(
                        "it is {here} here, but {before} before; give it one type with the option types"
                    );
                    blame(Error::new(ErrorKind::Data, message).in_column(piece.name()), at)
                })?;
                if common != widest.column_type() || widest.is_all_missing() {
                    *widest = if common == piece.column_type() { piece } else { widest };
                }
                pieces.push(piece);
            }
        }
        let rows = frames.iter().map(Self::rows).sum();
        let columns = parallel::map(
            rows * pieces.len() > 1 << 16,
            pieces.iter().zip(widest),
            |(all, widest)| Column::concat(all, widest.column_type()),
        );
        Self::with_rows(rows, columns.into_iter().collect::<Result<_>>()?)
    }

    /// The position in `other` of each column, if `other` has these and no more.
    pub(crate) fn match_columns(&self, other: &Self) -> Result<Vec<usize>> {
        let positions = other.positions(&self.names())?;
        match names::positions(&self.names(), &other.names()).iter().position(Option::is_none) {
            Some(extra) => {
                let message =
                    "the first table has no such column; choose some with the option columns";
                Err(Error::new(ErrorKind::Data, message).in_column(other.columns[extra].name()))
            }
            None => Ok(positions),
        }
    }
}
