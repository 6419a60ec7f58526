//! The numbers that a model reads.

use crate::{Error, ErrorKind, Result, SparseMatrix};
use pml_tensor::internal::bytes::strided;
use pml_tensor::internal::parallel;
use pml_tensor::{DType, Element, Tensor};
use std::sync::{Arc, OnceLock};

/// N rows of D features, held as columns of `f32` or `f64` that may be views of one matrix, or as a
/// [`SparseMatrix`].
///
/// NaN means missing; zero and the infinities are values. A categorical feature holds codes from 0
/// to below its category count. Cloning copies no values.
#[derive(Clone, Debug)]
pub struct Samples {
    rows: usize,
    /// Empty if they are sparse.
    columns: Vec<Tensor>,
    sparse: Option<Arc<SparseColumns>>,
    category_counts: Vec<usize>,
    /// Which `f64` columns stand for their rounding to `f32`. Empty for none.
    narrow: Vec<bool>,
}

#[derive(Debug)]
struct SparseColumns {
    matrix: SparseMatrix,
    /// Only for a caller who asks for tensors.
    dense: OnceLock<Vec<Tensor>>,
}

impl Samples {
    /// The rows of an `[N, D]` matrix, without a copy.
    ///
    /// # Errors
    /// Unless it has two axes and holds floats.
    pub fn from_matrix(matrix: &Tensor) -> Result<Self> {
        let &[_, features] = matrix.shape() else {
            let message = format!("samples must have shape [rows, features], not {matrix:?}");
            return Err(Error::new(ErrorKind::Shape, message));
        };
        Self::from_columns((0..features).map(|at| matrix.select(1, at)).collect::<Result<_>>()?)
    }

    /// Copies row-major `values`, `features` to a row.
    ///
    /// # Errors
    /// If `values` is no whole number of rows.
    pub fn from_rows<T: Element>(values: &[T], features: usize) -> Result<Self> {
        Self::from_matrix(&Tensor::from_slice(values, &[values.len() / features.max(1), features])?)
    }

    /// One `[N]` tensor for each feature, without a copy.
    ///
    /// # Errors
    /// Unless all have one axis, hold floats and are equally long.
    pub fn from_columns(columns: Vec<Tensor>) -> Result<Self> {
        let Some(rows) = columns.first().map(Tensor::len) else {
            return Err(Error::new(ErrorKind::Shape, "samples need at least one feature"));
        };
        for (index, column) in columns.iter().enumerate() {
            if column.shape() != [rows] || !matches!(column.dtype(), DType::F32 | DType::F64) {
                let message =
                    format!("feature {index} is {column:?}, not {rows} f32 or f64 values");
                return Err(Error::new(ErrorKind::Shape, message));
            }
        }
        let category_counts = vec![0; columns.len()];
        Ok(Self { rows, columns, sparse: None, category_counts, narrow: Vec::new() })
    }

    /// The rows of a sparse matrix. Trees and linear models keep them sparse.
    ///
    /// # Errors
    /// If it has no column.
    pub fn from_sparse(matrix: SparseMatrix) -> Result<Self> {
        if matrix.columns() == 0 {
            return Err(Error::new(ErrorKind::Shape, "samples need at least one feature"));
        }
        Ok(Self {
            rows: matrix.rows(),
            columns: Vec::new(),
            category_counts: vec![0; matrix.columns()],
            sparse: Some(Arc::new(SparseColumns { matrix, dense: OnceLock::new() })),
            narrow: Vec::new(),
        })
    }

    /// Marks categorical features: for each feature its number of categories, or 0 for a number.
    ///
    /// # Errors
    /// Unless there is one count for each feature.
    pub fn with_category_counts(mut self, counts: Vec<usize>) -> Result<Self> {
        if counts.len() != self.features() {
            let message =
                format!("{} category counts for {} features", counts.len(), self.features());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        self.category_counts = counts;
        Ok(self)
    }

    /// N.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// D.
    pub fn features(&self) -> usize {
        self.category_counts.len()
    }

    /// One `[N]` tensor for each feature. Of sparse samples, this makes a dense copy and keeps it.
    pub fn columns(&self) -> &[Tensor] {
        let Some(sparse) = &self.sparse else { return &self.columns };
        let dense = |feature| Tensor::from(column_view(self, feature).to_vec(self.rows));
        sparse.dense.get_or_init(|| (0..self.features()).map(dense).collect())
    }

    /// For each feature its number of categories, or 0 for a number.
    pub fn category_counts(&self) -> &[usize] {
        &self.category_counts
    }

    /// A copy of the given rows, in the given order.
    ///
    /// # Errors
    /// If a row is out of range.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        check_rows(rows, self.rows)?;
        let category_counts = self.category_counts.clone();
        if let Some(sparse) = &self.sparse {
            return Self::from_sparse(sparse.matrix.take(rows))?
                .with_category_counts(category_counts);
        }
        let large = rows.len() * self.features() > 1 << 18;
        let columns =
            parallel::map(large, 0..self.features(), |feature| match column_view(self, feature) {
                ColumnView::F32 { values, stride } => Tensor::from(pick(values, stride, rows)),
                wide => Tensor::from(rows.iter().map(|&row| wide.get(row)).collect::<Vec<_>>()),
            });
        let narrow = self.narrow.clone();
        Ok(Self { rows: rows.len(), columns, sparse: None, category_counts, narrow })
    }
}

