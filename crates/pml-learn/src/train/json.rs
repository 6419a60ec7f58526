//! Settings as one flat JSON object.

use super::{PipelineSettings, PipelineTrainer};
use pml_model::internal::{Declared, SettingSpec, did_you_mean};
use pml_model::{Error, ErrorKind, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

impl PipelineTrainer {
    /// Applies an object of settings, such as `{"preset": "plain", "rounds": 200}`, over those given
    /// so far. An unknown name or a value of the wrong type is an error.
    pub fn with_json(mut self, json: &str) -> Result<Self> {
        let settings: Map<String, Value> =
            serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|cause| {
                Error::new(
                    ErrorKind::Setting,
                    format!("the settings are not a JSON object: {cause}"),
                )
            })?;
        for (name, value) in settings.into_iter().filter(|(_, value)| !value.is_null()) {
            let is_among = |specs: &[SettingSpec]| specs.iter().any(|spec| spec.name == name);
            if is_among(PipelineSettings::SPECS) {
                // Labels keep their type in JSON, but are looked up by their text.
                let is_label = name == "positive" && !value.is_string();
                let value = if is_label { value.to_string().into() } else { value };
                self.settings = one::<PipelineSettings>(&name, value)?.or(&self.settings);
                continue;
            }
            // The model may be named later, so a name that both have goes to both.
            #[cfg(feature = "nn")]
            if is_among(super::MlpSettings::SPECS) {
                self.network = one::<super::MlpSettings>(&name, value.clone())?.or(&self.network);
                #[cfg(feature = "gbdt")]
                let is_shared = is_among(pml_gbdt::GbdtSettings::SPECS);
                #[cfg(not(feature = "gbdt"))]
                let is_shared = false;
                if !is_shared {
                    continue;
                }
            }
            #[cfg(feature = "gbdt")]
            if name == super::boosting::MONOTONE.name {
                let mut given: std::collections::BTreeMap<String, _> = one(&name, value)?;
                self.boosting.monotone.append(&mut given.remove(&name).unwrap_or_default());
                continue;
            } else if is_among(pml_gbdt::GbdtSettings::SPECS) {
                self.boosting.settings =
                    one::<pml_gbdt::GbdtSettings>(&name, value)?.or(&self.boosting.settings);
                continue;
            }
            let known = setting_groups()
                .into_iter()
                .flat_map(|group| group.settings)
                .map(|(spec, _)| spec.name);
            return Err(Error::new(
                ErrorKind::Setting,
                format!("there is no setting {name:?}; {}", did_you_mean(&name, known)),
            ));
        }
        Ok(self)
    }
}

/// Settings in which only `name` is given.
fn one<T: DeserializeOwned>(name: &str, value: Value) -> Result<T> {
    let object = Value::Object(Map::from_iter([(name.into(), value)]));
    T::deserialize(&object).map_err(|cause| {
        Error::new(ErrorKind::Setting, format!("{name} cannot be {}: {cause}", object[name]))
    })
}

/// The fields of a settings struct.
pub(crate) fn fields(settings: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(settings) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

/// The settings of the pipeline, or of one kind of model.
pub struct SettingGroup {
    /// What they are settings of.
    pub heading: &'static str,
    /// Each setting with its help, which also says what it means to the later groups that have it.
    pub settings: Vec<(SettingSpec, String)>,
}

/// Every setting. A name stands in its first group only.
pub fn setting_groups() -> Vec<SettingGroup> {
    let declared = [
        ("Pipeline", "", PipelineSettings::SPECS.to_vec()),
        #[cfg(feature = "gbdt")]
        (
            "Boosting",
            "gbdt",
            [pml_gbdt::GbdtSettings::SPECS, &[super::boosting::MONOTONE]].concat(),
        ),
        #[cfg(feature = "nn")]
        ("Networks", "mlp", super::MlpSettings::SPECS.to_vec()),
    ];
    let mut groups: Vec<SettingGroup> = Vec::new();
    for (heading, model, specs) in declared {
        let mut settings = Vec::new();
        for spec in specs {
            let mut earlier = groups.iter_mut().flat_map(|group| &mut group.settings);
            match earlier.find(|(other, _)| other.name == spec.name) {
                Some(_) if PipelineSettings::SPECS.iter().any(|own| own.name == spec.name) => {}
                Some((_, help)) => *help += &format!(". With --model {model}: {}", spec.help()),
                None => settings.push((spec, spec.help())),
            }
        }
        groups.push(SettingGroup { heading, settings });
    }
    groups
}
