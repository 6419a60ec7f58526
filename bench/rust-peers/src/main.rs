//! `rust-peers CASE FOLDER COLUMNS`: fits on the files `x` and `y` of raw `f64` in the folder, and writes
//! what it predicts for `new` to `found`. Without arguments, it lists its cases.

use linfa::prelude::*;
use ndarray::Array2;
use smartcore::algorithm::neighbour::KNNAlgorithmName;
use smartcore::ensemble::random_forest_classifier::{
    RandomForestClassifier, RandomForestClassifierParameters,
};
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::neighbors::knn_regressor::{KNNRegressor, KNNRegressorParameters};
use std::path::Path;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Scorer = Box<dyn Fn(&Array2<f64>) -> Result<Vec<f64>>>;

fn read(path: &Path) -> Result<Vec<f64>> {
    Ok(std::fs::read(path)?.as_chunks().0.iter().map(|bytes| f64::from_ne_bytes(*bytes)).collect())
}

fn dense(x: &Array2<f64>) -> Result<DenseMatrix<f64>> {
    Ok(DenseMatrix::new(x.nrows(), x.ncols(), x.t().iter().copied().collect(), true)?)
}

fn fit(case: &str, x: Array2<f64>, y: Vec<f64>) -> Result<(&'static str, Scorer)> {
    Ok(match case {
        "k-means" => {
            // One start, as scikit-learn makes.
            let model =
                linfa_clustering::KMeans::params(16).n_runs(1).fit(&DatasetBase::from(x))?;
            (
                "linfa",
                Box::new(move |new| Ok(model.predict(new).iter().map(|&at| at as f64).collect())),
            )
        }
        "pca" => {
            let model = linfa_reduction::Pca::params(10).fit(&DatasetBase::from(x))?;
            ("linfa", Box::new(move |new| Ok(model.predict(new).iter().copied().collect())))
        }
        "forest of ten trees" => {
            let classes: Vec<i32> = y.iter().map(|&class| class as i32).collect();
            let settings = RandomForestClassifierParameters::default()
                .with_n_trees(10)
                .with_min_samples_leaf(6);
            let model = RandomForestClassifier::fit(&dense(&x)?, &classes, settings)?;
            (
                "smartcore",
                Box::new(move |new| {
                    Ok(model.predict(&dense(new)?)?.into_iter().map(f64::from).collect())
                }),
            )
        }
        _ => {
            let settings = KNNRegressorParameters::default()
                .with_k(5)
                .with_algorithm(KNNAlgorithmName::CoverTree);
            let model = KNNRegressor::fit(&dense(&x)?, &y, settings)?;
            ("smartcore", Box::new(move |new| Ok(model.predict(&dense(new)?)?)))
        }
    })
}

fn main() -> Result<()> {
    let [case, folder, columns] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        println!(
            r#"{{"cases": ["k-means", "pca", "forest of ten trees", "neighbours in 4 columns"]}}"#
        );
        return Ok(());
    };
    let folder = Path::new(folder);
    let columns: usize = columns.parse()?;
    let matrix = |name: &str| -> Result<Array2<f64>> {
        let values = read(&folder.join(name))?;
        Ok(Array2::from_shape_vec((values.len() / columns, columns), values)?)
    };
    let (x, y, new) = (matrix("x")?, read(&folder.join("y"))?, matrix("new")?);

    let start = Instant::now();
    let (library, scorer) = fit(case, x, y)?;
    let fit_seconds = start.elapsed().as_secs_f64();
    let found = scorer(&new)?;
    let predict_seconds = start.elapsed().as_secs_f64() - fit_seconds;
    std::fs::write(
        folder.join("found"),
        Vec::from_iter(found.iter().flat_map(|own| own.to_ne_bytes())),
    )?;
    println!(
        r#"{{"library": "{library}", "fit_seconds": {fit_seconds}, "predict_seconds": {predict_seconds}}}"#
    );
    Ok(())
}
