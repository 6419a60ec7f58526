//! Small models in the shape of a pipeline, and helpers.

use pml_model::{
    BlobReader, BlobWriter, DynStateful, Persistable, Registry, Result, StateReader, StateWriter,
    Stateful,
};
use pml_store::SavedModel;
use pml_tensor::{Rng, Tensor};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub(crate) trait Estimator: DynStateful {
    fn predict(&self, x: f64) -> f64;
}

/// Follows `next` from the first node until it is 0, so it relies on its validation.
pub(crate) struct Chain {
    next: Vec<i32>,
    pub(crate) weights: Tensor,
}

impl Stateful for Chain {
    const KIND: &'static str = "test.chain";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.values("next", &self.next)?;
        state.tensor("weights", &self.weights)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let next = state.values::<i32>("next")?;
        let weights = state.tensor("weights")?;
        let nodes = weights.as_slice::<f64>().map_or(0, <[f64]>::len);
        let forward =
            |(at, &to): (usize, &i32)| to == 0 || (at + 1..nodes).contains(&(to as usize));
        if nodes == 0 || next.len() != nodes || !next.iter().enumerate().all(forward) {
            return Err(state.invalid("the links do not form a chain"));
        }
        Ok(Self { next, weights })
    }
}

impl Estimator for Chain {
    fn predict(&self, x: f64) -> f64 {
        let weights = self.weights.as_slice::<f64>().unwrap();
        let follow = |&at: &usize| Some(self.next[at] as usize).filter(|&to| to != 0);
        std::iter::successors(Some(0), follow).map(|at| x * weights[at]).sum()
    }
}

pub(crate) struct Constant(pub(crate) f64);

impl Persistable for Constant {
    const KIND: &'static str = "test.constant";

    fn save_blobs(&self, blobs: &mut BlobWriter<'_>) -> Result<()> {
        blobs.write("../value.txt", self.0.to_string())
    }

    fn load_blobs(blobs: &BlobReader<'_>) -> Result<Self> {
        let text = String::from_utf8_lossy(blobs.read("../value.txt")?);
        text.parse().map(Self).map_err(|why| blobs.invalid(why))
    }
}

impl Estimator for Constant {
    fn predict(&self, _: f64) -> f64 {
        self.0
    }
}

pub(crate) struct Pipeline {
    pub(crate) scale: f64,
    pub(crate) step: Chain,
    pub(crate) estimator: Box<dyn Estimator>,
}

impl Pipeline {
    pub(crate) fn new(seed: u64) -> Self {
        Self::with_nodes(seed, 6)
    }

    pub(crate) fn with_nodes(seed: u64, nodes: i32) -> Self {
        let mut rng = Rng::new(seed);
        let mut chain = || Chain {
            next: (1..nodes).chain([0]).collect(),
            weights: (0..nodes).map(|_| rng.normal()).collect::<Vec<_>>().into(),
        };
        Self { step: chain(), estimator: Box::new(chain()), scale: rng.normal() }
    }

    pub(crate) fn load(folder: &Path) -> Result<Self> {
        SavedModel::read(folder)?.load(&registry())
    }

    pub(crate) fn answer(&self) -> u64 {
        self.estimator.predict(self.step.predict(self.scale)).to_bits()
    }
}

impl Stateful for Pipeline {
    const KIND: &'static str = "test.pipeline";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.name_tensor_file("transformers");
        state.setting("scale", &self.scale)?;
        state.child("step", &self.step)?;
        state.child_in_folder("estimator", &*self.estimator)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let scale = state.setting("scale")?;
        let step = state.child("step")?;
        Ok(Self { scale, step, estimator: state.boxed_child("estimator")? })
    }
}

/// Saves whatever its closure writes.
pub(crate) struct Custom<F>(F);

pub(crate) fn custom<F: Fn(&mut StateWriter) -> Result<()>>(write: F) -> Custom<F> {
    Custom(write)
}

impl<F: Fn(&mut StateWriter) -> Result<()>> Stateful for Custom<F> {
    const KIND: &'static str = "test.custom";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        self.0(state)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        Err(state.invalid("a closure cannot be loaded"))
    }
}

pub(crate) fn registry() -> Registry {
    Registry::new()
        .with::<dyn Estimator, Chain>(|chain| Box::new(chain))
        .with::<dyn Estimator, Constant>(|constant| Box::new(constant))
}

pub(crate) const FILES: [&str; 4] = [
    "config.json",
    "estimator/config.json",
    "estimator/state.safetensors",
    "transformers.safetensors",
];

/// A temporary folder, and a path in it that does not exist yet.
pub(crate) fn scratch() -> (TempDir, PathBuf) {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("model");
    (parent, path)
}

/// The sorted paths of the files under `folder`.
pub(crate) fn listing(folder: &Path) -> Vec<String> {
    let mut files = Vec::new();
    for name in entries(folder) {
        if folder.join(&name).symlink_metadata().unwrap().is_dir() {
            files.extend(listing(&folder.join(&name)).iter().map(|file| format!("{name}/{file}")));
        } else {
            files.push(name);
        }
    }
    files
}

pub(crate) fn entries(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<String> = entries.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}
