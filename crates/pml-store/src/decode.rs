//! From the files of a folder to a state. Nothing in them is trusted.

use crate::config::{self, CONFIG, FileEntry, FolderConfig, PartConfig, RootConfig, invalid};
use crate::header::Header;
use crate::{Fingerprint, TensorFile};
use pml_model::internal::State;
use pml_model::{Error, Result};
use pml_tensor::internal::bytes::SharedBytes;
use pml_tensor::{DType, Tensor};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

/// A model's files in memory, not yet checked against their root.
pub(crate) struct Files {
    pub(crate) root: RootConfig,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) contents: BTreeMap<String, SharedBytes>,
    pub(crate) mapped: bool,
}

impl Files {
    /// Unpacks the single buffer that `to_bytes` gives.
    pub(crate) fn unpack(bytes: &[u8]) -> Result<Self> {
        let header = Header::of_bytes(bytes).map_err(|error| error.context("not a PML model"))?;
        let copy = |path: &str| {
            let missing = |_| invalid("the file is missing from the buffer").in_file(path);
            let content = &bytes[header.find(path).map_err(missing)?.range()];
            let mut copy = crate::tensor_writer::buffer(content.len())?;
            copy.extend_from_slice(content);
            Ok::<_, Error>(copy)
        };
        let (root, fingerprint) =
            RootConfig::verify(copy(CONFIG)?).map_err(|error| error.in_file(CONFIG))?;
        let mut contents = BTreeMap::new();
        for path in root.files.keys() {
            contents.insert(path.clone(), Arc::new(copy(path)?) as SharedBytes);
        }
        Ok(Self { root, fingerprint, contents, mapped: false })
    }

    /// Errors name their file under `base`.
    pub(crate) fn decode(self, base: &Path) -> Result<State> {
        let RootConfig { files, tensor_file, model, .. } = self.root;
        for (path, expected) in &files {
            let content = (*self.contents[path]).as_ref();
            check(content, expected).map_err(|error| error.in_file(base.join(path)))?;
        }
        let mut decoder = Decoder { unused: self.contents, base, mapped: self.mapped };
        let state = decoder.folder(FolderConfig { tensor_file, model }, "", 0)?;
        match decoder.unused.keys().next() {
            Some(path) => Err(invalid(format!("no part uses {path:?}")).in_file(base.join(CONFIG))),
            None => Ok(state),
        }
    }
}

fn check(content: &[u8], expected: &FileEntry) -> Result<()> {
    if content.len() as u64 != expected.bytes {
        return Err(wrong_length(content, content.len() as u64, expected));
    }
    if FileEntry::of(content) != *expected {
        return Err(invalid(
            "the checksum does not match: the file is damaged, or belongs to another model; \
             restore it, or save the model again",
        ));
    }
    Ok(())
}

/// The error for a file of `len` bytes that opens with `start`.
pub(crate) fn wrong_length(start: &[u8], len: u64, expected: &FileEntry) -> Error {
    let cause = crate::header::recognise(start)
        .unwrap_or("it was cut short, or belongs to another model; copy the whole folder again");
    invalid(format!("the file has {len} bytes instead of {}: {cause}", expected.bytes))
}

/// Each file and each tensor can be claimed once, so that a small folder cannot loop or unfold
/// into a large state.
struct Decoder<'a> {
    unused: BTreeMap<String, SharedBytes>,
    base: &'a Path,
    mapped: bool,
}

struct Tensors {
    file: TensorFile,
    claimed: BTreeSet<String>,
}

impl Tensors {
    fn claim(&mut self, name: String) -> Result<Tensor> {
        let tensor = self.file.tensor(&name)?;
        if self.claimed.contains(&name) {
            return Err(invalid(format!("the tensor {name:?} is listed twice")));
        }
        self.claimed.insert(name);
        Ok(tensor)
    }
}

impl Decoder<'_> {
    /// `folder` is empty or ends with a slash.
    fn folder(&mut self, config: FolderConfig, folder: &str, depth: usize) -> Result<State> {
        let config_path = self.base.join(folder).join(CONFIG);
        let in_config = |error: Error| error.in_file(&config_path);
        let path = format!("{folder}{}", config.tensor_file);
        let bytes = self.claim(&path).map_err(in_config)?;
        let file = TensorFile::over(bytes, self.mapped, Some(self.base.join(&path)))?;
        let mut tensors = Tensors { file, claimed: BTreeSet::new() };
        let state = self.part(config.model, folder, &mut tensors, depth).map_err(in_config)?;
        let Tensors { file, claimed } = tensors;
        if let Some(info) = file.tensors().find(|info| !claimed.contains(info.name())) {
            return Err(in_config(invalid(format!("no part uses the tensor {:?}", info.name()))));
        }
        let stem = config.tensor_file.strip_suffix(".safetensors");
        Ok(State { tensor_file: stem.map(String::from), own_folder: depth > 0, ..state })
    }

    fn part(
        &mut self,
        part: PartConfig,
        folder: &str,
        tensors: &mut Tensors,
        depth: usize,
    ) -> Result<State> {
        config::check_depth(depth)?;
        let PartConfig { kind, version, settings, prefix, .. } = part;
        let mut state = State { kind, version, settings, ..State::default() };
        for key in part.tensors {
            let tensor = tensors.claim(format!("{prefix}{key}"))?;
            state.tensors.insert(key, tensor);
        }
        for key in part.blobs {
            let blob = tensors.claim(format!("{prefix}{key}"))?;
            if blob.dtype() != DType::U8 || blob.ndim() != 1 {
                return Err(invalid(format!("the blob {key:?} is a {blob:?}, not bytes")));
            }
            state.blobs.insert(key, blob);
        }
        for (key, child) in part.children {
            state.children.insert(key, self.part(child, folder, tensors, depth + 1)?);
        }
        for (key, name) in part.folders {
            if state.children.contains_key(&key) {
                return Err(invalid(format!("the part {key:?} is listed twice")));
            }
            let inner = format!("{folder}{name}/");
            let path = format!("{inner}{CONFIG}");
            let config =
                serde_json::from_slice((*self.claim(&path)?).as_ref()).map_err(|cause| {
                    invalid(format!("the file is damaged: {cause}")).in_file(self.base.join(path))
                })?;
            state.children.insert(key, self.folder(config, &inner, depth + 1)?);
        }
        Ok(state)
    }

    fn claim(&mut self, path: &str) -> Result<SharedBytes> {
        let unlisted = || invalid(format!("{path:?} is not among the files, or is used twice"));
        self.unused.remove(path).ok_or_else(unlisted)
    }
}
