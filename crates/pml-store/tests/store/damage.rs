use crate::models::*;
use pml_store::internal::{fix_checksums, mutate};
use pml_store::{SavedModel, save};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

#[track_caller]
fn assert_blames(folder: &Path, name: &str) {
    let error = Pipeline::load(folder).err().expect("an error");
    assert_eq!(error.file(), Some(&*folder.join(name)), "{error}");
}

#[test]
fn a_truncated_flipped_missing_or_swapped_file_is_named() {
    let (_a, folder) = scratch();
    let (_b, other) = scratch();
    save(&Pipeline::new(1), &folder).unwrap();
    save(&Pipeline { estimator: Box::new(Constant(1.0)), ..Pipeline::new(2) }, &other).unwrap();
    for name in FILES {
        let path = folder.join(name);
        let whole = fs::read(folder.join(name)).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1 << (at % 8);
            for damaged in [&flipped, &whole[..at]] {
                fs::remove_file(&path).unwrap();
                fs::write(&path, damaged).unwrap();
                assert_blames(&folder, name);
            }
        }
        if name != "config.json" {
            fs::copy(other.join(name), &path).unwrap();
            assert_blames(&folder, name);
        }
        fs::remove_file(&path).unwrap();
        assert_blames(&folder, name);
        fs::write(&path, whole).unwrap();
    }
    Pipeline::load(&folder).unwrap();
}

#[test]
fn a_damaged_buffer_never_gives_another_model() {
    let whole = pml_store::to_bytes(&Pipeline::new(1)).unwrap();
    let fingerprint = SavedModel::from_bytes(&whole).unwrap().fingerprint();
    for at in 0..whole.len() {
        assert!(SavedModel::from_bytes(&whole[..at]).is_err());
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(
            SavedModel::from_bytes(&flipped).ok().is_none_or(|m| m.fingerprint() == fingerprint)
        );
    }
}

#[test]
fn what_git_does_to_a_folder_is_undone_or_explained() {
    let (_parent, folder) = scratch();
    let fingerprint = save(&Pipeline::new(1), &folder).unwrap();
    for path in ["config.json", "estimator/config.json"].map(|name| folder.join(name)) {
        fs::write(&path, fs::read_to_string(&path).unwrap().replace('\n', "\r\n")).unwrap();
    }
    assert_eq!(SavedModel::read(&folder).unwrap().fingerprint(), fingerprint);
    let pointer = "version https://git-lfs.github.com/spec/v1\nsize 248\n";
    fs::write(folder.join("estimator/state.safetensors"), pointer).unwrap();
    assert_fails(Pipeline::load(&folder), "git lfs pull");
}

#[test]
fn a_newer_format_is_refused_by_name_and_not_overwritten() {
    let (_parent, folder) = scratch();
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("config.json"), r#"{"format": "pml", "format_version": 2}"#).unwrap();
    assert_fails(Pipeline::load(&folder), "format_version 2 is newer");
    assert_fails(save(&Pipeline::new(1), &folder), "format_version 2 is newer");
}

#[test]
fn a_config_with_the_right_checksums_is_still_validated() {
    let refused = |edit: &dyn Fn(&mut Value), expected| {
        let (_parent, folder) = scratch();
        save(&Pipeline::new(1), &folder).unwrap();
        let path = folder.join("config.json");
        let mut config = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        edit(&mut config);
        fs::write(&path, config.to_string()).unwrap();
        fix_checksums(&folder).unwrap();
        assert_fails(Pipeline::load(&folder), expected);
    };
    for name in ["../outside", "/absent", "a//b", "c:\\outside"] {
        let entry = json!({"bytes": u64::MAX, "checksum": ""});
        refused(&|config| config["files"][name] = entry.clone(), "not a file inside");
    }
    refused(&|config| config["tensor_file"] = json!("../outside"), "not among the files");
    for name in [".", "..", "estimator"] {
        refused(&|config| config["model"]["folders"]["loop"] = json!(name), "not among the files");
    }
    refused(&|config| config["model"]["folders"] = json!({}), "no part uses");
    refused(&|config| config["model"]["version"] = json!(2), "version 2 is newer");
    refused(&|config| config["model"]["tensors"] = json!(["absent"]), "no tensor \"absent\"");
    refused(&|config| config["model"]["tensors"] = json!(["step.next"]), "listed twice");
    refused(&|config| config["model"]["blobs"] = json!(["step.next"]), "not bytes");
    let nest = |inner, _| json!({"kind": "k", "version": 1, "children": {"c": inner}});
    let deep = (0..40).fold(json!({"kind": "k", "version": 1}), nest);
    refused(&|config| config["model"]["children"]["deep"] = deep.clone(), "32 levels");
}

#[test]
fn a_mutated_model_is_an_error_or_works() {
    let (_parent, folder) = scratch();
    save(&Pipeline::new(1), &folder).unwrap();
    let whole = FILES.map(|name| (folder.join(name), fs::read(folder.join(name)).unwrap()));
    let mut changed = 0;
    let mut refused = 0;
    for seed in 0..1000 {
        let change = mutate(&folder, seed).unwrap();
        match Pipeline::load(&folder) {
            Ok(model) => changed += usize::from(model.answer() != Pipeline::new(1).answer()),
            Err(error) => {
                assert!(!error.message().contains("checksum"), "{change}: {error}");
                refused += 1;
            }
        }
        whole.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    }
    assert!(changed > 50 && refused > 300, "{changed} changed, {refused} refused");
}
