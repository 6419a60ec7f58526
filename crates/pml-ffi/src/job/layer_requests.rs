//! Asking a job's caller to run its foreign layers.

use super::steps::{Step, Steps};
use crate::state::of_tensors;
use pml::model::internal::State;
use pml::nn::NamedTensors;
use pml::nn::internal::LayerRunner;
use pml::{Error, ErrorKind, Result, Tensor};
use std::sync::Arc;
use std::sync::mpsc::channel;

pub(super) struct LayerRequests(pub(super) Arc<Steps>);

impl LayerRequests {
    /// The tensor `key` of the answer, and the rest of it.
    fn ask(
        &self,
        kind: &str,
        id: usize,
        mut question: State,
        key: &str,
    ) -> Result<(Tensor, State)> {
        question.kind = kind.into();
        question.settings.insert("id".into(), id.into());
        let unanswered =
            || Error::new(ErrorKind::Setting, format!("layer {id}: its {kind} pass gave no {key}"));
        let (reply, answers) = channel();
        // A closed queue drops the request, which ends the wait.
        self.0.push(Step::Request { question, reply });
        let mut answer = answers.recv().map_err(|_| unanswered())?;
        Ok((answer.tensors.remove(key).ok_or_else(unanswered)?, answer))
    }
}

impl LayerRunner for LayerRequests {
    fn forward(
        &self,
        id: usize,
        parameters: NamedTensors,
        input: Tensor,
        is_training: bool,
    ) -> Result<Tensor> {
        let mut question = of_tensors([("input".into(), input)].into());
        question.settings.insert("training".into(), is_training.into());
        question.children.insert("parameters".into(), of_tensors(parameters));
        Ok(self.ask("forward", id, question, "output")?.0)
    }

    fn backward(&self, id: usize, output_gradient: Tensor) -> Result<(Tensor, NamedTensors)> {
        let question = of_tensors([("output_gradient".into(), output_gradient)].into());
        let (input_gradient, mut rest) = self.ask("backward", id, question, "input_gradient")?;
        Ok((input_gradient, rest.children.remove("gradients").unwrap_or_default().tensors))
    }
}
