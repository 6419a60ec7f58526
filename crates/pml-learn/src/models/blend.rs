//! The weighted mean of unlike estimators, which the preset `best` makes.

use crate::Estimator;
use crate::estimator::check_shape;
use pml_model::internal::check_features;
use pml_model::{Result, Samples, Stateful};
use pml_tensor::Tensor;
use std::any::Any;
use std::cell::RefCell;

#[derive(Stateful)]
#[stateful(kind = "blend", check = Self::check)]
pub(crate) struct Blend {
    #[stateful(nested)]
    pub(crate) members: Vec<BlendMember>,
    /// Each feature's median or commonest level in training, against which networks are explained.
    #[stateful(values)]
    pub(crate) typical_row: Vec<f64>,
    /// Whether the user chose the members' objective, so that the blend is scored by it.
    pub(crate) has_given_objective: bool,
}

#[derive(Stateful)]
#[stateful(kind = "blend.member")]
pub(crate) struct BlendMember {
    pub(crate) weight: f64,
    /// The places of its features among the blend's.
    #[stateful(values)]
    pub(crate) features: Vec<i32>,
    #[stateful(nested)]
    pub(crate) estimator: Box<dyn Estimator>,
}

impl BlendMember {
    pub(super) fn places(&self) -> impl Iterator<Item = usize> {
        self.features.iter().map(|&place| place as usize)
    }

    /// Its own features of the blend's `samples`.
    pub(super) fn select(&self, samples: &Samples) -> Result<Samples> {
        select_features(samples, &self.features)
    }
}

/// The features of `samples` at these `places`.
pub(crate) fn select_features(samples: &Samples, places: &[i32]) -> Result<Samples> {
    let places = || places.iter().map(|&place| place as usize);
    Samples::from_columns(places().map(|place| samples.columns()[place].clone()).collect())?
        .with_category_counts(places().map(|place| samples.category_counts()[place]).collect())
}

impl Blend {
    pub(crate) fn of(estimator: &dyn Estimator) -> Option<&Self> {
        (estimator as &dyn Any).downcast_ref()
    }

    fn check(&self) -> Result<(), &'static str> {
        let fits = |member: &BlendMember| {
            member.weight > 0.0
                && Self::of(&*member.estimator).is_none()
                && member.estimator.output_kind() == self.output_kind()
                && member.estimator.features() == member.features.len()
                && member.places().all(|place| place < self.features())
        };
        let total: f64 = self.members.iter().map(|member| member.weight).sum();
        if (total - 1.0).abs() < 1e-9 && self.members.iter().all(fits) {
            return Ok(());
        }
        Err("its members do not fit its features, or their weights do not add up to 1")
    }
}

impl Estimator for Blend {
    fn features(&self) -> usize {
        self.typical_row.len()
    }

    fn classes(&self) -> Option<usize> {
        self.members[0].estimator.classes()
    }

    fn predict(&self, samples: &Samples) -> Result<Tensor> {
        check_features(self.features(), samples.features())?;
        let width = self.output_kind().width();
        let mut sums = vec![0.0; samples.rows() * width];
        for member in &self.members {
            let predicted = member.estimator.predict(&member.select(samples)?)?;
            check_shape(&predicted, samples.rows(), width)?;
            sums.iter_mut()
                .zip(predicted.to_vec::<f64>()?)
                .for_each(|(sum, own)| *sum += member.weight * own);
        }
        Tensor::from_vec(sums, &[samples.rows(), width])
    }

    fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
        thread_local! {
            static SCRATCH: RefCell<[Vec<f64>; 2]> = RefCell::default();
        }
        check_features(self.features(), row.len())?;
        predictions.fill(0.0);
        SCRATCH.with_borrow_mut(|[features, own]| {
            own.resize(predictions.len(), 0.0);
            for member in &self.members {
                features.clear();
                features.extend(member.places().map(|place| row[place]));
                member.estimator.predict_row(features, own)?;
                predictions
                    .iter_mut()
                    .zip(&*own)
                    .for_each(|(sum, own)| *sum += member.weight * own);
            }
            Ok(())
        })
    }
}
