//! CatBoost's JSON model, with features that are numbers or one-hot categories.

use super::document::{array, as_number, count, item, number};
use super::levels::Levels;
use super::nodes::{Node, assemble};
use super::objective::{Task, forest_with_objective, of_catboost};
use super::{ImportOptions, Imported, Source, damaged, unsupported};
use crate::math::threshold_to_f64;
use crate::model::{Ensemble, Link, Rule, Tree};
use pml_model::{Error, ErrorKind, Result};
use serde_json::Value;
use std::collections::BTreeMap;

/// CatBoost grows no deeper symmetric tree.
const MAX_DEPTH: usize = 16;

pub(super) fn parse(document: &Value, options: &ImportOptions) -> Result<Imported> {
    let info = &document["model_info"];
    let (features, names) = Features::new(&document["features_info"], options)?;
    let scale = item(document, "scale_and_bias", 0)?;
    let bias = &document["scale_and_bias"][1];
    // Early versions have one number in place of the list.
    let base = bias.as_array().map_or(std::slice::from_ref(bias), Vec::as_slice);
    let base: Option<Vec<f64>> = base.iter().map(as_number).collect();
    let base =
        base.filter(|base| !base.is_empty()).ok_or_else(|| damaged("its bias is missing"))?;
    let loss = &info["params"]["loss_function"];
    let loss_name = loss["type"].as_str().unwrap_or_default();
    let task = objective(loss_name, base.len())?;

    let symmetric = array(document, "oblivious_trees")
        .iter()
        .map(|tree| features.symmetric_tree(tree, base.len()));
    let nested = array(document, "trees").iter().map(|tree| features.nested_tree(tree));
    let mut trees: Vec<Tree> = symmetric.chain(nested).collect::<Result<_>>()?;
    trees.iter_mut().flat_map(|tree| &mut tree.values).for_each(|value| *value *= scale);
    if trees.iter().any(|tree| tree.values.len() != tree.covers.len() * base.len()) {
        return Err(damaged("its leaves do not match its bias"));
    }
    let ensemble = Ensemble::new(names.len(), task.is_classifier, task.link, base, trees)?;
    let forest = forest_with_objective(ensemble, task, of_catboost(loss_name, &loss["params"]));

    let labels = class_labels(&info["class_params"]);
    let classes = (forest.classes() == Some(labels.len())).then(|| Levels::from_json(&labels));
    let threshold = as_number(&info["binclass_probability_threshold"]).filter(|&own| own != 0.5);
    let warning = |threshold| {
        format!(
            "CatBoost predicts the positive class above {threshold}; to match it, set threshold"
        )
    };
    Ok(Imported {
        levels: features.levels,
        classes: classes.transpose()?,
        missing_value: features.missing_value,
        warnings: Vec::from_iter(threshold.map(warning)),
        ..Imported::new(forest, Source::CatBoost, names)
    })
}

/// Each output's class is a number: its label, or if the classes have names its place among them.
fn class_labels(parameters: &Value) -> Vec<Value> {
    let names = array(parameters, "class_names");
    let label = |class: &Value| {
        let name = as_number(class).and_then(|place| names.get(place as usize));
        name.unwrap_or(class).clone()
    };
    array(parameters, "class_to_label").iter().map(label).collect()
}

fn objective(loss: &str, outputs: usize) -> Result<Task> {
    Ok(match (loss, outputs) {
        ("Logloss" | "CrossEntropy", 1) => Task::classifier(Link::Logistic),
        ("MultiClass", 2..) => Task::classifier(Link::Softmax),
        ("MultiClassOneVsAll", 2..) => Task::classifier(Link::OneVsRest),
        ("Poisson" | "Tweedie", 1) => Task::regressor(Link::Exp),
        ("RMSE" | "MAE" | "MAPE" | "Quantile" | "Huber" | "Lq" | "Expectile" | "LogCosh", 1) => {
            Task::regressor(Link::Identity)
        }
        (
            "YetiRank" | "YetiRankPairwise" | "PairLogit" | "PairLogitPairwise" | "QueryRMSE"
            | "QuerySoftMax" | "LambdaMart",
            1,
        ) => Task::RANKER,
        _ => return Err(unsupported(format!("the loss {loss:?} with {outputs} outputs"))),
    })
}

/// The file numbers its numbers and its categories separately.
struct Features {
    /// Each one's place among all features, and whether its gaps go left.
    numbers: Vec<(u32, bool)>,
    /// Each one's place, and the code of each level's hash.
    categories: Vec<(u32, BTreeMap<u32, u32>)>,
    levels: Vec<Option<Levels>>,
    missing_value: Option<f32>,
}

impl Features {
    /// With their names.
    fn new(info: &Value, options: &ImportOptions) -> Result<(Self, Vec<String>)> {
        if !array(info, "ctrs").is_empty() {
            let message = "CatBoost's target statistics (ctrs) cannot be imported; train with a \
                           one_hot_max_size that is as large as the most levels of a column";
            return Err(Error::new(ErrorKind::Model, message));
        }
        if !array(info, "text_features").is_empty() || !array(info, "embedding_features").is_empty()
        {
            return Err(unsupported("a text or embedding feature"));
        }
        let numbers = array(info, "float_features");
        let categories = array(info, "categorical_features");
        let width = numbers.len() + categories.len();
        let place = |feature: &Value| {
            let place = Some(count(feature, "flat_feature_index")?).filter(|&place| place < width);
            place.ok_or_else(|| damaged("a feature lies past the last"))
        };
        let mut names = vec![String::new(); width];
        for feature in numbers.iter().chain(categories) {
            names[place(feature)?] = feature["feature_id"].as_str().unwrap_or_default().into();
        }
        names.retain(|name| !name.is_empty());
        let names = options.names_for(width, names)?;

        let missing_value = options.missing_value(None);
        let mut own = Self {
            numbers: Vec::new(),
            categories: Vec::new(),
            levels: vec![None; width],
            missing_value,
        };
        for feature in numbers {
            own.numbers.push((place(feature)? as u32, feature["nan_value_treatment"] != "AsTrue"));
        }
        let pair =
            |entry: &Value| Some((hash_of(&entry["hash"])?, entry["value"].as_str()?.to_owned()));
        let known: BTreeMap<u32, String> =
            array(info, "cat_features_hash").iter().filter_map(pair).collect();
        for feature in categories {
            let at = place(feature)?;
            let levels = levels_of(feature, &known, options.levels.get(&names[at]));
            let (levels, codes) = levels.map_err(|error| error.in_column(&names[at]))?;
            own.levels[at] = Some(Levels { names: levels, are_text: false });
            own.categories.push((at as u32, codes));
        }
        Ok((own, names))
    }

