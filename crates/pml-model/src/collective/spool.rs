//! A rank's training rows as features in a temporary file, for models that read them many times.

use super::ranks::Ranks;
use super::shard::{Batch, BatchSource, RowUse};
use crate::samples::{column_view, stands_for_f32};
use crate::{Error, ErrorKind, OutputKind, Result, Samples, Target, TrainingData};
use bytemuck::Pod;
use pml_tensor::Tensor;
use pml_tensor::internal::hash::mix;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

/// Blocks are small, so that a few drawn at random are a fair sample even of a sorted table.
const BLOCK_ROWS: usize = 256;
/// The blocks that are in memory at a time have about this many values, and at least so many rows.
const WINDOW_VALUES: usize = 1 << 20;
const MIN_WINDOW_ROWS: usize = 1 << 12;

/// The rows that have a weight, in blocks. The file has no name, so it vanishes however the process ends.
///
/// A block holds its targets, its weights if there are any, and then feature after feature.
pub struct Spool {
    ranks: Ranks,
    file: Mutex<File>,
    blocks: Vec<Block>,
    /// Whether each feature is held as `f32`.
    narrow: Vec<bool>,
    category_counts: Vec<usize>,
    output_kind: OutputKind,
    /// Weights are held as shares of this, so that their sums are finite.
    weight_unit: Option<f64>,
    /// Of all ranks' rows.
    hash: u64,
    max_rank_rows: usize,
}

#[derive(Clone, Copy)]
struct Block {
    offset: u64,
    rows: usize,
}

fn failed(cause: io::Error) -> Error {
    let action = "keep the features in this folder (TMPDIR chooses another)";
    Error::io(action, std::env::temp_dir(), cause)
}

impl Spool {
    /// Makes one pass over `source`, together with the other ranks. Its `sample` must hold the largest
    /// weight.
    ///
    /// # Errors
    /// On a fault in any rank's rows, if none has a weight, or if the disk is full.
    pub fn new(source: &dyn BatchSource, sample: &TrainingData) -> Result<Self> {
        let samples = sample.samples();
        let mut spool = Self {
            ranks: source.shard().ranks.clone(),
            file: Mutex::new(tempfile::tempfile().map_err(failed)?),
            blocks: Vec::new(),
            narrow: (0..samples.features()).map(|at| stands_for_f32(samples, at)).collect(),
            category_counts: samples.category_counts().into(),
            output_kind: sample.target().output_kind(),
            weight_unit: sample.weights().map(|all| all.iter().copied().fold(0.0, f64::max)),
            hash: 0,
            max_rank_rows: 0,
        };
        source.for_each(&mut |batch| spool.push(&batch).map_err(failed))?;
        let rows: usize = spool.blocks.iter().map(|block| block.rows).sum();
        let all = spool.ranks.gather((rows, spool.hash))?;
        spool.hash = all.iter().map(|&(_, hash)| hash).fold(0, mix);
        spool.max_rank_rows = all.iter().map(|&(rows, _)| rows).max().unwrap_or(0);
        if spool.max_rank_rows == 0 {
            return Err(Error::new(ErrorKind::Data, "no row to train on has a weight"));
        }
        Ok(spool)
    }

