//! Matrices that store only the values that are not zero.

use crate::{Error, ErrorKind, Result};

/// A matrix in which most values are zero. As everywhere, zero is a value, and NaN is missing.
///
/// ```
/// use pml_model::{Samples, SparseMatrix};
///
/// // [[0, 7, 0], [1, 0, 2]], in SciPy's `indptr`, `indices` and `data`.
/// let matrix = SparseMatrix::from_csr(3, &[0, 1, 3], &[1, 0, 2], &[7.0, 1.0, 2.0])?;
/// assert_eq!(Samples::from_sparse(matrix)?.rows(), 2);
/// # Ok::<(), pml_model::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SparseMatrix {
    rows: usize,
    /// Where each column starts in `row_ids` and `values`, and where the last ends.
    starts: Vec<usize>,
    /// Ascending within a column.
    row_ids: Vec<u32>,
    values: Vec<f64>,
}

impl SparseMatrix {
    /// From compressed sparse rows: row `r` has the `indices` and `values` from `offsets[r]` to
    /// `offsets[r + 1]`. They may be in any order, and values at the same place are added up.
    ///
    /// # Errors
    /// If the three do not fit each other or `columns`, or a side is longer than `u32::MAX`.
    pub fn from_csr<T: Copy + Into<f64>>(
        columns: usize,
        offsets: &[usize],
        indices: &[u32],
        values: &[T],
    ) -> Result<Self> {
        check_parts(columns, offsets, indices, values.len())?;
        Ok(transpose(columns, offsets, indices, values).canonical())
    }

