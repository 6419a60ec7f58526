//! Scores of the order in which each query's rows are ranked.
//!
//! Rows with equal scores count as the mean of all their orders (McSherry and Najork, 2008), so the
//! order of the table plays no part. A query without a relevant row is left out.

use crate::Target;
use crate::data::queries_of;
use crate::statistics::{Weights, weighted_mean};

/// NDCG looks at this many rows from the top.
pub const NDCG_CUTOFF: usize = 10;

/// What a row of this `grade` is worth.
pub fn gain(grade: f64) -> f64 {
    if grade.fract() == 0.0 {
        f64::from((1_u32 << grade as u32) - 1)
    } else {
        libm::exp2(grade) - 1.0
    }
}

/// The share of its gain that a row keeps at this `position`, counted from 0.
pub fn discount(position: usize) -> f64 {
    1.0 / libm::log2(position as f64 + 2.0)
}

#[derive(Clone, Copy)]
pub(super) struct Ranked {
    score: f64,
    grade: f64,
}

/// The mean of `score`, which is given each query's rows from the top down. A query weighs the mean of
/// its rows' weights. NaN if there is none to score.
pub(super) fn mean_over_queries(
    truth: &Target,
    predicted: &[f64],
    weights: Weights<'_>,
    mut score: impl FnMut(&mut [Ranked]) -> f64,
) -> f64 {
    let grades = truth.values();
    let queries = queries_of(truth).into_iter().flat_map(|queries| queries.iter());
    let mut ranked = Vec::new();
    weighted_mean(queries.filter(|rows| rows.iter().any(|&row| grades[row] > 0.0)).map(|rows| {
        ranked.clear();
        ranked.extend(rows.iter().map(|&row| Ranked { score: predicted[row], grade: grades[row] }));
        ranked.sort_unstable_by(|a, b| b.score.total_cmp(&a.score));
        let weight = rows.iter().map(|&row| weights.of(row)).sum::<f64>() / rows.len() as f64;
        (score(&mut ranked), weight)
    }))
}

/// The normalised discounted cumulative gain of the top `cutoff` rows of each query.
pub fn ndcg_at(cutoff: usize, truth: &Target, predicted: &[f64], weights: Weights<'_>) -> f64 {
    let discounts: Vec<f64> = (0..cutoff).map(discount).collect();
    mean_over_queries(truth, predicted, weights, |ranked| {
        let mut found = 0.0;
        for (first, tie) in ties(ranked).take_while(|&(first, _)| first < cutoff) {
            let mean_gain = tie.iter().map(|row| gain(row.grade)).sum::<f64>() / tie.len() as f64;
            found += mean_gain * discounts[first..].iter().take(tie.len()).sum::<f64>();
        }
        ranked.sort_unstable_by(|a, b| b.grade.total_cmp(&a.grade));
        found
            / ranked.iter().zip(&discounts).map(|(row, share)| gain(row.grade) * share).sum::<f64>()
    })
}

/// The mean precision at the relevant rows, which are those with a grade above 0.
pub(super) fn average_precision(ranked: &mut [Ranked]) -> f64 {
    let mut hits = 0.0;
    let mut sum = 0.0;
    for (first, tie) in ties(ranked) {
        let relevant = count_relevant(tie);
        let size = tie.len() as f64;
        let share_of_others = (relevant - 1.0) / (size - 1.0).max(1.0);
        for at in 0..tie.len() {
            let expected_hits = hits + 1.0 + at as f64 * share_of_others;
            sum += relevant / size * expected_hits / (first + at + 1) as f64;
        }
        hits += relevant;
    }
    sum / hits
}

/// One over the place of the first relevant row.
pub(super) fn reciprocal_rank(ranked: &mut [Ranked]) -> f64 {
    let Some((first, tie)) = ties(ranked).find(|(_, tie)| count_relevant(tie) > 0.0) else {
        return 0.0;
    };
    let relevant = count_relevant(tie);
    let mut none_so_far = 1.0;
    let mut sum = 0.0;
    for at in 0..tie.len() {
        let chance = (relevant / (tie.len() - at) as f64).min(1.0);
        sum += none_so_far * chance / (first + at + 1) as f64;
        none_so_far *= 1.0 - chance;
    }
    sum
}

/// Each run of equal scores, with its first position.
fn ties(ranked: &[Ranked]) -> impl Iterator<Item = (usize, &[Ranked])> {
    let mut next = 0;
    ranked.chunk_by(|a, b| a.score == b.score).map(move |tie| {
        next += tie.len();
        (next - tie.len(), tie)
    })
}

fn count_relevant(rows: &[Ranked]) -> f64 {
    rows.iter().filter(|row| row.grade > 0.0).count() as f64
}

#[cfg(test)]
mod tests {
    use crate::Target;
    use crate::metrics::Metric::{self, Map, Mrr, Ndcg};

    fn score(metric: Metric, grades: &[f64], queries: &[u32], scores: &[f64]) -> Option<f64> {
        metric.score(&Target::grades(grades.into(), queries.into()).unwrap(), scores, None).unwrap()
    }

    #[test]
    fn scores_are_means_over_the_queries_that_have_a_relevant_row() {
        // Query 7 is ranked 0, 2, 1; query 3 is ranked 1, 0; query 5 has nothing to find.
        let grades = [2.0, 1.0, 0.0, 0.0, 1.0, 0.0];
        let queries = [7, 3, 7, 5, 7, 3];
        let scores = [0.5, 2.0, 0.9, 0.0, 0.1, 1.0];
        let second = 1.0 / 3_f64.log2();
        let ndcg = (3.0 * second + 0.5) / (3.0 + second);
        for (metric, first) in [(Ndcg, ndcg), (Map, (0.5 + 2.0 / 3.0) / 2.0), (Mrr, 0.5)] {
            let found = score(metric, &grades, &queries, &scores).unwrap();
            assert!((found - (first + 1.0) / 2.0).abs() < 1e-12, "{metric} is {found}");
            assert_eq!(score(metric, &[0.0; 6], &queries, &scores), None);
        }
    }

    #[test]
    fn a_tie_counts_as_the_mean_of_its_orders() {
        let grades = [0.0, 2.0, 0.0, 1.0, 1.0];
        let orders = [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]];
        for metric in [Ndcg, Map, Mrr] {
            let of = |[a, b, c]: [i32; 3]| {
                score(metric, &grades, &[0; 5], &[9, a, b, c, 0].map(f64::from)).unwrap()
            };
            let mean = orders.into_iter().map(of).sum::<f64>() / 6.0;
            assert!((of([1, 1, 1]) - mean).abs() < 1e-12, "{metric}");
        }
    }
}
