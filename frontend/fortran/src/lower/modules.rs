//! Modules and submodules. A module file is the module's own text without its executable
//! statements, and using a module reads that text again.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use source::Span;

use super::{Lowering, ScopeId, SymbolKind};
use crate::ast::{Attributes, Declaration, Ident, Name, Unit, UnitKind, Use};
use crate::lines::{Form, find_file};
use crate::{Result, directive, intrinsics};

const MAGIC: &str = "! Ferry module file, version ";
const VERSION: u32 = 1;
const LAST_LINE: &str = "! uses ";

/// A submodule's file has the name of its ancestor too.
fn file_name(ancestor: Option<&Ident>, name: &str) -> String {
    ancestor
        .map_or_else(|| format!("{name}.mod"), |ancestor| format!("{}@{name}.smod", ancestor.name))
}

impl Lowering {
    /// The first line of a module file, which says how its text is to be read.
    fn header(&self, is_packed: bool) -> String {
        let kinds = (
            self.default_integer().kind(),
            self.default_real().kind(),
            self.default_double().kind(),
        );
        let [integer, real, double] = [kinds.0, kinds.1, kinds.2].map(Option::unwrap_or_default);
        format!(
            "{MAGIC}{VERSION}, default kinds {integer} {real} {double}, {} form\n",
            if is_packed { "fixed" } else { "free" }
        )
    }

    /// Collects a module or a submodule, and makes it known by its name.
    pub(super) fn module_scope(&mut self, unit: &Rc<Unit>, is_imported: bool) -> Result<ScopeId> {
        let parent = match &unit.arguments[..] {
            [] => None,
            [ancestor] => Some(self.load(file_name(None, &ancestor.name), ancestor, false)?),
            [ancestor, .., parent] => {
                Some(self.load(file_name(Some(ancestor), &parent.name), parent, false)?)
            }
        };
        let name = file_name(unit.arguments.first(), &unit.name.name);
        let scope = self.unit_in(parent, unit, false);
        self.scopes[scope].is_imported = is_imported;
        self.modules.insert(name.clone(), None);
        self.collect(scope);
        self.modules.insert(name.clone(), Some(scope));
        Ok(scope)
    }

    /// The file ends with a digest of the module files before it. So it changes when one that it uses
    /// does, and a build that only knows direct uses still compiles all that it must.
    pub(super) fn write_module_file(&mut self, unit: &Unit) {
        let (header, digest) = (self.header(self.options.is_fixed_form), self.module_digest);
        let text =
            [header.as_bytes(), &unit.summary, format!("{LAST_LINE}{digest:016x}\n").as_bytes()]
                .concat();
        self.digest(&text);
        self.module_files.push((file_name(unit.arguments.first(), &unit.name.name), text));
    }

    /// The sum does not depend on the order in which modules are first used.
    fn digest(&mut self, text: &[u8]) {
        self.module_digest = self.module_digest.wrapping_add(FxBuildHasher.hash_one(text));
    }

    fn load(&mut self, file: String, name: &Ident, is_intrinsic: bool) -> Result<ScopeId> {
        if let Some(known) = self.modules.get(&file) {
            return known.ok_or_else(|| {
                self.error(name.span, format!("the module `{}` uses itself", name.name))
            });
        }
        let built_in =
            intrinsics::module_source(&name.name).or_else(|| directive::module_source(&name.name));
        let found = find_file(&self.options, &file).filter(|(_, text)| {
            built_in.is_none() || !is_intrinsic && text.starts_with(MAGIC.as_bytes())
        });
        let units = match (found, built_in) {
            (Some((path, text)), _) => {
                let shown = path.display().to_string();
                self.dependencies.push(path);
                self.digest(&text);
                let form = self.form_of(&shown, &text, name.span)?;
                self.parse_file(&shown, &text, form)?
            }
            (None, Some(text)) => self.parse_file(&name.name, text.as_bytes(), Form::Free)?,
            (None, None) => {
                let mut diagnostic = self
                    .diagnostics
                    .error(name.span, format!("cannot find the module file `{file}`"));
                return Err(diagnostic
                    .help("compile the file that defines it first, and name its folder with `-I`")
                    .reported());
            }
        };
        let is_wanted = |unit: &&Rc<Unit>| {
            matches!(unit.kind, UnitKind::Module | UnitKind::Submodule)
                && unit.name.name == name.name
        };
        let unit = units
            .iter()
            .find(is_wanted)
            .ok_or_else(|| self.error(name.span, format!("`{file}` does not hold this module")))?;
        self.modules.insert(file, None);
        self.module_scope(unit, true)
    }

