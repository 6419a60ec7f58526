//! The one loop behind every element-wise operation.
//!
//! Kernels see only flat, disjoint slices. Broadcasting, strides, writing in place and threads are
//! handled here, once for all dtypes: an operand that is not flat passes through a small buffer.
#![allow(unsafe_code)]

use crate::dtype::Stored;
use crate::layout::{Layout, shape_error};
#[cfg(feature = "math")]
use crate::simd::{look_ahead, vectorized};
use crate::storage::Source;
use crate::tasks::{PARALLEL_WORK, for_each_task};
use crate::transpose::Transposition;
use crate::walk::Walk;
use crate::{DType, Error, Result, Tensor, TensorMut};
use std::mem::MaybeUninit;
use std::slice;

const MAX_INPUTS: usize = 3;
/// The elements in a buffer. All four fit the first-level cache.
const BLOCK: usize = 512;
/// A shorter run costs less to copy than to call a kernel on.
const MIN_RUN: usize = 48;
/// The work of one task, in additions.
const TASK_WORK: usize = 1 << 15;
#[cfg(feature = "math")]
const LOOK_AHEAD: usize = 512;

/// Writes `len` elements to the first address from as many at each of the others.
type Kernel<'a> = &'a (dyn Fn(*mut u8, [*const u8; MAX_INPUTS], usize) + Sync);

/// An output and the inputs that are broadcast to it, waiting for a kernel.
pub(crate) struct Job<'a> {
    op: &'a str,
    out: TensorMut<'a>,
    /// Whether the output is also the first input, before `sources`.
    in_place: bool,
    sources: &'a [Source<'a>],
}

/// Proof that a job wrote every element of its output.
pub(crate) struct Done(());

