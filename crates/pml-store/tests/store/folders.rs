use crate::models::*;
use pml_model::{Registry, Result, StateWriter};
use pml_store::{Fingerprint, SavedModel, TensorFile, internal, save};
use pml_tensor::Tensor;
use std::fs;
use std::path::Path;

#[test]
fn a_pipeline_has_the_documented_layout_and_reloads_to_the_same_bits() {
    let (parent, folder) = scratch();
    let model = Pipeline::new(1);
    let fingerprint = save(&model, &folder).unwrap();
    assert_eq!(listing(&folder), FILES);
    assert!(!cfg!(unix) || entries(parent.path()) == ["model"]);
    let file = TensorFile::open(folder.join("transformers.safetensors")).unwrap();
    assert!(file.tensors().map(|info| info.name()).eq(["step.next", "step.weights"]));

    let loaded = Pipeline::load(&folder).unwrap();
    assert_eq!(loaded.answer(), model.answer());
    assert_eq!(pml_store::fingerprint(&loaded).unwrap(), fingerprint);
    assert_eq!(Fingerprint::of_folder(&folder).unwrap(), fingerprint);
    assert_ne!(pml_store::fingerprint(&Pipeline::new(2)).unwrap(), fingerprint);
}

#[test]
fn a_bare_value_is_two_files_and_replaces_all_of_a_larger_model() {
    let (_parent, folder) = scratch();
    save(&Pipeline::new(1), &folder).unwrap();
    save(&Pipeline::new(1).step, &folder).unwrap();
    assert_eq!(entries(&folder), ["config.json", "state.safetensors"]);
    assert_eq!(pml_store::load::<Chain>(&folder).unwrap().weights.shape(), [6]);
    assert_fails(Pipeline::load(&folder), "expected a \"test.pipeline\"");
}

#[test]
fn the_first_format_is_still_read_and_written_byte_for_byte() {
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    let (_parent, folder) = scratch();
    let loaded = Pipeline::load(&kept).unwrap();
    assert_eq!(loaded.answer(), Pipeline::new(1).answer());
    save(&loaded, &folder).unwrap();
    for name in FILES {
        assert_eq!(fs::read(folder.join(name)).unwrap(), fs::read(kept.join(name)).unwrap());
    }
}

#[test]
fn one_buffer_holds_the_same_model_at_any_alignment() {
    let model = Pipeline::new(3);
    let shifted = [vec![0], pml_store::to_bytes(&model).unwrap()].concat();
    let saved = SavedModel::from_bytes(&shifted[1..]).unwrap();
    assert_eq!(saved.fingerprint(), pml_store::fingerprint(&model).unwrap());
    assert_eq!(saved.load::<Pipeline>(&registry()).unwrap().answer(), model.answer());
}

#[test]
fn a_persistable_saves_as_blobs_and_loads_through_the_registry() {
    let (_parent, folder) = scratch();
    save(&Pipeline { estimator: Box::new(Constant(2.5)), ..Pipeline::new(1) }, &folder).unwrap();
    assert_eq!(listing(&folder), FILES);
    assert_eq!(Pipeline::load(&folder).unwrap().answer(), 2.5f64.to_bits());
    let saved = SavedModel::read(&folder).unwrap();
    assert_fails(saved.load::<Pipeline>(&Registry::new()), "\"test.constant\" is unknown");

    let alone = SavedModel::from_bytes(&pml_store::to_bytes(&Constant(4.0)).unwrap()).unwrap();
    assert_eq!(alone.load_boxed::<dyn Estimator>(&registry()).unwrap().predict(0.0), 4.0);
    assert!(alone.root().blobs().eq([("../value.txt", &b"4"[..])]));
}

#[test]
fn a_folder_is_described_without_its_types() {
    let (_parent, folder) = scratch();
    save(&Pipeline { scale: 0.5, ..Pipeline::new(1) }, &folder).unwrap();
    let saved = SavedModel::read(&folder).unwrap();
    assert!(saved.files().map(|(name, _)| name).eq(FILES[1..].iter().copied()));
    let root = saved.root();
    assert_eq!((saved.format_version(), root.kind(), root.version()), (1, "test.pipeline", 1));
    assert!(root.settings().eq([("scale", "0.5".to_string())]));
    assert_eq!(root.setting::<f64>("scale").unwrap(), 0.5);
    let (key, estimator) = root.children().next().unwrap();
    assert_eq!(
        (key, estimator.kind(), estimator.tensors().count()),
        ("estimator", "test.chain", 2)
    );
}

#[test]
fn a_mapped_model_outlives_a_save_over_it() {
    let (_parent, folder) = scratch();
    save(&Pipeline::new(1), &folder).unwrap();
    // SAFETY: only PML touches the folder, and it changes no file.
    let mapped: Pipeline = unsafe { SavedModel::map(&folder) }.unwrap().load(&registry()).unwrap();
    save(&Pipeline::new(2), &folder).unwrap();
    assert!(mapped.step.weights.is_mapped());
    save(&mapped, &folder).unwrap();
    assert_eq!(mapped.answer(), Pipeline::new(1).answer());
    assert_eq!(Pipeline::load(&folder).unwrap().answer(), mapped.answer());
}

