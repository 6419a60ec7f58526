//! Where tables come from.

use super::PmlDataset;
use crate::arguments::{Text, array};
use crate::json::settings;
use crate::rows::parse_rows;
use crate::status::{PmlStatus, non_null, return_handle};
use crate::tensor::{PmlTensor, tensor_of};
use pml::Dataset;
use pml::frame::arrow60::{self, FFI_ArrowArrayStream};
use pml::frame::{ColumnType, DataFrame, DateOrder};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ffi::c_void;

/// Reads a table from a file, a folder or a pattern. A CSV file of nothing but numbers goes
/// straight into tensors, and any other into Arrow arrays. `options` are those of docs/data.md.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_read(
    path: Text,
    options: Text,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || {
        Ok(PmlDataset(Dataset::read(&[path.path("path")?], &settings(&options, "options")?)?))
    })
}

/// Reads the contents of such a file from memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_dataset_from_bytes(
    bytes: *const c_void,
    size: usize,
    options: Text,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || {
        // SAFETY: C vouches for `size` bytes.
        let bytes = unsafe { array(bytes.cast::<u8>(), size, "bytes") }?;
        Ok(PmlDataset(Dataset::from_bytes(bytes, &settings(&options, "options")?)?))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RowOptions {
    infer_types: Option<bool>,
    #[serde(default)]
    types: BTreeMap<String, ColumnType>,
    date_order: Option<DateOrder>,
    columns: Option<Vec<String>>,
    #[serde(default)]
    missing_keys_as_gaps: bool,
}

/// A table from a JSON array of objects. A key that a row lacks is a missing value. A column of
/// strings gets the type that it would have in a CSV file. Options: `types` by column,
/// `date_order`, and `infer_types` (false keeps strings as text). `columns` lists the only keys to take,
/// and each row must then have them all, unless `missing_keys_as_gaps` is set.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_from_rows(
    rows: Text,
    options: Text,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || {
        let options: RowOptions = settings(&options, "options")?;
        let mut rows = parse_rows(&rows)?;
        if let Some(names) = &options.columns {
            let selected = rows.into_iter().zip(1..).map(|(row, number)| {
                row.select(names, options.missing_keys_as_gaps)
                    .map_err(|error| error.at_row(number))
            });
            rows = selected.collect::<pml::Result<_>>()?;
        }
        let mut frame = DataFrame::from_rows(rows)?;
        for (name, &to) in &options.types {
            frame = frame.cast(name, to)?;
        }
        if options.infer_types != Some(false) {
            let stated: Vec<&str> = options.types.keys().map(String::as_str).collect();
            frame = frame.infer_types(&stated, options.date_order)?;
        }
        Ok(PmlDataset(frame.into()))
    })
}

/// Wraps float samples of shape (N, D) and N labels, which may be NULL, without a copy. The columns
/// are named column_1 and so on, and label.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_from_tensors(
    samples: Option<&PmlTensor>,
    labels: Option<&PmlTensor>,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || {
        let labels = tensor_of(labels, "labels").ok().cloned();
        Ok(PmlDataset(Dataset::from_tensors(tensor_of(samples, "samples")?.clone(), labels)?))
    })
}

/// Drains an Arrow stream and releases it, also on failure. The arrays are validated, and those of
/// a single batch are shared, so they must not change and may be released from any thread.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_from_arrow(
    stream: Option<&mut FFI_ArrowArrayStream>,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    let stream = stream.map(|stream| std::mem::replace(stream, FFI_ArrowArrayStream::empty()));
    return_handle(out, || Ok(PmlDataset(arrow60::from_stream(non_null(stream, "stream")?)?.into())))
}
