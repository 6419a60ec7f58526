//! Carrying a preprocessor that was fitted on a sample over to the whole table.
//!
//! The sample settles the roles and the transformers. The built-in encoders of categories then learn
//! again from all training rows, since a sample misses most of what they know. Those of a network do
//! not, since they are chained to scalers.

use super::batch::{Mode, Source, emit_all};
use super::conform::{Conformer, Zones};
use super::level_sums::{FixedPoint, LevelSums};
use super::schema::Step;
use super::{Field, FitOptions, Precision, Preprocessor, Recipe, Role};
use crate::transform::{Categories, Counts, FittedTransformer, Means, Ordinal};
use crate::{Dataset, Error, ErrorKind, Result, names};
use pml_model::internal::{Ranks, Shard, Weights, column_view, standing_for_f32};
use pml_model::{Samples, Stateful, Target};
use pml_tensor::internal::memory::{check_memory, format_size};
use pml_tensor::internal::parallel;

/// Some rows of the table, with their places in it and their blocks of target encoding.
#[derive(Clone, Copy)]
pub struct EncodedRows<'a> {
    /// Their cells and weights.
    pub data: &'a Dataset,
    /// Ascending.
    pub places: &'a [usize],
    /// Up to [`BLOCKS`](super::BLOCKS).
    pub blocks: &'a [u8],
}

/// A [`StreamedPreprocessor`] in the making.
pub struct LevelCounter {
    fitted: Preprocessor,
    /// For each field that learns again.
    sums: Vec<Option<LevelSums>>,
    has_reserved_codes: bool,
    memory_limit: Option<u64>,
}

/// Makes the features of a large table's rows for training, in which none sees its own target.
pub struct StreamedPreprocessor {
    preprocessor: Preprocessor,
    sums: Vec<Option<LevelSums>>,
    /// The places of the sample's training rows.
    sample_places: Vec<usize>,
    /// Each feature that was learnt from their targets alone, with the values that it had for them.
    sample_values: Vec<(usize, Vec<f64>)>,
}

fn has_kind(step: &Step, kind: &str) -> bool {
    step.transformer.kind() == kind
}

impl Preprocessor {
    /// The column of `data` for `field`, with its levels if they are `wanted`.
    fn source(&self, field: &Field, data: &Dataset, wanted: bool) -> Result<Source> {
        let zones = Zones { model: self.time_zone.as_ref(), table: data.time_zone.as_ref() };
        let conformer = Conformer { field, nulls: &self.nulls, zones };
        let mut source = Source::new(&conformer, data.column(&field.name)?)?;
        if wanted {
            source.categories =
                Some(Categories::unsorted(&source.column, field.converter(&self.nulls))?);
        }
        Ok(source)
    }
}

impl LevelCounter {
    /// `fitted` was fitted with `options`, on some of a sample of the `shard`'s table. All of
    /// that sample has this `target` and these `weights`, and the largest of each is among them.
    pub fn new(
        fitted: &Preprocessor,
        options: &FitOptions,
        (target, weights): (&Target, Option<&[f64]>),
        shard: &Shard,
    ) -> Self {
        let scale = FixedPoint::new(target, weights, shard.total_rows);
        let names: Vec<&str> = fitted.fields.iter().map(Field::name).collect();
        let custom = names::positions(&names, &Vec::from_iter(options.transformers.keys()));
        let sums = |(at, field): (usize, &Field)| {
            let has_means = field.steps.iter().any(|step| has_kind(step, Means::KIND));
            (field.role == Role::Category
                && options.recipe != Recipe::Network
                && !custom.contains(&Some(at)))
            .then(|| LevelSums::new(scale.clone(), has_means))
        };
        let sums = fitted.fields.iter().enumerate().map(sums).collect();
        Self {
            fitted: fitted.clone().with_strict(false),
            sums,
            has_reserved_codes: options.recipe == Recipe::Linear,
            memory_limit: shard.memory_limit,
        }
    }

    /// Whether there is any column to count, and so a pass to make.
    pub fn is_needed(&self) -> bool {
        self.sums.iter().any(Option::is_some)
    }

