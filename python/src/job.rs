//! Running the library without the GIL.

use crate::error::{exception, warn};
use pml::{Control, Monitor, Result, threads};
use pyo3::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::Duration;

/// How often the calling thread looks for signals and passes events on.
const POLL: Duration = Duration::from_millis(50);
/// Cancelled work that is in a longer step than this is left to end it in the background.
const PATIENCE: Duration = Duration::from_millis(500);
const STACK_BYTES: usize = 8 << 20;

/// Sets the number of threads for the process.
#[pyfunction]
pub(crate) fn set_threads(count: usize) -> PyResult<()> {
    threads::set_count(count).map_err(exception)
}

enum Event {
    Progress {
        stage: String,
        done: usize,
        total: usize,
        score: Option<f64>,
    },
    Trial(String),
    Warning(String),
    /// A function of the user's raised this.
    Raised(PyErr),
}

/// How work on any thread reaches the Python thread that waits for it.
#[derive(Clone)]
pub(crate) struct Job {
    events: Sender<Event>,
    is_cancelled: Arc<AtomicBool>,
}

impl Job {
    pub(crate) fn monitor(&self) -> Monitor {
        let job = self.clone();
        Monitor::new(move |progress| {
            let stage = progress.stage().into();
            let (done, total) = (progress.done(), progress.total());
            job.send(Event::Progress { stage, done, total, score: progress.score() });
            if job.is_cancelled.load(Ordering::Relaxed) {
                Control::Cancel
            } else {
                Control::Continue
            }
        })
    }

    pub(crate) fn trial(&self, json: String) {
        self.send(Event::Trial(json));
    }

    pub(crate) fn warn(&self, warnings: impl IntoIterator<Item: ToString>) {
        warnings.into_iter().for_each(|warning| self.send(Event::Warning(warning.to_string())));
    }

    /// Ends the job with `raised`, in place of the error that follows from it.
    pub(crate) fn fail(&self, raised: PyErr) {
        self.is_cancelled.store(true, Ordering::Relaxed);
        self.send(Event::Raised(raised));
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.is_cancelled.load(Ordering::Relaxed) {
            true => Err(pml::Error::new(pml::ErrorKind::Cancelled, "cancelled")),
            false => Ok(()),
        }
    }

    fn send(&self, event: Event) {
        // Nobody listens to work that was cancelled.
        let _ = self.events.send(event);
    }
}

/// Runs `work` on this thread, with a pool of its own if there is a count of `threads`.
pub(crate) fn detached<T: Send>(
    py: Python<'_>,
    threads: Option<usize>,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| with_threads(threads, work)).map_err(exception)
}

fn with_threads<T: Send>(
    count: Option<usize>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    match count {
        Some(count) => threads::with_count(count, work)?,
        None => work(),
    }
}

/// Runs `work` on another thread. This one handles signals meanwhile, and gives the events to
/// `observer`, so that they show in the right notebook cell. The first exception cancels the work.
pub(crate) fn watched<T: Send + 'static>(
    py: Python<'_>,
    threads: Option<usize>,
    observer: Option<&Py<PyAny>>,
    work: impl FnOnce(&Job) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (events, received) = channel();
    let is_cancelled = Arc::new(AtomicBool::new(false));
    let job = Job { events, is_cancelled: is_cancelled.clone() };
    let (finish, mut finished) = channel();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        // Dropping it wakes the caller, also after a panic.
        let _finish: Sender<()> = finish;
        with_threads(threads, || work(&job))
    })?;
    let mut ends_within = |time| {
        let finished = &mut finished;
        py.detach(move || finished.recv_timeout(time) == Err(RecvTimeoutError::Disconnected))
    };
    loop {
        let has_ended = ends_within(POLL);
        let delivered = py
            .check_signals()
            .and_then(|()| received.try_iter().try_for_each(|event| deliver(py, observer, event)));
        if let Err(raised) = delivered {
            is_cancelled.store(true, Ordering::Relaxed);
            ends_within(PATIENCE);
            return Err(raised);
        }
        if has_ended {
            let result = py.detach(|| worker.join());
            return result
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                .map_err(exception);
        }
    }
}

fn deliver(py: Python<'_>, observer: Option<&Py<PyAny>>, event: Event) -> PyResult<()> {
    match (event, observer) {
        (Event::Raised(raised), _) => Err(raised),
        (Event::Warning(warning), _) => warn(py, [warning]),
        (Event::Progress { stage, done, total, score }, Some(observer)) => {
            observer.call_method1(py, "progress", (stage, done, total, score)).map(drop)
        }
        (Event::Trial(json), Some(observer)) => {
            observer.call_method1(py, "trial", (json,)).map(drop)
        }
        (_, None) => Ok(()),
    }
}
