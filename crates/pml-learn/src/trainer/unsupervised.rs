//! Training without a target: clustering, anomaly detection and embedding.

// Each build has only some of the models.
#![cfg_attr(not(all(feature = "gbdt", feature = "classic")), allow(unused))]

use super::PipelineTrainer;
use super::clusters::describe_clusters;
use super::sample::{RowSample, SampleSize};
use crate::families::ModelKind;
use crate::labels::Labels;
use crate::settings::{Preset, Task};
use crate::task::{LabeledData, check_has_rows, column_name, fit_options};
use crate::{Estimator, Pipeline, Summary, json};
use pml_frame::internal::{with_row_numbers, without_target};
use pml_frame::{Dataset, Fitted, Preprocessor, Recipe};
use pml_model::internal::Declared;
use pml_model::internal::json::Given;
use pml_model::{Error, ErrorKind, Progress, Result, Samples};
use std::sync::Arc;

/// The settings that reach a model without a target, beside its own.
const SHARED_SETTINGS: [&str; 7] =
    ["task", "preset", "drop", "role", "strict", "time_zone", "seed"];
const OWN_SETTINGS: [&str; 3] = ["clusters", "contamination", "components"];
/// Below this, Kaufman and Rousseeuw see no real clusters.
const WEAK_SILHOUETTE: f64 = 0.25;

impl PipelineTrainer {
    /// Fails on anything that was given and that `task` would not read.
    pub(super) fn check_unsupervised(&self, task: Task) -> Result<()> {
        let is_forest = task == Task::Anomaly
            && self.settings.model().is_none_or(|model| model == ModelKind::Forest);
        let mut given = Declared::given(&self.settings);
        given.extend(self.families.entries().iter().flat_map(|family| family.settings.given()));
        given.retain(|name| !SHARED_SETTINGS.contains(name) && !OWN_SETTINGS.contains(name));
        given.retain(|name| !(is_forest && ["model", "trees"].contains(name)));
        let others = [
            ("target; to leave a column out, give it to drop", !self.targets.is_empty()),
            ("preset best", self.settings.preset() == Some(Preset::Best)),
            ("valid", self.validation.is_some()),
            ("start", self.start.is_some()),
            ("Learner", self.learner.is_some()),
        ];
        let others = others.into_iter().filter_map(|(name, is_given)| is_given.then_some(name));
        match others.chain(given).next() {
            Some(name) => Err(Error::new(
                ErrorKind::Setting,
                format!("the task {} takes no {name}", task.name()),
            )),
            None => Ok(()),
        }
    }

    /// The features of all columns of `table` but the `excluded` and the dropped, made without a target.
    pub(super) fn fit_unlabeled(
        &self,
        table: &LabeledData,
        excluded: &[String],
        recipe: Recipe,
    ) -> Result<Fitted> {
        let data = &table.data;
        let mut excluded = excluded.to_vec();
        for name in self.settings.drop().unwrap_or_default() {
            excluded.push(column_name(data, "drop", &name)?);
        }
        check_has_rows(data)?;
        let mut columns = data.feature_names();
        columns.retain(|name| !excluded.iter().any(|other| other == name));
        let options = fit_options(&self.transformers, &self.settings).with_recipe(recipe);
        Preprocessor::fit(data, &columns, &table.target, &without_target(options))
    }

