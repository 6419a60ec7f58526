//! Reading trees from the tensors that they were saved as.

use super::tree::{Rule, Split, Tree};
use pml_model::{Error, ErrorKind, Result, StateReader};
use pml_tensor::{Element, Tensor};
use std::marker::PhantomData;

pub(crate) const MISSING_GOES_LEFT: u8 = 1;
pub(crate) const ZERO_IS_MISSING: u8 = 2;
pub(crate) const CATEGORICAL: u8 = 4;
pub(crate) const HAS_MISSING_VALUE: u8 = 8;
/// The `tree_output` of a tree with vector leaves.
pub(crate) const ALL_OUTPUTS: i32 = -1;

/// A saved tensor that is known to hold `T`s.
pub(crate) struct Saved<T> {
    key: &'static str,
    tensor: Tensor,
    element: PhantomData<T>,
}

impl<T: Element> Saved<T> {
    fn new(state: &StateReader<'_>, key: &'static str) -> Result<Self> {
        let mut tensor = state.tensor(key)?;
        if tensor.as_slice::<T>().is_none() {
            tensor = state.values::<T>(key)?.into();
        }
        Ok(Self { key, tensor, element: PhantomData })
    }

    /// Like [`Self::new`], for a tensor that is left out when it would be empty.
    fn if_present(state: &StateReader<'_>, key: &'static str) -> Result<Self> {
        if state.contains(key) {
            return Self::new(state, key);
        }
        Ok(Self { key, tensor: Vec::<T>::new().into(), element: PhantomData })
    }

    pub(crate) fn values(&self) -> &[T] {
        self.tensor.as_slice().expect("checked when built")
    }

    fn cursor(&self) -> Cursor<'_, T> {
        Cursor { key: self.key, rest: self.values() }
    }
}

/// The tensors of all trees, one tree after another. Nothing but their dtypes has been checked.
pub(crate) struct SavedTrees {
    /// The number of values in a vector leaf.
    pub(crate) vector_width: usize,
    pub(crate) outputs: Saved<i32>,
    pub(crate) split_counts: Saved<i32>,
    pub(crate) leaf_values: Saved<f64>,
    leaf_covers: Saved<f64>,
    pub(crate) leaves: Saved<i32>,
    pub(crate) features: Saved<i32>,
    pub(crate) gains: Saved<f64>,
    pub(crate) thresholds: Saved<f64>,
    pub(crate) flags: Saved<u8>,
    pub(crate) set_sizes: Saved<i32>,
    pub(crate) set_codes: Saved<i32>,
    pub(crate) missing_values: Saved<f32>,
}

impl SavedTrees {
    pub(crate) fn new(state: &StateReader<'_>) -> Result<Self> {
        Ok(Self {
            vector_width: state.tensor("base")?.len(),
            outputs: Saved::new(state, "tree_output")?,
            split_counts: Saved::new(state, "tree_splits")?,
            leaf_values: Saved::new(state, "leaf_value")?,
            leaf_covers: Saved::new(state, "leaf_cover")?,
            leaves: Saved::new(state, "split_leaf")?,
            features: Saved::new(state, "split_feature")?,
            gains: Saved::new(state, "split_gain")?,
            thresholds: Saved::new(state, "split_threshold")?,
            flags: Saved::new(state, "split_flags")?,
            set_sizes: Saved::new(state, "set_size")?,
            set_codes: Saved::new(state, "set_code")?,
            missing_values: Saved::if_present(state, "missing_value")?,
        })
    }

    pub(crate) fn is_mapped(&self) -> bool {
        self.leaf_values.tensor.is_mapped()
    }

    pub(crate) fn to_trees(&self) -> Result<Vec<Tree>> {
        let mut trees = Vec::new();
        self.for_each_tree(|tree| {
            trees.push(tree);
            Ok(())
        })?;
        Ok(trees)
    }

    /// Hands out a copy of one tree after another.
    pub(crate) fn for_each_tree(&self, mut visit: impl FnMut(Tree) -> Result<()>) -> Result<()> {
        let mut outputs = self.outputs.cursor();
        let mut values = self.leaf_values.cursor();
        let mut covers = self.leaf_covers.cursor();
        let mut split_reader = SplitReader::new(self);
        for &count in self.split_counts.values() {
            // A negative count turns into one that no tensor can fill.
            let count = count as u32 as usize;
            let splits = split_reader.take(count)?;
            let (output, width) = match outputs.take(1)?[0] {
                ALL_OUTPUTS => (0, self.vector_width),
                output => (output as usize, 1),
            };
            let values = values.take((count + 1).saturating_mul(width))?.to_vec();
            let covers = covers.take(count + 1)?.to_vec();
            visit(Tree::new(output, splits, values, covers))?;
        }
        if !(outputs.is_spent() && values.is_spent() && split_reader.is_spent()) {
            return Err(damaged("its tensors hold more than its trees use"));
        }
        Ok(())
    }
}

fn damaged(why: impl Into<String>) -> Error {
    Error::new(ErrorKind::Model, why)
}

/// Hands out the splits of one tree after another.
struct SplitReader<'a> {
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
    fn new(saved: &'a SavedTrees) -> Self {
        Self {
            leaves: saved.leaves.cursor(),
            features: saved.features.cursor(),
            gains: saved.gains.cursor(),
            thresholds: saved.thresholds.cursor(),
            flags: saved.flags.cursor(),
            set_sizes: saved.set_sizes.cursor(),
            set_codes: saved.set_codes.cursor(),
            missing_values: saved.missing_values.cursor(),
        }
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
                _ => return Err(damaged(format!("a split has the unknown flags {flags}"))),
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
    key: &'static str,
    rest: &'a [T],
}

impl<'a, T> Cursor<'a, T> {
    fn take(&mut self, count: usize) -> Result<&'a [T]> {
        let key = self.key;
        self.rest
            .split_off(..count)
            .ok_or_else(|| damaged(format!("the tensor {key:?} is too short")))
    }

    fn is_spent(&self) -> bool {
        self.rest.is_empty()
    }
}
