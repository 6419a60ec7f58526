//! The tasks without a target.

use crate::support::{Desk, assert_figure, assert_has, noise};

#[test]
fn clusters_are_counted_described_and_scored() {
    let desk = Desk::new();
    desk.table("t.csv", "id,spend,visits,plan,same", 300, |row| {
        let group = [0, 0, 0, 1, 1, 2][row % 6];
        let visits =
            if row == 7 { String::new() } else { (group as f64 + noise(row, 2) / 5.0).to_string() };
        let spend = [1e3, 9e3, 2e3][group] + noise(row, 1) * 100.0;
        format!("{row},{spend},{visits},{},4", ["free", "<team>", "solo"][group])
    });
    let trained = desk.json("train t.csv --task clustering --out m");
    let clusters = trained["clusters"].as_array().unwrap();
    assert_eq!(Vec::from_iter(clusters.iter().map(|own| &own["rows"])), [150, 100, 50]);
    assert_has(&desk.run("inspect m").0, "plan <team> in 100% (all rows 33%)");
    assert_eq!(desk.column("predict m t.csv", "prediction")[..6], ["0", "0", "0", "1", "1", "2"]);

    let scores = desk.json("eval m t.csv");
    assert_figure(
        &scores["inertia"],
        desk.numbers("predict m t.csv", "distance").iter().map(|own| own * own).sum(),
    );
    assert!(scores["silhouette"].as_f64() > Some(0.9), "{scores}");
    assert_has(&desk.run("report m t.csv --out -").0, "&lt;team&gt; in 100%");
    desk.fails(
        "train t.csv --clusters 4 --drop spend --drop visits --out m",
        1,
        "there are only 3",
    );
}

#[test]
fn the_isolation_forest_says_which_column_made_a_row_strange() {
    let desk = Desk::new();
    desk.table("t.csv", "a,b,town,kind", 250, |row| {
        let bell = |column: u64| (0..4).map(|at| noise(row, column + at)).sum::<f64>();
        let (b, town) = (
            if row == 10 { 50.0 } else { bell(10) },
            if row == 20 { "Atlantis" } else { ["Oslo", "Lima"][row % 2] },
        );
        format!(
            "{},{b},{town},{}",
            bell(1),
            if row == 10 || row == 20 { "fraud" } else { "normal" }
        )
    });
    desk.run("train t.csv --task anomaly --drop kind --out m");
    let outliers = desk.column("predict m t.csv", "outlier");
    assert_eq!([&outliers[10], &outliers[20], &outliers[30]], ["true", "true", "false"]);
    let reasons = desk.column("explain m t.csv --top 1", "reason_1");
    assert_eq!([&reasons[10], &reasons[20]], ["b", "town"]);
    assert!(desk.figure("eval m t.csv --target kind", "auc") > 0.99);
    assert_figure(&desk.json("eval m t.csv")["outlier_share"], 3.0 / 250.0);
    assert_has(&desk.run("report m t.csv --out -").0, "town = Atlantis");
    assert_has(&desk.run("report m t.csv --target kind --out -").0, "Area under ROC");
    desk.fails("eval m t.csv --target town", 1, "it has 3 labels");
}

#[test]
fn an_embedding_keeps_most_of_the_variance_of_scaled_columns() {
    let desk = Desk::new();
    desk.table("t.csv", "a,b,c,same", 200, |row| {
        format!("{},{},{},1", noise(row, 1), noise(row, 1) * -1e6, noise(row, 2))
    });
    let trained = desk.json("train t.csv --task embedding --out m");
    assert!(
        (trained["components"][0]["explained_variance"].as_f64().unwrap() - 2.0 / 3.0).abs() < 0.02
    );
    assert!(desk.run("predict m t.csv").0.starts_with("component_1,component_2\n"));
    assert!((desk.figure("eval m t.csv", "explained_variance") - 1.0).abs() < 1e-9);
    assert_has(&desk.run("report m t.csv --out -").0, "Loadings");
    desk.fails("train t.csv --components 3 --out m", 1, "only 2 directions");
}

#[test]
fn what_a_task_would_not_read_is_refused() {
    let desk = Desk::new();
    for (flags, message) in [
        ("", "give target"),
        (" --task clustering --target species", "takes no target"),
        (" --task anomaly --clusters 3", "clusters is for the task clustering"),
        (" --task embedding --rounds 5", "takes no rounds"),
        (" --task clustering --weight year", "takes no weight"),
        (" --task anomaly --cv 3", "need one target"),
    ] {
        desk.fails(&format!("train penguins.csv --out m{flags}"), 2, message);
    }
    desk.write("one.csv", "a,b\n1,2\n");
    for (task, message) in [
        ("clustering", "only 1"),
        ("anomaly", "all rows are the same"),
        ("embedding", "all rows are the same"),
    ] {
        desk.fails(&format!("train one.csv --task {task} --out m"), 1, message);
    }
}
