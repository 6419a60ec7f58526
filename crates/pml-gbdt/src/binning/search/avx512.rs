//! A binary search for sixteen values at once, with all thresholds in registers.

use super::CHUNK;
use fearless_simd::{f32x16, prelude::*, u8x16};

/// Thresholds as a complete binary tree: the root at 1, and the children of `i` at `2i` and
/// `2i + 1`.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(super) struct SearchTree {
    nodes: [[f32; 16]; 16],
    depth: u32,
}

impl SearchTree {
    pub(super) fn new(sorted: &[f32]) -> Box<Self> {
        let depth = (sorted.len() + 1).next_power_of_two().ilog2().max(4);
        let mut nodes = [[f32::INFINITY; 16]; 16];
        for (rank, &threshold) in (1usize..).zip(sorted) {
            nodes.as_flattened_mut()[(rank + (1 << depth)) >> (rank.trailing_zeros() + 1)] =
                threshold;
        }
        Box::new(Self { nodes, depth })
    }
}

fearless_simd::kernel!(
    pub(super) fn search(
        avx512: Avx512,
        tree: &SearchTree,
        missing: u8,
        values: &[f32; CHUNK],
        bins: &mut [u8],
    ) {
        use std::arch::x86_64::*;

        let nodes: [__m512; 16] =
            std::array::from_fn(|group| f32x16::load_array_ref(avx512, &tree.nodes[group]).into());
        let one = _mm512_set1_epi32(1);
        let mut found = [0; CHUNK];
        let groups = values.as_chunks::<16>().0.iter().zip(found.as_chunks_mut::<16>().0);
        for (values, found) in groups.take(bins.len().div_ceil(16)) {
            let values: __m512 = f32x16::load_array_ref(avx512, values).into();
            let descend = |at, thresholds| {
                let left = _mm512_add_epi32(at, at);
                let is_above = _mm512_cmp_ps_mask::<_CMP_LT_OQ>(thresholds, values);
                _mm512_mask_add_epi32(left, is_above, left, one)
            };
            let of_two =
                |at, first: usize| _mm512_permutex2var_ps(nodes[first], at, nodes[first + 1]);
            let by_bit = |at, bit, clear, set| {
                _mm512_mask_blend_ps(_mm512_test_epi32_mask(at, _mm512_set1_epi32(bit)), clear, set)
            };
            let of_four =
                |at, first: usize| by_bit(at, 32, of_two(at, first), of_two(at, first + 2));

            let mut at = one;
            for _ in 0..4 {
                at = descend(at, _mm512_permutexvar_ps(at, nodes[0]));
            }
            if tree.depth > 4 {
                at = descend(at, _mm512_permutexvar_ps(at, nodes[1]));
            }
            if tree.depth > 5 {
                at = descend(at, of_two(at, 2));
            }
            if tree.depth > 6 {
                at = descend(at, of_four(at, 4));
            }
            if tree.depth > 7 {
                at = descend(at, by_bit(at, 64, of_four(at, 8), of_four(at, 12)));
            }
            let bins =
                _mm512_cvtepi32_epi8(_mm512_sub_epi32(at, _mm512_set1_epi32(1 << tree.depth)));
            let is_missing = _mm512_cmp_ps_mask::<_CMP_UNORD_Q>(values, values);
            let bins: u8x16<_> =
                _mm_mask_set1_epi8(bins, is_missing, missing as i8).simd_into(avx512);
            bins.store_array(found);
        }
        bins.copy_from_slice(&found[..bins.len()]);
    }
);
