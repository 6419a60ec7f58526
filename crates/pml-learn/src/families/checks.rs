//! Checks of the features that name their column.

use super::family::FitData;
use pml_frame::Feature;
use pml_model::internal::column_view;
use pml_model::{Error, ErrorKind, Result, Samples};
use pml_tensor::internal::parallel;

/// Fails with `message` on the first value that `is_bad`, which zero must not be. A model itself would name
/// only the number of the feature.
pub(super) fn check_values(
    data: &FitData<'_>,
    is_bad: impl Fn(f64) -> bool + Sync,
    message: &str,
) -> Result<()> {
    let features = data.preprocessor.features();
    let check = |samples: &Samples| match first_bad(samples, features, &is_bad) {
        Some((feature, row)) => Err(Error::new(ErrorKind::Data, message)
            .at_row(row as u64 + 1)
            .in_column(feature.name())),
        None => Ok(()),
    };
    check(data.training.samples())?;
    let Some(validation) = &data.validation else { return Ok(()) };
    check(validation.samples()).map_err(|error| error.context("in the validation rows"))
}

fn first_bad<'a>(
    samples: &Samples,
    features: &'a [Feature],
    is_bad: &(impl Fn(f64) -> bool + Sync),
) -> Option<(&'a Feature, usize)> {
    let is_large = samples.rows() * features.len() > 1 << 18;
    let rows = parallel::map(is_large, 0..features.len(), |feature| {
        let mut first = None;
        column_view(samples, feature).for_each_stored(0..samples.rows(), |row, value| {
            if first.is_none() && is_bad(value) {
                first = Some(row);
            }
        });
        first
    });
    features.iter().zip(rows).find_map(|(feature, row)| Some((feature, row?)))
}
