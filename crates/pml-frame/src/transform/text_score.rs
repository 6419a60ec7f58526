//! Free text as the score that a linear model of its n-grams gives it.

use super::ngrams::{NGrams, Tokenizer};
use super::statistics::load_finite;
use super::target::encoded_classes;
use super::{FitInput, FittedTransformer, Outcome, Output, Reads, Transformer};
use crate::folds::assign_folds;
use crate::{Result, Value};
use pml_model::internal::Weights;
use pml_model::{Samples, SparseMatrix, StateReader, StateWriter, Stateful, Target, TrainingData};
use pml_tensor::internal::parallel;
use std::cell::RefCell;

const FOLDS: usize = 5;
const MAX_NGRAMS: usize = 1 << 17;
/// With many classes, fewer n-grams are kept.
const MAX_COEFFICIENTS: usize = 1 << 19;
const TELLING_WORDS: usize = 3;

/// A linear model, as the crate that can fit one hands it over.
pub struct LinearFit {
    /// One for each raw score.
    pub intercepts: Vec<f64>,
    /// Raw score by raw score.
    pub coefficients: Vec<f64>,
    /// The penalty that it was fitted with.
    pub l2: f64,
}

/// How the strength of the penalty is known.
pub enum L2<'a> {
    /// It is the best on these rows.
    ChosenOn(&'a TrainingData),
    /// It was chosen before.
    Given(f64),
}

/// Makes `NAME:score`, or for three or more classes `NAME:score_K`, and `NAME:length` in characters.
/// A training row gets the score of a model that has not seen its group.
#[derive(Debug)]
pub struct TextScore {
    /// Fits the models.
    pub fit: fn(&TrainingData, L2<'_>) -> Result<LinearFit>,
}

impl Transformer for TextScore {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        let classes = encoded_classes(input.target());
        let width = classes.len().max(1);
        let categories = input.categories()?;
        let texts: Vec<&str> = categories.levels().collect();
        let ngrams = NGrams::fit(&texts, MAX_NGRAMS.min(MAX_COEFFICIENTS / width));
        let text_of = |code: &u32| texts.get(*code as usize).copied().unwrap_or_default();
        let rows = Rows::new(&ngrams, categories.codes().iter().map(text_of).collect());
        let all = TrainingData::new(
            rows.to_samples(ngrams.len())?,
            with_classes(input.target(), &classes)?,
        )?;

        // Rows are held out by their weight, so that all fits share the one matrix.
        let fold_of = assign_folds(all.rows(), input.groups(), FOLDS, input.seed());
        let weights = Weights(input.weights());
        let part = |is_kept: &dyn Fn(usize) -> bool| {
            let weight = |(row, &fold): (usize, &u32)| {
                if is_kept(fold as usize) { weights.of(row) } else { 0.0 }
            };
            all.clone().with_weights(fold_of.iter().enumerate().map(weight).collect())
        };
        let first = match (part(&|fold| fold != 0), part(&|fold| fold == 0)) {
            (Ok(training), Ok(validation)) => {
                Some((self.fit)(&training, L2::ChosenOn(&validation))?)
            }
            _ => None,
        };
        let l2 = first.as_ref().map_or(1.0, |first| first.l2);
        // The last of these holds out no row.
        let others = parallel::map(true, 1..=FOLDS, |own| {
            part(&|fold| fold != own)
                .ok()
                .map(|training| (self.fit)(&training, L2::Given(l2)))
                .transpose()
        });
        let mut fits: Vec<Option<LinearFit>> =
            [Ok(first)].into_iter().chain(others).collect::<Result<_>>()?;
        let whole = fits.pop().flatten().expect("some row has weight");

        let mut outputs: Vec<Vec<f64>> = Vec::new();
        for output in 0..width {
            let score = |(row, &fold): (usize, &u32)| {
                fits[fold as usize].as_ref().map_or(f64::NAN, |fit| rows.score(row, fit, output))
            };
            outputs.push(fold_of.iter().enumerate().map(score).collect());
        }
        outputs.push(
            categories.codes().iter().map(|code| text_of(code).chars().count() as f64).collect(),
        );
        input.set_training_outputs(outputs);
        Ok(Box::new(FittedTextScore::new(ngrams, classes, &whole)))
    }
}

/// `target` with the given `classes` first, and all others as one more.
fn with_classes(target: &Target, classes: &[u32]) -> Result<Target> {
    let Some(count) = target.class_count().filter(|_| !classes.is_empty()) else {
        return Ok(target.clone());
    };
    let place =
        |&class: &f64| classes.binary_search(&(class as u32)).unwrap_or(classes.len()) as u32;
    Target::classes(
        &target.values().iter().map(place).collect::<Vec<_>>(),
        count.min(classes.len() + 1),
    )
}

/// The training texts as compressed sparse rows.
struct Rows {
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f32>,
}

