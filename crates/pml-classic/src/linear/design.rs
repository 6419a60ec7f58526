//! The design matrix: the features as the solvers see them, centred and scaled.
//!
//! A category becomes an indicator for each level. Indicators and sparse features stay sparse, so
//! their centring is applied to sums and not to values. Constant columns are left out.

use super::moments::{TableMoments, first_slots};
use crate::kernels::LANES;
use fearless_simd::dispatch;
use pml_model::internal::{ColumnView, Weights, column_view};
use pml_model::{Error, ErrorKind, Result, Samples, TrainingData};
use pml_tensor::internal::memory::{AlignedBuffer, check_memory};
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::{level, prefetch};
use pml_tensor::threads;
use std::borrow::Cow;
use std::ops::Range;

/// Squares of larger values would overflow when summed.
const MAX_VALUE: f64 = 1e100;
/// A block of dense rows has about this many values, so that it stays in the cache.
const BLOCK_VALUES: usize = 1 << 15;
/// Rows are cut into at most this many tasks, whatever the number of threads.
const MAX_TASKS: usize = 16;
const MIN_TASK_ROWS: usize = 2048;

/// One column: `(value - mean) * scale`.
pub(super) struct Column<'a> {
    /// The place of its coefficient among the model's.
    pub(super) slot: usize,
    pub(super) mean: f64,
    pub(super) scale: f64,
    /// Once it is scaled.
    pub(super) variance: f64,
    pub(super) values: Values<'a>,
}

pub(super) enum Values<'a> {
    F32(Cow<'a, [f32]>),
    F64(Cow<'a, [f64]>),
    Sparse { rows: Cow<'a, [u32]>, values: Cow<'a, [f64]> },
}

pub(super) struct Design<'a> {
    /// The dense columns, then the sparse ones.
    pub(super) columns: Vec<Column<'a>>,
    pub(super) dense: usize,
    by_row: SparseRows,
    /// Each row's share of the total weight.
    pub(super) shares: Vec<f64>,
    /// The mean for each of the model's coefficients.
    pub(super) means: Vec<f64>,
}

/// The sparse columns by row, with their values as they were given.
struct SparseRows {
    /// Where each row starts, and where the last ends.
    starts: Vec<usize>,
    /// Counted among the sparse columns.
    columns: AlignedBuffer<u32>,
    values: AlignedBuffer<f64>,
}

/// Fails on the first value that is infinite, too large, or no code of its category.
pub(super) fn check_values(samples: &Samples) -> Result<()> {
    let is_large = samples.rows() * samples.features() > 1 << 16;
    let checks =
        parallel::map(is_large, 0..samples.features(), |feature| check_feature(samples, feature));
    checks.into_iter().collect()
}

fn check_feature(samples: &Samples, feature: usize) -> Result<()> {
    let levels = samples.category_counts()[feature] as f64;
    // The usual case, in a form that vectorises.
    let is_clean = match column_view(samples, feature) {
        ColumnView::F32 { values, stride: 1 } => are_within(&values[..samples.rows()]),
        ColumnView::F64 { values, stride: 1 } => are_within(&values[..samples.rows()]),
        ColumnView::Sparse { values, .. } => are_within(values),
        _ => false,
    };
    if is_clean && levels == 0.0 {
        return Ok(());
    }
    let mut first_bad = None;
    column_view(samples, feature).for_each_stored(0..samples.rows(), |row, value| {
        let is_no_code = || value < 0.0 || value >= levels || value.fract() > 0.0;
        if value.abs() > MAX_VALUE || (levels > 0.0 && is_no_code()) {
            first_bad.get_or_insert((row, value));
        }
    });
    let Some((row, value)) = first_bad else { return Ok(()) };
    let need = match levels {
        0.0 => "a linear model needs it from -1e100 to 1e100, or missing".into(),
        _ => format!("it is categorical, and so must be missing or a whole number below {levels}"),
    };
    let message = format!("feature {feature} is {value}, but {need}");
    Err(Error::new(ErrorKind::Data, message).at_row(row as u64 + 1))
}

fn are_within<T: Copy + Into<f64>>(values: &[T]) -> bool {
    !values.iter().fold(false, |is_beyond, &value| is_beyond | (value.into().abs() > MAX_VALUE))
}

