//! Indices and ranges that may count from the end.

use std::fmt;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

pub(crate) use sealed::Bounds;

mod sealed {
    pub trait Index: Copy {
        fn signed(self) -> i128;
    }

    pub trait IndexRange {
        fn bounds(self) -> Bounds;
    }

    #[derive(Clone, Copy)]
    pub struct Bounds {
        pub(super) start: i128,
        pub(super) end: Option<i128>,
        pub(super) inclusive: bool,
    }
}

/// An axis, or a place on one: a `usize`, `isize`, `i32` or `i64`. -1 is the last. Sealed.
pub trait Index: sealed::Index {}

/// A range of [`Index`] values in any of Rust's forms, or a pair `(start, end)`, which unlike
/// `1..-1` does not look empty to clippy. Sealed.
pub trait IndexRange: sealed::IndexRange {}

impl<T: sealed::Index> Index for T {}
impl<T: sealed::IndexRange> IndexRange for T {}

macro_rules! indices {
    ($($int:ty),*) => {$(
        impl sealed::Index for $int {
            fn signed(self) -> i128 {
                self as i128
            }
        }
    )*};
}
indices!(usize, isize, i32, i64);

macro_rules! ranges {
    ($($form:ty: |$range:ident| $start:expr, $end:expr, $inclusive:expr;)*) => {$(
        impl<I: Index> sealed::IndexRange for $form {
            fn bounds(self) -> Bounds {
                let $range = self;
                Bounds { start: $start, end: $end, inclusive: $inclusive }
            }
        }
    )*};
}
ranges! {
    (I, I): |pair| pair.0.signed(), Some(pair.1.signed()), false;
    Range<I>: |range| range.start.signed(), Some(range.end.signed()), false;
    RangeFrom<I>: |range| range.start.signed(), None, false;
    RangeTo<I>: |range| 0, Some(range.end.signed()), false;
    RangeInclusive<I>: |range| range.start().signed(), Some(range.end().signed()), true;
    RangeToInclusive<I>: |range| 0, Some(range.end.signed()), true;
}

impl sealed::IndexRange for RangeFull {
    fn bounds(self) -> Bounds {
        Bounds { start: 0, end: None, inclusive: false }
    }
}

fn from_start(index: i128, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + len as i128 } else { index }).ok()
}

/// `index` counted from the start, if it is one of `len`.
pub(crate) fn below(index: i128, len: usize) -> Option<usize> {
    from_start(index, len).filter(|&index| index < len)
}

impl Bounds {
    /// The range counted from the start, if it lies within `len` and does not run backwards.
    pub(crate) fn within(self, len: usize) -> Option<Range<usize>> {
        let start = from_start(self.start, len)?;
        let end = self.end.map_or(Some(len), |end| from_start(end, len))?;
        let end = end.checked_add(self.inclusive.into())?;
        (start <= end && end <= len).then_some(start..end)
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..{}", self.start, if self.inclusive { "=" } else { "" })?;
        self.end.map_or(Ok(()), |end| write!(f, "{end}"))
    }
}
