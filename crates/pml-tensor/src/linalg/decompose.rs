//! Solvers and decompositions. They take `f32` or `f64`, compute in `f64`, and refuse values that
//! are not finite.

use crate::block::refused;
use crate::elementwise::unsupported;
use crate::layout::{mismatch, shape_error};
use crate::operand::Argument;
use crate::{DType, Error, ErrorKind, Result, Tensor};
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::lu::partial_pivoting::{factor as lu, solve as lu_solve};
use faer::linalg::{evd, svd};
use faer::{ColMut, MatMut, MatRef, Par};

/// A thin singular value decomposition of an `[m, n]` matrix: `u diag(values) vt`, with
/// `k = min(m, n)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Svd {
    /// `[m, k]`, with orthonormal columns.
    pub u: Tensor,
    /// `[k]`, in descending order.
    pub values: Tensor,
    /// `[k, n]`, with orthonormal rows.
    pub vt: Tensor,
}

/// The eigenvalues and eigenvectors of a symmetric `[n, n]` matrix.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eigen {
    /// `[n]`, in ascending order.
    pub values: Tensor,
    /// `[n, n]`: column `i` is the unit eigenvector of value `i`.
    pub vectors: Tensor,
}

impl Tensor {
    /// The `x` with `self @ x = rhs`, for a square matrix and an `[n]` or `[n, k]` right-hand side.
    /// A matrix that is singular to working precision is an error.
    ///
    /// # Errors
    /// If the shapes or dtypes do not fit, or a value is not finite.
    pub fn solve(&self, rhs: &Self) -> Result<Self> {
        let mut factors = Columns::square("solve", self)?;
        let mut x = Columns::right_hand_side("solve", self, rhs)?;
        let n = x.rows;
        let k = x.columns;
        let mut forward = vec![0usize; n];
        let mut inverse = vec![0usize; n];
        let mut scratch = scratch(StackReq::any_of(&[
            lu::lu_in_place_scratch::<usize, f64>(n, n, Par::Seq, Default::default()),
            lu_solve::solve_in_place_scratch::<usize, f64>(n, k, Par::Seq),
        ]))?;
        let stack = MemStack::new(&mut scratch);
        let matrix = factors.view_mut()?;
        let (_, order) = lu::lu_in_place(
            matrix,
            &mut forward,
            &mut inverse,
            Par::Seq,
            stack,
            Default::default(),
        );
        let lu = factors.view();
        // A pivot within the rounding error of what was subtracted to reach it stands for a zero.
        let is_sound = |i: usize| {
            let subtracted: f64 = (0..i).map(|j| (lu[(i, j)] * lu[(j, i)]).abs()).sum();
            lu[(i, i)].abs() > n as f64 * f64::EPSILON * subtracted
        };
        if !(0..n).all(is_sound) {
            return Err(bad_matrix("solve", "is singular; use least_squares"));
        }
        lu_solve::solve_in_place(lu, lu, order, x.view_mut()?, Par::Seq, stack);
        x.finish(self.dtype())?.reshape(rhs.shape())
    }

    /// The shortest `x` that minimises `|self @ x - rhs|`, for an `[m, n]` matrix of any rank and an
    /// `[m]` or `[m, k]` right-hand side. As in NumPy, singular values below `max(m, n)` times the
    /// dtype's epsilon times the largest count as 0.
    ///
    /// # Errors
    /// If the shapes or dtypes do not fit, or a value is not finite.
    pub fn least_squares(&self, rhs: &Self) -> Result<Self> {
        let Svd { u, values, vt } = Columns::new("least_squares", self)?.svd(DType::F64)?;
        let targets = Columns::right_hand_side("least_squares", self, rhs)?.finish(DType::F64)?;
        let epsilon = if self.dtype() == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let m = self.shape()[0];
        let n = self.shape()[1];
        let cutoff = values.get::<f64>(&[0]).unwrap_or(0.0) * epsilon * m.max(n) as f64;
        let divisors = values.greater(cutoff)?.if_else(&values, f64::INFINITY)?.unsqueeze(1)?;
        let x = vt.transpose(0, 1)?.matmul(&u.transpose(0, 1)?.matmul(&targets)?.div(divisors)?)?;
        x.cast(self.dtype())?.reshape(&[&[n], &rhs.shape()[1..]].concat())
    }

