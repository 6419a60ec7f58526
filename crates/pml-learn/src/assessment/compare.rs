//! Models side by side on the same rows.

use super::bootstrap::Bootstrap;
use super::eval_report::{figures_json, without_intervals};
use super::scored::{Figures, Scored, find};
use crate::text::{number, some_of};
use crate::{Figure, Pipeline};
use pml_frame::Dataset;
use pml_model::{Error, ErrorKind, Result};
use serde::Serialize;
use serde_json::{Value, json};
use std::time::Instant;

const RESAMPLES: u64 = 400;
const HIGHER_IS_BETTER: [&str; 9] =
    ["ndcg", "map", "mrr", "accuracy", "auc", "average_precision", "r2", "precision", "recall"];
/// These take a parameter from the objective, so unlike models do not share them.
const BY_OBJECTIVE: [&str; 4] = ["pinball_loss", "huber_loss", "tweedie_deviance", "pinball"];
/// Neither more nor less of these is better.
const WITHOUT_DIRECTION: [&str; 2] = ["coverage", "width"];

/// Several pipelines' scores on the same rows, and how surely each differs from the first.
#[derive(Clone, Debug)]
pub struct Comparison {
    rows: usize,
    models: Vec<ComparedModel>,
    differences: Vec<Difference>,
    warnings: Vec<String>,
}

/// One model of a [`Comparison`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ComparedModel {
    /// The name that it was given.
    pub name: String,
    /// The scores that all the models have.
    pub figures: Vec<Figure>,
    /// Its saved size.
    pub bytes: usize,
    /// How long it took to score the rows.
    pub predict_seconds: f64,
}

/// A score of one model less that of the first.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The name of that model.
    pub model: String,
    /// The name of the first.
    pub baseline: String,
    /// The name of the score.
    pub metric: &'static str,
    /// The difference on these rows.
    pub difference: f64,
    /// The lower end of its 95% paired bootstrap interval. There is none with too few rows.
    pub low: Option<f64>,
    /// The upper end.
    pub high: Option<f64>,
}

impl Difference {
    /// Whether the model is better than the first, or `None` if chance could explain the difference.
    pub fn is_better(&self) -> Option<bool> {
        let is_clear = self.low? > 0.0 || self.high? < 0.0;
        is_clear.then(|| (self.difference > 0.0) == HIGHER_IS_BETTER.contains(&self.metric))
    }
}

impl Comparison {
    /// Scores each of the named `models` on `data`, whose target is found as in [`Pipeline::evaluate`].
    ///
    /// # Errors
    /// As [`Pipeline::evaluate`]; also with under two models, or if they differ in their target, task or
    /// classes.
    pub fn new(models: &[(&str, &Pipeline)], data: &Dataset) -> Result<Self> {
        check_comparable(models)?;
        let with_target =
            models.iter().find(|(_, own)| own.target().is_some()).unwrap_or(&models[0]);
        let target = with_target.1.target_in(data)?;
        let mut warnings = Vec::new();
        let mut scored = Vec::new();
        let mut compared = Vec::new();
        for &(name, pipeline) in models {
            let start = Instant::now();
            let predictions = pipeline.predict(data).map_err(|error| error.context(name))?;
            let predict_seconds = start.elapsed().as_secs_f64();
            warnings.extend(predictions.tolerated().iter().map(|own| format!("{name}: {own}")));
            scored.push(Scored::new(&predictions, data, target)?);
            let bytes = pipeline.to_bytes()?.len();
            compared.push(ComparedModel {
                name: name.into(),
                figures: Vec::new(),
                bytes,
                predict_seconds,
            });
        }

        let figures = shared_figures(&scored)?;
        let bootstrap = Bootstrap::new(&Vec::from_iter(&scored), RESAMPLES)?;
        let mut differences = Vec::new();
        for at in 1..models.len() {
            for &(metric, _) in &figures[0] {
                let of = |figures: &[Figures]| {
                    Some(find(&figures[at], metric)? - find(&figures[0], metric)?)
                };
                let Some(difference) = of(&figures) else { continue };
                let (low, high) = bootstrap.interval(difference, of).unzip();
                let [model, baseline] = [at, 0].map(|at| models[at].0.to_owned());
                differences.push(Difference { model, baseline, metric, difference, low, high });
            }
        }
        for (model, figures) in compared.iter_mut().zip(figures) {
            model.figures = without_intervals(figures);
        }
        Ok(Self { rows: data.rows(), models: compared, differences, warnings })
    }

    /// The models, as they were given.
    pub fn models(&self) -> &[ComparedModel] {
        &self.models
    }

