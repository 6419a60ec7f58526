//! The instruction set that kernels use, chosen at run time.

use fearless_simd::Level;
#[cfg(target_arch = "x86_64")]
use fearless_simd::Simd;
use once_cell::race::OnceBox;

/// The best level of this CPU, or the lower one that `PML_SIMD` names.
#[inline]
pub fn level() -> Level {
    // A `OnceLock` would block for ever in a child that was forked while it was being filled.
    static LEVEL: OnceBox<Level> = OnceBox::new();
    *LEVEL.get_or_init(|| {
        let asked = std::env::var("PML_SIMD").unwrap_or_default();
        let named = levels().into_iter().find(|(name, _)| asked.eq_ignore_ascii_case(name));
        Box::new(named.map_or_else(Level::new, |(_, level)| level))
    })
}

/// Every level that this CPU has, by its `PML_SIMD` name, so that tests can compare them.
pub fn levels() -> Vec<(&'static str, Level)> {
    let all = [
        ("scalar", Some(Level::fallback())),
        #[cfg(target_arch = "x86_64")]
        ("sse2", Level::new().as_sse2().map(Level::Sse2)),
        #[cfg(target_arch = "x86_64")]
        ("sse4.2", Level::new().as_sse4_2().map(Level::Sse4_2)),
        #[cfg(target_arch = "x86_64")]
        ("avx2", Level::new().as_avx2().map(Level::Avx2)),
        #[cfg(target_arch = "x86_64")]
        ("avx512", Level::new().as_avx512().map(Level::Avx512)),
        #[cfg(target_arch = "aarch64")]
        ("neon", Level::new().as_neon().map(Level::Neon)),
    ];
    all.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

/// Runs a plain loop that the compiler vectorises for the current level. `kernel` must be
/// `#[inline(always)]`, and is told whether the level has a fused multiply-add.
///
/// The SSE levels share the baseline's code, which halves the copies of each kernel.
#[inline(always)]
pub fn vectorize<R>(kernel: impl FnOnce(bool) -> R) -> R {
    match level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(simd) => simd.vectorize(
            #[inline(always)]
            || kernel(true),
        ),
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(simd) => simd.vectorize(
            #[inline(always)]
            || kernel(true),
        ),
        _ => kernel(cfg!(target_arch = "aarch64")),
    }
}

/// Asks for the cache line of `items[index]`. An index past the end does no harm.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    prefetch_line(items.as_ptr().wrapping_add(index).cast());
}

#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn prefetch_line(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, whatever the address, and changes no register.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// Asks for as many items as `items` has, `distance` further on. A kernel that computes much for
/// each item would otherwise leave the memory idle meanwhile.
#[cfg(feature = "math")]
#[inline(always)]
pub(crate) fn look_ahead<T>(items: &[T], distance: usize) {
    for at in (0..items.len()).step_by(64 / size_of::<T>()) {
        prefetch(items, at + distance);
    }
}

/// `vectorize` around a block that sees `$fused`.
#[cfg(feature = "math")]
macro_rules! vectorized {
    (|$fused:pat_param| $body:expr) => {
        $crate::simd::vectorize(
            #[inline(always)]
            move |$fused| $body,
        )
    };
}
#[cfg(feature = "math")]
pub(crate) use vectorized;
