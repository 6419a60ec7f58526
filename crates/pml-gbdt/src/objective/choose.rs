//! The loss that a run's settings and target call for.

use super::absolute::Absolute;
use super::custom::{Custom, Objective};
use super::gamma::Gamma;
use super::huber::Huber;
use super::lambdarank::LambdaRank;
use super::logistic::Logistic;
use super::loss::Loss;
use super::poisson::Poisson;
use super::quantile::Quantile;
use super::softmax::Softmax;
use super::squared::Squared;
use super::statistics::median_absolute_deviation;
use super::tweedie::Tweedie;
use crate::labels::Labels;
use crate::settings::{GbdtSettings, RegressionObjective};
use pml_model::internal::queries_of;
use pml_model::{Error, ErrorKind, OutputKind, Result};
use std::sync::Arc;

/// Fails if the setting `objective`, a `custom` one and the target do not go together.
pub(crate) fn choose_loss(
    settings: &GbdtSettings,
    custom: Option<&Arc<dyn Objective>>,
    labels: Labels<'_>,
) -> Result<Box<dyn Loss>> {
    let conflict = |message: &str| Err(Error::new(ErrorKind::Setting, message));
    let is_named = settings.objective().is_some();
    if let Some(queries) = queries_of(labels.target) {
        if is_named || custom.is_some() {
            return conflict("ranking has its own loss, and takes no objective");
        }
        return Ok(Box::new(LambdaRank::new(labels.target, queries)));
    }
    match (labels.output_kind(), custom) {
        (_, Some(_)) if is_named => conflict("give objective or your own Objective, not both"),
        (OutputKind::Classes(_), None) if is_named => {
            conflict("objective is for regression; leave it out, or set task to regression")
        }
        (OutputKind::Classes(3..), Some(_)) => {
            conflict("your own Objective can serve two classes at most")
        }
        (output_kind, Some(objective)) => {
            Ok(Box::new(Custom { objective: objective.clone(), output_kind }))
        }
        (OutputKind::Classes(classes @ 3..), None) => Ok(Box::new(Softmax { classes })),
        (OutputKind::Classes(_), None) => Ok(Box::new(Logistic)),
        (_, None) => Ok(built_in_regression_loss(settings, labels)),
    }
}

fn built_in_regression_loss(settings: &GbdtSettings, labels: Labels<'_>) -> Box<dyn Loss> {
    match settings.objective_or_default() {
        RegressionObjective::Squared => Box::new(Squared),
        RegressionObjective::Absolute => Box::new(Absolute),
        RegressionObjective::Quantile => {
            Box::new(Quantile { share: settings.quantile_or_default() })
        }
        RegressionObjective::Huber => {
            let delta = settings.huber_delta().unwrap_or_else(|| median_absolute_deviation(labels));
            Box::new(Huber { delta })
        }
        RegressionObjective::Poisson => Box::new(Poisson),
        RegressionObjective::Gamma => Box::new(Gamma),
        RegressionObjective::Tweedie => {
            Box::new(Tweedie { power: settings.tweedie_power_or_default() })
        }
    }
}
