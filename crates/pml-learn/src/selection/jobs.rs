//! Fitting candidates side by side, with their progress reported as one count.

use crate::families::{FitContext, FitData, ModelFamily, Phase};
use crate::task::in_source_rows;
use pml_model::{Control, Monitor, Progress, Result};
use pml_tensor::internal::parallel;
use pml_tensor::threads;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Rows to fit on.
pub(super) struct FitSet<'a> {
    pub(super) data: FitData<'a>,
    /// The table's row for each training row; empty if they are the whole table.
    pub(super) source_rows: &'a [usize],
}

/// The fits of one phase.
pub(super) struct Jobs<'a, F: ModelFamily> {
    family: &'a F,
    candidates: &'a [F::Candidate],
    context: FitContext,
    steps_done: Arc<AtomicUsize>,
}

impl<'a, F: ModelFamily> Jobs<'a, F> {
    /// Each of the `candidates` will be fitted `repeats` times.
    pub(super) fn new(
        family: &'a F,
        candidates: &'a [F::Candidate],
        repeats: usize,
        phase: Phase,
        outer: &Monitor,
    ) -> Self {
        let job_count = candidates.len() * repeats;
        let steps = candidates.iter().map(|candidate| family.max_steps(candidate));
        let total_steps = steps.fold(0, usize::saturating_add).saturating_mul(repeats);
        let shows_scores = job_count == 1 || F::INFO.has_alike_scores;
        let stage = family.stage(phase);
        let steps_done = Arc::new(AtomicUsize::new(0));

        let counter = Arc::clone(&steps_done);
        let outer = outer.clone();
        let monitor = Monitor::new(move |own| {
            let done = 1 + counter.fetch_add(1, Ordering::Relaxed);
            let score = own.score().filter(|_| shows_scores);
            match outer.report(&Progress::new(stage, done, total_steps).with_score(score)) {
                Ok(()) => Control::Continue,
                Err(_) => Control::Cancel,
            }
        });
        let threads_are_busy = job_count >= 2 * threads::count();
        Self {
            family,
            candidates,
            context: FitContext { phase, monitor, threads_are_busy, time_limit: None },
            steps_done,
        }
    }

    /// Fits each candidate on each set. The first candidate's models come first, in order of set.
    pub(super) fn fit_on_all(&self, mut sets: Vec<FitSet<'_>>) -> Result<Vec<F::Model>> {
        if let Some(set) = sets.pop_if(|set| set.data.all_rows.is_some()) {
            return self.fit_in_turn(set.data);
        }
        if let [candidate] = self.candidates {
            return try_map(sets, |set| self.fit_once(candidate, set));
        }
        let source_rows: Vec<&[usize]> = sets.iter().map(|set| set.source_rows).collect();
        let datasets = try_map(sets, |set| {
            self.family.dataset(set.data).map_err(|error| in_source_rows(error, set.source_rows))
        })?;
        try_map(0..self.candidates.len() * datasets.len(), |job| {
            let candidate = &self.candidates[job / datasets.len()];
            let set = job % datasets.len();
            let fitted = self.family.fit(candidate, &datasets[set], &self.context);
            self.finish(candidate, fitted, source_rows[set])
        })
    }

    /// A large table has one set, which keeps all threads busy. Its candidates go one by one, so that
    /// they need the memory of one, and all ranks are at the same.
    fn fit_in_turn(&self, data: FitData<'_>) -> Result<Vec<F::Model>> {
        let dataset = self.family.dataset(data)?;
        let monitor = self.context.monitor.clone();
        let context = FitContext { monitor, threads_are_busy: false, ..self.context };
        let fit =
            |candidate| self.finish(candidate, self.family.fit(candidate, &dataset, &context), &[]);
        self.candidates.iter().map(fit).collect()
    }

    /// Fits each candidate on a set of its own, which `set_of` makes when its turn comes.
    pub(super) fn fit_on_own<'s>(
        &self,
        set_of: impl Fn(usize) -> Result<FitSet<'s>> + Sync,
    ) -> Result<Vec<F::Model>> {
        try_map(0..self.candidates.len(), |at| self.fit_once(&self.candidates[at], set_of(at)?))
    }

    fn fit_once(&self, candidate: &F::Candidate, set: FitSet<'_>) -> Result<F::Model> {
        let fitted = self.family.fit_once(candidate, set.data, &self.context);
        self.finish(candidate, fitted, set.source_rows)
    }

    fn finish(
        &self,
        candidate: &F::Candidate,
        fitted: Result<F::Model>,
        source_rows: &[usize],
    ) -> Result<F::Model> {
        let model = fitted.map_err(|error| in_source_rows(error, source_rows))?;
        self.steps_done.fetch_add(self.family.skipped_steps(candidate, &model), Ordering::Relaxed);
        Ok(model)
    }
}

/// Works on `items` in parallel, and fails with the first error in their order.
pub(super) fn try_map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    parallel::map(true, items, work).into_iter().collect()
}
