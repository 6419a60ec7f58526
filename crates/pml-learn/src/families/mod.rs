//! The model families, and the one list of them.
//!
//! To add one, implement [`ModelFamily`] in a module of its own and give it a line in the list.
//! `toy` is the smallest example.

// Each family uses only a part of what the trait offers.
#![cfg_attr(not(all(feature = "gbdt", feature = "classic", feature = "nn")), allow(dead_code))]

mod checks;
#[macro_use]
mod family;
#[macro_use]
mod list;

#[cfg(feature = "classic")]
mod bayes;
#[cfg(feature = "gbdt")]
mod forest;
#[cfg(feature = "gbdt")]
mod gbdt;
#[cfg(feature = "classic")]
mod knn;
#[cfg(feature = "linear")]
mod linear;
#[cfg(feature = "nn")]
mod mlp;
mod rows;
mod sampling;
#[cfg(test)]
mod toy;

families! {
    /// Gradient-boosted trees.
    Gbdt(gbdt, gbdt::Boosting, feature = "gbdt"),
    /// Feed-forward neural networks.
    Mlp(mlp, mlp::Networks, feature = "nn"),
    /// Linear and generalised linear models.
    Linear(linear, linear::Linear, feature = "linear"),
    /// Random forests, extra trees and single trees.
    Forest(forest, forest::RandomForests, feature = "gbdt"),
    /// Nearest neighbours.
    Knn(knn, knn::Knn, feature = "classic"),
    /// Naive Bayes.
    Bayes(bayes, bayes::Bayes, feature = "classic"),
    /// A straight line through the first feature.
    #[cfg(test)]
    Toy(toy, toy::Toy),
}

pub(crate) use family::{
    BlendLoss, FamilySettings, FitContext, FitData, FitRequest, Member, ModelFamily, Outcome,
    OutlierProbe, Phase, Portfolio, Streams,
};
#[cfg(feature = "linear")]
pub(crate) use linear::with_text_scores;
pub(crate) use list::{FamilyVisitor, lacks_feature, missing_feature_for, registry};
#[cfg(feature = "nn")]
pub use mlp::{MlpSettings, NetworkCheckpoint};