    /// Counts the training rows among `rows`, which have these `targets`.
    ///
    /// # Errors
    /// On a cell that cannot be read, or if the levels outgrow the memory.
    pub fn add(&mut self, rows: EncodedRows<'_>, targets: &[f64]) -> Result<()> {
        let weights = Weights(rows.data.weights());
        let fields = self.fitted.fields.iter().zip(&mut self.sums);
        let counted = fields.filter_map(|(field, sums)| Some((field, sums.as_mut()?)));
        let sizes = parallel::map(true, counted, |(field, sums)| -> Result<_> {
            if let Some(categories) = self.fitted.source(field, rows.data, true)?.categories {
                sums.add(&categories, rows.blocks, targets, |row| weights.of(row));
            }
            Ok((sums.bytes() as u64, field.name()))
        });
        let sizes: Vec<_> =
            sizes.into_iter().collect::<Result<_>>().map_err(|error| rows.data.locate(error))?;
        // They are held twice while they are sorted, and for a hold-out as well as for all rows.
        let bytes = 4 * sizes.iter().map(|&(bytes, _)| bytes).sum::<u64>();
        let name = sizes.iter().max().map_or("", |&(_, name)| name);
        if self.memory_limit.is_some_and(|limit| bytes > limit / 2) {
            let message = format!(
                "the levels of the categories need over {}, and this one has the most; raise \
                 memory_limit, or drop it",
                format_size(bytes)
            );
            return Err(Error::new(ErrorKind::Limit, message).in_column(name));
        }
        check_memory(bytes, "counting the levels of the categories").map_err(|e| e.in_column(name))
    }

    /// Fitting gave the `samples` to the rows at these `places` of the table.
    ///
    /// # Errors
    /// If another rank has failed, or a column has too many levels.
    pub fn finish(
        self,
        ranks: &Ranks,
        samples: &Samples,
        places: &[usize],
    ) -> Result<StreamedPreprocessor> {
        let Self { fitted, sums, has_reserved_codes, .. } = self;
        let finish = |sums: Option<LevelSums>| sums.map(|sums| sums.finish(ranks)).transpose();
        let sums: Vec<_> = sums.into_iter().map(finish).collect::<Result<_>>()?;
        let features = fitted.features.iter().enumerate();
        let sample_values = features
            .filter(|(_, feature)| feature.uses_target && sums[feature.field].is_none())
            .map(|(at, _)| (at, column_view(samples, at).to_vec(samples.rows())))
            .collect();

        let Preprocessor { mut fields, nulls, time_zone, .. } = fitted;
        for (field, sums) in fields.iter_mut().zip(&sums) {
            let Some(sums) = sums else { continue };
            for step in &mut field.steps {
                let refitted: Box<dyn FittedTransformer> = match step.transformer.kind() {
                    Means::KIND => Box::new(sums.means()),
                    Counts::KIND => Box::new(sums.counts()),
                    _ => Box::new(Ordinal::new(sums.levels.clone(), has_reserved_codes)?),
                };
                *step = refitted.into();
            }
        }
        let preprocessor = Preprocessor { time_zone, ..Preprocessor::new(fields, nulls, false)? };
        Ok(StreamedPreprocessor { preprocessor, sums, sample_places: places.into(), sample_values })
    }
}

impl StreamedPreprocessor {
    /// The one to score with. It is not strict.
    pub fn preprocessor(&self) -> &Preprocessor {
        &self.preprocessor
    }

    /// The features of `rows`. Plain numbers that stand for `f32` are not yet rounded.
    ///
    /// # Errors
    /// On a cell that cannot be read.
    pub fn transform(&self, rows: EncodedRows<'_>) -> Result<Samples> {
        let Preprocessor { fields, nulls, .. } = &self.preprocessor;
        let used = fields.iter().zip(&self.sums).filter(|(field, _)| field.is_used());
        let sources = parallel::map(true, used, |(field, sums)| -> Result<Source> {
            let mut source = self.preprocessor.source(field, rows.data, sums.is_some())?;
            if let Some((sums, categories)) = sums.as_ref().zip(source.categories.as_ref()) {
                let encode = |step| {
                    has_kind(step, Means::KIND).then(|| sums.encode(categories, rows.blocks))
                };
                source.training_outputs = field.steps.iter().map(encode).collect();
            }
            Ok(source)
        });
        let mode = Mode { fitting: false, defers_rounding: true };
        let emitted = (sources.into_iter().collect::<Result<_>>())
            .and_then(|sources| emit_all(fields, sources, rows.data.rows(), nulls, mode))
            .map_err(|error| rows.data.locate(error))?;
        self.with_sample_values(self.preprocessor.samples(emitted)?, rows.places)
    }

    fn with_sample_values(&self, samples: Samples, places: &[usize]) -> Result<Samples> {
        if self.sample_values.is_empty() {
            return Ok(samples);
        }
        let mut columns = samples.columns().to_vec();
        for (feature, of_sample) in &self.sample_values {
            let mut values = column_view(&samples, *feature).to_vec(samples.rows());
            for (value, place) in values.iter_mut().zip(places) {
                if let Ok(at) = self.sample_places.binary_search(place) {
                    *value = of_sample[at];
                }
            }
            columns[*feature] = values.into();
        }
        let features = self.preprocessor.features();
        let narrow = features.iter().map(|feature| feature.precision == Precision::F32).collect();
        let counts = samples.category_counts().to_vec();
        Ok(standing_for_f32(Samples::from_columns(columns)?.with_category_counts(counts)?, narrow))
    }
}
