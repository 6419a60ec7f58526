//! The weighted mean of unlike estimators, which the preset `best` makes.

use super::Stacker;
use crate::Estimator;
use crate::estimator::check_shape;
use pml_model::internal::check_features;
use pml_model::{OutputKind, Result, Samples, Stateful};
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
    #[stateful(nested, omit_none)]
    pub(crate) stacker: Option<Stacker>,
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
        if !((total - 1.0).abs() < 1e-9 && self.members.iter().all(fits)) {
            return Err("its members do not fit its features, or their weights do not add up to 1");
        }
        let stacker_fits =
            self.stacker.as_ref().is_none_or(|Stacker { estimator, has_classes }| {
                self.output_kind() == OutputKind::from_class_count(has_classes.then_some(2))
                    && estimator.output_kind() == OutputKind::Number
                    && estimator.features() == self.members.len() + 1
            });
        stacker_fits.then_some(()).ok_or("its stacker does not fit its members")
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
        let mut kept = Vec::new();
        for member in &self.members {
            let predicted = member.estimator.predict(&member.select(samples)?)?;
            check_shape(&predicted, samples.rows(), width)?;
            let predicted: Vec<f64> = predicted.to_vec()?;
            sums.iter_mut().zip(&predicted).for_each(|(sum, own)| *sum += member.weight * own);
            kept.extend(self.stacker.is_some().then_some(predicted));
        }
        if let Some(stacker) = &self.stacker {
            let members = Vec::from_iter(kept.iter().map(Vec::as_slice));
            stacker.correct(&Stacker::samples(&sums, &members, width)?, &mut sums)?;
        }
        Tensor::from_vec(sums, &[samples.rows(), width])
    }

    fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
        thread_local! {
            static SCRATCH: RefCell<[Vec<f64>; 2]> = RefCell::default();
        }
        check_features(self.features(), row.len())?;
        predictions.fill(0.0);
        SCRATCH.with_borrow_mut(|[features, all]| {
            let width = predictions.len();
            all.resize(self.members.len() * width, 0.0);
            for (at, member) in self.members.iter().enumerate() {
                let own = &mut all[at * width..][..width];
                features.clear();
                features.extend(member.places().map(|place| row[place]));
                member.estimator.predict_row(features, own)?;
                predictions
                    .iter_mut()
                    .zip(&*own)
                    .for_each(|(sum, own)| *sum += member.weight * own);
            }
            let Some(stacker) = &self.stacker else { return Ok(()) };
            stacker.correct_row(all, predictions, features)
        })
    }
}
