//! Rounding a table's plain numbers ahead of fitting, which halves their memory.

use super::{FitOptions, Precision, Recipe};
use crate::arena::{ColumnArena, split_off};
use crate::column::Formatting;
use crate::names::names_an_id;
use crate::{Column, ColumnType, DataFrame, Dataset, Result};
use pml_tensor::internal::parallel;
use pml_tensor::{DType, Tensor};

/// `data` with each column that fitting would round to `f32` anyway rounded now, unless it is
/// `spared`. Fitting on any of its rows gives the same features as before.
///
/// # Errors
/// If there is no memory for the rounded columns.
pub fn narrowed(options: &FitOptions, data: Dataset, spared: &[String]) -> Result<Dataset> {
    let named = options.roles.keys().chain(options.transformers.keys()).chain(spared);
    let named: Vec<usize> = named.filter_map(|name| data.frame().position(name).ok()).collect();
    let is_plain = |(at, column): (usize, &Column)| {
        matches!(column.column_type(), ColumnType::Float | ColumnType::Integer)
            && options.recipe == Recipe::Trees
            && !named.contains(&at)
            && !names_an_id(column.name())
            && column.shared_tensor(DType::F32).is_none()
            && column.sparse_cells().is_none()
    };
    let chosen: Vec<bool> = data.frame().columns().iter().enumerate().map(is_plain).collect();
    data.with_cells(|frame| narrow(frame, &chosen))
}

/// A column on its way through [`narrow`].
enum Narrowed {
    Kept(Column),
    /// The name, type and formatting of one whose cells are now in the arena.
    Rounded(String, ColumnType, Formatting),
}

fn narrow(frame: DataFrame, chosen: &[bool]) -> Result<DataFrame> {
    let rows = frame.rows();
    let is_large = frame.is_large();
    let count = chosen.iter().filter(|&&chosen| chosen).count();
    let mut arena = ColumnArena::<f32>::new(count, rows)?;
    let mut rest = arena.as_mut_slice();
    let jobs = frame.into_columns().into_iter().zip(chosen);
    let jobs = jobs.map(|(column, &chosen)| (column, chosen.then(|| split_off(&mut rest, rows))));
    // Each column lets go of its cells once they are copied, so the table is never held twice.
    let columns = parallel::map(is_large, jobs, |(column, slots)| {
        match slots.is_some_and(|slots| round_into(&column.plain_numbers(), slots)) {
            true => {
                Narrowed::Rounded(column.name().into(), column.column_type(), column.formatting)
            }
            false => Narrowed::Kept(column),
        }
    });
    let mut parts = arena.into_parts(count).into_iter();
    let columns = columns.into_iter().zip(chosen).map(|(column, &chosen)| {
        let part = chosen.then(|| parts.next()).flatten();
        match column {
            Narrowed::Kept(column) => Ok(column),
            Narrowed::Rounded(name, of, formatting) => {
                let values = Tensor::from_owner(part.expect("it was rounded into one"), &[rows])?;
                Ok(Column::over_tensor(&name, of, values).with_formatting(formatting))
            }
        }
    });
    DataFrame::with_rows(rows, columns.collect::<Result<_>>()?)
}

/// Gives up at a value that would make some set of rows keep their `f64`.
fn round_into(values: &[f64], slots: &mut [f32]) -> bool {
    const CHUNK: usize = 2048;
    // The margins keep a rounded value within the range too.
    let least = 2.0 * Precision::NARROW.start;
    let most = Precision::NARROW.end - 1.0;
    values.chunks(CHUNK).zip(slots.chunks_mut(CHUNK)).all(|(values, slots)| {
        let mut misfits = 0_u64;
        for (slot, &value) in slots.iter_mut().zip(values) {
            let size = value.abs();
            let is_small = (size > 0.0) & (size < least);
            misfits |= u64::from(is_small | (size > most) & (size < f64::INFINITY));
            *slot = value as f32;
        }
        misfits == 0
    })
}
