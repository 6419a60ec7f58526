//! The kernel that finds each value's bin.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod portable;

use super::categories::CategoryMap;
use crate::math::{threshold_to_f32, threshold_to_f64};
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use pml_model::internal::ColumnView;
use portable::{Grid, Upcoming, count_each};

/// LightGBM counts a value this close to zero as zero.
pub const NEAR_ZERO: f64 = 1e-35f32 as f64;

/// Values are searched for this many at a time.
const CHUNK: usize = 256;

/// Up to this many thresholds are quicker all compared than searched.
const FEW_THRESHOLDS: usize = 24;

/// Up to 254 sorted thresholds. A value's bin is the number of thresholds below it.
#[derive(Clone, Debug)]
pub(crate) struct Edges {
    count: usize,
    /// Groups of eight, padded with infinity to a last group that no value passes.
    as_f32: Vec<[f32; 8]>,
    #[cfg(target_arch = "x86_64")]
    tree: std::sync::OnceLock<Box<avx512::SearchTree>>,
    /// Only if an `f64` value may not share its bin with its rounding to `f32`.
    as_f64: Option<Box<Grid>>,
    missing: u8,
    zero_is_missing: bool,
}

impl Edges {
    pub(crate) const MAX_THRESHOLDS: usize = 254;

    pub(crate) fn new(thresholds: &[f64], missing: u8, zero_is_missing: bool) -> Self {
        let count = thresholds.len();
        assert!(count <= Self::MAX_THRESHOLDS);
        let padded = |at: usize| thresholds.get(at).copied().unwrap_or(f64::INFINITY);
        let group = |group| std::array::from_fn(|at| threshold_to_f32(padded(group * 8 + at)));
        let allows_rounding =
            thresholds.iter().all(|&t| threshold_to_f64(threshold_to_f32(t)) == t);
        Self {
            count,
            as_f32: (0..=count / 8).map(group).collect(),
            #[cfg(target_arch = "x86_64")]
            tree: Default::default(),
            as_f64: (!allows_rounding).then(|| Grid::new(padded)),
            missing,
            zero_is_missing,
        }
    }

    fn bin(&self, value: f64) -> u8 {
        if value.is_nan() || (self.zero_is_missing && value.abs() <= NEAR_ZERO) {
            return self.missing;
        }
        let below = match &self.as_f64 {
            Some(grid) => grid.thresholds()[..self.count].partition_point(|&edge| edge < value),
            None => self.as_f32.as_flattened().partition_point(|&edge| edge < value as f32),
        };
        below as u8
    }

    #[inline(always)]
    fn f32_bins<S: Simd>(
        &self,
        simd: S,
        values: &[f32; CHUNK],
        upcoming: Upcoming<'_>,
        bins: &mut [u8],
    ) {
        let thresholds = &self.as_f32.as_flattened()[..self.count];
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = simd.level().as_avx512() {
            use self::avx512::{SearchTree, search};
            let tree = self.tree.get_or_init(|| SearchTree::new(thresholds));
            (0..bins.len()).step_by(32).for_each(|offset| upcoming.fetch(offset));
            return search(avx512, tree, self.missing, values, bins);
        }
        let values = &values[..bins.len().next_multiple_of(32)];
        let mut counts = [0; CHUNK];
        if self.count <= FEW_THRESHOLDS {
            count_each(simd, thresholds.iter().copied(), values, upcoming, &mut counts);
        } else {
            // Many values at a time find their group, then each its place among those eight.
            let groups = &self.as_f32[..];
            let ends = groups[..groups.len() - 1].iter().map(|group| group[7]);
            count_each(simd, ends, values, upcoming, &mut counts);
            for (count, &value) in counts.iter_mut().zip(values) {
                let below = f32x8::load_array_ref(simd, &groups[*count as usize]).simd_lt(value);
                *count = *count * 8 + below.to_bitmask().count_ones() as i32;
            }
        }
        let missing = i32::from(self.missing);
        for ((bin, &count), value) in bins.iter_mut().zip(&counts).zip(values) {
            *bin = if value.is_nan() { missing } else { count } as u8;
        }
    }

