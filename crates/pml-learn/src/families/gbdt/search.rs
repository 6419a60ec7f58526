//! The boosters of the preset `best`: those of `auto` with smaller steps, and then random ones.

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
const MIN_ROWS_FOR_BOLD_BOOSTERS: usize = 10_000;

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
        if first.len() > 2 && values.len() >= MIN_ROWS_FOR_BOLD_BOOSTERS {
            let leaf_wise = first.iter().find(|own| own.kind == Trees::LeafWise);
            let bold = leaf_wise.map(|own| bold_boosters(given, &own.settings, values.len()));
            first.splice(3..3, bold.into_iter().flatten());
        }
        Self { given: given.clone(), first, rows: values.len(), is_skewed }
    }

    /// After one of each kind, every other is of the kind of the `best` so far.
    pub(super) fn booster(&self, index: usize, best: Option<&Booster>, seed: u64) -> Booster {
        let kinds = self.first.len();
        let best = best.and_then(|best| self.first.iter().find(|own| own.kind == best.kind));
        let Booster { kind, settings } = match index.checked_sub(kinds) {
            None => &self.first[index],
            Some(later) => {
                best.filter(|_| later % 2 == 0).unwrap_or(&self.first[later / 2 % kinds])
            }
        };
        let rate = (settings.learning_rate_or_default() * PACE * 1000.0).round() / 1000.0;
        let patient = GbdtSettings::new()
            .with_learning_rate(rate)
            .with_rounds(portfolio::MAX_ROUNDS)
            .with_patience(60)
            .with_min_improvement(0.0001);
        let mut rng = Rng::new(seed).fork(index as u64);
        let drawn = if index < kinds { GbdtSettings::new() } else { self.draw(settings, &mut rng) };
        let settings = self.given.or(&drawn).or(&patient).or(settings).with_seed(rng.next_u64());
        Booster { kind: *kind, settings }
    }

    /// A random neighbour of `base`.
    fn draw(&self, base: &GbdtSettings, rng: &mut Rng) -> GbdtSettings {
        let most_leaf_rows = (self.rows as f64 / 50.0).clamp(2.0, 60.0);
        let mut drawn = GbdtSettings::new()
            .with_l2(base.l2_or_default() * log_uniform(rng, 0.1, 10.0))
            .with_min_leaf_rows(log_uniform(rng, 1.0, most_leaf_rows) as usize)
            .with_row_sample(one_of(rng, &[0.5, 0.7, 0.9]))
            .with_node_column_sample(log_uniform(rng, 0.15, 1.0))
            .with_one_hot_categories(one_of(rng, &[4, 32]));
        if portfolio::single_booster_setting(&self.given).is_none() {
            drawn = match base.symmetric_or_default() {
                true => drawn.with_max_depth(3 + rng.below(6)),
                false => drawn.with_leaves(
                    (base.leaves_or_default() as f64 * log_uniform(rng, 0.4, 4.0)) as usize,
                ),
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

/// Variants of `leaf_wise` with less regularisation than `auto` affords, which many rows can bear.
fn bold_boosters(given: &GbdtSettings, leaf_wise: &GbdtSettings, rows: usize) -> [Booster; 2] {
    let large = GbdtSettings::new().with_leaves((rows / 150).min(255)).with_l2(1.0);
    let light = GbdtSettings::new().with_leaves(16).with_l2(0.1).with_row_sample(1.0);
    [(Trees::Large, large), (Trees::LightlyRegularised, light)].map(|(kind, own)| Booster {
        kind,
        settings: given.or(&own.with_min_leaf_rows(3)).or(leaf_wise),
    })
}
