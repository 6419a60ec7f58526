//! Scoring tables and rows.

use super::{PmlPipeline, pipeline_of};
use crate::PmlBuffer;
use crate::arguments::{Text, copy_out};
use crate::columns::Columns;
use crate::dataset::{PmlDataset, dataset_of};
use crate::json::settings;
use crate::rows::{PmlRow, parse_rows};
use crate::status::{Outcome, PmlStatus, call, free, non_null, return_handle};
use crate::tensor::{PmlTensor, tensor_of};
use pml::frame::Tolerated;
use pml::{Error, ErrorKind, OutputKind, Pipeline, Predictions};
use serde::Serialize;

/// The predictions for some rows.
pub struct PmlPredictions {
    /// 0 for regression.
    class_count: usize,
    /// A number for each row, or its probabilities.
    numbers: Vec<f64>,
    classes: Vec<usize>,
    quantile_count: usize,
    quantiles: Vec<f64>,
    has_interval: bool,
    bounds: Vec<f64>,
    /// Whether each class is in each row's set.
    sets: Vec<bool>,
    kind: OutputKind,
    scored: Predictions,
}

impl PmlPredictions {
    fn new(pipeline: &Pipeline, scored: Predictions) -> Outcome<Self> {
        let class_count = pipeline.classes().map_or(0, |classes| classes.count());
        let has_interval = pipeline.interval().is_some();
        let mut sets = vec![false; if has_interval { scored.rows() * class_count } else { 0 }];
        for (members, prediction) in sets.chunks_mut(class_count.max(1)).zip(scored.iter()) {
            prediction.set().for_each(|class| members[class] = true);
        }
        let kind = pipeline.output_kind();
        let first_values = || scored.iter().map(|prediction| prediction.values()[0]);
        Ok(Self {
            class_count,
            quantile_count: pipeline.quantiles().len(),
            quantiles: scored
                .iter()
                .flat_map(|prediction| prediction.quantiles())
                .copied()
                .collect(),
            has_interval,
            bounds: scored
                .iter()
                .filter_map(|prediction| prediction.bounds())
                .flat_map(<[f64; 2]>::from)
                .collect(),
            sets,
            numbers: if class_count > 0 {
                scored.values().to_vec()?
            } else {
                first_values().collect()
            },
            classes: match kind {
                OutputKind::Clusters(_) => first_values().map(|cluster| cluster as usize).collect(),
                _ => scored.iter().filter_map(|prediction| prediction.class()).collect(),
            },
            kind,
            scored,
        })
    }

    fn of_rows(
        pipeline: &Pipeline,
        rows: impl ExactSizeIterator<Item: Serialize>,
    ) -> Outcome<Self> {
        Self::new(pipeline, pipeline.scorer().predict_all(rows)?)
    }
}

fn of_task(handle: Option<&PmlPredictions>, has_classes: bool) -> Outcome<&PmlPredictions> {
    let predictions = non_null(handle, "predictions")?;
    let message = match (predictions.class_count > 0, has_classes) {
        _ if matches!(predictions.kind, OutputKind::Targets(_) | OutputKind::Embedding(_)) => {
            "the model gives several values for each row; take them as a table"
        }
        (true, false) => "a classifier predicts classes and probabilities, not values",
        (false, true) => "a regression model has no classes or probabilities",
        _ => return Ok(predictions),
    };
    Err(Error::new(ErrorKind::Setting, message).into())
}

fn with_interval(handle: Option<&PmlPredictions>, has_classes: bool) -> Outcome<&PmlPredictions> {
    let predictions = non_null(handle, "predictions")?;
    let message = match (predictions.class_count > 0, has_classes) {
        _ if !predictions.has_interval => {
            "there is no interval; set one with pml_pipeline_with_options"
        }
        (true, false) => "a classifier has sets of classes, not bounds",
        (false, true) => "a regression model has bounds, not sets of classes",
        _ => return Ok(predictions),
    };
    Err(Error::new(ErrorKind::Setting, message).into())
}

