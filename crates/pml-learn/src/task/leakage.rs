//! Noticing a column that makes a validation score too good: one that gives the target away, or a
//! date along which the target trends.
//!
//! Both checks sort a sample by a feature, and guess each row's target from its neighbour's:
//! a nearest-neighbour model of that one feature.

use super::data::{LabeledData, Prepared};
use super::spec::TaskSpec;
use crate::Summary;
use pml_frame::internal::copies;
use pml_frame::{Dataset, Feature, Preprocessor, Role, SplitBy};
use pml_model::internal::column_view;
use pml_model::{OutputKind, TrainingData};
use pml_tensor::Rng;
use pml_tensor::internal::parallel;
use std::collections::{BTreeMap, BTreeSet};

const SAMPLE_ROWS: usize = 1000;
/// A feature leaks if it leaves less than this share of the error of a blind guess.
const MAX_LEAK_ERROR: f64 = 0.02;
/// With fewer expected misses than this, a clean run may be luck.
const MIN_EXPECTED_MISSES: f64 = 10.0;
/// The target trends if the neighbour in time leaves less than this share of the error of the
/// constant guess.
const MAX_TREND_ERROR: f64 = 0.7;

/// What the transformers and the data have to say. `prepared` was made from the training `rows`.
pub(crate) fn data_summary(spec: &TaskSpec, rows: &LabeledData, prepared: &Prepared) -> Summary {
    let mut warnings = prepared.warnings.clone();
    warnings.extend(leakage_warnings(spec, rows, prepared));
    Summary { choices: prepared.notes.clone(), warnings, ..Summary::default() }
}

fn leakage_warnings(spec: &TaskSpec, rows: &LabeledData, prepared: &Prepared) -> Vec<String> {
    let preprocessor = &prepared.preprocessor;
    let name = |field: usize| preprocessor.schema()[field].name();
    let sample = Sample::new(&prepared.training, copies(&rows.data));
    let trending = sample.trending_fields(preprocessor, &rows.data);
    let leak_warning = |field: usize| {
        format!(
            "column {:?} alone nearly gives the target away; if it is not known at the time of \
             predicting, leave it out with the option drop",
            name(field)
        )
    };
    let trend_warning = |&field: &usize| {
        format!(
            "the target trends along the dates in column {:?}, so a score on rows held out at \
             random flatters a forecast; to predict later rows, give that column to the option \
             valid_by_time of the preset auto",
            name(field)
        )
    };
    let is_random = prepared.validation.is_none()
        && matches!(spec.split_by(), SplitBy::Random | SplitBy::Stratified(_));
    let leaking = sample.leaking_fields(preprocessor).into_iter();
    let leaks = leaking.filter(|field| !trending.contains(field)).map(leak_warning);
    leaks.chain(trending.first().filter(|_| is_random).map(trend_warning)).collect()
}

/// Some of the training rows, in a random order.
struct Sample<'a> {
    data: &'a TrainingData,
    rows: Vec<usize>,
}

impl<'a> Sample<'a> {
    /// Takes one copy of a repeated row, which would otherwise be its own neighbour. Classes get
    /// equal room, so that a rare one is not missed.
    fn new(data: &'a TrainingData, copies: Option<&[u32]>) -> Self {
        let targets = data.target().values();
        let is_classification = matches!(data.target().output_kind(), OutputKind::Classes(_));
        let mut rng = Rng::new(0);
        let mut rows: Vec<usize> =
            (0..targets.len()).step_by(targets.len().div_ceil(100 * SAMPLE_ROWS)).collect();
        rng.shuffle(&mut rows);
        let mut seen = BTreeSet::new();
        let is_new = |row: &usize| copies.is_none_or(|copies| seen.insert(copies[*row]));
        let mut taken = BTreeMap::new();
        let has_room = |row: &usize| {
            let count = taken
                .entry(if is_classification { targets[*row] as usize } else { 0 })
                .or_insert(0);
            *count += 1;
            !is_classification || *count <= SAMPLE_ROWS / 2
        };
        let mut rows: Vec<usize> =
            rows.into_iter().filter(is_new).filter(has_room).take(SAMPLE_ROWS).collect();
        rng.shuffle(&mut rows);
        Self { data, rows }
    }

    fn is_classification(&self) -> bool {
        matches!(self.data.target().output_kind(), OutputKind::Classes(_))
    }

