//! The counts and the target sums of a column's levels, as integers that add up in any order.
//!
//! Each training row is in one of a few blocks, and is encoded from the blocks before its own. That is
//! the ordered target encoder, with blocks in place of single rows.

use crate::Result;
use crate::transform::{Categories, Counts, Means, PRIOR_WEIGHT, encoded_classes};
use crate::vocabulary::Vocabulary;
use pml_model::internal::Ranks;
use pml_model::{Reduction, Target};

/// The number of blocks. A row that is not trained on has this number, and sees them all.
pub const BLOCKS: u8 = 8;

/// Turns a row's weight and target into integers whose sum over all rows fits.
#[derive(Clone)]
pub(super) struct FixedPoint {
    /// Those that get a mean; empty if the target itself does.
    classes: Vec<u32>,
    /// What a weight of 1, and a weighted target of 1, come to.
    per_weight: f64,
    per_target: f64,
    /// [`PRIOR_WEIGHT`] rows of the mean weight.
    prior_weight: f64,
}

impl FixedPoint {
    /// For `rows` rows, of which a sample with the largest `target` and `weights` is given.
    pub(super) fn new(target: &Target, weights: Option<&[f64]>, rows: usize) -> Self {
        let peak = |values: &[f64]| values.iter().fold(1e-100, |peak, value| value.abs().max(peak));
        let per_weight = (1u64 << 61) as f64 / rows as f64 / weights.map_or(1.0, peak);
        let mean_weight = weights.map_or(1.0, |all| all.iter().sum::<f64>() / all.len() as f64);
        let max_target = if target.class_count().is_some() { 1.0 } else { peak(target.values()) };
        Self {
            classes: encoded_classes(target),
            per_weight,
            per_target: per_weight / max_target,
            prior_weight: PRIOR_WEIGHT * mean_weight * per_weight,
        }
    }

    pub(super) fn outputs(&self) -> usize {
        self.classes.len().max(1)
    }

    /// Adds a row to a block's `sums`: its weight, then its target for each output.
    fn add(&self, sums: &mut [i64], target: f64, weight: f64) {
        sums[0] += (weight * self.per_weight) as i64;
        let (output, value) = match self.classes.binary_search(&(target as u32)) {
            _ if self.classes.is_empty() => (0, target),
            Ok(output) => (output, 1.0),
            Err(_) => return,
        };
        sums[1 + output] += (weight * value * self.per_target) as i64;
    }

    /// A level's mean, shrunk toward that of `all`. NaN if those have no weight.
    fn mean(&self, level: &[i64], all: &[i64], output: usize) -> f64 {
        let prior = all[1 + output] as f64 / all[0] as f64;
        let sum = level[1 + output] as f64 + self.prior_weight * prior;
        sum / (level[0] as f64 + self.prior_weight) * self.per_weight / self.per_target
    }
}

/// For each level: its number of rows, and if means are wanted, the sums of each block.
pub(super) struct LevelSums {
    pub(super) levels: Vocabulary,
    /// Those of the missing values come first.
    sums: Vec<i64>,
    /// The sums of all levels together, once they are [finished](Self::finish).
    all: Vec<i64>,
    /// The sums in a block, or 0 if no means are wanted.
    block_width: usize,
    scale: FixedPoint,
}

impl LevelSums {
    pub(super) fn new(scale: FixedPoint, has_means: bool) -> Self {
        let block_width = if has_means { 1 + scale.outputs() } else { 0 };
        let sums = vec![0; 1 + usize::from(BLOCKS) * block_width];
        Self { levels: Vocabulary::default(), all: sums.clone(), sums, block_width, scale }
    }

    fn width(&self) -> usize {
        self.all.len()
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.sums[..]) + self.levels.text_bytes()
    }

    pub(super) fn add(
        &mut self,
        categories: &Categories,
        blocks: &[u8],
        targets: &[f64],
        weight: impl Fn(usize) -> f64,
    ) {
        let width = self.width();
        // A level is added with its first training row, so held-out rows leave no trace.
        let mut starts = vec![None; categories.len()];
        starts.push(Some(0));
        for (row, (&code, &block)) in categories.codes().iter().zip(blocks).enumerate() {
            if block == BLOCKS {
                continue;
            }
            let start = *starts[code as usize].get_or_insert_with(|| {
                let level = self.levels.add(categories.level(code as usize));
                self.sums.resize((1 + self.levels.len()) * width, 0);
                (1 + level as usize) * width
            });
            self.sums[start] += 1;
            if self.block_width > 0 {
                let sums = &mut self.sums[start + 1 + usize::from(block) * self.block_width..];
                self.scale.add(sums, targets[row], weight(row));
            }
        }
    }

    /// Those of all ranks, with the levels sorted, and each block's sums added to the later ones'.
    pub(super) fn finish(self, ranks: &Ranks) -> Result<Self> {
        let width = self.width();
        let mut names =
            ranks.gather(Vec::from_iter(self.levels.iter().map(String::from)))?.concat();
        names.sort_unstable();
        names.dedup();
        let levels: Vocabulary = names.iter().map(String::as_str).collect();
        let mut sums = vec![0; (1 + levels.len()) * width];
        let places = self.levels.iter().filter_map(|level| Some(1 + levels.find(level)? as usize));
        for (place, own) in [0].into_iter().chain(places).zip(self.sums.chunks(width)) {
            sums[place * width..][..width].copy_from_slice(own);
        }
        ranks.reduce(&mut sums, Reduction::Sum)?;
        let mut all = vec![0; width];
        for level in sums.chunks_mut(width) {
            for at in 1 + self.block_width..width {
                level[at] += level[at - self.block_width];
            }
            all.iter_mut().zip(level).for_each(|(all, own)| *all += *own);
        }
        Ok(Self { levels, sums, all, ..self })
    }

    /// The places in `sums` of the levels, and last of the missing values.
    fn places(&self) -> impl Iterator<Item = usize> {
        (1..=self.levels.len()).chain([0])
    }

    /// The mean of the level at `place`, or of an unseen one, over the blocks before `block`.
    fn mean(&self, place: Option<usize>, block: u8, output: usize) -> f64 {
        let Some(before) = usize::from(block).checked_sub(1) else { return f64::NAN };
        let at = 1 + before * self.block_width;
        let all = &self.all[at..];
        let level = place.map_or(all, |place| &self.sums[place * self.width() + at..]);
        self.scale.mean(level, all, output)
    }

    pub(super) fn counts(&self) -> Counts {
        let counts = self.places().map(|place| self.sums[place * self.width()] as f64).collect();
        Counts { levels: self.levels.clone(), counts }
    }

    pub(super) fn means(&self) -> Means {
        let places = self.places().map(Some).chain([None]);
        let means = places.flat_map(|place| {
            (0..self.scale.outputs()).map(move |output| self.mean(place, BLOCKS, output))
        });
        Means {
            levels: self.levels.clone(),
            classes: self.scale.classes.clone(),
            means: means.collect(),
        }
    }

    /// For each output, the means of rows that are in these `blocks`.
    pub(super) fn encode(&self, categories: &Categories, blocks: &[u8]) -> Vec<Vec<f64>> {
        let place = |level| Some(1 + self.levels.find(level)? as usize);
        let places: Vec<Option<usize>> = categories.levels().map(place).chain([Some(0)]).collect();
        let encode = |output| {
            let rows = categories.codes().iter().zip(blocks);
            rows.map(|(&code, &block)| self.mean(places[code as usize], block, output)).collect()
        };
        (0..self.scale.outputs()).map(encode).collect()
    }
}
