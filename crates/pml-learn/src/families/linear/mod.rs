//! Linear models. Under `auto`, ridge and elastic net each follow a path of penalties.

mod settings;
mod text;

pub(crate) use text::with_text_scores;

use super::checks::check_values;
use super::family::{
    BlendLoss, FamilyInfo, FitContext, FitData, FitRequest, Member, ModelFamily, Outcome, Phase,
    Portfolio, Streams,
};
use super::rows::FeatureRows;
use crate::{Estimator, Summary, json};
use pml_classic::{LinearModel, LinearSettings, LinearTrainer, internal};
use pml_frame::{FitOptions, Recipe};
use pml_model::internal::TimeLimit;
use pml_model::{Error, ErrorKind, Registry, Result, Samples, TrainingData};
use settings::GivenSettings;

/// Above this many cells the penalty hardly matters, and only ridge is tried. So it is for three or
/// more classes, for which L1 is slow.
const MAX_CELLS_FOR_L1: usize = 2_000_000;
/// A blend must beat one model by this share, since its coefficients are harder to read.
const BLEND_PENALTY: f64 = 0.002;
/// No path has more penalties than this.
const MAX_PATH: usize = 24;

pub(crate) struct Linear {
    given: LinearSettings,
    portfolio: Portfolio<LinearSettings>,
}

impl ModelFamily for Linear {
    type Settings = GivenSettings;
    type Candidate = LinearSettings;
    type Dataset = FeatureRows;
    type Model = LinearModel;

    const INFO: FamilyInfo = FamilyInfo {
        heading: "Linear models",
        registry: || Registry::new().with::<dyn Estimator, LinearModel>(|model| Box::new(model)),
        optional_inputs: &[],
        rounds_to_f32: false,
        streams: Streams::IfNeeded,
        needs_two_classes: true,
        has_alike_scores: false,
        // The second candidate seldom adds to the first, and can take many times as long.
        search_share: 0.005,
        search_candidates: 2,
        search_max_rows: usize::MAX,
        tuning_space: r#"{"l1_ratio": {"min": 0, "max": 1}, "standardize": [true, false]}"#,
    };

    fn feature_options(_: &Self::Settings, options: FitOptions) -> FitOptions {
        options.with_recipe(Recipe::Linear)
    }

    fn new(given: &GivenSettings, request: &FitRequest<'_>) -> Result<Self> {
        let given = given.model.clone();
        let rows = request.rows;
        let kind = request.training.target().output_kind();
        let is_open = request.is_auto && given.l1().is_none() && given.l2().is_none();
        let candidates = if is_open && request.is_validated {
            let cells = rows * request.training.samples().features();
            let is_small = cells <= MAX_CELLS_FOR_L1 && kind.raw_scores() == 1;
            let ratios = given
                .l1_ratio()
                .map_or([0.0, 0.9][..1 + usize::from(is_small)].into(), |ratio| vec![ratio]);
            ratios.into_iter().map(|ratio| given.clone().with_l1_ratio(ratio)).collect()
        } else if given.l1_ratio().is_some() {
            let message =
                "l1_ratio needs the preset auto, and 50 rows or more; give l1 and l2 instead";
            return Err(Error::new(ErrorKind::Setting, message));
        } else {
            // So few rows are easily separated, so classes get scikit-learn's default penalty.
            let l2 = if is_open && kind.class_count().is_some() { 1.0 / rows as f64 } else { 0.0 };
            vec![given.or(&LinearSettings::new().with_l2(l2))]
        };
        let max_trials = if rows < 20_000 { 5 } else { 1 };
        Ok(Self { given, portfolio: Portfolio { candidates, max_trials, can_bag: false } })
    }

    fn check(&self, data: &FitData<'_>) -> Result<()> {
        let message =
            "a linear model needs finite numbers, up to 1e100; correct this one or leave it empty";
        check_values(data, |value| value.abs() > 1e100, message)?;
        let mut trainer = LinearTrainer::new(self.given.clone().without_l1_ratio());
        if let Some(validation) = &data.validation {
            trainer = trainer.with_validation(validation.clone());
        }
        trainer.check(&data.training)
    }

