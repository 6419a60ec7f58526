//! Times mapping a 1 GB safetensors file against reading it, both from the page cache.
//!
//! `cargo bench -p pml-store --bench open -- [--json]`
#![allow(unsafe_code)]

use pml_store::{TensorFile, TensorWriter};
use pml_tensor::{Result, Tensor};
use std::time::Instant;

const TENSORS: usize = 256;
const SHAPE: [usize; 2] = [1024, 1024];
const REPEATS: usize = 3;

/// Only Linux tells it this way.
fn resident_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.trim().strip_suffix("kB")?.trim().parse::<f64>().ok()? / 1024.0)
}

/// The best seconds to open the file and get every tensor, and the most resident memory it added.
fn measure(open: impl Fn() -> Result<TensorFile>) -> Result<(f64, Option<f64>)> {
    let mut best = f64::INFINITY;
    let mut added = None::<f64>;
    let before = resident_megabytes();
    for _ in 0..REPEATS {
        let start = Instant::now();
        let file = open()?;
        let tensors =
            file.tensors().map(|info| file.tensor(info.name())).collect::<Result<Vec<_>>>()?;
        best = best.min(start.elapsed().as_secs_f64());
        let grown = resident_megabytes().zip(before).map(|(after, before)| after - before);
        added = grown.map(|grown| grown.max(added.unwrap_or(0.0)));
        assert_eq!(tensors[TENSORS - 1].get::<f32>(&[5, 5])?, 1.5);
    }
    Ok((best, added))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let path = scratch.path().join("large.safetensors");
    let tensor = Tensor::full(&SHAPE, 1.5f32)?;
    let add = |writer: TensorWriter, at| writer.with_tensor(format!("{at}.weight"), &tensor);
    (0..TENSORS).fold(TensorWriter::new(), add).save(&path)?;

    // SAFETY: nothing else knows the file.
    let (open, resident) = measure(|| unsafe { TensorFile::map(&path) })?;
    let (read, _) = measure(|| TensorFile::open(&path))?;
    if std::env::args().any(|argument| argument == "--json") {
        let line = serde_json::json!({
            "case": "open_1GB", "open_seconds": open, "read_seconds": read,
            "ratio": open / read, "resident_mb": resident,
        });
        println!("{line}");
    } else {
        let resident = resident.map_or("unknown".into(), |size| format!("{size:.1} MB"));
        println!("1 GB, read:   {:9.3} ms", read * 1e3);
        println!("1 GB, mapped: {:9.3} ms ({:.3}% of reading)", open * 1e3, 100.0 * open / read);
        println!("resident memory added by mapping: {resident}");
    }
    Ok(())
}
