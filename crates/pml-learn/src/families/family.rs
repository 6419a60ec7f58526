//! What a model family tells the rest of training, and what it is told.

use crate::{Estimator, Summary};
use pml_frame::{FitOptions, Preprocessor};
use pml_model::internal::{BatchSource, SettingSpec};
use pml_model::{Error, ErrorKind, Monitor, Registry, Result, Samples, TrainingData};
use serde_json::Value;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// A way to learn, such as boosting. A value is one training run's view of it.
///
/// A family says what features it wants, lists its candidates, fits one, and combines them. Which
/// rows each candidate learns from and is scored on is not its concern.
pub(crate) trait ModelFamily: Sized + Sync + 'static {
    /// What the user can give.
    type Settings: FamilySettings + Clone + Default;
    /// One model to fit.
    type Candidate: Sync;
    /// Rows in the form that its candidates read and can share.
    type Dataset: Send + Sync;
    /// A fitted candidate.
    type Model: Send + Sync;

    const INFO: FamilyInfo;

    /// `options`, changed so that they give the features that it wants.
    fn feature_options(settings: &Self::Settings, options: FitOptions) -> FitOptions;

    /// How to find and judge outliers of the target, if its loss suffers from them.
    fn outlier_probe(_settings: &Self::Settings) -> Option<&'static dyn OutlierProbe> {
        None
    }

    /// Whether its models predict the rows that they did not learn from, so that none need be held out.
    fn scores_out_of_bag(_settings: &Self::Settings) -> bool {
        false
    }

    /// Those predictions for all training rows, row-major, with NaN where there is none.
    fn out_of_bag(_model: &Self::Model) -> &[f64] {
        &[]
    }

    /// The settings that go on from an `earlier` estimator, which was trained as `summary` says.
    fn warm_start(
        _settings: &Self::Settings,
        _earlier: &dyn Estimator,
        _summary: &Summary,
    ) -> Result<WarmStart<Self::Settings>> {
        Err(Error::new(ErrorKind::Setting, "this model cannot train on from another"))
    }

    fn new(settings: &Self::Settings, request: &FitRequest<'_>) -> Result<Self>;

    /// Fails on a row that it cannot learn from or be scored on, before any time is spent.
    fn check(&self, _data: &FitData<'_>) -> Result<()> {
        Ok(())
    }

    fn portfolio(&self) -> Portfolio<Self::Candidate>;

    /// The preset `best` tries these in turn, from `index` 0, until there is none or the time is up.
    /// `best` is the [refit](Self::refit_candidate) of the best so far.
    fn search_candidate(
        &self,
        index: usize,
        _best: Option<&Self::Candidate>,
    ) -> Option<Self::Candidate> {
        self.portfolio().candidates.into_iter().nth(index)
    }

    /// Whether its candidates are worth their time on this table, when other families search too.
    fn joins_search(&self) -> bool {
        true
    }

    /// The share by which the out-of-fold loss of these `trials` is too low, because each fold chose
    /// where to stop by the rows that it is scored on.
    fn optimism(&self, _trials: &[Self::Model]) -> f64 {
        0.0
    }

    fn dataset(&self, data: FitData<'_>) -> Result<Self::Dataset>;

    fn fit(
        &self,
        candidate: &Self::Candidate,
        dataset: &Self::Dataset,
        context: &FitContext,
    ) -> Result<Self::Model>;

    /// Fits the only candidate that will read `data`.
    fn fit_once(
        &self,
        candidate: &Self::Candidate,
        data: FitData<'_>,
        context: &FitContext,
    ) -> Result<Self::Model> {
        self.fit(candidate, &self.dataset(data)?, context)
    }

    /// What the progress reports of `phase` are called.
    fn stage(&self, phase: Phase) -> &'static str;

    /// The most progress reports that fitting `candidate` makes.
    fn max_steps(&self, candidate: &Self::Candidate) -> usize;

    /// The steps that early stopping saved, which count as done.
    fn skipped_steps(&self, _candidate: &Self::Candidate, _model: &Self::Model) -> usize {
        0
    }

    /// The loss by which to choose and weigh candidates. Without one, all get the same weight.
    fn blend_loss(&self) -> Option<&dyn BlendLoss<Self::Model>> {
        None
    }

    /// What to train on all rows, given the `trials` of `candidate` on parts of them.
    fn refit_candidate(
        &self,
        candidate: &Self::Candidate,
        trials: &[Self::Model],
    ) -> Self::Candidate;

    /// One estimator of all `members`. After a refit, `trial` is the combination that was scored.
    fn combine(
        &self,
        members: &[Member<'_, Self>],
        trial: Option<&dyn Estimator>,
    ) -> Result<Box<dyn Estimator>>;

    /// Adds the settings that the final `members` used, and any choices and warnings, to `summary`.
    fn describe(&self, members: &[Member<'_, Self>], outcome: Outcome, summary: &mut Summary);
}

/// What holds for a family, whatever its settings.
#[derive(Clone, Copy)]
pub(crate) struct FamilyInfo {
    /// The heading of its settings in the help.
    pub(crate) heading: &'static str,
    /// The types that its saved estimators hold. Their kinds start with its Cargo feature and a dot.
    pub(crate) registry: fn() -> Registry,
    /// Which of `margin` and `start` it takes.
    pub(crate) optional_inputs: &'static [&'static str],
    /// Whether it sees plain numbers only as `f32`, so that a table may be rounded beforehand.
    pub(crate) rounds_to_f32: bool,
    /// When it reads [`FitData::all_rows`], and so trains past memory and across ranks.
    pub(crate) streams: Streams,
    /// Whether it cannot learn from rows that are all of one class.
    pub(crate) needs_two_classes: bool,
    /// Whether its candidates are so alike that any one's score can stand for all in the progress.
    pub(crate) has_alike_scores: bool,
    /// Its part in the preset `best`: the share of a time budget, and without one the candidates.
    pub(crate) search_share: f64,
    pub(crate) search_candidates: usize,
    /// On a larger table it has no part, since its model grows with the rows.
    pub(crate) search_max_rows: usize,
    /// What tuning searches unless it is told otherwise, as JSON.
    pub(crate) tuning_space: &'static str,
}

/// When a family learns from a large table in batches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Streams {
    Never,
    /// Under a memory limit, across ranks, or if the files may not fit. The model is then another.
    IfNeeded,
    /// So its model is the same wherever the rows are.
    Always,
}

/// The settings of a family, by name.
pub(crate) trait FamilySettings {
    fn specs(&self) -> Vec<SettingSpec>;

    /// Applies one of the [`specs`](Self::specs) over those given so far.
    fn set(&mut self, name: &str, value: &Value) -> Result<()>;

    /// The names of those that were given.
    fn given(&self) -> Vec<&'static str>;

    /// Fails on a setting that is out of range or in conflict.
    fn check(&self) -> Result<()>;

    /// The levels, ascending, if several quantiles were asked for.
    fn quantiles(&self) -> &[f64] {
        &[]
    }

    /// Makes these the settings of one of the [`quantiles`](Self::quantiles).
    fn choose_quantile(&mut self, _level: f64) {}

    /// A setting that was given and that only regression has.
    fn regression_setting(&self) -> Option<&'static str> {
        None
    }
}

/// Implements [`FamilySettings`] for a struct of `settings!` that has a method `check`.
#[cfg(any(feature = "gbdt", feature = "classic"))]
macro_rules! family_settings {
    ($settings:ty) => {
        impl crate::families::family::FamilySettings for $settings {
            fn specs(&self) -> Vec<pml_model::internal::SettingSpec> {
                <Self as pml_model::internal::Declared>::SPECS.to_vec()
            }

            fn set(&mut self, name: &str, value: &serde_json::Value) -> pml_model::Result<()> {
                *self = crate::json::parse_setting::<Self>(name, value)?.or(self);
                Ok(())
            }

            fn given(&self) -> Vec<&'static str> {
                pml_model::internal::Declared::given(self)
            }

            fn check(&self) -> pml_model::Result<()> {
                self.check()
            }
        }
    };
}

