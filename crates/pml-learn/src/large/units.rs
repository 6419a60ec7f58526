//! Which rows of a large table are held out, told from each row alone.

use crate::task::{HOLD_OUT_SHARE, LabeledData, TaskSpec};
use pml_frame::internal::{BLOCKS, copies, row_hashes};
use pml_frame::{Dataset, Preprocessor, SplitBy};
use pml_model::Result;
use pml_tensor::internal::hash::mix;
use std::collections::{BTreeMap, BTreeSet};

/// What stays together in a hold-out and in a block of target encoding.
#[derive(Clone)]
pub(super) enum Units {
    Rows,
    /// Those of the `Dataset` itself.
    OwnGroups,
    Groups(String),
    /// Rows with equal features, unless they are so `common` that they are not marked as copies.
    Copies {
        columns: Vec<String>,
        common: BTreeSet<u64>,
    },
}

impl Units {
    pub(super) fn new(spec: &TaskSpec, sample: &Dataset, fitted: &Preprocessor) -> Result<Self> {
        if let Some(column) = spec.settings.valid_by_group() {
            return Ok(Self::Groups(column));
        }
        if sample.groups().is_some() {
            return Ok(Self::OwnGroups);
        }
        let Some(copies) = copies(sample) else { return Ok(Self::Rows) };
        let used = fitted.schema().iter().filter(|field| field.feature_count() > 0);
        let columns: Vec<String> = used.map(|field| field.name().into()).collect();
        let mut firsts = BTreeMap::new();
        let rows = row_hashes(sample, &columns)?.into_iter().zip(copies);
        let common = rows.filter(|&(hash, copy)| *firsts.entry(hash).or_insert(copy) != copy);
        Ok(Self::Copies { columns, common: common.map(|(hash, _)| hash).collect() })
    }

    /// A random number for each row of `data`, which the rows of a unit share. They have these
    /// `places` in the table.
    pub(super) fn draws(&self, data: &Dataset, places: &[usize], seed: u64) -> Result<Vec<u64>> {
        let mut keys: Vec<u64> = places.iter().map(|&place| place as u64).collect();
        match self {
            Self::Rows => {}
            Self::OwnGroups => {
                keys = data.groups().unwrap_or_default().iter().map(|&g| g.into()).collect()
            }
            Self::Groups(column) => keys = row_hashes(data, std::slice::from_ref(column))?,
            Self::Copies { columns, common } => {
                let rows = keys.iter_mut().zip(row_hashes(data, columns)?);
                rows.filter(|(_, hash)| !common.contains(hash)).for_each(|(key, hash)| *key = hash);
            }
        }
        // The sample is drawn with another key, so the two are independent.
        let seed = mix(1, seed);
        Ok(keys.into_iter().map(|key| mix(seed, key)).collect())
    }
}

/// A training row's block of target encoding. The early ones, which have little to go by, are small.
pub(super) fn block_of(draw: u64) -> u8 {
    let squares = u64::from(BLOCKS) * u64::from(BLOCKS);
    (draw % squares).isqrt() as u8
}

#[derive(Clone)]
pub(super) enum HoldOut {
    Nothing,
    /// Units by their draws. Groups in the sample, which may be few and large, are `settled` there.
    AtRandom {
        settled: BTreeMap<u64, bool>,
    },
    /// The rows from a time on.
    Latest {
        column: String,
        from: f64,
    },
}

impl HoldOut {
    /// About a fifth of the rows, of which the `sample` has these `draws`.
    pub(super) fn new(spec: &TaskSpec, sample: &LabeledData, draws: &[u64]) -> Result<Self> {
        let by = spec.split_by();
        let split = || sample.data.split(&by, HOLD_OUT_SHARE, spec.seed());
        Ok(match &by {
            SplitBy::Time(column) => {
                let times = sample.data.numbers(column)?;
                let from =
                    split()?.valid().iter().map(|&row| times[row]).fold(f64::INFINITY, f64::min);
                Self::Latest { column: column.clone(), from }
            }
            SplitBy::Group(_) => {
                let mut settled: BTreeMap<_, _> = draws.iter().map(|&draw| (draw, false)).collect();
                settled.extend(split()?.valid().iter().map(|&row| (draws[row], true)));
                Self::AtRandom { settled }
            }
            _ => Self::AtRandom { settled: BTreeMap::new() },
        })
    }

    /// Whether each row of `data` is held out.
    pub(super) fn of(&self, data: &Dataset, draws: &[u64]) -> Result<Vec<bool>> {
        const MAX_DRAW: u64 = (HOLD_OUT_SHARE * u64::MAX as f64) as u64;
        Ok(match self {
            Self::Nothing => vec![false; draws.len()],
            Self::AtRandom { settled } => draws
                .iter()
                .map(|draw| settled.get(draw).copied().unwrap_or(*draw < MAX_DRAW))
                .collect(),
            Self::Latest { column, from } => {
                data.numbers(column)?.iter().map(|time| time >= from).collect()
            }
        })
    }
}
