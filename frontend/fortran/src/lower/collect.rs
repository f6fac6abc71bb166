//! Gathers what a scope's declarations say into symbols, without working any of it out.

use std::rc::Rc;

use super::{Lowering, Scope, ScopeId, SymbolId, SymbolKind};
use crate::Result;
use crate::ast::*;

fn integer(value: i128, span: source::Span) -> Expr {
    Expr { kind: ExprKind::Integer(value, None), span }
}

/// The objects of a `data` statement, inside its implied loops too.
fn data_bases(objects: &[Expr]) -> Vec<Ident> {
    let bases = |object: &Expr| match &object.kind {
        ExprKind::ImpliedDo(inner, _) => data_bases(inner),
        _ => Vec::from_iter(object.base()),
    };
    objects.iter().flat_map(bases).collect()
}

impl Lowering {
    /// A scope for a unit, whose declarations are collected when they are first needed.
    pub(super) fn unit_in(
        &mut self,
        parent: Option<ScopeId>,
        unit: &Rc<Unit>,
        is_interface: bool,
    ) -> ScopeId {
        let is_imported = parent.is_some_and(|parent| self.scopes[parent].is_imported);
        self.scopes.alloc(Scope {
            parent,
            unit: Some(unit.clone()),
            head: Some(unit.clone()),
            is_imported,
            is_interface,
            ..Scope::default()
        })
    }

    /// Declares a procedure that has a body or an interface body.
    pub(super) fn declare_procedure(
        &mut self,
        unit: &Rc<Unit>,
        is_interface: bool,
    ) -> Result<ScopeId> {
        let scope = self.unit_in(Some(self.scope), unit, is_interface);
        let earlier =
            self.lookup(&unit.name.name).map(|symbol| (symbol, self.symbols[symbol].kind.clone()));
        let symbol = match earlier {
            Some((symbol, SymbolKind::Procedure(interface)))
                if !is_interface
                    && (unit.kind == UnitKind::Separate
                        || unit.facts.attributes.contains(Attributes::MODULE)) =>
            {
                if unit.kind == UnitKind::Separate {
                    self.scopes[scope].head = self.scopes[interface].unit.clone();
                }
                symbol
            }
            _ if unit.kind == UnitKind::Separate => {
                return Err(self
                    .error(unit.name.span, "no module declares an interface for this procedure"));
            }
            _ => {
                let symbol = self.own_symbol(&unit.name)?;
                let own = &mut self.symbols[symbol];
                own.kind = SymbolKind::Procedure(scope);
                own.facts.attributes |= unit.facts.attributes;
                own.facts.binding = unit.facts.binding.clone();
                symbol
            }
        };
        self.scopes[scope].symbol = Some(symbol);
        Ok(scope)
    }

    /// The current scope's own entity of this name, which may be new.
    fn own_symbol(&mut self, name: &Ident) -> Result<SymbolId> {
        let Some(&symbol) = self.scopes[self.scope].names.get(&name.name) else {
            return Ok(self.new_symbol(self.scope, name, SymbolKind::Entity));
        };
        if self.symbols[symbol].scope != self.scope
            || !matches!(self.symbols[symbol].kind, SymbolKind::Entity)
        {
            return Err(self
                .error(name.span, format!("`{}` already has a meaning in this scope", name.name)));
        }
        Ok(symbol)
    }

    /// Collects a unit's declarations, unless that is done. Faults are reported, and go no further.
    pub(super) fn collect(&mut self, scope: ScopeId) {
        let Scope { unit: Some(unit), head: Some(head), is_collected: false, symbol, .. } =
            &self.scopes[scope]
        else {
            return;
        };
        let (unit, head, symbol) = (unit.clone(), head.clone(), *symbol);
        self.scopes[scope].is_collected = true;
        self.in_prologue(scope, |this| {
            if let Some(symbol) = symbol {
                this.collect_head(&head, symbol);
                if unit.kind != UnitKind::Separate {
                    this.collect_other_entries(&unit);
                }
            }
            let inherited =
                if unit.kind == UnitKind::Separate { &head.body.declarations[..] } else { &[] };
            this.collect_declarations(
                &Vec::from_iter(inherited.iter().chain(&unit.body.declarations)),
                &unit.contained,
            );
        });
    }