    /// `children` are where it goes if `split` is false, and if it is true.
    fn branch(&self, split: &Value, mut children: [usize; 2]) -> Result<Node> {
        let unknown = || damaged("a split reads a feature or a level that does not exist");
        let (feature, rule, missing_goes_left) = match split["split_type"].as_str() {
            Some("FloatFeature") => {
                let &(feature, gaps_go_left) =
                    self.numbers.get(count(split, "float_feature_index")?).ok_or_else(unknown)?;
                // The value is compared as an `f32`.
                let threshold = threshold_to_f64(number(split, "border")? as f32);
                (feature, Rule::Numerical { threshold, zero_is_missing: false }, gaps_go_left)
            }
            Some("OneHotFeature") => {
                let (feature, codes) =
                    self.categories.get(count(split, "cat_feature_index")?).ok_or_else(unknown)?;
                let &code = hash_of(&split["value"])
                    .and_then(|hash| codes.get(&hash))
                    .ok_or_else(unknown)?;
                children.reverse();
                (*feature, Rule::categorical(vec![code], 0.0), false)
            }
            other => {
                return Err(unsupported(format!("the split type {:?}", other.unwrap_or_default())));
            }
        };
        // The file has no gains.
        Ok(Node::Branch { feature, rule, missing_goes_left, gain: 1.0, children })
    }

    /// Split `i` gives bit `i` of a leaf's index. With the last one at the root, a heap has the leaves in order.
    fn symmetric_tree(&self, tree: &Value, outputs: usize) -> Result<Tree> {
        let splits = array(tree, "splits");
        if splits.len() > MAX_DEPTH || array(tree, "leaf_values").len() != outputs << splits.len() {
            return Err(damaged("a tree's leaves do not match its splits"));
        }
        let branches = (1 << splits.len()) - 1;
        let numbered = assemble(0, 2 * branches + 1, self.missing_value, |at| {
            match at.checked_sub(branches) {
                Some(leaf) => {
                    Ok(Node::Leaf { value: leaf as f64, cover: item(tree, "leaf_weights", leaf)? })
                }
                None => self.branch(
                    &splits[splits.len() - 1 - (at + 1).ilog2() as usize],
                    [2 * at + 1, 2 * at + 2],
                ),
            }
        })?;
        with_values(numbered, |leaf| &array(tree, "leaf_values")[leaf * outputs..][..outputs])
    }

    fn nested_tree(&self, root: &Value) -> Result<Tree> {
        let mut nodes = vec![root];
        let mut first_children = Vec::new();
        while let Some(&node) = nodes.get(first_children.len()) {
            first_children.push(nodes.len());
            nodes.extend(
                node.get("split").into_iter().flat_map(|_| [&node["left"], &node["right"]]),
            );
        }
        let numbered =
            assemble(0, nodes.len(), self.missing_value, |at| match nodes[at].get("split") {
                Some(split) => self.branch(split, [first_children[at], first_children[at] + 1]),
                None => Ok(Node::Leaf { value: at as f64, cover: number(nodes[at], "weight")? }),
            })?;
        with_values(numbered, |at| {
            let value = &nodes[at]["value"];
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
        })
    }
}

/// Replaces the number that stands in each leaf by its one or more values.
fn with_values<'a>(numbered: Tree, of_leaf: impl Fn(usize) -> &'a [Value]) -> Result<Tree> {
    let values = numbered.values.iter().flat_map(|&leaf| of_leaf(leaf as usize)).map(as_number);
    let values = values.collect::<Option<_>>().ok_or_else(|| damaged("a leaf has no value"))?;
    Ok(Tree { values, ..numbered })
}

/// The file writes the same 32 bits with a sign and without.
fn hash_of(value: &Value) -> Option<u32> {
    value.as_i64().map(|hash| hash as u32)
}

/// A category's levels, and the code of each one's hash.
fn levels_of(
    feature: &Value,
    known: &BTreeMap<u32, String>,
    given: Option<&Vec<String>>,
) -> Result<(Vec<String>, BTreeMap<u32, u32>)> {
    let hashes = Vec::from_iter(array(feature, "values").iter().filter_map(hash_of));
    let from_file = || hashes.iter().filter_map(|hash| known.get(hash).cloned()).collect();
    let levels = given.cloned().unwrap_or_else(from_file);
    let hash = |level: &String| naive_cityhash::cityhash64(level.as_bytes()) as u32;
    let codes: BTreeMap<u32, u32> = levels.iter().map(hash).zip(0..).collect();
    if !hashes.iter().all(|hash| codes.contains_key(hash)) {
        let message = "the file has only hashes for some of its levels; save it with \
                       pool=train_pool, or list them all, spelled as in training, with the option levels";
        return Err(Error::new(ErrorKind::Model, message));
    }
    Ok((levels, codes))
}
