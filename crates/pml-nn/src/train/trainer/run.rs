//! The epochs of a run.

use super::all_reduce::RankBatch;
use super::{Decision, Fitted, SpooledRows, Trainer};
use crate::shard::{Shard, shard_count};
use crate::table::Table;
use crate::train::update::Updater;
use crate::train::{Checkpoint, History};
use crate::{Network, Sequential, check};
use pml_model::internal::{Ranks, TimeLimit};
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Progress, Result, TrainingData};
use pml_tensor::Rng;
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::memory::check_memory;
use pml_tensor::internal::parallel::for_each_chunk;
use std::cell::OnceCell;
use std::sync::Arc;

/// The keys of the seed's streams; those of the first weights count up from 0.
const ORDER_STREAM: u64 = u64::MAX;
const STEP_STREAM: u64 = u64::MAX - 1;

pub(super) struct Run<'a> {
    trainer: &'a Trainer,
    model: &'a Sequential,
    /// Of spooled rows, a sample.
    training: Arc<Table>,
    ranks: Ranks,
    validation: Option<(Table, &'a TrainingData)>,
    network: Network,
    best_weights: Vec<f32>,
    updater: Updater,
    shards: Vec<Shard>,
    history: History,
    is_stopped: bool,
    identity: OnceCell<String>,
    time_limit: TimeLimit,
}

/// An epoch in progress.
struct Pass<'a> {
    epochs_since_best: &'a [usize],
    steps: usize,
    done: usize,
    /// Summed over so many `rows`.
    loss: f64,
    rows: usize,
    /// That of the last step.
    rate: f64,
}

/// A run at the end of an epoch, as a callback sees it.
pub struct Epoch<'a>(&'a Run<'a>);

impl Epoch<'_> {
    /// The epochs so far, including this one.
    pub fn history(&self) -> &History {
        &self.0.history
    }

    /// The network as it is now.
    pub fn network(&self) -> &Network {
        &self.0.network
    }

    /// A copy of the run's whole state. If an earlier callback has stopped the run, it stays stopped.
    pub fn checkpoint(&self) -> Checkpoint {
        let run = self.0;
        Checkpoint {
            run: run.identity().into(),
            weights: run.network.values.to_vec(),
            best_weights: run.best_weights.clone(),
            optimizer: run.updater.state(),
            history: run.history.clone(),
            is_stopped: run.is_stopped,
        }
    }
}

impl std::fmt::Debug for Epoch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Epoch").field("history", self.history()).finish_non_exhaustive()
    }
}

fn in_validation(error: Error) -> Error {
    error.context("in the validation rows")
}

/// Refuses a run whose gradients, optimizer state, activations and rows cannot fit in memory.
fn check_fits(trainer: &Trainer, model: &Sequential, network: &Network, rows: usize) -> Result<()> {
    let batch_rows = trainer.settings.batch_size.min(rows);
    let copies = shard_count(network, batch_rows)
        + model.optimizer.state_size()
        + usize::from(trainer.validation.is_some());
    let floats = (network.layout.len.saturating_mul(copies))
        .saturating_add(network.stack.activations().saturating_mul(batch_rows))
        .saturating_add(network.inputs().saturating_mul(rows));
    let what = format!("training this network in batches of {batch_rows} rows");
    check_memory(floats.saturating_mul(size_of::<f32>()) as u64, &what)
}

impl<'a> Run<'a> {
    pub(super) fn new(
        trainer: &'a Trainer,
        model: &'a Sequential,
        data: &TrainingData,
    ) -> Result<Self> {
        let settings = &trainer.settings;
        let network = model.build(settings.seed)?;
        check_fits(trainer, model, &network, data.rows())?;
        let updater = Updater::new(model, &network.layout)?;
        let training = model.table(&network, data)?;
        let validation =
            trainer.validation.as_ref().map(|data| Ok((model.table(&network, data)?, data)));
        let shards = shard_count(&network, settings.batch_size.min(data.rows()));
        Ok(Self {
            trainer,
            model,
            training: Arc::new(training),
            ranks: trainer
                .spool
                .as_ref()
                .map(|rows| rows.spool.ranks().clone())
                .unwrap_or_default(),
            validation: validation.transpose().map_err(in_validation)?,
            best_weights: trainer
                .validation
                .as_ref()
                .map_or(Vec::new(), |_| network.values.to_vec()),
            updater,
            shards: (0..shards).map(|_| Shard::new(&network)).collect(),
            network,
            history: History { metrics: settings.metrics.clone(), ..History::default() },
            is_stopped: false,
            identity: OnceCell::new(),
            time_limit: TimeLimit::start(trainer.time_limit),
        })
    }

    /// A hash of all that decides where the run ends. Only checkpoints pay for it.
    fn identity(&self) -> &str {
        self.identity.get_or_init(|| {
            let described = format!("{:?} {:?}", self.model, self.trainer.settings);
            let hash = self.training.hash(described.bytes().map(u64::from).fold(0, mix));
            let hash = self.trainer.spool.iter().map(|rows| rows.spool.hash()).fold(hash, mix);
            format!("{:016x}", self.validation.as_ref().map_or(hash, |(table, _)| table.hash(hash)))
        })
    }

