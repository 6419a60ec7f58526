//! What a pipeline gives back.

use crate::labels::Labels;
use pml_frame::{Column, DataFrame, Tolerated, Value};
use pml_model::{OutputKind, Result};
use pml_tensor::Tensor;
use std::sync::Arc;

/// The predictions for a table, a row for each of its rows.
#[derive(Clone, Debug)]
pub struct Predictions {
    pub(crate) labels: Arc<Labels>,
    values: Tensor,
    /// Each row's quantiles, and then its bounds.
    ranges: Vec<f64>,
    tolerated: Vec<Tolerated>,
}

/// The prediction for one row.
#[derive(Clone, Copy, Debug)]
pub struct Prediction<'a> {
    pub(super) labels: &'a Labels,
    pub(super) values: &'a [f64],
    pub(crate) ranges: &'a [f64],
    pub(super) tolerated: &'a [Tolerated],
}

impl<'a> Prediction<'a> {
    /// The predicted number, the label with the type that it had in training, or the index of the cluster.
    /// Of several targets or components, it is the first.
    pub fn value(&self) -> Value<'a> {
        match &self.labels.classes {
            Some(classes) => {
                classes.label(self.labels.choose(self.values)).unwrap_or(Value::Missing)
            }
            None if matches!(self.labels.output_kind(), OutputKind::Clusters(_)) => {
                Value::Integer(self.values[0] as i64)
            }
            None => {
                self.targets().next().map_or(Value::Float(self.values[0]), |first| first.value())
            }
        }
    }

    /// All its numbers, as the pipeline's [`OutputKind`] lists them: a cluster and the distance to it, say,
    /// or the components of an embedding.
    pub fn values(&self) -> &'a [f64] {
        self.values
    }

    /// The prediction for each of the [`Pipeline::targets`](super::Pipeline::targets).
    pub fn targets(&self) -> impl Iterator<Item = Self> + use<'a> {
        let mut rest = self.values;
        self.labels.targets.iter().filter_map(move |labels| {
            Some(Self {
                labels,
                values: rest.split_off(..labels.width())?,
                ranges: &[],
                tolerated: &[],
            })
        })
    }

    /// The index of the predicted class, or `None` for regression.
    pub fn class(&self) -> Option<usize> {
        self.labels.classes.is_some().then(|| self.labels.choose(self.values))
    }

    /// Each class's probability, in the order of [`Pipeline::classes`](super::Pipeline::classes).
    /// Empty for regression.
    pub fn probabilities(&self) -> &'a [f64] {
        if self.labels.classes.is_some() { self.values } else { &[] }
    }

    /// The lower and upper bound of a regressor [`with_interval`](super::Pipeline::with_interval).
    pub fn bounds(&self) -> Option<(f64, f64)> {
        match self.ranges[self.labels.quantiles.len()..] {
            [lower, upper] => Some((lower, upper)),
            _ => None,
        }
    }

    /// The indices of the classes that a classifier [`with_interval`](super::Pipeline::with_interval)
    /// cannot rule out, ascending. The predicted one is always among them. Empty for other models.
    pub fn set(&self) -> impl Iterator<Item = usize> + use<'a> {
        let Self { labels, values, .. } = *self;
        let predicted = labels.interval.and_then(|_| self.class());
        let count = if predicted.is_some() { values.len() } else { 0 };
        (0..count).filter(move |&class| {
            Some(class) == predicted || values[class] >= labels.min_set_probability
        })
    }

    /// The value of each of the [`Pipeline::quantiles`](super::Pipeline::quantiles).
    pub fn quantiles(&self) -> &'a [f64] {
        &self.ranges[..self.labels.quantiles.len()]
    }

    /// What training had never seen in a row that was scored alone. For a table's rows it is
    /// empty: see [`Predictions::tolerated`].
    pub fn tolerated(&self) -> &'a [Tolerated] {
        self.tolerated
    }
}

impl Predictions {
    /// From `[N, width]` values in the estimator's order of classes.
    pub(crate) fn new(
        labels: Arc<Labels>,
        mut values: Tensor,
        ranges: Vec<f64>,
        tolerated: Vec<Tolerated>,
    ) -> Result<Self> {
        labels.reorder(values.as_mut_slice()?);
        Ok(Self { labels, values, ranges, tolerated })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.shape()[0]
    }

