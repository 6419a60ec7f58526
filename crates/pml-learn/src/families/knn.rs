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
use pml_model::{Progress, Registry, Result, TrainingData};

const AUTO_SMOOTHING: f64 = 0.25;

family_settings!(NeighborsSettings);

pub(crate) struct Knn {
    given: NeighborsSettings,
    is_auto: bool,
    rows: usize,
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
        search_share: 0.02,
        search_candidates: 1,
        search_max_rows: 20_000,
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
        Ok(Self { given, is_auto: request.is_auto, rows: request.rows, all_rows })
    }

    fn check(&self, data: &FitData<'_>) -> Result<()> {
        let message = "neighbours need finite numbers, up to 1e15; correct this one, or scale and impute its column";
        check_values(data, |value| value.is_nan() || value.abs() > internal::MAX_VALUE, message)
    }

    fn portfolio(&self) -> Portfolio<NeighborsSettings> {
        let max_trials = if self.rows < 10_000 { 5 } else { 1 };
        Portfolio { candidates: vec![self.given.clone()], max_trials, can_bag: false }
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
        match rows.validation.as_ref().filter(|_| self.is_auto) {
            Some(validation) => internal::fit_tuned(&rows.training, validation, settings),
            None => Neighbors::fit(&rows.training, settings),
        }
    }

    fn stage(&self, phase: Phase) -> &'static str {
        if phase == Phase::AllRows {
            "keeping the rows"
        } else {
            "trying neighbours on held-out rows"
        }
    }

    fn max_steps(&self, _: &NeighborsSettings) -> usize {
        1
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
                Neighbors::fit(rows, &median_settings(members.iter().map(|own| own.model)))?
            }
            None => members[0].model.clone(),
        }))
    }

    fn describe(&self, members: &[Member<'_, Self>], _: Outcome, summary: &mut Summary) {
        let settings = median_settings(members.iter().map(|own| own.model));
        summary.settings = json::fields(&settings);
        let weights =
            if settings.distance_weights_or_default() { ", weighted by distance" } else { "" };
        let count = settings.neighbors_or_default();
        summary.choices.push(format!(
            "the {count} nearest of the training rows{weights}; the model holds those rows"
        ));
    }
}

/// The settings of the one of `models` with the median number of neighbours.
fn median_settings<'a>(models: impl Iterator<Item = &'a Neighbors>) -> NeighborsSettings {
    let mut chosen: Vec<&NeighborsSettings> = models.map(Neighbors::settings).collect();
    chosen.sort_by_key(|settings| settings.neighbors());
    chosen[chosen.len() / 2].clone()
}
