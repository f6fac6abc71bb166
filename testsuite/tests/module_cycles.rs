//! No two modules of a layered crate import each other, directly or by way of others.
//!
//! A module imports another if one of its `use` items or paths ends at something that the other
//! defines, wherever that is exported again. A folder counts as one module among its siblings, and a
//! parent's own file as one among its children. Unit tests are left out.
//!
//! `CRATES=frontend/hir cargo test -p testsuite --test module_cycles` tries another crate.

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};
use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// The crates' folders, one on each line.
const LAYERED: &str = "
    frontend/c
    frontend/fortran
    frontend/gfortran
    frontend/preprocess
    frontend/source
    irbuilder/dependence
    irbuilder/regions
    irbuilder/backend
    runtime/abi
    runtime/cuda
    runtime/emu
    runtime/hip
";

/// The segments of a path. A module is known by its path from `crate`.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    defined: BTreeSet<String>,
    imported: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    mentioned: BTreeSet<Segments>,
}

impl Module {
    fn import(&mut self, tree: &UseTree, mut path: Segments) {
        let (original, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(&step.tree, path);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(tree, path.clone()));
            }
            UseTree::Glob(_) => {
                self.mentioned.insert(path.clone());
                return self.globs.push(path);
            }
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if original != "self" {
            path.push(original.to_string());
        }
        self.mentioned.insert(path.clone());
        self.imported.insert(name.unwrap_or_else(|| path[path.len() - 1].clone()), path);
    }

    /// Notes each `a::b` among a macro's arguments, which `syn` leaves unparsed.
    fn scan(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Segments::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => colons += 1,
                TokenTree::Ident(word) => {
                    if std::mem::take(&mut colons) != 2 {
                        path.clear();
                    }
                    path.push(word.to_string());
                    if path.len() > 1 {
                        self.mentioned.insert(path.clone());
                    }
                }
                TokenTree::Group(group) => self.scan(group.stream()),
                _ => (path, colons) = (Segments::new(), 0),
            }
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&item.tree, Segments::new());
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentioned.insert(path.segments.iter().map(|step| step.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.scan(call.tokens.clone());
        visit::visit_macro(self, call);
    }

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

#[derive(Default)]
struct Crate {
    modules: BTreeMap<Segments, Module>,
}

impl Crate {
    fn read(sources: &Path) -> Crate {
        let mut read = Crate::default();
        read.add(vec!["crate".to_string()], &items(&sources.join("lib.rs")), sources);
        read
    }

    fn add(&mut self, name: Segments, content: &[Item], folder: &Path) {
        let mut module = Module::default();
        for item in content {
            let Item::Mod(child) = item else {
                module.defined.extend(defined_name(item).map(|name| name.to_string()));
                module.visit_item(item);
                continue;
            };
            if child.attrs.iter().any(is_for_tests) {
                continue;
            }
            let folder = folder.join(child.ident.to_string());
            let content = match &child.content {
                Some((_, content)) => content.clone(),
                None if folder.join("mod.rs").exists() => items(&folder.join("mod.rs")),
                None => items(&folder.with_extension("rs")),
            };
            self.add([&name[..], &[child.ident.to_string()]].concat(), &content, &folder);
        }
        self.modules.insert(name, module);
    }

    /// The module that defines what `path` means in `from`, unless that is another crate's.
    fn definer(&self, from: &[String], path: &[String]) -> Option<Segments> {
        let Some((first, rest)) = path.split_first() else { return Some(from.to_vec()) };
        let (module, child) = (&self.modules[from], [from, &path[..1]].concat());
        match first.as_str() {
            "crate" => self.definer(&from[..1], rest),
            "super" => self.definer(&from[..from.len() - 1], rest),
            "self" => self.definer(from, rest),
            _ if !rest.is_empty() && self.modules.contains_key(&child) => {
                self.definer(&child, rest)
            }
            _ if module.defined.contains(first) => Some(from.to_vec()),
            _ => match module.imported.get(first) {
                Some(origin) if origin[0] != *first || self.modules.contains_key(&child) => {
                    self.definer(from, &[origin, rest].concat())
                }
                _ => None,
            },
        }
    }

    /// The modules that `name` imports, each with the paths that do it.
    fn imports(&self, name: &[String]) -> impl Iterator<Item = (Segments, String)> {
        let module = &self.modules[name];
        module.mentioned.iter().filter_map(move |path| {
            let definer = self.definer(name, path).or_else(|| self.globbed(name, path))?;
            Some((definer, path.join("::")))
        })
    }

    /// As `definer`, for a path that ends in a module, or in a name that only a `*` brings there.
    fn globbed(&self, from: &[String], path: &[String]) -> Option<Segments> {
        let mut at = from.to_vec();
        for (index, step) in path.iter().enumerate() {
            match step.as_str() {
                "crate" => at.truncate(1),
                "super" => drop(at.pop()),
                "self" => {}
                _ if self.modules.contains_key(&[&at[..], &path[index..=index]].concat()) => {
                    at.push(step.clone());
                }
                _ => {
                    let through =
                        |glob: &Segments| self.definer(&at, &[glob, &path[index..]].concat());
                    // A name that a macro defines is no item of the module, yet it is the module's.
                    let is_own = index > 0 && !self.modules[&at].imported.contains_key(step);
                    let found = self.modules[&at].globs.iter().find_map(through);
                    return found.or(is_own.then_some(at));
                }
            }
        }
        None
    }

    /// One paragraph for each set of modules that import each other.
    fn cycles(&self) -> Vec<String> {
        let mut reasons: BTreeMap<(String, String), String> = BTreeMap::new();
        for name in self.modules.keys() {
            for (other, path) in self.imports(name).filter(|(other, _)| other != name) {
                let depth = name.iter().zip(&other).take_while(|(a, b)| a == b).count();
                // With its `::*`, a folder among its siblings differs from its own file.
                let node = |module: &[String]| match module.get(..=depth) {
                    Some(sibling) => sibling.join("::") + "::*",
                    None => module.join("::"),
                };
                let reason = format!("  {} uses {path} of {}\n", name.join("::"), other.join("::"));
                reasons.entry((node(name), node(&other))).or_insert(reason);
            }
        }
        let graph: DiGraphMap<&String, ()> = reasons.keys().map(|(from, to)| (from, to)).collect();
        let describe = |cycle: Vec<&String>| {
            let inside =
                reasons.iter().filter(|((a, b), _)| cycle.contains(&a) && cycle.contains(&b));
            inside.map(|(_, reason)| reason.as_str()).collect()
        };
        tarjan_scc(&graph).into_iter().filter(|cycle| cycle.len() > 1).map(describe).collect()
    }
}

fn items(file: &Path) -> Vec<Item> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{file:?}: {error}")).items
}

