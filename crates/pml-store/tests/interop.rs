//! Files pass both ways between PML and Python's `safetensors`, with NumPy and with PyTorch.
//!
//! `PML_PYTHON=... TORCH_PYTHON=... cargo test -p pml-store --test interop`
#![allow(unsafe_code)]

use pml_model::Stateful;
use pml_store::{TensorFile, TensorWriter};
use pml_tensor::{DType, Result, Tensor};
use std::process::Command;

#[derive(Stateful)]
#[stateful(kind = "test.table")]
struct Table {
    weight: Tensor,
}

const DTYPES: [(&str, DType); 8] = [
    ("float32", DType::F32),
    ("float64", DType::F64),
    ("int32", DType::I32),
    ("int64", DType::I64),
    ("uint8", DType::U8),
    ("bool", DType::Bool),
    ("float16", DType::F16),
    ("bfloat16", DType::BF16),
];

/// `tests/interop.py` checks our files against the same table, and writes its own.
fn exchange(variable: &str, library: &str, dtypes: &[(&str, DType)]) -> Result<()> {
    let python = std::env::var_os(variable)
        .unwrap_or_else(|| panic!("set {variable} to a Python with {library} and safetensors"));
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let table = Tensor::arange(0, 6, 1)?.view(&[3, 2])?;
    let mut writer = TensorWriter::new()
        .with_metadata("writer", "pml")
        .with_tensor("scalar", &Tensor::scalar(2.5f32))
        .with_tensor("empty", &Tensor::zeros(&[0, 3], DType::F32)?);
    for &(name, dtype) in dtypes {
        writer = writer.with_tensor(name, &table.cast(dtype)?.transpose(0, 1)?);
    }
    writer.save(folder.join("ours.safetensors"))?;
    let table = table.transpose(0, 1)?;
    pml_store::save(&Table { weight: table.clone() }, folder.join("model"))?;

    let mut command = Command::new(python);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interop.py")).arg(library).arg(folder);
    assert!(command.args(dtypes.iter().map(|(name, _)| name)).status().unwrap().success());

    let theirs = folder.join("theirs.safetensors");
    // SAFETY: Python has ended, and nothing else knows the folder.
    for file in [TensorFile::open(&theirs)?, unsafe { TensorFile::map(&theirs) }?] {
        assert_eq!(file.metadata()["writer"], library);
        for &(name, dtype) in dtypes {
            assert_eq!(file.tensor(name)?, table.cast(dtype)?, "{name}");
        }
        assert_eq!(file.tensor_widened("float16")?, table.cast(DType::F32)?);
        assert_eq!(file.tensor("int16")?, table);
        assert_eq!(file.tensor("scalar")?, Tensor::scalar(2.5f32));
        assert_eq!(file.tensor("empty")?.shape(), [0, 3]);
    }
    Ok(())
}

#[test]
fn numpy_reads_our_files_and_we_read_its() -> Result<()> {
    // NumPy has no bfloat16.
    exchange("PML_PYTHON", "numpy", &DTYPES[..7])
}

#[test]
fn pytorch_reads_our_files_and_we_read_its() -> Result<()> {
    exchange("TORCH_PYTHON", "torch", &DTYPES)
}
