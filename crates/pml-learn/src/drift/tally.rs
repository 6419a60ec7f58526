//! Counting new rows in the bins of a profile, a batch at a time.

use super::column::{BinCounts, Chance, ColumnDrift, FALSE_ALARM_RATE};
use crate::Pipeline;
use crate::profile::{Bins, Histogram, Profile, cells_of_field, unseen_in, used_fields};
use crate::text::short_number;
use pml_frame::internal::Cells;
use pml_frame::{ColumnType, Dataset, Field, Role, Tolerated, Value};
use pml_model::{Error, ErrorKind, Result};
use std::collections::BTreeMap;

/// This many levels without a bin are remembered, to quote the commonest.
const MAX_OTHER_LEVELS: usize = 1000;
const QUOTED_LEVELS: usize = 3;
const QUOTED_CHARACTERS: usize = 40;
/// The held-out predictions of single members spread more than those of the whole model. So a
/// regressor's predictions have drifted only if their mean has moved too, by this many deviations.
const MIN_MEAN_SHIFT: f64 = 0.2;
/// Importance without trees is measured on at most this many rows.
const IMPORTANCE_ROWS: usize = 200;

pub(super) struct Tally<'a> {
    pipeline: Pipeline,
    profile: &'a Profile,
    pub(super) rows: usize,
    columns: Vec<Counts>,
    predictions: Option<Counts>,
    prediction_sum: f64,
    /// One for each field of the schema, from the first batch.
    importance: Vec<f64>,
    tolerated: Vec<Tolerated>,
}

/// The rows of one column, in training and now.
struct Counts {
    training: Vec<f64>,
    now: Histogram,
    least: f64,
    greatest: f64,
    other_levels: BTreeMap<String, usize>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(pipeline: &'a Pipeline) -> Result<Self> {
        let Some(profile) = &pipeline.profile else {
            let message = "drift needs a profile of the training rows, and this model has saved none, as it was \
                           imported or trained by an earlier version; train it again";
            return Err(Error::new(ErrorKind::Setting, message));
        };
        let used = used_fields(pipeline.preprocessor()).count();
        let histograms = profile.histograms().filter(|all| (used..=used + 1).contains(&all.len()));
        let histograms = histograms.ok_or_else(|| {
            Error::new(ErrorKind::Model, "the model's profile does not fit its columns")
        })?;
        let mut columns: Vec<Counts> = histograms.into_iter().map(Counts::new).collect();
        Ok(Self {
            pipeline: pipeline.clone().with_strict(false),
            profile,
            rows: 0,
            predictions: columns.split_off(used).pop(),
            columns,
            prediction_sum: 0.0,
            importance: Vec::new(),
            tolerated: Vec::new(),
        })
    }

    pub(super) fn add(&mut self, data: &Dataset) -> Result<()> {
        let preprocessor = self.pipeline.preprocessor();
        let transformed = preprocessor.transform(data)?;
        for (field, counts) in used_fields(preprocessor).zip(&mut self.columns) {
            let cells = cells_of_field(preprocessor, field, data)?;
            counts.add(&cells, unseen_in(transformed.tolerated(), field));
        }
        if let Some(counts) = &mut self.predictions {
            let predicted: Vec<f64> =
                self.pipeline.estimate_table(data, transformed.samples())?.to_vec()?;
            if self.pipeline.classes().is_some() {
                counts.now.add_probabilities(&predicted);
            } else {
                self.prediction_sum += predicted.iter().sum::<f64>();
                counts.add(&Cells::Numbers(predicted), 0);
            }
        }
        if self.rows == 0 {
            self.importance = self.pipeline.importance_shares(data, IMPORTANCE_ROWS);
        }
        self.rows += data.rows();
        Tolerated::accumulate(&mut self.tolerated, transformed.tolerated());
        Ok(())
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        self.tolerated.iter().map(ToString::to_string)
    }

    /// The columns in order of urgency, and the predictions.
    pub(super) fn finish(&self) -> Result<(Vec<ColumnDrift>, Option<ColumnDrift>)> {
        if self.rows == 0 {
            return Err(Error::new(
                ErrorKind::Data,
                "the table has no rows to compare with training",
            ));
        }
        let chance = Chance {
            false_alarm_rate: FALSE_ALARM_RATE / (self.columns.len() + 1) as f64,
            design_effect: self.profile.query_rows.max(1.0),
        };
        let fields = self.pipeline.schema().iter().zip(&self.importance);
        let used = fields.filter(|(field, _)| field.feature_count() > 0);
        let drift = |((field, &importance), counts): ((&Field, _), &Counts)| ColumnDrift {
            importance,
            ..ColumnDrift::new(field.name(), counts.of_field(field), chance)
        };
        let mut columns: Vec<ColumnDrift> = used.zip(&self.columns).map(drift).collect();
        columns.sort_by(|a, b| {
            b.is_drifted.cmp(&a.is_drifted).then(b.importance.total_cmp(&a.importance))
        });
        Ok((columns, self.predictions.as_ref().map(|counts| self.of_predictions(counts, chance))))
    }

