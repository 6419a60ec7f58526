//! What a pipeline and its scores say about themselves, as JSON and in words.

#[cfg(feature = "linear")]
pub use crate::inspect::coefficients::Coefficients;
use crate::inspect::findings::Findings;
use crate::models::are_approximate;
use crate::text::{objective, score, some_of};
use crate::{CrossValidation, Evaluation, Metric, Pipeline, Task, TuningTrial};
use pml_frame::{ColumnSummary, Dataset, Note, Role};
use serde_json::{Map, Value, json};

impl Pipeline {
    /// A JSON object of the task, the columns, and what training chose and found. It is what
    /// `pml inspect --json` prints, and `docs/cli.md` lists its keys.
    pub fn describe(&self) -> String {
        model_json(self).to_string()
    }
}

fn task(pipeline: &Pipeline) -> &'static str {
    Task::of(pipeline.output_kind()).map_or("multi_target", Task::name)
}

/// For two classes, the precision, the recall and the confusion counts.
pub fn confusion_figures(evaluation: &Evaluation) -> Vec<(&'static str, Value)> {
    let Some(counts) = evaluation.confusion() else { return Vec::new() };
    vec![
        ("precision", counts.precision().into()),
        ("recall", counts.recall().into()),
        ("true_positives", counts.true_positives().into()),
        ("false_positives", counts.false_positives().into()),
        ("false_negatives", counts.false_negatives().into()),
        ("true_negatives", counts.true_negatives().into()),
    ]
}

/// The precision and the recall if one of two classes is so rare that accuracy says little, or if
/// there is a threshold.
pub fn rare_class_figures(
    pipeline: &Pipeline,
    evaluation: &Evaluation,
) -> Vec<(&'static str, Option<f64>)> {
    let Some(counts) = evaluation.confusion() else { return Vec::new() };
    let positives = counts.true_positives() + counts.false_negatives();
    let is_rare =
        positives.min(counts.true_negatives() + counts.false_positives()) * 5 < evaluation.rows();
    if !is_rare && pipeline.threshold().is_none() {
        return Vec::new();
    }
    vec![("precision", counts.precision()), ("recall", counts.recall())]
}

/// The scores, with `rows`. Those of `pipeline` that have no meaning on these rows are null; without
/// a pipeline they are left out.
pub fn scores_json(evaluation: &Evaluation, pipeline: Option<&Pipeline>) -> Map<String, Value> {
    let mut object = Map::from_iter([("rows".into(), evaluation.rows().into())]);
    for metric in pipeline.map(|pipeline| pipeline.labels.metrics()).unwrap_or_default() {
        object.insert(metric.name().into(), Value::Null);
    }
    for (metric, score) in evaluation.scores() {
        object.insert(metric.name().into(), score.into());
    }
    for (name, figure) in confusion_figures(evaluation) {
        if pipeline.is_some() || !figure.is_null() {
            object.insert(name.into(), figure);
        }
    }
    object
}

/// The levels of the quantiles in [`column_json`].
const QUANTILE_LEVELS: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];
/// How many levels [`column_json`] lists.
const COMMONEST_LEVELS: usize = 5;

/// What `pml inspect --json` says of a table.
pub fn table_json(data: &Dataset) -> Value {
    let texts = |notes: &[Note]| Vec::from_iter(notes.iter().map(ToString::to_string));
    json!({
        "rows": data.rows(),
        "columns": Vec::from_iter(data.frame().summaries().iter().map(column_json)),
        "guesses": texts(data.report().guesses()),
        "warnings": texts(data.report().warnings()),
    })
}

/// The same of one column.
pub fn column_json(column: &ColumnSummary<'_>) -> Value {
    let mut object = json!({
        "name": column.name(),
        "type": column.column_type().name(),
        "nulls": column.null_count(),
        "min": column.min(),
        "max": column.max(),
    });
    for (level, value) in QUANTILE_LEVELS.iter().zip(column.quantiles(&QUANTILE_LEVELS)) {
        object["quantiles"][level.to_string()] = json!(value);
    }
    let levels = column.commonest(COMMONEST_LEVELS);
    if !levels.is_empty() {
        object["commonest"] =
            levels.iter().map(|(level, rows)| json!({ "level": level, "rows": rows })).collect();
    }
    object
}

