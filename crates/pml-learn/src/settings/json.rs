//! The settings of the pipeline and of every model family, as one flat JSON object.

use super::PipelineSettings;
use crate::families::Families;
use crate::json::parse_setting;
use pml_model::internal::{Declared, SettingKind, SettingSpec, nearest};
use pml_model::{Error, ErrorKind, Result};
use serde_json::{Map, Value};

/// Its value builds objects that Rust passes to `with_transformer`, so no struct of settings has it.
pub(crate) const TRANSFORMERS: SettingSpec = SettingSpec::new(
    "transformers",
    SettingKind::JsonByColumn,
    "A column's transformer in place of its role's: a name such as one_hot_encoder, or a JSON object",
);

/// The settings in `json` that are not null.
pub(crate) fn parse_object(json: &str) -> Result<Map<String, Value>> {
    let parsed = serde_json::from_str(json.trim_start_matches('\u{feff}'));
    let mut settings: Map<String, Value> = parsed.map_err(|cause| {
        Error::new(ErrorKind::Setting, format!("the settings are not a JSON object: {cause}"))
    })?;
    settings.retain(|_, value| !value.is_null());
    Ok(settings)
}

/// Gives one setting to the pipeline, or else to the families that have it.
pub(crate) fn apply_setting(
    name: &str,
    value: Value,
    pipeline: &mut PipelineSettings,
    families: &mut Families,
) -> Result<()> {
    if is_pipeline_setting(name) {
        // Labels keep their type in JSON, but are looked up by their text.
        let is_typed_label = name == "positive" && !value.is_string();
        let value = if is_typed_label { value.to_string().into() } else { value };
        *pipeline = parse_setting::<PipelineSettings>(name, &value)?.or(pipeline);
        return Ok(());
    }
    // The model may be named later, so a name that several families have goes to all of them.
    let mut is_known = false;
    for settings in families.settings_mut() {
        if settings.specs().iter().any(|spec| spec.name == name) {
            settings.set(name, &value)?;
            is_known = true;
        }
    }
    if is_known { Ok(()) } else { Err(unknown_setting(name)) }
}

fn is_pipeline_setting(name: &str) -> bool {
    PipelineSettings::SPECS.iter().any(|spec| spec.name == name)
}

/// Suggests the nearest name, or else lists all of them by group.
fn unknown_setting(name: &str) -> Error {
    let groups = setting_groups();
    let names = |group: &SettingGroup| -> Vec<&str> {
        group.settings.iter().map(|(spec, _)| spec.name).collect()
    };
    let known: Vec<&str> = groups.iter().flat_map(names).collect();
    let hint = match nearest(name, &known) {
        Some(nearest) => format!("did you mean {nearest:?}?"),
        None => {
            let list =
                |group: &SettingGroup| format!("{}: {}", group.heading, names(group).join(", "));
            let lists: Vec<String> = groups.iter().map(list).collect();
            format!("these are the settings. {}", lists.join(". "))
        }
    };
    Error::new(ErrorKind::Setting, format!("there is no setting {name:?}; {hint}"))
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
    let specs = PipelineSettings::SPECS.iter().chain([&TRANSFORMERS]);
    let settings = specs.map(|spec| (*spec, spec.help())).collect();
    let mut groups = vec![SettingGroup { heading: "Pipeline", settings }];
    for family in Families::default().entries() {
        for (_, help) in groups[0].settings.iter_mut().filter(|(spec, _)| spec.name == "model") {
            *help += &format!(". {}: {}", family.info.heading, family.kind.name());
        }
        let mut settings = Vec::new();
        for spec in family.settings.specs() {
            if is_pipeline_setting(spec.name) {
                continue;
            }
            let mut earlier = groups.iter_mut().flat_map(|group| &mut group.settings);
            match earlier.find(|(other, _)| other.name == spec.name) {
                Some((_, help)) => {
                    *help += &format!(". With --model {}: {}", family.kind.name(), spec.help());
                }
                None => settings.push((spec, spec.help())),
            }
        }
        groups.push(SettingGroup { heading: family.info.heading, settings });
    }
    groups
}
