//! Random forests, extra trees and single trees.

use super::family::{
    FamilyInfo, FitContext, FitData, FitRequest, Member, ModelFamily, Outcome, Phase, Portfolio,
    Streams,
};
use crate::models::forest_estimator;
use crate::{Estimator, Summary, json};
use pml_frame::{FitOptions, Recipe};
use pml_gbdt::{RandomForest, RandomForestSettings, internal};
use pml_model::internal::TimeLimit;
use pml_model::{Registry, Result, TrainingData};

/// The preset `best` keeps a forest for each fold, so each has few trees, with about so many leaves at most.
const SEARCH_TREES: usize = 16;
const SEARCH_LEAVES: usize = 3000;
const SEARCH_COLUMN_SAMPLE: f64 = 0.6;

family_settings!(RandomForestSettings);

pub(crate) struct RandomForests {
    given: RandomForestSettings,
    rows: usize,
}

impl ModelFamily for RandomForests {
    type Settings = RandomForestSettings;
    type Candidate = RandomForestSettings;
    type Dataset = TrainingData;
    type Model = RandomForest;

    const INFO: FamilyInfo = FamilyInfo {
        heading: "Random forests",
        // They are saved as boosted trees are.
        registry: Registry::new,
        optional_inputs: &[],
        rounds_to_f32: false,
        streams: Streams::Never,
        needs_two_classes: false,
        has_alike_scores: false,
        search_share: 0.015,
        search_candidates: 2,
        search_max_rows: 100_000,
        tuning_space: r#"{
            "min_leaf_rows": {"min": 1, "max": 30, "log": true},
            "node_column_sample": {"min": 0.05, "max": 1},
            "random_thresholds": [false, true]
        }"#,
    };

    /// A single tree is for reading, so it asks about the columns themselves.
    fn feature_options(given: &RandomForestSettings, options: FitOptions) -> FitOptions {
        if given.trees() == Some(1) { options.with_recipe(Recipe::Codes) } else { options }
    }

    fn scores_out_of_bag(given: &RandomForestSettings) -> bool {
        given.bootstrap_or_default()
    }

    fn out_of_bag(model: &RandomForest) -> &[f64] {
        model.out_of_bag()
    }

    fn new(given: &RandomForestSettings, request: &FitRequest<'_>) -> Result<Self> {
        Ok(Self {
            given: given.or(&RandomForestSettings::new().with_seed(request.seed)),
            rows: request.rows,
        })
    }

    fn check(&self, data: &FitData<'_>) -> Result<()> {
        internal::check_squared_targets(data.training.target().values())
    }

    fn portfolio(&self) -> Portfolio<RandomForestSettings> {
        let max_trials = if self.rows < 5000 { 5 } else { 1 };
        Portfolio { candidates: vec![self.given.clone()], max_trials, can_bag: false }
    }

    /// Extra trees first, since they are the less like boosting.
    fn search_candidate(
        &self,
        index: usize,
        _: Option<&RandomForestSettings>,
    ) -> Option<RandomForestSettings> {
        let small = RandomForestSettings::new()
            .with_trees(SEARCH_TREES)
            .with_min_leaf_rows(1 + self.rows / (2 * SEARCH_LEAVES))
            .with_node_column_sample(SEARCH_COLUMN_SAMPLE)
            .with_random_thresholds(*[true, false].get(index)?);
        Some(self.given.or(&small))
    }

    fn dataset(&self, data: FitData<'_>) -> Result<TrainingData> {
        Ok(data.training)
    }

    fn fit(
        &self,
        settings: &RandomForestSettings,
        data: &TrainingData,
        context: &FitContext,
    ) -> Result<RandomForest> {
        let limit = TimeLimit::start(context.time_limit);
        internal::fit_random_forest(data, settings, &context.monitor, limit)
    }

    fn stage(&self, phase: Phase) -> &'static str {
        if phase == Phase::AllRows { "growing trees" } else { "trying trees on held-out rows" }
    }

    fn max_steps(&self, settings: &RandomForestSettings) -> usize {
        settings.trees_or_default()
    }

    fn refit_candidate(
        &self,
        settings: &RandomForestSettings,
        _: &[RandomForest],
    ) -> RandomForestSettings {
        settings.clone()
    }

    fn combine(
        &self,
        members: &[Member<'_, Self>],
        _: Option<&dyn Estimator>,
    ) -> Result<Box<dyn Estimator>> {
        let parts: Vec<_> =
            members.iter().map(|member| (member.weight, member.model.forest())).collect();
        forest_estimator(internal::blend(&parts)?)
    }

    fn describe(&self, members: &[Member<'_, Self>], _: Outcome, summary: &mut Summary) {
        let model = members[0].model;
        let settings = model.settings();
        summary.settings = json::fields(settings);
        summary.warnings.extend_from_slice(model.forest().history().warnings());
        let kind = match settings.trees_or_default() {
            1 => "a single tree",
            _ if settings.random_thresholds_or_default() => "extra trees",
            _ => "a random forest",
        };
        let rows = settings.min_leaf_rows().unwrap_or(1);
        summary.choices.push(format!("{kind}, with leaves of {rows} or more rows"));
    }
}
