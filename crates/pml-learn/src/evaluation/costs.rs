//! What a classifier's decisions cost, and the threshold at which they cost the least.

use pml_model::internal::Tie;
use pml_model::{Error, ErrorKind, Result};
use std::str::FromStr;

/// The cost of each outcome for one row of two classes. A gain is a negative cost.
///
/// ```
/// use pml::Costs;
///
/// assert_eq!("fp=1,fn=5".parse::<Costs>()?, Costs::new(1.0, 5.0)?);
/// let campaign: Costs = "fp=2,tp=-38,fn=0".parse()?;
/// # Ok::<(), pml::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Costs {
    false_positive: f64,
    false_negative: f64,
    true_positive: f64,
    true_negative: f64,
}

impl Costs {
    /// Right decisions cost nothing. To give them a cost, parse text such as `fp=2,fn=0,tp=-38,tn=0`.
    ///
    /// # Errors
    /// If a cost is negative or not finite, or both are 0.
    pub fn new(false_positive: f64, false_negative: f64) -> Result<Self> {
        Self { false_positive, false_negative, true_positive: 0.0, true_negative: 0.0 }.checked()
    }

    fn checked(self) -> Result<Self> {
        let extra =
            [self.false_positive - self.true_negative, self.false_negative - self.true_positive];
        if extra.iter().all(|cost| (0.0..1e100).contains(cost)) && extra != [0.0; 2] {
            return Ok(self);
        }
        let message = "costs must be finite, and a mistake must cost more than a right decision";
        Err(Error::new(ErrorKind::Setting, message))
    }

    /// The total cost if no row of `ranking` is predicted positive, and then as each tie joins them.
    pub(crate) fn along(self, ranking: &[Tie]) -> impl Iterator<Item = f64> {
        let hits: f64 = ranking.iter().map(|tie| tie.hits).sum();
        let misses: f64 = ranking.iter().map(|tie| tie.misses).sum();
        let taken = ranking.iter().scan((0.0, 0.0), |taken, tie| {
            *taken = (taken.0 + tie.hits, taken.1 + tie.misses);
            Some(*taken)
        });
        [(0.0, 0.0)].into_iter().chain(taken).map(move |(found, false_alarms)| {
            found * self.true_positive
                + false_alarms * self.false_positive
                + (hits - found) * self.false_negative
                + (misses - false_alarms) * self.true_negative
        })
    }

    /// The total cost of predicting the positive class from `threshold` on.
    pub(crate) fn at(self, ranking: &[Tie], threshold: f64) -> f64 {
        let taken = ranking.partition_point(|tie| tie.probability >= threshold);
        self.along(ranking).nth(taken).unwrap_or(f64::NAN)
    }

    /// The threshold with the least total cost, and that cost. Of equally good ones, the highest.
    pub(crate) fn best(self, ranking: &[Tie]) -> Option<(f64, f64)> {
        let highest = 1_f64.next_down();
        let gaps = self.along(ranking).enumerate().filter_map(|(taken, cost)| {
            let above =
                taken.checked_sub(1).map_or(highest, |at| ranking[at].probability.min(highest));
            let below = ranking.get(taken).map_or(0.0, |tie| tie.probability);
            (below < above).then_some((below, above, cost))
        });
        let (below, above, cost) = gaps.min_by(|a, b| a.2.total_cmp(&b.2))?;
        Some((short_decimal(below, above), cost))
    }
}

/// A number above `below` and up to `above` with few digits, so that it can be typed as it is shown.
fn short_decimal(below: f64, above: f64) -> f64 {
    let middle = below.midpoint(above);
    let rounded = (0..17).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
    rounded.into_iter().find(|&number| below < number && number <= above).unwrap_or(above)
}

impl FromStr for Costs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refused = || {
            Error::setting(
                "cost",
                format!("{text:?}"),
                "like fp=1,fn=5, with tp and tn if they cost too",
            )
        };
        let mut given = [None; 4];
        for part in text.split(',') {
            let (name, cost) = part.split_once('=').ok_or_else(refused)?;
            let is_named = |known: &&str| known.eq_ignore_ascii_case(name.trim());
            let at = ["fp", "fn", "tp", "tn"].iter().position(is_named).ok_or_else(refused)?;
            if given[at].replace(cost.trim().parse::<f64>().map_err(|_| refused())?).is_some() {
                return Err(refused());
            }
        }
        let [Some(false_positive), Some(false_negative), true_positive, true_negative] = given
        else {
            return Err(refused());
        };
        let [true_positive, true_negative] =
            [true_positive, true_negative].map(Option::unwrap_or_default);
        Self { false_positive, false_negative, true_positive, true_negative }.checked()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_threshold_is_short_and_costs_what_it_says() {
        let ranking = [(0.9, 1.0, 0.0), (0.62, 0.0, 2.0), (0.347, 1.0, 0.0), (0.341, 0.0, 4.0)]
            .map(|(probability, hits, misses)| Tie { probability, hits, misses });
        let costs = Costs::new(1.0, 5.0).unwrap();
        assert!(costs.along(&ranking).eq([10.0, 5.0, 7.0, 2.0, 6.0]));
        assert_eq!(costs.best(&ranking), Some((0.344, 2.0)));
        assert_eq!((costs.at(&ranking, 0.344), costs.at(&ranking, 0.62)), (2.0, 7.0));
        assert_eq!(Costs::new(5.0, 1.0).unwrap().best(&ranking), Some((0.8, 1.0)));
    }

    #[test]
    fn costs_that_make_no_sense_are_refused() {
        for text in [
            "",
            "fp=1",
            "fp=1,fn=x",
            "fp=1,fn=2,fp=3",
            "fp=-1,fn=5",
            "fp=0,fn=0",
            "fp=nan,fn=1",
            "fp=1,fn=1,x=2",
        ] {
            assert!(text.parse::<Costs>().is_err(), "{text}");
        }
        assert_eq!(" FN = 5, fp=1".parse::<Costs>().unwrap(), Costs::new(1.0, 5.0).unwrap());
    }
}
