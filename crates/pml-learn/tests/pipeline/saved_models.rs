//! Models that were saved once, which every later version must load and score alike.
//!
//! Never change or remove one. For a new kind or version, add a model to `write_missing_models` and
//! run `cargo test --workspace --test pipeline -- --ignored`.

use pml::frame::Role;
use pml::frame::transform::*;
use pml::model::{Samples, Target, TrainingData};
use pml::nn::layers::*;
use pml::nn::{self, Checkpoint, Network};
use pml::store::{Part, SavedModel};
use pml::tensor::{DType, Rng};
use pml::{Dataset, ImportOptions, Pipeline, PipelineTrainer, Registry, Stateful};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const FOLDER: &str = "tests/saved-models";
/// The models with parts that only PHP can load, which its tests score.
const PHP_FOLDER: &str = "../../php/tests/saved-models";

/// What a model gave for the `rows.csv` in its folder when it was saved.
#[derive(Deserialize, Serialize)]
struct Expected {
    labels: Vec<String>,
    values: Vec<f64>,
    /// For a model that has residuals: its quantiles, bounds or sets at 0.8, and its drift.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ranges: Vec<String>,
}

fn folders() -> Vec<PathBuf> {
    folders_in(FOLDER)
}

fn folders_in(parent: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(parent).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.is_dir()).collect()
}

fn kinds(part: Part<'_>) -> BTreeSet<String> {
    part.children().flat_map(|(_, child)| kinds(child)).chain([part.kind().into()]).collect()
}

fn answers(folder: &Path) -> pml::Result<Expected> {
    let saved = SavedModel::read(folder)?;
    let rows = folder.join("rows.csv");
    let mut labels = Vec::new();
    let mut ranges = Vec::new();
    let values = match saved.root().kind() {
        Network::KIND => {
            let samples = Samples::from_matrix(Dataset::from_csv(rows)?.tensors()?.samples())?;
            pml::store::load::<Network>(folder)?.predict(&samples)?.cast(DType::F64)?.to_vec()?
        }
        Checkpoint::KIND => {
            pml::store::load::<Checkpoint>(folder)?.history().training_loss().into()
        }
        _ => {
            let pipeline = Pipeline::from_saved(&saved, &Registry::new())?;
            assert_eq!(pipeline.fingerprint()?, saved.fingerprint(), "{folder:?} lost something");
            let rows = pipeline.read_rows(rows)?;
            let predictions = pipeline.predict(&rows)?;
            let classified = predictions.iter().filter(|row| row.class().is_some());
            labels = classified.map(|row| format!("{:?}", row.value())).collect();
            if kinds(saved.root()).contains("conformal") {
                let ranged = pipeline.clone().with_interval(0.8)?.predict(&rows)?;
                let shown = |row: pml::Prediction<'_>| {
                    format!(
                        "{:?} {:?} {:?}",
                        row.quantiles(),
                        row.bounds(),
                        Vec::from_iter(row.set())
                    )
                };
                ranges.extend(ranged.iter().map(shown));
                ranges.extend(
                    pipeline
                        .drift(&rows)?
                        .columns()
                        .iter()
                        .map(|own| format!("{} {}", own.name, own.psi)),
                );
            }
            predictions.values().to_vec()?
        }
    };
    Ok(Expected { labels, values, ranges })
}

#[test]
fn saved_models_score_as_they_did() {
    for folder in folders() {
        let expected = std::fs::read(folder.join("expected.json")).unwrap();
        let expected: Expected = serde_json::from_slice(&expected).unwrap();
        let found = answers(&folder).unwrap();
        assert_eq!((&found.labels, found.values.len()), (&expected.labels, expected.values.len()));
        assert_eq!(found.ranges, expected.ranges, "{folder:?}");
        assert!(expected.values.iter().any(|&value| value != expected.values[0]), "{folder:?}");
        // Trees give the same bits on any CPU; networks round their `f32` sums in their own ways.
        let is_network = kinds(SavedModel::read(&folder).unwrap().root()).contains(Network::KIND);
        for (found, expected) in found.values.iter().zip(&expected.values) {
            let slack = if is_network { 1e-4 * expected.abs().max(1.0) } else { 0.0 };
            assert!((found - expected).abs() <= slack, "{folder:?}: {found} was {expected}");
        }
    }
}

