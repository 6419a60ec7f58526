//! XGBoost's model document.

use super::document::{array, as_index, count, item};
use super::levels::{Levels, level_text};
use super::nodes::{Node, assemble};
use super::objective::{Task, forest_with_objective, of_xgboost, quantile_levels};
use super::scikit_learn::Estimator;
use super::{Further, ImportOptions, Imported, Source, damaged, sparse, unsupported};
use crate::math::threshold_to_f64;
use crate::model::{Ensemble, Link, Rule, Tree};
use pml_model::{Error, ErrorKind, Result};
use serde_json::Value;
use std::collections::BTreeMap;
use std::ops::Range;

/// The first version whose Python package saves category levels as whole UTF-8.
const UTF8_LEVELS_SINCE: [u64; 2] = [3, 4];
/// The `type` of unsigned levels.
const U16_ARRAY: u64 = 12;
const U32_ARRAY: u64 = 14;
const U64_ARRAY: u64 = 16;

pub(super) fn parse(document: &Value, options: &ImportOptions) -> Result<Imported> {
    let learner = document.get("learner").ok_or_else(|| {
        let message = "this is not a model that the save_model of XGBoost or CatBoost wrote; \
                       for LightGBM, use save_model and not dump_model";
        Error::new(ErrorKind::Parse, message)
    })?;
    let booster = &learner["gradient_booster"];
    let parameters = &learner["learner_model_param"];
    let model = tree_model(booster)?;
    let features = count(parameters, "num_feature")?;
    let targets = count(parameters, "num_target").unwrap_or(1).max(1);
    let outputs = count(parameters, "num_class")?.max(1).saturating_mul(targets);
    let mut trees = array(model, "trees");
    let mut warnings = Vec::new();
    if trees.len() != count(&model["gbtree_model_param"], "num_trees")? {
        return Err(damaged("its trees do not match num_trees"));
    }
    let estimator = Estimator::of(learner)?;
    if !options.all_rounds
        && let Ok(best) = count(&learner["attributes"], "best_iteration")
    {
        let has_vector_leaves = trees.first().is_some_and(|first| leaf_width(first) > 1);
        let per_output = if has_vector_leaves { 1 } else { outputs };
        let per_round = per_output.saturating_mul(parallel_trees(learner, model, &estimator, best));
        let kept = per_round.saturating_mul(best + 1);
        if kept < trees.len() {
            trees = &trees[..kept];
            warnings.push(best_round_warning(best + 1));
        }
    }
    let missing_value = options.missing_value(estimator.missing());
    let trees = read_trees(booster, model, trees, missing_value)?;
    if outputs > trees.len().max(1) {
        return Err(damaged("it has fewer trees than classes or targets"));
    }
    if options.missing.is_none() && missing_value.is_none() {
        warnings.extend(sparse::warning(&trees));
    }

    let task = objective(learner["objective"]["name"].as_str().unwrap_or_default())?;
    let base = base(parameters, task.link, outputs)?;
    let quantiles = quantile_levels(&learner["objective"]);
    let mut forests = Vec::new();
    for (at, (base, trees)) in by_target(base, trees, targets)?.into_iter().enumerate() {
        let ensemble = Ensemble::new(features, task.is_classifier, task.link, base, trees)?;
        let objective = of_xgboost(&learner["objective"], quantiles.get(at).copied());
        forests.push(forest_with_objective(ensemble, task, objective));
    }
    let names = array(learner, "feature_names").iter().map(level_text).collect::<Result<_>>()?;
    let names = options.names_for(features, names)?;
    let forest = forests.remove(0);
    let further = match quantiles.len() {
        _ if targets == 1 => Further::Nothing,
        0 => Further::Targets { names: options.target_names(targets)?, forests },
        count if count == targets => Further::Quantiles { levels: quantiles, forests },
        _ => return Err(unsupported("a model with several quantiles of several targets")),
    };
    Ok(Imported {
        classes: estimator.classes(forest.ensemble().output_kind())?.filter(|_| targets == 1),
        levels: feature_levels(document, model, &names, options)?,
        further,
        missing_value,
        warnings,
        ..Imported::new(forest, Source::XgBoost, names)
    })
}

/// The base and the trees of each target or quantile.
fn by_target(
    base: Vec<f64>,
    trees: Vec<Tree>,
    targets: usize,
) -> Result<Vec<(Vec<f64>, Vec<Tree>)>> {
    if targets == 1 {
        return Ok(vec![(base, trees)]);
    }
    if base.len() != targets {
        return Err(unsupported("a model with several targets of many classes"));
    }
    let mut all = Vec::from_iter(base.into_iter().map(|base| (vec![base], Vec::new())));
    for tree in trees {
        let (_, own) = all.get_mut(tree.output).ok_or_else(|| damaged("a tree has no target"))?;
        own.push(Tree { output: 0, ..tree });
    }
    Ok(all)
}

