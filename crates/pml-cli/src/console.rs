//! Results to standard output; progress, warnings and errors to standard error.

use indicatif::{ProgressBar, ProgressStyle};
use pml::internal::text::{number, printable};
use pml::model::{Control, Monitor};
use pml::{Error, Result};
use std::fmt::Display;
use std::io::{IsTerminal, Write};

/// What `--quiet` silences.
pub(crate) struct Console {
    quiet: bool,
}

impl Console {
    pub(crate) fn new(quiet: bool) -> Self {
        Self { quiet }
    }

    pub(crate) fn summarise(&self, text: impl Display) -> Result<()> {
        if self.quiet { Ok(()) } else { print(text) }
    }

    /// Runs `work` with a monitor that draws a progress bar, if standard error is a terminal.
    pub(crate) fn with_progress<R>(&self, work: impl FnOnce(Monitor) -> R) -> R {
        if self.quiet || !std::io::stderr().is_terminal() {
            return work(Monitor::default());
        }
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} {msg} {elapsed}");
        let bar = ProgressBar::no_length()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let shown = bar.clone();
        let result = work(Monitor::new(move |progress| {
            shown.set_prefix(progress.stage().to_owned());
            shown.set_length(progress.total() as u64);
            shown.set_message(progress.score().map_or_else(String::new, number));
            shown.set_position(progress.done() as u64);
            Control::Continue
        }));
        bar.finish_and_clear();
        result
    }
}

pub(crate) fn print(text: impl Display) -> Result<()> {
    writeln!(std::io::stdout().lock(), "{text}")
        .map_err(|cause| Error::io("write", "standard output", cause))
}

pub(crate) fn warn(warnings: impl IntoIterator<Item: Display>) {
    warnings.into_iter().for_each(|warning| complain("warning", &warning));
}

pub(crate) fn complain(level: &str, message: &dyn Display) {
    // With standard error closed, there is nowhere left to say so.
    let _ = writeln!(std::io::stderr().lock(), "{level}: {}", printable(&message.to_string()));
}
