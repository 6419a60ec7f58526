//! One tree as a block of `key=value` lines.

use super::features::Test;
use pml::gbdt::internal::Tree;
use std::fmt::{Debug, Write};

/// The bits of a `decision_type`.
const CATEGORICAL: u8 = 1;
const DEFAULT_LEFT: u8 = 2;
const ZERO_IS_MISSING: u8 = 4;
const NAN_IS_MISSING: u8 = 8;
/// Covers that are no counts of rows are scaled to add up to this.
const SCALED_ROWS: f64 = 1e9;

fn line<T: Debug>(text: &mut String, key: &str, values: impl IntoIterator<Item = T>) {
    let words = Vec::from_iter(values.into_iter().map(|value| format!("{value:?}")));
    writeln!(text, "{key}={}", words.join(" ")).expect("a string accepts any text");
}

pub(super) fn constant(value: f64) -> String {
    block(
        &Tree { output: 0, splits: Vec::new(), values: vec![value], covers: vec![1.0] },
        &[],
        &[value],
    )
}

/// `tree` with these `leaves`, and for each split its input and its test.
pub(super) fn block(tree: &Tree, tests: &[(usize, Test)], leaves: &[f64]) -> String {
    let mut children = tree.children();
    let mut thresholds = Vec::new();
    let mut decision_types = Vec::new();
    let mut set_bounds = vec![0];
    let mut set_words = Vec::<u32>::new();
    for ((_, test), children) in tests.iter().zip(&mut children) {
        match test {
            &Test::Threshold { threshold, zero_is_missing, missing_goes_left } => {
                let missing = if zero_is_missing { ZERO_IS_MISSING } else { NAN_IS_MISSING };
                decision_types.push(missing | (DEFAULT_LEFT * u8::from(missing_goes_left)));
                thresholds.push(threshold);
            }
            Test::Members { codes, is_swapped } => {
                decision_types.push(CATEGORICAL | NAN_IS_MISSING);
                thresholds.push((set_bounds.len() - 1) as f64);
                let first = set_words.len();
                set_words.resize(first + codes.last().map_or(0, |&last| last as usize / 32) + 1, 0);
                codes
                    .iter()
                    .for_each(|&code| set_words[first + code as usize / 32] |= 1 << (code % 32));
                set_bounds.push(set_words.len());
                children.rotate_left(usize::from(*is_swapped));
            }
        }
    }
    let leaf_counts = counts(&tree.covers);
    let (split_counts, split_values) = of_splits(&children, &leaf_counts, leaves);

    let mut text = String::new();
    line(&mut text, "num_leaves", [leaves.len()]);
    line(&mut text, "num_cat", [set_bounds.len() - 1]);
    line(&mut text, "split_feature", tests.iter().map(|(input, _)| input));
    line(&mut text, "split_gain", tree.splits.iter().map(|split| split.gain as f32));
    line(&mut text, "threshold", thresholds);
    line(&mut text, "decision_type", decision_types);
    line(&mut text, "left_child", children.iter().map(|[left, _]| left));
    line(&mut text, "right_child", children.iter().map(|[_, right]| right));
    line(&mut text, "leaf_value", leaves);
    line(&mut text, "leaf_weight", &leaf_counts);
    line(&mut text, "leaf_count", &leaf_counts);
    line(&mut text, "internal_value", split_values);
    line(&mut text, "internal_weight", &split_counts);
    line(&mut text, "internal_count", &split_counts);
    if set_bounds.len() > 1 {
        line(&mut text, "cat_boundaries", set_bounds);
        line(&mut text, "cat_threshold", set_words);
    }
    text + "is_linear=0\nshrinkage=1\n"
}

/// SHAP weighs by whole numbers, and divides by them.
fn counts(covers: &[f64]) -> Vec<u64> {
    let total: f64 = covers.iter().sum();
    let are_counts =
        total <= SCALED_ROWS && covers.iter().all(|cover| *cover >= 1.0 && cover.fract() == 0.0);
    let scale = if are_counts { 1.0 } else { SCALED_ROWS / total };
    covers.iter().map(|cover| ((cover * scale).round() as u64).max(1)).collect()
}

/// The count and the mean value below each split.
fn of_splits(children: &[[i32; 2]], leaf_counts: &[u64], leaves: &[f64]) -> (Vec<u64>, Vec<f64>) {
    let mut counts = vec![0; children.len()];
    let mut means = vec![0.0; children.len()];
    // A split comes before those below it.
    for (at, both) in children.iter().enumerate().rev() {
        let [left, right] = both.map(|child| match usize::try_from(child) {
            Ok(split) => (counts[split], means[split]),
            Err(_) => (leaf_counts[!child as usize], leaves[!child as usize]),
        });
        counts[at] = left.0 + right.0;
        means[at] = (left.0 as f64 * left.1 + right.0 as f64 * right.1) / counts[at] as f64;
    }
    (counts, means)
}