#[test]
fn saved_pipelines_give_the_same_bits_when_mapped() {
    let is_pipeline =
        |folder: &PathBuf| SavedModel::read(folder).unwrap().root().kind() == Pipeline::KIND;
    for folder in folders().into_iter().filter(is_pipeline) {
        let copied = Pipeline::load(&folder).unwrap();
        #[allow(unsafe_code)]
        // SAFETY: nothing writes to a saved model that exists.
        let mapped = unsafe { Pipeline::load_mapped(&folder) }.unwrap();
        assert_eq!(mapped.describe(), copied.describe());
        let rows = copied.read_rows(folder.join("rows.csv")).unwrap();
        // A few rows are scored from the file, and many from a copy of the trees.
        let many: Vec<usize> = (0..200).map(|row| row % rows.rows()).collect();
        for data in [rows.take(&many[..10]).unwrap(), rows.take(&many).unwrap()] {
            assert_eq!(crate::values(&mapped, &data), crate::values(&copied, &data), "{folder:?}");
        }
        assert_eq!(mapped.fingerprint().unwrap(), copied.fingerprint().unwrap());
    }
}

#[test]
fn a_stacked_blend_scores_one_row_as_it_scores_many() {
    for name in ["best-stacked", "best-stacked-classes"] {
        let folder = Path::new(FOLDER).join(name);
        assert!(
            kinds(SavedModel::read(&folder).unwrap().root()).contains("blend.stacker"),
            "{name}"
        );
        let pipeline = Pipeline::load(&folder).unwrap();
        let all = crate::values(&pipeline, &pipeline.read_rows(folder.join("rows.csv")).unwrap());
        let mut scorer = pipeline.scorer();
        let one = scorer.predict(&BTreeMap::from([("a", 0.5), ("b", -1.0)])).unwrap();
        assert_eq!(one.values(), &all[..pipeline.output_kind().width()], "{name}");
    }
}

#[test]
fn a_model_with_parts_in_php_is_refused_by_name() {
    for (name, class) in [("own-transformer", "App\\PerGram"), ("own-layer", "App\\Gain")] {
        let error = Pipeline::load(Path::new(PHP_FOLDER).join(name)).unwrap_err().to_string();
        assert!(error.contains(&format!("holds {class}, written in PHP")), "{error}");
    }
}

/// A checkpoint knows its run by the `Debug` text of the model and the settings, so this fails if
/// that text changes.
#[test]
fn a_saved_checkpoint_still_resumes() {
    let checkpoint: Checkpoint = pml::store::load(Path::new(FOLDER).join("nn-checkpoint")).unwrap();
    let (model, data, trainer) = every_layer();
    let resumed = trainer.resume(&model, &data, &checkpoint).unwrap();
    let before = checkpoint.history().training_loss();
    let after = resumed.history().training_loss();
    assert_eq!((&after[..3], after.len()), (before, 9));
}

#[test]
fn every_kind_has_a_saved_model() {
    let of_folder = |folder: &PathBuf| kinds(SavedModel::read(folder).unwrap().root());
    let saved: BTreeSet<String> =
        [folders(), folders_in(PHP_FOLDER)].concat().iter().flat_map(of_folder).collect();
    let registry = Pipeline::registry();
    let needed = registry.kinds().chain([Pipeline::KIND, Network::KIND, Checkpoint::KIND]);
    let needed =
        needed.chain(["calibration", "conformal", "conformal.scale", "profile", "quantiles"]);
    let needed = needed.chain(["blend.stacker", "classic.projection"]);
    // A plain number is saved as a column without transformers, as in every model of trees here.
    let is_covered = |kind: &str| saved.contains(kind) || kind == "frame.unchanged";
    let lacking: Vec<&str> = needed.filter(|kind| !is_covered(kind)).collect();
    assert!(lacking.is_empty(), "add a model with {lacking:?} to {FOLDER}");
}

fn write(name: &str, model: &impl Stateful, rows: &str) {
    let folder = Path::new(FOLDER).join(name);
    if !folder.exists() {
        pml::store::save(model, &folder).unwrap();
        std::fs::write(folder.join("rows.csv"), rows).unwrap();
        let expected = serde_json::to_string(&answers(&folder).unwrap()).unwrap();
        std::fs::write(folder.join("expected.json"), expected + "\n").unwrap();
    }
}

