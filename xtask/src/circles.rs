//! The rule that a crate's modules do not import each other in a circle.
//!
//! Siblings are compared, each with all that it contains. A module and its own children are one
//! whole, and tests may import anything.

use crate::imports::{Crate, ModulePath};
use crate::shell::{Result, crates};
use std::collections::BTreeMap;

/// For each module, the siblings that it imports, each with one import that shows it.
type Graph = BTreeMap<ModulePath, BTreeMap<ModulePath, String>>;

pub(crate) fn check() -> Result {
    let mut found = Vec::new();
    for (name, folder) in crates()? {
        let circles = circles(&Crate::read(&folder.join("src"))?);
        found.extend(
            circles.iter().map(|circle| {
                format!("{name} has a circle of modules:\n  {}", circle.join("\n  "))
            }),
        );
    }
    if found.is_empty() { Ok(()) } else { Err(found.join("\n")) }
}

fn sibling_graph(source: &Crate) -> Graph {
    let mut graph = Graph::new();
    for import in source.imports() {
        let shared = import.from.iter().zip(&import.to).take_while(|(from, to)| from == to).count();
        if let (Some(from), Some(to)) = (import.from.get(..=shared), import.to.get(..=shared)) {
            let example = format!(
                "{} uses {}::{}",
                import.from.join("::"),
                import.to.join("::"),
                import.item
            );
            graph.entry(from.into()).or_default().entry(to.into()).or_insert(example);
        }
    }
    graph
}

/// The imports along each circle that a depth-first search meets.
fn circles(source: &Crate) -> Vec<Vec<String>> {
    let graph = sibling_graph(source);
    let mut search =
        Search { graph: &graph, path: Vec::new(), finished: Vec::new(), circles: Vec::new() };
    graph.keys().for_each(|module| search.visit(module));
    search.circles
}

struct Search<'a> {
    graph: &'a Graph,
    path: Vec<&'a ModulePath>,
    finished: Vec<&'a ModulePath>,
    circles: Vec<Vec<String>>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, module: &'a ModulePath) {
        if let Some(start) = self.path.iter().position(|&earlier| earlier == module) {
            let circle = [&self.path[start..], &[module]].concat();
            self.circles
                .push(circle.windows(2).map(|pair| self.graph[pair[0]][pair[1]].clone()).collect());
        } else if !self.finished.contains(&module) {
            self.path.push(module);
            self.graph
                .get(module)
                .into_iter()
                .flat_map(BTreeMap::keys)
                .for_each(|next| self.visit(next));
            self.path.pop();
            self.finished.push(module);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn circles_in(code: &str) -> Vec<Vec<String>> {
        circles(&Crate::parse(code))
    }

    #[test]
    fn a_circle_is_found_behind_re_exports_and_in_expressions() {
        let code = "pub use a::A;
            mod a { mod deep { pub struct A; fn f() { crate::b::g() } } pub use deep::A; }
            mod b { use crate::{A as Other}; pub fn g() {} }";
        assert_eq!(circles_in(code), [["a::deep uses b::g", "b uses a::deep::A"]]);
    }

    #[test]
    fn parents_and_tests_make_no_circle() {
        let code = "mod a { pub struct A; use child::C; mod child { use super::A; pub struct C; }
                            #[cfg(test)] mod tests { use crate::b::B; } }
                    mod b { use crate::a::A; pub struct B; }";
        assert!(circles_in(code).is_empty());
    }
}
