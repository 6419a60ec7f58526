//! Trains on a table as it came from the field: ids, dates, notes and missing values, also in the
//! target.

use pml::{PipelineSettings, PipelineTrainer};

pub(crate) fn main() -> pml::Result<()> {
    let birds = pml::Dataset::from_csv("data/penguins-raw.csv")?;
    let settings = PipelineSettings::new().with_drop(["Comments"]).with_drop_missing_target(true);
    let pipeline = PipelineTrainer::new("Body Mass (g)").with_settings(settings).fit(&birds)?;
    pipeline.summary().warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    if let Some(validation) = pipeline.summary().validation() {
        println!("model: {:.2}\nguess: {:.2}", validation.scores(), validation.constant_guess());
    }
    pipeline.save("penguins-model")?;

    let rows = pipeline.read_rows("data/penguins-raw.csv")?;
    println!("{}", pipeline.predict(&rows)?.to_frame()?.head(3));
    Ok(())
}