/// The run that a family is asked for.
pub(crate) struct FitRequest<'a> {
    /// The features of the whole training table, or of a sample of a large one.
    pub(crate) training: &'a TrainingData,
    /// Those of the whole table.
    pub(crate) rows: usize,
    pub(crate) preprocessor: &'a Preprocessor,
    /// The column by which the latest rows are held out.
    pub(crate) time_column: Option<&'a str>,
    /// Whether the preset is `auto` or `best`.
    pub(crate) is_auto: bool,
    /// Whether it is `best`, which keeps the time itself.
    pub(crate) is_best: bool,
    pub(crate) time_budget: Option<f64>,
    /// Whether candidates will get validation rows.
    pub(crate) is_validated: bool,
    /// Whether the chosen ones may be trained again on all rows.
    pub(crate) may_refit: bool,
    pub(crate) seed: u64,
}

/// The candidates of a run. Without validation rows, all are fitted and get the same weight.
#[derive(Clone)]
pub(crate) struct Portfolio<Candidate> {
    pub(crate) candidates: Vec<Candidate>,
    /// How many times each is worth trying, on other rows each time.
    pub(crate) max_trials: usize,
    /// Whether they differ only by chance, so that each may as well learn from other rows.
    pub(crate) can_bag: bool,
}

/// The rows of one fit.
pub(crate) struct FitData<'a> {
    /// The transformers that made the features.
    pub(crate) preprocessor: &'a Preprocessor,
    pub(crate) training: TrainingData,
    /// The rows to stop early on.
    pub(crate) validation: Option<TrainingData>,
    /// Of a large table, `training` is only a sample of these.
    pub(crate) all_rows: Option<Arc<dyn BatchSource>>,
}

