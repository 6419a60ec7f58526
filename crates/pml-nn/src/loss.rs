//! What training minimises.

use crate::check;
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::simd::lane;
use std::fmt::Debug;

/// How wrong the outputs for a row are. The trainer applies the row and class weights, and averages.
pub trait Loss: Debug + Send + Sync {
    /// Checks the loss before training.
    ///
    /// # Errors
    /// On a bad setting, or unless it can compare rows of `outputs` values with a target of so many
    /// `classes` (`None` for regression).
    fn check(&self, outputs: usize, classes: Option<usize>) -> Result<()>;

    /// Writes each row's loss, and its gradient with respect to the row's outputs. A target is a
    /// number or the index of a class. There is at least one row.
    fn evaluate(&self, outputs: &[f32], targets: &[f32], losses: &mut [f32], gradients: &mut [f32]);

    /// Appends what one row of outputs predicts, for metrics: a number, or each class's probability.
    fn predict(&self, outputs: &[f32], predictions: &mut Vec<f64>) {
        predictions.extend(outputs.iter().map(|&output| f64::from(output)));
    }
}

fn check_outputs(loss: &dyn Debug, needed: usize, outputs: usize) -> Result<()> {
    if needed == outputs {
        return Ok(());
    }
    Err(check::shape_error(format!(
        "{loss:?} takes rows of shape [{needed}], but the last layer gives [{outputs}]"
    )))
}

fn wrong_target(loss: &dyn Debug, needed: &str) -> Error {
    Error::new(ErrorKind::Setting, format!("{loss:?} needs a target of {needed}"))
}

fn check_regression(loss: &dyn Debug, outputs: usize, classes: Option<usize>) -> Result<()> {
    classes.map_or_else(|| check_outputs(loss, 1, outputs), |_| Err(wrong_target(loss, "numbers")))
}

/// Implements `evaluate` for one output a row, from an expression for the loss and its gradient.
macro_rules! evaluate_each {
    (|$self:ident, $output:ident, $target:ident, $fused:pat_param| $body:expr) => {
        fn evaluate(&$self, outputs: &[f32], targets: &[f32], losses: &mut [f32], gradients: &mut [f32]) {
            let rows = outputs.iter().zip(targets).zip(losses.iter_mut().zip(gradients));
            vectorized!(|$fused| for ((&$output, &$target), (loss, gradient)) in rows {
                (*loss, *gradient) = $body;
            });
        }
    };
}

/// The squared difference, as PyTorch's `MSELoss`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SquaredError;

impl SquaredError {
    /// The loss.
    pub fn new() -> Self {
        Self
    }
}

impl Loss for SquaredError {
    fn check(&self, outputs: usize, classes: Option<usize>) -> Result<()> {
        check_regression(self, outputs, classes)
    }

    evaluate_each!(|self, output, target, _| {
        let error = output - target;
        (error * error, 2.0 * error)
    });
}

/// The absolute difference, as PyTorch's `L1Loss`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AbsoluteError;

impl AbsoluteError {
    /// The loss.
    pub fn new() -> Self {
        Self
    }
}

impl Loss for AbsoluteError {
    fn check(&self, outputs: usize, classes: Option<usize>) -> Result<()> {
        check_regression(self, outputs, classes)
    }

    evaluate_each!(|self, output, target, _| {
        let error = output - target;
        (error.abs(), if error == 0.0 { 0.0 } else { error.signum() })
    });
}

/// Half the squared difference near the target and linear beyond, as PyTorch's `HuberLoss`.
#[derive(Clone, Debug)]
pub struct Huber {
    delta: f64,
}

impl Huber {
    /// The loss that turns linear at a difference of `delta`.
    pub fn new(delta: f64) -> Self {
        Self { delta }
    }
}

impl Loss for Huber {
    fn check(&self, outputs: usize, classes: Option<usize>) -> Result<()> {
        check::positive("Huber's delta", self.delta)?;
        check_regression(self, outputs, classes)
    }

    evaluate_each!(|self, output, target, _| {
        let error = output - target;
        let slope = error.abs().min(self.delta as f32).copysign(error);
        (slope * (error - 0.5 * slope), slope)
    });
}

/// The cross-entropy of two classes from one logit, as PyTorch's `BCEWithLogitsLoss`.
#[derive(Clone, Debug, Default)]
pub struct BinaryCrossEntropy {
    smoothing: f64,
}

