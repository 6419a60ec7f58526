//! What an XGBoost model predicts besides its first output.

use crate::forest::Forest;

/// `forests` lacks the first, which the names and levels include.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Further {
    Nothing,
    Targets { names: Vec<String>, forests: Vec<Forest> },
    Quantiles { levels: Vec<f64>, forests: Vec<Forest> },
}

impl Further {
    pub(super) fn forests(&self) -> &[Forest] {
        match self {
            Self::Nothing => &[],
            Self::Targets { forests, .. } | Self::Quantiles { forests, .. } => forests,
        }
    }
}
