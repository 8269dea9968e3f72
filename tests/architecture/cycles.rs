//! Sibling modules must not import each other in a cycle. A module and its descendants may.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use cubfn_testkit::get_repository_path;

use super::imports::Crate;

/// The names that a module and its descendants import from each sibling.
type Graph = BTreeMap<String, BTreeMap<String, BTreeSet<String>>>;

fn build_graph(source: &Crate) -> Graph {
    let mut graph = Graph::new();
    for (importer, definer, name) in source.list_imports() {
        if let Some(depth) = importer.iter().zip(&definer).position(|(left, right)| left != right) {
            let [from, to] = [importer, &definer].map(|module| module[..=depth].join("::"));
            graph.entry(from).or_default().entry(to).or_default().insert(name.clone());
        }
    }
    graph
}

fn is_reachable(graph: &Graph, start: &str, goal: &str) -> bool {
    let (mut visited, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(module) = pending.pop() {
        let successors = graph.get(module).into_iter().flat_map(BTreeMap::keys).map(String::as_str);
        pending.extend(successors.filter(|successor| visited.insert(*successor)));
    }
    visited.contains(goal)
}

/// Describes each import that is part of a cycle.
fn find_cyclic_imports(files: &BTreeMap<String, String>) -> Vec<String> {
    let graph = build_graph(&Crate::parse(files));
    let edges = graph.iter().flat_map(|(from, edges)| edges.iter().map(move |(to, names)| (from, to, names)));
    let cyclic = edges.filter(|(from, to, _)| is_reachable(&graph, to, from));
    cyclic.map(|(from, to, names)| format!("{from} -> {to}: {}", Vec::from_iter(names.clone()).join(", "))).collect()
}

fn read_sources(root: &Path) -> BTreeMap<String, String> {
    let (mut files, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.insert(path.strip_prefix(root).unwrap().to_str().unwrap().into(), fs::read_to_string(path).unwrap());
        }
    }
    files
}

#[test]
fn sibling_modules_have_no_import_cycles() {
    let entries =
        ["harness", "functions"].into_iter().flat_map(|name| fs::read_dir(get_repository_path(name)).unwrap());
    let crates = entries.map(|entry| entry.unwrap().path()).chain([get_repository_path("tests/fake-server")]);
    let mut report = Vec::new();
    for directory in crates.filter(|path| path.is_dir()) {
        let files =
            read_sources(&Some(directory.join("src")).filter(|path| path.is_dir()).unwrap_or(directory.clone()));
        let name = directory.file_name().unwrap().display();
        report.extend(find_cyclic_imports(&files).into_iter().map(|import| format!("{name}: {import}")));
    }
    assert!(report.is_empty(), "these imports form cycles:\n{}", report.join("\n"));
}

#[test]
fn detects_cycles_through_reexports_children_and_macros() {
    let mut files = BTreeMap::from(
        [
            ("lib.rs", "pub use a::A; pub struct Root;"),
            ("a/mod.rs", "use self::child::Child;"),
            ("a/child.rs", "use super::A; use crate::{Root, b::{self, B}};"),
            ("b.rs", r#"fn f() { println!("{}", super::c::C); }"#),
            ("c.rs", "fn f(_: crate::A) {}"),
        ]
        .map(|(file, text)| (file.to_owned(), text.to_owned())),
    );
    assert_eq!(find_cyclic_imports(&files), ["a -> b: B, b", "b -> c: C", "c -> a: A"]);
    files.insert("c.rs".into(), "use crate::Root; #[cfg(test)] mod tests { use crate::A; }".into());
    assert_eq!(find_cyclic_imports(&files), [""; 0]);
}
