//! LightGBM has no transformers, so each column is one feature, and a split on what an encoder
//! makes of a category becomes a split on its levels.

use crate::columns::{Lookup, UsedColumn, levels_of, rounded};
use crate::refusal::refused;
use pml::Result;
use pml::frame::{ColumnType, Feature};
use pml::gbdt::internal::{Rule, Split};
use std::collections::BTreeSet;

/// A feature of the file.
pub(super) struct Input {
    pub(super) column: String,
    /// Of a category, in the order of their codes.
    pub(super) levels: Option<Vec<String>>,
    pub(super) column_type: ColumnType,
}

/// Where one of PML's features comes from.
pub(super) struct Source<'a> {
    pub(super) input: usize,
    feature: &'a Feature,
    how: How,
}

enum How {
    Unchanged,
    Encoded(Lookup),
    /// By a transformer that LightGBM has nothing for.
    Computed,
}

/// A split as LightGBM makes it.
pub(super) enum Test {
    Threshold {
        threshold: f64,
        zero_is_missing: bool,
        missing_goes_left: bool,
    },
    /// These codes go left, and all else right. `is_swapped` if that is PML's right.
    Members {
        codes: Vec<u32>,
        is_swapped: bool,
    },
}

/// The file's inputs, and the source of each of the pipeline's features.
pub(super) fn of_columns<'a>(columns: &[UsedColumn<'a>]) -> Result<(Vec<Input>, Vec<Source<'a>>)> {
    let mut inputs = Vec::new();
    let mut sources = Vec::new();
    for column in columns {
        let own_levels =
            column.transformers.iter().map(|&own| levels_of(own)).collect::<Result<Vec<_>>>()?;
        let mut levels = own_levels
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
            .map(|all| all.concat());
        let mut seen = BTreeSet::new();
        levels.iter_mut().for_each(|levels| levels.retain(|level| seen.insert(level.clone())));

        let mut hows = Vec::new();
        match &levels {
            Some(levels) => {
                for &encoder in &column.transformers {
                    hows.extend(Lookup::of(encoder, levels)?.into_iter().map(How::Encoded));
                }
            }
            None if column.transformers.is_empty() => hows.push(How::Unchanged),
            None => hows.resize_with(column.features.len(), || How::Computed),
        }
        let input = inputs.len();
        sources.extend(hows.into_iter().zip(column.features).map(|(how, feature)| Source {
            input,
            feature,
            how,
        }));
        inputs.push(Input {
            column: column.field.name().into(),
            levels,
            column_type: column.field.column_type(),
        });
    }
    Ok((inputs, sources))
}

impl Source<'_> {
    pub(super) fn test(&self, split: &Split) -> Result<Test> {
        match (&self.how, &split.rule) {
            (How::Encoded(lookup), _) => self.test_of_levels(lookup, split),
            (How::Computed, _) => Err(refused(
                "LightGBM",
                format_args!("the derived feature {:?}", self.feature.name()),
                "export to ONNX, or train with --drop COL, or with --role COL=number and no transformer",
            )),
            _ if split.missing_value.is_some() => {
                Err(refused("LightGBM", "a value that stands for missing", "export to ONNX"))
            }
            (_, &Rule::Numerical { threshold, zero_is_missing }) => Ok(Test::Threshold {
                threshold,
                zero_is_missing,
                missing_goes_left: split.missing_goes_left,
            }),
            _ if split.missing_goes_left => Err(refused(
                "LightGBM",
                "codes whose gaps go another way than unknown ones",
                "import the model with --levels, or export to ONNX",
            )),
            (_, Rule::Categorical { codes, .. }) => {
                Ok(Test::Members { codes: codes.to_vec(), is_swapped: false })
            }
        }
    }

    fn test_of_levels(&self, lookup: &Lookup, split: &Split) -> Result<Test> {
        let goes_right = |value| split.goes_right(rounded(value, self.feature));
        let others_go_right = goes_right(lookup.unseen);
        if goes_right(lookup.gap) != others_go_right {
            return Err(refused(
                "LightGBM",
                "trees that tell a gap from an unseen level",
                "export to ONNX, or train with --transformers COL=ordinal_encoder",
            ));
        }
        let members =
            lookup.levels.iter().filter(|&&(_, value)| goes_right(value) != others_go_right);
        Ok(Test::Members {
            codes: members.map(|&(code, _)| code as u32).collect(),
            is_swapped: !others_go_right,
        })
    }
}