    /// The lower-triangular `l` with `l @ lᵀ = self`. A matrix that is not symmetric and positive
    /// definite is an error.
    ///
    /// # Errors
    /// Unless it is such a matrix, of finite floats.
    pub fn cholesky(&self) -> Result<Self> {
        let mut factor = Columns::symmetric("cholesky", self)?;
        let n = factor.rows;
        let mut scratch =
            scratch(llt::cholesky_in_place_scratch::<f64>(n, Par::Seq, Default::default()))?;
        let stack = MemStack::new(&mut scratch);
        let mut lower = factor.view_mut()?;
        llt::cholesky_in_place(
            lower.as_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
        .map_err(|_| bad_matrix("cholesky", "is not positive definite"))?;
        (0..n).for_each(|column| (0..column).for_each(|row| lower[(row, column)] = 0.0));
        factor.finish(self.dtype())
    }

    /// The thin singular value decomposition of a matrix.
    ///
    /// # Errors
    /// Unless it is such a matrix, of finite floats.
    pub fn svd(&self) -> Result<Svd> {
        Columns::new("svd", self)?.svd(self.dtype())
    }

    /// The eigenvalues and eigenvectors of a symmetric matrix. Any other matrix is an error.
    ///
    /// # Errors
    /// Unless it is such a matrix, of finite floats.
    pub fn symmetric_eigen(&self) -> Result<Eigen> {
        let mut matrix = Columns::symmetric("symmetric_eigen", self)?;
        let n = matrix.rows;
        let scale = matrix.normalise()?;
        let mut values = Self::zeros(&[n], DType::F64)?;
        let mut vectors = Columns::zeros(n, n)?;
        if n > 0 {
            let wanted = evd::ComputeEigenvectors::Yes;
            let needed =
                evd::self_adjoint_evd_scratch::<f64>(n, wanted, Par::Seq, Default::default());
            evd::self_adjoint_evd(
                matrix.view(),
                ColMut::from_slice_mut(values.as_mut_slice()?).as_diagonal_mut(),
                Some(vectors.view_mut()?),
                Par::Seq,
                MemStack::new(&mut scratch(needed)?),
                Default::default(),
            )
            .map_err(|_| bad_matrix("symmetric_eigen", "did not converge"))?;
        }
        let dtype = self.dtype();
        Ok(Eigen { values: values.mul(scale)?.cast(dtype)?, vectors: vectors.finish(dtype)? })
    }
}

/// A finite `f64` matrix in column-major order, which faer prefers.
struct Columns {
    transposed: Tensor,
    rows: usize,
    columns: usize,
}

impl Columns {
    fn new(op: &str, matrix: &Tensor) -> Result<Self> {
        let &[rows, columns] = matrix.shape() else {
            return Err(shape_error(format!("{op}: {:?} is not a matrix", matrix.shape())));
        };
        if !matches!(matrix.dtype(), DType::F32 | DType::F64) {
            return Err(unsupported(op, matrix.dtype()));
        }
        if !matrix.is_finite()?.all(..)?.item::<bool>()? {
            return Err(bad_matrix(op, "holds NaN or an infinity"));
        }
        Ok(Self { transposed: matrix.cast(DType::F64)?.transpose(0, 1)?.copy()?, rows, columns })
    }

    fn square(op: &str, matrix: &Tensor) -> Result<Self> {
        let columns = Self::new(op, matrix)?;
        if columns.rows != columns.columns {
            return Err(shape_error(format!("{op}: {:?} is not square", matrix.shape())));
        }
        Ok(columns)
    }

