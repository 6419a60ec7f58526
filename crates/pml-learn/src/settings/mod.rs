//! What a user can choose about a pipeline, whatever its model.

mod json;

pub use json::{SettingGroup, setting_groups};
pub(crate) use json::{TRANSFORMERS, apply_setting, parse_object};

use crate::families::ModelKind;
use pml_frame::Role;
use pml_model::internal::{Declared, Range};
use pml_model::{Error, ErrorKind, OutputKind, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What to learn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// Numbers.
    Regression,
    /// Two or more classes.
    Classification,
    /// The order of the rows within each query, from their grades.
    Ranking,
    /// Groups of like rows, by k-means. It takes no target.
    Clustering,
    /// How strange a row is, by an isolation forest. It takes no target.
    Anomaly,
    /// A few coordinates for each row, by PCA. It takes no target.
    Embedding,
}

impl Task {
    /// The task of a model that gives this `kind`. Several targets have one each.
    pub(crate) fn of(kind: OutputKind) -> Option<Self> {
        Some(match kind {
            OutputKind::Number => Self::Regression,
            OutputKind::Classes(_) => Self::Classification,
            OutputKind::Ranking => Self::Ranking,
            OutputKind::Clusters(_) => Self::Clustering,
            OutputKind::Anomaly => Self::Anomaly,
            OutputKind::Embedding(_) => Self::Embedding,
            _ => return None,
        })
    }

    /// Its value of the setting `task`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Regression => "regression",
            Self::Classification => "classification",
            Self::Ranking => "ranking",
            Self::Clustering => "clustering",
            Self::Anomaly => "anomaly",
            Self::Embedding => "embedding",
        }
    }

    pub(crate) fn is_unsupervised(self) -> bool {
        matches!(self, Self::Clustering | Self::Anomaly | Self::Embedding)
    }
}

/// How much training decides by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Preset {
    /// Chooses the settings that were left out, by holding rows out.
    Auto,
    /// Trains one model on all rows, with the defaults of the settings that were left out.
    Plain,
    /// Searches several kinds of model on shared folds, and blends the best of them.
    Best,
}

/// How much each class counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ClassWeights {
    /// Every class gets the same total weight. In JSON: `"balanced"`.
    Balanced,
    /// A factor for each label; those left out keep 1. In JSON: `{"yes": 5}`.
    #[serde(untagged)]
    ByLabel(BTreeMap<String, f64>),
}

pml_model::settings! {
    /// Settings for training a pipeline. Those left out are chosen from the data.
    ///
    /// Each has one name: its `with_*` method, its key in JSON and its command-line flag.
    pub struct PipelineSettings {
        /// The kind of model
        model: ModelKind { default: ModelKind::Gbdt, otherwise: "gbdt", },
        /// auto chooses settings on held-out rows; plain trains once with the settings given; best searches and blends many models
        preset: Preset { default: Preset::Auto, otherwise: "auto", },
        /// Stop after about this many seconds, and keep the trees or the best blend so far
        time_budget: f64 { otherwise: "no limit", range: Range::Positive, },
        /// regression, classification or ranking; or without a target clustering, anomaly or embedding
        task: Task { otherwise: "chosen from the target", },
        /// For ranking, the column whose rows with the same value are ranked against each other
        query: String,
        /// For clustering, the number of clusters
        clusters: usize {
            otherwise: "the number from 2 to 12 with the best silhouette",
            range: Range::Counts(1, 10_000),
        },
        /// For anomaly, the share of the training rows that are called outliers
        contamination: f64 { otherwise: "0.01", range: Range::Between(0.0, 1.0), },
        /// For embedding or pca, the number of components
        components: usize {
            otherwise: "enough for 90% of the variance, up to 50",
            range: Range::Counts(1, 1000),
        },
        /// A column that the model sees only through the principal components of all such; NAME* is all that start so
        pca: Vec<String>,
        /// A column not to learn from
        drop: Vec<String>,
        /// A column's role: number, category, date, text or ignored
        role: BTreeMap<String, Role> { otherwise: "chosen from its cells", },
        /// Leave out the rows that have no target, which are otherwise an error
        drop_missing_target: bool,
        /// When scoring, fail on an unseen category, another currency or UTC offset, or a value far out of range
        strict: bool,
        /// The time zone, such as Europe/Berlin, of hours, weekdays and times without an offset
        time_zone: String { otherwise: "as each time is written", },
        /// The column of row weights
        weight: String,
        /// The weight of a class, or "balanced" to give all classes the same total
        class_weight: ClassWeights { kind: NumberByLabel, },
        /// The column of starting raw scores, needed for scoring too; with over two classes, one for each
        margin: Vec<String>,
        /// Of two classes, the label that the threshold, precision and recall refer to
        positive: String { otherwise: "the last in sorted order", },
        /// The probability from which the positive class is predicted
        threshold: f64 { otherwise: "the likelier class", },
        /// Correct the probabilities on the held-out rows, as is needed after class weights
        calibrate: bool,
        /// Hold out the latest rows by this column
        valid_by_time: String,
        /// Hold out whole groups of rows that share a value in this column, which is then no feature
        valid_by_group: String,
        /// After choosing on held-out rows, train again on all rows
        refit: bool { default: true, },
        /// The most memory that training may use, such as 500MB or 8GiB; the rest pages to a temporary folder
        memory_limit: String { otherwise: "what the machine allows", },
        /// The seed of every random choice
        seed: u64 { default: 0, },
    }
}

