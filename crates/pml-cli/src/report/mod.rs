//! The report page: one HTML file with inline SVG, which loads nothing and runs nothing.

mod axis;
mod classes;
mod effects;
mod html;
mod importance;
mod learning;
mod overview;
mod plot;
mod regression;

use html::{Text, section};
use pml::tensor::Rng;
use pml::{Dataset, Evaluation, Pipeline, Predictions, RegressionLoss, Result};

/// What is drawn row by row, or predicted again and again, takes at most this many rows.
const SAMPLE_ROWS: usize = 5000;
/// The classes that get a line of their own. The style sheet has as many colours.
const MOST_LINES: usize = 6;

/// A model and its predictions for a table whose target is known.
pub(crate) struct Study<'a> {
    pipeline: &'a Pipeline,
    data: &'a Dataset,
    target: &'a str,
    predictions: Predictions,
    scores: Evaluation,
    constant_guess: Evaluation,
    /// Each row's number, or the index of its class.
    truth: Vec<f64>,
    /// Rows that have weight, in a fixed random order.
    sample: Vec<usize>,
    class_names: Vec<&'a str>,
    /// The classes from the commonest to the rarest.
    commonest: Vec<usize>,
}

impl<'a> Study<'a> {
    pub(crate) fn new(pipeline: &'a Pipeline, data: &'a Dataset, target: &'a str) -> Result<Self> {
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
            data,
            target,
            predictions,
            scores,
            constant_guess,
            truth,
            sample,
            class_names,
            commonest,
        })
    }

    pub(crate) fn predictions(&self) -> &Predictions {
        &self.predictions
    }

    pub(crate) fn baseline_warning(&self) -> Option<String> {
        self.pipeline.baseline_warning(&self.scores, &self.constant_guess)
    }

    /// The whole page. `model` and `table` name what it is about, and `facts` describe the model.
    pub(crate) fn page(&self, model: &str, table: &str, facts: &[Vec<String>]) -> Result<String> {
        let ranking = importance::Ranking::new(self)?;
        let fit = match self.pipeline.classes() {
            Some(_) => classes::cards(self),
            None => regression::cards(self),
        };
        let body = [
            overview::header(self, model, table),
            overview::cautions(self),
            overview::scores(self),
            section("Predictions against the truth", "", "thirds", &fit),
            section("What it learnt", "", "halves", &(ranking.card() + &learning::card(self))),
            effects::section(self, ranking.fields())?,
            overview::facts(self, facts)?,
        ];
        Ok(format!(
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{}: model report</title>\n<style>\n{}</style></head>\n\
             <body><main>\n{}</main></body></html>\n",
            Text(self.target),
            include_str!("style.css"),
            body.concat()
        ))
    }

    /// The quantile that the model predicts, if that is its objective.
    fn quantile(&self) -> Option<f64> {
        match self.pipeline.objective()? {
            RegressionLoss::Quantile(quantile) => Some(quantile),
            _ => None,
        }
    }

    fn weight(&self, row: usize) -> f64 {
        self.data.weights().map_or(1.0, |weights| weights[row])
    }

    fn sample(&self, most: usize) -> &[usize] {
        &self.sample[..most.min(self.sample.len())]
    }

    /// `rows` in words, as a part of the table.
    fn sample_in_words(&self, rows: usize) -> String {
        let which = if rows == self.data.rows() { "all" } else { "a random" };
        format!("{which} {} rows", html::count(rows))
    }

    /// Of two classes, the index of the positive one.
    fn positive(&self) -> Option<usize> {
        self.pipeline.classes()?.index_of(self.pipeline.positive()?).ok()
    }

    /// The `most` commonest classes, in class order.
    fn common_classes(&self, most: usize) -> Vec<usize> {
        let mut classes: Vec<usize> = self.commonest.iter().copied().take(most).collect();
        classes.sort_unstable();
        classes
    }

    /// The classes that are drawn as lines, each in the colour of its position.
    fn drawn_classes(&self) -> Vec<usize> {
        self.positive().map_or_else(|| self.common_classes(MOST_LINES), |positive| vec![positive])
    }

    /// A sentence for a caption, if not every class is drawn.
    fn undrawn_classes(&self) -> String {
        match self.class_names.len() {
            ..=MOST_LINES => String::new(),
            all => format!(" The {MOST_LINES} commonest of {all} classes are drawn."),
        }
    }
}
