//! Transforming one row, without arrays or allocation.

use super::conform::{Conformer, Zones};
use super::tolerated::Mismatch;
use super::{Preprocessor, Tolerated};
use crate::serde_row::{Visitor, visit};
use crate::transform::{Outcome, Reads};
use crate::{Error, ErrorKind, Result, Value};
use serde::Serialize;
use std::fmt::Write;
use std::ops::Range;

/// Room for [`Preprocessor::transform_row`] to work in. Keep one for each thread; it suits any
/// preprocessor.
#[derive(Clone, Debug, Default)]
pub struct RowScratch {
    features: Vec<f64>,
    /// For each field, whether the row has given its cell.
    is_given: Vec<bool>,
    mismatches: Vec<Noted>,
    /// The text of the cells that `mismatches` quote.
    quoted: String,
    key: String,
    text: String,
    missing_keys_as_gaps: bool,
}

/// A mismatch in the last row.
#[derive(Clone, Debug)]
struct Noted {
    field: usize,
    mismatch: Mismatch,
    cell: Range<usize>,
}

impl RowScratch {
    /// Empty room, which grows on first use.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes a key that a row lacks as a missing value (`true`), or as an error (`false`).
    #[must_use]
    pub fn with_missing_keys_as_gaps(self, missing_keys_as_gaps: bool) -> Self {
        Self { missing_keys_as_gaps, ..self }
    }

    /// What `preprocessor` tolerated in the row that it last transformed here. It allocates only if
    /// there is something.
    pub fn tolerated(&self, preprocessor: &Preprocessor) -> Vec<Tolerated> {
        if self.mismatches.is_empty() {
            return Vec::new();
        }
        let fields = preprocessor.fields.iter().enumerate();
        let tolerated = fields.filter_map(|(at, field)| {
            let noted = self.mismatches.iter().filter(|noted| noted.field == at);
            let found =
                noted.map(|noted| (noted.mismatch, 1, self.quoted[noted.cell.clone()].into()));
            Tolerated::new(&field.name, found)
        });
        tolerated.collect()
    }
}

struct RowVisitor<'a> {
    preprocessor: &'a Preprocessor,
    features: &'a mut [f64],
    is_given: &'a mut [bool],
    mismatches: &'a mut Vec<Noted>,
    quoted: &'a mut String,
    key: &'a mut String,
}

impl RowVisitor<'_> {
    /// Counts a cell that is unlike those of training, or refuses it if the model is strict.
    #[cold]
    fn tolerate(&mut self, field: usize, mismatch: Mismatch, value: Value<'_>) -> Result<()> {
        let start = self.quoted.len();
        if mismatch != Mismatch::NewMissing {
            write!(self.quoted, "{value}").expect("a string accepts any text");
        }
        self.mismatches.push(Noted { field, mismatch, cell: start..self.quoted.len() });
        let refusal = self.preprocessor.strict.then(|| mismatch.refusal(&self.quoted[start..]));
        refusal.flatten().map_or(Ok(()), Err)
    }
}