/// Like pml_dataset_read, for rows to score: the needed columns, with the types of training, and
/// the target if it is there.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_read(
    pipeline: Option<&PmlPipeline>,
    path: Text,
    options: Text,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || {
        let pipeline = pipeline_of(pipeline)?;
        let options = settings(&options, "options")?;
        Ok(PmlDataset(pipeline.read_rows_with(path.path("path")?, &options)?))
    })
}

/// Scores a table. Columns are bound by name: others are passed over, and a missing one is an error.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_predict(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    out: Option<&mut *mut PmlPredictions>,
) -> PmlStatus {
    return_handle(out, || {
        let pipeline = pipeline_of(pipeline)?;
        PmlPredictions::new(pipeline, pipeline.predict(dataset_of(dataset)?)?)
    })
}

/// Scores one row on this thread, to the same bits as in a table. It must have every needed column.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_predict_row(
    pipeline: Option<&PmlPipeline>,
    row: Option<&PmlRow>,
    out: Option<&mut *mut PmlPredictions>,
) -> PmlStatus {
    return_handle(out, || {
        PmlPredictions::of_rows(pipeline_of(pipeline)?, [non_null(row, "row")?].iter())
    })
}

/// The same for each of a JSON array of objects. A string may spell a number or an ISO date, and
/// null or "" is a missing value.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_predict_rows(
    pipeline: Option<&PmlPipeline>,
    rows: Text,
    out: Option<&mut *mut PmlPredictions>,
) -> PmlStatus {
    return_handle(out, || {
        PmlPredictions::of_rows(pipeline_of(pipeline)?, parse_rows(&rows)?.iter())
    })
}

/// The same for rows that come by column, which spares their numbers the way through text. `numbers`
/// has doubles of shape (D, N), with NaN for a missing value, and `names` is a JSON array of D names.
/// `others` is a JSON object with an array of N cells for each other column.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_predict_columns(
    pipeline: Option<&PmlPipeline>,
    names: Text,
    numbers: Option<&PmlTensor>,
    others: Text,
    out: Option<&mut *mut PmlPredictions>,
) -> PmlStatus {
    return_handle(out, || {
        let columns = Columns::new(&names, tensor_of(numbers, "numbers")?, &others)?;
        PmlPredictions::of_rows(pipeline_of(pipeline)?, columns.rows())
    })
}

/// The number of rows, and of classes, which is 0 unless the model is a classifier.
#[unsafe(no_mangle)]
pub extern "C" fn pml_predictions_shape(
    predictions: Option<&PmlPredictions>,
    rows: Option<&mut usize>,
    classes: Option<&mut usize>,
) -> PmlStatus {
    call(|| {
        let PmlPredictions { class_count, numbers, .. } = non_null(predictions, "predictions")?;
        *non_null(rows, "rows")? = numbers.len() / class_count.max(&1);
        *non_null(classes, "classes")? = *class_count;
        Ok(())
    })
}

/// All that was predicted, as a table with the columns of `pml predict`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_predictions_table(
    predictions: Option<&PmlPredictions>,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || {
        Ok(PmlDataset(non_null(predictions, "predictions")?.scored.to_frame()?.into()))
    })
}

/// Copies each row's number: that of a regression, or its score in a ranking or as an anomaly. `capacity` counts the values that `out` has room for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_predictions_values(
    predictions: Option<&PmlPredictions>,
    out: *mut f64,
    capacity: usize,
) -> PmlStatus {
    // SAFETY: C vouches for room for `capacity` values.
    call(|| unsafe { copy_out(&of_task(predictions, false)?.numbers, out, capacity) })
}

/// Copies the index of each row's predicted class, which honours the setting `threshold`; or of its cluster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_predictions_classes(
    predictions: Option<&PmlPredictions>,
    out: *mut usize,
    capacity: usize,
) -> PmlStatus {
    let has_clusters = predictions.is_some_and(|own| matches!(own.kind, OutputKind::Clusters(_)));
    // SAFETY: C vouches for room for `capacity` values.
    call(|| unsafe { copy_out(&of_task(predictions, !has_clusters)?.classes, out, capacity) })
}

