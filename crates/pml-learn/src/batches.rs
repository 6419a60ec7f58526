//! Scoring files of any size, a batch at a time.

use crate::Pipeline;
use crate::models::are_approximate;
use pml_frame::internal::RowIndex;
use pml_frame::{Batches, Column, DataFrame, Dataset, ReadOptions, Tolerated};
use pml_model::internal::Ranks;
use pml_model::{Collective, Result};
use std::path::Path;
use std::sync::Arc;

/// Results are made for about this many cells at a time, however many classes and features.
const RESULT_CELLS: usize = 1 << 21;
const APPROXIMATE: &str =
    "the contributions of this kind of model are approximate; they still add up to its score";

pub(crate) fn caveat_of(pipeline: &Pipeline) -> Option<&'static str> {
    are_approximate(pipeline.estimator()).then_some(APPROXIMATE)
}

/// What is given for each row.
#[derive(Clone, Copy, Debug)]
enum Results {
    Predictions,
    Contributions,
    Reasons { top: usize },
}

/// The results for the rows of some files, in order, in memory that does not grow with them.
///
/// Each frame starts with the columns of [`ReadOptions::with_keep`]. One that shares a result's
/// name gets `_input` added. There is at least one frame, which may be empty.
#[derive(Debug)]
pub struct ScoredBatches {
    pipeline: Pipeline,
    results: Results,
    batches: Batches,
    /// The rows of the last batch that are still to be scored.
    pending: Option<Dataset>,
    max_rows: usize,
    tolerated: Vec<Tolerated>,
    /// What holds for all its results.
    caveat: Option<&'static str>,
}

impl Pipeline {
    /// [Predicts](Self::predict) the rows of files, folders or patterns.
    ///
    /// # Errors
    /// If a path or an option is bad. Faults in the rows come from the iterator.
    pub fn predict_batches(
        &self,
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<ScoredBatches> {
        ScoredBatches::open(self, paths, options, Results::Predictions)
    }

    /// The same for this rank's share of the rows. The ranks of `collective` must all call it, and
    /// their shares follow each other. They need no further exchange.
    ///
    /// # Errors
    /// As [`predict_batches`](Self::predict_batches); also on a pipe, or if another rank fails.
    pub fn predict_share(
        &self,
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        collective: Arc<dyn Collective>,
    ) -> Result<ScoredBatches> {
        let ranks = Ranks::new(Some(collective));
        let options = self.read_options(options);
        let index = ranks.finish(RowIndex::new(paths, &options, &ranks))?;
        let start = |rank: usize| index.rows() * rank / ranks.size();
        let batches = index.batches(start(ranks.rank())..start(ranks.rank() + 1), &options);
        Ok(ScoredBatches::over(self, batches, Results::Predictions))
    }

    /// [Explains](Self::explain) the rows of files, folders or patterns.
    ///
    /// # Errors
    /// If a path or an option is bad. Faults in the rows come from the iterator.
    pub fn explain_batches(
        &self,
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<ScoredBatches> {
        ScoredBatches::open(self, paths, options, Results::Contributions)
    }

    /// The `top` [reasons](Self::reasons) for the rows of files, folders or patterns.
    ///
    /// # Errors
    /// If a path or an option is bad. Faults in the rows come from the iterator.
    pub fn reason_batches(
        &self,
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        top: usize,
    ) -> Result<ScoredBatches> {
        ScoredBatches::open(self, paths, options, Results::Reasons { top })
    }
}

fn side_by_side(kept: &DataFrame, results: &DataFrame) -> Result<DataFrame> {
    let taken = results.names();
    let rename = |column: &Column| match taken.contains(&column.name()) {
        true => column.clone().with_name(format!("{}_input", column.name())),
        false => column.clone(),
    };
    DataFrame::new(
        kept.columns().iter().map(rename).chain(results.columns().iter().cloned()).collect(),
    )
}

impl ScoredBatches {
    fn open(
        pipeline: &Pipeline,
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        results: Results,
    ) -> Result<Self> {
        Ok(Self::over(pipeline, Batches::open(paths, &pipeline.read_options(options))?, results))
    }

    fn over(pipeline: &Pipeline, batches: Batches, results: Results) -> Self {
        let is_explained = !matches!(results, Results::Predictions);
        let cells_per_output =
            if is_explained { pipeline.preprocessor().features().len() + 1 } else { 1 };
        Self {
            pipeline: pipeline.clone(),
            results,
            batches,
            pending: None,
            max_rows: (RESULT_CELLS / (pipeline.output_kind().width() * cells_per_output)).max(1),
            tolerated: Vec::new(),
            caveat: caveat_of(pipeline).filter(|_| is_explained),
        }
    }

    fn score(&mut self, rows: &Dataset) -> Result<DataFrame> {
        let explained = match self.results {
            Results::Predictions => {
                let predictions = self.pipeline.predict(rows)?;
                Tolerated::accumulate(&mut self.tolerated, predictions.tolerated());
                return side_by_side(rows.kept(), &predictions.to_frame()?);
            }
            Results::Contributions => self.pipeline.explain(rows)?,
            Results::Reasons { top } => self.pipeline.reasons(rows, top)?,
        };
        Tolerated::accumulate(
            &mut self.tolerated,
            self.pipeline.preprocessor().transform(rows)?.tolerated(),
        );
        let repeats = explained.rows() / rows.rows().max(1);
        let sources: Vec<usize> = (0..explained.rows()).map(|row| row / repeats).collect();
        side_by_side(&rows.kept().take(&sources)?, &explained)
    }

    /// The warnings so far: those of reading, then those of cells unlike training's.
    pub fn warnings(&self) -> Vec<String> {
        let of_reading = self.batches.report().warnings().iter().map(ToString::to_string);
        let of_cells = self.tolerated.iter().map(ToString::to_string);
        self.caveat.map(String::from).into_iter().chain(of_reading).chain(of_cells).collect()
    }
}

impl Iterator for ScoredBatches {
    type Item = Result<DataFrame>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = match self.pending.take().map(Ok).or_else(|| self.batches.next())? {
            Ok(batch) => batch,
            Err(error) => return Some(Err(error)),
        };
        if batch.rows() > self.max_rows {
            self.pending = Some(batch.slice(self.max_rows..batch.rows()));
        }
        Some(self.score(&batch.slice(0..self.max_rows)))
    }
}
