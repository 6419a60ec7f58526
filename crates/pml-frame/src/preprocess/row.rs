//! Transforming one row, without arrays or allocation.

use super::{Field, Preprocessor, Tolerated, unseen_error};
use crate::record::{Visitor, visit};
use crate::transform::{Outcome, Reads};
use crate::{Error, ErrorKind, Result, Value};
use serde::Serialize;

/// Room for [`Preprocessor::transform_row`] to work in. Keep one for each thread; it suits any
/// preprocessor.
#[derive(Clone, Debug, Default)]
pub struct RowScratch {
    features: Vec<f64>,
    /// For each field, once the row has given its cell: whether it was a gap, and the outcome.
    met: Vec<Option<(bool, Outcome)>>,
    key: String,
    text: String,
}

impl RowScratch {
    /// Empty room, which grows on first use.
    pub fn new() -> Self {
        Self::default()
    }

    /// What `preprocessor` tolerated in the row that it last transformed here. It allocates only if
    /// there is something.
    pub fn tolerated(&self, preprocessor: &Preprocessor) -> Vec<Tolerated> {
        let counts = |(field, met): (&Field, &Option<(bool, Outcome)>)| {
            let (gap, outcome) = (*met)?;
            let new_gap = gap && !field.had_gaps;
            (new_gap || outcome != Outcome::Known).then(|| Tolerated {
                column: field.name.clone(),
                unseen: (outcome == Outcome::Unseen).into(),
                new_gaps: new_gap.into(),
                clipped: (outcome == Outcome::Clipped).into(),
            })
        };
        preprocessor.fields.iter().zip(&self.met).filter_map(counts).collect()
    }
}

struct RowVisitor<'a> {
    preprocessor: &'a Preprocessor,
    features: &'a mut [f64],
    met: &'a mut [Option<(bool, Outcome)>],
    key: &'a mut String,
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
        let Preprocessor { fields, starts, nulls, strict, .. } = self.preprocessor;
        let field = &fields[slot];
        // The commonest cell by far needs no conversion and no transformer.
        if let Value::Float(number) = value
            && field.column_type.is_number()
            && field.is_unchanged()
            && self.met[slot].is_none()
        {
            self.features[starts[slot]] = field.precisions[0].round(number);
            self.met[slot] = Some((number.is_nan(), Outcome::Known));
            return Ok(());
        }
        let converter = field.converter(nulls);
        let features = &mut self.features[starts[slot]..][..field.feature_count()];
        let (mut gap, mut outcome, mut start) = (false, Outcome::Known, 0);
        for step in &field.steps {
            let cell = match step.transformer.reads() {
                Reads::Numbers => converter.number(value)?.into(),
                Reads::Text => Value::from(converter.key(value, self.key)?),
            };
            gap |= cell.is_missing();
            outcome = outcome
                .max(step.transformer.transform(cell, &mut features[start..start + step.width]));
            start += step.width;
        }
        if *strict && outcome == Outcome::Unseen {
            return Err(unseen_error(value));
        }
        features
            .iter_mut()
            .zip(&field.precisions)
            .for_each(|(value, precision)| *value = precision.round(*value));
        match self.met[slot].replace((gap, outcome)) {
            Some(_) => Err(Error::new(ErrorKind::Data, "the row has this column twice")),
            None => Ok(()),
        }
    }
}

impl Preprocessor {
    /// The features of one struct or map, equal to those that [`transform`](Self::transform) gives
    /// the same row. Once `scratch` is warm, nothing is allocated.
    ///
    /// Keys are the exact column names, and others are passed over. A gap is `None`, NaN or empty
    /// text; a key that is absent is an error. Text may hold a number with a decimal dot, or an ISO
    /// date.
    pub fn transform_row<'s>(
        &self,
        row: &(impl Serialize + ?Sized),
        scratch: &'s mut RowScratch,
    ) -> Result<&'s [f64]> {
        let RowScratch { features, met, key, text } = scratch;
        features.resize(self.features.len(), 0.0);
        met.clear();
        met.resize(self.fields.len(), None);
        visit(row, &mut RowVisitor { preprocessor: self, features, met, key }, text)?;
        match self.fields.iter().zip(met).find(|(field, met)| field.is_used() && met.is_none()) {
            Some((field, _)) => {
                let message = "the row lacks this column; for a gap, give it with no value";
                Err(Error::new(ErrorKind::Data, message).in_column(&field.name))
            }
            None => Ok(features),
        }
    }
}
