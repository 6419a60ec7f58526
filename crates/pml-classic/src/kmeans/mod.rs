//! k-means clustering.

mod lloyd;
mod silhouette;

pub use silhouette::silhouette;

use crate::points::{Points, check_values, checked_means};
use lloyd::{Clustering, seed};
use pml_model::internal::{Range, check_features, check_row, column_view};
use pml_model::{Error, ErrorKind, Monitor, Result, Samples, Stateful};
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::vectorize;
use pml_tensor::{Rng, Tensor};
use silhouette::sample_rows;

/// Left to itself, it tries from 2 to this many clusters.
const MAX_TRIED_CLUSTERS: usize = 12;
/// Starts are compared on a sample of this many rows, or of so many for each cluster.
const SAMPLE_ROWS: usize = 4000;
const SAMPLE_ROWS_PER_CLUSTER: usize = 40;
/// With many clusters, one start is about as good as another.
const STARTS: usize = 8;
const MAX_CLUSTERS_FOR_STARTS: usize = 64;
/// The centres have settled when they move by this share of a feature's mean variance, as in scikit-learn.
const TOLERANCE: f64 = 1e-4;
const CHUNK_ROWS: usize = 256;

pml_model::settings! {
    /// Settings for k-means.
    pub struct KMeansSettings {
        /// The number of clusters
        clusters: usize {
            otherwise: "the number from 2 to 12 with the best silhouette",
            range: Range::Counts(1, 10_000),
        },
        /// The seed of the starting centres
        seed: u64 { default: 0, },
    }
}

/// The centres of some clusters, from the one with the most training rows down. Features are taken as
/// they are, so scale them first.
///
/// ```
/// use pml_classic::{KMeans, KMeansSettings, Samples};
///
/// let samples = Samples::from_rows(&[1.0, 2.0, 3.0, 20.0, 22.0], 1)?;
/// let model = KMeans::fit(&samples, &KMeansSettings::new())?;
/// assert_eq!(model.clusters(), 2);
/// assert!((model.centers()[1] - 21.0).abs() < 1e-5);
/// # Ok::<(), pml_classic::Error>(())
/// ```
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "classic.kmeans", check = Self::check)]
pub struct KMeans {
    features: usize,
    #[stateful(values)]
    centers: Vec<f64>,
    inertia: f64,
    silhouette: Option<f64>,
}

impl KMeans {
    /// Finds the clusters of `samples`.
    ///
    /// # Errors
    /// If a setting is out of range, a value is missing or too large, or too few rows are distinct.
    pub fn fit(samples: &Samples, settings: &KMeansSettings) -> Result<Self> {
        fit_kmeans(samples, settings, &Monitor::default())
    }

    /// The number of features in a row.
    pub fn features(&self) -> usize {
        self.features
    }

    /// The number of clusters.
    pub fn clusters(&self) -> usize {
        self.centers.len() / self.features
    }

    /// The centres, row-major.
    pub fn centers(&self) -> &[f64] {
        &self.centers
    }

    /// The sum of the training rows' squared distances from their centres.
    pub fn inertia(&self) -> f64 {
        self.inertia
    }

    /// The [`silhouette`] of the training rows.
    pub fn silhouette(&self) -> Option<f64> {
        self.silhouette
    }

    /// Each row's cluster and its distance from the centre, as `f64` of shape `[N, 2]`.
    ///
    /// # Errors
    /// If `samples` has another number of features, or a value that is missing or too large.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        check_features(self.features, samples.features())?;
        checked_means(samples)?;
        let mut found = vec![0.0; 2 * samples.rows()];
        let tasks = found.chunks_mut(2 * CHUNK_ROWS).zip((0..).step_by(CHUNK_ROWS));
        parallel::for_each(true, tasks, |(found, first)| {
            let mut columns = vec![[0.0; CHUNK_ROWS]; self.features];
            for (feature, column) in columns.iter_mut().enumerate() {
                column_view(samples, feature)
                    .for_each_stored(first..first + found.len() / 2, |row, value| {
                        column[row - first] = value
                    });
            }
            vectorize(
                #[inline(always)]
                |_| self.nearest(&columns, found),
            );
        });
        Tensor::from_vec(found, &[samples.rows(), 2])
    }

    /// Writes the same for one row, with the same bits.
    ///
    /// # Errors
    /// As [`Self::predict`], or if `predictions` has the wrong length.
    pub fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
        check_row(self.features, row, 2, predictions)?;
        check_values(row)?;
        self.nearest::<1>(row.as_chunks().0, predictions);
        Ok(())
    }

    /// Writes the cluster and the distance of up to `ROWS` rows, which come by column.
    #[inline(always)]
    fn nearest<const ROWS: usize>(&self, columns: &[[f64; ROWS]], found: &mut [f64]) {
        let mut least = [f64::INFINITY; ROWS];
        let mut nearest = [0.0; ROWS];
        for (cluster, centre) in self.centers.chunks_exact(self.features).enumerate() {
            let mut sums = [0.0; ROWS];
            for (column, centre) in columns.iter().zip(centre) {
                for (sum, value) in sums.iter_mut().zip(column) {
                    *sum += (value - centre) * (value - centre);
                }
            }
            for row in 0..ROWS {
                nearest[row] = if sums[row] < least[row] { cluster as f64 } else { nearest[row] };
                least[row] = if sums[row] < least[row] { sums[row] } else { least[row] };
            }
        }
        for (row, found) in found.as_chunks_mut().0.iter_mut().enumerate() {
            *found = [nearest[row], least[row].sqrt()];
        }
    }

    fn check(&self) -> Result<(), &'static str> {
        let fits = !self.centers.is_empty() && self.centers.len().is_multiple_of(self.features);
        let are_finite = self.centers.iter().all(|value| value.is_finite());
        (fits && are_finite)
            .then_some(())
            .ok_or("its centres are not finite, or do not fit its features")
    }
}

