//! Linear models and networks on a large table, under a memory limit and across ranks.

use pml::model::internal::ThreadRank;
use pml::model::{Control, Monitor, Progress};
use pml::tensor::Rng;
use pml::{Dataset, Metric, Pipeline, PipelineTrainer, ReadOptions, Result};
use std::fmt::Write as _;
use std::sync::LazyLock;

/// With this many columns, a table is large from 65,537 rows on.
const FILLERS: usize = 123;
const ROWS: usize = 66_000;

/// It is sorted by class, so that a rank has rows of only one. One level is in a single row.
static TABLE: LazyLock<Dataset> = LazyLock::new(|| {
    let mut rng = Rng::new(3);
    let fillers: String = (0..FILLERS).map(|at| format!(",f{at}")).collect();
    let mut text = format!("kind,x,gappy,w,amount,class{fillers}\n");
    for row in 0..ROWS {
        let class = 2 * row / ROWS;
        let kind = if row == 40_001 { 9 } else { rng.below(4) };
        let (x, gappy) = (2.0 * class as f64 + rng.normal(), rng.normal());
        let amount = 50.0 + kind as f64 + 3.0 * x - gappy + rng.normal();
        let gappy = if row % 50 == 0 { String::new() } else { format!("{gappy:.3}") };
        let weight = row % 3 + 3 * class;
        write!(text, "k{kind},{:.3},{gappy},{weight},{amount:.3},c{class}", 1e4 + x).unwrap();
        text += &",0".repeat(FILLERS);
        text.push('\n');
    }
    Dataset::from_bytes(text, &ReadOptions::new()).unwrap()
});

fn trainer(target: &str, settings: &str) -> PipelineTrainer {
    let other = if target == "class" { "amount" } else { "class" };
    let shared = format!(r#"{{"drop": ["{other}"], "weight": "w"}}"#);
    PipelineTrainer::new(target).with_json(&shared).unwrap().with_json(settings).unwrap()
}

fn on_ranks(size: usize, trainer: &PipelineTrainer) -> Vec<Result<Pipeline>> {
    let trainer = trainer.clone().with_json(r#"{"memory_limit": "8GB"}"#).unwrap();
    ThreadRank::run(size, |rank| trainer.clone().with_collective(rank).fit(&TABLE))
}

/// For the rows without a gap, which is filled from the sample.
fn predictions(pipeline: &Pipeline) -> Vec<f64> {
    let rows: Vec<usize> = (1..ROWS).step_by(100).collect();
    pipeline.predict(&TABLE.take(&rows).unwrap()).unwrap().values().to_vec().unwrap()
}

#[test]
fn a_linear_model_is_that_of_the_table_in_memory() {
    for (size, target, penalty) in [(1, "amount", "l2"), (3, "class", "l1"), (2, "class", "l2")] {
        let settings = format!(r#"{{"model": "linear", "preset": "plain", "{penalty}": 1e-6}}"#);
        let trainer = trainer(target, &settings);
        let expected = predictions(&trainer.fit(&TABLE).unwrap());
        for pipeline in on_ranks(size, &trainer) {
            let pipeline = pipeline.unwrap();
            assert!(pipeline.summary().choices()[0].contains("a sample of"));
            let gaps =
                predictions(&pipeline).into_iter().zip(&expected).map(|(a, b)| (a - b).abs());
            let largest = gaps.fold(0.0, f64::max);
            assert!(largest < 2e-3, "{target} with {penalty}: {largest}");
        }
    }
}

#[test]
fn a_linear_model_chooses_its_penalty_across_ranks() {
    let pipelines = on_ranks(2, &trainer("amount", r#"{"model": "linear"}"#));
    let [first, second] = [0, 1].map(|rank| pipelines[rank].as_ref().unwrap());
    assert_eq!(predictions(first), predictions(second));
    let rmse = first.summary().validation().unwrap().scores().score(Metric::Rmse).unwrap();
    assert!((0.95..1.06).contains(&rmse), "{rmse}");
}

const NETWORK: &str =
    r#"{"model": "mlp", "preset": "plain", "hidden": [8], "epochs": 2, "learning_rate": 0.01}"#;

#[test]
fn a_network_learns_as_well_from_ranks_that_hold_one_class_each() {
    for (size, target, metric) in [(2, "class", Metric::LogLoss), (6, "amount", Metric::Rmse)] {
        let trainer = trainer(target, NETWORK);
        let weighted = TABLE.clone().with_weight_column("w").unwrap();
        let loss =
            |pipeline: &Pipeline| pipeline.evaluate(&weighted).unwrap().score(metric).unwrap();
        let expected = loss(&trainer.fit(&TABLE).unwrap());
        let pipelines: Vec<_> = on_ranks(size, &trainer).into_iter().map(Result::unwrap).collect();
        assert_eq!(predictions(&pipelines[0]), predictions(&pipelines[size - 1]));
        let found = loss(&pipelines[0]);
        assert!(found < 1.05 * expected, "{target}: {found} against {expected}");
    }
}

#[test]
fn a_network_resumes_on_as_many_ranks_and_no_others() {
    let scratch = tempfile::tempdir().unwrap();
    let unbroken = trainer("class", NETWORK);
    let checkpoint = format!(r#"{{"checkpoint": {:?}}}"#, scratch.path());
    let logged = unbroken.clone().with_json(&checkpoint).unwrap();
    let stop = Monitor::new(|_: &Progress<'_>| Control::Cancel);
    assert!(on_ranks(2, &logged.clone().with_monitor(stop)).iter().all(Result::is_err));

    let resuming = logged.with_json(r#"{"resume": true}"#).unwrap();
    let refusal = on_ranks(1, &resuming).remove(0).unwrap_err();
    assert!(refusal.message().contains("other rows or settings"), "{refusal}");
    let [resumed, expected] = [&resuming, &unbroken].map(|own| on_ranks(2, own).remove(1).unwrap());
    assert_eq!(predictions(&resumed), predictions(&expected));
}
