//! What one pass shows of a table: its columns' types, and the rows that a sample must not miss.

use crate::dataset::labelled_rows;
use crate::preprocess::ColumnRange;
use crate::{Column, ColumnType, Dataset, DateOrder, Error, ErrorKind, Result, names};
use pml_model::Target;
use pml_model::internal::Ranks;
use pml_tensor::internal::parallel;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A class is sure of a place in a sample that should have so many of its rows.
const MIN_EXPECTED_ROWS: f64 = 20.0;

/// It depends on the rows and their order alone, and not on how they came in batches.
#[derive(Serialize, Deserialize)]
pub struct Survey {
    pub(super) columns: Vec<ColumnFacts>,
    weights: Extremes,
    /// The rows that have a target, and the first that has none.
    pub(super) labelled: usize,
    pub(super) first_unlabelled: Option<usize>,
    /// The first row and the count of each target, unless they are too many to be classes.
    targets: Option<BTreeMap<String, (usize, usize)>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ColumnFacts {
    pub(super) name: String,
    /// That of its values, or of its first batch if it has none.
    pub(super) column_type: ColumnType,
    pub(super) date_order: Option<DateOrder>,
    /// Whether any batch had another type than text.
    pub(super) was_parsed: bool,
    pub(super) may_be_spare: bool,
    pub(super) first_value: Option<usize>,
    first_gap: Option<usize>,
    extremes: Extremes,
}

/// The least and the greatest number, as bits, each with its first row.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Extremes([Option<(u64, usize)>; 2]);

impl Extremes {
    /// Those of `numbers` with this `range` that pass the `known` ones.
    fn of(numbers: &[f64], range: [f64; 2], first_row: usize, known: Self) -> Self {
        Self([0, 1].map(|end| {
            let find = || numbers.iter().position(|&number| number == range[end]);
            let row = known.is_passed_by(end, range[end]).then(find)??;
            Some((range[end].to_bits(), first_row + row))
        }))
    }

    fn is_passed_by(self, end: usize, number: f64) -> bool {
        let sign = [-1.0, 1.0][end];
        self.0[end].is_none_or(|(bits, _)| sign * number > sign * f64::from_bits(bits))
    }

    fn merge(&mut self, later: Self) {
        for (end, found) in later.0.into_iter().enumerate() {
            if found.is_some_and(|(bits, _)| self.is_passed_by(end, f64::from_bits(bits))) {
                self.0[end] = found;
            }
        }
    }

    fn rows(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().flatten().map(|(_, row)| row)
    }
}

impl ColumnFacts {
    /// Those of a batch, as far as the `known` ones leave them open.
    fn of(column: &Column, first_row: usize, known: Option<&Self>) -> Self {
        let first = |is_missing: bool| {
            column
                .values()
                .position(|cell| cell.is_missing() == is_missing)
                .map(|at| first_row + at)
        };
        let column_type = column.column_type();
        let mut extremes = Extremes::default();
        let mut has_gaps = column_type == ColumnType::Text;
        if !matches!(column_type, ColumnType::Text | ColumnType::Unsupported) {
            let numbers = column.plain_numbers();
            let found = ColumnRange::of(&numbers);
            let known = known.map(|known| known.extremes).unwrap_or_default();
            extremes = Extremes::of(&numbers, found.range, first_row, known);
            has_gaps = found.missing > 0;
        }
        let seeks_gap = has_gaps && known.is_none_or(|known| known.first_gap.is_none());
        Self {
            name: column.name().into(),
            column_type,
            date_order: column.formatting.date_order,
            was_parsed: column_type != ColumnType::Text,
            may_be_spare: column.formatting.may_be_spare,
            first_value: first(false),
            first_gap: (seeks_gap && column.null_count() > 0).then(|| first(true)).flatten(),
            extremes,
        }
    }

    fn merge(&mut self, later: Self) {
        self.column_type = match (self.column_type, later.column_type) {
            (mine, theirs) if mine == theirs || later.first_value.is_none() => mine,
            (_, theirs) if self.first_value.is_none() => theirs,
            (mine, theirs) => mine.common(theirs).unwrap_or(ColumnType::Text),
        };
        self.date_order = self.date_order.or(later.date_order);
        self.was_parsed |= later.was_parsed;
        self.first_value = self.first_value.or(later.first_value);
        self.first_gap = self.first_gap.or(later.first_gap);
        self.extremes.merge(later.extremes);
    }
}

impl Survey {
    pub(super) fn new() -> Self {
        Self {
            columns: Vec::new(),
            weights: Extremes::default(),
            labelled: 0,
            first_unlabelled: None,
            targets: Some(BTreeMap::new()),
        }
    }

