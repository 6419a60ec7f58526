//! All that `pml eval` says of a pipeline on some rows.

use super::bootstrap::Bootstrap;
use super::scored::{Figures, Scored, calibration_error, find};
use super::segments::segments;
use crate::describe::scores_json;
use crate::{Costs, Evaluation, Pipeline};
use pml_frame::{Column, Dataset};
use pml_model::{Error, ErrorKind, OutputKind, Result};
use serde_json::{Map, Value, json};
use std::time::Instant;

const RESAMPLES: u64 = 200;

/// What [`Pipeline::evaluate_with`] works out besides the scores.
#[derive(Clone, Debug, Default)]
pub struct EvalOptions {
    costs: Option<Costs>,
    pub(super) by: Option<String>,
    target: Option<String>,
    pub(super) weight: Option<String>,
    pub(super) drop_missing_target: bool,
}

impl EvalOptions {
    /// Only the scores, with their intervals.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `cost`, `best_threshold` and `best_cost`, for two classes. Costs are totals over the rows.
    #[must_use]
    pub fn with_costs(self, costs: Costs) -> Self {
        Self { costs: Some(costs), ..self }
    }

    /// Adds the figures of the rows that share each value of `column`. With over 100 values, numbers
    /// and dates are cut into five ranges, and the rarer levels of text share one segment.
    #[must_use]
    pub fn with_by(self, column: impl Into<String>) -> Self {
        Self { by: Some(column.into()), ..self }
    }

    /// The column that holds the truth, if it is not the table's label or the one of training. For a model
    /// of several targets, it chooses one.
    #[must_use]
    pub fn with_target(self, column: impl Into<String>) -> Self {
        Self { target: Some(column.into()), ..self }
    }

    /// The column of row weights.
    #[must_use]
    pub fn with_weight(self, column: impl Into<String>) -> Self {
        Self { weight: Some(column.into()), ..self }
    }

    /// Whether to leave out the rows that have no target, which are otherwise an error.
    #[must_use]
    pub fn with_drop_missing_target(self, drop_missing_target: bool) -> Self {
        Self { drop_missing_target, ..self }
    }

    pub(super) fn target<'a>(&'a self, pipeline: &'a Pipeline) -> Option<&'a str> {
        self.target.as_deref().or(pipeline.target())
    }

    /// The pipeline of the one of several targets that was asked for.
    pub(super) fn chosen_target(&self, pipeline: &Pipeline) -> Result<Option<Pipeline>> {
        let name = self.target.as_deref().filter(|_| !pipeline.targets().is_empty());
        name.map(|name| pipeline.for_target(name)).transpose()
    }

    /// The rows of `data` that count, with their target and their weights.
    pub(crate) fn label(&self, mut data: Dataset, pipeline: &Pipeline) -> Result<Dataset> {
        if let Some(target) = &self.target {
            data = data.with_label(target)?;
        }
        if self.drop_missing_target {
            data = data.drop_missing_target(pipeline.target_in(&data)?)?;
        }
        match &self.weight {
            Some(name) => data.with_weight_column(name),
            None => Ok(data),
        }
    }
}

/// A score or another figure of an [`EvalReport`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// Its key in JSON, such as `rmse`, `mape` or `best_threshold`.
    pub name: &'static str,
    /// Its value on these rows.
    pub value: f64,
    /// Its 95% bootstrap interval. Costs, the calibration error and segments have none.
    pub interval: Option<(f64, f64)>,
}

/// The rows that share a value of a column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Segment {
    /// The value, or a range of values.
    pub name: String,
    /// How many rows have it.
    pub rows: usize,
    /// The figures that have a meaning on them.
    pub figures: Vec<Figure>,
}

/// A pipeline's scores on some rows, with their uncertainty.
#[derive(Clone, Debug)]
pub struct EvalReport {
    pipeline: Pipeline,
    scores: Evaluation,
    figures: Vec<Figure>,
    by: Option<String>,
    segments: Vec<Segment>,
    /// Those of reading and of the cells.
    pub(super) warnings: Vec<String>,
    baseline_warnings: Vec<String>,
    targets: Vec<EvalReport>,
    predict_seconds: f64,
}

