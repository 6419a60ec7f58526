//! Noting an imported regressor's objective, so that it is named, scored and trained on by it.

use super::document::as_number;
use crate::forest::Forest;
use crate::model::{Ensemble, History, Link, Method};
use crate::settings::GbdtSettings;
use crate::settings::RegressionObjective::{Absolute, Gamma, Huber, Poisson, Quantile, Tweedie};
use serde_json::Value;

/// What an objective's name says about the predictions.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub(super) is_classifier: bool,
    pub(super) link: Link,
    method: Method,
}

impl Task {
    pub(super) const RANKER: Self =
        Self { is_classifier: false, link: Link::Identity, method: Method::Ranking };

    pub(super) fn classifier(link: Link) -> Self {
        Self { is_classifier: true, link, method: Method::Boosting }
    }

    pub(super) fn regressor(link: Link) -> Self {
        Self { is_classifier: false, link, method: Method::Boosting }
    }
}

/// From the header's `objective`, and the lines such as `[alpha: 0.9]` that follow the trees.
pub(super) fn of_lightgbm(objective: &str, tail: &str) -> Option<GbdtSettings> {
    let parameter = |name: &str| -> Option<f64> {
        let (_, rest) = tail.split_once(&format!("\n[{name}: "))?;
        rest.split_once(']')?.0.parse().ok()
    };
    let named = |objective| GbdtSettings::new().with_objective(objective);
    // With `sqrt` after its name, the loss is that of the target's root, which PML does not have.
    Some(match objective {
        "regression_l1" => named(Absolute),
        "huber" => named(Huber).with_huber_delta(parameter("alpha")?),
        "quantile" => named(Quantile).with_quantile(parameter("alpha")?),
        "poisson" => named(Poisson),
        "gamma" => named(Gamma),
        "tweedie" => named(Tweedie).with_tweedie_power(parameter("tweedie_variance_power")?),
        _ => return None,
    })
}

/// The numbers in one of XGBoost's parameters, which is a list or a single one.
fn numbers_in(parameter: &Value) -> Vec<f64> {
    let words = parameter.as_str().unwrap_or_default().split(['[', ']', '(', ')', ',']);
    // The shortest decimal of an `f32` is what the user wrote: 0.9, not 0.899999976.
    words.filter_map(|word| word.trim().parse::<f32>().ok()?.to_string().parse().ok()).collect()
}

/// From the learner's `objective`, in the order of its outputs.
pub(super) fn quantile_levels(objective: &Value) -> Vec<f64> {
    numbers_in(&objective["quantile_loss_param"]["quantile_alpha"])
}

/// From the learner's `objective`, for the output that has this `quantile`.
pub(super) fn of_xgboost(objective: &Value, quantile: Option<f64>) -> Option<GbdtSettings> {
    let parameter = |group: &str, name: &str| numbers_in(&objective[group][name]).pop();
    let named = |objective| GbdtSettings::new().with_objective(objective);
    Some(match objective["name"].as_str()? {
        "reg:absoluteerror" => named(Absolute),
        "reg:quantileerror" => named(Quantile).with_quantile(quantile?),
        "count:poisson" => named(Poisson),
        "reg:gamma" => named(Gamma),
        "reg:tweedie" => named(Tweedie)
            .with_tweedie_power(parameter("tweedie_regression_param", "tweedie_variance_power")?),
        _ => return None,
    })
}

/// From a loss function's name, and its parameters by theirs.
pub(super) fn of_catboost(loss: &str, parameters: &Value) -> Option<GbdtSettings> {
    let parameter = |name: &str| as_number(&parameters[name]);
    let named = |objective| GbdtSettings::new().with_objective(objective);
    Some(match loss {
        "MAE" => named(Absolute),
        "Huber" => named(Huber).with_huber_delta(parameter("delta")?),
        "Quantile" => named(Quantile).with_quantile(parameter("alpha").unwrap_or(0.5)),
        "Poisson" => named(Poisson),
        "Tweedie" => named(Tweedie).with_tweedie_power(parameter("variance_power")?),
        _ => return None,
    })
}

/// A forest with `objective` in its history, unless the parameter is outside PML's range.
pub(super) fn forest_with_objective(
    ensemble: Ensemble,
    task: Task,
    objective: Option<GbdtSettings>,
) -> Forest {
    let settings = objective.filter(|settings| settings.check().is_ok()).unwrap_or_default();
    Forest::new(
        ensemble,
        History::default().with_run(settings, Vec::new()).with_method(task.method),
    )
}
