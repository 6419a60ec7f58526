//! Scoring the model as it grows: the history, and early stopping.

use super::data::BinnedTrainingData;
use super::scores::{ScoredRows, Scores};
use crate::labels::Labels;
use crate::model::{History, HistoryPoint};
use crate::objective::Loss;
use crate::settings::GbdtSettings;
use pml_model::internal::{CHUNK_ROWS, RowUse, queries_of};
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Result, Target};
use pml_tensor::internal::parallel;

/// The training score in the history comes from about this many rows.
const HISTORY_ROWS: usize = 2000;

/// The rows of a run on all ranks, with the raw scores of this rank's.
#[derive(Clone, Copy)]
pub(super) struct TrainingScores<'a> {
    pub(super) data: &'a BinnedTrainingData,
    pub(super) scores: &'a Scores,
}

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
            metric: settings.metric().or(loss.metric()),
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
        training: TrainingScores<'_>,
        validation: Option<ScoredRows<'_>>,
    ) -> Result<Option<f64>> {
        let score = match validation {
            Some(ScoredRows { labels, scores }) => {
                let outputs = self.outputs_of(scores);
                Some(self.score(labels, |row, output| outputs[output][row])?)
            }
            None if training.data.validation.is_some() => Some(self.held_out_loss(training)?),
            None => None,
        };
        let score = score.map(|score| self.note(rounds, score)).transpose()?;
        // Points grow sparser as the curve flattens, so that they cost next to nothing.
        if self.points.last().is_none_or(|last| rounds > last.rounds() + last.rounds() / 8) {
            self.points.push(HistoryPoint::new(rounds, self.training_score(training)?, score));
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

    /// The validation `score`, which is noted if it is the best so far.
    fn note(&mut self, rounds: usize, score: Option<f64>) -> Result<f64> {
        let Some(score) = score else {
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

    fn outputs_of<'s>(&self, scores: &'s Scores) -> Vec<&'s [f64]> {
        (0..self.loss.outputs()).map(|output| scores.output(output)).collect()
    }

    /// The loss of the validation rows that lie among those of a streamed table.
    fn held_out_loss(&self, training: TrainingScores<'_>) -> Result<Option<f64>> {
        let placement = &training.data.dataset.placement;
        let labels = training.data.row_labels();
        let outputs = self.outputs_of(training.scores);
        let chunks = labels.uses.unwrap_or_default().chunks(CHUNK_ROWS).enumerate();
        let parts = parallel::map(true, chunks, |(chunk, uses)| {
            placement.touch(3 + outputs.len());
            let mut rows = vec![0_u16; uses.len()];
            let mut count = 0;
            for (row, &row_use) in (0..).zip(uses) {
                rows[count] = row;
                count += usize::from(row_use == RowUse::Validation as u8);
            }
            let rows = rows[..count].iter().map(|&row| chunk * CHUNK_ROWS + usize::from(row));
            self.loss.sum(labels, rows, |row, output| outputs[output][row])
        });
        let sums = placement.sum(&parts, 2)?;
        Ok(Some(self.loss.score_of_mean(sums[0] / sums[1])).filter(|loss| !loss.is_nan()))
    }

    /// The score of some evenly spaced rows, or whole queries.
    fn training_score(&self, training: TrainingScores<'_>) -> Result<Option<f64>> {
        let target = training.data.labels.view().target;
        if let Some(queries) = queries_of(target) {
            let every = target.values().len().div_ceil(HISTORY_ROWS);
            let rows: Vec<usize> = queries.iter().step_by(every).flatten().copied().collect();
            let labels = Labels { target: &target.take(&rows)?, weights: None, margins: None };
            return self.score(labels, |at, _| training.scores.output(0)[rows[at]]);
        }
        let placement = &training.data.dataset.placement;
        let labels = training.data.row_labels();
        let outputs = self.outputs_of(training.scores);
        let every = placement.total_rows.div_ceil(HISTORY_ROWS);
        let first = placement.first_row.next_multiple_of(every) - placement.first_row;
        let mut cells = Vec::new();
        for row in (first..placement.rows).step_by(every) {
            placement.touch(3 + outputs.len());
            cells.extend([labels.targets[row], labels.training_weight(row)]);
            cells.extend(outputs.iter().map(|scores| scores[row]));
        }
        let cells = placement.concat(cells)?;
        let width = 2 + outputs.len();
        let column = |at: usize| cells[at..].iter().copied().step_by(width);
        let target = match training.data.labels.view().target.class_count() {
            Some(count) => Target::classes(&Vec::from_iter(column(0).map(|at| at as u32)), count)?,
            None => Target::numbers(column(0).collect())?,
        };
        let weights: Option<Vec<f64>> = labels.are_weighted().then(|| column(1).collect());
        let labels = Labels { target: &target, weights: weights.as_deref(), margins: None };
        self.score(labels, |row, output| cells[row * width + 2 + output])
    }

    /// The score of some rows, if they have one. `raw` gives a row's score for an output.
    fn score(
        &self,
        labels: Labels<'_>,
        raw: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<Option<f64>> {
        let Some(metric) = self.metric else {
            return Ok(Some(self.loss.mean(labels, raw)).filter(|loss| !loss.is_nan()));
        };
        let link = self.loss.link();
        let width = labels.output_kind().width();
        let mut predicted = vec![0.0; labels.rows() * width];
        for (row, predicted) in predicted.chunks_exact_mut(width).enumerate() {
            (0..self.loss.outputs()).for_each(|output| predicted[output] = raw(row, output));
            link.apply(predicted);
        }
        metric.score(labels.target, &predicted, labels.weights)
    }
}