    fn push(&mut self, batch: &Batch) -> io::Result<()> {
        let weights = batch.weights.as_deref().zip(self.weight_unit);
        let weight = |row: usize| weights.map_or(1.0, |(weights, unit)| weights[row] / unit);
        let is_kept = |&row: &usize| batch.uses[row] == RowUse::Training && weight(row) > 0.0;
        let kept: Vec<usize> = (0..batch.uses.len()).filter(is_kept).collect();
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let start = file.stream_position()?;
        let mut bytes = Vec::new();
        for rows in kept.chunks(BLOCK_ROWS) {
            self.blocks.push(Block { offset: start + bytes.len() as u64, rows: rows.len() });
            append(&mut bytes, rows, |row| batch.targets[row]);
            if weights.is_some() {
                append(&mut bytes, rows, weight);
            }
            for (feature, &is_narrow) in self.narrow.iter().enumerate() {
                let column = column_view(&batch.samples, feature);
                match is_narrow {
                    true => append(&mut bytes, rows, |row| column.get(row) as f32),
                    false => append(&mut bytes, rows, |row| column.get(row)),
                }
            }
        }
        let words = bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word));
        let checksum = words.fold(0, |sum: u64, word| sum.rotate_left(7).wrapping_add(word));
        self.hash = mix(self.hash, checksum);
        file.write_all(&bytes)
    }

    /// Those that share the table.
    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// Of the rows of all ranks, and of how they are shared.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// The most rows that any rank has.
    pub fn max_rank_rows(&self) -> usize {
        self.max_rank_rows
    }

    /// The number of this rank's blocks.
    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// Into how many windows to cut the blocks, so that each fits in memory. It is the same on all ranks.
    pub fn windows(&self) -> usize {
        self.max_rank_rows.div_ceil((WINDOW_VALUES / self.narrow.len()).max(MIN_WINDOW_ROWS))
    }

    /// The rows of one of the [`windows`](Self::windows) over the blocks in this `order`, if it has any.
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn window(&self, order: &[usize], index: usize) -> Result<Option<TrainingData>> {
        let start = |index: usize| order.len() * index / self.windows();
        let blocks = &order[start(index)..start(index + 1)];
        (!blocks.is_empty()).then(|| self.read(blocks)).transpose()
    }

    /// Visits all of this rank's rows in their order, and stops soon after a failure on any rank.
    ///
    /// # Errors
    /// If the file cannot be read, or that of `visit`.
    pub fn for_each(&self, mut visit: impl FnMut(&TrainingData) -> Result<()>) -> Result<()> {
        let order: Vec<usize> = (0..self.blocks()).collect();
        self.ranks.for_each(0..self.windows(), |index| {
            self.window(&order, index)?.map_or(Ok(()), |rows| visit(&rows))
        })
    }

    fn read(&self, blocks: &[usize]) -> Result<TrainingData> {
        let labels = 1 + usize::from(self.weight_unit.is_some());
        let narrow = std::iter::repeat_n(false, labels).chain(self.narrow.iter().copied());
        let rows = blocks.iter().map(|&block| self.blocks[block].rows).sum();
        let mut columns: Vec<Values> = narrow.map(|narrow| Values::new(narrow, rows)).collect();
        let row_bytes: usize = columns.iter().map(Values::size).sum();

        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bytes = Vec::new();
        for &block in blocks {
            let Block { offset, rows } = self.blocks[block];
            bytes.resize(rows * row_bytes, 0);
            file.seek(SeekFrom::Start(offset)).map_err(failed)?;
            file.read_exact(&mut bytes).map_err(failed)?;
            let mut rest = &bytes[..];
            for column in &mut columns {
                let (own, others) = rest.split_at(rows * column.size());
                column.extend(own);
                rest = others;
            }
        }

        let mut columns: Vec<Tensor> = columns.into_iter().map(Values::into_tensor).collect();
        let samples = Samples::from_columns(columns.split_off(labels))?;
        let target = match self.output_kind.class_count() {
            Some(count) => {
                let classes = columns[0].to_vec::<f64>()?.into_iter().map(|class| class as u32);
                Target::classes(&Vec::from_iter(classes), count)?
            }
            None => Target::numbers(columns[0].to_vec()?)?,
        };
        let data =
            TrainingData::new(samples.with_category_counts(self.category_counts.clone())?, target)?;
        columns.get(1).map_or(Ok(data.clone()), |weights| data.with_weights(weights.to_vec()?))
    }
}

fn append<T: Pod>(bytes: &mut Vec<u8>, rows: &[usize], value: impl Fn(usize) -> T) {
    let values: Vec<T> = rows.iter().map(|&row| value(row)).collect();
    bytes.extend_from_slice(bytemuck::cast_slice(&values));
}

/// A column that is being read.
enum Values {
    F32(Vec<f32>),
    F64(Vec<f64>),
}

impl Values {
    fn new(is_narrow: bool, rows: usize) -> Self {
        match is_narrow {
            true => Self::F32(Vec::with_capacity(rows)),
            false => Self::F64(Vec::with_capacity(rows)),
        }
    }

    /// The bytes of one value.
    fn size(&self) -> usize {
        match self {
            Self::F32(_) => size_of::<f32>(),
            Self::F64(_) => size_of::<f64>(),
        }
    }

    fn extend(&mut self, bytes: &[u8]) {
        match self {
            Self::F32(all) => {
                all.extend(bytes.as_chunks().0.iter().map(|&own| f32::from_ne_bytes(own)))
            }
            Self::F64(all) => {
                all.extend(bytes.as_chunks().0.iter().map(|&own| f64::from_ne_bytes(own)))
            }
        }
    }

    fn into_tensor(self) -> Tensor {
        match self {
            Self::F32(all) => all.into(),
            Self::F64(all) => all.into(),
        }
    }
}

impl std::fmt::Debug for Spool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Spool").field("blocks", &self.blocks()).finish_non_exhaustive()
    }
}
