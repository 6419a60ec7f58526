//! One column's new rows against its training rows.

use crate::text::percent;
use serde::Serialize;

/// The population stability index from which a shift is large enough to matter.
const MIN_PSI: f64 = 0.1;
/// The chance that fresh rows of the same source raise any alarm.
pub(super) const FALSE_ALARM_RATE: f64 = 0.001;
/// Added to every count, so that an empty bin has a logarithm.
const SMOOTHING: f64 = 0.5;
const QUOTED_BINS: usize = 2;

/// How far one column, or the predictions, moved.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ColumnDrift {
    /// The column's name, or `prediction`.
    pub name: String,
    /// The population stability index. Few rows make it large by chance alone.
    pub psi: f64,
    /// Whether it moved by much, and by more than chance explains.
    #[serde(rename = "drifted")]
    pub is_drifted: bool,
    /// Its share of the model's gain, or of its mean absolute contributions.
    pub importance: f64,
    /// The values that moved the most, in words.
    pub worst: String,
    /// Ranges in ascending order, or levels from the commonest down.
    pub bins: Vec<DriftBin>,
}

/// A range or a level of a column.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DriftBin {
    /// Its values, in words.
    pub name: String,
    /// Its share of the training rows.
    pub training: f64,
    /// Its share of the new rows.
    pub now: f64,
}

/// A bin's rows in training and now.
pub(super) struct BinCounts {
    pub(super) name: String,
    pub(super) rows: [f64; 2],
}

/// How much of a shift chance may explain.
#[derive(Clone, Copy)]
pub(super) struct Chance {
    pub(super) false_alarm_rate: f64,
    /// This many rows may be alike, and so count as one.
    pub(super) design_effect: f64,
}

impl ColumnDrift {
    pub(super) fn new(name: &str, mut bins: Vec<BinCounts>, chance: Chance) -> Self {
        bins.retain(|bin| bin.rows != [0.0; 2]);
        let totals = [0, 1].map(|side| bins.iter().map(|bin| bin.rows[side]).sum::<f64>());
        let psi_term = |bin: &BinCounts| {
            let smoothed = |side: usize| {
                (bin.rows[side] + SMOOTHING) / (totals[side] + SMOOTHING * bins.len() as f64)
            };
            (smoothed(1) - smoothed(0)) * libm::log(smoothed(1) / smoothed(0))
        };
        let terms: Vec<f64> = bins.iter().map(psi_term).collect();
        let psi = terms.iter().sum();
        let is_drifted = psi >= MIN_PSI
            && g_statistic(&bins, totals) / chance.design_effect
                > chi_squared_bound(bins.len() - 1, chance.false_alarm_rate);
        let shares = |BinCounts { name, rows }| DriftBin {
            name,
            training: rows[0] / totals[0],
            now: rows[1] / totals[1],
        };
        let bins: Vec<DriftBin> = bins.into_iter().map(shares).collect();
        Self {
            name: name.into(),
            psi,
            is_drifted,
            importance: 0.0,
            worst: worst(&bins, &terms),
            bins,
        }
    }
}

/// The statistic of the likelihood-ratio test that both samples have one source.
fn g_statistic(bins: &[BinCounts], totals: [f64; 2]) -> f64 {
    let mut sum = 0.0;
    for BinCounts { rows, .. } in bins {
        let share = (rows[0] + rows[1]) / (totals[0] + totals[1]);
        for side in [0, 1].into_iter().filter(|&side| rows[side] > 0.0) {
            sum += rows[side] * libm::log(rows[side] / (share * totals[side]));
        }
    }
    2.0 * sum
}

/// Laurent and Massart's bound: chi-squared exceeds it with at most this `chance`.
fn chi_squared_bound(degrees_of_freedom: usize, chance: f64) -> f64 {
    let (degrees, surprise) = (degrees_of_freedom as f64, -libm::log(chance));
    degrees + 2.0 * (degrees * surprise).sqrt() + 2.0 * surprise
}

/// Of the bins that grew, those that add the most to the index.
fn worst(bins: &[DriftBin], terms: &[f64]) -> String {
    let mut grown: Vec<_> =
        bins.iter().zip(terms).filter(|(bin, _)| bin.now > bin.training).collect();
    grown.sort_by(|a, b| b.1.total_cmp(a.1));
    let largest = grown.first().map_or(0.0, |(_, term)| **term);
    let quoted = grown.iter().take(QUOTED_BINS).filter(|(_, term)| **term >= largest / 4.0);
    let words = |(bin, _): &(&DriftBin, _)| {
        format!("{}: {}, was {}", bin.name, percent(bin.now), percent(bin.training))
    };
    quoted.map(words).collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drift(training: [f64; 2], now: [f64; 2]) -> ColumnDrift {
        let bins = [0, 1]
            .map(|at| BinCounts { name: ["a", "b"][at].into(), rows: [training[at], now[at]] });
        ColumnDrift::new(
            "x",
            bins.into(),
            Chance { false_alarm_rate: FALSE_ALARM_RATE, design_effect: 1.0 },
        )
    }

    #[test]
    fn an_alarm_needs_a_shift_that_is_both_large_and_sure() {
        let large = drift([5000.0, 5000.0], [2000.0, 8000.0]);
        assert!(large.is_drifted && (large.psi - 0.3 * 4_f64.ln()).abs() < 1e-3);
        assert_eq!(large.worst, "b: 80%, was 50%");
        assert!(!drift([5000.0, 5000.0], [2.0, 8.0]).is_drifted);
        assert!(!drift([5000.0, 5000.0], [4.5e6, 5.5e6]).is_drifted);
    }
}