impl Pipeline {
    /// [Evaluates](Self::evaluate) in depth: with intervals on the scores, percentage errors or the
    /// calibration error, the coverage and width of ranges, and what `options` ask for. Several
    /// targets are each scored on the rows that have them.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate); also on costs without two classes, or an absent column.
    pub fn evaluate_with(&self, data: &Dataset, options: &EvalOptions) -> Result<EvalReport> {
        if let Some(own) = options.chosen_target(self)? {
            return own.evaluate_with(data, options);
        }
        self.check_costs(options)?;
        if !self.targets().is_empty() {
            return self.evaluate_targets(data, options);
        }
        let data = &options.label(data.clone(), self)?;
        let by = options.by.as_deref().map(|name| data.column(name)).transpose()?;
        let start = Instant::now();
        let predictions = self.predict(data)?;
        let seconds = start.elapsed().as_secs_f64();
        let warnings = predictions.tolerated().iter().map(ToString::to_string).collect();
        if self.labels.has_one_target() {
            let scored = Scored::new(&predictions, data, self.target_in(data)?)?;
            return self.report_on(&scored, by, options, warnings, seconds);
        }
        if by.is_some() {
            return Err(self.labels.lacks_one_target("by"));
        }
        let report = EvalReport::of_scores(self, self.evaluate_unsupervised(data, &predictions)?);
        Ok(EvalReport { warnings, predict_seconds: seconds, ..report })
    }

    fn evaluate_targets(&self, data: &Dataset, options: &EvalOptions) -> Result<EvalReport> {
        let scores = Evaluation { rows: data.rows(), scores: Vec::new(), confusion: None };
        let mut report = EvalReport::of_scores(self, scores);
        for name in self.targets().iter().filter_map(Self::target) {
            if data.drop_missing_target(name)?.rows() == 0 {
                report
                    .baseline_warnings
                    .push(format!("target {name:?} is missing in every row, so it has no scores"));
                continue;
            }
            let own = self.evaluate_with(
                data,
                &options.clone().with_target(name).with_drop_missing_target(true),
            )?;
            report.predict_seconds += own.predict_seconds;
            let new: Vec<String> =
                own.warnings.iter().filter(|own| !report.warnings.contains(own)).cloned().collect();
            report.warnings.extend(new);
            report
                .baseline_warnings
                .extend(own.baseline_warnings.iter().map(|own| format!("target {name:?}: {own}")));
            report.targets.push(own);
        }
        Ok(report)
    }

    pub(super) fn check_costs(&self, options: &EvalOptions) -> Result<()> {
        if options.costs.is_none() || self.labels.is_binary() {
            return Ok(());
        }
        if !self.labels.has_one_target() {
            return Err(self.labels.lacks_one_target("cost"));
        }
        let kind = if self.labels.other_kind.is_some() { "is a ranker" } else { "is a regression" };
        let model = self.classes().map_or(kind.into(), |own| format!("has {}", own.count()));
        let message = format!("cost needs a model of two classes, and this one {model}");
        Err(Error::new(ErrorKind::Setting, message))
    }

    pub(super) fn report_on(
        &self,
        scored: &Scored,
        by: Option<&Column>,
        options: &EvalOptions,
        warnings: Vec<String>,
        predict_seconds: f64,
    ) -> Result<EvalReport> {
        let constant_guess =
            self.constant_guess_of(&scored.truth.target, scored.truth.weights.as_deref())?;
        let scores = scored.evaluation()?;
        let bootstrap = Bootstrap::new(&[scored], RESAMPLES)?;
        let mut figures = all_figures(scored, options.costs)?;
        for figure in &mut figures {
            figure.interval =
                bootstrap.interval(figure.value, |models| find(&models[0], figure.name));
        }
        let segment = |(name, rows): (String, Vec<usize>)| {
            Ok(Segment {
                name,
                rows: rows.len(),
                figures: all_figures(&scored.take(&rows)?, options.costs)?,
            })
        };
        Ok(EvalReport {
            pipeline: self.clone(),
            figures,
            by: by.map(|column| column.name().into()),
            segments: by.into_iter().flat_map(segments).map(segment).collect::<Result<_>>()?,
            warnings,
            baseline_warnings: Vec::from_iter(self.baseline_warning(&scores, &constant_guess)),
            targets: Vec::new(),
            scores,
            predict_seconds,
        })
    }
}