    fn collect_head(&mut self, head: &Unit, procedure: SymbolId) {
        // An external procedure has no host to find its own name in.
        if self.scopes[self.scope].parent.is_none() {
            self.scopes[self.scope].names.insert(head.name.name.clone(), procedure);
        }
        for argument in &head.arguments {
            let dummy = self.new_symbol(self.scope, argument, SymbolKind::Entity);
            self.symbols[dummy].facts.attributes = Attributes::DUMMY;
        }
        if head.kind == UnitKind::Function {
            let result = self.new_symbol(
                self.scope,
                head.result.as_ref().unwrap_or(&head.name),
                SymbolKind::Entity,
            );
            self.symbols[result].facts = Facts {
                attributes: Attributes::RESULT,
                ty: head.facts.ty.clone(),
                ..Facts::default()
            };
        }
    }

    pub(super) fn collect_declarations(
        &mut self,
        declarations: &[&Declaration],
        contained: &[Rc<Unit>],
    ) {
        let mut types = Vec::new();
        for declaration in declarations {
            let _ = match declaration {
                Declaration::Type(definition) => self
                    .own_symbol(&definition.name)
                    .map(|symbol| types.push(self.declare_derived(symbol, definition))),
                Declaration::Use(statement) => self.use_module(statement, declarations),
                _ => self.collect_declaration(declaration),
            };
        }
        for unit in contained {
            let scope = self.declare_procedure(unit, false);
            self.scopes[self.scope].contained.extend(scope);
            for (head, _) in unit.entries() {
                let Ok(scope) = self.declare_procedure(head, false) else { continue };
                self.scopes[scope].unit = Some(unit.clone());
                self.scopes[self.scope].contained.push(scope);
            }
        }
        for declaration in declarations {
            let _ = self.collect_references(declaration);
        }
        for derived in types {
            let _ = self.complete_derived(derived);
        }
        for declaration in declarations {
            if let Declaration::Directive(line) = declaration {
                let _ = self.directive_declaration(line);
            }
        }
    }

    fn collect_declaration(&mut self, declaration: &Declaration) -> Result<()> {
        let scope = self.scope;
        match declaration {
            Declaration::Implicit(None) => self.scopes[scope].has_implicit_none = true,
            Declaration::Implicit(Some(rules)) => {
                for (ty, ranges) in rules {
                    let letters = ranges.iter().flat_map(|&(first, last)| first..=last);
                    self.scopes[scope].implicit.extend(letters.map(|letter| (letter, ty.clone())));
                }
            }
            Declaration::Entities(entities) => {
                entities.iter().for_each(|(name, facts)| _ = self.add_facts(name, facts))
            }
            Declaration::Default(attributes) => self.scopes[scope].defaults |= *attributes,
            Declaration::Interface(interface) => {
                for body in &interface.bodies {
                    self.declare_procedure(body, true)?;
                }
            }
            Declaration::Enum(enumerators) => self.collect_enumerators(enumerators)?,
            Declaration::Common(block, members) => {
                let members: Vec<_> =
                    members.iter().map(|member| self.own_symbol(member)).collect::<Result<_>>()?;
                self.scopes[scope].commons.entry(block.name.clone()).or_default().extend(members);
            }
            Declaration::Equivalence(objects) => {
                self.scopes[scope].equivalences.push(objects.clone())
            }
            Declaration::Namelist(group, members) => match self.scopes[scope]
                .names
                .get(&group.name)
                .map(|&symbol| &mut self.symbols[symbol].kind)
            {
                Some(SymbolKind::Namelist(earlier)) => earlier.extend(members.iter().cloned()),
                _ => {
                    let symbol = self.own_symbol(group)?;
                    self.symbols[symbol].kind = SymbolKind::Namelist(members.clone());
                }
            },
            Declaration::Type(_)
            | Declaration::Data(..)
            | Declaration::Use(_)
            | Declaration::Entry(..)
            | Declaration::Format(..)
            | Declaration::Directive(_) => {}
        }
        Ok(())
    }

