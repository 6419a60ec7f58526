//! The trainer's methods that take a family's own types. JSON reaches every family without them.

#[cfg(feature = "gbdt")]
impl crate::PipelineTrainer {
    /// Applies boosting `settings` over those given so far.
    #[must_use]
    pub fn with_gbdt(mut self, settings: pml_gbdt::GbdtSettings) -> Self {
        self.families.gbdt.booster = settings.or(&self.families.gbdt.booster);
        self
    }

    /// Applies the `settings` of a random forest over those given so far, and chooses the model `forest`.
    #[must_use]
    pub fn with_forest(mut self, settings: pml_gbdt::RandomForestSettings) -> Self {
        self.families.forest = settings.or(&self.families.forest);
        self.with_settings(crate::PipelineSettings::new().with_model(crate::ModelKind::Forest))
    }

    /// Makes the prediction (of two classes, the positive one's probability) monotone in a column.
    #[must_use]
    pub fn with_monotone(
        mut self,
        column: impl Into<String>,
        direction: pml_gbdt::Monotone,
    ) -> Self {
        self.families.gbdt.monotone.insert(column.into(), direction);
        self
    }

    /// Predicts several quantiles, such as `[0.05, 0.5, 0.95]`, which never cross. The one nearest the
    /// median is the prediction.
    #[must_use]
    pub fn with_quantiles(mut self, levels: impl Into<Vec<f64>>) -> Self {
        self.families.gbdt.set_quantiles(levels.into());
        self
    }

    /// Boosts on your own loss.
    #[must_use]
    pub fn with_objective(mut self, objective: impl pml_gbdt::Objective + 'static) -> Self {
        self.families.gbdt.custom_objective = Some(std::sync::Arc::new(objective));
        self
    }

    /// Trains on from `pipeline`: its transformers, classes and trees are kept, and more trees are
    /// added as by the preset `plain`, with its objective and constraints unless others are given.
    #[must_use]
    #[doc(alias = "warm_start")]
    pub fn with_start(mut self, pipeline: &crate::Pipeline) -> Self {
        self.start = Some(pipeline.clone());
        self
    }
}

#[cfg(feature = "nn")]
impl crate::PipelineTrainer {
    /// Applies network `settings` over those given so far, and chooses the model `mlp`.
    #[must_use]
    pub fn with_mlp(mut self, settings: crate::MlpSettings) -> Self {
        self.families.mlp = settings.or(&self.families.mlp);
        self.with_settings(crate::PipelineSettings::new().with_model(crate::ModelKind::Mlp))
    }
}

#[cfg(feature = "linear")]
impl crate::PipelineTrainer {
    /// Applies the `settings` of a linear model over those given so far, and chooses the model `linear`.
    #[must_use]
    pub fn with_linear(mut self, settings: pml_classic::LinearSettings) -> Self {
        self.families.linear.apply(&settings);
        self.with_settings(crate::PipelineSettings::new().with_model(crate::ModelKind::Linear))
    }
}
