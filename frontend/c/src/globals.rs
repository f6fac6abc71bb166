//! Functions and objects with linkage. All declarations of a name merge into one [`Global`], which
//! enters the module only once it is defined or used.

use std::ops::{Index, IndexMut};

use hir::{Linkage, Referent};
use la_arena::{Arena, Idx};
use preprocess::Name;
use rustc_hash::FxHashMap;

use crate::Result;
use crate::ast::{Identifier, Specifiers, Storage};
use crate::attributes::{Attributes, Declared};
use crate::check::variables;
use crate::types::{Kind, Length, Type};
use crate::unit::Unit;

/// Functions that return a second time, whatever their declarations say.
const RETURNING_TWICE: &[&str] = &["setjmp", "sigsetjmp", "vfork", "getcontext"];

pub type GlobalId = Idx<Global>;

#[derive(Debug)]
pub struct Global {
    /// In the definition, or else in the first declaration.
    pub name: Identifier,
    /// The composite of all its declarations.
    pub ty: Type,
    pub attributes: Attributes,
    /// The symbol's name, where that is not the identifier.
    pub symbol: Option<String>,
    pub state: State,
    pub is_internal: bool,
    is_thread_local: bool,
    /// Some declaration makes an inline function's definition the external one.
    pub is_exported: bool,
    pub referent: Option<Referent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Declared,
    Tentative,
    Defined,
}

/// Where a declaration stands.
pub struct Site {
    pub is_file_scope: bool,
    pub has_body: bool,
}

/// Every function, and every object with linkage, that has been declared.
#[derive(Default)]
pub struct Globals {
    all: Arena<Global>,
    linked: FxHashMap<Name, GlobalId>,
    /// Functions that are used, and whose bodies may not be lowered yet.
    pub wanted: Vec<GlobalId>,
}

impl Index<GlobalId> for Globals {
    type Output = Global;

    fn index(&self, id: GlobalId) -> &Global {
        &self.all[id]
    }
}

impl IndexMut<GlobalId> for Globals {
    fn index_mut(&mut self, id: GlobalId) -> &mut Global {
        &mut self.all[id]
    }
}

impl Globals {
    pub fn find(&self, name: Name) -> Option<GlobalId> {
        self.linked.get(&name).copied()
    }

    pub fn ids(&self) -> Vec<GlobalId> {
        self.all.iter().map(|(id, _)| id).collect()
    }

    /// Merges a declaration into the name's `Global`.
    pub fn declare(
        &mut self,
        unit: &mut Unit,
        name: Identifier,
        Declared { ty, mut attributes }: Declared,
        specifiers: &Specifiers,
        Site { is_file_scope, has_body }: Site,
    ) -> Result<GlobalId> {
        let storage = specifiers.storage;
        let is_static = storage == Some(Storage::Static) || specifiers.is_constexpr;
        let id = self.linked.get(&name.name).copied().unwrap_or_else(|| {
            self.new_global(unit, name, &ty, is_static, specifiers.is_thread_local)
        });
        let global = &self.all[id];
        let earlier = global.name.span;
        if !global.ty.is_compatible(&ty) {
            let fault =
                unit.with_types("is declared as {} here, but earlier as {}", &[&ty, &global.ty]);
            return Err(unit.conflict(name, earlier, &fault));
        }
        let inherits_linkage = !is_static && (ty.is_function() || storage == Some(Storage::Extern));
        let replaces_inline = is_static && global.attributes.is_gnu_inline && !global.is_exported;
        if !inherits_linkage && !replaces_inline && is_static != global.is_internal {
            return Err(unit.conflict(
                name,
                earlier,
                "is `static` in only one of its declarations",
            ));
        }
        if specifiers.is_thread_local != global.is_thread_local {
            return Err(unit.conflict(
                name,
                earlier,
                "is thread-local in only one of its declarations",
            ));
        }
        if unit.sources.is_in_system_header(name.span) {
            attributes.function |= hir::Attributes::LIBRARY;
        }
        let has_gnu_inline = unit.options.gnu89_inline || unit.options.year() < 1999;
        let global = &mut self.all[id];
        global.attributes.merge(attributes);
        global.is_internal |= is_static;
        let is_extern = storage == Some(Storage::Extern);
        global.is_exported |= if has_gnu_inline || global.attributes.is_gnu_inline {
            if specifiers.is_inline { !is_extern } else { has_body }
        } else {
            is_file_scope && (is_extern || !specifiers.is_inline)
        };
        // Declarations before this one were counted by the other rule.
        if has_body && specifiers.is_inline && is_extern && global.attributes.is_gnu_inline {
            global.is_exported = false;
        }
        global.ty = global.ty.composite(&ty);
        Ok(id)
    }

    fn new_global(
        &mut self,
        unit: &mut Unit,
        name: Identifier,
        ty: &Type,
        is_internal: bool,
        is_thread_local: bool,
    ) -> GlobalId {
        let mut attributes = Attributes::default();
        if RETURNING_TWICE.contains(&unit.text(name.name).trim_start_matches('_')) {
            attributes.function |= hir::Attributes::RETURNS_TWICE;
        }
        let id = self.all.alloc(Global {
            name,
            ty: ty.clone(),
            attributes,
            symbol: None,
            state: State::Declared,
            is_internal,
            is_thread_local,
            is_exported: false,
            referent: None,
        });
        self.linked.insert(name.name, id);
        id
    }