    /// For each model after the first, a difference in each score, the loss first.
    pub fn differences(&self) -> &[Difference] {
        &self.differences
    }

    /// Cells unlike those that a model was trained on. Show these.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A sentence for each model after the first, which goes by the loss.
    pub fn verdict(&self) -> String {
        let loss = self.differences.first().map(|first| first.metric);
        let sentence = |own: &Difference| {
            let Difference { model, baseline, metric, .. } = own;
            let size = number(own.difference.abs());
            let way = if own.difference > 0.0 { "higher" } else { "lower" };
            match own.is_better() {
                Some(true) => {
                    format!("{model} is better than {baseline}: its {metric} is {size} {way}.")
                }
                Some(false) => {
                    format!("{model} is worse than {baseline}: its {metric} is {size} {way}.")
                }
                None => format!(
                    "These {} rows show no clear difference in {metric} between {model} and {baseline}.",
                    self.rows
                ),
            }
        };
        let by_loss = self.differences.iter().filter(|own| Some(own.metric) == loss);
        by_loss.map(sentence).collect::<Vec<_>>().join("\n")
    }

    /// The object that `pml compare --json` prints. `docs/cli.md` lists its keys.
    pub fn to_json(&self) -> String {
        let model = |model: &ComparedModel| {
            let mut object = Value::from(figures_json(&model.figures));
            object["path"] = model.name.clone().into();
            object["bytes"] = model.bytes.into();
            object["predict_seconds"] = model.predict_seconds.into();
            object
        };
        let object = json!({
            "rows": self.rows,
            "models": Value::from_iter(self.models.iter().map(model)),
            "differences": self.differences,
            "verdict": self.verdict(),
            "warnings": self.warnings,
        });
        object.to_string()
    }
}

/// Fails unless there are several `models`, and all predict the same thing.
pub(crate) fn check_comparable(models: &[(&str, &Pipeline)]) -> Result<()> {
    let refuse = |message: String| Err(Error::new(ErrorKind::Setting, message));
    if models.len() < 2 {
        return refuse("a comparison needs two models or more".into());
    }
    if let Some((name, own)) = models.iter().find(|(_, own)| !own.labels.has_one_target()) {
        return Err(own.labels.lacks_one_target("a comparison").context(name));
    }
    // An imported model does not know its target.
    let targets = models.iter().filter_map(|(name, pipeline)| Some((name, pipeline.target()?)));
    let mut pairs = targets.clone().zip(targets.skip(1));
    if let Some(((one, target), (other, other_target))) = pairs.find(|(a, b)| a.1 != b.1) {
        return refuse(format!(
            "{one} predicts {target:?} and {other} predicts {other_target:?}; compare models of one target"
        ));
    }
    let (first_name, first) = models[0];
    let task = |pipeline: &Pipeline| {
        let classes =
            pipeline.classes().map(|classes| classes.names().map(String::from).collect::<Vec<_>>());
        (classes, pipeline.labels.is_swapped, pipeline.output_kind())
    };
    match models.iter().find(|(_, own)| task(own) != task(first)) {
        Some((name, own)) => refuse(format!(
            "{first_name} predicts {} and {name} predicts {}; compare models of one task",
            task_in_words(first),
            task_in_words(own)
        )),
        None => Ok(()),
    }
}

fn task_in_words(pipeline: &Pipeline) -> String {
    let Some(classes) = pipeline.classes() else {
        return if pipeline.labels.other_kind.is_some() { "a ranking" } else { "numbers" }.into();
    };
    let positive = pipeline.positive().map(|label| format!(" (with {label} as positive)"));
    format!("the classes {}{}", some_of(classes.names()), positive.unwrap_or_default())
}

/// Each model's figures, without those that another lacks or means otherwise.
fn shared_figures(scored: &[Scored]) -> Result<Vec<Figures>> {
    let all = scored.iter().map(Scored::figures).collect::<Result<Vec<_>>>()?;
    let first = &scored[0].labels;
    let are_alike = scored.iter().all(|own| {
        own.labels.objective == first.objective && own.labels.quantiles == first.quantiles
    });
    let mut names: Vec<&'static str> = all[0].iter().map(|&(name, _)| name).collect();
    names.retain(|name| {
        all.iter().all(|own| find(own, name).is_some())
            && (are_alike || !BY_OBJECTIVE.contains(name))
            && !WITHOUT_DIRECTION.contains(name)
    });
    let shared =
        |own: &Figures| names.iter().filter_map(|&name| Some((name, find(own, name)?))).collect();
    Ok(all.iter().map(shared).collect())
}
