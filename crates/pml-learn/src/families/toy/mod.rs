//! The smallest model family: ridge regression on the first feature. It shows that a family needs
//! only its folder and its line in the list.

// The macro of the settings makes public methods, of which this family uses few.
#![allow(dead_code, unreachable_pub)]

mod tests;

use super::family::{
    BlendLoss, FamilyInfo, FamilySettings, FitContext, FitData, FitRequest, Member, ModelFamily,
    Outcome, Phase, Portfolio,
};
use crate::{Estimator, Summary, json};
use pml_frame::FitOptions;
use pml_model::internal::{Declared, Range, SettingSpec, Weights, column_view};
use pml_model::{Progress, Registry, Result, Samples, Stateful, TrainingData};
use pml_tensor::Tensor;
use serde_json::Value;

pml_model::settings! {
    /// Settings of the model `toy`.
    pub struct ToySettings {
        /// The penalty on the slope
        ridge: f64 { default: 0.0, auto: "100 or 0", range: Range::NonNegative, },
    }
}

impl FamilySettings for ToySettings {
    fn specs(&self) -> Vec<SettingSpec> {
        Self::SPECS.to_vec()
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        *self = json::parse_setting::<Self>(name, value)?.or(self);
        Ok(())
    }

    fn given(&self) -> Vec<&'static str> {
        Declared::given(self)
    }

    fn check(&self) -> Result<()> {
        self.check_ranges()
    }
}

#[derive(Stateful)]
#[stateful(kind = "test.line")]
pub(crate) struct Line {
    features: usize,
    intercept: f64,
    slope: f64,
}

impl Estimator for Line {
    fn features(&self) -> usize {
        self.features
    }

    fn classes(&self) -> Option<usize> {
        None
    }

    fn predict(&self, samples: &Samples) -> Result<Tensor> {
        let x = column_view(samples, 0);
        let values = (0..samples.rows()).map(|row| self.intercept + self.slope * x.get(row));
        Tensor::from_vec(values.collect::<Vec<f64>>(), &[samples.rows(), 1])
    }
}

pub(crate) struct Toy {
    penalties: Vec<f64>,
}

impl ModelFamily for Toy {
    type Settings = ToySettings;
    /// The penalty.
    type Candidate = f64;
    type Dataset = TrainingData;
    type Model = Line;

    const INFO: FamilyInfo = FamilyInfo {
        heading: "Toy",
        registry: || Registry::new().with::<dyn Estimator, Line>(|line| Box::new(line)),
        optional_inputs: &[],
        rounds_to_f32: false,
        streams: super::Streams::Never,
        needs_two_classes: false,
        has_alike_scores: false,
        search_share: 0.0,
        search_candidates: 0,
        search_max_rows: usize::MAX,
        tuning_space: r#"{"ridge": [0, 100]}"#,
    };

    fn feature_options(_: &Self::Settings, options: FitOptions) -> FitOptions {
        options
    }

    fn new(given: &ToySettings, request: &FitRequest<'_>) -> Result<Self> {
        let is_search = request.is_auto && request.is_validated && given.ridge().is_none();
        let penalties = if is_search { vec![100.0, 0.0] } else { vec![given.ridge_or_default()] };
        Ok(Self { penalties })
    }

    fn portfolio(&self) -> Portfolio<f64> {
        Portfolio { candidates: self.penalties.clone(), max_trials: 2, can_bag: false }
    }

    fn dataset(&self, data: FitData<'_>) -> Result<TrainingData> {
        Ok(data.training)
    }

    fn fit(&self, penalty: &f64, data: &TrainingData, context: &FitContext) -> Result<Line> {
        let x = column_view(data.samples(), 0);
        let y = data.target().values();
        let mean = |value: &dyn Fn(usize) -> f64| Weights(data.weights()).mean(data.rows(), value);
        let mean_x = mean(&|row| x.get(row));
        let mean_y = mean(&|row| y[row]);
        let covariance = mean(&|row| (x.get(row) - mean_x) * (y[row] - mean_y));
        let variance = mean(&|row| (x.get(row) - mean_x).powi(2));
        let slope = covariance / (variance + penalty);
        context.monitor.report(&Progress::new("fitting", 1, 1))?;
        Ok(Line { features: data.samples().features(), intercept: mean_y - slope * mean_x, slope })
    }

    fn stage(&self, phase: Phase) -> &'static str {
        if phase == Phase::AllRows { "fitting lines" } else { "trying lines" }
    }

    fn max_steps(&self, _: &f64) -> usize {
        1
    }

    fn blend_loss(&self) -> Option<&dyn BlendLoss<Line>> {
        Some(self)
    }

    fn refit_candidate(&self, penalty: &f64, _: &[Line]) -> f64 {
        *penalty
    }

    fn combine(
        &self,
        members: &[Member<'_, Self>],
        _: Option<&dyn Estimator>,
    ) -> Result<Box<dyn Estimator>> {
        Ok(Box::new(Line {
            features: members[0].model.features,
            intercept: members.iter().map(|member| member.weight * member.model.intercept).sum(),
            slope: members.iter().map(|member| member.weight * member.model.slope).sum(),
        }))
    }

    fn describe(&self, members: &[Member<'_, Self>], _: Outcome, summary: &mut Summary) {
        summary.settings = json::fields(&ToySettings::new().with_ridge(*members[0].candidate));
    }
}

impl BlendLoss<Line> for Toy {
    fn raw_scores(&self, line: &Line, samples: &Samples) -> Result<Vec<f64>> {
        line.predict(samples)?.to_vec()
    }

    fn mean_loss(&self, data: &TrainingData, raw_scores: &[f64]) -> Result<f64> {
        let squared_error = |row: usize| (raw_scores[row] - data.target().values()[row]).powi(2);
        Ok(Weights(data.weights()).mean(data.rows(), squared_error))
    }
}
