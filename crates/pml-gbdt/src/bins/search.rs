//! The kernel that finds each value's bin.

use super::CategoryMap;
use crate::math::{narrow_threshold, widen_threshold};
use fearless_simd::{Level, dispatch, f32x8, f32x16, f64x8, i32x16, prelude::*};
use pml_model::internal::ColumnView;
use pml_tensor::internal::simd::prefetch;

/// LightGBM counts a value this close to zero as zero.
pub(crate) const NEAR_ZERO: f64 = 1e-35f32 as f64;

/// Values are searched for this many at a time.
pub(super) const STRETCH: usize = 256;

/// Up to this many thresholds are quicker all compared than searched.
const FEW_THRESHOLDS: usize = 24;

/// Up to 254 sorted thresholds. A value's bin is the number of thresholds below it.
#[derive(Clone, Debug)]
pub(crate) struct Edges {
    count: usize,
    /// Groups of eight, padded with infinity to a last group that no value passes.
    narrow: Vec<[f32; 8]>,
    #[cfg(target_arch = "x86_64")]
    tree: std::sync::OnceLock<Box<super::search_avx512::SearchTree>>,
    /// Only if an `f64` value may not share its bin with its rounding to `f32`.
    wide: Option<Box<Grid>>,
    missing: u8,
    zero_is_missing: bool,
}

/// Sixteen groups of sixteen thresholds, padded with infinity, and the last of each group.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Grid {
    coarse: [f64; 16],
    fine: [[f64; 16]; 16],
}

impl Grid {
    fn new(threshold: impl Fn(usize) -> f64) -> Box<Self> {
        use std::array::from_fn;
        let fine = from_fn(|group| from_fn(|at| threshold(group * 16 + at)));
        Box::new(Self { coarse: from_fn(|group| threshold(group * 16 + 15)), fine })
    }

    #[inline(always)]
    fn count_below<S: Simd>(&self, simd: S, value: f64) -> u8 {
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
struct Upcoming<'a> {
    column: ColumnView<'a>,
    first: usize,
}

impl Upcoming<'_> {
    /// Asks for the 32 rows from `offset` on.
    #[inline(always)]
    fn fetch(self, offset: usize) {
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

/// For each value, how many `thresholds` are below it.
#[inline(always)]
fn count_each<S: Simd>(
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

impl Edges {
    pub(crate) const MOST: usize = 254;

    pub(crate) fn new(thresholds: &[f64], missing: u8, zero_is_missing: bool) -> Self {
        let count = thresholds.len();
        assert!(count <= Self::MOST);
        let wide = |at: usize| thresholds.get(at).copied().unwrap_or(f64::INFINITY);
        let group = |group| std::array::from_fn(|at| narrow_threshold(wide(group * 8 + at)));
        let allows_rounding = thresholds.iter().all(|&t| widen_threshold(narrow_threshold(t)) == t);
        Self {
            count,
            narrow: (0..=count / 8).map(group).collect(),
            #[cfg(target_arch = "x86_64")]
            tree: Default::default(),
            wide: (!allows_rounding).then(|| Grid::new(wide)),
            missing,
            zero_is_missing,
        }
    }

    #[inline(always)]
    fn narrow_bins<S: Simd>(
        &self,
        simd: S,
        values: &[f32; STRETCH],
        upcoming: Upcoming<'_>,
        bins: &mut [u8],
    ) {
        let thresholds = &self.narrow.as_flattened()[..self.count];
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = simd.level().as_avx512() {
            use super::search_avx512::{SearchTree, search};
            let tree = self.tree.get_or_init(|| SearchTree::new(thresholds));
            (0..bins.len()).step_by(32).for_each(|offset| upcoming.fetch(offset));
            return search(avx512, tree, self.missing, values, bins);
        }
        let values = &values[..bins.len().next_multiple_of(32)];
        let mut counts = [0; STRETCH];
        if self.count <= FEW_THRESHOLDS {
            count_each(simd, thresholds.iter().copied(), values, upcoming, &mut counts);
        } else {
            // Many values at a time find their group, then each its place among those eight.
            let groups = &self.narrow[..];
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
        let mut rounded = [0.0; STRETCH];
        for (bins, first) in bins.chunks_mut(STRETCH).zip((first..).step_by(STRETCH)) {
            let room = &mut rounded[..bins.len()];
            match (column, &self.wide) {
                (ColumnView::F32 { values, stride }, _) => {
                    copy(values, stride, first, room, |value| value)
                }
                (ColumnView::F64 { values, stride }, None) => {
                    copy(values, stride, first, room, |value| value as f32);
                }
                (ColumnView::F64 { values, stride }, Some(grid)) => {
                    for (bin, row) in bins.iter_mut().zip(first..) {
                        let value = values[row * stride];
                        let count = grid.count_below(simd, value);
                        *bin = if value.is_nan() { self.missing } else { count };
                    }
                    continue;
                }
            }
            self.narrow_bins(simd, &rounded, Upcoming { column: next, first }, bins);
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
    /// Writes the bins of `column`'s rows from `first` on. The same rows of `next` will be wanted soon.
    pub(crate) fn fill(
        &self,
        level: Level,
        [column, next]: [ColumnView<'_>; 2],
        first: usize,
        bins: &mut [u8],
    ) {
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
                for (_, level) in pml_tensor::internal::simd::levels() {
                    let mut bins = vec![0; expected.len()];
                    binner.fill(level, [column; 2], 1, &mut bins);
                    prop_assert_eq!(&bins, &expected);
                }
            }
        }
    }
}
