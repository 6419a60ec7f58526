//! No change to a saved model makes loading or scoring panic, even if its checksums match.
//!
//! An input names one of the tests' models and one of its files, and then the edits to make.
#![no_main]

use pml::Pipeline;
use pml::store::SavedModel;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

/// Each model's folder, and the names of its files.
static MODELS: LazyLock<Vec<(PathBuf, Vec<String>)>> = LazyLock::new(|| {
    let saved = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/pml-learn/tests/saved-models");
    let folders = fs::read_dir(saved).expect("the tests' models").flatten().map(|own| own.path());
    let with_names = |folder: PathBuf| {
        Pipeline::load(&folder).ok()?;
        let model = SavedModel::read(&folder).ok()?;
        let names = model.files().map(|(name, _)| name).chain(["config.json"]).map(String::from);
        Some((folder, names.collect()))
    };
    let mut models = Vec::from_iter(folders.filter_map(with_names));
    models.sort();
    models
});

/// Each edit is a place, a length whose top bit says to insert and not overwrite, and the new bytes.
fn edit(file: &mut Vec<u8>, mut edits: &[u8]) {
    while let [low, middle, high, length, rest @ ..] = edits {
        let (new, later) = rest.split_at(usize::from(length % 16 + 1).min(rest.len()));
        let start = u32::from_le_bytes([*low, *middle, *high, 0]) as usize % file.len();
        let end = if length & 128 == 0 { file.len().min(start + new.len()) } else { start };
        file.splice(start..end, new.iter().copied());
        edits = later;
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [model, file, edits @ ..] = input else { return };
    let (original, names) = &MODELS[usize::from(*model) % MODELS.len()];
    let folder = tempfile::tempdir().unwrap();
    for (at, name) in names.iter().enumerate() {
        let mut bytes = fs::read(original.join(name)).unwrap();
        if at == usize::from(*file) % names.len() {
            edit(&mut bytes, edits);
        }
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    // Where this fails, so must the load.
    let _ = pml_store::internal::fix_checksums(folder.path());
    let Ok(pipeline) = Pipeline::load(folder.path()) else { return };
    pipeline.describe();
    let Ok(rows) = pipeline.read_rows(original.join("rows.csv")) else { return };
    let rows = rows.slice(0..rows.rows().min(20));
    let _ = pipeline.predict(&rows).and_then(|predictions| predictions.to_frame());
    let _ = pipeline.explain(&rows.slice(0..1));
    let _ = pipeline.drift(&rows);
    let _ = pipeline.with_interval(0.8).and_then(|pipeline| pipeline.predict(&rows));
});
