//! What a table holds, in the forms that a caller can read.

use super::{PmlDataset, dataset_of};
use crate::PmlBuffer;
use crate::arguments::Text;
use crate::rows::JsonCell;
use crate::status::{PmlStatus, call, cleared, handle, non_null, return_handle};
use crate::tensor::{PmlTensor, return_tensor};
use pml::frame::arrow60::{self, FFI_ArrowArrayStream};
use pml::frame::{Classes, DataFrame, Note};
use pml::internal::describe::column_json;
use serde::{Serialize, Serializer};
use serde_json::json;
use std::ffi::c_int;
use std::mem::MaybeUninit;

/// How a dataset holds its columns. Every function works in both modes.
#[repr(C)]
pub enum PmlMode {
    /// As Arrow arrays.
    Etl = 0,
    /// As views of tensors.
    Tensor = 1,
}

/// The number of rows.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_rows(
    dataset: Option<&PmlDataset>,
    out: Option<&mut usize>,
) -> PmlStatus {
    call(|| {
        *non_null(out, "out")? = dataset_of(dataset)?.rows();
        Ok(())
    })
}

/// Its PmlMode.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_mode(
    dataset: Option<&PmlDataset>,
    out: Option<&mut c_int>,
) -> PmlStatus {
    call(|| {
        let is_tensor = dataset_of(dataset)?.is_tensor_mode();
        *non_null(out, "out")? = if is_tensor { PmlMode::Tensor } else { PmlMode::Etl } as c_int;
        Ok(())
    })
}

/// JSON: `rows`; `columns` with the `name`, `type` and `nulls` of each; and the read's `guesses`
/// and `warnings`, which a person should see.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_describe(
    dataset: Option<&PmlDataset>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let data = dataset_of(dataset)?;
        let columns = data.frame().columns().iter().map(|column| {
            json!({ "name": column.name(), "type": column.column_type(), "nulls": column.null_count() })
        });
        let texts = |notes: &[Note]| notes.iter().map(Note::to_string).collect::<Vec<_>>();
        PmlBuffer::json(&json!({
            "rows": data.rows(),
            "columns": columns.collect::<Vec<_>>(),
            "guesses": texts(data.report().guesses()),
            "warnings": texts(data.report().warnings()),
        }))
    })
}

/// A JSON array with an object for each column, as in `pml inspect --json`: its `name`, `type`, `nulls`,
/// `min` and `max`, and its `quantiles` or `commonest` levels.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_summary(
    dataset: Option<&PmlDataset>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let summaries = dataset_of(dataset)?.frame().summaries();
        PmlBuffer::json(
            &summaries.into_iter().map(|column| column_json(&column)).collect::<Vec<_>>(),
        )
    })
}

/// One column as doubles, with NaN for a missing value.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_column(
    dataset: Option<&PmlDataset>,
    name: Text,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(dataset_of(dataset)?.numbers(name.get("name")?)?.into()))
}

/// The distinct values of a column, as a JSON array in the order of a classifier's probabilities.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_classes(
    dataset: Option<&PmlDataset>,
    name: Text,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let classes = Classes::fit(dataset_of(dataset)?, name.get("name")?)?;
        PmlBuffer::json(&classes.labels().values().map(JsonCell).collect::<Vec<_>>())
    })
}

/// Each row's index among the classes that the same column has in `reference`, as doubles.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_class_indices(
    dataset: Option<&PmlDataset>,
    name: Text,
    reference: Option<&PmlDataset>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        let data = dataset_of(dataset)?;
        let name = name.get("name")?;
        let classes = Classes::fit(&non_null(reference, "reference")?.0, name)?;
        Ok(classes.encode(data, name)?.values().to_vec().into())
    })
}

/// Switches the dataset to tensor mode, and gives the column `label` and, as (N, D) samples, all
/// others. For samples alone, pass NULL as `label` and `labels`. Text is an error.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_tensors(
    dataset: Option<&mut PmlDataset>,
    label: Text,
    samples: Option<&mut *mut PmlTensor>,
    labels: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    let samples = cleared(samples);
    let labels = cleared(labels);
    call(|| {
        let held = &mut non_null(dataset, "dataset")?.0;
        let label = label.optional("label")?;
        let samples = non_null(samples, "samples")?;
        let labels = label.map(|_| non_null(labels, "labels")).transpose()?;
        let mut data = match label {
            _ if label == held.label() => held.clone(),
            Some(label) => held.clone().with_label(label)?,
            None => held.with_frame(held.frame().clone()),
        };
        let tensors = data.tensors()?;
        let matrix = PmlTensor::new(tensors.samples().clone())?;
        if let (Some(out), Some(column)) = (labels, tensors.labels()) {
            *out = handle(PmlTensor::new(column.clone())?);
        }
        *samples = handle(matrix);
        *held = data;
        Ok(())
    })
}

struct Row<'a>(&'a DataFrame, usize);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let columns = self.0.columns().iter();
        serializer
            .collect_map(columns.map(|column| (column.name(), column.get(self.1).map(JsonCell))))
    }
}

/// The rows as a JSON array of objects. A missing value is null, a date is ISO text, and an
/// infinity is "inf" or "-inf".
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_to_rows(
    dataset: Option<&PmlDataset>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let frame = dataset_of(dataset)?.frame();
        let mut columns = frame.columns().iter();
        if let Some(nested) =
            columns.find(|c| c.column_type() == pml::frame::ColumnType::Unsupported)
        {
            let message = "its type has no form in rows; drop it, or export to Arrow";
            return Err(pml::Error::new(pml::ErrorKind::Data, message)
                .in_column(nested.name())
                .into());
        }
        PmlBuffer::json(&(0..frame.rows()).map(|row| Row(frame, row)).collect::<Vec<_>>())
    })
}

/// Fills `out` with an Arrow stream of one batch, which keeps the cells alive until you release it.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_to_arrow(
    dataset: Option<&PmlDataset>,
    out: Option<&mut MaybeUninit<FFI_ArrowArrayStream>>,
) -> PmlStatus {
    call(|| {
        let out = non_null(out, "out")?.write(FFI_ArrowArrayStream::empty());
        *out = arrow60::to_stream(dataset_of(dataset)?.frame())?;
        Ok(())
    })
}
