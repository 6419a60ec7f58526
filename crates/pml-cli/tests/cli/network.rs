//! `--model mlp`.

use crate::support::{Desk, assert_has, noise};

const SMALL: &str = "--model mlp --hidden 16,16 --epochs 12 --out m";

#[test]
fn a_raw_table_with_gaps_dates_and_text_gives_one_model_at_any_thread_count() {
    let desk = Desk::new();
    let train = format!("train penguins-raw.csv --target Species {SMALL}");
    let report = desk.json(&format!("{train} --threads 3"));
    assert!(report["validation"]["accuracy"].as_f64().unwrap() > 0.9, "{report}");
    assert_eq!(report["settings"]["hidden"].to_string(), "[16,16]");
    assert_has(&report["choices"].to_string(), "with no refit");
    assert!(desk.figure("eval m penguins-raw.csv", "accuracy") > 0.95);
    let first = desk.model_bytes("m");
    desk.run(&format!("{train} --threads 1"));
    assert!(first == desk.model_bytes("m"));
}

#[test]
fn large_numbers_infinities_and_unseen_categories_keep_their_meaning() {
    let desk = Desk::new();
    desk.table("t.csv", "seconds,flat,kind,y", 200, |row| {
        format!(
            "{},7,{},{}",
            1_700_000_000 + row % 2 * 30,
            ["a", "b", "c"][row % 3],
            4_000_000_000 + row % 2
        )
    });
    desk.run(&format!("train t.csv --target y --task regression {SMALL}"));
    desk.write("new.csv", "seconds,flat,kind\n1700000000,7,a\n1700000030,7,new\ninf,7,b\n");
    let found = desk.numbers("predict m new.csv", "prediction");
    assert!(
        found.iter().zip([0.0, 1.0, 1.0]).all(|(found, y)| (found - 4e9 - y).abs() < 0.25),
        "{found:?}"
    );
}

#[test]
fn weights_and_every_kind_of_validation_are_honoured() {
    let desk = Desk::new();
    desk.table("t.csv", "x,day,shop,w,y", 300, |row| {
        let (weight, y) = [(9, 10), (1, 0)][row % 2];
        format!("{},{},{},{weight},{y}", noise(row, 0), row / 10, row / 20)
    });
    let cases = [
        ("--valid t.csv", "from the validation table", false),
        (
            "--valid t.csv --preset plain --learning-rate 0.05 --metric rmse --patience 9",
            "table",
            false,
        ),
        ("--valid-by-time day", "latest by day", true),
        ("--valid-by-group shop", "groups of shop", false),
        ("--no-refit", "at random", false),
    ];
    for (flags, source, before_refit) in cases {
        let report = desk
            .json(&format!("train t.csv --target y --task regression --weight w {SMALL} {flags}"));
        assert_has(report["validation"]["source"].as_str().unwrap(), source);
        assert_eq!(report["validation"]["before_refit"], before_refit);
        let mean = desk.numbers("predict m t.csv", "prediction").iter().sum::<f64>() / 300.0;
        assert!((mean - 9.0).abs() < 1.0, "{flags}: {mean}");
    }
}

#[test]
fn a_checkpoint_resumes_only_its_own_run() {
    let desk = Desk::new();
    let train =
        format!("train penguins.csv --target species --preset plain {SMALL} --checkpoint run");
    desk.fails(&format!("{train} --resume"), 2, "there is no checkpoint");
    desk.run(&train);
    let first = desk.model_bytes("m");
    desk.run(&format!("{train} --resume"));
    assert!(first == desk.model_bytes("m"));
    desk.fails(&format!("{train} --resume --seed 1"), 2, "other rows or settings");
}

#[test]
fn bad_settings_and_a_run_that_blows_up_save_no_model() {
    let desk = Desk::new();
    let cases = [
        ("--hidden 8", 2, "hidden is a setting of the model mlp, but the model is gbdt"),
        (
            "--model mlp --leaves 8",
            2,
            "leaves is a setting of the model gbdt, but the model is mlp",
        ),
        ("--model mlp --margin year", 2, "margin is a setting of the model gbdt"),
        ("--model mlp --hidden 8,0", 2, "widths from 1"),
        ("--model mlp --hidden wide", 2, "such as 256,128"),
        ("--model mlp --metric gamma_deviance", 2, "must be rmse, mae, r2 or a metric for classes"),
        ("--model mlp --resume", 2, "resume needs checkpoint"),
        ("--model mlp --preset plain --patience 3", 2, "need validation rows"),
        (
            "--model mlp --preset plain --learning-rate 1e30",
            1,
            "in epoch 1; lower the learning_rate",
        ),
    ];
    for (flags, code, expected) in cases {
        desk.fails(&format!("train penguins.csv --target species --out m {flags}"), code, expected);
    }
    assert!(!desk.path("m").exists());
}

#[test]
fn inspect_describes_a_network_and_explain_says_that_it_approximates() {
    let desk = Desk::new();
    desk.run(&format!("train penguins.csv --target species {SMALL}"));
    assert_has(&desk.run("inspect m").0, "island             text     category");
    let found = desk.json("inspect m");
    assert_eq!(found["settings"]["model"], "mlp");
    assert_eq!(
        found["columns"][0].to_string(),
        r#"{"name":"island","role":"category","type":"text"}"#
    );
    assert_has(&desk.run("explain m penguins.csv").1, "are approximate");
}
