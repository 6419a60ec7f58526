//! The same trees on any number of ranks, in memory and paged.

use pml_gbdt::internal::{StreamedBinning, fit_binned};
use pml_gbdt::{
    Control, ErrorKind, Forest, GbdtSettings, GbdtTrainer, Monitor, RegressionObjective, Result,
    Samples, Target, TrainingData,
};
use pml_model::internal::{Batch, Ranks, RowUse, Shard, ThreadRank};
use pml_model::{Collective, Reduction};
use pml_tensor::Rng;
use std::sync::Arc;

/// Four chunks, the last of them short.
const ROWS: usize = 52_000;
const FEATURES: usize = 5;

struct Case {
    data: TrainingData,
    trainer: GbdtTrainer,
    settings: GbdtSettings,
    holds_out: bool,
    /// Any past the data's own are unused.
    total_rows: usize,
}

impl Case {
    /// The first feature is the row's number, so that whole nodes lie on one rank.
    fn new(classes: usize, has_heavy_rows: bool, settings: GbdtSettings) -> Self {
        let mut rng = Rng::new(1);
        let cell = |at: usize| match at % FEATURES {
            0 => (at / FEATURES) as f64 / ROWS as f64,
            1 => rng.below(7) as f64,
            2 if rng.below(10) == 0 => f64::NAN,
            _ => rng.normal(),
        };
        let cells: Vec<f64> = (0..ROWS * FEATURES).map(cell).collect();
        let signal = |row: &[f64]| 3.0 * row[0] + row[1] % 3.0 + row[3] * row[4] + rng.normal();
        let mut targets: Vec<f64> = cells.chunks(FEATURES).map(signal).collect();
        if has_heavy_rows {
            for (target, size) in targets.iter_mut().step_by(3000).zip([1e9, -1e9].iter().cycle()) {
                *target = *size;
            }
        }
        let class = |target: &f64| (target.abs() as usize % classes) as u32;
        let target = match classes {
            0 => Target::numbers(targets),
            _ => Target::classes(&Vec::from_iter(targets.iter().map(class)), classes),
        };
        let samples = Samples::from_rows(&cells, FEATURES).unwrap();
        let samples = samples.with_category_counts(vec![0, 7, 0, 0, 0]).unwrap();
        let data = TrainingData::new(samples, target.unwrap()).unwrap();
        let settings = settings.with_rounds(4);
        let trainer = GbdtTrainer::new(settings.clone());
        Self { data, trainer, settings, holds_out: false, total_rows: ROWS }
    }

    fn weighted(mut self) -> Self {
        let weights = (0..ROWS).map(|row| if row < 20_000 { 0.0 } else { 0.1 + (row % 9) as f64 });
        self.data = self.data.with_weights(weights.collect()).unwrap();
        self
    }

    fn fit(&self, trainer: &GbdtTrainer, ranks: &Ranks, limit: Option<u64>) -> Result<Forest> {
        let shard = Shard { total_rows: self.total_rows, ..Shard::new(ranks.clone(), ROWS, limit) };
        self.fit_shard(trainer, &shard)
    }

    fn fit_shard(&self, trainer: &GbdtTrainer, shard: &Shard) -> Result<Forest> {
        let mut binning = StreamedBinning::new(&self.data, shard, &self.settings)?;
        for rows in Vec::from_iter(shard.rows.clone()).chunks(7001) {
            let pick = |values: &[f64]| rows.iter().map(|&row| values[row]).collect();
            let row_use = |&row: &usize| match row % 5 {
                0 if self.holds_out => RowUse::Validation,
                _ => RowUse::Training,
            };
            binning.push(&Batch {
                first_row: rows[0],
                samples: self.data.samples().take(rows)?,
                targets: pick(self.data.target().values()),
                weights: self.data.weights().map(pick),
                margins: None,
                uses: rows.iter().map(row_use).collect(),
            });
        }
        let validation = self.holds_out.then(|| self.data.take(&[20_000, 20_005])).transpose()?;
        fit_binned(trainer, &binning.finish(validation.as_ref())?)
    }

    fn on_ranks(&self, size: usize, limit: Option<u64>) -> Vec<Forest> {
        ThreadRank::run(size, |rank| {
            self.fit(&self.trainer, &Ranks::new(Some(rank)), limit).unwrap()
        })
    }

    fn outcome(&self, forest: &Forest) -> (Vec<f64>, String) {
        let scores = forest.raw_scores(self.data.samples()).unwrap().to_vec().unwrap();
        (scores, format!("{:?}", forest.history()))
    }
}

#[test]
fn ranks_and_paging_change_no_bit() {
    let plain = GbdtSettings::new;
    let sampled = || plain().with_row_sample(0.7).with_node_column_sample(0.6);
    let cases = [
        Case::new(0, false, plain()),
        Case { holds_out: true, ..Case::new(2, false, sampled().with_leaves(300)).weighted() },
        Case::new(0, true, sampled()),
        Case::new(0, true, plain().with_symmetric(true)),
        Case::new(3, false, plain()).weighted(),
        Case { holds_out: true, ..Case::new(4, false, plain().with_vector_leaves(true)) },
        Case::new(0, false, plain().with_leaves(3).with_objective(RegressionObjective::Absolute)),
        Case { total_rows: 1 << 31, ..Case::new(0, true, plain()) },
    ];
    // A limit of one byte pages everything, where paging is possible. Five ranks leave one empty.
    for (at, case) in cases.iter().enumerate() {
        let expected = case.outcome(&case.on_ranks(1, None)[0]);
        assert!(expected.0.iter().any(|&score| score != expected.0[0]));
        for (size, limit) in [(1, Some(1)), (2, None), (3, Some(1)), (5, None)] {
            for forest in case.on_ranks(size, limit) {
                assert!(case.outcome(&forest) == expected, "case {at}, {size} ranks, {limit:?}");
            }
        }
    }
}

