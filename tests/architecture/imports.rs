//! Parses a crate's source files, and resolves each path in them to the module that defines it.

use std::collections::BTreeMap;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, Macro, UseTree, Visibility};

/// Path segments. The crate root is empty.
pub type ModulePath = Vec<String>;

/// Re-exports may refer to each other, as in `use cubfn_runtime::wit` and `use crate::wit`.
const MAX_REEXPORT_DEPTH: usize = 8;

#[derive(Default)]
struct Module {
    /// The path that each `use` binds to a name.
    aliases: BTreeMap<String, Vec<String>>,
    /// Every imported path, and every path in code that starts with `crate` or `super`.
    paths: Vec<Vec<String>>,
}

pub struct Crate(BTreeMap<ModulePath, Module>);

impl Crate {
    /// `files` maps paths relative to the source directory to their text. Unit tests are skipped.
    pub fn parse(files: &BTreeMap<String, String>) -> Self {
        let parse_file = |(file, text): (&String, &String)| {
            let mut path: ModulePath = file.trim_end_matches(".rs").split('/').map(String::from).collect();
            path.pop_if(|name| name == "mod" || file == "lib.rs" || file == "main.rs");
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(text).unwrap_or_else(|error| panic!("cannot parse {file}: {error}")));
            (path, module)
        };
        Self(files.iter().map(parse_file).filter(|(path, _)| !path.iter().any(|name| name == "tests")).collect())
    }

    /// Lists the importing module, the defining module and the item's name for each path within the crate.
    pub fn list_imports(&self) -> impl Iterator<Item = (&ModulePath, ModulePath, &String)> {
        self.0.iter().flat_map(move |(importer, module)| {
            let resolve = move |path| Some((importer, self.resolve_path(importer, path, 0)?, path.last()?));
            module.paths.iter().map(Vec::as_slice).filter_map(resolve)
        })
    }

    /// Returns `None` for a path into another crate.
    fn resolve_path(&self, start: &[String], path: &[String], depth: usize) -> Option<ModulePath> {
        let mut module = start.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], &path[index..=index]].concat();
            match &**name {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ => {
                    return match self.0.get(&module).and_then(|module| module.aliases.get(name)) {
                        Some(target) if depth < MAX_REEXPORT_DEPTH => {
                            self.resolve_path(&module, &[target, &path[index + 1..]].concat(), depth + 1)
                        }
                        _ => (index > 0).then_some(module),
                    };
                }
            }
        }
        Some(module)
    }
}

impl Module {
    fn add_use_tree(&mut self, mut path: Vec<String>, tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(prefix) => {
                path.push(prefix.ident.to_string());
                return self.add_use_tree(path, &prefix.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|item| self.add_use_tree(path.clone(), item)),
            UseTree::Glob(_) => return self.paths.push(path),
            UseTree::Name(item) => (&item.ident, None),
            UseTree::Rename(item) => (&item.ident, Some(item.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        self.aliases.extend(alias.or(path.last().cloned()).map(|alias| (alias, path.clone())));
        self.paths.push(path);
    }

    fn add_path(&mut self, path: Vec<String>) {
        self.paths.extend(path.first().is_some_and(|first| first == "crate" || first == "super").then_some(path));
    }

    /// `syn` does not parse the arguments of a macro.
    fn add_macro_tokens(&mut self, tokens: TokenStream) {
        let mut path = Vec::new();
        for token in tokens {
            match token {
                TokenTree::Ident(name) => {
                    if name == "crate" {
                        self.add_path(std::mem::take(&mut path));
                    }
                    path.push(name.to_string());
                }
                TokenTree::Punct(punctuation) if punctuation.as_char() == ':' => {}
                TokenTree::Group(group) => {
                    self.add_path(std::mem::take(&mut path));
                    self.add_macro_tokens(group.stream());
                }
                _ => self.add_path(std::mem::take(&mut path)),
            }
        }
        self.add_path(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add_path(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, invocation: &Macro) {
        visit::visit_macro(self, invocation);
        self.add_macro_tokens(invocation.tokens.clone());
    }

    /// Skips inline modules, which hold unit tests or generated bindings.
    fn visit_item_mod(&mut self, _: &ItemMod) {}

    /// Skips the path in `pub(super)`.
    fn visit_visibility(&mut self, _: &Visibility) {}
}
