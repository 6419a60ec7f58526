//! Training on tables of any size: whether one is held whole, or sampled and streamed.

use super::PipelineTrainer;
use crate::Pipeline;
use crate::families::Streams;
use crate::large::{LargeTable, check_room, is_large};
use crate::settings::Preset;
use pml_frame::internal::{
    Parts, RowIndex, Survey, TableSource, has_sparse_columns, regular_files,
};
use pml_frame::{DataFrame, Dataset, ReadOptions};
use pml_model::internal::{Ranks, Shard};
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::memory::available_memory;
use std::path::Path;

/// Smaller files are read once and held, which is quicker than several passes.
const MAX_HELD_FILE_BYTES: u64 = 1 << 30;
/// Compressed files may take this many times their size once they are read.
const MAX_INFLATION: u64 = 20;

/// Files that [`PipelineTrainer::read`] has opened for training.
pub struct TrainingTable {
    data: Dataset,
    /// If `data` is only a sample, the whole.
    large: Option<LargeTable>,
    warnings: Vec<String>,
    /// What the sample was drawn for.
    targets: Vec<String>,
}

impl TrainingTable {
    /// Its rows, or if they are streamed a sample of them. [`Dataset::read_like`] on it reads
    /// validation rows with the same types.
    pub fn sample(&self) -> &Dataset {
        &self.data
    }

    /// What reading tolerated, or guessed from little evidence. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl std::fmt::Debug for TrainingTable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TrainingTable").field("warnings", &self.warnings).finish_non_exhaustive()
    }
}

