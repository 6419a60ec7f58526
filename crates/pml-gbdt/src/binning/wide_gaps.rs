//! Wide gaps between a feature's values. A bin that spanned one would mix two clusters for good.

use super::value_counts::ValueCount;

/// A gap is compared with the range of this many values next to it.
const NEIGHBOURS: usize = 8;
/// How many times that range a wide gap exceeds. Evenly random values do so once in 30,000.
const WIDE_RATIO: f64 = 3.0;

/// The indices, in order, of the sorted distinct values that a wide gap follows. Gaps may claim
/// up to half of the `bins`, the widest first.
pub(super) fn wide_gaps(counts: &[ValueCount], bins: usize) -> Vec<usize> {
    let value = |at: usize| counts[at].value;
    let gap_after = |at: usize| value(at + 1) - value(at);
    let mut wide = Vec::new();
    for (first, run) in counts.windows(NEIGHBOURS + 2).enumerate() {
        let lowest = run[0].value;
        let highest = run[NEIGHBOURS + 1].value;
        // One side is enough, since the other may hold the next wide gap.
        if run[1].value - lowest > WIDE_RATIO * (highest - run[1].value) {
            wide.push(first);
        }
        if highest - run[NEIGHBOURS].value > WIDE_RATIO * (run[NEIGHBOURS].value - lowest) {
            wide.push(first + NEIGHBOURS);
        }
    }
    // A gap that is a small part of its bin's range is not worth a cut.
    let reach = counts.len() / bins / 2;
    wide.retain(|&at| {
        let below = value(at) - value(at.saturating_sub(reach));
        let above = value((at + 1 + reach).min(counts.len() - 1)) - value(at + 1);
        gap_after(at).is_finite() && gap_after(at) > below.min(above)
    });
    wide.sort_by(|&a, &b| gap_after(b).total_cmp(&gap_after(a)).then(a.cmp(&b)));
    wide.dedup();
    wide.truncate((bins - 1) / 2);
    wide.sort_unstable();
    wide
}
