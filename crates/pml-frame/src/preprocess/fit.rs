//! Fitting a preprocessor.

use super::batch::{Emitted, Mode, Source, emit_all};
use super::conform::{Conformer, Zones};
use super::profile::{Offset, Profile};
use super::recipe::{choose_role, is_row_index, transformers};
use super::schema::Step;
use super::text_types::{holds_dates, holds_numbers};
use super::tolerated::Mismatch;
use super::{Field, FitOptions, Precision, Preprocessor, Role, sparse};
use crate::dataset::copies;
use crate::parse::NullRule;
use crate::parse::number::EXACT_INTEGERS;
use crate::transform::{FitContext, FitInput, Reads, Transformer};
use crate::value::quote_truncated;
use crate::{
    Column, ColumnType, DataFrame, Dataset, Error, ErrorKind, Note, Result, Value, names, time_zone,
};
use pml_model::{Samples, Target};
use pml_tensor::internal::parallel;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// A fitted [`Preprocessor`] with the features of its training rows.
#[derive(Clone, Debug)]
pub struct Fitted {
    preprocessor: Preprocessor,
    samples: Samples,
    notes: Vec<Note>,
    warnings: Vec<Note>,
}

impl Fitted {
    /// The preprocessor.
    pub fn preprocessor(&self) -> &Preprocessor {
        &self.preprocessor
    }

    /// The preprocessor, without the training rows.
    pub fn into_preprocessor(self) -> Preprocessor {
        self.preprocessor
    }

    /// The features of the training rows. Train on these: transforming the same rows again would
    /// let each see its own target.
    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// Why columns were ignored or taken for free text.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// What the user should check.
    pub fn warnings(&self) -> &[Note] {
        &self.warnings
    }
}

/// What was learnt from one column.
struct FittedColumn {
    field: Field,
    /// `None` if the column is ignored.
    source: Option<Source>,
    note: Option<Note>,
    warnings: Vec<Note>,
}

/// The options that name columns, by the position of the column among the features.
fn by_position<'a, T>(
    option: &str,
    given: &'a BTreeMap<String, T>,
    features: &[&str],
) -> Result<BTreeMap<usize, &'a T>> {
    let positions = names::bind(features, &given.keys().collect::<Vec<_>>()).map_err(|error| {
        Error::new(ErrorKind::Setting, format!("{option}: among the features, {}", error.message()))
    })?;
    Ok(positions.into_iter().zip(given.values()).collect())
}

impl Preprocessor {
    /// Learns from the `features` columns of `data`, whose rows `target` belongs to. Split first, and
    /// fit on the training rows alone. Target encoders honour the dataset's weights and groups.
    ///
    /// # Errors
    /// If a column is unknown or does not suit its role or transformer, the target's length differs, or no
    /// column can be learnt from.
    pub fn fit(
        data: &Dataset,
        features: &[impl AsRef<str>],
        target: &Target,
        options: &FitOptions,
    ) -> Result<Fitted> {
        fit(data, features.iter().map(AsRef::as_ref).collect(), target, options)
            .map_err(|e| data.locate(e))
    }
}