/// A score over the folds of a cross-validation.
pub struct FoldScore {
    /// Which score it is.
    pub metric: Metric,
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub deviation: f64,
}

/// Each score that has a meaning over the folds.
pub fn fold_scores(folds: &CrossValidation) -> Vec<FoldScore> {
    let fullest = folds.folds().iter().max_by_key(|fold| fold.scores().count());
    let over_folds = |(metric, _)| {
        Some(FoldScore { metric, mean: folds.mean(metric)?, deviation: folds.deviation(metric)? })
    };
    fullest.into_iter().flat_map(Evaluation::scores).filter_map(over_folds).collect()
}

/// The [scores](scores_json) of each fold, and the `mean` and `std` of each score.
pub fn cross_validation_json(folds: &CrossValidation, pipeline: Option<&Pipeline>) -> Value {
    let each: Vec<_> = folds.folds().iter().map(|fold| scores_json(fold, pipeline)).collect();
    let mut object = json!({ "folds": each });
    for FoldScore { metric, mean, deviation } in fold_scores(folds) {
        object[metric.name()] = json!({ "mean": mean, "std": deviation });
    }
    object
}

/// One of the `trials` of `pml tune --json`.
pub fn trial_json(trial: &TuningTrial) -> Value {
    let settings: Value = trial.settings_json().parse().unwrap_or_default();
    json!({ "settings": settings, "loss": trial.loss(), "pruned": trial.is_pruned() })
}

/// What [`Pipeline::describe`] gives.
pub fn model_json(pipeline: &Pipeline) -> Value {
    let summary = pipeline.summary();
    let validation = summary.validation().map(|validation| {
        let mut object = Value::from(scores_json(validation.scores(), Some(pipeline)));
        object["source"] = validation.source().into();
        object["before_refit"] = validation.is_before_refit().into();
        object["constant_guess"] = scores_json(validation.constant_guess(), Some(pipeline)).into();
        object
    });
    let columns = pipeline.schema().iter().map(
        |field| json!({ "name": field.name(), "type": field.column_type(), "role": field.role() }),
    );
    let mut object = json!({
        "rows": summary.rows(),
        "features": pipeline.schema().iter().filter(|field| field.role() != Role::Ignored).count(),
        "encoded_features": pipeline.preprocessor().features().len(),
        "columns": columns.collect::<Vec<_>>(),
        "task": task(pipeline),
        "target": pipeline.target(),
        "classes": pipeline.classes().map(|classes| classes.labels().values().collect::<Vec<_>>()),
        "positive": pipeline.positive(),
        "threshold": pipeline.threshold(),
        "settings": summary.settings_json().parse::<Value>().unwrap_or_default(),
        "trees": null,
        "leaves": null,
        "validation": validation,
        "choices": summary.choices(),
        "warnings": summary.warnings(),
    });
    if !pipeline.quantiles().is_empty() {
        object["quantiles"] = pipeline.quantiles().into();
    }
    if let Some(query) = pipeline.query() {
        object["query"] = query.into();
    }
    for own in pipeline.targets() {
        object["targets"][own.target().unwrap_or_default()] = model_json(own);
    }
    for (key, value) in Findings::of(pipeline).keys {
        object[key] = value;
    }
    if are_approximate(pipeline.estimator()) {
        object["approximate_explanations"] = true.into();
    }
    #[cfg(feature = "linear")]
    if let Some(coefficients) = Coefficients::of(pipeline) {
        coefficients.add_to(&mut object);
    }
    #[cfg(feature = "gbdt")]
    let object = with_trees(object, pipeline);
    object
}

#[cfg(feature = "gbdt")]
fn with_trees(mut object: Value, pipeline: &Pipeline) -> Value {
    use pml_gbdt::Importance;
    let Some(forest) = pipeline.forest() else { return object };
    object["trees"] = forest.trees().into();
    object["leaves"] = forest.leaves().into();
    if let Some(root) = crate::inspect::rules::RuleNode::of(pipeline) {
        object["rules"] = root.lines().into();
    }
    let gains = pipeline.importance(Importance::Gain).unwrap_or_default();
    let splits = pipeline.importance(Importance::Splits).unwrap_or_default();
    for (at, (gain, splits)) in gains.into_iter().zip(splits).enumerate() {
        object["columns"][at]["gain"] = gain.into();
        object["columns"][at]["splits"] = (splits as u64).into();
    }
    object
}

