//! The memory that a pass through a network works in.

use crate::buffer::Buffer;

/// Room for activations. It fits any network, and allocates nothing once it is warm.
#[derive(Debug, Default)]
pub struct Context {
    pub(crate) memory: Memory,
}

impl Context {
    /// An empty context.
    pub fn new() -> Self {
        Self::default()
    }
}

/// What one layer keeps between the passes. All but `scratch` is for the layers inside it.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    pub(crate) scratch: Buffer,
    pub(crate) inner: Vec<Memory>,
    pub(crate) outputs: Vec<Buffer>,
    /// The gradients on both sides of a layer, which swap roles so that they stay in cache.
    pub(crate) gradients: [Buffer; 2],
}
