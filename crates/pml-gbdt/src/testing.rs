//! Helpers for the unit tests.

use crate::model::{Ensemble, Link, Rule, Split, Tree};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(7);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Mostly ordinary numbers, with ties, missing values, infinities and extremes among them.
pub(crate) fn awkward_value() -> impl Strategy<Value = f64> {
    let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, f64::MAX, 1e-300];
    prop_oneof![
        6 => -10.0..10.0,
        3 => (-5..5).prop_map(f64::from),
        1 => prop::sample::select(special.to_vec()),
    ]
}

/// An ensemble of three classes with every kind of split and leaf.
pub(crate) fn random_ensemble(seed: u64, features: usize, max_splits: usize) -> Ensemble {
    let mut rng = pml_tensor::Rng::new(seed);
    let tree = |index: usize| {
        let splits: Vec<Split> = (0..rng.below(max_splits + 1))
            .map(|at| {
                let rule = match rng.below(12) {
                    0 => Rule::categorical((0..3).map(|_| rng.below(8) as u32).collect(), 0.0),
                    1 => Rule::categorical(
                        (0..rng.below(400))
                            .map(|_| rng.below(30_000) as u32 >> rng.below(12))
                            .collect(),
                        -0.999,
                    ),
                    2 => Rule::Numerical { threshold: rng.normal(), zero_is_missing: true },
                    3 => Rule::Numerical {
                        threshold: [f64::INFINITY, 0.0, f64::NEG_INFINITY][rng.below(3)],
                        zero_is_missing: false,
                    },
                    _ => Rule::Numerical { threshold: 4.0 * rng.normal(), zero_is_missing: false },
                };
                let leaf = rng.below(at + 1) as u32;
                let feature = rng.below(features) as u32;
                let missing_goes_left = rng.below(2) == 0;
                let missing_value = [0.0, 3.0, -2.0].get(rng.below(12)).copied();
                Split { leaf, feature, rule, missing_goes_left, missing_value, gain: 1.0 }
            })
            .collect();
        let (output, width) = if index.is_multiple_of(4) { (0, 3) } else { (index % 3, 1) };
        let values = (0..(splits.len() + 1) * width).map(|_| rng.normal()).collect();
        let covers = (0..=splits.len()).map(|_| rng.below(9) as f64).collect();
        Tree::new(output, splits, values, covers)
    };
    Ensemble::new(features, true, Link::Softmax, vec![0.1, -0.2, 0.3], (0..19).map(tree).collect())
        .unwrap()
}