/// [`KMeans::fit`], reporting each iteration to `monitor`.
///
/// # Errors
/// As [`KMeans::fit`], or if the monitor cancels.
pub fn fit_kmeans(
    samples: &Samples,
    settings: &KMeansSettings,
    monitor: &Monitor,
) -> Result<KMeans> {
    settings.check_ranges()?;
    let count = settings.clusters().unwrap_or(2);
    if samples.rows() < count {
        return Err(too_few_rows(samples.rows(), count));
    }
    let means = checked_means(samples)?;
    let points = Points::new(samples, &means)?;
    let mut rng = Rng::new(settings.seed_or_default());
    let rows = sample_rows(points.rows, SAMPLE_ROWS.max(SAMPLE_ROWS_PER_CLUSTER * count), &mut rng);
    let sample = points.take(&rows);
    let squares =
        (0..sample.rows).flat_map(|row| sample.row(row)).map(|value| f64::from(value * value));
    let tolerance = TOLERANCE * squares.sum::<f64>() / (sample.rows * sample.features) as f64;
    let search = Search { rng, tolerance };

    // What sets a few rows apart may have been left out of the sample.
    let mut best =
        search.best_start(&sample, count).or_else(|_| search.best_start(&points, count))?;
    if settings.clusters().is_none() && best.labels.len() == sample.rows {
        best = search.best_count(&sample, best);
    }
    let found = Clustering::converge(&points, best.centres, tolerance, monitor)?;

    let mut sizes = vec![0_usize; found.centres.len() / points.features];
    found.labels.iter().for_each(|&label| sizes[label as usize] += 1);
    let mut centres: Vec<_> = found.centres.chunks(points.features).zip(sizes).collect();
    centres.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
    let centres = centres.into_iter().flat_map(|(centre, _)| centre.iter().zip(&means));
    Ok(KMeans {
        features: points.features,
        centers: centres.map(|(centre, mean)| centre + mean).collect(),
        inertia: found.inertia(),
        silhouette: silhouette::of_points(&points, &found.labels),
    })
}

struct Search {
    rng: Rng,
    tolerance: f64,
}

impl Search {
    /// The tightest `count` clusters that some starts lead to.
    fn best_start(&self, points: &Points, count: usize) -> Result<Clustering> {
        let starts = if count <= MAX_CLUSTERS_FOR_STARTS { STARTS } else { 1 };
        let found = parallel::map(true, 0..starts, |start| {
            let centres = seed(points, count, &mut self.rng.fork(start as u64));
            match centres.len() / points.features {
                distinct if distinct < count => Err(too_few_rows(distinct, count)),
                _ => Clustering::converge(points, centres, self.tolerance, &Monitor::default()),
            }
        });
        let found = found.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(found
            .into_iter()
            .min_by(|a, b| a.inertia().total_cmp(&b.inertia()))
            .expect("there is a start"))
    }

    /// Those with the best silhouette, among `two` clusters and more. The fewer win a tie.
    fn best_count(&self, points: &Points, two: Clustering) -> Clustering {
        let more = (3..=MAX_TRIED_CLUSTERS).map_while(|count| self.best_start(points, count).ok());
        let score =
            |found: &Clustering| silhouette::of_points(points, &found.labels).unwrap_or(-1.0);
        let scored = [two].into_iter().chain(more).map(|found| (score(&found), found));
        scored.min_by(|a, b| b.0.total_cmp(&a.0)).expect("there are two").1
    }
}

fn too_few_rows(distinct: usize, clusters: usize) -> Error {
    let message =
        format!("{clusters} clusters need as many distinct rows, and there are only {distinct}");
    Error::new(ErrorKind::Data, message)
}
