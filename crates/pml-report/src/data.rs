//! What every part of the page draws from.

use crate::html;
use pml::model::internal::Weights;
use pml::tensor::Rng;
use pml::{Dataset, Evaluation, Pipeline, Predictions, RegressionLoss, Result};

/// What is drawn row by row, or predicted again and again, takes at most this many rows.
const SAMPLE_ROWS: usize = 5000;
/// The classes that get a line of their own. The style sheet has as many colours.
const MAX_LINES: usize = 6;

/// A model and its predictions for a table whose target is known.
pub(crate) struct ReportData<'a> {
    pub(crate) pipeline: &'a Pipeline,
    pub(crate) table: Dataset,
    pub(crate) predictions: Predictions,
    pub(crate) scores: Evaluation,
    pub(crate) constant_guess: Evaluation,
    /// Each row's number, or the index of its class.
    pub(crate) truth: Vec<f64>,
    /// Rows that have weight, in a fixed random order.
    pub(crate) sample: Vec<usize>,
    pub(crate) class_names: Vec<&'a str>,
    /// The classes from the commonest to the rarest.
    commonest: Vec<usize>,
}

impl<'a> ReportData<'a> {
    pub(crate) fn new(pipeline: &'a Pipeline, table: Dataset, target: &str) -> Result<Self> {
        let data = &table;
        let truth = match pipeline.classes() {
            Some(classes) => classes.encode(data, target)?,
            None => data.regression_target(target)?,
        };
        let predictions = pipeline.predict(data)?;
        let truth = truth.values().to_vec();
        let class_names = pipeline.classes().map_or(Vec::new(), |all| all.names().collect());
        let mut counts = vec![0usize; class_names.len()];
        if !counts.is_empty() {
            truth.iter().for_each(|&class| counts[class as usize] += 1);
        }
        let mut commonest: Vec<usize> = (0..counts.len()).collect();
        commonest.sort_by_key(|&class| std::cmp::Reverse(counts[class]));

        let has_weight = |&row: &usize| data.weights().is_none_or(|weights| weights[row] > 0.0);
        let mut sample: Vec<usize> = (0..data.rows()).filter(has_weight).collect();
        if sample.is_empty() {
            let message = "every weight is 0, so no row counts";
            return Err(data.locate(pml::Error::new(pml::ErrorKind::Data, message)));
        }
        Rng::new(0).shuffle(&mut sample);
        sample.truncate(SAMPLE_ROWS);
        let scores = predictions.evaluate(data, target)?;
        let constant_guess = pipeline.constant_guess(data)?;
        Ok(Self {
            pipeline,
            table,
            predictions,
            scores,
            constant_guess,
            truth,
            sample,
            class_names,
            commonest,
        })
    }

    pub(crate) fn baseline_warning(&self) -> Option<String> {
        self.pipeline.baseline_warning(&self.scores, &self.constant_guess)
    }

    /// The quantile that the model predicts, if that is its objective.
    pub(crate) fn quantile(&self) -> Option<f64> {
        match self.pipeline.objective()? {
            RegressionLoss::Quantile(quantile) => Some(quantile),
            _ => None,
        }
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        Weights(self.table.weights()).of(row)
    }

    pub(crate) fn sample(&self, most: usize) -> &[usize] {
        &self.sample[..most.min(self.sample.len())]
    }

    /// `rows` in words, as a part of the table.
    pub(crate) fn sample_in_words(&self, rows: usize) -> String {
        let which = if rows == self.table.rows() { "all" } else { "a random" };
        format!("{which} {} rows", html::count(rows))
    }

    /// Of two classes, the index of the positive one.
    pub(crate) fn positive(&self) -> Option<usize> {
        self.pipeline.classes()?.index_of(self.pipeline.positive()?).ok()
    }

    /// The `most` commonest classes, in class order.
    pub(crate) fn common_classes(&self, most: usize) -> Vec<usize> {
        let mut classes: Vec<usize> = self.commonest.iter().copied().take(most).collect();
        classes.sort_unstable();
        classes
    }

    /// The classes that are drawn as lines, each in the colour of its position.
    pub(crate) fn drawn_classes(&self) -> Vec<usize> {
        self.positive().map_or_else(|| self.common_classes(MAX_LINES), |positive| vec![positive])
    }

    /// A sentence for a caption, if not every class is drawn.
    pub(crate) fn undrawn_classes(&self) -> String {
        match self.class_names.len() {
            ..=MAX_LINES => String::new(),
            all => format!(" The {MAX_LINES} commonest of {all} classes are drawn."),
        }
    }
}
