//! A pipeline's fitted networks.

use crate::Estimator;
use pml_model::{Error, ErrorKind, Result, Samples, Stateful, Target, TrainingData};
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
    pub(super) history: History,
}

/// How a regression target is standardised, in `f64` so that a large mean costs no digits.
#[derive(Clone, Copy)]
pub(super) struct TargetScale {
    mean: f64,
    deviation: f64,
}

impl TargetScale {
    pub(super) fn of(data: &TrainingData) -> Result<Self> {
        let values = data.target().values();
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
        let total: f64 = (0..values.len()).map(weight).sum();
        let mean_of = |term: &dyn Fn(f64) -> f64| -> f64 {
            values.iter().enumerate().map(|(row, &value)| term(value) * (weight(row) / total)).sum()
        };
        let mut counted = (0..values.len()).filter(|&row| weight(row) > 0.0).map(|row| values[row]);
        // The mean of a constant would be off by its rounding, which the networks would then learn.
        let constant = counted.next().filter(|&first| counted.all(|value| value == first));
        let mean = constant.unwrap_or_else(|| mean_of(&|value| value));
        let reach =
            values.iter().fold(f64::MIN_POSITIVE, |reach, value| reach.max((value - mean).abs()));
        let deviation = reach * mean_of(&|value| ((value - mean) / reach).powi(2)).sqrt();
        if !deviation.is_finite() {
            return Err(Error::new(
                ErrorKind::Data,
                "the target's range is too wide for an f64; scale it",
            ));
        }
        Ok(Self { mean, deviation })
    }

    /// The target's one value, if it has no other.
    pub(super) fn constant(self) -> Option<f64> {
        (self.deviation == 0.0).then_some(self.mean)
    }

    /// `data` as a network learns it.
    pub(super) fn apply(self, data: &TrainingData) -> Result<TrainingData> {
        if data.target().class_count().is_some() {
            return Ok(data.clone());
        }
        let divisor = if self.deviation > 0.0 { self.deviation } else { 1.0 };
        let values = data.target().values().iter().map(|value| (value - self.mean) / divisor);
        let scaled = TrainingData::new(data.samples().clone(), Target::numbers(values.collect())?)?;
        match data.weights() {
            Some(weights) => scaled.with_weights(weights.into()),
            None => Ok(scaled),
        }
    }
}

impl Mlp {
    pub(super) fn new(members: Vec<Network>, classes: Option<usize>, scale: TargetScale) -> Self {
        let target_scale =
            if classes.is_some() { Vec::new() } else { vec![scale.mean, scale.deviation] };
        Self { members, classes, target_scale, history: History::default() }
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
        self.classes.unwrap_or(1)
    }

    fn check(&self) -> Result<(), &'static str> {
        let fits = |member: &Network| {
            (member.inputs(), member.outputs()) == (self.features(), self.width())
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
        sums.iter_mut()
            .zip(scratch)
            .for_each(|(sum, value)| *sum += *value / self.members.len() as f64);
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
            static SCRATCH: RefCell<(Context, Vec<f32>, Vec<f64>)> = RefCell::default();
        }
        if predictions.len() != self.width() {
            let message =
                format!("room for {} predictions, not {}", predictions.len(), self.width());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        SCRATCH.with_borrow_mut(|(context, narrowed, scratch)| {
            narrowed.clear();
            narrowed.extend(row.iter().map(|&value| value as f32));
            predictions.fill(self.base());
            for member in &self.members {
                self.add(member.predict_row(narrowed, context)?, scratch, predictions);
            }
            Ok(())
        })
    }
}
