//! From a trainer's settings and a table to the problem that is to be solved.

use super::problem::{Problem, Rows};
use super::{PipelineTrainer, task};
use crate::pipeline::{Labels, Margins};
use pml_frame::Dataset;
use pml_frame::internal::with_row_numbers;
use pml_model::{Error, ErrorKind, Result};

impl PipelineTrainer {
    pub(super) fn labelled(&self, data: &Dataset) -> Result<Dataset> {
        let data = with_row_numbers(data);
        match self.settings.drop_missing_target() {
            Some(true) => data.drop_missing_target(&self.target),
            _ => Ok(data),
        }
    }

    /// Works out the task and the columns, and says why it is that task.
    pub(super) fn pose(&self, data: &Dataset) -> Result<(Problem, Rows, String)> {
        self.check()?;
        let named = |setting: &str, name: &String| -> Result<String> {
            Ok(data.column(name).map_err(|error| error.context(setting))?.name().into())
        };
        let target = named("target", &self.target)?;
        let settings = self.settings.clone();
        if data.rows() == 0 {
            return Err(
                data.locate(Error::new(ErrorKind::Data, "the table has a header but no rows"))
            );
        }
        let data = self.labelled(data)?;

        let mut unused = vec![target.clone()];
        let lists = [
            ("drop", settings.drop().unwrap_or_default()),
            ("margin", settings.margin().unwrap_or_default()),
            ("weight", settings.weight().into_iter().collect()),
            ("valid_by_group", settings.valid_by_group().into_iter().collect()),
        ];
        for (setting, name) in
            lists.iter().flat_map(|(setting, names)| names.iter().map(move |name| (setting, name)))
        {
            unused.push(named(setting, name)?);
            if unused.last() == Some(&target) {
                return Err(Error::new(
                    ErrorKind::Setting,
                    format!("{setting} cannot be the target, {target:?}"),
                ));
            }
        }
        let names = data.feature_names().into_iter().map(String::from);
        let columns = names.filter(|name| !unused.contains(name)).collect();

        #[cfg(feature = "gbdt")]
        let has_objective = self.boosting.settings.objective().is_some();
        #[cfg(not(feature = "gbdt"))]
        let has_objective = false;
        let (labels, reason, margins) = match &self.start {
            Some(start) => {
                let labels = Labels { target: Some(target.clone()), ..(*start.labels).clone() };
                (
                    labels,
                    "as in the model trained on from".into(),
                    start.margins.as_deref().cloned(),
                )
            }
            None => {
                let (labels, reason) =
                    task::choose_labels(&data, &target, &settings, has_objective)?;
                (
                    labels,
                    reason,
                    settings
                        .margin()
                        .filter(|columns| !columns.is_empty())
                        .map(Margins::new)
                        .transpose()?,
                )
            }
        };
        let mut options = self
            .transformers
            .clone()
            .with_seed(settings.seed().unwrap_or(0))
            .with_strict(settings.strict() == Some(true));
        if let Some(zone) = settings.time_zone() {
            options = options.with_time_zone(zone);
        }
        let options = settings
            .role()
            .into_iter()
            .flatten()
            .fold(options, |options, (name, role)| options.with_role(name, role));
        let problem = Problem { target, labels, margins, settings, columns, options };
        let mut rows = problem.rows(&data)?;
        // Training on from a model holds no rows out and fits no encoder.
        if self.start.is_none() {
            rows = problem.mark_copies(rows)?;
        }
        Ok((problem, rows, reason))
    }
}