/// Copies each class's probability, a row at a time: rows times classes values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_predictions_probabilities(
    predictions: Option<&PmlPredictions>,
    out: *mut f64,
    capacity: usize,
) -> PmlStatus {
    // SAFETY: C vouches for room for `capacity` values.
    call(|| unsafe { copy_out(&of_task(predictions, true)?.numbers, out, capacity) })
}

/// How many values a row has: of `quantiles`, and of its `interval`, which is 2 bounds or a flag for
/// each class. Either is 0 if there are none.
#[unsafe(no_mangle)]
pub extern "C" fn pml_predictions_range_shape(
    predictions: Option<&PmlPredictions>,
    quantiles: Option<&mut usize>,
    interval: Option<&mut usize>,
) -> PmlStatus {
    call(|| {
        let own = non_null(predictions, "predictions")?;
        *non_null(quantiles, "quantiles")? = own.quantile_count;
        *non_null(interval, "interval")? =
            if own.has_interval { own.class_count.max(2) } else { 0 };
        Ok(())
    })
}

/// Copies each row's lower and upper bound, under the option `interval`: 2 times rows values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_predictions_bounds(
    predictions: Option<&PmlPredictions>,
    out: *mut f64,
    capacity: usize,
) -> PmlStatus {
    // SAFETY: C vouches for room for `capacity` values.
    call(|| unsafe { copy_out(&with_interval(predictions, false)?.bounds, out, capacity) })
}

/// Copies whether each class is in each row's set, under the option `interval`: rows times classes
/// values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_predictions_sets(
    predictions: Option<&PmlPredictions>,
    out: *mut bool,
    capacity: usize,
) -> PmlStatus {
    // SAFETY: C vouches for room for `capacity` values.
    call(|| unsafe { copy_out(&with_interval(predictions, true)?.sets, out, capacity) })
}

/// Copies each row's quantiles, ascending, for a model of several: rows times quantiles values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_predictions_quantiles(
    predictions: Option<&PmlPredictions>,
    out: *mut f64,
    capacity: usize,
) -> PmlStatus {
    call(|| {
        let own = non_null(predictions, "predictions")?;
        if own.quantile_count == 0 {
            let message = "the model was not trained with several quantiles";
            return Err(Error::new(ErrorKind::Setting, message).into());
        }
        // SAFETY: C vouches for room for `capacity` values.
        unsafe { copy_out(&own.quantiles, out, capacity) }
    })
}

/// A JSON array of what training had never seen: for each such `column`, the rows with an `unseen`
/// category, with `new_gaps`, and with a number that was `clipped`. Where they are not 0, it also
/// counts `out_of_range`, `other_unit`, `other_offset`, `unreadable` and `raw_durations`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_predictions_tolerated(
    predictions: Option<&PmlPredictions>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        PmlBuffer::json(&non_null(predictions, "predictions")?.scored.tolerated())
    })
}

/// The same in words: a JSON array with a warning for each such column, which quotes a cell.
#[unsafe(no_mangle)]
pub extern "C" fn pml_predictions_warnings(
    predictions: Option<&PmlPredictions>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let tolerated = non_null(predictions, "predictions")?.scored.tolerated();
        PmlBuffer::json(&tolerated.iter().map(Tolerated::to_string).collect::<Vec<_>>())
    })
}

/// The number of warnings, which is 0 if every cell was like those of training.
#[unsafe(no_mangle)]
pub extern "C" fn pml_predictions_warning_count(
    predictions: Option<&PmlPredictions>,
    count: Option<&mut usize>,
) -> PmlStatus {
    call(|| {
        *non_null(count, "count")? = non_null(predictions, "predictions")?.scored.tolerated().len();
        Ok(())
    })
}

/// Frees predictions.
#[unsafe(no_mangle)]
pub extern "C" fn pml_predictions_free(predictions: Option<Box<PmlPredictions>>) -> PmlStatus {
    free(predictions)
}
