//! How far a figure would move on other rows of the same source.

use super::scored::{Figures, Scored};
use crate::evaluation::class_totals;
use pml_model::Result;
use pml_model::internal::queries_of;
use pml_tensor::Rng;
use pml_tensor::internal::parallel;

/// The share of the resamples that falls outside an interval on each side.
const TAIL: f64 = 0.025;
/// A resample of a large table has about this many predictions, and its spread is scaled down to the
/// table's size: the m-out-of-n bootstrap.
const RESAMPLE_CELLS: usize = 20_000;
const MIN_RESAMPLE_ROWS: usize = 500;
const MIN_RESAMPLE_QUERIES: usize = 30;
/// A resample is large enough to expect this many rows of the rarer of two classes.
const MIN_RARE_ROWS: f64 = 50.0;
/// Fewer rows say too little of their source.
const MIN_ROWS: usize = 10;

/// The figures of some models on the same resamples.
pub(super) struct Bootstrap {
    /// For each resample, those of each model.
    resamples: Vec<Vec<Figures>>,
    /// The rows of a resample over those of the table.
    share: f64,
}

impl Bootstrap {
    /// The same rows always give the same resamples.
    pub(super) fn new(models: &[&Scored], resamples: u64) -> Result<Self> {
        let first = models[0];
        if let Some(queries) = queries_of(&first.truth.target) {
            return Self::of_queries(models, queries.iter().collect(), resamples);
        }
        let rows = first.rows();
        let size = resample_size(first);
        let mut order: Vec<usize> = (0..rows).collect();
        if first.labels.is_binary() {
            // Each resample then comes ranked already.
            order.sort_by(|&a, &b| {
                first.predicted[2 * b + 1].total_cmp(&first.predicted[2 * a + 1])
            });
        }
        let count = if rows < MIN_ROWS { 0 } else { resamples };
        let resamples = parallel::map(true, 0..count, |resample| {
            let mut rng = Rng::new(0).fork(resample);
            let mut drawn: Vec<usize> = (0..size).map(|_| rng.below(rows)).collect();
            drawn.sort_unstable();
            drawn.iter_mut().for_each(|at| *at = order[*at]);
            models.iter().map(|model| model.take(&drawn)?.figures()).collect()
        });
        Ok(Self {
            resamples: resamples.into_iter().collect::<Result<_>>()?,
            share: size as f64 / rows as f64,
        })
    }

    /// Resamples whole `queries`. One that is drawn again gets more weight.
    fn of_queries(models: &[&Scored], queries: Vec<&[usize]>, resamples: u64) -> Result<Self> {
        let size = (queries.len() * RESAMPLE_CELLS / models[0].rows())
            .max(MIN_RESAMPLE_QUERIES)
            .min(queries.len());
        let count = if queries.len() < MIN_ROWS { 0 } else { resamples };
        let resamples = parallel::map(true, 0..count, |resample| {
            let mut rng = Rng::new(0).fork(resample);
            let mut drawn: Vec<usize> = (0..size).map(|_| rng.below(queries.len())).collect();
            drawn.sort_unstable();
            let runs = drawn.chunk_by(|a, b| a == b);
            let (rows, draws): (Vec<usize>, Vec<f64>) = runs
                .flat_map(|run| queries[run[0]].iter().map(|&row| (row, run.len() as f64)))
                .unzip();
            let figures = |model: &&Scored| {
                let mut own = model.take(&rows)?;
                let weights = own.truth.weights.get_or_insert_with(|| vec![1.0; rows.len()]);
                weights.iter_mut().zip(&draws).for_each(|(weight, draws)| *weight *= draws);
                own.figures()
            };
            models.iter().map(figures).collect()
        });
        Ok(Self {
            resamples: resamples.into_iter().collect::<Result<_>>()?,
            share: size as f64 / queries.len() as f64,
        })
    }

    /// The 95% interval of a `statistic` that was `estimate` on all rows. There is none if a tenth of
    /// the resamples lack it.
    pub(super) fn interval(
        &self,
        estimate: f64,
        statistic: impl Fn(&[Figures]) -> Option<f64>,
    ) -> Option<(f64, f64)> {
        let mut values: Vec<f64> = self.resamples.iter().filter_map(|own| statistic(own)).collect();
        if values.len() * 10 <= self.resamples.len() * 9 {
            return None;
        }
        values.sort_by(f64::total_cmp);
        let quantile = |level: f64| values[(level * (values.len() - 1) as f64).round() as usize];
        let bound = |level: f64| match self.share < 1.0 {
            true => estimate + (quantile(level) - quantile(0.5)) * self.share.sqrt(),
            false => quantile(level),
        };
        Some((
            bound(TAIL).max(quantile(0.0)).min(estimate),
            bound(1.0 - TAIL).min(quantile(1.0)).max(estimate),
        ))
    }
}

fn resample_size(scored: &Scored) -> usize {
    let mut size = (RESAMPLE_CELLS / scored.labels.width()).max(MIN_RESAMPLE_ROWS);
    if scored.labels.is_binary() {
        let rare =
            class_totals(&scored.truth.target, None).into_iter().fold(f64::INFINITY, f64::min);
        if rare > 0.0 {
            size = size.max((scored.rows() as f64 * MIN_RARE_ROWS / rare) as usize);
        }
    }
    size.min(scored.rows())
}
