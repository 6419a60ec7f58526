//! Reading any safetensors file.

use crate::header::{Header, PROBE_BYTES, TensorInfo};
use crate::{disk, regular_file};
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::bytes::{SharedBytes, from_bytes, share_bytes};
use pml_tensor::{DType, Tensor};
use safetensors::Dtype;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// An open safetensors file. Opening reads the header alone; tensors are fetched by name.
///
/// ```
/// use pml_store::{TensorFile, TensorWriter};
/// use pml_tensor::Tensor;
///
/// let bias = Tensor::from(vec![0.5f32, 1.5]);
/// let file = TensorFile::from_bytes(TensorWriter::new().with_tensor("bias", &bias).to_bytes()?)?;
/// assert_eq!(file.info("bias")?.shape(), [2]);
/// assert_eq!(file.tensor("bias")?.to_vec::<f32>()?, [0.5, 1.5]);
/// # Ok::<(), pml_tensor::Error>(())
/// ```
#[doc(alias = "SafeTensorsIO")]
pub struct TensorFile {
    header: Header,
    data: Data,
    path: Option<PathBuf>,
}

enum Data {
    OnDisk(File),
    InMemory { bytes: SharedBytes, mapped: bool },
}

impl TensorFile {
    /// Opens a file whose tensors are copied when they are asked for.
    ///
    /// # Errors
    /// If the file cannot be read, or its header is damaged.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (mut file, len) = regular_file::open(path)?;
        let json_len = Header::json_len(&regular_file::read(&file, PROBE_BYTES, path)?, len);
        let json_len = json_len.map_err(|error| error.in_file(path))?;
        file.seek(SeekFrom::Start(8)).map_err(|cause| Error::io("read", path, cause))?;
        let header = Header::parse(&regular_file::read(&file, json_len as u64, path)?, len);
        let header = header.map_err(|error| error.in_file(path))?;
        Ok(Self { header, data: Data::OnDisk(file), path: Some(path.into()) })
    }

    /// Maps a file, so that its tensors are not copied (but for `bool`s and misaligned data). The
    /// mapping lives as long as any tensor or view from it.
    ///
    /// # Safety
    ///
    /// Nothing may change or truncate the file while the mapping lives, as `cp` onto it would.
    /// Replacing it with [`TensorWriter::save`](crate::TensorWriter::save) is fine.
    ///
    /// # Errors
    /// If the file cannot be read, or its header is damaged.
    #[allow(unsafe_code)]
    #[doc(alias = "fromMmap")]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (file, _) = regular_file::open(path)?;
        // SAFETY: the caller promises that the file stays as it is.
        let bytes = unsafe { map_file(&file) }.map_err(|cause| Error::io("map", path, cause))?;
        Self::over(bytes, true, Some(path.into()))
    }

    /// Reads a file that is in memory, such as a `Vec<u8>`. Its tensors share those bytes.
    ///
    /// # Errors
    /// If the header is damaged.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        Self::over(Arc::new(bytes), false, None)
    }

    pub(crate) fn over(bytes: SharedBytes, mapped: bool, path: Option<PathBuf>) -> Result<Self> {
        let header = Header::of_bytes((*bytes).as_ref());
        let header = header.map_err(|error| placed(error, path.as_deref()))?;
        Ok(Self { header, data: Data::InMemory { bytes, mapped }, path })
    }

    /// The name, shape and dtype of each tensor, sorted by name.
    pub fn tensors(&self) -> impl ExactSizeIterator<Item = &TensorInfo> {
        self.header.tensors.iter()
    }

    /// The shape and dtype of one tensor. An unknown name is an error that suggests the nearest.
    ///
    /// # Errors
    /// If there is no such tensor.
    pub fn info(&self, name: &str) -> Result<&TensorInfo> {
        self.header.find(name).map_err(|error| placed(error, self.path.as_deref()))
    }

    /// The file's free-form metadata.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.header.metadata
    }

    /// One tensor, in the dtype that it is stored in.
    ///
    /// Integers of a width that tensors lack are widened without loss: `I8`, `I16` and `U16` to
    /// `i32`; `U32` and `U64` to `i64`. Complex numbers and floats of under 16 bits are errors;
    /// [`raw`](Self::raw) gives their bytes.
    ///
    /// # Errors
    /// If there is no such tensor, its values fit no dtype, or the read fails.
    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        let info = self.info(name)?;
        let tensor = match info.dtype() {
            Some(dtype) => self.fetch(info, dtype, info.shape()),
            None => self
                .fetch(info, DType::U8, &[info.byte_len()])
                .and_then(|raw| widen(info, raw.as_slice().expect("bytes were asked for"))),
        };
        tensor.map_err(|error| self.about(name, error))
    }

    /// Like [`tensor`](Self::tensor), with `f16` and `bf16` converted to `f32`, which is exact.
    ///
    /// # Errors
    /// If there is no such tensor, its values fit no dtype, or the read fails.
    pub fn tensor_widened(&self, name: &str) -> Result<Tensor> {
        let tensor = self.tensor(name)?;
        match tensor.dtype() {
            DType::F16 | DType::BF16 => tensor.cast(DType::F32).map_err(|e| self.about(name, e)),
            _ => Ok(tensor),
        }
    }

    /// The little-endian bytes of one tensor of any dtype, as a `u8` tensor with one axis.
    ///
    /// # Errors
    /// If there is no such tensor, or the read fails.
    pub fn raw(&self, name: &str) -> Result<Tensor> {
        let info = self.info(name)?;
        self.fetch(info, DType::U8, &[info.byte_len()]).map_err(|error| self.about(name, error))
    }

    fn fetch(&self, info: &TensorInfo, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        match &self.data {
            Data::InMemory { bytes, mapped } => {
                share_bytes(dtype, shape, bytes, info.range(), *mapped)
            }
            Data::OnDisk(file) => from_bytes(dtype, shape, |out| {
                let path = self.path.as_deref().unwrap_or(Path::new(""));
                disk::read_exact_at(file, info.range().start as u64, out)
                    .map_err(|cause| Error::io("read", path, cause))
            }),
        }
    }

    fn about(&self, name: &str, error: Error) -> Error {
        placed(error.context(format_args!("tensor {name:?}")), self.path.as_deref())
    }
}

