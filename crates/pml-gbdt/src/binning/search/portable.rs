//! The searches that serve every SIMD level.

use fearless_simd::{f32x16, f64x8, i32x16, prelude::*};
use pml_model::internal::ColumnView;
use pml_tensor::internal::simd::prefetch;

/// A two-level search in `f64`: sixteen groups of sixteen thresholds, padded with infinity, and the
/// last of each group.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(super) struct Grid {
    coarse: [f64; 16],
    fine: [[f64; 16]; 16],
}

impl Grid {
    pub(super) fn new(threshold: impl Fn(usize) -> f64) -> Box<Self> {
        use std::array::from_fn;
        let fine = from_fn(|group| from_fn(|at| threshold(group * 16 + at)));
        Box::new(Self { coarse: from_fn(|group| threshold(group * 16 + 15)), fine })
    }

    pub(super) fn thresholds(&self) -> &[f64] {
        self.fine.as_flattened()
    }

    #[inline(always)]
    pub(super) fn count_below<S: Simd>(&self, simd: S, value: f64) -> u8 {
        let below = |group: &[f64; 16]| {
            let low = f64x8::from_slice(simd, &group[..8]).simd_lt(value).to_bitmask();
            let high = f64x8::from_slice(simd, &group[8..]).simd_lt(value).to_bitmask();
            (low.count_ones() + high.count_ones()) as usize
        };
        let group = below(&self.coarse) % 16;
        (group * 16 + below(&self.fine[group])) as u8
    }
}

/// Rows of the column that is binned next. They are fetched during the search of this one, which
/// would otherwise leave the memory idle.
#[derive(Clone, Copy)]
pub(super) struct Upcoming<'a> {
    pub(super) column: ColumnView<'a>,
    pub(super) first: usize,
}

impl Upcoming<'_> {
    /// Asks for the 32 rows from `offset` on.
    #[inline(always)]
    pub(super) fn fetch(self, offset: usize) {
        let row = self.first + offset;
        match self.column {
            ColumnView::F32 { values, stride: 1 } => {
                (0..2).for_each(|at| prefetch(values, row + 16 * at))
            }
            ColumnView::F64 { values, stride: 1 } => {
                (0..4).for_each(|at| prefetch(values, row + 8 * at))
            }
            _ => {}
        }
    }
}

/// A linear search: for each value, how many `thresholds` are below it.
#[inline(always)]
pub(super) fn count_each<S: Simd>(
    simd: S,
    thresholds: impl Iterator<Item = f32> + Clone,
    values: &[f32],
    upcoming: Upcoming<'_>,
    counts: &mut [i32],
) {
    let groups = values.as_chunks::<32>().0.iter().zip(counts.as_chunks_mut::<32>().0);
    for (group, (values, counts)) in groups.enumerate() {
        upcoming.fetch(32 * group);
        let halves =
            [f32x16::from_slice(simd, &values[..16]), f32x16::from_slice(simd, &values[16..])];
        let mut found = [i32x16::splat(simd, 0); 2];
        for threshold in thresholds.clone() {
            // A lane of a mask is -1 where it holds.
            found[0] -= i32x16::load_array(simd, halves[0].simd_gt(threshold).into());
            found[1] -= i32x16::load_array(simd, halves[1].simd_gt(threshold).into());
        }
        found[0].store_slice(&mut counts[..16]);
        found[1].store_slice(&mut counts[16..]);
    }
}