    /// The error of guessing the target of row `a` for row `b`.
    fn error(&self, a: usize, b: usize) -> f64 {
        let targets = self.data.target().values();
        let difference = targets[a] - targets[b];
        if self.is_classification() { f64::from(difference != 0.0) } else { difference.abs() }
    }

    /// The total error of guessing each row from the one before it in `order`.
    fn neighbour_error(&self, order: &[usize]) -> f64 {
        order.windows(2).map(|pair| self.error(pair[0], pair[1])).sum()
    }

    fn sorted_by(&self, feature: usize) -> Vec<usize> {
        let column = column_view(self.data.samples(), feature);
        let mut keyed: Vec<(f64, usize)> =
            self.rows.iter().map(|&row| (column.get(row), row)).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        keyed.into_iter().map(|(_, row)| row).collect()
    }

    /// The total error of going through the targets in their own order.
    fn target_span(&self) -> f64 {
        let target = self.data.target();
        if let OutputKind::Classes(classes) = target.output_kind() {
            return classes as f64 - 1.0;
        }
        let values = || self.rows.iter().map(|&row| target.values()[row]);
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    }

    /// The fields with a feature that nearly gives the target away.
    fn leaking_fields(&self, preprocessor: &Preprocessor) -> Vec<usize> {
        let misses = self.rows.windows(2).filter(|pair| self.error(pair[0], pair[1]) > 0.0);
        if (misses.count() as f64) < MIN_EXPECTED_MISSES {
            return Vec::new();
        }
        let blind = self.neighbour_error(&self.rows);
        // Even a copy of the target errs where it steps from one value to the next.
        let unavoidable = self.target_span().min(blind / 4.0);
        let allowed =
            if self.is_classification() { MAX_LEAK_ERROR } else { MAX_LEAK_ERROR.sqrt() / 2.0 };
        let features = preprocessor.features();
        let leaks = parallel::map(features.len() > 64, 0..features.len(), |feature| {
            self.neighbour_error(&self.sorted_by(feature)) - unavoidable < allowed * blind
        });
        let mut fields: Vec<usize> = features
            .iter()
            .zip(leaks)
            .filter(|(_, leaks)| *leaks)
            .map(|(feature, _)| feature.field())
            .collect();
        fields.dedup();
        fields
    }

    /// The date fields along which the target trends.
    fn trending_fields(&self, preprocessor: &Preprocessor, table: &Dataset) -> Vec<usize> {
        let trending = |(at, feature): (usize, &Feature)| {
            let field = &preprocessor.schema()[feature.field()];
            // The feature that has the column's own name is the time itself, and not a part of it.
            if field.role() != Role::Date || feature.name() != field.name() {
                return None;
            }
            // A date that is missing for one class is a leak, and no trend.
            let column = table.column(field.name()).ok()?;
            let mut order = self.sorted_by(at);
            order.retain(|&row| column.get(row).is_some_and(|cell| !cell.is_missing()));
            self.trends(&order).then_some(feature.field())
        };
        preprocessor.features().iter().enumerate().filter_map(trending).collect()
    }

    /// Whether the neighbours in `order` are a much better guess than the best constant.
    fn trends(&self, order: &[usize]) -> bool {
        let Some(typical) = self.typical_row(order) else { return false };
        let errors = order.iter().map(|&row| self.error(typical, row));
        let misses = errors.clone().filter(|&error| error > 0.0).count();
        // Few rows may line up by luck.
        let allowed = MAX_TREND_ERROR.min(1.0 - 4.0 / (order.len() as f64).sqrt());
        misses as f64 >= MIN_EXPECTED_MISSES
            && self.neighbour_error(order) < allowed * errors.sum::<f64>()
    }

    /// One of `rows` with their commonest class or their median target.
    fn typical_row(&self, rows: &[usize]) -> Option<usize> {
        let targets = self.data.target().values();
        let mut rows = rows.to_vec();
        rows.sort_by(|&a, &b| targets[a].total_cmp(&targets[b]));
        if self.is_classification() {
            let classes = rows.chunk_by(|&a, &b| targets[a] == targets[b]);
            return classes.max_by_key(|class| class.len()).map(|class| class[0]);
        }
        rows.get(rows.len() / 2).copied()
    }
}