#[test]
#[ignore = "writes new fixtures into the source tree"]
fn write_missing_models() {
    let table = std::fs::read_to_string("../../data/penguins-raw.csv").unwrap();
    // The header, a row of missing values, and an island that training does not see.
    let picked = [0, 1, 4, 7, 13, 160, 200, 280, 330].map(|line| table.lines().nth(line).unwrap());
    let rows = picked.join("\n").replacen("Biscoe", "Atlantis", 1) + "\n";
    let trainer = |target: &str, json: &str| {
        let common =
            r#"{"preset": "plain", "drop_missing_target": true, "drop": ["Individual ID"]}"#;
        PipelineTrainer::new(target).with_json(common).unwrap().with_json(json).unwrap()
    };
    let fit = |name: &str, trainer: PipelineTrainer| {
        write(name, &trainer.fit(&crate::penguins()).unwrap(), &rows);
    };
    fit("gbdt-multiclass", trainer("Species", r#"{"rounds": 3, "leaves": 4}"#));
    let vectors = r#"{"rounds": 3, "leaves": 4, "vector_leaves": true}"#;
    fit("gbdt-vector-leaves", trainer("Species", vectors));
    let binary = r#"{"rounds": 4, "leaves": 4, "positive": "No", "threshold": 0.11}"#;
    fit("gbdt-binary", trainer("Clutch Completion", binary));
    fit("gbdt-regression", trainer("Body Mass (g)", r#"{"rounds": 4, "objective": "gamma"}"#));
    let margin = r#"{"rounds": 2, "leaves": 4, "margin": ["Sample Number"]}"#;
    fit("gbdt-margin", trainer("Body Mass (g)", margin));

    let calibrated = r#"{"preset": "auto", "rounds": 3, "leaves": 4, "calibrate": true}"#;
    fit("gbdt-calibrated", trainer("Species", calibrated));
    let quantiles = r#"{"preset": "auto", "rounds": 3, "leaves": 4, "quantile": [0.1, 0.5, 0.9]}"#;
    fit("gbdt-quantiles", trainer("Body Mass (g)", quantiles));

    // A network, because unlike a tree it answers to every feature.
    let network = r#"{"model": "mlp", "hidden": [4], "epochs": 3}"#;
    let filled = |first| Chain::new(first, Imputer::mean());
    let transformers = trainer("Species", network)
        .with_settings(pml::PipelineSettings::new().with_role([("Comments", Role::Text)]))
        .with_transformer("Island", OneHotEncoder::new())
        .with_transformer("Island", Chain::new(CountEncoder::new(), MinMaxScaler::new()))
        .with_transformer("Sex", TargetEncoder::out_of_fold(3))
        .with_transformer("Culmen Length (mm)", filled(QuantileScaler::new().with_quantiles(9)))
        .with_transformer("Comments", TfIdf::new().with_max_words(6));
    fit("mlp-transformers", transformers);
    let auto = r#"{"preset": "auto", "members": 2, "drop": ["Individual ID", "Comments"]}"#;
    fit("mlp-regression", trainer("Body Mass (g)", network).with_json(auto).unwrap());

    let rows_of_penguins = rows;
    let rows = "plain,gappy,sparse,town,store\n-0.1,,2.3,town 6,35\n1,0.4,0,town 0,20\n\
                0.3,-1.5,-0.7,,7\n-2,2,0,nowhere,20\n";
    for file in ["lightgbm-zero-missing.txt", "lightgbm-multiclass.txt", "xgboost-binary.ubj"] {
        let path = Path::new("../pml-gbdt/tests/fixtures").join(file);
        let imported = Pipeline::import(&path, &ImportOptions::new()).unwrap();
        write(path.file_stem().unwrap().to_str().unwrap(), &imported, rows);
    }
    for (name, file, options) in [
        ("xgboost-empty-level", "empty-level.json", ImportOptions::new()),
        ("xgboost-missing-value", "sentinel.json", ImportOptions::new().with_missing(-999.9)),
    ] {
        let path = Path::new("../pml-gbdt/tests/fixtures/raw-rows").join(file);
        let rows = std::fs::read_to_string(path.with_added_extension("csv")).unwrap();
        write(name, &Pipeline::import(&path, &options).unwrap(), &rows);
    }
    write_linear_and_best(&rows_of_penguins);
    for (name, settings) in crate::tasks::MODELS {
        write(name, &crate::tasks::fit(settings), &rows_of_penguins);
    }
    write_stacked();
    write_trend();
    write_time_zone();
    write_every_layer();
}

/// With dates and free text.
fn write_linear_and_best(rows: &str) {
    let common =
        r#"{"drop_missing_target": true, "drop": ["Individual ID"], "role": {"Comments": "text"}}"#;
    let trainer = |target| PipelineTrainer::new(target).with_json(common).unwrap();
    let fit =
        |target, json| trainer(target).with_json(json).unwrap().fit(&crate::penguins()).unwrap();
    write("linear-softmax", &fit("Species", r#"{"model": "linear"}"#), rows);
    write(
        "linear-gamma",
        &fit("Body Mass (g)", r#"{"model": "linear", "objective": "gamma"}"#),
        rows,
    );
    write("best", &fit("Sex", r#"{"preset": "best", "model": "linear"}"#), rows);
}

fn write_stacked() {
    let mut rng = Rng::new(1);
    let line = |_| {
        let (a, b) = (rng.normal(), rng.normal());
        format!("{a:.3},{b:.3},{:.3},{}\n", a + 2.0 * b, a + b + rng.normal() > 0.0)
    };
    let table = format!("a,b,y,sign\n{}", (0..5000).map(line).collect::<String>());
    let data = Dataset::from_bytes(table, &pml::ReadOptions::new()).unwrap();
    for (name, target, other) in
        [("best-stacked", "y", "sign"), ("best-stacked-classes", "sign", "y")]
    {
        let json = format!(
            r#"{{"preset": "best", "model": "gbdt", "drop": ["{other}"], "rounds": 2, "max_depth": 2, "learning_rate": 0.6}}"#
        );
        let pipeline = PipelineTrainer::new(target).with_json(&json).unwrap().fit(&data).unwrap();
        write(name, &pipeline, "a,b\n0.5,-1\n-2,0.25\n3,3\n,0\n");
    }
}

fn write_trend() {
    let line = |row: usize| format!("{row},{}\n", row * 2 + row % 3);
    let table = format!("step,y\n{}", (0..100).map(line).collect::<String>());
    let data = Dataset::from_bytes(table, &pml::ReadOptions::new()).unwrap();
    let trainer = PipelineTrainer::new("y").with_json(r#"{"valid_by_time": "step", "rounds": 3}"#);
    write("gbdt-trend", &trainer.unwrap().fit(&data).unwrap(), "step,id\n5,1\n500,2\n,3\n");
}

/// A model with a time zone, a currency, a time of day and numbers among words.
fn write_time_zone() {
    let line = |row: usize| {
        let hour = row % 24;
        let size = if row == 3 { "tbd".into() } else { (row % 17).to_string() };
        let y = hour + row % 17 + row % 13 + row % 11;
        format!("2024-06-03 {hour:02}:00,${},{:02}:30,{size},{y}\n", row % 13, row % 11)
    };
    let table = format!("at,price,wait,size,y\n{}", (0..300).map(line).collect::<String>());
    let data = Dataset::from_bytes(table, &pml::ReadOptions::new()).unwrap();
    let settings = r#"{"preset": "plain", "rounds": 6, "leaves": 8, "time_zone": "Europe/Berlin"}"#;
    let pipeline = PipelineTrainer::new("y").with_json(settings).unwrap().fit(&data).unwrap();
    let rows =
        "at,price,wait,size\n2024-06-03T22:30:00Z,$12,09:30,2\n2024-12-03 22:30,€1,00:30,later\n";
    write("gbdt-time-zone", &pipeline, rows);
}

fn every_layer() -> (nn::Sequential, TrainingData, nn::Trainer) {
    let embedding = Embedding::new(&[0, 3], 2);
    let mut rng = Rng::new(1);
    let periodic = Periodic::new(embedding.outputs(), 1, 0.5);
    let width = periodic.outputs();
    let model = nn::Sequential::new(&[2], nn::SquaredError::new(), nn::Adam::new())
        .with_layer(embedding)
        .with_layer(periodic)
        .with_layer(Scale::new(width))
        .with_layer(Dense::new(width, 4))
        .with_layer(BatchNorm::new(4))
        .with_layer(Activation::LeakyRelu(0.1))
        .with_layer(Dropout::new(0.1))
        .with_layer(Residual::new(4).with_layer(LayerNorm::new(4)).with_layer(Activation::Gelu))
        .with_layer(Flatten::new())
        .with_layer(Softmax::new())
        .with_layer(Dense::new(4, 1));
    let x: Vec<f64> = (0..64).flat_map(|row| [rng.normal(), f64::from(row % 3)]).collect();
    let y = Target::numbers(x.chunks(2).map(|row| row[0] * row[1]).collect()).unwrap();
    let data = TrainingData::new(Samples::from_rows(&x, 2).unwrap(), y).unwrap();
    (model, data, nn::Trainer::new().with_epochs(9).with_learning_rate(0.05))
}

fn write_every_layer() {
    let (model, data, trainer) = every_layer();
    let trainer = trainer.with_callback(|epoch| {
        if epoch.history().epochs() == 3 {
            write("nn-checkpoint", &epoch.checkpoint(), "");
        }
        Ok(nn::Decision::Continue)
    });
    let fitted = trainer.fit(&model, &data).unwrap();
    write("nn-layers", fitted.network(), "number,category\n0.5,0\n-1.5,1\n2,2\n");
}
