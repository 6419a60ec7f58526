//! The preset `best`: every family searches on shared folds, and the candidates are blended by their
//! out-of-fold predictions. Each is kept as the mean of its folds' models, which is bagging.
//! A stacker may then correct the blend where its members disagree.

mod contender;
mod judge;
mod search;
#[cfg(feature = "gbdt")]
mod stacking;

use super::blend::greedy_counts;
use super::clock::Clock;
use super::driver::Trained;
use super::out_of_fold::OutOfFold;
use super::run::Run;
use super::shared_folds::SharedFolds;
use crate::Summary;
use crate::families::{Families, ModelKind};
use crate::models::{Blend, BlendMember, Stacker};
use crate::profile::typical_value;
use crate::task::LabeledData;
use contender::{Contender, Trial};
use judge::Judge;
use pml_frame::Preprocessor;
use pml_frame::internal::merge;
use pml_model::Result;
use pml_tensor::Tensor;
use search::{Entry, Search};

/// Weights are whole numbers of this many parts.
const ENSEMBLE_SIZE: usize = 20;
/// More members would add to the size of the model, and hardly to its accuracy.
const MAX_MEMBERS: usize = 8;

/// A trial with a part in the blend.
struct Chosen<'a> {
    kind: ModelKind,
    contender: &'a dyn Contender,
    trial: Trial,
    weight: f64,
}

/// `None` if the table has no rows to spare, so that it is left to `auto`.
pub(crate) fn train_best(
    run: Run<'_>,
    families: &Families,
    table: &LabeledData,
    clock: Clock,
) -> Result<Option<Trained>> {
    let Some(folds) = SharedFolds::new(run, table)? else { return Ok(None) };
    let kinds = kinds_to_search(run, families, table.data.rows());
    let given = families.entry(kinds[0]).map(|family| family.settings.regression_setting());
    let judge = Judge { run, folds: &folds, has_given_objective: given.flatten().is_some() };
    let search = Search { run, families, table, folds: &folds, clock };
    let mut entries = search.run(&kinds, |contender, trial| {
        let weights = contender.validation_weights();
        let loss = judge.loss(&*trial.estimator, &trial.predictions, weights.as_deref())?;
        Ok(raised(loss, trial.optimism))
    })?;

    let mut summary = summary_of(&entries);
    let tried: usize = entries.iter().map(|entry| entry.tried).sum();
    if tried == 1 && clock.is_past(Some(search.end())) {
        let warning =
            "there was time for one candidate at most, so the model may be poor; raise time_budget";
        summary.warnings.push(warning.into());
    }
    let mut chosen = choose(&mut entries, &judge)?;
    describe(&chosen, &mut summary);
    let blended = weighted_sum(chosen.iter().map(|own| (own.weight, &own.trial.predictions[..])));
    #[cfg(feature = "gbdt")]
    let stacked = match stacking::is_allowed(families, &kinds, &judge) {
        true => stacking::train(&blended, &chosen, &judge, clock)?,
        false => None,
    };
    #[cfg(not(feature = "gbdt"))]
    let stacked: Option<(Stacker, Vec<f64>)> = None;
    let (stacker, corrected) = stacked.unzip();
    if stacker.is_some() {
        summary
            .choices
            .push("a stacker, which corrects the blend where its members disagree".into());
    }
    let mut out_of_fold = OutOfFold::new(folds.source.clone(), folds.refits);
    out_of_fold.push(&folds.truth, &Tensor::from(corrected.unwrap_or(blended)))?;
    if folds.refits {
        let count = chosen.len();
        for (at, own) in chosen.iter_mut().enumerate() {
            let seconds = clock.until(1.0).map(|left| (left / (count - at) as f64).max(1e-3));
            let monitor = clock.monitor(run.monitor, [at, count], None);
            own.trial.estimator = own.contender.refit(own.trial.index, seconds, &monitor)?;
        }
    }
    let (preprocessor, blend) = assemble(chosen, stacker, &judge)?;
    Ok(Some(Trained {
        preprocessor,
        estimator: Box::new(blend),
        summary,
        out_of_fold: Some(out_of_fold),
    }))
}

/// All that take part in `best`, unless the user named a model or gave settings that are one model's.
fn kinds_to_search(run: Run<'_>, families: &Families, rows: usize) -> Vec<ModelKind> {
    let settings = &run.spec.settings;
    if settings.model().is_some() || families.has_any_setting() {
        return vec![settings.model_or_default()];
    }
    let searched = families
        .entries()
        .into_iter()
        .filter(|family| family.info.search_candidates > 0 && rows <= family.info.search_max_rows);
    searched.map(|family| family.kind).collect()
}

