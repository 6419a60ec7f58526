//! Classes that keep their original labels.

use super::Dataset;
use crate::column::Categories;
use crate::parse::NullRule;
use crate::parse::convert::Converter;
use crate::value::quote_truncated;
use crate::vocabulary::Vocabulary;
use crate::{Column, ColumnType, Error, ErrorKind, Result, Value};
use arrow_array::UInt64Array;
use pml_model::internal::did_you_mean;
use pml_model::{StateReader, StateWriter, Stateful, Target};

/// The labels of a classifier, sorted and with their original type. A label's position is its class
/// index, so neither the order of the rows nor their counts affect it.
#[derive(Clone, Debug)]
pub struct Classes {
    names: Vocabulary,
    labels: Column,
}

impl Classes {
    /// The distinct values of the named column.
    ///
    /// # Errors
    /// If there is no such column, a label is missing, or there is a single class.
    pub fn fit(data: &Dataset, name: &str) -> Result<Self> {
        let categories = data.categories(name)?;
        data.check_labelled(
            name,
            categories.codes().iter().map(|&c| c as usize == categories.len()),
        )?;
        if categories.len() < 2 {
            let only = quote_truncated(categories.level(0));
            let message =
                format!("every row has the class {only}; at least two classes are needed");
            return Err(data.locate(Error::new(ErrorKind::Data, message).in_column(name)));
        }
        Self::over(categories.vocabulary().clone(), data.column(name)?.column_type())
    }

    /// Classes in the order of `labels`, for a model that was trained elsewhere. They must be
    /// distinct, and none may be missing.
    ///
    /// # Errors
    /// If a label is missing or repeated.
    pub fn from_labels(labels: &Column) -> Result<Self> {
        Self::over(Categories::listed(labels)?, labels.column_type())
    }

    fn over(names: Vocabulary, of: ColumnType) -> Result<Self> {
        let converter = Converter { to: of, order: None, nulls: &NullRule::none() };
        let labels = Column::converted("label", converter, names.iter().map(Value::Text))?;
        Ok(Self { names, labels })
    }

    /// The number of classes.
    pub fn count(&self) -> usize {
        self.names.len()
    }

    /// The type of the labels.
    pub fn column_type(&self) -> ColumnType {
        self.labels.column_type()
    }

    /// The labels, in class order.
    pub fn labels(&self) -> &Column {
        &self.labels
    }

    /// The label of one class, or `None` past the last. It allocates nothing.
    pub fn label(&self, class: usize) -> Option<Value<'_>> {
        let name = Value::Text((class < self.count()).then(|| self.names.get(class))?);
        Converter { to: self.column_type(), order: None, nulls: &NullRule::none() }.exact(name).ok()
    }

    /// The labels as text, in class order, for naming probability columns.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter()
    }

    /// The class of `label`, which may be of any type that spells it: `7`, `7.0` or `"7"`.
    ///
    /// # Errors
    /// If it is none of the classes.
    pub fn index_of<'a>(&self, label: impl Into<Value<'a>>) -> Result<usize> {
        let label = label.into();
        let mut key = String::new();
        let converter = Converter { to: self.column_type(), order: None, nulls: &NullRule::none() };
        let found = converter
            .key(label, &mut key)
            .ok()
            .flatten()
            .and_then(|key| self.names.find_alike(key));
        found.map(|class| class as usize).ok_or_else(|| self.unknown(&label.to_string()))
    }

    fn unknown(&self, label: &str) -> Error {
        let hint = did_you_mean(label, self.names());
        Error::new(
            ErrorKind::Data,
            format!("{} is not a class of the model; {hint}", quote_truncated(label)),
        )
    }

    /// The named column as class indices.
    ///
    /// # Errors
    /// If there is no such column, or with its row if a label is missing or unknown.
    pub fn encode(&self, data: &Dataset, name: &str) -> Result<Target> {
        let column = data.column(name)?;
        let is_text = self.column_type() == ColumnType::Text;
        let column = &if is_text { column.as_written() } else { column.clone() };
        let converter = Converter { to: self.column_type(), ..column.converter(&data.nulls) };
        let found = Categories::unsorted(column, converter).map_err(|error| data.locate(error))?;
        data.check_labelled(name, found.codes().iter().map(|&code| code as usize == found.len()))?;
        let classes: Vec<Option<u32>> =
            found.levels().map(|level| self.names.find_alike(level)).collect();
        let class = |(row, &code): (usize, &u32)| {
            let unknown =
                || data.locate(column.locate(self.unknown(found.level(code as usize)), row));
            classes[code as usize].ok_or_else(unknown)
        };
        let indices: Vec<u32> =
            found.codes().iter().enumerate().map(class).collect::<Result<_>>()?;
        Target::classes(&indices, self.count())
    }

    /// A column with the label of each class index.
    ///
    /// # Errors
    /// If an index is not below the number of classes.
    pub fn decode(&self, name: &str, classes: &[u32]) -> Result<Column> {
        if let Some(class) = classes.iter().find(|&&class| class as usize >= self.count()) {
            let message = format!("no class {class} among {}", self.count());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let rows = UInt64Array::from_iter_values(classes.iter().map(|&class| class.into()));
        Ok(self.labels.take_indices(&rows.into())?.with_name(name))
    }
}

impl Stateful for Classes {
    const KIND: &'static str = "frame.classes";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("type", &self.column_type())?;
        state.setting("labels", &self.names().collect::<Vec<_>>())
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let listed: Vec<String> = state.setting("labels")?;
        let loaded =
            Self::over(listed.iter().map(String::as_str).collect(), state.setting("type")?);
        let canonical = loaded.and_then(|loaded| Self::from_labels(&loaded.labels));
        let intact = |classes: &Self| classes.count() > 1 && classes.names().eq(&listed);
        canonical.ok().filter(intact).ok_or_else(|| state.invalid("the labels are damaged"))
    }
}

/// A warning if two labels look like spellings of one, such as `yes` and `Yes`.
pub fn look_alike_warning(classes: &Classes) -> Option<String> {
    crate::names::look_alike_warning(classes.names.iter())
}
