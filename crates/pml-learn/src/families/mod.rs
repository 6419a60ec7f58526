//! The model families, and the one list of them.
//!
//! To add one, implement [`ModelFamily`] in a folder of its own and give it a line in the list.
//! `toy` is the smallest example.

// Each family uses only a part of what the trait offers.
#![cfg_attr(not(all(feature = "gbdt", feature = "nn")), allow(dead_code))]

mod family;
#[macro_use]
mod list;

#[cfg(feature = "gbdt")]
mod gbdt;
#[cfg(feature = "nn")]
mod mlp;
#[cfg(test)]
mod toy;

families! {
    /// Gradient-boosted trees.
    Gbdt(gbdt, gbdt::Boosting, feature = "gbdt"),
    /// Feed-forward neural networks.
    Mlp(mlp, mlp::Networks, feature = "nn"),
    /// A straight line through the first feature.
    #[cfg(test)]
    Toy(toy, toy::Toy),
}

pub(crate) use family::{
    BlendLoss, FitContext, FitData, FitRequest, Member, ModelFamily, Outcome, OutlierProbe, Phase,
    Portfolio,
};
pub(crate) use list::{FamilyVisitor, lacks_feature, missing_feature_for, registry};
#[cfg(feature = "nn")]
pub use mlp::{MlpSettings, NetworkCheckpoint};
