//! What sets each cluster apart, in the table's own columns.

use serde::{Deserialize, Serialize};

/// One cluster of the training rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cluster {
    /// How many rows it has.
    pub rows: usize,
    /// Up to 20 columns, from the one that sets it apart the most.
    pub columns: Vec<ClusterColumn>,
}

/// A column's mean, or the share of one of its levels, in a cluster and in all rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClusterColumn {
    /// The column's name.
    pub name: String,
    /// For a category, the level that the cluster has the most of beyond the usual.
    pub level: Option<String>,
    /// The mean or the share in the cluster. A date is in seconds since 1970.
    pub value: f64,
    /// The same in all rows.
    pub overall: f64,
    /// How far apart the two are, in the column's standard deviations.
    pub deviations: f64,
}
