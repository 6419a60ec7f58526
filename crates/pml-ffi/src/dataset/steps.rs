//! Reshaping tables.

use super::{PmlDataset, dataset_of};
use crate::PmlBuffer;
use crate::arguments::{Text, array};
use crate::json::{self};
use crate::status::{Outcome, PmlStatus, call, cleared, handle, non_null, return_handle};
use pml::frame::{DataFrame, FileSplit, SplitBy};
use serde::Deserialize;

/// A new table: `dataset` after a JSON array of steps, such as
/// `[{"kind": "select", "columns": ["a", "b"]}, "drop_nulls"]`. docs/c.md lists them.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_apply(
    dataset: Option<&PmlDataset>,
    steps: Text,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlDataset(dataset_of(dataset)?.apply_json(steps.get("steps")?)?)))
}

/// `dataset` with the columns of `other`, each in place of any of its name.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_with_columns(
    dataset: Option<&PmlDataset>,
    other: Option<&PmlDataset>,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || {
        let columns = non_null(other, "other")?.0.frame();
        Ok(PmlDataset(dataset_of(dataset)?.clone().with_columns(columns)?))
    })
}

/// The rows of `count` tables, whose columns are matched by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_dataset_stack(
    datasets: *const Option<&PmlDataset>,
    count: usize,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || {
        // SAFETY: C vouches for `count` handles.
        let handles = unsafe { array(datasets, count, "datasets") }?;
        let frames = handles.iter().map(|&handle| Ok(dataset_of(handle)?.frame().clone()));
        let all = DataFrame::stack(&frames.collect::<Outcome<Vec<_>>>()?)?;
        Ok(PmlDataset(match handles.first() {
            Some(&first) => dataset_of(first)?.with_frame(all),
            None => all.into(),
        }))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SplitOptions {
    by: Option<SplitBy>,
    seed: Option<u64>,
}

/// Holds out about `valid_fraction` of the rows. Options: `seed`, and `by`, which is "random",
/// `{"stratified": COLUMN}`, `{"group": COLUMN}` or `{"time": COLUMN}`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_split(
    dataset: Option<&PmlDataset>,
    valid_fraction: f64,
    options: Text,
    train: Option<&mut *mut PmlDataset>,
    valid: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    let train = cleared(train);
    let valid = cleared(valid);
    call(|| {
        let train = non_null(train, "train")?;
        let valid = non_null(valid, "valid")?;
        let data = dataset_of(dataset)?;
        let SplitOptions { by, seed } = json::settings(&options, "options")?;
        let split =
            data.split(&by.unwrap_or(SplitBy::Random), valid_fraction, seed.unwrap_or(0))?;
        let parts = (data.take(split.train())?, data.take(split.valid())?);
        (*train, *valid) = (handle(PmlDataset(parts.0)), handle(PmlDataset(parts.1)));
        Ok(())
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileSplitOptions {
    test_share: Option<f64>,
    by: Option<SplitBy>,
    seed: Option<u64>,
    #[serde(default)]
    spreadsheet: bool,
}

/// Divides a file, a folder or a pattern of any size into the files `train` and `test`, as `pml split`
/// does. Options: those of pml_dataset_split, `test_share` (0.2) and `spreadsheet`. `reading` has those of
/// pml_dataset_read. JSON: `train_rows`, `test_rows` and `warnings`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_split_file(
    path: Text,
    train: Text,
    test: Text,
    options: Text,
    reading: Text,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let FileSplitOptions { test_share, by, seed, spreadsheet } =
            json::settings(&options, "options")?;
        let split = FileSplit::plan(
            &[path.path("path")?],
            &json::settings(&reading, "reading")?,
            &by.unwrap_or(SplitBy::Random),
            test_share.unwrap_or(0.2),
            seed.unwrap_or(0),
        )?;
        PmlBuffer::json(&split.save(train.path("train")?, test.path("test")?, spreadsheet)?)
    })
}
