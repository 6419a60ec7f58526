//! A pipeline's fitted networks.

use crate::Estimator;
use pml_model::{Error, ErrorKind, Result, Samples, Stateful};
use pml_nn::{Context, History, Loss, Network, SoftmaxCrossEntropy};
use pml_tensor::Tensor;
use std::cell::RefCell;

/// The estimator of the model `mlp`: the mean of what one or more networks predict.
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "nn.mlp", check = Self::check)]
pub struct Mlp {
    #[stateful(nested)]
    members: Vec<Network>,
    classes: Option<usize>,
    /// The mean and the standard deviation of a regression target.
    #[stateful(values)]
    target_scale: Vec<f64>,
    #[stateful(nested)]
    history: History,
}

/// The buffers for scoring single rows, which each thread keeps.
#[derive(Default)]
struct RowScratch {
    context: Context,
    features: Vec<f32>,
    values: Vec<f64>,
}

impl Mlp {
    pub(crate) fn classifier(members: Vec<Network>, classes: usize, history: History) -> Self {
        Self { members, classes: Some(classes), target_scale: Vec::new(), history }
    }

    /// The networks have learnt a target that was standardised by `mean` and `deviation`.
    pub(crate) fn regressor(
        members: Vec<Network>,
        mean: f64,
        deviation: f64,
        history: History,
    ) -> Self {
        Self { members, classes: None, target_scale: vec![mean, deviation], history }
    }

    /// The first network's epochs; after a refit, those of the run that chose when to stop.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The networks. They take the pipeline's features, and give logits or the standardised target.
    pub fn members(&self) -> &[Network] {
        &self.members
    }

    fn width(&self) -> usize {
        self.output_kind().width()
    }

    fn check(&self) -> Result<(), &'static str> {
        let fits = |member: &Network| {
            member.inputs() == self.features() && member.outputs() == self.width()
        };
        if self.members.is_empty() || !self.members.iter().all(fits) {
            return Err("its networks do not fit its features and classes");
        }
        match (self.classes, &self.target_scale[..]) {
            (Some(_), []) => Ok(()),
            (None, [mean, deviation]) if mean.is_finite() && deviation.is_finite() => Ok(()),
            _ => Err("the target's scale is damaged"),
        }
    }

    /// Adds one member's share for one row to `sums`.
    fn add(&self, outputs: &[f32], scratch: &mut Vec<f64>, sums: &mut [f64]) {
        scratch.clear();
        match self.target_scale[..] {
            [_, deviation] => scratch.push(f64::from(outputs[0]) * deviation),
            _ => SoftmaxCrossEntropy::new().predict(outputs, scratch),
        }
        for (sum, value) in sums.iter_mut().zip(scratch) {
            *sum += *value / self.members.len() as f64;
        }
    }

    /// What the members' shares are added to.
    fn base(&self) -> f64 {
        self.target_scale.first().copied().unwrap_or(0.0)
    }
}

impl Estimator for Mlp {
    fn features(&self) -> usize {
        self.members[0].inputs()
    }

    fn classes(&self) -> Option<usize> {
        self.classes
    }

    fn predict(&self, samples: &Samples) -> Result<Tensor> {
        let width = self.width();
        let mut scratch = Vec::new();
        let mut sums = vec![self.base(); samples.rows() * width];
        for member in &self.members {
            let outputs = member.predict(samples)?.to_vec::<f32>()?;
            for (outputs, sums) in outputs.chunks_exact(width).zip(sums.chunks_exact_mut(width)) {
                self.add(outputs, &mut scratch, sums);
            }
        }
        Tensor::from_vec(sums, &[samples.rows(), width])
    }

    fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
        thread_local! {
            static SCRATCH: RefCell<RowScratch> = RefCell::default();
        }
        if predictions.len() != self.width() {
            let message =
                format!("room for {} predictions, not {}", predictions.len(), self.width());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        SCRATCH.with_borrow_mut(|RowScratch { context, features, values }| {
            features.clear();
            features.extend(row.iter().map(|&value| value as f32));
            predictions.fill(self.base());
            for member in &self.members {
                self.add(member.predict_row(features, context)?, values, predictions);
            }
            Ok(())
        })
    }
}