/// What a model is and how it was trained, as lines with a heading. An empty heading continues the
/// line above.
pub fn model_facts(pipeline: &Pipeline) -> Vec<(&'static str, String)> {
    let summary = pipeline.summary();
    let mut facts = task_facts(pipeline);
    if summary.rows() > 0 {
        facts.push(("Rows", summary.rows().to_string()));
    }
    let roles = [
        ("Numbers", Role::Number),
        ("Categories", Role::Category),
        ("Dates", Role::Date),
        ("Text", Role::Text),
        ("Ignored", Role::Ignored),
    ];
    for (heading, role) in roles {
        let fields = pipeline.schema().iter().filter(|field| field.role() == role);
        let names = some_of(fields.map(|field| field.name()));
        if !names.is_empty() {
            facts.push((heading, names));
        }
    }
    for (at, choice) in summary.choices().iter().enumerate() {
        facts.push((if at == 0 { "Chosen" } else { "" }, choice.clone()));
    }
    #[cfg(feature = "gbdt")]
    if let Some(forest) = pipeline.forest() {
        facts.push((
            "Model",
            format!("{} trees with {} leaves in all", forest.trees(), forest.leaves()),
        ));
    }
    facts.extend(Findings::of(pipeline).facts);
    for (at, own) in pipeline.targets().iter().enumerate() {
        facts.push((if at == 0 { "Targets" } else { "" }, target_in_words(own)));
    }
    if let Some(validation) = summary.validation() {
        let when =
            if validation.is_before_refit() { ", from before the refit on all rows" } else { "" };
        let rows = validation.scores().rows();
        facts.push(("Validation", format!("{rows} rows, {}{when}", validation.source())));
    }
    facts
}

/// One of several targets, with its loss on held-out rows.
fn target_in_words(pipeline: &Pipeline) -> String {
    let summary = pipeline.summary();
    let mut words = format!(
        "{}: {} on {} rows",
        pipeline.target().unwrap_or_default(),
        task(pipeline),
        summary.rows()
    );
    if let Some(validation) = summary.validation()
        && let Some((metric, found)) = validation.scores().scores().next()
    {
        words += &format!("; validation {metric} {}", score(metric, found));
        if let Some(guessed) = validation.constant_guess().score(metric) {
            words += &format!(", constant guess {}", score(metric, guessed));
        }
    }
    words
}

fn task_facts(pipeline: &Pipeline) -> Vec<(&'static str, String)> {
    let mut name = match pipeline.targets().len() {
        0 => task(pipeline).to_owned(),
        count => format!("{count} targets"),
    };
    name.extend(pipeline.target().map(|target| format!(" of {target}")));
    name.extend(pipeline.query().map(|query| format!(" within each {query}")));
    let reason = pipeline.summary().task_reason();
    let mut facts = vec![("Task", format!("{name} ({reason})"))];
    if !pipeline.quantiles().is_empty() {
        facts.push(("Objective", format!("quantiles {}", some_of(pipeline.quantiles()))));
    } else if let Some(objective) = objective(pipeline.objective()) {
        facts.push(("Objective", objective));
    }
    if let Some(classes) = pipeline.classes() {
        let mut line = some_of(classes.names());
        if let Some(label) = pipeline.positive() {
            line += &format!("; {label} is positive");
        }
        if let Some(threshold) = pipeline.threshold() {
            line += &format!(" from {threshold}");
        }
        facts.push(("Classes", line));
    }
    facts
}

/// What `pml inspect --json` says of a safetensors file.
#[cfg(feature = "store")]
pub fn tensors_json(file: &pml_store::TensorFile) -> Value {
    let tensors = file.tensors().map(|info| {
        json!({ "name": info.name(), "dtype": info.dtype_name(), "shape": info.shape(), "bytes": info.byte_len() })
    });
    json!({ "tensors": Value::from_iter(tensors), "metadata": file.metadata() })
}
