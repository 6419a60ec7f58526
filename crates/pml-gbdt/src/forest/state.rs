//! A forest as tensors. `docs/format.md` describes them.

use super::{Forest, Rule, Split, Tree, with_history};
use pml_model::{Result, StateReader, StateWriter};

const MISSING_GOES_LEFT: u8 = 1;
const ZERO_IS_MISSING: u8 = 2;
const CATEGORICAL: u8 = 4;
const HAS_MISSING_VALUE: u8 = 8;

impl Forest {
    pub(crate) fn save(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("features", &self.features)?;
        state.setting("link", &self.link)?;
        state.child("history", &self.history)?;
        state.values("base", &self.base)?;

        let of_trees = |read: fn(&Tree) -> usize| {
            self.trees.iter().map(|tree| read(tree) as i32).collect::<Vec<_>>()
        };
        state.values("tree_output", &of_trees(|tree| tree.output))?;
        state.values("tree_splits", &of_trees(|tree| tree.splits.len()))?;
        let of_leaves = |read: fn(&Tree) -> &Vec<f64>| {
            self.trees.iter().flat_map(read).copied().collect::<Vec<_>>()
        };
        state.values("leaf_value", &of_leaves(|tree| &tree.values))?;
        state.values("leaf_cover", &of_leaves(|tree| &tree.covers))?;

        let splits = || self.trees.iter().flat_map(|tree| &tree.splits);
        let mut thresholds = vec![];
        let mut flags = vec![];
        let mut set_sizes = vec![];
        let mut set_codes = vec![];
        for split in splits() {
            let (threshold, kind) = match &split.rule {
                Rule::AtMost { threshold, zero_is_missing } => {
                    (*threshold, ZERO_IS_MISSING * u8::from(*zero_is_missing))
                }
                Rule::Among { codes, least } => {
                    set_sizes.push(codes.len() as i32);
                    set_codes.extend(codes.iter().map(|&code| code as i32));
                    (*least, CATEGORICAL)
                }
            };
            thresholds.push(threshold);
            let side = MISSING_GOES_LEFT * u8::from(split.missing_goes_left);
            flags.push(kind | side | (HAS_MISSING_VALUE * u8::from(split.missing_value.is_some())));
        }
        let missing_values: Vec<f32> = splits().filter_map(|split| split.missing_value).collect();
        if !missing_values.is_empty() {
            state.values("missing_value", &missing_values)?;
        }
        state.values("split_leaf", &splits().map(|split| split.leaf as i32).collect::<Vec<_>>())?;
        state.values(
            "split_feature",
            &splits().map(|split| split.feature as i32).collect::<Vec<_>>(),
        )?;
        state.values("split_gain", &splits().map(|split| split.gain).collect::<Vec<_>>())?;
        state.values("split_threshold", &thresholds)?;
        state.values("split_flags", &flags)?;
        state.values("set_size", &set_sizes)?;
        state.values("set_code", &set_codes)
    }

    pub(crate) fn load(state: &StateReader<'_>, is_classifier: bool) -> Result<Self> {
        let mut outputs = Cursor::<i32>::new(state, "tree_output")?;
        let mut sizes = Cursor::<i32>::new(state, "tree_splits")?;
        let mut values = Cursor::new(state, "leaf_value")?;
        let mut covers = Cursor::new(state, "leaf_cover")?;
        let mut leaves = Cursor::<i32>::new(state, "split_leaf")?;
        let mut features = Cursor::<i32>::new(state, "split_feature")?;
        let mut gains = Cursor::new(state, "split_gain")?;
        let mut thresholds = Cursor::new(state, "split_threshold")?;
        let mut flags = Cursor::<u8>::new(state, "split_flags")?;
        let mut set_sizes = Cursor::<i32>::new(state, "set_size")?;
        let mut set_codes = Cursor::<i32>::new(state, "set_code")?;

        let mut missing_values = Cursor::<f32>::if_present(state, "missing_value")?;

        let mut trees = Vec::new();
        while !sizes.is_spent() {
            // A negative count turns into one that no tensor can fill.
            let count = sizes.take(1)?[0] as u32 as usize;
            let leaves = leaves.take(count)?;
            let features = features.take(count)?;
            let gains = gains.take(count)?;
            let thresholds = thresholds.take(count)?;
            let flags = flags.take(count)?;
            let mut splits = Vec::with_capacity(count);
            for (at, &flags) in flags.iter().enumerate() {
                let rule = match flags & !(MISSING_GOES_LEFT | HAS_MISSING_VALUE) {
                    CATEGORICAL => {
                        let codes = set_codes.take(set_sizes.take(1)?[0] as u32 as usize)?;
                        Rule::Among {
                            codes: codes.iter().map(|&code| code as u32).collect(),
                            least: thresholds[at],
                        }
                    }
                    kind @ (0 | ZERO_IS_MISSING) => {
                        Rule::AtMost { threshold: thresholds[at], zero_is_missing: kind != 0 }
                    }
                    _ => {
                        return Err(state.invalid(format!("a split has the unknown flags {flags}")));
                    }
                };
                let leaf = leaves[at] as u32;
                let feature = features[at] as u32;
                let missing_goes_left = flags & MISSING_GOES_LEFT != 0;
                let missing_value = match flags & HAS_MISSING_VALUE {
                    0 => None,
                    _ => Some(missing_values.take(1)?[0]),
                };
                let gain = gains[at];
                splits.push(Split { leaf, feature, rule, missing_goes_left, missing_value, gain });
            }
            let values = values.take(count + 1)?.to_vec();
            let covers = covers.take(count + 1)?.to_vec();
            trees.push(Tree::new(outputs.take(1)?[0] as usize, splits, values, covers));
        }
        let trees_are_spent = outputs.is_spent() && values.is_spent() && leaves.is_spent();
        if !(trees_are_spent && set_codes.is_spent() && missing_values.is_spent()) {
            return Err(state.invalid("its tensors hold more than its trees use"));
        }
        let forest = Self::new(
            state.setting("features")?,
            is_classifier,
            state.setting("link")?,
            state.values("base")?,
            trees,
        );
        Ok(with_history(forest.map_err(|error| state.invalid(error))?, state.child("history")?))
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