impl<'a> Design<'a> {
    /// For samples that have passed [`check_values`].
    pub(super) fn new(data: &'a TrainingData, standardize: bool) -> Result<Self> {
        let shares = shares(data);
        let level = |slot, values| Column::new(slot, values, &shares, false);
        let number = |slot, view| {
            let own = Column::new(slot, numbers(view, shares.len()), &shares, standardize);
            if !own.mean.is_nan() {
                return own;
            }
            let values = filled(view, shares.len(), mean_of_known(view, &shares));
            Column::new(slot, values, &shares, standardize)
        };
        let columns = columns_of(data.samples(), number, level)?;
        Self::assemble(columns, shares)
    }

    /// For some rows of a table with these `moments`. All such designs have the same columns, so their
    /// sums add up.
    pub(super) fn of_window(
        data: &'a TrainingData,
        moments: &TableMoments,
        standardize: bool,
    ) -> Result<Self> {
        let column = |slot: usize, values, standardize| {
            let own = moments.columns[slot];
            Column::with_moments(slot, values, own.mean, own.variance, standardize)
        };
        let number = |slot: usize, view| match moments.columns[slot] {
            own if own.has_gaps => column(slot, filled(view, data.rows(), own.mean), standardize),
            _ => column(slot, numbers(view, data.rows()), standardize),
        };
        let columns =
            columns_of(data.samples(), number, |slot, values| column(slot, values, false))?;
        let share = |row| Weights(data.weights()).of(row) / moments.total_weight;
        Self::assemble(columns, (0..data.rows()).map(share).collect())
    }

    fn assemble(mut columns: Vec<Column<'a>>, shares: Vec<f64>) -> Result<Self> {
        let means = columns.iter().map(|column| column.mean).collect();
        columns.retain(|column| column.variance > 0.0);
        columns.sort_by_key(Column::is_sparse);
        let dense = columns.partition_point(|column| !column.is_sparse());
        let by_row = by_row(&columns[dense..], shares.len())?;
        Ok(Self { columns, dense, by_row, shares, means })
    }

    pub(super) fn rows(&self) -> usize {
        self.shares.len()
    }

    /// The number of values that it holds.
    pub(super) fn stored(&self) -> usize {
        self.dense * self.rows() + self.by_row.values.len()
    }

    pub(super) fn is_large(&self) -> bool {
        self.stored() + 16 * self.rows() > 1 << 17
    }

    /// The rows of each task but the last.
    pub(super) fn task_rows(&self) -> usize {
        self.rows().div_ceil(MAX_TASKS).max(MIN_TASK_ROWS)
    }

    /// The rows in a block of this many columns.
    pub(super) fn block_rows(columns: usize) -> usize {
        (BLOCK_VALUES / columns.max(1)).clamp(64, 512) / LANES * LANES
    }

    /// A row's sparse columns and their values.
    pub(super) fn sparse_row(&self, row: usize) -> (&[u32], &[f64]) {
        let own = self.by_row.starts[row]..self.by_row.starts[row + 1];
        (&self.by_row.columns[own.clone()], &self.by_row.values[own])
    }

    /// Writes the `rows` of the dense columns to `block`, in which each column is `len` long.
    #[inline(always)]
    pub(super) fn pack(&self, rows: Range<usize>, len: usize, block: &mut [f64]) {
        for (column, packed) in self.columns[..self.dense].iter().zip(block.chunks_exact_mut(len)) {
            column.write(rows.start, &mut packed[..rows.len()]);
        }
    }
}

impl<'a> Column<'a> {
    pub(super) fn new(slot: usize, values: Values<'a>, shares: &[f64], standardize: bool) -> Self {
        let (mean, variance) = match &values {
            Values::F32(values) => dispatch!(level(), _ => dense_moments(values, shares)),
            Values::F64(values) => dispatch!(level(), _ => dense_moments(values, shares)),
            Values::Sparse { rows, values } => sparse_moments(rows, values, shares),
        };
        Self::with_moments(slot, values, mean, variance, standardize)
    }

    fn with_moments(
        slot: usize,
        values: Values<'a>,
        mean: f64,
        variance: f64,
        standardize: bool,
    ) -> Self {
        // What is left of a constant is the rounding of its mean.
        let variance =
            if variance > (1e-13 * mean).powi(2).max(f64::MIN_POSITIVE) { variance } else { 0.0 };
        match standardize && variance > 0.0 {
            true => Self { slot, mean, scale: variance.sqrt().recip(), variance: 1.0, values },
            false => Self { slot, mean, scale: 1.0, variance, values },
        }
    }

    fn is_sparse(&self) -> bool {
        matches!(self.values, Values::Sparse { .. })
    }

    /// The rows and given values of a sparse column; none for a dense one.
    pub(super) fn sparse(&self) -> (&[u32], &[f64]) {
        match &self.values {
            Values::Sparse { rows, values } => (rows, values),
            _ => (&[], &[]),
        }
    }

