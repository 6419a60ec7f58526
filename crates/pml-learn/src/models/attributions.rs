//! Each feature's contribution to each raw score: exact for trees and linear models, and approximate
//! for the other built-in models.

use super::blend::{Blend, BlendMember};
use super::foreign::ForeignEstimator;
use super::single::{exact_attributions, has_rough_probabilities, objective_of};
use crate::Estimator;
use pml_model::metrics::RegressionLoss::{Gamma, Poisson, Tweedie};
use pml_model::{Error, ErrorKind, OutputKind, Result, Samples};
use pml_tensor::Tensor;
use std::any::{Any, TypeId};

/// Row-major, of shape `[N, outputs, features + 1]`. The last of each is the base, and with it they add
/// up to the raw score.
///
/// A black box is explained against the `typical_row`. Without one it gets zeros, which are the means of
/// its scaled numbers.
pub(crate) fn attributions(
    estimator: &dyn Estimator,
    samples: &Samples,
    typical_row: &[f64],
) -> Result<Vec<f64>> {
    if let Some(blend) = Blend::of(estimator) {
        return of_blend(blend, samples);
    }
    if is_black_box(estimator) {
        let mut typical = typical_row.to_vec();
        typical.resize(samples.features(), 0.0);
        return along_two_orders(estimator, samples, &typical);
    }
    let Some(exact) = exact_attributions(estimator, samples) else {
        let kind = estimator.kind();
        let message = match estimator.output_kind() {
            OutputKind::Targets(_) => {
                "explain takes one target at a time; choose it with target".into()
            }
            OutputKind::Clusters(_) => {
                "clusters have no contributions; inspect describes each".into()
            }
            OutputKind::Embedding(_) => {
                "an embedding has no contributions; inspect gives its loadings".into()
            }
            _ => format!("explain needs a built-in model, and this one is a {kind:?}"),
        };
        return Err(Error::new(ErrorKind::Setting, message));
    };
    exact?.to_vec()
}

pub(crate) fn are_approximate(estimator: &dyn Estimator) -> bool {
    Blend::of(estimator).is_some() || is_black_box(estimator)
}

/// A foreign estimator may yet turn out to be a network.
pub(crate) fn needs_typical_row(estimator: &dyn Estimator) -> bool {
    is_black_box(estimator) || (estimator as &dyn Any).is::<ForeignEstimator>()
}

/// A built-in model that can be explained only through its predictions.
fn is_black_box(estimator: &dyn Estimator) -> bool {
    let types: &[TypeId] = &[
        #[cfg(feature = "nn")]
        TypeId::of::<super::Mlp>(),
        #[cfg(feature = "classic")]
        TypeId::of::<pml_classic::Neighbors>(),
        #[cfg(feature = "classic")]
        TypeId::of::<pml_classic::NaiveBayes>(),
        #[cfg(feature = "classic")]
        TypeId::of::<super::projected::Projected>(),
    ];
    types.contains(&(estimator as &dyn Any).type_id())
}

/// The weighted mean of the members' attributions. A mean of probabilities is no mean of their log odds,
/// so what is left over is shared out in proportion.
fn of_blend(blend: &Blend, samples: &Samples) -> Result<Vec<f64>> {
    let scores = raw_scores(blend, samples)?;
    let width = blend.features() + 1;
    let mut sums = vec![0.0; scores.len() * width];
    for member in &blend.members {
        let own = of_member(member, samples, &blend.typical_row)?;
        for (sums, own) in sums.chunks_mut(width).zip(own.chunks(member.features.len() + 1)) {
            for (place, value) in member.places().chain([width - 1]).zip(own) {
                sums[place] += member.weight * value;
            }
        }
    }
    for (row, score) in sums.chunks_mut(width).zip(scores) {
        let rest = score - row.iter().sum::<f64>();
        let (contributions, base) = row.split_at_mut(width - 1);
        match contributions.iter().map(|value| value.abs()).sum::<f64>() {
            0.0 => base[0] += rest,
            total => {
                contributions.iter_mut().for_each(|value| *value += rest * value.abs() / total)
            }
        }
    }
    Ok(sums)
}

