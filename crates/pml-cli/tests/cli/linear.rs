//! `--model linear`.

use crate::support::{Desk, assert_has, column_of, noise};

/// A price of 50, plus 3 a square metre, plus 40 in Oslo and 10 in Rome.
fn flats() -> Desk {
    let desk = Desk::new();
    desk.table("flats.csv", "area,town,price", 300, |row| {
        let area = (20.0 + 100.0 * noise(row, 1)).round();
        let (town, extra) = [("Lima", 0.0), ("Oslo", 40.0), ("<b>Rome", 10.0)][row % 3];
        format!("{area},{town},{}", 50.0 + 3.0 * area + extra)
    });
    desk
}

#[test]
fn coefficients_are_in_the_columns_own_units() {
    let desk = flats();
    for preset in ["plain", "auto"] {
        let model = desk.json(&format!(
            "train flats.csv --target price --out m --model linear --preset {preset}"
        ));
        let of = |name: &str| model["coefficients"][name].as_f64().unwrap();
        assert_eq!(model["coefficients"].as_object().unwrap().len(), 4);
        assert!(
            (of("area") - 3.0).abs() < 1e-3
                && (of("town=Oslo") - of("town=Lima") - 40.0).abs() < 0.01
        );
        assert!((model["intercept"].as_f64().unwrap() + of("town=Lima") - 50.0).abs() < 0.05);
    }
    assert_has(&desk.run("inspect m").0, "town=Oslo");
    desk.run("report m flats.csv --out page.html");
    assert_has(&desk.read("page.html"), "town=&lt;b&gt;Rome");
}

#[test]
fn explanations_add_up_and_unseen_cells_are_scored() {
    let desk = flats();
    desk.run("train flats.csv --target price --out m --model linear --preset plain");
    desk.write("new.csv", "area,town\n1000,Oslo\n,Atlantis\n");
    let predicted = desk.numbers("predict m new.csv", "prediction");
    assert!((predicted[0] - 3090.0).abs() < 1e-4);
    let explained = desk.run("explain m new.csv").0;
    let cell = |name: &str, row: usize| column_of(&explained, name)[row].parse::<f64>().unwrap();
    for (row, predicted) in predicted.iter().enumerate() {
        assert!(
            (cell("base", row) + cell("area", row) + cell("town", row) - predicted).abs() < 1e-6
        );
    }
    assert!(cell("area", 1).abs() < 1e-4 && cell("town", 1).abs() < 1e-4);
    desk.write("bad.csv", "area,town\n1,Oslo\ninf,Oslo\n");
    desk.fails("predict m bad.csv", 1, "infinite");
}

#[test]
fn classes_counts_and_dates_are_learnt() {
    let desk = Desk::new();
    let model = desk.json("train penguins.csv --target species --out m --model linear");
    assert!(model["validation"]["accuracy"].as_f64().unwrap() > 0.97);
    assert!(model["coefficients"]["bill_length_mm"]["Adelie"].as_f64().unwrap() < 0.0);

    // The first of July 2024 was a Monday.
    desk.table("visits.csv", "day,visits", 280, |row| {
        format!("2024-07-{:02},{}", 1 + row % 28, if row % 7 == 6 { 20 } else { 10 })
    });
    let model = desk.json("train visits.csv --target visits --task regression --out m --model linear --preset plain --objective poisson");
    let of = |name: &str| model["coefficients"][name].as_f64().unwrap();
    assert!((of("day:weekday=Sun") - of("day:weekday=Mon") - 2f64.ln()).abs() < 1e-3);
    assert!(desk.figure("eval m visits.csv", "poisson_deviance") < 1e-6);
}

#[test]
fn lasso_drops_noise() {
    let desk = Desk::new();
    desk.table("t.csv", "a,b,y", 200, |row| {
        format!("{},{},{}", noise(row, 1), noise(row, 2), 9.0 * noise(row, 1) + noise(row, 3))
    });
    let model = desk.json("train t.csv --target y --out m --model linear --preset plain --l1 0.2");
    assert!(
        model["coefficients"]["b"] == 0.0 && model["coefficients"]["a"].as_f64().unwrap() > 7.0
    );
}

#[test]
fn settings_of_other_models_are_refused() {
    let desk = flats();
    let train = "train flats.csv --target price --out m --model linear";
    desk.fails(
        &format!("{train} --objective huber"),
        2,
        "the choices are squared, poisson, gamma, tweedie",
    );
    desk.fails(&format!("{train} --leaves 4"), 2, "a setting of the model gbdt");
    desk.fails(&format!("{train} --time-budget 4"), 2, "time_budget");
    desk.fails(
        &format!("{train} --preset plain --l1-ratio 1"),
        2,
        "l1_ratio needs the preset auto",
    );
    desk.fails(
        "train flats.csv --target price --out m --l1-ratio 1",
        2,
        "a setting of the model linear",
    );
    desk.write("bad.csv", "area,price\n1,2.5\ninf,3\n2,4\n");
    desk.fails(
        "train bad.csv --target price --task regression --out m --model linear",
        1,
        "column \"area\"",
    );
}
