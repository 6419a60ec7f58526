//! An estimator that reads the principal components of some features in their place.

use crate::Estimator;
use pml_classic::Pca;
use pml_model::internal::check_features;
use pml_model::{OutputKind, Result, Samples, Stateful};
use pml_tensor::{DType, Tensor};

/// The PCA takes the first features. Its components, and then the other features, go to the estimator.
#[derive(Stateful)]
#[stateful(kind = "classic.projected", check = Self::check)]
pub(crate) struct Projected {
    #[stateful(nested)]
    pub(crate) pca: Pca,
    #[stateful(nested)]
    pub(crate) estimator: Box<dyn Estimator>,
}

impl Projected {
    fn check(&self) -> Result<(), &'static str> {
        let fits = self.estimator.features() >= self.pca.components();
        fits.then_some(()).ok_or("it has more components than its estimator has features")
    }
}

/// Each component of `samples`, rounded as a preprocessor rounds a feature.
pub(crate) fn component_columns(pca: &Pca, samples: &Samples) -> Result<Vec<Tensor>> {
    let matrix = pca.transform(samples)?.cast(DType::F32)?;
    (0..pca.components()).map(|at| matrix.select(1, at)).collect()
}

impl Estimator for Projected {
    fn features(&self) -> usize {
        self.pca.features() + self.estimator.features() - self.pca.components()
    }

    fn classes(&self) -> Option<usize> {
        self.estimator.classes()
    }

    fn output_kind(&self) -> OutputKind {
        self.estimator.output_kind()
    }

    fn predict(&self, samples: &Samples) -> Result<Tensor> {
        check_features(self.features(), samples.features())?;
        let (reduced, others) = samples.columns().split_at(self.pca.features());
        let mut columns = component_columns(&self.pca, &Samples::from_columns(reduced.into())?)?;
        let mut counts = vec![0; columns.len()];
        columns.extend_from_slice(others);
        counts.extend_from_slice(&samples.category_counts()[reduced.len()..]);
        self.estimator.predict(&Samples::from_columns(columns)?.with_category_counts(counts)?)
    }
}
