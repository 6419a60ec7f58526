//! The header of a safetensors file.

use pml_model::internal::did_you_mean;
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::DType;
use safetensors::Dtype;
use safetensors::tensor::Metadata;
use serde_json::json;
use std::collections::BTreeMap;
use std::ops::Range;

/// The limit of the reference implementation.
const MAX_HEADER_BYTES: u64 = 100_000_000;
pub(crate) const METADATA: &str = "__metadata__";
/// Enough of a file's start for the header's length, or to tell what else the file is.
pub(crate) const PROBE_BYTES: u64 = 64;

const NATIVE: [(DType, Dtype); 8] = [
    (DType::F32, Dtype::F32),
    (DType::F64, Dtype::F64),
    (DType::I32, Dtype::I32),
    (DType::I64, Dtype::I64),
    (DType::U8, Dtype::U8),
    (DType::Bool, Dtype::BOOL),
    (DType::F16, Dtype::F16),
    (DType::BF16, Dtype::BF16),
];

/// What the header of a safetensors file says about one tensor.
#[derive(Clone, Debug)]
pub struct TensorInfo {
    name: String,
    pub(crate) stored: Dtype,
    shape: Vec<usize>,
    range: Range<usize>,
}

impl TensorInfo {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The element type, if tensors have it.
    pub fn dtype(&self) -> Option<DType> {
        NATIVE.iter().find(|(_, stored)| *stored == self.stored).map(|(dtype, _)| *dtype)
    }

    /// The element type as the file spells it, such as `F32` or `F8_E4M3`.
    pub fn dtype_name(&self) -> String {
        self.stored.to_string()
    }

    /// The size of its data.
    pub fn byte_len(&self) -> usize {
        self.range.len()
    }

    /// Where its data lies in the file.
    pub(crate) fn range(&self) -> Range<usize> {
        self.range.clone()
    }
}

/// A header whose tensors tile the rest of their file exactly.
#[derive(Debug)]
pub(crate) struct Header {
    /// Sorted by name.
    pub(crate) tensors: Vec<TensorInfo>,
    pub(crate) metadata: BTreeMap<String, String>,
}

impl Header {
    pub(crate) fn of_bytes(bytes: &[u8]) -> Result<Self> {
        let len = Self::json_len(bytes, bytes.len() as u64)?;
        Self::parse(&bytes[8..8 + len], bytes.len() as u64)
    }

    /// The checked length of the JSON in a file of `file_len` bytes that opens with `start`.
    pub(crate) fn json_len(start: &[u8], file_len: u64) -> Result<usize> {
        let claimed = start.first_chunk().map(|bytes| u64::from_le_bytes(*bytes));
        match claimed.filter(|&len| len <= MAX_HEADER_BYTES && len + 8 <= file_len) {
            Some(len) => Ok(len as usize),
            None => Err(damaged(format!(
                "no safetensors header fits in these {file_len} bytes: {}",
                recognise(start).unwrap_or("the file was cut short, or is of another format")
            ))),
        }
    }

    pub(crate) fn parse(json: &[u8], file_len: u64) -> Result<Self> {
        let parsed: Metadata = serde_json::from_slice(json)
            .map_err(|cause| damaged(format!("the safetensors header is damaged: {cause}")))?;
        let start = 8 + json.len();
        let described = start as u128 + parsed.data_len() as u128;
        if described != file_len.into() || usize::try_from(file_len).is_err() {
            return Err(damaged(format!(
                "the file has {file_len} bytes, but its header describes {described}: it was cut \
                 short or damaged; copy it again"
            )));
        }
        let describe = |(name, info): (String, &safetensors::tensor::TensorInfo)| {
            let range = start + info.data_offsets.0..start + info.data_offsets.1;
            TensorInfo { name, stored: info.dtype, shape: info.shape.clone(), range }
        };
        let mut tensors: Vec<_> = parsed.tensors().into_iter().map(describe).collect();
        tensors.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(Self { tensors, metadata: parsed.metadata().clone().into_iter().flatten().collect() })
    }

    pub(crate) fn find(&self, name: &str) -> Result<&TensorInfo> {
        let found = self.tensors.binary_search_by(|info| info.name().cmp(name));
        found.map(|at| &self.tensors[at]).map_err(|_| {
            let hint = did_you_mean(name, self.tensors.iter().map(TensorInfo::name));
            Error::new(ErrorKind::Model, format!("there is no tensor {name:?}; {hint}"))
        })
    }
}

/// What a file that is mistaken for safetensors is likely to be.
pub(crate) fn recognise(start: &[u8]) -> Option<&'static str> {
    const SIGNS: [(&[u8], &str); 4] = [
        (b"version https://git-lfs", "it is a Git LFS pointer; run `git lfs pull`"),
        (b"PK\x03\x04", "it is a zip archive, such as torch.save writes; convert it"),
        (b"<!DOCTYPE", "it is a web page; download the file itself"),
        (b"<html", "it is a web page; download the file itself"),
    ];
    SIGNS.iter().find(|(sign, _)| start.starts_with(sign)).map(|(_, cause)| *cause)
}

fn damaged(message: String) -> Error {
    Error::new(ErrorKind::Parse, message)
}

/// The header for tensors that follow in the given order, padded so that they start aligned.
pub(crate) fn encode<'a>(
    tensors: impl Iterator<Item = (&'a str, DType, Vec<usize>)>,
    metadata: &BTreeMap<String, String>,
) -> Result<Vec<u8>> {
    let too_large = |what| Error::new(ErrorKind::Limit, format!("{what} for a safetensors file"));
    let mut entries = Vec::new();
    if !metadata.is_empty() {
        entries.push(format!("\"{METADATA}\":{}", json!(metadata)));
    }
    let mut end = 0usize;
    for (name, dtype, shape) in tensors {
        let stored = NATIVE.iter().find(|(native, _)| *native == dtype);
        let stored = stored.expect("safetensors has every dtype").1;
        let start = end;
        let len = shape.iter().product::<usize>() * dtype.size();
        end = (start.checked_add(len).filter(|&end| end < usize::MAX / 8))
            .ok_or_else(|| too_large("the tensors are too large"))?;
        let name = json!(name);
        let shape = json!(shape);
        entries.push(format!(
            r#"{name}:{{"dtype":"{stored}","shape":{shape},"data_offsets":[{start},{end}]}}"#
        ));
    }
    let json = format!("{{{}}}", entries.join(","));
    let len = (8 + json.len()).next_multiple_of(64) - 8;
    if len as u64 > MAX_HEADER_BYTES {
        return Err(too_large("the names and metadata are too long"));
    }
    let mut header = [&(len as u64).to_le_bytes(), json.as_bytes()].concat();
    header.resize(8 + len, b' ');
    Ok(header)
}

pub(crate) fn of_byte_tensors<'a>(
    lengths: impl Iterator<Item = (&'a str, usize)>,
) -> Result<Vec<u8>> {
    encode(lengths.map(|(name, len)| (name, DType::U8, vec![len])), &BTreeMap::new())
}
