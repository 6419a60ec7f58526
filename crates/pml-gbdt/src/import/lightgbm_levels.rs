//! Matching LightGBM's `pandas_categorical` lists to features.
//!
//! There is one list for each category-typed column, in column order, but no column is named. An
//! ordered column has a list although it splits as a number, and a column of integers that was
//! declared in `categorical_feature` has none although it splits as a category.

use super::damaged;
use super::levels::Levels;
use pml_model::{Error, ErrorKind, Result};

/// What is known of one feature.
pub(super) struct Column<'a> {
    name: &'a str,
    is_categorical: bool,
    /// How many levels its training values imply, or `None` if they cannot be codes.
    codes: Option<usize>,
    /// The levels that the user gave it.
    given: Option<&'a [String]>,
}

impl<'a> Column<'a> {
    /// `info` is its entry in `feature_infos`.
    pub(super) fn new(
        name: &'a str,
        info: &str,
        is_fractional: bool,
        given: Option<&'a [String]>,
    ) -> Self {
        let is_categorical = !info.starts_with('[') && info != "none";
        Self { name, is_categorical, codes: codes_needed(info).filter(|_| !is_fractional), given }
    }

    fn could_hold(&self, list: &Levels) -> bool {
        self.codes.is_some_and(|codes| codes <= list.names.len())
    }

    fn was_given(&self, list: &Levels) -> bool {
        self.given.is_some_and(|given| list.equal(given))
    }
}

/// Each feature's levels, from the text after the trees, and warnings of doubtful ones.
pub(super) fn assign(
    tail: &str,
    mut columns: Vec<Column<'_>>,
) -> Result<(Vec<Option<Levels>>, Vec<String>)> {
    let line = |start: &str| tail.lines().find_map(|line| line.strip_prefix(start));
    if tail.contains("\nparameters:") && !tail.contains("\nend of parameters") {
        return Err(damaged("it ends before \"end of parameters\""));
    }
    let lists: Option<Vec<Vec<serde_json::Value>>> =
        serde_json::from_str(line("pandas_categorical:").unwrap_or("null"))
            .map_err(|cause| damaged(format!("pandas_categorical: {cause}")))?;
    let lists = lists.unwrap_or_default();
    let declared = line("[categorical_feature: ").unwrap_or_default().trim_end_matches(']');
    for feature in declared.split(',').filter_map(|index| index.parse::<usize>().ok()) {
        if let Some(column) = columns.get_mut(feature) {
            column.is_categorical = true;
        }
    }
    let lists = match lists.iter().map(|list| Levels::from_json(list)).collect::<Result<Vec<_>>>() {
        Ok(lists) => lists,
        // Lists that cannot be read are not needed if the user has given as many.
        Err(_) if columns.iter().flat_map(|column| column.given).count() >= lists.len() => vec![],
        Err(error) => return Err(error),
    };

    let matching = Matching::new(&columns, &lists);
    let owners = matching.among_given().or_else(|| matching.usual()).ok_or_else(|| {
        let message = format!(
            "the file has {} lists of category levels and does not say which features they belong \
             to; give each category-typed column's levels with the option levels",
            lists.len()
        );
        Error::new(ErrorKind::Model, message)
    })?;
    let warnings = matching.check_rivals(&owners)?;
    let mut levels = vec![None; columns.len()];
    for (list, owner) in lists.into_iter().zip(owners) {
        levels[owner] = Some(list);
    }
    Ok((levels, warnings))
}

/// The ways to give each list an owner among the columns, in order.
struct Matching<'a> {
    columns: &'a [Column<'a>],
    lists: &'a [Levels],
    /// For each column, whether the user gave it one of the file's lists, and so named its owner.
    has_claim: Vec<bool>,
}

type Fits<'a> = &'a dyn Fn(usize, usize) -> bool;