/// The part of a booster that holds its trees.
fn tree_model(booster: &Value) -> Result<&Value> {
    match booster["name"].as_str() {
        Some("gbtree" | "dart") => Ok(&booster.get("gbtree").unwrap_or(booster)["model"]),
        name => Err(unsupported(format!("the booster {:?}", name.unwrap_or_default()))),
    }
}

fn best_round_warning(round: usize) -> String {
    format!(
        "the model is cut after its best round, {round}, as XGBoost's scikit-learn classes do; \
         to match Booster.predict, set all_rounds"
    )
}

/// The trees, each scaled by its DART weight if it has one. One with vector leaves gives one for each output.
fn read_trees(
    booster: &Value,
    model: &Value,
    trees: &[Value],
    missing_value: Option<f32>,
) -> Result<Vec<Tree>> {
    let dart = [model, booster].into_iter().find(|parent| parent.get("weight_drop").is_some());
    let mut all = Vec::new();
    for (index, nodes) in trees.iter().enumerate() {
        let weight = dart.map_or(Ok(1.0), |parent| item(parent, "weight_drop", index))?;
        let output = as_index(item(model, "tree_info", index)?)?;
        for lane in 0..leaf_width(nodes) {
            let own = tree(nodes, output, lane, rounded_to_f32(weight), missing_value);
            all.push(own.map_err(|error| error.context(format!("tree {index}")))?);
        }
    }
    Ok(all)
}

/// The file's levels for each feature that the user gave none.
fn feature_levels(
    document: &Value,
    model: &Value,
    names: &[String],
    options: &ImportOptions,
) -> Result<Vec<Option<Levels>>> {
    let version = [0, 1].map(|at| document["version"][at].as_u64().unwrap_or(0));
    let read = |(at, name): (usize, &String)| {
        if options.levels.contains_key(name) {
            return Ok(None);
        }
        levels(&model["cats"]["enc"][at], version).map_err(|error| error.in_column(name))
    };
    names.iter().enumerate().map(read).collect()
}

/// The trees that a round adds to each output. Before 1.6, only the attributes tell.
fn parallel_trees(learner: &Value, model: &Value, estimator: &Estimator, best: usize) -> usize {
    let from_limit = || Some(count(&learner["attributes"], "best_ntree_limit").ok()? / (best + 1));
    let stated = count(&model["gbtree_model_param"], "num_parallel_tree").ok();
    stated.or_else(from_limit).or_else(|| estimator.num_parallel_tree()).unwrap_or(1).max(1)
}

/// XGBoost's numbers are `f32`, which JSON spells in their shortest form.
fn rounded_to_f32(number: f64) -> f64 {
    f64::from(number as f32)
}

fn objective(name: &str) -> Result<Task> {
    Ok(match name {
        "binary:logistic" => Task::classifier(Link::Logistic),
        "multi:softprob" | "multi:softmax" => Task::classifier(Link::Softmax),
        "reg:logistic" => Task::regressor(Link::Logistic),
        "count:poisson" | "reg:gamma" | "reg:tweedie" | "survival:cox" | "survival:aft" => {
            Task::regressor(Link::Exp)
        }
        "reg:squarederror"
        | "reg:linear"
        | "reg:squaredlogerror"
        | "reg:pseudohubererror"
        | "reg:absoluteerror"
        | "reg:quantileerror"
        | "binary:logitraw" => Task::regressor(Link::Identity),
        "rank:pairwise" | "rank:ndcg" | "rank:map" => Task::RANKER,
        _ => return Err(unsupported(format!("the objective {name:?}"))),
    })
}

/// The file gives the base as a prediction, either one number or one for each output.
fn base(parameters: &Value, link: Link, outputs: usize) -> Result<Vec<f64>> {
    let text = parameters["base_score"].as_str().unwrap_or_default().trim_matches(['[', ']']);
    let to_raw = |base: f32| match link {
        Link::Logistic => {
            let probability = f64::from(base.clamp(1e-6, 1.0 - 1e-6));
            libm::log(probability / (1.0 - probability))
        }
        Link::Exp => libm::log(base.into()),
        _ => base.into(),
    };
    let scores: Option<Vec<f64>> =
        text.split(',').map(|word| word.trim().parse().ok().map(to_raw)).collect();
    match scores {
        Some(scores) if scores.len() == outputs => Ok(scores),
        Some(scores) if scores.len() == 1 => Ok(vec![scores[0]; outputs]),
        _ => Err(damaged(format!("base_score should hold 1 or {outputs} numbers"))),
    }
}

fn leaf_width(nodes: &Value) -> usize {
    count(&nodes["tree_param"], "size_leaf_vector").unwrap_or(1).max(1)
}

