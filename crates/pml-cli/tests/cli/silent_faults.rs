//! Cases in which other tools have given a wrong answer without a word.

use crate::support::*;

fn trained_on_plans() -> Desk {
    let desk = Desk::new();
    desk.table("plans.csv", "age,income,plan,y", 300, |row| {
        let age = 20 + row % 50;
        let income = 300 + (noise(row, 0) * 550.0) as usize;
        let plan = ["pro", "basic", "basic"][row % 3];
        format!(
            "{age},{income},{plan},{}",
            age as f64 + f64::from(income > 400) * 100.0 + f64::from(plan == "pro") * 1000.0
        )
    });
    desk.run("train plans.csv --target y --out model --preset plain");
    desk
}

#[test]
fn columns_bind_by_name_and_categories_by_value() {
    let desk = trained_on_plans();
    desk.write("batch.csv", "age,income,plan\n30,500,basic\n45,350,pro\n");
    desk.write("alone.csv", "plan,id,income,age\npro,x1,350,45\n");
    desk.write("short.csv", "plan,age\npro,45\n");
    let batch = desk.numbers("predict model batch.csv", "prediction");
    let alone = desk.numbers("predict model alone.csv", "prediction");
    assert!(batch[1] == alone[0] && (alone[0] - 1045.0).abs() < 30.0);
    desk.fails("predict model short.csv", 1, "\"income\"");
}

#[test]
fn unseen_categories_and_new_gaps_are_counted() {
    let desk = trained_on_plans();
    desk.write(
        "new.csv",
        "age,income,plan\n30,500,team\n30,500,aaa\n30,500,\n30,500,basic\n30,,basic\n30,0,basic\n",
    );
    let (csv, warnings) = desk.run("predict model new.csv");
    let found: Vec<f64> =
        column_of(&csv, "prediction").iter().map(|cell| cell.parse().unwrap()).collect();
    assert!(found[1..4].iter().all(|&other| other == found[0]));
    assert!(found[4] > found[5] + 50.0, "a gap is not a zero");
    assert_has(&warnings, "column \"plan\": 2 rows");
    assert_has(&warnings, "column \"income\": 1 row");
    desk.fails("predict model new.csv --strict", 1, "row 1, column \"plan\"");
    desk.run("train plans.csv --target y --out strict --strict");
    desk.fails("predict strict new.csv", 1, "team");

    desk.write("blank.csv", "age,income,plan\n30,,basic\n");
    assert_eq!(desk.numbers("predict model blank.csv", "prediction"), [found[4]]);
}

#[test]
fn thousands_of_categories_are_learnt_and_an_id_is_not() {
    let desk = Desk::new();
    desk.table("post.csv", "code,y", 30_000, |row| {
        format!("P{},{}", row % 3000, noise(row % 3000, 0) < 0.5)
    });
    desk.run("train post.csv --target y --out model --preset plain --rounds 20");
    assert!(desk.figure("eval model post.csv", "accuracy") > 0.99);

    desk.table("coins.csv", "patient,ward,y", 2000, |row| {
        format!("P{0},W{0},{1}", row / 5, noise(row / 5, 1) < 0.5)
    });
    let auc = |flags: &str| {
        desk.json(&format!("train coins.csv --target y --out model {flags}"))["validation"]["auc"]
            .as_f64()
            .unwrap()
    };
    assert!(auc("--drop patient") > 0.95 && auc("--valid-by-group patient") < 0.6);
}

#[test]
fn infinities_large_integers_and_late_fractions_keep_their_meaning() {
    let desk = Desk::new();
    let cases: [(&[&str], usize); 4] = [
        (&["2", "9", "inf", ""], 3),
        (&["2", "9", "inf", ""], 2),
        (&["1700000000", "1700000030"], 1),
        (&["0.1", "0.10000001", "0.10000002"], 1),
    ];
    for (values, positive) in cases {
        desk.table("t.csv", "x,y", 240, |row| {
            format!("{},{}", values[row % values.len()], row % values.len() == positive)
        });
        desk.run("train t.csv --target y --out model --preset plain");
        assert_eq!(desk.figure("eval model t.csv", "accuracy"), 1.0, "{values:?}");
    }
    desk.table("late.csv", "quantity,y", 50_030, |row| {
        if row < 50_000 { format!("{},no", 2 + row % 2) } else { "2.75,yes".into() }
    });
    desk.run("train late.csv --target y --out model --preset plain --rounds 30 --max-step 5");
    assert_eq!(desk.figure("eval model late.csv", "accuracy"), 1.0);
}

#[test]
fn labels_come_back_as_they_were_in_a_fixed_order() {
    let desk = Desk::new();
    desk.table("t.csv", "x,y", 90, |row| format!("{},{}", row % 3, [50, 100, 20][row % 3]));
    desk.run("train t.csv --target y --out model");
    let predicted = desk.run("predict model t.csv").0;
    assert!(predicted.starts_with("prediction,p_20,p_50,p_100\n"));
    assert_eq!(column_of(&predicted, "prediction")[..3], ["50", "100", "20"]);
    assert_eq!(desk.json("inspect model")["classes"], serde_json::json!([20, 50, 100]));

    for churners in [48, 52] {
        desk.table("churn.csv", "x,y", 100, |row| {
            if row < churners { "1,yes".into() } else { "0,no".into() }
        });
        desk.run("train churn.csv --target y --out model");
        assert!(
            desk.run("predict model churn.csv").0.starts_with("prediction,p_no,p_yes\nyes,0.0")
        );
        assert_eq!(desk.json("eval model churn.csv")["positive"], "yes");
    }
}

