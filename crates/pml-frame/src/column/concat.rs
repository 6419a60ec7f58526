//! Joining columns end to end.

use super::build::{self, dictionary};
use super::{Column, Distinct, Formatting, arrow_error, offset_array};
use crate::vocabulary::Vocabulary;
use crate::{ColumnType, Error, ErrorKind, Result};
use arrow_array::{Array, ArrayRef};

impl Column {
    /// The type that holds the cells of both columns. A column without values suits any type.
    pub(crate) fn common_type(&self, other: &Self) -> Option<ColumnType> {
        match (self.column_type, other.column_type) {
            (mine, theirs) if mine == theirs || other.is_all_missing() => Some(mine),
            (_, theirs) if self.is_all_missing() => Some(theirs),
            (mine, theirs) => mine.common(theirs),
        }
    }

    /// One or more `pieces` end to end, as the type `of`.
    pub(crate) fn concat(pieces: &[&Self], of: ColumnType) -> Result<Self> {
        let name = pieces[0].name();
        if pieces.iter().map(|piece| piece.len()).sum::<usize>() > crate::limits::MAX_ROWS {
            return Err(Error::new(
                ErrorKind::Limit,
                "the table has too many rows to hold in memory",
            ));
        }
        if of == ColumnType::Float && pieces.iter().any(|piece| piece.sparse_cells().is_some()) {
            return Ok(Self::concat_sparse(pieces));
        }
        let array = if of == ColumnType::Text {
            let mut levels = Vocabulary::default();
            let mut all = Vec::new();
            for piece in pieces {
                let Distinct { first_rows, codes } = piece.distinct();
                let read = piece.reader();
                let level = |row| read(row).text().map_or(u32::MAX, |text| levels.add(text));
                let merged: Vec<u32> = first_rows.into_iter().map(level).collect();
                all.extend(codes.iter().map(|&code| merged[code as usize]));
            }
            dictionary(&levels, all)
        } else {
            let cast: Vec<Self> =
                pieces.iter().map(|piece| piece.cast(of)).collect::<Result<_>>()?;
            let mut arrays: Vec<ArrayRef> = cast.iter().map(Self::to_array).collect();
            let unlike = |array: &ArrayRef| array.data_type() != arrays[0].data_type();
            if arrays.iter().any(unlike) {
                arrays = cast.iter().map(Self::to_plain_array).collect();
            }
            let arrays: Vec<&dyn Array> = arrays.iter().map(AsRef::as_ref).collect();
            arrow_select::concat::concat(&arrays).map_err(|e| arrow_error(e).in_column(name))?
        };
        Ok(Self::over_array(name, of, array).with_formatting(Formatting::concat(pieces)))
    }
}

impl Formatting {
    /// That of `pieces` end to end.
    fn concat(pieces: &[&Column]) -> Self {
        let all = || pieces.iter().map(|piece| &piece.formatting);
        let mut orders = all().filter_map(|piece| piece.date_order);
        let mut joined = Self {
            date_order: orders.next().filter(|&first| orders.all(|order| order == first)),
            text: None,
            offsets: None,
            ..pieces[0].formatting
        };
        if all().any(|piece| piece.text.is_some()) {
            let written: Vec<Column> = pieces.iter().map(|piece| piece.as_written()).collect();
            joined.text =
                Some(build::array(ColumnType::Text, written.iter().flat_map(Column::values)));
        }
        if all().any(|piece| piece.offsets.is_some()) {
            let offsets =
                pieces.iter().flat_map(|piece| (0..piece.len()).map(|row| piece.offset(row)));
            joined.offsets = offset_array(offsets);
        }
        joined
    }
}
