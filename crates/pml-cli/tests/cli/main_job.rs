//! Train, predict, eval and inspect.

use crate::support::*;

#[test]
fn penguins_train_predict_and_evaluate() {
    let desk = Desk::new();
    let (summary, warnings) = desk.run("train penguins.csv --target species --out model");
    for expected in [
        "classification of species (the target is text)",
        "island, sex",
        "before the refit",
        "constant guess",
    ] {
        assert_has(&summary, expected);
    }
    assert_eq!(warnings, "");

    let predicted = desk.run("predict model penguins.csv --keep year --keep species").0;
    assert!(predicted.starts_with(
        "year,species,prediction,p_Adelie,p_Chinstrap,p_Gentoo\n2007,Adelie,Adelie,0.9"
    ));
    let truth = column_of(&predicted, "species");
    let chance = |(row, label)| {
        column_of(&predicted, &format!("p_{label}"))[row as usize].parse::<f64>().unwrap()
    };
    let log_loss = -(0u32..).zip(&truth).map(|row| chance(row).ln()).sum::<f64>() / 344.0;
    let scores = desk.json("eval model penguins.csv");
    assert!((scores["log_loss"].as_f64().unwrap() - log_loss).abs() < 1e-12);
    assert!(scores["accuracy"].as_f64().unwrap() > 0.99 && scores["rows"] == 344);
    assert!(scores["auc"].is_f64() && scores["predict_seconds"].is_f64());

    let model = desk.json("inspect model");
    assert_eq!(
        (&model["columns"][0]["name"], &model["columns"][0]["role"]),
        (&"island".into(), &"category".into())
    );
    assert_has(&desk.run("inspect model").0, model["fingerprint"].as_str().unwrap());
    assert_has(&desk.run("inspect model/estimator/state.safetensors").0, "split_threshold");
}

#[test]
fn the_raw_table_trains_with_only_the_target() {
    let desk = Desk::new();
    let trained = desk.json("train penguins-raw.csv --target Species --out model");
    assert!(trained["validation"]["accuracy"].as_f64().unwrap() > 0.95);
    assert_eq!(desk.run("predict model penguins-raw.csv").0.lines().count(), 345);
}

#[test]
fn json_reports_every_setting_and_flags_override_params() {
    let desk = Desk::new();
    desk.write("params.json", r#"{"preset": "plain", "rounds": 9, "leaves": 3, "drop": ["year"]}"#);
    let trained =
        desk.json("train penguins.csv --target island --out model --params params.json --rounds 4");
    let figures =
        ["rows", "features", "trees", "leaves"].map(|name| trained[name].as_u64().unwrap());
    assert_eq!(figures, [344, 6, 12, 36]);
    assert!(
        trained["validation"].is_null()
            && trained["fit_seconds"].is_f64()
            && trained["read_seconds"].is_f64()
    );
    assert_eq!(
        (&trained["task"], &trained["settings"]["l2"]),
        (&"classification".into(), &1.0.into())
    );

    desk.write("resolved.json", trained["settings"].to_string());
    assert_eq!(
        desk.run("train penguins.csv --target island --out again --params resolved.json --quiet").0,
        ""
    );
    assert!(desk.model_bytes("again")[1..] == desk.model_bytes("model")[1..]);
}

#[test]
fn inspect_gives_each_columns_type_nulls_and_range() {
    let table = Desk::new().json("inspect penguins-raw.csv");
    assert!(table["rows"] == 344 && table["read_seconds"].is_f64());
    let described = |at: usize| {
        ["name", "type", "nulls", "max"].map(|key| table["columns"][at][key].to_string()).join(" ")
    };
    assert_eq!(described(8), r#""Date Egg" "date" 0 "2009-12-01""#);
    assert_eq!(described(9), r#""Culmen Length (mm)" "float" 2 59.6"#);
    assert_eq!(described(12), r#""Body Mass (g)" "integer" 2 6300"#);
}

#[test]
fn threads_and_simd_levels_save_the_same_bytes() {
    let desk = Desk::new();
    desk.table("big.csv", "a,b,town,kind,y,class", 36_000, |row| {
        let a = noise(row, 0);
        let b = noise(row, 1);
        let town = (noise(row, 2) * 300.0) as usize;
        let kind = row % 7;
        let y = a * b + (town % 5 + kind % 2) as f64 / 5.0 + noise(row, 3);
        format!(
            "{a:.4},{},t{town},k{kind},{y:.3},{}",
            if b < 0.1 { String::new() } else { format!("{b:.3}") },
            (y * 1.2) as u8
        )
    });
    let runs = [
        "big.csv --target class --drop y --preset plain --rounds 4 --row-sample 0.8 --node-column-sample 0.7",
        "big.csv --target y --drop class --rounds 6 --objective tweedie",
        "penguins.csv --target sex",
    ];
    for run in runs {
        let train = |threads: usize, simd: &str| {
            let mut command = desk
                .command(&format!("train {run} --seed 5 --out model --quiet --threads {threads}"));
            assert!(command.env("PML_SIMD", simd).status().unwrap().success());
            desk.model_bytes("model")
        };
        let first = train(1, "");
        for (threads, simd) in [(2, ""), (5, ""), (16, "avx2"), (2, "scalar")] {
            assert!(train(threads, simd) == first, "{run} with {threads} threads and {simd:?}");
        }
    }
}

#[test]
fn a_column_that_gives_the_target_away_is_named() {
    let desk = Desk::new();
    desk.table("leaky.csv", "age,refund,tax,churned,price", 400, |row| {
        let churned = noise(row, 0) < 0.3;
        let price = 100.0 * noise(row, 1);
        format!(
            "{:.0},{},{:.2},{churned},{price:.2}",
            noise(row, 2) * 60.0,
            if churned { "paid" } else { "" },
            price * 0.19
        )
    });
    for (target, leak) in [("churned", "refund"), ("price", "tax")] {
        let warnings =
            desk.run(&format!("train leaky.csv --target {target} --out model --preset plain")).1;
        assert_has(&warnings, &format!("column \"{leak}\" alone nearly gives the target away"));
        assert_eq!(warnings.lines().count(), 1);
    }
}
