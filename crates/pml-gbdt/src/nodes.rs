//! A single tree as nested questions, for a person to read.

use crate::forest::Forest;
use crate::model::{Method, Rule, Tree};

/// A deeper tree is too large to read.
const MAX_LEAVES: usize = 256;

/// A node of a tree, with all that lies below it.
pub struct TreeNode {
    /// The training rows that reached it.
    pub rows: f64,
    /// Their mean, or each class's share.
    pub prediction: Vec<f64>,
    /// A leaf has none.
    pub split: Option<Box<NodeSplit>>,
}

/// What divides a node.
pub struct NodeSplit {
    /// The feature that it reads.
    pub feature: usize,
    /// The values that go left.
    pub left: LeftValues,
    /// Where missing values go.
    pub missing_goes_left: bool,
    /// The left and the right.
    pub children: [TreeNode; 2],
}

/// The values that go left at a split.
pub enum LeftValues {
    /// Numbers up to and including this.
    UpTo(f64),
    /// These categories.
    Codes(Vec<u32>),
}

/// The root of a random forest of one tree, if that is small enough to read.
pub fn single_tree(forest: &Forest) -> Option<TreeNode> {
    let is_single = forest.history().method() == Method::RandomForest && forest.trees() == 1;
    let tree =
        (is_single && forest.leaves() <= MAX_LEAVES).then(|| &forest.ensemble().trees()[0])?;
    let children = tree.children();
    Some(node(forest, tree, &children, if children.is_empty() { !0 } else { 0 }))
}

/// `at` is a split, or the complement of a leaf.
fn node(forest: &Forest, tree: &Tree, children: &[[i32; 2]], at: i32) -> TreeNode {
    let Ok(at) = usize::try_from(at) else {
        let leaf = !at as usize;
        let mut prediction = tree.values[leaf * tree.width()..][..tree.width()].to_vec();
        prediction.resize(forest.width(), 0.0);
        forest.link().apply(&mut prediction);
        return TreeNode { rows: tree.covers[leaf], prediction, split: None };
    };
    let [left, right] = children[at].map(|child| node(forest, tree, children, child));
    let rows = left.rows + right.rows;
    let both = left.prediction.iter().zip(&right.prediction);
    let prediction = both.map(|(a, b)| (a * left.rows + b * right.rows) / rows).collect();
    let split = &tree.splits[at];
    let split = NodeSplit {
        feature: split.feature as usize,
        left: match &split.rule {
            Rule::Numerical { threshold, .. } => LeftValues::UpTo(*threshold),
            Rule::Categorical { codes, .. } => LeftValues::Codes(codes.to_vec()),
        },
        missing_goes_left: split.missing_goes_left,
        children: [left, right],
    };
    TreeNode { rows, prediction, split: Some(Box::new(split)) }
}