#[test]
fn a_state_that_could_not_be_loaded_again_is_refused_before_anything_is_written() {
    fn nest(state: &mut StateWriter, levels: usize) -> Result<()> {
        match levels {
            0 => state.setting("deep", &(0..48).fold(serde_json::json!(1), |v, _| vec![v].into())),
            _ => state.child("inner", &custom(|state| nest(state, levels - 1))),
        }
    }
    let (parent, folder) = scratch();
    let refused = |write: &dyn Fn(&mut StateWriter) -> Result<()>, expected| {
        assert_fails(save(&custom(write), &folder), expected);
    };
    let chain = Pipeline::new(1).step;
    refused(&|state| state.setting("edge", &[1.0, f64::INFINITY]), "\"edge\": it holds inf");
    refused(&|state| state.child_in_folder("../up", &chain), "cannot name a file");
    refused(&|state| state.child_in_folder("config.json", &chain), "two parts");
    refused(&|state| state.values("a.next", &[1]).and(state.child("a", &chain)), "\"a.next\"");
    refused(&|state| nest(state, 33), "32 levels");
    assert!(entries(parent.path()).is_empty());
    save(&custom(|state| nest(state, 32)), &folder).unwrap();
    SavedModel::read(&folder).unwrap();
}

#[test]
fn tensors_that_share_a_buffer_are_saved_apart() {
    let table = Tensor::from(vec![1.0f32, 2.0]);
    let model = custom(|state| state.tensor("a", &table).and(state.tensor("b", &table)));
    let saved = SavedModel::from_bytes(&pml_store::to_bytes(&model).unwrap()).unwrap();
    let values: Vec<_> = saved.root().tensors().map(|(_, t)| t.to_vec::<f32>().unwrap()).collect();
    assert_eq!(values, [[1.0, 2.0]; 2]);
}

#[test]
fn the_users_own_files_survive_both_kinds_of_swap() {
    let (_parent, folder) = scratch();
    save(&Pipeline::new(1), &folder).unwrap();
    fs::create_dir_all(folder.join("notes/empty")).unwrap();
    let own = ["README.md", "notes/a.txt", "estimator/why.txt"];
    own.iter().for_each(|name| fs::write(folder.join(name), name).unwrap());
    save(&Pipeline::new(2), &folder).unwrap();
    internal::save_by_two_renames(&Pipeline::new(3).step, &folder).unwrap();
    for name in own {
        assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), name);
    }
    assert!(folder.join("notes/empty").is_dir());
    assert_eq!(listing(&folder).len(), 5);

    fs::write(folder.join("transformers.safetensors"), "mine").unwrap();
    assert_fails(save(&Pipeline::new(4), &folder), "PML did not write it");
    assert_eq!(fs::read(folder.join("transformers.safetensors")).unwrap(), b"mine");
    pml_store::load::<Chain>(&folder).unwrap();
}

#[test]
fn a_target_that_is_not_a_model_is_left_alone() {
    let (parent, folder) = scratch();
    fs::create_dir(&folder).unwrap();
    for name in ["thesis.txt", "config.json"] {
        fs::write(folder.join(name), "{\"hidden_size\": 8}").unwrap();
        assert_fails(save(&Pipeline::new(1), &folder), "neither empty nor a PML model");
    }
    assert_fails(Pipeline::load(&folder), "not a PML model");
    assert_fails(save(&Pipeline::new(1), folder.join("thesis.txt")), "this is a file");
    assert_fails(Pipeline::load(&folder.join("thesis.txt")), "this is a file");
    assert_fails(Pipeline::load(&folder.join("absent")), "absent");
    assert_eq!(listing(&folder), ["config.json", "thesis.txt"]);

    let empty = parent.path().join("empty");
    fs::create_dir(&empty).unwrap();
    save(&Pipeline::new(1), &empty).unwrap();
    save(&Pipeline::new(1), parent.path().join("two/new/levels")).unwrap();
}

#[test]
fn between_two_renames_a_load_finds_the_old_model_and_a_save_recovers() {
    let (parent, folder) = scratch();
    let [staged, retired] = [".model.pml-new", ".model.pml-old"].map(|n| parent.path().join(n));
    save(&Pipeline::new(1), &retired).unwrap();
    fs::write(retired.join("notes.txt"), "mine").unwrap();
    // Alone, it is left over from a save that finished, and must not stand in for a removed model.
    assert_fails(Pipeline::load(&folder), "cannot open the model");
    save(&Pipeline::new(2), &staged).unwrap();
    assert_eq!(Pipeline::load(&folder).unwrap().answer(), Pipeline::new(1).answer());
    save(&Pipeline::new(3), &folder).unwrap();
    assert!(folder.join("notes.txt").exists() && !staged.exists() && !retired.exists());
}

#[cfg(unix)]
#[test]
fn a_save_goes_through_a_symbolic_link_and_keeps_the_folders_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (parent, link) = scratch();
    symlink("releases/first", &link).unwrap();
    save(&Pipeline::new(1), &link).unwrap();
    let real = parent.path().join("releases/first");
    fs::set_permissions(&real, PermissionsExt::from_mode(0o750)).unwrap();
    symlink("nowhere", real.join("dangling")).unwrap();
    save(&Pipeline::new(2), link.join("")).unwrap();
    assert!(link.is_symlink() && real.join("dangling").is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(Pipeline::load(&real).unwrap().answer(), Pipeline::new(2).answer());
}
