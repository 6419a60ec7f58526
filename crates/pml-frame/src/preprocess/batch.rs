//! Transforming whole columns.

use super::conform::Conformer;
use super::schema::Step;
use super::survey::{ColumnRange, higher};
use super::tolerated::{Mismatch, Tally};
use super::{Field, Precision};
use crate::arena::{ColumnArena, split_off};
use crate::parse::NullRule;
use crate::transform::{CHUNK_ROWS, Categories, Outcome, Reads};
use crate::{Column, Result, Value};
use pml_tensor::internal::parallel;
use pml_tensor::{DType, Tensor};

/// A transformer is applied once a level while its results for all levels number at most this.
const MAX_TABLE_VALUES: usize = 1 << 22;

/// A column to transform, with what fitting has worked out already.
pub(super) struct Source {
    /// Conformed to its field.
    pub(super) column: Column,
    /// What conforming it met.
    pub(super) tally: Tally,
    pub(super) categories: Option<Categories>,
    /// For each step, the values that replace its results.
    pub(super) training_outputs: Vec<Option<Vec<Vec<f64>>>>,
}

impl Source {
    pub(super) fn new(conformer: &Conformer<'_>, column: &Column) -> Result<Self> {
        let mut tally = Tally::default();
        let column = conformer.column(column, &mut tally)?;
        Ok(Self { column, tally, categories: None, training_outputs: Vec::new() })
    }
}

/// The features of one field, and what was met on the way.
pub(super) struct Emitted {
    pub(super) features: Vec<Tensor>,
    pub(super) precisions: Vec<Precision>,
    /// Of the cells. A column that is read as text has no range.
    pub(super) survey: ColumnRange,
    pub(super) tally: Tally,
}

/// Where one feature goes: always into its narrow slots, and into `wide` if that has room.
struct Sink<'a> {
    narrow: &'a mut [f32],
    wide: Vec<f64>,
    /// The largest finite magnitude so far.
    peak: f64,
}

