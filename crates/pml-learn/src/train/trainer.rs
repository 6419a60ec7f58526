//! From a table to a pipeline.

use super::problem::{Prepared, Problem, Rows};
use super::{ModelKind, PipelineSettings, Preset, Summary, Task, Validation, json, leaks, task};
use crate::pipeline::{Margins, mean_answer};
use crate::{Estimator, Evaluation, Learner, Pipeline};
use pml_frame::transform::Transformer;
use pml_frame::{Dataset, FitOptions, Preprocessor};
use pml_model::{Error, ErrorKind, Monitor, Result, Target};
use std::sync::Arc;

/// Trains pipelines.
///
/// ```
/// use pml::gbdt::GbdtSettings;
/// use pml::{Dataset, PipelineSettings, PipelineTrainer, Preset};
///
/// # std::env::set_current_dir("../..").unwrap();
/// let settings = PipelineSettings::new().with_preset(Preset::Plain).with_drop_missing_target(true);
/// let pipeline = PipelineTrainer::new("body_mass_g")
///     .with_settings(settings)
///     .with_gbdt(GbdtSettings::new().with_rounds(50))
///     .fit(&Dataset::from_csv("data/penguins.csv")?)?;
/// assert_eq!(pipeline.summary().rows(), 342);
/// # Ok::<(), pml::Error>(())
/// ```
#[derive(Clone)]
pub struct PipelineTrainer {
    target: String,
    pub(super) settings: PipelineSettings,
    #[cfg(feature = "gbdt")]
    pub(super) boosting: super::boosting::Boosting,
    #[cfg(feature = "nn")]
    pub(super) network: super::MlpSettings,
    transformers: FitOptions,
    learner: Option<Arc<dyn Learner>>,
    pub(super) validation: Option<Dataset>,
    pub(super) monitor: Monitor,
    /// The pipeline to train on from.
    pub(super) start: Option<Pipeline>,
}

/// What training an estimator gives.
pub(super) struct Trained {
    pub(super) preprocessor: Preprocessor,
    pub(super) estimator: Box<dyn Estimator>,
    pub(super) summary: Summary,
    pub(super) held_out: Option<HeldOut>,
}

/// Predictions for rows that their model was not trained on.
pub(super) struct HeldOut {
    pub(super) rows: Vec<Rows>,
    pub(super) predicted: Vec<f64>,
    pub(super) source: String,
    pub(super) before_refit: bool,
}

impl HeldOut {
    pub(super) const GIVEN: &str = "from the validation table";

    pub(super) fn given(rows: &Rows, predicted: Vec<f64>) -> Self {
        Self {
            rows: vec![rows.clone()],
            predicted,
            source: Self::GIVEN.into(),
            before_refit: false,
        }
    }
}

impl Prepared {
    /// What the transformers and the data have to say.
    pub(super) fn summary(&self) -> Summary {
        let mut warnings: Vec<String> =
            self.fitted.warnings().iter().map(ToString::to_string).collect();
        warnings.extend(leaks::leak_warnings(self.fitted.preprocessor(), &self.training));
        Summary {
            choices: self.fitted.notes().iter().map(ToString::to_string).collect(),
            warnings,
            ..Summary::default()
        }
    }
}

impl PipelineTrainer {
    /// A trainer that learns the column `target` from the others.
    pub fn new(target: impl Into<String>) -> Self {
        Self {
            target: target.into(),
            settings: PipelineSettings::new(),
            #[cfg(feature = "gbdt")]
            boosting: Default::default(),
            #[cfg(feature = "nn")]
            network: Default::default(),
            transformers: FitOptions::new(),
            learner: None,
            validation: None,
            monitor: Monitor::default(),
            start: None,
        }
    }

    /// Applies `settings` over those given so far.
    #[must_use]
    pub fn with_settings(mut self, settings: PipelineSettings) -> Self {
        self.settings = settings.or(&self.settings);
        self
    }

    /// Stops early on these rows, and reports their scores. They are never trained on.
    #[must_use]
    pub fn with_validation(mut self, validation: &Dataset) -> Self {
        self.validation = Some(validation.clone());
        self
    }

    /// Reports progress to `monitor`, which may cancel.
    #[must_use]
    pub fn with_monitor(mut self, monitor: Monitor) -> Self {
        self.monitor = monitor;
        self
    }

    /// Prepares a column with `transformer`, in place of those that its role would bring.
    #[must_use]
    pub fn with_transformer(
        mut self,
        column: impl Into<String>,
        transformer: impl Transformer + 'static,
    ) -> Self {
        self.transformers = self.transformers.with_transformer(column, transformer);
        self
    }

    /// Trains your own kind of estimator, once, on all rows.
    #[must_use]
    pub fn with_learner(mut self, learner: impl Learner + 'static) -> Self {
        self.learner = Some(Arc::new(learner));
        self
    }