/// A new tensor of the sources' common shape.
pub(crate) fn fresh(
    op: &str,
    dtype: DType,
    sources: &[Source<'_>],
    kernel: impl FnOnce(Job<'_>) -> Result<Done>,
) -> Result<Tensor> {
    let layout = sources.iter().try_fold(Layout::SCALAR, |all, one| all.common(op, one.layout))?;
    // SAFETY: the job does not read its output, and the tensor is returned only once it is done.
    let tensor = unsafe { Tensor::uninit(layout, dtype) }.map_err(|error| error.context(op))?;
    into(op, TensorMut { storage: &tensor.storage, layout }, sources, kernel)?;
    Ok(tensor)
}

pub(crate) fn into(
    op: &str,
    out: TensorMut<'_>,
    sources: &[Source<'_>],
    kernel: impl FnOnce(Job<'_>) -> Result<Done>,
) -> Result<()> {
    kernel(Job { op, out, in_place: false, sources }).map(|Done(())| ())
}

#[cfg(feature = "math")]
pub(crate) fn in_place(
    op: &str,
    out: TensorMut<'_>,
    sources: &[Source<'_>],
    kernel: impl FnOnce(Job<'_>) -> Result<Done>,
) -> Result<()> {
    kernel(Job { op, out, in_place: true, sources }).map(|Done(())| ())
}

pub(crate) fn unsupported(op: &str, dtype: DType) -> Error {
    shape_error(format!("{op}: not defined for {dtype}; cast to a dtype that it takes"))
}

impl Job<'_> {
    /// The dtype of the last input.
    pub(crate) fn dtype(&self) -> DType {
        self.sources.last().map_or(self.out.dtype(), |source| source.dtype)
    }

    pub(crate) fn copy(self) -> Result<Done> {
        let source = &self.sources[0];
        let dtype = self.out.dtype();
        let layout = source.layout.broadcast(self.op, &self.out.layout)?;
        if let Some(transposition) = Transposition::of(source, &layout, &self.out) {
            transposition.run();
            return Ok(Done(()));
        }
        self.run(dtype, &[dtype], 1, &|out, [from, ..], len| {
            // SAFETY: `run` passes disjoint stretches of `len` elements.
            unsafe { out.copy_from_nonoverlapping(from, len * dtype.size()) }
        })
    }

    pub(crate) fn convert<A: Stored, O: Stored>(self) -> Result<Done> {
        self.run(O::STORED_AS, &[A::STORED_AS], 1, &|out, [a, ..], len| {
            // SAFETY: `run` checked the dtypes, and passes disjoint stretches of `len` elements.
            let (out, a) = unsafe { (output::<O>(out, len), input::<A>(a, len)) };
            out.iter_mut().zip(a).for_each(|(out, a)| _ = out.write(O::from_scalar(a.to_scalar())));
        })
    }

    /// `cost` is the time that an element takes, in additions.
    fn run(self, dtype: DType, inputs: &[DType], cost: usize, kernel: Kernel<'_>) -> Result<Done> {
        let Self { op, out, in_place, sources } = self;
        if out.dtype() != dtype {
            let found = out.dtype();
            return Err(shape_error(format!(
                "{op}: the result is {dtype}, but the output {found}"
            )));
        }
        let own = in_place.then_some(dtype).into_iter();
        assert!(own.chain(sources.iter().map(|source| source.dtype)).eq(inputs.iter().copied()));
        let mut walks = [Walk::writing(out.storage, &out.layout); 1 + MAX_INPUTS];
        for (walk, source) in walks[1 + usize::from(in_place)..].iter_mut().zip(sources) {
            *walk = Walk::reading(source, &source.layout.broadcast(op, &out.layout)?);
        }
        let len = out.layout.len();
        let task_len = TASK_WORK / cost;
        for_each_task(len >= PARALLEL_WORK / cost, len.div_ceil(task_len), &|task| {
            let start = task * task_len;
            let end = len.min((task + 1) * task_len);
            // SAFETY: all walks have the output's shape; tasks are disjoint, and the output is
            // exclusive, so no source overlaps it.
            unsafe { stretch(&walks[..=inputs.len()], in_place, start, end, kernel) }
        });
        Ok(Done(()))
    }
}

#[cfg(feature = "math")]
impl Job<'_> {
    pub(crate) fn unsupported(self) -> Result<Done> {
        Err(unsupported(self.op, self.dtype()))
    }

    /// The elements of the last input, unless the output is empty.
    pub(crate) fn last_input<T: Stored>(&self) -> impl Iterator<Item = T> {
        let source = self.sources.last().filter(|_| self.out.layout.len() > 0);
        source.into_iter().flat_map(|source| {
            assert_eq!(source.dtype, T::STORED_AS);
            let walk = Walk::reading(source, source.layout);
            // SAFETY: the index is that of an element, and the dtype was checked.
            (0..walk.layout.len()).map(move |at| unsafe { walk.address(at).cast::<T>().read() })
        })
    }

    /// `f` is also told whether to fuse multiplications and additions.
    #[inline(always)]
    pub(crate) fn map<A: Stored, O: Stored>(
        self,
        cost: usize,
        f: impl Fn(A, bool) -> O + Copy + Sync,
    ) -> Result<Done> {
        self.run(O::STORED_AS, &[A::STORED_AS], cost, &|out, [a, ..], len| {
            // SAFETY: `run` checked the dtypes, and passes disjoint stretches of `len` elements.
            let (out, a) = unsafe { (output(out, len), input(a, len)) };
            vectorized!(|fused| {
                let (outs, last_out) = out.as_chunks_mut::<64>();
                let (groups, last) = a.as_chunks::<64>();
                for (out, a) in outs.iter_mut().zip(groups) {
                    look_ahead(a, LOOK_AHEAD);
                    look_ahead(out, LOOK_AHEAD);
                    for at in 0..64 {
                        out[at].write(f(a[at], fused));
                    }
                }
                for (out, &a) in last_out.iter_mut().zip(last) {
                    out.write(f(a, fused));
                }
            });
        })
    }

    #[inline(always)]
    pub(crate) fn map2<A: Stored, O: Stored>(
        self,
        cost: usize,
        f: impl Fn(A, A, bool) -> O + Copy + Sync,
    ) -> Result<Done> {
        self.run(O::STORED_AS, &[A::STORED_AS; 2], cost, &|out, [a, b, _], len| {
            // SAFETY: as in `map`.
            let (out, a, b) = unsafe { (output(out, len), input(a, len), input(b, len)) };
            vectorized!(|fused| for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
                out.write(f(a, b, fused));
            });
        })
    }

    #[inline(always)]
    pub(crate) fn map3<A: Stored, B: Stored, T: Stored>(
        self,
        f: impl Fn(A, B, T) -> T + Copy + Sync,
    ) -> Result<Done> {
        let inputs = [A::STORED_AS, B::STORED_AS, T::STORED_AS];
        self.run(T::STORED_AS, &inputs, 1, &|out, [a, b, c], len| {
            // SAFETY: as in `map`.
            let (out, a, b, c) =
                unsafe { (output(out, len), input(a, len), input(b, len), input(c, len)) };
            vectorized!(|_| for (((out, &a), &b), &c) in out.iter_mut().zip(a).zip(b).zip(c) {
                out.write(f(a, b, c));
            });
        })
    }
}

/// # Safety
///
/// As for `slice::from_raw_parts`.
#[inline(always)]
unsafe fn input<'a, T>(start: *const u8, len: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(start.cast(), len) }
}

/// # Safety
///
/// As for `slice::from_raw_parts_mut`.
#[inline(always)]
unsafe fn output<'a, T>(start: *mut u8, len: usize) -> &'a mut [MaybeUninit<T>] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(start.cast(), len) }
}

