//! Exchanges that no rank's error can leave hanging.
//!
//! Each starts with a roll call. A rank that has failed answers the next one with its error,
//! whichever exchange the others have come to, and all return that error.

use super::transport::{Collective, Reduction};
use crate::{Error, ErrorKind, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The ranks of one job. By default there is one, and every exchange is free.
#[derive(Clone, Default)]
pub struct Ranks {
    collective: Option<Arc<dyn Collective>>,
    /// Whether an exchange has failed, so that no other may follow.
    has_failed: Arc<AtomicBool>,
}

impl Ranks {
    /// For a new job, which must end with [`finish`](Self::finish).
    pub fn new(collective: Option<Arc<dyn Collective>>) -> Self {
        Self { collective: collective.filter(|all| all.size() > 1), has_failed: Arc::default() }
    }

    /// This one's place among them.
    pub fn rank(&self) -> usize {
        self.collective.as_ref().map_or(0, |collective| collective.rank())
    }

    /// Their number.
    pub fn size(&self) -> usize {
        self.collective.as_ref().map_or(1, |collective| collective.size())
    }

    /// Whether any rank gives `true`.
    ///
    /// # Errors
    /// Here and below: that of the first rank that has failed, or of the transport.
    pub fn any(&self, flag: bool) -> Result<bool> {
        self.roll_call(flag, None)
    }

    /// Does `work` on this rank's `items`, and stops within one item of a failure on any rank.
    ///
    /// # Errors
    /// Also that of `work`.
    pub fn for_each<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut work: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        for item in items {
            work(item)?;
            self.any(true)?;
        }
        while self.any(false)? {}
        Ok(())
    }

    /// See [`Collective::all_reduce`].
    ///
    /// # Errors
    /// As [`Self::any`].
    pub fn reduce(&self, values: &mut [i64], reduction: Reduction) -> Result<()> {
        let Some(collective) = &self.collective else { return Ok(()) };
        self.any(false)?;
        self.noting_failure(collective.all_reduce(values, reduction))
    }

    /// See [`Collective::all_gather`].
    ///
    /// # Errors
    /// As [`Self::any`].
    pub fn gather_bytes(&self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let Some(collective) = &self.collective else { return Ok(vec![bytes.into()]) };
        self.any(false)?;
        self.noting_failure(collective.all_gather(bytes))
    }

    /// Every rank's `value`, which must hold no float that JSON lacks.
    ///
    /// # Errors
    /// As [`Self::any`].
    pub fn gather<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<Vec<T>> {
        if self.collective.is_none() {
            return Ok(vec![value]);
        }
        let all = self.gather_bytes(&serde_json::to_vec(&value).map_err(garbled)?)?;
        all.iter().map(|bytes| serde_json::from_slice(bytes).map_err(garbled)).collect()
    }

    /// Fails unless all ranks have the same `text`, which describes their `what`.
    ///
    /// # Errors
    /// Also as [`Self::any`].
    pub fn check_alike(&self, what: &str, text: impl FnOnce() -> String) -> Result<()> {
        if self.collective.is_none() {
            return Ok(());
        }
        let all = self.gather_bytes(text().as_bytes())?;
        let Some(rank) = all.iter().position(|own| *own != all[0]) else { return Ok(()) };
        let message = format!("ranks 0 and {rank} have different {what}; start all ranks alike");
        Err(Error::new(ErrorKind::Setting, message))
    }

    /// This rank's `result`, unless any rank's is an error.
    ///
    /// # Errors
    /// As [`Self::any`].
    pub fn finish<T>(&self, result: Result<T>) -> Result<T> {
        if !self.has_failed.load(Ordering::Relaxed) {
            self.roll_call(false, result.as_ref().err())?;
        }
        result
    }

    fn roll_call(&self, flag: bool, failure: Option<&Error>) -> Result<bool> {
        let Some(collective) = &self.collective else { return Ok(flag) };
        let mut answers = [flag.into(), failure.is_some().into()];
        self.noting_failure(collective.all_reduce(&mut answers, Reduction::Max))?;
        if answers[1] == 0 {
            return Ok(answers[0] > 0);
        }
        self.has_failed.store(true, Ordering::Relaxed);
        let own = failure.and_then(|error| serde_json::to_vec(&SentError::of(error)).ok());
        let all = collective.all_gather(&own.unwrap_or_default())?;
        let first = all.into_iter().find(|bytes| !bytes.is_empty()).unwrap_or_default();
        Err(serde_json::from_slice(&first).map_or_else(garbled, SentError::into_error))
    }

    fn noting_failure<T>(&self, result: Result<T>) -> Result<T> {
        self.has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
        result
    }
}

fn garbled(cause: serde_json::Error) -> Error {
    Error::new(ErrorKind::Io, format!("the ranks do not understand each other: {cause}"))
}

const KINDS: [ErrorKind; 8] = {
    use ErrorKind::{Cancelled, Data, Io, Limit, Model, Parse, Setting, Shape};
    [Io, Parse, Shape, Setting, Data, Model, Limit, Cancelled]
};

#[derive(Serialize, Deserialize)]
struct SentError {
    kind: usize,
    message: String,
    file: Option<String>,
    line: Option<u64>,
    row: Option<u64>,
    column: Option<String>,
}

impl SentError {
    fn of(error: &Error) -> Self {
        Self {
            kind: KINDS.iter().position(|&kind| kind == error.kind()).unwrap_or(0),
            message: error.message().into(),
            file: error.file().map(|file| file.display().to_string()),
            line: error.line(),
            row: error.row(),
            column: error.column().map(String::from),
        }
    }

    fn into_error(self) -> Error {
        let error = Error::new(*KINDS.get(self.kind).unwrap_or(&ErrorKind::Io), self.message);
        let error = self.file.into_iter().map(PathBuf::from).fold(error, Error::in_file);
        let error = self.line.into_iter().fold(error, Error::at_line);
        let error = self.row.into_iter().fold(error, Error::at_row);
        self.column.into_iter().fold(error, Error::in_column)
    }
}
