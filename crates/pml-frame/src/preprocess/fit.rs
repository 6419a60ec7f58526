//! Fitting a preprocessor.

use super::batch::{Mode, Source, emit_all};
use super::recipe::{choose_role, names_an_id, transformers};
use super::schema::Step;
use super::{Field, FitOptions, Precision, Preprocessor, Role};
use crate::dataset::copies;
use crate::parse::number::EXACT_INTEGERS;
use crate::parse::{NullRule, date, trim};
use crate::transform::{FitInput, Reads, Supervision, Transformer};
use crate::{Column, ColumnType, Dataset, Error, ErrorKind, Note, Result, Value, names};
use pml_model::{Samples, Target};
use pml_tensor::internal::map;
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
struct FittedColumn<'a> {
    field: Field,
    source: Source<'a>,
    note: Option<Note>,
    warnings: Vec<String>,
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
    if rows == 0 {
        return Err(Error::new(ErrorKind::Data, "there are no rows to learn from"));
    }
    if target.values().len() != rows {
        return Err(Error::new(
            ErrorKind::Shape,
            format!("{} targets for {rows} rows", target.values().len()),
        ));
    }
    let frame = data.frame().select(&features)?;
    if let Some(label) = data.label().filter(|label| frame.names().contains(label)) {
        return Err(
            Error::new(ErrorKind::Setting, "the label cannot be a feature too").in_column(label)
        );
    }
    let roles = by_position("role", &options.roles, &frame.names())?;
    let custom = by_position("transformer", &options.transformers, &frame.names())?;
    let (weights, groups) = (data.weights(), data.groups().or(copies(data)));
    let supervision =
        Supervision { target, weights, groups, seed: options.seed, order: OnceLock::new() };
    let distinct_rows = data.first_copies().map(|(first_rows, _)| first_rows);
    let fitter = Fitter { options, nulls: &data.nulls, supervision: &supervision, distinct_rows };
    let columns = map(frame.is_large(), frame.columns().iter().enumerate(), |(at, column)| {
        let fitted = fitter.fit_column(
            column,
            roles.get(&at).map(|role| **role),
            custom.get(&at).map(|c| &c[..]),
        );
        fitted.map_err(|error| error.in_column(column.name()))
    });

    let (mut fields, mut sources, mut notes, mut warnings) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for fitted in columns {
        let FittedColumn { field, source, note, warnings: found } = fitted?;
        notes.extend(note);
        warnings.extend(found.into_iter().map(|message| Note::new(message).in_column(&field.name)));
        sources.extend(field.is_used().then_some(source));
        fields.push(field);
    }
    if fields.iter().all(|field| field.precisions.is_empty()) {
        let why = notes.first().map_or_else(String::new, |note| format!("; {note}"));
        return Err(Error::new(ErrorKind::Data, format!("no column is left to learn from{why}")));
    }
    let mode = Mode { fitting: true, defers_rounding: options.defers_rounding };
    let emitted = emit_all(&fields, sources, rows, &data.nulls, mode)?;
    let used = fields.iter_mut().filter(|field| field.is_used());
    for (field, found) in used.zip(&emitted) {
        field.had_gaps = found.gaps > 0;
        field.precisions.clone_from(&found.precisions);
        if found.clipped > 0 {
            let message = format!(
                "{} infinite values were clipped to the range of the others",
                found.clipped
            );
            warnings.push(Note::new(message).in_column(&field.name));
        }
    }
    for (field, column) in fields.iter().zip(frame.columns()) {
        if field.precision() == Precision::F64 && field.role == Role::Number && loses_digits(column)
        {
            let message = "its integers have more digits than a float holds, and are rounded";
            warnings.push(Note::new(message).in_column(&field.name).changed_by("role"));
        }
    }
    let preprocessor = Preprocessor::new(fields, data.nulls.clone(), options.strict)?;
    let samples = preprocessor.samples(emitted)?;
    Ok(Fitted { preprocessor, samples, notes, warnings })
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
    let supervision =
        Supervision { target, weights: None, groups: None, seed: 0, order: OnceLock::new() };
    let fitter =
        Fitter { options, nulls: &data.nulls, supervision: &supervision, distinct_rows: None };
    if fitter.trained_type(column, None).is_time() {
        return Some(Role::Date);
    }
    let input = FitInput::new(column, column.converter(&data.nulls), &supervision);
    choose_role(&input).ok().map(|(role, _)| role)
}

fn loses_digits(column: &Column) -> bool {
    let inexact = |n: i64| n.unsigned_abs() > EXACT_INTEGERS && n as f64 as i128 != i128::from(n);
    column.column_type() == ColumnType::Integer
        && column.values().any(|value| matches!(value, Value::Integer(n) if inexact(n)))
}