fn is_for_tests(attribute: &syn::Attribute) -> bool {
    let list = attribute.meta.require_list();
    list.is_ok_and(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

fn defined_name(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}

#[test]
fn no_two_modules_import_each_other() {
    let chosen = env::var("CRATES").unwrap_or_else(|_| LAYERED.to_owned());
    let mut report = String::new();
    for folder in chosen.split_whitespace() {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join("src");
        for cycle in Crate::read(&sources).cycles() {
            report += &format!("a cycle in {folder}:\n{cycle}");
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

fn count_cycles(text: &str) -> usize {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("lib.rs"), text).unwrap();
    Crate::read(folder.path()).cycles().len()
}

#[test]
fn each_kind_of_cycle_is_found() {
    for text in [
        "mod a { use crate::b::B; struct A; } mod b { struct B(super::a::A); }",
        "mod a { use super::Shared; fn f() {} } struct Shared; fn g() { a::f() }",
        "use a::A; use b::B; mod a { struct A(crate::B); } mod b { struct B(crate::A); }",
        "use a::*; mod a { struct A(crate::b::B); } mod b { struct B(crate::A); }",
        "mod a { use crate::b; fn f() { vec![b::g()]; } } mod b { fn g() { crate::a::f() } }",
        "mod a { mod x { use crate::b::B; } mod y { struct Y; } } mod b { struct B(crate::a::y::Y); }",
    ] {
        assert_eq!(count_cycles(text), 1, "{text}");
    }
}

#[test]
fn exporting_again_and_testing_make_no_cycle() {
    for text in [
        "pub use a::A; pub use b::B; mod a { struct A(crate::B); } mod b { pub(super) struct B; }",
        "mod a { fn f() {} #[cfg(test)] mod tests { use crate::g; } } fn g() { a::f() }",
    ] {
        assert_eq!(count_cycles(text), 0, "{text}");
    }
}
