//! From a task and its table to a pipeline, by whichever model was chosen.

use crate::families::{Families, FamilyVisitor, ModelFamily};
use crate::selection::{OutOfFold, Run, Trained, train_best};
use crate::settings::{PipelineSettings, Preset, Task};
use crate::task::{LabeledData, TaskSpec, data_summary, duplicates_note};
use crate::{Learner, Pipeline, json};
use pml_model::{Error, ErrorKind, OutputKind, Result};

/// What trains the estimator.
pub(super) struct ModelChoice<'a> {
    pub(super) families: &'a Families,
    /// It takes the place of the families.
    pub(super) learner: Option<&'a dyn Learner>,
    pub(super) start: Option<&'a Pipeline>,
}

pub(super) fn fit_pipeline(
    model: &ModelChoice<'_>,
    run: Run<'_>,
    table: LabeledData,
) -> Result<Pipeline> {
    let spec = run.spec;
    // Training frees the table, and this is all that is needed of it afterwards.
    let rows = table.without_cells()?;
    let trained = match model.learner {
        Some(learner) => {
            check_custom_learner(model, spec)?;
            fit_custom_learner(learner, run, &table)
        }
        None => fit_built_in(model, run, table),
    };
    // An error that names a column has been located already.
    let locate =
        |error: Error| if error.column().is_none() { run.locate(error, &rows) } else { error };
    let Trained { preprocessor, estimator, mut summary, out_of_fold } = trained.map_err(locate)?;

    for (name, value) in json::fields(&resolved_settings(model, spec)) {
        summary.settings.entry(name).or_insert(value);
    }
    summary.rows = rows.data.rows();
    if let Some(note) = duplicates_note(spec, &rows) {
        summary.choices.insert(0, note);
    }
    summary.warnings.extend(spec.class_warnings(&rows));
    let labels = spec.labels.clone().predicted_by(&*estimator);
    if let Some(out_of_fold) = out_of_fold {
        summary.validation = Some(out_of_fold.score(&labels, &rows)?);
    }
    Pipeline::assemble(preprocessor, estimator, labels, spec.margins.clone(), summary)
}

fn fit_built_in(model: &ModelChoice<'_>, run: Run<'_>, table: LabeledData) -> Result<Trained> {
    let settings = &run.spec.settings;
    if settings.preset() == Some(Preset::Best)
        && model.start.is_none()
        && let Some(trained) = train_best(run, model.families, &table)?
    {
        return Ok(trained);
    }
    model
        .families
        .visit(settings.model_or_default(), FamilyTraining { run, table, start: model.start })
}

/// The pipeline's settings, with those that every summary names filled in.
fn resolved_settings(model: &ModelChoice<'_>, spec: &TaskSpec) -> PipelineSettings {
    let given = &spec.settings;
    let task = match spec.labels.output_kind() {
        OutputKind::Classes(_) => Task::Classification,
        _ => Task::Regression,
    };
    let mut defaults = PipelineSettings::new().with_task(task).with_seed(spec.seed());
    if model.learner.is_none() {
        defaults = defaults.with_preset(given.preset_or_default());
        if given.preset() != Some(Preset::Best) {
            defaults = defaults.with_model(given.model_or_default());
        }
    }
    given.or(&defaults)
}

struct FamilyTraining<'a> {
    run: Run<'a>,
    table: LabeledData,
    start: Option<&'a Pipeline>,
}

impl FamilyVisitor for FamilyTraining<'_> {
    type Output = Trained;

    fn visit<F: ModelFamily>(self, settings: &F::Settings) -> Result<Trained> {
        match self.start {
            Some(start) => self.run.warm_start::<F>(settings, &self.table, start),
            None => self.run.train::<F>(settings, self.table),
        }
    }
}

/// Fails on a setting that only the built-in families would read.
fn check_custom_learner(model: &ModelChoice<'_>, spec: &TaskSpec) -> Result<()> {
    let has_unread_setting = spec.settings.model().is_some()
        || spec.settings.preset().is_some()
        || spec.settings.valid_by_time().is_some()
        || spec.settings.time_budget().is_some()
        || spec.margins.is_some()
        || model.start.is_some()
        || model.families.has_any_setting();
    if has_unread_setting {
        let message = "your own Learner takes no model, preset, margin, valid_by_time, network or \
                       boosting settings";
        return Err(Error::new(ErrorKind::Setting, message));
    }
    Ok(())
}

fn fit_custom_learner(learner: &dyn Learner, run: Run<'_>, table: &LabeledData) -> Result<Trained> {
    let spec = run.spec;
    let prepared = spec.prepare(table, run.validation, &spec.options)?;
    let fitted = learner.fit(&prepared.training, prepared.validation.as_ref(), run.monitor);
    // A row that the learner names may be of either table, so it must not be given a file.
    let estimator = fitted.map_err(|error| {
        let is_ambiguous = run.validation.is_some() && error.row().is_some();
        if is_ambiguous && error.column().is_none() { error.in_column(&spec.target) } else { error }
    })?;

    let mut out_of_fold = None;
    if let Some((rows, data)) = run.validation.zip(prepared.validation.as_ref()) {
        let mut given = OutOfFold::new(OutOfFold::GIVEN.into(), false);
        given.push(&rows.truth(), &estimator.predict(data.samples())?)?;
        out_of_fold = Some(given);
    }
    let summary = data_summary(spec, table, &prepared);
    Ok(Trained { preprocessor: prepared.preprocessor, estimator, summary, out_of_fold })
}