fn widen(info: &TensorInfo, raw: &[u8]) -> Result<Tensor> {
    fn each<const FROM: usize, const TO: usize>(
        raw: &[u8],
        dtype: DType,
        shape: &[usize],
        convert: impl Fn([u8; FROM]) -> [u8; TO],
    ) -> Result<Tensor> {
        from_bytes(dtype, shape, |out| {
            let pairs = out.as_chunks_mut().0.iter_mut().zip(raw.as_chunks().0);
            pairs.for_each(|(out, &bytes)| *out = convert(bytes));
            Ok(())
        })
    }
    macro_rules! widened {
        ($from:ty => $to:ty, $dtype:ident) => {
            each(raw, DType::$dtype, info.shape(), |bytes| {
                <$to>::from(<$from>::from_le_bytes(bytes)).to_ne_bytes()
            })
        };
    }
    let refuse = |why: String| Err(Error::new(ErrorKind::Data, format!("{why}; read it raw")));
    match info.stored {
        Dtype::I8 => widened!(i8 => i32, I32),
        Dtype::I16 => widened!(i16 => i32, I32),
        Dtype::U16 => widened!(u16 => i32, I32),
        Dtype::U32 => widened!(u32 => i64, I64),
        Dtype::U64 if raw.chunks_exact(8).all(|bytes| bytes[7] < 0x80) => widened!(i64 => i64, I64),
        Dtype::U64 => refuse("a U64 value is too large for i64".into()),
        other => refuse(format!("tensors have no dtype for {other}")),
    }
}

fn placed(error: Error, path: Option<&Path>) -> Error {
    match path {
        Some(path) => error.in_file(path),
        None => error,
    }
}

/// # Safety
///
/// The file must not change while the bytes live.
#[allow(unsafe_code)]
pub(crate) unsafe fn map_file(file: &File) -> io::Result<SharedBytes> {
    // SAFETY: the caller's promise is the one that `Mmap::map` asks for.
    Ok(Arc::new(unsafe { memmap2::Mmap::map(file) }?))
}

impl fmt::Debug for TensorFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("TensorFile");
        fields.field("path", &self.path).field("tensors", &self.tensors().len()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TensorWriter;

    #[cfg(unix)]
    #[test]
    fn reading_a_tensor_leaves_the_position_that_a_forked_child_shares() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.safetensors");
        let tensor = Tensor::from(vec![1, 2, 3]);
        TensorWriter::new().with_tensor("a", &tensor).save(&path).unwrap();
        let opened = TensorFile::open(&path).unwrap();
        let Data::OnDisk(file) = &opened.data else { panic!("it was read whole") };
        let mut shared = file.try_clone().unwrap();
        shared.rewind().unwrap();
        assert_eq!(opened.tensor("a").unwrap(), tensor);
        assert_eq!(shared.stream_position().unwrap(), 0);
    }
}
