//! Checks of settings and shapes. Each of them refuses NaN.

use pml_model::{Error, ErrorKind, Result};

/// The most values in a row, or in all the parameters of a network.
pub(crate) const MAX_VALUES: usize = 1 << 28;

fn require(holds: bool, name: &str, value: f64, must_be: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(name, value, must_be)) }
}

pub(crate) fn positive(name: &str, value: f64) -> Result<()> {
    require(value.is_finite() && value > 0.0, name, value, "finite and above 0")
}

pub(crate) fn not_negative(name: &str, value: f64) -> Result<()> {
    require(value.is_finite() && value >= 0.0, name, value, "finite and 0 or more")
}

pub(crate) fn fraction(name: &str, value: f64) -> Result<()> {
    require((0.0..1.0).contains(&value), name, value, "0 or more, and below 1")
}

pub(crate) fn at_least_one(name: &str, value: usize) -> Result<()> {
    require(value > 0, name, value as f64, "1 or more")
}

/// Checks the number of epochs.
///
/// # Errors
/// If there are more epochs than a run could finish, unless it can stop early.
pub fn check_epochs(epochs: usize, stops_early: bool) -> Result<()> {
    const MAX_EPOCHS: usize = 10_000_000;
    if epochs == 0 || (epochs > MAX_EPOCHS && !stops_early) {
        let must_be = format!("from 1 to {MAX_EPOCHS}; more need patience to end the run");
        return Err(Error::setting("epochs", epochs, &must_be));
    }
    Ok(())
}

/// The number of values in `shape`, which must be neither empty nor huge.
pub(crate) fn size(shape: &[usize]) -> Result<usize> {
    match shape.iter().fold(1, |size: usize, &axis| size.saturating_mul(axis)) {
        size @ 1..=MAX_VALUES if !shape.is_empty() => Ok(size),
        _ => Err(shape_error(format!("the shape {shape:?} must hold from 1 to 2^28 values"))),
    }
}

/// Fails unless rows of shape `input` are flat and `width` long.
pub(crate) fn takes(width: usize, input: &[usize]) -> Result<()> {
    if input == [width] {
        return Ok(());
    }
    Err(shape_error(format!("it takes rows of shape [{width}], but gets {input:?}")))
}

pub(crate) fn shape_error(message: String) -> Error {
    Error::new(ErrorKind::Shape, message)
}

/// The position of the first NaN or infinity.
pub(crate) fn first_not_finite(values: &[f32]) -> Option<usize> {
    // The scan without an early exit vectorises.
    let all_finite = vectorized!(|_| values.iter().fold(true, |all, x| all & x.is_finite()));
    if all_finite { None } else { values.iter().position(|value| !value.is_finite()) }
}
