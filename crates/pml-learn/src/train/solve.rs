//! From a posed problem to a pipeline, by whichever model was chosen.

use super::problem::{Problem, Rows};
use super::trained::{HeldOut, Trained, score};
use super::{ModelKind, PipelineSettings, PipelineTrainer, Preset, Task, json};
use crate::{Learner, Pipeline};
use pml_frame::internal::without_cells;
use pml_model::{Error, ErrorKind, Result};

impl PipelineTrainer {
    pub(super) fn solve(&self, problem: &Problem, table: Rows) -> Result<Pipeline> {
        let rows = &Rows { data: without_cells(&table.data)?, target: table.target.clone() };
        let validation =
            self.validation.as_ref().map(|data| problem.rows(&self.labelled(data)?)).transpose()?;
        let trained = match &self.learner {
            Some(learner) => self.train_own(&**learner, problem, &table, validation.as_ref()),
            #[cfg(feature = "nn")]
            None if self.settings.model() == Some(ModelKind::Mlp) => {
                self.train_network(problem, &table, validation.as_ref())
            }
            None => self.train_built_in(problem, table, validation.as_ref()),
        };
        let Trained { preprocessor, estimator, mut summary, held_out } =
            trained.map_err(|error| match error.row() {
                // What names a row but no column comes from checking the target.
                Some(_) if error.column().is_none() && error.file().is_none() => {
                    let source = validation
                        .as_ref()
                        .filter(|_| error.message().starts_with("in the validation"))
                        .unwrap_or(rows);
                    source.data.locate(error.in_column(&problem.target))
                }
                _ => error,
            })?;

        let task =
            if problem.labels.classes.is_some() { Task::Classification } else { Task::Regression };
        let mut resolved = PipelineSettings::new().with_task(task).with_seed(problem.seed());
        if self.learner.is_none() {
            resolved = resolved.with_model(ModelKind::Gbdt).with_preset(Preset::Auto);
        }
        for (name, value) in json::fields(&self.settings.or(&resolved)) {
            summary.settings.entry(name).or_insert(value);
        }
        summary.rows = rows.data.rows();
        summary.choices.splice(0..0, problem.copies_note(rows));
        summary.warnings.extend(problem.class_warnings(rows));
        summary.validation =
            held_out.map(|held| score(problem, rows, &*estimator, held)).transpose()?;
        Pipeline::assemble(
            preprocessor,
            estimator,
            problem.labels.clone(),
            problem.margins.clone(),
            summary,
        )
    }

    fn train_own(
        &self,
        learner: &dyn Learner,
        problem: &Problem,
        rows: &Rows,
        validation: Option<&Rows>,
    ) -> Result<Trained> {
        let settings = &self.settings;
        let mut is_ignored =
            settings.model().is_some() || settings.preset().is_some() || problem.margins.is_some();
        is_ignored |= settings.valid_by_time().is_some() || self.start.is_some();
        #[cfg(feature = "gbdt")]
        let is_ignored = is_ignored || self.boosting.is_used();
        #[cfg(feature = "nn")]
        let is_ignored = is_ignored || self.network != super::MlpSettings::new();
        if is_ignored {
            let message = "your own Learner takes no model, preset, margin, valid_by_time, network or boosting settings";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        let prepared = problem.prepare(rows, validation, &problem.options)?;
        let estimator =
            learner.fit(&prepared.training, prepared.validation.as_ref(), &self.monitor)?;
        let held_out =
            validation.zip(prepared.validation.as_ref()).map(|(rows, data)| -> Result<_> {
                Ok(HeldOut::given(rows, estimator.predict(data.samples())?.to_vec()?))
            });
        let held_out = held_out.transpose()?;
        let summary = prepared.summary(problem, rows);
        Ok(Trained {
            preprocessor: prepared.fitted.into_preprocessor(),
            estimator,
            summary,
            held_out,
        })
    }

    #[cfg(not(feature = "gbdt"))]
    fn train_built_in(&self, _: &Problem, _: Rows, _: Option<&Rows>) -> Result<Trained> {
        Err(Error::new(ErrorKind::Setting, "this build of pml-learn lacks the feature gbdt"))
    }
}
