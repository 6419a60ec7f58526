//! LightGBM's text model: a header of `key=value` lines, then a block of them for each tree.

use super::lightgbm_levels::{Column, assign};
use super::nodes::{Node, assemble};
use super::objective::{noted, of_lightgbm};
use super::{ImportOptions, Imported, damaged, unsupported};
use crate::bins::NEAR_ZERO;
use crate::forest::{Forest, Link, Rule, Tree};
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
    let mut blocks = vec![Block::default()];
    for line in body.lines() {
        let (key, value) = line.split_once('=').unwrap_or((line.trim(), ""));
        if key == "Tree" {
            blocks.push(Block::default());
        }
        let last = blocks.len() - 1;
        blocks[last].0.insert(key, value.trim());
    }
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
    let (is_classifier, link, mut scale) = objective(objective_line, outputs)?;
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
    let forest = Forest::new(features, is_classifier, link, vec![0.0; outputs], trees)?;
    let forest = noted(forest, of_lightgbm(objective_line, tail));

    let names = options.names_for(features, header.list("feature_names", features)?)?;
    let infos: Vec<String> = header.list("feature_infos", features)?;
    let column = |at: usize| {
        let given = options.levels.get(&names[at]).map(Vec::as_slice);
        Column::new(&names[at], &infos[at], fractional.contains(&at), given)
    };
    let (levels, warnings) = assign(tail, (0..features).map(column).collect())?;
    let source = "LightGBM";
    Ok(Imported { forest, source, names, levels, classes: None, missing_value, warnings })
}

/// The features with a threshold that cannot lie halfway between two whole numbers.
fn fractional_features(trees: &[Tree]) -> BTreeSet<usize> {
    let is_fractional = |rule: &Rule| match *rule {
        Rule::AtMost { threshold, .. } => {
            (2.0 * threshold - (2.0 * threshold).round()).abs() > 1e-6
        }
        Rule::Among { .. } => false,
    };
    let splits = trees.iter().flat_map(|tree| &tree.splits);
    splits.filter(|split| is_fractional(&split.rule)).map(|split| split.feature as usize).collect()
}

/// Whether it classifies, its link, and the factor on raw scores that the link applies first.
fn objective(line: &str, outputs: usize) -> Result<(bool, Link, f64)> {
    let mut words = line.split_ascii_whitespace();
    let name = words.next().unwrap_or_default();
    Ok(match (name, outputs) {
        ("binary", 1) => {
            let steepness = words.find_map(|word| word.strip_prefix("sigmoid:")?.parse().ok());
            (
                true,
                Link::Logistic,
                steepness.ok_or_else(|| damaged("the objective has no sigmoid"))?,
            )
        }
        ("multiclass", 2..) => (true, Link::Softmax, 1.0),
        ("regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape", 1) => (
            false,
            if words.any(|word| word == "sqrt") { Link::SignedSquare } else { Link::Identity },
            1.0,
        ),
        ("custom" | "lambdarank" | "rank_xendcg", 1) => (false, Link::Identity, 1.0),
        ("poisson" | "gamma" | "tweedie", 1) => (false, Link::Exp, 1.0),
        ("cross_entropy", 1) => (false, Link::Logistic, 1.0),
        ("cross_entropy_lambda", 1) => (false, Link::Softplus, 1.0),
        _ => return Err(unsupported(format!("the objective {name:?} with {outputs} outputs"))),
    })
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
    let features = block.list::<u32>("split_feature", splits)?;
    let kinds = block.list::<u8>("decision_type", splits)?;
    let thresholds = block.list::<f64>("threshold", splits)?;
    let gains = block.list::<f64>("split_gain", splits)?;
    let sides =
        [block.list::<i32>("left_child", splits)?, block.list::<i32>("right_child", splits)?];
    let sets = block.count("num_cat")?;
    let bounds: Vec<usize> = block.list("cat_boundaries", if sets == 0 { 0 } else { sets + 1 })?;
    let words: Vec<u32> = block.list("cat_threshold", bounds.last().copied().unwrap_or(0))?;
    let mut used = kinds.iter().zip(&thresholds).filter(|(kind, _)| *kind & 1 == 1);
    // Each set serves one split, so the codes cannot outgrow the file.
    let mut taken = BTreeSet::new();
    if !bounds.is_sorted()
        || !used.all(|(_, &set)| (set as usize) < sets && taken.insert(set as usize))
    {
        return Err(damaged("its category sets do not match its splits"));
    }

    assemble(output, splits + leaves, missing_value, |at| {
        if let Some(leaf) = at.checked_sub(splits) {
            return Ok(Node::Leaf { value: values[leaf] * scale, cover: covers[leaf] });
        }
        let threshold = thresholds[at];
        let default_is_left = kinds[at] & 2 != 0;
        let (rule, missing_goes_left) = match (kinds[at] & 1, kinds[at] >> 2) {
            (1, _) => {
                (members(&words[bounds[threshold as usize]..bounds[threshold as usize + 1]]), false)
            }
            // Without a missing kind, NaN is read as zero.
            (_, 0) => (at_most(threshold, false), 0.0 <= threshold),
            (_, 1) => (at_most(threshold, true), default_is_left),
            (_, 2) => (at_most(threshold, false), default_is_left),
            _ => return Err(damaged(format!("{} is no decision_type", kinds[at]))),
        };
        let children = sides.each_ref().map(|side| match side[at] {
            leaf @ ..0 => splits + !leaf as usize,
            split if (split as usize) < splits => split as usize,
            _ => usize::MAX,
        });
        Ok(Node::Branch {
            feature: features[at],
            rule,
            missing_goes_left,
            gain: gains[at],
            children,
        })
    })
}

/// LightGBM reads a value next to zero as zero, so all such values must fall on zero's side.
fn at_most(threshold: f64, zero_is_missing: bool) -> Rule {
    let threshold = match threshold {
        0.0..NEAR_ZERO => NEAR_ZERO,
        _ if (-NEAR_ZERO..0.0).contains(&threshold) => (-NEAR_ZERO).next_down(),
        _ => threshold,
    };
    Rule::AtMost { threshold, zero_is_missing }
}

fn members(words: &[u32]) -> Rule {
    let codes = (0..words.len() * 32).filter(|code| words[code / 32] >> (code % 32) & 1 == 1);
    // LightGBM truncates toward zero, so anything above -1 has a code.
    Rule::among(
        codes.map(|code| u32::try_from(code).unwrap_or(u32::MAX)).collect(),
        (-1.0f64).next_up(),
    )
}
