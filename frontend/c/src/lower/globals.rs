//! Functions and objects with linkage. All declarations of a name merge into one [`Global`], which
//! enters the module only once it is defined or used.

use hir::{Image, Linkage, Referent};
use la_arena::Idx;

use super::attributes::Attributes;
use super::declarator::Declared;
use super::{Entity, Lowering, Lvalue};
use crate::Result;
use crate::ast::{FunctionDefinition, Identifier, InitDeclarator, Specifiers, Storage};
use crate::literal::Text;
use crate::types::{Kind, Length, Type};

/// Functions that return a second time, whatever their declarations say.
const RETURNING_TWICE: &[&str] = &["setjmp", "sigsetjmp", "vfork", "getcontext"];

pub type GlobalId = Idx<Global>;

#[derive(Debug)]
pub struct Global {
    /// In the definition, or else in the first declaration.
    pub name: Identifier,
    /// The composite of all its declarations.
    pub ty: Type,
    pub(super) attributes: Attributes,
    /// The symbol's name, where that is not the identifier.
    pub(super) symbol: Option<String>,
    pub(super) state: State,
    pub(super) is_internal: bool,
    is_thread_local: bool,
    /// Some declaration makes an inline function's definition the external one.
    pub(super) is_exported: bool,
    pub referent: Option<Referent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Declared,
    Tentative,
    Defined,
}

impl<'a> Lowering<'a> {
    pub(super) fn linked_declarator(
        &mut self,
        name: Identifier,
        declared: Declared,
        specifiers: &Specifiers,
        item: &InitDeclarator,
    ) -> Result<()> {
        let is_function = declared.ty.is_function();
        let id = self.declare_global(name, declared, specifiers, false)?;
        if let Some(symbol) = &item.symbol {
            self.globals[id].symbol = Some(symbol.to_string());
        }
        if let Some(initializer) = &item.initializer {
            if !self.scopes.is_file_scope() {
                return Err(self.error(
                    initializer.span(),
                    "an `extern` declaration in a block cannot have an initialiser",
                ));
            }
            self.mark_defined(id, name)?;
            let (ty, pieces) =
                self.static_initializer(&self.globals[id].ty.clone(), initializer)?;
            self.scopes.bind(name, Entity::Global(id, ty.clone()));
            self.globals[id].ty = ty;
            if let Referent::Variable(variable) = self.referent(id) {
                self.set_initializer(variable, pieces);
            }
        } else if !is_function && specifiers.storage != Some(Storage::Extern) {
            self.globals[id].state = self.globals[id].state.max(State::Tentative);
            self.referent(id);
        }
        self.publish(id);
        self.directive_declared(id, &item.declarator);
        Ok(())
    }

    /// Merges a declaration into the name's `Global`, and binds the name.
    pub(super) fn declare_global(
        &mut self,
        name: Identifier,
        declared: Declared,
        specifiers: &Specifiers,
        has_body: bool,
    ) -> Result<GlobalId> {
        let Declared { mut ty, mut attributes } = declared;
        let (storage, is_file_scope) = (specifiers.storage, self.scopes.is_file_scope());
        match storage {
            None | Some(Storage::Extern) => {}
            Some(Storage::Static) if is_file_scope => {}
            Some(Storage::Auto) if self.options.year() >= 2023 => {}
            Some(_) => return Err(self.error(name.span, "this storage class is not allowed here")),
        }
        if ty.is_variably_modified() {
            return Err(self.error(
                name.span,
                "a name with linkage cannot have a type with a variable length",
            ));
        }
        if let Some(earlier) = self.scopes.ordinary.find_in_current(name.name)
            && !matches!(earlier.meaning, Entity::Global(..) | Entity::Invalid)
        {
            return Err(self.conflict(
                name,
                earlier.span,
                "is already declared with another meaning",
            ));
        }
        let is_static = storage == Some(Storage::Static) || specifiers.is_constexpr;
        let id =
            self.linked.get(&name.name).copied().unwrap_or_else(|| {
                self.new_global(name, &ty, is_static, specifiers.is_thread_local)
            });
        let global = &self.globals[id];
        let earlier = global.name.span;
        if !global.ty.is_compatible(&ty) {
            let fault =
                self.with_types("is declared as {} here, but earlier as {}", &[&ty, &global.ty]);
            return Err(self.conflict(name, earlier, &fault));
        }
        let inherits_linkage = !is_static && (ty.is_function() || storage == Some(Storage::Extern));
        let replaces_inline = is_static && global.attributes.is_gnu_inline && !global.is_exported;
        if !inherits_linkage && !replaces_inline && is_static != global.is_internal {
            return Err(self.conflict(
                name,
                earlier,
                "is `static` in only one of its declarations",
            ));
        }
        if specifiers.is_thread_local != global.is_thread_local {
            return Err(self.conflict(
                name,
                earlier,
                "is thread-local in only one of its declarations",
            ));
        }
        attributes.visibility = attributes.visibility.or(self.pragmas.visibility());
        if self.sources.is_in_system_header(name.span) {
            attributes.function |= hir::Attributes::LIBRARY;
        }
        let has_gnu_inline = self.options.gnu89_inline || self.options.year() < 1999;
        let global = &mut self.globals[id];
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
        if let Some(Entity::Global(_, visible)) = self.scopes.lookup(name.name) {
            ty = visible.composite(&ty);
        }
        self.scopes.bind(name, Entity::Global(id, ty));
        Ok(id)
    }

