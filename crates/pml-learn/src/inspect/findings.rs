//! What a model without a target has found, in words and as JSON.

use crate::text::{percent, short_number};
use crate::{Cluster, ClusterColumn, Pipeline};
use pml_frame::Value;
use serde_json::{Map, json};

/// A description names this many columns at most, and beyond the first only those that stand out.
const NAMED_COLUMNS: usize = 4;
const MIN_DEVIATIONS: f64 = 0.25;
/// This many clusters or components get a line.
const MAX_LINES: usize = 20;

/// Each column that sets `cluster` apart, with what it holds there and in all rows.
pub fn cluster_in_words<'a>(pipeline: &Pipeline, cluster: &'a Cluster) -> Vec<(&'a str, String)> {
    let in_words = |column: &ClusterColumn| {
        if let Some(level) = &column.level {
            return format!(
                "{level} in {} (all rows {})",
                percent(column.value),
                percent(column.overall)
            );
        }
        let field = pipeline.schema().iter().find(|field| field.name() == column.name);
        let shown = |mean: f64| match field.is_some_and(|field| field.column_type().is_time()) {
            true => Value::Date((mean / 86_400.0).floor() as i32).to_string(),
            false => short_number(mean),
        };
        format!("{} (all rows {})", shown(column.value), shown(column.overall))
    };
    let named = cluster.columns.iter().enumerate().take(NAMED_COLUMNS);
    let named = named.filter(|(at, column)| *at == 0 || column.deviations.abs() >= MIN_DEVIATIONS);
    named.map(|(_, column)| (column.name.as_str(), in_words(column))).collect()
}

/// The features that weigh the most in a `component`, counted from 0, with their loadings.
pub fn component_in_words(pipeline: &Pipeline, component: usize) -> Vec<(&str, String)> {
    let mut loadings = loadings(pipeline, component);
    loadings.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    loadings
        .into_iter()
        .take(NAMED_COLUMNS)
        .map(|(name, weight)| (name, format!("{weight:+.2}")))
        .collect()
}

#[cfg(feature = "classic")]
fn loadings(pipeline: &Pipeline, component: usize) -> Vec<(&str, f64)> {
    let Some(pca) = pipeline.pca() else { return Vec::new() };
    let names = pipeline.preprocessor().features().iter().map(|feature| feature.name());
    names.zip(pca.loadings().iter().copied().skip(component).step_by(pca.components())).collect()
}

#[cfg(not(feature = "classic"))]
fn loadings(_: &Pipeline, _: usize) -> Vec<(&str, f64)> {
    Vec::new()
}

/// What it found, as lines with a heading, and as keys of `pml inspect --json`.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) facts: Vec<(&'static str, String)>,
    pub(crate) keys: Map<String, serde_json::Value>,
}

#[cfg_attr(not(feature = "classic"), allow(dead_code))]
impl Findings {
    #[allow(unused_mut, unused_variables)]
    pub(crate) fn of(pipeline: &Pipeline) -> Self {
        let mut found = Self::default();
        #[cfg(feature = "classic")]
        if let Some(model) = pipeline.kmeans() {
            found.add_clusters(pipeline, model.inertia(), model.silhouette());
        } else if let Some(model) = pipeline.pca() {
            found.add_components(pipeline, model.variance_shares());
        }
        #[cfg(feature = "gbdt")]
        if let Some(model) = pipeline.isolation_forest() {
            found.facts.push((
                "Outliers",
                format!("the rows that score above {}", short_number(model.threshold())),
            ));
            found.keys.insert("outlier_threshold".into(), model.threshold().into());
        }
        found
    }

    fn add_clusters(&mut self, pipeline: &Pipeline, inertia: f64, silhouette: Option<f64>) {
        let clusters = pipeline.summary().clusters();
        let tightness =
            silhouette.map(|own| format!(", with a silhouette of {}", short_number(own)));
        self.facts
            .push(("Clusters", format!("{}{}", clusters.len(), tightness.unwrap_or_default())));
        for (at, cluster) in clusters.iter().enumerate().take(MAX_LINES) {
            let columns = listed(cluster_in_words(pipeline, cluster));
            self.facts.push(("", format!("{at}: {} rows; {columns}", cluster.rows)));
        }
        self.keys.insert("clusters".into(), json!(clusters));
        self.keys.insert("inertia".into(), inertia.into());
        self.keys.insert("silhouette".into(), silhouette.into());
    }

    fn add_components(&mut self, pipeline: &Pipeline, shares: &[f64]) {
        let kept: f64 = shares.iter().sum();
        self.facts.push((
            "Components",
            format!("{}, with {} of the variance", shares.len(), percent(kept.min(1.0))),
        ));
        for (at, &share) in shares.iter().enumerate().take(MAX_LINES) {
            let features = listed(component_in_words(pipeline, at));
            self.facts.push(("", format!("{}: {}; {features}", at + 1, percent(share))));
        }
        let component = |(at, share): (usize, &f64)| json!({ "explained_variance": share, "loadings": serde_json::Value::from_iter(loadings(pipeline, at)) });
        self.keys.insert("components".into(), shares.iter().enumerate().map(component).collect());
        self.keys.insert("explained_variance".into(), kept.into());
    }
}

fn listed(parts: Vec<(&str, String)>) -> String {
    parts.iter().map(|(name, words)| format!("{name} {words}")).collect::<Vec<_>>().join(", ")
}
