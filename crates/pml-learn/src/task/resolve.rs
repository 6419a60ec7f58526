//! From a trainer's settings and a table to the task.

use super::data::LabeledData;
use super::duplicates::mark_duplicates;
use super::infer::{choose_task, fit_labels};
use super::spec::{TaskSpec, usable_rows};
use crate::labels::Labels;
use crate::pipeline::{Margins, Pipeline};
use crate::settings::PipelineSettings;
use pml_frame::{Dataset, FitOptions};
use pml_model::{Error, ErrorKind, Result};

/// What the user said about the task.
pub(crate) struct TaskRequest<'a> {
    pub(crate) target: &'a str,
    pub(crate) settings: &'a PipelineSettings,
    pub(crate) transformers: &'a FitOptions,
    /// The pipeline of a warm start, whose labels and margins stay.
    pub(crate) start: Option<&'a Pipeline>,
    /// A setting of the model that was given and that only regression has.
    pub(crate) regression_setting: Option<&'static str>,
}

pub(crate) struct ResolvedTask {
    pub(crate) spec: TaskSpec,
    pub(crate) table: LabeledData,
    /// Why it is regression or classification.
    pub(crate) reason: String,
}

impl TaskRequest<'_> {
    /// Works out the task and the columns to learn from.
    pub(crate) fn resolve(&self, data: &Dataset) -> Result<ResolvedTask> {
        let target = column_name(data, "target", self.target)?;
        if data.rows() == 0 {
            let error = Error::new(ErrorKind::Data, "the table has a header but no rows");
            return Err(data.locate(error));
        }
        let usable = usable_rows(data, self.target, self.settings)?;
        let excluded = self.excluded_columns(data, &target)?;
        let names = usable.feature_names().into_iter().map(String::from);
        let columns = names.filter(|name| !excluded.contains(name)).collect();

        let (labels, reason) = self.labels(&usable, &target)?;
        let spec = TaskSpec {
            target,
            labels,
            margins: self.margins()?,
            settings: self.settings.clone(),
            columns,
            options: self.fit_options(),
        };
        let mut table = spec.label(usable)?;
        // A warm start holds no rows out and fits no encoder.
        if self.start.is_none() {
            table = mark_duplicates(&spec, table)?;
        }
        Ok(ResolvedTask { spec, table, reason })
    }

    /// The target, and the columns that a setting drops or uses for something else.
    fn excluded_columns(&self, data: &Dataset, target: &str) -> Result<Vec<String>> {
        let by_setting = [
            ("drop", self.settings.drop().unwrap_or_default()),
            ("margin", self.settings.margin().unwrap_or_default()),
            ("weight", Vec::from_iter(self.settings.weight())),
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
            let labels =
                Labels { target: Some(target.into()), interval: None, ..(*start.labels).clone() };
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

    fn fit_options(&self) -> FitOptions {
        let mut options = self
            .transformers
            .clone()
            .with_seed(self.settings.seed_or_default())
            .with_strict(self.settings.strict() == Some(true));
        if let Some(zone) = self.settings.time_zone() {
            options = options.with_time_zone(zone);
        }
        for (name, role) in self.settings.role().unwrap_or_default() {
            options = options.with_role(name, role);
        }
        options
    }
}

/// The name that `setting` gave, as the table spells it.
fn column_name(data: &Dataset, setting: &str, name: &str) -> Result<String> {
    let column = data.column(name).map_err(|error| error.context(setting))?;
    Ok(column.name().into())
}
