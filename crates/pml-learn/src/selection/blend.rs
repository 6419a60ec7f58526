//! Weighing candidates by their loss on held-out rows: greedy ensemble selection with replacement
//! (Caruana, Niculescu-Mizil, Crew and Ksikes, 2004).

use crate::families::BlendLoss;
use pml_model::{Result, TrainingData};
use pml_tensor::internal::parallel;

/// Weights are whole numbers of tenths. Finer ones would only fit the hold-out's noise.
const ENSEMBLE_SIZE: usize = 10;
/// On fewer validation rows, a loss is too quick to be worth a thread.
const MIN_PARALLEL_ROWS: usize = 501;

/// Each candidate's weight, given its model for each of the `folds`. Without a `loss` they are equal.
/// A candidate that has no place in the ensemble yet must also pay for its size.
pub(super) fn ensemble_weights<Model: Sync>(
    loss: Option<&dyn BlendLoss<Model>>,
    trials: &[&[Model]],
    folds: &[&TrainingData],
) -> Result<Vec<f64>> {
    let candidates = trials.len();
    let Some(loss) = loss.filter(|_| candidates > 1) else {
        return Ok(vec![1.0 / candidates as f64; candidates]);
    };
    let mut scored_folds = Vec::new();
    for (fold, &data) in folds.iter().enumerate() {
        let scores = trials.iter().map(|models| loss.raw_scores(&models[fold], data.samples()));
        scored_folds.push(ScoredFold { data, raw_scores: scores.collect::<Result<_>>()? });
    }

    let is_parallel = folds[0].rows() >= MIN_PARALLEL_ROWS;
    let counts = greedy_counts(candidates, ENSEMBLE_SIZE, is_parallel, |counts| {
        let members = trials.iter().zip(counts).filter(|&(_, &count)| count > 0);
        let members: Vec<&[Model]> = members.map(|(&models, _)| models).collect();
        let Some(penalty) = loss.size_penalty(&members) else { return Ok(None) };
        let losses = scored_folds.iter().map(|fold| loss.mean_loss(fold.data, &fold.mean(counts)));
        let total = losses.sum::<Result<f64>>()?;
        Ok(Some(total + penalty * total.abs()))
    })?;
    Ok(counts.into_iter().map(|count| count as f64 / ENSEMBLE_SIZE as f64).collect())
}

/// Hands out `places` one at a time, each to the candidate that lowers the loss the most. `loss_of`
/// takes each candidate's places, and gives `None` to rule them out.
pub(super) fn greedy_counts(
    candidates: usize,
    places: usize,
    is_parallel: bool,
    loss_of: impl Fn(&[usize]) -> Result<Option<f64>> + Sync,
) -> Result<Vec<usize>> {
    let mut counts = vec![0; candidates];
    for _ in 0..places {
        let losses = parallel::map(is_parallel, 0..candidates, |candidate| {
            let mut tried = counts.clone();
            tried[candidate] += 1;
            loss_of(&tried)
        });
        let losses: Vec<Option<f64>> = losses.into_iter().collect::<Result<_>>()?;
        let allowed = losses.into_iter().enumerate().filter_map(|(at, loss)| Some((at, loss?)));
        let best = allowed.min_by(|(_, a), (_, b)| a.total_cmp(b));
        counts[best.map_or(0, |(candidate, _)| candidate)] += 1;
    }
    Ok(counts)
}

/// Validation rows with each candidate's raw scores for them.
struct ScoredFold<'a> {
    data: &'a TrainingData,
    raw_scores: Vec<Vec<f64>>,
}

impl ScoredFold<'_> {
    /// The raw scores of an ensemble that holds each candidate `counts` times.
    fn mean(&self, counts: &[usize]) -> Vec<f64> {
        let total = counts.iter().sum::<usize>() as f64;
        let mean_at = |at: usize| -> f64 {
            let candidates = self.raw_scores.iter().zip(counts);
            candidates.map(|(scores, &count)| scores[at] * (count as f64 / total)).sum()
        };
        (0..self.raw_scores[0].len()).map(mean_at).collect()
    }
}
