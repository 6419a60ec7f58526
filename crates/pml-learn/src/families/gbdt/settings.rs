//! What a user can choose about a pipeline's boosting.

use crate::families::family::{FamilySettings, WarmStart};
use crate::models::require_forest;
use crate::{Estimator, Summary, json};
use pml_gbdt::internal::Checkpoints;
use pml_gbdt::{Forest, GbdtSettings, Method, Monotone, Objective, RegressionObjective};
use pml_model::internal::{Declared, SettingKind, SettingSpec};
use pml_model::{Error, ErrorKind, Result};
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// A booster knows features only by number, so this setting is the pipeline's own.
const MONOTONE: SettingSpec = SettingSpec::new(
    "monotone",
    SettingKind::NameByColumn,
    "Make the prediction increasing or decreasing in a numeric column",
);

const CHECKPOINT: SettingSpec = SettingSpec::new(
    "checkpoint",
    SettingKind::Folder,
    "A folder in which to log the trees after each round",
);
const RESUME: SettingSpec = SettingSpec::new(
    "resume",
    SettingKind::Switch,
    "Go on from the checkpoint folder, to the same model as an unbroken run",
);

const MAX_QUANTILES: usize = 99;

/// The direction of each constrained column.
type Constraints = BTreeMap<String, Monotone>;

#[derive(Clone, Default)]
pub(crate) struct BoostingSettings {
    pub(crate) booster: GbdtSettings,
    pub(crate) monotone: Constraints,
    pub(crate) custom_objective: Option<Arc<dyn Objective>>,
    /// Ascending, if there are several. Each is trained by itself.
    quantiles: Vec<f64>,
    /// The trees of a warm start.
    pub(super) start: Option<Arc<Forest>>,
    checkpoint: Option<PathBuf>,
    resume: Option<bool>,
}

impl BoostingSettings {
    pub(super) fn has_squared_loss(&self) -> bool {
        self.custom_objective.is_none()
            && self.booster.objective_or_default() == RegressionObjective::Squared
    }

    pub(super) fn checkpoints(&self) -> Option<Checkpoints> {
        Some(Checkpoints { folder: self.checkpoint.clone()?, resumes: self.resume == Some(true) })
    }

    /// Asks for the objective `quantile` at each of `levels`.
    pub(crate) fn set_quantiles(&mut self, mut levels: Vec<f64>) {
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        let mut booster =
            self.booster.or(&GbdtSettings::new().with_objective(RegressionObjective::Quantile));
        if let Some(&first) = levels.first() {
            booster = booster.with_quantile(first);
        }
        self.booster = booster;
        self.quantiles = if levels.len() > 1 { levels } else { Vec::new() };
    }

    /// Gives one of several quantiles its share of the limits on trees and time.
    pub(super) fn share_limits(&mut self) {
        let parts = self.quantiles.len().max(1);
        if let Some(trees) = self.booster.max_trees() {
            self.booster = self.booster.clone().with_max_trees((trees / parts).max(1));
        }
        if let Some(seconds) = self.booster.time_budget() {
            self.booster = self.booster.clone().with_time_budget(seconds / parts as f64);
        }
    }

    /// Fails on what a search over many boosters cannot keep to.
    pub(super) fn check_for_best(&self) -> Result<()> {
        let refused = if self.custom_objective.is_some() {
            "objective of your own"
        } else if self.booster.max_trees().is_some() {
            "max_trees"
        } else if self.checkpoint.is_some() {
            "checkpoint"
        } else if self.booster.time_budget().is_some() {
            "time_budget for one booster; give it to the pipeline"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Setting, format!("the preset best takes no {refused}")))
    }

    /// The summary's record of a run that trained `forest`.
    pub(super) fn used_by(&self, forest: &Forest) -> Map<String, Value> {
        let mut used = json::fields(forest.history().settings());
        if !self.quantiles.is_empty() {
            used.insert("quantile".into(), self.quantiles.clone().into());
            if let Some(trees) = self.booster.max_trees() {
                used.insert("max_trees".into(), (trees * self.quantiles.len()).into());
            }
            used.remove("time_budget");
        }
        if !self.monotone.is_empty() {
            used.insert(MONOTONE.name.into(), json::fields(&self.monotone).into());
        }
        used
    }

    /// Keeps the `earlier` model's trees, and its objective and constraints unless others are given.
    pub(super) fn warm_start(
        &self,
        earlier: &dyn Estimator,
        summary: &Summary,
    ) -> Result<WarmStart<Self>> {
        let forest = require_forest(earlier, "training on")?;
        if forest.history().method() == Method::RandomForest {
            return Err(Error::new(
                ErrorKind::Setting,
                "a random forest cannot be trained on; train a new one",
            ));
        }
        let mut settings = Self {
            monotone: Constraints::new(),
            quantiles: Vec::new(),
            start: Some(Arc::new(forest.clone())),
            ..self.clone()
        };
        if self.booster.objective().is_none() && self.custom_objective.is_none() {
            settings.booster = self.booster.or(&objective_settings(forest.history().settings()));
        }
        if let Some(constraints) = summary.settings.get(MONOTONE.name) {
            settings.set(MONOTONE.name, constraints)?;
        }
        settings.monotone.extend(self.monotone.clone());
        Ok(WarmStart { settings, kept: format!("{} trees", forest.trees()) })
    }
}

