//! Conformal prediction: intervals and sets of labels from the errors on held-out rows.

use super::HeldOut;
use super::scale::{ResidualScale, SavedScale, ScaleFeatures};
use pml_model::{Error, ErrorKind, Result, Samples, Stateful};

/// At most this many order statistics stand for the held-out rows.
const MAX_SCORES: usize = 999;

/// What is kept of the errors on held-out rows.
#[derive(Stateful)]
#[stateful(kind = "conformal", check = Self::check)]
pub(crate) struct Residuals {
    /// Ascending: residuals over their scale, or the probabilities of the true classes.
    #[stateful(values)]
    scores: Vec<f64>,
    /// Whether no target was negative.
    is_non_negative: bool,
    #[stateful(nested)]
    scale: Option<SavedScale>,
}

/// Turns a regressor's predictions into bounds that hold the target at one level.
pub(crate) struct Interval {
    low: f64,
    high: f64,
    floor: f64,
    scale: Option<ResidualScale>,
}

impl Residuals {
    pub(crate) fn of_classes(held_out: &HeldOut, classes: usize) -> Self {
        let of_truth = |at: usize| held_out.predicted[at * classes + held_out.targets[at] as usize];
        let scores = held_out.weighted().map(|at| (of_truth(at), held_out.weight(at)));
        Self { scores: order_statistics(scores.collect()), is_non_negative: true, scale: None }
    }

    pub(crate) fn of_numbers(
        held_out: &HeldOut,
        features: &ScaleFeatures,
        seed: u64,
    ) -> Result<Self> {
        let (scale, scales) = SavedScale::fit(held_out, features, seed)?;
        let score = |(at, scale)| (held_out.residual(at) / scale, held_out.weight(at));
        Ok(Self {
            scores: order_statistics(scales.into_iter().map(score).collect()),
            is_non_negative: held_out.targets.iter().all(|&target| target >= 0.0),
            scale,
        })
    }

    /// A set with every class of at least this probability holds the true one at the `level`.
    pub(crate) fn min_set_probability(&self, level: f64) -> Result<f64> {
        let rank = self.tail_rank(level, 1.0)?;
        Ok(self.scores[rank as usize - 1])
    }

    /// The interval that misses as often below as above, for a model of this many `features`.
    pub(crate) fn interval(&self, level: f64, features: usize) -> Result<Interval> {
        let rank = self.tail_rank(level, 2.0)?;
        Ok(Interval {
            // It always holds the prediction.
            low: self.score_at(rank).min(0.0),
            high: self.score_at(self.scores.len() as f64 + 1.0 - rank).max(0.0),
            floor: if self.is_non_negative { 0.0 } else { f64::NEG_INFINITY },
            scale: self.scale.as_ref().map(|scale| scale.load(features)).transpose()?,
        })
    }

    /// The rank, from 1, below which a new row's score falls as often as one of `tails` allows.
    fn tail_rank(&self, level: f64, tails: f64) -> Result<f64> {
        let places = self.scores.len() as f64 + 1.0;
        // 1 - 0.9 is a little less than 0.1.
        let rank = (1.0 - level) / tails * places + 1e-9;
        if rank >= 1.0 {
            return Ok(rank);
        }
        let highest = ((1.0 - tails / places) * 1000.0 + 1e-9).floor().max(0.0) / 1000.0;
        let cause = match self.scores.len() {
            MAX_SCORES => "no model has the residuals for it".into(),
            rows => format!("this model was validated on only {rows} rows"),
        };
        let message =
            format!("an interval of {level} is too high, as {cause}; ask for {highest} or less");
        Err(Error::new(ErrorKind::Setting, message))
    }

    /// The score of a `rank` from 1, which may lie between two.
    fn score_at(&self, rank: f64) -> f64 {
        let below = self.scores[(rank as usize).max(1) - 1];
        let above = self.scores.get(rank as usize).unwrap_or(&below);
        below + (above - below) * rank.fract()
    }

    fn check(&self) -> Result<(), &'static str> {
        let is_sound = self.scores.is_sorted() && self.scores.iter().all(|score| score.is_finite());
        is_sound.then_some(()).ok_or("its scores must be finite and ascending")
    }
}

impl Interval {
    /// The lower and upper bound for each of `samples`.
    pub(crate) fn bounds(&self, samples: &Samples, predicted: &[f64]) -> Result<Vec<[f64; 2]>> {
        let scales = match &self.scale {
            Some(scale) => scale.predict(samples, predicted)?,
            None => vec![1.0; predicted.len()],
        };
        Ok(predicted.iter().zip(scales).map(|(&value, scale)| self.around(value, scale)).collect())
    }

    /// The same for one row of `features`.
    pub(crate) fn bounds_of_row(
        &self,
        features: &[f64],
        predicted: f64,
        scratch: &mut Vec<f64>,
    ) -> Result<[f64; 2]> {
        let scale =
            self.scale.as_ref().map(|scale| scale.predict_row(features, predicted, scratch));
        Ok(self.around(predicted, scale.transpose()?.unwrap_or(1.0)))
    }

    fn around(&self, predicted: f64, scale: f64) -> [f64; 2] {
        let lower = (predicted + self.low * scale).max(self.floor.min(predicted));
        [lower, (predicted + self.high * scale).max(self.floor)]
    }
}

/// The sorted scores of `(score, weight)` pairs; of more than [`MAX_SCORES`], evenly spaced ones.
fn order_statistics(mut pairs: Vec<(f64, f64)>) -> Vec<f64> {
    pairs.retain(|(score, _)| score.is_finite());
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let rows = pairs.len() as f64;
    let count = pairs.len().min(MAX_SCORES);
    let total: f64 = pairs.iter().map(|&(_, weight)| weight).sum();
    let mut at = 0;
    let mut weight_before = 0.0;
    let mut scores = Vec::with_capacity(count);
    for rank in 1..=count {
        let share = (rank as f64 * (rows + 1.0) / (count as f64 + 1.0) - 0.5) / rows;
        while at + 1 < pairs.len() && weight_before + pairs[at].1 < share * total {
            weight_before += pairs[at].1;
            at += 1;
        }
        scores.push(pairs[at].0);
    }
    scores
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_statistics_are_the_scores_themselves_or_their_weighted_quantiles() {
        assert_eq!(order_statistics(vec![(3.0, 1.0), (1.0, 1.0), (2.0, 1.0)]), [1.0, 2.0, 3.0]);
        assert_eq!(order_statistics(vec![(3.0, 4.0), (1.0, 1.5), (2.0, 0.5)]), [1.0, 3.0, 3.0]);
        let many = order_statistics((1..10_000).map(|score| (f64::from(score), 1.0)).collect());
        assert_eq!((many.len(), many[0], many[998]), (999, 10.0, 9990.0));
    }

    #[test]
    fn nineteen_rows_give_their_extremes_at_nine_in_ten_and_no_more() {
        let scores = (-4..15).map(f64::from).collect();
        let residuals = Residuals { scores, is_non_negative: true, scale: None };
        let interval = residuals.interval(0.9, 0).unwrap();
        let [lower, upper] = interval.around(10.0, 2.0);
        assert!((lower - 2.0).abs() < 1e-6 && (upper - 38.0).abs() < 1e-6);
        assert_eq!(interval.around(1.0, 1.0)[0], 0.0);
        let message = residuals.interval(0.95, 0).err().unwrap().to_string();
        assert!(message.contains("only 19 rows; ask for 0.9 or less"), "{message}");
    }
}
