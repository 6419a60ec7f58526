//! What a model learns from.

use crate::queries::Queries;
use crate::samples::{check_rows, pick};
use crate::{Error, ErrorKind, OutputKind, Result, Samples};
use std::sync::Arc;

/// What to predict for each row: a finite number, the index of a class, or a grade within a query.
/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Target {
    values: Arc<Vec<f64>>,
    kind: OutputKind,
    queries: Option<Arc<Queries>>,
}

/// A grade's gain is 2 to its power, less 1.
const MAX_GRADE: f64 = 31.0;

impl Target {
    /// The most classes. Training allocates for each, whether or not a row has it.
    pub const MAX_CLASSES: usize = 10_000;

    /// A regression target.
    ///
    /// # Errors
    /// On a missing or infinite value, with the count and first row.
    pub fn numbers(values: Vec<f64>) -> Result<Self> {
        if let Some(first) = values.iter().position(|value| !value.is_finite()) {
            let count = values.iter().filter(|value| !value.is_finite()).count();
            let message = format!(
                "the target is missing or infinite in {count} of {} rows, first here; drop them",
                values.len()
            );
            return Err(Error::new(ErrorKind::Data, message).at_row(first as u64 + 1));
        }
        Ok(Self { values: Arc::new(values), kind: OutputKind::Number, queries: None })
    }

    /// A classification target: for each row, an index below `count`.
    ///
    /// # Errors
    /// If `count` is above [`MAX_CLASSES`](Self::MAX_CLASSES), or an index is not below it.
    pub fn classes(indices: &[u32], count: usize) -> Result<Self> {
        if count > Self::MAX_CLASSES {
            return Err(Error::setting(
                "classes",
                count,
                &format!("at most {}", Self::MAX_CLASSES),
            ));
        }
        if let Some(first) = indices.iter().position(|&index| index as usize >= count) {
            let message = format!("class {} is not below the class count, {count}", indices[first]);
            return Err(Error::new(ErrorKind::Data, message).at_row(first as u64 + 1));
        }
        let values = indices.iter().map(|&index| f64::from(index)).collect();
        Ok(Self { values: Arc::new(values), kind: OutputKind::Classes(count), queries: None })
    }

    /// A ranking target: each row's relevance, from 0 for none to 31, and a number that the rows of its
    /// query share. The rows may be in any order.
    ///
    /// # Errors
    /// If a grade is out of that range, or there is not one query for each.
    pub fn grades(grades: Vec<f64>, queries: Vec<u32>) -> Result<Self> {
        if grades.len() != queries.len() {
            let message = format!("{} queries for {} grades", queries.len(), grades.len());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        if let Some(first) = grades.iter().position(|grade| !(0.0..=MAX_GRADE).contains(grade)) {
            let message = format!(
                "the grade is {}, but must be from 0 (not relevant) to {MAX_GRADE}; put counts or \
                 amounts into a few grades",
                grades[first]
            );
            return Err(Error::new(ErrorKind::Data, message).at_row(first as u64 + 1));
        }
        let queries = Some(Arc::new(Queries::new(queries)));
        Ok(Self { values: Arc::new(grades), kind: OutputKind::Ranking, queries })
    }

    /// Each row's number, class index or grade.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// What a model of this target gives.
    pub fn output_kind(&self) -> OutputKind {
        self.kind
    }

    /// The number of classes, or `None` for regression.
    pub fn class_count(&self) -> Option<usize> {
        self.kind.class_count()
    }

    /// A copy of the given rows, in the given order.
    ///
    /// # Errors
    /// If a row is out of range.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        check_rows(rows, self.values.len())?;
        let queries = queries_of(self).map(|all| Arc::new(Queries::new(pick(all.ids(), 1, rows))));
        Ok(Self { values: Arc::new(pick(&self.values, 1, rows)), kind: self.kind, queries })
    }
}

/// The queries of a ranking target.
pub fn queries_of(target: &Target) -> Option<&Queries> {
    target.queries.as_deref()
}

/// Samples with their target, and optionally a weight and a starting margin for each row. Cheap to
/// clone.
#[derive(Clone, Debug)]
pub struct TrainingData {
    samples: Samples,
    target: Target,
    weights: Option<Arc<Vec<f64>>>,
    margins: Option<Arc<Vec<f64>>>,
}

impl TrainingData {
    /// Pairs each row with its target.
    ///
    /// # Errors
    /// If there are no rows, or if the two differ in length.
    pub fn new(samples: Samples, target: Target) -> Result<Self> {
        one_per_row("targets", target.values().len(), &samples)?;
        if samples.rows() == 0 {
            return Err(Error::new(ErrorKind::Data, "there are no rows to learn from"));
        }
        Ok(Self { samples, target, weights: None, margins: None })
    }

    /// Weights each row. Weights must be finite, not negative, and not all zero.
    ///
    /// # Errors
    /// If a weight breaks that rule, or there is not one for each row.
    pub fn with_weights(mut self, weights: Vec<f64>) -> Result<Self> {
        one_per_row("weights", weights.len(), &self.samples)?;
        if let Some(first) = weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
            let message =
                format!("the weight is {}, but must be finite and 0 or more", weights[first]);
            return Err(Error::new(ErrorKind::Data, message).at_row(first as u64 + 1));
        }
        if weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::new(ErrorKind::Data, "every weight is 0, so no row counts"));
        }
        self.weights = Some(Arc::new(weights));
        Ok(self)
    }

    /// Starts each row from a raw score (row-major, one for each output) instead of a constant.
    ///
    /// # Errors
    /// If a margin is not finite, or their number does not fit.
    pub fn with_margins(mut self, margins: Vec<f64>) -> Result<Self> {
        let outputs = self.target.kind.raw_scores();
        if margins.len() != outputs * self.rows() {
            let found = margins.len();
            let rows = self.rows();
            let message = format!("{found} margins for {rows} rows of {outputs} outputs");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        if let Some(first) = margins.iter().position(|margin| !margin.is_finite()) {
            let message = format!("the margin is {}, but must be finite", margins[first]);
            return Err(Error::new(ErrorKind::Data, message).at_row((first / outputs) as u64 + 1));
        }
        self.margins = Some(Arc::new(margins));
        Ok(self)
    }

    /// A copy of the given rows, in the given order, with their weights and margins.
    ///
    /// # Errors
    /// If a row is out of range, or none of them has any weight.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        let mut taken = Self::new(self.samples.take(rows)?, self.target.take(rows)?)?;
        if let Some(weights) = self.weights() {
            taken = taken.with_weights(pick(weights, 1, rows))?;
        }
        if let Some(margins) = self.margins() {
            taken = taken.with_margins(pick(margins, self.target.kind.raw_scores(), rows))?;
        }
        Ok(taken)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.samples.rows()
    }

    /// The features.
    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// What to predict.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The row weights, if any were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref().map(Vec::as_slice)
    }

    /// The starting margins, if any were given.
    pub fn margins(&self) -> Option<&[f64]> {
        self.margins.as_deref().map(Vec::as_slice)
    }
}

fn one_per_row(what: &str, found: usize, samples: &Samples) -> Result<()> {
    if found == samples.rows() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Shape, format!("{found} {what} for {} rows", samples.rows())))
}