fn fit(
    data: &Dataset,
    features: Vec<&str>,
    target: &Target,
    options: &FitOptions,
) -> Result<Fitted> {
    let rows = data.rows();
    let frame = feature_columns(data, &features, target)?;
    let roles = by_position("role", &options.roles, &frame.names())?;
    let custom = by_position("transformer", &options.transformers, &frame.names())?;
    if let Some(preprocessor) = sparse::passthrough(&frame, options)? {
        let samples = preprocessor.transform(data)?.samples;
        return Ok(Fitted { preprocessor, samples, notes: Vec::new(), warnings: Vec::new() });
    }
    sparse::check_dense_size(frame.columns())?;
    let weights = data.weights();
    let groups = data.groups().or(copies(data));
    let context =
        FitContext { target, weights, groups, seed: options.seed, order: OnceLock::new() };
    let distinct_rows = data.first_copies().map(|(first_rows, _)| first_rows);
    let stated_zone = options.time_zone.as_deref().map(time_zone::by_name).transpose()?;
    let time_zone = stated_zone.or_else(|| data.time_zone.clone());
    let zones = Zones { model: time_zone.as_ref(), table: data.time_zone.as_ref() };
    let fitter = Fitter { options, nulls: &data.nulls, zones, context: &context, distinct_rows };
    let columns =
        parallel::map(frame.is_large(), frame.columns().iter().enumerate(), |(at, column)| {
            let fitted = fitter.fit_column(
                column,
                roles.get(&at).map(|role| **role),
                custom.get(&at).map(|c| &c[..]),
            );
            fitted.map_err(|error| error.in_column(column.name()))
        });

    let mut fields = Vec::new();
    let mut sources = Vec::new();
    let mut notes = Vec::new();
    let mut warnings = Vec::new();
    for fitted in columns {
        let FittedColumn { field, source, note, warnings: found } = fitted?;
        notes.extend(note);
        warnings.extend(found.into_iter().map(|warning| warning.in_column(&field.name)));
        sources.extend(source);
        fields.push(field);
    }
    if fields.iter().all(|field| field.precisions.is_empty()) {
        let why = notes.first().map_or_else(String::new, |note| format!("; {note}"));
        return Err(Error::new(ErrorKind::Data, format!("no column is left to learn from{why}")));
    }
    let mode = Mode { fitting: true, defers_rounding: options.defers_rounding };
    let conformed: Vec<Column> = sources.iter().map(|source| source.column.clone()).collect();
    let emitted = emit_all(&fields, sources, rows, &data.nulls, mode)?;
    let used = fields.iter_mut().filter(|field| field.is_used());
    for ((field, column), found) in used.zip(&conformed).zip(&emitted) {
        learn_values(field, column, found);
        if let Some((count, _)) = found.tally.get(Mismatch::Clipped) {
            let message =
                format!("{count} infinite values were clipped to the range of the others");
            warnings.push(Note::new(message).in_column(&field.name));
        }
    }
    warnings.extend(rounding_warnings(&fields, &frame));
    let preprocessor = Preprocessor::new(fields, data.nulls.clone(), options.strict)?;
    let preprocessor = Preprocessor { time_zone, ..preprocessor };
    let samples = preprocessor.samples(emitted)?;
    Ok(Fitted { preprocessor, samples, notes, warnings })
}

/// The columns to learn from, once the arguments are known to fit together.
fn feature_columns(data: &Dataset, features: &[&str], target: &Target) -> Result<DataFrame> {
    let rows = data.rows();
    if rows == 0 {
        return Err(Error::new(ErrorKind::Data, "there are no rows to learn from"));
    }
    if target.values().len() != rows {
        return Err(Error::new(
            ErrorKind::Shape,
            format!("{} targets for {rows} rows", target.values().len()),
        ));
    }
    let frame = data.frame().select(features)?;
    if let Some(label) = data.label().filter(|label| frame.names().contains(label)) {
        return Err(
            Error::new(ErrorKind::Setting, "the label cannot be a feature too").in_column(label)
        );
    }
    Ok(frame)
}

fn rounding_warnings(fields: &[Field], frame: &DataFrame) -> Vec<Note> {
    let mut warnings = Vec::new();
    for (field, column) in fields.iter().zip(frame.columns()) {
        if field.precision() == Precision::F64 && field.role == Role::Number && loses_digits(column)
        {
            let message = "its integers have more digits than a float holds, and are rounded";
            warnings.push(Note::new(message).in_column(&field.name).changed_by("role"));
        }
    }
    warnings
}

/// Completes `field` with what emitting its training `column` showed.
fn learn_values(field: &mut Field, column: &Column, found: &Emitted) {
    field.had_gaps = found.survey.missing > 0;
    field.precisions.clone_from(&found.precisions);
    // Rounded as the features are, so that a table that was narrowed beforehand gives the same model.
    let precision = if field.is_unchanged() { field.precision() } else { Precision::F64 };
    if let Some(profile) = &mut field.profile {
        profile.learn_range(column, found.survey.range, |value| precision.round(value));
    }
}

