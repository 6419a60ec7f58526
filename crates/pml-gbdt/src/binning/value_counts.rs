//! A feature's distinct values, sorted and counted.

use pml_model::internal::ColumnView;

/// A value and the number of rows that have it.
#[derive(Clone, Copy, Debug)]
pub(super) struct ValueCount {
    pub(super) value: f64,
    pub(super) rows: usize,
}

/// The distinct values of `rows` that are not missing, in order. If `is_f32`, they are rounded
/// first.
pub(super) fn value_counts(
    column: ColumnView<'_>,
    is_f32: bool,
    rows: impl Iterator<Item = usize>,
) -> Vec<ValueCount> {
    // Integers that sort as the floats do, which is quicker. Adding zero turns -0 into 0.
    if is_f32 {
        let flip = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
        let keys = rows.map(|row| flip((column.get(row) as f32 + 0.0).to_bits() as i32));
        let sorted = radix_sorted(keys.collect());
        return count_runs(&sorted, |key| f64::from(f32::from_bits(flip(key) as u32)));
    }
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let mut keys: Vec<i64> =
        rows.map(|row| flip((column.get(row) + 0.0).to_bits() as i64)).collect();
    keys.sort_unstable();
    count_runs(&keys, |key| f64::from_bits(flip(key) as u64))
}

fn count_runs<K: PartialEq + Copy>(sorted: &[K], value_of: impl Fn(K) -> f64) -> Vec<ValueCount> {
    let runs = sorted.chunk_by(|a, b| a == b);
    let counts = runs.map(|run| ValueCount { value: value_of(run[0]), rows: run.len() });
    counts.filter(|count| !count.value.is_nan()).collect()
}

/// Radix sort: three passes of eleven bits, less those in which all keys agree.
fn radix_sorted(mut keys: Vec<i32>) -> Vec<i32> {
    const DIGITS: usize = 1 << 11;
    let varying = keys.iter().fold(0, |bits, key| bits | (key ^ keys[0])) as u32;
    let mut spare = vec![0; keys.len()];
    // Whole numbers differ in their high bits only, so the passes start at the lowest that varies.
    for shift in (varying.trailing_zeros()..32 - varying.leading_zeros()).step_by(11) {
        let digit = |key: i32| ((key ^ i32::MIN) as u32 >> shift) as usize % DIGITS;
        let mut places = [0u32; DIGITS];
        let mut next = 0;
        keys.iter().for_each(|&key| places[digit(key)] += 1);
        places.iter_mut().for_each(|place| next += std::mem::replace(place, next));
        for &key in &keys {
            spare[places[digit(key)] as usize] = key;
            places[digit(key)] += 1;
        }
        std::mem::swap(&mut keys, &mut spare);
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_radix_sort_agrees_with_the_standard_one() {
        let mut rng = pml_tensor::Rng::new(1);
        for mask in [-1, 0, 0x7f0, i32::MIN | 0x30_0000] {
            let mut keys: Vec<i32> = (0..3000).map(|_| rng.next_u64() as i32 & mask).collect();
            let sorted = radix_sorted(keys.clone());
            keys.sort_unstable();
            assert_eq!(sorted, keys);
        }
    }
}
