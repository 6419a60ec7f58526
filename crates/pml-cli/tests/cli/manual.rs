//! The terminal sessions in the manual, run as they stand.
//!
//! In a `console` block, a line that starts with `$ ` is a shell command, and the lines below it are
//! what it prints. `...` stands for any text. Each page runs in a scratch folder of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Each command on the page, with the output that is shown for it.
fn sessions(page: &str) -> Vec<(&str, &str)> {
    let blocks = page.split("```console").skip(1).filter_map(|rest| rest.split("```").next());
    let steps = blocks.flat_map(|block| block.split("\n$ ").skip(1));
    steps.map(|step| step.split_once('\n').unwrap_or((step, ""))).collect()
}

fn matches(shown: &str, printed: &str) -> bool {
    let pieces: Vec<&str> = shown.trim_end().split("...").collect();
    let Some(mut rest) = printed.trim_end().strip_prefix(pieces[0]) else { return false };
    let [_, middle @ .., last] = &pieces[..] else { return rest.is_empty() };
    for piece in middle {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

/// For each command, what is wrong if its output differs from the page's.
fn run_page(root: &Path, page: &Path) -> Vec<Option<String>> {
    let scratch = tempfile::tempdir().unwrap();
    for folder in ["data", "crates"] {
        std::os::unix::fs::symlink(root.join(folder), scratch.path().join(folder)).unwrap();
    }
    let programs = Path::new(env!("CARGO_BIN_EXE_pml")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let text = std::fs::read_to_string(page).unwrap();
    let run = |(command, shown): (&str, &str)| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]).env("PATH", &path).env("LC_ALL", "C");
        let printed =
            String::from_utf8(shell.current_dir(&scratch).output().unwrap().stdout).unwrap();
        let differs = !matches(shown, &printed);
        differs.then(|| format!("{}: `{command}` now prints:\n{printed}", page.display()))
    };
    sessions(&text).into_iter().map(run).collect()
}

#[test]
fn every_command_prints_what_its_page_shows() {
    let root = Path::new("../..").canonicalize().unwrap();
    let docs = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = docs.chain([root.join("README.md")]).collect();
    let pages = pages.iter().filter(|page| page.extension().is_some_and(|ending| ending == "md"));
    let outcomes: Vec<Option<String>> = pages.flat_map(|page| run_page(&root, page)).collect();
    assert!(outcomes.len() > 30);
    let differences: Vec<String> = outcomes.into_iter().flatten().collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn dots_stand_for_any_text_and_nothing_else_does() {
    assert!(matches("a ... s\n...\nend\n", "a 0.25 s\nmore\nlines\nend"));
    assert!(!matches("a ... s", "b 0.25 s") && !matches("a ... s", "a 0.25 ms."));
    assert!(!matches("a", "a\nb") && !matches("", "warning"));
}
