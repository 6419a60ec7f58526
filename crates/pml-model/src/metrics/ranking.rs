//! Rows ranked by the probability of a class, and the areas under their curves.

/// The rows that share one predicted probability.
#[derive(Clone, Copy, Debug)]
pub struct Tie {
    /// The probability.
    pub probability: f64,
    /// The weight of the rows that have the class.
    pub hits: f64,
    /// The weight of the others.
    pub misses: f64,
}

impl Tie {
    /// One row by itself.
    pub fn of_row(probability: f64, is_hit: bool, weight: f64) -> Self {
        match is_hit {
            true => Self { probability, hits: weight, misses: 0.0 },
            false => Self { probability, hits: 0.0, misses: weight },
        }
    }
}

/// Sorts `rows` from the likeliest down, and merges those of equal probability.
pub fn rank(mut rows: Vec<Tie>) -> Vec<Tie> {
    rows.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    rows.dedup_by(|next, kept| {
        let is_tied = next.probability == kept.probability;
        if is_tied {
            kept.hits += next.hits;
            kept.misses += next.misses;
        }
        is_tied
    });
    rows
}

/// The area under the ROC curve, by trapezoids. NaN without both hits and misses.
pub fn roc_area(ranking: &[Tie]) -> f64 {
    let mut hits = 0.0;
    let mut misses = 0.0;
    let mut area = 0.0;
    for tie in ranking {
        area += tie.misses * (hits + tie.hits / 2.0);
        hits += tie.hits;
        misses += tie.misses;
    }
    area / (hits * misses)
}

/// The average precision. NaN without hits.
pub(super) fn precision_area(ranking: &[Tie]) -> f64 {
    let mut hits = 0.0;
    let mut seen = 0.0;
    let mut area = 0.0;
    for tie in ranking {
        hits += tie.hits;
        seen += tie.hits + tie.misses;
        if tie.hits > 0.0 {
            area += tie.hits * hits / seen;
        }
    }
    area / hits
}

/// Rows of about one probability.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CalibrationBin {
    /// Their weight.
    pub weight: f64,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that have the class.
    pub observed: f64,
}

/// The `ranking` of this many `rows`, in 3 to 12 runs of about equal weight.
pub fn calibration_bins(ranking: &[Tie], rows: usize) -> Vec<CalibrationBin> {
    let count = (rows / 30).clamp(3, 12);
    let total: f64 = ranking.iter().map(|tie| tie.hits + tie.misses).sum();
    let mut bins = vec![CalibrationBin::default(); count];
    let mut before = 0.0;
    for tie in ranking {
        let tied = tie.hits + tie.misses;
        let at = ((before + tied / 2.0) / total * count as f64) as usize;
        let bin = &mut bins[at.min(count - 1)];
        bin.weight += tied;
        bin.predicted += tied * tie.probability;
        bin.observed += tie.hits;
        before += tied;
    }
    bins.retain(|bin| bin.weight > 0.0);
    for bin in &mut bins {
        bin.predicted /= bin.weight;
        bin.observed /= bin.weight;
    }
    bins
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calibration_bins_match_worked_values_with_a_tie() {
        let ties = [(0.75, 1.0, 0.0), (0.5, 1.0, 1.0), (0.25, 0.0, 2.0), (0.1, 0.0, 1.0)]
            .map(|(probability, hits, misses)| Tie { probability, hits, misses });
        let bins = calibration_bins(&ties, 6);
        let figures = bins.iter().map(|bin| [bin.weight, bin.predicted, bin.observed]);
        assert!(figures.eq([[1.0, 0.75, 1.0], [2.0, 0.5, 0.5], [3.0, 0.6 / 3.0, 0.0]]));
    }
}