    /// faer reads one triangle, so without this check any matrix would get an answer.
    fn symmetric(op: &str, matrix: &Tensor) -> Result<Self> {
        let columns = Self::square(op, matrix)?;
        let tolerance = columns.largest() * if matrix.dtype() == DType::F32 { 1e-4 } else { 1e-9 };
        let view = columns.view();
        let mirrors =
            |row| (0..row).all(|at| (view[(row, at)] - view[(at, row)]).abs() <= tolerance);
        if !(0..columns.rows).all(mirrors) {
            return Err(bad_matrix(op, "is not symmetric"));
        }
        Ok(columns)
    }

    fn right_hand_side(op: &str, matrix: &Tensor, rhs: &Tensor) -> Result<Self> {
        Argument::Tensor(rhs).of_dtype(op, matrix.dtype())?;
        match *rhs.shape() {
            [rows] if rows == matrix.shape()[0] => Self::new(op, &rhs.unsqueeze(1)?),
            [rows, _] if rows == matrix.shape()[0] => Self::new(op, rhs),
            _ => Err(mismatch(op, matrix.shape(), rhs.shape(), "are not [m, n] and [m] or [m, k]")),
        }
    }

    fn zeros(rows: usize, columns: usize) -> Result<Self> {
        Ok(Self { transposed: Tensor::zeros(&[columns, rows], DType::F64)?, rows, columns })
    }

    fn values(&self) -> &[f64] {
        self.transposed.as_slice().expect("built as contiguous f64")
    }

    fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(self.values(), self.rows, self.columns)
    }

    fn view_mut(&mut self) -> Result<MatMut<'_, f64>> {
        let values = self.transposed.as_mut_slice()?;
        Ok(MatMut::from_column_major_slice_mut(values, self.rows, self.columns))
    }

    fn largest(&self) -> f64 {
        self.values().iter().fold(0.0, |largest, value| value.abs().max(largest))
    }

    /// Divides by the power of two that it returns, so that squares neither overflow nor vanish.
    fn normalise(&mut self) -> Result<f64> {
        let scale = libm::scalbn(1.0, libm::ilogb(self.largest().max(f64::MIN_POSITIVE)));
        self.transposed.div_in_place(scale).map(|()| scale)
    }

    fn finish(self, dtype: DType) -> Result<Tensor> {
        self.transposed.cast(dtype)?.transpose(0, 1)?.copy()
    }

    fn svd(mut self, dtype: DType) -> Result<Svd> {
        let m = self.rows;
        let n = self.columns;
        let scale = self.normalise()?;
        let mut u = Self::zeros(m, m.min(n))?;
        let mut v = Self::zeros(n, m.min(n))?;
        let mut values = Tensor::zeros(&[m.min(n)], DType::F64)?;
        if !values.is_empty() {
            let thin = svd::ComputeSvdVectors::Thin;
            let needed = svd::svd_scratch::<f64>(m, n, thin, thin, Par::Seq, Default::default());
            svd::svd(
                self.view(),
                ColMut::from_slice_mut(values.as_mut_slice()?).as_diagonal_mut(),
                Some(u.view_mut()?),
                Some(v.view_mut()?),
                Par::Seq,
                MemStack::new(&mut scratch(needed)?),
                Default::default(),
            )
            .map_err(|_| bad_matrix("svd", "did not converge"))?;
        }
        let values = values.mul(scale)?.cast(dtype)?;
        Ok(Svd { u: u.finish(dtype)?, values, vt: v.transposed.cast(dtype)? })
    }
}

fn scratch(needed: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(needed).map_err(|_| refused(needed.size_bytes()))
}

fn bad_matrix(op: &str, fault: &str) -> Error {
    Error::new(ErrorKind::Data, format!("{op}: the matrix {fault}"))
}