    fn of_predictions(&self, counts: &Counts, chance: Chance) -> ColumnDrift {
        let names = match self.pipeline.classes() {
            Some(classes) => {
                let mut names: Vec<String> = classes.names().map(quoted).collect();
                if self.pipeline.labels.is_swapped {
                    names.reverse();
                }
                names
            }
            None => counts.names(false),
        };
        let mut drift = ColumnDrift::new("prediction", counts.named(names), chance);
        if let [mean, deviation] = self.profile.moments[..] {
            let shift = (self.prediction_sum / self.rows as f64 - mean).abs();
            let profiled: f64 = counts.training.iter().sum();
            let by_chance = 4.0 * (1.0 / self.rows as f64 + 1.0 / profiled).sqrt();
            drift.is_drifted &= shift > deviation * MIN_MEAN_SHIFT.max(by_chance);
        }
        ColumnDrift { importance: 1.0, ..drift }
    }
}

impl Counts {
    fn new(training: Histogram) -> Self {
        Self {
            now: Histogram::empty(training.bins),
            training: training.counts,
            least: f64::INFINITY,
            greatest: f64::NEG_INFINITY,
            other_levels: BTreeMap::new(),
        }
    }

    fn add(&mut self, cells: &Cells, unseen: usize) {
        match cells {
            Cells::Numbers(numbers) => {
                self.now.add_numbers(numbers);
                self.least = numbers.iter().copied().fold(self.least, f64::min);
                self.greatest = numbers.iter().copied().fold(self.greatest, f64::max);
            }
            Cells::Levels(categories) => {
                let mut others = self.now.add_levels(categories, unseen);
                others.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
                for (level, rows) in others {
                    if self.other_levels.len() < MAX_OTHER_LEVELS
                        || self.other_levels.contains_key(level)
                    {
                        *self.other_levels.entry(level.into()).or_default() += rows;
                    }
                }
            }
        }
    }

    fn named(&self, names: Vec<String>) -> Vec<BinCounts> {
        let rows = self.training.iter().zip(&self.now.counts);
        let names = names.into_iter().chain(["missing".into()]);
        names
            .zip(rows)
            .map(|(name, (&training, &now))| BinCounts { name, rows: [training, now] })
            .collect()
    }

    fn of_field(&self, field: &Field) -> Vec<BinCounts> {
        let mut names =
            self.names(field.column_type() == ColumnType::Integer || field.role() == Role::Text);
        match &self.now.bins {
            Bins::Ranges(edges) if field.column_type().is_time() && field.role() != Role::Text => {
                if let [edge] = edges[..] {
                    let day = Value::Date((edge.next_up() / 86_400.0).floor() as i32);
                    names = vec![format!("before {day}"), format!("from {day} on")];
                }
            }
            Bins::Ranges(_) if field.role() == Role::Text => {
                names.iter_mut().for_each(|name| name.insert_str(0, "length "));
            }
            _ => {}
        }
        let mut bins = self.named(names);
        if let Bins::Levels(levels) = &self.now.bins {
            merge_unless_grown(&mut bins, levels.len());
        }
        bins
    }

    /// Those of all bins but the last.
    fn names(&self, are_whole: bool) -> Vec<String> {
        match &self.now.bins {
            Bins::Ranges(edges) => self.range_names(edges, are_whole),
            Bins::Levels(levels) => {
                let mut others: Vec<_> = self.other_levels.iter().collect();
                others.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
                let examples: Vec<_> =
                    others.iter().take(QUOTED_LEVELS).map(|(level, _)| quoted(level)).collect();
                // The commonest of them belong to whichever of the two bins is fuller.
                let mut unnamed = ["rare levels".to_owned(), "new levels".to_owned()];
                let fuller =
                    usize::from(self.now.counts[levels.len() + 1] >= self.now.counts[levels.len()]);
                if !examples.is_empty() {
                    unnamed[fuller] += &format!(" such as {}", examples.join(", "));
                }
                levels.iter().map(|level| quoted(level)).chain(unnamed).collect()
            }
        }
    }

    fn range_names(&self, edges: &[f64], are_whole: bool) -> Vec<String> {
        let (Some(first), Some(&last)) = (edges.first(), edges.last()) else {
            return vec!["present".into()];
        };
        let mut names = vec![format!(
            "below {}, down to {}",
            short_number(first.next_up()),
            short_number(self.least)
        )];
        for pair in edges.windows(2) {
            let [from, to] = [pair[0].next_up(), pair[1]];
            let [from, to] =
                if are_whole { [from.ceil(), to.floor()] } else { [from, to] }.map(short_number);
            names.push(if from == to { to } else { format!("{from} to {to}") });
        }
        names.push(format!("above {}, up to {}", short_number(last), short_number(self.greatest)));
        names
    }
}

/// A sample overstates how often new levels come, so fewer of them is no drift: they then count as rare.
fn merge_unless_grown(bins: &mut Vec<BinCounts>, rare: usize) {
    let [training, now] = [0, 1]
        .map(|side| bins[rare + 1].rows[side] / bins.iter().map(|bin| bin.rows[side]).sum::<f64>());
    if now <= training {
        let new = bins.remove(rare + 1);
        if new.rows[1] > bins[rare].rows[1] {
            bins[rare].name = new.name;
        }
        bins[rare].rows = [0, 1].map(|side| bins[rare].rows[side] + new.rows[side]);
    }
}

fn quoted(level: &str) -> String {
    let shown: String = level.chars().take(QUOTED_CHARACTERS).collect();
    format!("\"{shown}{}\"", if shown.len() < level.len() { "…" } else { "" })
}
