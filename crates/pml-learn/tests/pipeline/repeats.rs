//! Copies of a row must not be scored by a model that has seen the row.

use crate::{noise, table, trainer};
use pml::frame::Role;
use pml::frame::transform::{
    Chain, FitInput, FittedTransformer, Imputer, TargetEncoder, Transformer,
};
use pml::model::metrics::Metric;
use pml::{Dataset, Pipeline};

/// One booster that is free to memorise its rows.
const ONE_BOOSTER: &str = r#""rounds": 150, "min_leaf_rows": 1, "learning_rate": 0.2"#;
const BRIEF: &str = r#""preset": "plain", "rounds": 1"#;

/// The cells `a,b,c,y`, where `a` tells a little about the class.
fn noisy_row(row: usize) -> String {
    let [a, b, c] = [0, 1, 2].map(|column| noise(row, column));
    format!("{a},{b},{c},{}", u8::from(noise(row, 3) < 0.2 + 0.6 * a))
}

fn tripled() -> Dataset {
    table("a,b,c,y", 900, |row| noisy_row(row % 300))
}

fn note(pipeline: &Pipeline) -> Option<&str> {
    pipeline.summary().choices().iter().map(String::as_str).find(|line| line.contains("repeat"))
}

fn validation_score(pipeline: &Pipeline, metric: Metric) -> f64 {
    pipeline.summary().validation().unwrap().scores().score(metric).unwrap()
}

#[test]
fn memorising_copies_earns_no_validation_score() {
    let new_rows = table("a,b,c,y", 2000, |row| noisy_row(row + 300));
    let models = [
        ONE_BOOSTER,
        #[cfg(feature = "nn")]
        r#""model": "mlp", "epochs": 10"#,
    ];
    for model in models {
        let pipeline = trainer(model).fit(&tripled()).unwrap();
        let claimed = validation_score(&pipeline, Metric::LogLoss);
        let found = pipeline.evaluate(&new_rows).unwrap().score(Metric::LogLoss).unwrap();
        // The true probabilities score 0.63, and the constant guess 0.69.
        assert!(claimed > 0.57 && found < 0.69, "{model}: {claimed}, {found}");
        assert!(note(&pipeline).unwrap().starts_with("600 of 900 rows repeat"));
        assert_eq!(pipeline.summary().warnings(), [""; 0]);
    }
}