/// The objective of `settings` and its parameter, and nothing else.
fn objective_settings(settings: &GbdtSettings) -> GbdtSettings {
    let mut kept = GbdtSettings::new();
    if let Some(objective) = settings.objective() {
        kept = kept.with_objective(objective);
    }
    if let Some(quantile) = settings.quantile() {
        kept = kept.with_quantile(quantile);
    }
    if let Some(delta) = settings.huber_delta() {
        kept = kept.with_huber_delta(delta);
    }
    if let Some(power) = settings.tweedie_power() {
        kept = kept.with_tweedie_power(power);
    }
    kept
}

impl FamilySettings for BoostingSettings {
    fn specs(&self) -> Vec<SettingSpec> {
        [GbdtSettings::SPECS, &[MONOTONE, CHECKPOINT, RESUME]].concat()
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        if name == MONOTONE.name {
            let parsed: BTreeMap<String, Constraints> = json::parse_setting(name, value)?;
            self.monotone.extend(parsed.into_values().flatten());
        } else if name == CHECKPOINT.name {
            self.checkpoint = json::parse_setting::<BTreeMap<String, _>>(name, value)?.remove(name);
        } else if name == RESUME.name {
            self.resume = json::parse_setting::<BTreeMap<String, _>>(name, value)?.remove(name);
        } else if name == "quantile" && value.is_array() {
            let parsed: BTreeMap<String, Vec<f64>> = json::parse_setting(name, value)?;
            self.set_quantiles(parsed.into_values().flatten().collect());
        } else {
            if name == "quantile" {
                self.quantiles.clear();
            }
            self.booster = json::parse_setting::<GbdtSettings>(name, value)?.or(&self.booster);
        }
        Ok(())
    }

    fn given(&self) -> Vec<&'static str> {
        let mut names = self.booster.given();
        if !self.monotone.is_empty() {
            names.push(MONOTONE.name);
        }
        if self.custom_objective.is_some() {
            names.push("objective");
        }
        names.extend(self.checkpoint.as_ref().map(|_| CHECKPOINT.name));
        names.extend(self.resume.map(|_| RESUME.name));
        names
    }

    fn check(&self) -> Result<()> {
        if self.quantiles.len() > MAX_QUANTILES {
            let message = format!("quantile takes at most {MAX_QUANTILES} levels");
            return Err(Error::new(ErrorKind::Setting, message));
        }
        if self.resume == Some(true) && self.checkpoint.is_none() {
            return Err(Error::new(
                ErrorKind::Setting,
                "resume needs checkpoint, the folder to go on from",
            ));
        }
        if self.checkpoint.is_some() && self.custom_objective.is_some() {
            let message =
                "a checkpoint cannot tell whether your own Objective has changed; leave it out";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        for &level in &self.quantiles {
            self.booster.clone().with_quantile(level).check()?;
        }
        self.booster.check()
    }

    fn quantiles(&self) -> &[f64] {
        &self.quantiles
    }

    fn choose_quantile(&mut self, level: f64) {
        self.booster = self.booster.clone().with_quantile(level);
    }

    fn regression_setting(&self) -> Option<&'static str> {
        self.booster.objective().map(|_| "objective")
    }
}
