//! `--preset best`.

use crate::support::{Desk, assert_has, column_of, noise};

/// A plane with a step, which no single kind of model fits.
fn write(desk: &Desk, name: &str, first: usize, rows: usize) {
    desk.table(name, "a,b,c,kind,y,sign", rows, |at| {
        let row = first + at;
        let [a, b, c] = [1, 2, 3].map(|column| noise(row, column));
        let y =
            8.0 * a - 6.0 * b + 3.0 * f64::from(c > 0.5) + (row % 3) as f64 + 0.2 * noise(row, 4);
        format!(
            "{a},{b},{c},{},{y},{}",
            ["x", "y", "z"][row % 3],
            ["low", "mid", "top"][(y / 4.0).clamp(0.0, 2.0) as usize]
        )
    });
}

#[test]
fn the_blend_beats_auto_and_works_in_every_command() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 120);
    write(&desk, "test.csv", 1000, 200);
    desk.run("train train.csv --target y --drop sign --out auto");
    let model = desk.json("train train.csv --target y --drop sign --out best --preset best");
    assert!(desk.figure("eval best test.csv", "rmse") < desk.figure("eval auto test.csv", "rmse"));
    assert_eq!(model["validation"]["rows"], 120);
    let members = model["settings"]["blend"].as_array().unwrap();
    assert!(members.iter().any(|member| member["model"] != members[0]["model"]));

    let predicted = desk.numbers("predict best test.csv", "prediction");
    let (explained, warning) = desk.run("explain best test.csv");
    assert_has(&warning, "approximate");
    let cell = |name: &str, row: usize| column_of(&explained, name)[row].parse::<f64>().unwrap();
    for (row, predicted) in predicted.iter().enumerate().take(20) {
        let total: f64 = ["base", "a", "b", "c", "kind"].iter().map(|name| cell(name, row)).sum();
        assert!((total - predicted).abs() < 1e-9);
        assert!((cell("a", row) - 8.0 * (noise(1000 + row, 1) - 0.5)).abs() < 1.2);
    }
    desk.run("report best test.csv --out page.html");
}

#[test]
fn without_a_budget_it_is_repeatable() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 60);
    let train = "train train.csv --target sign --drop y --preset best --model gbdt --rounds 30";
    desk.run(&format!("{train} --out one --threads 1"));
    desk.run(&format!("{train} --out two --threads 2"));
    assert_eq!(desk.model_bytes("one"), desk.model_bytes("two"));
    assert_eq!(desk.column("explain one train.csv", "class").len(), 180);
}

#[test]
fn any_budget_and_any_hold_out_give_a_model() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 120);
    write(&desk, "few.csv", 500, 20);
    let flags = "--target y --drop sign --out m --preset best --time-budget 0.001";
    for words in [
        "train.csv",
        "train.csv --valid few.csv",
        "train.csv --valid-by-time a",
        "train.csv --valid-by-group kind",
        "train.csv --model linear",
        "train.csv --model forest",
        "train.csv --model knn",
        "few.csv",
    ] {
        desk.run(&format!("train {words} {flags}"));
        assert!(desk.figure("eval m few.csv", "rmse").is_finite());
    }
    desk.fails(
        &format!("train train.csv {flags} --max-trees 9"),
        2,
        "the preset best takes no max_trees",
    );
    desk.fails(&format!("train train.csv {flags} --no-refit"), 2, "the preset best takes no refit");
}

#[test]
fn a_budget_that_ends_in_the_first_candidate_gives_a_warning() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 120);
    let train = "train train.csv --target y --drop sign --out m --preset best --model linear";
    assert_has(&desk.run(&format!("{train} --time-budget 0.000001")).1, "raise time_budget");
    assert!(!desk.run(&format!("{train} --time-budget 10000")).1.contains("time_budget"));
}

#[test]
fn several_kinds_of_model_share_principal_components() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 120);
    write(&desk, "test.csv", 1000, 200);
    let flags = "--pca a --pca b --components 2 --preset best";
    let model = desk.json(&format!("train train.csv --target y --drop sign --out m {flags}"));
    let members = model["settings"]["blend"].as_array().unwrap();
    assert!(members.iter().any(|member| member["model"] != members[0]["model"]));
    assert!(desk.figure("eval m test.csv", "r2") > 0.97);
}

#[test]
fn intervals_hold_their_level_when_the_budget_leaves_no_time_for_their_scale() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 1000);
    write(&desk, "test.csv", 2000, 1000);
    desk.run("train train.csv --target y --drop sign --out m --preset best --time-budget 0.000001");
    let bound = |name| desk.numbers("predict m test.csv --interval 0.8", name);
    let (lower, upper) = (bound("lower"), bound("upper"));
    let truth = desk.numbers("predict m test.csv --keep y", "y");
    let inside = (0..1000).filter(|&row| (lower[row]..=upper[row]).contains(&truth[row])).count();
    assert!((750..900).contains(&inside), "{inside}");
}

#[test]
fn a_stacker_corrects_the_blend_unless_that_could_break_a_constraint() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 5000);
    write(&desk, "test.csv", 5000, 500);
    // So few rounds leave every member too near the mean.
    let train = "train train.csv --target y --drop sign --preset best --rounds 8";
    let (stacked, _) = desk.run(&format!("{train} --out stacked"));
    let (monotone, _) = desk.run(&format!("{train} --monotone a=increasing --out monotone"));
    assert_has(&stacked, "a stacker");
    assert_has(&stacked, "8 rounds at rate");
    assert!(!monotone.contains("a stacker"));
    let rmse = desk.figure("eval stacked test.csv", "rmse");
    assert!(rmse < desk.figure("eval monotone test.csv", "rmse") / 2.0);

    let predicted = desk.numbers("predict stacked test.csv", "prediction");
    let parts =
        ["base", "a", "b", "c", "kind"].map(|name| desk.numbers("explain stacked test.csv", name));
    for (row, predicted) in predicted.iter().enumerate() {
        assert!((parts.iter().map(|own| own[row]).sum::<f64>() - predicted).abs() < 1e-9);
    }
}

#[test]
fn neighbours_keep_the_metric_that_their_folds_learned() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 300);
    write(&desk, "test.csv", 1000, 200);
    let train = "train train.csv --target y --drop sign --model knn";
    desk.run(&format!("{train} --out auto"));
    assert_has(&desk.run(&format!("{train} --preset best --out best")).0, "in a learned metric");
    let rmse = desk.figure("eval best test.csv", "rmse");
    assert!(rmse < 0.8 * desk.figure("eval auto test.csv", "rmse"));
}
