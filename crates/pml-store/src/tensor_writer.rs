//! Writing safetensors files.

use crate::config::invalid;
use crate::disk;
use crate::header::{self, METADATA};
use crate::place::Place;
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::Tensor;
use pml_tensor::internal::bytes::write_bytes;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Writes tensors and views as a safetensors file, without a copy of them in memory.
///
/// The same tensors and metadata give the same bytes, in whatever order they were added.
#[derive(Clone, Debug, Default)]
#[doc(alias = "SafeTensorsIO")]
pub struct TensorWriter {
    tensors: Vec<(String, Tensor)>,
    metadata: BTreeMap<String, String>,
}

impl TensorWriter {
    /// A file with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a tensor. A name that is used twice is an error when the file is written.
    #[must_use]
    pub fn with_tensor(mut self, name: impl Into<String>, tensor: &Tensor) -> Self {
        self.push(name.into(), tensor);
        self
    }

    /// Sets an entry of the file's free-form metadata.
    #[must_use]
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// Creates or replaces the file at `path`, atomically and durably. A process that has the old
    /// file mapped keeps working.
    ///
    /// # Errors
    /// If a name is repeated or reserved, or the write fails.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let prepared = self.prepare()?;
        let place = Place::create(path.as_ref())?;
        let target = place.target();
        let staged = place.staged();
        if fs::metadata(target).is_ok_and(|found| !found.is_file()) {
            let message = "cannot replace something that is not a regular file";
            return Err(Error::new(ErrorKind::Io, message).in_file(target));
        }
        let _lock = place.lock()?;
        let written = disk::remove(&staged)
            .and_then(|()| disk::write_durably(&staged, |out| prepared.write(out)))
            .and_then(|()| fs::rename(&staged, target))
            .and_then(|()| disk::sync_folder(place.parent()));
        written.map_err(|cause| {
            let _ = fs::remove_file(&staged);
            Error::io("write", target, cause)
        })
    }

    /// Streams the file to `out`.
    ///
    /// # Errors
    /// If a name is repeated or reserved, or the write fails.
    pub fn write(&self, mut out: impl Write) -> Result<()> {
        self.prepare()?.write(&mut out).and_then(|()| out.flush()).map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot write tensors: {cause}")).caused_by(cause)
        })
    }

    /// The file as one buffer.
    ///
    /// # Errors
    /// If a name is repeated or reserved, or the memory cannot be had.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = buffer(self.prepare()?.len())?;
        self.write(&mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn push(&mut self, name: String, tensor: &Tensor) {
        self.tensors.push((name, tensor.clone()));
    }

    pub(crate) fn prepare(&self) -> Result<Prepared> {
        let mut names = BTreeSet::from([METADATA]);
        if let Some((name, _)) = self.tensors.iter().find(|(name, _)| !names.insert(name)) {
            return Err(invalid(format!("the tensor name {name:?} is taken; choose another")));
        }
        // Widest first, so that every tensor is aligned although the format allows no gaps.
        let mut order: Vec<_> = self.tensors.iter().collect();
        order.sort_by_key(|(name, tensor)| (Reverse(tensor.dtype().size()), name));
        let described = order.iter().map(|(name, t)| (name.as_str(), t.dtype(), t.shape().into()));
        let header = header::encode(described, &self.metadata)?;
        Ok(Prepared { header, tensors: order.iter().map(|(_, tensor)| tensor.clone()).collect() })
    }
}

/// A safetensors file that only its destination can still refuse.
pub(crate) struct Prepared {
    header: Vec<u8>,
    tensors: Vec<Tensor>,
}

impl Prepared {
    pub(crate) fn len(&self) -> usize {
        self.header.len() + self.tensors.iter().map(|t| t.len() * t.dtype().size()).sum::<usize>()
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.header)?;
        self.tensors.iter().try_for_each(|tensor| write_bytes(tensor, out))
    }
}

/// An empty vector with room for `len` bytes.
pub(crate) fn buffer(len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let refused = |_| Error::new(ErrorKind::Limit, format!("cannot allocate {len} bytes"));
    bytes.try_reserve_exact(len).map_err(refused)?;
    Ok(bytes)
}
