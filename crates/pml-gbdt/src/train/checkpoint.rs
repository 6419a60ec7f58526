//! A log of each fit's rounds, from which a broken run goes on.
//!
//! Nothing but the trees is saved. Replaying them gives back the scores and the early stopping, and
//! random numbers are keyed by round. A log is named by a hash of its fit's settings and rows, so it
//! serves any number of ranks, and never another fit.

use super::binned_tree::BinnedTree;
use super::early_stopping::TrainingScores;
use foldhash::quality::FixedState;
use pml_model::internal::{CHUNK_ROWS, Ranks};
use pml_model::{Error, ErrorKind, Reduction, Result};
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel;
use std::fs::File;
use std::hash::BuildHasher;
use std::io::{Read, Write};
use std::path::PathBuf;

/// Where a trainer logs its rounds.
#[derive(Clone, Debug)]
pub struct Checkpoints {
    /// Only the first rank uses it.
    pub folder: PathBuf,
    /// Whether to go on from what is there, and not write over it.
    pub resumes: bool,
}

/// One fit's log. A line holds a hash, a space and a round's trees as JSON. The hash covers the
/// round's number too, so that lines which two processes wrote side by side are not replayed twice.
pub(super) struct RoundLog {
    /// On the first rank.
    file: Option<(File, PathBuf)>,
    saved: std::vec::IntoIter<Vec<BinnedTree>>,
    rounds: usize,
}

impl RoundLog {
    /// That of the fit which starts from the scores of `rows`, under `settings`.
    pub(super) fn open(
        checkpoints: &Checkpoints,
        settings: &str,
        rows: TrainingScores<'_>,
        outputs: usize,
    ) -> Result<Self> {
        let ranks: &Ranks = &rows.data.dataset.placement.ranks;
        let name = mix(hash((env!("CARGO_PKG_VERSION"), settings)), hash_rows(rows, outputs)?);
        let mut bytes = Vec::new();
        let file = (ranks.rank() == 0).then(|| checkpoints.open(name, &mut bytes)).transpose()?;
        let bytes = ranks.gather_bytes(&bytes)?.swap_remove(0);

        // A line that a crash has torn is dropped, with all after it.
        let lines = || bytes.split_inclusive(|&byte| byte == b'\n');
        let saved: Vec<_> = lines().enumerate().map_while(parse_round).collect();
        if let Some((file, path)) = &file {
            let whole: usize = lines().take(saved.len()).map(<[u8]>::len).sum();
            file.set_len(whole as u64).map_err(|cause| Error::io("write", path, cause))?;
        }
        Ok(Self { file, rounds: saved.len(), saved: saved.into_iter() })
    }

    /// The next round that an earlier run grew.
    pub(super) fn next_saved(&mut self) -> Option<Vec<BinnedTree>> {
        self.saved.next()
    }

    pub(super) fn append(&mut self, round: &[BinnedTree]) -> Result<()> {
        let Some((file, path)) = &mut self.file else { return Ok(()) };
        let json = serde_json::to_string(round).expect("trees are plain numbers");
        let line = format!("{} {json}\n", hash((self.rounds, json.as_str())));
        self.rounds += 1;
        file.write_all(line.as_bytes()).map_err(|cause| Error::io("write", path, cause))
    }
}

impl Checkpoints {
    /// The log of this `name` to append to. If it is resumed, its `bytes` are read.
    fn open(&self, name: u64, bytes: &mut Vec<u8>) -> Result<(File, PathBuf)> {
        let folder = &self.folder;
        if self.resumes && !folder.is_dir() {
            let message = "there is no checkpoint to go on from; leave out resume to start afresh";
            return Err(Error::new(ErrorKind::Setting, message).in_file(folder));
        }
        std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
        let path = folder.join(format!("trees-{name:016x}.log"));
        let failed = |cause| Error::io("open", &path, cause);
        let mut file =
            File::options().read(true).append(true).create(true).open(&path).map_err(failed)?;
        if self.resumes {
            file.read_to_end(bytes).map_err(failed)?;
        }
        Ok((file, path))
    }
}

fn parse_round((round, line): (usize, &[u8])) -> Option<Vec<BinnedTree>> {
    let (check, json) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
    (check.parse() == Ok(hash((round, json)))).then(|| serde_json::from_str(json).ok())?
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Of the dense bins, the labels and the scores on all ranks.
fn hash_rows(rows: TrainingScores<'_>, outputs: usize) -> Result<u64> {
    let dataset = &rows.data.dataset;
    let placement = &dataset.placement;
    let labels = rows.data.row_labels();
    let scores = (0..outputs).map(|output| rows.scores.output(output));
    let floats = scores.chain([labels.targets]).chain(labels.weights);
    let bins: Vec<_> = (0..dataset.columns.dense).map(|at| dataset.columns.column(at)).collect();
    let bytes = bins.iter().map(|bins| &bins[..]).chain(labels.uses);
    let columns: Vec<(&[u8], usize)> = (floats.map(|values| (bytemuck::cast_slice(values), 8)))
        .chain(bytes.map(|bytes| (bytes, 1)))
        .collect();
    let sums = parallel::map(true, columns.into_iter().enumerate(), |(column, (bytes, width))| {
        let chunks = bytes.chunks(CHUNK_ROWS * width).zip(placement.first_row / CHUNK_ROWS..);
        let hash_chunk = |(bytes, chunk)| {
            placement.touch(1);
            hash((column, chunk, bytes))
        };
        chunks.map(hash_chunk).fold([0, 0], |[low, high], own| {
            [low + i64::from(own as u32), high + (own >> 32) as i64]
        })
    });
    let mut sums = sums.into_flattened();
    placement.ranks.reduce(&mut sums, Reduction::Sum)?;
    Ok(hash(sums))
}
