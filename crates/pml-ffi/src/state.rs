//! Saved models as trees of parts, so that another language can save objects of its own.

use crate::PmlBuffer;
use crate::arguments::{Text, array};
use crate::json::{self, unknown};
use crate::status::{Outcome, PmlStatus, call, free, non_null, return_handle};
use crate::tensor::{PmlTensor, return_tensor, tensor_of};
use pml::model::internal::{State, new_state};
use pml::store::SavedModel;
use pml::store::internal::{into_state, save_state};
use serde_json::json;
use std::collections::BTreeMap;
use std::ffi::c_void;

/// A part of a saved model: settings, tensors, blobs and child parts, each under a key. It also
/// carries named tensors, such as a network's weights. docs/format.md has the rules.
pub struct PmlState(pub(crate) State);

pub(crate) fn state_of(handle: Option<&PmlState>) -> Outcome<&State> {
    Ok(&non_null(handle, "state")?.0)
}

fn find<'a, T>(what: &str, entries: &'a BTreeMap<String, T>, key: &Text) -> Outcome<&'a T> {
    let key = key.get("key")?;
    let keys = || entries.keys().map(String::as_str).collect::<Vec<_>>();
    Ok(entries.get(key).ok_or_else(|| unknown(what, key, &keys()))?)
}

/// A part that has nothing but its `settings` yet.
#[unsafe(no_mangle)]
pub extern "C" fn pml_state_new(
    kind: Text,
    version: u32,
    settings: Text,
    out: Option<&mut *mut PmlState>,
) -> PmlStatus {
    return_handle(out, || {
        let settings = json::settings(&settings, "settings")?;
        Ok(PmlState(new_state(kind.get("kind")?, version, &settings)?))
    })
}

/// Adds a tensor, or replaces the one of that key. Its elements are shared.
#[unsafe(no_mangle)]
pub extern "C" fn pml_state_set_tensor(
    state: Option<&mut PmlState>,
    key: Text,
    tensor: Option<&PmlTensor>,
) -> PmlStatus {
    call(|| {
        let tensor = tensor_of(tensor, "tensor")?.clone();
        non_null(state, "state")?.0.tensors.insert(key.get("key")?.into(), tensor);
        Ok(())
    })
}

/// The same for a copy of some bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_state_set_blob(
    state: Option<&mut PmlState>,
    key: Text,
    bytes: *const c_void,
    size: usize,
) -> PmlStatus {
    call(|| {
        // SAFETY: C vouches for `size` bytes.
        let bytes = unsafe { array(bytes.cast::<u8>(), size, "bytes") }?.to_vec();
        non_null(state, "state")?.0.blobs.insert(key.get("key")?.into(), bytes.into());
        Ok(())
    })
}

/// The same for a copy of another part.
#[unsafe(no_mangle)]
pub extern "C" fn pml_state_set_child(
    state: Option<&mut PmlState>,
    key: Text,
    child: Option<&PmlState>,
) -> PmlStatus {
    call(|| {
        let child = non_null(child, "child")?.0.clone();
        non_null(state, "state")?.0.children.insert(key.get("key")?.into(), child);
        Ok(())
    })
}

/// JSON: `kind`, `version`, `settings`, and the keys of its `tensors`, `blobs` and `children`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_state_describe(
    state: Option<&PmlState>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let state = state_of(state)?;
        PmlBuffer::json(&json!({
            "kind": state.kind,
            "version": state.version,
            "settings": state.settings,
            "tensors": Vec::from_iter(state.tensors.keys()),
            "blobs": Vec::from_iter(state.blobs.keys()),
            "children": Vec::from_iter(state.children.keys()),
        }))
    })
}

/// One of its tensors.
#[unsafe(no_mangle)]
pub extern "C" fn pml_state_tensor(
    state: Option<&PmlState>,
    key: Text,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(find("tensor", &state_of(state)?.tensors, &key)?.clone()))
}

/// One of its blobs.
#[unsafe(no_mangle)]
pub extern "C" fn pml_state_blob(
    state: Option<&PmlState>,
    key: Text,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        Ok(PmlBuffer::new(find("blob", &state_of(state)?.blobs, &key)?.to_vec::<u8>()?))
    })
}

/// One of its children.
#[unsafe(no_mangle)]
pub extern "C" fn pml_state_child(
    state: Option<&PmlState>,
    key: Text,
    out: Option<&mut *mut PmlState>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlState(find("part", &state_of(state)?.children, &key)?.clone())))
}

/// Saves atomically to `folder`, which must be missing, empty or a PML model.
#[unsafe(no_mangle)]
pub extern "C" fn pml_state_save(state: Option<&PmlState>, folder: Text) -> PmlStatus {
    call(|| {
        save_state(state_of(state)?, folder.path("folder")?)?;
        Ok(())
    })
}

/// Reads any model folder, and checks its checksums. For `mapped`, see pml_pipeline_open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_state_load(
    folder: Text,
    mapped: bool,
    out: Option<&mut *mut PmlState>,
) -> PmlStatus {
    // SAFETY: C promises that mapped files are left alone.
    return_handle(out, || Ok(PmlState(into_state(unsafe { open(&folder, mapped) }?))))
}

/// If it is `mapped`, the files must not change while the model lives.
pub(crate) unsafe fn open(folder: &Text, mapped: bool) -> Outcome<SavedModel> {
    let folder = folder.path("folder")?;
    // SAFETY: the caller's promise.
    Ok(if mapped { unsafe { SavedModel::map(folder) }? } else { SavedModel::read(folder)? })
}

/// Reads what pml_pipeline_to_bytes gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_state_from_bytes(
    bytes: *const c_void,
    size: usize,
    out: Option<&mut *mut PmlState>,
) -> PmlStatus {
    return_handle(out, || {
        // SAFETY: C vouches for `size` bytes.
        let bytes = unsafe { array(bytes.cast::<u8>(), size, "bytes") }?;
        Ok(PmlState(into_state(SavedModel::from_bytes(bytes)?)))
    })
}

/// Frees a part. What was taken from it stays valid.
#[unsafe(no_mangle)]
pub extern "C" fn pml_state_free(state: Option<Box<PmlState>>) -> PmlStatus {
    free(state)
}

/// A part that only carries `tensors`.
pub(crate) fn of_tensors(tensors: BTreeMap<String, pml::Tensor>) -> State {
    State { kind: "tensors".into(), version: 1, tensors, ..State::default() }
}
