//! The columns that a model relies on most.

use super::Study;
use super::html::{card, count, name};
use super::overview::title;
use crate::text::number;
use pml::Result;
use pml::frame::Field;
use pml::gbdt::Importance;

const MOST_BARS: usize = 12;
/// Shuffling predicts the rows again for each column, so trees with more go by their splits.
const MOST_SHUFFLED_COLUMNS: usize = 100;
/// The sample to shuffle has about this many cells, but never fewer rows than the least.
const SHUFFLED_CELLS: usize = 100_000;
const LEAST_SHUFFLED_ROWS: usize = 100;

pub(super) struct Ranking<'a> {
    /// The used columns with their importance, the greatest first.
    columns: Vec<(&'a Field, f64)>,
    method: String,
}

impl<'a> Ranking<'a> {
    pub(super) fn new(study: &Study<'a>) -> Result<Self> {
        let pipeline = study.pipeline;
        let schema = study.pipeline.schema();
        let used = schema.iter().filter(|field| field.feature_count() > 0).count();
        let (figures, method) = if used > MOST_SHUFFLED_COLUMNS && pipeline.forest().is_some() {
            let gains = pipeline.importance(Importance::Gain)?;
            let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            let method = "Each column's percentage of the gain of all splits, in training.";
            (gains.iter().map(|gain| 100.0 * gain / total).collect(), method.into())
        } else {
            let rows = study.sample((SHUFFLED_CELLS / used).max(LEAST_SHUFFLED_ROWS));
            let method = format!(
                "{}: how much it rises when a column is shuffled, on {}. Columns that say the \
                 same share their importance.",
                study.scores.scores().next().map_or("Loss", |(metric, _)| title(metric)),
                study.sample_in_words(rows.len())
            );
            (pipeline.permutation_importance(&study.data.take(rows)?, 0)?, method)
        };
        let is_ranked =
            |(field, figure): &(&Field, f64)| field.feature_count() > 0 && figure.is_finite();
        let mut columns: Vec<_> = schema.iter().zip(figures).filter(is_ranked).collect();
        columns.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(Self { columns, method })
    }

    /// The columns that matter at all, the most important first.
    pub(super) fn fields(&self) -> impl Iterator<Item = &'a Field> {
        self.columns.iter().filter(|(_, figure)| *figure > 0.0).map(|&(field, _)| field)
    }

    pub(super) fn card(&self) -> String {
        let greatest = self.columns.first().map_or(0.0, |first| first.1).max(f64::MIN_POSITIVE);
        // All figures get the decimals of the greatest, so that they line up.
        let shown = |figure: f64| match number(greatest).split_once('.') {
            Some((_, decimals)) if !decimals.contains('e') => {
                format!("{figure:.0$}", decimals.len())
            }
            Some(_) => number(figure),
            None => format!("{figure:.0}"),
        };
        let bar = |&(field, figure): &(&Field, f64)| {
            format!(
                "{}<span><i style=\"width:{:.1}%\"></i></span><b>{}</b>",
                name(field.name()),
                100.0 * figure.max(0.0) / greatest,
                shown(figure)
            )
        };
        let bars: String = self.columns.iter().take(MOST_BARS).map(bar).collect();
        let more = match self.columns.len() {
            ..=MOST_BARS => String::new(),
            all => format!(" These are the first {MOST_BARS} of {} columns.", count(all)),
        };
        card(
            "Importance",
            &format!("<div class=\"bars\">{bars}</div>"),
            &(self.method.clone() + &more),
        )
    }
}