    /// The prediction for `row`, counted from 0.
    pub fn get(&self, row: usize) -> Option<Prediction<'_>> {
        (row < self.rows()).then(|| self.row(row))
    }

    /// Each row's prediction.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Prediction<'_>> {
        (0..self.rows()).map(|row| self.row(row))
    }

    fn row(&self, row: usize) -> Prediction<'_> {
        let width = self.labels.width();
        let range_width = self.labels.range_width();
        Prediction {
            ranges: &self.ranges[row * range_width..][..range_width],
            labels: &self.labels,
            values: &self.flat()[row * width..][..width],
            tolerated: &[],
        }
    }

    /// `f64` of shape `[N, 1]` for regression, or `[N, classes]` with each class's probability. For other
    /// models a row is what [`Prediction::values`] gives.
    pub fn values(&self) -> &Tensor {
        &self.values
    }

    /// For each column that had any, the counts of unseen categories and of new missing values.
    pub fn tolerated(&self) -> &[Tolerated] {
        &self.tolerated
    }

    /// The column `prediction`, then `p_LABEL` for each class or `q_LEVEL` for each quantile.
    ///
    /// An interval adds `lower` and `upper`, or for classes `set`: their labels with `|` between
    /// them, and with `\` before a `|` or `\` inside one.
    ///
    /// Clustering adds `distance`, and anomaly `outlier`. An embedding has only `component_1` and so on.
    /// Several targets each have `prediction_TARGET`, and `p_TARGET_LABEL` for their classes.
    ///
    /// # Errors
    /// If two classes would give columns of the same name.
    pub fn to_frame(&self) -> Result<DataFrame> {
        let numbers = |at: usize| self.iter().map(move |row| row.values[at]);
        let floats = |name: &str, at: usize| Column::floats(name, Vec::from_iter(numbers(at)));
        DataFrame::new(match self.labels.output_kind() {
            OutputKind::Clusters(_) => {
                vec![
                    Column::integers("prediction", numbers(0).map(|at| at as i64)),
                    floats("distance", 1),
                ]
            }
            OutputKind::Anomaly => {
                vec![
                    floats("prediction", 0),
                    Column::booleans("outlier", numbers(1).map(|flag| flag == 1.0)),
                ]
            }
            OutputKind::Embedding(count) => {
                (0..count).map(|at| floats(&format!("component_{}", at + 1), at)).collect()
            }
            OutputKind::Targets(_) => self.columns_of_targets()?,
            _ => self.columns("")?,
        })
    }

    fn columns_of_targets(&self) -> Result<Vec<Column>> {
        let mut columns = Vec::new();
        let mut first = 0;
        for labels in &self.labels.targets {
            let own = self.iter().flat_map(|row| &row.values[first..first + labels.width()]);
            let values =
                Tensor::from_vec::<f64>(own.copied().collect(), &[self.rows(), labels.width()])?;
            let own =
                Self { labels: labels.clone(), values, ranges: Vec::new(), tolerated: Vec::new() };
            columns.extend(
                own.columns(&format!("_{}", labels.target.as_deref().unwrap_or_default()))?,
            );
            first += labels.width();
        }
        Ok(columns)
    }

    /// Those of one target, with `tag` after the first word of their names.
    fn columns(&self, tag: &str) -> Result<Vec<Column>> {
        let prediction = &format!("prediction{tag}");
        let Some(classes) = &self.labels.classes else {
            let mut columns = vec![Column::floats(prediction, self.flat())];
            let quantiles = self.labels.quantiles.iter().map(|level| format!("q_{level}"));
            let names = quantiles.chain(["lower".into(), "upper".into()]);
            for (at, name) in names.take(self.labels.range_width()).enumerate() {
                let values: Vec<f64> = self.iter().map(|row| row.ranges[at]).collect();
                columns.push(Column::floats(&name, values));
            }
            return Ok(columns);
        };
        let chosen: Vec<u32> =
            self.iter().map(|row| self.labels.choose(row.values) as u32).collect();
        let mut columns = vec![classes.decode(prediction, &chosen)?];
        for (class, name) in classes.names().enumerate() {
            let probabilities: Vec<f64> = self.iter().map(|row| row.values[class]).collect();
            columns.push(Column::floats(&format!("p{tag}_{name}"), probabilities));
        }
        if self.labels.interval.is_some() {
            let escaped = |name: &str| name.replace('\\', "\\\\").replace('|', "\\|");
            let names: Vec<String> = classes.names().map(escaped).collect();
            let set = |row: Prediction<'_>| {
                row.set().map(|class| &names[class][..]).collect::<Vec<_>>().join("|")
            };
            columns.push(Column::texts("set", self.iter().map(set).map(Some)));
        }
        Ok(columns)
    }

    pub(crate) fn flat(&self) -> &[f64] {
        self.values.as_slice().expect("made contiguous when built")
    }
}
