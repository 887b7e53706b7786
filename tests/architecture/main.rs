//! The code keeps to docs/architecture.md.

mod imports;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use imports::Graph;

fn read(path: &str) -> Option<String> {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).ok()
}

fn crate_graph() -> Graph {
    imports::graph(&|file| read(&format!("src/{file}")))
}

/// The names in the second column of the table of layers, from the top down and from left to right.
fn modules_in_table(page: &str) -> Vec<&str> {
    let table = page.lines().skip_while(|line| !line.starts_with("| layer |"));
    let cells = table.take_while(|line| line.starts_with('|')).filter_map(|row| row.split('|').nth(2));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

fn top_module(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap_or(file)
}

fn upward_imports(graph: &Graph, order: &[&str]) -> Vec<String> {
    let rank = |file: &str| order.iter().position(|module| *module == top_module(file));
    let imports = graph.iter().flat_map(|(file, imported)| imported.iter().map(move |other| (file, other)));
    let upward = imports.filter(|(file, other)| *file != "lib.rs" && rank(other) > rank(file));
    upward.map(|(file, other)| format!("{file} uses {other}")).collect()
}

fn reachable<'g>(graph: &'g Graph, start: &str) -> BTreeSet<&'g str> {
    let (mut found, mut queue) = (BTreeSet::new(), Vec::from_iter(&graph[start]));
    while let Some(file) = queue.pop() {
        if found.insert(file.as_str()) {
            queue.extend(&graph[file]);
        }
    }
    found
}

/// The sets of files in which each leads to every other.
fn circles(graph: &Graph) -> BTreeSet<Vec<&str>> {
    let reach: BTreeMap<&str, _> = graph.keys().map(|file| (file.as_str(), reachable(graph, file))).collect();
    let circle_of =
        |file: &str| Vec::from_iter(reach[file].iter().copied().filter(|other| reach[other].contains(file)));
    graph.keys().map(|file| circle_of(file)).filter(|circle| !circle.is_empty()).collect()
}

#[test]
fn the_table_of_layers_lists_every_module() {
    let (page, graph) = (read("docs/architecture.md").unwrap(), crate_graph());
    let modules: BTreeSet<&str> = graph.keys().map(|file| top_module(file)).filter(|&name| name != "lib").collect();
    assert_eq!(BTreeSet::from_iter(modules_in_table(&page)), modules);
}

#[test]
fn a_module_uses_only_those_before_it_in_the_table() {
    let page = read("docs/architecture.md").unwrap();
    let upward = upward_imports(&crate_graph(), &modules_in_table(&page));
    assert!(upward.is_empty(), "against the table in docs/architecture.md:\n{}", upward.join("\n"));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let graph = crate_graph();
    let circles = circles(&graph);
    assert!(circles.is_empty(), "move what these files share into a file of its own: {circles:#?}");
}

#[test]
fn a_circle_and_an_upward_import_are_found_behind_re_exports() {
    let files = BTreeMap::from([
        ("lib.rs", "mod high; mod low;"),
        ("high/mod.rs", "mod inner; pub use inner::Thing;"),
        ("high/inner.rs", "use crate::low; pub struct Thing; fn f() { println!(\"{}\", low::name()); }"),
        ("low.rs", "use crate::high::Thing as Other; pub fn name() {} #[cfg(test)] mod tests;"),
    ]);
    let graph = imports::graph(&|file| files.get(file).map(|text| text.to_string()));
    assert_eq!(circles(&graph), BTreeSet::from([vec!["high/inner.rs", "low.rs"]]));
    assert_eq!(upward_imports(&graph, &["low", "high"]), ["low.rs uses high/inner.rs"]);
}
