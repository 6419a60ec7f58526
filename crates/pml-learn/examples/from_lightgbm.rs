//! Turns the file that LightGBM's `save_model` wrote into a PML model, and scores a raw row with it.

use pml::{ImportOptions, Pipeline};

pub(crate) fn main() -> pml::Result<()> {
    let file = "crates/pml-gbdt/tests/fixtures/lightgbm-binary.txt";
    let imported = Pipeline::import(file, &ImportOptions::new())?;
    imported.summary().warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    imported.save("imported-model")?;

    let mut scorer = Pipeline::load("imported-model")?.scorer();
    let row = serde_json::json!({
        "plain": -0.112, "gappy": null, "sparse": 2.272, "town": "town 6", "store": 35,
    });
    println!("probability {:.6}", scorer.predict(&row)?.probabilities()[1]);
    Ok(())
}
