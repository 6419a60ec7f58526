//! Single trees from given gradients.

use crate::arguments::Text;
use crate::gbdt::PmlGbdt;
use crate::json;
use crate::status::{PmlStatus, free, non_null, return_handle};
use crate::tensor::PmlTensor;
use crate::training_data::{numbers, samples_of};
use pml::gbdt::TreeLearner;

/// Binned samples to grow trees on, for a boosting loop of your own.
pub struct PmlTreeLearner(TreeLearner);

/// Bins float samples of shape (N, D). `category_counts` is NULL, or a JSON array of each feature's
/// number of categories, with 0 for a number. `settings` are those of docs/boosting.md that shape a tree.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tree_learner_new(
    samples: Option<&PmlTensor>,
    category_counts: Text,
    settings: Text,
    out: Option<&mut *mut PmlTreeLearner>,
) -> PmlStatus {
    return_handle(out, || {
        let mut samples = samples_of(samples)?;
        if let Some(counts) = category_counts.optional("category_counts")? {
            samples = samples.with_category_counts(json::list(counts, "category_counts")?)?;
        }
        Ok(PmlTreeLearner(TreeLearner::new(samples, &json::settings(&settings, "settings")?)?))
    })
}

/// Grows one tree from each row's gradient and hessian. Its leaves hold the Newton step times the
/// learning rate, so add its predictions to your scores.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tree_learner_grow(
    learner: Option<&mut PmlTreeLearner>,
    gradients: Option<&PmlTensor>,
    hessians: Option<&PmlTensor>,
    out: Option<&mut *mut PmlGbdt>,
) -> PmlStatus {
    return_handle(out, || {
        let gradients = numbers(gradients, "gradients")?;
        let hessians = numbers(hessians, "hessians")?;
        PmlGbdt::new(non_null(learner, "learner")?.0.grow(&gradients, &hessians)?)
    })
}

/// Frees a tree learner. Its trees stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tree_learner_free(learner: Option<Box<PmlTreeLearner>>) -> PmlStatus {
    free(learner)
}
