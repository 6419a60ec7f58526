//! Serves a model over HTTP, and swaps in a retrained one without dropping a request.
//!
//! ```sh
//! pml train data/penguins.csv --target species --out penguins-model
//! cargo run -p pml-learn --example serve -- penguins-model
//! curl localhost:8080/predict --json '{"island": "Biscoe", "bill_length_mm": 48.7, "year": 2008}'
//! ```
//!
//! Train into the same folder again, and the server picks the new model up.

use axum::http::StatusCode;
use axum::{Json, Router, extract::State, routing::post};
use pml::Pipeline;
use pml::store::Fingerprint;
use serde::{Deserialize, Serialize};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};
use std::time::Duration;

#[derive(Deserialize, Serialize)]
struct Penguin {
    island: String,
    bill_length_mm: Option<f64>,
    bill_depth_mm: Option<f64>,
    flipper_length_mm: Option<u32>,
    body_mass_g: Option<u32>,
    sex: Option<String>,
    year: u32,
}

#[derive(Deserialize, Serialize)]
struct Answer {
    species: String,
    probabilities: Vec<f64>,
    model: String,
}

type Current = Arc<RwLock<(Pipeline, Fingerprint)>>;

fn load(folder: &Path) -> pml::Result<(Pipeline, Fingerprint)> {
    let pipeline = Pipeline::load(folder)?;
    let fingerprint = pipeline.fingerprint()?;
    Ok((pipeline, fingerprint))
}

async fn predict(
    State(current): State<Current>,
    Json(penguin): Json<Penguin>,
) -> Result<Json<Answer>, (StatusCode, String)> {
    // A clone shares the model, so a swap never waits for a request, nor changes one under way.
    let (pipeline, fingerprint) = current.read().expect("no writer panics").clone();
    let mut scorer = pipeline.scorer();
    let found = scorer
        .predict(&penguin)
        .map_err(|error| (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))?;
    let species = found.value().to_string();
    let probabilities = found.probabilities().into();
    Ok(Json(Answer { species, probabilities, model: fingerprint.to_string() }))
}

/// Reloads whenever the folder changes. If a load fails, the old model goes on serving.
fn watch(folder: PathBuf, current: Current) {
    loop {
        std::thread::sleep(Duration::from_millis(100));
        let serving = current.read().expect("no writer panics").1;
        if Fingerprint::of_folder(&folder).is_ok_and(|saved| saved != serving) {
            match load(&folder) {
                Ok(fresh) => *current.write().expect("no writer panics") = fresh,
                Err(error) => eprintln!("keeping the old model: {error}"),
            }
        }
    }
}

fn serve(
    folder: PathBuf,
    listener: TcpListener,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let current = Arc::new(RwLock::new(load(&folder)?));
    let app = Router::new().route("/predict", post(predict)).with_state(current.clone());
    std::thread::spawn(move || watch(folder, current));
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(runtime
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await })?)
}

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let folder = std::env::args_os().nth(1).ok_or("usage: serve MODEL_FOLDER")?;
    serve(folder.into(), TcpListener::bind("127.0.0.1:8080")?)
}

#[test]
fn every_answer_during_a_swap_is_the_old_models_or_the_new() {
    use std::io::{Read, Write};
    let data = pml::Dataset::from_csv("../../data/penguins.csv").unwrap();
    let train =
        |json| pml::PipelineTrainer::new("species").with_json(json).unwrap().fit(&data).unwrap();
    let models = [train(r#"{"preset": "plain", "rounds": 3}"#), train(r#"{"preset": "plain"}"#)];
    let body =
        r#"{"island": "Biscoe", "bill_length_mm": 48.7, "flipper_length_mm": 217, "year": 2008}"#;
    let penguin: Penguin = serde_json::from_str(body).unwrap();
    let expected = models.each_ref().map(|model| {
        (
            model.fingerprint().unwrap().to_string(),
            model.scorer().predict(&penguin).unwrap().probabilities().to_vec(),
        )
    });

    let scratch = tempfile::tempdir().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let folder = scratch.path().join("model");
    let address = listener.local_addr().unwrap();
    models[0].save(&folder).unwrap();
    let served = folder.clone();
    std::thread::spawn(move || serve(served, listener));
    let which_model_answers = || {
        let mut stream = std::net::TcpStream::connect(address).unwrap();
        let headers = "Host: localhost\r\nConnection: close\r\nContent-Type: application/json";
        write!(
            stream,
            "POST /predict HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let answer: Answer =
            serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap();
        expected
            .iter()
            .position(|known| *known == (answer.model.clone(), answer.probabilities.clone()))
            .unwrap()
    };
    assert_eq!(which_model_answers(), 0);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut answers = (0..5000).map(|_| {
                    std::thread::sleep(Duration::from_millis(2));
                    which_model_answers()
                });
                assert!(answers.any(|model| model == 1));
                assert!((0..20).all(|_| which_model_answers() == 1));
            });
        }
        models[1].save(&folder).unwrap();
    });
}
