//! Writes a [`Pipeline`] for other runtimes. What a format cannot express is refused by name.
//!
//! ```
//! use pml_export::{Format, export};
//!
//! let pipeline = pml::Pipeline::load("../pml-learn/tests/saved-models/gbdt-binary")?;
//! let file = export(&pipeline, Format::Onnx)?;
//! file.warnings.iter().for_each(|warning| eprintln!("{warning}"));
//! assert!(!file.bytes.is_empty());
//! # Ok::<(), pml::Error>(())
//! ```

#![warn(clippy::missing_errors_doc)]

mod columns;
mod lightgbm;
mod onnx;
mod part;
mod refusal;

use pml::model::DynStateful;
use pml::{Error, Pipeline, Result};
use std::str::FromStr;

/// A format to export to. It parses from `onnx` or `lightgbm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The whole pipeline as a graph, with an input for each column.
    Onnx,
    /// LightGBM's text model, for trees on numbers and categories.
    LightGbm,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "onnx" => Ok(Self::Onnx),
            "lightgbm" => Ok(Self::LightGbm),
            _ => Err(Error::setting("format", format_args!("{name:?}"), "onnx or lightgbm")),
        }
    }
}

/// An exported model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// The contents of the file.
    pub bytes: Vec<u8>,
    /// What its runtime must be given, and what it gives back. Show these to the user.
    pub warnings: Vec<String>,
}

/// `pipeline` in this `format`.
///
/// # Errors
/// If the format cannot express it. The message names the part, and the setting that avoids it.
pub fn export(pipeline: &Pipeline, format: Format) -> Result<Exported> {
    // The saved form is documented and fixed, so both writers read that.
    let state = pipeline.to_state()?;
    let saved = part::Part(&state);
    let mut notes = Vec::new();
    if pipeline.interval().is_some() {
        notes.push("the interval is not exported".into());
    }
    if pipeline.preprocessor().is_strict() {
        notes.push("the model is strict, but the file scores unseen levels and far values".into());
    }
    let bytes = match format {
        Format::Onnx => onnx::write(pipeline, saved, &mut notes)?,
        Format::LightGbm => lightgbm::write(pipeline, saved, &mut notes)?,
    };
    notes.extend(columns::notes_on_null_words(pipeline, saved)?);
    Ok(Exported { bytes, warnings: notes })
}