impl<'a> Matching<'a> {
    fn new(columns: &'a [Column<'a>], lists: &'a [Levels]) -> Self {
        let has_claim = |column: &Column<'_>| lists.iter().any(|list| column.was_given(list));
        Self { columns, lists, has_claim: columns.iter().map(has_claim).collect() }
    }

    fn fits(&self, column: usize, list: usize) -> bool {
        match self.has_claim[column] {
            true => self.columns[column].was_given(&self.lists[list]),
            false => self.columns[column].could_hold(&self.lists[list]),
        }
    }

    /// The earliest and the latest way. If they agree, there is only one.
    fn extremes(
        &self,
        fits: Fits<'_>,
        must_own: &dyn Fn(usize) -> bool,
    ) -> Option<[Vec<usize>; 2]> {
        let columns = 0..self.columns.len();
        let lists = 0..self.lists.len();
        let earliest = place(columns.clone().collect(), lists.clone().collect(), fits, must_own)?;
        let latest = place(columns.rev().collect(), lists.rev().collect(), fits, must_own)?;
        Some([earliest, latest])
    }

    /// Owners that all have levels from the user, so that the file's lists are not needed.
    fn among_given(&self) -> Option<Vec<usize>> {
        let is_equal =
            |column: usize, list: usize| self.has_claim[column] && self.fits(column, list);
        let is_given = |column: usize, list: usize| {
            self.columns[column].given.is_some() && self.fits(column, list)
        };
        let equal = self.extremes(&is_equal, &|_| false);
        let [owners, _] = equal.or_else(|| self.extremes(&is_given, &|at| self.has_claim[at]))?;
        Some(owners)
    }

    /// The only way in which the categorical features take as many of the lists as they can.
    fn usual(&self) -> Option<Vec<usize>> {
        let claims = self.has_claim.iter().filter(|&&has_claim| has_claim).count();
        let unclaimed = self.lists.len().saturating_sub(claims);
        let is_open = |at: usize| self.columns[at].is_categorical && !self.has_claim[at];
        let open = (0..self.columns.len()).filter(|&at| is_open(at)).count();
        let fits = |column: usize, list: usize| {
            (self.has_claim[column] || is_open(column) || unclaimed > open)
                && self.fits(column, list)
        };
        let must_own = |at: usize| self.has_claim[at] || (is_open(at) && unclaimed >= open);
        let [earliest, latest] = self.extremes(&fits, &must_own)?;
        (earliest == latest).then_some(earliest)
    }

    /// Looks for other owners whose codes fill the lists at least as well. Where a wrong owner
    /// would give wrong scores it fails, and where it would give an error on scoring it warns.
    fn check_rivals(&self, owners: &[usize]) -> Result<Vec<String>> {
        let codes = |column: usize| self.columns[column].codes.unwrap_or(0);
        let fits = |column: usize, list: usize| {
            let owner = owners[list];
            let is_as_close = self.fits(column, list) && codes(column) >= codes(owner).max(1);
            column == owner || (is_as_close && !self.has_claim[owner])
        };
        let Some(ways) = self.extremes(&fits, &|_| false) else { return Ok(Vec::new()) };
        let mut warnings = Vec::new();
        for (at, (list, &owner)) in self.lists.iter().zip(owners).enumerate() {
            let is_given = |column: usize| self.columns[column].given.is_some();
            let matters = |&rival: &usize| rival != owner && !(is_given(rival) && is_given(owner));
            let rivals = ways.iter().map(|way| way[at]).filter(matters);
            let Some(rival) = rivals.max_by_key(|&rival| codes(rival)) else { continue };
            let doubt = format!(
                "the file does not say whether the levels {list} belong to {:?} or to {:?}",
                self.columns[owner].name, self.columns[rival].name
            );
            let advice = "give them to their column with the option levels";
            if list.are_codes() {
                continue;
            }
            if list.pass_for_numbers() {
                return Err(Error::new(ErrorKind::Model, format!("{doubt}; {advice}")));
            }
            // Two levels would be in doubt beside any column of 0 and 1.
            if list.names.len() > 2 || codes(rival) > codes(owner) {
                warnings
                    .push(format!("{doubt}; the first is assumed, and if that is wrong, {advice}"));
            }
        }
        Ok(warnings)
    }
}

/// How many levels a feature's training values imply, or `None` if they cannot be codes.
fn codes_needed(info: &str) -> Option<usize> {
    if info == "none" {
        return Some(0);
    }
    let min_code = if info.starts_with('[') { 0 } else { -1 };
    let mut codes = info.trim_matches(['[', ']']).split(':').map(|code| code.parse::<i32>().ok());
    codes.try_fold(0, |needed: usize, code| {
        Some(needed.max((i64::from(code.filter(|&code| code >= min_code)?) + 1) as usize))
    })
}

