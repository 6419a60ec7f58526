//! The kernel that adds rows to a histogram.
//!
//! A row's gradient, hessian and count share one `i64`, so a cell costs one add. A chunk of rows is
//! scanned for a tile of features whose cells fit the L1 cache, then flushed to a [`DenseHistogram`].

use super::blocks::{BinBlock, DenseHistogram};
use crate::binning::{BundledRows, FeatureGroup};
use crate::grow::quantize::{MAX_GRADIENT, MAX_HESSIAN};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x16, i64x8, u32x16};
use pml_tensor::internal::simd::prefetch;
use std::sync::atomic::{Ordering, compiler_fence};

/// The fields of a packed sum, from the lowest. Only the gradient has a sign.
const COUNT_BITS: u32 = 12;
const HESSIAN_BITS: u32 = 26;
const GRADIENT_BITS: u32 = i64::BITS - GRADIENT_SHIFT;
const HESSIAN_SHIFT: u32 = COUNT_BITS;
const GRADIENT_SHIFT: u32 = COUNT_BITS + HESSIAN_BITS;
/// Packed sums are flushed after at most this many rows.
const CHUNK_ROWS: usize = 4095;

// A chunk of the largest rows, all in one bin, must not overflow a field.
const _: () = assert!(CHUNK_ROWS < 1 << COUNT_BITS);
const _: () = assert!(CHUNK_ROWS as i64 * (MAX_HESSIAN as i64) < 1 << HESSIAN_BITS);
const _: () = assert!(CHUNK_ROWS as i64 * (MAX_GRADIENT as i64) < 1 << (GRADIENT_BITS - 1));
// `flush` unpacks 32-bit halves, with the hessian across the two.
const _: () = assert!(HESSIAN_SHIFT < 32 && GRADIENT_SHIFT > 32 && HESSIAN_BITS < 32);

/// One scan takes at most this many bytes of a row, and only as many as have their cells in the L1
/// cache.
const TILE_BYTES: usize = 28;
const TILE_CELLS: usize = 4096;
/// How many rows ahead the scan asks for bins.
const LOOK_AHEAD: usize = 32;

/// A line longer than its 256 bins, so that equal bins of two features fall in different cache
/// sets.
type Line = [i64; 256 + 8];

/// Scratch for building histograms. Its cells are zero between calls.
#[repr(C, align(64))]
pub(super) struct ScanBuffer {
    tile: [Line; TILE_BYTES],
    unbundled: Line,
    packed: [i64; CHUNK_ROWS],
}

impl ScanBuffer {
    pub(super) fn new() -> Box<Self> {
        Box::new(Self { tile: [[0; _]; _], unbundled: [0; _], packed: [0; _] })
    }

    /// Overwrites `histogram` with the sums of the rows `ids`, of which there is at least one.
    pub(super) fn build(
        &mut self,
        level: Level,
        group: &FeatureGroup,
        rows: &BundledRows,
        ids: &[u32],
        grad_hess: &[u32],
        histogram: &mut DenseHistogram,
    ) {
        let bytes = rows.bundles.len();
        let cells: usize = rows.bundles.iter().map(|bundle| bundle.joint_bins).sum();
        let tile_width = bytes.div_ceil(bytes.div_ceil(TILE_BYTES).max(cells.div_ceil(TILE_CELLS)));
        let chunk_rows = ids.len().div_ceil(ids.len().div_ceil(CHUNK_ROWS));
        for (chunk, (ids, grad_hess)) in
            ids.chunks(chunk_rows).zip(grad_hess.chunks(chunk_rows)).enumerate()
        {
            let adds = chunk > 0;
            dispatch!(level, _ => {
                self.packed.iter_mut().zip(grad_hess).for_each(|(packed, &word)| *packed = pack(word));
            });
            for (bundles, first) in rows.bundles.chunks(tile_width).zip((0..).step_by(tile_width)) {
                let scan = SCANS[bundles.len() - 1];
                scan(&mut self.tile, &rows.bins[first..], rows.stride, ids, &self.packed);
                dispatch!(level, simd => {
                    for (line, bundle) in self.tile.iter_mut().zip(bundles) {
                        let mut joint = bundle.joint_bins;
                        for at in bundle.features.clone().skip(1).rev() {
                            joint /= rows.num_bins[at];
                            unbundle_feature(line, joint, &mut self.unbundled[..rows.num_bins[at]]);
                            flush(simd, &mut self.unbundled, histogram.blocks_mut(group.cells_of(at)), adds);
                        }
                        flush(simd, line, histogram.blocks_mut(group.cells_of(bundle.features.start)), adds);
                    }
                });
            }
        }
    }
}