impl Sink<'_> {
    #[inline]
    fn put(&mut self, row: usize, value: f64) {
        self.narrow[row] = value as f32;
        self.peak = higher(self.peak, value);
        if let Some(slot) = self.wide.get_mut(row) {
            *slot = value;
        }
    }

    /// Takes the values of the rows from `first` on, and surveys them.
    fn put_from(&mut self, first: usize, values: &[f64]) -> ColumnRange {
        if let Some(slots) = self.wide.get_mut(first..first + values.len()) {
            slots.copy_from_slice(values);
        }
        self.narrow[first..].iter_mut().zip(values).for_each(|(slot, &value)| *slot = value as f32);
        let survey = ColumnRange::of(values);
        self.peak = self.peak.max(survey.peak);
        survey
    }

    /// Gives each row the entry of `table` for its code.
    fn put_by_code(&mut self, codes: &[u32], table: &[f64]) {
        self.peak = table.iter().copied().fold(0.0, higher);
        self.narrow
            .iter_mut()
            .zip(codes)
            .for_each(|(slot, &code)| *slot = table[code as usize] as f32);
        self.wide.iter_mut().zip(codes).for_each(|(slot, &code)| *slot = table[code as usize]);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Mode {
    /// The values decide their precision; otherwise the fields do.
    pub(super) fitting: bool,
    /// Plain columns of `f64` are passed on as they are, for a model that rounds them itself.
    pub(super) defers_rounding: bool,
}

/// What is emitted of a column whose values are passed on as they are.
fn passed_on(survey: ColumnRange, tally: Tally, field: &Field, mode: Mode) -> Emitted {
    let precisions = match mode.fitting {
        true => vec![Precision::for_peak(survey.peak)],
        false => field.precisions.clone(),
    };
    Emitted { features: Vec::new(), precisions, survey, tally }
}

/// The features of each used field, from a source for each.
pub(super) fn emit_all(
    fields: &[Field],
    sources: Vec<Source>,
    rows: usize,
    nulls: &NullRule,
    mode: Mode,
) -> Result<Vec<Emitted>> {
    let used = || fields.iter().filter(|field| field.is_used());
    let features: usize = used().map(Field::feature_count).sum();
    let mut arena = ColumnArena::<f32>::new(features, rows)?;
    let mut rest = arena.as_mut_slice();
    let jobs = used().zip(sources).map(|(field, source)| {
        (field, source, (0..field.feature_count()).map(|_| split_off(&mut rest, rows)).collect())
    });
    let results = parallel::map(rows * features > 1 << 16, jobs, |(field, source, slots)| {
        emit(field, source, slots, nulls, mode)
    });
    let narrow = Tensor::from_owner(arena.freeze(), &[features, rows])?;
    let mut all = Vec::new();
    let mut position = 0;
    for result in results {
        let (mut emitted, elsewhere) = result?;
        for tensor in elsewhere {
            emitted.features.push(tensor.map_or_else(|| narrow.select(0, position), Ok)?);
            position += 1;
        }
        all.push(emitted);
    }
    Ok(all)
}

/// Fills `slots`, and returns the features that are held elsewhere instead.
fn emit(
    field: &Field,
    mut source: Source,
    slots: Vec<&mut [f32]>,
    nulls: &NullRule,
    mode: Mode,
) -> Result<(Emitted, Vec<Option<Tensor>>)> {
    let column = &source.column;
    let converter = field.converter(nulls);
    let is_number = column.column_type().is_number() && field.is_unchanged();
    if let Some(tensor) = column.shared_tensor(DType::F32).filter(|_| is_number)
        && let Some(survey) = tensor.as_slice::<f32>().map(ColumnRange::of)
        && let emitted = passed_on(survey, source.tally, field, mode)
        && emitted.precisions == [Precision::F32]
    {
        return Ok((emitted, vec![Some(tensor)]));
    }
    let reads = |form| field.steps.iter().any(|step| step.transformer.reads() == form);
    let numbers = reads(Reads::Numbers).then(|| column.numbers(converter)).transpose()?;
    if reads(Reads::Text) && source.categories.is_none() {
        source.categories = Some(Categories::unsorted(column, converter)?);
    }
    let cells = Cells {
        numbers: numbers.as_deref().unwrap_or_default(),
        categories: source.categories.as_ref(),
    };
    let mut sinks: Vec<_> =
        slots.into_iter().map(|narrow| Sink { narrow, wide: Vec::new(), peak: 0.0 }).collect();
    let mut precisions = field.precisions.clone();
    loop {
        let may_share = is_number && (mode.defers_rounding || precisions == [Precision::F64]);
        if let Some(tensor) = column.shared_tensor(DType::F64).filter(|_| may_share) {
            return Ok((
                passed_on(ColumnRange::of(cells.numbers), source.tally, field, mode),
                vec![Some(tensor)],
            ));
        }
        for (sink, _) in
            sinks.iter_mut().zip(&precisions).filter(|(_, precision)| **precision == Precision::F64)
        {
            sink.wide.resize(column.len(), 0.0);
        }
        let mut tally = source.tally;
        let survey = if field.is_unchanged() {
            sinks[0].put_from(0, cells.numbers)
        } else {
            let outcomes =
                cells.run_steps(&field.steps, &source.training_outputs, &mut sinks, column.len());
            for (row, &outcome) in outcomes.iter().enumerate() {
                if let Some(mismatch) = Mismatch::of_outcome(outcome) {
                    tally.add(mismatch, 1, row);
                }
            }
            cells.survey()
        };
        // Few features turn out wide, so it is cheaper to redo those than to scan all beforehand.
        let needed: Vec<_> = sinks.iter().map(|sink| Precision::for_peak(sink.peak)).collect();
        if mode.fitting && needed != precisions {
            precisions = needed;
            continue;
        }
        let wide = sinks
            .into_iter()
            .zip(&precisions)
            .map(|(sink, &p)| (p == Precision::F64).then(|| sink.wide.into()));
        let wide = wide.collect();
        return Ok((Emitted { features: Vec::new(), precisions, survey, tally }, wide));
    }
}

/// A column in the forms that its steps read.
struct Cells<'a> {
    numbers: &'a [f64],
    categories: Option<&'a Categories>,
}

