//! Naive Bayes: each feature is evidence for a class by itself.

use pml_model::internal::{ColumnView, Range, Weights, check_features, check_row, column_view};
use pml_model::{Error, ErrorKind, Result, Samples, Stateful, TrainingData};
use pml_tensor::Tensor;
use pml_tensor::internal::memory::check_memory;
use pml_tensor::internal::parallel;
use serde::{Deserialize, Serialize};

/// A class's variance is at least this share of that within all classes, or a class in which a feature
/// happens to be constant would be certain.
const MIN_VARIANCE_SHARE: f64 = 1e-3;
/// Stands in for the logarithm of 0, which could not be saved or subtracted.
const IMPOSSIBLE: f64 = -1e250;
const MAX_VALUE: f64 = 1e100;
const TASK_ROWS: usize = 1024;

pml_model::settings! {
    /// Settings for naive Bayes.
    pub struct BayesSettings {
        /// What is added to the count of each level in each class
        smoothing: f64 { default: 1.0, range: Range::Positive, },
    }
}

impl BayesSettings {
    /// Checks the settings, as training does too.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn check(&self) -> Result<()> {
        self.check_ranges()
    }
}

/// How a feature is distributed within a class, which says what its lines of the table mean. A line has a
/// number for each class.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Distribution {
    /// It tells nothing, and has no line.
    Constant,
    /// Lines of means, of one over twice the variances, and of the log densities at the means.
    Normal,
    /// A line of log probabilities for each of this many codes.
    Levels(u32),
    /// One line, which the value multiplies.
    Linear,
}

impl Distribution {
    fn lines(self) -> usize {
        match self {
            Self::Constant => 0,
            Self::Normal => 3,
            Self::Levels(count) => count as usize,
            Self::Linear => 1,
        }
    }

    /// Adds the log likelihood of `value` to each class's score. A missing value or unknown level adds nothing.
    #[inline]
    fn add(self, lines: &[f64], value: f64, scores: &mut [f64]) {
        let classes = scores.len();
        let line = |at: usize| &lines[at * classes..][..classes];
        let value = value.clamp(-MAX_VALUE, MAX_VALUE);
        match self {
            _ if value.is_nan() => {}
            Self::Normal => {
                for (class, score) in scores.iter_mut().enumerate() {
                    let gap = value - line(0)[class];
                    *score += (line(2)[class] - gap * gap * line(1)[class]).max(IMPOSSIBLE);
                }
            }
            Self::Levels(count)
                if value.fract() == 0.0 && (0.0..f64::from(count)).contains(&value) =>
            {
                scores.iter_mut().zip(line(value as usize)).for_each(|(score, own)| *score += own);
            }
            Self::Linear => {
                scores.iter_mut().zip(line(0)).for_each(|(score, own)| *score += value * own)
            }
            _ => {}
        }
    }
}

/// A naive Bayes classifier. A number is normal within each class, and a category, or a number that is only
/// ever 0 or 1, has a share for each level. The columns of a sparse matrix are counts, as of words.
///
/// ```
/// use pml_classic::{BayesSettings, NaiveBayes, Samples, Target, TrainingData};
///
/// let samples = Samples::from_rows(&[1.0, 2.0, 8.0, 9.0], 1)?;
/// let data = TrainingData::new(samples, Target::classes(&[0, 0, 1, 1], 2)?)?;
/// let model = NaiveBayes::fit(&data, &BayesSettings::new())?;
/// assert_eq!(model.predict(&Samples::from_rows(&[5.0], 1)?)?.to_vec::<f64>()?, [0.5, 0.5]);
/// # Ok::<(), pml_classic::Error>(())
/// ```
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "classic.bayes", check = Self::check)]
pub struct NaiveBayes {
    distributions: Vec<Distribution>,
    #[stateful(values)]
    log_priors: Vec<f64>,
    /// The lines of one feature after another.
    #[stateful(values)]
    table: Vec<f64>,
}

impl NaiveBayes {
    /// Trains on classes.
    ///
    /// # Errors
    /// If a setting is out of range, the target is numbers, or a value is infinite or a negative count.
    pub fn fit(data: &TrainingData, settings: &BayesSettings) -> Result<Self> {
        fit_with_evidence(data, settings, &[])
    }

    /// The number of features in a row.
    pub fn features(&self) -> usize {
        self.distributions.len()
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.log_priors.len()
    }

