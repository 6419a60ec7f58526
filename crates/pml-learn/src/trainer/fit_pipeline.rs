//! From a task and its table to a pipeline, by whichever model was chosen.

use super::sample::{RowSample, SampleSize};
use crate::families::{Families, FamilyVisitor, ModelFamily, ModelKind};
use crate::selection::{Clock, OutOfFold, Run, Trained, train_best};
use crate::settings::{PipelineSettings, Preset, Task};
use crate::task::{LabeledData, TaskSpec, data_summary, duplicates_note};
use crate::uncertainty::{Calibration, HeldOut, Quantiles, Residuals};
use crate::{Learner, Pipeline, json};
use pml_model::{Error, ErrorKind, OutputKind, Result};
use std::sync::Arc;

/// Under the preset `best`, the scale of the intervals is fitted until this share of a time budget is spent.
const SCALE_DEADLINE: f64 = 1.04;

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
    // Under the other presets, a time budget is the booster's own.
    let is_best = spec.settings.preset() == Some(Preset::Best);
    let clock = Clock::start(spec.settings.time_budget().filter(|_| is_best));
    // Training frees the table, and this is all that is needed of it afterwards.
    let rows = table.without_cells()?;
    let profile_sample =
        RowSample::draw(&table, spec.columns.len(), SampleSize::PROFILE, spec.seed())?;
    let scale_sample = scale_sample(model, run, &table)?;

    let fit = |run: Run<'_>, table: LabeledData| match model.learner {
        Some(learner) => {
            check_custom_learner(model, spec)?;
            fit_custom_learner(learner, run, &table).map(|trained| (trained, None))
        }
        None => fit_quantiles(model, run, table, clock),
    };
    let trained = match spec.settings.pca() {
        None => fit(run, table),
        #[cfg(feature = "classic")]
        Some(_) => super::reduction::fit_reduced(run, table, fit),
        #[cfg(not(feature = "classic"))]
        Some(_) => Err(Error::new(ErrorKind::Setting, crate::families::lacks_feature("classic"))),
    };
    // An error that names a column has been located already.
    let locate =
        |error: Error| if error.column().is_none() { run.locate(error, &rows) } else { error };
    let (trained, quantiles) = trained.map_err(locate)?;
    let Trained { preprocessor, estimator, mut summary, mut out_of_fold } = trained;

    for (name, value) in json::fields(&resolved_settings(model, spec)) {
        summary.settings.entry(name).or_insert(value);
    }
    summary.rows = run.rows(&rows);
    if let Some(note) = duplicates_note(spec, &rows) {
        summary.choices.insert(0, run.of_rows(note));
    }
    if run.large.is_some() {
        let note = format!("the columns were prepared on a sample of {} rows", rows.data.rows());
        summary.choices.insert(0, note);
    }
    summary.warnings.extend(spec.class_warnings(&rows, run.large.is_some()));
    let mut pipeline = Pipeline::assemble(
        preprocessor,
        estimator,
        spec.labels.clone(),
        spec.margins.clone(),
        summary,
    )?
    .with_quantile_estimators(quantiles)?;

    let mut held_out = out_of_fold.as_mut().map(|own| &mut own.held_out);
    calibrate(&mut pipeline, model, spec, held_out.as_deref_mut())?;
    if let Some(held_out) = held_out.as_ref().filter(|_| spec.labels.other_kind.is_none()) {
        pipeline.residuals = Some(Arc::new(match scale_sample {
            Some(sample) => {
                let features = sample.scale_features(pipeline.preprocessor())?;
                Residuals::of_numbers(
                    held_out,
                    &features,
                    spec.seed(),
                    clock.until(SCALE_DEADLINE),
                )?
            }
            None => Residuals::of_classes(held_out, pipeline.labels.width()),
        }));
    }
    // Given rows, and the latest ones, need not be like the training rows as a whole.
    let are_alike = run.validation.is_none() && spec.settings.valid_by_time().is_none();
    let predicted = held_out.filter(|_| are_alike).map(|held_out| &held_out.predicted[..]);
    pipeline.profile = Some(Arc::new(profile_sample.profile(&pipeline, predicted)?));
    if let Some(out_of_fold) = out_of_fold {
        let validation = out_of_fold.score(&pipeline.labels, &rows)?;
        Arc::make_mut(&mut pipeline.summary).validation = Some(validation);
    }
    Ok(pipeline)
}

