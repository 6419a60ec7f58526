//! Summing quantised gradients by feature and bin.
//!
//! A row's gradient, hessian and count share one `i64`, so a cell costs one add. A block of rows is
//! scanned for a tile of features whose cells fit the L1 cache, then flushed to a [`Histogram`].

use super::quantize::{MAX_GRADIENT, MAX_HESSIAN};
use crate::bins::Panel;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x16, i64x8, u32x16};
use pml_tensor::internal::simd::prefetch;
use std::ops::{Add, Range, Sub};

/// The fields of a packed sum, from the lowest. Only the gradient has a sign.
const COUNT_BITS: u32 = 12;
const HESSIAN_BITS: u32 = 26;
const GRADIENT_BITS: u32 = i64::BITS - GRADIENT_SHIFT;
const HESSIAN_SHIFT: u32 = COUNT_BITS;
const GRADIENT_SHIFT: u32 = COUNT_BITS + HESSIAN_BITS;
/// Packed sums are flushed after at most this many rows.
const BLOCK_ROWS: usize = 4095;

// A block of the largest rows, all in one bin, must not overflow a field.
const _: () = assert!(BLOCK_ROWS < 1 << COUNT_BITS);
const _: () = assert!(BLOCK_ROWS as i64 * (MAX_HESSIAN as i64) < 1 << HESSIAN_BITS);
const _: () = assert!(BLOCK_ROWS as i64 * (MAX_GRADIENT as i64) < 1 << (GRADIENT_BITS - 1));
// `flush` unpacks 32-bit halves, with the hessian across the two.
const _: () = assert!(HESSIAN_SHIFT < 32 && GRADIENT_SHIFT > 32 && HESSIAN_BITS < 32);

/// One scan takes at most this many bytes of a row, and only as many as have their cells in the L1 cache.
const TILE_BYTES: usize = 28;
const TILE_CELLS: usize = 4096;
/// How many rows ahead the scan asks for bins.
const LOOK_AHEAD: usize = 32;

/// Totals over some rows, in steps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    pub(crate) gradient: i32,
    pub(crate) hessian: i32,
    pub(crate) rows: i32,
}

impl Add for Sums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let gradient = self.gradient + other.gradient;
        let hessian = self.hessian + other.hessian;
        Self { gradient, hessian, rows: self.rows + other.rows }
    }
}

impl Sub for Sums {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let gradient = self.gradient - other.gradient;
        let hessian = self.hessian - other.hessian;
        Self { gradient, hessian, rows: self.rows - other.rows }
    }
}

/// Sixteen cells, as one vector of each sum.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct Cells {
    pub(crate) gradients: [i32; 16],
    pub(crate) hessians: [i32; 16],
    pub(crate) rows: [i32; 16],
}

/// The cell at `index` of a run of groups.
#[inline(always)]
pub(crate) fn cell(groups: &[Cells], index: usize) -> Sums {
    let group = &groups[index / 16];
    let at = index % 16;
    Sums { gradient: group.gradients[at], hessian: group.hessians[at], rows: group.rows[at] }
}

#[inline(always)]
pub(crate) fn set_cell(groups: &mut [Cells], index: usize, sums: Sums) {
    let group = &mut groups[index / 16];
    let at = index % 16;
    (group.gradients[at], group.hessians[at], group.rows[at]) =
        (sums.gradient, sums.hessian, sums.rows);
}

/// One panel's sums. Each cell is a running total: the rows in its bin and in all below, which are
/// the left side of a split there.
pub(crate) struct Histogram(Vec<Cells>);

impl Histogram {
    pub(crate) fn new(cells: usize) -> Self {
        Self(vec![Cells::default(); cells / 16])
    }

    #[inline(always)]
    pub(crate) fn groups(&self, cells: Range<usize>) -> &[Cells] {
        &self.0[cells.start / 16..cells.end / 16]
    }

    #[inline(always)]
    fn groups_mut(&mut self, cells: Range<usize>) -> &mut [Cells] {
        &mut self.0[cells.start / 16..cells.end / 16]
    }

