//! A single tree, drawn from its root down.

use crate::html::{self, card, count, visible};
use maud::{Markup, html};
use pml::Pipeline;
use pml::internal::describe::RuleNode;

/// It is empty unless the model is a single tree.
pub(crate) fn section(pipeline: &Pipeline) -> Markup {
    let Some(root) = RuleNode::of(pipeline) else { return html! {} };
    let caption = "Follow the conditions that a row meets. Each box has its training rows, and a filled one the answer.";
    let tree = html! { div class="tree" { ul { (node(&root)) } } };
    html::section("The tree", None, "whole", card("Rules", tree, caption))
}

fn node(own: &RuleNode) -> Markup {
    html! {
        li {
            p class=[own.children.is_empty().then_some("leaf")] {
                span { @if own.condition.is_empty() { "All rows" } @else { (visible(&own.condition)) } }
                " " b { (visible(&own.answer)) } " " small { (count(own.rows)) " rows" }
            }
            @if !own.children.is_empty() { ul { @for child in &own.children { (node(child)) } } }
        }
    }
}
