//! A transformer and an estimator of your own, saved and loaded inside a pipeline.
//!
//! The transformer derives `Stateful`, so the generic store saves it. The estimator has a text
//! format of its own, and saves through `Persistable`.

use pml::frame::transform::{FitInput, FittedTransformer, Outcome, Output, Reads, Transformer};
use pml::model::{BlobReader, BlobWriter, Monitor, Persistable, Registry, Samples, TrainingData};
use pml::store::SavedModel;
use pml::{
    Dataset, Estimator, Learner, Pipeline, PipelineTrainer, ReadOptions, Result, Stateful, Tensor,
    Value,
};

/// Divides by the largest training value.
#[derive(Debug, Default, Stateful)]
#[stateful(kind = "example.share_of_largest")]
struct ShareOfLargest {
    largest: f64,
}

impl Transformer for ShareOfLargest {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        Ok(Box::new(Self { largest: input.numbers()?.iter().copied().fold(0.0, f64::max) }))
    }
}

impl FittedTransformer for ShareOfLargest {
    fn reads(&self) -> Reads {
        Reads::Numbers
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        vec![Output::number(format!("{column}:share"))]
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        out[0] = cell.number().map_or(f64::NAN, |number| number / self.largest);
        Outcome::Known
    }
}

/// Predicts a multiple of the only feature.
struct Slope(f64);

fn only_feature(samples: &Samples) -> Result<Vec<f64>> {
    samples.columns()[0].cast(pml::tensor::DType::F64)?.to_vec()
}

impl Estimator for Slope {
    fn features(&self) -> usize {
        1
    }

    fn classes(&self) -> Option<usize> {
        None
    }

    fn predict(&self, samples: &Samples) -> Result<Tensor> {
        Tensor::from_vec(
            only_feature(samples)?.iter().map(|x| x * self.0).collect(),
            &[samples.rows(), 1],
        )
    }
}

impl Persistable for Slope {
    const KIND: &'static str = "example.slope";

    fn save_blobs(&self, blobs: &mut BlobWriter<'_>) -> Result<()> {
        blobs.write("slope.txt", self.0.to_string())
    }

    fn load_blobs(blobs: &BlobReader<'_>) -> Result<Self> {
        let text = String::from_utf8_lossy(blobs.read("slope.txt")?);
        text.parse().map(Self).map_err(|why| blobs.invalid(why))
    }
}

struct LeastSquares;

impl Learner for LeastSquares {
    fn fit(
        &self,
        data: &TrainingData,
        _: Option<&TrainingData>,
        _: &Monitor,
    ) -> Result<Box<dyn Estimator>> {
        let x = only_feature(data.samples())?;
        let dot = |y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
        Ok(Box::new(Slope(dot(data.target().values()) / dot(&x))))
    }
}

fn train_and_save(folder: &std::path::Path) -> Result<()> {
    let flats = Dataset::from_bytes("area,rent\n20,300\n40,600\n80,1200\n", &ReadOptions::new())?;
    let trainer = PipelineTrainer::new("rent").with_transformer("area", ShareOfLargest::default());
    trainer.with_learner(LeastSquares).fit(&flats)?.save(folder)
}

fn load_and_score(folder: &std::path::Path, area: f64) -> Result<Option<f64>> {
    let own = Registry::new()
        .with::<dyn FittedTransformer, ShareOfLargest>(|transformer| Box::new(transformer))
        .with::<dyn Estimator, Slope>(|estimator| Box::new(estimator));
    let pipeline = Pipeline::from_saved(&SavedModel::read(folder)?, &own)?;
    Ok(pipeline
        .scorer()
        .predict(&std::collections::BTreeMap::from([("area", area)]))?
        .value()
        .number())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path().join("model");
    train_and_save(&folder)?;
    println!("60 square metres: {:?}", load_and_score(&folder, 60.0)?);
    Ok(())
}

#[test]
fn own_types_load_through_a_registry_and_are_named_without_one() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("model");
    train_and_save(&folder).unwrap();
    assert_eq!(load_and_score(&folder, 60.0).unwrap(), Some(900.0));
    assert!(
        Pipeline::load(&folder).unwrap_err().to_string().contains("\"example.slope\" is unknown")
    );
}
