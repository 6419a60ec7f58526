//! The schema of `config.json`, which `docs/format.md` specifies.

use crate::Fingerprint;
use pml_model::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::ops::Range;

/// The version of the folder format that this build writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

pub(crate) const FORMAT: &str = "pml";
pub(crate) const CONFIG: &str = "config.json";
pub(crate) const MAX_CONFIG_BYTES: u64 = 100_000_000;
/// How deep parts may nest. It bounds the recursion of every load.
pub(crate) const MAX_DEPTH: usize = 32;
/// What stands in the place of the root's own checksum while that is computed.
pub(crate) const UNSEALED: &str = "0000000000000000";

/// The `config.json` at the top of a model folder.
#[derive(Serialize, Deserialize)]
pub(crate) struct RootConfig {
    pub(crate) format: String,
    pub(crate) format_version: u32,
    pub(crate) checksum: String,
    /// Every other file of the model, by its path.
    pub(crate) files: BTreeMap<String, FileEntry>,
    pub(crate) tensor_file: String,
    pub(crate) model: PartConfig,
}

/// The `config.json` of a sub-folder.
#[derive(Serialize, Deserialize)]
pub(crate) struct FolderConfig {
    pub(crate) tensor_file: String,
    pub(crate) model: PartConfig,
}

#[derive(Serialize, Deserialize, PartialEq)]
pub(crate) struct FileEntry {
    pub(crate) bytes: u64,
    pub(crate) checksum: String,
}

#[derive(Serialize, Deserialize, Default)]
pub(crate) struct PartConfig {
    pub(crate) kind: String,
    pub(crate) version: u32,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) settings: BTreeMap<String, Value>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) prefix: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tensors: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) blobs: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) children: BTreeMap<String, PartConfig>,
    /// The children that have a sub-folder: its name, by their key.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) folders: BTreeMap<String, String>,
}

impl FileEntry {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self { bytes: bytes.len() as u64, checksum: Fingerprint::of(bytes).to_string() }
    }
}

impl RootConfig {
    /// Parses the text and checks its format and file names, but not its checksum.
    pub(crate) fn parse(text: &[u8]) -> Result<Self> {
        let parsed = serde_json::from_slice::<Self>(text);
        let root = parsed.map_err(|cause| explain(text, &cause))?;
        check_format(Some(&root.format), Some(root.format_version.into()))?;
        match root.files.keys().find(|path| !path.split('/').all(is_plain_name)) {
            Some(path) => Err(invalid(format!("{path:?} is not a file inside the model's folder"))),
            None => Ok(root),
        }
    }

    /// Parses the text and checks all of it.
    pub(crate) fn verify(mut text: Vec<u8>) -> Result<(Self, Fingerprint)> {
        strip_carriage_returns(&mut text);
        let root = Self::parse(&text)?;
        match seal(&mut text).filter(|found| found.to_string() == root.checksum) {
            Some(fingerprint) => Ok((root, fingerprint)),
            None => Err(invalid(
                "the checksum does not match: the file was damaged or edited; restore it, or save \
                 the model again",
            )),
        }
    }
}

/// Why a root does not parse. A foreign or newer file is no sign of damage, so those come first.
fn explain(text: &[u8], cause: &serde_json::Error) -> Error {
    let refusal = serde_json::from_slice::<Value>(text).ok().and_then(|json| {
        check_format(json["format"].as_str(), json["format_version"].as_u64()).err()
    });
    refusal.unwrap_or_else(|| invalid(format!("the file is damaged or cut short: {cause}")))
}

fn check_format(format: Option<&str>, version: Option<u64>) -> Result<()> {
    match (format, version) {
        (Some(FORMAT), Some(version)) if version > FORMAT_VERSION.into() => Err(invalid(format!(
            "format_version {version} is newer than this build's {FORMAT_VERSION}; update PML"
        ))),
        (Some(FORMAT), Some(1..)) => Ok(()),
        _ => Err(invalid("this is not a PML model: it lacks PML's format and format_version")),
    }
}

/// Writes the checksum of a root's text into it. `None` if the text has no place for one.
pub(crate) fn seal(text: &mut [u8]) -> Option<Fingerprint> {
    let digits = checksum_digits(text)?;
    text[digits.clone()].copy_from_slice(UNSEALED.as_bytes());
    let fingerprint = Fingerprint::of(text);
    text[digits].copy_from_slice(fingerprint.to_string().as_bytes());
    Some(fingerprint)
}

fn checksum_digits(text: &[u8]) -> Option<Range<usize>> {
    const KEY: &[u8] = b"\"checksum\": \"";
    let start = text.windows(KEY.len()).position(|window| window == KEY)? + KEY.len();
    Some(start..start + UNSEALED.len()).filter(|digits| digits.end <= text.len())
}

/// Undoes what Git on Windows does to text files. JSON strings hold no bare carriage return.
pub(crate) fn strip_carriage_returns(text: &mut Vec<u8>) {
    if text.contains(&b'\r') {
        text.retain(|&byte| byte != b'\r');
    }
}

pub(crate) fn to_text(config: &impl Serialize) -> Result<Vec<u8>> {
    let mut text = serde_json::to_vec_pretty(config).map_err(|cause| invalid(cause.to_string()))?;
    text.push(b'\n');
    if text.len() as u64 > MAX_CONFIG_BYTES {
        let message = "the settings take over 100 MB; save large values as tensors or blobs";
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(text)
}

/// Whether `name` means one entry inside its folder, and the same one, on every file system.
pub(crate) fn is_plain_name(name: &str) -> bool {
    let plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.');
    let dotted = name.starts_with('.') || name.ends_with('.');
    (1..=200).contains(&name.len()) && name.bytes().all(plain) && !dotted
}

pub(crate) fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(invalid(format!("the model's parts nest more than {MAX_DEPTH} levels deep")));
    }
    Ok(())
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Model, message)
}
