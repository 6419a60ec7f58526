use crate::{penguins, pipelines, values};
use pml::store::SavedModel;
use pml::{Pipeline, model::Registry};

#[test]
fn every_way_of_loading_predicts_the_same_bits() {
    let data = penguins();
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("model");
    for pipeline in pipelines() {
        pipeline.save(&folder).unwrap();
        #[allow(unsafe_code)]
        // SAFETY: nothing but PML's own saves touches the scratch folder.
        let mapped = unsafe { SavedModel::map(&folder) }.unwrap();
        let from_bytes = Pipeline::from_bytes(&pipeline.to_bytes().unwrap());
        for loaded in
            [Pipeline::load(&folder), Pipeline::from_saved(&mapped, &Registry::new()), from_bytes]
        {
            let loaded = loaded.unwrap();
            assert_eq!(values(&loaded, &data), values(&pipeline, &data));
            assert_eq!(loaded.fingerprint().unwrap(), mapped.fingerprint());
            assert_eq!(
                (loaded.positive(), loaded.threshold()),
                (pipeline.positive(), pipeline.threshold())
            );
            assert_eq!(loaded.schema().len(), pipeline.schema().len());
        }
    }
}

#[test]
fn a_mutated_model_is_an_error_or_works() {
    let data = penguins().slice(0..20);
    let scratch = tempfile::tempdir().unwrap();
    let pipelines = pipelines();
    let mut outcomes = [0, 0];
    for seed in 0..600 {
        let folder = scratch.path().join(seed.to_string());
        pipelines[seed % 3].save(&folder).unwrap();
        let change = pml::store::internal::mutate(&folder, seed as u64).unwrap();
        let loaded = Pipeline::load(&folder);
        outcomes[usize::from(loaded.is_ok())] += 1;
        #[allow(unsafe_code)]
        // SAFETY: the folder is not touched again.
        let mapped = unsafe { Pipeline::load_mapped(&folder) };
        assert_eq!(mapped.is_ok(), loaded.is_ok(), "{change}");
        if let (Ok(mapped), Ok(copied)) = (mapped, &loaded) {
            let scored = |pipeline: &Pipeline| {
                pipeline.predict(&data.slice(0..5)).ok()?.values().to_vec::<f64>().ok()
            };
            assert_eq!(scored(&mapped), scored(copied), "{change}");
        }
        // A renamed column or a changed type is a sound model for another table.
        if let Ok(loaded) = loaded
            && let Ok(predictions) = loaded.predict(&data)
        {
            assert_eq!(predictions.to_frame().unwrap().rows(), 20, "{change}");
            assert!(
                predictions.values().to_vec::<f64>().unwrap().iter().all(|value| !value.is_nan()),
                "{change}"
            );
            loaded.explain(&data).unwrap();
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}