/// Spreads a quantized gradient and hessian over the fields of a packed sum, with a count of 1.
#[inline(always)]
fn pack(word: u32) -> i64 {
    i64::from(word as i32 >> 16) << GRADIENT_SHIFT | i64::from(word & 0xffff) << HESSIAN_SHIFT | 1
}

type Scan = fn(&mut [Line; TILE_BYTES], &[u8], usize, &[u32], &[i64]);

#[rustfmt::skip]
const SCANS: [Scan; TILE_BYTES] = [
    scan::<1>, scan::<2>, scan::<3>, scan::<4>, scan::<5>, scan::<6>, scan::<7>, scan::<8>,
    scan::<9>, scan::<10>, scan::<11>, scan::<12>, scan::<13>, scan::<14>, scan::<15>, scan::<16>,
    scan::<17>, scan::<18>, scan::<19>, scan::<20>, scan::<21>, scan::<22>, scan::<23>, scan::<24>,
    scan::<25>, scan::<26>, scan::<27>, scan::<28>,
];

/// Adds the rows `ids` to the first `WIDTH` lines of `tile`.
fn scan<const WIDTH: usize>(
    tile: &mut [Line; TILE_BYTES],
    bins: &[u8],
    stride: usize,
    ids: &[u32],
    packed: &[i64],
) {
    let load =
        |id: u32| RowBins::<WIDTH>::load(&bins[id as usize * stride..id as usize * stride + WIDTH]);
    let (near, far) = ids.split_at(LOOK_AHEAD.min(ids.len()));
    near.iter().for_each(|&id| prefetch(bins, id as usize * stride));
    // Software pipelining: a row's bins are loaded before the adds of the row before it, so that
    // they need not wait for those stores.
    let mut row = load(ids[0]);
    let next_ids = &ids[1..];
    for ((&next, &packed), &later) in next_ids.iter().zip(packed).zip(far) {
        prefetch(bins, later as usize * stride);
        std::mem::replace(&mut row, load(next)).add_to(tile, packed);
    }
    for (&next, &packed) in next_ids[far.len()..].iter().zip(&packed[far.len()..]) {
        std::mem::replace(&mut row, load(next)).add_to(tile, packed);
    }
    row.add_to(tile, packed[next_ids.len()]);
}

/// One row's bins in registers, eight to a word.
struct RowBins<const WIDTH: usize>([u64; TILE_BYTES.div_ceil(8)]);

impl<const WIDTH: usize> RowBins<WIDTH> {
    /// The last word overlaps the one before, so that one load fills it.
    #[inline(always)]
    fn start_of(word: usize) -> usize {
        (8 * word).min(WIDTH.saturating_sub(8))
    }

    #[inline(always)]
    fn load(bins: &[u8]) -> Self {
        let mut words = [0; _];
        for (at, word) in words.iter_mut().enumerate().take(WIDTH.div_ceil(8)) {
            let mut bytes = [0; 8];
            bytes[..WIDTH.min(8)].copy_from_slice(&bins[Self::start_of(at)..][..WIDTH.min(8)]);
            *word = u64::from_le_bytes(bytes);
        }
        Self(words)
    }

    #[inline(always)]
    fn add_to(self, tile: &mut [Line; TILE_BYTES], packed: i64) {
        // Else the compiler moves the load of the next row behind these adds.
        compiler_fence(Ordering::SeqCst);
        // It would not unroll one long loop.
        for (at, word) in self.0.into_iter().enumerate().take(WIDTH.div_ceil(8)) {
            for (byte, line) in (8 * at..WIDTH).zip(&mut tile[8 * at..]).take(8) {
                let bin = (word >> (8 * (byte - Self::start_of(at)))) as u8;
                let cell = &mut line[usize::from(bin)];
                *cell = cell.wrapping_add(packed);
            }
        }
    }
}

/// Takes a bundle's last feature out of its joint cells, whose bin `b` is the `b`th run of `rest`
/// cells. Its own sums go to `unbundled`, and the first run is left with those of the other
/// features.
#[inline(always)]
fn unbundle_feature(line: &mut Line, rest: usize, unbundled: &mut [i64]) {
    let (first, later) = line.split_at_mut(rest);
    unbundled[0] = first.iter().sum();
    for (own, run) in unbundled[1..].iter_mut().zip(later.chunks_exact_mut(rest)) {
        let mut sum = 0;
        for (kept, cell) in first.iter_mut().zip(run) {
            sum += *cell;
            *kept += std::mem::take(cell);
        }
        *own = sum;
    }
}

