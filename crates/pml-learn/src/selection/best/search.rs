//! Which family tries a candidate next, and which trials are kept.

use super::contender::{Contender, Entrant, Trial};
use crate::families::{Families, ModelKind};
use crate::selection::clock::Clock;
use crate::selection::run::Run;
use crate::selection::shared_folds::SharedFolds;
use crate::task::LabeledData;
use pml_model::{ErrorKind, Result};

/// Of each family, only this many of the best trials stay in memory.
const KEPT_TRIALS: usize = 10;
/// The share of a time budget that the search takes; the rest is for blending, or for the refit too.
const SEARCH_SHARE: f64 = 0.96;
const SEARCH_SHARE_BEFORE_REFIT: f64 = 0.65;
/// One candidate takes at most this share of a time budget, and this many times its family's share.
const CANDIDATE_SHARE: f64 = 0.4;
const FAMILY_SHARES_PER_CANDIDATE: f64 = 20.0;
/// A family that is alone, with no more candidates than this, has nothing to save time for.
const FEW_CANDIDATES: usize = 2;
/// A family joins only if the time left is this many times what the last one took to prepare its features.
const MIN_SET_UPS_LEFT: f64 = 8.0;
/// A fit that cannot stop by itself is given up this share of the budget after the search should end.
const GRACE_SHARE: f64 = 0.03;

/// A family in the search.
pub(super) struct Entry {
    pub(super) kind: ModelKind,
    share: f64,
    /// The share of a time budget that one of its candidates may take.
    candidate_share: f64,
    /// The candidates that it has left; with a time budget, they have no limit.
    left: usize,
    seconds: f64,
    pub(super) tried: usize,
    /// Made when its turn first comes.
    pub(super) contender: Option<Box<dyn Contender>>,
    /// With their losses, the best first.
    pub(super) trials: Vec<(f64, Trial)>,
}

pub(super) struct Search<'a, 'f> {
    pub(super) run: Run<'a>,
    pub(super) families: &'f Families,
    pub(super) table: &'f LabeledData,
    pub(super) folds: &'f SharedFolds<'a>,
    pub(super) clock: Clock,
}

impl Search<'_, '_> {
    /// Tries candidates of the `kinds` until they or the time run out. At least one is fitted.
    pub(super) fn run(
        &self,
        kinds: &[ModelKind],
        loss: impl Fn(&dyn Contender, &Trial) -> Result<f64>,
    ) -> Result<Vec<Entry>> {
        let mut entries = self.entries(kinds);
        let total = entries.iter().fold(0usize, |total, entry| total.saturating_add(entry.left));
        let end = self.end();
        let mut set_up_seconds = 0.0;
        let mut tried = 0;
        while tried == 0 || !self.clock.is_past(Some(end)) {
            // The family that is furthest behind its share of the time; without a budget, each in turn.
            let lead = |entry: &Entry| {
                if self.clock.budget().is_some() { entry.seconds / entry.share } else { 0.0 }
            };
            let open = entries.iter_mut().filter(|entry| entry.left > 0);
            let Some(entry) = open.min_by(|a, b| lead(a).total_cmp(&lead(b))) else { break };
            let began = self.clock.elapsed();
            if entry.contender.is_none() {
                if tried > 0
                    && self
                        .clock
                        .until(end)
                        .is_some_and(|left| left < MIN_SET_UPS_LEFT * set_up_seconds)
                {
                    entry.left = 0;
                    continue;
                }
                let Self { run, table, folds, .. } = *self;
                let entrant = Entrant { run, table, folds, may_decline: tried > 0 };
                match self.families.visit(entry.kind, entrant) {
                    Ok(contender) => entry.contender = contender,
                    // Trees take rows that others cannot, such as those with infinite values.
                    Err(error) if tried > 0 && error.kind() == ErrorKind::Data => {}
                    Err(error) => return Err(error),
                }
                set_up_seconds = self.clock.elapsed() - began;
            }
            let deadline = (tried > 0).then_some(end + GRACE_SHARE);
            let monitor = self.clock.monitor(self.run.monitor, [tried, total], deadline);
            let limit = self.clock.until(end).zip(self.clock.budget());
            let seconds =
                limit.map(|(left, budget)| left.min(entry.candidate_share * budget).max(1e-3));
            let best = entry.trials.first().map(|(_, trial)| trial.index);
            let trial = match entry
                .contender
                .as_mut()
                .map_or(Ok(None), |own| own.try_next(best, seconds, &monitor))
            {
                Err(error)
                    if error.kind() == ErrorKind::Cancelled && self.clock.is_past(deadline) =>
                {
                    break;
                }
                trial => trial?,
            };
            entry.seconds += self.clock.elapsed() - began;
            let Some((contender, trial)) = entry.contender.as_deref().zip(trial) else {
                entry.left = 0;
                continue;
            };
            entry.keep(loss(contender, &trial)?, trial);
            tried += 1;
        }
        Ok(entries)
    }

    /// The share of a time budget at which it ends.
    pub(super) fn end(&self) -> f64 {
        if self.folds.refits { SEARCH_SHARE_BEFORE_REFIT } else { SEARCH_SHARE }
    }

    fn entries(&self, kinds: &[ModelKind]) -> Vec<Entry> {
        let families = kinds.iter().filter_map(|&kind| self.families.entry(kind));
        let entries = families.map(|family| Entry {
            kind: family.kind,
            share: family.info.search_share,
            candidate_share: match kinds {
                [_] if family.info.search_candidates <= FEW_CANDIDATES => 1.0,
                [_] => CANDIDATE_SHARE,
                _ => CANDIDATE_SHARE.min(FAMILY_SHARES_PER_CANDIDATE * family.info.search_share),
            },
            left: if self.clock.budget().is_some() {
                usize::MAX
            } else {
                family.info.search_candidates.max(1)
            },
            seconds: 0.0,
            tried: 0,
            contender: None,
            trials: Vec::new(),
        });
        entries.collect()
    }
}

impl Entry {
    fn keep(&mut self, loss: f64, trial: Trial) {
        self.left -= 1;
        self.tried += 1;
        let place = self.trials.partition_point(|(other, _)| other.total_cmp(&loss).is_le());
        self.trials.insert(place, (loss, trial));
        self.trials.truncate(KEPT_TRIALS);
    }
}