#[test]
fn batches_give_the_trees_of_the_whole_table() {
    let case = Case::new(2, false, GbdtSettings::new().with_row_sample(0.5)).weighted();
    let whole = case.trainer.fit(&case.data).unwrap();
    assert!(case.outcome(&whole) == case.outcome(&case.on_ranks(2, None)[1]));
}

/// Stands for this many ranks that all hold the same rows.
struct Clones(usize);

impl Collective for Clones {
    fn rank(&self) -> usize {
        0
    }

    fn size(&self) -> usize {
        self.0
    }

    fn all_reduce(&self, values: &mut [i64], reduction: Reduction) -> Result<()> {
        if reduction == Reduction::Sum {
            values.iter_mut().for_each(|value| *value = value.checked_mul(self.0 as i64).unwrap());
        }
        Ok(())
    }

    fn all_gather(&self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        Ok(vec![bytes.into()])
    }
}

#[test]
fn over_two_to_the_36_rows_give_the_fit_of_their_distinct_ones() {
    let on_clones = |case: &Case, clones: usize, rows| {
        let ranks = Ranks::new(Some(Arc::new(Clones(clones))));
        let shard = Shard { ranks, rows, total_rows: ROWS * clones, memory_limit: None };
        case.fit_shard(&case.trainer, &shard)
    };
    let unpenalised = || GbdtSettings::new().with_l2(0.0).with_learning_rate(0.5);
    for settings in [unpenalised(), unpenalised().with_symmetric(true)] {
        let case = Case::new(0, false, settings);
        let rmse = |forest: &Forest| {
            let errors = case.outcome(forest).0.into_iter().zip(case.data.target().values());
            let squares: f64 = errors.map(|(score, target)| (score - target).powi(2)).sum();
            (squares / ROWS as f64).sqrt()
        };
        let expected = rmse(&case.trainer.fit(&case.data).unwrap());
        let found = rmse(&on_clones(&case, 1 << 21, 0..ROWS).unwrap());
        let targets = case.data.target().values();
        let mean = targets.iter().sum::<f64>() / ROWS as f64;
        let variance = targets.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / ROWS as f64;
        assert!(found < 0.9 * variance.sqrt(), "{found} {variance}");
        // Coarser sums break near ties another way.
        assert!((found / expected - 1.0).abs() < 0.03, "{found} {expected}");
    }

    let case = Case::new(0, false, GbdtSettings::new());
    let refusal = |clones, rows| on_clones(&case, clones, rows).unwrap_err().to_string();
    assert!(refusal(1 << 23, 0..ROWS).contains("up to 274877906944 rows"));
    assert!(refusal(1 << 21, 0..1 << 32).contains("need 26 ranks or more"));
}

#[test]
fn held_out_rows_are_scored_and_not_learnt_from() {
    let case = Case { holds_out: true, ..Case::new(0, false, GbdtSettings::new()) };
    let forest = &case.on_ranks(2, None)[0];
    let errors = case.outcome(forest).0.into_iter().zip(case.data.target().values()).step_by(5);
    let squares: f64 = errors.map(|(score, target)| (score - target).powi(2)).sum();
    let rmse = (squares / (ROWS / 5) as f64).sqrt();
    assert!((forest.history().best_score().unwrap() - rmse).abs() < 1e-9);

    let mut weights = vec![1.0; ROWS];
    weights.iter_mut().step_by(5).for_each(|weight| *weight = 0.0);
    let without = case.trainer.fit(&case.data.clone().with_weights(weights).unwrap()).unwrap();
    // The starting scores differ a little, since the sample's includes the held-out rows.
    let pairs = case.outcome(forest).0.into_iter().zip(case.outcome(&without).0);
    assert!(pairs.map(|(ours, theirs)| (ours - theirs).abs()).sum::<f64>() < 0.02 * ROWS as f64);
}

#[test]
fn one_rank_that_fails_differs_or_vanishes_stops_all() {
    let case = Case::new(0, false, GbdtSettings::new());
    let errors = |of_last: &GbdtTrainer, is_heard: bool| {
        ThreadRank::run(3, |rank| {
            let ranks = Ranks::new(Some(rank));
            let trainer = if ranks.rank() == 2 { of_last } else { &case.trainer };
            let fitted = case.fit(trainer, &ranks, None);
            if is_heard { ranks.finish(fitted) } else { fitted }.unwrap_err()
        })
    };
    let cancelling = case.trainer.clone().with_monitor(Monitor::new(|_| Control::Cancel));
    assert!(errors(&cancelling, true).iter().all(|error| error.kind() == ErrorKind::Cancelled));
    assert_eq!(errors(&cancelling, false)[0].message(), "a rank is gone");
    let other = GbdtTrainer::new(case.settings.clone().with_l2(9.0));
    for error in errors(&other, true) {
        assert!(error.message().starts_with("ranks 0 and 2 have different settings"), "{error}");
    }
}
