//! PML's side of the case `sparse` of `bench/corners.py`: boosting on a sparse matrix, as JSON.
//!
//! usage: sparse FOLDER COLUMNS ROUNDS
//!
//! The folder has `offsets` (u64), `indices` (u32), `values` (f32) and `y` (u32) as raw numbers, for
//! each of `train.` and `test.`.

use pml_gbdt::{GbdtSettings, GbdtTrainer, Metric, Samples, SparseMatrix, Target, TrainingData};
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn read<T: bytemuck::Pod>(prefix: &str, name: &str) -> Result<Vec<T>> {
    let bytes = std::fs::read(format!("{prefix}.{name}"))?;
    Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
}

/// The rows, and the seconds that it takes to make them of compressed rows in memory.
fn load(prefix: &str, columns: usize) -> Result<(TrainingData, f64)> {
    let offsets = read(prefix, "offsets")?;
    let indices = read(prefix, "indices")?;
    let values: Vec<f32> = read(prefix, "values")?;
    let target = Target::classes(&read(prefix, "y")?, 2)?;
    let began = Instant::now();
    let samples =
        Samples::from_sparse(SparseMatrix::from_csr(columns, &offsets, &indices, &values)?)?;
    Ok((TrainingData::new(samples, target)?, began.elapsed().as_secs_f64()))
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [folder, columns, rounds] = &words[..] else {
        return Err("run `cargo xtask bench corners sparse`".into());
    };
    let (training, conversion) = load(&format!("{folder}/train"), columns.parse()?)?;
    let settings = GbdtSettings::new().with_rounds(rounds.parse()?).with_leaves(63);
    let began = Instant::now();
    let forest = GbdtTrainer::new(settings).fit_owned(training)?;
    let fit_seconds = conversion + began.elapsed().as_secs_f64();

    let (test, conversion) = load(&format!("{folder}/test"), columns.parse()?)?;
    let began = Instant::now();
    let predicted = forest.predict(test.samples())?.to_vec::<f64>()?;
    let figures = serde_json::json!({
        "fit_seconds": fit_seconds,
        "predict_seconds": conversion + began.elapsed().as_secs_f64(),
        "loss": Metric::LogLoss.score(test.target(), &predicted, None)?,
    });
    println!("{figures}");
    Ok(())
}
