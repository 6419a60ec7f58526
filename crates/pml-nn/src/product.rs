//! The matrix product of dense layers.
//!
//! Every output adds up its terms in order, whatever tile it falls in, so a row gives the same bits
//! alone and in a batch. A general library does not promise that. Nothing is packed: the right
//! factor is read along its rows, which is why dense layers keep their weights as `[in, out]`.

use fearless_simd::{dispatch, f32x16, prelude::*, u32x16};
use pml_tensor::internal::simd::level;
use pml_tensor::internal::simd::transpose_square;

const LANES: usize = 16;

/// `left right + bias`, of shape `[rows, columns]`.
#[derive(Clone, Copy)]
pub(crate) struct Product<'a> {
    /// `[rows, depth]`, or `[depth, rows]` if it is transposed.
    pub(crate) left: &'a [f32],
    /// `[depth, columns]`.
    pub(crate) right: &'a [f32],
    pub(crate) bias: Option<&'a [f32]>,
    pub(crate) rows: usize,
    pub(crate) depth: usize,
    pub(crate) columns: usize,
}

impl Product<'_> {
    pub(crate) fn write<const TRANSPOSED: bool>(self, out: &mut [f32]) {
        // Only AVX-512 has the registers for tiles of 6 by 4 vectors.
        #[cfg(target_arch = "x86_64")]
        if let fearless_simd::Level::Avx512(simd) = level() {
            let mut first = 0;
            while first + 4 * LANES <= self.columns {
                self.panel::<_, TRANSPOSED, 4, false>(simd, first, out);
                first += 4 * LANES;
            }
            return self.thin_panels::<_, TRANSPOSED>(simd, first, out);
        }
        dispatch!(level(), simd => self.thin_panels::<_, TRANSPOSED>(simd, 0, out));
    }

    /// The columns from `first` on.
    fn thin_panels<S: Simd, const TRANSPOSED: bool>(self, simd: S, first: usize, out: &mut [f32]) {
        let Some(last) = self.columns.checked_sub(LANES) else {
            return self.panel::<S, TRANSPOSED, 1, true>(simd, 0, out);
        };
        for first in (first..self.columns).step_by(LANES) {
            // The last panel overlaps the one before, and writes the same values again.
            self.panel::<S, TRANSPOSED, 1, false>(simd, first.min(last), out);
        }
    }

    /// `VECTORS` vectors of columns, or all the columns if they are too `NARROW` to fill one.
    #[inline(never)]
    fn panel<S: Simd, const TRANSPOSED: bool, const VECTORS: usize, const NARROW: bool>(
        self,
        simd: S,
        column: usize,
        out: &mut [f32],
    ) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let mut row = 0;
                while row < self.rows {
                    let at = [row, column];
                    row += match self.rows - row {
                        6.. => self.tile::<S, TRANSPOSED, 6, VECTORS, NARROW>(simd, at, out),
                        2.. => self.tile::<S, TRANSPOSED, 2, VECTORS, NARROW>(simd, at, out),
                        _ => self.tile::<S, TRANSPOSED, 1, VECTORS, NARROW>(simd, at, out),
                    };
                }
            },
        );
    }

    /// Writes one tile from sums that stay in registers, and returns its height.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Counted loops unroll, which keeps the sums in registers.
    fn tile<
        S: Simd,
        const TRANSPOSED: bool,
        const ROWS: usize,
        const VECTORS: usize,
        const NARROW: bool,
    >(
        self,
        simd: S,
        [row, column]: [usize; 2],
        out: &mut [f32],
    ) -> usize {
        let Self { left, right, bias, rows, depth, columns } = self;
        let mut sums = [match bias {
            Some(bias) => load::<S, VECTORS, NARROW>(simd, bias, column),
            None => [f32x16::splat(simd, 0.0); VECTORS],
        }; ROWS];
        let mut lines = [left; ROWS];
        if !TRANSPOSED {
            for down in 0..ROWS {
                lines[down] = &left[(row + down) * depth..][..depth];
            }
        }
        for term in 0..depth {
            let vectors = load::<S, VECTORS, NARROW>(simd, right, term * columns + column);
            let factors = if TRANSPOSED { &left[term * rows + row..][..ROWS] } else { left };
            for down in 0..ROWS {
                let factor = if TRANSPOSED { factors[down] } else { lines[down][term] };
                let factor = f32x16::splat(simd, factor);
                for across in 0..VECTORS {
                    sums[down][across] = vectors[across].mul_add(factor, sums[down][across]);
                }
            }
        }
        let mut tile = [[[0.0; LANES]; VECTORS]; ROWS];
        for down in 0..ROWS {
            for across in 0..VECTORS {
                sums[down][across].store_slice(&mut tile[down][across]);
            }
        }
        let width = if NARROW { columns } else { VECTORS * LANES };
        for down in 0..ROWS {
            out[(row + down) * columns + column..][..width]
                .copy_from_slice(&tile[down].as_flattened()[..width]);
        }
        ROWS
    }
}

