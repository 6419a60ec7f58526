//! What holds for every task and every model.

use crate::{penguins, values};
use pml::{Dataset, Pipeline, PipelineTrainer, threads};
use std::collections::BTreeMap;

/// The name of each saved model, and its settings for the raw penguins.
pub(crate) const MODELS: [(&str, &str); 10] = [
    (
        "ranking",
        r#""targets": ["Culmen Depth (mm)"], "query": "Date Egg", "rounds": 3, "preset": "plain""#,
    ),
    (
        "targets",
        r#""targets": ["Sex", "Body Mass (g)"], "rounds": 3, "leaves": 4, "preset": "plain""#,
    ),
    ("forest", r#""targets": ["Species"], "model": "forest", "trees": 4, "max_depth": 3"#),
    ("knn", r#""targets": ["Sex"], "model": "knn", "preset": "plain""#),
    (
        "knn-metric",
        r#""targets": ["Sex"], "model": "knn", "learn_metric": true, "preset": "plain""#,
    ),
    ("bayes", r#""targets": ["Species"], "model": "bayes", "preset": "plain""#),
    (
        "pca",
        r#""targets": ["Species"], "pca": ["Culmen*", "Island"], "rounds": 3, "preset": "plain""#,
    ),
    ("clustering", r#""clusters": 3"#),
    ("anomaly", r#""task": "anomaly", "trees": 5"#),
    ("embedding", r#""components": 2"#),
];

pub(crate) fn fit(settings: &str) -> Pipeline {
    let gaps = if settings.contains("targets") { r#", "drop_missing_target": true"# } else { "" };
    let json = format!(r#"{{{settings}, "drop": ["Individual ID", "Comments"]{gaps}}}"#);
    PipelineTrainer::without_target().with_json(&json).unwrap().fit(&penguins()).unwrap()
}

fn row_of(data: &Dataset, row: usize) -> BTreeMap<&str, Option<String>> {
    let cell = |column: &pml::frame::Column| {
        column.get(row).filter(|own| !own.is_missing()).map(|own| own.to_string())
    };
    data.frame().columns().iter().map(|column| (column.name(), cell(column))).collect()
}

#[test]
fn threads_saving_and_scoring_row_by_row_change_no_bit() {
    let data = penguins();
    for (name, settings) in MODELS {
        let [pipeline, other] =
            [1, 3].map(|count| threads::with_count(count, || fit(settings)).unwrap());
        assert_eq!(pipeline.fingerprint().unwrap(), other.fingerprint().unwrap(), "{name}");
        let expected = values(&pipeline, &data);
        let loaded = Pipeline::from_bytes(&pipeline.to_bytes().unwrap()).unwrap();
        assert_eq!(loaded.describe(), pipeline.describe(), "{name}");
        assert_eq!(values(&loaded, &data), expected, "{name}");

        let mut scorer = loaded.scorer();
        for (row, expected) in expected.chunks(pipeline.output_kind().width()).enumerate() {
            assert_eq!(
                scorer.predict(&row_of(&data, row)).unwrap().values(),
                expected,
                "{name}, row {row}"
            );
        }
        assert!(!pipeline.drift(&data).unwrap().is_drifted(), "{name}");
    }
}

#[test]
fn each_of_several_targets_predicts_as_its_own_pipeline() {
    let data = penguins();
    let settings = r#""targets": ["Sex", "Clutch Completion"], "rounds": 5, "calibrate": true"#;
    let pipeline = fit(settings);
    let all = pipeline.predict(&data).unwrap();
    for (at, name) in ["Sex", "Clutch Completion"].into_iter().enumerate() {
        let own = pipeline.for_target(name).unwrap();
        assert!(
            own.schema().iter().all(|field| !["Sex", "Clutch Completion"].contains(&field.name()))
        );
        for (both, alone) in all.iter().zip(own.predict(&data).unwrap().iter()) {
            let part = both.targets().nth(at).unwrap();
            assert_eq!(
                (part.value(), part.probabilities()),
                (alone.value(), alone.probabilities())
            );
        }
    }
    assert!(pipeline.for_target("Sexx").unwrap_err().message().contains("did you mean \"Sex\""));
}
