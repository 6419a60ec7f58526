//! Partial dependence: the mean prediction when one column is set to the same value in every row.

use crate::axis::Axis;
use crate::data::ReportData;
use crate::html::{self, card, name, with_legend};
use crate::plot::{LOW, Plot, Point};
use maud::{Markup, html};
use pml::frame::{Column, ColumnType, DataFrame, Field, Role};
use pml::internal::text::number;
use pml::model::internal::weighted_mean;
use pml::{Dataset, Result};
use std::collections::BTreeMap;

const MAX_COLUMNS: usize = 6;
const MAX_ROWS: usize = 400;
const QUANTILES: usize = 24;
/// A line through more points than this does not mark them.
const MAX_MARKED_POINTS: usize = 8;
/// Of the commonest levels this many are tried, and those with the strongest effect are drawn.
const TRIED_LEVELS: usize = 50;
const DRAWN_LEVELS: usize = 12;

/// The values that one column is set to, and each drawn output's mean prediction at each of them.
struct Effect<'a> {
    field: &'a Field,
    /// Empty for a column of categories.
    positions: Vec<f64>,
    is_time: bool,
    /// Markup for each level; empty for a column of numbers.
    levels: Vec<Markup>,
    all_levels: usize,
    means: Vec<Vec<f64>>,
}

pub(crate) fn section<'a>(
    report: &ReportData<'a>,
    ranked: impl Iterator<Item = &'a Field>,
) -> Result<Markup> {
    let pool = report.table.take(&report.sample)?;
    let rows = report.sample(MAX_ROWS).len();
    let fields = ranked.filter(|field| field.role() != Role::Text).take(MAX_COLUMNS);
    let effects = fields.map(|field| Effect::new(report, field, &pool, rows));
    let effects: Vec<Effect<'_>> = effects.collect::<Result<_>>()?;
    if effects.is_empty() {
        return Ok(html! {});
    }
    // One scale for all, so that a weak effect looks weak.
    let classes = report.drawn_classes();
    let floor = (!classes.is_empty()).then_some(0.0);
    let scale =
        Axis::over("", effects.iter().flat_map(|effect| effect.means.concat()).chain(floor));
    let lead = html! {
        "The mean "
        @match classes[..] {
            [] => "prediction",
            [only] => { "probability of " (name(report.class_names[only])) }
            _ => "probability of each class",
        }
        " over " (report.sample_in_words(rows)) ", with one column set to the same value in all of them. "
        "This shows what the model does, not what causes what." (report.undrawn_classes())
    };
    let class_names = classes.iter().map(|&class| name(report.class_names[class]));
    let cards = html! {
        @if classes.len() > 1 { (with_legend("", class_names.enumerate())) }
        @for effect in &effects {
            @if effect.positions.is_empty() { (effect.card_of_levels(&scale)) }
            @else { (effect.card_of_numbers(&scale)) }
        }
    };
    Ok(html::section("Effects of the top columns", Some(lead), "thirds", cards))
}

/// The column as numbers or times, if the model reads it so.
fn quantities(field: &Field, column: &Column) -> Option<Column> {
    match (field.role(), column.column_type()) {
        (Role::Category, _) | (_, ColumnType::Boolean) => None,
        (Role::Date, ColumnType::Text) => column.cast(ColumnType::Timestamp).ok(),
        (_, ColumnType::Text) => column.cast(ColumnType::Float).ok(),
        _ => Some(column.clone()),
    }
}

/// Distinct finite values from the 1st to the 99th percentile, each with a row that has it.
fn quantiles(column: &Column) -> Vec<(f64, usize)> {
    let numbers = column.values().enumerate().filter_map(|(row, cell)| Some((cell.number()?, row)));
    let mut sorted: Vec<_> = numbers.filter(|(number, _)| number.is_finite()).collect();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut distinct = sorted.clone();
    distinct.dedup_by_key(|(number, _)| *number);
    if distinct.len() <= QUANTILES {
        return distinct;
    }
    let pick = |step: usize| {
        let share = 0.01 + 0.98 * step as f64 / (QUANTILES - 1) as f64;
        sorted[(share * sorted.len() as f64) as usize]
    };
    let mut picked: Vec<_> = (0..QUANTILES).map(pick).collect();
    picked.dedup_by_key(|(number, _)| *number);
    picked
}