impl PipelineSettings {
    /// Fails on settings that conflict or would have no effect.
    pub(crate) fn check(&self, has_validation: bool) -> Result<()> {
        self.check_ranges()?;
        self.memory_limit_bytes()?;
        self.check_task()?;
        let by_time = self.valid_by_time.is_some();
        let by_group = self.valid_by_group.is_some();
        let sources = [has_validation, by_time, by_group].into_iter().filter(|&is_given| is_given);
        let is_plain = self.preset == Some(Preset::Plain);
        let is_best = self.preset == Some(Preset::Best);
        let conflict = if sources.count() > 1 {
            "give only one of valid, valid_by_time and valid_by_group"
        } else if self.query.is_some() && (by_time || by_group) {
            "ranking holds out whole queries; to choose other rows, give valid"
        } else if self.query.is_some() && (is_best || self.model_or_default() != ModelKind::Gbdt) {
            "ranking takes only the model gbdt, and not the preset best"
        } else if self.query.is_some() && self.classification_setting().is_some() {
            "positive, threshold, calibrate and class_weight are for classification, but task is ranking"
        } else if self.pca.is_some() && self.margin.is_some() {
            "pca takes no margin"
        } else if is_best && self.model == Some(ModelKind::Bayes) {
            "the model bayes has nothing to search; leave out the preset best"
        } else if is_plain && (by_time || by_group) {
            "the preset plain holds no rows out; use auto with valid_by_time or valid_by_group"
        } else if self.refit == Some(true) && (is_plain || has_validation) {
            "refit has no effect with valid or the preset plain, which train on all rows anyway"
        } else if is_best && (self.refit.is_some() || self.margin.is_some()) {
            "the preset best takes no refit or margin"
        } else if self.time_budget.is_some()
            && !is_best
            && self.model_or_default() != ModelKind::Gbdt
        {
            "time_budget is a setting of the model gbdt and of the preset best"
        } else if self.calibrate == Some(true) && is_plain && !has_validation {
            "calibrate needs held-out rows; give valid, or leave out the preset plain"
        } else if self.task == Some(Task::Regression) && self.classification_setting().is_some() {
            "positive, threshold, calibrate and class_weight are for classification, but task is regression"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Setting, conflict))
    }

    /// The settings that belong to one task, with that task, if they were given.
    fn task_settings(&self) -> impl Iterator<Item = (&'static str, Task)> {
        let all = [
            ("query", Task::Ranking, self.query.is_some()),
            ("clusters", Task::Clustering, self.clusters.is_some()),
            ("contamination", Task::Anomaly, self.contamination.is_some()),
            ("components", Task::Embedding, self.components.is_some() && self.pca.is_none()),
        ];
        all.into_iter().filter_map(|(name, task, is_given)| is_given.then_some((name, task)))
    }

    /// The task that was named or that a setting of its own implies, with the reason.
    pub(crate) fn given_task(&self) -> Option<(Task, String)> {
        let implied =
            self.task_settings().next().map(|(name, task)| (task, format!("{name} was given")));
        self.task.map(|task| (task, "as the setting task says".into())).or(implied)
    }

    /// That task, if it takes no target.
    pub(crate) fn unsupervised_task(&self) -> Option<Task> {
        self.given_task().map(|(task, _)| task).filter(|task| task.is_unsupervised())
    }

    fn check_task(&self) -> Result<()> {
        let Some((task, _)) = self.given_task() else { return Ok(()) };
        let message = match self.task_settings().find(|&(_, own)| own != task) {
            Some((name, own)) => {
                format!("{name} is for the task {}, but task is {}", own.name(), task.name())
            }
            None if task == Task::Ranking && self.query.is_none() => {
                "ranking needs query, the column that says which rows are ranked together".into()
            }
            None => return Ok(()),
        };
        Err(Error::new(ErrorKind::Setting, message))
    }

    pub(crate) fn memory_limit_bytes(&self) -> Result<Option<u64>> {
        let parse = |size: &String| {
            let must_be = "a size such as 500MB or 8GiB";
            parse_size::parse_size(size).map_err(|_| Error::setting("memory_limit", size, must_be))
        };
        self.memory_limit.as_ref().map(parse).transpose()
    }

    /// A setting that was given and that only classification has.
    pub(crate) fn classification_setting(&self) -> Option<&'static str> {
        let given = self.given();
        let found =
            ["positive", "threshold", "class_weight"].into_iter().find(|name| given.contains(name));
        found.or((self.calibrate == Some(true)).then_some("calibrate"))
    }
}