    fn portfolio(&self) -> Portfolio<LinearSettings> {
        self.portfolio.clone()
    }

    fn dataset(&self, data: FitData<'_>) -> Result<FeatureRows> {
        FeatureRows::new(data)
    }

    fn fit(
        &self,
        settings: &LinearSettings,
        rows: &FeatureRows,
        context: &FitContext,
    ) -> Result<LinearModel> {
        let trainer = LinearTrainer::new(settings.clone()).with_monitor(context.monitor.clone());
        let mut trainer = internal::with_time_limit(trainer, TimeLimit::start(context.time_limit));
        if let Some(validation) = &rows.validation {
            trainer = trainer.with_validation(validation.clone());
        }
        match &rows.spool {
            Some(spool) => internal::fit_spooled(&trainer, &rows.training, spool),
            None => trainer.fit(&rows.training),
        }
    }

    fn stage(&self, phase: Phase) -> &'static str {
        if phase == Phase::AllRows {
            "solving on all rows"
        } else {
            "trying penalties on held-out rows"
        }
    }

    fn max_steps(&self, settings: &LinearSettings) -> usize {
        let penalties = if settings.l1_ratio().is_some() { MAX_PATH } else { 1 };
        settings.max_iterations_or_default().saturating_mul(penalties)
    }

    fn blend_loss(&self) -> Option<&dyn BlendLoss<LinearModel>> {
        Some(self)
    }

    /// The median of the penalties that the trials chose.
    fn refit_candidate(&self, _: &LinearSettings, trials: &[LinearModel]) -> LinearSettings {
        let strength =
            |settings: &LinearSettings| settings.l1_or_default() + settings.l2_or_default();
        let mut chosen: Vec<&LinearSettings> = trials.iter().map(LinearModel::settings).collect();
        chosen.sort_by(|a, b| strength(a).total_cmp(&strength(b)));
        chosen[(chosen.len() - 1) / 2].clone()
    }

    fn combine(
        &self,
        members: &[Member<'_, Self>],
        _: Option<&dyn Estimator>,
    ) -> Result<Box<dyn Estimator>> {
        let parts: Vec<_> = members.iter().map(|member| (member.weight, member.model)).collect();
        Ok(Box::new(internal::blend(&parts)?))
    }

    fn describe(&self, members: &[Member<'_, Self>], outcome: Outcome, summary: &mut Summary) {
        summary.settings = json::fields(members[0].model.settings());
        for member in members {
            let settings = member.model.settings();
            let (l1, l2) = (settings.l1_or_default(), settings.l2_or_default());
            let penalty = match (l1 > 0.0, l2 > 0.0) {
                (false, false) => "without a penalty".into(),
                (false, true) => format!("ridge, l2 {l2:.2e}"),
                (true, false) => format!("lasso, l1 {l1:.2e}"),
                (true, true) => format!("elastic net, l1 {l1:.2e} and l2 {l2:.2e}"),
            };
            summary.choices.push(format!("{:.0}% {penalty}", 100.0 * member.weight));
            summary.warnings.extend_from_slice(member.model.warnings());
        }
        summary.warnings.dedup();
        if let Outcome::TooFewRows { min_rows } = outcome {
            summary.choices.push(format!(
                "with under {min_rows} rows none are held out, so there is no validation score"
            ));
        }
    }
}

impl BlendLoss<LinearModel> for Linear {
    fn raw_scores(&self, model: &LinearModel, samples: &Samples) -> Result<Vec<f64>> {
        model.raw_scores(samples)?.to_vec()
    }

    fn mean_loss(&self, data: &TrainingData, raw_scores: &[f64]) -> Result<f64> {
        internal::mean_loss(&self.given, data, raw_scores)
    }

    fn size_penalty(&self, members: &[&[LinearModel]]) -> Option<f64> {
        Some(BLEND_PENALTY * (members.len() - 1) as f64)
    }
}
