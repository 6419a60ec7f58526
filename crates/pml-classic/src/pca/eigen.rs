//! The leading eigenvectors of a symmetric matrix that has no negative eigenvalue.

use crate::kernels::{add_multiple, dot};
use pml_tensor::Rng;
use pml_tensor::internal::simd::vectorize;

/// An eigenvalue below this share of the greatest is rounding noise.
const NOISE: f64 = 1e-12;
const MAX_SWEEPS: usize = 40;
/// Subspace iteration follows this many more vectors than are wanted.
const OVERSAMPLING: usize = 10;

/// An eigenvalue with its vector of length 1.
pub(super) struct Eigenpair {
    pub(super) value: f64,
    pub(super) vector: Vec<f64>,
}

/// All that are not noise, the greatest first. Jacobi rotations make the `lines` of the matrix orthogonal,
/// and each is then an eigenvector times its value (Hestenes, 1958).
pub(super) fn all(mut lines: Vec<Vec<f64>>) -> Vec<Eigenpair> {
    for _ in 0..MAX_SWEEPS {
        let has_rotated = vectorize(
            #[inline(always)]
            |_| sweep(&mut lines),
        );
        if !has_rotated {
            break;
        }
    }
    let pair = |mut vector: Vec<f64>| Eigenpair { value: normalize(&mut vector), vector };
    let mut pairs: Vec<Eigenpair> = lines.into_iter().map(pair).collect();
    pairs.sort_by(|a, b| b.value.total_cmp(&a.value));
    let least = pairs.first().map_or(0.0, |greatest| NOISE * greatest.value);
    pairs.retain(|pair| pair.value > least);
    pairs
}

/// Rotates each pair of `lines` that is not yet orthogonal, and says whether there was any.
#[inline(always)]
fn sweep(lines: &mut [Vec<f64>]) -> bool {
    // It converges sooner with the longest first.
    lines.sort_by_cached_key(|line| std::cmp::Reverse(dot(line, line).to_bits()));
    let mut squares: Vec<f64> = lines.iter().map(|line| dot(line, line)).collect();
    let least = 1e-4 * NOISE * NOISE * squares.first().unwrap_or(&0.0);
    let mut has_rotated = false;
    for first in 0..lines.len() {
        let (above, below) = lines.split_at_mut(first + 1);
        let one = &mut above[first];
        for (other, second) in below.iter_mut().zip(first + 1..) {
            let product = dot(one, other);
            let [a, b] = [squares[first], squares[second]];
            if a.min(b) <= least || product.abs() <= 1e-13 * a.sqrt() * b.sqrt() {
                continue;
            }
            let ratio = (b - a) / (2.0 * product);
            let tangent = ratio.signum() / (ratio.abs() + (1.0 + ratio * ratio).sqrt());
            let cosine = 1.0 / (1.0 + tangent * tangent).sqrt();
            for (x, y) in one.iter_mut().zip(other.iter_mut()) {
                (*x, *y) = (cosine * (*x - tangent * *y), cosine * (*y + tangent * *x));
            }
            squares[first] -= tangent * product;
            squares[second] += tangent * product;
            has_rotated = true;
        }
    }
    has_rotated
}

/// About the `count` greatest, by randomised subspace iteration (Halko, Martinsson and Tropp, 2011).
/// `multiply` gives the matrix, which has `size` lines, times each of some vectors.
pub(super) fn leading(
    size: usize,
    count: usize,
    iterations: usize,
    rng: &mut Rng,
    multiply: impl Fn(&[Vec<f64>]) -> Vec<Vec<f64>>,
) -> Vec<Eigenpair> {
    let random = |_| (0..size).map(|_| rng.uniform() - 0.5).collect();
    let mut basis: Vec<Vec<f64>> = (0..size.min(count + OVERSAMPLING)).map(random).collect();
    for _ in 0..iterations {
        basis = orthonormal(multiply(&basis));
    }
    if basis.is_empty() {
        return Vec::new();
    }
    let within = |image: &Vec<f64>| basis.iter().map(|vector| dot(vector, image)).collect();
    let mut pairs = all(multiply(&basis).iter().map(within).collect());
    pairs.truncate(count);
    for pair in &mut pairs {
        let mut vector = vec![0.0; size];
        basis
            .iter()
            .zip(&pair.vector)
            .for_each(|(own, &share)| add_multiple(&mut vector, own, share));
        pair.vector = vector;
    }
    pairs
}

/// A basis of `vectors` by Gram-Schmidt, without those that add nothing.
fn orthonormal(vectors: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for mut vector in vectors {
        normalize(&mut vector);
        let mut rest = 1.0;
        // Where much cancels, rounding leaves enough for a second pass.
        for _ in 0..2 {
            for other in &basis {
                let share = dot(&vector, other);
                add_multiple(&mut vector, other, -share);
            }
            let left = normalize(&mut vector);
            rest *= left;
            if left > 1e-3 {
                break;
            }
        }
        if rest > NOISE {
            basis.push(vector);
        }
    }
    basis
}

/// Scales `vector` to length 1 if it can, and returns the length that it had.
fn normalize(vector: &mut [f64]) -> f64 {
    let length = dot(vector, vector).sqrt();
    let factor = 1.0 / length.max(f64::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value *= factor);
    length
}
