//! Rare classes, constraints, cross-validation, explanations and imports.

use crate::support::*;

/// One row in eight is "fraud", which sorts before "ok", and likelier with `risk`.
fn frauds() -> Desk {
    let desk = Desk::new();
    desk.table("t.csv", "risk,other,shop,y", 1200, |row| {
        let risk = noise(row, 0);
        let label = if noise(row, 1) < risk.powi(3) / 2.0 { "fraud" } else { "ok" };
        format!("{risk:.3},{:.3},s{},{label}", noise(row, 2), row % 20)
    });
    desk
}

#[test]
fn the_positive_label_and_threshold_are_saved_and_used() {
    let desk = frauds();
    desk.run("train t.csv --target y --out model --positive fraud --threshold 0.2 --monotone risk=increasing --metric average_precision");
    let predict = "predict model t.csv --keep y";
    let chances = desk.numbers(predict, "p_fraud");
    let chosen = desk.column(predict, "prediction");
    let truth = desk.column(predict, "y");
    assert!(
        chances.iter().zip(&chosen).all(|(&chance, label)| (chance >= 0.2) == (label == "fraud"))
    );
    let count = |is: &str, said: &str| {
        truth.iter().zip(&chosen).filter(|pair| pair.0 == is && pair.1 == said).count() as f64
    };
    let hits = count("fraud", "fraud");
    let scores = desk.json("eval model t.csv");
    assert!(hits > 20.0 && scores["true_positives"].as_f64() == Some(hits));
    assert_eq!(scores["precision"], hits / (hits + count("ok", "fraud")));
    assert_eq!(scores["recall"], hits / (hits + count("fraud", "ok")));
    assert_eq!(scores["accuracy"], (hits + count("ok", "ok")) / 1200.0);
    assert!((0.3..0.9).contains(&scores["average_precision"].as_f64().unwrap()));

    desk.table("sweep.csv", "risk,other,shop", 100, |row| format!("{},0.5,s3", row as f64 / 100.0));
    let along = desk.numbers("predict model sweep.csv", "p_fraud");
    assert!(along.is_sorted() && along[99] > along[0]);
}

#[test]
fn class_weights_move_the_probabilities() {
    let desk = frauds();
    let mean = |flags: &str| {
        desk.run(&format!("train t.csv --target y --out model --preset plain --rounds 1 --learning-rate 0.001 {flags}"));
        desk.numbers("predict model t.csv", "p_fraud").iter().sum::<f64>() / 1200.0
    };
    let share = mean("--seed 0");
    assert!((mean("--class-weight balanced") - 0.5).abs() < 0.01);
    assert!(
        (mean("--class-weight fraud=3 --positive fraud") - 3.0 * share / (1.0 + 2.0 * share)).abs()
            < 0.01
    );
}

#[test]
fn margins_and_training_on_start_from_earlier_scores() {
    let desk = Desk::new();
    desk.table("t.csv", "x,exposure,y", 400, |row| {
        let exposure = 1.0 + 9.0 * noise(row, 0);
        format!("{},{},{}", row % 2, exposure.ln(), exposure * [2.0, 5.0][row % 2])
    });
    let train = "train t.csv --target y --preset plain --objective poisson --margin exposure";
    desk.run(&format!("{train} --out whole --rounds 200"));
    assert!(desk.figure("eval whole t.csv", "rmse") < 0.01);
    desk.write("bare.csv", "x\n1\n");
    desk.fails("predict whole bare.csv", 1, "exposure");

    desk.run(&format!("{train} --out half --rounds 5"));
    assert_eq!(
        desk.json("train t.csv --target y --start half --out half --rounds 195")["trees"],
        200
    );
    let [half, whole] = ["half", "whole"]
        .map(|model| desk.numbers(&format!("predict {model} t.csv"), "prediction"));
    assert!(half.iter().zip(&whole).all(|(a, b)| (a / b - 1.0).abs() < 1e-9));
}

#[test]
fn cross_validation_writes_what_it_scores() {
    let desk = Desk::new();
    let trained = desk.json("train penguins.csv --target body_mass_g --drop-missing-target --out model --preset plain --cv 3 --cv-out folds.csv");
    let folds = desk.read("folds.csv");
    let masses = column_of(&desk.read("penguins.csv"), "body_mass_g");
    let [rows, fold_of, predicted] =
        ["row", "fold", "prediction"].map(|name| column_of(&folds, name));
    assert_eq!(rows[2..4], ["3", "5"]);
    let errors = (0..342).filter(|&at| fold_of[at] == "2").map(|at| {
        let truth: f64 = masses[rows[at].parse::<usize>().unwrap() - 1].parse().unwrap();
        (predicted[at].parse::<f64>().unwrap() - truth).abs()
    });
    assert!(
        (errors.sum::<f64>() / 114.0 - trained["cv"]["folds"][1]["mae"].as_f64().unwrap()).abs()
            < 1e-9
    );
    assert!(
        trained["cv"]["mae"]["mean"].as_f64().unwrap()
            > 1.2 * desk.figure("eval model penguins.csv --drop-missing-target", "mae")
    );

    // Encoding before the split would let this column reveal its coin flips.
    desk.table("coins.csv", "tag,y", 1000, |row| format!("t{},{}", row / 2, noise(row, 0) < 0.5));
    let coins =
        desk.json("train coins.csv --target y --out model --preset plain --rounds 20 --cv 4");
    assert!(coins["cv"]["auc"]["mean"].as_f64().unwrap() < 0.57);
}

