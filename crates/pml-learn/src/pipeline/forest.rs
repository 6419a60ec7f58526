//! What only a pipeline of boosted trees can do.

use super::Pipeline;
use crate::Estimator;
use pml_frame::{Column, DataFrame, Dataset};
use pml_gbdt::internal::regression_loss;
use pml_gbdt::{Forest, GbdtClassifier, GbdtRegressor, Importance};
use pml_model::metrics::RegressionLoss;
use pml_model::{Error, ErrorKind, Result, Samples};
use pml_tensor::Tensor;
use std::any::Any;

pub(crate) fn boxed(forest: Forest) -> Result<Box<dyn Estimator>> {
    Ok(match forest.classes() {
        Some(_) => Box::new(GbdtClassifier::try_from(forest)?),
        None => Box::new(GbdtRegressor::try_from(forest)?),
    })
}

pub(super) fn objective_of(estimator: &dyn Estimator) -> Option<RegressionLoss> {
    let regressor: &GbdtRegressor = (estimator as &dyn Any).downcast_ref()?;
    regression_loss(regressor.forest().history().settings())
}

impl Pipeline {
    /// The trees, if the estimator is boosted.
    pub fn forest(&self) -> Option<&Forest> {
        let any: &dyn Any = &*self.estimator;
        let regressor = any.downcast_ref().map(GbdtRegressor::forest);
        regressor.or_else(|| any.downcast_ref().map(GbdtClassifier::forest))
    }

    /// The importance of each column of the [`schema`](Self::schema), summed over its features.
    pub fn importance(&self, measure: Importance) -> Result<Vec<f64>> {
        let mut totals = vec![0.0; self.schema().len()];
        for (feature, part) in self
            .preprocessor
            .features()
            .iter()
            .zip(self.trees_for("importance")?.importance(measure))
        {
            totals[feature.field()] += part;
        }
        Ok(totals)
    }

    /// Exact SHAP values: `base`, then each used column's contribution. A row adds up to the raw
    /// score, which for two classes is the log odds of the [`positive`](Self::positive) one.
    ///
    /// With more classes, each row of `data` gets a row for each class, named in a first column
    /// `class`. A row's margin is part of its `base`. Where a column of the table is itself called
    /// `base` or `class`, the added one gets underscores in front.
    pub fn explain(&self, data: &Dataset) -> Result<DataFrame> {
        let forest = self.trees_for("explain")?;
        let parts = forest.explain(self.preprocessor.transform(data)?.samples())?;
        let features = self.preprocessor.features();
        let outputs = forest.outputs();
        let rows = || parts.as_slice::<f64>().unwrap_or_default().chunks_exact(features.len() + 1);
        let free_name = |name: &str| {
            let mut name = name.to_owned();
            while self.schema().iter().any(|field| field.name() == name) {
                name.insert(0, '_');
            }
            name
        };

        let mut columns = Vec::new();
        if let Some(classes) = self.classes().filter(|_| outputs > 1) {
            let cycle: Vec<u32> = (0..outputs as u32).cycle().take(data.rows() * outputs).collect();
            columns.push(classes.decode(&free_name("class"), &cycle)?);
        }
        let mut base: Vec<f64> = rows().map(|row| row[features.len()]).collect();
        base.iter_mut()
            .zip(self.margins_of(data)?.unwrap_or_default())
            .for_each(|(base, margin)| *base += margin);
        columns.push(Column::floats(&free_name("base"), base));
        let mut first = 0;
        for field in self.schema().iter().filter(|field| field.feature_count() > 0) {
            let own = first..first + field.feature_count();
            columns.push(Column::floats(
                field.name(),
                rows().map(|row| row[own.clone()].iter().sum()).collect::<Vec<_>>(),
            ));
            first = own.end;
        }
        DataFrame::new(columns)
    }

    pub(super) fn predict_from_margins(
        &self,
        samples: &Samples,
        margins: &[f64],
    ) -> Result<Tensor> {
        self.trees_for("margin")?.predict_from_margins(samples, margins)
    }

    pub(crate) fn trees_for(&self, purpose: &str) -> Result<&Forest> {
        self.forest().ok_or_else(|| {
            let message = format!(
                "{purpose} needs boosted trees, and this model is a {:?}",
                self.estimator.kind()
            );
            Error::new(ErrorKind::Setting, message)
        })
    }
}
