//! The rows that are ranked against each other.

/// Each row's query, and each query's rows.
#[derive(Debug)]
pub struct Queries {
    ids: Vec<u32>,
    /// Query by query, and ascending within each.
    rows: Vec<usize>,
    starts: Vec<usize>,
}

impl Queries {
    pub(crate) fn new(ids: Vec<u32>) -> Self {
        let mut rows: Vec<usize> = (0..ids.len()).collect();
        rows.sort_by_key(|&row| ids[row]);
        let mut starts = vec![0];
        for query in rows.chunk_by(|&a, &b| ids[a] == ids[b]) {
            starts.push(starts[starts.len() - 1] + query.len());
        }
        Self { ids, rows, starts }
    }

    /// For each row, a number that the rows of its query share.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// The rows of each query.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[usize]> + Clone {
        self.starts.windows(2).map(|ends| &self.rows[ends[0]..ends[1]])
    }

    /// How many queries have unequal `grades`, and so an order to learn.
    pub fn count_ordered(&self, grades: &[f64]) -> usize {
        self.iter().filter(|rows| rows.iter().any(|&row| grades[row] != grades[rows[0]])).count()
    }
}