/// What the data has to say, and how much was tried.
fn summary_of(entries: &[Entry]) -> Summary {
    let first = entries.iter().find_map(|entry| entry.contender.as_ref());
    let mut summary = first.map(|contender| contender.data_summary().clone()).unwrap_or_default();
    let counts: Vec<String> =
        entries.iter().map(|entry| format!("{} {}", entry.tried, entry.kind.name())).collect();
    summary.choices.push(format!("a blend, from these candidates: {}", counts.join(", ")));
    summary
}

/// The trials that greedy ensemble selection gives a weight, family by family.
fn choose<'a>(entries: &'a mut [Entry], judge: &Judge<'_>) -> Result<Vec<Chosen<'a>>> {
    let mut all = Vec::new();
    for Entry { kind, contender, trials, .. } in entries {
        let Some(contender) = contender.as_deref() else { continue };
        all.extend(trials.drain(..).map(|(_, trial)| Chosen {
            kind: *kind,
            contender,
            trial,
            weight: 0.0,
        }));
    }
    let weights = all[0].contender.validation_weights();
    let trials: Vec<&Trial> = all.iter().map(|own| &own.trial).collect();
    let values = Vec::from_iter(trials.iter().map(|trial| judge.judged_values(&trial.predictions)));
    let counts = greedy_counts(trials.len(), ENSEMBLE_SIZE, true, |counts| {
        let total = counts.iter().sum::<usize>() as f64;
        let members = || (0..counts.len()).filter(|&at| counts[at] > 0);
        if members().count() > MAX_MEMBERS {
            return Ok(None);
        }
        let share = |at: usize| counts[at] as f64 / total;
        let mean = weighted_sum(members().map(|at| (share(at), &values[at][..])));
        let optimism = members().map(|at| share(at) * trials[at].optimism).sum();
        let loss = judge.loss_of_values(&*trials[0].estimator, &mean, weights.as_deref())?;
        Ok(Some(raised(loss, optimism)))
    })?;
    all.iter_mut()
        .zip(counts)
        .for_each(|(own, count)| own.weight = count as f64 / ENSEMBLE_SIZE as f64);
    all.retain(|own| own.weight > 0.0);
    Ok(all)
}

/// `loss` made worse by a `share` of itself.
fn raised(loss: f64, share: f64) -> f64 {
    loss * (1.0 + share.copysign(loss))
}

fn weighted_sum<'a>(parts: impl Iterator<Item = (f64, &'a [f64])>) -> Vec<f64> {
    let mut sums = Vec::new();
    for (weight, values) in parts {
        sums.resize(values.len(), 0.0);
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
    }
    sums
}

fn describe(chosen: &[Chosen<'_>], summary: &mut Summary) {
    let mut blend = Vec::new();
    for Chosen { kind, trial, weight, .. } in chosen {
        let own = &trial.summary;
        // A family gives each fold's model a line with its share, and one stands for all.
        let shared = own.choices.iter().find_map(|line| Some(line.split_once("% ")?.1));
        let words = shared.or(own.choices.last().map(String::as_str)).unwrap_or_default();
        summary.choices.push(format!("{:.0}% {}: {words}", 100.0 * weight, kind.name()));
        let mut settings = own.settings.clone();
        settings.retain(|name, _| {
            !["blend", "refit", "members", "time_budget"].contains(&name.as_str())
        });
        settings.extend([("model".into(), kind.name().into()), ("share".into(), (*weight).into())]);
        blend.push(settings);
    }
    summary.settings.insert("blend".into(), blend.into());
}

/// One preprocessor with the features of every family that is `chosen`, and the blend behind it.
fn assemble(
    chosen: Vec<Chosen<'_>>,
    stacker: Option<Stacker>,
    judge: &Judge<'_>,
) -> Result<(Preprocessor, Blend)> {
    let mut families: Vec<(ModelKind, &dyn Contender)> =
        chosen.iter().map(|own| (own.kind, own.contender)).collect();
    families.dedup_by_key(|(kind, _)| *kind);
    let parts: Vec<&Preprocessor> =
        families.iter().map(|(_, own)| &own.prepared().preprocessor).collect();
    let (preprocessor, places) = merge(&parts, &judge.run.spec.components)?;
    let mut typical_row = vec![0.0; preprocessor.features().len()];
    for ((_, contender), places) in families.iter().zip(&places) {
        for (feature, &place) in places.iter().enumerate() {
            typical_row[place] = typical_value(contender.prepared().training.samples(), feature);
        }
    }
    let member = |own: Chosen<'_>| {
        let family = families.iter().position(|(kind, _)| *kind == own.kind).expect("it is listed");
        let features = places[family].iter().map(|&place| place as i32).collect();
        BlendMember { weight: own.weight, features, estimator: own.trial.estimator }
    };
    Ok((
        preprocessor,
        Blend {
            members: chosen.into_iter().map(member).collect(),
            typical_row,
            has_given_objective: judge.has_given_objective,
            stacker,
        },
    ))
}
