//! The kernel that finds each value's bin.

use super::CategoryMap;
use crate::math::{narrow_threshold, widen_threshold};
use fearless_simd::{Level, dispatch, f32x16, f64x8, prelude::*};
use pml_model::internal::ColumnView;

/// LightGBM counts a value this close to zero as zero.
pub(crate) const NEAR_ZERO: f64 = 1e-35f32 as f64;

/// Values are searched for this many at a time.
pub(super) const STRETCH: usize = 256;

/// Up to 254 sorted thresholds. A value's bin is the number of thresholds below it.
#[derive(Clone, Debug)]
pub(crate) struct Edges {
    wide: Box<Grid<f64>>,
    narrow: Box<Grid<f32>>,
    #[cfg(target_arch = "x86_64")]
    tree: Box<super::search_avx512::SearchTree>,
    /// Whether an `f64` value always shares its bin with its rounding to `f32`.
    allows_rounding: bool,
    missing: u8,
    zero_is_missing: bool,
}

/// Sixteen groups of sixteen thresholds, padded with infinity, and the last of each group.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Grid<T> {
    coarse: [T; 16],
    fine: [[T; 16]; 16],
}

impl<T> Grid<T> {
    fn new(threshold: impl Fn(usize) -> T) -> Box<Self> {
        use std::array::from_fn;
        let fine = from_fn(|group| from_fn(|at| threshold(group * 16 + at)));
        Box::new(Self { coarse: from_fn(|group| threshold(group * 16 + 15)), fine })
    }
}

impl Edges {
    pub(crate) const MOST: usize = 254;

    pub(crate) fn new(thresholds: &[f64], missing: u8, zero_is_missing: bool) -> Self {
        assert!(thresholds.len() <= Self::MOST);
        let wide = |at: usize| thresholds.get(at).copied().unwrap_or(f64::INFINITY);
        let narrow = Grid::new(|at| narrow_threshold(wide(at)));
        Self {
            wide: Grid::new(wide),
            #[cfg(target_arch = "x86_64")]
            tree: super::search_avx512::SearchTree::new(
                &narrow.fine.as_flattened()[..thresholds.len()],
            ),
            allows_rounding: thresholds.iter().all(|&t| widen_threshold(narrow_threshold(t)) == t),
            narrow,
            missing,
            zero_is_missing,
        }
    }

    #[inline(always)]
    fn narrow_bin<S: Simd>(&self, simd: S, value: f32) -> u8 {
        let below = |group: &[f32; 16]| {
            f32x16::load_array_ref(simd, group).simd_lt(value).to_bitmask().count_ones() as usize
        };
        let group = below(&self.narrow.coarse) % 16;
        let bin = (group * 16 + below(&self.narrow.fine[group])) as u8;
        if value.is_nan() { self.missing } else { bin }
    }

    #[inline(always)]
    fn wide_bin<S: Simd>(&self, simd: S, value: f64) -> u8 {
        let below = |group: &[f64; 16]| {
            let low = f64x8::from_slice(simd, &group[..8]).simd_lt(value).to_bitmask();
            let high = f64x8::from_slice(simd, &group[8..]).simd_lt(value).to_bitmask();
            (low.count_ones() + high.count_ones()) as usize
        };
        let group = below(&self.wide.coarse) % 16;
        let bin = (group * 16 + below(&self.wide.fine[group])) as u8;
        if value.is_nan() { self.missing } else { bin }
    }

    #[inline(always)]
    fn narrow_bins<S: Simd>(&self, simd: S, values: &[f32; STRETCH], bins: &mut [u8]) {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = simd.level().as_avx512() {
            return super::search_avx512::search(avx512, &self.tree, self.missing, values, bins);
        }
        for (bin, &value) in bins.iter_mut().zip(values) {
            *bin = self.narrow_bin(simd, value);
        }
    }

    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, column: ColumnView<'_>, first: usize, bins: &mut [u8]) {
        let mut rounded = [0.0; STRETCH];
        for (bins, first) in bins.chunks_mut(STRETCH).zip((first..).step_by(STRETCH)) {
            let room = &mut rounded[..bins.len()];
            match column {
                ColumnView::F32 { values, stride } => {
                    copy(values, stride, first, room, |value| value)
                }
                ColumnView::F64 { values, stride } if self.allows_rounding => {
                    copy(values, stride, first, room, |value| value as f32);
                }
                ColumnView::F64 { values, stride } => {
                    for (bin, row) in bins.iter_mut().zip(first..) {
                        *bin = self.wide_bin(simd, values[row * stride]);
                    }
                    continue;
                }
            }
            self.narrow_bins(simd, &rounded, bins);
        }
        if self.zero_is_missing {
            for (bin, row) in bins.iter_mut().zip(first..) {
                *bin = if column.get(row).abs() <= NEAR_ZERO { self.missing } else { *bin };
            }
        }
    }
}

#[inline(always)]
fn copy<T: Copy>(
    values: &[T],
    stride: usize,
    first: usize,
    room: &mut [f32],
    round: impl Fn(T) -> f32,
) {
    if stride == 1 {
        room.iter_mut().zip(&values[first..]).for_each(|(slot, &value)| *slot = round(value));
    } else {
        room.iter_mut().zip(first..).for_each(|(slot, row)| *slot = round(values[row * stride]));
    }
}

/// How one feature's values become bins.
#[derive(Clone, Debug)]
pub(crate) enum Binner {
    Numbers(Edges),
    Categories(CategoryMap),
}

impl Binner {
    /// Writes the bins of the rows from `first` on.
    pub(crate) fn fill(&self, level: Level, column: ColumnView<'_>, first: usize, bins: &mut [u8]) {
        match self {
            Self::Numbers(edges) => dispatch!(level, simd => edges.fill(simd, column, first, bins)),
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
            mut wide in prop::collection::vec(awkward_value(), 0..100),
            stride in 1usize..3,
            widened: bool,
        ) {
            thresholds.retain(|threshold| !threshold.is_nan());
            thresholds.iter_mut().filter(|_| widened).for_each(|t| *t = widen_threshold(*t as f32));
            thresholds.sort_by(f64::total_cmp);
            wide.extend(thresholds.iter().flat_map(|t| [t.next_down(), *t, t.next_up()]));
            let narrow: Vec<f32> = wide.iter().map(|&value| value as f32).collect();
            let binner = Binner::Numbers(Edges::new(&thresholds, 255, false));
            let narrow = ColumnView::F32 { values: &narrow, stride };
            for column in [narrow, ColumnView::F64 { values: &wide, stride }] {
                let plain = |row| match column.get(row) {
                    value if value.is_nan() => 255,
                    value => thresholds.iter().filter(|&&t| t < value).count() as u8,
                };
                let expected: Vec<u8> = (1..wide.len() / stride).map(plain).collect();
                for (_, level) in pml_tensor::internal::levels() {
                    let mut bins = vec![0; expected.len()];
                    binner.fill(level, column, 1, &mut bins);
                    prop_assert_eq!(&bins, &expected);
                }
            }
        }
    }
}
