//! Conformal prediction: intervals and sets of labels from the errors on held-out rows.

use super::HeldOut;
use super::scale::{ResidualScale, SavedScale, ScaleFeatures};
use pml_model::{Error, ErrorKind, Result, Samples, Stateful};

/// At most this many order statistics stand for the rows of a bin, and a bin of several has no fewer.
const MAX_SCORES: usize = 399;
/// A regressor's rows are binned by their prediction, since errors are skewed one way for small values
/// and another for large ones.
const MAX_BINS: usize = 8;
/// Skewed errors give a narrower interval if one tail takes this much more of the misses than its half.
const TAIL_SHIFTS: [f64; 6] = [-0.6, -0.4, -0.2, 0.2, 0.4, 0.6];
/// The least or greatest target is a limit, as in a rating or a capped price, if this share of the rows
/// and this many of them have it.
const MIN_SHARE_AT_LIMIT: f64 = 0.01;
const MIN_ROWS_AT_LIMIT: usize = 10;

/// What is kept of the errors on held-out rows.
#[derive(Stateful)]
#[stateful(kind = "conformal", check = Self::check)]
pub(crate) struct Residuals {
    /// The least prediction of each bin but the first, ascending. Classes have one bin.
    #[stateful(values)]
    edges: Vec<f64>,
    /// As many for each bin, ascending: residuals over their scale, or the probabilities of the true
    /// classes.
    #[stateful(values)]
    scores: Vec<f64>,
    /// What the target never passes.
    floor: Option<f64>,
    ceiling: Option<f64>,
    #[stateful(nested)]
    scale: Option<SavedScale>,
}

/// Turns a regressor's predictions into bounds that hold the target at one level.
pub(crate) struct Interval {
    edges: Vec<f64>,
    /// The scores of the lower and the upper bound in each bin.
    scores: Vec<[f64; 2]>,
    floor: f64,
    ceiling: f64,
    scale: Option<ResidualScale>,
}

impl Residuals {
    pub(crate) fn of_classes(held_out: &HeldOut, classes: usize) -> Self {
        let of_truth = |at: usize| held_out.predicted[at * classes + held_out.targets[at] as usize];
        let scores = held_out.weighted().map(|at| (of_truth(at), held_out.weight(at)));
        let scores = order_statistics(scores.collect());
        Self { edges: Vec::new(), scores, floor: None, ceiling: None, scale: None }
    }

    /// With fewer `seconds` than the scale needs, intervals are as sure, but more alike in width.
    pub(crate) fn of_numbers(
        held_out: &HeldOut,
        features: &ScaleFeatures,
        seed: u64,
        seconds: Option<f64>,
    ) -> Result<Self> {
        let (scale, mut rows) = SavedScale::fit(held_out, features, seed, seconds)?;
        let score =
            |&(at, scale): &(usize, f64)| (held_out.residual(at) / scale, held_out.weight(at));
        rows.retain(|row| score(row).0.is_finite());
        rows.sort_by(|a, b| held_out.predicted[a.0].total_cmp(&held_out.predicted[b.0]));
        let bins = (rows.len() / MAX_SCORES).clamp(1, MAX_BINS);
        let mut edges = Vec::new();
        let mut scores = Vec::new();
        for bin in 0..bins {
            let own = &rows[bin * rows.len() / bins..(bin + 1) * rows.len() / bins];
            if bin > 0 {
                edges.push(held_out.predicted[own[0].0]);
            }
            scores.extend(order_statistics(own.iter().map(score).collect()));
        }
        let targets = &held_out.targets;
        let zero = targets.iter().all(|&target| target >= 0.0).then_some(0.0);
        Ok(Self {
            edges,
            scores,
            floor: limit(targets, f64::min).or(zero),
            ceiling: limit(targets, f64::max),
            scale,
        })
    }

    /// A set with every class of at least this probability holds the true one at the `level`.
    pub(crate) fn min_set_probability(&self, level: f64) -> Result<f64> {
        let rank = self.tail_rank(level, 1.0)?;
        Ok(self.scores[rank as usize - 1])
    }