#[test]
fn copies_share_a_fold_though_their_ids_differ() {
    let data = table("id,name,note,a,b,c,y", 900, |row| {
        format!("{row},n{row},{row},{}", noisy_row(row % 300))
    });
    for task in ["classification", "regression"] {
        let settings = format!(r#"{BRIEF}, "task": "{task}", "role": {{"note": "ignored"}}"#);
        let folds = trainer(&settings).cross_validate(&data, 5).unwrap();
        let fold_of = folds.fold_of_rows();
        assert!((0..900).all(|row| fold_of[row] == fold_of[row % 300]));
        assert!(folds.folds().iter().all(|fold| fold.rows() == 180));
    }
}

#[test]
fn an_oversampled_class_is_spread_over_the_folds() {
    let source = |row: usize| if row < 200 { row } else { 200 + row % 10 };
    let data = table("a,y", 400, |row| format!("{},{}", noise(source(row), 0), row / 200));
    let folds = trainer(BRIEF).cross_validate(&data, 5).unwrap();
    let fold_of = folds.fold_of_rows();
    assert!((0..400).all(|row| fold_of[row] == fold_of[source(row)]));
    assert!((0..5).all(|fold| fold_of[200..].iter().filter(|&&of| of == fold).count() == 40));
}

/// Fails a fit in which a row's target mean differs from that of its copy, 300 rows on.
#[derive(Debug)]
struct Inspector;

impl Transformer for Inspector {
    fn fit(&self, input: &mut FitInput<'_>) -> pml::Result<Box<dyn FittedTransformer>> {
        let means: Vec<u64> = input.numbers()?.iter().map(|mean| mean.to_bits()).collect();
        assert_eq!(means[..600], means[300..]);
        Imputer::mean().fit(input)
    }
}

#[test]
fn copies_stay_out_of_each_others_target_means() {
    let data = table("shop,a,b,c,y", 900, |row| format!("s{},{}", row % 100, noisy_row(row % 300)));
    for encoder in [TargetEncoder::ordered(), TargetEncoder::out_of_fold(4)] {
        trainer(BRIEF).with_transformer("shop", Chain::new(encoder, Inspector)).fit(&data).unwrap();
    }
}

#[test]
fn an_id_that_is_copied_with_its_row_is_still_an_id() {
    let data = table("id,name,a,b,c,y", 900, |row| {
        format!("{0},n{0},{1}", row % 300, noisy_row(row % 300))
    });
    let pipeline = trainer(r#""rounds": 1"#).fit(&data).unwrap();
    let roles: Vec<Role> = pipeline.schema().iter().map(|field| field.role()).collect();
    assert_eq!(roles[..3], [Role::Ignored, Role::Ignored, Role::Number]);
}

#[test]
fn copies_are_neither_a_leak_nor_a_trend() {
    let oversampled = table("a,y", 1100, |row| match row {
        ..800 => format!("{},0", noise(row, 0)),
        _ => format!("{},1", noise(800 + row % 3, 0)),
    });
    let dated =
        table("day,y", 900, |row| format!("{}-01-01,{}", 1800 + row % 300, noise(row % 300, 0)));
    for data in [oversampled, dated] {
        assert_eq!(trainer(BRIEF).fit(&data).unwrap().summary().warnings(), [""; 0]);
    }
}

#[test]
fn a_lookup_table_has_no_copies() {
    let data = table("code,y", 2000, |row| format!("{},{}", row % 200, noise(row % 200, 0)));
    assert_eq!(note(&trainer(BRIEF).fit(&data).unwrap()), None);
}

#[test]
fn rows_that_are_equal_by_chance_are_not_copies() {
    for (columns, rows) in [(3, 400), (6, 1000), (9, 1000)] {
        let header: String = (0..columns).map(|column| format!("b{column},")).collect();
        let data = table(&format!("{header}y"), rows, |row| {
            let bits: Vec<bool> = (0..columns).map(|column| noise(row, column) < 0.5).collect();
            let cells: String = bits.iter().map(|bit| format!("{bit},")).collect();
            format!("{cells}{}", bits[0] && bits[1] || bits[2])
        });
        let pipeline = trainer(r#""rounds": 40"#).fit(&data).unwrap();
        assert_eq!(note(&pipeline), None, "{columns}");
        assert_eq!(validation_score(&pipeline, Metric::Accuracy), 1.0);
    }
}

#[test]
fn copies_are_found_among_categories() {
    let data = table("a,b,c,d,e,y", 450, |row| {
        let level = |column| format!("v{}", (noise(row % 150, column) * 8.0) as u8);
        [0, 1, 2, 3, 4, 5].map(level).join(",")
    });
    assert!(note(&trainer(BRIEF).fit(&data).unwrap()).is_some());
}

#[test]
fn copies_are_found_in_free_text_but_not_in_one_category() {
    let data = |space: &str| {
        table("cell,y", 450, |row| format!("see{space}item{space}{},{}", row % 150, row % 2))
    };
    assert!(note(&trainer(BRIEF).fit(&data(" ")).unwrap()).is_some());
    assert_eq!(note(&trainer(BRIEF).fit(&data("_")).unwrap()), None);
}

#[test]
fn a_very_common_row_is_divided() {
    let data = table("a,b,c,y", 1000, |row| match row {
        ..600 => noisy_row(row % 200),
        _ => format!("0,0,0,{}", row % 2),
    });
    let folds = trainer(BRIEF).cross_validate(&data, 5).unwrap();
    let fold_of = folds.fold_of_rows();
    assert!((0..600).all(|row| fold_of[row] == fold_of[row % 200]));
    assert!((0..5).all(|fold| fold_of[600..].contains(&fold)));
}

#[test]
fn the_users_groups_and_times_decide() {
    let data = table("batch,a,b,c,y", 900, |row| format!("{},{}", row / 300, noisy_row(row % 300)));
    let by_group = trainer(r#""rounds": 1, "valid_by_group": "batch""#);
    let folds = by_group.cross_validate(&data, 3).unwrap();
    assert!(folds.fold_of_rows().chunks(300).all(|batch| batch.iter().all(|&of| of == batch[0])));
    let by_time = trainer(r#""rounds": 1, "valid_by_time": "batch", "drop": ["batch"]"#);
    let pipeline = by_time.fit(&data).unwrap();
    assert_eq!(pipeline.summary().validation().unwrap().scores().rows(), 300);
    assert!(note(&pipeline).unwrap().contains("the time alone"));
}

#[test]
fn an_owned_table_has_the_same_copies() {
    // The copies differ only in digits that training rounds away.
    let data = || {
        table("a,y", 450, |row| {
            let a = (1 + row % 150) as f64 + (row / 150) as f64 * 1e-10;
            format!("{a:.10},{}", noise(row % 150, 0))
        })
    };
    let trainer = trainer(r#""rounds": 3"#);
    let [borrowed, owned] = [trainer.fit(&data()).unwrap(), trainer.fit_owned(data()).unwrap()];
    assert!(note(&borrowed).unwrap().starts_with("300 of 450"));
    assert!(borrowed.to_bytes().unwrap() == owned.to_bytes().unwrap());
}
