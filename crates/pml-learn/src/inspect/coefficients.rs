//! A linear model's coefficients by name.

use crate::Pipeline;
use pml_frame::internal::level_names;
use serde_json::{Map, Value};

/// The coefficients of a linear model, in the columns' own units.
pub struct Coefficients<'a> {
    /// The class of each raw score; none if there is only one score.
    pub classes: Vec<&'a str>,
    /// One for each raw score.
    pub intercepts: &'a [f64],
    /// Each feature or level, with its coefficient for each raw score.
    pub rows: Vec<(String, Vec<f64>)>,
}

impl<'a> Coefficients<'a> {
    /// Those of `pipeline`, if its model is linear.
    pub fn of(pipeline: &'a Pipeline) -> Option<Self> {
        let model = pipeline.linear()?;
        let intercepts = model.intercepts();
        let mut rows = Vec::new();
        for (slot, name) in level_names(pipeline.preprocessor()).into_iter().enumerate() {
            let values =
                (0..intercepts.len()).map(|output| model.coefficients(output).get(slot).copied());
            let values: Vec<f64> = values.collect::<Option<_>>()?;
            // A category has a level for missing values even where it had none.
            let is_unused = |name: &String| {
                name.ends_with(":missing") && values.iter().all(|&value| value == 0.0)
            };
            if let Some(name) = name.filter(|name| !is_unused(name)) {
                rows.push((name, values));
            }
        }
        let classes = pipeline.classes().filter(|_| intercepts.len() > 1);
        Some(Self {
            classes: classes.map_or(Vec::new(), |classes| classes.names().collect()),
            intercepts,
            rows,
        })
    }

    /// Adds the keys `intercept` and `coefficients`. With many classes, each number is an object by class.
    pub(crate) fn add_to(&self, object: &mut Value) {
        let by_class = |values: &[f64]| match values {
            [only] => Value::from(*only),
            _ => self.classes.iter().copied().zip(values.iter().copied()).collect(),
        };
        object["intercept"] = by_class(self.intercepts);
        let rows = self.rows.iter().map(|(name, values)| (name.clone(), by_class(values)));
        object["coefficients"] = rows.collect::<Map<_, _>>().into();
    }
}