    /// What may name something that is declared later.
    fn collect_references(&mut self, declaration: &Declaration) -> Result<()> {
        match declaration {
            Declaration::Interface(Interface { generic: Some(generic), bodies, procedures }) => {
                for name in bodies.iter().map(|body| &body.name).chain(procedures) {
                    let specific = self.procedure_named(name)?;
                    self.scopes[self.scope]
                        .generics
                        .entry(generic.name.clone())
                        .or_default()
                        .push(specific);
                }
            }
            Declaration::Data(objects, _) => {
                for name in data_bases(objects) {
                    let symbol = self.own_symbol(&name)?;
                    self.symbols[symbol].facts.attributes |= Attributes::SAVE;
                }
            }
            // A variable that only an access statement declares.
            Declaration::Entities(entities) if !self.scopes[self.scope].has_implicit_none => {
                for (name, _) in entities {
                    if !name.name.contains(['(', '/'])
                        && self.lookup(&name.name).is_none()
                        && self.specifics(&name.name).is_empty()
                    {
                        self.entity(name);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn procedure_named(&mut self, name: &Ident) -> Result<SymbolId> {
        let symbol = self.lookup(&name.name).filter(|&symbol| self.symbols[symbol].is_procedure());
        symbol.ok_or_else(|| self.error(name.span, format!("`{}` is not a procedure", name.name)))
    }

    fn collect_enumerators(&mut self, enumerators: &[(Ident, Option<Expr>)]) -> Result<()> {
        let mut next = None;
        for (name, value) in enumerators {
            let span = name.span;
            let ty = Some(TypeSpec {
                base: BaseType::Integer,
                kind: Some(integer(4, span)),
                length: None,
                span,
            });
            let initializer = value.clone().or(next).or(Some(integer(0, span)));
            self.add_facts(
                name,
                &Facts { attributes: Attributes::PARAMETER, ty, initializer, ..Facts::default() },
            )?;
            next = Some(Expr {
                kind: ExprKind::Binary("+".into(), Box::new([name.into(), integer(1, span)])),
                span,
            });
        }
        Ok(())
    }

    pub(super) fn set_access(&mut self, name: &Name, attributes: Attributes) {
        if attributes.intersects(Attributes::PUBLIC | Attributes::PRIVATE) {
            self.scopes[self.scope]
                .is_public
                .insert(name.clone(), attributes.contains(Attributes::PUBLIC));
        }
    }

    pub(super) fn add_facts(&mut self, name: &Ident, facts: &Facts) -> Result<()> {
        self.set_access(&name.name, facts.attributes);
        let is_only_attributes =
            facts.ty.is_none() && facts.dimensions.is_none() && facts.initializer.is_none();
        if is_only_attributes
            && (facts.attributes - Attributes::PUBLIC - Attributes::PRIVATE).is_empty()
            && facts.attributes != Attributes::empty()
        {
            return Ok(());
        }
        let known = self.scopes[self.scope].names.get(&name.name).copied();
        let symbol = match known.filter(|_| is_only_attributes).or_else(|| {
            self.lookup(&name.name)
                .filter(|_| facts.attributes == Attributes::VOLATILE && is_only_attributes)
        }) {
            Some(symbol) => symbol,
            None => self.own_symbol(name)?,
        };
        let own = &mut self.symbols[symbol].facts;
        if own.ty.is_some() && facts.ty.is_some()
            || own.dimensions.is_some() && facts.dimensions.is_some()
        {
            return Err(self.error(name.span, format!("`{}` is declared twice", name.name)));
        }
        let Facts { attributes, ty, dimensions, initializer, interface, pass, binding } =
            facts.clone();
        *own = Facts {
            attributes: own.attributes | attributes,
            ty: own.ty.take().or(ty),
            dimensions: own.dimensions.take().or(dimensions),
            initializer: own.initializer.take().or(initializer),
            interface: own.interface.take().or(interface),
            pass,
            binding: own.binding.take().or(binding),
        };
        Ok(())
    }

    /// Takes the statement functions from the start of a unit's statements, and returns the rest.
    pub(super) fn collect_formulas<'s>(&mut self, mut stmts: &'s [Stmt]) -> &'s [Stmt] {
        while let [
            Stmt {
                kind: StmtKind::Assign(Expr { kind: ExprKind::Apply(callee, arguments), .. }, value),
                ..
            },
            rest @ ..,
        ] = stmts
            && let Some(name) = callee.as_name().and(callee.base())
            && let Some(dummies) = arguments
                .iter()
                .map(|argument| argument.value.as_name().and(argument.value.base()))
                .collect()
            && self.lookup(&name.name).is_none_or(|symbol| {
                let symbol = &self.symbols[symbol];
                symbol.scope == self.scope
                    && symbol.facts.dimensions.is_none()
                    && symbol.facts.attributes.is_empty()
                    && !symbol.is_procedure()
            })
        {
            let symbol = self.entity(&name);
            self.symbols[symbol].kind = SymbolKind::Formula(Rc::new((dummies, value.clone())));
            stmts = rest;
        }
        stmts
    }
}