/// Moves a line's running totals into `blocks`, on top of what is there if `add`, and clears it.
#[inline(always)]
fn flush<S: Simd>(simd: S, line: &mut Line, blocks: &mut [BinBlock], add: bool) {
    let zero = i64x8::splat(simd, 0);
    let mut carry = zero;
    let mut total = 0;
    // Narrower vectors cannot slide as cheaply as a plain loop adds.
    let slides = S::u32s::LEN == 16;
    if !slides {
        for cells in &mut line.as_chunks_mut::<16>().0[..blocks.len()] {
            for cell in cells {
                total += *cell;
                *cell = total;
            }
        }
    }
    for (packed, block) in line.as_chunks_mut::<16>().0.iter_mut().zip(blocks) {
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
        let targets = [&mut block.gradients, &mut block.hessians, &mut block.rows];
        for (target, sums) in targets.into_iter().zip([gradients, hessians, rows]) {
            (if add { sums + i32x16::load_array_ref(simd, target) } else { sums })
                .store_array(target);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binning::{BinnedDataset, GroupRows};
    use crate::grow::histogram::cell;
    use crate::grow::sums::Sums;
    use crate::testing::seeded;
    use proptest::prelude::*;

    fn bundled(group: &FeatureGroup) -> &BundledRows {
        let GroupRows::Dense(rows) = &group.rows else { panic!("the samples are dense") };
        rows
    }

    #[test]
    fn full_chunks_of_the_largest_rows_do_not_overflow() {
        let rows = 2 * CHUNK_ROWS;
        let values: Vec<f32> = (0..=rows).map(|row| f32::from(row == rows)).collect();
        let samples = pml_model::Samples::from_rows(&values, 1).unwrap();
        let dataset = BinnedDataset::new(samples, 255).unwrap();
        let group = &dataset.groups[0];
        let ids: Vec<u32> = (0..rows as u32).collect();
        let count = rows as i32;
        for gradient in [MAX_GRADIENT, -MAX_GRADIENT] {
            let grad_hess = vec![(gradient << 16 | MAX_HESSIAN) as u32; rows];
            let expected =
                Sums { gradient: count * gradient, hessian: count * MAX_HESSIAN, rows: count };
            for (_, level) in pml_tensor::internal::simd::levels() {
                let mut histogram = DenseHistogram::new(group.cells());
                ScanBuffer::new().build(
                    level,
                    group,
                    bundled(group),
                    &ids,
                    &grad_hess,
                    &mut histogram,
                );
                assert_eq!(cell(histogram.blocks(group.cells_of(0)), 0), expected);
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
            let dataset = BinnedDataset::new(samples, 255).unwrap();
            let ids: Vec<u32> = (0..rows as u32).filter(|_| rng.below(4) > 0).collect();
            let steps: Vec<Sums> = ids.iter().map(|_| match extreme {
                true => Sums { gradient: -MAX_GRADIENT, hessian: MAX_HESSIAN, rows: 1 },
                false => Sums {
                    gradient: rng.below(2 * MAX_GRADIENT as usize + 1) as i32 - MAX_GRADIENT,
                    hessian: rng.below(MAX_HESSIAN as usize + 1) as i32,
                    rows: 1,
                },
            }).collect();
            let grad_hess: Vec<u32> = steps.iter().map(|s| (s.gradient << 16 | s.hessian) as u32).collect();
            let mut buffer = ScanBuffer::new();
            for group in &dataset.groups {
                let mut histogram = DenseHistogram::new(group.cells());
                for (_, level) in pml_tensor::internal::simd::levels() {
                    buffer.build(level, group, bundled(group), &ids, &grad_hess, &mut histogram);
                    for (at, feature) in group.features.clone().enumerate() {
                        let mut plain = [Sums::default(); 256];
                        for (&id, &step) in ids.iter().zip(&steps) {
                            let bin = usize::from(dataset.columns.column(feature)[id as usize]);
                            plain[bin] = plain[bin] + step;
                        }
                        let mut total = Sums::default();
                        for (bin, &sums) in plain.iter().enumerate().take(group.cells_of(at).len()) {
                            total = total + sums;
                            prop_assert_eq!(cell(histogram.blocks(group.cells_of(at)), bin), total);
                        }
                    }
                }
            }
        }
    }
}
