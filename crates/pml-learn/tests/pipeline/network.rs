//! Pipelines that end in networks.

use pml::gbdt::GbdtSettings;
use pml::model::{Control, Monitor};
use pml::{Dataset, ErrorKind, MlpSettings, PipelineSettings, PipelineTrainer};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

const PENGUINS: &str = include_str!("../../../../data/penguins.csv");

fn penguins() -> Dataset {
    Dataset::from_csv(concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/penguins.csv")).unwrap()
}

fn small(target: &str) -> PipelineTrainer {
    PipelineTrainer::new(target)
        .with_settings(PipelineSettings::new().with_drop_missing_target(true))
        .with_mlp(MlpSettings::new().with_hidden(vec![16]).with_epochs(6).with_members(4))
}

#[test]
fn a_row_scores_alone_as_in_its_table_and_allocates_nothing() {
    let lines: Vec<Vec<&str>> = PENGUINS.lines().map(|line| line.split(',').collect()).collect();
    let row: BTreeMap<_, _> = lines[0].iter().zip(&lines[1]).collect();
    let pipeline = small("body_mass_g").fit(&penguins()).unwrap();
    let in_table = pipeline.predict(&penguins()).unwrap().to_frame().unwrap();
    let in_table = Dataset::from(in_table).numbers("prediction").unwrap()[0];
    let mut scorer = pipeline.scorer();
    let mut score = || assert_eq!(scorer.predict(&row).unwrap().value().number(), Some(in_table));
    score();
    assert_eq!(allocation_counter::measure(score).count_total, 0);
}

#[test]
fn a_cancelled_run_resumes_to_the_same_bytes() {
    // With a refit, the later breaks fall into it.
    for (json, epochs) in [("{}", 9), (r#"{"refit": true}"#, 9), (r#"{"refit": true}"#, 26)] {
        let trainer = small("species").with_json(json).unwrap();
        let scratch = tempfile::tempdir().unwrap();
        let saving =
            MlpSettings::new().with_checkpoint(scratch.path().join("run").display().to_string());
        let seen = AtomicUsize::new(0);
        let monitor =
            Monitor::new(move |_| match seen.fetch_add(1, Ordering::Relaxed) + 1 < epochs {
                true => Control::Continue,
                false => Control::Cancel,
            });
        let broken =
            trainer.clone().with_mlp(saving.clone()).with_monitor(monitor).fit(&penguins());
        assert_eq!(broken.unwrap_err().kind(), ErrorKind::Cancelled);

        let bytes = |trainer: &PipelineTrainer| {
            pml::store::to_bytes(&trainer.fit(&penguins()).unwrap()).unwrap()
        };
        assert!(bytes(&trainer) == bytes(&trainer.with_mlp(saving.with_resume(true))), "{json}");
    }
}

#[test]
fn a_boosting_setting_is_refused_even_if_networks_have_its_name() {
    let trainer = small("species").with_gbdt(GbdtSettings::new().with_learning_rate(0.1));
    assert!(
        trainer
            .check()
            .unwrap_err()
            .to_string()
            .contains("learning_rate is a setting of the model gbdt")
    );
}

#[test]
fn a_missing_value_that_a_chosen_transformer_leaves_is_named() {
    let trainer = small("species")
        .with_transformer("bill_depth_mm", pml::frame::transform::StandardScaler::new());
    let error = trainer.fit(&penguins()).unwrap_err();
    assert_eq!((error.row(), error.column()), (Some(4), Some("bill_depth_mm")), "{error}");
}
