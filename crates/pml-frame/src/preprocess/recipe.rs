//! Choosing a column's role, and the transformers for it.

use super::{FitOptions, Recipe, Role};
use crate::names::names_an_id;
use crate::parse::convert::whole;
use crate::transform::{
    Chain, CountEncoder, DateCycles, DateParts, FitInput, Imputer, OneHotEncoder, OrdinalEncoder,
    RobustScaler, StandardScaler, TargetEncoder, TfIdf, Transformer, Unchanged, is_unspaced,
};
use crate::{Column, ColumnType, Result};
use std::sync::Arc;

/// Below this many values, being all different says little.
const MIN_ROWS_FOR_ID: usize = 20;
/// Each level that is one-hot adds a feature to every distance.
const MAX_ONE_HOT_LEVELS: usize = 64;

/// Whether `column` holds the row labels that pandas and R write beside a table.
pub(super) fn is_row_index(column: &Column) -> bool {
    let name = column.name();
    let level = name.strip_prefix("__index_level_").and_then(|rest| rest.strip_suffix("__"));
    if level.is_some_and(|level| level.parse::<u32>().is_ok()) {
        return true;
    }
    // Such an index gets these names when pandas or readr read it back.
    let was_unnamed = name == "Unnamed: 0" || name.starts_with("Unnamed: 0.") || name == "...1";
    if !(column.formatting.may_be_index || was_unnamed) || column.null_count() > 0 {
        return false;
    }
    match column.column_type() {
        // Joined and resampled tables repeat their row numbers.
        of if of.is_number() => {
            has_whole_numbers(column) && column.distinct_count() * 4 >= column.len()
        }
        ColumnType::Text => column.distinct_count() == column.len(),
        _ => false,
    }
}

pub(super) fn has_whole_numbers(column: &Column) -> bool {
    column.column_type() == ColumnType::Integer
        || column.values().all(|value| value.number().is_none_or(|number| whole(number).is_some()))
}

/// The role that suits a column, and why if that is not plain.
pub(super) fn choose_role(input: &FitInput<'_>) -> Result<(Role, Option<&'static str>)> {
    let column = input.column();
    let nearly_unique =
        |distinct: usize, values: usize| values >= MIN_ROWS_FOR_ID && distinct * 100 >= values * 95;
    match column.column_type() {
        of if of.is_time() => return Ok((Role::Date, None)),
        of if of.is_number() && names_an_id(column.name()) => {
            let values = column.len() - column.null_count();
            if has_whole_numbers(column) && nearly_unique(column.distinct_count(), values) {
                return Ok((
                    Role::Ignored,
                    Some("its name and its distinct whole numbers suggest an id"),
                ));
            }
            return Ok((Role::Number, None));
        }
        ColumnType::Text => {}
        _ => return Ok((Role::Number, None)),
    }
    let categories = input.categories()?;
    let levels = categories.len();
    let values = column.len() - categories.counts()[categories.len()];
    let words = |text: &str| {
        text.split_whitespace().count() + text.chars().filter(|&c| is_unspaced(c)).count() / 2
    };
    let varied = levels > 32 && levels * 5 >= values;
    Ok(if varied && categories.levels().map(words).sum::<usize>() >= 3 * levels {
        (Role::Text, Some("its cells are varied and have several words"))
    } else if nearly_unique(levels, values) {
        (Role::Ignored, Some("nearly every cell is different, as in an id"))
    } else {
        (Role::Category, None)
    })
}

pub(super) fn transformers(
    options: &FitOptions,
    role: Role,
    input: &FitInput<'_>,
) -> Result<Vec<Arc<dyn Transformer>>> {
    let network = options.recipe == Recipe::Network;
    let linear = options.recipe == Recipe::Linear;
    let distance = options.recipe == Recipe::Distance;
    let codes = options.recipe == Recipe::Codes;
    let standardized = || Chain::new(StandardScaler::new(), Imputer::constant(0.0));
    let scaled = |indicator| {
        Chain::new(
            RobustScaler::new().with_smooth_clipping(true),
            Imputer::constant(0.0).with_indicator(indicator),
        )
    };
    // The ordered scheme leaves a missing value in training that scoring never has, so it needs no
    // indicator.
    fn derived(first: impl Transformer + 'static, then: Option<Chain>) -> Arc<dyn Transformer> {
        match then {
            Some(then) => Arc::new(Chain::new(first, then)),
            None => Arc::new(first),
        }
    }
    Ok(match role {
        Role::Ignored => Vec::new(),
        Role::Number if linear => vec![Arc::new(Imputer::mean().with_indicator(true))],
        Role::Number | Role::Date if distance => vec![Arc::new(standardized())],
        Role::Category if distance && input.categories()?.len() <= MAX_ONE_HOT_LEVELS => {
            vec![Arc::new(OneHotEncoder::new())]
        }
        Role::Category if options.lacks_target => {
            vec![derived(CountEncoder::new(), distance.then(standardized))]
        }
        Role::Category if distance => vec![derived(TargetEncoder::ordered(), Some(standardized()))],
        Role::Category if codes => vec![Arc::new(OrdinalEncoder::new())],
        Role::Date if linear || codes => vec![Arc::new(DateCycles::default())],
        Role::Category if linear => vec![Arc::new(OrdinalEncoder::new().with_reserved_codes(true))],
        Role::Number if network => vec![Arc::new(scaled(true))],
        Role::Number => vec![Arc::new(Unchanged)],
        Role::Date => vec![derived(DateParts::new(), network.then(|| scaled(true)))],
        Role::Text => match options.text.clone() {
            Some(text) if network => vec![Arc::new(Chain::after(text, scaled(false)))],
            Some(text) if distance => vec![Arc::new(Chain::after(text, standardized()))],
            Some(text) => vec![text],
            None => vec![Arc::new(TfIdf::new().with_max_words(128).with_min_rows(2))],
        },
        Role::Category => {
            let (most_coded, most_plain) = if network { (1000, 32) } else { (32, 8) };
            let levels = input.categories()?.len();
            let mut all = Vec::new();
            if levels <= most_coded {
                all.push(derived(OrdinalEncoder::new().with_reserved_codes(network), None));
            }
            if levels > most_plain {
                all.push(derived(TargetEncoder::ordered(), network.then(|| scaled(false))));
                all.push(derived(CountEncoder::new(), network.then(|| scaled(false))));
            }
            all
        }
    })
}
