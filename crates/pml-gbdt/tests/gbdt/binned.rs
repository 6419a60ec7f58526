//! Training on rows that were binned beforehand.

use crate::support::assert_fails;
use pml_gbdt::internal::{BinnedTrainingData, fit_binned};
use pml_gbdt::{
    Forest, GbdtSettings, GbdtTrainer, Monotone, RegressionObjective, Samples, Target, TrainingData,
};
use pml_tensor::Rng;

/// Weighted rows with margins: a number, a number with missing values, and a category.
fn table(rows: usize, seed: u64) -> TrainingData {
    let mut rng = Rng::new(seed);
    let mut values = Vec::new();
    let mut targets = Vec::new();
    for _ in 0..rows {
        let number = rng.normal();
        let sometimes_missing = if rng.below(5) == 0 { f64::NAN } else { rng.normal() };
        let category = rng.below(9) as f64;
        values.extend([number, sometimes_missing, category]);
        targets.push(number + sometimes_missing.max(0.0) + category % 3.0 + rng.normal());
    }
    let samples = Samples::from_rows(&values, 3).unwrap();
    let samples = samples.with_category_counts(vec![0, 0, 9]).unwrap();
    let data = TrainingData::new(samples, Target::numbers(targets).unwrap()).unwrap();
    let data = data.with_weights((0..rows).map(|row| (row % 4) as f64).collect()).unwrap();
    data.with_margins((0..rows).map(|_| rng.uniform()).collect()).unwrap()
}

fn assert_same(found: &Forest, expected: &Forest, samples: &Samples) {
    let scores = |forest: &Forest| forest.raw_scores(samples).unwrap().to_vec::<f64>().unwrap();
    assert!(expected.leaves() > expected.trees());
    assert_eq!(scores(found), scores(expected));
    assert_eq!(found.leaves(), expected.leaves());
    assert_eq!(found.history().points(), expected.history().points());
    assert_eq!(found.history().settings(), expected.history().settings());
}

#[test]
fn boosters_that_share_bins_equal_those_that_bin_afresh() {
    let training = table(2000, 1);
    let held_out = table(300, 2);
    let shared = GbdtSettings::new().with_rounds(12).with_bins(40);
    let variants = [
        shared.clone(),
        shared.clone().with_symmetric(true).with_row_sample(0.8),
        shared.clone().with_random_thresholds(true).with_objective(RegressionObjective::Huber),
    ];
    for validation in [None, Some(&held_out)] {
        let binned = BinnedTrainingData::new(training.clone(), validation, &shared).unwrap();
        assert_eq!(binned.dataset().rows(), 2000);
        for settings in &variants {
            let mut trainer =
                GbdtTrainer::new(settings.clone()).with_monotone(0, Monotone::Increasing);
            let found = fit_binned(&trainer, &binned).unwrap();
            if let Some(validation) = validation {
                trainer = trainer.with_validation(validation.clone());
            }
            assert_same(&found, &trainer.fit(&training).unwrap(), held_out.samples());
        }
    }
}

#[test]
fn binned_rows_refuse_a_trainer_that_needs_their_values() {
    let training = table(200, 1);
    let settings = GbdtSettings::new().with_rounds(2);
    let binned = BinnedTrainingData::new(training.clone(), None, &settings).unwrap();
    let trainer = GbdtTrainer::new(settings.clone());
    let start = fit_binned(&trainer, &binned).unwrap();
    assert_fails(fit_binned(&GbdtTrainer::new(settings.clone().with_bins(9)), &binned), "binned");
    assert_fails(fit_binned(&trainer.clone().with_start(&start), &binned), "binned rows");
    assert_fails(fit_binned(&trainer.with_validation(training.clone()), &binned), "binned rows");

    let samples = Samples::from_rows(&[1.0f32], 1).unwrap();
    let narrow = TrainingData::new(samples, Target::numbers(vec![1.0]).unwrap()).unwrap();
    assert_fails(BinnedTrainingData::new(training, Some(&narrow), &settings), "validation rows");
}
