//! What a user can choose about a pipeline's network.

use crate::families::family::FamilySettings;
use crate::json::parse_setting;
use pml_model::internal::{Declared, Range, SettingSpec};
use pml_model::metrics::Metric::{self, Mae, R2, Rmse};
use pml_model::{Error, ErrorKind, Result};
use serde_json::Value;

const MAX_LAYERS: usize = 64;
const MAX_WIDTH: usize = 1 << 14;

pml_model::settings! {
    /// Settings of the model `mlp`. The preset `auto` chooses those that are left out.
    ///
    /// Each has one name: its `with_*` method, its key in JSON and its command-line flag.
    pub struct MlpSettings {
        /// The widths of the hidden layers
        hidden: Vec<usize> { default: vec![256, 128], otherwise: "256,128", auto: "128,128,128", },
        /// The most passes over the rows
        epochs: usize { default: 20, auto: "by table size", },
        /// The rows in a batch
        batch_size: usize { default: 256, auto: "by table size", range: Range::AtLeastOne, },
        /// Adam's rate; under auto its peak, which each layer divides by the root of its inputs
        learning_rate: f64 {
            default: 0.001,
            auto: "0.1, or 0.04 for classes",
            range: Range::Positive,
        },
        /// The share of the hidden values that each training step drops
        dropout: f64 { default: 0.0, auto: "0.1", range: Range::BelowOne, },
        /// Each step shrinks the weights by this times the learning rate
        weight_decay: f64 { default: 0.0, auto: "0.02", range: Range::NonNegative, },
        /// How many networks to average
        members: usize {
            default: 1,
            auto: "6, or 4 above 20000 rows",
            range: Range::Counts(1, 64),
        },
        /// Stop after this many epochs without a better validation score
        patience: usize { range: Range::AtLeastOne, },
        /// The validation score that picks the best epoch
        metric: Metric { otherwise: "the loss", },
        /// A folder in which to save the state of training after each epoch
        checkpoint: String { kind: Folder, },
        /// Go on from the checkpoint folder, to the same model as an unbroken run
        resume: bool,
    }
}

impl FamilySettings for MlpSettings {
    fn specs(&self) -> Vec<SettingSpec> {
        Self::SPECS.to_vec()
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        *self = parse_setting::<Self>(name, value)?.or(self);
        Ok(())
    }

    fn given(&self) -> Vec<&'static str> {
        Declared::given(self)
    }

    fn check(&self) -> Result<()> {
        let hidden = self.hidden.as_deref().unwrap_or_default();
        if hidden.len() > MAX_LAYERS || hidden.iter().any(|width| !(1..=MAX_WIDTH).contains(width))
        {
            return Err(Error::setting(
                "hidden",
                format!("{hidden:?}"),
                "up to 64 widths from 1 to 16384",
            ));
        }
        if let Some(epochs) = self.epochs {
            pml_nn::internal::check_epochs(epochs, self.patience.is_some())?;
        }
        self.check_ranges()?;
        // The networks learn a standardised target, on which a deviance has no meaning.
        if let Some(metric) = self.metric
            && !metric.is_for_classes()
            && ![Rmse, Mae, R2].contains(&metric)
        {
            let must_be = "rmse, mae, r2 or a metric for classes when the model is mlp";
            return Err(Error::setting("metric", metric, must_be));
        }
        if self.resume == Some(true) && self.checkpoint.is_none() {
            return Err(Error::new(
                ErrorKind::Setting,
                "resume needs checkpoint, the folder to go on from",
            ));
        }
        Ok(())
    }
}
