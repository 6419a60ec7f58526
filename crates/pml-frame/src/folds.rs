//! Assigning rows to folds.

use pml_tensor::Rng;

/// The numbers below `count`, in an order that depends only on `seed`.
pub(crate) fn shuffled(count: usize, seed: u64) -> Vec<u32> {
    let mut order: Vec<u32> = (0..count as u32).collect();
    Rng::new(seed).shuffle(&mut order);
    order
}

/// The number of rows that have each code.
pub(crate) fn sizes(codes: &[u32]) -> Vec<usize> {
    let mut sizes = vec![0; codes.iter().max().map_or(0, |&last| last as usize + 1)];
    codes.iter().for_each(|&code| sizes[code as usize] += 1);
    sizes
}

/// A fold for each of `rows` rows. Groups go whole, the largest first, to the smallest fold.
pub(crate) fn assign_folds(
    rows: usize,
    groups: Option<&[u32]>,
    folds: usize,
    seed: u64,
) -> Vec<u32> {
    let Some(groups) = groups else {
        return shuffled(rows, seed)
            .into_iter()
            .map(|rank| (rank as usize % folds) as u32)
            .collect();
    };
    let sizes = sizes(groups);
    let mut order = shuffled(sizes.len(), seed);
    order.sort_by_key(|&group| std::cmp::Reverse(sizes[group as usize]));
    let mut filled = vec![0; folds];
    let mut fold_of = vec![0; sizes.len()];
    for group in order {
        let fold = (0..folds).min_by_key(|&fold| filled[fold]).unwrap_or(0);
        filled[fold] += sizes[group as usize];
        fold_of[group as usize] = fold as u32;
    }
    groups.iter().map(|&group| fold_of[group as usize]).collect()
}
