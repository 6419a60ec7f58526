//! What a model gives.

/// What a model gives for each row. Its scores, its report and the columns of its predictions
/// follow from this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputKind {
    /// One number.
    Number,
    /// A probability for each of this many classes.
    Classes(usize),
    /// A score that only orders the rows of one query, the highest first.
    Ranking,
    /// The predictions for several targets, one after another, with this many values in all.
    Targets(usize),
    /// The index of the nearest of this many clusters, and the distance to its centre.
    Clusters(usize),
    /// A score from 0 to 1 that is higher for stranger rows, and then 1 for an outlier or else 0.
    Anomaly,
    /// This many coordinates.
    Embedding(usize),
}

impl OutputKind {
    /// The values in one row's prediction.
    pub fn width(self) -> usize {
        match self {
            Self::Number | Self::Ranking => 1,
            Self::Clusters(_) | Self::Anomaly => 2,
            Self::Classes(count) | Self::Targets(count) | Self::Embedding(count) => count,
        }
    }

    /// The raw scores behind one row's prediction. Two classes share one: the log odds.
    pub fn raw_scores(self) -> usize {
        match self {
            Self::Classes(..=2) | Self::Anomaly => 1,
            _ => self.width(),
        }
    }

    /// The number of classes, if it has any.
    pub fn class_count(self) -> Option<usize> {
        match self {
            Self::Classes(count) => Some(count),
            _ => None,
        }
    }

    /// Whether it is learnt without a target.
    pub fn is_unsupervised(self) -> bool {
        matches!(self, Self::Clusters(_) | Self::Anomaly | Self::Embedding(_))
    }

    /// The kind of a classifier with this many classes, or of a regressor for `None`.
    pub fn from_class_count(count: Option<usize>) -> Self {
        count.map_or(Self::Number, Self::Classes)
    }
}