    /// Adds `other`, or with a `sign` of -1 takes it away.
    pub(crate) fn combine(&mut self, level: Level, panel: &Panel, other: &Self, sign: i32) {
        dispatch!(level, simd => {
            let load = |values| i32x16::load_array_ref(simd, values);
            for (mine, theirs) in self.0.iter_mut().zip(other.groups(0..panel.cells())) {
                let mine = [&mut mine.gradients, &mut mine.hessians, &mut mine.rows];
                for (mine, theirs) in mine.into_iter().zip([&theirs.gradients, &theirs.hessians, &theirs.rows]) {
                    let a = i32x16::load_array(simd, *mine);
                    let b = load(theirs);
                    (if sign < 0 { a - b } else { a + b }).store_array(mine);
                }
            }
        });
    }
}

/// A line longer than its 256 bins, so that equal bins of two features fall in different cache sets.
type Line = [i64; 256 + 8];

/// Scratch for building histograms. Its cells are zero between calls.
#[repr(C, align(64))]
pub(crate) struct Scanner {
    tile: [Line; TILE_BYTES],
    peeled: Line,
    packed: [i64; BLOCK_ROWS],
}

impl Scanner {
    pub(crate) fn new() -> Box<Self> {
        Box::new(Self { tile: [[0; _]; _], peeled: [0; _], packed: [0; _] })
    }

    /// Overwrites `histogram` with the sums of the rows `ids`, of which there is at least one.
    pub(crate) fn build(
        &mut self,
        level: Level,
        panel: &Panel,
        ids: &[u32],
        pairs: &[u32],
        histogram: &mut Histogram,
    ) {
        let bytes = panel.bundles.len();
        let cells: usize = panel.bundles.iter().map(|bundle| bundle.joint_bins).sum();
        let tile_width = bytes.div_ceil(bytes.div_ceil(TILE_BYTES).max(cells.div_ceil(TILE_CELLS)));
        let block_rows = ids.len().div_ceil(ids.len().div_ceil(BLOCK_ROWS));
        for (block, (ids, pairs)) in
            ids.chunks(block_rows).zip(pairs.chunks(block_rows)).enumerate()
        {
            dispatch!(level, _ => {
                self.packed.iter_mut().zip(pairs).for_each(|(packed, &pair)| *packed = pack(pair));
            });
            for (bundles, first) in panel.bundles.chunks(tile_width).zip((0..).step_by(tile_width))
            {
                SCANS[bundles.len() - 1](
                    &mut self.tile,
                    &panel.bins[first..],
                    panel.stride,
                    ids,
                    &self.packed,
                );
                dispatch!(level, simd => {
                    for (line, bundle) in self.tile.iter_mut().zip(bundles) {
                        let mut joint = bundle.joint_bins;
                        for at in bundle.features.clone().skip(1).rev() {
                            joint /= panel.radices[at];
                            peel(line, joint, &mut self.peeled[..panel.radices[at]]);
                            flush(simd, &mut self.peeled, histogram.groups_mut(panel.cells_of(at)), block > 0);
                        }
                        flush(simd, line, histogram.groups_mut(panel.cells_of(bundle.features.start)), block > 0);
                    }
                });
            }
        }
    }
}

#[inline(always)]
fn pack(pair: u32) -> i64 {
    i64::from(pair as i32 >> 16) << GRADIENT_SHIFT | i64::from(pair & 0xffff) << HESSIAN_SHIFT | 1
}

type Scan = fn(&mut [Line; TILE_BYTES], &[u8], usize, &[u32], &[i64]);

#[rustfmt::skip]
const SCANS: [Scan; TILE_BYTES] = [
    scan::<1>, scan::<2>, scan::<3>, scan::<4>, scan::<5>, scan::<6>, scan::<7>, scan::<8>,
    scan::<9>, scan::<10>, scan::<11>, scan::<12>, scan::<13>, scan::<14>, scan::<15>, scan::<16>,
    scan::<17>, scan::<18>, scan::<19>, scan::<20>, scan::<21>, scan::<22>, scan::<23>, scan::<24>,
    scan::<25>, scan::<26>, scan::<27>, scan::<28>,
];

