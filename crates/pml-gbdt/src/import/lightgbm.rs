//! LightGBM's text model: a header of `key=value` lines, then a block of them for each tree.

use super::lightgbm_levels::{Column, assign};
use super::nodes::{Node, assemble};
use super::objective::{Task, forest_with_objective, of_lightgbm};
use super::{ImportOptions, Imported, Source, damaged, unsupported};
use crate::binning::NEAR_ZERO;
use crate::model::{Ensemble, Link, Rule, Tree};
use pml_model::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

#[derive(Default)]
struct Block<'a>(BTreeMap<&'a str, &'a str>);

impl Block<'_> {
    fn text(&self, key: &str) -> Result<&str> {
        self.0.get(key).copied().ok_or_else(|| damaged(format!("{key} is missing")))
    }

    fn list<T: FromStr>(&self, key: &str, len: usize) -> Result<Vec<T>> {
        let text = if len == 0 { "" } else { self.text(key)? };
        let values: Option<Vec<T>> =
            text.split_ascii_whitespace().map(|word| word.parse().ok()).collect();
        values
            .filter(|values| values.len() == len)
            .ok_or_else(|| damaged(format!("{key} should hold {len} values")))
    }

    fn count(&self, key: &str) -> Result<usize> {
        Ok(self.list::<u32>(key, 1)?[0] as usize)
    }
}

pub(super) fn parse(text: &str, options: &ImportOptions) -> Result<Imported> {
    let (body, tail) = text
        .split_once("\nend of trees")
        .ok_or_else(|| damaged("it ends before \"end of trees\""))?;
    let blocks = read_blocks(body);
    let header = &blocks[0];
    let blocks = &blocks[1..];
    let features = header.count("max_feature_idx")? + 1;
    let outputs = header.count("num_tree_per_iteration")?;
    let listed = header.text("tree_sizes").map(|sizes| sizes.split_ascii_whitespace().count());
    if blocks.is_empty()
        || !blocks.len().is_multiple_of(outputs)
        || listed.is_ok_and(|listed| listed != blocks.len())
    {
        return Err(damaged(format!("its {} trees do not match its header", blocks.len())));
    }
    let objective_line = header.text("objective").unwrap_or("custom");
    let (task, mut scale) = objective(objective_line, outputs)?;
    if header.text("average_output").is_ok() {
        scale /= (blocks.len() / outputs) as f64;
    }
    let missing_value = options.missing_value(None);
    let trees = blocks.iter().enumerate().map(|(index, block)| {
        tree(block, index % outputs, scale, missing_value)
            .map_err(|error| error.context(format!("tree {index}")))
    });
    let trees: Vec<Tree> = trees.collect::<Result<_>>()?;
    let fractional = fractional_features(&trees);
    let ensemble =
        Ensemble::new(features, task.is_classifier, task.link, vec![0.0; outputs], trees)?;
    let forest = forest_with_objective(ensemble, task, of_lightgbm(objective_line, tail));

    let names = options.names_for(features, header.list("feature_names", features)?)?;
    let infos: Vec<String> = header.list("feature_infos", features)?;
    let column = |at: usize| {
        let given = options.levels.get(&names[at]).map(Vec::as_slice);
        Column::new(&names[at], &infos[at], fractional.contains(&at), given)
    };
    let (levels, warnings) = assign(tail, (0..features).map(column).collect())?;
    Ok(Imported {
        levels,
        missing_value,
        warnings,
        ..Imported::new(forest, Source::LightGbm, names)
    })
}

/// The header, then a block for each tree.
fn read_blocks(body: &str) -> Vec<Block<'_>> {
    let mut blocks = vec![Block::default()];
    for line in body.lines() {
        let (key, value) = line.split_once('=').unwrap_or((line.trim(), ""));
        if key == "Tree" {
            blocks.push(Block::default());
        }
        let last = blocks.len() - 1;
        blocks[last].0.insert(key, value.trim());
    }
    blocks
}

/// The features with a threshold that cannot lie halfway between two whole numbers.
fn fractional_features(trees: &[Tree]) -> BTreeSet<usize> {
    let is_fractional = |rule: &Rule| match *rule {
        Rule::Numerical { threshold, .. } => {
            (2.0 * threshold - (2.0 * threshold).round()).abs() > 1e-6
        }
        Rule::Categorical { .. } => false,
    };
    let splits = trees.iter().flat_map(|tree| &tree.splits);
    splits.filter(|split| is_fractional(&split.rule)).map(|split| split.feature as usize).collect()
}

/// The task, and the factor on raw scores that its link applies first.
fn objective(line: &str, outputs: usize) -> Result<(Task, f64)> {
    let mut words = line.split_ascii_whitespace();
    let name = words.next().unwrap_or_default();
    let task = match (name, outputs) {
        ("binary", 1) | ("multiclassova", 2..) => {
            let link = if outputs == 1 { Link::Logistic } else { Link::OneVsRest };
            let steepness = words.find_map(|word| word.strip_prefix("sigmoid:")?.parse().ok());
            let steepness = steepness.ok_or_else(|| damaged("the objective has no sigmoid"))?;
            return Ok((Task::classifier(link), steepness));
        }
        ("multiclass", 2..) => Task::classifier(Link::Softmax),
        ("regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape", 1) => {
            let is_root = words.any(|word| word == "sqrt");
            Task::regressor(if is_root { Link::SignedSquare } else { Link::Identity })
        }
        ("custom", 1) => Task::regressor(Link::Identity),
        ("lambdarank" | "rank_xendcg", 1) => Task::RANKER,
        ("poisson" | "gamma" | "tweedie", 1) => Task::regressor(Link::Exp),
        ("cross_entropy", 1) => Task::regressor(Link::Logistic),
        ("cross_entropy_lambda", 1) => Task::regressor(Link::Softplus),
        _ => return Err(unsupported(format!("the objective {name:?} with {outputs} outputs"))),
    };
    Ok((task, 1.0))
}

