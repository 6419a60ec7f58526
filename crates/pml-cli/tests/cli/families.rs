//! `--model forest`, `knn` and `bayes`, and the setting `pca`.

use crate::support::{Desk, assert_has, noise};

#[test]
fn each_model_learns_raw_penguins_with_no_settings() {
    let desk = Desk::new();
    for model in ["forest", "forest --random-thresholds", "knn", "bayes"] {
        let trained =
            desk.json(&format!("train penguins-raw.csv --target Species --model {model} --out m"));
        assert!(
            trained["validation"]["accuracy"].as_f64() > Some(0.96),
            "{model}: {}",
            trained["validation"]
        );
        assert_has(&desk.run("report m penguins-raw.csv --out -").0, "SHAP summary");
    }
    for model in ["forest", "knn"] {
        desk.run(&format!(
            "train penguins.csv --target body_mass_g --drop-missing-target --model {model} --out m"
        ));
        let scores = desk.json("eval m penguins.csv --drop-missing-target --interval 0.9");
        assert!(
            scores["r2"].as_f64() > Some(0.85) && scores["coverage"].as_f64() > Some(0.85),
            "{scores}"
        );
    }
}

#[test]
fn out_of_bag_scores_do_not_flatter_noise_even_with_copied_rows() {
    let desk = Desk::new();
    for (copies, source) in [(1, "out of bag"), (3, "held out")] {
        desk.table("t.csv", "x,z,y", 600, |row| {
            format!(
                "{},{},{}",
                noise(row / copies, 1),
                noise(row / copies, 2),
                noise(row / copies, 3)
            )
        });
        let validation =
            &desk.json("train t.csv --target y --model forest --trees 30 --out m")["validation"];
        assert_has(validation["source"].as_str().unwrap(), source);
        assert!(validation["r2"].as_f64() < Some(0.05), "{validation}");
    }
}

#[test]
fn a_single_tree_reads_as_rules_in_the_columns_own_terms() {
    let desk = Desk::new();
    desk.table("t.csv", "town,year,y", 120, |row| {
        let (town, year) = (["Oslo", "<b>", "Lima"][row % 3], 2000 + row / 3 % 10);
        format!("{town},{year},{}", if town == "<b>" { 100 } else { usize::from(year > 2007) })
    });
    let rules = &desk
        .json("train t.csv --target y --task regression --model forest --trees 1 --out m")["rules"];
    let expected = [
        "if town is <b>: 100 (40 rows)",
        "if town is not <b>",
        "  if year <= 2007.5: 0 (64 rows)",
        "  if year > 2007.5: 1 (16 rows)",
    ];
    assert_eq!(*rules, serde_json::json!(expected));
    assert_has(&desk.run("report m t.csv --out -").0, "town is not &lt;b&gt;");
}

#[test]
fn neighbours_scale_their_columns() {
    let desk = Desk::new();
    desk.table("t.csv", "huge,tiny,y", 500, |row| {
        format!("{},{},{}", noise(row, 1) * 1e6, noise(row, 2) * 1e-3, noise(row, 2) > 0.5)
    });
    let trained = desk.json("train t.csv --target y --model knn --out m");
    assert!(trained["validation"]["accuracy"].as_f64() > Some(0.95));
    desk.fails(
        "train t.csv --target y --model knn --neighbors 600 --preset plain --out m",
        2,
        "at most the 500 rows",
    );
}

#[test]
fn bayes_weighs_the_words_of_free_text() {
    let desk = Desk::new();
    desk.table("t.csv", "note,y", 300, |row| {
        let word = ["refund broken", "thanks lovely", "parcel late"][row % 3];
        format!("order {} was {word} w{},c{}", (noise(row, 1) * 1e5) as u32, row % 11, row % 3)
    });
    desk.run("train t.csv --target y --model bayes --out m");
    desk.write("new.csv", "note\nso lovely\nit is broken\nlate again\n");
    assert_eq!(desk.column("predict m new.csv", "prediction"), ["c1", "c0", "c2"]);
}

#[test]
fn components_stand_in_for_several_columns() {
    let desk = Desk::new();
    desk.table("t.csv", "town,s1,s2,s3,y", 400, |row| {
        let sensor = |column| noise(row, 1) + noise(row, column) / 10.0;
        format!(
            "t{},{},{},{},{}",
            row % 2,
            sensor(2),
            100.0 * sensor(3),
            -sensor(4),
            noise(row, 1) + (row % 2) as f64
        )
    });
    let trained = desk.json("train t.csv --target y --pca s* --model linear --out m");
    assert_eq!(trained["settings"]["components"], 1);
    let r2 = desk.figure("eval m t.csv", "r2");
    assert!(
        r2 > 0.995 && (r2 - trained["validation"]["r2"].as_f64().unwrap()).abs() < 0.002,
        "{r2}"
    );
    assert!(desk.run("explain m t.csv").0.starts_with("base,s1,s2,s3,town\n"));
    desk.fails("train t.csv --target y --pca z* --out m", 2, "no column to learn from");
    desk.fails("train t.csv --target y --components 2 --out m", 2, "takes no target");
}
