//! Pipelines with transformers or an estimator that another language runs.
//!
//! PML never calls into that language. It applies its transformers to a table first. Its estimator
//! is given the [`features`], and its predictions come back through [`with_outputs`].

use crate::models::ForeignEstimator;
use crate::task::ResolvedTask;
use crate::{Estimator, Learner, Pipeline, PipelineTrainer};
use pml_frame::{Dataset, Recipe};
use pml_model::internal::State;
use pml_model::{Error, ErrorKind, Monitor, Result, Samples, TrainingData};
use pml_tensor::{DType, Tensor};
use std::any::Any;
use std::sync::{Arc, OnceLock};

/// How far from 1 a row's probabilities may add up, which allows for `f32`.
const PROBABILITY_TOLERANCE: f64 = 1e-3;

/// Trains nothing, and keeps the rows that it was given.
struct KeepRows(Arc<OnceLock<TrainingData>>);

impl Learner for KeepRows {
    fn fit(
        &self,
        data: &TrainingData,
        _: Option<&TrainingData>,
        _: &Monitor,
    ) -> Result<Box<dyn Estimator>> {
        self.0.get_or_init(|| data.clone());
        let features = data.samples().features();
        let classes = data.target().class_count();
        Ok(Box::new(ForeignEstimator { features, classes, state: None, outputs: None }))
    }
}

/// A pipeline that lacks only its estimator, and the rows to train that on.
pub struct Prepared {
    /// Its transformers and labels are fitted.
    pub pipeline: Pipeline,
    /// The features of the training rows, with their target.
    pub training: TrainingData,
    /// The same for the validation rows.
    pub validation: Option<TrainingData>,
}

/// Fits all of a pipeline but its estimator. `trainer` must have no validation rows of its own.
///
/// # Errors
/// As [`PipelineTrainer::fit`].
pub fn prepare(
    mut trainer: PipelineTrainer,
    recipe: Recipe,
    data: &Dataset,
    validation: Option<&Dataset>,
) -> Result<Prepared> {
    let kept = Arc::new(OnceLock::new());
    trainer.transformers = trainer.transformers.with_recipe(recipe);
    let settings = trainer.settings();
    if trainer.families.has_any_setting()
        || settings.model().is_some()
        || settings.preset().is_some()
    {
        let message = "model, preset and the settings of boosting and networks do not reach this \
                       estimator; give them to it, or to its trainer";
        return Err(Error::new(ErrorKind::Setting, message));
    }
    let trainer = trainer.with_learner(KeepRows(kept.clone()));
    let pipeline = trainer.fit(data)?;
    let validation = validation.map(|given| {
        let ResolvedTask { spec, table, .. } = trainer.resolve_task(data.clone())?;
        let rows = spec.label_validation(given)?;
        let samples = features(&pipeline.clone().with_strict(false), &rows.data)?;
        spec.training_data(&rows, &samples, spec.class_weights(&table)?.as_deref())
    });
    let validation = validation.transpose()?;
    let training = kept.get().expect("a fit calls its learner").clone();
    Ok(Prepared { pipeline, training, validation })
}

/// What the estimator of `pipeline` is given for `data`.
///
/// # Errors
/// As [`Pipeline::predict`].
pub fn features(pipeline: &Pipeline, data: &Dataset) -> Result<Samples> {
    Ok(pipeline.preprocessor.transform(data)?.samples().clone())
}

/// The saved transformers and the saved estimator, where they are foreign.
pub fn parts(pipeline: &Pipeline) -> (Option<&State>, Option<&State>) {
    let estimator = foreign_estimator(pipeline).ok().and_then(|foreign| foreign.state.as_ref());
    (pipeline.foreign_transformers.as_deref(), estimator)
}

/// `pipeline` with the foreign parts that it is to save.
///
/// # Errors
/// If there is an `estimator`, but the pipeline did not come from [`prepare`].
pub fn with_parts(
    pipeline: &Pipeline,
    transformers: Option<State>,
    estimator: Option<State>,
) -> Result<Pipeline> {
    let mut whole = pipeline.clone();
    whole.foreign_transformers = transformers.map(Arc::new);
    if estimator.is_some() {
        let foreign = ForeignEstimator { state: estimator, ..foreign_estimator(pipeline)?.clone() };
        whole.estimator = Arc::new(foreign);
    }
    Ok(whole)
}

/// `pipeline`, ready to score the one table for which its foreign estimator predicted `outputs`.
///
/// # Errors
/// Unless they are a finite number for each row, or for classes each one's probability.
pub fn with_outputs(pipeline: &Pipeline, outputs: &Tensor) -> Result<Pipeline> {
    let foreign = foreign_estimator(pipeline)?;
    let width = foreign.output_kind().width();
    let rows = match *outputs.shape() {
        [rows] if width == 1 => rows,
        [rows, found] if found == width => rows,
        ref shape => {
            let message = format!("the estimator gave the shape {shape:?}, not [rows, {width}]");
            return Err(Error::new(ErrorKind::Shape, message));
        }
    };
    let values = outputs.cast(DType::F64)?.to_vec::<f64>()?;
    for (row, number) in values.chunks_exact(width).zip(1..) {
        check_prediction(row, foreign.classes.is_some()).map_err(|error| error.at_row(number))?;
    }
    let mut ready = pipeline.clone();
    let outputs = Some(Tensor::from_vec(values, &[rows, width])?);
    ready.estimator = Arc::new(ForeignEstimator { outputs, state: None, ..*foreign });
    Ok(ready)
}

fn check_prediction(row: &[f64], has_classes: bool) -> Result<()> {
    let sum: f64 = row.iter().sum();
    let are_shares = row.iter().all(|&p| p >= 0.0) && (sum - 1.0).abs() <= PROBABILITY_TOLERANCE;
    let need = match has_classes {
        true if !are_shares => "probabilities that add up to 1",
        false if !sum.is_finite() => "a finite number",
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Data, format!("the estimator gave {row:?}, not {need}")))
}

/// A pipeline from [`prepare`] with a `network` as its estimator, which any language can load. The
/// network gives the target itself, or a logit for each class.
///
/// # Errors
/// If the network does not fit the pipeline's features and classes.
#[cfg(feature = "nn")]
pub fn with_network(
    pipeline: &Pipeline,
    network: pml_nn::Network,
    history: pml_nn::History,
) -> Result<Pipeline> {
    let foreign = foreign_estimator(pipeline)?;
    let needed = [foreign.features, foreign.output_kind().width()];
    let found = [network.inputs(), network.outputs()];
    if found != needed {
        let message = format!("the network's inputs and outputs are {found:?}, not {needed:?}");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let mut whole = pipeline.clone();
    whole.estimator = Arc::new(match foreign.classes {
        Some(classes) => crate::Mlp::classifier(vec![network], classes, history),
        None => crate::Mlp::regressor(vec![network], 0.0, 1.0, history),
    });
    Ok(whole)
}

fn foreign_estimator(pipeline: &Pipeline) -> Result<&ForeignEstimator> {
    let built_in = || Error::new(ErrorKind::Setting, "the pipeline has a built-in estimator");
    (&*pipeline.estimator as &dyn Any).downcast_ref().ok_or_else(built_in)
}