    fn new_global(
        &mut self,
        name: Identifier,
        ty: &Type,
        is_internal: bool,
        is_thread_local: bool,
    ) -> GlobalId {
        let mut attributes = Attributes::default();
        if RETURNING_TWICE.contains(&self.text(name.name).trim_start_matches('_')) {
            attributes.function |= hir::Attributes::RETURNS_TWICE;
        }
        let id = self.globals.alloc(Global {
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

    pub(super) fn mark_defined(&mut self, id: GlobalId, name: Identifier) -> Result<()> {
        let global = &mut self.globals[id];
        let earlier = global.name.span;
        if std::mem::replace(&mut global.state, State::Defined) == State::Defined {
            return Err(self.conflict(name, earlier, "is already defined"));
        }
        global.name = name;
        Ok(())
    }

    /// Keeps a body that is lowered only if the function is used.
    pub(super) fn postpone(&mut self, id: GlobalId, definition: &'a FunctionDefinition) {
        self.postponed.insert(id, definition);
        self.wanted.extend(self.globals[id].referent.map(|_| id));
    }

    /// The function or variable in the module, which is declared there if it was not.
    pub fn referent(&mut self, id: GlobalId) -> Referent {
        let global = &self.globals[id];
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
            Referent::Function(self.module.functions.alloc(declared))
        } else {
            Referent::Variable(self.new_local(global.name, &global.ty.clone()))
        };
        self.globals[id].referent = Some(referent);
        self.publish(id);
        referent
    }

    fn symbol(&self, global: &Global) -> hir::Symbol {
        let attributes = &global.attributes;
        let is_defined = global.state != State::Declared || attributes.alias.is_some();
        let linkage = match global.state {
            _ if global.is_internal && is_defined => Linkage::Internal,
            _ if attributes.is_weak => Linkage::Weak,
            State::Defined if global.ty.is_function() && !global.is_exported => Linkage::Inline,
            State::Tentative
                if attributes.is_common.unwrap_or(self.options.common)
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
            _ => attributes.visibility.or(is_defined.then_some(self.options.visibility)),
        };
        hir::Symbol {
            name: global.symbol.clone().unwrap_or_else(|| self.text(global.name.name).to_owned()),
            linkage,
            visibility: visibility.unwrap_or_default(),
            section: attributes.section.clone(),
            is_kept: attributes.is_kept,
        }
    }

    /// Brings what the module says about a global up to date. What directives said there stays.
    pub(super) fn publish(&mut self, id: GlobalId) {
        let global = &self.globals[id];
        let Some(referent) = global.referent else { return };
        let mut symbol = self.symbol(global);
        if global.attributes.alias.is_some() {
            symbol.linkage = Linkage::External;
        }
        match referent {
            Referent::Function(function) => {
                let function = &mut self.module[function];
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
                        self.sources.is_in_system_header(global.name.span),
                    );
                }
                (function.symbol, function.span) = (symbol, global.name.span);
            }
            Referent::Variable(variable) => {
                self.module[variable].span = global.name.span;
                let storage = self.module[variable].global.get_or_insert_default();
                storage.symbol = symbol;
                if global.is_thread_local {
                    storage.extent = hir::Extent::Thread;
                }
                self.describe_variable(variable, &global.ty.clone(), global.attributes.align);
            }
            Referent::Label(..) => {}
        }
    }

    pub(super) fn finish_globals(&mut self) {
        self.apply_symbol_pragmas();
        let ids: Vec<_> = self.globals.iter().map(|(id, _)| id).collect();
        for &id in &ids {
            // Each fault has been reported, and concerns this symbol alone.
            let _ = self.finish_global(id);
        }
        while let Some(id) = self.wanted.pop() {
            if let Some(definition) = self.postponed.remove(&id) {
                let _ = self.global_body(id, definition);
            }
        }
        ids.into_iter().for_each(|id| self.publish(id));
    }

    fn finish_global(&mut self, id: GlobalId) -> Result<()> {
        let global = &self.globals[id];
        let (name, attributes) = (global.name, &global.attributes);
        if let Some(target) = &attributes.alias {
            let target =
                self.names.find(target).and_then(|target| self.linked.get(&target).copied());
            let is_defined = |&target: &GlobalId| {
                let target = &self.globals[target];
                target.state != State::Declared && target.attributes.alias.is_none()
            };
            let symbol = self.symbol(global);
            let target = target.filter(is_defined).ok_or_else(|| {
                self.error(name.span, "an alias must name a definition in this file")
            })?;
            let referent = self.referent(target);
            self.module.aliases.push(hir::Alias { symbol, referent });
        } else if global.state == State::Tentative {
            if let Kind::Array(element, Length::Unknown) = global.ty.kind() {
                self.globals[id].ty = element.clone().array(1);
            }
            self.require_complete(&self.globals[id].ty.clone(), name.span)?;
            if let Referent::Variable(variable) = self.referent(id) {
                self.set_initializer(variable, Vec::new());
            }
        } else if global.state == State::Defined
            && (attributes.is_kept
                || attributes.constructor.or(attributes.destructor).is_some()
                || global.is_exported && !global.is_internal)
        {
            self.referent(id);
        }
        Ok(())
    }

    /// The array that a string literal names. Equal strings share one.
    pub(super) fn string_object(&mut self, text: &Text) -> Lvalue {
        let ty = Type::from(text.unit).array(text.length() + 1);
        let key = (text.bytes.clone(), ty.lowered());
        let variable = self.strings.get(&key).copied().unwrap_or_else(|| {
            let pieces = Image::of_bytes(&text.bytes).into_pieces();
            let variable = self.module.constant(ty.lowered(), pieces);
            self.strings.insert(key, variable);
            variable
        });
        self.variable(variable, ty)
    }
}
