//! Keeping the settings of the two kinds of model apart.

use super::{ModelKind, PipelineTrainer};
use pml_model::{Error, ErrorKind, Result};

impl PipelineTrainer {
    /// Fails on a bad setting of the chosen model, and on any that only the other model would read.
    pub(super) fn check_model(&self) -> Result<()> {
        let is_network = self.settings.model() == Some(ModelKind::Mlp);
        let trees = ("gbdt", self.given_for_trees());
        let network = ("mlp", self.given_for_network());
        let ((model, own), (other, foreign)) =
            if is_network { (network, trees) } else { (trees, network) };
        if let Some(name) = foreign.iter().find(|name| !own.contains(name)) {
            let message =
                format!("{name} is a setting of the model {other}, but the model is {model}");
            return Err(Error::new(ErrorKind::Setting, message));
        }
        match is_network {
            #[cfg(feature = "nn")]
            true => self.network.check(),
            #[cfg(feature = "gbdt")]
            false => self.boosting.settings.check(),
            #[cfg(not(feature = "nn"))]
            true => {
                Err(Error::new(ErrorKind::Setting, "this build of pml-learn lacks the feature nn"))
            }
            #[cfg(not(feature = "gbdt"))]
            false => Ok(()),
        }
    }

    pub(super) fn given_for_trees(&self) -> Vec<String> {
        let mut names = Vec::new();
        #[cfg(feature = "gbdt")]
        {
            names.extend(
                super::json::fields(&self.boosting.settings).into_iter().map(|(name, _)| name),
            );
            let mut rest = self.boosting.clone();
            rest.settings = Default::default();
            if !rest.monotone.is_empty() {
                names.push("monotone".into());
            } else if rest.is_used() {
                names.push("objective".into());
            }
        }
        names.extend(self.settings.margin().map(|_| "margin".into()));
        names.extend(self.start.as_ref().map(|_| "start".into()));
        names
    }

    fn given_for_network(&self) -> Vec<String> {
        #[cfg(feature = "nn")]
        return super::json::fields(&self.network).into_iter().map(|(name, _)| name).collect();
        #[cfg(not(feature = "nn"))]
        Vec::new()
    }
}
