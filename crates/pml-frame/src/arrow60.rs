//! Frames to and from Arrow 60, and through the C stream interface any other version or language.
//!
//! Both directions share the buffers. The exceptions are whole decimals and `u64` values beyond
//! `i64` on the way in, and columns that are views of a tensor on the way out.
//!
//! ```
//! use pml_frame::{Column, DataFrame, arrow60};
//!
//! let frame = DataFrame::new(vec![Column::floats("x", [1.0, 2.0])])?;
//! let batch = arrow60::to_batch(&frame)?;
//! assert_eq!(arrow60::from_batch(&batch)?, frame);
//! # Ok::<(), pml_frame::Error>(())
//! ```

use crate::column::arrow_error;
use crate::{Column, DataFrame, Result};
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{RecordBatchIterator, RecordBatchOptions, RecordBatchReader};
use arrow_schema::{Field, Schema};
use pml_tensor::internal::parallel;
use std::sync::Arc;

pub use arrow_array::ffi_stream::FFI_ArrowArrayStream;
pub use arrow_array::{ArrayRef, RecordBatch};

/// A column over `array`. A nested type gives a column that fails only when it is used.
///
/// # Errors
/// If a value cannot be held, such as a time that is out of range.
pub fn from_array(name: &str, array: ArrayRef) -> Result<Column> {
    Column::from_array(name, array)
}

/// The column's array. Text that PML read or built is a dictionary with `i32` keys.
pub fn to_array(column: &Column) -> ArrayRef {
    column.to_array()
}

/// A frame over the arrays of `batch`.
///
/// # Errors
/// If two columns share a name.
pub fn from_batch(batch: &RecordBatch) -> Result<DataFrame> {
    let arrays = batch.schema_ref().fields().iter().zip(batch.columns());
    let columns = arrays.map(|(field, array)| from_array(field.name(), array.clone()));
    DataFrame::with_rows(batch.num_rows(), columns.collect::<Result<_>>()?)
}

/// One or more batches of one schema as a frame.
pub(crate) fn from_batches(batches: &[RecordBatch]) -> Result<DataFrame> {
    let rows = batches.iter().map(RecordBatch::num_rows).sum::<usize>();
    let fields = batches[0].schema_ref().fields();
    let columns =
        parallel::map(rows * fields.len() > 1 << 16, fields.iter().enumerate(), |(at, field)| {
            let arrays: Vec<&ArrayRef> = batches.iter().map(|batch| batch.column(at)).collect();
            Column::from_arrays(field.name(), &arrays)
        });
    DataFrame::with_rows(rows, columns.into_iter().collect::<Result<_>>()?)
}

/// A batch over the frame's arrays, with every field nullable.
///
/// # Errors
/// If Arrow refuses the arrays.
pub fn to_batch(frame: &DataFrame) -> Result<RecordBatch> {
    batch_of(frame, frame.columns().iter().map(to_array).collect())
}

pub(crate) fn batch_of(frame: &DataFrame, arrays: Vec<ArrayRef>) -> Result<RecordBatch> {
    let field =
        |(name, array): (&str, &ArrayRef)| Field::new(name, array.data_type().clone(), true);
    let schema = Schema::new(frame.names().into_iter().zip(&arrays).map(field).collect::<Vec<_>>());
    let rows = RecordBatchOptions::new().with_row_count(Some(frame.rows()));
    RecordBatch::try_new_with_options(Arc::new(schema), arrays, &rows).map_err(arrow_error)
}

/// Drains a C stream into a frame. The batches of a stream that has several are copied together.
///
/// The arrays are validated, since they come from foreign code.
///
/// # Errors
/// If the stream fails, or gives an invalid array.
pub fn from_stream(stream: FFI_ArrowArrayStream) -> Result<DataFrame> {
    let reader = RecordBatchStreamReader::try_new(stream).map_err(arrow_error)?;
    let schema = reader.schema();
    let mut batches = Vec::new();
    for batch in reader {
        let batch = batch.map_err(arrow_error)?;
        for (field, array) in schema.fields().iter().zip(batch.columns()) {
            array.to_data().validate_full().map_err(|e| arrow_error(e).in_column(field.name()))?;
        }
        batches.push(batch);
    }
    if batches.is_empty() {
        batches.push(RecordBatch::new_empty(schema));
    }
    from_batches(&batches)
}

/// A C stream of one batch, which keeps the frame's buffers alive until it is released.
///
/// # Errors
/// If Arrow refuses the arrays.
pub fn to_stream(frame: &DataFrame) -> Result<FFI_ArrowArrayStream> {
    let batch = to_batch(frame)?;
    let schema = batch.schema();
    Ok(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema))))
}
