//! Encoders of categories that do not look at the target.

use super::statistics::load_finite;
use super::{FitInput, FittedTransformer, Outcome, Output, Reads, Transformer};
use crate::limits::MAX_ENCODED_WIDTH;
use crate::vocabulary::Vocabulary;
use crate::{Error, ErrorKind, Result, Value};
use pml_model::{StateReader, StateWriter, Stateful};

/// Every code below this is exact in an `f32`.
const MAX_CODES: usize = 1 << 24;

/// The code of a cell among `levels`, the one past them for a missing value, and `None` if it is
/// unseen.
pub(super) fn look_up(levels: &Vocabulary, cell: Value<'_>) -> Option<usize> {
    cell.text().map_or(Some(levels.len()), |text| levels.find_alike(text).map(|code| code as usize))
}

pub(super) fn outcome(code: Option<usize>) -> Outcome {
    code.map_or(Outcome::Unseen, |_| Outcome::Known)
}

/// Replaces each level by its position among the sorted levels, marked as a category. Missing
/// values and unseen levels become NaN.
#[derive(Clone, Debug, Default)]
pub struct OrdinalEncoder {
    reserved_codes: bool,
}

impl OrdinalEncoder {
    /// An encoder without reserved codes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives missing values the code after the last level, and unseen levels the one after that, as
    /// an embedding needs.
    #[must_use]
    pub fn with_reserved_codes(self, reserved_codes: bool) -> Self {
        Self { reserved_codes }
    }
}

impl Transformer for OrdinalEncoder {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        Ok(Box::new(Ordinal::new(input.categories()?.vocabulary().clone(), self.reserved_codes)?))
    }
}

#[derive(Debug)]
pub(crate) struct Ordinal {
    levels: Vocabulary,
    reserved_codes: bool,
}

impl Ordinal {
    pub(crate) fn new(levels: Vocabulary, reserved_codes: bool) -> Result<Self> {
        if levels.len() + 2 > MAX_CODES {
            let message =
                format!("{} levels are too many for codes; count them instead", levels.len());
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(Self { levels, reserved_codes })
    }
}

impl FittedTransformer for Ordinal {
    fn reads(&self) -> Reads {
        Reads::Text
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        vec![Output::category(column, self.levels.len() + 2 * usize::from(self.reserved_codes))]
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        let found = look_up(&self.levels, cell);
        let code = found.unwrap_or(self.levels.len() + 1);
        out[0] =
            if code < self.levels.len() || self.reserved_codes { code as f64 } else { f64::NAN };
        outcome(found)
    }

    fn level_suffix(&self, _: usize, code: usize) -> Option<String> {
        match code.checked_sub(self.levels.len()) {
            None => Some(format!("={}", self.levels.get(code))),
            Some(0) => Some(":missing".into()),
            Some(_) => None,
        }
    }
}

impl Stateful for Ordinal {
    const KIND: &'static str = "frame.ordinal";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("reserved_codes", &self.reserved_codes)?;
        self.levels.save(state, "levels")
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        Self::new(Vocabulary::load(state, "levels")?, state.setting("reserved_codes")?)
    }
}

/// Makes a feature `NAME=LEVEL` for each level, and `NAME:missing` if the training rows have
/// missing values. No level is dropped, so all zeros means a cell that training never saw.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OneHotEncoder {}

impl OneHotEncoder {
    /// The encoder, which has no settings.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Transformer for OneHotEncoder {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        let categories = input.categories()?;
        if categories.len() > MAX_ENCODED_WIDTH {
            let message = format!(
                "{} levels are more than the {MAX_ENCODED_WIDTH} that one-hot encoding allows; \
                 use a target or count encoder",
                categories.len()
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let has_missing = categories.counts()[categories.len()] > 0;
        Ok(Box::new(OneHot { levels: categories.vocabulary().clone(), has_missing }))
    }
}

#[derive(Debug)]
pub(super) struct OneHot {
    levels: Vocabulary,
    has_missing: bool,
}

impl FittedTransformer for OneHot {
    fn reads(&self) -> Reads {
        Reads::Text
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        let names = self.levels.iter().map(|level| format!("{column}={level}"));
        names
            .chain(self.has_missing.then(|| format!("{column}:missing")))
            .map(Output::number)
            .collect()
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        let found = look_up(&self.levels, cell);
        out.fill(0.0);
        if let Some(hot) = found.and_then(|code| out.get_mut(code)) {
            *hot = 1.0;
        }
        outcome(found)
    }
}

impl Stateful for OneHot {
    const KIND: &'static str = "frame.one_hot";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("gaps", &self.has_missing)?;
        self.levels.save(state, "levels")
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let levels = Vocabulary::load(state, "levels")?;
        if levels.len() > MAX_ENCODED_WIDTH {
            return Err(state.invalid("it has too many levels"));
        }
        Ok(Self { levels, has_missing: state.setting("gaps")? })
    }
}

/// Makes a feature `NAME:count`: the number of training rows with the cell's level. Missing values
/// count as a level, and an unseen level gives 0.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CountEncoder {}

impl CountEncoder {
    /// The encoder, which has no settings.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Transformer for CountEncoder {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        let categories = input.categories()?;
        let counts = categories.counts().into_iter().map(|count| count as f64).collect();
        Ok(Box::new(Counts { levels: categories.vocabulary().clone(), counts }))
    }
}

#[derive(Debug)]
pub(crate) struct Counts {
    pub(crate) levels: Vocabulary,
    /// For each level, and last for missing values.
    pub(crate) counts: Vec<f64>,
}

impl FittedTransformer for Counts {
    fn reads(&self) -> Reads {
        Reads::Text
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        vec![Output::number(format!("{column}:count"))]
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        let found = look_up(&self.levels, cell);
        out[0] = found.map_or(0.0, |code| self.counts[code]);
        outcome(found)
    }
}

impl Stateful for Counts {
    const KIND: &'static str = "frame.count";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.values("counts", &self.counts)?;
        self.levels.save(state, "levels")
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let levels = Vocabulary::load(state, "levels")?;
        Ok(Self { counts: load_finite(state, "counts", levels.len() + 1)?, levels })
    }
}