/// With the values at `lane` of its leaves.
fn tree(
    nodes: &Value,
    output: usize,
    lane: usize,
    weight: f64,
    missing_value: Option<f32>,
) -> Result<Tree> {
    let width = leaf_width(nodes);
    // Before version 3.2, a tree with vector leaves has no covers and gains.
    let statistic = |key: &str, at: usize| match nodes.get(key) {
        None if width > 1 => Ok(1.0),
        _ => item(nodes, key, at),
    };
    let index = |key: &str, at: usize| as_index(item(nodes, key, at)?);
    let sets = category_sets(nodes)?;
    assemble(output + lane, array(nodes, "left_children").len(), missing_value, |at| {
        let condition = item(nodes, "split_conditions", at)? as f32;
        if item(nodes, "left_children", at)? == -1.0 {
            let value = match nodes.get("leaf_weights") {
                _ if width == 1 => condition.into(),
                Some(_) => item(
                    nodes,
                    "leaf_weights",
                    index("right_children", at)?.saturating_mul(width).saturating_add(lane),
                )?,
                None => item(nodes, "base_weights", at.saturating_mul(width).saturating_add(lane))?,
            };
            return Ok(Node::Leaf {
                value: rounded_to_f32(value) * weight,
                cover: statistic("sum_hessian", at)?,
            });
        }
        let mut children = [index("left_children", at)?, index("right_children", at)?];
        let mut missing_goes_left = item(nodes, "default_left", at)? != 0.0;
        let is_categorical = item(nodes, "split_type", at).is_ok_and(|kind| kind != 0.0);
        // XGBoost sends a set's members right, and with a condition of -inf every value.
        if is_categorical || condition == f32::NEG_INFINITY {
            children.reverse();
            missing_goes_left ^= true;
        }
        let rule = if is_categorical {
            let set = sets.get(&at).ok_or_else(|| damaged("a categorical split has no set"))?;
            let codes = set.clone().map(|at| Ok(index("categories", at)? as u32));
            Rule::categorical(codes.collect::<Result<_>>()?, 0.0)
        } else {
            // Left if the value, rounded to f32, is below the condition.
            let last_left =
                if condition == f32::NEG_INFINITY { f32::INFINITY } else { condition.next_down() };
            Rule::Numerical { threshold: threshold_to_f64(last_left), zero_is_missing: false }
        };
        let feature = index("split_indices", at)? as u32;
        let gain = statistic("loss_changes", at)?;
        Ok(Node::Branch { feature, rule, missing_goes_left, gain, children })
    })
}

/// For each categorical split, where its codes lie in the tree's `categories`.
fn category_sets(nodes: &Value) -> Result<BTreeMap<usize, Range<usize>>> {
    let index = |key: &str, at: usize| as_index(item(nodes, key, at)?);
    let mut sets = BTreeMap::new();
    let mut end = 0;
    for set in 0..array(nodes, "categories_nodes").len() {
        let start = index("categories_segments", set)?;
        // Sets that overlap could outgrow the file.
        if start < end {
            return Err(damaged("its category sets overlap"));
        }
        end = start + index("categories_sizes", set)?;
        sets.insert(index("categories_nodes", set)?, start..end);
    }
    Ok(sets)
}

/// One feature's entry in `cats.enc`: numbers, or the bytes of strings with their offsets.
fn levels(entry: &Value, version: [u64; 2]) -> Result<Option<Levels>> {
    let values = array(entry, "values");
    let offsets = array(entry, "offsets");
    if offsets.len() < 2 {
        // UBJSON has no such unsigned types, so they are written as signed.
        let number = |value: &Value| match (entry["type"].as_u64(), value.as_i64()) {
            (Some(U16_ARRAY), Some(signed)) => Value::from(signed as u16),
            (Some(U32_ARRAY), Some(signed)) => Value::from(signed as u32),
            (Some(U64_ARRAY), Some(signed)) => Value::from(signed as u64),
            _ => value.clone(),
        };
        let numbers: Vec<Value> = values.iter().map(number).collect();
        return (!numbers.is_empty()).then(|| Levels::from_json(&numbers)).transpose();
    }
    let bytes: Option<Vec<u8>> = values.iter().map(|value| Some(value.as_i64()? as u8)).collect();
    let bytes = bytes.ok_or_else(|| damaged("the text of its levels is not bytes"))?;
    // Earlier versions count characters for bytes, which can happen to give valid text.
    if !bytes.is_ascii() && version < UTF8_LEVELS_SINCE {
        return Err(damaged_levels());
    }
    let level = |at: usize| {
        let start = as_index(item(entry, "offsets", at - 1)?)?;
        let end = as_index(item(entry, "offsets", at)?)?;
        let level =
            bytes.get(start..end).ok_or_else(|| damaged("a level lies outside its text"))?;
        String::from_utf8(level.into()).map_err(|_| damaged_levels())
    };
    let names = (1..offsets.len()).map(level).collect::<Result<_>>()?;
    Ok(Some(Levels { names, are_text: true }))
}

fn damaged_levels() -> Error {
    let message = "XGBoost saves category levels outside ASCII damaged before version 3.4; \
                   give this column's levels, in the order of their codes, with the option levels";
    Error::new(ErrorKind::Model, message)
}
