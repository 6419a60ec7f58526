//! Making tensors.

use crate::block::Contents;
use crate::dtype::{Scalar, Stored, with_type};
use crate::elementwise::{self, unsupported};
use crate::layout::Layout;
use crate::storage::Storage;
use crate::tasks::for_each_chunk;
use crate::tensor::check_fills;
use crate::{DType, Element, Error, Result, Rng, Tensor};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// How many elements one task generates. Each has its own random stream, so this fixes the values.
const CHUNK: usize = 4096;

impl Tensor {
    /// Takes over `values`, in row-major order.
    ///
    /// # Errors
    /// If their count does not fit `shape`.
    pub fn from_vec<T: Element>(values: Vec<T>, shape: &[usize]) -> Result<Self> {
        Self::over(Storage::owned(values), shape)
    }

    /// Copies `values`, in row-major order.
    ///
    /// # Errors
    /// If their count does not fit `shape`.
    #[allow(unsafe_code)]
    pub fn from_slice<T: Element>(values: &[T], shape: &[usize]) -> Result<Self> {
        check_fills(values.len(), &Layout::row_major(shape)?)?;
        // SAFETY: the copy writes every element.
        unsafe { Self::written(shape, |out| _ = out.write_copy_of_slice(values)) }
    }

    /// Reads the elements of another owner (an Arrow buffer, say) without copying them.
    ///
    /// # Errors
    /// If their count does not fit `shape`.
    pub fn from_owner<T: Element>(
        owner: impl AsRef<[T]> + Send + Sync + 'static,
        shape: &[usize],
    ) -> Result<Self> {
        Self::over(Storage::lent(owner), shape)
    }

    /// One value, with no axes.
    pub fn scalar<T: Element>(value: T) -> Self {
        Self::from_vec(vec![value], &[]).expect("one value fills no axes")
    }

    /// All zeros, or all false.
    ///
    /// # Errors
    /// If the shape is too large, or the memory cannot be had.
    pub fn zeros(shape: &[usize], dtype: DType) -> Result<Self> {
        let len = Layout::row_major(shape)?.len();
        Self::over(Storage::allocate(dtype, len, Contents::Zeros)?, shape)
    }

    /// All ones, or all true.
    ///
    /// # Errors
    /// If the shape is too large, or the memory cannot be had.
    pub fn ones(shape: &[usize], dtype: DType) -> Result<Self> {
        Self::scalar(true).cast(dtype)?.broadcast_to(shape)?.copy()
    }

    /// `value` everywhere.
    ///
    /// # Errors
    /// If the shape is too large, or the memory cannot be had.
    pub fn full<T: Element>(shape: &[usize], value: T) -> Result<Self> {
        Self::scalar(value).broadcast_to(shape)?.copy()
    }

    /// The `size` by `size` identity matrix.
    ///
    /// # Errors
    /// If the shape is too large, or the memory cannot be had.
    pub fn identity(size: usize, dtype: DType) -> Result<Self> {
        let mut matrix = Self::zeros(&[size, size], dtype)?;
        let mut diagonal = matrix.view_mut()?.view(&[size * size])?.slice_step(0, .., size + 1)?;
        diagonal.assign(Self::ones(&[], dtype)?)?;
        Ok(matrix)
    }

    /// `start`, `start + step` and so on, up to but without `end`. The step may be negative.
    ///
    /// # Errors
    /// If the step is 0, a bound is not finite, or the result is too large.
    pub fn arange<T: Element>(start: T, end: T, step: T) -> Result<Self> {
        let bad_step = || Error::setting("arange: step", format!("{step:?}"), "finite and not 0");
        match (start.to_scalar(), end.to_scalar(), step.to_scalar()) {
            (Scalar::Int(start), Scalar::Int(end), Scalar::Int(step)) => {
                let distance = i128::from(end) - i128::from(start);
                let stride = i128::from(step);
                let len = (distance + stride - stride.signum()).checked_div(stride);
                let len = usize::try_from(len.ok_or_else(bad_step)?.max(0)).unwrap_or(usize::MAX);
                let value = |at: usize| start.wrapping_add(step.wrapping_mul(at as i64));
                Self::generate(&[len], |at, _| T::from_scalar(Scalar::Int(value(at))), &Rng::new(0))
            }
            (start, end, step) => {
                let [start, end, step] = [start, end, step].map(f64::from_scalar);
                check_finite("arange", start, end)?;
                if !step.is_finite() || step == 0.0 {
                    return Err(bad_step());
                }
                let len = ((end - start) / step).ceil() as usize;
                let value = |at: usize| Scalar::Float(start + step * at as f64);
                Self::generate(&[len], |at, _| T::from_scalar(value(at)), &Rng::new(0))
            }
        }
    }

    /// `count` evenly spaced `f32` or `f64` values from `start` to `end`, both included.
    ///
    /// # Errors
    /// If the type is no float, a parameter is out of range, or the result is too large.
    pub fn linspace<T: Element>(start: T, end: T, count: usize) -> Result<Self> {
        let [first, last] = floats("linspace", [start, end])?;
        let step = (last - first) / count.saturating_sub(1).max(1) as f64;
        let value = |at, _: &mut Rng| match at {
            1.. if at + 1 == count => end,
            _ => T::from_scalar(Scalar::Float(first + step * at as f64)),
        };
        Self::generate(&[count], value, &Rng::new(0))
    }

