//! Safetensors files.

use super::{PmlTensor, return_tensor, tensor_of};
use crate::PmlBuffer;
use crate::arguments::{Text, array};
use crate::json::settings;
use crate::status::{Failure, PmlStatus, call, free, non_null, return_handle};
use pml::store::{TensorFile, TensorWriter};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_char;

/// An open safetensors file.
pub struct PmlTensorFile(pub(crate) TensorFile);

/// Saves `count` named tensors, atomically. `metadata` is a JSON object of strings, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_file_save(
    path: Text,
    names: *const *const c_char,
    tensors: *const Option<&PmlTensor>,
    count: usize,
    metadata: Text,
) -> PmlStatus {
    call(|| {
        // SAFETY: C vouches for `count` of each, and a `Text` has the layout of a name.
        let (names, tensors) = unsafe {
            (array(names.cast::<Text>(), count, "names")?, array(tensors, count, "tensors")?)
        };
        let mut writer = TensorWriter::new();
        let mut seen = BTreeSet::new();
        for (name, &tensor) in names.iter().zip(tensors) {
            let name = name.get("one of the names")?;
            if !seen.insert(name) {
                return Err(Failure::argument(format!("two tensors are named {name:?}")));
            }
            writer = writer.with_tensor(name, tensor_of(tensor, &format!("the tensor {name:?}"))?);
        }
        for (key, value) in settings::<BTreeMap<String, String>>(&metadata, "metadata")? {
            writer = writer.with_metadata(key, value);
        }
        Ok(writer.save(path.path("path")?)?)
    })
}

/// Opens a file whose tensors are copied when they are asked for.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_file_open(
    path: Text,
    out: Option<&mut *mut PmlTensorFile>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlTensorFile(TensorFile::open(path.path("path")?)?)))
}

/// Maps a file, so that its tensors are not copied. While any of them lives, the file must not be
/// written to or truncated, as `cp` onto it would; a save by PML is safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_file_map(
    path: Text,
    out: Option<&mut *mut PmlTensorFile>,
) -> PmlStatus {
    // SAFETY: C promises that the file is left alone.
    return_handle(out, || Ok(PmlTensorFile(unsafe { TensorFile::map(path.path("path")?) }?)))
}

/// JSON: `metadata`, and `tensors` with the `name`, `dtype` and `shape` of each.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_file_describe(
    file: Option<&PmlTensorFile>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let file = &non_null(file, "file")?.0;
        let tensors = file.tensors().map(|info| {
            let dtype = info.dtype_name().to_lowercase();
            json!({ "name": info.name(), "dtype": dtype, "shape": info.shape() })
        });
        let tensors: Vec<_> = tensors.collect();
        PmlBuffer::json(&json!({ "metadata": file.metadata(), "tensors": tensors }))
    })
}

/// One tensor. Half-precision floats are copied to PML_DTYPE_F32, which is exact.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_file_get(
    file: Option<&PmlTensorFile>,
    name: Text,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(non_null(file, "file")?.0.tensor_widened(name.get("name")?)?))
}

/// Frees a file's handle. Its tensors stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_file_free(file: Option<Box<PmlTensorFile>>) -> PmlStatus {
    free(file)
}
