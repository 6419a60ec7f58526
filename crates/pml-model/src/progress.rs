//! Progress reports and cancelling.

use crate::{Error, ErrorKind, Result};
use std::fmt;
use std::sync::Arc;

/// How far a long job has come.
#[derive(Clone, Debug)]
pub struct Progress<'a> {
    stage: &'a str,
    done: usize,
    total: usize,
    score: Option<f64>,
}

impl<'a> Progress<'a> {
    /// `done` of at most `total` steps of `stage`.
    pub fn new(stage: &'a str, done: usize, total: usize) -> Self {
        Self { stage, done, total, score: None }
    }

    /// Adds the latest validation score.
    #[must_use]
    pub fn with_score(mut self, score: Option<f64>) -> Self {
        self.score = score;
        self
    }

    /// What is going on, in words for a person.
    pub fn stage(&self) -> &'a str {
        self.stage
    }

    /// The steps (rounds, epochs) that are finished.
    pub fn done(&self) -> usize {
        self.done
    }

    /// The most steps that this stage can take.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The latest validation score, if there is one.
    pub fn score(&self) -> Option<f64> {
        self.score
    }
}

/// A progress callback's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// Go on.
    Continue,
    /// End the job with an error of kind [`ErrorKind::Cancelled`].
    Cancel,
}

type Callback = dyn Fn(&Progress<'_>) -> Control + Send + Sync;

/// Receives progress and may cancel. The default does neither.
#[derive(Clone, Default)]
pub struct Monitor(Option<Arc<Callback>>);

impl Monitor {
    /// Calls `callback` after each step, from any thread.
    pub fn new(callback: impl Fn(&Progress<'_>) -> Control + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    /// Passes `progress` on.
    ///
    /// # Errors
    /// If the callback cancels.
    pub fn report(&self, progress: &Progress<'_>) -> Result<()> {
        match self.0.as_ref().map(|callback| callback(progress)) {
            Some(Control::Cancel) => Err(Error::new(ErrorKind::Cancelled, "cancelled")),
            _ => Ok(()),
        }
    }

    /// A monitor that reports to this one under another stage name.
    #[must_use]
    pub fn in_stage(&self, stage: impl Into<String>) -> Self {
        let Some(callback) = self.0.clone() else { return Self::default() };
        let stage = stage.into();
        Self::new(move |inner| {
            callback(&Progress::new(&stage, inner.done, inner.total).with_score(inner.score))
        })
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}
