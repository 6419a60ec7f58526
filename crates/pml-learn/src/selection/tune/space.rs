//! The settings that tuning varies, and drawing values for them.

use pml_model::internal::{SettingKind, SettingSpec, did_you_mean};
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::Rng;
use serde::Deserialize;
use serde_json::{Map, Value};

/// The spread of a step from a good trial, as a share of a range.
const STEP: f64 = 0.15;
/// The chance that such a step draws one of a list of choices anew.
const REDRAW_CHANCE: f64 = 0.25;

pub(super) struct Space(Vec<(String, Dimension)>);

enum Dimension {
    Choices(Vec<Value>),
    Range(Range),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    min: f64,
    max: f64,
    #[serde(default)]
    log: bool,
    #[serde(skip)]
    is_whole: bool,
}

impl Space {
    /// From an object whose keys are among a model's `specs`.
    pub(super) fn new(object: Map<String, Value>, specs: &[SettingSpec]) -> Result<Self> {
        let refusal =
            |message: String| Error::new(ErrorKind::Setting, message).context("in the space");
        let mut dimensions = Vec::new();
        for (name, value) in object {
            let Some(spec) = specs.iter().find(|spec| spec.name == name) else {
                let hint = did_you_mean(&name, specs.iter().map(|spec| spec.name));
                return Err(refusal(format!("the model has no setting {name:?}; {hint}")));
            };
            if ["bins", "objective", "quantile", "huber_delta", "tweedie_power"]
                .contains(&spec.name)
            {
                return Err(refusal(format!(
                    "{name} cannot vary, since all trials share their bins and their loss"
                )));
            }
            let dimension = match (value.as_array(), Range::deserialize(&value)) {
                (Some(choices), _) if !choices.is_empty() => Dimension::Choices(choices.clone()),
                (None, Ok(range)) if range.min <= range.max && (range.min > 0.0 || !range.log) => {
                    Dimension::Range(Range {
                        is_whole: matches!(spec.kind, SettingKind::Count),
                        ..range
                    })
                }
                _ => {
                    let form = r#"a list of choices, or a rising range such as {"min": 1, "max": 9, "log": true}"#;
                    return Err(refusal(format!("{name} must be {form}, not {value}")));
                }
            };
            dimensions.push((name, dimension));
        }
        if dimensions.is_empty() {
            return Err(refusal("there is no setting left to vary".into()));
        }
        Ok(Self(dimensions))
    }

    /// Each setting with each of its choices, and with both ends of its range.
    pub(super) fn extremes(&self) -> impl Iterator<Item = (&str, Value)> {
        self.0.iter().flat_map(|(name, dimension)| {
            let values = match dimension {
                Dimension::Choices(choices) => choices.clone(),
                Dimension::Range(range) => vec![range.value_at(0.0), range.value_at(1.0)],
            };
            values.into_iter().map(|value| (name.as_str(), value))
        })
    }

    /// Random settings, `near` those of another trial if there is one.
    pub(super) fn draw(
        &self,
        rng: &mut Rng,
        near: Option<&Map<String, Value>>,
    ) -> Map<String, Value> {
        let mut drawn = Map::new();
        for (name, dimension) in &self.0 {
            let earlier = near.and_then(|near| near.get(name));
            let value = match (dimension, earlier) {
                (Dimension::Choices(_), Some(earlier)) if rng.uniform() > REDRAW_CHANCE => {
                    earlier.clone()
                }
                (Dimension::Choices(choices), _) => choices[rng.below(choices.len())].clone(),
                (Dimension::Range(range), _) => {
                    range.value_at(match earlier.and_then(Value::as_f64) {
                        Some(earlier) => range.position_of(earlier) + STEP * rng.normal(),
                        None => rng.uniform(),
                    })
                }
            };
            drawn.insert(name.clone(), value);
        }
        drawn
    }
}

impl Range {
    /// The value at a `position` from 0 to 1, to three significant digits.
    fn value_at(&self, position: f64) -> Value {
        let value = match self.log {
            true => self.min * libm::pow(self.max / self.min, position),
            false => self.min + (self.max - self.min) * position,
        };
        let value = format!("{value:.2e}").parse().unwrap_or(value).clamp(self.min, self.max);
        if self.is_whole { (value.round() as i64).into() } else { value.into() }
    }

    fn position_of(&self, value: f64) -> f64 {
        match self.log {
            _ if self.min == self.max => 0.0,
            true => libm::log(value / self.min) / libm::log(self.max / self.min),
            false => (value - self.min) / (self.max - self.min),
        }
    }
}
