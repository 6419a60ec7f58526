//! Training on a thread of its own, which the caller follows step by step.
//!
//! The library never calls back. In PHP, a callback that throws, exits or times out would jump
//! over Rust's frames.

mod layer_requests;
mod start;
mod steps;

pub use start::*;

use crate::state::{PmlState, state_of};
use crate::status::{
    Failure, Outcome, PmlStatus, call, free, non_null, return_handle, return_optional,
};
use crate::{PmlBuffer, PmlGbdt, PmlNetwork, PmlPipeline};
use pml::model::Progress;
use pml::{Control, Error, ErrorKind, Monitor};
use std::any::Any;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::thread::JoinHandle;
use steps::{Report, Step, Steps};

/// That of a main thread, on which the same training runs otherwise.
const STACK_BYTES: usize = 8 << 20;

type Product = Box<dyn Any + Send>;

/// Training that runs on a thread of its own. Follow it with pml_job_next, and then take its result.
/// Freeing it cancels it.
pub struct PmlJob {
    /// Closing it makes the next report cancel.
    steps: Arc<Steps>,
    current: Option<Step>,
    thread: Option<JoinHandle<Outcome<Product>>>,
    product: Option<Product>,
    /// A forked child has the handle, but not the thread.
    process: u32,
}

impl PmlJob {
    fn start<T: Any + Send>(
        work: impl FnOnce(Arc<Steps>) -> Outcome<T> + Send + 'static,
    ) -> Outcome<Self> {
        let steps = Arc::new(Steps::default());
        let shared = steps.clone();
        let run = move || {
            let ended = catch_unwind(AssertUnwindSafe(|| work(shared.clone())));
            shared.close();
            Ok(Box::new(ended.unwrap_or_else(|panic| resume_unwind(panic))?) as Product)
        };
        let builder = std::thread::Builder::new().name("pml-job".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn(run).map_err(|cause| {
            Error::new(ErrorKind::Limit, format!("cannot start a thread for the job: {cause}"))
        })?;
        let process = std::process::id();
        Ok(Self { steps, current: None, thread: Some(thread), product: None, process })
    }

    /// Waits for the next step, and says whether there was one.
    fn advance(&mut self) -> Outcome<bool> {
        if self.process != std::process::id() {
            return Err(Failure::argument(
                "the job runs in the process that this one was forked from",
            ));
        }
        // An unanswered request is let go first, or both sides would wait.
        self.current = None;
        self.current = self.steps.pop();
        if self.current.is_none()
            && let Some(thread) = self.thread.take()
        {
            let outcome = thread.join().unwrap_or_else(|panic| resume_unwind(panic));
            self.product = Some(outcome?);
        }
        Ok(self.current.is_some())
    }
}

impl Drop for PmlJob {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            return std::mem::forget((self.current.take(), self.thread.take()));
        }
        self.steps.close();
        // Letting go of the requests ends their wait for an answer.
        self.current = None;
        while self.steps.pop().is_some() {}
        if let Some(thread) = self.thread.take() {
            // Nobody is left to be told how it ended.
            let _ = thread.join();
        }
    }
}

/// Queues each report, so that a slow caller holds up no thread.
fn monitor(steps: Arc<Steps>) -> Monitor {
    Monitor::new(move |progress: &Progress<'_>| {
        let report = Report {
            stage: CString::new(progress.stage()).unwrap_or_default(),
            done: progress.done(),
            total: progress.total(),
            score: progress.score().unwrap_or(f64::NAN),
        };
        if steps.push(Step::Progress(report)) { Control::Continue } else { Control::Cancel }
    })
}

fn take_product<T: Any>(job: Option<&mut PmlJob>) -> Outcome<T> {
    let product = non_null(job, "job")?.product.take_if(|product| product.is::<T>());
    let product = product.and_then(|product| product.downcast().ok());
    let lacking = "the job has no such result: it still runs, has failed, or makes something else";
    product.map(|product| *product).ok_or_else(|| Failure::argument(lacking))
}

/// Waits for the job's next step. At its end `is_running` turns false, and the status is the job's.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_next(
    job: Option<&mut PmlJob>,
    is_running: Option<&mut bool>,
) -> PmlStatus {
    call(|| {
        let is_running = non_null(is_running, "is_running")?;
        *is_running = false;
        *is_running = non_null(job, "job")?.advance()?;
        Ok(())
    })
}

/// What that step reports: `done` of at most `total` rounds or epochs, and the validation `score` or
/// NaN. `stage` is in words for a person, and lasts until the next step. Any of them may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_progress(
    job: Option<&PmlJob>,
    stage: Option<&mut *const c_char>,
    done: Option<&mut usize>,
    total: Option<&mut usize>,
    score: Option<&mut f64>,
) -> PmlStatus {
    fn give<T>(out: Option<&mut T>, value: T) {
        if let Some(out) = out {
            *out = value;
        }
    }
    call(|| {
        let Some(Step::Progress(report)) = &non_null(job, "job")?.current else {
            return Err(Failure::argument("the job's step is no report of progress"));
        };
        give(stage, report.stage.as_ptr());
        give(done, report.done);
        give(total, report.total);
        give(score, report.score);
        Ok(())
    })
}

/// What that step asks of a foreign layer, or NULL if it reports progress. docs/c.md has the forms.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_request(
    job: Option<&PmlJob>,
    out: Option<&mut *mut PmlState>,
) -> PmlStatus {
    return_optional(out, || match &non_null(job, "job")?.current {
        Some(Step::Request { question, .. }) => Ok(Some(PmlState(question.clone()))),
        _ => Ok(None),
    })
}

/// Answers that request.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_reply(job: Option<&PmlJob>, answer: Option<&PmlState>) -> PmlStatus {
    call(|| {
        let Some(Step::Request { reply, .. }) = &non_null(job, "job")?.current else {
            return Err(Failure::argument("the job's step is no request"));
        };
        let answered = |_| Failure::argument("the request has been answered");
        reply.send(state_of(answer)?.clone()).map_err(answered)
    })
}

/// Takes the result of pml_job_fit_pipeline.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_pipeline(
    job: Option<&mut PmlJob>,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || take_product(job))
}

/// Takes the result of pml_job_cross_validate.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_scores(
    job: Option<&mut PmlJob>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || take_product(job))
}

/// Takes the result of pml_job_fit_gbdt.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_gbdt(
    job: Option<&mut PmlJob>,
    out: Option<&mut *mut PmlGbdt>,
) -> PmlStatus {
    return_handle(out, || take_product(job))
}

/// Takes the result of pml_job_fit_network.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_network(
    job: Option<&mut PmlJob>,
    out: Option<&mut *mut PmlNetwork>,
) -> PmlStatus {
    return_handle(out, || take_product(job))
}

/// Frees a job. One that still runs is cancelled, which waits for its current round or epoch.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_free(job: Option<Box<PmlJob>>) -> PmlStatus {
    free(job)
}
