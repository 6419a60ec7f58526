//! What a user can choose about a pipeline's network.

use pml_model::metrics::Metric::{self, Mae, R2, Rmse};
use pml_model::{Error, ErrorKind, Result};

const MOST_LAYERS: usize = 64;
const WIDEST: usize = 1 << 14;
const MOST_MEMBERS: usize = 64;

pml_model::settings! {
    /// Settings of the model `mlp`. The preset `auto` chooses those that are left out.
    ///
    /// Each has one name: its `with_*` method, its key in JSON and its command-line flag.
    pub struct MlpSettings {
        /// The widths of the hidden layers [auto: 128,128,128; plain: 256,128]
        hidden, with_hidden: Vec<usize>,
        /// The most passes over the rows [auto: by table size; plain: 20]
        epochs, with_epochs: usize,
        /// The rows in a batch [auto: by table size; plain: 256]
        batch_size, with_batch_size: usize,
        /// Adam's rate; under auto its peak, which each layer divides by the root of its inputs [auto: 0.1, or 0.04 for classes; plain: 0.001]
        learning_rate, with_learning_rate: f64,
        /// The share of the hidden values that each training step drops [auto: 0.1; plain: 0]
        dropout, with_dropout: f64,
        /// Each step shrinks the weights by this times the learning rate [auto: 0.02; plain: 0]
        weight_decay, with_weight_decay: f64,
        /// How many networks to average [auto: 6, or 4 above 20000 rows; plain: 1]
        members, with_members: usize,
        /// Stop after this many epochs without a better validation score
        patience, with_patience: usize,
        /// The validation score that picks the best epoch [default: the loss]
        metric, with_metric: Metric,
        /// A folder in which to save the state of training after each epoch
        checkpoint, with_checkpoint: String,
        /// Go on from the checkpoint folder, to the same model as an unbroken run
        resume, with_resume: bool,
    }
}

impl MlpSettings {
    pub(in crate::train) fn check(&self) -> Result<()> {
        let hidden = self.hidden.as_deref().unwrap_or_default();
        if hidden.len() > MOST_LAYERS || hidden.iter().any(|width| !(1..=WIDEST).contains(width)) {
            return Err(Error::setting(
                "hidden",
                format!("{hidden:?}"),
                "up to 64 widths from 1 to 16384",
            ));
        }
        if let Some(epochs) = self.epochs {
            pml_nn::internal::check_epochs(epochs, self.patience.is_some())?;
        }
        for (name, count) in [("batch_size", self.batch_size), ("patience", self.patience)] {
            require(name, count, |&count| count > 0, "1 or more")?;
        }
        require(
            "members",
            self.members,
            |count| (1..=MOST_MEMBERS).contains(count),
            "from 1 to 64",
        )?;
        require(
            "learning_rate",
            self.learning_rate,
            |&rate| rate.is_finite() && rate > 0.0,
            "finite and above 0",
        )?;
        require(
            "dropout",
            self.dropout,
            |share| (0.0..1.0).contains(share),
            "0 or more, and below 1",
        )?;
        require(
            "weight_decay",
            self.weight_decay,
            |decay| (0.0..f64::INFINITY).contains(decay),
            "finite and 0 or more",
        )?;
        // The networks learn a standardised target, on which a deviance has no meaning.
        require(
            "metric",
            self.metric,
            |metric| metric.is_for_classes() || [Rmse, Mae, R2].contains(metric),
            "rmse, mae, r2 or a metric for classes when the model is mlp",
        )?;
        if self.resume == Some(true) && self.checkpoint.is_none() {
            return Err(Error::new(
                ErrorKind::Setting,
                "resume needs checkpoint, the folder to go on from",
            ));
        }
        Ok(())
    }
}

fn require<T: std::fmt::Display>(
    name: &str,
    value: Option<T>,
    holds: impl Fn(&T) -> bool,
    must_be: &str,
) -> Result<()> {
    value
        .filter(|value| !holds(value))
        .map_or(Ok(()), |value| Err(Error::setting(name, value, must_be)))
}
