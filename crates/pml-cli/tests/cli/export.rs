//! `pml export`. `tests/peers/exports.py` scores its files in their own runtimes.

use crate::support::{Desk, assert_has};

#[test]
fn a_lightgbm_file_imports_as_the_same_model() {
    let desk = Desk::new();
    desk.run(
        "train penguins.csv --target body_mass_g --drop-missing-target --max-trees 40 --out m",
    );
    assert_has(&desk.run("export m --format lightgbm --out m.txt").1, "species, island, sex");
    desk.run("import m.txt --out back");
    let [before, after] = ["m", "back"]
        .map(|model| desk.numbers(&format!("predict {model} penguins.csv"), "prediction"));
    assert_eq!(before.len(), 344);
    assert!(before.iter().zip(after).all(|(before, after)| (before - after).abs() < 1e-8));
}

#[test]
fn a_refusal_names_its_remedy_and_leaves_no_file() {
    let desk = Desk::new();
    desk.run("train penguins.csv --target species --model linear --preset plain --out m");
    desk.fails("export m --format lightgbm --out m.txt", 1, "--model gbdt");
    desk.fails("export m --format pmml --out m.txt", 2, "onnx or lightgbm");
    desk.fails("export m --format onnx --out m/config.json", 2, "would replace an input");
    desk.table("t.csv", "prediction,y", 30, |row| format!("{row},{row}.5"));
    desk.run("train t.csv --target y --preset plain --out m");
    desk.fails("export m --format onnx --out m.txt", 1, "rename it");
    assert!(!desk.path("m.txt").exists());
}