    pub(super) fn fit_unsupervised(
        &self,
        data: &Dataset,
        task: Task,
        reason: String,
    ) -> Result<Pipeline> {
        let table = LabeledData::unlabeled(with_row_numbers(data))?;
        let recipe = if task == Task::Anomaly { Recipe::Trees } else { Recipe::Distance };
        self.monitor.report(&Progress::new("preparing the columns", 0, 1))?;
        let fitted = self.fit_unlabeled(&table, &[], recipe)?;
        let seed = self.settings.seed_or_default();
        let mut summary = Summary {
            rows: data.rows(),
            task_reason: reason,
            settings: json::fields(&self.settings.clone().with_task(task).with_seed(seed)),
            choices: fitted.notes().iter().map(ToString::to_string).collect(),
            warnings: fitted.warnings().iter().map(ToString::to_string).collect(),
            ..Summary::default()
        };
        let estimator = match task {
            Task::Clustering => self.fit_clusters(&table.data, &fitted, &mut summary),
            Task::Anomaly => self.fit_isolation(fitted.samples(), &mut summary),
            _ => self.fit_components(fitted.samples(), &mut summary),
        };
        let estimator = estimator.map_err(|error| match error.kind() {
            ErrorKind::Data => table.data.locate(error),
            _ => error,
        })?;
        let sample = RowSample::draw(
            &table,
            fitted.preprocessor().schema().len(),
            SampleSize::PROFILE,
            seed,
        )?;
        let mut pipeline = Pipeline::assemble(
            fitted.into_preprocessor(),
            estimator,
            Labels::default(),
            None,
            summary,
        )?;
        pipeline.profile = Some(Arc::new(sample.profile(&pipeline, None)?));
        Ok(pipeline)
    }

    fn fit_clusters(
        &self,
        data: &Dataset,
        fitted: &Fitted,
        summary: &mut Summary,
    ) -> Result<Box<dyn Estimator>> {
        #[cfg(feature = "classic")]
        {
            use pml_classic::KMeansSettings;
            let given = self.settings.clusters();
            let settings = KMeansSettings::new()
                .with_seed(self.settings.seed_or_default())
                .given(given, KMeansSettings::with_clusters);
            let model =
                pml_classic::internal::fit_kmeans(fitted.samples(), &settings, &self.monitor)?;
            let found: Vec<f64> = model.predict(fitted.samples())?.to_vec()?;
            let mut members = vec![Vec::new(); model.clusters()];
            found
                .iter()
                .step_by(2)
                .enumerate()
                .for_each(|(row, &cluster)| members[cluster as usize].push(row));
            summary.clusters = describe_clusters(fitted.preprocessor(), data, &members)?;
            summary.settings.insert("clusters".into(), model.clusters().into());
            if given.is_none() {
                summary
                    .choices
                    .push(format!("{} clusters, which have the best silhouette", model.clusters()));
                if model.silhouette().is_some_and(|own| own < WEAK_SILHOUETTE) {
                    let warning = "the rows form no clear clusters, so their number is a weak guess; give clusters to choose it";
                    summary.warnings.push(warning.into());
                }
            }
            Ok(Box::new(model))
        }
        #[cfg(not(feature = "classic"))]
        Err(Error::new(ErrorKind::Setting, crate::families::lacks_feature("classic")))
    }

    fn fit_isolation(
        &self,
        samples: &Samples,
        summary: &mut Summary,
    ) -> Result<Box<dyn Estimator>> {
        #[cfg(feature = "gbdt")]
        {
            use pml_gbdt::{IsolationForest, IsolationSettings};
            let given = IsolationSettings::new()
                .with_seed(self.settings.seed_or_default())
                .given(self.settings.contamination(), IsolationSettings::with_contamination)
                .given(self.families.forest.trees(), IsolationSettings::with_trees);
            let model = IsolationForest::fit(samples, &given)?;
            summary.settings.insert("trees".into(), given.trees_or_default().into());
            summary
                .settings
                .insert("contamination".into(), given.contamination_or_default().into());
            Ok(Box::new(model))
        }
        #[cfg(not(feature = "gbdt"))]
        Err(Error::new(ErrorKind::Setting, crate::families::lacks_feature("gbdt")))
    }

    fn fit_components(
        &self,
        samples: &Samples,
        summary: &mut Summary,
    ) -> Result<Box<dyn Estimator>> {
        #[cfg(feature = "classic")]
        {
            let model = super::reduction::fit_pca(samples, &self.settings)?;
            summary.settings.insert("components".into(), model.components().into());
            Ok(Box::new(model))
        }
        #[cfg(not(feature = "classic"))]
        Err(Error::new(ErrorKind::Setting, crate::families::lacks_feature("classic")))
    }
}
