//! Handing a table over to training must change its memory and nothing else.

use pml::frame::FitOptions;
use pml::frame::{Column, DataFrame};
use pml::model::{Control, Monitor};
use pml::{Dataset, PipelineTrainer, Tensor};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

fn table() -> Dataset {
    let floats = |name, value: fn(f64) -> f64| {
        Column::floats(name, (0..120).map(|row| value(f64::from(row))).collect::<Vec<_>>())
    };
    let columns = vec![
        floats("plain", |row| (row * 0.7).sin()),
        floats("incomplete", |row| if row % 7.0 == 0.0 { f64::NAN } else { 1.0 / (row - 9.0) }),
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

#[test]
fn only_what_fitting_would_round_is_rounded() {
    let spared = ["Y", "grade"].map(String::from);
    let before = table();
    let after = pml::frame::internal::narrowed(&FitOptions::new(), table(), &spared).unwrap();
    let pairs = before.frame().columns().iter().zip(after.frame().columns());
    let changed: Vec<_> =
        pairs.filter(|(old, new)| old != new).map(|(old, _)| old.name()).collect();
    assert_eq!(changed, ["plain", "incomplete", "share"]);
}

#[test]
fn an_owned_table_trains_the_same_pipeline() {
    let models = [
        r#""preset": "plain", "rounds": 8, "min_leaf_rows": 3"#,
        r#""rounds": 8"#,
        #[cfg(feature = "nn")]
        r#""preset": "plain", "model": "mlp", "epochs": 1"#,
    ];
    for model in models {
        let json = format!(r#"{{{model}, "weight": "Share", "role": {{"GRADE": "category"}}}}"#);
        let trainer = PipelineTrainer::new("y").with_json(&json).unwrap();
        let [borrowed, owned] = [trainer.fit(&table()), trainer.fit_owned(table())];
        assert!(
            borrowed.unwrap().to_bytes().unwrap() == owned.unwrap().to_bytes().unwrap(),
            "{model}"
        );
    }
}

#[test]
fn an_owned_table_is_freed_before_the_first_round_ends() {
    let cells: Arc<[f32]> = (0..200).map(|cell| cell as f32).collect();
    let watched = Arc::downgrade(&cells);
    let holders = Arc::new(AtomicUsize::new(usize::MAX));
    let samples = Tensor::from_owner(cells, &[2, 100]).unwrap().permute(&[1, 0]).unwrap();
    let labels = Tensor::from((0..100).map(|row| f64::from(row) / 7.0).collect::<Vec<_>>());
    let data = Dataset::from_tensors(samples, Some(labels)).unwrap();
    let seen = holders.clone();
    let monitor = Monitor::new(move |_| {
        seen.store(watched.strong_count(), Ordering::Relaxed);
        Control::Continue
    });
    let trainer = PipelineTrainer::new("label").with_json(r#"{"preset": "plain", "rounds": 1}"#);
    let trainer = trainer.unwrap().with_monitor(monitor);
    trainer.fit(&data).unwrap();
    assert_eq!(holders.load(Ordering::Relaxed), 1);
    trainer.fit_owned(data).unwrap();
    assert_eq!(holders.load(Ordering::Relaxed), 0);
}
