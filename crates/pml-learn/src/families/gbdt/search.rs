//! The boosters of the preset `best`: those of `auto` with smaller steps, bolder ones, and then random
//! neighbours of these.

use super::portfolio::{self, Booster, Trees};
use crate::families::family::FitRequest;
use crate::families::sampling::{log_uniform, one_of};
use pml_gbdt::{GbdtSettings, Metric, RegressionObjective};
use pml_model::OutputKind;
use pml_tensor::Rng;

/// The learning rate over that of `auto`.
const PACE: f64 = 0.5;
/// A target is skewed if its mean is this many times its median.
const SKEWED_RATIO: f64 = 1.1;
/// A table with so many rows bears large trees, and a search that goes on from its best settings. On a
/// smaller one, that would follow the noise of the folds.
const MANY_ROWS: usize = 10_000;

pub(super) struct Search {
    given: GbdtSettings,
    first: Vec<Booster>,
    rows: usize,
    /// Whether a log link is worth trying, as for prices and counts.
    is_skewed: bool,
}

impl Search {
    pub(super) fn new(given: &GbdtSettings, request: &FitRequest<'_>, may_link: bool) -> Self {
        let target = request.training.target();
        let mut values = target.values().to_vec();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let middle = values.len() / 2;
        let median = *values.select_nth_unstable_by(middle, f64::total_cmp).1;
        let is_skewed = may_link
            && target.output_kind() == OutputKind::Number
            && values.iter().all(|&value| value >= 0.0)
            && mean > SKEWED_RATIO * median;
        let mut first = portfolio::auto(given, request).candidates;
        if first.len() > 2 {
            let bold = bold_boosters(given, &first, values.len());
            first.splice(3..3, bold);
        }
        Self { given: given.clone(), first, rows: values.len(), is_skewed }
    }

    /// After one of each kind, every other is of the kind of the `best` so far.
    pub(super) fn booster(&self, index: usize, best: Option<&Booster>, seed: u64) -> Booster {
        let kinds = self.first.len();
        let later = index.checked_sub(kinds);
        let best = best.filter(|_| later.is_some_and(|later| later % 2 == 0));
        let in_turn = &self.first[later.map_or(index, |later| later / 2 % kinds)];
        let of_its_kind = best.and_then(|best| self.first.iter().find(|own| own.kind == best.kind));
        let Booster { kind, settings } = of_its_kind.unwrap_or(in_turn);
        let centre = best.filter(|_| self.rows >= MANY_ROWS).map_or(settings, |own| &own.settings);
        let rate = (settings.learning_rate_or_default() * PACE * 1000.0).round() / 1000.0;
        let patient = GbdtSettings::new()
            .with_learning_rate(rate)
            .with_rounds(portfolio::MAX_ROUNDS)
            .with_patience(60)
            .with_min_improvement(0.0001);
        let mut rng = Rng::new(seed).fork(index as u64);
        let drawn = later.map_or_else(GbdtSettings::new, |_| self.draw(centre, &mut rng));
        let settings = self.given.or(&drawn).or(&patient).or(settings).with_seed(rng.next_u64());
        Booster { kind: *kind, settings }
    }

    /// A random neighbour of `base`.
    fn draw(&self, base: &GbdtSettings, rng: &mut Rng) -> GbdtSettings {
        let most_leaf_rows = (self.rows as f64 / 50.0).clamp(2.0, 100.0);
        let leaf_rows = base.min_leaf_rows().unwrap_or(1) as f64 * log_uniform(rng, 0.25, 4.0);
        let columns = base.node_column_sample_or_default() * 100.0 * log_uniform(rng, 0.5, 2.0);
        let mut drawn = GbdtSettings::new()
            .with_l2(base.l2_or_default() * log_uniform(rng, 0.15, 4.0))
            .with_min_leaf_rows(leaf_rows.clamp(1.0, most_leaf_rows) as usize)
            .with_row_sample(one_of(rng, &[base.row_sample_or_default(), 0.6, 1.0]))
            .with_node_column_sample(columns.round().clamp(15.0, 100.0) / 100.0)
            .with_one_hot_categories(one_of(rng, &[4, 32, 32]));
        if portfolio::single_booster_setting(&self.given).is_none() {
            let leaves = base.leaves_or_default() as f64 * log_uniform(rng, 0.4, 2.5);
            drawn = match base.symmetric_or_default() {
                true => drawn.with_max_depth(3 + rng.below(6)),
                false => drawn.with_leaves(leaves.clamp(3.0, 1000.0) as usize),
            };
        }
        if self.is_skewed && rng.below(2) == 0 {
            let objective =
                one_of(rng, &[RegressionObjective::Poisson, RegressionObjective::Tweedie]);
            drawn = drawn.with_objective(objective).with_metric(Metric::Rmse);
        }
        drawn
    }
}

/// Variants of the boosters of `auto`, with less regularisation than it affords.
fn bold_boosters(given: &GbdtSettings, auto: &[Booster], rows: usize) -> Vec<Booster> {
    let bold = GbdtSettings::new().with_l2(0.3).with_min_leaf_rows(2);
    let all_columns = bold.clone().with_node_column_sample(1.0);
    let light = bold.clone().with_leaves(12).with_l2(0.1).with_row_sample(1.0);
    let mut variants = vec![
        (Trees::UnsampledRandom, Trees::DeepRandom, all_columns.clone().with_row_sample(1.0)),
        (Trees::ColumnSampled, Trees::LeafWise, all_columns.with_column_sample(0.5)),
        (Trees::LightlyRegularised, Trees::LeafWise, light.with_node_column_sample(0.6)),
    ];
    if rows >= MANY_ROWS {
        let large = bold.with_leaves((rows / 150).min(255)).with_l2(1.0);
        variants.push((Trees::Large, Trees::LeafWise, large));
    }
    let booster = |(kind, base, own): (Trees, Trees, GbdtSettings)| {
        let base = auto.iter().find(|booster| booster.kind == base)?;
        Some(Booster { kind, settings: given.or(&own).or(&base.settings) })
    };
    variants.into_iter().filter_map(booster).collect()
}
