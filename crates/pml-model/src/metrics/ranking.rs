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