    /// The interval of a model of this many `features`.
    pub(crate) fn interval(&self, level: f64, features: usize) -> Result<Interval> {
        let half = self.tail_rank(level, 2.0)?;
        let count = self.scores_per_bin();
        // It always holds the prediction.
        let with_shift = |shift: f64| -> Vec<[f64; 2]> {
            let ranks = [half * (1.0 + shift), count as f64 + 1.0 - half * (1.0 - shift)];
            let of_bin =
                |scores| [score_at(scores, ranks[0]).min(0.0), score_at(scores, ranks[1]).max(0.0)];
            self.scores.chunks(count).map(of_bin).collect()
        };
        // Among few rows, the narrowest would be so by chance.
        let is_allowed = |shift: &f64| count == MAX_SCORES && half * (1.0 - shift.abs()) >= 1.0;
        let width = |scores: &[[f64; 2]]| scores.iter().map(|[low, high]| high - low).sum::<f64>();
        let shifted = TAIL_SHIFTS.into_iter().filter(is_allowed).map(with_shift);
        let narrowest = shifted
            .fold(with_shift(0.0), |best, own| if width(&own) < width(&best) { own } else { best });
        Ok(Interval {
            edges: self.edges.clone(),
            scores: narrowest,
            floor: self.floor.unwrap_or(f64::NEG_INFINITY),
            ceiling: self.ceiling.unwrap_or(f64::INFINITY),
            scale: self.scale.as_ref().map(|scale| scale.load(features)).transpose()?,
        })
    }

    fn scores_per_bin(&self) -> usize {
        self.scores.len() / (self.edges.len() + 1)
    }

    /// The rank, from 1, below which a new row's score falls as often as one of `tails` allows.
    fn tail_rank(&self, level: f64, tails: f64) -> Result<f64> {
        let places = self.scores_per_bin() as f64 + 1.0;
        // 1 - 0.9 is a little less than 0.1.
        let rank = (1.0 - level) / tails * places + 1e-9;
        if rank >= 1.0 && places > tails {
            return Ok(rank.min(places - 1.0));
        }
        let highest = ((1.0 - tails / places) * 1000.0 + 1e-9).floor().max(0.0) / 1000.0;
        let cause = match self.scores_per_bin() {
            MAX_SCORES => "no model keeps the residuals for it".into(),
            rows => format!("this model was validated on only {rows} rows"),
        };
        let message =
            format!("an interval of {level} is too high, as {cause}; ask for {highest} or less");
        Err(Error::new(ErrorKind::Setting, message))
    }

    fn check(&self) -> Result<(), &'static str> {
        let is_sound = self.edges.is_sorted()
            && self.scores.len().is_multiple_of(self.edges.len() + 1)
            && self.scores.chunks(self.scores_per_bin().max(1)).all(<[f64]>::is_sorted)
            && self.scores.iter().chain(&self.edges).all(|number| number.is_finite());
        is_sound.then_some(()).ok_or("each bin needs as many scores, finite and ascending")
    }
}

/// The `extreme` of the `targets`, if so many rows have it that it must be a limit.
fn limit(targets: &[f64], extreme: fn(f64, f64) -> f64) -> Option<f64> {
    let value = targets.iter().copied().reduce(extreme)?;
    let rows = targets.iter().filter(|&&target| target == value).count();
    (rows >= MIN_ROWS_AT_LIMIT && rows as f64 >= MIN_SHARE_AT_LIMIT * targets.len() as f64)
        .then_some(value)
}

/// The score of a `rank` from 1, which may lie between two.
fn score_at(scores: &[f64], rank: f64) -> f64 {
    let below = scores[(rank as usize).max(1) - 1];
    let above = scores.get(rank as usize).unwrap_or(&below);
    below + (above - below) * rank.fract()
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
        let bin = self.edges.partition_point(|&edge| edge <= predicted);
        let [lower, upper] = self.scores[bin].map(|score| predicted + score * scale);
        let lower = lower.max(self.floor).min(self.ceiling).min(predicted);
        [lower, upper.min(self.ceiling).max(self.floor).max(predicted)]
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
        assert_eq!((many.len(), many[0], many[398]), (399, 25.0, 9975.0));
    }

    #[test]
    fn nineteen_rows_give_their_extremes_at_nine_in_ten_and_no_more() {
        let scores = (-4..15).map(f64::from).collect();
        let residuals = Residuals {
            edges: Vec::new(),
            scores,
            floor: Some(0.0),
            ceiling: Some(50.0),
            scale: None,
        };
        let interval = residuals.interval(0.9, 0).unwrap();
        let [lower, upper] = interval.around(10.0, 2.0);
        assert!((lower - 2.0).abs() < 1e-6 && (upper - 38.0).abs() < 1e-6);
        assert_eq!(interval.around(1.0, 1.0)[0], 0.0);
        assert_eq!(interval.around(45.0, 1.0)[1], 50.0);
        let message = residuals.interval(0.95, 0).err().unwrap().to_string();
        assert!(message.contains("only 19 rows; ask for 0.9 or less"), "{message}");
    }
}
