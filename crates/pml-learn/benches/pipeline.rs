//! Times each stage of the main job on a generated table of numbers and categories.

use pml::frame::{Classes, FitOptions, Preprocessor};
use pml::tensor::Rng;
use pml::{Dataset, Metric, Pipeline, PipelineTrainer};
use std::fmt::Write;
use std::time::Instant;

const REPEATS: usize = 3;

fn table(rows: usize) -> String {
    let names: String = (0..16).map(|column| format!("x{column},")).collect();
    let mut text = format!("{names}kind,town,y\n");
    let mut rng = Rng::new(1);
    for _ in 0..rows {
        let x: [f64; 16] = std::array::from_fn(|_| rng.normal());
        let kind = rng.below(6);
        let town = rng.below(2000);
        let score = x[0] * x[1] + x[2].sin() + (kind % 2 + town % 3) as f64 - 1.5 + rng.normal();
        x.iter().for_each(|x| write!(text, "{x:.4},").expect("a string grows"));
        writeln!(text, "kind {kind},town {town},{}", score > 0.0).expect("a string grows");
    }
    text
}

/// Prints the best time of `work`, and returns its last result.
fn stage<R>(name: &str, mut work: impl FnMut() -> pml::Result<R>) -> pml::Result<R> {
    let mut timed = || {
        let began = Instant::now();
        work().map(|result| (began.elapsed(), result))
    };
    let (mut best, mut result) = timed()?;
    for _ in 1..REPEATS {
        let time;
        (time, result) = timed()?;
        best = best.min(time);
    }
    println!("{name:10} {:9.2} ms", best.as_secs_f64() * 1e3);
    Ok(result)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rows = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(300_000);
    let scratch = tempfile::tempdir()?;
    let file = scratch.path().join("table.csv");
    let folder = scratch.path().join("model");
    std::fs::write(&file, table(rows))?;
    println!(
        "{rows} rows, {} threads, best of {REPEATS}; fit includes transform",
        pml::threads::count()
    );

    let data = stage("read", || Dataset::from_csv(&file)?.with_label("y"))?;
    let target = Classes::fit(&data, "y")?.encode(&data, "y")?;
    stage("transform", || {
        Preprocessor::fit(&data, &data.feature_names(), &target, &FitOptions::new())
    })?;
    let trainer = PipelineTrainer::new("y").with_json(r#"{"preset": "plain", "leaves": 63}"#)?;
    let pipeline = stage("fit", || trainer.fit(&data))?;
    stage("save", || pipeline.save(&folder))?;
    let loaded = stage("load", || Pipeline::load(&folder))?;
    let predictions = stage("predict", || loaded.predict(&data))?;
    println!(
        "training log loss {:.4}",
        predictions.evaluate(&data, "y")?.score(Metric::LogLoss).unwrap_or(f64::NAN)
    );
    Ok(())
}
