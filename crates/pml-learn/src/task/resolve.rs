//! From a trainer's settings and a table to the task.

use super::data::LabeledData;
use super::duplicates::mark_duplicates;
use super::infer::{choose_task, fit_labels};
use super::spec::{TaskSpec, usable_rows};
use crate::labels::Labels;
use crate::pipeline::{Margins, Pipeline};
use crate::settings::{PipelineSettings, Preset};
use pml_frame::internal::with_numeric_labels;
use pml_frame::{Dataset, FitOptions};
use pml_model::{Error, ErrorKind, OutputKind, Result};

/// What the user said about the task.
pub(crate) struct TaskRequest<'a> {
    pub(crate) target: &'a str,
    pub(crate) settings: &'a PipelineSettings,
    pub(crate) transformers: &'a FitOptions,
    /// The pipeline of a warm start, whose labels and margins stay.
    pub(crate) start: Option<&'a Pipeline>,
    /// A setting of the model that was given and that only regression has.
    pub(crate) regression_setting: Option<&'static str>,
    /// Whether the model needs each column of numbers to stay a quantity.
    pub(crate) keeps_numbers: bool,
}

pub(crate) struct ResolvedTask {
    pub(crate) spec: TaskSpec,
    pub(crate) table: LabeledData,
    /// Why it has its task.
    pub(crate) reason: String,
}

impl TaskRequest<'_> {
    /// Works out the task and the columns to learn from.
    pub(crate) fn resolve(&self, data: &Dataset) -> Result<ResolvedTask> {
        let target = column_name(data, "target", self.target)?;
        check_has_rows(data)?;
        let usable = usable_rows(data, self.target, self.settings)?;
        let excluded = self.excluded_columns(data, &target)?;
        let names = usable.feature_names().into_iter().map(String::from);
        let columns = names.filter(|name| !excluded.contains(name)).collect();

        let (labels, reason) = self.labels(&usable, &target)?;
        let mut spec = TaskSpec {
            target,
            labels,
            margins: self.margins()?,
            settings: self.settings.clone(),
            columns,
            components: Vec::new(),
            options: fit_options(self.transformers, self.settings),
        };
        let mut table = spec.label(usable)?;
        // A warm start holds no rows out and fits no encoder, and queries are held out whole anyway.
        if self.start.is_none() && spec.labels.query.is_none() {
            table = mark_duplicates(&spec, table)?;
            if self.seeks_numeric_labels() {
                spec.options =
                    with_numeric_labels(spec.options, &table.data, &spec.columns, &table.target)?;
            }
        }
        Ok(ResolvedTask { spec, table, reason })
    }

    /// Not where the latest rows are held out: a count of days may look like labels, and new rows have new ones.
    fn seeks_numeric_labels(&self) -> bool {
        !self.keeps_numbers
            && self.settings.preset_or_default() != Preset::Plain
            && self.settings.valid_by_time().is_none()
            && self.settings.pca().is_none()
    }

    /// The target, and the columns that a setting drops or uses for something else.
    fn excluded_columns(&self, data: &Dataset, target: &str) -> Result<Vec<String>> {
        let by_setting = [
            ("drop", self.settings.drop().unwrap_or_default()),
            ("margin", self.settings.margin().unwrap_or_default()),
            ("weight", Vec::from_iter(self.settings.weight())),
            ("query", Vec::from_iter(self.settings.query())),
            ("valid_by_group", Vec::from_iter(self.settings.valid_by_group())),
        ];
        let mut excluded = vec![target.to_owned()];
        for (setting, names) in by_setting {
            for name in names {
                let name = column_name(data, setting, &name)?;
                if name == target {
                    let message = format!("{setting} cannot be the target, {target:?}");
                    return Err(Error::new(ErrorKind::Setting, message));
                }
                excluded.push(name);
            }
        }
        Ok(excluded)
    }

    /// The labels, and the reason for their task.
    fn labels(&self, data: &Dataset, target: &str) -> Result<(Labels, String)> {
        if let Some(start) = self.start {
            if !start.quantiles().is_empty() {
                let message = "a model of several quantiles cannot be trained on; train a new one";
                return Err(Error::new(ErrorKind::Setting, message));
            }
            if !start.labels.has_one_target() {
                return Err(start.labels.lacks_one_target("training on"));
            }
            let query = self.settings.query();
            if query.is_some() != (start.output_kind() == OutputKind::Ranking) {
                let message = "give query to train on from a ranker, and only then";
                return Err(Error::new(ErrorKind::Setting, message));
            }
            let labels = Labels {
                target: Some(target.into()),
                query,
                interval: None,
                ..(*start.labels).clone()
            };
            return Ok((labels, "as in the model trained on from".into()));
        }
        let choice = choose_task(data, target, self.settings, self.regression_setting)?;
        Ok((fit_labels(data, target, choice.task, self.settings)?, choice.reason))
    }

    fn margins(&self) -> Result<Option<Margins>> {
        if let Some(start) = self.start {
            return Ok(start.margins.as_deref().cloned());
        }
        self.settings.margin().filter(|columns| !columns.is_empty()).map(Margins::new).transpose()
    }
}

/// The user's `transformers`, with what `settings` say about the columns.
pub(crate) fn fit_options(transformers: &FitOptions, settings: &PipelineSettings) -> FitOptions {
    let mut options = transformers
        .clone()
        .with_seed(settings.seed_or_default())
        .with_strict(settings.strict() == Some(true));
    if let Some(zone) = settings.time_zone() {
        options = options.with_time_zone(zone);
    }
    for (name, role) in settings.role().unwrap_or_default() {
        options = options.with_role(name, role);
    }
    options
}

pub(crate) fn check_has_rows(data: &Dataset) -> Result<()> {
    match data.rows() {
        0 => Err(data.locate(Error::new(ErrorKind::Data, "the table has a header but no rows"))),
        _ => Ok(()),
    }
}

/// The name that `setting` gave, as the table spells it.
pub(crate) fn column_name(data: &Dataset, setting: &str, name: &str) -> Result<String> {
    let column = data.column(name).map_err(|error| error.context(setting))?;
    Ok(column.name().into())
}