    /// The settings given so far.
    pub fn settings(&self) -> &PipelineSettings {
        &self.settings
    }

    /// Fails on a setting that is out of range or in conflict, without looking at any data.
    pub fn check(&self) -> Result<()> {
        self.check_model()?;
        self.settings.check(self.validation.is_some())
    }

    /// Trains a pipeline on `data`.
    pub fn fit(&self, data: &Dataset) -> Result<Pipeline> {
        self.fit_as_it_is(data.clone())
    }

    /// Trains the same pipeline as [`fit`](Self::fit), in less memory if nothing else holds `data`.
    /// Boosting then keeps its numbers as `f32`, and only until they are binned for the last time.
    pub fn fit_owned(&self, data: Dataset) -> Result<Pipeline> {
        self.fit_as_it_is(self.narrowed(data)?)
    }

    fn fit_as_it_is(&self, data: Dataset) -> Result<Pipeline> {
        let (problem, rows, task_reason) = self.pose(&data)?;
        let left_out = data.rows() - rows.data.rows();
        drop(data);
        let mut pipeline = self.solve(&problem, rows)?;
        let summary = Arc::make_mut(&mut pipeline.summary);
        summary.task_reason = task_reason;
        if left_out > 0 {
            summary.choices.insert(0, format!("left out {left_out} rows that have no target"));
        }
        Ok(pipeline)
    }

    /// `data` with the columns rounded that boosting would round anyway.
    fn narrowed(&self, data: Dataset) -> Result<Dataset> {
        let settings = &self.settings;
        if self.learner.is_some()
            || self.start.is_some()
            || settings.model() == Some(ModelKind::Mlp)
        {
            return Ok(data);
        }
        let mut spared = vec![self.target.clone()];
        spared.extend(settings.role().into_iter().flat_map(|roles| roles.into_keys()));
        spared.extend(settings.margin().into_iter().flatten().chain(settings.weight()));
        spared.extend(settings.valid_by_time().into_iter().chain(settings.valid_by_group()));
        self.transformers.narrowed(data, &spared)
    }

    fn labelled(&self, data: &Dataset) -> Result<Dataset> {
        match self.settings.drop_missing_target() {
            Some(true) => data.drop_missing_target(&self.target),
            _ => Ok(data.clone()),
        }
    }

    /// Works out the task and the columns, and says why it is that task.
    pub(super) fn pose(&self, data: &Dataset) -> Result<(Problem, Rows, String)> {
        self.check()?;
        let named = |setting: &str, name: &String| -> Result<String> {
            Ok(data.column(name).map_err(|error| error.context(setting))?.name().into())
        };
        let (target, settings) = (named("target", &self.target)?, self.settings.clone());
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
                let labels = crate::pipeline::Labels {
                    target: Some(target.clone()),
                    ..(*start.labels).clone()
                };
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
        let options = self
            .transformers
            .clone()
            .with_seed(settings.seed().unwrap_or(0))
            .with_strict(settings.strict() == Some(true));
        let options = settings
            .role()
            .into_iter()
            .flatten()
            .fold(options, |options, (name, role)| options.with_role(name, role));
        let problem = Problem { target, labels, margins, settings, columns, options };
        let rows = problem.rows(&data)?;
        Ok((problem, rows, reason))
    }

    pub(super) fn solve(&self, problem: &Problem, table: Rows) -> Result<Pipeline> {
        let rows = &Rows { data: table.data.without_cells()?, target: table.target.clone() };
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
        summary.warnings.extend(problem.class_warnings(rows));
        summary.validation = held_out.map(|held_out| score(problem, rows, held_out)).transpose()?;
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
        let (held_out, summary) = (held_out.transpose()?, prepared.summary());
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

fn score(problem: &Problem, training: &Rows, held_out: HeldOut) -> Result<Validation> {
    let HeldOut { rows, predicted, source, before_refit } = held_out;
    let truth = rows.iter().flat_map(|part| part.target.values()).copied();
    let truth = match training.target.class_count() {
        Some(count) => {
            Target::classes(&truth.map(|class| class as u32).collect::<Vec<_>>(), count)?
        }
        None => Target::numbers(truth.collect())?,
    };
    let weights = rows
        .iter()
        .map(|part| part.data.weights())
        .collect::<Option<Vec<_>>>()
        .map(|parts| parts.concat());
    let guess = mean_answer(&training.target, training.data.weights());
    let evaluate =
        |predicted: &[f64]| Evaluation::new(&problem.labels, &truth, predicted, weights.as_deref());
    let constant_guess = evaluate(&guess.repeat(truth.values().len()))?;
    Ok(Validation { source, before_refit, scores: evaluate(&predicted)?, constant_guess })
}

impl std::fmt::Debug for PipelineTrainer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("PipelineTrainer");
        fields
            .field("target", &self.target)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
