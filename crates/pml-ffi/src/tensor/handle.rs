//! The tensor handle, and access to its elements.

use crate::arguments::{array, copy_out};
use crate::status::{Failure, Outcome, PmlStatus, call, cleared, free, non_null, return_handle};
use pml::tensor::DType;
use pml::tensor::internal::bytes::strided;
use pml::{Error, ErrorKind, Tensor};
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

/// The type of a tensor's elements. Functions take it as an int.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum PmlDtype {
    /// float
    F32 = 0,
    /// double
    F64 = 1,
    /// int32_t
    I32 = 2,
    /// int64_t
    I64 = 3,
    /// uint8_t
    U8 = 4,
    /// bool: one byte, which is 0 or 1
    Bool = 5,
}

const DTYPES: [(PmlDtype, DType); 6] = [
    (PmlDtype::F32, DType::F32),
    (PmlDtype::F64, DType::F64),
    (PmlDtype::I32, DType::I32),
    (PmlDtype::I64, DType::I64),
    (PmlDtype::U8, DType::U8),
    (PmlDtype::Bool, DType::Bool),
];

/// Runs `$body` with `$type` as the Rust type of a dtype in `DTYPES`.
macro_rules! with_element {
    ($dtype:expr, $type:ident => $body:expr) => {
        with_element!($dtype, $type, $body, F32 f32, F64 f64, I32 i32, I64 i64, U8 u8, Bool bool)
    };
    ($dtype:expr, $type:ident, $body:expr, $($variant:ident $rust:ty),*) => {
        match $dtype {
            $(DType::$variant => {
                type $type = $rust;
                $body
            })*
            other => unreachable!("no handle holds {other}"),
        }
    };
}

/// The read-only front of a tensor that the library owns. Pass the pointer that you were given,
/// never a copy of the struct. The library writes these fields and never reads them.
#[repr(C)]
pub struct TensorC {
    /// The number of axes, from 0 to 8.
    pub ndim: c_int,
    /// The length of each axis; 0 beyond ndim.
    pub shape: [c_int; 8],
    /// The distance between neighbours along each axis, in elements (not bytes); 0 beyond ndim.
    pub stride: [usize; 8],
    /// The number of elements.
    pub total_size: usize,
    /// total_size times the size of an element. A strided view spans more than that.
    pub byte_size: usize,
    /// Whether the memory was allocated for this tensor: it is not a view, in an arena or mapped.
    pub owns_data: bool,
    /// Whether the elements lie in an arena's block.
    pub is_arena: bool,
    /// A PmlDtype.
    pub dtype: c_int,
    /// The first element, for reading. To write, call pml_tensor_writable.
    pub data: *mut c_void,
}

/// What a `TensorC *` really leads to.
#[repr(C)]
pub struct PmlTensor {
    /// C may have scribbled on it, so it is not trusted even to hold valid values.
    front: MaybeUninit<TensorC>,
    tensor: Tensor,
}

impl PmlTensor {
    pub(crate) fn new(tensor: Tensor) -> Outcome<Self> {
        Ok(Self { front: MaybeUninit::new(front(&tensor)?), tensor })
    }

    /// Runs `change`, which may move the elements even if it fails.
    pub(crate) fn change<R>(
        &mut self,
        change: impl FnOnce(&mut Tensor) -> pml::Result<R>,
    ) -> Outcome<R> {
        let result = change(&mut self.tensor);
        self.front.write(front(&self.tensor)?);
        Ok(result?)
    }
}

fn front(tensor: &Tensor) -> pml::Result<TensorC> {
    let Some(&(dtype, _)) = DTYPES.iter().find(|(_, dtype)| *dtype == tensor.dtype()) else {
        return Err(Error::new(ErrorKind::Shape, format!("C has no type for {}", tensor.dtype())));
    };
    let mut shape = [0; 8];
    let mut stride = [0; 8];
    for (axis, &len) in tensor.shape().iter().enumerate() {
        shape[axis] = c_int::try_from(len).map_err(|_| beyond_int(axis, len))?;
        stride[axis] = tensor.strides()[axis];
    }
    let data = with_element!(tensor.dtype(), T => {
        strided::<T>(tensor).map_or(std::ptr::null(), |elements| elements.as_ptr().cast::<c_void>())
    });
    Ok(TensorC {
        ndim: tensor.ndim() as c_int,
        shape,
        stride,
        total_size: tensor.len(),
        byte_size: tensor.len() * tensor.dtype().size(),
        owns_data: tensor.owns_data(),
        is_arena: tensor.is_in_arena(),
        dtype: dtype as c_int,
        data: data.cast_mut(),
    })
}

fn beyond_int(axis: usize, len: impl std::fmt::Display) -> Error {
    let message = format!("axis {axis} has length {len}, but must have 0 to {}", c_int::MAX);
    Error::new(ErrorKind::Shape, message)
}