    /// The same in pairs.
    pub(super) fn stored(&self) -> impl Iterator<Item = (usize, f64)> {
        let (rows, values) = self.sparse();
        rows.iter().map(|&row| row as usize).zip(values.iter().copied())
    }

    /// Those among `range`.
    fn stored_in(&self, range: Range<usize>) -> impl Iterator<Item = (usize, f64)> {
        let (rows, values) = self.sparse();
        let place = |row: usize| rows.partition_point(|&own| (own as usize) < row);
        let places = place(range.start)..place(range.end);
        rows[places.clone()].iter().map(|&row| row as usize).zip(values[places].iter().copied())
    }

    /// Writes a dense column's rows from `first` on.
    #[inline(always)]
    pub(super) fn write(&self, first: usize, out: &mut [f64]) {
        match &self.values {
            Values::F32(values) => self.write_values(&values[first..], out),
            Values::F64(values) => self.write_values(&values[first..], out),
            Values::Sparse { .. } => unreachable!("the column is dense"),
        }
    }

    #[inline(always)]
    fn write_values<T: Copy + Into<f64>>(&self, values: &[T], out: &mut [f64]) {
        // Too many columns are read in turn for the processor to see that each is read in order.
        for at in (out.len()..2 * out.len()).step_by(64 / size_of::<T>()) {
            prefetch(values, at);
        }
        for (out, &value) in out.iter_mut().zip(values) {
            *out = (value.into() - self.mean) * self.scale;
        }
    }
}