fn all_figures(scored: &Scored, costs: Option<Costs>) -> Result<Vec<Figure>> {
    let mut figures = scored.figures()?;
    if scored.labels.classes.is_some() {
        let ranking = scored.ranking();
        figures.push(("calibration_error", calibration_error(&ranking, scored.rows())));
        if let Some(costs) = costs {
            figures.push(("cost", costs.at(&ranking, scored.labels.threshold_or_default())));
            if let Some((threshold, cost)) = costs.best(&ranking) {
                figures.extend([("best_threshold", threshold), ("best_cost", cost)]);
            }
        }
    }
    Ok(without_intervals(figures))
}

pub(super) fn without_intervals(figures: Figures) -> Vec<Figure> {
    let finite = figures.into_iter().filter(|(_, value)| value.is_finite());
    finite.map(|(name, value)| Figure { name, value, interval: None }).collect()
}

pub(super) fn figures_json(figures: &[Figure]) -> Map<String, Value> {
    figures.iter().map(|figure| (figure.name.into(), figure.value.into())).collect()
}

impl EvalReport {
    /// With no figure but the `scores`, and no interval.
    fn of_scores(pipeline: &Pipeline, scores: Evaluation) -> Self {
        Self {
            pipeline: pipeline.clone(),
            figures: without_intervals(
                scores.scores().map(|(metric, score)| (metric.name(), score)).collect(),
            ),
            scores,
            by: None,
            segments: Vec::new(),
            warnings: Vec::new(),
            baseline_warnings: Vec::new(),
            targets: Vec::new(),
            predict_seconds: 0.0,
        }
    }

    /// The pipeline that was scored.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// For a model of several targets, the report on each that some row has. Empty for other models.
    pub fn targets(&self) -> &[Self] {
        &self.targets
    }

    /// What [`Pipeline::evaluate`] gives.
    pub fn scores(&self) -> &Evaluation {
        &self.scores
    }

    /// Every figure that has a meaning on these rows, the model's own loss first.
    pub fn figures(&self) -> &[Figure] {
        &self.figures
    }

    /// The value of the figure of this name.
    pub fn figure(&self, name: &str) -> Option<f64> {
        self.figures.iter().find(|figure| figure.name == name).map(|figure| figure.value)
    }

    /// Those of [`EvalOptions::with_by`], in the order of their values.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// What reading files tolerated, cells unlike those of training, and scores no better than a constant's. Show these.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().chain(&self.baseline_warnings).map(String::as_str)
    }

    /// The object that `pml eval --json` prints. `docs/cli.md` lists its keys.
    pub fn to_json(&self) -> String {
        self.to_value().to_string()
    }

    fn to_value(&self) -> Value {
        let mut object = scores_json(&self.scores, Some(&self.pipeline));
        if self.pipeline.output_kind() == OutputKind::Number {
            object.extend(["mape", "wape"].map(|name| (name.into(), Value::Null)));
        }
        object.extend(figures_json(&self.figures));
        let intervals =
            self.figures.iter().filter_map(|figure| Some((figure.name, json!(figure.interval?))));
        object.insert("intervals".into(), Value::from_iter(intervals));
        object.insert("warnings".into(), self.baseline_warnings.clone().into());
        object.insert("predict_seconds".into(), self.predict_seconds.into());
        object.extend(self.pipeline.positive().map(|label| ("positive".into(), json!(label))));
        if let Some(by) = &self.by {
            let segment = |segment: &Segment| {
                let mut own = figures_json(&segment.figures);
                own.insert("segment".into(), segment.name.clone().into());
                own.insert("rows".into(), segment.rows.into());
                own
            };
            object.insert("by".into(), by.clone().into());
            object.insert("segments".into(), self.segments.iter().map(segment).collect());
        }
        if !self.pipeline.targets().is_empty() {
            let named = self
                .targets
                .iter()
                .filter_map(|own| Some((own.pipeline.target()?, own.to_value())));
            object.insert("targets".into(), named.collect());
        }
        object.into()
    }
}
