//! One tree's contributions for a block of rows, a row in each SIMD lane.

use super::paths::{Child, TreePaths};
use super::quadrature::Point;
use crate::model::{Rule, Split};
use fearless_simd::{f64x4, prelude::*};

/// The rows in a vector.
pub(super) const LANES: usize = 4;
/// A larger set of categories is quicker searched for each row.
const MAX_COMPARED_CODES: usize = 16;

/// A value for each row of a block of `VECTORS` vectors.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Block<const VECTORS: usize>(pub(super) [[f64; LANES]; VECTORS]);

impl<const VECTORS: usize> Block<VECTORS> {
    pub(super) const ZEROS: Self = Self([[0.0; LANES]; VECTORS]);

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, at: usize) -> f64x4<S> {
        f64x4::load_array_ref(simd, &self.0[at])
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, at: usize, values: f64x4<S>) {
        values.store_array(&mut self.0[at]);
    }
}

/// What a split's terms are multiplied by at one quadrature point.
#[derive(Clone, Copy)]
struct Factors {
    /// `t / d` in the module's notation.
    surprise: f64,
    /// `weight * b / d²`.
    credit: f64,
}

/// The room to work in, which serves one tree after another.
#[derive(Default)]
pub(super) struct Pass<const VECTORS: usize> {
    /// For each point, those of each split.
    factors: Vec<Factors>,
    /// For each split, 1 where a row goes left, -1 where it goes right, and 0 where an earlier split
    /// on that feature has sent it elsewhere.
    directions: Vec<Block<VECTORS>>,
    /// For each split, `δ`.
    surprises: Vec<Block<VECTORS>>,
    /// For each split: on the way down `P`, and on the way up `S`.
    sums: Vec<Block<VECTORS>>,
}

impl<const VECTORS: usize> Pass<VECTORS> {
    /// Gets ready for the tree of `paths`.
    pub(super) fn prepare(&mut self, paths: &TreePaths<'_>, points: &[Point]) {
        self.factors.clear();
        for point in points {
            self.factors.extend(paths.nodes.iter().map(|node| {
                let t = point.position;
                let inverse = 1.0 / (node.passed_share * (1.0 - t) + t);
                let credit = point.weight * node.passed_share * inverse * inverse;
                Factors { surprise: t * inverse, credit }
            }));
        }
        for blocks in [&mut self.directions, &mut self.surprises, &mut self.sums] {
            blocks.resize(blocks.len().max(paths.nodes.len()), Block::ZEROS);
        }
    }

    /// Adds to `contributions`. Both it and `values` have a block for each feature.
    #[inline(always)]
    pub(super) fn add<S: Simd>(
        &mut self,
        simd: S,
        paths: &TreePaths<'_>,
        values: &[Block<VECTORS>],
        contributions: &mut [Block<VECTORS>],
    ) {
        self.route(simd, paths, values);
        let splits = paths.nodes.len();
        for first in (0..self.factors.len()).step_by(splits) {
            self.descend(simd, paths, first);
            self.ascend(simd, paths, first, contributions);
        }
    }

    #[inline(always)]
    fn route<S: Simd>(&mut self, simd: S, paths: &TreePaths<'_>, values: &[Block<VECTORS>]) {
        let zeros = f64x4::splat(simd, 0.0);
        for (index, (node, split)) in paths.nodes.iter().zip(&paths.tree.splits).enumerate() {
            let (earlier, later) = self.directions.split_at_mut(index);
            let directions = &mut later[0];
            write_directions(simd, split, &values[split.feature as usize], directions);
            let surprises = &mut self.surprises[index];
            // `δ` is `1 - s` on the left and `-s` on the right.
            let middle = 0.5 - node.left_share;
            let Some(edge) = node.previous else {
                for at in 0..VECTORS {
                    surprises.store(at, directions.load(simd, at) * 0.5 + middle);
                }
                continue;
            };
            let needed = if edge.is_left { 1.0 } else { -1.0 };
            let above = &earlier[edge.split];
            for at in 0..VECTORS {
                let has_passed = above.load(simd, at).simd_eq(needed);
                let direction = directions.load(simd, at);
                surprises.store(at, has_passed.select(direction * 0.5 + middle, zeros));
                directions.store(at, has_passed.select(direction, zeros));
            }
        }
    }

