//! Making a family's features from any part of the table.

use crate::families::ModelFamily;
use crate::task::{LabeledData, Prepared, TargetOutliers, TaskSpec};
use pml_frame::internal::with_roles_of;
use pml_frame::{FitOptions, Preprocessor};
use pml_model::Result;

pub(super) struct Featurizer<'a> {
    pub(super) spec: &'a TaskSpec,
    pub(super) options: FitOptions,
    outliers: Option<TargetOutliers>,
    winsorizes: bool,
}

impl<'a> Featurizer<'a> {
    pub(super) fn new<F: ModelFamily>(
        spec: &'a TaskSpec,
        settings: &F::Settings,
        table: &LabeledData,
        is_auto: bool,
    ) -> Result<Self> {
        let outliers =
            F::outlier_probe(settings).and_then(|probe| TargetOutliers::find(probe, &table.target));
        let winsorizes = match &outliers {
            Some(outliers) if is_auto => outliers.are_harmful(spec, table)?,
            _ => false,
        };
        let options = spec.options.clone();
        #[cfg(feature = "linear")]
        let options = crate::families::with_text_scores(options);
        Ok(Self { spec, options: F::feature_options(settings, options), outliers, winsorizes })
    }

    pub(super) fn prepare(
        &self,
        training: &LabeledData,
        validation: Option<&LabeledData>,
    ) -> Result<Prepared> {
        self.prepare_with(training, validation, &self.options)
    }

    /// Fits the transformers on a part of the table. Columns keep the roles that they have in
    /// `full`, the preprocessor of all of it.
    pub(super) fn prepare_fold(
        &self,
        training: &LabeledData,
        validation: &LabeledData,
        full: &Preprocessor,
    ) -> Result<Prepared> {
        self.prepare_with(training, Some(validation), &with_roles_of(self.options.clone(), full))
    }

    /// The outliers of the target, if training clips them.
    pub(super) fn clipped_outliers(&self) -> Option<&TargetOutliers> {
        self.outliers.as_ref().filter(|_| self.winsorizes)
    }

    pub(super) fn outlier_warning(&self) -> Option<String> {
        let outliers = self.outliers.as_ref()?;
        Some(if self.winsorizes { outliers.winsorized_warning() } else { outliers.kept_warning() })
    }

    fn prepare_with(
        &self,
        training: &LabeledData,
        validation: Option<&LabeledData>,
        options: &FitOptions,
    ) -> Result<Prepared> {
        let Some(outliers) = self.clipped_outliers() else {
            return self.spec.prepare(training, validation, options);
        };
        let training = outliers.winsorize(training)?;
        let validation = validation.map(|rows| outliers.winsorize(rows)).transpose()?;
        self.spec.prepare(&training, validation.as_ref(), options)
    }
}