fn tree(block: &Block<'_>, output: usize, scale: f64, missing_value: Option<f32>) -> Result<Tree> {
    if block.text("is_linear").is_ok_and(|flag| flag != "0") {
        return Err(unsupported("a linear tree (linear_tree)"));
    }
    let leaves = block.count("num_leaves")?;
    let splits = leaves.checked_sub(1).ok_or_else(|| damaged("it has no leaves"))?;
    let values: Vec<f64> = block.list("leaf_value", leaves)?;
    let covers: Vec<f64> =
        if splits == 0 { vec![1.0] } else { block.list("leaf_count", leaves)? };
    let branches = Branches::read(block, splits)?;
    assemble(output, splits + leaves, missing_value, |at| match at.checked_sub(splits) {
        Some(leaf) => Ok(Node::Leaf { value: values[leaf] * scale, cover: covers[leaf] }),
        None => branches.node(at),
    })
}

/// The bits of a `decision_type`. Those above them say what is missing.
const CATEGORICAL: u8 = 1;
const DEFAULT_LEFT: u8 = 2;

/// The lists that describe a tree's splits.
struct Branches {
    features: Vec<u32>,
    decision_types: Vec<u8>,
    /// For a categorical split, the index of its set.
    thresholds: Vec<f64>,
    gains: Vec<f64>,
    children: [Vec<i32>; 2],
    /// Where each set of categories starts in `set_words`, then the end.
    set_bounds: Vec<usize>,
    set_words: Vec<u32>,
}

impl Branches {
    fn read(block: &Block<'_>, splits: usize) -> Result<Self> {
        let features = block.list("split_feature", splits)?;
        let decision_types: Vec<u8> = block.list("decision_type", splits)?;
        let thresholds: Vec<f64> = block.list("threshold", splits)?;
        let gains = block.list("split_gain", splits)?;
        let children = [block.list("left_child", splits)?, block.list("right_child", splits)?];
        let sets = block.count("num_cat")?;
        let set_bounds: Vec<usize> =
            block.list("cat_boundaries", if sets == 0 { 0 } else { sets + 1 })?;
        let set_words = block.list("cat_threshold", set_bounds.last().copied().unwrap_or(0))?;
        let mut used =
            decision_types.iter().zip(&thresholds).filter(|(kind, _)| *kind & CATEGORICAL != 0);
        // Each set serves one split, so the codes cannot outgrow the file.
        let mut taken = BTreeSet::new();
        if !set_bounds.is_sorted()
            || !used.all(|(_, &set)| (set as usize) < sets && taken.insert(set as usize))
        {
            return Err(damaged("its category sets do not match its splits"));
        }
        Ok(Self { features, decision_types, thresholds, gains, children, set_bounds, set_words })
    }

    /// The `at`th split. Leaves are numbered after the splits.
    fn node(&self, at: usize) -> Result<Node> {
        let splits = self.features.len();
        let threshold = self.thresholds[at];
        let kind = self.decision_types[at];
        let default_is_left = kind & DEFAULT_LEFT != 0;
        let (rule, missing_goes_left) = match kind >> 2 {
            _ if kind & CATEGORICAL != 0 => {
                let set = threshold as usize;
                let words = &self.set_words[self.set_bounds[set]..self.set_bounds[set + 1]];
                (categorical_rule(words), false)
            }
            // Without a missing kind, NaN is read as zero.
            0 => (numerical_rule(threshold, false), 0.0 <= threshold),
            1 => (numerical_rule(threshold, true), default_is_left),
            2 => (numerical_rule(threshold, false), default_is_left),
            _ => return Err(damaged(format!("{kind} is no decision_type"))),
        };
        let children = self.children.each_ref().map(|side| match side[at] {
            leaf @ ..0 => splits + !leaf as usize,
            split if (split as usize) < splits => split as usize,
            _ => usize::MAX,
        });
        let feature = self.features[at];
        Ok(Node::Branch { feature, rule, missing_goes_left, gain: self.gains[at], children })
    }
}

/// LightGBM reads a value next to zero as zero, so all such values must fall on zero's side.
fn numerical_rule(threshold: f64, zero_is_missing: bool) -> Rule {
    let threshold = match threshold {
        0.0..NEAR_ZERO => NEAR_ZERO,
        _ if (-NEAR_ZERO..0.0).contains(&threshold) => (-NEAR_ZERO).next_down(),
        _ => threshold,
    };
    Rule::Numerical { threshold, zero_is_missing }
}

fn categorical_rule(words: &[u32]) -> Rule {
    let codes = (0..words.len() * 32).filter(|code| words[code / 32] >> (code % 32) & 1 == 1);
    // LightGBM truncates toward zero, so anything above -1 has a code.
    Rule::categorical(
        codes.map(|code| u32::try_from(code).unwrap_or(u32::MAX)).collect(),
        (-1.0f64).next_up(),
    )
}
