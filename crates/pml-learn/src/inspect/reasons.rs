//! The few columns that did the most to a prediction.

use crate::Pipeline;
use crate::models::are_approximate;
use pml_frame::{Column, DataFrame, Dataset, Value};
use pml_model::{Error, Result};

/// An approximate explanation scores each row twice for each feature. A sample for an overview has
/// about this many cells in all of those.
const APPROXIMATE_CELLS: usize = 40_000_000;

impl Pipeline {
    /// For each row: the columns of [`Predictions::to_frame`](crate::Predictions::to_frame), `base`, and
    /// its `top` reasons from the strongest down. Each has the name of a column in `reason_1`, the row's
    /// cell in `value_1`, and its [contribution](Self::explain) in `effect_1`. Last, `others` has the
    /// sum of the rest, so that a row adds up to its raw score.
    ///
    /// Effects are on the positive one of two classes, and on the predicted one of more.
    ///
    /// # Errors
    /// As [`explain`](Self::explain), or if `top` is 0.
    pub fn reasons(&self, data: &Dataset, top: usize) -> Result<DataFrame> {
        if top == 0 {
            return Err(Error::setting("top", top, "1 or more"));
        }
        let values = self.attributions(data)?;
        let predictions = self.predict(data)?;
        let width = self.preprocessor.features().len() + 1;
        let outputs = self.output_kind().raw_scores();
        let used: Vec<usize> =
            (0..self.schema().len()).filter(|&at| self.schema()[at].feature_count() > 0).collect();
        let top = top.min(used.len());

        let mut bases = Vec::new();
        let mut others = Vec::new();
        // Row-major: the field and the effect of each reason.
        let mut reasons = Vec::new();
        for (row, prediction) in predictions.iter().enumerate() {
            let output = prediction.class().filter(|_| outputs > 1).unwrap_or(0);
            let own = &values[(row * outputs + output) * width..][..width];
            let effects = self.sum_by_field(own.iter().copied());
            let mut order = used.clone();
            order.sort_by(|&a, &b| effects[b].abs().total_cmp(&effects[a].abs()));
            bases.push(own[width - 1]);
            others.push(order[top..].iter().fold(0.0, |sum, &field| sum + effects[field]));
            reasons.extend(order[..top].iter().map(|&field| (field, effects[field])));
        }

        let cells: Vec<_> =
            self.schema().iter().map(|field| data.column(field.name()).ok()).collect();
        let mut columns = predictions.to_frame()?.columns().to_vec();
        columns.push(Column::floats("base", bases));
        for rank in 0..top {
            let of_rank = || reasons.iter().skip(rank).step_by(top).copied();
            let cell = |(row, (field, _)): (usize, (usize, f64))| {
                cells[field]?
                    .get(row)
                    .filter(|cell| !cell.is_missing())
                    .as_ref()
                    .map(Value::to_string)
            };
            let names = of_rank().map(|(field, _)| Some(self.schema()[field].name()));
            let effects: Vec<f64> = of_rank().map(|(_, effect)| effect).collect();
            columns.push(Column::texts(&format!("reason_{}", rank + 1), names));
            columns.push(Column::texts(
                &format!("value_{}", rank + 1),
                of_rank().enumerate().map(cell),
            ));
            columns.push(Column::floats(&format!("effect_{}", rank + 1), effects));
        }
        columns.push(Column::floats("others", others));
        DataFrame::new(columns)
    }

    /// For each column of the schema, the sum of its features' `values`.
    pub(super) fn sum_by_field(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut totals = vec![0.0; self.schema().len()];
        for (feature, value) in self.preprocessor.features().iter().zip(values) {
            totals[feature.field()] += value;
        }
        totals
    }

    /// Up to `most` evenly spaced rows of a table of this many `rows`, and fewer if they are slow to explain.
    pub(crate) fn rows_to_explain(&self, rows: usize, mut most: usize) -> Vec<usize> {
        if are_approximate(self.estimator()) {
            let features = self.preprocessor.features().len();
            most = most.min(APPROXIMATE_CELLS / (2 * features * features).max(1)).max(1);
        }
        let count = most.min(rows);
        (0..count).map(|at| at * rows / count).collect()
    }

    /// Each column's share of the gain, or without trees of the absolute contributions in up to `most` rows
    /// of `data`. A model that has neither gives zeros.
    pub(crate) fn importance_shares(&self, data: &Dataset, most: usize) -> Vec<f64> {
        let by_contributions = || -> Result<Vec<f64>> {
            let values =
                self.attributions(&data.take(&self.rows_to_explain(data.rows(), most))?)?;
            let mut totals = vec![0.0; self.schema().len()];
            for row in values.chunks_exact(self.preprocessor.features().len() + 1) {
                let effects = self.sum_by_field(row.iter().copied());
                totals.iter_mut().zip(effects).for_each(|(total, effect)| *total += effect.abs());
            }
            Ok(totals)
        };
        #[cfg(feature = "gbdt")]
        let totals = self.importance(pml_gbdt::Importance::Gain).or_else(|_| by_contributions());
        #[cfg(not(feature = "gbdt"))]
        let totals = by_contributions();
        let totals = totals.unwrap_or_else(|_| vec![0.0; self.schema().len()]);
        let sum = totals.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        totals.into_iter().map(|total| total / sum).collect()
    }
}