/// Every level from the commonest down, each with a row that has it. `None` is the missing value.
fn levels(column: &Column) -> Vec<(Option<String>, usize)> {
    let mut found = BTreeMap::new();
    for (row, cell) in column.values().enumerate() {
        found.entry((!cell.is_missing()).then(|| cell.to_string())).or_insert((0, row)).0 += 1;
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by_key(|&(_, (rows, _))| std::cmp::Reverse(rows));
    found.into_iter().map(|(level, (_, row))| (level, row)).collect()
}

/// Each drawn output's weighted mean prediction for `frame`, which holds the first sampled rows.
fn mean_prediction(report: &ReportData<'_>, frame: DataFrame) -> Result<Vec<f64>> {
    let rows = report.sample(frame.rows());
    let values = report.pipeline.predict(&frame.into())?.values().to_vec::<f64>()?;
    let width = values.len() / rows.len();
    let mean = |output: usize| {
        let parts = rows.iter().zip(values.chunks_exact(width));
        weighted_mean(parts.map(|(&row, values)| (values[output], report.weight(row))))
    };
    let outputs = if report.class_names.is_empty() { vec![0] } else { report.drawn_classes() };
    Ok(outputs.into_iter().map(mean).collect())
}

impl<'a> Effect<'a> {
    /// Takes the values to try from all of `pool`, and predicts its first `rows`.
    fn new(report: &ReportData<'_>, field: &'a Field, pool: &Dataset, rows: usize) -> Result<Self> {
        let column = pool.column(field.name())?;
        let quantities = quantities(field, column);
        let (positions, mut sources): (Vec<f64>, Vec<usize>) =
            quantities.iter().flat_map(quantiles).unzip();
        let found = if positions.len() < 2 { levels(column) } else { Vec::new() };
        let mut levels = Vec::new();
        let all_levels = found.len();
        if !found.is_empty() {
            let shown = |level: Option<String>| {
                level.map_or(html! { em { "missing" } }, |text| name(&text))
            };
            let first = found.into_iter().take(TRIED_LEVELS);
            (levels, sources) = first.map(|(level, row)| (shown(level), row)).unzip();
        }
        let frame = pool.frame().head(rows);
        let mean = |&source: &usize| {
            mean_prediction(report, frame.with_column(column.take(&vec![source; rows])?)?)
        };
        Ok(Self {
            field,
            positions: if levels.is_empty() { positions } else { Vec::new() },
            is_time: quantities.is_some_and(|column| column.column_type().is_time()),
            levels,
            all_levels,
            means: sources.iter().map(mean).collect::<Result<_>>()?,
        })
    }

    fn card_of_numbers(&self, scale: &Axis) -> Markup {
        let positions = || self.positions.iter().copied();
        let across = if self.is_time {
            Axis::of_times(positions())
        } else if positions().all(|position| position.fract() == 0.0 && position.abs() < 1e4) {
            Axis::of_counts("", positions())
        } else {
            Axis::over("", positions())
        };
        let mut plot = Plot::new(LOW, across, scale.clone());
        for output in 0..self.means[0].len() {
            let points: Vec<Point> =
                positions().zip(self.means.iter().map(|means| means[output])).collect();
            plot.line(output, &points);
            if points.len() <= MAX_MARKED_POINTS {
                plot.dots(output, &points);
            }
        }
        card(name(self.field.name()), plot.finish("Mean prediction by value"), "")
    }

    /// The levels to draw: those furthest from the average level, in any output.
    fn strongest_levels(&self) -> Vec<usize> {
        let average = |output: usize| {
            self.means.iter().map(|means| means[output]).sum::<f64>() / self.means.len() as f64
        };
        let averages: Vec<f64> = (0..self.means[0].len()).map(average).collect();
        let strength = |level: usize| {
            let distances = self.means[level].iter().zip(&averages).map(|(a, b)| (a - b).abs());
            distances.fold(0.0, f64::max)
        };
        let mut levels: Vec<usize> = (0..self.levels.len()).collect();
        levels.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
        levels.truncate(DRAWN_LEVELS);
        levels
    }

    fn card_of_levels(&self, scale: &Axis) -> Markup {
        let mut order = self.strongest_levels();
        order.sort_by(|&a, &b| self.means[b][0].total_cmp(&self.means[a][0]));
        let offset = |value: f64| format!("left:{:.1}%", 100.0 * scale.share(value));
        let ticks = scale.ticks.iter().step_by(scale.ticks.len().div_ceil(3).max(1));
        let body = html! {
            div class="levels" {
                @for at in order {
                    (self.levels[at])
                    span {
                        @for (colour, &mean) in self.means[at].iter().enumerate() {
                            i class={ "c" (colour) } style=(offset(mean)) title=(number(mean)) {}
                        }
                    }
                    b { @if let [only] = self.means[at][..] { (number(only)) } }
                }
                u { @for (at, label) in ticks { small style=(offset(*at)) { (label) } } }
            }
        };
        let caption = match self.all_levels {
            ..=DRAWN_LEVELS => String::new(),
            all if all <= TRIED_LEVELS => {
                format!("The {DRAWN_LEVELS} of {all} levels with the strongest effect.")
            }
            _ => format!(
                "Of the {TRIED_LEVELS} commonest levels, the {DRAWN_LEVELS} with the strongest effect."
            ),
        };
        card(name(self.field.name()), body, caption)
    }
}
