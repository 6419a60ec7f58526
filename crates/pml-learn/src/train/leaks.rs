//! Noticing a column that gives the target away.

use pml_frame::Preprocessor;
use pml_model::TrainingData;
use pml_model::internal::column_view;
use pml_tensor::Rng;
use pml_tensor::internal::map;

const SAMPLE_ROWS: usize = 1000;
/// A feature leaks if it leaves less than this share of the error of a blind guess.
const LEAK: f64 = 0.02;
/// With fewer expected misses than this, a clean run may be luck.
const LEAST_EVIDENCE: f64 = 10.0;

/// Sorts a sample by each feature and guesses each row's target from its neighbour's.
pub(super) fn leak_warnings(preprocessor: &Preprocessor, data: &TrainingData) -> Vec<String> {
    let (targets, is_classes) = (data.target().values(), data.target().class_count().is_some());
    let rows = sample(targets, is_classes);
    let error = |a: usize, b: usize| match targets[a] - targets[b] {
        gap if is_classes => f64::from(gap != 0.0),
        gap => gap.abs(),
    };
    let total = |order: &[usize]| order.windows(2).map(|pair| error(pair[0], pair[1])).sum::<f64>();
    let blind = total(&rows);
    if (rows.windows(2).filter(|pair| error(pair[0], pair[1]) > 0.0).count() as f64)
        < LEAST_EVIDENCE
    {
        return Vec::new();
    }
    let (low, high) = rows.iter().fold((f64::MAX, f64::MIN), |(low, high), &row| {
        (low.min(targets[row]), high.max(targets[row]))
    });
    // Even a copy of the target errs where it steps from one value to the next.
    let unavoidable = data
        .target()
        .class_count()
        .map_or(high - low, |classes| classes as f64 - 1.0)
        .min(blind / 4.0);
    let features = preprocessor.features();
    let leaks = map(features.len() > 64, 0..features.len(), |feature| {
        let column = column_view(data.samples(), feature);
        let mut keyed: Vec<(f64, usize)> = rows.iter().map(|&row| (column.get(row), row)).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let allowed = if is_classes { LEAK } else { LEAK.sqrt() / 2.0 };
        total(&keyed.iter().map(|&(_, row)| row).collect::<Vec<_>>()) - unavoidable
            < allowed * blind
    });
    let mut fields: Vec<usize> =
        features.iter().zip(leaks).filter(|(_, leaks)| *leaks).map(|(f, _)| f.field()).collect();
    fields.dedup();
    let warning = |field: usize| {
        format!(
            "column {:?} alone nearly gives the target away; if it is not known at the time of \
             predicting, leave it out with the option drop",
            preprocessor.schema()[field].name()
        )
    };
    fields.into_iter().map(warning).collect()
}

/// Distinct rows in a random order. Classes get equal room, so that a rare one is not missed.
fn sample(targets: &[f64], is_classes: bool) -> Vec<usize> {
    let mut rng = Rng::new(0);
    let mut rows: Vec<usize> =
        (0..targets.len()).step_by(targets.len().div_ceil(100 * SAMPLE_ROWS)).collect();
    rng.shuffle(&mut rows);
    let mut taken = std::collections::BTreeMap::new();
    let has_room = |row: &usize| {
        let count = taken.entry(if is_classes { targets[*row] as usize } else { 0 }).or_insert(0);
        *count += 1;
        !is_classes || *count <= SAMPLE_ROWS / 2
    };
    let mut rows: Vec<usize> = rows.into_iter().filter(has_room).take(SAMPLE_ROWS).collect();
    rng.shuffle(&mut rows);
    rows
}
