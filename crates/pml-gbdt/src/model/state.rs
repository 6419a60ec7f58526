//! A forest as tensors. `docs/format.md` describes them.

use super::ensemble::Ensemble;
use super::history::History;
use super::tree::{Rule, Split, Tree};
use pml_model::{Result, StateReader, StateWriter};

const MISSING_GOES_LEFT: u8 = 1;
const ZERO_IS_MISSING: u8 = 2;
const CATEGORICAL: u8 = 4;
const HAS_MISSING_VALUE: u8 = 8;

pub(crate) fn save(ensemble: &Ensemble, history: &History, state: &mut StateWriter) -> Result<()> {
    state.setting("features", &ensemble.features())?;
    state.setting("link", &ensemble.link())?;
    state.child("history", history)?;
    state.values("base", ensemble.base())?;
    save_trees(ensemble.trees(), state)?;
    save_splits(&ensemble.splits().collect::<Vec<_>>(), state)
}

fn save_trees(trees: &[Tree], state: &mut StateWriter) -> Result<()> {
    let of_trees =
        |read: fn(&Tree) -> usize| trees.iter().map(|tree| read(tree) as i32).collect::<Vec<_>>();
    state.values("tree_output", &of_trees(|tree| tree.output))?;
    state.values("tree_splits", &of_trees(|tree| tree.splits.len()))?;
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

pub(crate) fn load(state: &StateReader<'_>, is_classifier: bool) -> Result<(Ensemble, History)> {
    let trees = load_trees(state)?;
    let features = state.setting("features")?;
    let link = state.setting("link")?;
    let base = state.values("base")?;
    let ensemble = Ensemble::new(features, is_classifier, link, base, trees);
    Ok((ensemble.map_err(|error| state.invalid(error))?, state.child("history")?))
}

fn load_trees(state: &StateReader<'_>) -> Result<Vec<Tree>> {
    let mut outputs = Cursor::<i32>::new(state, "tree_output")?;
    let mut sizes = Cursor::<i32>::new(state, "tree_splits")?;
    let mut values = Cursor::new(state, "leaf_value")?;
    let mut covers = Cursor::new(state, "leaf_cover")?;
    let mut split_reader = SplitReader::new(state)?;
    let mut trees = Vec::new();
    while !sizes.is_spent() {
        // A negative count turns into one that no tensor can fill.
        let count = sizes.take(1)?[0] as u32 as usize;
        let splits = split_reader.take(count)?;
        let values = values.take(count + 1)?.to_vec();
        let covers = covers.take(count + 1)?.to_vec();
        trees.push(Tree::new(outputs.take(1)?[0] as usize, splits, values, covers));
    }
    if !(outputs.is_spent() && values.is_spent() && split_reader.is_spent()) {
        return Err(state.invalid("its tensors hold more than its trees use"));
    }
    Ok(trees)
}

/// Hands out the splits of one tree after another.
struct SplitReader<'a> {
    state: &'a StateReader<'a>,
    leaves: Cursor<'a, i32>,
    features: Cursor<'a, i32>,
    gains: Cursor<'a, f64>,
    thresholds: Cursor<'a, f64>,
    flags: Cursor<'a, u8>,
    set_sizes: Cursor<'a, i32>,
    set_codes: Cursor<'a, i32>,
    missing_values: Cursor<'a, f32>,
}

impl<'a> SplitReader<'a> {
    fn new(state: &'a StateReader<'a>) -> Result<Self> {
        Ok(Self {
            state,
            leaves: Cursor::new(state, "split_leaf")?,
            features: Cursor::new(state, "split_feature")?,
            gains: Cursor::new(state, "split_gain")?,
            thresholds: Cursor::new(state, "split_threshold")?,
            flags: Cursor::new(state, "split_flags")?,
            set_sizes: Cursor::new(state, "set_size")?,
            set_codes: Cursor::new(state, "set_code")?,
            missing_values: Cursor::if_present(state, "missing_value")?,
        })
    }

    fn take(&mut self, count: usize) -> Result<Vec<Split>> {
        let leaves = self.leaves.take(count)?;
        let features = self.features.take(count)?;
        let gains = self.gains.take(count)?;
        let thresholds = self.thresholds.take(count)?;
        let flags = self.flags.take(count)?;
        let mut splits = Vec::with_capacity(count);
        for (at, &flags) in flags.iter().enumerate() {
            let rule = match flags & !(MISSING_GOES_LEFT | HAS_MISSING_VALUE) {
                CATEGORICAL => {
                    let size = self.set_sizes.take(1)?[0] as u32 as usize;
                    let codes = self.set_codes.take(size)?.iter().map(|&code| code as u32);
                    Rule::Categorical { codes: codes.collect(), min_value: thresholds[at] }
                }
                kind @ (0 | ZERO_IS_MISSING) => {
                    Rule::Numerical { threshold: thresholds[at], zero_is_missing: kind != 0 }
                }
                _ => {
                    let message = format!("a split has the unknown flags {flags}");
                    return Err(self.state.invalid(message));
                }
            };
            let missing_value = match flags & HAS_MISSING_VALUE {
                0 => None,
                _ => Some(self.missing_values.take(1)?[0]),
            };
            splits.push(Split {
                leaf: leaves[at] as u32,
                feature: features[at] as u32,
                rule,
                missing_goes_left: flags & MISSING_GOES_LEFT != 0,
                missing_value,
                gain: gains[at],
            });
        }
        Ok(splits)
    }

    fn is_spent(&self) -> bool {
        self.leaves.is_spent() && self.set_codes.is_spent() && self.missing_values.is_spent()
    }
}

/// Hands out a tensor's elements from the front.
struct Cursor<'a, T> {
    state: &'a StateReader<'a>,
    key: &'static str,
    values: Vec<T>,
    used: usize,
}

impl<'a, T: pml_tensor::Element> Cursor<'a, T> {
    fn new(state: &'a StateReader<'a>, key: &'static str) -> Result<Self> {
        Ok(Self { state, key, values: state.values(key)?, used: 0 })
    }

    /// Like [`Self::new`], for a tensor that is left out when it would be empty.
    fn if_present(state: &'a StateReader<'a>, key: &'static str) -> Result<Self> {
        let values = if state.contains(key) { state.values(key)? } else { Vec::new() };
        Ok(Self { state, key, values, used: 0 })
    }

    fn take(&mut self, count: usize) -> Result<&[T]> {
        let too_short = || self.state.invalid(format!("the tensor {:?} is too short", self.key));
        let taken = self.values[self.used..].get(..count).ok_or_else(too_short)?;
        self.used += count;
        Ok(taken)
    }

    fn is_spent(&self) -> bool {
        self.used == self.values.len()
    }
}