/// On the scale of [`raw_scores`].
fn of_member(member: &BlendMember, samples: &Samples, typical_row: &[f64]) -> Result<Vec<f64>> {
    let estimator = &*member.estimator;
    let samples = member.select(samples)?;
    // A random forest's own are on the scale of its probabilities.
    let exact =
        (!has_rough_probabilities(estimator)).then(|| exact_attributions(estimator, &samples));
    let Some(exact) = exact.flatten() else {
        let typical: Vec<f64> = member.places().map(|place| typical_row[place]).collect();
        return along_two_orders(estimator, &samples, &typical);
    };
    let mut values: Vec<f64> = exact?.to_vec()?;
    let width = samples.features() + 1;
    if matches!(objective_of(estimator), Some(Poisson | Gamma | Tweedie(_))) {
        values.chunks_mut(width).for_each(undo_log_link);
    }
    let outputs = estimator.output_kind().raw_scores();
    if outputs > 1 {
        for row in values.chunks_mut(outputs * width) {
            for feature in 0..width {
                let mean = row[feature..].iter().step_by(width).sum::<f64>() / outputs as f64;
                row[feature..].iter_mut().step_by(width).for_each(|value| *value -= mean);
            }
        }
    }
    Ok(values)
}

/// Scales attributions of a logarithm to those of the number itself.
fn undo_log_link(row: &mut [f64]) {
    let (contributions, base) = row.split_at_mut(row.len() - 1);
    let total: f64 = contributions.iter().sum();
    base[0] = libm::exp(base[0]);
    let factor = base[0] * if total == 0.0 { 1.0 } else { libm::expm1(total) / total };
    contributions.iter_mut().for_each(|value| *value *= factor);
}

/// Shapley values by sampling: from the `typical` row, the features take their own values one after
/// another, once in their order and once in reverse. That is exact up to interactions of two.
fn along_two_orders(
    estimator: &dyn Estimator,
    samples: &Samples,
    typical: &[f64],
) -> Result<Vec<f64>> {
    let features = samples.features();
    let score = |columns: &[Tensor]| {
        let mixed = Samples::from_columns(columns.into())?
            .with_category_counts(samples.category_counts().into())?;
        raw_scores(estimator, &mixed)
    };
    let start: Vec<Tensor> =
        typical.iter().map(|&value| vec![value; samples.rows()].into()).collect();
    let base = score(&start)?;
    let mut values = vec![0.0; base.len() * (features + 1)];
    values.chunks_mut(features + 1).zip(&base).for_each(|(row, &base)| row[features] = base);
    for order in [(0..features).collect::<Vec<_>>(), (0..features).rev().collect()] {
        let mut columns = start.clone();
        let mut before = base.clone();
        for feature in order {
            columns[feature] = samples.columns()[feature].clone();
            let after = score(&columns)?;
            for ((row, after), before) in values.chunks_mut(features + 1).zip(&after).zip(before) {
                row[feature] += (after - before) / 2.0;
            }
            before = after;
        }
    }
    Ok(values)
}

/// The number, the log odds of two classes, or the logarithms of more less their mean.
fn raw_scores(estimator: &dyn Estimator, samples: &Samples) -> Result<Vec<f64>> {
    let mut values: Vec<f64> = estimator.predict(samples)?.to_vec()?;
    let OutputKind::Classes(classes) = estimator.output_kind() else { return Ok(values) };
    values.iter_mut().for_each(|value| *value = libm::log(value.max(f64::MIN_POSITIVE)));
    if classes == 2 {
        return Ok(values.chunks(2).map(|row| row[1] - row[0]).collect());
    }
    for row in values.chunks_mut(classes) {
        let mean = row.iter().sum::<f64>() / classes as f64;
        row.iter_mut().for_each(|value| *value -= mean);
    }
    Ok(values)
}
