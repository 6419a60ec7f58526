//! Tables for machine learning: files in, fitted preprocessing, numbers out.
//!
//! A [`Dataset`] is read from CSV, Parquet or other files. A [`Preprocessor`] gives each of its columns a
//! [`Role`], fits the [`transform`]ers for it, and from then on turns tables, [`Batches`] or single
//! rows into the same features.
//!
//! ```
//! use pml_frame::{Dataset, FitOptions, Preprocessor, ReadOptions};
//!
//! let csv = "city;rain;crop\nOslo;763,5;2\nLima;6,4;0,5\nOslo;801;2,5\n";
//! let data = Dataset::from_bytes(csv, &ReadOptions::new())?.with_label("crop")?;
//! let target = data.regression_target("crop")?;
//! let fitted = Preprocessor::fit(&data, &data.feature_names(), &target, &FitOptions::new())?;
//! assert_eq!(fitted.samples().features(), 2);
//!
//! let row = std::collections::BTreeMap::from([("city", "Lima"), ("rain", "7.5")]);
//! let mut scratch = pml_frame::RowScratch::new();
//! assert_eq!(fitted.preprocessor().transform_row(&row, &mut scratch)?, [0.0, 7.5]);
//! # Ok::<(), pml_frame::Error>(())
//! ```

#![warn(clippy::missing_errors_doc)]

mod arena;
pub mod arrow60;
mod calendar;
mod column;
mod csv;
mod dataset;
mod folds;
mod frame;
mod io;
pub mod limits;
mod moments;
mod names;
mod notes;
mod parse;
mod preprocess;
mod read;
mod scan;
mod serde_row;
mod steps;
mod time_zone;
pub mod transform;
mod value;
mod vocabulary;
mod write;

pub use column::Column;
pub use dataset::{Classes, Dataset, Split, SplitBy, Tensors};
pub use frame::{ColumnSummary, DataFrame, SortKey};
pub use io::ReadOptions;
pub use notes::{Note, ReadReport};
pub use parse::date::DateOrder;
pub use pml_model::{Samples, SparseMatrix, Target};
pub use pml_tensor::{Error, ErrorKind, Result, Tensor};
pub use preprocess::{
    Feature, Field, FitOptions, Fitted, ImportedColumn, Precision, Preprocessor, Recipe, Role,
    RowScratch, Tolerated, Transformed,
};
pub use read::{Batches, FileSplit, SplitSummary};
pub use value::{ColumnType, Value};
#[cfg(feature = "parquet")]
pub use write::ParquetWriter;
pub use write::{CsvWriter, TableWriter};

/// Shared with the other PML crates. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::dataset::{
        copies, labelled_rows, look_alike_warning, missing_target_error, with_copies,
        with_row_numbers, without_cells,
    };
    pub use crate::io::options::{with_chunk_bytes, with_optional_column};
    pub use crate::preprocess::{
        BLOCKS, EncodedRows, LevelCounter, StreamedPreprocessor, row_hashes,
    };
    pub use crate::preprocess::{
        Cells, EqualRows, cells_of, check_no_missing_keys, level_names, merge, narrowed, splice,
        telling_words, transform_unrounded, with_deferred_rounding, with_numeric_labels,
        with_roles_of, with_text_transformer, without_columns, without_target,
    };
    pub use crate::preprocess::{had_gaps, has_sparse_columns, has_target_means, uses_target};
    pub use crate::read::{RowIndex, regular_files};
    pub use crate::scan::{Parts, Survey, TableSource};
    pub use crate::transform::by_name::{AnyTransformer, transformers_from_json};
    pub use crate::transform::encoded_classes;
    pub use crate::transform::scale::SMOOTH_LIMIT;
    pub use crate::transform::text_score::{L2, LinearFit, TextScore};
    pub use crate::write::{save_frames, written_ending};
}
