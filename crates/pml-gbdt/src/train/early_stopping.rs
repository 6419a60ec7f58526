//! Scoring the model as it grows: the history, and early stopping.

use super::scores::ScoredRows;
use crate::model::{History, HistoryPoint};
use crate::objective::Loss;
use crate::settings::GbdtSettings;
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Result};

/// The training score in the history comes from about this many rows.
const HISTORY_ROWS: usize = 2000;

pub(super) struct EarlyStopping<'a> {
    loss: &'a dyn Loss,
    /// What is watched in place of the loss.
    metric: Option<Metric>,
    patience: usize,
    min_improvement: f64,
    points: Vec<HistoryPoint>,
    best: Option<BestRound>,
}

/// The round with the best validation score so far.
#[derive(Clone, Copy)]
struct BestRound {
    rounds: usize,
    score: f64,
}

impl<'a> EarlyStopping<'a> {
    pub(super) fn new(loss: &'a dyn Loss, settings: &GbdtSettings) -> Self {
        Self {
            loss,
            metric: settings.metric(),
            patience: settings.patience_or_default(),
            min_improvement: settings.min_improvement_or_default(),
            points: Vec::new(),
            best: None,
        }
    }

    /// Notes the scores after `rounds`, and returns the validation score.
    pub(super) fn observe(
        &mut self,
        rounds: usize,
        training: ScoredRows<'_>,
        validation: Option<ScoredRows<'_>>,
    ) -> Result<Option<f64>> {
        let score = validation.map(|rows| self.validate(rounds, rows)).transpose()?;
        // Points grow sparser as the curve flattens, so that they cost next to nothing.
        if self.points.last().is_none_or(|last| rounds > last.rounds() + last.rounds() / 8) {
            let every = training.labels.rows().div_ceil(HISTORY_ROWS);
            self.points.push(HistoryPoint::new(rounds, self.score(training, every)?, score));
        }
        Ok(score)
    }

    pub(super) fn is_out_of_patience(&self, rounds: usize) -> bool {
        self.best.is_some_and(|best| rounds >= best.rounds + self.patience)
    }

    /// The history of a run of `rounds`, which says how many of them to keep.
    pub(super) fn finish(self, rounds: usize) -> History {
        let kept = self.best.map_or(rounds, |best| best.rounds);
        History::new(self.name().into(), kept, self.best.map(|best| best.score), self.points)
    }

    fn name(&self) -> &'static str {
        self.metric.map_or(self.loss.score_name(), Metric::name)
    }

    /// The validation score, which is noted if it is the best so far.
    fn validate(&mut self, rounds: usize, rows: ScoredRows<'_>) -> Result<f64> {
        let Some(score) = self.score(rows, 1)? else {
            let message =
                format!("the validation rows have no {}; choose another metric", self.name());
            return Err(Error::new(ErrorKind::Data, message));
        };
        let sign = if self.metric.is_some_and(Metric::higher_is_better) { -1.0 } else { 1.0 };
        let beats = |best: BestRound| {
            let margin =
                if best.score.is_finite() { self.min_improvement * best.score.abs() } else { 0.0 };
            sign * score < sign * best.score - margin
        };
        if self.best.is_none_or(beats) {
            self.best = Some(BestRound { rounds, score });
        }
        Ok(score)
    }

    /// The score of one row in `every`, if those rows have one.
    fn score(&self, rows: ScoredRows<'_>, every: usize) -> Result<Option<f64>> {
        let ScoredRows { labels, scores } = rows;
        let outputs: Vec<&[f64]> =
            (0..self.loss.outputs()).map(|output| scores.output(output)).collect();
        let Some(metric) = self.metric else {
            let loss = self.loss.mean(labels, every, |row, output| outputs[output][row]);
            return Ok(Some(loss).filter(|loss| !loss.is_nan()));
        };
        let link = self.loss.link();
        let width = labels.output_kind().width();
        let taken: Vec<usize> = (0..labels.rows()).step_by(every).collect();
        let mut predicted = vec![0.0; taken.len() * width];
        for (&row, predicted) in taken.iter().zip(predicted.chunks_exact_mut(width)) {
            predicted.iter_mut().zip(&outputs).for_each(|(raw, scores)| *raw = scores[row]);
            link.apply(predicted);
        }
        let weights =
            labels.weights.map(|all| taken.iter().map(|&row| all[row]).collect::<Vec<_>>());
        metric.score(&labels.target.take(&taken)?, &predicted, weights.as_deref())
    }
}