    fn form_of(&mut self, path: &str, text: &[u8], span: Span) -> Result<Form> {
        let fault = if let Some(is_packed) = [false, true]
            .into_iter()
            .find(|&is_packed| text.starts_with(self.header(is_packed).as_bytes()))
        {
            let last = text.trim_ascii_end().rsplit(|&byte| byte == b'\n').next();
            if last.is_some_and(|line| line.starts_with(LAST_LINE.as_bytes())) {
                return Ok(if is_packed { Form::Packed } else { Form::Free });
            }
            "is cut short"
        } else if text.starts_with(format!("{MAGIC}{VERSION},").as_bytes()) {
            "was written with other default kinds"
        } else if text.starts_with(MAGIC.as_bytes()) {
            "was written by a version of Ferry with another module format"
        } else {
            "was written by another compiler"
        };
        Err(self
            .diagnostics
            .error(span, format!("`{path}` {fault}"))
            .help("compile that module again")
            .reported())
    }

    /// A name that one of the scope's `use` statements renames is not given by any under its own.
    pub(super) fn use_module(&mut self, statement: &Use, all: &[&Declaration]) -> Result<()> {
        let module = self.load(
            file_name(None, &statement.module.name),
            &statement.module,
            statement.is_intrinsic,
        )?;
        self.scopes[self.scope].uses.push(module);
        if !statement.is_only {
            let exporter = &self.scopes[module];
            let renames = all.iter().flat_map(|declaration| match declaration {
                Declaration::Use(other) if other.module.name == statement.module.name => {
                    &other.names[..]
                }
                _ => &[],
            });
            let is_renamed =
                |name: &&Name| renames.clone().any(|(_, remote)| remote.name == **name);
            let names: Vec<Name> = exporter
                .names
                .keys()
                .chain(exporter.generics.keys())
                .filter(|name| !is_renamed(name))
                .cloned()
                .collect();
            names.iter().for_each(|name| _ = self.import(module, name, name));
        }
        let mut result = Ok(());
        for (local, remote) in &statement.names {
            if !self.import(module, &local.name, &remote.name) && !remote.name.contains('(') {
                result = Err(self.error(
                    remote.span,
                    format!(
                        "the module `{}` has nothing public named `{}`",
                        statement.module.name, remote.name
                    ),
                ));
            }
        }
        result
    }

    /// Whether the module has such a name to give.
    fn import(&mut self, module: ScopeId, local: &Name, remote: &Name) -> bool {
        let exporter = &self.scopes[module];
        if !exporter
            .is_public
            .get(remote)
            .copied()
            .unwrap_or(!exporter.defaults.contains(Attributes::PRIVATE))
        {
            return false;
        }
        let (symbol, specifics) =
            (exporter.names.get(remote).copied(), exporter.generics.get(remote).cloned());
        let importer = &mut self.scopes[self.scope];
        for specific in specifics.iter().flatten() {
            let known = importer.generics.entry(local.clone()).or_default();
            if !known.contains(specific) {
                known.push(*specific);
            }
        }
        if let Some(symbol) = symbol {
            let earlier = *importer.names.entry(local.clone()).or_insert(symbol);
            // Two interfaces may describe one external procedure.
            let is_data = |symbol: super::SymbolId| {
                matches!(self.symbols[symbol].kind, SymbolKind::Entity)
                    && !self.symbols[symbol].is_procedure()
            };
            if earlier != symbol
                && is_data(earlier)
                && is_data(symbol)
                && !self.symbols[earlier]
                    .has(Attributes::PARAMETER | Attributes::DUMMY | Attributes::RESULT)
            {
                importer.ambiguous.push(local.clone());
            }
        }
        symbol.is_some() || specifics.is_some()
    }

    /// The linker's name for something in a module, as gfortran spells it.
    pub(super) fn module_symbol(&self, scope: ScopeId, name: &str) -> String {
        let unit = self.scopes[scope]
            .unit
            .iter()
            .flat_map(|unit| unit.arguments.first().into_iter().chain([&unit.name]));
        format!("__{}_MOD_{name}", Vec::from_iter(unit.map(|part| &*part.name)).join("."))
    }
}