    pub fn mark_defined(&mut self, unit: &mut Unit, id: GlobalId, name: Identifier) -> Result<()> {
        let global = &mut self.all[id];
        let earlier = global.name.span;
        if std::mem::replace(&mut global.state, State::Defined) == State::Defined {
            return Err(unit.conflict(name, earlier, "is already defined"));
        }
        global.name = name;
        Ok(())
    }

    /// The function or variable in the module, which is declared there if it was not.
    pub fn referent(&mut self, unit: &mut Unit, id: GlobalId) -> Referent {
        let global = &self.all[id];
        if let Some(referent) = global.referent {
            return referent;
        }
        let referent = if let Some(function) = global.ty.as_function() {
            self.wanted.push(id);
            let declared = hir::Function::declaration(
                hir::Symbol::default(),
                function.signature(),
                global.name.span,
            );
            Referent::Function(unit.module.functions.alloc(declared))
        } else {
            Referent::Variable(variables::new_local(unit, global.name, &global.ty.clone()))
        };
        self.all[id].referent = Some(referent);
        self.publish(unit, id);
        referent
    }

    fn symbol(&self, unit: &Unit, global: &Global) -> hir::Symbol {
        let attributes = &global.attributes;
        let is_defined = global.state != State::Declared || attributes.alias.is_some();
        let linkage = match global.state {
            _ if global.is_internal && is_defined => Linkage::Internal,
            _ if attributes.is_weak => Linkage::Weak,
            State::Defined if global.ty.is_function() && !global.is_exported => Linkage::Inline,
            State::Tentative
                if attributes.is_common.unwrap_or(unit.options.common)
                    && !global.is_thread_local
                    && !global.ty.is_const() =>
            {
                Linkage::Common
            }
            _ => Linkage::External,
        };
        let visibility = match linkage {
            Linkage::Internal => None,
            Linkage::Inline => attributes.visibility,
            _ => attributes.visibility.or(is_defined.then_some(unit.options.visibility)),
        };
        hir::Symbol {
            name: global.symbol.clone().unwrap_or_else(|| unit.text(global.name.name).to_owned()),
            linkage,
            visibility: visibility.unwrap_or_default(),
            section: attributes.section.clone(),
            is_kept: attributes.is_kept,
        }
    }

    /// Brings what the module says about a global up to date. What directives said there stays.
    pub fn publish(&mut self, unit: &mut Unit, id: GlobalId) {
        let global = &self.all[id];
        let Some(referent) = global.referent else { return };
        let mut symbol = self.symbol(unit, global);
        if global.attributes.alias.is_some() {
            symbol.linkage = Linkage::External;
        }
        match referent {
            Referent::Function(function) => {
                let function = &mut unit.module[function];
                if let Some(ty) = global.ty.as_function().filter(|_| function.body.is_none()) {
                    function.signature = ty.signature();
                }
                function.attributes |= global.attributes.function;
                function.align = global.attributes.align;
                if global.state == State::Defined {
                    (function.constructor, function.destructor) =
                        (global.attributes.constructor, global.attributes.destructor);
                    function.attributes.set(
                        hir::Attributes::LIBRARY,
                        unit.sources.is_in_system_header(global.name.span),
                    );
                }
                (function.symbol, function.span) = (symbol, global.name.span);
            }
            Referent::Variable(variable) => {
                unit.module[variable].span = global.name.span;
                let storage = unit.module[variable].global.get_or_insert_default();
                storage.symbol = symbol;
                if global.is_thread_local {
                    storage.extent = hir::Extent::Thread;
                }
                variables::describe(unit, variable, &global.ty.clone(), global.attributes.align);
            }
            Referent::Label(..) => {}
        }
    }

    /// Settles what the end of the file decides: aliases, tentative definitions and exports.
    pub fn finish(&mut self, unit: &mut Unit, id: GlobalId) -> Result<()> {
        let global = &self.all[id];
        let (name, attributes) = (global.name, &global.attributes);
        if let Some(target) = &attributes.alias {
            let target =
                unit.names.find(target).and_then(|target| self.linked.get(&target).copied());
            let is_defined = |&target: &GlobalId| {
                let target = &self.all[target];
                target.state != State::Declared && target.attributes.alias.is_none()
            };
            let symbol = self.symbol(unit, global);
            let target = target.filter(is_defined).ok_or_else(|| {
                unit.error(name.span, "an alias must name a definition in this file")
            })?;
            let referent = self.referent(unit, target);
            unit.module.aliases.push(hir::Alias { symbol, referent });
        } else if global.state == State::Tentative {
            if let Kind::Array(element, Length::Unknown) = global.ty.kind() {
                self.all[id].ty = element.clone().array(1);
            }
            unit.require_complete(&self.all[id].ty.clone(), name.span)?;
            if let Referent::Variable(variable) = self.referent(unit, id) {
                variables::set_initializer(unit, variable, Vec::new());
            }
        } else if global.state == State::Defined
            && (attributes.is_kept
                || attributes.constructor.or(attributes.destructor).is_some()
                || global.is_exported && !global.is_internal)
        {
            self.referent(unit, id);
        }
        Ok(())
    }
}
