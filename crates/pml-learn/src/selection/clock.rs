//! The time and the progress of a search.

use pml_model::{Control, Monitor, Progress};
use std::time::Instant;

const STAGE: &str = "searching";

#[derive(Clone, Copy)]
pub(crate) struct Clock {
    began: Instant,
    budget: Option<f64>,
}

impl Clock {
    pub(crate) fn start(budget: Option<f64>) -> Self {
        Self { began: Instant::now(), budget }
    }

    pub(super) fn budget(self) -> Option<f64> {
        self.budget
    }

    pub(super) fn elapsed(self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    /// The seconds until this `share` of the budget is spent, which may be below 0.
    pub(crate) fn until(self, share: f64) -> Option<f64> {
        self.budget.map(|budget| share * budget - self.elapsed())
    }

    /// A monitor for single fits that tells `outer` the share of the budget, or else of the `candidates`,
    /// that is done. It cancels a fit that runs past the `deadline`, a share of the budget.
    pub(super) fn monitor(
        self,
        outer: &Monitor,
        candidates: [usize; 2],
        deadline: Option<f64>,
    ) -> Monitor {
        let outer = outer.clone();
        Monitor::new(move |_| {
            let percent =
                |budget: f64| [((100.0 * self.elapsed() / budget) as usize).min(100), 100];
            let [done, total] = self.budget.map_or(candidates, percent);
            let is_cancelled = outer.report(&Progress::new(STAGE, done, total)).is_err();
            if is_cancelled || self.is_past(deadline) { Control::Cancel } else { Control::Continue }
        })
    }

    pub(super) fn is_past(self, deadline: Option<f64>) -> bool {
        deadline.and_then(|share| self.until(share)).is_some_and(|seconds| seconds < 0.0)
    }
}
