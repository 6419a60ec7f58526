//! The setting `pca`: a model learns from the principal components of some columns, in their place.

use crate::Estimator;
use crate::models::{Projected, component_columns};
use crate::selection::{Run, Trained};
use crate::settings::PipelineSettings;
use crate::task::{LabeledData, TaskSpec, column_name};
use crate::text::percent;
use crate::uncertainty::Quantiles;
use pml_classic::{Pca, PcaSettings};
use pml_frame::internal::{splice, without_columns, without_target};
use pml_frame::transform::Imputer;
use pml_frame::{Column, DataFrame, Preprocessor, Recipe};
use pml_model::internal::json::Given;
use pml_model::{Error, ErrorKind, Result, Samples};

pub(super) fn fit_pca(samples: &Samples, settings: &PipelineSettings) -> Result<Pca> {
    let own = PcaSettings::new().with_seed(settings.seed_or_default());
    Pca::fit(samples, &own.given(settings.components(), PcaSettings::with_components))
}

/// Calls `fit` on the run and the table with the components, and makes its result read the columns.
pub(super) fn fit_reduced(
    run: Run<'_>,
    table: LabeledData,
    fit: impl FnOnce(Run<'_>, LabeledData) -> Result<(Trained, Option<Quantiles>)>,
) -> Result<(Trained, Option<Quantiles>)> {
    let (reduced, others) = divide_columns(run.spec, &table)?;
    let options = without_columns(run.spec.options.clone(), &others).with_recipe(Recipe::Distance);
    let fitted = Preprocessor::fit(&table.data, &reduced, &table.target, &without_target(options))?;
    let pca =
        fit_pca(fitted.samples(), &run.spec.settings).map_err(|error| error.context("pca"))?;
    let names: Vec<String> =
        (1..=pca.components()).map(|number| format!("component_{number}")).collect();
    if let Some(name) = names.iter().find(|name| table.data.column(name).is_ok()) {
        return Err(Error::new(ErrorKind::Setting, "pca needs this name; rename the column")
            .in_column(name));
    }

    let lenient = fitted.preprocessor().clone().with_strict(false);
    let with_components = |rows: LabeledData| -> Result<LabeledData> {
        let mut columns = Vec::new();
        for (name, values) in
            names.iter().zip(component_columns(&pca, lenient.transform(&rows.data)?.samples())?)
        {
            columns.push(Column::floats(
                name,
                Vec::from_iter(values.to_vec::<f32>()?.into_iter().map(f64::from)),
            ));
        }
        Ok(LabeledData { data: rows.data.with_columns(&DataFrame::new(columns)?)?, ..rows })
    };
    let validation = run.validation.cloned().map(with_components).transpose()?;
    // No component is missing, so this leaves them as they are, whatever the model's recipe.
    let options = without_columns(run.spec.options.clone(), &reduced);
    let options = names
        .iter()
        .fold(options, |options, name| options.with_transformer(name, Imputer::constant(0.0)));
    let spec = TaskSpec {
        columns: [&names[..], &others].concat(),
        components: names.clone(),
        options,
        ..run.spec.clone()
    };
    let (mut trained, mut quantiles) =
        fit(Run { spec: &spec, validation: validation.as_ref(), ..run }, with_components(table)?)?;

    let projected =
        |estimator| -> Box<dyn Estimator> { Box::new(Projected { pca: pca.clone(), estimator }) };
    trained.preprocessor = splice(fitted.preprocessor(), &trained.preprocessor, &names)?;
    trained.estimator = projected(trained.estimator);
    if let Some(Quantiles { others, .. }) = &mut quantiles {
        *others = others.drain(..).map(projected).collect();
    }
    let kept = percent(pca.variance_shares().iter().sum::<f64>().min(1.0));
    let summary = &mut trained.summary;
    summary.choices.insert(
        0,
        format!(
            "{} components in place of {} columns, with {kept} of their variance",
            names.len(),
            reduced.len()
        ),
    );
    summary.choices.extend(fitted.notes().iter().map(ToString::to_string));
    summary.warnings.extend(fitted.warnings().iter().map(ToString::to_string));
    summary.settings.insert("components".into(), names.len().into());
    Ok((trained, quantiles))
}

/// The columns that `pca` names, and the others.
fn divide_columns(spec: &TaskSpec, table: &LabeledData) -> Result<(Vec<String>, Vec<String>)> {
    let mut named = Vec::new();
    for given in spec.settings.pca().unwrap_or_default() {
        let found: Vec<&String> =
            match given.strip_suffix('*').filter(|_| !spec.columns.contains(&given)) {
                Some(start) => spec.columns.iter().filter(|name| name.starts_with(start)).collect(),
                None => {
                    let name = column_name(&table.data, "pca", &given)?;
                    spec.columns.iter().filter(|own| **own == name).collect()
                }
            };
        if found.is_empty() {
            return Err(Error::new(
                ErrorKind::Setting,
                format!("pca: {given:?} is no column to learn from"),
            ));
        }
        named.extend(found);
    }
    Ok(spec.columns.iter().cloned().partition(|name| named.contains(&name)))
}
