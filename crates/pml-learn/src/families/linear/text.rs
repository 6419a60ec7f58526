//! The linear models that score free text, for every family.

use pml_classic::{LinearSettings, LinearTrainer};
use pml_frame::FitOptions;
use pml_frame::internal::{L2, LinearFit, TextScore, with_text_transformer};
use pml_model::{Result, TrainingData};

/// The score is only a feature, which needs no more digits than this gives.
const TOLERANCE: f64 = 0.003;
/// The weakest penalty, times the rows. Texts are often separable, and under a weaker one the solver
/// would stop at any boundary that separates them, and not at the widest.
const MIN_TOTAL_L2: f64 = 0.001;

pub(crate) fn with_text_scores(options: FitOptions) -> FitOptions {
    with_text_transformer(options, TextScore { fit })
}

fn fit(data: &TrainingData, l2: L2<'_>) -> Result<LinearFit> {
    // The n-grams are weighted already, and a rare one must stay rare.
    let settings = LinearSettings::new()
        .with_standardize(false)
        .with_tolerance(TOLERANCE)
        .with_max_iterations(100);
    let trainer = match l2 {
        L2::ChosenOn(rows) => LinearTrainer::new(settings).with_validation(rows.clone()),
        L2::Given(l2) => LinearTrainer::new(settings.with_l2(l2)),
    };
    let model = trainer.fit(data)?;
    let weakest = MIN_TOTAL_L2 / data.rows() as f64;
    if model.settings().l2_or_default() < weakest {
        return fit(data, L2::Given(weakest));
    }
    let outputs = 0..model.intercepts().len();
    Ok(LinearFit {
        intercepts: model.intercepts().into(),
        coefficients: outputs.flat_map(|output| model.coefficients(output)).copied().collect(),
        l2: model.settings().l2_or_default(),
    })
}