struct Fitter<'a> {
    options: &'a FitOptions,
    nulls: &'a NullRule,
    supervision: &'a Supervision<'a>,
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
        let may_differ = column.column_type() == ColumnType::Text || names_an_id(column.name());
        match &self.distinct_rows {
            Some(rows) if may_differ => {
                let once = column.take(rows)?;
                choose_role(&FitInput::new(&once, field.converter(self.nulls), self.supervision))
            }
            _ => choose_role(input),
        }
    }

    /// The type as which a column is read from now on.
    fn trained_type(&self, column: &Column, role: Option<Role>) -> ColumnType {
        let is_date =
            |text: &str| date::moment(trim(text), None).is_some() || self.nulls.matches(trim(text));
        match (column.column_type(), role) {
            (ColumnType::Text, Some(Role::Number)) => ColumnType::Float,
            (ColumnType::Text, Some(Role::Date)) => ColumnType::Timestamp,
            // Rows from memory, and some Parquet files, hold their dates as text.
            (ColumnType::Text, None)
                if column.values().filter_map(Value::text).all(is_date)
                    && column
                        .values()
                        .filter_map(Value::text)
                        .any(|text| !self.nulls.matches(trim(text))) =>
            {
                ColumnType::Timestamp
            }
            (of, _) => of,
        }
    }

    fn fit_column<'c>(
        &self,
        column: &'c Column,
        given_role: Option<Role>,
        custom: Option<&[Arc<dyn Transformer>]>,
    ) -> Result<FittedColumn<'c>> {
        let mut field = Field {
            name: column.name().into(),
            column_type: column.column_type(),
            role: Role::Ignored,
            date_order: column.date_order,
            had_gaps: false,
            steps: Vec::new(),
            precisions: Vec::new(),
        };
        let (mut source, mut warnings) = (Source::new(column), Vec::new());
        if given_role == Some(Role::Ignored) {
            if custom.is_some() {
                return Err(Error::new(
                    ErrorKind::Setting,
                    "an ignored column cannot have a transformer",
                ));
            }
            return Ok(FittedColumn { field, source, note: None, warnings });
        }
        column.check_usable()?;
        // Nothing shows what an empty column will hold later, and a category accepts anything.
        let is_empty = column.is_all_missing();
        let is_unknown =
            is_empty && custom.is_none() && given_role.is_none_or(|role| role == Role::Category);
        field.column_type = match custom {
            _ if is_unknown => ColumnType::Text,
            Some(_) if given_role.is_none() => column.column_type(),
            _ => self.trained_type(column, given_role),
        };
        let mut input = FitInput::new(column, field.converter(self.nulls), self.supervision);
        let (role, why) = match given_role {
            Some(role) => (role, None),
            None if is_unknown => (Role::Category, None),
            None if field.column_type.is_time() => (Role::Date, None),
            None => self.choose_role(&input, &field)?,
        };
        let chosen = custom.map_or_else(
            || transformers(self.options.recipe, role, &input),
            |own| Ok(own.to_vec()),
        )?;
        for transformer in chosen {
            let step = Step::from(transformer.fit(&mut input)?);
            let outputs = input.learnt.training_outputs.take();
            if outputs
                .as_ref()
                .is_some_and(|o| o.len() != step.width || o.iter().any(|v| v.len() != column.len()))
            {
                let message = "the training outputs need a value for each output and row";
                return Err(Error::new(ErrorKind::Shape, message));
            }
            source.training_outputs.push(outputs);
            field.precisions.extend(vec![Precision::F32; step.width]);
            field.steps.push(step);
        }
        let reads_text = field.steps.iter().any(|step| step.transformer.reads() == Reads::Text);
        field.role = match (role, custom.filter(|_| given_role.is_none())) {
            (Role::Number | Role::Ignored, Some(_)) if reads_text => Role::Category,
            (Role::Category | Role::Text | Role::Ignored, Some(_)) if !reads_text => Role::Number,
            _ => role,
        };
        if field.role == Role::Category && column.column_type() == ColumnType::Text {
            warnings.extend(names::look_alike_warning(input.categories()?.levels()));
        }
        warnings.append(&mut input.learnt.warnings);
        if is_empty && warnings.is_empty() {
            warnings.push(
                "it has no values in the training rows, so the model learns nothing from it".into(),
            );
        }
        warnings.dedup();
        source.categories = input.into_categories();
        let note = why.filter(|_| custom.is_none()).map(|why| {
            Note::new(format!("its role is {role}: {why}"))
                .in_column(column.name())
                .changed_by("role")
        });
        Ok(FittedColumn { field, source, note, warnings })
    }
}
