//! `pml_learn._native`, which the Python files of the package wrap. Settings and reports cross as JSON.

mod assess;
mod cell;
mod collective;
mod column;
mod error;
mod job;
mod model;
mod objective;
mod score;
mod source;
mod train;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::assess::{compare, drift, evaluate, inspect, report, split};
    #[pymodule_export]
    use super::column::PyColumn;
    #[pymodule_export]
    use super::job::set_threads;
    #[pymodule_export]
    use super::model::Model;
    #[pymodule_export]
    use super::score::{Scored, explain, predict, predict_rows, score_files};
    #[pymodule_export]
    use super::train::{cross_validate, train, train_parts, tune};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
