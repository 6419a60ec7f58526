//! A k-d tree, for many rows of few features.

use super::nearest::Nearest;

const LEAF_ROWS: usize = 24;
const MAX_FEATURES: usize = 16;
/// A tree pays once there are this many rows for each corner of the space.
const ROWS_PER_CORNER: usize = 400;
/// Allows for the rounding in the distance from a query to a node's cell.
const SLACK: f64 = 1.0 - 1e-9;

/// Each node halves its rows. The children of node `n` are `2n + 1` and `2n + 2`.
pub(super) struct KdTree {
    features: usize,
    /// The feature of each node that is no leaf, and its value at the cut.
    cuts: Vec<(u32, f32)>,
    /// Leaf by leaf.
    rows: Vec<u32>,
    points: Vec<f32>,
}

struct Query<'a> {
    point: &'a [f64],
    /// For each feature, how far the point lies outside the present cell.
    gaps: [f64; MAX_FEATURES],
    nearest: &'a mut Nearest,
}

impl KdTree {
    pub(super) fn suits(rows: usize, features: usize) -> bool {
        features <= MAX_FEATURES && ROWS_PER_CORNER << features <= rows
    }

    pub(super) fn new(points: &[f32], features: usize) -> Self {
        let mut rows: Vec<u32> = (0..(points.len() / features) as u32).collect();
        let mut cuts = vec![(0, 0.0); rows.len().div_ceil(LEAF_ROWS).next_power_of_two()];
        divide(points, features, &mut rows, 0, &mut cuts);
        let points = rows.iter().flat_map(|&row| &points[row as usize * features..][..features]);
        Self { features, cuts, points: points.copied().collect(), rows }
    }

    pub(super) fn search(&self, point: &[f64], nearest: &mut Nearest) {
        self.visit(
            0,
            0..self.rows.len(),
            0.0,
            &mut Query { point, gaps: [0.0; MAX_FEATURES], nearest },
        );
    }

    /// `distance` is the squared one from the query to the cell of `node`.
    fn visit(
        &self,
        node: usize,
        rows: std::ops::Range<usize>,
        distance: f64,
        query: &mut Query<'_>,
    ) {
        if rows.len() <= LEAF_ROWS {
            for at in rows {
                query.nearest.offer(query.point, &self.points[at * self.features..], self.rows[at]);
            }
            return;
        }
        let (feature, cut) = self.cuts[node];
        let feature = feature as usize;
        let middle = rows.start + rows.len() / 2;
        let gap = query.point[feature] - f64::from(cut);
        let mut sides = [(2 * node + 1, rows.start..middle), (2 * node + 2, middle..rows.end)];
        if gap > 0.0 {
            sides.reverse();
        }
        let [(near, near_rows), (far, far_rows)] = sides;
        self.visit(near, near_rows, distance, query);
        let before = query.gaps[feature];
        let distance = distance + (gap * gap - before * before);
        if distance * SLACK <= query.nearest.reach() {
            query.gaps[feature] = gap;
            self.visit(far, far_rows, distance, query);
            query.gaps[feature] = before;
        }
    }
}

/// Halves `rows` along the feature in which a sample of them spreads the most, and so on down.
fn divide(points: &[f32], features: usize, rows: &mut [u32], node: usize, cuts: &mut [(u32, f32)]) {
    if rows.len() <= LEAF_ROWS {
        return;
    }
    let value = |row: u32, feature: usize| points[row as usize * features + feature];
    let spread = |feature: usize| {
        let values =
            || rows.iter().step_by(rows.len().div_ceil(32)).map(|&row| value(row, feature));
        values().fold(f32::MIN, f32::max) - values().fold(f32::MAX, f32::min)
    };
    let spreads = (0..features).map(|feature| (spread(feature), feature));
    let feature = spreads.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |widest| widest.1);
    let middle = rows.len() / 2;
    rows.select_nth_unstable_by(middle, |&a, &b| value(a, feature).total_cmp(&value(b, feature)));
    cuts[node] = (feature as u32, value(rows[middle], feature));
    let (left, right) = rows.split_at_mut(middle);
    divide(points, features, left, 2 * node + 1, cuts);
    divide(points, features, right, 2 * node + 2, cuts);
}
