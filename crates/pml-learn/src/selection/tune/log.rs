//! The trials of a search, and the file from which it resumes.

use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::path::Path;

/// One set of settings that tuning has tried.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TuningTrial {
    pub(super) settings: Map<String, Value>,
    pub(super) metric: Metric,
    /// On each fold that it reached.
    pub(super) losses: Vec<f64>,
    pub(super) is_pruned: bool,
}

impl TuningTrial {
    /// The settings that were drawn, as a JSON object.
    pub fn settings_json(&self) -> String {
        Value::from(self.settings.clone()).to_string()
    }

    /// What its loss measures.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// Its mean loss on the folds that it reached.
    pub fn loss(&self) -> f64 {
        self.losses.iter().sum::<f64>() / self.losses.len() as f64
    }

    /// Whether it was given up before the last fold, since it lagged behind.
    pub fn is_pruned(&self) -> bool {
        self.is_pruned
    }
}

/// A line that names the search, then one for each trial.
pub(super) struct TrialLog<'a> {
    path: &'a Path,
    file: File,
}

impl<'a> TrialLog<'a> {
    /// Opens or starts the log of the search with this `key`, and returns its trials.
    pub(super) fn open(path: &'a Path, key: u64) -> Result<(Self, Vec<TuningTrial>)> {
        let failed = |cause| Error::io("use", path, cause);
        let mut file =
            OpenOptions::new().read(true).append(true).create(true).open(path).map_err(failed)?;
        let mut text = String::new();
        file.read_to_string(&mut text).map_err(failed)?;
        let heading = json!({ "search": format!("{key:016x}") });
        let mut log = Self { path, file };
        if text.is_empty() {
            log.append(&heading)?;
            return Ok((log, Vec::new()));
        }
        let unusable = || {
            let message = "it holds the trials of another table, space or settings; remove it to start afresh";
            Error::new(ErrorKind::Setting, message).in_file(path)
        };
        // A search that was killed may have left half a line.
        let whole = &text[..text.rfind('\n').map_or(0, |last| last + 1)];
        let mut lines = whole.lines();
        if lines.next() != Some(&heading.to_string()) {
            return Err(unusable());
        }
        let trials =
            lines.map(serde_json::from_str).collect::<Result<_, _>>().map_err(|_| unusable())?;
        log.file.set_len(whole.len() as u64).map_err(failed)?;
        Ok((log, trials))
    }

    pub(super) fn append(&mut self, line: &impl Serialize) -> Result<()> {
        let text = format!("{}\n", json!(line));
        self.file.write_all(text.as_bytes()).map_err(|cause| Error::io("write", self.path, cause))
    }
}
