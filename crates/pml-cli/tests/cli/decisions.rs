//! From a model to a decision: costs, segments, comparisons and reasons.

use crate::support::{Desk, assert_figure, assert_has, noise};

/// `train.csv` and `test.csv`, with a number `y` and a class `buys`.
fn tables() -> Desk {
    let scratch = Desk::new();
    for (name, first) in [("train.csv", 0), ("test.csv", 1000)] {
        scratch.table(name, "x,z,shop,y,buys", 600, |row| {
            let [x, z, chance] = [0, 1, 2].map(|column| noise(row + first, column));
            let buys = if chance < x * x / 2.0 { "yes" } else { "no" };
            format!(
                "{x},{z},{},{},{buys}",
                ["north", "south"][row % 2],
                10.0 + 20.0 * x + z + chance
            )
        });
    }
    scratch
}

const NUMBER: &str = "train train.csv --target y --drop buys";
const CLASS: &str = "train train.csv --target buys --drop y --rounds 40";

#[test]
fn eval_of_ranges_matches_what_predict_writes() {
    let scratch = tables();
    scratch.run(&format!("{NUMBER} --rounds 60 --quantile 0.1,0.5,0.9 --out m"));
    let [y, predicted, low, high, lower, upper] =
        ["y", "prediction", "q_0.1", "q_0.9", "lower", "upper"]
            .map(|name| scratch.numbers("predict m test.csv --keep y --interval 0.9", name));
    let mean = |of: &dyn Fn(usize) -> f64| (0..600).map(of).sum::<f64>() / 600.0;
    let pinball =
        |level: f64, of: &[f64]| mean(&|at| (level - f64::from(y[at] < of[at])) * (y[at] - of[at]));

    let scores = scratch.json("eval m test.csv");
    assert_figure(
        &scores["pinball"],
        (pinball(0.1, &low) + pinball(0.5, &predicted) + pinball(0.9, &high)) / 3.0,
    );
    assert_figure(
        &scores["coverage"],
        mean(&|at| f64::from(low[at] <= y[at] && y[at] <= high[at])),
    );
    assert_figure(&scores["mape"], mean(&|at| (predicted[at] - y[at]).abs() / y[at]));
    assert_figure(&scores["wape"], mean(&|at| (predicted[at] - y[at]).abs()) / mean(&|at| y[at]));

    let scores = scratch.json("eval m test.csv --interval 0.9 --by shop");
    let coverage = mean(&|at| f64::from(lower[at] <= y[at] && y[at] <= upper[at]));
    assert_figure(&scores["coverage"], coverage);
    assert_figure(&scores["width"], mean(&|at| upper[at] - lower[at]));
    assert_eq!(scores["segments"][1]["segment"], "south");
    assert_figure(
        &scores["segments"][1]["mae"],
        2.0 * mean(&|at| (at % 2) as f64 * (predicted[at] - y[at]).abs()),
    );
    assert_eq!(scratch.json("eval m test.csv --by x")["segments"][4]["rows"], 120);
}

/// Also on a table so large that its resamples are smaller than it.
#[test]
fn the_interval_of_a_mean_is_that_of_its_standard_error() {
    let scratch = tables();
    scratch.run(&format!("{NUMBER} --preset plain --rounds 5 --out m"));
    for rows in [500, 80_000] {
        scratch.table("many.csv", "x,z,shop,y", rows, |row| {
            format!("0.5,0.5,north,{}", 100.0 + noise(row, 0))
        });
        let scores = scratch.json("eval m many.csv");
        let [low, high] = [0, 1].map(|end| scores["intervals"]["mae"][end].as_f64().unwrap());
        let expected = 2.0 * 1.96 * (1.0 / 12.0 / rows as f64).sqrt();
        assert!((0.8..1.2).contains(&((high - low) / expected)), "{rows}: {low} to {high}");
    }
}

#[test]
fn the_best_threshold_costs_what_it_says_and_no_other_costs_less() {
    let scratch = tables();
    for positive in ["yes", "no"] {
        let summary = scratch.run(&format!("{CLASS} --positive {positive} --out m"));
        assert_has(&(summary.0 + &summary.1), "recall");
        let cost_at = |flags: &str| {
            let scores = scratch.json(&format!("eval m test.csv --cost fp=1,fn=5{flags}"));
            let count = |name: &str| scores[name].as_f64().unwrap();
            assert_figure(
                &scores["cost"],
                count("false_positives") + 5.0 * count("false_negatives"),
            );
            ["cost", "best_threshold", "best_cost"].map(count)
        };
        let [cost, threshold, least] = cost_at("");
        assert!(least <= cost);
        assert_eq!(cost_at(&format!(" --threshold {threshold}"))[0], least);
        assert!(
            [0.1, 0.2, 0.3]
                .iter()
                .all(|other| cost_at(&format!(" --threshold {other}"))[0] >= least)
        );
    }
}

