//! Signals, resource limits, threads, and places that cannot be written to.
#![allow(unsafe_code)]

use crate::support::*;
use std::ffi::c_int;
use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

const TRAIN: &str = "train penguins.csv --target species --preset plain --rounds 3";

fn trained() -> Desk {
    let desk = Desk::new();
    desk.run(&format!("{TRAIN} --out model"));
    desk
}

fn hidden_files(desk: &Desk) -> Vec<String> {
    let entries = std::fs::read_dir(desk.path("")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with('.')).collect()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

/// Runs `pml` under the shell's `ulimit`.
fn limited(desk: &Desk, limit: &str, words: &str) -> Output {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("ulimit {limit} && exec \"$0\" {words}"));
    command.arg(env!("CARGO_BIN_EXE_pml")).current_dir(desk.path("")).output().unwrap()
}

/// Starts a run on standard input, and feeds it rows until its unfinished file exists. It then
/// waits for more. It starts with `disposition` for the signals that end it.
fn start_writing(desk: &Desk, words: &str, disposition: libc::sighandler_t) -> Child {
    let mut command = desk.command(words);
    let set_signals = move || {
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
            // SAFETY: the disposition is no function.
            unsafe { libc::signal(signal, disposition) };
        }
        Ok(())
    };
    // SAFETY: `signal` may be called between fork and exec.
    unsafe { command.pre_exec(set_signals) };
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let table = desk.read("penguins.csv");
    let rows = table.split_once('\n').unwrap().1.repeat(10);
    let input = child.stdin.as_mut().unwrap();
    input.write_all(table.as_bytes()).unwrap();
    for _ in 0..2000 {
        if hidden_files(desk).iter().any(|name| name.starts_with(".out.")) {
            return child;
        }
        input.write_all(rows.as_bytes()).unwrap();
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    panic!("pml {words} began no file");
}

fn send(child: &Child, signal: c_int) {
    // SAFETY: the call takes no pointer, and the child has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as libc::pid_t, signal) }, 0);
}

#[test]
fn a_signal_leaves_the_earlier_output_and_nothing_else() {
    let desk = trained();
    desk.write("out", "earlier");
    let runs = [
        ("predict model - --out out", libc::SIGINT),
        ("predict model - --out out", libc::SIGHUP),
        ("explain model - --out out", libc::SIGTERM),
        ("report model - --out out", libc::SIGHUP),
        ("train - --target species --out other --cv 3 --cv-out out", libc::SIGINT),
    ];
    for (words, signal) in runs {
        let mut child = start_writing(&desk, words, libc::SIG_DFL);
        send(&child, signal);
        assert_eq!(child.wait().unwrap().signal(), Some(signal), "{words}");
        assert_eq!(hidden_files(&desk), [""; 0], "{words}");
        assert_eq!(desk.read("out"), "earlier");
    }
}

#[test]
fn the_next_run_clears_the_file_of_a_killed_one_but_not_of_a_live_one() {
    let desk = trained();
    let mut child = start_writing(&desk, "predict model - --out out", libc::SIG_DFL);
    desk.run("predict model penguins.csv --out out");
    assert_eq!(hidden_files(&desk).len(), 1);
    child.kill().and_then(|()| child.wait()).unwrap();
    desk.run("predict model penguins.csv --out out");
    assert_eq!(hidden_files(&desk), [""; 0]);
}

#[test]
fn a_run_under_nohup_outlives_a_hangup() {
    let desk = trained();
    let mut child = start_writing(&desk, "predict model - --out out", libc::SIG_IGN);
    send(&child, libc::SIGHUP);
    assert!(child.wait().unwrap().success());
    assert!(desk.read("out").starts_with("prediction,"));
}

#[test]
fn an_output_may_have_the_longest_name() {
    trained().run(&format!("predict model penguins.csv --out x{}", "é".repeat(127)));
}

#[test]
fn a_model_that_could_not_be_saved_is_refused_before_any_row_is_read() {
    let desk = Desk::new();
    let refusals = [
        ("/proc/model", "cannot write"),
        ("/proc/new/model", "cannot write"),
        ("penguins.csv/model", "Not a directory"),
    ];
    for (out, expected) in refusals {
        desk.fails(&format!("train absent.csv --target y --out {out}"), 1, expected);
    }
    desk.fails("train absent.csv --target y --out new/model", 1, "absent.csv");
    assert!(!desk.path("new").exists() && hidden_files(&desk).is_empty());
}

