//! Exact nearest neighbours, by Euclidean distance among the features or a learned map of them.

mod metric;
mod nearest;
mod projection;
mod scan;
mod tree;
mod tuning;

pub use metric::METRIC_STEPS;
pub use tuning::tune_neighbors;

use crate::points::checked_means;
use nearest::Nearest;
use pml_model::internal::{Range, TimeLimit, Weights, check_features, column_view};
use pml_model::{Error, ErrorKind, Monitor, OutputKind, Result, Samples, Stateful, TrainingData};
use pml_tensor::internal::memory::check_memory;
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;
use pml_tensor::{Rng, Tensor};
use projection::Projection;
use scan::Scan;
use std::sync::{Arc, OnceLock};
use tree::KdTree;

const TASK_ROWS: usize = 192;

pml_model::settings! {
    /// Settings for nearest neighbours.
    pub struct NeighborsSettings {
        /// The number of nearest rows that a prediction comes from
        neighbors: usize { default: 5, auto: "the best of 1 to 64", range: Range::Counts(1, 10_000), },
        /// Weigh each neighbour by one over its distance
        distance_weights: bool { default: false, auto: "whichever is better", },
        /// How many neighbours the classes' overall shares count for, so that no probability is 0
        smoothing: f64 { default: 0.0, auto: "0.25", range: Range::NonNegative, },
        /// Measure distances after a linear map that is learned so that near rows have like targets
        learn_metric: bool { default: false, },
    }
}

impl NeighborsSettings {
    /// Checks the settings, as training does too.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn check(&self) -> Result<()> {
        self.check_ranges()
    }
}

/// Predicts the mean target, or the class shares, of the nearest training rows. It keeps those rows, as
/// `f32`. Features are taken as they are, so scale them first.
///
/// ```
/// use pml_classic::{Neighbors, NeighborsSettings, Samples, Target, TrainingData};
///
/// let samples = Samples::from_rows(&[1.0, 2.0, 9.0], 1)?;
/// let data = TrainingData::new(samples, Target::numbers(vec![10.0, 20.0, 90.0])?)?;
/// let model = Neighbors::fit(&data, &NeighborsSettings::new().with_neighbors(2))?;
/// assert_eq!(model.predict(&Samples::from_rows(&[0.0], 1)?)?.to_vec::<f64>()?, [15.0]);
/// # Ok::<(), pml_classic::Error>(())
/// ```
#[derive(Clone, Stateful)]
#[stateful(kind = "classic.neighbors", check = Self::check)]
pub struct Neighbors {
    settings: NeighborsSettings,
    /// `[N, features]`, or the components of those rows if there is a `projection`.
    points: Tensor,
    #[stateful(nested, omit_none)]
    projection: Option<Projection>,
    #[stateful(values)]
    targets: Vec<f64>,
    #[stateful(values)]
    weights: Option<Vec<f64>>,
    /// Empty for regression.
    #[stateful(values)]
    class_shares: Vec<f64>,
    #[stateful(skip)]
    index: Arc<OnceLock<Index>>,
}

enum Index {
    Scan(Scan),
    Tree(KdTree),
}

impl Neighbors {
    /// Keeps the rows of `data` that have weight.
    ///
    /// # Errors
    /// If a setting is out of range or asks for more rows than there are, or a value is missing or too large.
    pub fn fit(data: &TrainingData, settings: &NeighborsSettings) -> Result<Self> {
        fit_neighbors(data, settings, &Monitor::default(), TimeLimit::default())
    }

    /// The model that measures distances among the features themselves.
    fn keeping(data: &TrainingData, settings: &NeighborsSettings) -> Result<Self> {
        settings.check()?;
        let samples = data.samples();
        let features = samples.features();
        let weights = Weights(data.weights());
        let mut rows: Vec<usize> = (0..data.rows()).filter(|&row| weights.of(row) > 0.0).collect();
        check_data(data, rows.len(), settings)?;
        // Among equal distances the first row wins, and a table may be sorted by its target.
        Rng::new(0).shuffle(&mut rows);

        let mut points = vec![0.0_f32; rows.len() * features];
        let tasks = points.chunks_mut(TASK_ROWS * features).zip(rows.chunks(TASK_ROWS));
        parallel::for_each(true, tasks, |(points, rows)| {
            for feature in 0..features {
                let column = column_view(samples, feature);
                let cells = points[feature..].iter_mut().step_by(features);
                cells.zip(rows).for_each(|(cell, &row)| *cell = column.get(row) as f32);
            }
        });
        let targets = data.target().values();
        let mut class_shares = vec![0.0; data.target().class_count().unwrap_or(0)];
        if !class_shares.is_empty() {
            let total: f64 = rows.iter().map(|&row| weights.of(row)).sum();
            rows.iter()
                .for_each(|&row| class_shares[targets[row] as usize] += weights.of(row) / total);
        }
        let defaults = NeighborsSettings::new()
            .with_neighbors(settings.neighbors_or_default().min(rows.len()))
            .with_distance_weights(false)
            .with_smoothing(0.0)
            .with_learn_metric(false);
        Ok(Self {
            settings: settings.or(&defaults),
            points: Tensor::from_vec(points, &[rows.len(), features])?,
            projection: None,
            targets: rows.iter().map(|&row| targets[row]).collect(),
            weights: data.weights().map(|all| rows.iter().map(|&row| all[row]).collect()),
            class_shares,
            index: Arc::default(),
        })
    }

