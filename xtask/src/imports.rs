//! Which module of a crate uses an item of which other, found from its source.

use crate::shell::Result;
use std::collections::BTreeMap;
use std::path::Path;
use syn::visit::Visit;
use syn::{Item, UseTree};

/// The names from below the crate's root down to a module.
pub(crate) type ModulePath = Vec<String>;

pub(crate) struct Import {
    pub(crate) from: ModulePath,
    /// The module that defines the item, however it is re-exported.
    pub(crate) to: ModulePath,
    pub(crate) item: String,
}

#[derive(Default)]
pub(crate) struct Crate(BTreeMap<ModulePath, Module>);

#[derive(Default)]
struct Module {
    /// The path that each `use` gives a name to.
    aliases: BTreeMap<String, Vec<String>>,
    /// Every path in its code, as it is written.
    paths: Vec<Vec<String>>,
}

impl Crate {
    pub(crate) fn read(src: &Path) -> Result<Self> {
        let top = if src.join("lib.rs").exists() { "lib.rs" } else { "main.rs" };
        let mut source = Self::default();
        source.add(Vec::new(), &parse_file(&src.join(top))?, src)?;
        Ok(source)
    }

    #[cfg(test)]
    pub(crate) fn parse(code: &str) -> Self {
        let mut source = Self::default();
        source.add(Vec::new(), &syn::parse_file(code).unwrap().items, Path::new("")).unwrap();
        source
    }

    /// Adds the module at `path`, whose children's files are in `folder`.
    fn add(&mut self, path: ModulePath, items: &[Item], folder: &Path) -> Result {
        let mut module = Module::default();
        for item in items {
            let Item::Mod(child) = item else {
                module.visit_item(item);
                continue;
            };
            if is_for_tests(&child.attrs) {
                continue;
            }
            let name = child.ident.to_string();
            let folder = folder.join(&name);
            let items = match &child.content {
                Some((_, items)) => items.clone(),
                None if folder.join("mod.rs").exists() => parse_file(&folder.join("mod.rs"))?,
                None => parse_file(&folder.with_extension("rs"))?,
            };
            self.add([&path[..], &[name]].concat(), &items, &folder)?;
        }
        self.0.insert(path, module);
        Ok(())
    }

    pub(crate) fn imports(&self) -> impl Iterator<Item = Import> {
        self.0.iter().flat_map(move |(from, module)| {
            module.paths.iter().map(move |path| {
                let (to, item) = self.resolve(from.clone(), path);
                Import { from: from.clone(), to, item }
            })
        })
    }

    /// The module and the item that `path` leads to. A path out of the crate stays in `module`.
    fn resolve(&self, mut module: ModulePath, path: &[String]) -> (ModulePath, String) {
        for (at, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            let alias = self.0[&module].aliases.get(name).filter(|target| target[0] != *name);
            match (name.as_str(), alias) {
                ("crate", _) => module.clear(),
                ("super", _) => drop(module.pop()),
                ("self", _) => {}
                _ if self.0.contains_key(&child) => module = child,
                (_, Some(target)) => {
                    return self.resolve(module, &[target, &path[at + 1..]].concat());
                }
                _ => return (module, name.clone()),
            }
        }
        (module, "self".into())
    }
}

impl Module {
    fn add_use(&mut self, mut path: Vec<String>, tree: &UseTree) {
        let alias = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(path.clone(), tree));
            }
            UseTree::Glob(_) => None,
            UseTree::Name(leaf) => {
                path.extend(Some(leaf.ident.to_string()).filter(|name| name != "self"));
                path.last().cloned()
            }
            UseTree::Rename(leaf) => {
                path.push(leaf.ident.to_string());
                Some(leaf.rename.to_string())
            }
        };
        self.aliases.extend(alias.map(|alias| (alias, path.clone())));
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_for_tests(&item.attrs) {
            self.add_use(Vec::new(), &item.tree);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A single name is a local one, or else has its own `use`.
        if path.segments.len() > 1 {
            self.paths
                .push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }

    /// `pub(in crate::a)` uses nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let mut conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    conditions.any(|cfg| cfg.parse_args::<syn::Ident>().is_ok_and(|condition| condition == "test"))
}

fn parse_file(path: &Path) -> Result<Vec<Item>> {
    let failed = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
    let code = std::fs::read_to_string(path).map_err(|cause| failed(&cause))?;
    Ok(syn::parse_file(&code).map_err(|cause| failed(&cause))?.items)
}
