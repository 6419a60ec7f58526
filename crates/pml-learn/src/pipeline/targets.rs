//! Several targets: a pipeline for each, behind one preprocessor that makes the features of all.

use super::Pipeline;
use crate::labels::Labels;
use crate::models::select_features;
use crate::{Estimator, Summary};
use pml_frame::internal::merge;
use pml_model::internal::{check_features, check_row, nearest_or_list};
use pml_model::{
    Error, ErrorKind, OutputKind, Result, Samples, StateReader, StateWriter, Stateful,
};
use pml_tensor::Tensor;
use std::any::Any;

/// It gives each target's predictions in turn, with classes in the user's order.
pub(super) struct Targets {
    features: usize,
    pipelines: Vec<Pipeline>,
    /// For each pipeline, the places of its features among all.
    places: Vec<Vec<i32>>,
}

impl Pipeline {
    /// One pipeline of these, which were trained on the same columns in the same roles.
    pub(crate) fn of_targets(pipelines: Vec<Self>, summary: Summary) -> Result<Self> {
        let (preprocessor, places) =
            merge(&Vec::from_iter(pipelines.iter().map(Self::preprocessor)), &[])?;
        let places =
            places.iter().map(|own| own.iter().map(|&place| place as i32).collect()).collect();
        let targets = Targets { features: preprocessor.features().len(), pipelines, places };
        Self::assemble(preprocessor, Box::new(targets), Labels::default(), None, summary)
    }

    /// For a model of several targets, the pipeline of each. Empty for other models.
    pub fn targets(&self) -> &[Self] {
        pipelines_of(self.estimator())
    }

    /// The pipeline of one of its [`targets`](Self::targets), which has all that a model of one target has,
    /// such as intervals and explanations.
    ///
    /// # Errors
    /// If it does not predict a target of this name.
    pub fn for_target(&self, name: &str) -> Result<Self> {
        let all = || self.targets().iter().chain([self]);
        let Some(own) = all().find(|own| own.target() == Some(name)) else {
            let names: Vec<&str> = all().filter_map(Self::target).collect();
            let hint = nearest_or_list(name, names, "it has");
            return Err(Error::new(
                ErrorKind::Setting,
                format!("the model has no target {name:?}; {hint}"),
            ));
        };
        let own = own.clone().with_strict(self.preprocessor.is_strict());
        Ok(own.with_missing_keys_as_gaps(self.missing_keys_as_gaps))
    }
}

pub(super) fn pipelines_of(estimator: &dyn Estimator) -> &[Pipeline] {
    (estimator as &dyn Any).downcast_ref::<Targets>().map_or(&[], |targets| &targets.pipelines)
}

impl Estimator for Targets {
    fn features(&self) -> usize {
        self.features
    }

    fn classes(&self) -> Option<usize> {
        None
    }

    fn output_kind(&self) -> OutputKind {
        OutputKind::Targets(self.pipelines.iter().map(|own| own.labels.width()).sum())
    }

    fn predict(&self, samples: &Samples) -> Result<Tensor> {
        check_features(self.features, samples.features())?;
        let width = self.output_kind().width();
        let mut all = vec![0.0; samples.rows() * width];
        let mut first = 0;
        for (pipeline, places) in self.pipelines.iter().zip(&self.places) {
            let mut values: Vec<f64> =
                pipeline.estimate(&select_features(samples, places)?, None)?.to_vec()?;
            pipeline.labels.reorder(&mut values);
            for (row, own) in all.chunks_mut(width).zip(values.chunks(pipeline.labels.width())) {
                row[first..first + own.len()].copy_from_slice(own);
            }
            first += pipeline.labels.width();
        }
        Tensor::from_vec(all, &[samples.rows(), width])
    }

    fn predict_row(&self, row: &[f64], mut predictions: &mut [f64]) -> Result<()> {
        check_row(self.features, row, self.output_kind().width(), predictions)?;
        let mut features = Vec::with_capacity(row.len());
        for (pipeline, places) in self.pipelines.iter().zip(&self.places) {
            features.clear();
            features.extend(places.iter().map(|&place| row[place as usize]));
            let own = predictions.split_off_mut(..pipeline.labels.width()).unwrap_or_default();
            pipeline.estimate_row(&features, own)?;
            pipeline.labels.reorder(own);
        }
        Ok(())
    }
}

impl Stateful for Targets {
    const KIND: &'static str = "targets";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("features", &self.features)?;
        state.setting("count", &self.pipelines.len())?;
        for (at, (pipeline, places)) in self.pipelines.iter().zip(&self.places).enumerate() {
            state.values(&format!("places_{at}"), places)?;
            state.child_in_folder(&format!("target_{at}"), pipeline)?;
        }
        Ok(())
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let features = state.setting("features")?;
        let mut targets = Self { features, pipelines: Vec::new(), places: Vec::new() };
        for at in 0..state.setting::<usize>("count")?.max(1) {
            let pipeline: Pipeline = state.child(&format!("target_{at}"))?;
            let places: Vec<i32> = state.values(&format!("places_{at}"))?;
            let is_plain = pipeline.labels.other_kind.is_none() && pipeline.target().is_some();
            let are_within = places.iter().all(|&place| (place as usize) < features);
            if !is_plain || !are_within || places.len() != pipeline.estimator.features() {
                return Err(state.invalid(format!("target {at} does not fit the others")));
            }
            targets.pipelines.push(pipeline);
            targets.places.push(places);
        }
        Ok(targets)
    }
}
