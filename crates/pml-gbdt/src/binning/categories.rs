//! From category codes to bins.

/// The code that `value` stands for, unless it is missing or below `min_value`.
#[inline(always)]
pub(crate) fn code_of(value: f64, min_value: f64) -> Option<u32> {
    (value >= min_value).then_some(value as u32)
}

/// Gives each listed code its bin, and every other code one shared bin.
#[derive(Clone, Debug)]
pub(crate) struct CategoryMap {
    /// Bins by code, for the low codes.
    table: Vec<u8>,
    /// The codes beyond the table, sorted.
    high: Vec<(u32, u8)>,
    /// Lower values have no code.
    min_value: f64,
    /// The bin of the codes that are not listed.
    other: u8,
    missing: u8,
}

impl CategoryMap {
    /// `bins` pairs each listed code with its bin.
    pub(crate) fn new(mut bins: Vec<(u32, u8)>, min_value: f64, other: u8, missing: u8) -> Self {
        bins.sort_unstable();
        // Bounded by the number of codes, so that one huge code cannot claim much memory.
        let reach = 256 + 32 * bins.len() as u32;
        let high = bins.split_off(bins.partition_point(|&(code, _)| code < reach));
        let mut table = vec![other; bins.last().map_or(0, |&(code, _)| code as usize + 1)];
        bins.into_iter().for_each(|(code, bin)| table[code as usize] = bin);
        Self { table, high, min_value, other, missing }
    }

    #[inline(always)]
    pub(crate) fn bin(&self, value: f64) -> u8 {
        let Some(code) = code_of(value, self.min_value) else {
            return if value.is_nan() { self.missing } else { self.other };
        };
        self.table.get(code as usize).copied().unwrap_or_else(|| {
            let found = self.high.binary_search_by_key(&code, |&(code, _)| code);
            found.map_or(self.other, |at| self.high[at].1)
        })
    }
}