/// The role that fitting would give `column` of `data`, or `None` if that is for the user's
/// transformer to decide or if the column has a fault.
pub(super) fn expected_role(
    data: &Dataset,
    column: &Column,
    target: &Target,
    options: &FitOptions,
) -> Option<Role> {
    let is_named =
        |name: &String| data.frame().column(name).is_ok_and(|named| named.name() == column.name());
    if let Some((_, &role)) = options.roles.iter().find(|(name, _)| is_named(name)) {
        return Some(role);
    }
    if options.transformers.keys().any(is_named) {
        return None;
    }
    let context =
        FitContext { target, weights: None, groups: None, seed: 0, order: OnceLock::new() };
    let zones = Zones { model: None, table: None };
    let fitter =
        Fitter { options, nulls: &data.nulls, zones, context: &context, distinct_rows: None };
    if is_row_index(column) {
        return Some(Role::Ignored);
    }
    let field = fitter.field(column, None, false);
    if field.column_type.is_time() {
        return Some(Role::Date);
    }
    if field.allows_words() {
        return Some(Role::Number);
    }
    let input = FitInput::new(column, column.converter(&data.nulls), &context);
    choose_role(&input).ok().map(|(role, _)| role)
}

fn loses_digits(column: &Column) -> bool {
    let inexact = |n: i64| n.unsigned_abs() > EXACT_INTEGERS && n as f64 as i128 != i128::from(n);
    column.column_type() == ColumnType::Integer
        && column.values().any(|value| matches!(value, Value::Integer(n) if inexact(n)))
}

/// The values that the transformer just fitted wants for the training rows, if it set any.
fn take_training_outputs(input: &mut FitInput<'_>, width: usize) -> Result<Option<Vec<Vec<f64>>>> {
    let Some(outputs) = input.outputs.training_outputs.take() else { return Ok(None) };
    if outputs.len() != width || outputs.iter().any(|values| values.len() != input.column().len()) {
        let message = "the training outputs need a value for each output and row";
        return Err(Error::new(ErrorKind::Shape, message));
    }
    Ok(Some(outputs))
}

fn fitting_warnings(field: &Field, input: &mut FitInput<'_>) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    if field.role == Role::Category && input.column().column_type() == ColumnType::Text {
        warnings.extend(names::look_alike_warning(input.categories()?.levels()));
    }
    warnings.append(&mut input.outputs.warnings);
    if field.was_empty() && warnings.is_empty() {
        warnings.push(
            "it has no values in the training rows, so the model learns nothing from it".into(),
        );
    }
    warnings.dedup();
    Ok(warnings)
}

struct Fitter<'a> {
    options: &'a FitOptions,
    nulls: &'a NullRule,
    zones: Zones<'a>,
    context: &'a FitContext<'a>,
    /// The first copy of each row, if rows are repeated.
    distinct_rows: Option<Vec<usize>>,
}