    #[inline(always)]
    fn fill<S: Simd>(
        &self,
        simd: S,
        [column, next]: [ColumnView<'_>; 2],
        first: usize,
        bins: &mut [u8],
    ) {
        let mut rounded = [0.0; CHUNK];
        for (bins, first) in bins.chunks_mut(CHUNK).zip((first..).step_by(CHUNK)) {
            let rounded_part = &mut rounded[..bins.len()];
            match (column, &self.as_f64) {
                (ColumnView::F32 { values, stride }, _) => {
                    copy_as_f32(values, stride, first, rounded_part, |value| value)
                }
                (ColumnView::F64 { values, stride }, None) => {
                    copy_as_f32(values, stride, first, rounded_part, |value| value as f32);
                }
                (ColumnView::F64 { values, stride }, Some(grid)) => {
                    for (bin, row) in bins.iter_mut().zip(first..) {
                        let value = values[row * stride];
                        let count = grid.count_below(simd, value);
                        *bin = if value.is_nan() { self.missing } else { count };
                    }
                    continue;
                }
                (ColumnView::Sparse { .. }, _) => unreachable!("Binner::fill takes these"),
            }
            self.f32_bins(simd, &rounded, Upcoming { column: next, first }, bins);
        }
        if self.zero_is_missing {
            for (bin, row) in bins.iter_mut().zip(first..) {
                *bin = if column.get(row).abs() <= NEAR_ZERO { self.missing } else { *bin };
            }
        }
    }
}

#[inline(always)]
fn copy_as_f32<T: Copy>(
    values: &[T],
    stride: usize,
    first: usize,
    rounded: &mut [f32],
    round: impl Fn(T) -> f32,
) {
    if stride == 1 {
        rounded.iter_mut().zip(&values[first..]).for_each(|(slot, &value)| *slot = round(value));
    } else {
        rounded.iter_mut().zip(first..).for_each(|(slot, row)| *slot = round(values[row * stride]));
    }
}

/// How one feature's values become bins.
#[derive(Clone, Debug)]
pub(crate) enum Binner {
    Numbers(Edges),
    Categories(CategoryMap),
}

impl Binner {
    /// The bin of one value.
    pub(crate) fn bin(&self, value: f64) -> u8 {
        match self {
            Self::Numbers(edges) => edges.bin(value),
            Self::Categories(map) => map.bin(value),
        }
    }

    /// Writes the bins of `column`'s rows from `first` on. The same rows of `next` will be wanted
    /// soon.
    pub(crate) fn fill(
        &self,
        level: Level,
        [column, next]: [ColumnView<'_>; 2],
        first: usize,
        bins: &mut [u8],
    ) {
        if let ColumnView::Sparse { .. } = column {
            bins.fill(self.bin(0.0));
            let rows = first..first + bins.len();
            return column.for_each_stored(rows, |row, value| bins[row - first] = self.bin(value));
        }
        match self {
            Self::Numbers(edges) => {
                dispatch!(level, simd => edges.fill(simd, [column, next], first, bins))
            }
            Self::Categories(map) => {
                bins.iter_mut().zip(first..).for_each(|(bin, row)| *bin = map.bin(column.get(row)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{awkward_value, seeded};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn the_search_counts_the_thresholds_below(
            mut thresholds in prop::collection::vec(awkward_value(), 0..=254),
            mut doubles in prop::collection::vec(awkward_value(), 0..100),
            stride in 1usize..3,
            widened: bool,
        ) {
            thresholds.retain(|threshold| !threshold.is_nan());
            thresholds.iter_mut().filter(|_| widened).for_each(|t| *t = threshold_to_f64(*t as f32));
            thresholds.sort_by(f64::total_cmp);
            doubles.extend(thresholds.iter().flat_map(|t| [t.next_down(), *t, t.next_up()]));
            let singles: Vec<f32> = doubles.iter().map(|&value| value as f32).collect();
            let binner = Binner::Numbers(Edges::new(&thresholds, 255, false));
            let singles = ColumnView::F32 { values: &singles, stride };
            for column in [singles, ColumnView::F64 { values: &doubles, stride }] {
                let plain = |row| match column.get(row) {
                    value if value.is_nan() => 255,
                    value => thresholds.iter().filter(|&&t| t < value).count() as u8,
                };
                let expected: Vec<u8> = (1..doubles.len() / stride).map(plain).collect();
                for (_, level) in pml_tensor::internal::simd::levels() {
                    let mut bins = vec![0; expected.len()];
                    binner.fill(level, [column; 2], 1, &mut bins);
                    prop_assert_eq!(&bins, &expected);
                }
            }
        }
    }
}
