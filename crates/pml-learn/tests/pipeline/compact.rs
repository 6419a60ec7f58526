//! Rounding a table before training must change its memory and nothing else.

use pml::frame::{Column, DataFrame};
use pml::{Dataset, PipelineTrainer};

fn table() -> Dataset {
    let floats = |name, value: fn(f64) -> f64| {
        Column::floats(name, (0..120).map(|row| value(f64::from(row))).collect::<Vec<_>>())
    };
    let columns = vec![
        floats("plain", |row| (row * 0.7).sin()),
        floats("gappy", |row| if row % 7.0 == 0.0 { f64::NAN } else { 1.0 / (row - 9.0) }),
        Column::integers("count", (0..120).map(|row| (row % 11 != 0).then_some(row * 37 % 50))),
        floats("epoch", |row| 1.7e9 + row * 13.0 % 29.0),
        floats("edge", |row| 16_777_215.9 - row * 5.0 % 17.0),
        floats("tiny", |row| if row == 3.0 { 1.0 } else { row * 1e-50 }),
        floats("ticket_no", |row| row + 1.000_000_001),
        floats("grade", |row| 0.1 + row % 3.0 * 1e-12),
        floats("share", |row| 0.1 + row / 300.0),
        floats("y", |row| (row * 0.7).sin() + row * 13.0 % 29.0 / 9.0 + row % 3.0),
    ];
    DataFrame::new(columns).unwrap().into()
}

fn changed(trainer: &PipelineTrainer) -> Vec<String> {
    let (before, after) = (table(), trainer.compact(table()).unwrap());
    let pairs = before.frame().columns().iter().zip(after.frame().columns());
    pairs.filter(|(old, new)| old != new).map(|(old, _)| old.name().into()).collect()
}

#[test]
fn a_compact_table_trains_the_same_pipeline() {
    for preset in ["plain", "auto"] {
        let json = format!(
            r#"{{"preset": "{preset}", "rounds": 8, "min_leaf_rows": 3, "weight": "Share",
                "role": {{"GRADE": "category"}}}}"#
        );
        let trainer = PipelineTrainer::new("y").with_json(&json).unwrap();
        assert_eq!(changed(&trainer), ["plain", "gappy"]);
        let bytes = |data| trainer.fit(&data).unwrap().to_bytes().unwrap();
        assert!(bytes(trainer.compact(table()).unwrap()) == bytes(table()), "{preset}");
    }
}

#[cfg(feature = "nn")]
#[test]
fn a_network_keeps_every_digit() {
    let trainer = PipelineTrainer::new("y").with_json(r#"{"model": "mlp"}"#).unwrap();
    assert_eq!(changed(&trainer), [""; 0]);
}
