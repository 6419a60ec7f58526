//! The table of `fixtures/make_forests.py`, and what other libraries found on it.

use pml_gbdt::Samples;

pub(crate) const ROWS: usize = 2000;

pub(crate) fn stored(name: &str) -> Vec<f64> {
    let all: serde_json::Value = include_str!("../fixtures/forests.json").parse().unwrap();
    serde_json::from_value(all[name].clone()).unwrap()
}

fn cell(row: usize, column: usize) -> f64 {
    let mixed = ((row * 6 + column) as u32).wrapping_mul(2_654_435_761);
    f64::from(((mixed ^ mixed >> 15).wrapping_mul(2_246_822_519) >> 12) % 100)
}

/// Five features, each to this `power`.
pub(crate) fn features(power: i32) -> Samples {
    let cells: Vec<f64> = (0..ROWS * 5).map(|at| cell(at / 5, at % 5).powi(power)).collect();
    Samples::from_rows(&cells, 5).unwrap()
}

pub(crate) fn numbers() -> Vec<f64> {
    let number = |row| {
        cell(row, 0) * cell(row, 1) / 50.0
            + 30.0 * f64::from(cell(row, 2) > 60.0)
            + cell(row, 5) / 2.0
    };
    (0..ROWS).map(number).collect()
}

/// How many of the `edges` each number has reached.
pub(crate) fn steps(edges: &[f64]) -> Vec<u32> {
    numbers()
        .into_iter()
        .map(|number| edges.partition_point(|&edge| edge <= number) as u32)
        .collect()
}

/// Checks as many values as are stored under `name`.
#[track_caller]
pub(crate) fn assert_near(found: &[f64], name: &str, slack: f64) {
    let expected = stored(name);
    let found = &found[..expected.len()];
    assert!(
        found.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= slack),
        "{found:?} is not {expected:?}"
    );
}
