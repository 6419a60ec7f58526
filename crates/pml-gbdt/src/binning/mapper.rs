//! Choosing each feature's bins from the training rows.

use super::categories::CategoryMap;
use super::quantiles::quantile_thresholds;
use super::search::{Binner, Edges};
use super::value_counts::{ValueCount, value_counts};
use crate::math::{threshold_to_f32, threshold_to_f64};
use pml_model::internal::{ColumnView, column_view, stands_for_f32};
use pml_model::{Error, ErrorKind, Result, Samples};
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel;
use std::collections::BTreeMap;

/// Thresholds come from at most this many rows.
const SAMPLE_ROWS: usize = 100_000;
/// A feature of a sparse matrix stays sparse if at most one row in this many has a value.
const SPARSE_RATIO: usize = 8;
/// Such a feature gets a bin for about this many values, since each bin costs time in every node.
const VALUES_PER_SPARSE_BIN: usize = 16;

/// Maps one feature's values to bins. The bin after the last value's holds the missing values.
pub(crate) struct BinMapper {
    /// The feature's index in the samples.
    pub(crate) feature: usize,
    pub(crate) binner: Binner,
    /// For numbers, each bin's upper bound but the last's.
    pub(crate) thresholds: Vec<f64>,
    /// For categories, each bin's code.
    pub(crate) codes: Vec<u32>,
    /// How many rare categories have no bin and count as missing.
    pub(crate) pooled: usize,
    /// If the feature is stored sparsely, the bin that is left out.
    pub(crate) zero_bin: Option<u8>,
}

impl BinMapper {
    pub(crate) fn is_categorical(&self) -> bool {
        matches!(self.binner, Binner::Categories(_))
    }

    pub(crate) fn missing_bin(&self) -> usize {
        if self.is_categorical() { self.codes.len() } else { self.thresholds.len() + 1 }
    }
}

/// A mapper for every feature that is not the same in all rows. Those with the fewest bins come
/// first, so that neighbours can share a byte, and the sparse ones last.
pub(super) fn fit_mappers(samples: &Samples, max_bins: usize) -> Result<Vec<BinMapper>> {
    let sample = sample_rows(samples.rows());
    let is_large = samples.rows() * samples.features() > 1 << 15;
    let mappers = parallel::map(is_large, 0..samples.features(), |feature| {
        match (samples.category_counts()[feature], column_view(samples, feature)) {
            (0, ColumnView::Sparse { values, .. }) => {
                Ok(sparse_mapper(values, samples.rows(), feature, max_bins))
            }
            (0, _) => Ok(numerical_mapper(samples, feature, &sample, max_bins)),
            _ => categorical_mapper(samples, feature, max_bins),
        }
    });
    let mut mappers: Vec<BinMapper> =
        mappers.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    mappers.sort_by_key(|mapper| (mapper.zero_bin.is_some(), mapper.missing_bin().min(128)));
    Ok(mappers)
}

/// A stratified sample: one row from each run of rows, at a hashed place so that periodic data
/// cannot hide values.
fn sample_rows(rows: usize) -> Vec<usize> {
    let taken = rows.min(SAMPLE_ROWS) as u64;
    let row_of_run = |run: u64| {
        let start = run * rows as u64 / taken;
        let end = (run + 1) * rows as u64 / taken;
        (start + mix(0, run) % (end - start)) as usize
    };
    (0..taken).map(row_of_run).collect()
}

fn numerical_mapper(
    samples: &Samples,
    feature: usize,
    sample: &[usize],
    max_bins: usize,
) -> Option<BinMapper> {
    let column = column_view(samples, feature);
    let is_f32 = stands_for_f32(samples, feature);
    let rows = samples.rows();
    let mut counts = value_counts(column, is_f32, sample.iter().copied());
    if counts.len() < 2 && sample.len() < rows {
        // What sets a few rows apart may have been left out of the sample.
        counts = value_counts(column, is_f32, 0..rows);
    }
    let has_missing = || (0..rows).any(|row| column.get(row).is_nan());
    if counts.is_empty() || (counts.len() == 1 && !has_missing()) {
        return None;
    }
    Some(mapper_of(feature, quantile_thresholds(&counts, max_bins), is_f32))
}