#[test]
fn a_limit_on_file_size_is_an_error() {
    let desk = trained();
    let earlier = desk.model_bytes("model");
    let runs = [
        &format!("{TRAIN} --seed 5 --out model"),
        "predict model penguins.csv --out out.csv",
        "predict model penguins.csv --out out.parquet",
        "predict model penguins.csv > out.csv",
        "report model penguins.csv --out out.html",
    ];
    for words in runs {
        let output = limited(&desk, "-f 1", words);
        assert_eq!(output.status.code(), Some(1), "{words}");
        assert_has(&stderr(&output), "File too large");
        assert_eq!(hidden_files(&desk), [""; 0], "{words}");
    }
    assert_has(&stderr(&limited(&desk, "-f 1", runs[0])), "raise `ulimit -f`");
    assert!(desk.model_bytes("model") == earlier);
}

#[test]
fn running_out_of_memory_is_an_error_wherever_it_happens() {
    let desk = Desk::new();
    desk.table("t.csv", "x,word,y", 20_000, |row| {
        format!("{},w{row},c{}", noise(row, 0), row % 50)
    });
    let train = "train t.csv --target y --role word=category --preset plain --rounds 1 --out model";
    desk.run(train);
    for words in [train, "predict model t.csv --out out.csv"] {
        let mut messages = String::new();
        // A limit on data leaves out the program's own size, which varies with the build.
        let finished = (4..400).any(|megabytes| {
            let output = limited(&desk, &format!("-d {}", megabytes << 10), words);
            if !output.status.success() {
                assert_eq!(output.status.code(), Some(1), "{megabytes} MB: {}", stderr(&output));
                assert_has(&stderr(&output), "memory");
                assert!(hidden_files(&desk).iter().all(|name| name.starts_with(".model.")));
                messages += &stderr(&output);
            }
            output.status.success()
        });
        assert!(finished, "{words}");
        assert_has(&messages, "error: out of memory");
    }
}

#[test]
fn more_classes_than_fit_in_memory_are_refused_with_the_size() {
    let desk = Desk::new();
    desk.table("t.csv", "x,y", 30_000, |row| format!("{},u{}", noise(row, 0), row % 10_000));
    for preset in ["auto", "plain"] {
        let train = format!("train t.csv --target y --task classification --preset {preset}");
        let output = limited(&desk, "-d 1000000", &format!("{train} --out model"));
        assert_eq!(output.status.code(), Some(1));
        assert_has(&stderr(&output), "boosting on 30000 rows of 10000 classes needs about");
    }
}

#[test]
fn a_bad_thread_variable_is_refused_like_a_bad_flag() {
    let desk = trained();
    let run = |value: &str, flags: &str| {
        let mut command = desk.command(&format!("predict model penguins.csv{flags}"));
        command.env("PML_THREADS", value).output().unwrap()
    };
    for bad in ["abc", "10000", "-1", "2.5"] {
        let output = run(bad, "");
        assert_eq!(output.status.code(), Some(2));
        assert_has(
            &stderr(&output),
            &format!("PML_THREADS is \"{bad}\", but must be from 1 to 1024"),
        );
    }
    for good in ["", "0", " 3 ", "1024"] {
        assert!(run(good, "").status.success(), "{good:?}");
    }
    assert!(run("abc", " --threads 2").status.success());
}

#[test]
fn a_thousand_threads_fit_a_small_address_space_and_change_nothing() {
    let desk = Desk::new();
    desk.table("t.csv", "a,b,y", 50_000, |row| format!("{},{},{row}.5", noise(row, 0), row % 97));
    let train = "train t.csv --target y --preset plain --rounds 3";
    desk.run(&format!("{train} --threads 1 --out one"));
    let output = limited(&desk, "-v 2000000", &format!("{train} --threads 1024 --out many"));
    assert!(output.status.success(), "{}", stderr(&output));
    assert!(desk.model_bytes("many") == desk.model_bytes("one"));
}

#[test]
fn endless_epochs_are_refused_unless_patience_ends_the_run() {
    let desk = Desk::new();
    let train = "--target species --out model --model mlp --epochs 4000000000";
    desk.fails(&format!("train absent.csv {train}"), 2, "must be from 1 to 10000000");
    desk.write("valid.csv", desk.read("penguins.csv").replace("Adelie", "Gentoo"));
    desk.run(&format!("train penguins.csv {train} --preset plain --valid valid.csv --patience 1"));
}
