//! The place in a pipeline of an estimator that another language runs.

use crate::Estimator;
use pml_model::internal::{State, load_foreign, save_foreign};
use pml_model::{Error, ErrorKind, Result, Samples, StateReader, StateWriter, Stateful};
use pml_tensor::Tensor;

#[derive(Clone)]
pub(crate) struct ForeignEstimator {
    pub(crate) features: usize,
    pub(crate) classes: Option<usize>,
    /// What that language saves of it.
    pub(crate) state: Option<State>,
    /// What it predicted for the one table that is about to be scored.
    pub(crate) outputs: Option<Tensor>,
}

impl Estimator for ForeignEstimator {
    fn features(&self) -> usize {
        self.features
    }

    fn classes(&self) -> Option<usize> {
        self.classes
    }

    fn predict(&self, _: &Samples) -> Result<Tensor> {
        self.outputs.clone().ok_or_else(|| {
            let message = "this needs a built-in estimator; your own can only predict and evaluate";
            Error::new(ErrorKind::Setting, message)
        })
    }
}

impl Stateful for ForeignEstimator {
    const KIND: &'static str = "foreign.estimator";

    fn save_state(&self, writer: &mut StateWriter) -> Result<()> {
        writer.setting("features", &self.features)?;
        writer.setting("classes", &self.classes)?;
        let untrained = || Error::new(ErrorKind::Model, "the pipeline has no estimator yet");
        save_foreign(writer, "foreign", self.state.as_ref().ok_or_else(untrained)?)
    }

    fn load_state(reader: &StateReader<'_>) -> Result<Self> {
        let state = load_foreign(reader, "foreign")?;
        Ok(Self {
            features: reader.setting("features")?,
            classes: reader.setting("classes")?,
            state: Some(state.ok_or_else(|| reader.invalid("its state is missing"))?),
            outputs: None,
        })
    }
}