/// Gives each list, in the order given, the first feature that still lets the rest be placed.
fn place(
    features: Vec<usize>,
    lists: Vec<usize>,
    fits: Fits<'_>,
    must_have_levels: &dyn Fn(usize) -> bool,
) -> Option<Vec<usize>> {
    let width = lists.len() + 1;
    let cells = (features.len() + 1).checked_mul(width).filter(|&cells| cells <= 1 << 27)?;
    // Whether the lists from the `l`th on can go to the features from the `f`th on.
    let mut possible = vec![false; cells];
    possible[cells - 1] = true;
    let can_take = |possible: &[bool], f: usize, l: usize| {
        l < lists.len() && possible[(f + 1) * width + l + 1] && fits(features[f], lists[l])
    };
    for f in (0..features.len()).rev() {
        for l in 0..width {
            let can_skip = possible[(f + 1) * width + l] && !must_have_levels(features[f]);
            possible[f * width + l] = can_skip || can_take(&possible, f, l);
        }
    }
    let mut places = vec![0; lists.len()];
    let mut l = 0;
    for (f, &feature) in features.iter().enumerate() {
        if can_take(&possible, f, l) {
            places[lists[l]] = feature;
            l += 1;
        }
    }
    possible[0].then_some(places)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORDS: &str = r#"[["a","b","c"],["low","high"]]"#;
    const SIZES: &str = "[[10,20,30]]";

    /// The features that get one of `lists` and the number of warnings, where feature `f` has the
    /// `f`th of `infos` and may have been given levels.
    fn owners(lists: &str, infos: &str, given: &[(usize, &str)]) -> Result<(Vec<usize>, usize)> {
        let given: Vec<(usize, Vec<String>)> = given
            .iter()
            .map(|(at, levels)| (*at, levels.split(' ').map(String::from).collect()))
            .collect();
        let column = |(at, info)| {
            let given = given.iter().find(|given| given.0 == at).map(|given| &given.1[..]);
            Column::new("c", info, false, given)
        };
        let columns = infos.split(' ').enumerate().map(column).collect();
        let (levels, warnings) = assign(&format!("pandas_categorical:{lists}"), columns)?;
        Ok(((0..levels.len()).filter(|&at| levels[at].is_some()).collect(), warnings.len()))
    }

    #[track_caller]
    fn assert_refused(result: Result<(Vec<usize>, usize)>) {
        let error = result.unwrap_err();
        assert!(error.message().contains("the option levels"), "{error}");
    }

    #[test]
    fn an_ordered_column_is_found_only_when_no_other_could_be_it() {
        assert_eq!(owners(WORDS, "[0:1] -1:2:0:1 [0:1] -1:0:1", &[]).unwrap(), (vec![1, 3], 0));
        let infos = "[0:1] -1:2:0:1 [0:7] [0:1] [0.5:1]";
        assert_eq!(owners(WORDS, infos, &[]).unwrap(), (vec![1, 3], 0));
        assert_refused(owners(WORDS, "-1:2:0:1 [0:1] [0:1]", &[]));
    }

    #[test]
    fn a_list_that_a_number_fits_as_well_is_refused_or_warned_of() {
        assert_refused(owners(SIZES, "-1:2:0:1 [0:2]", &[]));
        assert_refused(owners("[[1,2,3],[10,20,30]]", "-1:2:0:1 -1:2:0:1 [0:2]", &[]));
        assert_refused(owners(SIZES, "-1:2:0:1 -1:7:0:1 [0:2]", &[]));
        assert_eq!(owners(r#"[["S","M","L"]]"#, "-1:0:1 [0:2]", &[]).unwrap(), (vec![0], 1));
        assert_eq!(owners(r#"[["S","M","L"]]"#, "-1:2:0:1 [0:2]", &[]).unwrap(), (vec![0], 1));
        // Neither a worse fit nor levels that equal their codes leave a doubt.
        assert_eq!(owners(SIZES, "-1:2:0:1 [0:1] [0:3] none", &[]).unwrap(), (vec![0], 0));
        assert_eq!(owners("[[false,true]]", "-1:0:1 [0:1]", &[]).unwrap(), (vec![0], 0));
    }

    #[test]
    fn given_levels_claim_their_list_and_leave_the_others() {
        let infos = "-1:2:0:1 [0:2]";
        assert_eq!(owners(SIZES, infos, &[(1, "10 20 30.0")]).unwrap(), (vec![1], 0));
        assert_eq!(owners(SIZES, infos, &[(0, "10 20 30")]).unwrap(), (vec![0], 0));
        assert_eq!(owners(SIZES, infos, &[(0, "x y z"), (1, "S M L")]).unwrap().1, 0);
        assert_refused(owners(SIZES, infos, &[(0, "x y z")]));

        assert_eq!(owners(WORDS, "-1:2:0:1 [0:1]", &[(0, "a b c")]).unwrap(), (vec![0, 1], 0));
        assert_eq!(owners(WORDS, "-1:2:0:1 [0:1]", &[(0, "x y z")]).unwrap(), (vec![0, 1], 0));
        let infos = "-1:2:0:1 [0:1] [0:1]";
        assert_refused(owners(WORDS, infos, &[(0, "a b c")]));
        assert_eq!(owners(WORDS, infos, &[(2, "low high")]).unwrap(), (vec![0, 2], 0));
    }
}