/// With `NARROW` columns, the spare lanes hold the next rows or zeros, and their sums are dropped.
#[inline(always)]
fn load<S: Simd, const VECTORS: usize, const NARROW: bool>(
    simd: S,
    values: &[f32],
    first: usize,
) -> [f32x16<S>; VECTORS] {
    let mut vectors = [f32x16::splat(simd, 0.0); VECTORS];
    if NARROW && first + LANES > values.len() {
        let mut padded = [0.0; LANES];
        for (lane, value) in padded.iter_mut().enumerate() {
            *value = values.get(first + lane).copied().unwrap_or(0.0);
        }
        vectors[0] = f32x16::from_slice(simd, &padded);
        return vectors;
    }
    let values = &values[first..][..VECTORS * LANES];
    for (at, vector) in vectors.iter_mut().enumerate() {
        *vector = f32x16::from_slice(simd, &values[at * LANES..][..LANES]);
    }
    vectors
}

/// Writes `[rows, columns]` values as `[columns, rows]`.
pub(crate) fn transpose(values: &[f32], rows: usize, columns: usize, out: &mut [f32]) {
    let whole_rows = rows / LANES * LANES;
    let whole_columns = columns / LANES * LANES;
    dispatch!(level(), simd => {
        for row in (0..whole_rows).step_by(LANES) {
            for column in (0..whole_columns).step_by(LANES) {
                let mut block = [u32x16::splat(simd, 0); LANES];
                for (down, line) in block.iter_mut().enumerate() {
                    let first = (row + down) * columns + column;
                    *line = f32x16::from_slice(simd, &values[first..][..LANES]).bitcast();
                }
                for (down, line) in transpose_square(block).into_iter().enumerate() {
                    let line: f32x16<_> = line.bitcast();
                    line.store_slice(&mut out[(column + down) * rows + row..][..LANES]);
                }
            }
        }
    });
    for row in 0..rows {
        for column in if row < whole_rows { whole_columns } else { 0 }..columns {
            out[column * rows + row] = values[row * columns + column];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pml_tensor::Rng;

    #[test]
    fn products_of_any_shape_equal_the_plain_sums() {
        let mut rng = Rng::new(0);
        for _ in 0..200 {
            let [rows, depth, columns] = [40, 40, 150].map(|most| 1 + rng.below(most));
            // Small integers add up exactly.
            let [left, right, bias] = [rows * depth, depth * columns, columns]
                .map(|len| (0..len).map(|_| rng.below(9) as f32 - 4.0).collect::<Vec<_>>());
            let plain = |at: usize| {
                let term =
                    |k: usize| left[at / columns * depth + k] * right[k * columns + at % columns];
                bias[at % columns] + (0..depth).map(term).sum::<f32>()
            };
            let expected: Vec<f32> = (0..rows * columns).map(plain).collect();
            let product =
                Product { left: &left, right: &right, bias: Some(&bias), rows, depth, columns };
            let mut found = vec![f32::NAN; expected.len()];
            let mut turned = left.clone();
            product.write::<false>(&mut found);
            assert_eq!(found, expected);
            found.fill(f32::NAN);
            transpose(&left, rows, depth, &mut turned);
            Product { left: &turned, ..product }.write::<true>(&mut found);
            assert_eq!(found, expected);
        }
    }
}
