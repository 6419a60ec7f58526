//! From a state to the files of its folder.

use crate::checksum::Digest;
use crate::config::{self, CONFIG, FileEntry, FolderConfig, PartConfig, RootConfig, invalid};
use crate::tensor_writer::{Prepared, buffer};
use crate::{FORMAT_VERSION, Fingerprint, TensorWriter};
use pml_model::internal::State;
use pml_model::{Error, Result};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// A model's files, checked and ready to write. Tensors are shared with the model, not copied.
pub(crate) struct Encoded {
    pub(crate) files: BTreeMap<String, Content>,
    pub(crate) fingerprint: Fingerprint,
}

pub(crate) enum Content {
    Text(Vec<u8>),
    Tensors(Prepared),
}

impl Content {
    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text(text) => out.write_all(text),
            Self::Tensors(tensors) => tensors.write(out),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Tensors(tensors) => tensors.len(),
        }
    }
}

impl Encoded {
    pub(crate) fn new(state: &State) -> Result<Self> {
        let mut encoder = Encoder::default();
        let FolderConfig { tensor_file, model } = encoder.folder(state, "", 0)?;
        let mut files = BTreeMap::new();
        for (path, content) in &encoder.files {
            let mut digest = Digest::default();
            content.write(&mut digest).map_err(|cause| Error::io("encode", path, cause))?;
            let entry = FileEntry { bytes: digest.len, checksum: digest.checksum().to_string() };
            files.insert(path.clone(), entry);
        }
        let mut text = config::to_text(&RootConfig {
            format: config::FORMAT.into(),
            format_version: FORMAT_VERSION,
            checksum: config::UNSEALED.into(),
            files,
            tensor_file,
            model,
        })?;
        let fingerprint = config::seal(&mut text).expect("a root has a checksum");
        encoder.add(CONFIG.into(), Content::Text(text))?;
        Ok(Self { files: encoder.files, fingerprint })
    }

    /// A safetensors file with a `U8` tensor for each file of the folder.
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let lengths = self.files.iter().map(|(path, content)| (path.as_str(), content.len()));
        let header = crate::header::of_byte_tensors(lengths.clone())?;
        let mut bytes = buffer(lengths.fold(header.len(), |sum, (_, len)| sum + len))?;
        bytes.extend(header);
        for (path, content) in &self.files {
            content.write(&mut bytes).map_err(|cause| Error::io("encode", path, cause))?;
        }
        Ok(bytes)
    }
}

#[derive(Default)]
struct Encoder {
    files: BTreeMap<String, Content>,
}

impl Encoder {
    /// `folder` is empty or ends with a slash.
    fn folder(&mut self, state: &State, folder: &str, depth: usize) -> Result<FolderConfig> {
        let stem = state.tensor_file.as_deref().unwrap_or("state");
        let tensor_file = plain(format!("{stem}.safetensors"))?;
        let mut tensors = TensorWriter::new();
        let model = self.part(state, folder, "", &mut tensors, depth)?;
        self.add(format!("{folder}{tensor_file}"), Content::Tensors(tensors.prepare()?))?;
        Ok(FolderConfig { tensor_file, model })
    }

    fn part(
        &mut self,
        state: &State,
        folder: &str,
        prefix: &str,
        tensors: &mut TensorWriter,
        depth: usize,
    ) -> Result<PartConfig> {
        config::check_depth(depth)?;
        for (key, tensor) in state.tensors.iter().chain(&state.blobs) {
            tensors.push(format!("{prefix}{key}"), tensor);
        }
        let mut part = PartConfig {
            kind: state.kind.clone(),
            version: state.version,
            settings: state.settings.clone(),
            prefix: prefix.into(),
            tensors: state.tensors.keys().cloned().collect(),
            blobs: state.blobs.keys().cloned().collect(),
            ..PartConfig::default()
        };
        for (key, child) in &state.children {
            if child.own_folder {
                let name = plain(format!("{prefix}{key}"))?;
                let inner = format!("{folder}{name}/");
                let text = config::to_text(&self.folder(child, &inner, depth + 1)?)?;
                self.add(format!("{inner}{CONFIG}"), Content::Text(text))?;
                part.folders.insert(key.clone(), name);
            } else {
                let prefix = format!("{prefix}{key}.");
                let child = self.part(child, folder, &prefix, tensors, depth + 1)?;
                part.children.insert(key.clone(), child);
            }
        }
        Ok(part)
    }

    fn add(&mut self, path: String, content: Content) -> Result<()> {
        let folder = format!("{path}/");
        let is_folder = self.files.keys().any(|other| other.starts_with(&folder));
        if is_folder || self.files.contains_key(&path) {
            return Err(invalid(format!("two parts would be saved as {path:?}; rename one")));
        }
        self.files.insert(path, content);
        Ok(())
    }
}

fn plain(name: String) -> Result<String> {
    if config::is_plain_name(&name) {
        return Ok(name);
    }
    Err(invalid(format!("{name:?} cannot name a file; use lower-case letters, digits, _ and -")))
}