    /// From compressed sparse columns: [`from_csr`](Self::from_csr), with rows and columns swapped.
    ///
    /// # Errors
    /// As `from_csr`.
    pub fn from_csc<T: Copy + Into<f64>>(
        rows: usize,
        offsets: &[usize],
        indices: &[u32],
        values: &[T],
    ) -> Result<Self> {
        Ok(Self::from_csr(rows, offsets, indices, values)?.transposed())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of values that are not zero.
    #[doc(alias = "nnz")]
    pub fn stored(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn column(&self, index: usize) -> (&[u32], &[f64]) {
        let stored = self.starts[index]..self.starts[index + 1];
        (&self.row_ids[stored.clone()], &self.values[stored])
    }

    fn transposed(&self) -> Self {
        transpose(self.rows, &self.starts, &self.row_ids, &self.values)
    }

    /// A copy of the given rows, which must exist, in the given order.
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let by_row = self.transposed();
        let mut offsets = vec![0];
        let mut indices = Vec::new();
        let mut values = Vec::new();
        for &row in rows {
            let (own_indices, own_values) = by_row.column(row);
            indices.extend_from_slice(own_indices);
            values.extend_from_slice(own_values);
            offsets.push(indices.len());
        }
        transpose(self.columns(), &offsets, &indices, &values)
    }

    /// With one value for each place, and no zeros.
    fn canonical(mut self) -> Self {
        let mut kept = 0;
        let mut next = 0;
        for end in &mut self.starts[1..] {
            while next < *end {
                let row = self.row_ids[next];
                let mut sum = 0.0;
                while next < *end && self.row_ids[next] == row {
                    sum += self.values[next];
                    next += 1;
                }
                self.row_ids[kept] = row;
                self.values[kept] = sum;
                kept += usize::from(sum != 0.0);
            }
            *end = kept;
        }
        self.row_ids.truncate(kept);
        self.values.truncate(kept);
        self
    }
}

/// The matrix of these compressed rows, by a counting sort.
fn transpose<T: Copy + Into<f64>>(
    columns: usize,
    offsets: &[usize],
    indices: &[u32],
    given: &[T],
) -> SparseMatrix {
    let mut starts = vec![0; columns + 1];
    for &column in indices {
        starts[column as usize + 1] += 1;
    }
    for column in 0..columns {
        starts[column + 1] += starts[column];
    }
    let mut next = starts.clone();
    let mut row_ids = vec![0; indices.len()];
    let mut values = vec![0.0; indices.len()];
    for (row, range) in offsets.windows(2).enumerate() {
        for at in range[0]..range[1] {
            let place = &mut next[indices[at] as usize];
            row_ids[*place] = row as u32;
            values[*place] = given[at].into();
            *place += 1;
        }
    }
    SparseMatrix { rows: offsets.len() - 1, starts, row_ids, values }
}

fn check_parts(length: usize, offsets: &[usize], indices: &[u32], values: usize) -> Result<()> {
    let longest = length.max(offsets.len().saturating_sub(1));
    if longest > u32::MAX as usize {
        let message =
            format!("a sparse matrix takes up to {} rows or columns, not {longest}", u32::MAX);
        return Err(Error::new(ErrorKind::Limit, message));
    }
    let problem = if indices.len() != values {
        format!("{} indices for {values} values", indices.len())
    } else if offsets.first() != Some(&0) || offsets.last() != Some(&values) {
        format!("the offsets must start at 0 and end at {values}, the number of values")
    } else if let Some(at) = offsets.windows(2).position(|pair| pair[0] > pair[1]) {
        format!("the offsets must not fall, but do after offset {at}")
    } else if let Some(at) = indices.iter().position(|&index| index as usize >= length) {
        format!("index {at} is {}, but must be below {length}", indices[at])
    } else {
        let bytes = 2 * (length as u64 + 1) * size_of::<usize>() as u64;
        return pml_tensor::internal::memory::check_memory(bytes, "a sparse matrix of this shape");
    };
    Err(Error::new(ErrorKind::Shape, format!("not a sparse matrix: {problem}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Samples;
    use crate::samples::matrix_of;

    fn dense(samples: &Samples) -> Vec<f64> {
        matrix_of(samples).unwrap().to_vec().unwrap()
    }

    #[test]
    fn rows_and_columns_give_the_same_matrix_in_any_order() {
        let untidy = [2.0f32, 7.0, 0.0, 1.5, 1.0, 0.5];
        let by_row =
            SparseMatrix::from_csr(3, &[0, 3, 3, 6], &[2, 1, 0, 2, 0, 2], &untidy).unwrap();
        let tidy = [1.0, 7.0, 2.0, 2.0];
        assert_eq!(by_row, SparseMatrix::from_csc(3, &[0, 1, 2, 4], &[2, 0, 2, 0], &tidy).unwrap());
        assert_eq!((by_row.rows(), by_row.columns(), by_row.stored()), (3, 3, 4));

        let samples = Samples::from_sparse(by_row).unwrap();
        assert_eq!(dense(&samples), [0.0, 7.0, 2.0, 0.0, 0.0, 0.0, 1.0, 0.0, 2.0]);
        assert_eq!(
            dense(&samples.take(&[2, 2, 0]).unwrap()),
            [1.0, 0.0, 2.0, 1.0, 0.0, 2.0, 0.0, 7.0, 2.0]
        );
        assert_eq!(samples.columns()[2].to_vec::<f64>().unwrap(), [2.0, 0.0, 2.0]);
    }

    #[test]
    fn parts_that_do_not_fit_are_refused() {
        let refusal = |columns, offsets: &[usize], indices: &[u32]| {
            SparseMatrix::from_csr(columns, offsets, indices, &[1.0, 2.0]).unwrap_err().to_string()
        };
        assert!(refusal(3, &[0, 2], &[0]).contains("1 indices for 2 values"));
        assert!(refusal(3, &[], &[0, 1]).contains("start at 0 and end at 2"));
        assert!(refusal(3, &[0, 3, 2], &[0, 1]).contains("after offset 1"));
        assert!(refusal(3, &[0, 2], &[0, 3]).contains("index 1 is 3, but must be below 3"));
        assert!(refusal(usize::MAX, &[0, 2], &[0, 3]).contains("up to 4294967295"));
    }
}
