//! What a user can choose about a pipeline's linear model.

use crate::families::family::FamilySettings;
use crate::json::parse_setting;
use pml_classic::LinearSettings;
use pml_model::Result;
use pml_model::internal::{Declared, SettingSpec};
use serde_json::Value;

const OBJECTIVE: &str = "objective";

#[derive(Clone, Default)]
pub(crate) struct GivenSettings {
    pub(super) model: LinearSettings,
    /// An objective that it lacks. That is no fault until this model is chosen, since boosting has more.
    other_objective: Option<Value>,
}

impl GivenSettings {
    pub(crate) fn apply(&mut self, settings: &LinearSettings) {
        self.model = settings.or(&self.model);
        self.other_objective.take_if(|_| settings.objective().is_some());
    }
}

impl FamilySettings for GivenSettings {
    fn specs(&self) -> Vec<SettingSpec> {
        LinearSettings::SPECS.to_vec()
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        match parse_setting(name, value) {
            Err(_) if name == OBJECTIVE => self.other_objective = Some(value.clone()),
            parsed => self.apply(&parsed?),
        }
        Ok(())
    }

    fn given(&self) -> Vec<&'static str> {
        let mut names = self.model.given();
        names.extend(self.other_objective.as_ref().map(|_| OBJECTIVE));
        names
    }

    fn check(&self) -> Result<()> {
        if let Some(objective) = &self.other_objective {
            parse_setting::<LinearSettings>(OBJECTIVE, objective)
                .map_err(|error| error.context("with the model linear"))?;
        }
        self.model.check()
    }

    fn regression_setting(&self) -> Option<&'static str> {
        self.model.objective().map(|_| OBJECTIVE)
    }
}
