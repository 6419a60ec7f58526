//! The nearest rows that a search has met so far.

/// Equal distances go by the row, so that every way of searching finds the same ones.
pub(super) struct Nearest {
    count: usize,
    /// Each one's squared distance and row, the nearest first.
    pub(super) found: Vec<(f64, u32)>,
}

impl Nearest {
    pub(super) fn new(count: usize) -> Self {
        Self { count, found: Vec::with_capacity(count + 1) }
    }

    /// A row whose squared distance is above this is of no use.
    #[inline]
    pub(super) fn reach(&self) -> f64 {
        self.found.get(self.count - 1).map_or(f64::INFINITY, |last| last.0)
    }

    #[inline]
    pub(super) fn offer(&mut self, query: &[f64], point: &[f32], row: u32) {
        let gaps = query.iter().zip(point).map(|(own, &other)| own - f64::from(other));
        let distance: f64 = gaps.map(|gap| gap * gap).sum();
        if distance <= self.reach() {
            let place = self.found.partition_point(|&other| other < (distance, row));
            self.found.insert(place, (distance, row));
            self.found.truncate(self.count);
        }
    }
}
