//! How a forest was trained.

use crate::settings::GbdtSettings;
use pml_model::{Result, StateReader, StateWriter, Stateful};

/// The record of the last training run. An imported model has only its objective, in the settings.
#[derive(Clone, Debug, Default)]
pub struct History {
    metric: String,
    rounds: usize,
    best_score: Option<f64>,
    points: Vec<HistoryPoint>,
    settings: GbdtSettings,
    warnings: Vec<String>,
    method: Method,
}

/// How a forest's trees were grown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Gradient boosting, of numbers or classes.
    #[default]
    Boosting,
    /// Gradient boosting of the order within queries.
    Ranking,
    /// Each by itself: a random forest, extra trees or a single tree.
    RandomForest,
    /// At random, to isolate rows.
    IsolationForest,
}

/// The scores after some number of rounds.
#[derive(Clone, Debug, PartialEq)]
pub struct HistoryPoint {
    rounds: usize,
    training: Option<f64>,
    validation: Option<f64>,
}

impl HistoryPoint {
    pub(crate) fn new(rounds: usize, training: Option<f64>, validation: Option<f64>) -> Self {
        Self { rounds, training, validation }
    }

    /// The rounds finished.
    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// The score on up to 2,000 of the training rows.
    pub fn training(&self) -> Option<f64> {
        self.training
    }

    /// The score on the validation rows.
    pub fn validation(&self) -> Option<f64> {
        self.validation
    }
}

impl History {
    pub(crate) fn new(
        metric: String,
        rounds: usize,
        best_score: Option<f64>,
        points: Vec<HistoryPoint>,
    ) -> Self {
        Self { metric, rounds, best_score, points, ..Self::default() }
    }

    pub(crate) fn with_run(self, settings: GbdtSettings, warnings: Vec<String>) -> Self {
        Self { settings, warnings, ..self }
    }

    pub(crate) fn with_method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// How the trees were grown. Only boosting has rounds, scores and settings here.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The name of the score, such as `log_loss`.
    pub fn metric(&self) -> &str {
        &self.metric
    }

    /// The rounds that were kept: with validation rows, up to the best one.
    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// The validation score of the rounds that were kept.
    pub fn best_score(&self) -> Option<f64> {
        self.best_score
    }

    /// The learning curve: every round at first, then ever more sparsely.
    pub fn points(&self) -> &[HistoryPoint] {
        &self.points
    }

    /// The settings, with the defaults filled in.
    pub fn settings(&self) -> &GbdtSettings {
        &self.settings
    }

    /// What a user should know about the run, such as that no split was made.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Stateful for History {
    const KIND: &'static str = "gbdt.history";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("metric", &self.metric)?;
        state.setting("rounds", &self.rounds)?;
        state.setting("settings", &self.settings)?;
        state.setting("warnings", &self.warnings)?;
        if self.method != Method::Boosting {
            state.setting("method", &self.method)?;
        }
        state.values("best_score", self.best_score.as_slice())?;
        let or_nan = |score: Option<f64>| score.unwrap_or(f64::NAN);
        let row = |point: &HistoryPoint| {
            [point.rounds as f64, or_nan(point.training), or_nan(point.validation)]
        };
        let points = self.points.iter().flat_map(row).collect();
        state.tensor("points", &pml_tensor::Tensor::from_vec(points, &[self.points.len(), 3])?)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let known = |score: f64| Some(score).filter(|score| !score.is_nan());
        let point = |row: &[f64]| HistoryPoint::new(row[0] as usize, known(row[1]), known(row[2]));
        Ok(Self {
            metric: state.setting("metric")?,
            rounds: state.setting("rounds")?,
            best_score: state.values("best_score")?.first().copied(),
            points: state.values("points")?.chunks_exact(3).map(point).collect(),
            settings: state.setting("settings")?,
            warnings: state.setting("warnings")?,
            method: if state.contains("method") {
                state.setting("method")?
            } else {
                Method::Boosting
            },
        })
    }
}
