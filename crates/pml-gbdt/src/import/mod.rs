//! Reading LightGBM's text models, XGBoost's JSON and UBJSON models, and CatBoost's JSON models.
//!
//! An imported [`Forest`] predicts and explains like any other. What it cannot hold exactly is
//! refused by name.

mod catboost;
mod document;
pub(crate) mod further;
pub(crate) mod levels;
mod lightgbm;
mod lightgbm_levels;
mod nodes;
pub(crate) mod notes;
mod objective;
mod scikit_learn;
mod sparse;
mod xgboost;

use crate::forest::Forest;
use further::Further;
use levels::Levels;
use pml_model::internal::did_you_mean;
use pml_model::{Error, ErrorKind, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

const MAX_BYTES: usize = 1 << 30;

/// What a model file leaves open.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    names: Option<Vec<String>>,
    levels: BTreeMap<String, Vec<String>>,
    targets: Vec<String>,
    all_rounds: bool,
    missing: Option<f64>,
}

impl ImportOptions {
    /// Takes everything from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the features, in order, in place of the file's names.
    #[must_use]
    pub fn with_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.names = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Gives a feature's category levels, in the order of their codes. Other features keep the
    /// levels that the file has for them.
    #[must_use]
    pub fn with_levels(
        mut self,
        feature: impl Into<String>,
        levels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.levels.insert(feature.into(), levels.into_iter().map(Into::into).collect());
        self
    }

    /// Names the targets of an XGBoost model that has several, which are otherwise `target_0` and so on.
    #[must_use]
    pub fn with_targets(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.targets = names.into_iter().map(Into::into).collect();
        self
    }

    /// Keeps the rounds after an XGBoost model's best one, as `Booster.predict` does.
    #[must_use]
    pub fn with_all_rounds(mut self, all_rounds: bool) -> Self {
        self.all_rounds = all_rounds;
        self
    }

    /// Makes the model take `value` as missing, as it does NaN: XGBoost's parameter `missing`, or 0
    /// for an XGBoost model that was fitted on a sparse matrix. Values are compared as `f32`, and
    /// categories by their codes. It overrules what the file says.
    #[must_use]
    pub fn with_missing(mut self, value: f64) -> Self {
        self.missing = Some(value);
        self
    }

