//! Naive Bayes. Free text comes as the log likelihoods of a multinomial model of its n-grams.

use super::checks::check_values;
use super::family::{
    FamilyInfo, FitContext, FitData, FitRequest, Member, ModelFamily, Outcome, Phase, Portfolio,
    Streams,
};
use crate::{Estimator, Summary};
use pml_classic::{BayesSettings, NaiveBayes, internal};
use pml_frame::internal::{
    L2, LinearFit, TextScore, encoded_classes, uses_target, with_text_transformer,
};
use pml_frame::{FitOptions, Recipe, Role};
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Progress, Registry, Result, TrainingData};

/// What is tried for the smoothing of n-grams, whose weights in a text are far below 1.
const TEXT_SMOOTHINGS: [f64; 5] = [0.003, 0.01, 0.03, 0.1, 0.3];
const NEEDS_CLASSES: &str = "the model bayes predicts classes; set task to classification if the target holds labels, or choose another model";

family_settings!(BayesSettings);

pub(crate) struct Bayes {
    given: BayesSettings,
    rows: usize,
}

pub(crate) struct BayesRows {
    training: TrainingData,
    /// The features of free text, each with the class that it is the log likelihood of, if any.
    evidence: Vec<(usize, Option<usize>)>,
}

impl ModelFamily for Bayes {
    type Settings = BayesSettings;
    type Candidate = BayesSettings;
    type Dataset = BayesRows;
    type Model = NaiveBayes;

    const INFO: FamilyInfo = FamilyInfo {
        heading: "Naive Bayes",
        registry: || Registry::new().with::<dyn Estimator, NaiveBayes>(|model| Box::new(model)),
        optional_inputs: &[],
        rounds_to_f32: false,
        streams: Streams::Never,
        needs_two_classes: false,
        has_alike_scores: false,
        search_share: 0.01,
        search_candidates: 0,
        search_max_rows: 0,
        tuning_space: r#"{"smoothing": {"min": 0.01, "max": 30, "log": true}}"#,
    };

    fn feature_options(_: &BayesSettings, options: FitOptions) -> FitOptions {
        with_text_transformer(options.with_recipe(Recipe::Codes), TextScore { fit: fit_text })
    }

    fn new(given: &BayesSettings, request: &FitRequest<'_>) -> Result<Self> {
        request
            .training
            .target()
            .class_count()
            .ok_or_else(|| Error::new(ErrorKind::Setting, NEEDS_CLASSES))?;
        Ok(Self {
            given: given.clone().with_smoothing(given.smoothing_or_default()),
            rows: request.rows,
        })
    }

    fn check(&self, data: &FitData<'_>) -> Result<()> {
        let message =
            "naive Bayes needs finite numbers, up to 1e100; correct this one or leave it empty";
        check_values(data, |value| value.abs() > 1e100, message)
    }

    fn portfolio(&self) -> Portfolio<BayesSettings> {
        let max_trials = if self.rows < 5000 { 5 } else { 1 };
        Portfolio { candidates: vec![self.given.clone()], max_trials, can_bag: false }
    }

    fn dataset(&self, data: FitData<'_>) -> Result<BayesRows> {
        let classes = match encoded_classes(data.training.target()) {
            two if two.is_empty() => vec![1],
            many => many,
        };
        let mut evidence = Vec::new();
        let mut first = 0;
        for field in data.preprocessor.schema() {
            let own = &data.preprocessor.features()[first..first + field.feature_count()];
            let is_scored = own.len() == classes.len() + 1 && uses_target(&own[0]);
            if field.role() == Role::Text && is_scored {
                let class = |at: usize| classes.get(at).map(|&class| class as usize);
                evidence.extend((0..own.len()).map(|at| (first + at, class(at))));
            }
            first += own.len();
        }
        Ok(BayesRows { training: data.training, evidence })
    }

    fn fit(
        &self,
        settings: &BayesSettings,
        rows: &BayesRows,
        context: &FitContext,
    ) -> Result<NaiveBayes> {
        context.monitor.report(&Progress::new(self.stage(context.phase), 1, 1))?;
        internal::fit_with_evidence(&rows.training, settings, &rows.evidence)
    }

    fn stage(&self, _: Phase) -> &'static str {
        "counting"
    }

    fn max_steps(&self, _: &BayesSettings) -> usize {
        1
    }

    fn refit_candidate(&self, settings: &BayesSettings, _: &[NaiveBayes]) -> BayesSettings {
        settings.clone()
    }

    fn combine(
        &self,
        members: &[Member<'_, Self>],
        _: Option<&dyn Estimator>,
    ) -> Result<Box<dyn Estimator>> {
        Ok(Box::new(members[0].model.clone()))
    }

    fn describe(&self, _: &[Member<'_, Self>], _: Outcome, summary: &mut Summary) {
        summary.settings = crate::json::fields(&self.given);
    }
}

/// Multinomial naive Bayes as a linear model. Its smoothing stands where a penalty would.
fn fit_text(data: &TrainingData, smoothing: L2<'_>) -> Result<LinearFit> {
    let classes =
        data.target().class_count().ok_or_else(|| Error::new(ErrorKind::Setting, NEEDS_CLASSES))?;
    let smoothing = match smoothing {
        L2::Given(smoothing) => smoothing,
        L2::ChosenOn(rows) => best_smoothing(data, rows)?,
    };
    let table = internal::word_log_likelihoods(data, smoothing)?;
    // Only the gaps between classes count, so one of them goes without a score.
    let (scored, baseline) = if classes == 2 { (1..2, 0) } else { (0..classes, classes - 1) };
    let of_class = |class: usize| table.chunks(classes).map(move |own| own[class] - own[baseline]);
    Ok(LinearFit {
        intercepts: vec![0.0; scored.len()],
        coefficients: scored.flat_map(of_class).collect(),
        l2: smoothing,
    })
}

fn best_smoothing(data: &TrainingData, held_out: &TrainingData) -> Result<f64> {
    let mut best = (f64::INFINITY, TEXT_SMOOTHINGS[0]);
    for smoothing in TEXT_SMOOTHINGS {
        let model = NaiveBayes::fit(data, &BayesSettings::new().with_smoothing(smoothing))?;
        let predicted: Vec<f64> = model.predict(held_out.samples())?.to_vec()?;
        let loss = Metric::LogLoss.score(held_out.target(), &predicted, held_out.weights())?;
        if let Some(loss) = loss.filter(|&loss| loss < best.0) {
            best = (loss, smoothing);
        }
    }
    Ok(best.1)
}
