//! Adds what a file of format 2 holds to the program. What another file has brought already is kept.

use std::iter::zip;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use source::Span;

use super::schema::{Contents, Key, Stored, StoredDirective};
use super::words::{Id, Reader};
use crate::options::Options;
use crate::syntax::line::Line;
use crate::syntax::line::LineKind;
use crate::tree::{
    Attributes, Derived, DerivedId, Export, Ident, Name, Overlay, Program, Scope, ScopeId,
    ScopeKind, Symbol, SymbolId, SymbolKind,
};

/// The modules, and their symbols and types, that the program has so far.
#[derive(Default)]
pub struct Loaded {
    modules: FxHashMap<Name, ScopeId>,
    symbols: FxHashMap<(Name, Name), SymbolId>,
    types: FxHashMap<(Name, Name), DerivedId>,
}

impl Loaded {
    /// Makes a module that came from source known to the files that refer to it.
    pub fn note_module(&mut self, program: &Program, module: ScopeId) {
        let Some(Ident { name, .. }) = &program[module].name else { return };
        self.modules.insert(name.clone(), module);
        for &id in &program[module].symbols {
            let key = (name.clone(), program[id].name.name.clone());
            if let SymbolKind::Derived(derived) = program[id].kind {
                self.types.insert(key.clone(), derived);
            }
            self.symbols.insert(key, id);
        }
    }

    /// Likewise for a type that was made from a template, which any file may do.
    pub fn note_instance(&mut self, program: &Program, id: DerivedId) {
        let scope = &program[program[id].scope];
        if let Some(module) = scope.name.as_ref().filter(|_| scope.is_module()) {
            self.types.insert((module.name.clone(), program[id].name.name.clone()), id);
        }
    }

    /// By the module that declares it, and its name there.
    pub fn symbol(&self, key: &(Name, Name)) -> Option<SymbolId> {
        self.symbols.get(key).copied()
    }

    /// The id for a key, and whether its record is new.
    fn claim(&mut self, program: &mut Program, key: Key, span: Span) -> (Id, bool) {
        let (blank, count) =
            (Ident { name: "".into(), span }, program.symbols.len() + program.types.len());
        let id = match key {
            Key::Module(name, kinds) => {
                Id::Module(*self.modules.entry(name.clone()).or_insert_with(|| {
                    let kind =
                        if name.contains('.') { ScopeKind::Submodule } else { ScopeKind::Module };
                    program.add_scope(Scope {
                        kind,
                        name: Some(Ident { name, span }),
                        kinds,
                        is_imported: true,
                        ..Scope::default()
                    })
                }))
            }
            Key::Overlay => {
                return (
                    Id::Overlay(program.add_overlay(Overlay {
                        scope: ScopeId(0),
                        common: None,
                        label: None,
                        size: 0,
                        members: Vec::new(),
                    })),
                    true,
                );
            }
            Key::Symbol(key) => {
                let new = || {
                    program.add_symbol(Symbol {
                        name: blank,
                        scope: ScopeId(0),
                        attributes: Attributes::empty(),
                        kind: SymbolKind::Pending,
                    })
                };
                Id::Symbol(match key {
                    Some(key) => *self.symbols.entry(key).or_insert_with(new),
                    None => new(),
                })
            }
            Key::Type(key) => {
                let new = || program.add_type(Derived::new(blank, ScopeId(0), Attributes::empty()));
                Id::Type(match key {
                    Some(key) => *self.types.entry(key).or_insert_with(new),
                    None => new(),
                })
            }
        };
        (id, program.symbols.len() + program.types.len() > count)
    }
}