pub(crate) fn tensor_of<'a>(handle: Option<&'a PmlTensor>, name: &str) -> Outcome<&'a Tensor> {
    Ok(&non_null(handle, name)?.tensor)
}

pub(crate) fn return_tensor(
    out: Option<&mut *mut PmlTensor>,
    make: impl FnOnce() -> Outcome<Tensor>,
) -> PmlStatus {
    return_handle(out, || PmlTensor::new(make()?))
}

pub(crate) fn dtype_of(code: c_int) -> Outcome<DType> {
    let known = DTYPES.iter().find(|(known, _)| *known as c_int == code);
    known
        .map(|&(_, dtype)| dtype)
        .ok_or_else(|| Failure::argument(format!("{code} is no PmlDtype")))
}

/// `shape` must be NULL or lead to `ndim` lengths.
pub(crate) unsafe fn shape_of(shape: *const i64, ndim: usize) -> Outcome<Vec<usize>> {
    if ndim > 8 {
        let message = format!("ndim is {ndim}, but a tensor has at most 8 axes");
        return Err(Error::new(ErrorKind::Shape, message).into());
    }
    // SAFETY: the caller vouches for `ndim` lengths.
    let lengths = unsafe { array(shape, ndim, "shape") }?.iter().enumerate();
    let checked = lengths.map(|(axis, &len)| match c_int::try_from(len) {
        Ok(0..) => Ok(len as usize),
        _ => Err(beyond_int(axis, len).into()),
    });
    checked.collect()
}

fn check_dtype(tensor: &Tensor, code: c_int) -> Outcome {
    let found = tensor.dtype();
    let asked = dtype_of(code)?;
    if found != asked {
        let message = format!("the tensor holds {found}, not {asked}; cast it first");
        return Err(Error::new(ErrorKind::Shape, message).into());
    }
    Ok(())
}

/// Copies the elements in row-major order. `dtype` must be the tensor's, and `capacity`, in bytes,
/// at least its byte_size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_read(
    tensor: Option<&PmlTensor>,
    dtype: c_int,
    out: *mut c_void,
    capacity: usize,
) -> PmlStatus {
    call(|| {
        let tensor = tensor_of(tensor, "tensor")?;
        check_dtype(tensor, dtype)?;
        let packed = tensor.contiguous()?;
        let TensorC { data, byte_size, .. } = front(&packed)?;
        // SAFETY: `packed` holds `byte_size` bytes at `data`, and C vouches for `capacity` at `out`.
        unsafe { copy_out(array(data.cast::<u8>(), byte_size, "data")?, out.cast(), capacity) }
    })
}

/// Gives the elements in row-major order for writing; `dtype` must be the tensor's. Shared, mapped
/// or strided elements are copied first, which updates the struct. Write only until you next pass
/// this tensor to the library.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_writable(
    tensor: Option<&mut PmlTensor>,
    dtype: c_int,
    out: Option<&mut *mut c_void>,
) -> PmlStatus {
    call(|| {
        let out = non_null(cleared(out), "out")?;
        let handle = non_null(tensor, "tensor")?;
        check_dtype(&handle.tensor, dtype)?;
        *out = handle.change(|tensor| {
            with_element!(tensor.dtype(), T => Ok(tensor.as_mut_slice::<T>()?.as_mut_ptr().cast()))
        })?;
        Ok(())
    })
}

/// Whether the elements lie in a mapped file.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_is_mapped(
    tensor: Option<&PmlTensor>,
    out: Option<&mut bool>,
) -> PmlStatus {
    call(|| {
        *non_null(out, "out")? = tensor_of(tensor, "tensor")?.is_mapped();
        Ok(())
    })
}

/// Frees a tensor. Its views stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_free(tensor: Option<Box<PmlTensor>>) -> PmlStatus {
    free(tensor)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::mem::offset_of;

    #[test]
    #[cfg(target_pointer_width = "64")]
    fn the_layout_is_pinned() {
        macro_rules! offsets {
            ($($field:ident)*) => { [$(offset_of!(TensorC, $field)),*] };
        }
        let found = offsets!(ndim shape stride total_size byte_size owns_data is_arena dtype data);
        assert_eq!(found, [0, 4, 40, 104, 112, 120, 121, 124, 128]);
        assert_eq!((size_of::<TensorC>(), offset_of!(PmlTensor, front)), (136, 0));
    }

    #[test]
    fn a_result_with_an_axis_beyond_int_is_refused() {
        let long = Tensor::scalar(0u8).broadcast_to(&[2, 1 << 31]).unwrap();
        let message = front(&long).err().unwrap().to_string();
        assert_eq!(message, "axis 1 has length 2147483648, but must have 0 to 2147483647");
    }
}
