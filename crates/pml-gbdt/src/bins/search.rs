//! The kernel that finds each value's bin.

use super::CategoryMap;
use crate::math::narrow_threshold;
use fearless_simd::{Level, dispatch, f32x16, f64x8, prelude::*};
use pml_model::internal::ColumnView;

/// LightGBM counts a value this close to zero as zero.
pub(crate) const NEAR_ZERO: f64 = 1e-35f32 as f64;

/// Up to 254 sorted thresholds. A value's bin is the number of thresholds below it.
#[derive(Clone, Debug)]
pub(crate) struct Edges {
    wide: Box<Grid<f64>>,
    narrow: Box<Grid<f32>>,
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
        Self { wide: Grid::new(wide), narrow, missing, zero_is_missing }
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
    fn fill<S: Simd>(&self, simd: S, column: ColumnView<'_>, first: usize, bins: &mut [u8]) {
        match column {
            ColumnView::F32 { values, stride } => {
                for (bin, row) in bins.iter_mut().zip(first..) {
                    *bin = self.narrow_bin(simd, values[row * stride]);
                }
            }
            ColumnView::F64 { values, stride } => {
                for (bin, row) in bins.iter_mut().zip(first..) {
                    *bin = self.wide_bin(simd, values[row * stride]);
                }
            }
        }
        if self.zero_is_missing {
            for (bin, row) in bins.iter_mut().zip(first..) {
                *bin = if column.get(row).abs() <= NEAR_ZERO { self.missing } else { *bin };
            }
        }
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
        ) {
            thresholds.retain(|threshold| !threshold.is_nan());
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
