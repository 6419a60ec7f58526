//! The units that gradients are held in.

/// What a stored gradient of 1, and a stored hessian of 1, are worth. For quantized gradients, that
/// is one step. Scales of one tree differ by powers of two, so moving between them is exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GradientScale {
    pub(crate) gradient: f64,
    pub(crate) hessian: f64,
}

impl GradientScale {
    pub(crate) const ONE: Self = Self { gradient: 1.0, hessian: 1.0 };
}
