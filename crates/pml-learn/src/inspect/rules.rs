//! A single tree as rules, in the terms of the table.

use crate::Pipeline;
use crate::text::{percent, short_number, some_of};
use pml_frame::internal::level_names;
use pml_frame::{ColumnType, Role, Value};
use pml_gbdt::internal::{LeftValues, NodeSplit, TreeNode, single_tree};

/// The rows that meet a condition, and what the tree does with them.
pub struct RuleNode {
    /// Such as `area <= 62.5`. The root has none.
    pub condition: String,
    /// The training rows that met it, and those above it.
    pub rows: usize,
    /// Their mean, or their class with its share.
    pub answer: String,
    /// Two, or none for a leaf.
    pub children: Vec<RuleNode>,
}

impl RuleNode {
    /// The root, if the model is a single tree that is small enough to read.
    pub fn of(pipeline: &Pipeline) -> Option<Self> {
        let root = single_tree(pipeline.forest()?)?;
        let mut names = level_names(pipeline.preprocessor()).into_iter();
        let features = pipeline.preprocessor().features().iter();
        let levels = features.map(|own| names.by_ref().take(own.category_count().max(1)).collect());
        Some(Reader { pipeline, levels: levels.collect() }.node(&root, String::new()))
    }

    /// A line for each condition, indented by its depth. A leaf's ends in its answer.
    pub fn lines(&self) -> Vec<String> {
        if self.children.is_empty() {
            return vec![format!("{} ({} rows)", self.answer, self.rows)];
        }
        let mut lines = Vec::new();
        for child in &self.children {
            if child.children.is_empty() {
                lines.push(format!("if {}: {}", child.condition, child.lines()[0]));
            } else {
                lines.push(format!("if {}", child.condition));
                lines.extend(child.lines().iter().map(|line| format!("  {line}")));
            }
        }
        lines
    }
}

struct Reader<'a> {
    pipeline: &'a Pipeline,
    /// For each categorical feature, the name of each code, such as `town=Oslo`.
    levels: Vec<Vec<Option<String>>>,
}

impl Reader<'_> {
    fn node(&self, node: &TreeNode, condition: String) -> RuleNode {
        let children =
            node.split.iter().flat_map(|split| split.children.iter().zip(self.conditions(split)));
        let children = children.map(|(child, condition)| self.node(child, condition)).collect();
        RuleNode { condition, rows: node.rows as usize, answer: self.answer(node), children }
    }

    fn answer(&self, node: &TreeNode) -> String {
        let labels = &self.pipeline.labels;
        let Some(classes) = &labels.classes else { return short_number(node.prediction[0]) };
        let mut shares = node.prediction.clone();
        labels.reorder(&mut shares);
        let class = labels.choose(&shares);
        format!("{}, {}", classes.names().nth(class).unwrap_or_default(), percent(shares[class]))
    }

    /// Those of the left and of the right side.
    fn conditions(&self, split: &NodeSplit) -> [String; 2] {
        let feature = &self.pipeline.preprocessor().features()[split.feature];
        let field = &self.pipeline.schema()[feature.field()];
        let name = feature.name();
        let is_own_value = name == field.name();
        let mut sides = match split.left {
            LeftValues::UpTo(f64::INFINITY) => {
                return [format!("{name} is given"), format!("{name} is missing")];
            }
            LeftValues::UpTo(_) if is_own_value && field.column_type() == ColumnType::Boolean => {
                [format!("{name} is false"), format!("{name} is true")]
            }
            LeftValues::UpTo(threshold) => {
                let shown = match field.role() {
                    Role::Date if is_own_value && field.column_type() == ColumnType::Date => {
                        Value::Date(threshold.floor() as i32).to_string()
                    }
                    Role::Date if is_own_value => {
                        Value::Timestamp((threshold * 86_400.0) as i64 * 1_000_000).to_string()
                    }
                    _ => digits(threshold, feature.precision() == pml_frame::Precision::F32),
                };
                [format!("{name} <= {shown}"), format!("{name} > {shown}")]
            }
            LeftValues::Codes(ref codes) => {
                let level = |&code: &u32| {
                    self.levels[split.feature].get(code as usize)?.as_ref()?.get(name.len() + 1..)
                };
                let levels = some_of(codes.iter().filter_map(level));
                let verb = if codes.len() == 1 { "" } else { "one of " };
                [format!("{name} is {verb}{levels}"), format!("{name} is not {verb}{levels}")]
            }
        };
        if pml_frame::internal::had_gaps(field) {
            sides[usize::from(!split.missing_goes_left)] += " or missing";
        }
        sides
    }
}

/// A threshold without the digits that only rounding gave it.
fn digits(threshold: f64, is_f32: bool) -> String {
    let kept = if is_f32 { 6 } else { 14 };
    format!("{threshold:.kept$e}").parse().unwrap_or(threshold).to_string()
}
