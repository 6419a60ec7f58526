//! A forest as one `TreeEnsemble`, which compares and adds in `double` as PML does.

use super::graph::{Value, concat};
use super::proto::{Attribute, DataType, Tensor};
use crate::refusal::refused;
use pml::Result;
use pml::gbdt::internal::{NEAR_ZERO, Rule, Split, Tree, parts_of};
use pml::gbdt::{Forest, Link};
use std::collections::HashMap;

const BRANCH_LEQ: f64 = 0.0;
const BRANCH_MEMBER: f64 = 6.0;

/// How a split reads its feature, in bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Reading {
    feature: u32,
    missing_value: Option<u32>,
    zero_is_missing: bool,
    /// Of a category.
    min_value: Option<u64>,
}

/// The attributes of the operator, and the columns that it reads.
#[derive(Default)]
struct Ensemble<'g> {
    columns: Vec<Value<'g>>,
    column_of: HashMap<Reading, usize>,
    roots: Vec<i64>,
    features: Vec<i64>,
    modes: Vec<f64>,
    thresholds: Vec<f64>,
    missing_goes_left: Vec<i64>,
    /// Left, then right.
    children: [Vec<i64>; 2],
    are_leaves: [Vec<i64>; 2],
    /// Each set ends in NaN.
    members: Vec<f64>,
    leaf_outputs: Vec<i64>,
    leaf_values: Vec<f64>,
}

pub(super) fn predict<'g>(
    forest: &Forest,
    features: &[Value<'g>],
    margins: &[Value<'g>],
) -> Result<Value<'g>> {
    let parts = parts_of(forest);
    let graph = features[0].graph;
    let mut ensemble = Ensemble { columns: vec![features[0]], ..Ensemble::default() };
    // The operator needs a tree for each output, and has no leaves with several values.
    for (output, &base) in parts.base.iter().enumerate() {
        ensemble.push_constant(output, base);
    }
    for tree in parts.trees {
        (0..tree.width()).for_each(|lane| ensemble.push_tree(tree, lane, features));
    }
    let input = concat(&ensemble.columns);
    let attributes = ensemble.attributes(forest.outputs());
    let mut scores = graph.node("TreeEnsemble", &[input], attributes, DataType::Double);
    if let Some(trend) = parts.trend {
        let x = features[trend.feature];
        let term = (if trend.is_f32 { x.rounded_to_f32() } else { x } - trend.origin) * trend.slope;
        scores = scores + term.unless(term.is_finite().unary("Not"), 0.0);
    }
    if !margins.is_empty() {
        scores = scores + concat(margins);
    }
    link(forest, scores)
}

fn link<'g>(forest: &Forest, x: Value<'g>) -> Result<Value<'g>> {
    // ONNX Runtime's own Sigmoid is not exact to a double.
    let sigmoid = || ((x * -1.0).unary("Exp") + 1.0).unary("Reciprocal");
    Ok(match (forest.link(), forest.classes()) {
        (Link::Identity, _) => x,
        (Link::Exp, _) => x.unary("Exp"),
        (Link::Logistic, Some(_)) => x.logistic_pair(),
        (Link::Logistic | Link::OneVsRest, _) => sigmoid(),
        (Link::Softmax, _) => x.unary("Softmax"),
        (Link::SignedSquare, _) => x * x.unary("Abs"),
        (Link::Softplus, _) => {
            x.binary("Max", 0.0) + ((x.unary("Abs") * -1.0).unary("Exp") + 1.0).unary("Log")
        }
        (Link::Probability, Some(2)) => {
            let second = x.clamp(0.0, 1.0);
            concat(&[second * -1.0 + 1.0, second])
        }
        (Link::Probability, _) => x.binary("Min", 1.0),
        (other, _) => {
            return Err(refused(
                "ONNX",
                format_args!("the link {other:?}"),
                "choose another objective",
            ));
        }
    })
}

impl<'g> Ensemble<'g> {
    fn push_constant(&mut self, output: usize, value: f64) {
        self.roots.push(self.features.len() as i64);
        self.push_test(0, BRANCH_LEQ, 0.0, false);
        self.push_children([!0, !1], 0);
        self.leaf_outputs.extend([output as i64; 2]);
        self.leaf_values.extend([value; 2]);
    }

