//! `--task ranking`.

use crate::support::{Desk, assert_has, noise};

/// Interleaved queries of ten rows. A query's `level` raises all its grades, and says nothing of their order.
fn searches(desk: &Desk, name: &str, first: usize) {
    desk.table(name, "q,level,x,y", 1000, |row| {
        let (query, x) = (row % 100, noise(first + row, 1));
        format!("q{query},{},{x},{}", query % 3, query % 3 + (x * 3.0) as usize)
    });
}

#[test]
fn a_ranker_learns_the_order_within_unsorted_queries() {
    let desk = Desk::new();
    searches(&desk, "train.csv", 0);
    searches(&desk, "test.csv", 5000);
    let trained = desk.json("train train.csv --target y --task ranking --query q --out m");
    assert_eq!(
        (&trained["task"], &trained["query"], &trained["features"]),
        (&"ranking".into(), &"q".into(), &2.into())
    );
    assert_has(trained["validation"]["source"].as_str().unwrap(), "whole groups of q");

    let scores = desk.json("eval m test.csv --importance");
    for name in ["ndcg", "map", "mrr"] {
        assert!(scores[name].as_f64().unwrap() > 0.99, "{scores}");
        assert!(scores["intervals"][name][0].as_f64().unwrap() <= scores[name].as_f64().unwrap());
    }
    assert!(
        scores.get("rmse").is_none() && scores["importance"]["x"].as_f64().unwrap() > 0.05,
        "{scores}"
    );
    assert!(
        desk.json("train train.csv --target y --query q --cv 2 --rounds 9")["cv"]["ndcg"]["mean"]
            .as_f64()
            > Some(0.98)
    );
    assert_has(&desk.run("report m test.csv --out -").0, "NDCG by cutoff");

    desk.run("train train.csv --target y --query q --start m --rounds 2 --out more");
    assert_has(&desk.run("compare m more --data test.csv").0, "ndcg");
    desk.write("new.csv", "level,x\n1,0.1\n1,0.9\n");
    let scores = desk.numbers("predict m new.csv", "prediction");
    assert!(scores[0] < scores[1]);
    assert_has(&desk.run("report m new.csv --out -").1, "no scores");
    desk.fails("predict m new.csv --interval 0.9", 2, "no interval");
}

#[test]
fn faults_of_queries_and_grades_are_named() {
    let desk = Desk::new();
    let train = "train t.csv --target y --out m";
    desk.write("t.csv", "q,x,y\n1,1,0\n1,2,1\n2,3,1\n2,4,1\n");
    desk.run(&format!("{train} --query q"));
    desk.fails(&format!("{train} --task ranking"), 2, "ranking needs query");
    desk.fails(&format!("{train} --query q --task regression"), 2, "query is for the task ranking");
    desk.fails(&format!("{train} --query q --model linear"), 2, "only the model gbdt");
    desk.fails(&format!("{train} --query x"), 1, "no order to learn");
    desk.write("t.csv", "q,x,y\n1,1,0\n,2,1\n");
    desk.fails(&format!("{train} --query q"), 1, "row 2, column \"q\": the query is missing");
    desk.write("t.csv", "q,x,y\n1,1,0\n1,2,250\n");
    desk.fails(&format!("{train} --query q"), 1, "row 2, column \"y\": the grade is 250");
}

#[test]
fn an_imported_ranker_is_scored_within_the_queries_that_are_named() {
    let desk = Desk::new();
    desk.write("ranker.txt", include_str!("../../../pml-gbdt/tests/fixtures/rankers/lightgbm.txt"));
    assert_has(&desk.run("import ranker.txt --out m").0, "ranking (imported");
    desk.write(
        "t.csv",
        "Column_0,Column_1,Column_2,Column_3,Column_4,q,y\n1,1,1,1,1,a,1\n99,99,99,1,1,a,0\n",
    );
    desk.fails("eval m t.csv --target y", 2, "name their column with query");
    assert_eq!(desk.figure("eval m t.csv --target y --query q", "mrr"), 0.5);
}

#[test]
fn rows_that_share_a_query_are_no_evidence_of_drift() {
    let desk = Desk::new();
    for (name, first, shift) in
        [("train.csv", 0, 0.0), ("same.csv", 500, 0.0), ("moved.csv", 900, 0.8)]
    {
        desk.table(name, "q,length,x,y", 3000, |row| {
            let (query, x) = (first + row / 50, noise(row, 1));
            format!("q{query},{},{x},{}", noise(query, 2) + shift, (x * 3.0) as usize)
        });
    }
    desk.run("train train.csv --target y --query q --rounds 3 --out m");
    let same = desk.json("drift m same.csv");
    let is_large = |column: &serde_json::Value| column["psi"].as_f64().unwrap() > 0.1;
    assert!(same["columns"].as_array().unwrap().iter().any(is_large), "{same}");
    assert_eq!(same["drifted"], false, "{same}");
    assert_eq!(desk.json("drift m moved.csv")["verdict"], "Drift in length.");
}
