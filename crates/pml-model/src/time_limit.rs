//! The time that one fit may take.

use std::time::Instant;

/// A number of seconds from when it was started. The default is no limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct TimeLimit(Option<(Instant, f64)>);

impl TimeLimit {
    /// A limit of `seconds` from now, if there are any.
    pub fn start(seconds: Option<f64>) -> Self {
        Self(seconds.map(|seconds| (Instant::now(), seconds)))
    }

    /// The share of it that has passed, up to 1.
    pub fn used(self) -> f64 {
        let Some((began, seconds)) = self.0 else { return 0.0 };
        let elapsed = began.elapsed().as_secs_f64();
        if elapsed < seconds { elapsed / seconds } else { 1.0 }
    }

    /// Whether the fit should stop and keep what it has.
    pub fn is_reached(self) -> bool {
        self.used() == 1.0
    }
}
