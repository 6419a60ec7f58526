//! `pml compare`.

use super::labeled_input::LabeledInput;
use crate::console::{print, warn};
use crate::table::Table;
use pml::internal::compared_read_options;
use pml::internal::text::{figure, number, printable};
use pml::{ComparedModel, Comparison, Pipeline, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Compare {
    /// The model folders; each is measured against the first
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// Rows that none of them was trained on, with their target
    #[arg(long, required = true, num_args = 1..)]
    data: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: LabeledInput,
}

impl Compare {
    pub(crate) fn run(&self) -> Result<()> {
        let names: Vec<String> =
            self.models.iter().map(|path| path.display().to_string()).collect();
        let pipelines = self
            .models
            .iter()
            .map(|folder| self.input.apply(Pipeline::load(folder)?))
            .collect::<Result<Vec<_>>>()?;
        let models: Vec<_> = names.iter().map(String::as_str).zip(&pipelines).collect();
        let trained = pipelines.iter().find(|own| own.target().is_some());
        let target = self.input.target(trained.unwrap_or(&pipelines[0]))?;
        let options = compared_read_options(
            &models,
            &self.input.reading.options()?,
            target,
            self.input.weight.as_deref(),
        )?;
        let comparison = Comparison::new(&models, &self.input.read(&self.data, &options, target)?)?;
        warn(comparison.warnings());
        if self.json {
            return print(comparison.to_json());
        }
        let verdict: Vec<String> = comparison.verdict().lines().map(printable).collect();
        print(format_args!(
            "{}\n\n{}\n\n{}",
            side_by_side(comparison.models()),
            differences(&comparison),
            verdict.join("\n")
        ))
    }
}

fn side_by_side(models: &[ComparedModel]) -> Table {
    let mut table = Table::default();
    let mut row = |heading: &str, cell: &dyn Fn(&ComparedModel) -> String| {
        table.row([heading.to_owned()].into_iter().chain(models.iter().map(cell)));
    };
    row("model", &|model| model.name.clone());
    for (at, shared) in models[0].figures.iter().enumerate() {
        row(shared.name, &|model| figure(shared.name, model.figures[at].value));
    }
    row("size", &|model| format!("{} kB", model.bytes.div_ceil(1000)));
    row("scoring time", &|model| format!("{} ms", number(model.predict_seconds * 1000.0)));
    table
}

fn differences(comparison: &Comparison) -> Table {
    let mut table = Table::default();
    table.row(["model", "score", "less the first's", "95% interval", "so it is"]);
    for own in comparison.differences() {
        let shown = |value| figure(own.metric, value);
        let interval = own
            .low
            .zip(own.high)
            .map_or("-".into(), |(low, high)| format!("{} to {}", shown(low), shown(high)));
        let verdict = match own.is_better() {
            Some(true) => "better",
            Some(false) => "worse",
            None => "unclear",
        };
        table.row([&own.model, own.metric, &shown(own.difference), &interval, verdict]);
    }
    table
}