    /// Each class's probability, as `f64` of shape `[N, classes]`.
    ///
    /// # Errors
    /// If `samples` has another number of features.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        check_features(self.features(), samples.features())?;
        let classes = self.classes();
        let mut scores = self.log_priors.repeat(samples.rows());
        let tasks = scores.chunks_mut(TASK_ROWS * classes).zip((0..).step_by(TASK_ROWS));
        parallel::for_each(true, tasks, |(scores, first)| {
            let rows = first..first + scores.len() / classes;
            for (feature, (distribution, lines)) in self.lines().enumerate() {
                let column = column_view(samples, feature);
                let mut add = |row: usize, value| {
                    distribution.add(
                        lines,
                        value,
                        &mut scores[(row - first) * classes..][..classes],
                    );
                };
                match distribution {
                    Distribution::Linear => column.for_each_stored(rows.clone(), add),
                    _ => rows.clone().for_each(|row| add(row, column.get(row))),
                }
            }
            scores.chunks_mut(classes).for_each(softmax);
        });
        Tensor::from_vec(scores, &[samples.rows(), classes])
    }

    /// Writes one row's probabilities, with the same bits.
    ///
    /// # Errors
    /// If `row` or `probabilities` has the wrong length.
    pub fn predict_row(&self, row: &[f64], probabilities: &mut [f64]) -> Result<()> {
        check_row(self.features(), row, self.classes(), probabilities)?;
        probabilities.copy_from_slice(&self.log_priors);
        for ((distribution, lines), &value) in self.lines().zip(row) {
            distribution.add(lines, value, probabilities);
        }
        softmax(probabilities);
        Ok(())
    }

    fn lines(&self) -> impl Iterator<Item = (Distribution, &[f64])> {
        let mut rest = &self.table[..];
        self.distributions
            .iter()
            .filter_map(move |&own| Some((own, rest.split_off(..own.lines() * self.classes())?)))
    }

    fn check(&self) -> Result<(), &'static str> {
        let lines: usize = self.distributions.iter().map(|own| own.lines()).sum();
        let fits =
            self.classes() >= 2 && lines.checked_mul(self.classes()) == Some(self.table.len());
        let are_finite = self.table.iter().chain(&self.log_priors).all(|value| value.is_finite());
        (fits && are_finite)
            .then_some(())
            .ok_or("its table is not finite, or does not fit its features")
    }
}

fn softmax(scores: &mut [f64]) {
    let highest = scores.iter().copied().fold(f64::MIN, f64::max);
    scores.iter_mut().for_each(|score| *score = libm::exp(*score - highest));
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}

/// [`NaiveBayes::fit`] where some features are `evidence` already: each of those is a class's log likelihood
/// as it stands, or has no class and is passed over.
///
/// # Errors
/// As [`NaiveBayes::fit`].
pub fn fit_with_evidence(
    data: &TrainingData,
    settings: &BayesSettings,
    evidence: &[(usize, Option<usize>)],
) -> Result<NaiveBayes> {
    settings.check()?;
    let rows = Rows::new(data)?;
    let samples = data.samples();
    let mut priors = vec![0.0; rows.classes];
    (0..data.rows()).for_each(|row| priors[rows.class(row)] += rows.weights.of(row));
    let total: f64 = priors.iter().sum();
    let log_priors =
        priors.iter().map(|weight| libm::log(weight / total).max(IMPOSSIBLE)).collect();
    let smoothing = settings.smoothing_or_default();
    if matches!(column_view(samples, 0), ColumnView::Sparse { .. }) {
        let distributions = vec![Distribution::Linear; samples.features()];
        return Ok(NaiveBayes {
            distributions,
            log_priors,
            table: word_log_likelihoods(data, smoothing)?,
        });
    }

    let lines: usize = samples.category_counts().iter().map(|&count| count.max(3)).sum();
    let what = format!("counting {lines} levels in {} classes", rows.classes);
    check_memory((lines * size_of::<f64>()) as u64 * rows.classes as u64, &what)?;
    let fitted = parallel::map(true, 0..samples.features(), |feature| {
        let values = column_view(samples, feature).to_vec(data.rows());
        if let Some(row) = values.iter().position(|value| value.abs() > MAX_VALUE) {
            let message =
                format!("feature {feature} is {:e}, but must be finite, up to 1e100", values[row]);
            return Err(Error::new(ErrorKind::Data, message).at_row(row as u64 + 1));
        }
        let is_flag = || values.iter().all(|&value| value == 0.0 || value == 1.0 || value.is_nan());
        Ok(
            match (evidence.iter().find(|own| own.0 == feature), samples.category_counts()[feature])
            {
                (Some(&(_, class)), _) => (
                    Distribution::Linear,
                    (0..rows.classes).map(|own| f64::from(Some(own) == class)).collect(),
                ),
                (None, 0) if is_flag() => rows.levels(&values, 2, smoothing),
                (None, 0) => rows.normal(&values),
                (None, count) => rows.levels(&values, count, smoothing),
            },
        )
    });
    let (distributions, tables): (_, Vec<Vec<f64>>) = fitted.into_iter().collect::<Result<_>>()?;
    Ok(NaiveBayes { distributions, log_priors, table: tables.concat() })
}

