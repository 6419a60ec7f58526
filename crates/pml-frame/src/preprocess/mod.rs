//! From a table's columns to a model's features, the same way in training and in scoring.

mod batch;
mod cells;
mod conform;
mod describe;
mod downcast;
mod equal_rows;
mod fit;
mod import;
mod level_sums;
mod merge;
mod numeric_labels;
mod options;
mod profile;
mod recipe;
mod row;
mod schema;
mod sparse;
mod state;
mod streamed;
mod survey;
mod text_types;
mod tolerated;

pub use cells::{Cells, cells_of};
pub use describe::{had_gaps, level_names, telling_words};
pub use downcast::narrowed;
pub use equal_rows::{EqualRows, row_hashes};
pub use fit::Fitted;
pub use import::ImportedColumn;
pub use level_sums::BLOCKS;
pub use merge::{merge, splice};
pub use numeric_labels::with_numeric_labels;
pub use options::{
    FitOptions, Recipe, with_deferred_rounding, with_roles_of, with_text_transformer,
    without_columns, without_target,
};
pub use row::{RowScratch, check_no_missing_keys};
pub use schema::{Feature, Field, Precision, Role};
pub use sparse::has_sparse_columns;
pub use streamed::{EncodedRows, LevelCounter, StreamedPreprocessor};
pub(crate) use survey::ColumnRange;
pub use tolerated::Tolerated;

use crate::parse::NullRule;
use crate::time_zone::Zone;
use crate::vocabulary::Vocabulary;
use crate::{Column, ColumnType, Dataset, Error, ErrorKind, ReadOptions, Result, Value, names};
use batch::{Emitted, Mode, Source, emit_all};
use conform::{Conformer, Zones};
use pml_model::Samples;
use pml_model::internal::standing_for_f32;
use pml_tensor::internal::parallel;
use tolerated::Mismatch;

/// A schema with its fitted transformers. It binds columns by name and categories by value, so a
/// row's features never depend on the rows around it.
///
/// To load one that has your own transformers, pass a [`Registry`](pml_model::Registry) with them.
#[derive(Clone, Debug)]
pub struct Preprocessor {
    fields: Vec<Field>,
    features: Vec<Feature>,
    /// The names of the fields, and the position of each one's first feature.
    names: Vocabulary,
    starts: Vec<usize>,
    nulls: NullRule,
    strict: bool,
    time_zone: Option<Zone>,
}

/// The features of a table, and what had to be tolerated to make them.
#[derive(Clone, Debug)]
pub struct Transformed {
    samples: Samples,
    tolerated: Vec<Tolerated>,
}

impl Transformed {
    /// The features.
    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// The counts for each column that has any.
    pub fn tolerated(&self) -> &[Tolerated] {
        &self.tolerated
    }
}

impl Preprocessor {
    fn new(fields: Vec<Field>, nulls: NullRule, strict: bool) -> Result<Self> {
        if let Some(name) = names::repeated(fields.iter().map(Field::name)) {
            return Err(Error::new(ErrorKind::Data, "two columns have this name").in_column(name));
        }
        let mut features = Vec::new();
        let mut starts = Vec::new();
        for (at, field) in fields.iter().enumerate() {
            starts.push(features.len());
            let outputs: Vec<_> =
                field.steps.iter().flat_map(|step| step.transformer.outputs(&field.name)).collect();
            if outputs.len() != field.feature_count() {
                let message =
                    "the number of a transformer's outputs must not depend on the column's name";
                return Err(Error::new(ErrorKind::Shape, message).in_column(&field.name));
            }
            features.extend(outputs.into_iter().zip(&field.precisions).map(
                |(output, &precision)| Feature {
                    name: output.name,
                    field: at,
                    categories: output.categories,
                    uses_target: output.uses_target,
                    precision,
                },
            ));
        }
        if features.is_empty() {
            return Err(Error::new(ErrorKind::Data, "a model needs at least one feature"));
        }
        let names = fields.iter().map(Field::name).collect();
        Ok(Self { fields, features, names, starts, nulls, strict, time_zone: None })
    }

    /// The columns that it was fitted on, in order, the ignored ones too.
    pub fn schema(&self) -> &[Field] {
        &self.fields
    }

    /// The features that it makes, in order.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// Whether cells unlike those of training are errors: see [`FitOptions::with_strict`].
    pub fn is_strict(&self) -> bool {
        self.strict
    }

    /// The same preprocessor with another policy for cells unlike those of training.
    #[must_use]
    pub fn with_strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// `options` for reading rows to score: only the columns that are needed, with the types, date
    /// orders and null words of training, so that nothing is inferred from the rows. The dialect is
    /// still found for each file, and what `options` states wins.
    pub fn read_options(&self, options: &ReadOptions) -> ReadOptions {
        let known = self.used().map(|field| {
            let read_as = if field.allows_words() { ColumnType::Text } else { field.column_type };
            (field.name.clone(), read_as, field.date_order)
        });
        let mut options = options.clone().with_known_columns(known);
        options.null_words.get_or_insert_with(|| self.nulls.words.clone());
        options.text_nulls.get_or_insert(self.nulls.in_text);
        options
    }

