//! Codes for an imported model that has the empty text among its levels.

use super::{FittedTransformer, Ordinal, Outcome, Output, Reads};
use crate::Value;
use pml_model::Stateful;

/// An ordinal encoder whose missing values take the code of the level `""`, since an empty cell is
/// read as missing.
#[derive(Debug, Stateful)]
#[stateful(kind = "frame.empty_level")]
pub(crate) struct EmptyLevel {
    #[stateful(nested)]
    pub(crate) ordinal: Ordinal,
}

impl FittedTransformer for EmptyLevel {
    fn reads(&self) -> Reads {
        self.ordinal.reads()
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        self.ordinal.outputs(column)
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        self.ordinal.transform(if cell.is_missing() { Value::Text("") } else { cell }, out)
    }
}
