//! PML's side of `bench/serving.py`: the seconds that serving a saved model takes, as JSON.
//!
//! usage: serving MODEL_FOLDER TABLE EXPLAINED_ROWS

use pml::{Dataset, Pipeline, ReadOptions, Result};
use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;

const SINGLE_ROWS: usize = 2000;

fn best_seconds<R>(repeats: usize, mut work: impl FnMut() -> Result<R>) -> Result<f64> {
    (0..repeats).try_fold(f64::INFINITY, |best, _| {
        let began = Instant::now();
        let result = work()?;
        let seconds = began.elapsed().as_secs_f64();
        black_box(result);
        Ok(best.min(seconds))
    })
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [folder, table, explained] = &words[..] else {
        return Err("run `cargo xtask bench serving`".into());
    };
    let pipeline = Pipeline::load(folder)?;
    let data = Dataset::read(&[table], &pipeline.read_options(&ReadOptions::new()))?;
    let row = |row| {
        data.frame().columns().iter().map(|column| (column.name(), column.get(row))).collect()
    };
    let rows: Vec<BTreeMap<_, _>> = (0..SINGLE_ROWS).map(row).collect();
    let mut scorer = pipeline.scorer();
    let few = data.slice(0..explained.parse()?);

    let load = best_seconds(30, || {
        let loaded = Pipeline::load(folder)?;
        Ok((loaded.scorer().predict(&rows[0])?.class(), loaded))
    })?;
    let each = best_seconds(10, || {
        rows.iter().try_for_each(|row| scorer.predict(row).map(|found| _ = black_box(found)))
    })?;
    let figures = serde_json::json!({
        "load_seconds": load,
        "row_seconds": each / SINGLE_ROWS as f64,
        "batch_seconds": best_seconds(3, || pipeline.predict(&data))?,
        "shap_seconds": best_seconds(1, || pipeline.explain(&few))?,
    });
    println!("{figures}");
    Ok(())
}