/// The column of each `number` and of each `level` of a category, which are given their slots.
fn columns_of<'a>(
    samples: &'a Samples,
    number: impl Fn(usize, ColumnView<'a>) -> Column<'a> + Sync,
    level: impl Fn(usize, Values<'a>) -> Column<'a> + Sync,
) -> Result<Vec<Column<'a>>> {
    let slots = first_slots(samples.category_counts());
    let bytes = (slots[samples.features()] as u64).saturating_mul(size_of::<Column<'_>>() as u64);
    check_memory(bytes, "a linear model with a coefficient for each feature and level")?;
    let is_large = samples.rows() * samples.features() > 1 << 16;
    let by_feature = parallel::map(is_large, 0..samples.features(), |feature| {
        let view = column_view(samples, feature);
        match samples.category_counts()[feature] {
            0 => vec![number(slots[feature], view)],
            levels => {
                let levels = (slots[feature]..).zip(indicators(view, levels, samples.rows()));
                levels.map(|(slot, values)| level(slot, values)).collect()
            }
        }
    });
    Ok(by_feature.into_iter().flatten().collect())
}

pub(super) fn shares(data: &TrainingData) -> Vec<f64> {
    let Some(weights) = data.weights() else { return vec![1.0 / data.rows() as f64; data.rows()] };
    // Dividing by the largest first keeps the total finite.
    let largest = weights.iter().copied().fold(0.0, f64::max);
    let total: f64 = weights.iter().map(|weight| weight / largest).sum();
    weights.iter().map(|weight| weight / largest / total).collect()
}

fn numbers(view: ColumnView<'_>, len: usize) -> Values<'_> {
    match view {
        ColumnView::F32 { values, stride: 1 } => Values::F32(values[..len].into()),
        ColumnView::F32 { values, stride } => {
            Values::F32((0..len).map(|row| values[row * stride]).collect())
        }
        ColumnView::F64 { values, stride: 1 } => Values::F64(values[..len].into()),
        ColumnView::F64 { .. } => Values::F64(view.to_vec(len).into()),
        ColumnView::Sparse { rows, values } => {
            Values::Sparse { rows: rows.into(), values: values.into() }
        }
    }
}

/// That of the values which are not missing.
fn mean_of_known(view: ColumnView<'_>, shares: &[f64]) -> f64 {
    let mut sum = 0.0;
    let mut missing_share = 0.0;
    view.for_each_stored(0..shares.len(), |row, value| match value.is_nan() {
        true => missing_share += shares[row],
        false => sum += shares[row] * value,
    });
    if missing_share < 1.0 { sum / (1.0 - missing_share) } else { 0.0 }
}

/// A numeric feature's values, with `mean` in place of each missing one.
fn filled(view: ColumnView<'_>, len: usize, mean: f64) -> Values<'_> {
    let fill = |values: &[f64]| {
        values.iter().map(|&value| if value.is_nan() { mean } else { value }).collect()
    };
    match view {
        ColumnView::Sparse { rows, values } => {
            Values::Sparse { rows: rows.into(), values: fill(values) }
        }
        _ => Values::F64(fill(&view.to_vec(len))),
    }
}

/// A column for each level. A missing value is in none.
fn indicators(view: ColumnView<'_>, levels: usize, len: usize) -> Vec<Values<'static>> {
    let mut rows = vec![Vec::new(); levels];
    for (code, row) in view.to_vec(len).into_iter().zip(0..).filter(|(code, _)| !code.is_nan()) {
        rows[code as usize].push(row);
    }
    let column =
        |rows: Vec<u32>| Values::Sparse { values: vec![1.0; rows.len()].into(), rows: rows.into() };
    rows.into_iter().map(column).collect()
}

/// The weighted mean and variance.
#[inline(always)]
fn dense_moments<T: Copy + Into<f64>>(values: &[T], shares: &[f64]) -> (f64, f64) {
    // Offsets from a row that counts are exactly zero in a constant column.
    let origin = values[shares.iter().position(|&share| share > 0.0).unwrap_or(0)].into();
    let mean = origin + weighted_sum(values, shares, |value| value - origin);
    (mean, weighted_sum(values, shares, |value| (value - mean) * (value - mean)))
}

#[inline(always)]
fn weighted_sum<T: Copy + Into<f64>>(
    values: &[T],
    shares: &[f64],
    term: impl Fn(f64) -> f64,
) -> f64 {
    // Independent sums let the compiler vectorise.
    let mut sums = [0.0; 8];
    let (runs, rest) = values.as_chunks::<8>();
    for (values, shares) in runs.iter().zip(shares.as_chunks::<8>().0) {
        (0..8).for_each(|at| sums[at] += shares[at] * term(values[at].into()));
    }
    let rest = rest
        .iter()
        .zip(&shares[8 * runs.len()..])
        .map(|(&value, share)| share * term(value.into()));
    sums.into_iter().chain(rest).sum()
}

fn sparse_moments(rows: &[u32], values: &[f64], shares: &[f64]) -> (f64, f64) {
    let stored = || rows.iter().map(|&row| shares[row as usize]).zip(values);
    let mean: f64 = stored().map(|(share, value)| share * value).sum();
    let zero_share = 1.0 - stored().map(|(share, _)| share).sum::<f64>();
    // Shares add up to 1 only within their rounding.
    let of_zeros = if zero_share > 1e-10 { zero_share * mean * mean } else { 0.0 };
    let variance = of_zeros
        + stored().map(|(share, value)| share * (value - mean) * (value - mean)).sum::<f64>();
    (mean, if variance > 1e-18 * mean * mean { variance } else { 0.0 })
}

/// Each thread fills some rows, from the part of each column that lies in them.
fn by_row(columns: &[Column<'_>], rows: usize) -> Result<SparseRows> {
    let stored: usize = columns.iter().map(|column| column.sparse().0.len()).sum();
    let is_large = stored > 1 << 16;
    let task_rows = rows.div_ceil(if is_large { threads::count() } else { 1 }).max(1);
    let mut starts = vec![0; rows + 1];
    let tasks = starts[..rows].chunks_mut(task_rows).zip((0..).step_by(task_rows));
    parallel::for_each(is_large, tasks, |(counts, first)| {
        for column in columns {
            column
                .stored_in(first..first + counts.len())
                .for_each(|(row, _)| counts[row - first] += 1);
        }
    });
    for row in 0..rows {
        starts[row + 1] += starts[row];
    }

    let mut places = AlignedBuffer::zeroed(stored)?;
    let mut values = AlignedBuffer::zeroed(stored)?;
    let mut rest = (&mut places[..], &mut values[..]);
    let mut before = 0;
    let tasks = starts[..rows].chunks_mut(task_rows).zip((0..).step_by(task_rows));
    let tasks = tasks.map(|(ends, first)| {
        let offset = std::mem::replace(&mut before, ends[ends.len() - 1]);
        let own =
            rest.0.split_off_mut(..before - offset).zip(rest.1.split_off_mut(..before - offset));
        (ends, first, offset, own.expect("they were counted"))
    });
    // Each row is filled from its end, which leaves its start behind.
    parallel::for_each(is_large, tasks, |(ends, first, offset, (places, values))| {
        for (at, column) in columns.iter().enumerate().rev() {
            for (row, value) in column.stored_in(first..first + ends.len()) {
                let end = &mut ends[row - first];
                *end -= 1;
                places[*end - offset] = at as u32;
                values[*end - offset] = value;
            }
        }
    });
    Ok(SparseRows { starts, columns: places, values })
}