    /// Adds the next `batch`, which has the columns of those before it.
    pub(super) fn add(&mut self, batch: &Dataset, first_row: usize, target: &str) -> Result<()> {
        let columns = batch.frame().columns().iter().enumerate();
        let columns = parallel::map(batch.frame().is_large(), columns, |(at, column)| {
            ColumnFacts::of(column, first_row, self.columns.get(at))
        });
        let weights = batch.weights().unwrap_or_default();
        let weights =
            Extremes::of(weights, ColumnRange::of(weights).range, first_row, self.weights);
        batch.column(target).map_err(|error| error.context("target"))?;
        let labelled = labelled_rows(batch, target)?;
        let unlabelled = (0..batch.rows()).find(|&row| labelled.get(row) != Some(&row));
        self.merge(Self {
            columns,
            weights,
            labelled: labelled.len(),
            first_unlabelled: unlabelled.map(|row| first_row + row),
            targets: match self.targets {
                Some(_) => count_targets(batch, first_row, target)?,
                None => None,
            },
        })
    }

    fn merge(&mut self, later: Self) -> Result<()> {
        if self.columns.is_empty() {
            self.columns = later.columns;
        } else if !later.columns.is_empty() {
            let names_of =
                |all: &[ColumnFacts]| Vec::from_iter(all.iter().map(|own| own.name.clone()));
            let places = names::bind(&names_of(&self.columns), &names_of(&later.columns));
            let places = places.ok().filter(|places| places.len() == self.columns.len());
            let message = "the files have different columns; choose some with the option columns";
            let places = places.ok_or_else(|| Error::new(ErrorKind::Data, message))?;
            places.into_iter().zip(later.columns).for_each(|(at, own)| self.columns[at].merge(own));
        }
        self.weights.merge(later.weights);
        self.labelled += later.labelled;
        self.first_unlabelled = self.first_unlabelled.or(later.first_unlabelled);
        self.targets = self.targets.take().zip(later.targets).and_then(|(mut all, later)| {
            for (value, (row, count)) in later {
                all.entry(value).or_insert((row, 0)).1 += count;
            }
            (all.len() <= Target::MAX_CLASSES).then_some(all)
        });
        Ok(())
    }

    /// That of all ranks' rows.
    pub(super) fn across(self, ranks: &Ranks) -> Result<Self> {
        let mut all = Self::new();
        ranks.gather(self)?.into_iter().try_for_each(|later| all.merge(later))?;
        Ok(all)
    }

    /// The rows that have a target.
    pub fn labelled_rows(&self) -> usize {
        self.labelled
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// The rows that a sample of this `share` is likely to miss, in order: those with each column's
    /// extremes, first value and first gap, and one of each rare class.
    pub fn telling_rows(&self, share: f64) -> Vec<usize> {
        let of_column = |facts: &ColumnFacts| {
            facts.extremes.rows().chain(facts.first_value).chain(facts.first_gap)
        };
        let targets = self.targets.iter().flat_map(BTreeMap::values);
        let rare = targets.filter(|&&(_, count)| share * (count as f64) < MIN_EXPECTED_ROWS);
        let mut rows: Vec<usize> = self.columns.iter().flat_map(of_column).collect();
        rows.extend(self.weights.rows().chain(rare.map(|&(row, _)| row)));
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}

fn count_targets(
    batch: &Dataset,
    first_row: usize,
    target: &str,
) -> Result<Option<BTreeMap<String, (usize, usize)>>> {
    // A first look spares sorting the many values of a regression.
    let head = batch.column(target)?.slice(0..4 * Target::MAX_CLASSES);
    if head.column_type().is_number() && head.distinct_count() > Target::MAX_CLASSES {
        return Ok(None);
    }
    let categories = batch.categories(target)?;
    let mut found = vec![(usize::MAX, 0); categories.len() + 1];
    for (row, &code) in (first_row..).zip(categories.codes()) {
        let (first, count) = &mut found[code as usize];
        *first = row.min(*first);
        *count += 1;
    }
    Ok(Some(categories.levels().map(String::from).zip(found).collect()))
}
