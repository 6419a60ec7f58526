//! What the training rows looked like, in a few numbers for each column.

mod histogram;

pub(crate) use histogram::{Bins, Histogram, cells_of_field};

use pml_frame::{DataFrame, Dataset, Field, Preprocessor, Tolerated};
use pml_model::internal::column_view;
use pml_model::{Result, Samples, Stateful};
use pml_tensor::internal::parallel;

/// The histogram of each used column, and then that of the predictions. They are kept end to end,
/// so that a wide table's profile loads as three tensors.
#[derive(Clone, Default, Stateful)]
#[stateful(kind = "profile", check = Self::check)]
pub(crate) struct Profile {
    /// How many of `edges` each histogram has, or -1 if it has the next of `levels`.
    #[stateful(values)]
    edge_counts: Vec<i32>,
    #[stateful(values)]
    edges: Vec<f64>,
    levels: Vec<Vec<String>>,
    #[stateful(values)]
    counts: Vec<f32>,
    /// The mean and the standard deviation of a regressor's predictions.
    #[stateful(values)]
    pub(crate) moments: Vec<f64>,
    /// Each feature's median or commonest level, for models that are explained against it.
    #[stateful(values)]
    pub(crate) typical_row: Vec<f64>,
    /// For a ranker, the mean size of a row's query; otherwise 0. The pipeline saves it, if it has one.
    #[stateful(skip)]
    pub(crate) query_rows: f64,
}

/// The columns that a model reads.
pub(crate) fn used_fields(preprocessor: &Preprocessor) -> impl Iterator<Item = &Field> {
    preprocessor.schema().iter().filter(|field| field.feature_count() > 0)
}

/// How many cells of `field` were of a level that its transformer does not know.
pub(crate) fn unseen_in(tolerated: &[Tolerated], field: &Field) -> usize {
    tolerated.iter().find(|own| own.column() == field.name()).map_or(0, Tolerated::unseen)
}

impl Profile {
    /// Of a `sample` of the training rows, of which `preprocessor` `tolerated` this much.
    pub(crate) fn of_columns(
        preprocessor: &Preprocessor,
        sample: &Dataset,
        tolerated: &[Tolerated],
    ) -> Result<Self> {
        let is_large = sample.rows() * preprocessor.schema().len() > 1 << 16;
        // All are looked up at once, since a search for each would be slow in a wide table.
        let used =
            sample.frame().select(&Vec::from_iter(used_fields(preprocessor).map(Field::name)))?;
        let columns = used_fields(preprocessor).zip(used.columns());
        let histograms = parallel::map(is_large, columns, |(field, column)| -> Result<_> {
            let own = sample.with_frame(DataFrame::new(vec![column.clone()])?);
            let cells = cells_of_field(preprocessor, field, &own)?;
            Ok(Histogram::of_column(field, cells, unseen_in(tolerated, field)))
        });
        let mut profile = Self::default();
        for histogram in histograms {
            profile.push(histogram?);
        }
        Ok(profile)
    }

    /// Adds rows of `width` predictions each.
    pub(crate) fn add_predictions(&mut self, predicted: &[f64], width: usize) {
        if width > 1 {
            let mut histogram = Histogram::empty(Bins::Ranges(class_edges(width)));
            histogram.add_probabilities(predicted);
            return self.push(histogram);
        }
        let rows = predicted.len() as f64;
        let mean = predicted.iter().sum::<f64>() / rows;
        let variance =
            predicted.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / rows;
        self.moments = vec![mean, variance.sqrt()];
        self.push(Histogram::of_numbers(predicted));
    }

    fn push(&mut self, histogram: Histogram) {
        self.counts.extend(histogram.counts.iter().map(|&count| count as f32));
        match histogram.bins {
            Bins::Ranges(edges) => {
                self.edge_counts.push(edges.len() as i32);
                self.edges.extend(edges);
            }
            Bins::Levels(levels) => {
                self.edge_counts.push(-1);
                self.levels.push(levels);
            }
        }
    }

    /// `None` if the parts do not fit together.
    pub(crate) fn histograms(&self) -> Option<Vec<Histogram>> {
        let mut edges = &self.edges[..];
        let mut counts = &self.counts[..];
        let mut levels = self.levels.iter();
        let histogram = |&edge_count: &i32| {
            let bins = match usize::try_from(edge_count) {
                Ok(count) => Bins::Ranges(edges.split_off(..count)?.into()),
                Err(_) => Bins::Levels(levels.next()?.clone()),
            };
            let counts = counts.split_off(..bins.count())?.iter().map(|&count| count.into());
            Some(Histogram { counts: counts.collect(), bins })
        };
        self.edge_counts.iter().map(histogram).collect()
    }

    fn check(&self) -> Result<(), &'static str> {
        let are_counts = self.counts.iter().all(|count| (0.0..=f32::MAX).contains(count));
        are_counts.then_some(()).ok_or("its counts must be finite and 0 or more")
    }
}

/// Edges that give each class's index a range of its own.
fn class_edges(classes: usize) -> Vec<f64> {
    (0..classes - 1).map(|class| class as f64).collect()
}

/// A feature's median or commonest level, in a sample of the rows.
pub(crate) fn typical_value(samples: &Samples, feature: usize) -> f64 {
    let column = column_view(samples, feature);
    let sample =
        (0..samples.rows()).step_by(samples.rows().div_ceil(2000)).map(|row| column.get(row));
    let mut values: Vec<f64> = sample.filter(|value| value.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    let typical = match samples.category_counts()[feature] {
        0 => values.get(values.len() / 2),
        _ => values.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map(|run| &run[0]),
    };
    typical.copied().unwrap_or(0.0)
}