#[test]
fn explanations_add_up_and_importances_find_the_signal() {
    let desk = frauds();
    desk.run("train t.csv --target y --out model --positive fraud");
    let parts = desk.run("explain model t.csv").0;
    assert!(parts.starts_with("base,risk,other,shop\n"));
    let sum = |line: &str, skipped: usize| {
        line.split(',').skip(skipped).map(|cell| cell.parse::<f64>().unwrap()).sum::<f64>()
    };
    for (line, chance) in parts.lines().skip(1).zip(desk.numbers("predict model t.csv", "p_fraud"))
    {
        assert!((sum(line, 0) - (chance / (1.0 - chance)).ln()).abs() < 1e-9);
    }
    let (model, rises) = (desk.json("inspect model"), desk.json("eval model t.csv --importance"));
    assert!(model["columns"][0]["gain"].as_f64() > model["columns"][1]["gain"].as_f64());
    assert!(
        rises["importance"]["risk"].as_f64().unwrap()
            > 3.0 * rises["importance"]["other"].as_f64().unwrap()
    );

    desk.run("train penguins.csv --target species --out model --preset plain --rounds 5");
    let parts = desk.run("explain model penguins.csv --keep species").0;
    let lines: Vec<&str> = parts.lines().collect();
    assert!(
        lines[0].starts_with("species,class,base,island,")
            && lines[3].starts_with("Adelie,Gentoo,")
    );
    assert_eq!(lines.len(), 1 + 3 * 344);
    let powers: Vec<f64> = lines[1..4].iter().map(|line| sum(line, 2).exp()).collect();
    let expected = desk.numbers("predict model penguins.csv", "p_Adelie")[0];
    assert!((powers[0] / powers.iter().sum::<f64>() - expected).abs() < 1e-12);
}

#[test]
fn imported_models_score_raw_rows_as_their_library_does() {
    let desk = Desk::new();
    let fixtures =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../pml-gbdt/tests/fixtures");
    for name in ["lightgbm-binary.txt", "xgboost-binary.ubj"] {
        desk.write(name, std::fs::read(fixtures.join(name)).unwrap());
        let case: serde_json::Value =
            std::fs::read_to_string(fixtures.join(format!("{name}.case")))
                .unwrap()
                .parse()
                .unwrap();
        // The first rows of a case are rows of its training table.
        desk.table("rows.csv", "plain,gappy,sparse,town,store", 12, |row| {
            let cell = |at: usize| match (
                case["rows"][row * 5 + at].as_f64(),
                case["levels"].get(case["names"][at].as_str().unwrap()),
            ) {
                (Some(code), Some(levels)) => levels[code as usize].as_str().unwrap().into(),
                (value, _) => value.map_or(String::new(), |value| value.to_string()),
            };
            (0..5).map(cell).collect::<Vec<_>>().join(",")
        });
        assert_has(&desk.run(&format!("import {name} --out model")).0, "imported from");
        for (row, found) in desk.numbers("predict model rows.csv", "p_1").into_iter().enumerate() {
            assert!((found - case["predictions"][row].as_f64().unwrap()).abs() < 1e-6);
        }
        assert_eq!(desk.numbers("explain model rows.csv", "town").len(), 12);
    }
    desk.fails("import penguins.csv --out other", 1, "not a LightGBM text model");
}

/// A LightGBM model that gives 7 to the second of these two `levels`, and 1 to anything else.
fn stump_of_levels(levels: &str) -> String {
    let model = "tree num_tree_per_iteration=1 max_feature_idx=0 objective=regression \
        feature_names=c feature_infos=-1:0:1 Tree=0 num_leaves=2 num_cat=1 split_feature=0 \
        split_gain=1 threshold=0 decision_type=1 left_child=-1 right_child=-2 leaf_value=7,1 \
        leaf_count=5,5 cat_boundaries=0,1 cat_threshold=2";
    let lines = model.replace(' ', "\n").replace(',', " ");
    format!("{lines}\nend of trees\npandas_categorical:[{levels}]\n")
}

#[test]
fn imported_levels_that_are_numbers_or_booleans_match_in_any_spelling() {
    let desk = Desk::new();
    let cases = [
        ("[3.0, 4.0]", ["3.0", "4.0", "4"], [1.0, 7.0, 7.0]),
        ("[3, 4]", ["3", "4.0", "4"], [1.0, 7.0, 7.0]),
        ("[0.5, 1.5]", ["0.5", "1.50", "15e-1"], [1.0, 7.0, 7.0]),
        ("[false, true]", ["False", "True", "TRUE"], [1.0, 7.0, 7.0]),
        (r#"["3", "4"]"#, ["04", "4", "x"], [1.0, 7.0, 1.0]),
    ];
    for (levels, cells, expected) in cases {
        desk.write("model.txt", stump_of_levels(levels));
        desk.table("rows.csv", "id,c", 3, |row| format!("{row},{}", cells[row]));
        desk.run("import model.txt --out model");
        assert_eq!(desk.numbers("predict model rows.csv", "prediction"), expected, "{levels}");
        assert_eq!(desk.json("inspect model")["columns"][0]["splits"], 1);
    }
}
