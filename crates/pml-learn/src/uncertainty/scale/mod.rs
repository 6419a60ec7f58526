//! A few small trees that predict how far off a regressor will be, so that its intervals are wider
//! where it is less sure.

#[cfg(feature = "gbdt")]
mod training;

use super::HeldOut;
use crate::{Estimator, families};
use pml_model::internal::{State, raw_child, save_foreign};
use pml_model::{Error, ErrorKind, Result, Samples, StateReader, StateWriter, Stateful};
use pml_tensor::Tensor;

/// The features of a sample of the table that the held-out rows are from.
#[cfg_attr(not(feature = "gbdt"), allow(dead_code))]
pub(crate) struct ScaleFeatures {
    /// The sample's places in that table, ascending.
    pub(crate) rows: Vec<usize>,
    pub(crate) groups: Option<Vec<u32>>,
    pub(crate) samples: Samples,
    /// The features that were made without the target. The others would give a row's own away.
    pub(crate) usable: Vec<usize>,
}

/// The trees stay in their saved form until an interval is asked for. So they cost nothing to load,
/// and a build without boosting can score the rest of the pipeline.
pub(super) struct SavedScale {
    features: Vec<i32>,
    trees: State,
}

/// Its trees read some of the pipeline's features, and then the prediction. They give the square
/// root of the scale.
pub(super) struct ResidualScale {
    features: Vec<usize>,
    trees: Box<dyn Estimator>,
}

/// Held-out rows by their place, each with a scale that was fitted without it.
type Scales = Vec<(usize, f64)>;

impl SavedScale {
    /// There is none for few rows, or without boosting or time; every scale is then 1.
    #[cfg_attr(not(feature = "gbdt"), allow(unused_variables))]
    pub(super) fn fit(
        held_out: &HeldOut,
        features: &ScaleFeatures,
        seed: u64,
        seconds: Option<f64>,
    ) -> Result<(Option<Self>, Scales)> {
        #[cfg(feature = "gbdt")]
        if let Some((scale, scales)) = training::fit(held_out, features, seed, seconds)? {
            return Ok((Some(scale), scales));
        }
        Ok((None, held_out.weighted().map(|at| (at, 1.0)).collect()))
    }

    /// The trees, for a pipeline of this many `features`.
    pub(super) fn load(&self, features: usize) -> Result<ResidualScale> {
        if cfg!(not(feature = "gbdt")) {
            let message = format!("this interval needs trees: {}", families::lacks_feature("gbdt"));
            return Err(Error::new(ErrorKind::Model, message));
        }
        let trees: Box<dyn Estimator> = self.trees.load_boxed(&families::registry())?;
        let own: Vec<usize> = self.features.iter().map(|&place| place as usize).collect();
        let fits = trees.classes().is_none() && trees.features() == own.len() + 1;
        if !fits || own.iter().any(|&place| place >= features) {
            let message = "the model's residuals do not fit its features";
            return Err(Error::new(ErrorKind::Model, message));
        }
        Ok(ResidualScale { features: own, trees })
    }
}

impl Stateful for SavedScale {
    const KIND: &'static str = "conformal.scale";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.values("features", &self.features)?;
        save_foreign(state, "trees", &self.trees)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        Ok(Self { features: state.values("features")?, trees: raw_child(state, "trees")? })
    }
}

impl ResidualScale {
    pub(super) fn predict(&self, samples: &Samples, predicted: &[f64]) -> Result<Vec<f64>> {
        let inputs = inputs(samples, &self.features, predicted.into())?;
        let roots: Vec<f64> = self.trees.predict(&inputs)?.to_vec()?;
        Ok(roots.into_iter().map(|root| root * root).collect())
    }

    pub(super) fn predict_row(
        &self,
        row: &[f64],
        predicted: f64,
        inputs: &mut Vec<f64>,
    ) -> Result<f64> {
        inputs.clear();
        inputs.extend(self.features.iter().map(|&place| row[place]));
        inputs.push(predicted);
        let mut root = [0.0];
        self.trees.predict_row(inputs, &mut root)?;
        Ok(root[0] * root[0])
    }
}

/// Some `features` of `samples`, and then the prediction.
fn inputs(samples: &Samples, features: &[usize], predicted: Vec<f64>) -> Result<Samples> {
    let columns = features.iter().map(|&place| samples.columns()[place].clone());
    let counts = features.iter().map(|&place| samples.category_counts()[place]);
    Samples::from_columns(columns.chain([Tensor::from(predicted)]).collect())?
        .with_category_counts(counts.chain([0]).collect())
}
