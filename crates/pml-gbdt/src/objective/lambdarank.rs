//! LambdaRank (Burges, 2010): each pair of rows in a query is pushed apart by a logistic loss, weighted
//! by the NDCG that swapping them would change. Truncation and normalisation are LightGBM's defaults.

use super::chunk::{GradientChunk, LossChunk};
use super::loss::Loss;
use crate::labels::Labels;
use crate::math::{ln, rough_exp};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use pml_model::internal::{NDCG_CUTOFF, Queries, discount, gain, queries_of};
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Result, Target};
use pml_tensor::internal::parallel;

/// A pair counts only if one of its rows is among this many at the top.
const TRUNCATION: usize = 3 * NDCG_CUTOFF;
/// A pair's weight is divided by the gap between its scores plus this, unless all scores are equal.
const MIN_GAP: f32 = 0.01;
const TASK_QUERIES: usize = 64;
const LANES: usize = 16;

pub(super) struct LambdaRank {
    target: Target,
    /// Each row's gain over the best DCG of its query.
    gains: Vec<f32>,
    discounts: Vec<[f32; LANES]>,
}

/// Rows of one query, from the highest score down.
#[derive(Clone, Copy)]
struct Block {
    /// -1 past the last row.
    positions: [f32; LANES],
    gains: [f32; LANES],
    /// Less the highest.
    scores: [f32; LANES],
    exp_scores: [f32; LANES],
    gradients: [f32; LANES],
    hessians: [f32; LANES],
}

impl Block {
    const EMPTY: Self = Self {
        positions: [-1.0; LANES],
        gains: [0.0; LANES],
        scores: [0.0; LANES],
        exp_scores: [0.0; LANES],
        gradients: [0.0; LANES],
        hessians: [0.0; LANES],
    };
}

struct RowGradient {
    row: u32,
    gradient: f32,
    hessian: f32,
}

impl LambdaRank {
    pub(super) fn new(target: &Target, queries: &Queries) -> Self {
        let longest = queries.iter().map(<[usize]>::len).max().unwrap_or(0);
        let discounts: Vec<f64> = (0..longest.next_multiple_of(LANES)).map(discount).collect();
        let mut gains = vec![0.0; target.values().len()];
        for rows in queries.iter() {
            let own: Vec<f64> = rows.iter().map(|&row| gain(target.values()[row])).collect();
            let mut sorted = own.clone();
            sorted.sort_unstable_by(|a, b| b.total_cmp(a));
            let top = sorted.iter().zip(&discounts).take(TRUNCATION);
            let best = top.map(|(gain, share)| gain * share).sum::<f64>().max(f64::MIN_POSITIVE);
            rows.iter().zip(own).for_each(|(&row, gain)| gains[row] = (gain / best) as f32);
        }
        let discounts = discounts.as_chunks().0.iter().map(|run| run.map(|share| share as f32));
        Self { target: target.clone(), gains, discounts: discounts.collect() }
    }

    fn gradients_of(&self, level: Level, queries: &[&[usize]], scores: &[f64]) -> Vec<RowGradient> {
        let mut found = Vec::with_capacity(queries.iter().map(|rows| rows.len()).sum());
        let mut order = Vec::new();
        let mut blocks = Vec::new();
        for rows in queries {
            let highest = rows.iter().map(|&row| scores[row]).fold(f64::MIN, f64::max);
            // The bits of a gap order as the gap does, and the row settles ties.
            let gap = |row: usize| ((highest - scores[row]) as f32).abs();
            order.clear();
            order.extend(rows.iter().map(|&row| u64::from(gap(row).to_bits()) << 32 | row as u64));
            order.sort_unstable();

            blocks.clear();
            blocks.resize(rows.len().div_ceil(LANES), Block::EMPTY);
            for (at, &key) in order.iter().enumerate() {
                let block = &mut blocks[at / LANES];
                block.positions[at % LANES] = at as f32;
                block.gains[at % LANES] = self.gains[key as u32 as usize];
                block.scores[at % LANES] = -f32::from_bits((key >> 32) as u32);
            }
            let are_all_equal = order[order.len() - 1] >> 32 == 0;
            let min_gap = if are_all_equal { 1.0 } else { MIN_GAP };
            let total = dispatch!(level, simd => add_pairs(simd, &mut blocks, &self.discounts, rows.len(), min_gap));
            // So that a query with many pairs does not drown the others.
            let factor =
                if total > 0.0 { ln(1.0 + total) / std::f64::consts::LN_2 / total } else { 0.0 };
            found.extend(order.iter().enumerate().map(|(at, &key)| RowGradient {
                row: key as u32,
                gradient: blocks[at / LANES].gradients[at % LANES] * factor as f32,
                hessian: blocks[at / LANES].hessians[at % LANES] * factor as f32,
            }));
        }
        found
    }
}