    /// With the values at `lane` of its leaves.
    fn push_tree(&mut self, tree: &Tree, lane: usize, features: &[Value<'g>]) {
        let output = tree.output + lane;
        if tree.splits.is_empty() {
            return self.push_constant(output, tree.values[lane]);
        }
        let root = self.features.len() as i64;
        self.roots.push(root);
        for (split, children) in tree.splits.iter().zip(tree.children()) {
            let column = self.column(split, features);
            let (mode, threshold) = match &split.rule {
                Rule::Numerical { threshold, .. } => (BRANCH_LEQ, *threshold),
                Rule::Categorical { codes, .. } if codes.is_empty() => {
                    (BRANCH_LEQ, f64::NEG_INFINITY)
                }
                Rule::Categorical { codes, .. } => {
                    self.members
                        .extend(codes.iter().map(|&code| f64::from(code)).chain([f64::NAN]));
                    (BRANCH_MEMBER, 0.0)
                }
            };
            self.push_test(column, mode, threshold, split.missing_goes_left);
            self.push_children(children, root);
        }
        self.leaf_values.extend(tree.values[lane..].iter().step_by(tree.width()));
        self.leaf_outputs.resize(self.leaf_values.len(), output as i64);
    }

    fn push_test(&mut self, column: usize, mode: f64, threshold: f64, missing_goes_left: bool) {
        self.features.push(column as i64);
        self.modes.push(mode);
        self.thresholds.push(threshold);
        self.missing_goes_left.push(missing_goes_left.into());
    }

    /// Of a tree whose leaves are pushed next.
    fn push_children(&mut self, children: [i32; 2], root: i64) {
        for (side, child) in children.map(i64::from).into_iter().enumerate() {
            let is_leaf = child < 0;
            self.are_leaves[side].push(is_leaf.into());
            self.children[side].push(if is_leaf {
                self.leaf_values.len() as i64 + !child
            } else {
                root + child
            });
        }
    }

    /// The split's feature, with NaN for all that it takes as missing, and a category as its code or -1.
    fn column(&mut self, split: &Split, features: &[Value<'g>]) -> usize {
        let (zero_is_missing, min_value) = match split.rule {
            Rule::Numerical { zero_is_missing, .. } => (zero_is_missing, None),
            Rule::Categorical { min_value, .. } => (false, Some(min_value)),
        };
        let reading = Reading {
            feature: split.feature,
            missing_value: split.missing_value.map(f32::to_bits),
            zero_is_missing,
            min_value: min_value.map(f64::to_bits),
        };
        *self.column_of.entry(reading).or_insert_with(|| {
            let mut x = features[split.feature as usize];
            if let Some(missing) = split.missing_value {
                x = x.unless(x.rounded_to_f32().is("Equal", f64::from(missing)), f64::NAN);
            }
            if zero_is_missing {
                x = x.unless(x.unary("Abs").is("LessOrEqual", NEAR_ZERO), f64::NAN);
            }
            if let Some(min_value) = min_value {
                x = x.clamp(0.0, u32::MAX.into()).floor().unless(x.is("Less", min_value), -1.0);
            }
            self.columns.push(x);
            self.columns.len() - 1
        })
    }

    fn attributes(self, outputs: usize) -> Vec<Attribute> {
        let doubles = |name, values: &[f64]| {
            Attribute::tensor(name, Tensor::numbers(DataType::Double, values))
        };
        let [left, right] = self.children;
        let [left_is_leaf, right_is_leaf] = self.are_leaves;
        let mut attributes = vec![
            Attribute::int("n_targets", outputs as i64),
            Attribute::ints("tree_roots", self.roots),
            Attribute::ints("nodes_featureids", self.features),
            Attribute::tensor("nodes_modes", Tensor::numbers(DataType::Uint8, &self.modes)),
            doubles("nodes_splits", &self.thresholds),
            Attribute::ints("nodes_missing_value_tracks_true", self.missing_goes_left),
            Attribute::ints("nodes_truenodeids", left),
            Attribute::ints("nodes_trueleafs", left_is_leaf),
            Attribute::ints("nodes_falsenodeids", right),
            Attribute::ints("nodes_falseleafs", right_is_leaf),
            Attribute::ints("leaf_targetids", self.leaf_outputs),
            doubles("leaf_weights", &self.leaf_values),
        ];
        attributes.extend(
            (!self.members.is_empty()).then(|| doubles("membership_values", &self.members)),
        );
        attributes
    }
}
