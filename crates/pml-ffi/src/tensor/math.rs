//! Arithmetic, reductions and matrix products. Operations go by name, so that more can follow.

use super::{PmlTensor, return_tensor, tensor_of};
use crate::arguments::{Text, array};
use crate::json::unknown;
use crate::status::{PmlStatus, call, non_null};
use pml::tensor::Axes;

/// Calls the method of `$tensor` that `$operation` names.
macro_rules! by_name {
    ($operation:expr, $tensor:ident $arguments:tt, $($method:ident)*) => {
        match $operation.get("operation")? {
            $(stringify!($method) => Ok($tensor.$method $arguments?),)*
            other => Err(unknown("operation", other, &[$(stringify!($method)),*]).into()),
        }
    };
}

/// A function of each element: "neg", "abs", "relu", "sqrt", "exp", "log", "tanh", "sigmoid",
/// "erf", "not", "is_nan" or "is_finite".
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_unary(
    operation: Text,
    tensor: Option<&PmlTensor>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        let tensor = tensor_of(tensor, "tensor")?;
        by_name!(operation, tensor(), neg abs relu sqrt exp log tanh sigmoid erf not is_nan is_finite)
    })
}

/// "add", "sub", "mul", "div", "pow", "maximum", "minimum", "equal", "not_equal", "less",
/// "less_equal", "greater", "greater_equal", "and", "or" or "xor". The two must have one dtype, and
/// broadcast as in NumPy.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_binary(
    operation: Text,
    left: Option<&PmlTensor>,
    right: Option<&PmlTensor>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        let left = tensor_of(left, "left")?;
        let right = tensor_of(right, "right")?;
        by_name!(operation, left(right), add sub mul div pow maximum minimum
            equal not_equal less less_equal greater greater_equal and or xor)
    })
}

/// Overwrites `target`: "assign", "add", "sub", "mul", "div", "pow", "maximum" or "minimum". Shared
/// or mapped elements are copied first, so no other tensor changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_update(
    operation: Text,
    target: *mut PmlTensor,
    other: *const PmlTensor,
) -> PmlStatus {
    call(|| {
        // SAFETY: C vouches for the handle. The borrow ends here, as `target` may be the same one.
        let other = tensor_of(unsafe { other.as_ref() }, "other")?.clone();
        // SAFETY: C vouches for the handle, and that no other thread is using it.
        let target = non_null(unsafe { target.as_mut() }, "target")?;
        let operation = operation.get("operation")?;
        target.change(|target| match operation {
            "assign" => target.assign(other),
            "add" => target.add_in_place(other),
            "sub" => target.sub_in_place(other),
            "mul" => target.mul_in_place(other),
            "div" => target.div_in_place(other),
            "pow" => target.pow_in_place(other),
            "maximum" => target.maximum_in_place(other),
            "minimum" => target.minimum_in_place(other),
            name => {
                let known = ["assign", "add", "sub", "mul", "div", "pow", "maximum", "minimum"];
                Err(unknown("operation", name, &known))
            }
        })
    })
}

/// "sum", "mean", "min", "max", "argmin", "argmax", "any", "all" or "log_sum_exp" over `count`
/// axes, or over all if `count` is 0. With `keep_axes` they stay, with length 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_reduce(
    operation: Text,
    tensor: Option<&PmlTensor>,
    axes: *const i64,
    count: usize,
    keep_axes: bool,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        let tensor = tensor_of(tensor, "tensor")?;
        // SAFETY: C vouches for `count` axes.
        let listed = unsafe { array(axes, count, "axes") }?;
        let axes = if listed.is_empty() { Axes::from(..) } else { Axes::from(listed) };
        let axes = if keep_axes { Axes::kept(axes) } else { axes };
        by_name!(operation, tensor(axes), sum mean min max argmin argmax any all log_sum_exp)
    })
}

/// "softmax", "log_softmax", "sort", "argsort", "cumsum" or "flip" along one axis.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_along(
    operation: Text,
    tensor: Option<&PmlTensor>,
    axis: i64,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        let tensor = tensor_of(tensor, "tensor")?;
        by_name!(operation, tensor(axis), softmax log_softmax sort argsort cumsum flip)
    })
}

/// The matrix product of two float tensors, as in NumPy.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_matmul(
    left: Option<&PmlTensor>,
    right: Option<&PmlTensor>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(tensor_of(left, "left")?.matmul(tensor_of(right, "right")?)?))
}

/// Overwrites `target` with the matrix product, as pml_tensor_update does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_matmul_into(
    left: *const PmlTensor,
    right: *const PmlTensor,
    target: *mut PmlTensor,
) -> PmlStatus {
    call(|| {
        // SAFETY: C vouches for the handles. The borrows end below, as `target` may be one of them.
        let (left, right) = unsafe { (left.as_ref(), right.as_ref()) };
        let left = tensor_of(left, "left")?.clone();
        let right = tensor_of(right, "right")?.clone();
        // SAFETY: C vouches for the handle, and that no other thread is using it.
        let target = non_null(unsafe { target.as_mut() }, "target")?;
        target.change(|target| left.matmul_into(&right, target))
    })
}