/// Adds every pair of the `rows` in `blocks` to both its rows, and returns the sum of all the pushes.
#[inline(always)]
fn add_pairs<S: Simd>(
    simd: S,
    blocks: &mut [Block],
    discounts: &[[f32; LANES]],
    rows: usize,
    min_gap: f32,
) -> f64 {
    for block in blocks.iter_mut() {
        for (exp_score, &score) in block.exp_scores.iter_mut().zip(&block.scores) {
            *exp_score = rough_exp(score);
        }
    }
    let zero = f32x16::splat(simd, 0.0);
    let mut pushes = zero;
    for top in 0..TRUNCATION.min(rows) {
        let first = top / LANES;
        let lane = top % LANES;
        let gain = f32x16::splat(simd, blocks[first].gains[lane]);
        let score = f32x16::splat(simd, blocks[first].scores[lane]);
        let exp_score = f32x16::splat(simd, blocks[first].exp_scores[lane]);
        let discount = f32x16::splat(simd, discounts[first][lane]);
        let mut gradient = zero;
        let mut hessian = zero;
        for (block, discounts) in blocks[first..].iter_mut().zip(&discounts[first..]) {
            let is_below = f32x16::load_array_ref(simd, &block.positions).simd_gt(top as f32);
            let extra_gain = gain - f32x16::load_array_ref(simd, &block.gains);
            let change = extra_gain * (discount - f32x16::load_array_ref(simd, discounts));
            let gap = (score - f32x16::load_array_ref(simd, &block.scores)).abs() + min_gap;
            let other = f32x16::load_array_ref(simd, &block.exp_scores);
            // One division serves the pair's weight and both its probabilities.
            let sum = exp_score + other;
            let inverse = f32x16::splat(simd, 1.0) / (sum * gap);
            let weight = is_below.select(change * (inverse * sum), zero);
            let top_wins = exp_score * inverse * gap;
            let other_wins = other * inverse * gap;
            let push = weight * extra_gain.simd_gt(0.0).select(other_wins, top_wins);
            let curvature = weight.abs() * top_wins * other_wins;
            gradient -= push;
            hessian += curvature;
            pushes += push.abs();
            (f32x16::load_array_ref(simd, &block.gradients) + push)
                .store_array(&mut block.gradients);
            (f32x16::load_array_ref(simd, &block.hessians) + curvature)
                .store_array(&mut block.hessians);
        }
        blocks[first].gradients[lane] += sum_of(gradient.to_array());
        blocks[first].hessians[lane] += sum_of(hessian.to_array());
    }
    2.0 * f64::from(sum_of(pushes.to_array()))
}

/// In an order that is the same at every SIMD level.
#[inline(always)]
fn sum_of(lanes: [f32; LANES]) -> f32 {
    let [a, b, c, d]: [f32; 4] =
        std::array::from_fn(|at| (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]));
    (a + c) + (b + d)
}

