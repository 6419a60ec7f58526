//! PML's side of `bench/linear.py`: the time and the coefficients of one fit, as JSON.
//!
//! usage: linear FOLDER COLUMNS CLASSES SETTINGS
//!
//! The folder has `y` and `values` as raw `f64`. Sparse rows have `offsets` and `indices` as `f64`
//! too; dense values lie column by column. A regressor has 0 classes.

use pml_classic::{LinearModel, LinearSettings, Samples, SparseMatrix, Target, TrainingData};
use pml_tensor::Tensor;
use std::path::Path;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn read<T>(path: &Path, convert: impl Fn(f64) -> T) -> Result<Vec<T>> {
    Ok(std::fs::read(path)?
        .as_chunks::<8>()
        .0
        .iter()
        .map(|&bytes| convert(f64::from_le_bytes(bytes)))
        .collect())
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [folder, columns, classes, settings] = &words[..] else {
        return Err("run `cargo xtask bench linear`".into());
    };
    let folder = Path::new(folder);
    let columns = columns.parse()?;
    let settings: LinearSettings = serde_json::from_str(settings)?;
    let target = match classes.parse()? {
        0 => Target::numbers(read(&folder.join("y"), |y| y)?)?,
        count => Target::classes(&read(&folder.join("y"), |y| y as u32)?, count)?,
    };
    let values = read(&folder.join("values"), |value| value)?;
    let began;
    let samples = if folder.join("offsets").exists() {
        let offsets = read(&folder.join("offsets"), |offset| offset as usize)?;
        let indices = read(&folder.join("indices"), |index| index as u32)?;
        began = Instant::now();
        Samples::from_sparse(SparseMatrix::from_csr(columns, &offsets, &indices, &values)?)?
    } else {
        let by_column = values
            .chunks(values.len() / columns)
            .map(|column| Tensor::from(column.to_vec()))
            .collect();
        began = Instant::now();
        Samples::from_columns(by_column)?
    };
    let model = LinearModel::fit(&TrainingData::new(samples, target)?, &settings)?;
    let seconds = began.elapsed().as_secs_f64();
    let coefficients: Vec<_> =
        (0..model.intercepts().len()).map(|output| model.coefficients(output)).collect();
    println!(
        "{}",
        serde_json::json!({ "fit_seconds": seconds, "coefficients": coefficients, "intercepts": model.intercepts() })
    );
    Ok(())
}
