//! What each set of features can do, and what it says when it lacks one. `cargo xtask features`
//! runs this under sets that lack each.

#[cfg(any(feature = "gbdt", feature = "nn"))]
use pml::model::{Samples, Target, TrainingData};

#[derive(pml::Stateful, Debug, PartialEq)]
#[stateful(kind = "test.scale")]
struct Scale {
    factors: pml::Tensor,
}

#[test]
fn your_own_type_is_stateful_with_no_feature() -> pml::Result<()> {
    let scale = Scale { factors: vec![0.5, 2.0].into() };
    assert_eq!(pml::model::DynStateful::kind(&scale), "test.scale");
    #[cfg(feature = "store")]
    assert_eq!(pml::store::from_bytes::<Scale>(&pml::store::to_bytes(&scale)?)?, scale);
    #[cfg(feature = "linalg")]
    assert_eq!(scale.factors.matmul(&scale.factors)?.item::<f64>()?, 4.25);
    Ok(())
}

#[cfg(any(feature = "gbdt", feature = "nn"))]
fn line() -> pml::Result<TrainingData> {
    let x: Vec<f64> = (0..100).map(|row| f64::from(row) / 100.0).collect();
    TrainingData::new(Samples::from_rows(&x, 1)?, Target::numbers(x)?)
}

#[cfg(feature = "gbdt")]
#[test]
fn trees_learn_without_tables() -> pml::Result<()> {
    let model = pml::gbdt::GbdtRegressor::fit(&line()?, &pml::GbdtSettings::new())?;
    assert!((model.predict_row(&[0.7])? - 0.7).abs() < 0.05);
    Ok(())
}

#[cfg(feature = "nn")]
#[test]
fn a_network_learns_without_tables() -> pml::Result<()> {
    use pml::nn::{Adam, Context, Sequential, SquaredError, Trainer, layers::Dense};
    let model =
        Sequential::new(&[1], SquaredError::new(), Adam::new()).with_layer(Dense::new(1, 1));
    let fitted = Trainer::new().with_epochs(300).with_learning_rate(0.05).fit(&model, &line()?)?;
    assert!((fitted.network().predict_row(&[0.7], &mut Context::new())?[0] - 0.7).abs() < 0.05);
    Ok(())
}

/// Either `outcome` succeeded, or it names the `feature` that is off.
#[cfg(feature = "frame")]
#[track_caller]
fn needs<T>(feature: &str, is_on: bool, outcome: pml::Result<T>) {
    match outcome {
        Ok(_) => assert!(is_on, "it worked without {feature}"),
        Err(error) => {
            let message = error.message().replace('`', "");
            assert!(!is_on && message.contains(&format!("lacks the feature {feature}")), "{error}");
        }
    }
}

#[cfg(feature = "frame")]
#[test]
fn training_and_reading_work_or_name_the_feature_that_they_lack() -> pml::Result<()> {
    let data = pml::Dataset::from_csv("../../data/penguins.csv")?;
    let fit = |json| pml::PipelineTrainer::new("species").with_json(json)?.fit(&data);
    needs("gbdt", cfg!(feature = "gbdt"), fit(r#"{"preset": "plain"}"#));
    needs("nn", cfg!(feature = "nn"), fit(r#"{"preset": "plain", "model": "mlp"}"#));
    let parquet = ["../pml-frame/tests/fixtures/pandas.parquet"];
    needs("parquet", cfg!(feature = "parquet"), pml::Dataset::read(&parquet, &Default::default()));
    let read = |file: &str| pml::Dataset::from_bytes(file, &Default::default());
    needs("json", cfg!(feature = "json"), read(r#"[{"a": 1}]"#));
    needs("libsvm", cfg!(feature = "libsvm"), read("1 1:2"));
    if cfg!(feature = "parquet") {
        let zstd = ["../pml-frame/tests/fixtures/polars.parquet"];
        needs("zstd", cfg!(feature = "zstd"), pml::Dataset::read(&zstd, &Default::default()));
    }
    Ok(())
}

#[cfg(all(feature = "frame", feature = "store"))]
#[test]
fn a_saved_pipeline_needs_only_the_feature_of_its_own_model() {
    let score = |name: &str| {
        let pipeline = pml::Pipeline::load(format!("tests/saved-models/{name}"))?;
        pipeline.predict(&pipeline.read_rows(format!("tests/saved-models/{name}/rows.csv"))?)
    };
    needs("gbdt", cfg!(feature = "gbdt"), score("gbdt-binary"));
    needs("nn", cfg!(feature = "nn"), score("mlp-regression"));
    needs("gbdt", cfg!(feature = "gbdt"), score("anomaly"));
    needs("classic", cfg!(feature = "classic"), score("clustering"));
}