    fn with_projection(self, projection: Option<Projection>) -> Result<Self> {
        let Some(map) = &projection else { return Ok(self) };
        let shape = [self.targets.len(), map.components()];
        let points = Tensor::from_vec(map.apply_to_points(self.points()), &shape)?;
        Ok(Self { points, projection, ..self })
    }

    fn points(&self) -> &[f32] {
        self.points.as_slice().expect("checked when built")
    }

    /// The number of features in a row.
    pub fn features(&self) -> usize {
        self.projection.as_ref().map_or(self.points.shape()[1], Projection::features)
    }

    /// The number of classes, or `None` for regression.
    pub fn classes(&self) -> Option<usize> {
        Some(self.class_shares.len()).filter(|&count| count > 0)
    }

    /// The settings, with the defaults filled in.
    pub fn settings(&self) -> &NeighborsSettings {
        &self.settings
    }

    /// Values or probabilities, as `f64` of shape `[N, 1]` or `[N, classes]`.
    ///
    /// # Errors
    /// If `samples` has another number of features, or a value that is missing or too large.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        let count = self.settings.neighbors_or_default();
        let found = self.search(samples, count, |nearest| self.votes(nearest, &self.settings))?;
        Tensor::from_vec(found.concat(), &[samples.rows(), self.classes().unwrap_or(1)])
    }

    /// What `then` makes of the `count` nearest rows of each of `samples`, a run of those at a time.
    fn search<T: Send>(
        &self,
        samples: &Samples,
        count: usize,
        then: impl Fn(Vec<Nearest>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let features = self.features();
        check_features(features, samples.features())?;
        checked_means(samples)?;
        let points = self.points();
        let width = self.points.shape()[1];
        let index = self.index.get_or_init(|| match KdTree::suits(self.targets.len(), width) {
            true => Index::Tree(KdTree::new(points, width)),
            false => Index::Scan(Scan::new(points, width)),
        });
        Ok(parallel::map(true, (0..samples.rows()).step_by(TASK_ROWS), |first| {
            let rows = first..samples.rows().min(first + TASK_ROWS);
            let cells = |row| (0..features).map(move |at| column_view(samples, at).get(row));
            let mut queries: Vec<f64> = rows.clone().flat_map(cells).collect();
            if let Some(projection) = &self.projection {
                queries = projection.apply(&queries);
            }
            let mut nearest: Vec<Nearest> = rows.map(|_| Nearest::new(count)).collect();
            match index {
                Index::Scan(scan) => scan.search(level(), points, &queries, &mut nearest),
                Index::Tree(tree) => {
                    queries
                        .chunks(width)
                        .zip(&mut nearest)
                        .for_each(|(query, own)| tree.search(query, own));
                }
            }
            then(nearest)
        }))
    }

    /// Row-major predictions under `settings`, from at least as many of the `nearest` rows as those ask for.
    fn votes(&self, nearest: impl AsRef<[Nearest]>, settings: &NeighborsSettings) -> Vec<f64> {
        let count = settings.neighbors_or_default();
        let width = self.classes().unwrap_or(1);
        let prior =
            settings.smoothing_or_default() / (settings.smoothing_or_default() + count as f64);
        let mut all = vec![0.0; nearest.as_ref().len() * width];
        for (sums, Nearest { found, .. }) in all.chunks_mut(width).zip(nearest.as_ref()) {
            let mut total = 0.0;
            for &(distance, row) in &found[..count] {
                let nearness = match settings.distance_weights_or_default() {
                    // Rows that equal the query share all the weight.
                    true if found[0].0 == 0.0 => f64::from(distance == 0.0),
                    true => (found[0].0 / distance).sqrt(),
                    false => 1.0,
                };
                let weight = nearness * Weights(self.weights.as_deref()).of(row as usize);
                let target = self.targets[row as usize];
                match self.classes() {
                    Some(_) => sums[target as usize] += weight,
                    None => sums[0] += weight * target,
                }
                total += weight;
            }
            sums.iter_mut().for_each(|sum| *sum /= total);
            sums.iter_mut()
                .zip(&self.class_shares)
                .for_each(|(own, share)| *own += prior * (share - *own));
        }
        all
    }

    fn check(&self) -> Result<(), &'static str> {
        let rows = self.targets.len();
        let is_target = |target: &f64| match self.classes() {
            Some(classes) => (0.0..classes as f64).contains(target),
            None => target.is_finite(),
        };
        let are_near = |points: &[f32]| points.iter().all(|value| value.abs() < 1e16);
        let fits = matches!(*self.points.shape(), [found, features] if found == rows && features > 0)
            && self.points.as_slice().is_some_and(are_near)
            && self
                .projection
                .as_ref()
                .is_none_or(|map| map.components() == self.points.shape()[1])
            && self.targets.iter().all(is_target)
            && self
                .weights
                .as_ref()
                .is_none_or(|all| all.len() == rows && all.iter().all(|&own| own > 0.0))
            && self.settings.check().is_ok()
            && self.settings.neighbors_or_default() <= rows;
        fits.then_some(()).ok_or("its rows, targets, weights and settings do not fit together")
    }
}

