//! Seeded random numbers. PML owns the generator, so no dependency's update changes a model.

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A SplitMix64 generator: the same numbers on every platform. Not for cryptography.
#[derive(Clone, Debug)]
pub struct Rng {
    state: u64,
}

impl Rng {
    /// The stream of `seed`.
    pub fn new(seed: u64) -> Self {
        Self { state: mix(seed, 0) }
    }

    /// An independent stream for `key` (a round, a row), leaving this one as it is. Keying streams
    /// by the work, not by the thread, makes parallel results repeatable.
    #[must_use]
    pub fn fork(&self, key: u64) -> Self {
        Self { state: mix(self.state, key) }
    }

    /// 64 random bits.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.state = self.state.wrapping_add(GOLDEN);
        scramble(self.state)
    }

    /// A uniform number in `[0, 1)`.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A standard normal number.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(1.0 - self.uniform())).sqrt();
        radius * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    /// A uniform integer below `bound`; 0 if `bound` is 0.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[inline(always)]
fn scramble(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Random bits that depend on nothing but `seed` and `key`.
#[inline(always)]
pub fn mix(seed: u64, key: u64) -> u64 {
    scramble(scramble(seed.wrapping_add(GOLDEN)) ^ key.wrapping_mul(GOLDEN))
}

/// Like [`mix`] in 32 bits, which vectorises. `seed` should itself be well mixed.
#[inline(always)]
pub fn hash32(seed: u32, key: u32) -> u32 {
    let mut x = key.wrapping_mul(0x9e37_79b9) ^ seed;
    x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
    x ^ (x >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_numbers_have_mean_zero_and_variance_one() {
        let mut rng = Rng::new(1);
        let values: Vec<f64> = (0..100_000).map(|_| rng.normal()).collect();
        assert!((values.iter().sum::<f64>() / 1e5).abs() < 0.01);
        assert!((values.iter().map(|x| x * x).sum::<f64>() / 1e5 - 1.0).abs() < 0.02);
    }

    #[test]
    fn a_shuffle_reaches_every_order_equally() {
        let mut counts = std::collections::HashMap::new();
        for key in 0..6000 {
            let mut items = [0, 1, 2];
            Rng::new(3).fork(key).shuffle(&mut items);
            *counts.entry(items).or_insert(0) += 1;
        }
        assert_eq!(counts.len(), 6);
        assert!(counts.values().all(|count| (880..1120).contains(count)), "{counts:?}");
    }
}