    /// Reads the model file at `path`.
    ///
    /// # Errors
    /// If the file cannot be read, and as [`Self::parse`].
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Imported> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|cause| Error::io("read", path, cause))?;
        self.parse(&bytes).map_err(|error| error.in_file(path))
    }

    /// Reads a model from the bytes of its file.
    ///
    /// # Errors
    /// If it is no such model, is damaged or over 1 GiB, or cannot be held exactly; or if these
    /// options do not fit its features.
    pub fn parse(&self, bytes: &[u8]) -> Result<Imported> {
        if bytes.len() > MAX_BYTES {
            return Err(Error::new(ErrorKind::Limit, "a model file may have up to 1 GiB"));
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        let mut imported = if bytes.starts_with(b"tree") {
            let text = std::str::from_utf8(bytes).map_err(|_| damaged("it is not UTF-8"))?;
            lightgbm::parse(text, self)?
        } else if bytes.starts_with(b"{") {
            match document::parse(bytes)? {
                document if document.get("features_info").is_some() => {
                    catboost::parse(&document, self)?
                }
                document => xgboost::parse(&document, self)?,
            }
        } else {
            let message = "this is not a LightGBM text model, an XGBoost JSON or UBJSON model or a \
                           CatBoost JSON model; write one with save_model, for CatBoost with \
                           format=\"json\" (a pickle cannot be read)";
            return Err(Error::new(ErrorKind::Parse, message));
        };
        self.apply_levels(&mut imported)?;
        if !self.targets.is_empty() && !matches!(imported.further, Further::Targets { .. }) {
            let message = "targets names those of a model that has several, and this one has one";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        let warnings = notes::warnings(&imported);
        imported.warnings.extend(warnings);
        Ok(imported)
    }

    /// Puts the user's levels in place of the file's.
    fn apply_levels(&self, imported: &mut Imported) -> Result<()> {
        for (name, levels) in &self.levels {
            let Some(at) = imported.names.iter().position(|known| known == name) else {
                let hint = did_you_mean(name, &imported.names);
                let message = format!("levels are given for the unknown feature {name:?}; {hint}");
                return Err(Error::new(ErrorKind::Setting, message));
            };
            imported.levels[at] = Some(Levels { names: levels.clone(), are_text: false });
        }
        Ok(())
    }

    /// The value besides NaN that is missing: the user's, else the file's.
    fn missing_value(&self, in_file: Option<f64>) -> Option<f32> {
        self.missing.or(in_file).map(|value| value as f32).filter(|value| !value.is_nan())
    }

    fn target_names(&self, count: usize) -> Result<Vec<String>> {
        if self.targets.is_empty() {
            return Ok((0..count).map(|at| format!("target_{at}")).collect());
        }
        if self.targets.len() != count || BTreeSet::from_iter(&self.targets).len() != count {
            let message = format!("the model needs {count} distinct names of targets");
            return Err(Error::new(ErrorKind::Setting, message));
        }
        Ok(self.targets.clone())
    }

    /// The names to use: the user's, else the file's, else `f0`, `f1` and so on.
    fn names_for(&self, features: usize, in_file: Vec<String>) -> Result<Vec<String>> {
        let names = match &self.names {
            Some(names) => names.clone(),
            None if in_file.is_empty() && features <= 1 << 20 => {
                (0..features).map(|at| format!("f{at}")).collect()
            }
            None => in_file,
        };
        if names.len() != features || names.iter().collect::<BTreeSet<_>>().len() != features {
            let message = format!(
                "the model needs {features} distinct feature names, and has {}",
                names.len()
            );
            return Err(Error::new(ErrorKind::Setting, message));
        }
        Ok(names)
    }
}

/// The library that wrote a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    LightGbm,
    XgBoost,
    CatBoost,
}

/// Another library's model.
#[derive(Clone, Debug)]
pub struct Imported {
    forest: Forest,
    further: Further,
    source: Source,
    names: Vec<String>,
    levels: Vec<Option<Levels>>,
    classes: Option<Levels>,
    missing_value: Option<f32>,
    warnings: Vec<String>,
}

impl Imported {
    /// With nothing but its trees and the names of its features.
    fn new(forest: Forest, source: Source, names: Vec<String>) -> Self {
        let levels = vec![None; names.len()];
        Self {
            forest,
            further: Further::Nothing,
            source,
            names,
            levels,
            classes: None,
            missing_value: None,
            warnings: Vec::new(),
        }
    }

    /// The trees of each target or quantile, in the file's order. Most models have one.
    pub fn forests(&self) -> impl Iterator<Item = &Forest> {
        std::iter::once(&self.forest).chain(self.further.forests())
    }

    /// The first of the [`forests`](Self::forests). Their thresholds allow for how the source library
    /// rounds its input, so give them unrounded `f64` values.
    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    /// `"LightGBM"`, `"XGBoost"` or `"CatBoost"`.
    pub fn source(&self) -> &str {
        match self.source {
            Source::LightGbm => "LightGBM",
            Source::XgBoost => "XGBoost",
            Source::CatBoost => "CatBoost",
        }
    }

    /// Each feature's name.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A categorical feature's levels, if they are known. The forest reads a level's position.
    pub fn levels(&self, feature: usize) -> Option<&[String]> {
        Some(&self.levels.get(feature)?.as_ref()?.names)
    }

    /// A classifier's labels in the order of its outputs, if the file has them. CatBoost's
    /// do, and those of the scikit-learn classes of XGBoost 1.x unless they are 0, 1 and so on.
    pub fn classes(&self) -> Option<&[String]> {
        Some(&self.classes.as_ref()?.names)
    }

    /// What a user should know before relying on the model.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Parse, format!("the model file is damaged: {why}"))
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Model, format!("{what} cannot be imported exactly, so it is refused"))
}