/// Returns the scope of the module `name`, or what is wrong with the file.
pub fn read(
    program: &mut Program,
    loaded: &mut Loaded,
    text: &[u8],
    options: &Options,
    name: &Ident,
) -> std::result::Result<ScopeId, &'static str> {
    let body = str::from_utf8(text).ok().and_then(|it| it.split_once('\n')).ok_or("is damaged")?.1;
    let mut reader =
        Reader { words: body.split_ascii_whitespace(), numbered: Vec::new(), span: name.span };
    let Contents { module, exports, names, directives } =
        records(program, loaded, &mut reader).ok_or("is damaged")?;
    if program[module].name.as_ref().and_then(|it| it.name.rsplit('.').next()) != Some(&name.name) {
        return Err("does not hold this module");
    }
    // Each module whose records or directives the file holds counts as used by this one.
    let others = Vec::from_iter(
        directives
            .iter()
            .map(|it| it.module)
            .chain(
                reader
                    .numbered
                    .iter()
                    .filter_map(|it| if let Id::Module(it) = *it { Some(it) } else { None }),
            )
            .filter(|&it| it != module),
    );
    for &scope in others.iter().chain([&module]) {
        if !program.modules.contains(&scope) {
            program.modules.push(scope);
        }
    }
    program[module].uses.extend(IndexSet::<ScopeId>::from_iter(others));
    program[module].exports = exports.into_iter().collect();
    for pair in names.windows(2) {
        program[pair[0].0].parent = Some(pair[1].0);
    }
    names.into_iter().for_each(|(scope, names)| add_names(&mut program[scope], names));
    directives
        .into_iter()
        .filter(|it| if it.kind == LineKind::OpenMp { options.openmp } else { options.openacc })
        .for_each(|it| add_directive(program, it, name.span));
    Ok(module)
}

fn records(program: &mut Program, loaded: &mut Loaded, reader: &mut Reader) -> Option<Contents> {
    let keys = Vec::<Key>::read(reader)?;
    let is_named = Vec::from_iter(keys.iter().map(|it| matches!(it, Key::Symbol(Some(_)))));
    let claimed =
        Vec::from_iter(keys.into_iter().map(|key| loaded.claim(program, key, reader.span)));
    reader.numbered = claimed.iter().map(|it| it.0).collect();
    for ((id, is_new), is_named) in zip(claimed, is_named) {
        match id {
            Id::Module(_) => {}
            Id::Symbol(id) => {
                let symbol = Symbol::read(reader)?;
                if is_new {
                    program[symbol.scope].symbols.extend(is_named.then_some(id));
                    program[id] = symbol;
                }
            }
            Id::Type(id) => {
                let derived = Derived::read(reader)?;
                if is_new {
                    program[id] = derived;
                }
            }
            Id::Overlay(id) => {
                let overlay = Overlay::read(reader)?;
                program[overlay.scope].overlays.push(id);
                program[id] = overlay;
            }
        }
    }
    Contents::read(reader)
}

fn add_names(scope: &mut Scope, names: Vec<(Name, Export)>) {
    for (name, Export { symbol, specifics }) in names {
        scope.names.extend(symbol.map(|it| (name.clone(), it)));
        scope.generics.extend(specifics.map(|it| (name, it)));
    }
}

fn add_directive(
    program: &mut Program,
    StoredDirective { module, procedure, kind, text, names }: StoredDirective,
    span: Span,
) {
    let mut scope = module;
    if let Some(id) = procedure
        && let Some(known) = program[id].as_procedure().map(|it| it.scope)
    {
        let own = Scope {
            kind: ScopeKind::Interface,
            parent: Some(module),
            kinds: program[module].kinds,
            procedure,
            is_imported: true,
            ..Scope::default()
        };
        scope = known.unwrap_or_else(|| program.add_scope(own));
        if let SymbolKind::Procedure(procedure) = &mut program[id].kind {
            Rc::make_mut(procedure).scope = Some(scope);
        }
    }
    let scope = &mut program[scope];
    if !scope.directives.iter().any(|it| it.kind == kind && it.text[..] == text[..]) {
        scope.directives.push(Line::made(kind, text.to_vec(), span.start).into());
        add_names(scope, names);
    }
}