    fn used(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.is_used())
    }

    /// The features of `data`. Other columns are passed over.
    ///
    /// # Errors
    /// If a column is absent, a cell cannot be read as its type, or a strict preprocessor meets a
    /// cell unlike those of training.
    pub fn transform(&self, data: &Dataset) -> Result<Transformed> {
        self.transform_in(Mode { fitting: false, defers_rounding: false }, data)
    }

    fn transform_in(&self, mode: Mode, data: &Dataset) -> Result<Transformed> {
        let frame = data.frame();
        let locate = |error| data.locate(error);
        let positions =
            frame.positions(&self.used().map(Field::name).collect::<Vec<_>>()).map_err(locate)?;
        let given: Vec<&Column> = positions.into_iter().map(|at| &frame.columns()[at]).collect();
        if let Some(samples) = sparse::samples(self, &given)? {
            return Ok(Transformed { samples, tolerated: Vec::new() });
        }
        sparse::check_dense_size(given.iter().copied())?;
        let zones = Zones { model: self.time_zone.as_ref(), table: data.time_zone.as_ref() };
        let is_large = frame.is_large() && !data.is_tensor_mode();
        let sources = parallel::map(is_large, self.used().zip(&given), |(field, column)| {
            Source::new(&Conformer { field, nulls: &self.nulls, zones }, column)
        });
        let sources: Vec<Source> = sources.into_iter().collect::<Result<_>>().map_err(locate)?;
        let conformed: Vec<Column> = sources.iter().map(|source| source.column.clone()).collect();
        let emitted =
            emit_all(&self.fields, sources, data.rows(), &self.nulls, mode).map_err(locate)?;
        let mut tolerated = Vec::new();
        for (at, field) in self.used().enumerate() {
            let found = self.tolerate(field, given[at], &conformed[at], &emitted[at]);
            tolerated.extend(found.map_err(locate)?);
        }
        Ok(Transformed { samples: self.samples(emitted)?, tolerated })
    }

    /// What was unlike training in the `given` column, or an error if the model is strict about it.
    fn tolerate(
        &self,
        field: &Field,
        given: &Column,
        conformed: &Column,
        emitted: &Emitted,
    ) -> Result<Option<Tolerated>> {
        let mut tally = emitted.tally;
        if !field.had_gaps {
            let unreadable = tally.get(Mismatch::Unreadable).map_or(0, |(count, _)| count);
            tally.add(Mismatch::NewMissing, emitted.survey.missing - unreadable, 0);
        }
        let [least, most] = emitted.survey.range;
        if least <= most && (field.is_out_of_range(least) || field.is_out_of_range(most)) {
            let is_far = |value: Value<'_>| {
                value.number().is_some_and(|number| field.is_out_of_range(number))
            };
            let rows = conformed.values().enumerate().filter(|&(_, value)| is_far(value));
            tally.add_rows(Mismatch::OutOfRange, rows.map(|(row, _)| row));
        }
        let mut found = Vec::new();
        for mismatch in Mismatch::ALL {
            let Some((count, row)) = tally.get(mismatch) else { continue };
            let cell =
                if mismatch == Mismatch::NewMissing { String::new() } else { given.spelling(row) };
            if let Some(error) = mismatch.refusal(&cell).filter(|_| self.strict) {
                return Err(given.locate(error, row));
            }
            found.push((mismatch, count, cell));
        }
        Ok(Tolerated::new(&field.name, found.into_iter()))
    }

    fn samples(&self, emitted: Vec<Emitted>) -> Result<Samples> {
        let columns = emitted.into_iter().flat_map(|emitted| emitted.features).collect();
        let counts = self.features.iter().map(|feature| feature.categories).collect();
        let narrow =
            self.features.iter().map(|feature| feature.precision() == Precision::F32).collect();
        Ok(standing_for_f32(Samples::from_columns(columns)?.with_category_counts(counts)?, narrow))
    }
}

/// Like [`Preprocessor::transform`], but without rounding plain numbers, which saves a copy of the table.
/// Only for a model whose result that rounding cannot change.
///
/// # Errors
/// As for `transform`.
pub fn transform_unrounded(preprocessor: &Preprocessor, data: &Dataset) -> Result<Transformed> {
    preprocessor.transform_in(Mode { fitting: false, defers_rounding: true }, data)
}

/// Whether any feature is a target encoding, which has seen the targets of the training rows.
pub fn has_target_means(preprocessor: &Preprocessor) -> bool {
    preprocessor.features().iter().any(uses_target)
}

/// Whether `feature` was learnt from the target.
pub fn uses_target(feature: &Feature) -> bool {
    feature.uses_target
}