impl Visitor for RowVisitor<'_> {
    fn slot(&mut self, name: &str) -> Option<usize> {
        let slot = self.preprocessor.names.find(name)? as usize;
        self.preprocessor.fields[slot].is_used().then_some(slot)
    }

    fn name(&self, slot: usize) -> &str {
        &self.preprocessor.fields[slot].name
    }

    fn cell(&mut self, slot: usize, value: Value<'_>) -> Result<()> {
        let Preprocessor { fields, starts, nulls, time_zone, .. } = self.preprocessor;
        let field = &fields[slot];
        if std::mem::replace(&mut self.is_given[slot], true) {
            return Err(Error::new(ErrorKind::Data, "the row has this column twice"));
        }
        // The commonest cell by far needs no conversion and no transformer.
        if let Value::Float(number) = value
            && field.column_type.is_number()
            && field.is_unchanged()
            && !field.is_out_of_range(number)
        {
            self.features[starts[slot]] = field.precisions[0].round(number);
            return Ok(());
        }
        let zones = Zones { model: time_zone.as_ref(), table: None };
        let (conformed, in_spelling) = Conformer { field, nulls, zones }.cell(value, b'.');
        let converter = field.converter(nulls);
        let features = &mut self.features[starts[slot]..][..field.feature_count()];
        let mut is_missing = false;
        let mut is_far = false;
        let mut outcome = Outcome::Known;
        let mut start = 0;
        for step in &field.steps {
            let cell = match step.transformer.reads() {
                Reads::Numbers => converter.number(conformed)?.into(),
                Reads::Text => Value::from(converter.key(conformed, self.key)?),
            };
            is_missing |= cell.is_missing();
            is_far |= cell.number().is_some_and(|number| field.is_out_of_range(number));
            outcome = outcome
                .max(step.transformer.transform(cell, &mut features[start..start + step.width]));
            start += step.width;
        }
        features
            .iter_mut()
            .zip(&field.precisions)
            .for_each(|(value, precision)| *value = precision.round(*value));
        let mismatches = [
            Mismatch::of_outcome(outcome),
            (is_missing && !field.had_gaps && in_spelling.is_none())
                .then_some(Mismatch::NewMissing),
            is_far.then_some(Mismatch::OutOfRange),
            in_spelling,
        ];
        mismatches
            .into_iter()
            .flatten()
            .try_for_each(|mismatch| self.tolerate(slot, mismatch, value))
    }
}

impl Preprocessor {
    /// The features of one struct or map, equal to those that [`transform`](Self::transform) gives
    /// the same row. Once `scratch` is warm, nothing is allocated.
    ///
    /// Keys are the exact column names, and others are passed over. A missing value is `None`, NaN
    /// or empty text; a key that is absent is an error, unless `scratch` takes it as a gap. Text may
    /// hold a number with a decimal dot, a duration, or an ISO date.
    ///
    /// # Errors
    /// As for `transform`, and if `row` is no struct or map.
    pub fn transform_row<'s>(
        &self,
        row: &(impl Serialize + ?Sized),
        scratch: &'s mut RowScratch,
    ) -> Result<&'s [f64]> {
        let RowScratch { features, is_given, mismatches, quoted, key, text, missing_keys_as_gaps } =
            scratch;
        features.resize(self.features.len(), 0.0);
        is_given.clear();
        is_given.resize(self.fields.len(), false);
        mismatches.clear();
        quoted.clear();
        let mut visitor =
            RowVisitor { preprocessor: self, features, is_given, mismatches, quoted, key };
        visit(row, &mut visitor, text)?;
        let mut lacking = Vec::new();
        for (slot, field) in self.fields.iter().enumerate() {
            if visitor.is_given[slot] || !field.is_used() {
                continue;
            }
            if *missing_keys_as_gaps {
                visitor.cell(slot, Value::Missing).map_err(|error| error.in_column(&field.name))?;
            } else {
                lacking.push(field.name.as_str());
            }
        }
        check_no_missing_keys(&lacking).map(|()| &features[..])
    }
}

/// Takes the names of the needed columns that a row is `lacking`.
///
/// # Errors
/// Naming all of them, if there are any.
pub fn check_no_missing_keys(lacking: &[&str]) -> Result<()> {
    let message = match lacking {
        [] => return Ok(()),
        [_] => "the row lacks this column; if its value is missing, give it as null or None".into(),
        [_, others @ ..] => {
            let others: Vec<String> = others.iter().map(|name| format!("{name:?}")).collect();
            format!(
                "the row lacks this column, and also {}; give missing values as null or None, or \
                 take missing keys as gaps",
                others.join(", ")
            )
        }
    };
    Err(Error::new(ErrorKind::Data, message).in_column(lacking[0]))
}