/// For a feature that is zero in all of its `rows` but those that have the `stored` values.
fn sparse_mapper(
    stored: &[f64],
    rows: usize,
    feature: usize,
    max_bins: usize,
) -> Option<BinMapper> {
    let column = ColumnView::F64 { values: stored, stride: 1 };
    // Thresholds in `f64` would take kilobytes for each of very many features.
    let is_f32 = stored.iter().all(|&value| value.is_nan() || value.abs() < f64::from(1 << 24));
    let mut counts = value_counts(column, is_f32, 0..stored.len());
    let zeros = ValueCount { value: 0.0, rows: rows - stored.len() };
    match counts.binary_search_by(|count| count.value.total_cmp(&0.0)) {
        Ok(at) => counts[at].rows += zeros.rows,
        Err(at) if zeros.rows > 0 => counts.insert(at, zeros),
        Err(_) => {}
    }
    if counts.is_empty() || counts[0].rows == rows {
        return None;
    }
    if stored.len() * SPARSE_RATIO > rows {
        return Some(mapper_of(feature, quantile_thresholds(&counts, max_bins), is_f32));
    }
    // With the missing values' bin, they fill whole blocks of a histogram.
    let bins = (stored.len() / VALUES_PER_SPARSE_BIN + 1).next_multiple_of(16) - 1;
    let mapper = mapper_of(feature, quantile_thresholds(&counts, bins.min(max_bins)), is_f32);
    Some(BinMapper { zero_bin: Some(mapper.binner.bin(0.0)), ..mapper })
}

fn mapper_of(feature: usize, mut thresholds: Vec<f64>, is_f32: bool) -> BinMapper {
    if is_f32 {
        for threshold in &mut thresholds {
            *threshold = threshold_to_f64(threshold_to_f32(*threshold));
        }
    }
    let binner = Binner::Numbers(Edges::new(&thresholds, thresholds.len() as u8 + 1, false));
    BinMapper { feature, binner, thresholds, codes: Vec::new(), pooled: 0, zero_bin: None }
}

/// The commonest categories get a bin each.
fn categorical_mapper(
    samples: &Samples,
    feature: usize,
    max_bins: usize,
) -> Result<Option<BinMapper>> {
    let mut seen = count_categories(samples, feature)?;
    seen.sort_by_key(|category| std::cmp::Reverse(category.rows));
    if seen.first().is_none_or(|commonest| commonest.rows == samples.rows()) {
        return Ok(None);
    }
    let codes: Vec<u32> = seen.iter().take(max_bins).map(|category| category.code).collect();
    let missing = codes.len() as u8;
    let pooled = seen.len() - codes.len();
    let map = CategoryMap::new(codes.iter().copied().zip(0..=255).collect(), 0.0, missing, missing);
    let binner = Binner::Categories(map);
    Ok(Some(BinMapper { feature, binner, thresholds: Vec::new(), codes, pooled, zero_bin: None }))
}

struct CategoryCount {
    code: u32,
    rows: usize,
}

/// The categories that occur, by code. Fails on a value that is no code.
fn count_categories(samples: &Samples, feature: usize) -> Result<Vec<CategoryCount>> {
    let column = column_view(samples, feature);
    let categories = samples.category_counts()[feature];
    let mut low_codes = vec![0usize; categories.min(1 << 16)];
    let mut high_codes = BTreeMap::new();
    for row in 0..samples.rows() {
        let value = column.get(row);
        let code = value as i32;
        if f64::from(code) == value && usize::try_from(code).is_ok_and(|code| code < categories) {
            match low_codes.get_mut(code as usize) {
                Some(rows) => *rows += 1,
                None => *high_codes.entry(code as u32).or_insert(0) += 1,
            }
        } else if !value.is_nan() {
            let message = format!(
                "feature {feature} is categorical, so {value} should be NaN or a whole number \
                 from 0 to {}",
                categories - 1
            );
            return Err(Error::new(ErrorKind::Data, message).at_row(row as u64 + 1));
        }
    }
    let all = (0..).zip(low_codes).chain(high_codes);
    Ok(all
        .map(|(code, rows)| CategoryCount { code, rows })
        .filter(|count| count.rows > 0)
        .collect())
}