    /// `f32` or `f64` values drawn evenly from `low` up to but without `high`. They depend on `rng`
    /// alone, which moves on.
    ///
    /// # Errors
    /// If the type is no float, a parameter is out of range, or the result is too large.
    pub fn uniform<T: Element>(shape: &[usize], low: T, high: T, rng: &mut Rng) -> Result<Self> {
        let [start, end] = floats("uniform", [low, high])?;
        if start >= end {
            return Err(Error::setting("uniform: high", end, &format!("above low, {start}")));
        }
        let draw = |_, rng: &mut Rng| loop {
            let value = T::from_scalar(Scalar::Float(start + (end - start) * rng.uniform()));
            // Rounding can reach the upper bound.
            if value < high {
                break value;
            }
        };
        Self::generate(shape, draw, &Rng::new(rng.next_u64()))
    }

    /// Normally distributed `f32` or `f64` values. They depend on `rng` alone, which moves on.
    ///
    /// # Errors
    /// If the type is no float, a parameter is out of range, or the result is too large.
    pub fn normal<T: Element>(
        shape: &[usize],
        mean: T,
        deviation: T,
        rng: &mut Rng,
    ) -> Result<Self> {
        let [mean, deviation] = floats("normal", [mean, deviation])?;
        if deviation < 0.0 {
            return Err(Error::setting("normal: deviation", deviation, "0 or more"));
        }
        let draw =
            |_, rng: &mut Rng| T::from_scalar(Scalar::Float(mean + deviation * rng.normal()));
        Self::generate(shape, draw, &Rng::new(rng.next_u64()))
    }

    /// The values as another dtype; the tensor itself if it has that one.
    ///
    /// Conversions are those of Rust's `as`: floats round to nearest, a float becomes an integer by
    /// truncating and saturating (NaN becomes 0), and a narrower integer wraps. All but 0 is true.
    ///
    /// # Errors
    /// If the memory cannot be had.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() {
            return Ok(self.clone());
        }
        elementwise::fresh(
            "cast",
            dtype,
            &[self.source()],
            |job| with_type!(job.dtype(), From => with_type!(dtype, To => job.convert::<From, To>())),
        )
    }

    /// A contiguous copy that owns its data.
    ///
    /// # Errors
    /// If the memory cannot be had.
    pub fn copy(&self) -> Result<Self> {
        elementwise::fresh("copy", self.dtype(), &[self.source()], |job| job.copy())
    }

    /// The tensor itself if it is contiguous, else a copy that is.
    ///
    /// # Errors
    /// If the memory cannot be had.
    pub fn contiguous(&self) -> Result<Self> {
        if self.is_contiguous() { Ok(self.clone()) } else { self.copy() }
    }

    #[allow(unsafe_code)]
    fn generate<T: Element>(
        shape: &[usize],
        value: impl Fn(usize, &mut Rng) -> T + Sync,
        streams: &Rng,
    ) -> Result<Self> {
        let fill = |out: &mut [MaybeUninit<T>]| {
            for_each_chunk(out.len() >= 16 * CHUNK, out, CHUNK, |index, chunk| {
                let mut rng = streams.fork(index as u64);
                for (out, at) in chunk.iter_mut().zip(index * CHUNK..) {
                    out.write(value(at, &mut rng));
                }
            });
        };
        // SAFETY: the chunks cover the slice, and each is written whole.
        unsafe { Self::written(shape, fill) }
    }

    /// # Safety
    ///
    /// `fill` must write every element.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn written<T: Element>(
        shape: &[usize],
        fill: impl FnOnce(&mut [MaybeUninit<T>]),
    ) -> Result<Self> {
        // SAFETY: the caller's `fill` writes every element before the tensor is returned.
        let tensor = unsafe { Self::uninit(Layout::row_major(shape)?, T::DTYPE) }?;
        let start = tensor.storage.start.as_ptr().cast();
        // SAFETY: nothing else refers to the new storage, which has room for `len` values of `T`.
        fill(unsafe { std::slice::from_raw_parts_mut(start, tensor.len()) });
        Ok(tensor)
    }

    /// # Safety
    ///
    /// `layout` must come from `row_major`, and every element be written before any is read.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn uninit(layout: Layout, dtype: DType) -> Result<Self> {
        let storage = Storage::allocate(dtype, layout.len(), Contents::Uninit)?;
        Ok(Self { storage: Arc::new(storage), layout, is_view: false })
    }
}

fn floats<T: Element>(op: &str, values: [T; 2]) -> Result<[f64; 2]> {
    if !T::DTYPE.is_float() {
        return Err(unsupported(op, T::DTYPE));
    }
    let [first, second] = values.map(|value| f64::from_scalar(value.to_scalar()));
    check_finite(op, first, second).map(|()| [first, second])
}

fn check_finite(op: &str, first: f64, second: f64) -> Result<()> {
    if (second - first).is_finite() {
        return Ok(());
    }
    let name = format!("{op}: the pair of arguments");
    Err(Error::setting(&name, format!("({first:?}, {second:?})"), "finite, and so their distance"))
}

/// A tensor with one axis.
impl<T: Element> From<Vec<T>> for Tensor {
    fn from(values: Vec<T>) -> Self {
        let len = values.len();
        Self::from_vec(values, &[len]).expect("a vector fills its own length")
    }
}