/// Multinomial naive Bayes: for each feature, the logarithm of its share of each class's counts.
///
/// # Errors
/// If the target is numbers, or a count is negative or not finite.
pub fn word_log_likelihoods(data: &TrainingData, smoothing: f64) -> Result<Vec<f64>> {
    let rows = Rows::new(data)?;
    let mut counts = vec![smoothing; data.samples().features() * rows.classes];
    let mut first_bad = None;
    for (feature, counts) in counts.chunks_mut(rows.classes).enumerate() {
        column_view(data.samples(), feature).for_each_stored(0..data.rows(), |row, count| {
            counts[rows.class(row)] += rows.weights.of(row) * count;
            first_bad =
                first_bad.or((!(0.0..=MAX_VALUE).contains(&count)).then_some((row, feature)));
        });
    }
    match first_bad {
        Some((row, feature)) => {
            let message =
                format!("feature {feature} is sparse, so it must be a count: finite and 0 or more");
            Err(Error::new(ErrorKind::Data, message).at_row(row as u64 + 1))
        }
        None => Ok(log_shares(counts, rows.classes)),
    }
}

/// Turns lines of `counts` into the logarithms of their shares within each class.
fn log_shares(mut counts: Vec<f64>, classes: usize) -> Vec<f64> {
    for class in 0..classes {
        let total: f64 = counts[class..].iter().step_by(classes).sum();
        counts[class..]
            .iter_mut()
            .step_by(classes)
            .for_each(|count| *count = libm::log(*count / total));
    }
    counts
}

/// The training rows, apart from their features.
struct Rows<'a> {
    classes: usize,
    targets: &'a [f64],
    weights: Weights<'a>,
}

impl<'a> Rows<'a> {
    fn new(data: &'a TrainingData) -> Result<Self> {
        let Some(classes @ 2..) = data.target().class_count().filter(|_| data.margins().is_none())
        else {
            return Err(Error::new(
                ErrorKind::Data,
                "naive Bayes learns two or more classes, and takes no margins",
            ));
        };
        Ok(Self { classes, targets: data.target().values(), weights: Weights(data.weights()) })
    }

    fn class(&self, row: usize) -> usize {
        self.targets[row] as usize
    }

    /// Each class's weighted sum of `term`, which is given a value that is not missing and its class.
    fn sums(&self, values: &[f64], term: impl Fn(f64, usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.classes];
        for (row, &value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            sums[self.class(row)] += self.weights.of(row) * term(value, self.class(row));
        }
        sums
    }

    fn levels(&self, values: &[f64], count: usize, smoothing: f64) -> (Distribution, Vec<f64>) {
        let mut counts = vec![smoothing; count * self.classes];
        for (row, value) in
            values.iter().enumerate().filter(|(_, value)| (0.0..count as f64).contains(value))
        {
            counts[*value as usize * self.classes + self.class(row)] += self.weights.of(row);
        }
        (Distribution::Levels(count as u32), log_shares(counts, self.classes))
    }

    fn normal(&self, values: &[f64]) -> (Distribution, Vec<f64>) {
        let weights = self.sums(values, |_, _| 1.0);
        let total: f64 = weights.iter().sum();
        let sums = self.sums(values, |value, _| value);
        let mean = sums.iter().sum::<f64>() / total;
        let variance =
            self.sums(values, |value, _| (value - mean).powi(2)).iter().sum::<f64>() / total;
        if total == 0.0 || variance <= 1e-24 * mean * mean || variance < 1e-200 {
            return (Distribution::Constant, Vec::new());
        }
        // A class that has no values is like all rows.
        let by_class = |sums: &[f64], overall: f64| -> Vec<f64> {
            let own =
                |(sum, &weight): (&f64, &f64)| if weight > 0.0 { sum / weight } else { overall };
            sums.iter().zip(&weights).map(own).collect()
        };
        let means = by_class(&sums, mean);
        let squares = self.sums(values, |value, class| (value - means[class]).powi(2));
        let least = (MIN_VARIANCE_SHARE * squares.iter().sum::<f64>() / total).max(1e-9 * variance);
        let variances: Vec<f64> =
            by_class(&squares, variance).iter().map(|own| own.max(least)).collect();
        let factors = variances.iter().map(|variance| 0.5 / variance);
        let peaks = variances.iter().map(|variance| -0.5 * libm::log(*variance));
        (Distribution::Normal, means.iter().copied().chain(factors).chain(peaks).collect())
    }
}
