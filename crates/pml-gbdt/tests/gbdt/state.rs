//! A forest to its saved state and back.

use crate::support::*;
use pml_gbdt::{GbdtClassifier, GbdtRegressor, GbdtSettings, Target, TrainingData};
use pml_model::{DynStateful, Registry};
use pml_tensor::DType;
use proptest::prelude::*;
use std::sync::LazyLock;

static TRAINED: LazyLock<(TrainingData, GbdtClassifier)> = LazyLock::new(|| {
    let mut x = normal_rows(1, 300, 3);
    let y: Vec<u32> = x.chunks(3).map(|row| (signal(row) + 1.5).clamp(0.0, 2.0) as u32).collect();
    x.iter_mut()
        .skip(2)
        .step_by(3)
        .for_each(|value| *value = (*value * 2.0 + 4.0).clamp(0.0, 7.0).floor());
    x.iter_mut().step_by(7).for_each(|value| *value = f64::NAN);
    let samples =
        pml_gbdt::Samples::from_rows(&x, 3).unwrap().with_category_counts(vec![0, 0, 8]).unwrap();
    let data = TrainingData::new(samples, Target::classes(&y, 3).unwrap()).unwrap();
    let model =
        GbdtClassifier::fit(&data, &GbdtSettings::new().with_rounds(3).with_min_leaf_rows(3))
            .unwrap();
    (data, model)
});

#[test]
fn a_reloaded_model_predicts_the_same_bits() {
    fn is_shareable<T: Send + Sync>(_: &T) {}
    let (data, model) = &*TRAINED;
    is_shareable(model);
    let state = model.to_state().unwrap();
    let loaded: GbdtClassifier = state.load(&Registry::new()).unwrap();
    assert_eq!(predict(loaded.forest(), data.samples()), predict(model.forest(), data.samples()));
    assert_eq!(loaded.forest().history().points(), model.forest().history().points());
    assert_fails(state.load::<GbdtRegressor>(&Registry::new()), "gbdt.regressor");
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_damaged_state_is_an_error_or_a_working_model(
        which: prop::sample::Index, place: prop::sample::Index, shorten: bool,
        value in prop_oneof![(-2..40).prop_map(f64::from), Just(f64::NAN), Just(f64::INFINITY), Just(2e9)],
    ) {
        let (data, model) = &*TRAINED;
        let mut state = model.to_state().unwrap();
        let key = which.get(&state.tensors.keys().cloned().collect::<Vec<_>>()).clone();
        let tensor = state.tensors.get_mut(&key).unwrap();
        let at = place.index(tensor.len());
        match tensor.dtype() {
            _ if shorten => *tensor = tensor.slice(0, 0..at).unwrap(),
            DType::I32 => tensor.as_mut_slice().unwrap()[at] = value as i32,
            DType::U8 => tensor.as_mut_slice().unwrap()[at] = value as u8,
            _ => tensor.as_mut_slice().unwrap()[at] = value,
        }
        if let Ok(loaded) = state.load::<GbdtClassifier>(&Registry::new()) {
            prop_assert!(!shorten);
            prop_assert!(predict(loaded.forest(), data.samples()).iter().all(|p| (0.0..=1.0).contains(p)));
            prop_assert!(predict_one(loaded.forest(), &[0.0; 3]).is_finite());
            loaded.forest().explain(&data.samples().take(&[0]).unwrap()).unwrap();
        }
    }
}
