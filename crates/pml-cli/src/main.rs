//! The `pml` command.

mod allocator;
mod cluster;
mod commands;
mod console;
mod draft;
mod model_folder;
mod output;
mod reading;
mod settings;
mod signals;
mod table;

use clap::{CommandFactory, Parser, Subcommand};
use console::Console;
use pml::{Error, ErrorKind};
use std::io;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

/// Trains boosted trees, networks and linear models on tables, and scores new rows with them.
///
/// DATA is one or more files, folders or patterns, or - for standard input: CSV, Parquet, Excel,
/// OpenDocument, JSON, Arrow or LibSVM, compressed or not.
#[derive(Parser)]
#[command(name = "pml", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The number of threads [default: PML_THREADS, or all CPUs that may be used]
    #[arg(long, global = true, value_name = "N", help_heading = "Every command")]
    threads: Option<usize>,
    /// Print no progress and no summary of training; warnings and errors still appear
    #[arg(long, global = true, help_heading = "Every command")]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Divide a table into rows to train on and rows to test on
    Split(commands::Split),
    /// Learn to predict one column from the others, and save the model
    Train(commands::Train),
    /// Search for the best settings of one kind of model, and save them with their model
    Tune(commands::Tune),
    /// Write a prediction for each row
    Predict(commands::Predict),
    /// Score a model on rows whose target is known
    Eval(commands::Eval),
    /// Score several models on the same rows, and say which is better
    Compare(commands::Compare),
    /// Say whether new rows still look like those that a model was trained on
    Drift(commands::Drift),
    /// Write what each column contributes to each row's raw score, or its top reasons
    Explain(commands::Explain),
    /// Write an HTML page of scores, curves, effects and drift
    Report(commands::Report),
    /// Describe a table, a model folder or a safetensors file
    Inspect(commands::Inspect),
    /// Turn a LightGBM, XGBoost or CatBoost model into a model folder
    Import(commands::Import),
    /// Write a model for ONNX Runtime or LightGBM
    Export(commands::Export),
    /// Print a script that makes a shell complete commands and flags
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    signals::install_handlers();
    // The Parquet decoder panics on some damaged files, and the reader turns that into an error.
    // So a panic is shown only if it gets this far.
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    let last_panic = || LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    std::panic::set_hook(Box::new(move |panic| *last_panic() = panic.to_string()));
    let Ok(outcome) = std::panic::catch_unwind(|| run(Cli::parse())) else {
        console::complain("bug in pml", &last_panic());
        return ExitCode::from(101);
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_caused_by(&error, io::ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) if is_caused_by(&error, io::ErrorKind::FileTooLarge) => {
            let advice = "raise `ulimit -f`, or write to another file system";
            console::complain("error", &format_args!("{error}; {advice}"));
            ExitCode::FAILURE
        }
        Err(error) => {
            console::complain("error", &error);
            ExitCode::from(if error.kind() == ErrorKind::Setting { 2 } else { 1 })
        }
    }
}

fn run(cli: Cli) -> pml::Result<()> {
    cli.threads.map(pml::threads::set_count).transpose()?;
    pml::threads::try_count()?;
    let console = Console::new(cli.quiet);
    match cli.command {
        Command::Train(command) => command.run(&console),
        Command::Tune(command) => command.run(&console),
        Command::Predict(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Drift(command) => command.run(),
        Command::Split(command) => command.run(&console),
        Command::Explain(command) => command.run(),
        Command::Report(command) => command.run(&console),
        Command::Inspect(command) => command.run(),
        Command::Import(command) => command.run(&console),
        Command::Export(command) => command.run(&console),
        Command::Completions { shell } => {
            // Into a buffer, because the generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "pml", &mut script);
            console::print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}

fn is_caused_by(error: &Error, kind: io::ErrorKind) -> bool {
    let causes =
        std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    causes.filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|cause| cause.kind() == kind)
}
