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
}

impl OutputKind {
    /// The values in one row's prediction.
    pub fn width(self) -> usize {
        match self {
            Self::Number => 1,
            Self::Classes(count) => count,
        }
    }

    /// The raw scores behind one row's prediction. Two classes share one: the log odds.
    pub fn raw_scores(self) -> usize {
        match self {
            Self::Number | Self::Classes(..=2) => 1,
            Self::Classes(count) => count,
        }
    }

    /// The number of classes, if it has any.
    pub fn class_count(self) -> Option<usize> {
        match self {
            Self::Number => None,
            Self::Classes(count) => Some(count),
        }
    }

    /// The kind of a classifier with this many classes, or of a regressor for `None`.
    pub fn from_class_count(count: Option<usize>) -> Self {
        count.map_or(Self::Number, Self::Classes)
    }
}