impl Rows {
    fn new(ngrams: &NGrams, texts: Vec<&str>) -> Self {
        let mut rows = Self { offsets: vec![0], indices: Vec::new(), values: Vec::new() };
        let mut tokenizer = Tokenizer::default();
        let mut found = Vec::new();
        for text in texts {
            let factor = ngrams.find(&mut tokenizer, text, &mut found);
            rows.values.extend(found.iter().map(|&index| (ngrams.weight(index) * factor) as f32));
            rows.indices.append(&mut found);
            rows.offsets.push(rows.indices.len());
        }
        rows
    }

    /// Samples need a feature, even if no n-gram was kept.
    fn to_samples(&self, ngrams: usize) -> Result<Samples> {
        Samples::from_sparse(SparseMatrix::from_csr(
            ngrams.max(1),
            &self.offsets,
            &self.indices,
            &self.values,
        )?)
    }

    fn score(&self, row: usize, fit: &LinearFit, output: usize) -> f64 {
        let coefficients = fit.of_output(output);
        let stored = self.offsets[row]..self.offsets[row + 1];
        let terms =
            stored.map(|at| f64::from(self.values[at]) * coefficients[self.indices[at] as usize]);
        fit.intercepts[output] + terms.sum::<f64>()
    }
}

impl LinearFit {
    fn of_output(&self, output: usize) -> &[f64] {
        let count = self.coefficients.len() / self.intercepts.len();
        &self.coefficients[output * count..][..count]
    }
}

#[derive(Debug)]
pub(super) struct FittedTextScore {
    ngrams: NGrams,
    /// Those that have a score; none if there is only one score.
    classes: Vec<u32>,
    intercepts: Vec<f64>,
    /// Score by score.
    coefficients: Vec<f64>,
}

impl FittedTextScore {
    fn new(ngrams: NGrams, classes: Vec<u32>, fit: &LinearFit) -> Self {
        let width = classes.len().max(1);
        let coefficients =
            (0..width).flat_map(|output| &fit.of_output(output)[..ngrams.len()]).copied().collect();
        Self { ngrams, classes, intercepts: fit.intercepts[..width].into(), coefficients }
    }

    /// What an n-gram adds to a score, before the text's weights are scaled.
    fn term(&self, output: usize, index: u32) -> f64 {
        self.ngrams.weight(index) * self.coefficients[output * self.ngrams.len() + index as usize]
    }
}

impl FittedTransformer for FittedTextScore {
    fn reads(&self) -> Reads {
        Reads::Text
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        let score = |name: String| Output { uses_target: true, ..Output::number(name) };
        let mut outputs = match self.classes.as_slice() {
            [] => vec![score(format!("{column}:score"))],
            classes => {
                classes.iter().map(|class| score(format!("{column}:score_{class}"))).collect()
            }
        };
        outputs.push(Output::number(format!("{column}:length")));
        outputs
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        thread_local! {
            static SCRATCH: RefCell<(Tokenizer, Vec<u32>)> = RefCell::default();
        }
        let text = cell.text().unwrap_or_default();
        SCRATCH.with_borrow_mut(|(tokenizer, found)| {
            let factor = self.ngrams.find(tokenizer, text, found);
            for (output, intercept) in self.intercepts.iter().enumerate() {
                out[output] = intercept
                    + factor * found.iter().map(|&index| self.term(output, index)).sum::<f64>();
            }
        });
        out[self.intercepts.len()] = text.chars().count() as f64;
        Outcome::Known
    }

    /// Each n-gram counts for the first word that has it.
    fn telling_words(&self, text: &str, class: usize) -> Option<String> {
        let output = if self.classes.is_empty() {
            Ok(0)
        } else {
            self.classes.binary_search(&(class as u32))
        };
        let Ok(output) = output else { return Some(String::new()) };
        let mut tokenizer = Tokenizer::default();
        let mut found = Vec::new();
        let factor = self.ngrams.find(&mut tokenizer, text, &mut found);
        let mut is_counted = vec![false; found.len()];
        let mut words: Vec<(&str, f64)> = Vec::new();
        self.ngrams.for_each_known(&mut tokenizer, text, |index, word| {
            if std::mem::replace(
                &mut is_counted[found.partition_point(|&other| other < index)],
                true,
            ) {
                return;
            }
            let effect = factor * self.term(output, index);
            match words.last_mut() {
                Some((last, sum)) if *last == word => *sum += effect,
                _ => words.push((word, effect)),
            }
        });
        words.sort_by(|(_, a), (_, b)| b.abs().total_cmp(&a.abs()));
        let shown =
            words.iter().take(TELLING_WORDS).map(|(word, effect)| format!("{word} ({effect:+.2})"));
        Some(shown.collect::<Vec<_>>().join(" "))
    }
}

impl Stateful for FittedTextScore {
    const KIND: &'static str = "frame.text_score";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("classes", &self.classes)?;
        state.values("intercepts", &self.intercepts)?;
        state.values("coefficients", &self.coefficients)?;
        self.ngrams.save(state)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let ngrams = NGrams::load(state)?;
        let classes: Vec<u32> = state.setting("classes")?;
        let width = classes.len().max(1);
        let intercepts = load_finite(state, "intercepts", width)?;
        let coefficients = load_finite(state, "coefficients", width.saturating_mul(ngrams.len()))?;
        Ok(Self { ngrams, classes, intercepts, coefficients })
    }
}
