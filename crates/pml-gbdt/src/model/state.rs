//! A forest as tensors. `docs/format.md` describes them.

use super::ensemble::Ensemble;
use super::history::History;
use super::saved_trees::{
    ALL_OUTPUTS, CATEGORICAL, HAS_MISSING_VALUE, MISSING_GOES_LEFT, ZERO_IS_MISSING,
};
use super::tree::{Rule, Split, Tree};
use super::trend::Trend;
use pml_model::internal::set_version;
use pml_model::{Result, StateReader, StateWriter};

pub(crate) fn save(ensemble: &Ensemble, history: &History, state: &mut StateWriter) -> Result<()> {
    // Only these need version 2, so that older readers can load all other models.
    if let Some(trend) = ensemble.trend() {
        state.setting("trend_feature", &trend.feature)?;
        state.setting("trend_is_f32", &trend.is_f32)?;
        state.values("trend", &[trend.origin, trend.slope])?;
    } else if !ensemble.trees().iter().any(Tree::has_vector_leaves) {
        set_version(state, 1);
    }
    state.setting("features", &ensemble.features())?;
    state.setting("link", &ensemble.link())?;
    state.child("history", history)?;
    state.values("base", ensemble.base())?;
    save_trees(ensemble.trees(), state)?;
    save_splits(&ensemble.splits().collect::<Vec<_>>(), state)
}

fn save_trees(trees: &[Tree], state: &mut StateWriter) -> Result<()> {
    let of_trees = |read: fn(&Tree) -> i32| trees.iter().map(read).collect::<Vec<_>>();
    let output =
        |tree: &Tree| if tree.has_vector_leaves() { ALL_OUTPUTS } else { tree.output as i32 };
    state.values("tree_output", &of_trees(output))?;
    state.values("tree_splits", &of_trees(|tree| tree.splits.len() as i32))?;
    let of_leaves =
        |read: fn(&Tree) -> &Vec<f64>| trees.iter().flat_map(read).copied().collect::<Vec<_>>();
    state.values("leaf_value", &of_leaves(|tree| &tree.values))?;
    state.values("leaf_cover", &of_leaves(|tree| &tree.covers))
}

fn save_splits(splits: &[&Split], state: &mut StateWriter) -> Result<()> {
    let mut thresholds = Vec::new();
    let mut set_sizes = Vec::new();
    let mut set_codes = Vec::new();
    for split in splits {
        match &split.rule {
            Rule::Numerical { threshold, .. } => thresholds.push(*threshold),
            Rule::Categorical { codes, min_value } => {
                thresholds.push(*min_value);
                set_sizes.push(codes.len() as i32);
                set_codes.extend(codes.iter().map(|&code| code as i32));
            }
        }
    }
    let missing_values: Vec<f32> = splits.iter().filter_map(|split| split.missing_value).collect();
    let leaves: Vec<i32> = splits.iter().map(|split| split.leaf as i32).collect();
    let features: Vec<i32> = splits.iter().map(|split| split.feature as i32).collect();
    let gains: Vec<f64> = splits.iter().map(|split| split.gain).collect();
    let flags: Vec<u8> = splits.iter().map(|split| flags_of(split)).collect();
    if !missing_values.is_empty() {
        state.values("missing_value", &missing_values)?;
    }
    state.values("split_leaf", &leaves)?;
    state.values("split_feature", &features)?;
    state.values("split_gain", &gains)?;
    state.values("split_threshold", &thresholds)?;
    state.values("split_flags", &flags)?;
    state.values("set_size", &set_sizes)?;
    state.values("set_code", &set_codes)
}

fn flags_of(split: &Split) -> u8 {
    let kind = match split.rule {
        Rule::Numerical { zero_is_missing, .. } => ZERO_IS_MISSING * u8::from(zero_is_missing),
        Rule::Categorical { .. } => CATEGORICAL,
    };
    let side = MISSING_GOES_LEFT * u8::from(split.missing_goes_left);
    kind | side | (HAS_MISSING_VALUE * u8::from(split.missing_value.is_some()))
}

/// The saved ensemble without its trees, which [`SavedTrees`](super::SavedTrees) reads.
pub(crate) fn load_without_trees(state: &StateReader<'_>, is_classifier: bool) -> Result<Ensemble> {
    let features = state.setting("features")?;
    let link = state.setting("link")?;
    let base = state.values("base")?;
    let trend = state.contains("trend").then(|| load_trend(state)).transpose()?;
    Ensemble::new(features, is_classifier, link, base, Vec::new())
        .and_then(|ensemble| ensemble.with_trend(trend))
        .map_err(|error| state.invalid(error))
}

fn load_trend(state: &StateReader<'_>) -> Result<Trend> {
    let [origin, slope] = state.values("trend")?[..] else {
        return Err(state.invalid("its trend is damaged"));
    };
    Ok(Trend {
        feature: state.setting("trend_feature")?,
        origin,
        slope,
        is_f32: state.setting("trend_is_f32")?,
    })
}
