//! Picks what a module's file must hold. Nothing else can change the file, and so cause a rebuild.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::schema::{Contents, Key, Stored, StoredDirective};
use super::words::{Id, Writer, sealed};
use crate::syntax::words::Words;
use crate::tree::{
    Attributes, Export, Ident, Name, Program, Scope, ScopeId, ScopeKind, SymbolId, SymbolKind,
};

fn name_of(program: &Program, module: ScopeId) -> Name {
    program[module].name.as_ref().map_or("".into(), |it| it.name.clone())
}

pub fn file_name(program: &Program, module: ScopeId) -> String {
    let name = name_of(program, module);
    if name.contains('.') {
        format!("{}.smod", name.replace('.', "@"))
    } else {
        format!("{name}.mod")
    }
}

/// The names and the contents of a module's files. One that may have submodules has a second file
/// for them, with its private names too.
pub fn write(program: &Program, module: ScopeId) -> Vec<(String, Vec<u8>)> {
    let scope = &program[module];
    let is_submodule = scope.kind == ScopeKind::Submodule;
    let has_separate = scope
        .symbols
        .iter()
        .any(|&it| program[it].as_procedure().is_some_and(|it| it.is(Attributes::MODULE)));
    let own = (file_name(program, module), file(program, module, is_submodule));
    [own]
        .into_iter()
        .chain(
            (has_separate && !is_submodule).then(|| {
                (format!("{}.smod", name_of(program, module)), file(program, module, true))
            }),
        )
        .collect()
}

fn meaning_in(scope: &Scope, name: &Name) -> (Name, Export) {
    (
        name.clone(),
        Export {
            symbol: scope.names.get(name).copied(),
            specifics: scope.generics.get(name).cloned(),
        },
    )
}

/// Writes the records that have been referred to, from this number on, and those that they refer to.
fn write_records(
    writer: &mut Writer,
    mut next: usize,
    is_visible: &dyn Fn(SymbolId) -> bool,
) -> usize {
    let program = writer.program;
    while let Some(&id) = writer.numbered.get_index(next) {
        match id {
            Id::Module(_) => {}
            Id::Type(id) => program[id].write(writer),
            Id::Overlay(id) => program[id].write(writer),
            Id::Symbol(id) => {
                let mut symbol = program[id].clone();
                let is_module_variable = program[symbol.scope].is_module()
                    && program[symbol.scope].names.get(&symbol.name.name) == Some(&id)
                    && symbol.is_variable();
                match &mut symbol.kind {
                    SymbolKind::Procedure(procedure) => {
                        Rc::make_mut(procedure).reach.iter_mut().for_each(|it| {
                            it.variables.retain(|&it| is_visible(it));
                            it.variables.sort_by_key(|&it| &program[it].name.name);
                        })
                    }
                    // The module's own object holds its first value.
                    SymbolKind::Object(object) if is_module_variable => {
                        Rc::make_mut(object).initial = None
                    }
                    _ => {}
                }
                symbol.write(writer);
            }
        }
        writer.text.push('\n');
        next += 1;
    }
    next
}

fn file(program: &Program, module: ScopeId, for_submodules: bool) -> Vec<u8> {
    let everything = |scope: &Scope| {
        scope
            .names
            .keys()
            .chain(scope.generics.keys())
            .filter(|it| !it.starts_with('/'))
            .map(|it| meaning_in(scope, it))
            .collect()
    };
    let names = program
        .outwards(module)
        .filter(|&it| for_submodules && program[it].is_module())
        .map(|it| (it, everything(&program[it])))
        .collect();
    let mut exports = Vec::from_iter(program[module].exports.clone());
    exports.sort_by(|one, other| one.0.cmp(&other.0));
    let mut contents = Contents { module, exports, names, directives: Vec::new() };
    let public = FxHashSet::from_iter(contents.exports.iter().filter_map(|it| it.1.symbol));
    let is_visible =
        |id: SymbolId| for_submodules || program[id].scope != module || public.contains(&id);
    let mut writer = Writer { program, text: String::new(), numbered: IndexSet::new() };
    contents.write(&mut writer);
    writer.text.clear();
    let count = write_records(&mut writer, 0, &is_visible);
    contents.directives = directives(program, module, &writer.numbered);
    let records = std::mem::take(&mut writer.text);
    contents.write(&mut writer);
    let summary = std::mem::replace(&mut writer.text, records);
    write_records(&mut writer, count, &is_visible);
    let records = std::mem::take(&mut writer.text);
    Vec::from_iter(writer.numbered.iter().map(|&it| key(program, it))).write(&mut writer);
    sealed(&format!("{}\n{records}{summary}\n", writer.text))
}

fn key(program: &Program, id: Id) -> Key {
    let named = |scope: ScopeId, name: &Ident| {
        program[scope].is_module().then(|| (name_of(program, scope), name.name.clone()))
    };
    match id {
        Id::Module(id) => Key::Module(name_of(program, id), program[id].kinds),
        Id::Overlay(_) => Key::Overlay,
        Id::Type(id) => Key::Type(named(program[id].scope, &program[id].name)),
        Id::Symbol(id) => Key::Symbol(
            named(program[id].scope, &program[id].name)
                .filter(|_| program[program[id].scope].symbols.contains(&id)),
        ),
    }
}

/// The directives of a module, of those that it uses and of their procedures, that bear on what is stored.
fn directives(program: &Program, module: ScopeId, stored: &IndexSet<Id>) -> Vec<StoredDirective> {
    let (mut modules, mut next) = (IndexSet::<ScopeId>::from([module]), 0);
    while let Some(&scope) = modules.get_index(next) {
        modules.extend(
            program[scope]
                .uses
                .iter()
                .copied()
                .chain(program[scope].parent.filter(|&it| program[it].is_module())),
        );
        next += 1;
    }
    let procedures = stored.iter().filter_map(|id| {
        if let Id::Symbol(id) = *id {
            Some((program[id].as_procedure()?.scope?, Some(id)))
        } else {
            None
        }
    });
    let mut kept = Vec::new();
    for (scope, procedure) in program
        .modules
        .iter()
        .filter(|it| modules.contains(*it))
        .map(|&it| (it, None))
        .chain(procedures)
    {
        for line in &program[scope].directives {
            let (name, tokens) = (Words::new(line).name(), line.tokens());
            let find = |word: &Name| {
                program
                    .outwards(scope)
                    .map(|it| meaning_in(&program[it], word))
                    .find(|it| it.1.symbol.is_some() || it.1.specifics.is_some())
            };
            // A combiner may use any operator that its scope defines.
            let operators = program[scope]
                .generics
                .keys()
                .filter(|it| name == "declare reduction" && it.contains('('))
                .cloned();
            let names = Vec::from_iter(
                IndexSet::<Name>::from_iter(
                    tokens.iter().map(|it| Name::from(it.1.text)).chain(operators),
                )
                .iter()
                .filter_map(find),
            );
            let is_needed = match procedure { Some(_) => ["routine", "declare target", "declare variant"].contains(&&*name), None => names.is_empty() || name == "declare reduction" || names.iter().filter_map(|it| it.1.symbol).any(|it| stored.contains(&Id::Symbol(it)) || matches!(program[it].kind, SymbolKind::Derived(id) if stored.contains(&Id::Type(id)))) };
            kept.extend(is_needed.then(|| StoredDirective {
                module: scope,
                procedure,
                kind: line.kind,
                text: line.text[..].into(),
                names,
            }));
        }
    }
    kept
}
