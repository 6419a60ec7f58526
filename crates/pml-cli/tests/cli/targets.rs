//! Several targets in one model.

use crate::support::{Desk, assert_has, noise};

/// A huge number, a tiny one and a label, each with gaps of its own.
fn desk() -> Desk {
    let desk = Desk::new();
    desk.table("t.csv", "x,town,huge,tiny,kind", 300, |row| {
        let x = noise(row, 1);
        let unless = |gap: usize, cell: String| if row % gap == 0 { String::new() } else { cell };
        let kind = if x > 0.5 { "high" } else { "low" };
        let cells = [
            unless(5, (x * 1e9).to_string()),
            unless(3, (-x * 1e-6).to_string()),
            unless(4, kind.into()),
        ];
        format!("{x},t{},{}", row % 7, cells.join(","))
    });
    desk
}

const TRAIN: &str = "train t.csv --target huge --target tiny --target kind --out m";

#[test]
fn numbers_on_any_scale_and_labels_are_learnt_from_the_rows_that_have_them() {
    let desk = desk();
    let trained = desk.json(TRAIN);
    assert_eq!(
        (&trained["features"], &trained["targets"]["tiny"]["rows"]),
        (&2.into(), &200.into())
    );
    let (predicted, _) = desk.run("predict m t.csv");
    assert!(
        predicted.starts_with(
            "prediction_huge,prediction_tiny,prediction_kind,p_kind_high,p_kind_low\n"
        )
    );

    let scores = &desk.json("eval m t.csv")["targets"];
    assert!(
        scores["huge"]["r2"].as_f64() > Some(0.99) && scores["tiny"]["r2"].as_f64() > Some(0.99),
        "{scores}"
    );
    assert_eq!((&scores["kind"]["accuracy"], &scores["kind"]["rows"]), (&1.0.into(), &225.into()));
    assert_has(&desk.run("eval m t.csv --by town").0, "target  tiny");
    assert_eq!(desk.run("report m t.csv --out -").0.matches("Predicted against actual").count(), 2);

    // One target alone has all that a model of one target has.
    assert_eq!(
        desk.numbers("predict m t.csv --target huge --interval 0.9", "prediction"),
        desk.numbers("predict m t.csv", "prediction_huge")
    );
    assert_eq!(desk.column("explain m t.csv --target kind --top 1", "reason_1")[0], "x");
    desk.fails("explain m t.csv", 2, "choose it with target");
    desk.fails("predict m t.csv --interval 0.9", 2, "choose one with target");
    desk.write("new.csv", "x,town\n0.3,t1\n");
    assert_has(&desk.run("report m new.csv --out -").1, "no scores");
}

#[test]
fn other_models_take_them_too_and_faults_name_their_target() {
    let desk = desk();
    desk.run(&format!("{TRAIN} --model linear"));
    assert!(desk.json("eval m t.csv")["targets"]["tiny"]["r2"].as_f64() > Some(0.99));
    desk.fails(
        &format!("{TRAIN} --model bayes"),
        2,
        "target \"huge\": the model bayes predicts classes",
    );
    desk.fails(&format!("{TRAIN} --target tiny"), 2, "given twice");
    desk.fails(&format!("{TRAIN} --cv 3"), 2, "need one target");
}
