//! Deciding what the target is.

use crate::labels::Labels;
use crate::settings::{PipelineSettings, Task};
use pml_frame::{Classes, Column, ColumnType, Dataset};
use pml_model::{Error, ErrorKind, OutputKind, Result, Target};

/// Whole numbers with up to this many values are taken for class labels.
const MAX_INTEGER_CLASSES: usize = 10;
/// Text with up to this many values is taken for class labels, however small the table.
const FEW_LABELS: usize = 20;
/// More values than this need [`MIN_ROWS_PER_LABEL`] on average, or they are likelier ids.
const MANY_LABELS: usize = 100;
const MIN_ROWS_PER_LABEL: usize = 5;

pub(super) struct TaskChoice {
    pub(super) task: Task,
    pub(super) reason: String,
}

impl TaskChoice {
    fn new(task: Task, reason: impl Into<String>) -> Self {
        Self { task, reason: reason.into() }
    }
}

/// The task that the settings name or imply, or else the one that suits the column `target`.
pub(super) fn choose_task(
    data: &Dataset,
    target: &str,
    settings: &PipelineSettings,
    regression_setting: Option<&str>,
) -> Result<TaskChoice> {
    if let Some((task, reason)) = settings.given_task() {
        return Ok(TaskChoice::new(task, reason));
    }
    if let Some(name) = regression_setting {
        let reason = format!("{name} was given, which only regression takes");
        return Ok(TaskChoice::new(Task::Regression, reason));
    }
    if let Some(name) = settings.classification_setting() {
        let reason = format!("{name} was given, which only classification takes");
        return Ok(TaskChoice::new(Task::Classification, reason));
    }
    let column = data.column(target)?;
    let inferred = match column.column_type() {
        ColumnType::Boolean => {
            Ok(TaskChoice::new(Task::Classification, "the target is true or false"))
        }
        ColumnType::Integer | ColumnType::Float => Ok(infer_from_numbers(column, data.rows())),
        ColumnType::Text => infer_from_text(column, data.rows()),
        other => {
            let message = format!("the target is of type {other}; set task to say how to read it");
            Err(Error::new(ErrorKind::Data, message))
        }
    };
    inferred.map_err(|error| data.locate(error.in_column(target)))
}

/// The labels of the column `target`.
pub(super) fn fit_labels(
    data: &Dataset,
    target: &str,
    task: Task,
    settings: &PipelineSettings,
) -> Result<Labels> {
    let mut labels = Labels {
        target: Some(target.into()),
        threshold: settings.threshold(),
        ..Labels::default()
    };
    if task == Task::Ranking {
        labels.other_kind = Some(OutputKind::Ranking);
        labels.query = settings.query();
    }
    if task == Task::Classification {
        let classes = Classes::fit(data, target)?;
        let count = classes.count();
        if count > Target::MAX_CLASSES {
            let message =
                format!("it has {count} classes, and the most is {}", Target::MAX_CLASSES);
            return Err(Error::new(ErrorKind::Limit, message).in_column(target));
        }
        if let Some(positive) = settings.positive() {
            let class = classes
                .index_of(positive.as_str())
                .map_err(|error| Error::new(ErrorKind::Setting, format!("positive: {error}")))?;
            // With more than two classes this makes the check below fail.
            labels.is_swapped = class == 0 || count > 2;
        }
        labels.classes = Some(classes);
    }
    labels.check()?;
    Ok(labels)
}

fn infer_from_numbers(column: &Column, rows: usize) -> TaskChoice {
    let mut numbers = column.values().filter_map(|value| value.number());
    if !numbers.all(|number| number.fract() == 0.0) {
        return TaskChoice::new(Task::Regression, "the target has fractions");
    }
    let values = column.distinct_count();
    if values <= 2 || (values <= MAX_INTEGER_CLASSES && values * 3 <= rows) {
        let reason = format!(
            "the target has only {values} whole values; set task to regression if they are amounts"
        );
        return TaskChoice::new(Task::Classification, reason);
    }
    let mut reason = format!("the target is a number with {values} distinct values");
    if values <= MANY_LABELS {
        reason += "; set task to classification if they are labels";
    }
    TaskChoice::new(Task::Regression, reason)
}

fn infer_from_text(column: &Column, rows: usize) -> Result<TaskChoice> {
    let texts = || column.values().filter_map(|value| value.text());
    let is_number = |text: &&str| text.trim().parse::<f64>().is_ok();
    let values = column.distinct_count();
    if values > FEW_LABELS
        && let Some(word) = texts().find(|text| !is_number(text))
        && texts().filter(is_number).count() * 10 > rows * 9
    {
        let message = format!(
            "the target is mostly numbers, but cells such as {word:?} make it text with {values} \
             classes; fix those cells, or set task to classification"
        );
        return Err(Error::new(ErrorKind::Data, message));
    }
    if looks_like_ids(values, rows) {
        let message = format!(
            "the target is text with {values} different values in {rows} rows, like an id; if \
             these really are classes, set task to classification"
        );
        return Err(Error::new(ErrorKind::Data, message));
    }
    Ok(TaskChoice::new(Task::Classification, "the target is text"))
}

/// Every class costs a tree a round and a score a row, and a few rows cannot teach it.
fn looks_like_ids(values: usize, rows: usize) -> bool {
    (values > FEW_LABELS && values * 2 > rows)
        || (values > MANY_LABELS && values * MIN_ROWS_PER_LABEL > rows)
}
