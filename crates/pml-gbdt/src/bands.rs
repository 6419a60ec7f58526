//! Dividing a matrix among threads.

/// Cuts a matrix of `stride`-long lines into bands of `width` positions: one slice of each line.
pub(crate) fn bands<T>(matrix: &mut [T], stride: usize, width: usize) -> Vec<Vec<&mut [T]>> {
    let mut bands: Vec<Vec<&mut [T]>> = (0..stride.div_ceil(width)).map(|_| Vec::new()).collect();
    for line in matrix.chunks_exact_mut(stride.max(1)) {
        bands.iter_mut().zip(line.chunks_mut(width)).for_each(|(band, part)| band.push(part));
    }
    bands
}
