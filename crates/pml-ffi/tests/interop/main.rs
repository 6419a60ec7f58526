//! The library from C and PHP. `cargo xtask test --interop` runs these; they need a C compiler,
//! valgrind, php-cli, php-fpm, phpunit and composer.

mod from_c;
mod from_php;
mod host;
mod support;

use pml::{Dataset, Pipeline, ReadOptions};
use std::process::Command;
use support::{Link, PENGUINS, compile, output, php, train};

#[test]
fn a_model_from_the_command_line_scores_the_same_bits_in_rust_c_and_php() {
    let scratch = tempfile::tempdir().unwrap();
    let score = compile("tests/c/score.c", Link::Shared, scratch.path());
    let cases = [
        ("--target species", 344 * 3),
        ("--target body_mass_g --drop-missing-target", 344),
        ("--target species --model mlp --preset plain --hidden 16 --epochs 3", 344 * 3),
    ];
    for (settings, count) in cases {
        let model = train(settings, scratch.path());
        let pipeline = Pipeline::load(&model).unwrap();
        let data = Dataset::read(&[PENGUINS], &pipeline.read_options(&ReadOptions::new())).unwrap();
        let values = pipeline.predict(&data).unwrap().values().to_vec::<f64>().unwrap();
        assert_eq!(values.len(), count);
        let bits: String =
            values.iter().map(|value| format!("{:016x}\n", value.to_bits())).collect();

        assert_eq!(output(Command::new(&score).arg(&model).arg(PENGUINS)), bits, "C, {settings}");
        for form in ["table", "values", "strings"] {
            let found = output(php("tests/scripts/score.php").arg(&model).args([PENGUINS, form]));
            assert_eq!(found, bits, "PHP with {form}, {settings}");
        }
    }
}

#[test]
fn the_code_in_the_manual_is_code_that_these_tests_run() {
    let read = |path: &str| std::fs::read_to_string(path).unwrap();
    let bare = |code: &str| code.split_whitespace().collect::<String>();
    let pages = [
        ("c", "c", &["examples/penguins.c", "tests/c/tensors.c", "tests/c/jobs.c"][..]),
        ("php", "php", &["penguins.php", "tour.php", "objects.php"]),
        ("php-objects", "php", &["objects.php", "PerGram.php", "Gain.php"]),
    ];
    for (name, language, programs) in pages {
        let page = read(&format!("../../docs/{name}.md"));
        let folder = if language == "php" { "../../php/examples/" } else { "" };
        let tested: String = programs.iter().map(|file| read(&format!("{folder}{file}"))).collect();
        let fence = format!("```{language}\n");
        let blocks: Vec<_> =
            page.split(&fence).skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(!blocks.is_empty());
        for block in blocks {
            assert!(bare(&tested).contains(&bare(block)), "no test runs this code:\n{block}");
        }
    }
}