#[test]
fn two_spellings_of_one_value_cause_a_warning() {
    let desk = Desk::new();
    for (old, new) in [
        ("Biscoe", "biscoe"),
        ("Biscoe", "Biscoe."),
        ("Biscoe", "Ｂｉｓｃｏｅ"),
        ("Gentoo", "gentoo"),
    ] {
        desk.write("t.csv", desk.read("penguins.csv").replacen(old, new, 1));
        let warnings =
            desk.run("train t.csv --target species --out model --preset plain --rounds 2").1;
        assert_has(&warnings, &format!("{old:?} and {new:?} count as different values"));
        assert_eq!(warnings.contains("has only one row"), old == "Gentoo");
    }
}

fn noisy(desk: &Desk, name: &str, seed: u64, shift: f64) {
    desk.table(name, "a,b,y", 500, |row| {
        let a = noise(row, seed);
        let b = noise(row, seed + 1);
        format!("{a},{b},{}", a + noise(row, seed + 2) + shift)
    });
}

#[test]
fn the_saved_model_gives_the_reported_score_and_never_learns_the_validation_rows() {
    let desk = Desk::new();
    noisy(&desk, "train.csv", 0, 0.0);
    noisy(&desk, "valid.csv", 10, 0.0);
    for preset in ["plain --rounds 400", "auto"] {
        let trained = desk.json(&format!(
            "train train.csv --valid valid.csv --target y --out model --preset {preset}"
        ));
        assert_eq!(trained["validation"]["rmse"], desk.json("eval model valid.csv")["rmse"]);
        assert!(
            trained["validation"]["before_refit"] == false
                && trained["settings"]["rounds"] != trained["trees"]
        );
    }
    noisy(&desk, "valid.csv", 10, 100.0);
    desk.run("train train.csv --valid valid.csv --target y --out model");
    assert!(desk.numbers("predict model valid.csv", "prediction").iter().all(|&y| y < 2.0));
}

#[test]
fn without_a_refit_the_scored_model_is_kept() {
    let desk = Desk::new();
    let line = |row: usize| format!("{row},{},{}", noise(row, 0), noise(row, 0) + noise(row, 1));
    desk.table("days.csv", "day,x,y", 500, line);
    desk.table("latest.csv", "day,x,y", 100, |row| line(row + 400));
    let train = "train days.csv --target y --out model --valid-by-time day";
    let kept = desk.json(&format!("{train} --no-refit"));
    assert_eq!(kept["validation"]["rmse"], desk.json("eval model latest.csv")["rmse"]);
    assert_has(kept["validation"]["source"].as_str().unwrap(), "day");
    let refitted = desk.json(train);
    assert_eq!(refitted["validation"]["before_refit"], true);
    assert!(
        desk.figure("eval model latest.csv", "rmse")
            < refitted["validation"]["rmse"].as_f64().unwrap()
    );
}

#[test]
fn a_small_table_is_learnt_and_a_stuck_one_says_why() {
    let desk = Desk::new();
    for rows in [25, 60] {
        desk.table("small.csv", "x,y", rows, |row| {
            format!("{row},{}", if row < 12 { "low" } else { "high" })
        });
        desk.run("train small.csv --target y --out model");
        assert_eq!(desk.figure("eval model small.csv", "accuracy"), 1.0);
    }
    assert_has(
        &desk.run("train small.csv --target y --out model --min-leaf-rows 40").1,
        "min_leaf_rows (40)",
    );
    desk.table("weights.csv", "x,w,y", 80, |row| {
        format!("{row},{},{}", row % 2, if row % 2 == 1 { row } else { 9999 })
    });
    desk.run("train weights.csv --target y --weight w --row-sample 0.5 --out model");
    assert!(desk.figure("eval model weights.csv --weight w", "r2") > 0.9);
}

#[test]
fn targets_of_any_size_are_learnt_and_wild_ones_do_not_blur_the_rest() {
    let desk = Desk::new();
    let write = |name: &str, target: &dyn Fn(usize, f64) -> f64| {
        desk.table(name, "a,b,town,y", 1000, |row| {
            let a = noise(row, 0);
            let b = noise(row, 1);
            let town = (noise(row, 2) * 40.0) as usize;
            format!(
                "{a},{b},t{town},{:e}",
                target(row, a * 3.0 + b * b + (town % 2) as f64 + noise(row, 3) / 5.0)
            )
        });
    };
    for (scale, offset) in [(1.0, 0.0), (1e-9, 0.0), (1e30, 0.0), (1.0, 3e9)] {
        write("t.csv", &|_, y| y * scale + offset);
        let trained = desk.json("train t.csv --target y --out model");
        assert!(trained["validation"]["r2"].as_f64().unwrap() > 0.97, "{scale} {offset}");
        assert!(desk.figure("eval model t.csv", "r2") > 0.98, "{scale} {offset}");
    }
    write("clean.csv", &|_, y| y);
    write("wild.csv", &|row, y| if row % 333 == 7 { 1e12 } else { y });
    assert_has(&desk.run("train wild.csv --target y --out model").1, "3 targets lie far outside");
    assert!(desk.figure("eval model clean.csv", "r2") > 0.95);
}
