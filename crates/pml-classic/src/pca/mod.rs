//! Principal component analysis, and the truncated SVD of a sparse matrix.

mod eigen;
mod scatter;

use crate::kernels::{add_multiple, dot};
use crate::points::{check_values, checked_means};
use eigen::Eigenpair;
use pml_model::internal::{ColumnView, Range, check_features, check_row, column_view};
use pml_model::{Error, ErrorKind, Result, Samples, Stateful};
use pml_tensor::internal::memory::check_memory;
use pml_tensor::internal::parallel;
use pml_tensor::{Rng, Tensor};

/// Up to this many dense features, all components are found exactly.
const MAX_EXACT_FEATURES: usize = 256;
/// Up to this many, the covariance matrix is worth making, and iterations are then cheap.
const MAX_MATRIX_FEATURES: usize = 1024;
const ITERATIONS_ON_MATRIX: usize = 24;
const ITERATIONS_ON_ROWS: usize = 7;
/// Left to itself, it keeps this share of the variance, in at most so many components.
const KEPT_VARIANCE: f64 = 0.9;
const MAX_CHOSEN_COMPONENTS: usize = 50;

pml_model::settings! {
    /// Settings for PCA.
    pub struct PcaSettings {
        /// The number of components
        components: usize {
            otherwise: "enough for 90% of the variance, up to 50",
            range: Range::Counts(1, 1000),
        },
        /// The seed of the search among many features
        seed: u64 { default: 0, },
    }
}

/// The directions in which some rows vary the most. Dense features are centred, and taken as they are
/// otherwise, so scale them first. A sparse matrix is not centred, which makes this its truncated SVD.
///
/// ```
/// use pml_classic::{Pca, PcaSettings, Samples};
///
/// let samples = Samples::from_rows(&[0.0, 0.0, 3.0, 4.0, 6.0, 8.0], 2)?;
/// let model = Pca::fit(&samples, &PcaSettings::new())?;
/// assert_eq!(model.components(), 1);
/// assert!((model.transform(&samples)?.to_vec::<f64>()?[2] - 5.0).abs() < 1e-9);
/// # Ok::<(), pml_classic::Error>(())
/// ```
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "classic.pca", check = Self::check)]
pub struct Pca {
    #[stateful(values)]
    means: Vec<f64>,
    #[stateful(values)]
    loadings: Vec<f64>,
    #[stateful(values)]
    variance_shares: Vec<f64>,
    #[stateful(skip)]
    offsets: Vec<f64>,
}

impl Pca {
    /// Finds the components of `samples`: exactly for up to 256 dense features, and otherwise by randomised
    /// subspace iteration.
    ///
    /// # Errors
    /// If a setting is out of range, a value is missing or too large, or the rows vary in fewer directions
    /// than were asked for.
    pub fn fit(samples: &Samples, settings: &PcaSettings) -> Result<Self> {
        settings.check_ranges()?;
        let rows = samples.rows() as f64;
        let means = checked_means(samples)?;
        let is_sparse = matches!(column_view(samples, 0), ColumnView::Sparse { .. });
        let centre = if is_sparse { vec![0.0; means.len()] } else { means.clone() };
        let (mut pairs, total) = decompose(samples, &centre, is_sparse, settings)?;
        // Without centring, a sum of squares holds that of the mean too.
        let off_centre: Vec<f64> =
            means.iter().zip(&centre).map(|(mean, centre)| mean - centre).collect();
        let total = total - rows * dot(&off_centre, &off_centre);
        if total <= 1e-26 * rows * dot(&means, &means) {
            pairs.clear();
        }
        let share =
            |pair: &Eigenpair| (pair.value - rows * dot(&pair.vector, &off_centre).powi(2)) / total;
        let mut variance_shares: Vec<f64> = pairs.iter().map(share).collect();

        let count = settings.components().unwrap_or_else(|| enough(&variance_shares));
        if count > pairs.len() {
            let message = match pairs.len() {
                0 => "all rows are the same, so they have no components".into(),
                rank => format!(
                    "the rows vary in only {rank} directions, so give at most that many components"
                ),
            };
            return Err(Error::new(ErrorKind::Data, message));
        }
        pairs.truncate(count);
        variance_shares.truncate(count);
        pairs.iter_mut().for_each(|pair| fix_sign(&mut pair.vector));
        let loadings: Vec<f64> =
            (0..means.len()).flat_map(|at| pairs.iter().map(move |pair| pair.vector[at])).collect();
        Ok(Self {
            offsets: scatter::offsets(&centre, &loadings),
            means: centre,
            loadings,
            variance_shares,
        })
    }

    /// The number of features in a row.
    pub fn features(&self) -> usize {
        self.means.len()
    }

    /// The number of components.
    pub fn components(&self) -> usize {
        self.variance_shares.len()
    }

    /// Feature by feature, its weight in each component. A component's largest weight is positive.
    pub fn loadings(&self) -> &[f64] {
        &self.loadings
    }

    /// Each component's share of the training rows' variance.
    pub fn variance_shares(&self) -> &[f64] {
        &self.variance_shares
    }

