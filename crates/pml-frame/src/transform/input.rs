//! What a transformer is fitted on.

use crate::column::Distinct;
use crate::parse::NullRule;
use crate::parse::convert::Converter;
use crate::vocabulary::Vocabulary;
use crate::{Column, ColumnType, Error, ErrorKind, Result, Value};
use pml_model::Target;
use pml_tensor::Rng;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::OnceLock;

/// A column as its distinct levels and a code for each row.
#[derive(Clone, Debug)]
pub struct Categories {
    levels: Vocabulary,
    codes: Vec<u32>,
}

impl Categories {
    /// With the levels in the order of their first rows.
    pub(crate) fn unsorted(column: &Column, converter: Converter<'_>) -> Result<Self> {
        Self::in_order(column, converter, column.distinct(), |_| {})
    }

    /// With text in the order of its code points, and anything else by value.
    pub(crate) fn sorted(column: &Column, converter: Converter<'_>) -> Result<Self> {
        let read = column.reader();
        let found = Self::in_order(column, converter, column.distinct(), |rows| {
            match column.column_type() {
                ColumnType::Text => {}
                ColumnType::Integer | ColumnType::Timestamp => {
                    rows.sort_by_cached_key(|&(_, row)| {
                        let (Value::Integer(value) | Value::Timestamp(value)) = read(row) else {
                            return 0;
                        };
                        value
                    })
                }
                _ => {
                    let number = |row| read(row).number().unwrap_or(f64::NAN);
                    rows.sort_by(|a, b| number(a.1).total_cmp(&number(b.1)));
                }
            }
        })?;
        Ok(if column.column_type() == ColumnType::Text { found.alphabetical() } else { found })
    }

    /// `arrange` orders pairs of a distinct cell's code and its first row.
    fn in_order(
        column: &Column,
        converter: Converter<'_>,
        Distinct { first_rows, mut codes }: Distinct,
        arrange: impl FnOnce(&mut [(usize, usize)]),
    ) -> Result<Self> {
        column.check_usable()?;
        let mut order: Vec<(usize, usize)> = first_rows.into_iter().enumerate().collect();
        arrange(&mut order);
        let (read, mut key) = (column.reader(), String::new());
        let (mut levels, mut renumbered) = (Vocabulary::default(), vec![u32::MAX; order.len()]);
        for (code, row) in order {
            let key =
                converter.key(read(row), &mut key).map_err(|error| column.locate(error, row))?;
            renumbered[code] = key.map_or(u32::MAX, |key| levels.add(key));
        }
        let missing = levels.len() as u32;
        codes.iter_mut().for_each(|code| *code = renumbered[*code as usize].min(missing));
        Ok(Self { levels, codes })
    }

    fn alphabetical(mut self) -> Self {
        let mut order: Vec<(&str, usize)> = self.levels.iter().zip(0..).collect();
        order.sort_unstable();
        let mut renumbered = vec![self.levels.len() as u32; self.levels.len() + 1];
        order.iter().zip(0..).for_each(|(&(_, old), new)| renumbered[old] = new);
        self.codes.iter_mut().for_each(|code| *code = renumbered[*code as usize]);
        Self { levels: order.into_iter().map(|(level, _)| level).collect(), codes: self.codes }
    }

    /// The cells of a column that lists levels, in its order.
    pub(crate) fn listed(column: &Column) -> Result<Vocabulary> {
        let found = Self::unsorted(column, column.converter(&NullRule::none()))?;
        match (0..column.len()).find(|&row| found.codes[row] as usize != row || row == found.len())
        {
            Some(row) => {
                let error =
                    Error::new(ErrorKind::Data, "this level is empty, or repeats an earlier one");
                Err(column.locate(error, row))
            }
            None => Ok(found.levels),
        }
    }

    /// The number of levels, not counting missing.
    pub fn len(&self) -> usize {
        self.levels.len()
    }