#[test]
fn a_set_escapes_the_bars_in_its_labels() {
    let scratch = Desk::new();
    scratch
        .table("t.csv", "x,y", 200, |row| format!("{},{}", noise(row, 0), ["a|b", "c"][row % 2]));
    scratch.run("train t.csv --target y --rounds 5 --out m");
    let sets = scratch.column("predict m t.csv --interval 0.98", "set");
    assert!(sets.contains(&r#""a\|b|c""#.to_owned()), "{sets:?}");
}

#[test]
fn compare_tells_a_clear_difference_from_none() {
    let scratch = tables();
    scratch.run(&format!("{NUMBER} --preset plain --rounds 3 --out weak"));
    scratch.run(&format!("{NUMBER} --model linear --role shop=text --out good"));
    let compared = scratch.json("compare weak good weak --data test.csv");
    let [weak, good] =
        ["weak", "good"].map(|model| scratch.figure(&format!("eval {model} test.csv"), "rmse"));
    assert_eq!(compared["models"][1]["path"], "good");
    assert_figure(&compared["models"][1]["rmse"], good);
    let first = &compared["differences"][0];
    assert_figure(&first["difference"], good - weak);
    assert!(
        first["low"].as_f64() < first["difference"].as_f64() && first["high"].as_f64() < Some(0.0)
    );
    let printed = scratch.run("compare weak good weak --data test.csv").0;
    assert_has(&printed, "good is better than weak: its rmse is");
    assert_has(&printed, "no clear difference in rmse between weak and weak");
    assert_has(&scratch.run("compare good weak --data test.csv").0, "weak is worse than good");
}

#[test]
fn reasons_are_sorted_and_add_up_for_trees_and_networks() {
    let scratch = tables();
    for model in ["--rounds 30", "--model mlp --hidden 8 --epochs 30"] {
        scratch.run(&format!("{NUMBER} --preset plain {model} --out m"));
        let words = "explain m test.csv --top 2 --keep x";
        let [predicted, base, first, second, others, x] =
            ["prediction", "base", "effect_1", "effect_2", "others", "x"]
                .map(|name| scratch.numbers(words, name));
        let [reasons, values] = ["reason_1", "value_1"].map(|name| scratch.column(words, name));
        for at in 0..600 {
            assert!(first[at].abs() >= second[at].abs());
            assert!((base[at] + first[at] + second[at] + others[at] - predicted[at]).abs() < 1e-6);
            if x[at] > 0.9 {
                assert!(reasons[at] == "x" && values[at] == x[at].to_string() && first[at] > 0.0);
            }
        }
    }
}

#[test]
fn cross_validation_needs_no_model_and_writes_the_truth() {
    let scratch = tables();
    let scores =
        scratch.json(&format!("{NUMBER} --preset plain --rounds 9 --cv 3 --cv-out folds.csv"));
    assert_eq!(scores["cv"]["folds"].as_array().unwrap().len(), 3);
    let [written, given] =
        ["folds.csv", "train.csv"].map(|file| crate::support::column_of(&scratch.read(file), "y"));
    assert_eq!(written, given);
    scratch.fails(NUMBER, 2, "--out");
}

#[test]
fn inspect_gives_quantiles_and_commonest_levels() {
    let scratch = Desk::new();
    scratch.table("t.csv", "n,town", 100, |row| {
        format!("{},{}", 100 - row, ["Pau", "Oslo", "Oslo", "Oslo"][row % 4])
    });
    let columns = &scratch.json("inspect t.csv")["columns"];
    assert_eq!(
        columns[0]["quantiles"],
        serde_json::json!({ "0.05": 5, "0.25": 25, "0.5": 50, "0.75": 75, "0.95": 95 })
    );
    assert_has(&scratch.run("inspect t.csv").0, "Oslo (75), Pau (25)");
}

#[test]
fn bad_requests_say_what_is_wrong() {
    let scratch = tables();
    scratch.run(&format!("{NUMBER} --rounds 5 --out number"));
    scratch.run(&format!("{NUMBER} --preset plain --rounds 5 --out plain"));
    scratch.run(&format!("{CLASS} --out class"));
    for (words, expected) in [
        ("predict number test.csv --interval 1.5", "between 0 and 1"),
        ("predict number test.csv --interval 0.9999", "or less"),
        ("predict plain test.csv --interval 0.9", "preset auto, or with valid"),
        ("predict number test.csv --threshold 0.3", "two classes"),
        ("predict class test.csv --threshold 30", "between 0 and 1"),
        ("eval number test.csv --cost fp=1,fn=5", "is a regression"),
        ("eval class test.csv --cost 5", "like fp=1,fn=5"),
        ("report number test.csv --cost fp=1,fn=5 --out r.html", "two classes"),
        ("compare number class --data test.csv", "models of one target"),
        ("compare number --data test.csv", "two models"),
        ("explain number test.csv --top 0", "1 or more"),
        (&format!("{NUMBER} --quantile 0.5,1.5 --out m"), "1.5"),
        (&format!("{NUMBER} --quantile 0.1,0.9 --preset best --out m"), "several quantiles"),
        (&format!("{NUMBER} --quantile 0.1,0.9 --objective poisson --out m"), "quantile"),
        (&format!("{CLASS} --calibrate --preset plain --out m"), "held-out rows"),
    ] {
        scratch.fails(words, 2, expected);
    }
    scratch.fails("eval number test.csv --by shopp", 1, "no column \"shopp\"");
}