    /// Each row's coordinates, as `f64` of shape `[N, components]`.
    ///
    /// # Errors
    /// If `samples` has another number of features, or a value that is missing or too large.
    pub fn transform(&self, samples: &Samples) -> Result<Tensor> {
        check_features(self.features(), samples.features())?;
        checked_means(samples)?;
        let projected = scatter::project(samples, &self.offsets, &self.loadings);
        Tensor::from_vec(projected, &[samples.rows(), self.components()])
    }

    /// Writes one row's coordinates, with the same bits.
    ///
    /// # Errors
    /// As [`Self::transform`], or if `coordinates` has the wrong length.
    pub fn transform_row(&self, row: &[f64], coordinates: &mut [f64]) -> Result<()> {
        check_row(self.features(), row, self.components(), coordinates)?;
        check_values(row)?;
        coordinates.copy_from_slice(&self.offsets);
        for (loadings, &value) in self.loadings.chunks(self.components()).zip(row) {
            add_multiple(coordinates, loadings, value);
        }
        Ok(())
    }

    /// The share of the squared distances of `samples` from the training rows' centre that their coordinates
    /// keep. There is none if they all lie at that centre.
    ///
    /// # Errors
    /// As [`Self::transform`].
    pub fn explained_variance(&self, samples: &Samples) -> Result<Option<f64>> {
        let coordinates: Vec<f64> = self.transform(samples)?.to_vec()?;
        let share = dot(&coordinates, &coordinates) / sum_of_squares(samples, &self.means);
        Ok(Some(share).filter(|share| share.is_finite()))
    }

    fn check(&mut self) -> Result<(), &'static str> {
        let fits =
            !self.loadings.is_empty() && self.loadings.len() == self.features() * self.components();
        if !fits || !self.loadings.iter().chain(&self.means).all(|value| value.is_finite()) {
            return Err("its loadings are not finite, or do not fit its features");
        }
        self.offsets = scatter::offsets(&self.means, &self.loadings);
        Ok(())
    }
}

/// The leading eigenpairs of the scatter matrix about `centre`, and its trace.
fn decompose(
    samples: &Samples,
    centre: &[f64],
    is_sparse: bool,
    settings: &PcaSettings,
) -> Result<(Vec<Eigenpair>, f64)> {
    let features = centre.len();
    let count = settings.components().unwrap_or(MAX_CHOSEN_COMPONENTS);
    let mut rng = Rng::new(settings.seed_or_default());
    let is_wide = features > MAX_MATRIX_FEATURES
        || (features > MAX_EXACT_FEATURES && features > samples.rows());
    if is_sparse || is_wide {
        let bytes = ((samples.rows() + 4 * features) * size_of::<f64>()) as u64 * count as u64;
        check_memory(bytes, &format!("finding {count} components of {features} features"))?;
        let multiply = |vectors: &[Vec<f64>]| scatter::multiply(samples, centre, vectors);
        let pairs = eigen::leading(features, count, ITERATIONS_ON_ROWS, &mut rng, multiply);
        return Ok((pairs, sum_of_squares(samples, centre)));
    }
    let lines = scatter::matrix(samples, centre);
    let trace = lines.iter().enumerate().map(|(at, line)| line[at]).sum();
    if features <= MAX_EXACT_FEATURES || 3 * count > features {
        return Ok((eigen::all(lines), trace));
    }
    let multiply = |vectors: &[Vec<f64>]| {
        parallel::map(true, vectors, |vector| lines.iter().map(|line| dot(line, vector)).collect())
    };
    Ok((eigen::leading(features, count, ITERATIONS_ON_MATRIX, &mut rng, multiply), trace))
}

fn sum_of_squares(samples: &Samples, centre: &[f64]) -> f64 {
    let of_feature = |(feature, centre): (usize, &f64)| {
        let mut sum = 0.0;
        let mut zeros = samples.rows();
        column_view(samples, feature).for_each_stored(0..samples.rows(), |_, value| {
            sum += (value - centre) * (value - centre);
            zeros -= 1;
        });
        sum + zeros as f64 * centre * centre
    };
    centre.iter().enumerate().map(of_feature).sum()
}

/// How many of the components with these `shares` of the variance to keep.
fn enough(shares: &[f64]) -> usize {
    let mut kept = 0.0;
    let is_needed = |share: &&f64| {
        kept += *share;
        kept - *share < KEPT_VARIANCE
    };
    shares.iter().take_while(is_needed).count().clamp(1, MAX_CHOSEN_COMPONENTS)
}

/// Either sign would do, so the same one is always chosen.
fn fix_sign(vector: &mut [f64]) {
    let largest = vector.iter().copied().fold(0.0, |largest: f64, own| largest.max(own.abs()));
    // Two scaled features have equal weights, which rounding must not decide between.
    if vector.iter().find(|own| own.abs() >= largest * (1.0 - 1e-6)).is_some_and(|&own| own < 0.0) {
        vector.iter_mut().for_each(|own| *own = -*own);
    }
}
