//! Deciding what the target is.

use super::{PipelineSettings, Task};
use crate::pipeline::Labels;
use pml_frame::{Classes, ColumnType, Dataset};
use pml_model::{Error, ErrorKind, Result, Target};

/// Whole numbers with up to this many values are taken for class labels.
const FEW_VALUES: usize = 10;
/// Text with up to this many values is taken for class labels, however small the table.
const FEW_LABELS: usize = 20;
/// More values than this need [`MIN_ROWS_PER_LABEL`] on average, or they are likelier ids.
const MANY_LABELS: usize = 100;
const MIN_ROWS_PER_LABEL: usize = 5;

/// The labels of the column `target`, with why it has that task.
pub(super) fn choose_labels(
    data: &Dataset,
    target: &str,
    settings: &PipelineSettings,
    has_regression_objective: bool,
) -> Result<(Labels, String)> {
    let (task, reason) = match settings.task() {
        Some(task) => (task, "as asked".into()),
        None if has_regression_objective => {
            (Task::Regression, "the objective is for numbers".into())
        }
        None if settings.names_classes() => {
            (Task::Classification, "the settings speak of classes".into())
        }
        None => guess(data, target)?,
    };
    let mut labels = Labels {
        target: Some(target.into()),
        threshold: settings.threshold(),
        ..Labels::default()
    };
    if task == Task::Classification {
        let classes = Classes::fit(data, target)?;
        if classes.count() > Target::MAX_CLASSES {
            let message = format!(
                "it has {} classes, and the most is {}",
                classes.count(),
                Target::MAX_CLASSES
            );
            return Err(Error::new(ErrorKind::Limit, message).in_column(target));
        }
        if let Some(positive) = settings.positive() {
            let class = classes.index_of(positive.as_str());
            let class = class
                .map_err(|error| Error::new(ErrorKind::Setting, format!("positive: {error}")))?;
            labels.is_swapped = class == 0 || classes.count() > 2;
        }
        labels.classes = Some(classes);
    }
    labels.check()?;
    Ok((labels, reason))
}

fn guess(data: &Dataset, target: &str) -> Result<(Task, String)> {
    let column = data.column(target)?;
    let refuse =
        |message: String| Err(data.locate(Error::new(ErrorKind::Data, message).in_column(target)));
    let distinct = || column.distinct_count();
    Ok(match column.column_type() {
        ColumnType::Boolean => (Task::Classification, "the target is true or false".into()),
        ColumnType::Integer | ColumnType::Float => {
            let is_whole = column
                .values()
                .filter_map(|value| value.number())
                .all(|number| number.fract() == 0.0);
            match if is_whole { distinct() } else { usize::MAX } {
                usize::MAX => (Task::Regression, "the target has fractions".into()),
                values if values <= 2 || (values <= FEW_VALUES && values * 3 <= data.rows()) => (
                    Task::Classification,
                    format!(
                        "the target has only {values} whole values; set task to regression if they are amounts"
                    ),
                ),
                values => (
                    Task::Regression,
                    format!(
                        "the target has {values} different numbers; set task to classification if they are labels"
                    ),
                ),
            }
        }
        ColumnType::Text => {
            let texts = || column.values().filter_map(|value| value.text());
            let is_number = |text: &&str| text.trim().parse::<f64>().is_ok();
            let odd = texts()
                .find(|text| !is_number(text))
                .filter(|_| texts().filter(is_number).count() * 10 > data.rows() * 9);
            match (distinct(), odd) {
                (values, Some(odd)) if values > FEW_LABELS => {
                    return refuse(format!(
                        "the target is mostly numbers, but cells such as {odd:?} make it text with \
                         {values} classes; fix those cells, or set task to classification"
                    ));
                }
                (values, _) if looks_like_ids(values, data.rows()) => {
                    return refuse(format!(
                        "the target is text with {values} different values in {} rows, like an id; \
                         if these really are classes, set task to classification",
                        data.rows()
                    ));
                }
                _ => (Task::Classification, "the target is text".into()),
            }
        }
        other => {
            return refuse(format!(
                "the target is of type {other}; set task to say how to read it"
            ));
        }
    })
}

/// Every class costs a tree a round and a score a row, and a few rows cannot teach it.
fn looks_like_ids(values: usize, rows: usize) -> bool {
    (values > FEW_LABELS && values * 2 > rows)
        || (values > MANY_LABELS && values * MIN_ROWS_PER_LABEL > rows)
}