/// For a regression that may be validated, a sample of the table that its held-out rows come from.
fn scale_sample(
    model: &ModelChoice<'_>,
    run: Run<'_>,
    table: &LabeledData,
) -> Result<Option<RowSample>> {
    let spec = run.spec;
    // A forest is scored out of bag under any preset.
    let is_scored = spec.settings.preset() != Some(Preset::Plain)
        || spec.settings.model() == Some(ModelKind::Forest);
    let holds_out = is_scored && model.learner.is_none();
    let source = run
        .validation
        .or(holds_out.then_some(table))
        .filter(|_| spec.labels.output_kind() == OutputKind::Number);
    source
        .map(|rows| RowSample::draw(rows, spec.columns.len(), SampleSize::SCALE, spec.seed()))
        .transpose()
}

/// If it was asked for, corrects the probabilities of `pipeline` and those of its `held_out` rows.
fn calibrate(
    pipeline: &mut Pipeline,
    model: &ModelChoice<'_>,
    spec: &TaskSpec,
    held_out: Option<&mut HeldOut>,
) -> Result<()> {
    if spec.settings.calibrate() != Some(true) {
        if model.start.is_some_and(|start| start.calibration.is_some()) {
            let warning =
                "the earlier model was calibrated, and this one is not; give calibrate and valid";
            Arc::make_mut(&mut pipeline.summary).warnings.push(warning.into());
        }
        return Ok(());
    }
    let Some(held_out) = held_out.filter(|_| spec.labels.classes.is_some()) else {
        let message = "calibrate needs a classifier and held-out rows, and this training holds none out; give valid";
        return Err(Error::new(ErrorKind::Setting, message));
    };
    let calibration = Calibration::fit(held_out, spec.labels.width());
    calibration.apply(&mut held_out.predicted);
    pipeline.calibration = Some(Arc::new(calibration));
    Ok(())
}

/// The built-in model. If it has several quantiles, that is the central one, with the others beside it.
fn fit_quantiles(
    model: &ModelChoice<'_>,
    run: Run<'_>,
    table: LabeledData,
    clock: Clock,
) -> Result<(Trained, Option<Quantiles>)> {
    let levels = model.families.quantiles();
    if levels.is_empty() {
        return Ok((fit_built_in(model, run, table, clock)?, None));
    }
    let fit = |&level: &f64| {
        let mut families = model.families.clone();
        families.settings_mut().into_iter().for_each(|settings| settings.choose_quantile(level));
        let monitor = run.monitor.in_stage(format!("quantile {level}"));
        let model = ModelChoice { families: &families, ..*model };
        fit_built_in(&model, Run { monitor: &monitor, ..run }, table.clone(), clock)
    };
    let mut all = levels.iter().map(fit).collect::<Result<Vec<Trained>>>()?;
    // The transformers do not depend on the level, so those of one serve all.
    let central = all.remove(Quantiles::central(&levels));
    let others = all.into_iter().map(|trained| trained.estimator).collect();
    Ok((central, Some(Quantiles { levels, others, may_cross: false })))
}

fn fit_built_in(
    model: &ModelChoice<'_>,
    run: Run<'_>,
    table: LabeledData,
    clock: Clock,
) -> Result<Trained> {
    let settings = &run.spec.settings;
    if settings.preset() == Some(Preset::Best)
        && model.start.is_none()
        && let Some(trained) = train_best(run, model.families, &table, clock)?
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
    let task = Task::of(spec.labels.output_kind()).unwrap_or(Task::Regression);
    let mut defaults = PipelineSettings::new().with_task(task).with_seed(spec.seed());
    if model.learner.is_none() {
        defaults = defaults.with_preset(given.preset_or_default());
        if given.preset() != Some(Preset::Best) {
            defaults = defaults.with_model(given.model_or_default());
        }
    }
    // The model does not depend on it.
    given.or(&defaults).without_memory_limit()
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
