//! Saves that are killed, run out of room or race, each in a process of its own.

use crate::models::*;
use pml_store::{internal, save};
use pml_tensor::Rng;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use std::{env, fs, thread};

const FOLDER: &str = "PML_TEST_FOLDER";
const SEED: &str = "PML_TEST_SEED";
const READY: &str = "ready to save";

/// Runs the current test again in a child, after the shell commands `setup`.
fn spawn(setup: &str, folder: &Path, seed: u64) -> Child {
    let test = thread::current().name().unwrap().to_owned();
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("{setup}\nexec \"$0\" --exact \"$1\" --nocapture"));
    command.arg(env::current_exe().unwrap()).arg(test);
    command.env(FOLDER, folder).env(SEED, seed.to_string());
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains(READY)), "the child did not start");
    child
}

/// In a child, its folder and seed.
fn as_child() -> Option<(PathBuf, u64)> {
    let task = (env::var_os(FOLDER)?.into(), env::var(SEED).ok()?.parse().ok()?);
    println!("{READY}");
    Some(task)
}

fn model(seed: u64) -> Pipeline {
    Pipeline::with_nodes(seed % 4, 2000)
}

fn save_either_way(seed: u64, folder: &Path) {
    match seed % 3 {
        0 => internal::save_by_two_renames(&model(seed), folder).unwrap(),
        _ => save(&model(seed), folder).unwrap(),
    };
}

#[track_caller]
fn which_model(folder: &Path) -> usize {
    static ANSWERS: std::sync::LazyLock<[u64; 4]> =
        std::sync::LazyLock::new(|| [0, 1, 2, 3].map(|seed| model(seed).answer()));
    let answer = Pipeline::load(folder).unwrap().answer();
    ANSWERS.iter().position(|&known| known == answer).expect("one of the saved models")
}

#[test]
fn two_hundred_killed_saves_each_leave_a_whole_model() {
    if let Some((folder, seed)) = as_child() {
        return (seed..seed + 5000).for_each(|seed| save_either_way(seed, &folder));
    }
    let (parent, folder) = scratch();
    save(&model(0), &folder).unwrap();
    fs::write(folder.join("notes.txt"), "mine").unwrap();
    let start = Instant::now();
    (0..3).for_each(|seed| save_either_way(seed, &folder));
    let three_saves = start.elapsed();
    let mut rng = Rng::new(1);
    let mut interrupted = 0;
    for seed in 0..200 {
        let mut child = spawn("", &folder, seed);
        thread::sleep(three_saves.mul_f64(rng.uniform() * 0.7));
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().code(), None, "the child ended by itself");
        interrupted += usize::from(entries(parent.path()) != ["model"]);
        which_model(&folder);
    }
    assert!(interrupted > 0);
    save(&model(1), &folder).unwrap();
    assert_eq!(entries(parent.path()), ["model"]);
    assert_eq!(fs::read(folder.join("notes.txt")).unwrap(), b"mine");
}

#[test]
fn a_save_that_runs_out_of_room_leaves_the_old_model_and_nothing_else() {
    if let Some((folder, seed)) = as_child() {
        assert_fails(save(&model(seed), &folder), "cannot write");
        return assert_fails(save(&model(seed), folder.with_file_name("fresh")), "cannot write");
    }
    let (parent, folder) = scratch();
    save(&model(0), &folder).unwrap();
    for blocks in [0, 1, 4, 20] {
        let mut child = spawn(&format!("trap '' XFSZ; ulimit -f {blocks}"), &folder, 1);
        assert!(child.wait().unwrap().success());
        assert_eq!(which_model(&folder), 0);
        assert_eq!(entries(parent.path()), ["model"]);
    }
}

#[test]
fn a_loader_beside_two_savers_always_gets_a_whole_model() {
    if let Some((folder, first)) = as_child() {
        return (0..120).for_each(|round| save_either_way(first + 2 * round, &folder));
    }
    let (parent, folder) = scratch();
    save(&model(0), &folder).unwrap();
    let mut savers = [0, 1].map(|seed| spawn("", &folder, seed));
    while savers.iter_mut().any(|saver| saver.try_wait().unwrap().is_none()) {
        which_model(&folder);
    }
    assert!(savers.iter_mut().all(|saver| saver.wait().unwrap().success()));
    assert!(which_model(&folder) >= 2);
    assert_eq!(entries(parent.path()), ["model"]);
}

#[test]
fn files_honour_the_umask() {
    if let Some((folder, seed)) = as_child() {
        save(&model(seed), &folder).unwrap();
        return pml_store::TensorWriter::new().save(folder.join("alone.safetensors")).unwrap();
    }
    for umask in [0o022, 0o027] {
        let (_parent, folder) = scratch();
        assert!(spawn(&format!("umask {umask:03o}"), &folder, 0).wait().unwrap().success());
        let mode = |name: &str| folder.join(name).metadata().unwrap().permissions().mode() & 0o777;
        assert!(listing(&folder).iter().all(|name| mode(name) == 0o666 & !umask));
        assert_eq!([mode(""), mode("estimator")], [0o777 & !umask; 2]);
    }
}

#[test]
fn the_working_directory_is_not_swapped_away() {
    if let Some((_, seed)) = as_child() {
        return assert_fails(save(&model(seed), "."), "save to a sub-folder");
    }
    let (_parent, folder) = scratch();
    fs::create_dir(&folder).unwrap();
    assert!(spawn(&format!("cd \"${FOLDER}\" || exit"), &folder, 0).wait().unwrap().success());
}
