//! A network by the names of its layers, without a loss or an optimizer.

use super::layers::{LayerList, LayerSettings};
use crate::stack::Stack;
use crate::{NamedTensors, Network, Result};
use pml_model::internal::json::{Named, parse_settings};
use serde::Deserialize;
use std::sync::Arc;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    input: Vec<usize>,
    layers: Vec<Named<LayerSettings>>,
    seed: Option<u64>,
}

/// From a JSON object of `input` and `layers`, with `weights` or else those that its `seed` draws.
/// Mapped weights are not copied.
///
/// # Errors
/// On an unknown name or setting, or layers or weights that do not fit.
pub fn network_from_json(json: &str, weights: Option<&NamedTensors>) -> Result<Network> {
    let Settings { input, layers, seed } = parse_settings(json, "settings")?;
    let stack = Stack::new(&input).append_all(layers, &Arc::default());
    Network::new(stack, weights, seed.unwrap_or(0))
}
