//! Nearest neighbours. Under `auto`, their number and weights are chosen on held-out rows.

use super::checks::check_values;
use super::family::{
    FamilyInfo, FitContext, FitData, FitRequest, Member, ModelFamily, Outcome, Phase, Portfolio,
    Streams,
};
use super::rows::FeatureRows;
use crate::{Estimator, Summary, json};
use pml_classic::{Neighbors, NeighborsSettings, internal};
use pml_frame::{FitOptions, Recipe};
use pml_model::internal::TimeLimit;
use pml_model::{Progress, Registry, Result, TrainingData};

const AUTO_SMOOTHING: f64 = 0.25;
/// What a learned metric adds to a blend is the detail that smooth models miss, so it asks few neighbours.
const SEARCH_NEIGHBORS: usize = 3;
/// With more features, learning a metric takes long and fits their noise.
const MAX_METRIC_FEATURES: usize = 128;
/// The rest of a time limit is left for scoring the held-out rows, which is slow.
const METRIC_TIME_SHARE: f64 = 0.5;
/// Beside other families, a table with more cells of features would take too much of their time.
const MAX_SEARCH_CELLS: usize = 1_000_000;

family_settings!(NeighborsSettings);

pub(crate) struct Knn {
    given: NeighborsSettings,
    is_auto: bool,
    rows: usize,
    features: usize,
    /// Only under the preset `best`, whose folds' models are combined by keeping all rows once.
    all_rows: Option<TrainingData>,
}

impl ModelFamily for Knn {
    type Settings = NeighborsSettings;
    type Candidate = NeighborsSettings;
    type Dataset = FeatureRows;
    type Model = Neighbors;

    const INFO: FamilyInfo = FamilyInfo {
        heading: "Nearest neighbours",
        registry: || Registry::new().with::<dyn Estimator, Neighbors>(|model| Box::new(model)),
        optional_inputs: &[],
        rounds_to_f32: false,
        streams: Streams::Never,
        needs_two_classes: false,
        has_alike_scores: false,
        search_share: 0.03,
        search_candidates: 2,
        search_max_rows: 50_000,
        tuning_space: r#"{"neighbors": {"min": 1, "max": 32, "log": true}, "distance_weights": [false, true]}"#,
    };

    fn feature_options(_: &NeighborsSettings, options: FitOptions) -> FitOptions {
        options.with_recipe(Recipe::Distance)
    }

    fn new(given: &NeighborsSettings, request: &FitRequest<'_>) -> Result<Self> {
        let mut given = given.clone();
        if request.is_auto && request.training.target().class_count().is_some() {
            given = given.or(&NeighborsSettings::new().with_smoothing(AUTO_SMOOTHING));
        }
        let all_rows = request.is_best.then(|| request.training.clone());
        let features = request.training.samples().features();
        Ok(Self { given, is_auto: request.is_auto, rows: request.rows, features, all_rows })
    }

    fn check(&self, data: &FitData<'_>) -> Result<()> {
        let message = "neighbours need finite numbers, up to 1e15; correct this one, or scale and impute its column";
        check_values(data, |value| value.is_nan() || value.abs() > internal::MAX_VALUE, message)
    }

    fn portfolio(&self) -> Portfolio<NeighborsSettings> {
        let max_trials = if self.rows < 10_000 { 5 } else { 1 };
        Portfolio { candidates: vec![self.given.clone()], max_trials, can_bag: false }
    }

    fn search_candidate(
        &self,
        index: usize,
        _: Option<&NeighborsSettings>,
    ) -> Option<NeighborsSettings> {
        let learned = NeighborsSettings::new()
            .with_learn_metric(true)
            .with_neighbors(SEARCH_NEIGHBORS)
            .with_distance_weights(true);
        let learned = (self.features <= MAX_METRIC_FEATURES).then(|| self.given.or(&learned));
        learned.into_iter().chain([self.given.clone()]).nth(index)
    }

    fn joins_search(&self) -> bool {
        self.rows * self.features <= MAX_SEARCH_CELLS
    }

    fn dataset(&self, data: FitData<'_>) -> Result<FeatureRows> {
        FeatureRows::new(data)
    }

    fn fit(
        &self,
        settings: &NeighborsSettings,
        rows: &FeatureRows,
        context: &FitContext,
    ) -> Result<Neighbors> {
        context.monitor.report(&Progress::new(self.stage(context.phase), 1, 1))?;
        let limit = TimeLimit::start(context.time_limit.map(|seconds| METRIC_TIME_SHARE * seconds));
        let model = internal::fit_neighbors(&rows.training, settings, &context.monitor, limit)?;
        match rows.validation.as_ref().filter(|_| self.is_auto) {
            Some(validation) => internal::tune_neighbors(model, validation, settings),
            None => Ok(model),
        }
    }

    fn stage(&self, phase: Phase) -> &'static str {
        if phase == Phase::AllRows {
            "keeping the rows"
        } else {
            "trying neighbours on held-out rows"
        }
    }

    fn max_steps(&self, settings: &NeighborsSettings) -> usize {
        1 + if settings.learn_metric_or_default() { internal::METRIC_STEPS } else { 0 }
    }

    fn refit_candidate(&self, _: &NeighborsSettings, trials: &[Neighbors]) -> NeighborsSettings {
        median_settings(trials.iter())
    }

    fn combine(
        &self,
        members: &[Member<'_, Self>],
        _: Option<&dyn Estimator>,
    ) -> Result<Box<dyn Estimator>> {
        Ok(Box::new(match self.all_rows.as_ref().filter(|_| members.len() > 1) {
            Some(rows) => {
                let models = Vec::from_iter(members.iter().map(|own| own.model));
                internal::merge_neighbors(rows, &median_settings(models.iter().copied()), &models)?
            }
            None => members[0].model.clone(),
        }))
    }

    fn describe(&self, members: &[Member<'_, Self>], _: Outcome, summary: &mut Summary) {
        let settings = median_settings(members.iter().map(|own| own.model));
        summary.settings = json::fields(&settings);
        let weights =
            if settings.distance_weights_or_default() { ", weighted by distance" } else { "" };
        let metric = if settings.learn_metric_or_default() { " in a learned metric" } else { "" };
        let count = settings.neighbors_or_default();
        summary.choices.push(format!(
            "the {count} nearest of the training rows{metric}{weights}; the model holds those rows"
        ));
    }
}

/// The settings of the one of `models` with the median number of neighbours.
fn median_settings<'a>(models: impl Iterator<Item = &'a Neighbors>) -> NeighborsSettings {
    let mut chosen: Vec<&NeighborsSettings> = models.map(Neighbors::settings).collect();
    chosen.sort_by_key(|settings| settings.neighbors());
    chosen[chosen.len() / 2].clone()
}