impl Fitter<'_> {
    /// Chooses on the rows taken once, since copies would make ids and free text seem categories.
    fn choose_role(
        &self,
        input: &FitInput<'_>,
        field: &Field,
    ) -> Result<(Role, Option<&'static str>)> {
        let column = input.column();
        let may_differ =
            column.column_type() == ColumnType::Text || names::names_an_id(column.name());
        match &self.distinct_rows {
            Some(rows) if may_differ => {
                let once = column.take(rows)?;
                choose_role(&FitInput::new(&once, field.converter(self.nulls), self.context))
            }
            _ => choose_role(input),
        }
    }

    /// A field with no role yet, which says how `column` is read from now on.
    fn field(&self, column: &Column, role: Option<Role>, has_transformers: bool) -> Field {
        let is_empty = column.is_all_missing();
        let is_text = column.column_type() == ColumnType::Text;
        let allows_words = is_text
            && match role {
                Some(Role::Number) if self.options.numbers_in_text.contains(column.name()) => true,
                Some(Role::Number) => holds_numbers(column, self.nulls),
                None => !has_transformers && holds_numbers(column, self.nulls),
                _ => false,
            };
        let column_type = match role {
            // Nothing shows what an empty column will hold later, and a category accepts anything.
            None | Some(Role::Category) if is_empty && !has_transformers => ColumnType::Text,
            _ if allows_words => ColumnType::Float,
            Some(Role::Number) if is_text => ColumnType::Float,
            Some(Role::Date) if is_text => ColumnType::Timestamp,
            None if is_text && !has_transformers && holds_dates(column, self.nulls) => {
                ColumnType::Timestamp
            }
            _ => column.column_type(),
        };
        let profile =
            Profile { allows_words, is_empty, ..Profile::of_spelling(column, column_type) };
        Field { column_type, profile: Some(profile), ..Field::ignoring(column) }
    }

    /// What the user should check about how the `given` column was read.
    fn reading_warnings(&self, field: &Field, given: &Column, source: &Source) -> Vec<Note> {
        let mut warnings = Vec::new();
        if let Some((count, row)) = source.tally.get(Mismatch::Unreadable) {
            let kind = if field.column_type.is_time() { "dates" } else { "numbers" };
            let cell = quote_truncated(&given.spelling(row));
            let rest = match count {
                1 => format!("the cell {cell}"),
                _ => format!("{count} cells such as {cell}"),
            };
            warnings.push(
                Note::new(format!("it is used as {kind}, with {rest} as missing"))
                    .changed_by("role"),
            );
        }
        let Some(profile) = &field.profile else { return warnings };
        if profile.offsets.contains(&Offset::Absent)
            && profile.offsets.len() > 1
            && self.zones.model.is_none()
        {
            let message =
                "only some of its times have a UTC offset, and each is taken as its clock reads";
            warnings.push(Note::new(message).changed_by("time_zone"));
        }
        if profile.units.len() > 1 {
            let units = Vec::from_iter(profile.units.iter().map(String::as_str)).join(" and ");
            warnings.push(Note::new(format!("it mixes {units}, which are not converted")));
        }
        warnings
    }

    fn fit_column(
        &self,
        given: &Column,
        given_role: Option<Role>,
        custom: Option<&[Arc<dyn Transformer>]>,
    ) -> Result<FittedColumn> {
        let role_note = |role: Role, why: &str| {
            Note::new(format!("its role is {role}: {why}"))
                .in_column(given.name())
                .changed_by("role")
        };
        let ignored = |note| FittedColumn {
            field: Field::ignoring(given),
            source: None,
            note,
            warnings: Vec::new(),
        };
        match (given_role, custom) {
            (Some(Role::Ignored), Some(_)) => {
                return Err(Error::new(
                    ErrorKind::Setting,
                    "an ignored column cannot have a transformer",
                ));
            }
            (Some(Role::Ignored), None) => return Ok(ignored(None)),
            (None, None) if is_row_index(given) => {
                return Ok(ignored(Some(role_note(Role::Ignored, "it is the table's row index"))));
            }
            _ => given.check_usable()?,
        }
        let mut field = self.field(given, given_role, custom.is_some());
        let conformer = Conformer { field: &field, nulls: self.nulls, zones: self.zones };
        let mut source = Source::new(&conformer, given)?;
        let column = &source.column.clone();
        let is_empty = field.was_empty();
        let mut input = FitInput::new(column, field.converter(self.nulls), self.context);
        let (role, why) = match given_role {
            Some(role) => (role, None),
            None if is_empty && custom.is_none() => (Role::Category, None),
            None if field.column_type.is_time() => (Role::Date, None),
            None if custom.is_none() && self.options.numeric_labels.contains(given.name()) => (
                Role::Category,
                Some("each of its numbers has its own effect on the target, as labels do"),
            ),
            None => self.choose_role(&input, &field)?,
        };
        let note = why.filter(|_| custom.is_none()).map(|why| role_note(role, why));
        if role == Role::Ignored && custom.is_none() {
            return Ok(ignored(note));
        }
        let chosen = custom
            .map_or_else(|| transformers(self.options, role, &input), |own| Ok(own.to_vec()))?;
        for transformer in chosen {
            let step = Step::from(transformer.fit(&mut input)?);
            source.training_outputs.push(take_training_outputs(&mut input, step.width)?);
            field.precisions.extend(vec![Precision::F32; step.width]);
            field.steps.push(step);
        }
        let reads_text = field.steps.iter().any(|step| step.transformer.reads() == Reads::Text);
        field.role = match (role, custom.filter(|_| given_role.is_none())) {
            (Role::Number | Role::Ignored, Some(_)) if reads_text => Role::Category,
            (Role::Category | Role::Text | Role::Ignored, Some(_)) if !reads_text => Role::Number,
            _ => role,
        };
        let warnings = fitting_warnings(&field, &mut input)?;
        source.categories = input.into_categories();
        let mut notes = self.reading_warnings(&field, given, &source);
        notes.extend(warnings.into_iter().map(Note::new));
        Ok(FittedColumn { field, source: Some(source), note, warnings: notes })
    }
}
