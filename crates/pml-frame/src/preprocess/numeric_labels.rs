//! Finding whole numbers that are labels and no quantities, such as those of shops or customers.
//!
//! Each value's rows share a target of their own, and the next value's say nothing about it. Bins and
//! slopes cannot learn that, and target encoding can.

use super::FitOptions;
use super::recipe::has_whole_numbers;
use crate::dataset::copies;
use crate::transform::encoded_classes;
use crate::{Column, Dataset, Result};
use foldhash::{HashMap, HashSet};
use pml_model::Target;
use pml_model::internal::weighted_mean;
use pml_tensor::internal::parallel;

/// Trees can tell fewer values apart by themselves.
const MIN_VALUES: usize = 33;
const MIN_ROWS_PER_VALUE: usize = 3;
/// The variance of the values' mean targets, beyond chance, must be so many standard errors.
const MIN_STANDARD_ERRORS: f64 = 10.0;
/// It must also be this share of the target's variance.
const MIN_VARIANCE_SHARE: f64 = 0.02;
/// The mean targets of neighbouring values may be no more correlated than this.
const MAX_AUTOCORRELATION: f64 = 1.0 / 3.0;
/// A value with more rows counts for no more, so that a common one such as 0 does not decide alone.
const MAX_VALUE_WEIGHT: usize = 20;

/// `options` that take those of `columns` for categories whose numbers act as labels. A role or a
/// transformer that was given for one stays.
///
/// # Errors
/// If a column is unknown.
pub fn with_numeric_labels(
    options: FitOptions,
    data: &Dataset,
    columns: &[String],
    target: &Target,
) -> Result<FitOptions> {
    let frame = data.frame().select(&Vec::from_iter(columns.iter().map(String::as_str)))?;
    let candidates = frame.columns().iter().filter(|column| {
        column.column_type().is_number()
            && column.sparse_cells().is_none()
            && !options.roles.contains_key(column.name())
    });
    let rows = independent_rows(data);
    let classes = encoded_classes(target);
    let found = parallel::map(frame.is_large(), candidates, |column| {
        let effects = ValueEffects::of(&rows_by_value(column, &rows)?, target.values(), &classes);
        effects.are_those_of_labels().then(|| column.name().to_owned())
    });
    Ok(FitOptions { numeric_labels: found.into_iter().flatten().collect(), ..options })
}

/// The rows with a weight, and of each group or set of copies only one.
fn independent_rows(data: &Dataset) -> Vec<u32> {
    let groups = data.groups().or(copies(data));
    let mut seen = HashSet::default();
    let is_kept = |&row: &u32| {
        data.weights().is_none_or(|weights| weights[row as usize] > 0.0)
            && groups.is_none_or(|groups| seen.insert(groups[row as usize]))
    };
    (0..data.rows() as u32).filter(is_kept).collect()
}

/// The `rows` of each value that repeats, by ascending value. `None` unless they could be labels.
fn rows_by_value(column: &Column, rows: &[u32]) -> Option<Vec<Vec<u32>>> {
    if !has_whole_numbers(column) {
        return None;
    }
    let numbers = column.plain_numbers();
    let mut by_value: HashMap<i64, Vec<u32>> = HashMap::default();
    for &row in rows.iter().filter(|&&row| !numbers[row as usize].is_nan()) {
        by_value.entry(numbers[row as usize] as i64).or_default().push(row);
        if by_value.len() * MIN_ROWS_PER_VALUE > rows.len() {
            return None;
        }
    }
    let mut repeated: Vec<_> = by_value.into_iter().filter(|(_, rows)| rows.len() > 1).collect();
    repeated.sort_unstable_by_key(|&(value, _)| value);
    (repeated.len() >= MIN_VALUES).then(|| repeated.into_iter().map(|(_, rows)| rows).collect())
}

/// An analysis of variance by value, summed over the classes if there are more than two.
struct ValueEffects {
    weights: Vec<f64>,
    /// The square of each value's effect on the target, less what its rows' own spread explains.
    squares: Vec<f64>,
    /// The product of each effect and the next.
    products: Vec<f64>,
    target_variance: f64,
}

impl ValueEffects {
    /// Without `classes`, the `targets` are taken as numbers.
    fn of(by_value: &[Vec<u32>], targets: &[f64], classes: &[u32]) -> Self {
        let mut effects = Self {
            weights: by_value.iter().map(|rows| rows.len().min(MAX_VALUE_WEIGHT) as f64).collect(),
            squares: vec![0.0; by_value.len()],
            products: vec![0.0; by_value.len() - 1],
            target_variance: 0.0,
        };
        if classes.is_empty() {
            effects.add(by_value, |row| targets[row as usize]);
        }
        for &class in classes {
            effects.add(by_value, |row| f64::from(targets[row as usize] == f64::from(class)));
        }
        effects
    }

    fn add(&mut self, by_value: &[Vec<u32>], target: impl Fn(u32) -> f64) {
        let mean_of =
            |rows: &Vec<u32>| rows.iter().map(|&row| target(row)).sum::<f64>() / rows.len() as f64;
        let means: Vec<f64> = by_value.iter().map(mean_of).collect();
        let centre = self.mean(means.iter().copied());
        let mut variances = Vec::new();
        for (at, (rows, &mean)) in by_value.iter().zip(&means).enumerate() {
            let count = rows.len() as f64;
            let spread: f64 = rows.iter().map(|&row| square(target(row) - mean)).sum();
            self.squares[at] += square(mean - centre) - spread / (count - 1.0) / count;
            variances.push(square(mean - centre) + spread / count);
        }
        for (product, pair) in self.products.iter_mut().zip(means.windows(2)) {
            *product += (pair[0] - centre) * (pair[1] - centre);
        }
        self.target_variance += self.mean(variances.into_iter());
    }

    fn mean(&self, values: impl Iterator<Item = f64>) -> f64 {
        weighted_mean(values.zip(self.weights.iter().copied()))
    }

    fn are_those_of_labels(&self) -> bool {
        let variance = self.mean(self.squares.iter().copied());
        let errors = self.squares.iter().zip(&self.weights);
        let squared_errors: f64 =
            errors.map(|(own, weight)| square(weight * (own - variance))).sum();
        let standard_error = squared_errors.sqrt() / self.weights.iter().sum::<f64>();
        let pair_weights = self.weights.windows(2).map(|pair| (pair[0] * pair[1]).sqrt());
        let covariance = weighted_mean(self.products.iter().copied().zip(pair_weights));
        variance > MIN_STANDARD_ERRORS * standard_error
            && variance > MIN_VARIANCE_SHARE * self.target_variance
            && covariance < MAX_AUTOCORRELATION * variance
    }
}

fn square(value: f64) -> f64 {
    value * value
}
