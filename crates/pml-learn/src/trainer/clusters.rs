//! Finding what sets each cluster apart.

#![cfg_attr(not(feature = "classic"), allow(dead_code))]

use crate::profile::used_fields;
use crate::{Cluster, ClusterColumn};
use pml_frame::internal::{Cells, cells_of};
use pml_frame::transform::Categories;
use pml_frame::{Dataset, Preprocessor, Role};
use pml_model::Result;
use pml_model::internal::weighted_mean;
use pml_tensor::internal::parallel;

const MAX_COLUMNS: usize = 20;

/// Describes the clusters of `data` that have these rows as `members`.
pub(super) fn describe_clusters(
    preprocessor: &Preprocessor,
    data: &Dataset,
    members: &[Vec<usize>],
) -> Result<Vec<Cluster>> {
    let fields = used_fields(preprocessor).filter(|field| field.role() != Role::Text);
    let by_field = parallel::map(true, fields, |field| -> Result<_> {
        Ok(match cells_of(preprocessor, field, data)? {
            Cells::Numbers(numbers) => of_numbers(field.name(), &numbers, members),
            Cells::Levels(levels) => of_levels(field.name(), &levels, members),
        })
    });
    let mut clusters: Vec<Cluster> =
        members.iter().map(|rows| Cluster { rows: rows.len(), columns: Vec::new() }).collect();
    for columns in by_field {
        for (cluster, column) in clusters.iter_mut().zip(columns?) {
            cluster.columns.extend(column.filter(|own| own.deviations.is_finite()));
        }
    }
    for Cluster { columns, .. } in &mut clusters {
        columns.sort_by(|a, b| b.deviations.abs().total_cmp(&a.deviations.abs()));
        columns.truncate(MAX_COLUMNS);
    }
    Ok(clusters)
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    weighted_mean(values.filter(|value| value.is_finite()).map(|value| (value, 1.0)))
}

fn of_numbers(name: &str, numbers: &[f64], members: &[Vec<usize>]) -> Vec<Option<ClusterColumn>> {
    let overall = mean(numbers.iter().copied());
    let deviation = mean(numbers.iter().map(|value| (value - overall) * (value - overall))).sqrt();
    let of_cluster = |rows: &Vec<usize>| {
        let value = mean(rows.iter().map(|&row| numbers[row]));
        let deviations = (value - overall) / deviation;
        // Rounding can give a constant a spread.
        let varies = deviation > 1e-9 * overall.abs();
        varies.then(|| ClusterColumn { name: name.into(), level: None, value, overall, deviations })
    };
    members.iter().map(of_cluster).collect()
}

fn of_levels(
    name: &str,
    categories: &Categories,
    members: &[Vec<usize>],
) -> Vec<Option<ClusterColumn>> {
    let codes = categories.codes();
    let levels: Vec<&str> = categories.levels().chain(["missing"]).collect();
    let totals = categories.counts();
    let mut counts = vec![0_usize; totals.len()];
    let of_cluster = |rows: &Vec<usize>| {
        let own_codes = || rows.iter().map(|&row| codes[row] as usize);
        own_codes().for_each(|code| counts[code] += 1);
        let shares = |code: usize| {
            (counts[code] as f64 / rows.len() as f64, totals[code] as f64 / codes.len() as f64)
        };
        let excess = |code: usize| shares(code).0 - shares(code).1;
        let code = own_codes().max_by(|&a, &b| excess(a).total_cmp(&excess(b)))?;
        let (value, overall) = shares(code);
        own_codes().for_each(|code| counts[code] = 0);
        let deviations = (value - overall) / (overall * (1.0 - overall)).sqrt();
        Some(ClusterColumn {
            name: name.into(),
            level: Some(levels[code].into()),
            value,
            overall,
            deviations,
        })
    };
    members.iter().map(of_cluster).collect()
}