    pub(super) fn restored(mut self, checkpoint: &Checkpoint) -> Result<Self> {
        let Checkpoint { run, weights, best_weights, optimizer, history, is_stopped } = checkpoint;
        if run != self.identity() {
            let message = "the checkpoint is of a run with other rows or settings; give the same ones, or start afresh";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        let fits = weights.len() == self.network.values.len()
            && best_weights.len() == self.best_weights.len()
            && [weights, best_weights]
                .iter()
                .all(|values| check::first_not_finite(values).is_none())
            && history.metrics == self.history.metrics
            && history.validation_loss.is_empty() == self.validation.is_none()
            && self.updater.restore(optimizer);
        if !fits {
            return Err(Error::new(ErrorKind::Model, "the checkpoint is damaged; start afresh"));
        }
        self.network.values.copy_from_slice(weights);
        self.best_weights.copy_from_slice(best_weights);
        (self.history, self.is_stopped) = (history.clone(), *is_stopped);
        Ok(self)
    }

    pub(super) fn finish(mut self) -> Result<Fitted> {
        let Trainer { settings, callbacks, monitor, .. } = self.trainer;
        let describe = || format!("{:?} {settings:?} {}", self.model, self.history.epochs());
        self.ranks.check_alike("settings or checkpoints", describe)?;
        while !self.is_stopped && self.history.epochs() < settings.epochs {
            let epoch = self.history.epochs();
            let epochs_since_best = self.history.epochs_since_best();
            if epochs_since_best
                .last()
                .zip(settings.patience)
                .is_some_and(|(&stale, most)| stale >= most)
            {
                break;
            }
            let (loss, rate) = self.train_epoch(&epochs_since_best)?;
            self.validate()?;
            self.history.training_loss.push(loss);
            self.history.learning_rates.push(rate);
            if self.history.best_epoch() == Some(epoch + 1) {
                self.best_weights.copy_from_slice(&self.network.values);
            }
            for callback in callbacks {
                self.is_stopped |= callback(&Epoch(&self))? == Decision::Stop;
            }
            self.is_stopped = self.ranks.any(self.is_stopped || self.time_limit.is_reached())?;
            let score = self.validation.as_ref().map(|_| self.history.watched(epoch));
            monitor.report(
                &Progress::new("training the network", epoch + 1, settings.epochs)
                    .with_score(score),
            )?;
        }
        if self.validation.is_some() {
            self.network.values.copy_from_slice(&self.best_weights);
        }
        Ok(Fitted { network: self.network, history: self.history })
    }

    /// Returns the mean loss and the last rate.
    fn train_epoch(&mut self, epochs_since_best: &[usize]) -> Result<(f64, f64)> {
        let settings = &self.trainer.settings;
        let rng = Rng::new(settings.seed).fork(ORDER_STREAM).fork(self.history.epochs() as u64);
        let mut pass = Pass { epochs_since_best, steps: 0, done: 0, loss: 0.0, rows: 0, rate: 0.0 };
        match &self.trainer.spool {
            Some(spooled) => self.train_on_spool(spooled, &rng, &mut pass)?,
            None => {
                let table = self.training.clone();
                pass.steps = table.rows().div_ceil(settings.batch_size);
                for batch in self.order(table.rows(), rng).chunks(settings.batch_size) {
                    self.train_batch(&table, batch, 1.0, &mut pass)?;
                    if self.time_limit.is_reached() {
                        break;
                    }
                }
            }
        }
        // No loss has seen the last update yet.
        let last = &self.training.values()[..self.network.inputs()];
        self.require_finite(&self.network.values)?;
        self.require_finite(&self.network.predict_all(last)?)?;
        Ok((pass.loss / pass.rows.max(1) as f64, pass.rate))
    }

    /// Shuffles the blocks, and then the rows within each window of them. All ranks take as many steps,
    /// so one with fewer rows has smaller batches.
    fn train_on_spool(&mut self, rows: &SpooledRows, rng: &Rng, pass: &mut Pass<'_>) -> Result<()> {
        let SpooledRows { spool, prepare } = rows;
        let rng = rng.fork(self.ranks.rank() as u64);
        let blocks = self.order(spool.blocks(), rng.clone());
        let window_rows = spool.max_rank_rows().div_ceil(spool.windows());
        let steps = window_rows.div_ceil(self.trainer.settings.batch_size);
        pass.steps = steps * spool.windows();
        for index in 0..spool.windows() {
            let mut table = self.training.clone();
            let mut order = Vec::new();
            let mut mean_weight = 1.0;
            if let Some(window) = spool.window(&blocks, index)? {
                order = self.order(window.rows(), rng.fork(index as u64));
                if let Some(weights) = window.weights() {
                    mean_weight = weights.iter().sum::<f64>() / weights.len() as f64;
                }
                table = Arc::new(self.model.table(&self.network, &prepare(window)?)?);
            }
            for step in 0..steps {
                let batch = &order[order.len() * step / steps..order.len() * (step + 1) / steps];
                self.train_batch(&table, batch, mean_weight, pass)?;
            }
        }
        Ok(())
    }

    fn order(&self, len: usize, mut rng: Rng) -> Vec<usize> {
        let mut order: Vec<usize> = (0..len).collect();
        if self.trainer.settings.shuffle {
            rng.shuffle(&mut order);
        }
        order
    }

    /// A weight of 1 in `table` stands for `mean_weight`.
    fn train_batch(
        &mut self,
        table: &Table,
        batch: &[usize],
        mean_weight: f64,
        pass: &mut Pass<'_>,
    ) -> Result<()> {
        let settings = &self.trainer.settings;
        let step = self.history.epochs() * pass.steps + pass.done;
        let progress = step as f64 / (settings.epochs as f64 * pass.steps as f64);
        pass.rate = settings.learning_rate
            * settings.schedule.factor(
                step,
                progress.max(self.time_limit.used()),
                pass.epochs_since_best,
            );
        pass.done += 1;

        let mut used = self.backpropagate(table, batch, step as u64)?;
        if self.ranks.size() > 1 {
            let weight = mean_weight * batch.len() as f64;
            RankBatch { ranks: &self.ranks, weight }.average(&mut self.shards, used)?;
            used = 1;
        }
        let shards = &self.shards[..used];
        let loss: f64 = shards.iter().map(|shard| shard.loss).sum();
        if !loss.is_finite() {
            return Err(self.diverged());
        }
        // The loss is that of all ranks, so each must count it alike.
        let rows = if self.ranks.size() > 1 { 1 } else { batch.len() };
        pass.loss += loss * rows as f64;
        pass.rows += rows;
        if used > 0 {
            let values = &mut self.network.values;
            self.updater.apply(self.model, values, shards, step as u64 + 1, pass.rate);
        }
        Ok(())
    }

    /// Leaves the gradients of `batch` in the first few shards, and returns their number.
    fn backpropagate(&mut self, table: &Table, batch: &[usize], step: u64) -> Result<usize> {
        let seed = mix(mix(self.trainer.settings.seed, STEP_STREAM), step);
        let shard_rows = batch.len().div_ceil(self.shards.len()).max(1);
        let shards = &mut self.shards[..batch.len().div_ceil(shard_rows)];
        let network = &self.network;
        let loss = &*self.model.loss;
        for_each_chunk(true, shards, 1, |index, shard| {
            let rows = &batch[index * shard_rows..batch.len().min((index + 1) * shard_rows)];
            shard[0].failure = shard[0]
                .run(network, loss, table, rows, batch.len(), mix(seed, index as u64))
                .err();
        });
        let failure = shards.iter_mut().find_map(|shard| shard.failure.take());
        failure.map_or(Ok(shards.len()), Err)
    }

    fn validate(&mut self) -> Result<()> {
        let Some((table, data)) = &self.validation else { return Ok(()) };
        let outputs = self.network.predict_all(table.values()).map_err(in_validation)?;
        let mut losses = vec![0.0; table.rows()];
        let mut gradients = vec![0.0; outputs.len()];
        self.model.loss.evaluate(&outputs, &table.targets, &mut losses, &mut gradients);
        self.require_finite(&losses).map_err(in_validation)?;
        let weighted = losses
            .iter()
            .enumerate()
            .map(|(row, &loss)| f64::from(loss) * f64::from(table.weight(row)));
        self.history.validation_loss.push(weighted.sum::<f64>() / table.rows() as f64);

        let mut predictions = Vec::new();
        if !self.history.metrics.is_empty() {
            let rows = outputs.chunks_exact(self.network.outputs());
            rows.for_each(|row| self.model.loss.predict(row, &mut predictions));
        }
        for metric in &self.history.metrics {
            let Some(score) = metric.score(data.target(), &predictions, data.weights())? else {
                let cause = match metric {
                    Metric::PoissonDeviance | Metric::GammaDeviance => "numbers outside its range",
                    _ => "a target of one value",
                };
                let message =
                    format!("the metric {metric} has no meaning for {cause}; choose another");
                return Err(in_validation(Error::new(ErrorKind::Data, message)));
            };
            self.history.scores.push(score);
        }
        if self.ranks.size() > 1 {
            // Processors round differently, and all ranks must stop at the same epoch.
            let own = (self.history.validation_loss.clone(), self.history.scores.clone());
            (self.history.validation_loss, self.history.scores) = self.ranks.gather(own)?.remove(0);
        }
        Ok(())
    }

    fn require_finite(&self, values: &[f32]) -> Result<()> {
        check::first_not_finite(values).map_or(Ok(()), |_| Err(self.diverged()))
    }

    fn diverged(&self) -> Error {
        let epoch = self.history.epochs() + 1;
        let rate = self.trainer.settings.learning_rate;
        let message = format!(
            "the loss is no longer finite in epoch {epoch}; lower the learning_rate of {rate:?}, or scale the features and the target"
        );
        Error::new(ErrorKind::Data, message)
    }
}