impl PipelineTrainer {
    /// Opens files, folders or patterns for [`fit_table`](Self::fit_table). They may be
    /// larger than the memory, and each rank of a [collective](Self::with_collective) reads its own
    /// share. Boosting gives the pipeline that [`fit`](Self::fit) gives on [`Dataset::read`] of them.
    ///
    /// # Errors
    /// As `Dataset::read` and [`check`](Self::check); also if `memory_limit` is too low for the table.
    pub fn read(&self, paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<TrainingTable> {
        self.on_all_ranks(|ranks| {
            let must_stream = self.settings.memory_limit().is_some() || ranks.size() > 1;
            if must_stream || self.streams_by_default(paths) {
                match self.read_sample(paths, options, ranks) {
                    Ok(Some(table)) => return Ok(table),
                    // A whole file may settle what a batch leaves open, such as the order of dates.
                    Err(error) if must_stream || error.kind() != ErrorKind::Parse => {
                        return Err(error);
                    }
                    _ => {}
                }
            }
            let data = Dataset::read(paths, options)?;
            let warnings = data.report().warnings().iter().map(ToString::to_string).collect();
            Ok(TrainingTable { data, large: None, warnings, targets: self.targets.clone() })
        })
    }

    /// `None` if the table is not large.
    fn read_sample(
        &self,
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        ranks: &Ranks,
    ) -> Result<Option<TrainingTable>> {
        let limit = self.settings.memory_limit_bytes()?;
        let index = RowIndex::new(paths, options, ranks)?;
        let rows = index.rows();
        let first_row = index.batches(0..rows.min(1), options).next().transpose()?;
        let columns = first_row.map_or(0, |row| row.frame().columns().len());
        check_room(limit, rows, columns)?;
        if !is_large(rows, columns) {
            return Ok(None);
        }
        let mut source =
            TableSource::of_files(index, options, Shard::new(ranks.clone(), rows, limit));
        let (survey, warnings) = source.survey(&self.targets[0])?;
        // A separator at the end of each line may have passed for a column.
        if !is_large(rows, survey.width()) {
            return Ok(None);
        }
        let (large, data) = self.sample(source, &survey, |data| self.rounded_to_f32(data))?;
        Ok(Some(TrainingTable {
            data,
            large: Some(large),
            warnings,
            targets: self.targets.clone(),
        }))
    }

    /// Trains a pipeline on files that this trainer has [read](Self::read). It may have been given
    /// validation rows or a monitor since.
    ///
    /// # Errors
    /// As [`fit`](Self::fit); also if the disk has no room for what is paged.
    pub fn fit_table(&self, table: TrainingTable) -> Result<Pipeline> {
        let TrainingTable { data, large, targets, .. } = table;
        let Some(large) = large else { return self.fit_owned(data) };
        let fitted = if targets != self.targets || self.obstacle_to_streaming().is_some() {
            let message =
                "the table was read for another target or model; read it with this trainer";
            Err(Error::new(ErrorKind::Setting, message))
        } else {
            self.fit_rows(data, Some(&large))
        };
        large.source.shard().ranks.finish(fitted)
    }

    /// Trains on a table in memory that is cut into `parts`. Each rank of a
    /// [collective](Self::with_collective) gives its own, which follow those of the ranks before it.
    /// Boosting gives the pipeline that [`fit`](Self::fit) gives on the whole, however it was cut.
    ///
    /// # Errors
    /// As `fit`; also if two parts have different columns.
    pub fn fit_parts(&self, parts: &[DataFrame]) -> Result<Pipeline> {
        self.on_all_ranks(|ranks| {
            let limit = self.settings.memory_limit_bytes()?;
            let hold = |data| self.rounded_to_f32(data);
            let parts = Parts::new(parts, ranks)?;
            check_room(limit, parts.total_rows(), parts.width())?;
            if !self.streams_from_memory(parts.total_rows(), parts.width(), ranks) {
                return self.fit_rows(hold(parts.gather(ranks)?.into())?, None);
            }
            self.fit_source(TableSource::of_parts(parts, ranks, limit)?, hold)
        })
    }

    /// `hold` may change how the table keeps its cells, but not the features that they give.
    pub(super) fn fit_in_memory(
        &self,
        data: Dataset,
        ranks: &Ranks,
        hold: impl Fn(Dataset) -> Result<Dataset>,
    ) -> Result<Pipeline> {
        let limit = self.settings.memory_limit_bytes()?;
        let (rows, columns) = (data.rows(), data.frame().columns().len());
        ranks.check_alike("tables", || format!("{rows} {:?}", data.frame().names()))?;
        check_room(limit, rows, columns)?;
        if !self.streams_from_memory(rows, columns, ranks) || has_sparse_columns(data.frame()) {
            return self.fit_rows(hold(data)?, None);
        }
        let source = TableSource::in_memory(&{ data }, Shard::new(ranks.clone(), rows, limit));
        self.fit_source(source, hold)
    }

    fn streams_from_memory(&self, rows: usize, columns: usize, ranks: &Ranks) -> bool {
        let is_wanted = self.streams() == Streams::Always
            || self.settings.memory_limit().is_some()
            || ranks.size() > 1;
        is_large(rows, columns) && is_wanted && self.obstacle_to_streaming().is_none()
    }

    fn fit_source(
        &self,
        mut source: TableSource,
        hold: impl Fn(Dataset) -> Result<Dataset>,
    ) -> Result<Pipeline> {
        let (survey, _) = source.survey(&self.targets[0])?;
        let (large, sample) = self.sample(source, &survey, hold)?;
        self.fit_rows(sample, Some(&large))
    }

    fn sample(
        &self,
        source: TableSource,
        survey: &Survey,
        hold: impl Fn(Dataset) -> Result<Dataset>,
    ) -> Result<(LargeTable, Dataset)> {
        if self.settings.drop_missing_target() != Some(true) || survey.labelled_rows() == 0 {
            source.check_labelled(survey, &self.targets[0])?;
        }
        LargeTable::sample(source, survey, &self.targets[0], hold)
    }

    fn streams_by_default(&self, paths: &[impl AsRef<Path>]) -> bool {
        let Some(files) = regular_files(paths) else { return false };
        let bytes: u64 = files.iter().map(|(_, size)| size).sum();
        let is_tight = available_memory().is_some_and(|room| bytes > room / MAX_INFLATION);
        let is_quicker = bytes > MAX_HELD_FILE_BYTES && self.streams() == Streams::Always;
        (is_quicker || is_tight) && self.obstacle_to_streaming().is_none()
    }

    fn streams(&self) -> Streams {
        let family = self.families.entry(self.settings.model_or_default());
        family.map_or(Streams::Never, |family| family.info.streams)
    }

    /// What needs the whole table in one process's memory, if anything does.
    pub(super) fn obstacle_to_streaming(&self) -> Option<String> {
        if self.learner.is_some() {
            Some("your own Learner".into())
        } else if let Some(task) = self.settings.unsupervised_task() {
            Some(format!("the task {}", task.name()))
        } else if self.targets.len() > 1 {
            Some("a model of several targets".into())
        } else if self.settings.query().is_some() {
            Some("ranking".into())
        } else if self.settings.pca().is_some() {
            Some("pca".into())
        } else if self.start.is_some() {
            Some("start".into())
        } else if self.settings.preset() == Some(Preset::Best) {
            Some("the preset best".into())
        } else {
            let model = self.settings.model_or_default();
            (self.streams() == Streams::Never).then(|| format!("the model {}", model.name()))
        }
    }

    /// Fails if there is an `obstacle` to a memory limit or to ranks that were asked for.
    pub(crate) fn check_streaming(&self, obstacle: Option<&str>) -> Result<()> {
        let wish = match (self.settings.memory_limit(), &self.collective) {
            (Some(_), _) => "takes no memory_limit",
            (None, Some(_)) => "cannot be shared among ranks",
            (None, None) => return Ok(()),
        };
        let Some(obstacle) = obstacle else { return Ok(()) };
        let message = format!("{obstacle} needs the whole table in one process, and {wish}");
        Err(Error::new(ErrorKind::Setting, message))
    }
}
