//! Passing sparse columns on as they are, so that time and memory follow their stored values.

use super::{FitOptions, ImportedColumn, Precision, Preprocessor, Recipe, Role};
use crate::limits::MAX_DENSIFIED_CELLS;
use crate::{Column, DataFrame, Error, ErrorKind, Result};
use pml_model::{Samples, SparseMatrix};

/// Whether any column of `frame` is sparse.
pub fn has_sparse_columns(frame: &DataFrame) -> bool {
    frame.columns().iter().any(|column| column.sparse_cells().is_some())
}

/// A preprocessor that changes nothing, if all `features` are sparse and `options` allow it.
pub(super) fn passthrough(
    features: &DataFrame,
    options: &FitOptions,
) -> Result<Option<Preprocessor>> {
    let is_usable = |column: &Column| {
        column.sparse_cells().is_some_and(|cells| match options.recipe {
            Recipe::Trees => true,
            Recipe::Linear => cells.values.iter().all(|value| value.is_finite()),
            _ => false,
        })
    };
    let columns = features.columns();
    if columns.is_empty()
        || !columns.iter().all(is_usable)
        || !options.transformers.is_empty()
        || options.roles.values().any(|&role| role != Role::Number)
    {
        return Ok(None);
    }
    let number = |column: &Column| ImportedColumn::number(column.name(), Precision::F64);
    Preprocessor::imported(&Vec::from_iter(columns.iter().map(number))).map(Some)
}

/// The `given` columns of the used fields, if all are sparse and `preprocessor` neither changes nor checks them.
pub(super) fn samples(preprocessor: &Preprocessor, given: &[&Column]) -> Result<Option<Samples>> {
    let mut offsets = vec![0];
    let mut rows = Vec::new();
    let mut values = Vec::new();
    for (field, column) in preprocessor.used().zip(given) {
        let is_passed_on =
            field.is_unchanged() && field.profile.is_none() && field.precision() == Precision::F64;
        let Some(cells) = column.sparse_cells().filter(|_| is_passed_on) else { return Ok(None) };
        rows.extend_from_slice(&cells.rows);
        values.extend_from_slice(&cells.values);
        offsets.push(rows.len());
    }
    Samples::from_sparse(SparseMatrix::from_csc(given[0].len(), &offsets, &rows, &values)?)
        .map(Some)
}

/// Refuses to make a dense copy of very many sparse cells.
pub(super) fn check_dense_size<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Result<()> {
    let sparse = columns.into_iter().filter(|column| column.sparse_cells().is_some());
    let cells: usize = sparse.map(Column::len).sum();
    if cells <= MAX_DENSIFIED_CELLS {
        return Ok(());
    }
    let message = format!(
        "this model needs the {cells} cells of the sparse columns dense, and takes up to \
         {MAX_DENSIFIED_CELLS}; train boosted trees or a linear model on sparse columns alone, \
         with no role or transformer"
    );
    Err(Error::new(ErrorKind::Limit, message))
}