fn scan<const WIDTH: usize>(
    tile: &mut [Line; TILE_BYTES],
    bins: &[u8],
    stride: usize,
    ids: &[u32],
    packed: &[i64],
) {
    let (near, far) = ids.split_at(LOOK_AHEAD.min(ids.len()));
    near.iter().for_each(|&id| prefetch(bins, id as usize * stride));
    for ((&id, &packed), &later) in ids.iter().zip(packed).zip(far) {
        prefetch(bins, later as usize * stride);
        add_row::<WIDTH>(tile, bins, id as usize * stride, packed);
    }
    for (&id, &packed) in ids[far.len()..].iter().zip(&packed[far.len()..]) {
        add_row::<WIDTH>(tile, bins, id as usize * stride, packed);
    }
}

#[inline(always)]
fn add_row<const WIDTH: usize>(
    tile: &mut [Line; TILE_BYTES],
    bins: &[u8],
    start: usize,
    packed: i64,
) {
    let (fours, rest) = bins[start..start + WIDTH].as_chunks::<4>();
    let mut add = |byte: usize, bin: u8| {
        let cell = &mut tile[byte][usize::from(bin)];
        *cell = cell.wrapping_add(packed);
    };
    // Loads are the bottleneck, so one serves four bins.
    for (at, &four) in fours.iter().enumerate() {
        let four = u32::from_le_bytes(four);
        (0..4).for_each(|byte| add(4 * at + byte, (four >> (8 * byte)) as u8));
    }
    rest.iter().zip(4 * fours.len()..).for_each(|(&bin, byte)| add(byte, bin));
}

/// Takes a bundle's last feature out of its joint cells, whose bin `b` is the `b`th run of `rest`
/// cells. Its own sums go to `peeled`, and the first run is left with those of the other features.
#[inline(always)]
fn peel(line: &mut Line, rest: usize, peeled: &mut [i64]) {
    let (first, later) = line.split_at_mut(rest);
    peeled[0] = first.iter().sum();
    for (own, run) in peeled[1..].iter_mut().zip(later.chunks_exact_mut(rest)) {
        for (kept, cell) in first.iter_mut().zip(run) {
            *own += *cell;
            *kept += std::mem::take(cell);
        }
    }
}