impl Loss for LambdaRank {
    fn score_name(&self) -> &'static str {
        Metric::Ndcg.name()
    }

    fn metric(&self) -> Option<Metric> {
        Some(Metric::Ndcg)
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        if queries_of(labels.target).is_some_and(|all| all.count_ordered(labels.targets()) > 0) {
            return Ok(vec![0.0]);
        }
        let message = "no query has rows of two different grades, so there is no order to learn";
        Err(Error::new(ErrorKind::Data, message))
    }

    fn gradients_across_rows(
        &self,
        level: Level,
        scores: &[f64],
        gradients: &mut [f32],
        hessians: &mut [f32],
    ) {
        let queries: Vec<&[usize]> =
            queries_of(&self.target).into_iter().flat_map(Queries::iter).collect();
        let tasks = queries.chunks(TASK_QUERIES);
        let found = parallel::map(true, tasks, |queries| self.gradients_of(level, queries, scores));
        for &RowGradient { row, gradient, hessian } in found.iter().flatten() {
            gradients[row as usize] = gradient;
            hessians[row as usize] = hessian;
        }
    }

    // A row has neither by itself.
    fn losses(&self, _: &mut LossChunk) {}

    fn gradients(&self, _: &mut GradientChunk<'_>) {}

    fn bounds_gradients(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pml_tensor::Rng;
    use pml_tensor::internal::simd::levels;

    /// The gradient and hessian of each row of one query, pair by pair.
    fn plain(grades: &[f64], scores: &[f64]) -> Vec<[f64; 2]> {
        let mut order: Vec<usize> = (0..grades.len()).collect();
        order.sort_by(|&a, &b| grades[b].total_cmp(&grades[a]));
        let top = order.iter().take(TRUNCATION).enumerate();
        let best: f64 = top.map(|(at, &row)| gain(grades[row]) * discount(at)).sum();
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let mut found = vec![[0.0; 2]; grades.len()];
        let mut total = 0.0;
        for (i, &a) in order.iter().enumerate().take(TRUNCATION) {
            for (j, &b) in order.iter().enumerate().skip(i + 1) {
                let (high, low) = if grades[a] > grades[b] { (a, b) } else { (b, a) };
                let gap = scores[high] - scores[low];
                let change = (gain(grades[high]) - gain(grades[low])) * (discount(i) - discount(j));
                let weight = change / best / (0.01 + gap.abs());
                let chance = 1.0 / (1.0 + gap.exp());
                found[high][0] -= weight * chance;
                found[low][0] += weight * chance;
                found[high][1] += weight * chance * (1.0 - chance);
                found[low][1] += weight * chance * (1.0 - chance);
                total += 2.0 * weight * chance;
            }
        }
        found.iter().map(|row| row.map(|value| value * (1.0 + total).log2() / total)).collect()
    }

    #[test]
    fn every_level_gives_the_same_bits_and_the_plain_gradients() {
        let mut rng = Rng::new(1);
        for rows in [2, 16, 17, 75] {
            let grades: Vec<f64> = (0..rows).map(|row| (row % 4) as f64).collect();
            let scores: Vec<f64> = (0..rows).map(|_| rng.normal()).collect();
            let target = Target::grades(grades.clone(), vec![3; rows]).unwrap();
            let loss = LambdaRank::new(&target, queries_of(&target).unwrap());
            let at_level = |(_, level)| {
                let mut found = [vec![0.0; rows], vec![0.0; rows]];
                let [gradients, hessians] = &mut found;
                loss.gradients_across_rows(level, &scores, gradients, hessians);
                found
            };
            let found: Vec<_> = levels().into_iter().map(at_level).collect();
            assert!(found.iter().all(|own| *own == found[0]));
            for (row, expected) in plain(&grades, &scores).into_iter().enumerate() {
                for (found, expected) in found[0].iter().zip(expected) {
                    assert!((f64::from(found[row]) - expected).abs() < 1e-4, "row {row} of {rows}");
                }
            }
        }
    }
}
