//! `--mpi`, under the `mpirun` of Open MPI.

use std::path::Path;
use std::process::{Command, Output, Stdio};

/// So many rows of 128 columns make a large table.
const ROWS: usize = 66_000;
const TRAIN: &str = "train t.csv --target y --rounds 8";

fn scratch_with_table(bad_row: usize) -> tempfile::TempDir {
    let scratch = tempfile::tempdir().unwrap();
    let header: String = (0..125).map(|at| format!("f{at},")).collect();
    let line = |row: usize| {
        let x = row * 7919 % 1000;
        let y = if row == bad_row { String::new() } else { (x / 10 + row % 41).to_string() };
        format!("{}{x},s{},{y}\n", "1,".repeat(125), row % 41)
    };
    let rows: String = (1..=ROWS).map(line).collect();
    std::fs::write(scratch.path().join("t.csv"), format!("{header}x,shop,y\n{rows}")).unwrap();
    scratch
}

/// One group of ranks for each number and its words.
fn mpirun(folder: &Path, groups: &[(usize, &str)]) -> Command {
    let mut command = Command::new("mpirun");
    command.current_dir(folder).args(["--allow-run-as-root", "--oversubscribe"]);
    for (at, (ranks, words)) in groups.iter().enumerate() {
        command.args((at > 0).then_some(":")).args(["-n", &ranks.to_string()]);
        command.arg(env!("CARGO_BIN_EXE_pml")).args(words.split(' ')).arg("--mpi");
    }
    command
}

fn alone(folder: &Path, words: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pml"));
    succeeded(command.current_dir(folder).args(words.split(' ')).output().unwrap())
}

fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The files in `folder` and below it, in order.
fn contents(folder: &Path) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: &Path| {
        if path.is_dir() { contents(path) } else { vec![std::fs::read(path).unwrap()] }
    };
    paths.iter().flat_map(|path| read(path)).collect()
}

#[test]
fn any_number_of_ranks_saves_the_same_bytes_and_predicts_the_same_rows() {
    let scratch = scratch_with_table(0);
    let folder = scratch.path();
    alone(folder, &format!("{TRAIN} --out alone"));
    for ranks in 1..=3 {
        let words = format!("{TRAIN} --out m{ranks}");
        let summary = succeeded(mpirun(folder, &[(ranks, &words)]).output().unwrap());
        assert_eq!(summary.matches("Saved").count(), 1);
        assert!(contents(&folder.join(format!("m{ranks}"))) == contents(&folder.join("alone")));
    }

    succeeded(mpirun(folder, &[(3, "predict alone t.csv --out parts")]).output().unwrap());
    let parts = contents(&folder.join("parts"));
    assert_eq!(parts.len(), 3);
    let rows = parts.iter().flat_map(|part| str::from_utf8(part).unwrap().lines().skip(1));
    assert!(rows.eq(alone(folder, "predict alone t.csv").lines().skip(1)));
}

#[test]
fn linear_models_and_networks_learn_across_ranks() {
    let scratch = scratch_with_table(0);
    for model in ["linear", "mlp --preset plain --hidden 8 --epochs 2 --learning-rate 0.01"] {
        let words = format!("train t.csv --target y --model {model} --out m");
        succeeded(mpirun(scratch.path(), &[(2, &words)]).output().unwrap());
        let scores: serde_json::Value =
            alone(scratch.path(), "eval m t.csv --json").parse().unwrap();
        assert!(scores["r2"].as_f64().unwrap() > 0.98, "{model}: {scores}");
    }
}

#[test]
fn a_bad_row_or_other_settings_end_all_ranks_with_one_error() {
    let scratch = scratch_with_table(60_000);
    let words = format!("{TRAIN} --out m");
    let dropping = format!("{words} --drop-missing-target");
    let other = format!("{dropping} --l2 7");
    for (groups, expected) in [
        (vec![(3, &*words)], "t.csv, row 60000, column \"y\""),
        (vec![(1, &*dropping), (1, &*other)], "ranks 0 and 1 have different settings"),
    ] {
        let output = mpirun(scratch.path(), &groups).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && errors.contains(expected), "{errors}");
        assert_eq!(errors.matches("error: ").count(), 1, "{errors}");
        assert!(!scratch.path().join("m").exists());
    }
}

#[test]
fn a_killed_rank_leaves_no_hang_and_no_model() {
    let scratch = scratch_with_table(0);
    let words = "train t.csv --target y --preset plain --rounds 1000000 --row-sample 0.5 --out m";
    let mut command = mpirun(scratch.path(), &[(1, words)]);
    // The second rank is killed when it has used four seconds of processor time.
    let limited = format!("ulimit -t 4; exec {} {words} --mpi", env!("CARGO_BIN_EXE_pml"));
    command.args([":", "-n", "1", "sh", "-c", &limited]).stdout(Stdio::null());
    let errors = String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(errors.contains("rank 1") && errors.contains("signal 9"), "{errors}");
    assert!(!scratch.path().join("m").exists());
}
