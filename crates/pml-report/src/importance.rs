//! The columns that a model relies on most.

use crate::data::ReportData;
use crate::html::{bars, card, count};
use crate::overview::title;
use maud::Markup;
use pml::Result;
use pml::frame::Field;
use pml::gbdt::Importance;
use pml::internal::text::number;

const MAX_BARS: usize = 12;
/// Shuffling predicts the rows again for each column, so trees with more go by their splits.
const MAX_SHUFFLED_COLUMNS: usize = 100;
/// The sample to shuffle has about this many cells, but never fewer rows than the least.
const SHUFFLED_CELLS: usize = 100_000;
const MIN_SHUFFLED_ROWS: usize = 100;

pub(crate) struct Ranking<'a> {
    /// The used columns with their importance, the greatest first.
    columns: Vec<(&'a Field, f64)>,
    method: String,
}

impl<'a> Ranking<'a> {
    pub(crate) fn new(report: &ReportData<'a>) -> Result<Self> {
        let pipeline = report.pipeline;
        let schema = report.pipeline.schema();
        let used = schema.iter().filter(|field| field.feature_count() > 0).count();
        // A sample of the rows would tear a ranker's queries apart.
        let avoids_shuffling = used > MAX_SHUFFLED_COLUMNS || pipeline.query().is_some();
        let (figures, method) = if avoids_shuffling && pipeline.forest().is_some() {
            let gains = pipeline.importance(Importance::Gain)?;
            let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            let method = "Each column's percentage of the gain of all splits, in training.";
            (gains.iter().map(|gain| 100.0 * gain / total).collect(), method.into())
        } else {
            let rows = report.sample((SHUFFLED_CELLS / used).max(MIN_SHUFFLED_ROWS));
            let method = format!(
                "{}: how much it rises when a column is shuffled, on {}. Columns that say the \
                 same share their importance.",
                report
                    .scores
                    .scores()
                    .next()
                    .filter(|(own, _)| !own.higher_is_better())
                    .map_or("Loss", |(own, _)| title(own)),
                report.sample_in_words(rows.len())
            );
            (pipeline.permutation_importance(&report.table.take(rows)?, 0)?, method)
        };
        let is_ranked =
            |(field, figure): &(&Field, f64)| field.feature_count() > 0 && figure.is_finite();
        let mut columns: Vec<_> = schema.iter().zip(figures).filter(is_ranked).collect();
        columns.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(Self { columns, method })
    }

    /// The columns that matter at all, the most important first.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &'a Field> {
        self.columns.iter().filter(|(_, figure)| *figure > 0.0).map(|&(field, _)| field)
    }

    pub(crate) fn card(&self) -> Markup {
        let greatest = self.columns.first().map_or(0.0, |first| first.1).max(f64::MIN_POSITIVE);
        // All figures get the decimals of the greatest, so that they line up.
        let shown = |figure: f64| match number(greatest).split_once('.') {
            Some((_, decimals)) if !decimals.contains('e') => {
                format!("{figure:.0$}", decimals.len())
            }
            Some(_) => number(figure),
            None => format!("{figure:.0}"),
        };
        let drawn = self.columns.iter().take(MAX_BARS);
        let bars = bars(drawn.map(|&(field, figure)| (field.name().into(), figure, shown(figure))));
        let more = match self.columns.len() {
            ..=MAX_BARS => String::new(),
            all => format!(" These are the first {MAX_BARS} of {} columns.", count(all)),
        };
        card("Importance", bars, self.method.clone() + &more)
    }
}
