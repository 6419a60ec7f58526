//! Partial dependence: the mean prediction when one column is set to the same value in every row.

use super::Study;
use super::axis::Axis;
use super::html::{self, card, legend, name};
use super::plot::{LOW, Plot, Point};
use crate::text::number;
use pml::frame::{Column, ColumnType, DataFrame, Field, Role};
use pml::{Dataset, Result};
use std::collections::BTreeMap;

const MOST_COLUMNS: usize = 6;
const MOST_ROWS: usize = 400;
const QUANTILES: usize = 24;
/// A line through more points than this does not mark them.
const MOST_KNOTS: usize = 8;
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
    levels: Vec<String>,
    all_levels: usize,
    means: Vec<Vec<f64>>,
}

pub(super) fn section<'a>(
    study: &Study<'a>,
    ranked: impl Iterator<Item = &'a Field>,
) -> Result<String> {
    let pool = study.data.take(&study.sample)?;
    let rows = study.sample(MOST_ROWS).len();
    let fields = ranked.filter(|field| field.role() != Role::Text).take(MOST_COLUMNS);
    let effects = fields.map(|field| Effect::new(study, field, &pool, rows));
    let effects: Vec<Effect<'_>> = effects.collect::<Result<_>>()?;
    if effects.is_empty() {
        return Ok(String::new());
    }
    // One scale for all, so that a weak effect looks weak.
    let classes = study.drawn_classes();
    let floor = (!classes.is_empty()).then_some(0.0);
    let scale =
        Axis::over("", effects.iter().flat_map(|effect| effect.means.concat()).chain(floor));
    let what = match classes[..] {
        [] => "prediction".into(),
        [only] => format!("probability of {}", name(study.class_names[only])),
        _ => "probability of each class".into(),
    };
    let lead = format!(
        "The mean {what} over {}, with one column set to the same value in all of them. This shows \
         what the model does, not what causes what.{}",
        study.sample_in_words(rows),
        study.undrawn_classes()
    );
    let mut cards = String::new();
    if classes.len() > 1 {
        cards += &legend(classes.iter().map(|&class| name(study.class_names[class])).enumerate());
    }
    cards.extend(effects.iter().map(|effect| match effect.positions.len() {
        0 => effect.card_of_levels(&scale),
        _ => effect.card_of_numbers(&scale),
    }));
    Ok(html::section("Effects of the top columns", &lead, "thirds", &cards))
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

/// Every level from the commonest down, each with a row that has it. `None` is the gap.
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
fn mean_prediction(study: &Study<'_>, frame: DataFrame) -> Result<Vec<f64>> {
    let rows = study.sample(frame.rows());
    let values = study.pipeline.predict(&frame.into())?.values().to_vec::<f64>()?;
    let width = values.len() / rows.len();
    let total = rows.iter().map(|&row| study.weight(row)).sum::<f64>();
    let mean = |output: usize| {
        let parts = rows.iter().zip(values.chunks_exact(width));
        parts.map(|(&row, values)| values[output] * (study.weight(row) / total)).sum()
    };
    let outputs = if study.class_names.is_empty() { vec![0] } else { study.drawn_classes() };
    Ok(outputs.into_iter().map(mean).collect())
}

impl<'a> Effect<'a> {
    /// Takes the values to try from all of `pool`, and predicts its first `rows`.
    fn new(study: &Study<'_>, field: &'a Field, pool: &Dataset, rows: usize) -> Result<Self> {
        let column = pool.column(field.name())?;
        let quantities = quantities(field, column);
        let (positions, mut sources): (Vec<f64>, Vec<usize>) =
            quantities.iter().flat_map(quantiles).unzip();
        let found = if positions.len() < 2 { levels(column) } else { Vec::new() };
        let mut levels = Vec::new();
        let all_levels = found.len();
        if !found.is_empty() {
            let shown =
                |level: Option<String>| level.map_or("<em>missing</em>".into(), |l| name(&l));
            let first = found.into_iter().take(TRIED_LEVELS);
            (levels, sources) = first.map(|(level, row)| (shown(level), row)).unzip();
        }
        let frame = pool.frame().head(rows);
        let mean = |&source: &usize| {
            mean_prediction(study, frame.with_column(column.take(&vec![source; rows])?)?)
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

    fn card_of_numbers(&self, scale: &Axis) -> String {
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
            if points.len() <= MOST_KNOTS {
                plot.knots(output, &points);
            }
        }
        card(&name(self.field.name()), &plot.finish("Mean prediction by value"), "")
    }

    /// The levels to draw: those furthest from the average level, in any output.
    fn strongest_levels(&self) -> Vec<usize> {
        let average = |output: usize| {
            self.means.iter().map(|means| means[output]).sum::<f64>() / self.means.len() as f64
        };
        let averages: Vec<f64> = (0..self.means[0].len()).map(average).collect();
        let strength = |level: usize| {
            let gaps = self.means[level].iter().zip(&averages).map(|(a, b)| (a - b).abs());
            gaps.fold(0.0, f64::max)
        };
        let mut levels: Vec<usize> = (0..self.levels.len()).collect();
        levels.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
        levels.truncate(DRAWN_LEVELS);
        levels
    }

    fn card_of_levels(&self, scale: &Axis) -> String {
        let mut order = self.strongest_levels();
        order.sort_by(|&a, &b| self.means[b][0].total_cmp(&self.means[a][0]));
        let row = |at: usize| {
            let dot = |(colour, &mean): (usize, &f64)| {
                let left = 100.0 * scale.share(mean);
                let mean = number(mean);
                format!("<i class=\"c{colour}\" style=\"left:{left:.1}%\" title=\"{mean}\"></i>")
            };
            let dots: String = self.means[at].iter().enumerate().map(dot).collect();
            let figure = if let [only] = self.means[at][..] { number(only) } else { String::new() };
            format!("{}<span>{dots}</span><b>{figure}</b>", self.levels[at])
        };
        let tick = |(at, label): &(f64, String)| {
            format!("<small style=\"left:{:.1}%\">{label}</small>", 100.0 * scale.share(*at))
        };
        let body = format!(
            "<div class=\"levels\">{}<u>{}</u></div>",
            order.into_iter().map(row).collect::<String>(),
            scale
                .ticks
                .iter()
                .step_by(scale.ticks.len().div_ceil(3).max(1))
                .map(tick)
                .collect::<String>()
        );
        let caption = match self.all_levels {
            ..=DRAWN_LEVELS => String::new(),
            all if all <= TRIED_LEVELS => {
                format!("The {DRAWN_LEVELS} of {all} levels with the strongest effect.")
            }
            _ => format!(
                "Of the {TRIED_LEVELS} commonest levels, the {DRAWN_LEVELS} with the strongest effect."
            ),
        };
        card(&name(self.field.name()), &body, &caption)
    }
}
