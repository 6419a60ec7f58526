//! Matching LightGBM's `pandas_categorical` lists to features.
//!
//! There is one list for each category-typed column, in column order, but no column is named. An
//! ordered column has a list although it splits as a number.

use super::damaged;
use super::levels::Levels;
use pml_model::{Error, ErrorKind, Result};

/// Each feature's levels, from the text after the trees and each feature's `feature_infos` entry.
pub(super) fn assign(tail: &str, infos: &[String]) -> Result<Vec<Option<Levels>>> {
    let line = |start: &str| tail.lines().find_map(|line| line.strip_prefix(start));
    if tail.contains("\nparameters:") && !tail.contains("\nend of parameters") {
        return Err(damaged("it ends before \"end of parameters\""));
    }
    let lists: Option<Vec<Vec<serde_json::Value>>> =
        serde_json::from_str(line("pandas_categorical:").unwrap_or("null"))
            .map_err(|cause| damaged(format!("pandas_categorical: {cause}")))?;
    let lists = lists.unwrap_or_default();

    let mut is_categorical: Vec<bool> =
        infos.iter().map(|info| !info.starts_with('[') && info != "none").collect();
    let declared = line("[categorical_feature: ").unwrap_or_default().trim_end_matches(']');
    for feature in declared.split(',').filter_map(|index| index.parse::<usize>().ok()) {
        is_categorical.get_mut(feature).into_iter().for_each(|flag| *flag = true);
    }
    let categorical = is_categorical.iter().filter(|&&flag| flag).count();
    let needed: Vec<Option<usize>> = infos.iter().map(|info| codes_needed(info)).collect();
    let fits = |feature: usize, list: usize| {
        let may_have_levels = is_categorical[feature] || lists.len() > categorical;
        may_have_levels && needed[feature].is_some_and(|needed| needed <= lists[list].len())
    };
    let must_have_levels = |feature: usize| is_categorical[feature] && lists.len() >= categorical;

    // If the earliest and the latest way to place the lists agree, there is only one.
    let earliest =
        place((0..infos.len()).collect(), (0..lists.len()).collect(), &fits, &must_have_levels);
    let latest = place(
        (0..infos.len()).rev().collect(),
        (0..lists.len()).rev().collect(),
        &fits,
        &must_have_levels,
    );
    let Some(places) = earliest.filter(|earliest| Some(earliest) == latest.as_ref()) else {
        let message = format!(
            "the file has {} lists of category levels and does not say which features they belong \
             to; give each category-typed column's levels with the option levels",
            lists.len()
        );
        return Err(Error::new(ErrorKind::Model, message));
    };
    let mut levels = vec![None; infos.len()];
    for (list, feature) in lists.iter().zip(places) {
        levels[feature] = Some(Levels::from_json(list)?);
    }
    Ok(levels)
}

/// How many levels a feature's training values imply, or `None` if they cannot be codes.
fn codes_needed(info: &str) -> Option<usize> {
    if info == "none" {
        return Some(0);
    }
    let least = if info.starts_with('[') { 0 } else { -1 };
    let mut codes = info.trim_matches(['[', ']']).split(':').map(|code| code.parse::<i32>().ok());
    codes.try_fold(0, |most: usize, code| {
        Some(most.max((i64::from(code.filter(|&code| code >= least)?) + 1) as usize))
    })
}

/// Gives each list, in the order given, the first feature that still lets the rest be placed.
fn place(
    features: Vec<usize>,
    lists: Vec<usize>,
    fits: &dyn Fn(usize, usize) -> bool,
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
    let (mut places, mut l) = (vec![0; lists.len()], 0);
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

    fn with_levels(infos: &str) -> Result<Vec<usize>> {
        let infos: Vec<String> = infos.split(' ').map(String::from).collect();
        let levels = assign("pandas_categorical:[[\"a\",\"b\",\"c\"],[\"low\",\"high\"]]", &infos)?;
        Ok((0..infos.len()).filter(|&at| levels[at].is_some()).collect())
    }

    #[test]
    fn an_ordered_column_is_found_only_when_no_other_could_be_it() {
        assert_eq!(with_levels("[0:1] -1:2:0:1 [0:1] -1:0:1").unwrap(), [1, 3]);
        assert_eq!(with_levels("[0:1] -1:2:0:1 [0:7] [0:1] [0.5:1]").unwrap(), [1, 3]);
        let error = with_levels("-1:2:0:1 [0:1] [0:1]").unwrap_err();
        assert!(error.message().contains("the option levels"), "{error}");
    }
}