    /// Gives each split its `P`, at the point whose factors start at `first`.
    #[inline(always)]
    fn descend<S: Simd>(&mut self, simd: S, paths: &TreePaths<'_>, first: usize) {
        self.sums[0] = Block([[1.0; LANES]; VECTORS]);
        let factors = &self.factors[first..];
        for (index, (node, factors)) in paths.nodes.iter().zip(factors).enumerate() {
            if let [Child::Leaf(_), Child::Leaf(_)] = node.children {
                continue;
            }
            let surprises = &self.surprises[index];
            let (own, later) = self.sums.split_at_mut(index + 1);
            let own = &own[index];
            // The right child's factor is 1 less the left one's.
            let sides =
                [(node.left_share, factors.surprise), (1.0 - node.left_share, -factors.surprise)];
            for (child, (share, slope)) in node.children.into_iter().zip(sides) {
                let Child::Split(child) = child else { continue };
                let below = &mut later[child - index - 1];
                for at in 0..VECTORS {
                    below
                        .store(at, own.load(simd, at) * (surprises.load(simd, at) * slope + share));
                }
            }
        }
    }

    /// Replaces each split's `P` by its `S`, and credits its feature.
    #[inline(always)]
    fn ascend<S: Simd>(
        &mut self,
        simd: S,
        paths: &TreePaths<'_>,
        first: usize,
        contributions: &mut [Block<VECTORS>],
    ) {
        let factors = &self.factors[first..][..paths.nodes.len()];
        for (index, (node, factors)) in paths.nodes.iter().zip(factors).enumerate().rev() {
            let surprises = &self.surprises[index];
            let (own, later) = self.sums.split_at_mut(index + 1);
            let own = &mut own[index];
            let credited = &mut contributions[paths.tree.splits[index].feature as usize];
            // One loop for each kind of children, so that a leaf's value stays in a register.
            macro_rules! merge {
                (|$at:ident| $left:expr, $right:expr) => {
                    for $at in 0..VECTORS {
                        let right = $right;
                        let difference = $left - right;
                        let gain = surprises.load(simd, $at) * difference;
                        let credit = own.load(simd, $at) * gain * factors.credit;
                        credited.store($at, credited.load(simd, $at) + credit);
                        own.store(
                            $at,
                            right + difference * node.left_share + gain * factors.surprise,
                        );
                    }
                };
            }
            let below = |child: usize| &later[child - index - 1];
            match node.children {
                [Child::Leaf(left), Child::Leaf(right)] => {
                    merge!(|at| f64x4::splat(simd, left), f64x4::splat(simd, right));
                }
                [Child::Leaf(left), Child::Split(right)] => {
                    let right = below(right);
                    merge!(|at| f64x4::splat(simd, left), right.load(simd, at));
                }
                [Child::Split(left), Child::Leaf(right)] => {
                    let left = below(left);
                    merge!(|at| left.load(simd, at), f64x4::splat(simd, right));
                }
                [Child::Split(left), Child::Split(right)] => {
                    let left = below(left);
                    let right = below(right);
                    merge!(|at| left.load(simd, at), right.load(simd, at));
                }
            }
        }
    }
}

/// Writes 1 for each of `values` that `split` sends left, and -1 for the others.
#[inline(always)]
fn write_directions<S: Simd, const VECTORS: usize>(
    simd: S,
    split: &Split,
    values: &Block<VECTORS>,
    directions: &mut Block<VECTORS>,
) {
    let left = f64x4::splat(simd, 1.0);
    let right = f64x4::splat(simd, -1.0);
    let is_plain = split.missing_value.is_none();
    match split.rule {
        // No comparison with NaN holds, which sends it to the second choice.
        Rule::Numerical { threshold, zero_is_missing: false }
            if is_plain && split.missing_goes_left =>
        {
            for at in 0..VECTORS {
                directions.store(at, values.load(simd, at).simd_gt(threshold).select(right, left));
            }
        }
        Rule::Numerical { threshold, zero_is_missing: false } if is_plain => {
            for at in 0..VECTORS {
                directions.store(at, values.load(simd, at).simd_le(threshold).select(left, right));
            }
        }
        Rule::Categorical { ref codes, min_value }
            if is_plain && codes.len() <= MAX_COMPARED_CODES =>
        {
            let if_missing = if split.missing_goes_left { left } else { right };
            for at in 0..VECTORS {
                let values = values.load(simd, at);
                let mut direction = values.simd_eq(values).select(right, if_missing);
                for &code in codes {
                    let least = if code == 0 { min_value } else { f64::from(code) };
                    let is_code = values.simd_ge(least) & values.simd_lt(f64::from(code) + 1.0);
                    direction = is_code.select(left, direction);
                }
                directions.store(at, direction);
            }
        }
        _ => {
            let rows = directions.0.as_flattened_mut().iter_mut().zip(values.0.as_flattened());
            rows.for_each(|(direction, &value)| {
                *direction = if split.goes_right(value) { -1.0 } else { 1.0 }
            });
        }
    }
}