/// The circumstances of one fit.
pub(crate) struct FitContext {
    pub(crate) phase: Phase,
    /// To be told of each step.
    pub(crate) monitor: Monitor,
    /// Whether enough fits run side by side to keep every thread busy.
    pub(crate) threads_are_busy: bool,
    /// The seconds after which it should stop and keep what it has.
    pub(crate) time_limit: Option<f64>,
}

/// What a batch of fits is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// All candidates learn from the same rows, and stop early on others.
    Trial,
    /// Each learns from rows of its own, and stops early on others.
    Bagging,
    /// There are no validation rows.
    AllRows,
}

/// How the final members were trained.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// On all rows, with no validation.
    Unvalidated,
    /// The same, but only because the table has fewer rows than `auto` needs to hold some out.
    TooFewRows { min_rows: usize },
    /// They are the ones that were scored.
    Validated,
    /// On all rows, after their forerunners were scored.
    Refitted,
    /// Each on rows of its own.
    Bagged,
}

/// A fitted candidate with its weight in the ensemble.
pub(crate) struct Member<'a, F: ModelFamily> {
    pub(crate) candidate: &'a F::Candidate,
    pub(crate) model: &'a F::Model,
    pub(crate) weight: f64,
}

/// How to go on from an earlier model.
pub(crate) struct WarmStart<Settings> {
    pub(crate) settings: Settings,
    /// What is kept of that model, in words, such as "100 trees".
    pub(crate) kept: String,
}

/// Judges weighted means of models without building them.
pub(crate) trait BlendLoss<Model>: Sync {
    /// Row-major scores whose weighted mean is what the combined model gives.
    fn raw_scores(&self, model: &Model, samples: &Samples) -> Result<Vec<f64>>;

    fn mean_loss(&self, data: &TrainingData, raw_scores: &[f64]) -> Result<f64>;

    /// The share by which the loss of an ensemble counts as higher, for what serving it costs. It has
    /// each of its `members`' trials. `None` rules it out, and must not be said of a single member.
    fn size_penalty(&self, _members: &[&[Model]]) -> Option<f64> {
        Some(0.0)
    }
}

/// Finds outliers of a regression target, and fits the quick model that shows whether they harm.
pub(crate) trait OutlierProbe: Sync {
    /// The range of the ordinary targets, if any lie far outside it.
    fn inlier_range(&self, targets: &[f64]) -> Option<RangeInclusive<f64>>;

    /// Fails on a target that [`fit`](Self::fit) would refuse.
    fn check_targets(&self, targets: &[f64]) -> Result<()>;

    fn fit(&self, data: &TrainingData) -> Result<Box<dyn Estimator>>;

    /// What to do about outliers that are mistakes.
    fn advice(&self) -> &'static str;
}
