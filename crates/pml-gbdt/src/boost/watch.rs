//! Scoring the model as it grows: the history, and early stopping.

use super::loss::Loss;
use super::scores::Scores;
use crate::labels::Labels;
use crate::{Forest, History, HistoryPoint};
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Result};

/// The training score in the history comes from about this many rows.
const HISTORY_ROWS: usize = 2000;

pub(super) struct Watch<'a> {
    loss: &'a Loss,
    metric: Option<Metric>,
    patience: usize,
    points: Vec<HistoryPoint>,
    /// The round with the best validation score so far, and that score.
    best: Option<(usize, f64)>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(loss: &'a Loss, metric: Option<Metric>, patience: usize) -> Self {
        Self { loss, metric, patience, points: Vec::new(), best: None }
    }

    /// Notes the scores after `rounds`, and returns the validation score.
    pub(super) fn observe(
        &mut self,
        rounds: usize,
        forest: &Forest,
        training: (Labels<'_>, &Scores),
        validation: Option<(Labels<'_>, &Scores)>,
    ) -> Result<Option<f64>> {
        let mut score = None;
        if let Some((data, scores)) = validation {
            let found = self.score(forest, data, scores, 1)?.ok_or_else(|| {
                let message =
                    format!("the validation rows have no {}; choose another metric", self.name());
                Error::new(ErrorKind::Data, message)
            })?;
            let sign = if self.metric.is_some_and(Metric::higher_is_better) { -1.0 } else { 1.0 };
            if self.best.is_none_or(|(_, best)| sign * found < sign * best) {
                self.best = Some((rounds, found));
            }
            score = Some(found);
        }
        // Points grow sparser as the curve flattens, so that they cost next to nothing.
        if self.points.last().is_none_or(|last| rounds > last.rounds() + last.rounds() / 8) {
            let (data, scores) = training;
            let own = self.score(forest, data, scores, data.rows().div_ceil(HISTORY_ROWS))?;
            self.points.push(HistoryPoint::new(rounds, own, score));
        }
        Ok(score)
    }

    pub(super) fn is_out_of_patience(&self, rounds: usize) -> bool {
        self.best.is_some_and(|(best, _)| rounds >= best + self.patience)
    }

    /// The history of a run of `rounds`, which says how many of them to keep.
    pub(super) fn finish(self, rounds: usize) -> History {
        let kept = self.best.map_or(rounds, |(best, _)| best);
        History::new(self.name().into(), kept, self.best.map(|(_, score)| score), self.points)
    }

    fn name(&self) -> &'static str {
        self.metric.map_or(self.loss.score_name(), Metric::name)
    }

    /// The score of one row in `every`.
    fn score(
        &self,
        forest: &Forest,
        data: Labels<'_>,
        scores: &Scores,
        every: usize,
    ) -> Result<Option<f64>> {
        let outputs: Vec<&[f64]> =
            (0..forest.outputs()).map(|output| scores.output(output)).collect();
        if let Some(metric) = self.metric {
            let rows: Vec<usize> = (0..data.rows()).step_by(every).collect();
            let mut predicted = vec![0.0; rows.len() * forest.width()];
            for (&row, predicted) in rows.iter().zip(predicted.chunks_exact_mut(forest.width())) {
                predicted.iter_mut().zip(&outputs).for_each(|(raw, scores)| *raw = scores[row]);
                forest.activate(predicted);
            }
            let weights =
                data.weights.map(|all| rows.iter().map(|&row| all[row]).collect::<Vec<_>>());
            return metric.score(&data.target.take(&rows)?, &predicted, weights.as_deref());
        }
        Ok(Some(self.loss.mean(data, every, |row, output| outputs[output][row]))
            .filter(|score| !score.is_nan()))
    }
}