    /// Whether every cell is missing.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The levels, sorted: numbers and dates by value, text by code point.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.levels.iter()
    }

    /// For each row the position of its level, or [`len`](Self::len) for a gap.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The number of rows of each level, and last that of the gaps.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.len() + 1];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        counts
    }

    pub(crate) fn level(&self, code: usize) -> &str {
        self.levels.get(code)
    }

    pub(crate) fn cell(&self, code: usize) -> Value<'_> {
        if code < self.len() { Value::Text(self.level(code)) } else { Value::Missing }
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.levels
    }

    pub(crate) fn into_codes(self) -> Vec<u32> {
        self.codes
    }
}

/// What the columns of one fit share.
pub(crate) struct Supervision<'a> {
    pub(crate) target: &'a Target,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) groups: Option<&'a [u32]>,
    pub(crate) seed: u64,
    pub(crate) order: OnceLock<Vec<u32>>,
}

impl Supervision<'_> {
    /// The rows in a random order that keeps each group together.
    pub(crate) fn random_order(&self) -> &[u32] {
        self.order.get_or_init(|| {
            let mut order: Vec<u32> = (0..self.target.values().len() as u32).collect();
            match self.groups {
                None => Rng::new(self.seed).fork(1).shuffle(&mut order),
                Some(groups) => order.sort_by_cached_key(|&row| {
                    pml_tensor::internal::mix(self.seed, groups[row as usize].into())
                }),
            }
            order
        })
    }
}

/// What a fit leaves behind besides the fitted transformer.
#[derive(Default)]
pub(crate) struct Learnt {
    pub(crate) training_outputs: Option<Vec<Vec<f64>>>,
    pub(crate) warnings: Vec<String>,
}

/// The training rows of one column, with their target.
pub struct FitInput<'a> {
    column: &'a Column,
    converter: Converter<'a>,
    pub(crate) supervision: &'a Supervision<'a>,
    numbers: OnceCell<Cow<'a, [f64]>>,
    categories: OnceCell<Categories>,
    pub(crate) learnt: Learnt,
}

impl<'a> FitInput<'a> {
    pub(crate) fn new(
        column: &'a Column,
        converter: Converter<'a>,
        supervision: &'a Supervision<'a>,
    ) -> Self {
        let (numbers, categories) = (OnceCell::new(), OnceCell::new());
        Self { column, converter, supervision, numbers, categories, learnt: Learnt::default() }
    }

    /// The column as it is in the table.
    pub fn column(&self) -> &'a Column {
        self.column
    }

    /// The cells as [`Reads::Numbers`](super::Reads::Numbers) gives them, with NaN for a gap.
    pub fn numbers(&self) -> Result<&[f64]> {
        if let Some(numbers) = self.numbers.get() {
            return Ok(numbers);
        }
        let numbers = self.column.numbers(self.converter)?;
        Ok(self.numbers.get_or_init(|| numbers))
    }

    /// The cells as [`Reads::Text`](super::Reads::Text) gives them.
    pub fn categories(&self) -> Result<&Categories> {
        if let Some(categories) = self.categories.get() {
            return Ok(categories);
        }
        let categories = Categories::sorted(self.column, self.converter)?;
        Ok(self.categories.get_or_init(|| categories))
    }

    pub(crate) fn into_categories(self) -> Option<Categories> {
        self.categories.into_inner()
    }

    /// What the model is to predict.
    pub fn target(&self) -> &'a Target {
        self.supervision.target
    }

    /// The row weights, if there are any.
    pub fn weights(&self) -> Option<&'a [f64]> {
        self.supervision.weights
    }

    /// A number for each row's group, if the rows are grouped.
    pub fn groups(&self) -> Option<&'a [u32]> {
        self.supervision.groups
    }

    /// The seed for anything random.
    pub fn seed(&self) -> u64 {
        self.supervision.seed
    }

    /// Gives the training rows other features than the fitted transformer would: a list of values
    /// for each output. A transformer that learns from the target must, or it leaks it.
    pub fn set_training_outputs(&mut self, outputs: Vec<Vec<f64>>) {
        self.learnt.training_outputs = Some(outputs);
    }

    /// Tells the user something about the column.
    pub fn warn(&mut self, message: impl Into<String>) {
        self.learnt.warnings.push(message.into());
    }
}

impl std::fmt::Debug for FitInput<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FitInput").field("column", self.column).finish_non_exhaustive()
    }
}
