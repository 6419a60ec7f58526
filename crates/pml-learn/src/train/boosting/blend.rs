//! Weighing boosters by their loss on held-out rows.

use pml_gbdt::internal::mean_loss;
use pml_gbdt::{Forest, GbdtTrainer};
use pml_model::{Result, TrainingData};
use pml_tensor::internal::parallel;

/// Weights are whole numbers of tenths. Finer ones would only fit the hold-out's noise.
const SHARES: usize = 10;

/// Each booster's weight, given its forest for each fold. Shares are handed out one at a time, each
/// to the booster that lowers the loss of the mean so far the most.
pub(super) fn weights(
    judge: &GbdtTrainer,
    trials: &[&[Forest]],
    folds: &[&TrainingData],
) -> Result<Vec<f64>> {
    if trials.len() == 1 {
        return Ok(vec![1.0]);
    }
    let raw = |forests: &&[Forest]| -> Result<Vec<Vec<f64>>> {
        forests
            .iter()
            .zip(folds)
            .map(|(forest, fold)| forest.raw_scores(fold.samples())?.to_vec())
            .collect()
    };
    let scores: Vec<Vec<Vec<f64>>> = trials.iter().map(raw).collect::<Result<_>>()?;
    let loss = |shares: &[usize]| -> Result<f64> {
        let total = shares.iter().sum::<usize>() as f64;
        let of_fold = |(fold, data): (usize, &&TrainingData)| {
            let mean = |at: usize| {
                scores
                    .iter()
                    .zip(shares)
                    .map(|(scores, &share)| scores[fold][at] * (share as f64 / total))
                    .sum()
            };
            mean_loss(judge, data, &(0..scores[0][fold].len()).map(mean).collect::<Vec<f64>>())
        };
        folds.iter().enumerate().map(of_fold).sum()
    };
    let mut shares = vec![0; trials.len()];
    for _ in 0..SHARES {
        let losses = parallel::map(folds[0].rows() > 500, 0..trials.len(), |member| {
            let mut tried = shares.clone();
            tried[member] += 1;
            loss(&tried)
        });
        let losses: Vec<f64> = losses.into_iter().collect::<Result<_>>()?;
        shares[(0..trials.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap_or(0)] +=
            1;
    }
    Ok(shares.into_iter().map(|share| share as f64 / SHARES as f64).collect())
}
