//! Sorts a file's entities into fragments, and lists the names that its module passes on.

use std::rc::Rc;

use gfortran::{
    Attributes as Theirs, ComponentKind, GenericName, Interface, Module, Object, SymbolId,
    SymbolKind, Type,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;
use source::Span;

use super::declarations::{self, Note};
use super::obstacles::Judge;
use super::references::References;
use super::values;
use crate::syntax::ast::{self, Attributes, Declaration, Facts, Ident, Name, Unit, UnitKind};

/// The module that declares an entity, and its name there.
pub type Home = (Name, Name);

pub struct Translation {
    /// Each comes after those that it takes names from.
    pub fragments: Vec<Fragment>,
    pub names: Vec<(Name, Home)>,
    pub generics: Vec<(Name, Vec<Home>)>,
}

pub struct Fragment {
    /// A module, whose procedures have no statements.
    pub unit: Rc<Unit>,
    /// What it names and does not declare.
    pub outer_names: Vec<(Name, Home)>,
    /// By the entity that each is about.
    pub notes: Vec<(Name, Note)>,
}

/// A fragment that is still being filled.
#[derive(Default)]
struct Draft {
    types: IndexMap<SymbolId, ast::TypeDefinition>,
    entities: Vec<(Ident, Facts)>,
    others: Vec<Declaration>,
    procedures: Vec<Rc<Unit>>,
    outer_names: IndexMap<Name, Home>,
    notes: Vec<(Name, Note)>,
}

fn home(module: &Module, id: SymbolId) -> Home {
    (module[id].module.as_str().into(), module[id].name.as_str().into())
}

/// What `is_known` is left out of the fragments. `span` is that of the `use` statement.
pub fn translate(module: &Module, span: Span, is_known: impl Fn(&Home) -> bool) -> Translation {
    let mut names = References::new(module, span);
    let generics = generics(module);
    let specifics = generics.iter().flat_map(|(_, specifics)| specifics);
    let mut pending =
        Vec::from_iter(module.names.iter().map(|(_, id)| id).chain(specifics).rev().copied());
    let (mut drafts, mut seen) = (IndexMap::<&str, Draft>::new(), FxHashSet::default());
    while let Some(id) = pending.pop() {
        let is_declared = !matches!(module[id].kind, SymbolKind::Intrinsic | SymbolKind::Other);
        if !is_declared || !seen.insert(home(module, id)) || is_known(&home(module, id)) {
            continue;
        }
        names.current = &module[id].module;
        let draft = drafts.entry(names.current).or_default();
        match module.commons.iter().find(|common| common.members.contains(&id)) {
            Some(common) => {
                seen.extend(common.members.iter().map(|&it| home(module, it)));
                draft.add_common(&mut names, common);
            }
            // Of several declarations of a block, a file lists the members of one.
            None if module[id].attributes.contains(Theirs::IN_COMMON) => {
                draft.add_obstacle(
                    &mut names,
                    id,
                    "its place in its common block is not in the module file",
                );
            }
            None => draft.add(&mut names, id),
        }
        for id in std::mem::take(&mut names.named) {
            draft.outer_names.insert(names.local(id).name, home(module, id));
            pending.push(id);
        }
        let null = |name: &str| (name.into(), ("iso_c_binding".into(), name.into()));
        draft.outer_names.extend(names.nulls.drain(..).map(null));
    }
    let mut fragments = Vec::new();
    while let Some(&last) = drafts.keys().last() {
        finish(&names, last, &mut drafts, &mut fragments);
    }
    let homes = |(name, ids): (Name, IndexSet<_>)| {
        (name, ids.into_iter().map(|id| home(module, id)).collect())
    };
    Translation {
        fragments,
        names: module
            .names
            .iter()
            .map(|(name, id)| (name.as_str().into(), home(module, *id)))
            .collect(),
        generics: generics.into_iter().map(homes).collect(),
    }
}

/// With no choice to make, a name stays a plain procedure's, whose calls get better messages.
fn generics(module: &Module) -> IndexMap<Name, IndexSet<SymbolId>> {
    let named = FxHashSet::from_iter(module.names.iter().map(|(name, id)| (&**name, *id)));
    let is_declarable = |&&id: &&SymbolId| matches!(&module[id].kind, SymbolKind::Procedure(it) if Judge::new(module).is_declarable(it));
    let mut generics = IndexMap::<Name, IndexSet<_>>::new();
    for generic in &module.generics {
        let is_plain = matches!(
            (&generic.name, &generic.specifics[..]),
            (GenericName::Plain(name), [only]) if named.contains(&(&**name, *only))
        );
        if !is_plain {
            let specifics = generics.entry(declarations::generic_name(&generic.name)).or_default();
            specifics.extend(generic.specifics.iter().filter(is_declarable));
        }
    }
    generics
}

/// Adds a module's fragment to `fragments`, after those that it takes names from.
fn finish(
    names: &References,
    module: &str,
    drafts: &mut IndexMap<&str, Draft>,
    fragments: &mut Vec<Fragment>,
) {
    let Some(mut draft) = drafts.swap_remove(module) else { return };
    draft.outer_names.values().for_each(|(other, _)| finish(names, other, drafts, fragments));
    let mut declarations = Vec::new();
    while let Some(&last) = draft.types.keys().last() {
        draft.take_type(names.module, last, &mut declarations);
    }
    declarations.push(Declaration::Entities(draft.entities));
    declarations.extend(draft.others);
    let unit = declarations::unit(UnitKind::Module, names.ident(module), declarations);
    let unit = Rc::new(Unit { contained: draft.procedures, ..unit });
    fragments.push(Fragment {
        unit,
        outer_names: draft.outer_names.into_iter().collect(),
        notes: draft.notes,
    });
}

impl Draft {
    fn add(&mut self, names: &mut References, id: SymbolId) {
        let (judge, symbol, name) = (Judge::new(names.module), &names.module[id], names.local(id));
        let obstacle = judge.of_symbol(symbol);
        let has_obstacle = obstacle.is_some();
        self.notes.extend(obstacle.map(|it| (name.name.clone(), Note::Obstacle(it.into()))));
        let binding =
            Some(values::text(names, &symbol.link_name)).filter(|_| !symbol.link_name.is_empty());
        let facts = match &symbol.kind {
            SymbolKind::Type(derived) => {
                let (definition, notes) = declarations::derived(names, id, derived, has_obstacle);
                self.types.insert(id, definition);
                return self.notes.extend(notes.into_iter().map(|note| (name.name.clone(), note)));
            }
            SymbolKind::Procedure(it)
                if !symbol.attributes.contains(Theirs::PROC_POINTER)
                    && judge.is_declarable(it)
                    && matches!(
                        judge.interface(it, symbol.attributes).0.interface,
                        Interface::Dummies(_)
                    ) =>
            {
                let transfers = |it: &gfortran::Generic<_>| {
                    matches!(it.name, GenericName::Transfer(_)) && it.specifics.contains(&id)
                };
                let is_converted = judge.needs_conversion(it, symbol.attributes)
                    || names.module.generics.iter().any(transfers);
                let mut unit =
                    declarations::procedure(names, name, it, symbol.attributes, has_obstacle);
                unit.facts.attributes.set(Attributes::GFORTRAN, is_converted);
                unit.facts.binding = binding;
                return self.procedures.push(Rc::new(unit));
            }
            SymbolKind::Procedure(_) if has_obstacle => {
                Facts { attributes: Attributes::EXTERNAL, ..Facts::default() }
            }
            _ if has_obstacle => declarations::placeholder(names, 1),
            SymbolKind::Procedure(it) => {
                Facts { binding, ..declarations::procedure_entity(names, it, symbol.attributes) }
            }
            SymbolKind::Variable(it) => {
                Facts { binding, ..declarations::object(names, it, symbol.attributes) }
            }
            SymbolKind::Parameter(it, value) => Facts {
                attributes: Attributes::PARAMETER,
                initializer: Some(values::initializer(names, value, it)),
                ..declarations::object(names, it, Theirs::empty())
            },
            SymbolKind::Namelist(members) => {
                let members = members.iter().map(|&it| names.refer(it)).collect();
                return self.others.push(Declaration::Namelist(name, members));
            }
            SymbolKind::Intrinsic | SymbolKind::Other => return,
        };
        self.entities.push((name, facts));
    }

    fn add_obstacle(&mut self, names: &mut References, id: SymbolId, obstacle: &str) {
        self.notes.push((names.local(id).name, Note::Obstacle(obstacle.into())));
        self.entities.push((names.local(id), declarations::placeholder(names, 1)));
    }

    /// One member that Ferry cannot lay out hides where the others lie.
    fn add_common(&mut self, names: &mut References, common: &gfortran::Common) {
        let judge = Judge::new(names.module);
        let members = Vec::from_iter(common.members.iter().map(|&member| names.local(member)));
        if let Some(obstacle) =
            common.members.iter().find_map(|&it| judge.of_part("its common block's", it))
        {
            return common.members.iter().for_each(|&it| self.add_obstacle(names, it, &obstacle));
        }
        common.members.iter().for_each(|&member| self.add(names, member));
        self.others.push(Declaration::Common(names.ident(&common.name), members));
        let binding = Some(values::text(names, &common.link_name));
        let facts = Facts { attributes: Attributes::BIND, binding, ..Facts::default() };
        self.others
            .push(Declaration::Entities(vec![(names.ident(&format!("/{}/", common.name)), facts)]));
    }

    /// Declares a type, after those of its components.
    fn take_type(&mut self, module: &Module, id: SymbolId, declarations: &mut Vec<Declaration>) {
        let (Some(definition), SymbolKind::Type(derived)) =
            (self.types.swap_remove(&id), &module[id].kind)
        else {
            return;
        };
        for component in
            derived.components.iter().filter(|it| !it.attributes.contains(Theirs::POINTER))
        {
            if let ComponentKind::Data(Object { ty: Type::Derived(inner), .. }) = component.kind {
                self.take_type(module, inner, declarations);
            }
        }
        declarations.push(Declaration::Type(Rc::new(definition)));
    }
}