/// Moves a line's running totals into `groups`, on top of what is there if `add`, and clears it.
#[inline(always)]
fn flush<S: Simd>(simd: S, line: &mut Line, groups: &mut [Cells], add: bool) {
    let zero = i64x8::splat(simd, 0);
    let mut carry = zero;
    let mut total = 0;
    // Narrower vectors cannot slide as cheaply as a plain loop adds.
    let slides = S::u32s::LEN == 16;
    if !slides {
        for cells in &mut line.as_chunks_mut::<16>().0[..groups.len()] {
            for cell in cells {
                total += *cell;
                *cell = total;
            }
        }
    }
    for (packed, group) in line.as_chunks_mut::<16>().0.iter_mut().zip(groups) {
        let mut halves = [zero; 2];
        for (half, packed) in halves.iter_mut().zip(packed.as_chunks_mut::<8>().0) {
            *half = i64x8::load_array(simd, std::mem::take(packed));
            if slides {
                let mut totals = *half + zero.slide::<7>(*half);
                totals += zero.slide::<6>(totals);
                totals += zero.slide::<4>(totals);
                *half = totals + carry;
                carry += i64x8::splat(simd, totals[7]);
            }
        }
        let (low, high) =
            halves[0].bitcast::<u32x16<S>>().deinterleave(halves[1].bitcast::<u32x16<S>>());
        let rows = (low & ((1 << COUNT_BITS) - 1)).bitcast();
        let hessians =
            (low >> HESSIAN_SHIFT | (high << GRADIENT_BITS) >> (32 - HESSIAN_BITS)).bitcast();
        let gradients = high.bitcast::<i32x16<S>>() >> (GRADIENT_SHIFT - 32);
        let targets = [&mut group.gradients, &mut group.hessians, &mut group.rows];
        for (target, sums) in targets.into_iter().zip([gradients, hessians, rows]) {
            (if add { sums + i32x16::load_array_ref(simd, target) } else { sums })
                .store_array(target);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bins::{Columns, choose_bins, panels};
    use crate::testing::seeded;
    use proptest::prelude::*;

    #[test]
    fn full_blocks_of_the_largest_rows_do_not_overflow() {
        let rows = 2 * BLOCK_ROWS;
        let values: Vec<f32> = (0..=rows).map(|row| f32::from(row == rows)).collect();
        let samples = pml_model::Samples::from_rows(&values, 1).unwrap();
        let bins = choose_bins(&samples, 255).unwrap();
        let columns = Columns::new(pml_tensor::internal::simd::level(), &samples, &bins).unwrap();
        let panel = &panels(&columns, &bins).unwrap()[0];
        let ids: Vec<u32> = (0..rows as u32).collect();
        let count = rows as i32;
        for gradient in [MAX_GRADIENT, -MAX_GRADIENT] {
            let pairs = vec![(gradient << 16 | MAX_HESSIAN) as u32; rows];
            let expected =
                Sums { gradient: count * gradient, hessian: count * MAX_HESSIAN, rows: count };
            for (_, level) in pml_tensor::internal::simd::levels() {
                let mut histogram = Histogram::new(panel.cells());
                Scanner::new().build(level, panel, &ids, &pairs, &mut histogram);
                assert_eq!(cell(histogram.groups(panel.cells_of(0)), 0), expected);
            }
        }
    }

    proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn histograms_equal_plain_running_sums(
            seed: u64, rows in 40usize..14_000, features in 1usize..150, extreme: bool,
        ) {
            let mut rng = pml_tensor::Rng::new(seed);
            let value = |at: usize| rng.below(2 + at % features * 37 % [400, 7][at % features % 2]) as f32;
            let values: Vec<f32> = (0..rows * features).map(value).collect();
            let samples = pml_model::Samples::from_rows(&values, features).unwrap();
            let bins = choose_bins(&samples, 255).unwrap();
            let columns = Columns::new(pml_tensor::internal::simd::level(), &samples, &bins).unwrap();
            let ids: Vec<u32> = (0..rows as u32).filter(|_| rng.below(4) > 0).collect();
            let steps: Vec<Sums> = ids.iter().map(|_| match extreme {
                true => Sums { gradient: -MAX_GRADIENT, hessian: MAX_HESSIAN, rows: 1 },
                false => Sums {
                    gradient: rng.below(2 * MAX_GRADIENT as usize + 1) as i32 - MAX_GRADIENT,
                    hessian: rng.below(MAX_HESSIAN as usize + 1) as i32,
                    rows: 1,
                },
            }).collect();
            let pairs: Vec<u32> = steps.iter().map(|s| (s.gradient << 16 | s.hessian) as u32).collect();
            let mut scanner = Scanner::new();
            for panel in panels(&columns, &bins).unwrap() {
                let mut histogram = Histogram::new(panel.cells());
                for (_, level) in pml_tensor::internal::simd::levels() {
                    scanner.build(level, &panel, &ids, &pairs, &mut histogram);
                    for (at, feature) in panel.features.clone().enumerate() {
                        let mut plain = [Sums::default(); 256];
                        for (&id, &step) in ids.iter().zip(&steps) {
                            let bin = usize::from(columns.column(feature)[id as usize]);
                            plain[bin] = plain[bin] + step;
                        }
                        let mut total = Sums::default();
                        for (bin, &sums) in plain.iter().enumerate().take(panel.cells_of(at).len()) {
                            total = total + sums;
                            prop_assert_eq!(cell(histogram.groups(panel.cells_of(at)), bin), total);
                        }
                    }
                }
            }
        }
    }
}
