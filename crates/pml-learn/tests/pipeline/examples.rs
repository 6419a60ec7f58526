//! The short examples, run as they stand: each in a process of its own, in a scratch folder.

use std::path::Path;
use std::process::Command;

const IS_CHILD: &str = "PML_TEST_RUNS_EXAMPLE";
const INPUTS: [&str; 3] = [
    "data/penguins.csv",
    "data/penguins-raw.csv",
    "crates/pml-gbdt/tests/fixtures/lightgbm-binary.txt",
];

/// Starts `test` again, where it calls `main`, and checks what that prints.
fn run(test: &str, main: fn() -> pml::Result<()>, check: fn(&str)) {
    if std::env::var_os(IS_CHILD).is_some() {
        return main().unwrap();
    }
    let scratch = tempfile::tempdir().unwrap();
    for input in INPUTS {
        let copy = scratch.path().join(input);
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(Path::new("../..").join(input), copy).unwrap();
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([test, "--exact", "--nocapture"]).env(IS_CHILD, "1").current_dir(scratch.path());
    let output = child.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    check(&String::from_utf8(output.stdout).unwrap());
}

fn figure_after(printed: &str, words: &str) -> f64 {
    let rest = printed.split_once(words).unwrap_or_else(|| panic!("no {words:?} in {printed}")).1;
    rest.split([',', '\n']).next().unwrap().parse().unwrap()
}

macro_rules! example {
    ($name:ident, $check:expr) => {
        mod $name {
            include!(concat!("../../examples/", stringify!($name), ".rs"));

            #[test]
            fn prints_the_right_answer() {
                let test = concat!("examples::", stringify!($name), "::prints_the_right_answer");
                super::run(test, main, $check);
            }
        }
    };
}

example!(messy_csv, |printed| {
    let [model, guess] = ["model: rmse ", "guess: rmse "].map(|w| super::figure_after(printed, w));
    assert!(model < guess / 2.0 && printed.contains("prediction"), "{printed}");
});

example!(threads, |printed| assert!(printed.contains("Adelie\nChinstrap\nGentoo\n"), "{printed}"));

#[cfg(feature = "nn")]
example!(network, |printed| assert!((super::figure_after(printed, " = ") + 0.4).abs() < 0.04));

// LightGBM's own answer, the first in the fixture's case file.
example!(from_lightgbm, |printed| assert_eq!(
    super::figure_after(printed, "probability "),
    0.390681
));
