//! Choosing the number of neighbours and their weights on held-out rows.

use super::nearest::Nearest;
use super::{Neighbors, NeighborsSettings};
use pml_model::metrics::Metric;
use pml_model::{Result, Target, TrainingData};

/// What tuning tries, on at most so many rows.
const TRIED_COUNTS: [usize; 11] = [1, 2, 3, 5, 7, 10, 15, 22, 32, 48, 64];
const TUNING_ROWS: usize = 4000;

/// `model` with the `neighbors` and `distance_weights` that do best on `validation`, unless they are `given`.
///
/// # Errors
/// As [`Neighbors::predict`].
pub fn tune_neighbors(
    mut model: Neighbors,
    validation: &TrainingData,
    given: &NeighborsSettings,
) -> Result<Neighbors> {
    if given.neighbors().is_some() && given.distance_weights().is_some() {
        return Ok(model);
    }
    let mut counts = given.neighbors().map_or(TRIED_COUNTS.into(), |count| vec![count]);
    counts.retain(|&count| count <= model.targets.len());
    let rows: Vec<usize> =
        (0..validation.rows()).step_by(validation.rows().div_ceil(TUNING_ROWS)).collect();
    let truth: Target = validation.target().take(&rows)?;
    let weights: Option<Vec<f64>> =
        validation.weights().map(|all| rows.iter().map(|&row| all[row]).collect());
    let nearest =
        model.search(&validation.samples().take(&rows)?, counts[counts.len() - 1], |nearest| {
            nearest
        })?;
    let nearest: Vec<Nearest> = nearest.into_iter().flatten().collect();

    let metric = if model.classes().is_some() { Metric::LogLoss } else { Metric::Rmse };
    let mut least = f64::INFINITY;
    for count in counts {
        for by_distance in [false, true] {
            let tried =
                NeighborsSettings::new().with_neighbors(count).with_distance_weights(by_distance);
            let settings = given.or(&tried).or(&model.settings);
            let loss =
                metric.score(&truth, &model.votes(&nearest, &settings), weights.as_deref())?;
            if let Some(loss) = loss.filter(|&loss| loss < least) {
                least = loss;
                model.settings = settings;
            }
        }
    }
    Ok(model)
}
