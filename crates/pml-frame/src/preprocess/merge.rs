//! One preprocessor that makes the features of several.

use super::Preprocessor;
use crate::{Error, ErrorKind, Result};

/// A preprocessor with the transformers of all `parts` side by side, and for each part the places of
/// its features among the whole's. Parts share a plain number, and the columns that are known to be
/// transformed `alike` into one feature.
///
/// # Errors
/// Unless the parts were fitted on the same columns, with the same roles.
pub fn merge(parts: &[&Preprocessor], alike: &[String]) -> Result<(Preprocessor, Vec<Vec<usize>>)> {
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
        // A part may have learnt from other rows.
        field.had_gaps = parts.iter().any(|part| part.fields[at].had_gaps);
        let is_shared = |part: &&Preprocessor| {
            part.fields[at].is_unchanged() && part.fields[at].precisions == field.precisions
        };
        if alike.contains(&field.name) || parts.iter().all(is_shared) {
            places.iter_mut().for_each(|places| places.push(next));
            next += 1;
            continue;
        }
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

/// A preprocessor with the columns of `front`, and then those of `back` but the `skipped`, which must come first in it.
///
/// # Errors
/// If a column would be there twice.
pub fn splice(
    front: &Preprocessor,
    back: &Preprocessor,
    skipped: &[String],
) -> Result<Preprocessor> {
    assert!(back.fields.iter().zip(skipped).all(|(field, name)| field.name == *name));
    let fields = front.fields.iter().chain(&back.fields[skipped.len()..]).cloned().collect();
    let spliced = Preprocessor::new(fields, back.nulls.clone(), back.strict)?;
    Ok(Preprocessor { time_zone: back.time_zone.clone(), ..spliced })
}