impl BinaryCrossEntropy {
    /// The loss, without label smoothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Spreads this share of each label over both classes.
    #[must_use]
    pub fn with_label_smoothing(mut self, share: f64) -> Self {
        self.smoothing = share;
        self
    }
}

impl Loss for BinaryCrossEntropy {
    fn check(&self, outputs: usize, classes: Option<usize>) -> Result<()> {
        check::fraction("label_smoothing", self.smoothing)?;
        match classes {
            Some(2) => check_outputs(self, 1, outputs),
            _ => Err(wrong_target(self, "two classes")),
        }
    }

    evaluate_each!(|self, logit, class, fused| {
        let target = class + self.smoothing as f32 * (0.5 - class);
        let tail = lane::log(1.0 + lane::exp(-logit.abs(), fused), fused);
        (logit.max(0.0) - logit * target + tail, lane::sigmoid(logit, fused) - target)
    });

    fn predict(&self, outputs: &[f32], predictions: &mut Vec<f64>) {
        let logit = f64::from(outputs[0]);
        predictions.extend([logit, -logit].map(|against| 1.0 / (1.0 + libm::exp(against))));
    }
}

/// The cross-entropy from one logit for each class, as PyTorch's `CrossEntropyLoss`.
#[derive(Clone, Debug, Default)]
pub struct SoftmaxCrossEntropy {
    smoothing: f64,
}

impl SoftmaxCrossEntropy {
    /// The loss, without label smoothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Spreads this share of each label over all classes.
    #[must_use]
    pub fn with_label_smoothing(mut self, share: f64) -> Self {
        self.smoothing = share;
        self
    }
}

impl Loss for SoftmaxCrossEntropy {
    fn check(&self, outputs: usize, classes: Option<usize>) -> Result<()> {
        check::fraction("label_smoothing", self.smoothing)?;
        check_outputs(self, classes.ok_or_else(|| wrong_target(self, "classes"))?, outputs)
    }

    fn evaluate(
        &self,
        outputs: &[f32],
        targets: &[f32],
        losses: &mut [f32],
        gradients: &mut [f32],
    ) {
        let classes = outputs.len() / targets.len();
        let kept = 1.0 - self.smoothing as f32;
        let spread = self.smoothing as f32 / classes as f32;
        exponentials(outputs, classes, gradients);
        let rows = outputs.chunks_exact(classes).zip(gradients.chunks_exact_mut(classes));
        vectorized!(|fused| {
            for ((logits, gradient), (&class, loss)) in rows.zip(targets.iter().zip(losses)) {
                let class = class as usize;
                let top = largest(logits);
                let total = gradient.iter().sum::<f32>();
                let gaps: f32 = logits.iter().map(|logit| top - logit).sum();
                *loss = lane::log(total, fused) + kept * (top - logits[class]) + spread * gaps;
                gradient.iter_mut().for_each(|share| *share = *share / total - spread);
                gradient[class] -= kept;
            }
        });
    }

    fn predict(&self, outputs: &[f32], predictions: &mut Vec<f64>) {
        let first = predictions.len();
        let top = f64::from(largest(outputs));
        predictions.extend(outputs.iter().map(|&logit| libm::exp(f64::from(logit) - top)));
        let total: f64 = predictions[first..].iter().sum();
        predictions[first..].iter_mut().for_each(|share| *share /= total);
    }
}

#[inline(always)]
fn largest(values: &[f32]) -> f32 {
    values.iter().fold(f32::NEG_INFINITY, |top, &value| if value > top { value } else { top })
}

/// Writes `exp(logit - the largest of its row)`, which cannot overflow.
pub(crate) fn exponentials(logits: &[f32], width: usize, out: &mut [f32]) {
    // Anything lower adds nothing to a sum of at least 1, and would be a slow subnormal number.
    const LOWEST: f32 = -60.0;
    for (logits, out) in logits.chunks_exact(width).zip(out.chunks_exact_mut(width)) {
        let top = largest(logits);
        out.iter_mut().zip(logits).for_each(|(out, logit)| *out = (logit - top).clamp(LOWEST, 0.0));
    }
    vectorized!(|fused| for value in &mut *out {
        *value = lane::exp(*value, fused);
    });
}
