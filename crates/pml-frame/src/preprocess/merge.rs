//! One preprocessor that makes the features of several.

use super::Preprocessor;
use crate::{Error, ErrorKind, Result};

/// A preprocessor with the transformers of all `parts` side by side, and for each part the places of
/// its features among the whole's.
///
/// # Errors
/// Unless the parts were fitted on the same columns, with the same roles.
pub fn merge(parts: &[&Preprocessor]) -> Result<(Preprocessor, Vec<Vec<usize>>)> {
    let columns = |part: &Preprocessor| {
        part.fields.iter().map(|field| (field.name.clone(), field.role)).collect::<Vec<_>>()
    };
    let Some(first) =
        parts.first().filter(|first| parts.iter().all(|part| columns(part) == columns(first)))
    else {
        return Err(Error::new(
            ErrorKind::Shape,
            "only preprocessors of the same columns can be merged",
        ));
    };
    let mut fields = first.fields.clone();
    let mut places = vec![Vec::new(); parts.len()];
    let mut next = 0;
    for (at, field) in fields.iter_mut().enumerate() {
        field.steps.clear();
        field.precisions.clear();
        for (part, places) in parts.iter().zip(&mut places) {
            let own = &part.fields[at];
            field.steps.extend_from_slice(&own.steps);
            field.precisions.extend_from_slice(&own.precisions);
            places.extend(next..next + own.feature_count());
            next += own.feature_count();
        }
    }
    let merged = Preprocessor::new(fields, first.nulls.clone(), first.strict)?;
    Ok((Preprocessor { time_zone: first.time_zone.clone(), ..merged }, places))
}