pub(crate) fn check_rows(rows: &[usize], len: usize) -> Result<()> {
    match rows.iter().find(|&&row| row >= len) {
        Some(row) => Err(Error::new(ErrorKind::Shape, format!("no index {row} among {len} rows"))),
        None => Ok(()),
    }
}

/// Checks that a model of this many `features` was given as many.
///
/// # Errors
/// If it was not.
pub fn check_features(features: usize, found: usize) -> Result<()> {
    if found == features {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Shape, format!("the model takes {features} features, not {found}")))
}

/// The same for one `row`, and for the room for its `width` predictions.
///
/// # Errors
/// If either has the wrong length.
pub fn check_row(features: usize, row: &[f64], width: usize, predictions: &[f64]) -> Result<()> {
    check_features(features, row.len())?;
    if predictions.len() == width {
        return Ok(());
    }
    let message = format!("room for {} predictions, not {width}", predictions.len());
    Err(Error::new(ErrorKind::Shape, message))
}

pub(crate) fn pick<T: Copy>(values: &[T], stride: usize, rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row * stride]).collect()
}

/// Marks the features that stand for their rounding to `f32`, even where they are held as `f64`.
pub fn standing_for_f32(samples: Samples, narrow: Vec<bool>) -> Samples {
    Samples { narrow, ..samples }
}

/// Whether a feature is `f32`, or stands for its rounding to it.
pub fn stands_for_f32(samples: &Samples, feature: usize) -> bool {
    samples.columns.get(feature).is_some_and(|column| column.dtype() == DType::F32)
        || samples.narrow.get(feature) == Some(&true)
}

/// The number of values that `samples` hold in memory.
pub fn stored_cells(samples: &Samples) -> usize {
    match &samples.sparse {
        Some(sparse) => sparse.matrix.stored(),
        None => samples.rows.saturating_mul(samples.features()),
    }
}

/// One feature's values. Row `r` is `values[r * stride]`; a sparse feature lists the ascending `rows`
/// that are not zero.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum ColumnView<'a> {
    F32 { values: &'a [f32], stride: usize },
    F64 { values: &'a [f64], stride: usize },
    Sparse { rows: &'a [u32], values: &'a [f64] },
}

impl ColumnView<'_> {
    /// The value of `row`, widened.
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        match *self {
            Self::F32 { values, stride } => f64::from(values[row * stride]),
            Self::F64 { values, stride } => values[row * stride],
            Self::Sparse { rows, values } => sparse_value(rows, values, row),
        }
    }

    /// The values of all its rows, of which there are `len`.
    pub fn to_vec(self, len: usize) -> Vec<f64> {
        let mut all = vec![0.0; len];
        self.copy_to(0, &mut all);
        all
    }

    /// Fills `out` with the values of the rows from `first` on.
    #[inline(always)]
    pub fn copy_to(self, first: usize, out: &mut [f64]) {
        match self {
            Self::F32 { values, stride: 1 } => {
                out.iter_mut().zip(&values[first..]).for_each(|(out, &value)| *out = value.into());
            }
            _ => {
                out.fill(0.0);
                self.for_each_stored(first..first + out.len(), |row, value| {
                    out[row - first] = value
                });
            }
        }
    }

    /// Visits the rows of `range` and their values, in order, except those that a sparse feature leaves out.
    #[inline(always)]
    pub fn for_each_stored(self, range: std::ops::Range<usize>, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::F32 { values, stride } => {
                range.for_each(|row| visit(row, values[row * stride].into()))
            }
            Self::F64 { values, stride } => range.for_each(|row| visit(row, values[row * stride])),
            Self::Sparse { rows, values } => {
                let first = rows.partition_point(|&row| (row as usize) < range.start);
                let within = rows[first..].iter().take_while(|&&row| (row as usize) < range.end);
                within.zip(&values[first..]).for_each(|(&row, &value)| visit(row as usize, value));
            }
        }
    }
}

/// Out of line, so that loops over dense features stay small.
#[inline(never)]
fn sparse_value(rows: &[u32], values: &[f64], row: usize) -> f64 {
    rows.binary_search(&(row as u32)).map_or(0.0, |at| values[at])
}

/// A row-major copy of `samples`, as `f64` of shape `[N, features]`.
///
/// # Errors
/// If there is no memory for it.
pub fn matrix_of(samples: &Samples) -> Result<Tensor> {
    let features = samples.features();
    let mut matrix = Tensor::zeros(&[samples.rows(), features], DType::F64)?;
    let columns: Vec<_> = (0..features).map(|feature| column_view(samples, feature)).collect();
    for (row, cells) in matrix.as_mut_slice::<f64>()?.chunks_exact_mut(features).enumerate() {
        cells.iter_mut().zip(&columns).for_each(|(cell, column)| *cell = column.get(row));
    }
    Ok(matrix)
}

/// Borrows one feature of `samples`.
pub fn column_view(samples: &Samples, feature: usize) -> ColumnView<'_> {
    if let Some(sparse) = &samples.sparse {
        let (rows, values) = sparse.matrix.column(feature);
        return ColumnView::Sparse { rows, values };
    }
    let column = &samples.columns[feature];
    let stride = column.strides()[0];
    match strided(column) {
        Some(values) => ColumnView::F32 { values, stride },
        None => ColumnView::F64 { values: strided(column).expect("checked when built"), stride },
    }
}
