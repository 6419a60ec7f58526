//! Each column's contribution to each prediction.

use crate::Pipeline;
use crate::models::attributions;
use pml_frame::internal::telling_words;
use pml_frame::{Column, DataFrame, Dataset};
use pml_model::Result;

impl Pipeline {
    /// SHAP values: `base`, then each used column's contribution. A row adds up to the raw
    /// score, which for two classes is the log odds of the [`positive`](Self::positive) one. A random forest's
    /// add up to the probability itself, and an isolation forest's to the logarithm of its score.
    ///
    /// With more classes, each row of `data` gets a row for each class, named in a first column
    /// `class`. A row's margin is part of its `base`. Where a column of the table is itself called
    /// `base` or `class`, the added one gets underscores in front.
    ///
    /// Each column of free text adds a last column `NAME:words`, with the words that moved its score
    /// the most. The values are exact for trees and linear models, and otherwise approximate.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), or if the model is your own, clusters, embeds or has several targets.
    pub fn explain(&self, data: &Dataset) -> Result<DataFrame> {
        let values = self.attributions(data)?;
        let features = self.preprocessor.features().len();
        let outputs = values
            .len()
            .checked_div(data.rows() * (features + 1))
            .unwrap_or(self.output_kind().raw_scores());
        let rows = || values.chunks_exact(features + 1);

        let mut columns = Vec::new();
        if let Some(classes) = self.classes().filter(|_| outputs > 1) {
            let cycle: Vec<u32> = (0..outputs as u32).cycle().take(data.rows() * outputs).collect();
            columns.push(classes.decode(&self.unused_name("class"), &cycle)?);
        }
        let base: Vec<f64> = rows().map(|row| row[features]).collect();
        columns.push(Column::floats(&self.unused_name("base"), base));
        let mut first = 0;
        for field in self.schema().iter().filter(|field| field.feature_count() > 0) {
            let end = first + field.feature_count();
            let contributions: Vec<f64> = rows().map(|row| row[first..end].iter().sum()).collect();
            columns.push(Column::floats(field.name(), contributions));
            first = end;
        }
        for (name, words) in telling_words(&self.preprocessor, data, outputs)? {
            columns.push(Column::texts(
                &self.unused_name(&format!("{name}:words")),
                words.iter().map(Some),
            ));
        }
        DataFrame::new(columns)
    }

    /// Row-major, of shape `[N, raw scores, features + 1]`. The last of each is the base.
    pub(super) fn attributions(&self, data: &Dataset) -> Result<Vec<f64>> {
        let transformed = self.preprocessor.transform(data)?;
        let typical_row = self.profile.as_ref().map_or(&[][..], |profile| &profile.typical_row);
        let mut values = attributions(self.estimator(), transformed.samples(), typical_row)
            .map_err(|error| if error.row().is_some() { data.locate(error) } else { error })?;
        let width = self.preprocessor.features().len() + 1;
        for (row, margin) in
            values.chunks_exact_mut(width).zip(self.margins_of(data)?.unwrap_or_default())
        {
            row[width - 1] += margin;
        }
        if let Some(calibration) = &self.calibration {
            calibration.apply_to_attributions(&mut values, width);
        }
        Ok(values)
    }

    /// `name`, with as many underscores in front as set it apart from the table's columns.
    fn unused_name(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.schema().iter().any(|field| field.name() == name) {
            name.insert(0, '_');
        }
        name
    }
}
