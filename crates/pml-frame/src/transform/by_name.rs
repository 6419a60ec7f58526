//! The built-in transformers by name, for JSON and the command line.

use super::{
    Chain, CountEncoder, DateParts, FitInput, FittedTransformer, Imputer, MinMaxScaler,
    OneHotEncoder, OrdinalEncoder, QuantileScaler, RobustScaler, StandardScaler, TargetEncoder,
    TfIdf, Transformer,
};
use crate::{Error, Result};
use pml_model::internal::json::{Given, Named, refused};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum TransformerSettings {
    StandardScaler {},
    MinMaxScaler {},
    RobustScaler { smooth_clipping: Option<bool> },
    QuantileScaler { quantiles: Option<usize> },
    Imputer { fill: Fill, indicator: Option<bool> },
    OneHotEncoder {},
    OrdinalEncoder { reserved_codes: Option<bool> },
    CountEncoder {},
    TargetEncoder { folds: Option<usize>, prior_weight: Option<f64> },
    DateParts {},
    TfIdf { max_words: Option<usize>, min_rows: Option<usize> },
    Chain { first: Box<Named<Self>>, second: Box<Named<Self>> },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fill {
    Mean,
    Median,
    MostFrequent,
    Constant(f64),
}

/// A transformer that was chosen at run time.
#[derive(Debug)]
pub struct AnyTransformer(Box<dyn Transformer>);

impl Transformer for AnyTransformer {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        self.0.fit(input)
    }
}

impl TransformerSettings {
    fn build(self) -> AnyTransformer {
        AnyTransformer(match self {
            Self::StandardScaler {} => Box::new(StandardScaler::new()),
            Self::MinMaxScaler {} => Box::new(MinMaxScaler::new()),
            Self::RobustScaler { smooth_clipping } => Box::new(
                RobustScaler::new().given(smooth_clipping, RobustScaler::with_smooth_clipping),
            ),
            Self::QuantileScaler { quantiles } => {
                Box::new(QuantileScaler::new().given(quantiles, QuantileScaler::with_quantiles))
            }
            Self::Imputer { fill, indicator } => {
                let imputer = match fill {
                    Fill::Mean => Imputer::mean(),
                    Fill::Median => Imputer::median(),
                    Fill::MostFrequent => Imputer::most_frequent(),
                    Fill::Constant(value) => Imputer::constant(value),
                };
                Box::new(imputer.given(indicator, Imputer::with_indicator))
            }
            Self::OneHotEncoder {} => Box::new(OneHotEncoder::new()),
            Self::OrdinalEncoder { reserved_codes } => Box::new(
                OrdinalEncoder::new().given(reserved_codes, OrdinalEncoder::with_reserved_codes),
            ),
            Self::CountEncoder {} => Box::new(CountEncoder::new()),
            Self::TargetEncoder { folds, prior_weight } => {
                let encoder = folds.map_or_else(TargetEncoder::ordered, TargetEncoder::out_of_fold);
                Box::new(encoder.given(prior_weight, TargetEncoder::with_prior_weight))
            }
            Self::DateParts {} => Box::new(DateParts::new()),
            Self::TfIdf { max_words, min_rows } => Box::new(
                TfIdf::new()
                    .given(max_words, TfIdf::with_max_words)
                    .given(min_rows, TfIdf::with_min_rows),
            ),
            Self::Chain { first, second } => {
                Box::new(Chain::new(first.0.build(), second.0.build()))
            }
        })
    }
}

/// Each column with one of its transformers, from an object such as
/// `{"town": "one_hot_encoder", "note": [{"kind": "tf_idf", "max_words": 500}, "count_encoder"]}`.
///
/// # Errors
/// On an unknown transformer or setting.
pub fn transformers_from_json(columns: &Value) -> Result<Vec<(&str, AnyTransformer)>> {
    let Value::Object(columns) = columns else {
        return Err(Error::setting("transformers", columns, "an object with columns as keys"));
    };
    let mut transformers = Vec::new();
    for (column, given) in columns {
        for one in given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice) {
            let Named::<TransformerSettings>(settings) = Named::deserialize(one)
                .map_err(|cause| refused("transformers", cause).in_column(column))?;
            transformers.push((column.as_str(), settings.build()));
        }
    }
    Ok(transformers)
}
