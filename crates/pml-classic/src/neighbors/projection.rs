//! The linear map from a row's features to the components in which distances are measured.

use crate::kernels::add_multiple;
use fearless_simd::dispatch;
use pml_model::Stateful;
use pml_tensor::internal::simd::level;

#[derive(Clone, Stateful)]
#[stateful(kind = "classic.projection", check = Self::check)]
pub(super) struct Projection {
    /// For each feature, its factor in each component.
    #[stateful(values)]
    factors: Vec<f64>,
    components: usize,
}

impl Projection {
    pub(super) fn new(factors: Vec<f64>, components: usize) -> Self {
        Self { factors, components }
    }

    /// The mean of `all`, which have the same shape. `None` if there are none.
    pub(super) fn mean(all: &[&Self]) -> Option<Self> {
        let first = all.first()?;
        let mut sums = vec![0.0; first.factors.len()];
        all.iter().for_each(|own| add_multiple(&mut sums, &own.factors, 1.0 / all.len() as f64));
        Some(Self::new(sums, first.components))
    }

    /// The transpose of the row-major `points`, times a matrix of as many rows of `components` values.
    pub(super) fn sum_of_products(points: &[f32], values: &[f64], components: usize) -> Self {
        let features = points.len() / (values.len() / components);
        let mut sums = vec![0.0; features * components];
        let rows = points.chunks(features).zip(values.chunks(components));
        dispatch!(level(), _simd => {
            for (point, values) in rows {
                if values.iter().all(|&value| value == 0.0) {
                    continue;
                }
                for (sums, &cell) in sums.chunks_exact_mut(components).zip(point) {
                    add_multiple(sums, values, cell.into());
                }
            }
        });
        Self::new(sums, components)
    }

    pub(super) fn features(&self) -> usize {
        self.factors.len() / self.components
    }

    pub(super) fn components(&self) -> usize {
        self.components
    }

    /// Feature by feature.
    #[inline(always)]
    pub(super) fn factors(&self) -> impl Iterator<Item = &[f64]> {
        self.factors.chunks_exact(self.components)
    }

    /// With each feature's factors times its scale.
    pub(super) fn scaled(&self, scales: &[f64]) -> Self {
        let rows = self.factors().zip(scales);
        let factors = rows.flat_map(|(own, scale)| own.iter().map(move |factor| factor * scale));
        Self::new(factors.collect(), self.components)
    }

    /// In a unit in which no component is larger than the row's largest feature, so that none overflows.
    pub(super) fn bounded(&self) -> Self {
        let total: f64 = self.factors.iter().map(|factor| factor.abs()).sum();
        self.scaled(&vec![1.0 / total; self.features()])
    }

    /// The components of some row-major `rows`.
    pub(super) fn apply<T: Copy + Into<f64>>(&self, rows: &[T]) -> Vec<f64> {
        let rows = rows.chunks_exact(self.features());
        let mut all = vec![0.0; rows.len() * self.components];
        dispatch!(level(), _simd => {
            for (sums, row) in all.chunks_exact_mut(self.components).zip(rows) {
                for (factors, &value) in self.factors().zip(row) {
                    add_multiple(sums, factors, value.into());
                }
            }
        });
        all
    }

    /// The same, rounded as the training rows are kept.
    pub(super) fn apply_to_points(&self, points: &[f32]) -> Vec<f32> {
        self.apply(points).into_iter().map(|value| value as f32).collect()
    }

    fn check(&self) -> Result<(), &'static str> {
        let fits = !self.factors.is_empty()
            && self.factors.len().is_multiple_of(self.components)
            && self.factors.iter().all(|factor| factor.abs() <= 1.0);
        fits.then_some(()).ok_or("it needs a factor from -1 to 1 for each feature and component")
    }
}