impl std::fmt::Debug for Neighbors {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Neighbors");
        fields
            .field("settings", &self.settings)
            .field("rows", &self.targets.len())
            .finish_non_exhaustive()
    }
}

/// `rows` of `data` have weight.
fn check_data(data: &TrainingData, rows: usize, settings: &NeighborsSettings) -> Result<()> {
    if data.target().output_kind() == OutputKind::Ranking || data.margins().is_some() {
        return Err(Error::new(
            ErrorKind::Data,
            "neighbours learn numbers or classes, and take no margins",
        ));
    }
    if let Some(count) = settings.neighbors().filter(|&count| count > rows) {
        return Err(Error::setting(
            "neighbors",
            count,
            &format!("at most the {rows} rows to learn from"),
        ));
    }
    if u32::try_from(rows).is_err() {
        return Err(Error::new(
            ErrorKind::Limit,
            format!("neighbours keep up to {} rows, not {rows}", u32::MAX),
        ));
    }
    let features = data.samples().features();
    let bytes = (2 * rows * size_of::<f32>()) as u64 * features as u64;
    check_memory(bytes, &format!("keeping {rows} rows of {features} features"))?;
    checked_means(data.samples()).map(drop)
}

/// [`Neighbors::fit`]. It reports each step of learning a metric to `monitor`, and presses those steps
/// into the `time_limit`.
///
/// # Errors
/// As [`Neighbors::fit`], or if the monitor cancels.
pub fn fit_neighbors(
    data: &TrainingData,
    settings: &NeighborsSettings,
    monitor: &Monitor,
    time_limit: TimeLimit,
) -> Result<Neighbors> {
    let model = Neighbors::keeping(data, settings)?;
    if !settings.learn_metric_or_default() {
        return Ok(model);
    }
    let rows = metric::Rows {
        points: model.points(),
        targets: &model.targets,
        weights: Weights(model.weights.as_deref()),
        has_classes: model.classes().is_some(),
    };
    let projection = metric::learn(&rows, monitor, time_limit)?;
    model.with_projection(Some(projection))
}

/// A model of all `data`, with the mean of any metrics that some `models` of its parts have learned.
///
/// # Errors
/// As [`Neighbors::fit`].
pub fn merge_neighbors(
    data: &TrainingData,
    settings: &NeighborsSettings,
    models: &[&Neighbors],
) -> Result<Neighbors> {
    let learned = Vec::from_iter(models.iter().filter_map(|model| model.projection.as_ref()));
    Neighbors::keeping(data, settings)?.with_projection(Projection::mean(&learned))
}

#[cfg(test)]
mod tests {
    use super::*;
    use pml_tensor::internal::simd::levels;

    /// Rounded values make ties, and an offset makes the product in `f32` rough.
    #[test]
    fn the_tree_and_the_scan_at_every_level_find_what_a_plain_search_finds() {
        let mut rng = Rng::new(1);
        for (features, offset, grain) in
            [(1, 0.0, 4.0), (3, 0.0, 2.0), (5, 3000.0, 64.0), (16, 0.0, 1e6)]
        {
            let mut draw = |count| -> Vec<f64> {
                (0..count * features)
                    .map(|_| offset + (rng.normal() * grain).round() / grain)
                    .collect()
            };
            let points: Vec<f32> = draw(1001).into_iter().map(|value| value as f32).collect();
            let queries = draw(20);
            let fresh = || Vec::from_iter((0..20).map(|_| Nearest::new(7)));
            let found = |all: Vec<Nearest>| Vec::from_iter(all.into_iter().map(|own| own.found));

            let mut plain = fresh();
            let mut by_tree = fresh();
            let tree = KdTree::new(&points, features);
            for (at, query) in queries.chunks(features).enumerate() {
                points
                    .chunks(features)
                    .zip(0..)
                    .for_each(|(point, row)| plain[at].offer(query, point, row));
                tree.search(query, &mut by_tree[at]);
            }
            let plain = found(plain);
            assert_eq!(found(by_tree), plain);
            for (name, level) in levels() {
                let mut by_scan = fresh();
                Scan::new(&points, features).search(level, &points, &queries, &mut by_scan);
                assert_eq!(found(by_scan), plain, "{name}");
            }
        }
    }
}