impl Cells<'_> {
    fn run_steps(
        &self,
        steps: &[Step],
        training_outputs: &[Option<Vec<Vec<f64>>>],
        mut sinks: &mut [Sink<'_>],
        rows: usize,
    ) -> Vec<Outcome> {
        let mut outcomes = vec![Outcome::Known; rows];
        for (at, step) in steps.iter().enumerate() {
            let sinks = split_off(&mut sinks, step.width);
            let categories = self.categories.filter(|_| step.transformer.reads() == Reads::Text);
            match (training_outputs.get(at).and_then(Option::as_ref), categories) {
                (Some(outputs), _) => {
                    for (sink, values) in sinks.iter_mut().zip(outputs) {
                        sink.put_from(0, values);
                    }
                }
                (None, Some(categories))
                    if (categories.len() + 1) * step.width <= MAX_TABLE_VALUES =>
                {
                    by_level(step, categories, sinks, &mut outcomes);
                }
                (None, Some(categories)) => {
                    let cells =
                        categories.codes().iter().map(|&code| categories.cell(code as usize));
                    by_row(step, cells, sinks, &mut outcomes);
                }
                (None, None) => by_run(step, self.numbers, sinks, &mut outcomes),
            }
        }
        outcomes
    }

    fn survey(&self) -> ColumnRange {
        let mut survey = ColumnRange::of(self.numbers);
        if let Some(found) = self.categories {
            survey.missing =
                found.codes().iter().filter(|&&code| code == found.len() as u32).count();
        }
        survey
    }
}

fn by_row<'v>(
    step: &Step,
    cells: impl Iterator<Item = Value<'v>>,
    sinks: &mut [Sink<'_>],
    outcomes: &mut [Outcome],
) {
    let mut out = vec![0.0; step.width];
    for (row, (cell, outcome)) in cells.zip(outcomes).enumerate() {
        *outcome = step.transformer.transform(cell, &mut out).max(*outcome);
        sinks.iter_mut().zip(&out).for_each(|(sink, &value)| sink.put(row, value));
    }
}

fn by_run(step: &Step, numbers: &[f64], sinks: &mut [Sink<'_>], outcomes: &mut [Outcome]) {
    let mut out = Vec::new();
    for ((run, outcomes), first) in numbers
        .chunks(CHUNK_ROWS)
        .zip(outcomes.chunks_mut(CHUNK_ROWS))
        .zip((0..).step_by(CHUNK_ROWS))
    {
        out.resize(run.len() * step.width, 0.0);
        step.transformer.transform_numbers(run, &mut out, outcomes);
        if let [sink] = sinks {
            sink.put_from(first, &out);
            continue;
        }
        for (at, sink) in sinks.iter_mut().enumerate() {
            sink.put_from(
                first,
                &out[at..].iter().step_by(step.width).copied().collect::<Vec<_>>(),
            );
        }
    }
}

fn by_level(
    step: &Step,
    categories: &Categories,
    sinks: &mut [Sink<'_>],
    outcomes: &mut [Outcome],
) {
    let mut out = vec![0.0; step.width];
    let mut tables = vec![Vec::with_capacity(categories.len() + 1); step.width];
    let transform = |code| {
        let outcome = step.transformer.transform(categories.cell(code), &mut out);
        tables.iter_mut().zip(&out).for_each(|(table, &value)| table.push(value));
        outcome
    };
    let found: Vec<Outcome> = (0..=categories.len()).map(transform).collect();
    sinks
        .iter_mut()
        .zip(&tables)
        .for_each(|(sink, table)| sink.put_by_code(categories.codes(), table));
    if found.iter().any(|&outcome| outcome != Outcome::Known) {
        let rows = outcomes.iter_mut().zip(categories.codes());
        rows.for_each(|(outcome, &code)| *outcome = found[code as usize].max(*outcome));
    }
}
