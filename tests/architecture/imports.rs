//! Which file of the crate names an item of which other.

use std::collections::{BTreeMap, BTreeSet};

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Item, Token, UseTree, Visibility};

/// `crate::plan::Tree` is `["crate", "plan", "Tree"]`.
type Path = Vec<String>;

/// By each file, the files whose items it names. Paths are relative to `src`.
pub type Graph = BTreeMap<String, BTreeSet<String>>;

/// Reads the modules below `lib.rs`, without their tests.
///
/// A name counts for the file that defines it, so a re-export hides no import and is none itself.
pub fn graph(read: &dyn Fn(&str) -> Option<String>) -> Graph {
    let mut tree = ModuleTree { read, modules: BTreeMap::new() };
    tree.add_file(vec!["crate".into()], "lib.rs");
    let mut graph = Graph::new();
    for (path, module) in &tree.modules {
        let files = module.named.iter().filter_map(|named| tree.file_of(path, named));
        graph.entry(module.file.clone()).or_default().extend(files.filter(|file| *file != module.file));
    }
    graph
}

#[derive(Default)]
struct Module {
    file: String,
    /// The names that it defines, but for those of modules.
    items: BTreeSet<String>,
    /// The names that `use` brings in. A function and a module may share one.
    imports: Vec<(String, Path)>,
    globs: Vec<Path>,
    /// The paths in its code and in its private `use` lines.
    named: Vec<Path>,
}

struct ModuleTree<'a> {
    read: &'a dyn Fn(&str) -> Option<String>,
    modules: BTreeMap<Path, Module>,
}

#[derive(Clone, Copy, PartialEq)]
enum Namespace {
    Modules,
    Items,
}

impl ModuleTree<'_> {
    fn add_file(&mut self, path: Path, file: &str) {
        let text = (self.read)(file).unwrap_or_else(|| panic!("cannot read {file}"));
        let syntax = syn::parse_file(&text).unwrap_or_else(|error| panic!("cannot parse {file}: {error}"));
        self.add_module(path, file, &syntax.items);
    }

    fn add_module(&mut self, path: Path, file: &str, items: &[Item]) {
        // A module may be declared once for each platform.
        let mut module = self.modules.remove(&path).unwrap_or_default();
        module.file = file.into();
        for item in items {
            match item {
                Item::Mod(child) if is_for_tests(&child.attrs) => {}
                Item::Mod(child) => {
                    let child_path = joined(&path, &child.ident);
                    match &child.content {
                        Some((_, items)) => self.add_module(child_path, file, items),
                        None => self.add_file(child_path.clone(), &self.file_for(&child_path)),
                    }
                }
                _ => {
                    module.items.extend(name_of(item));
                    module.visit_item(item);
                }
            }
        }
        self.modules.insert(path, module);
    }

    fn file_for(&self, module: &Path) -> String {
        let stem = module[1..].join("/");
        let plain = format!("{stem}.rs");
        if (self.read)(&plain).is_some() { plain } else { format!("{stem}/mod.rs") }
    }

    /// The file that defines the item on this path: `Tree` in `plan::Tree::read`. None for other crates.
    fn file_of(&self, from: &Path, path: &Path) -> Option<String> {
        let is_module = |end: usize| self.resolve(from, &path[..end], Namespace::Modules).is_some();
        let end = (1..path.len()).find(|&end| !is_module(end)).unwrap_or(path.len());
        let owner = self.resolve(from, &path[..end], Namespace::Items)?;
        Some(self.modules[&owner].file.clone())
    }

    /// The module that the path names, or that defines the item which it names.
    fn resolve(&self, from: &Path, path: &[String], namespace: Namespace) -> Option<Path> {
        let (name, parents) = path.split_last()?;
        let scope = if parents.is_empty() { from.clone() } else { self.resolve(from, parents, Namespace::Modules)? };
        let module = &self.modules[&scope];
        match (namespace, name.as_str()) {
            (Namespace::Modules, "crate") => return Some(scope[..1].into()),
            (Namespace::Modules, "super") => return Some(scope[..scope.len() - 1].into()),
            (Namespace::Modules, "self") => return Some(scope),
            (Namespace::Modules, _) if self.modules.contains_key(&joined(&scope, name)) => {
                return Some(joined(&scope, name));
            }
            (Namespace::Items, _) if module.items.contains(name) => return Some(scope),
            _ => {}
        }
        let imported = module.imports.iter().filter(|(alias, _)| alias == name).map(|(_, path)| path.clone());
        let globbed = module.globs.iter().map(|glob| joined(glob, name));
        // In `use regex::regex`, the first `regex` is not the one that the line brings in.
        let is_self_reference = |path: &Path| path[0] == *name && (namespace == Namespace::Modules || path.len() == 1);
        let mut candidates = imported.chain(globbed).filter(|path| !is_self_reference(path));
        candidates.find_map(|path| self.resolve(&scope, &path, namespace))
    }
}

impl Module {
    fn add_use(&mut self, prefix: Path, tree: &UseTree, is_re_export: bool) {
        let (alias, path) = match tree {
            UseTree::Path(step) => return self.add_use(joined(&prefix, &step.ident), &step.tree, is_re_export),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(prefix.clone(), tree, is_re_export));
            }
            UseTree::Glob(_) => return self.globs.extend(is_in_crate(&prefix).then_some(prefix)),
            UseTree::Name(leaf) if leaf.ident == "self" => (prefix[prefix.len() - 1].clone(), prefix),
            UseTree::Name(leaf) => (leaf.ident.to_string(), joined(&prefix, &leaf.ident)),
            UseTree::Rename(leaf) => (leaf.rename.to_string(), joined(&prefix, &leaf.ident)),
        };
        if !is_re_export {
            self.named.push(path.clone());
        }
        self.imports.push((alias, path));
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Path::new(), &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A lone name is a local one, or has a `use` line.
        if path.segments.len() > 1 {
            self.named.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    /// Most macros take expressions, as `format!` does.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).unwrap_or_default();
        arguments.iter().for_each(|argument| self.visit_expr(argument));
    }
}

fn joined(path: &Path, name: &impl ToString) -> Path {
    [&path[..], &[name.to_string()]].concat()
}

fn is_in_crate(path: &Path) -> bool {
    path[0] == "crate" || path[0] == "super"
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut conditions = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    conditions.any(|list| {
        list.path.is_ident("cfg") && list.tokens.to_string().split(['(', ',', ' ', ')']).any(|word| word == "test")
    })
}

fn name_of(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}