#[repr(align(64))]
struct Buffers([[u64; BLOCK]; 1 + MAX_INPUTS]);

/// Runs `kernel` over elements `start..end`. The first walk is the output.
///
/// # Safety
///
/// The elements must exist in every walk, and those of the output be this thread's alone.
unsafe fn stretch(
    walks: &[Walk<'_>],
    in_place: bool,
    start: usize,
    end: usize,
    kernel: Kernel<'_>,
) {
    let mut buffers = MaybeUninit::<Buffers>::uninit();
    // SAFETY: this only takes the address of a field.
    let buffers = unsafe { &raw mut (*buffers.as_mut_ptr()).0 }.cast::<[u64; BLOCK]>();
    let mut is_direct = [true; 1 + MAX_INPUTS];
    for (direct, walk) in is_direct.iter_mut().zip(walks) {
        let (run, stride) = walk.run();
        *direct = stride == 1 && (run >= MIN_RUN || walk.layout.ndim == 1);
    }
    is_direct[1] &= !in_place;
    let longest = if is_direct.contains(&false) { BLOCK } else { usize::MAX };
    let mut at = start;
    while at < end {
        let mut len = longest.min(end - at);
        for (walk, _) in
            walks.iter().zip(is_direct).filter(|(w, direct)| *direct && w.layout.ndim > 1)
        {
            len = len.min(walk.run().0 - at % walk.run().0);
        }
        let mut addresses = [std::ptr::null_mut(); 1 + MAX_INPUTS];
        for (slot, walk) in walks.iter().enumerate() {
            let buffer = buffers.wrapping_add(slot).cast::<u8>();
            addresses[slot] = if is_direct[slot] { walk.address(at) } else { buffer };
            let is_constant = walk.layout.ndim == 1 && walk.run().1 == 0;
            if slot > 0 && !is_direct[slot] && (at == start || !is_constant) {
                let len = if is_constant { BLOCK.min(end - at) } else { len };
                // SAFETY: at most `BLOCK` existing elements of at most a word each.
                unsafe { walk.gather(at, len, buffer) };
            }
        }
        let [out, inputs @ ..] = addresses;
        kernel(out, inputs.map(<*mut u8>::cast_const), len);
        if !is_direct[0] {
            // SAFETY: the kernel filled the buffer, and the caller owns these elements.
            unsafe { walks[0].scatter(at, len, out) };
        }
        at += len;
    }
}
