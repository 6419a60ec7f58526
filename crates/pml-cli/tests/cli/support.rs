use serde_json::Value;
use std::path::PathBuf;
use std::process::{Command, Output};

/// A scratch folder that holds the penguins tables, and in which `pml` runs.
pub(crate) struct Desk(tempfile::TempDir);

impl Desk {
    pub(crate) fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("penguins.csv", include_str!("../../../../data/penguins.csv"));
        desk.write("penguins-raw.csv", include_str!("../../../../data/penguins-raw.csv"));
        desk
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `header`, then `line(0)`, `line(1)` and so on.
    pub(crate) fn table(
        &self,
        name: &str,
        header: &str,
        rows: usize,
        line: impl FnMut(usize) -> String,
    ) {
        self.write(
            name,
            format!("{header}\n{}\n", (0..rows).map(line).collect::<Vec<_>>().join("\n")),
        );
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pml"));
        command.args(words.split(' ')).current_dir(self.0.path());
        command
    }

    /// The standard output and standard error of a run that must succeed.
    #[track_caller]
    pub(crate) fn run(&self, words: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(words).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "pml {words}: {stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    pub(crate) fn json(&self, words: &str) -> Value {
        self.run(&format!("{words} --json")).0.parse().unwrap()
    }

    #[track_caller]
    pub(crate) fn figure(&self, words: &str, name: &str) -> f64 {
        self.json(words)[name].as_f64().unwrap()
    }

    /// Checks that a run ends with `code` and a message that has `expected` in it.
    #[track_caller]
    pub(crate) fn fails(&self, words: &str, code: i32, expected: &str) {
        let output = self.command(words).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "pml {words}: {message}");
        assert_has(&message, expected);
    }

    /// The named column of what `words` prints.
    #[track_caller]
    pub(crate) fn column(&self, words: &str, name: &str) -> Vec<String> {
        column_of(&self.run(words).0, name)
    }

    #[track_caller]
    pub(crate) fn numbers(&self, words: &str, name: &str) -> Vec<f64> {
        self.column(words, name).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    pub(crate) fn model_bytes(&self, folder: &str) -> Vec<Vec<u8>> {
        let files = [
            "config.json",
            "transformers.safetensors",
            "estimator/config.json",
            "estimator/state.safetensors",
        ];
        files.map(|file| std::fs::read(self.path(folder).join(file)).unwrap()).into()
    }
}

#[track_caller]
pub(crate) fn column_of(csv: &str, name: &str) -> Vec<String> {
    let mut lines = csv.lines().map(|line| line.split(','));
    let at = lines.next().unwrap().position(|found| found == name).unwrap();
    lines.map(|mut cells| cells.nth(at).unwrap().into()).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in: {text}");
}

/// Checks a figure of JSON output against one that the test worked out.
#[track_caller]
pub(crate) fn assert_figure(found: &Value, expected: f64) {
    let is_close = found.as_f64().is_some_and(|found| (found - expected).abs() < 1e-9);
    assert!(is_close, "{found} is not {expected}");
}

/// A repeatable number from 0 to 1.
pub(crate) fn noise(row: usize, column: u64) -> f64 {
    pml::tensor::Rng::new(column).fork(row as u64).uniform()
}
