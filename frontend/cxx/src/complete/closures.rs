//! A lambda that a kernel takes from outside. Its captures reach the device as the variables
//! themselves would: numbers by value, and pointers translated. So the kernel gets each capture
//! apart, and puts the closure together where it is used. The optimiser takes that apart again.
//!
//! ```text
//! #compute { @call(&body, i) }  =>  bind body.a at &body.a;  bind body.sum at body.sum
//!                                   #compute map(body.sum) {
//!                                     @call(&{ a = body.a, sum = &body.sum }, i) }
//! ```
//!
//! A `mutable` lambda keeps its state between calls, so it is mapped, and its captures attached.
//! If it is `firstprivate`, that is done to a copy of it.

use directives::{Leaf, Role};
use hir::visit::VisitorMut;
use hir::*;

use super::Classes;
use super::members::{add_map, list, pointee, spelling};
use crate::tree::{DeclId, TypeId};
use crate::types::Field;
use crate::unit::{Result, Unit};
use crate::usage::Use;

/// How a kernel makes a value again.
enum Making {
    /// From a variable of its own.
    Copy(VarId),
    AddressOf(VarId),
    /// The address of a new variable of this type.
    AddressOfNew(Type, Box<Making>),
    Fields(Vec<(u32, Making)>),
}

struct Splitter<'a, 'u, 's> {
    unit: &'a mut Unit<'u, 's>,
    classes: &'a Classes,
    module: &'a mut Module,
    compute: &'a mut Construct,
    /// Binds the variables, before the construct.
    before: Block,
}

/// Returns what must come before the construct.
pub fn split(
    unit: &mut Unit,
    classes: &Classes,
    module: &mut Module,
    compute: &mut Construct,
    body: &mut Block,
) -> Result<Block> {
    let free = uses::free_variables(module, body);
    let mut splitter = Splitter { unit, classes, module, compute, before: Block::new() };
    for variable in free.into_keys() {
        let place = splitter.module.place(variable);
        match splitter.closure(&place.ty)? {
            Some(_) if lists(splitter.compute, Role::Private, variable) => {}
            Some((_, true)) => {
                if splitter.take_first_private(variable) {
                    splitter.copy(variable, body);
                }
                splitter.attach(&place)
            }
            Some((_, false)) => {
                splitter.take_first_private(variable);
                let making = splitter.making(place.clone(), &spelling(splitter.module, &place))?;
                Rewriter { module: splitter.module, variable, making }.block(body);
            }
            None => {}
        }
    }
    Ok(splitter.before)
}

fn is_listing(kind: &ClauseKind, role: Role, variable: VarId) -> bool {
    matches!(kind, ClauseKind::Listed(it, item) if *it == role && item.place.as_variable() == Some(variable))
}

fn lists(construct: &Construct, role: Role, variable: VarId) -> bool {
    construct.kinds().any(|kind| is_listing(kind, role, variable))
}

impl Splitter<'_, '_, '_> {
    fn take_first_private(&mut self, variable: VarId) -> bool {
        let is_it =
            |kind: &ClauseKind| is_listing(kind, Role::FirstPrivate, variable).then_some(());
        !self.compute.take(is_it).is_empty()
    }

    /// The host's copy is what gets mapped. Each of OpenACC's gangs then copies that.
    fn copy(&mut self, variable: VarId, body: &mut Block) {
        let copy = self.module.define(&mut self.before, self.module.load(variable));
        self.before.push(Stmt::bind(variable, self.module.address(copy)));
        if let [Stmt { kind: StmtKind::Construct(teams, _), .. }] = &mut body[..]
            && teams.leaf == Leaf::Teams
            && teams.standard == directives::Standard::OpenAcc
        {
            list(self.module, teams, Role::FirstPrivate, variable);
        }
    }

    fn class(&self, ty: &Type) -> Option<TypeId> {
        let Type::Record(record) = ty else { return None };
        self.classes
            .get(record)
            .copied()
            .filter(|class| self.unit.types.records.contains_key(class))
    }

    /// Its class, and whether it is `mutable`.
    fn closure(&mut self, ty: &Type) -> Result<Option<(TypeId, bool)>> {
        match self.class(ty).filter(|&class| self.unit.clang.ty(class).is_closure) {
            Some(class) => Ok(Some((class, self.unit.clang.layout(class)?.is_mutable))),
            None => Ok(None),
        }
    }

    fn attach(&mut self, closure: &Place) {
        let Some(class) = self.class(&closure.ty) else { return };
        for (position, field) in (0..).zip(self.unit.types.records[&class].clone()) {
            let place = self.module.field(closure.clone(), position);
            if let (Field::Member(field, _), true) = (field, place.ty.is_pointer()) {
                let ty = self.unit.clang.ty(self.unit.clang.decl(field).ty);
                let item = pointee(self.module, place, ty.is_reference().into(), self.compute.span);
                add_map(self.compute, item, self.unit.clang.ty(ty.element).is_const);
            }
        }
        if let Some(variable) = closure.as_variable() {
            add_map(
                self.compute,
                constructs::whole_item(self.module, variable, self.compute.span),
                false,
            );
        }
    }

    fn bind(&mut self, place: Place, name: &str, is_constant: bool) -> VarId {
        let variable =
            Variable { is_constant, ..Variable::local(name, place.ty.clone(), self.compute.span) };
        let variable = self.module.variables.alloc(variable);
        self.before.push(Stmt::bind(variable, place.address()));
        variable
    }

    fn making(&mut self, place: Place, name: &str) -> Result<Making> {
        let class = self.class(&place.ty).filter(|&class| !self.unit.clang.ty(class).is_union);
        let (Some(class), Type::Record(record)) = (class, &place.ty) else {
            return Ok(Making::Copy(self.bind(place, name, true)));
        };
        let (fields, mut parts) = (self.unit.types.records[&class].clone(), Vec::new());
        let is_empty = fields == [Field::Padding] && self.module[*record].size == 1;
        for (position, field) in (0..).zip(fields).filter(|_| !is_empty) {
            let inner = self.module.field(place.clone(), position);
            let name = format!("{name}.{}", self.module[*record].fields[position as usize].name);
            parts.push((
                position,
                match field {
                    Field::Member(field, _) if self.is_reference(class, field)? => {
                        self.referent(class, field, inner, &name)?
                    }
                    _ => self.making(inner, &name)?,
                },
            ));
        }
        Ok(Making::Fields(parts))
    }

    /// A captured `this` counts as a reference to its object.
    fn is_reference(&mut self, class: TypeId, field: DeclId) -> Result<bool> {
        let ty = self.unit.clang.ty(self.unit.clang.decl(field).ty);
        let is_this = self
            .unit
            .clang
            .layout(class)?
            .captures
            .iter()
            .any(|it| it.field == field && it.is_this);
        Ok((ty.is_reference() || is_this && ty.is_scalar())
            && self.unit.clang.ty(ty.element).size.is_some())
    }

    fn referent(
        &mut self,
        class: TypeId,
        field: DeclId,
        pointer: Place,
        name: &str,
    ) -> Result<Making> {
        let referred =
            self.unit.clang.ty(self.unit.clang.ty(self.unit.clang.decl(field).ty).element);
        let object = pointer.load().deref();
        let is_read =
            referred.is_const && !referred.has_mutable_part || self.is_only_read(class, field)?;
        let is_inner_closure = matches!(self.closure(&object.ty)?, Some((_, false)));
        if is_inner_closure || object.ty.is_pointer() || is_read && !object.ty.is_aggregate() {
            return Ok(Making::AddressOfNew(
                object.ty.clone(),
                Box::new(self.making(object, name)?),
            ));
        }
        let variable = self.bind(object, name, is_read);
        add_map(
            self.compute,
            constructs::whole_item(self.module, variable, self.compute.span),
            is_read,
        );
        Ok(Making::AddressOf(variable))
    }

    fn is_only_read(&mut self, class: TypeId, field: DeclId) -> Result<bool> {
        let layout = self.unit.clang.layout(class)?;
        let Some(variable) =
            layout.captures.iter().find(|it| it.field == field).and_then(|it| it.variable)
        else {
            return Ok(false);
        };
        let bodies = layout
            .operators
            .iter()
            .map(|&it| self.unit.clang.body(it).map(|body| body.root.clone()));
        let bodies = bodies.collect::<std::result::Result<Vec<_>, _>>()?;
        let uses = self.unit.usage.of(self.unit.clang, &bodies, Use::Read)?;
        Ok(uses.get(&variable).is_none_or(|&used| used == Use::Read))
    }
}

struct Rewriter<'a> {
    module: &'a mut Module,
    variable: VarId,
    making: Making,
}

fn make(module: &mut Module, making: &Making, place: Place, block: &mut Block) {
    let value = match making {
        Making::Copy(variable) => module.load(*variable),
        Making::AddressOf(variable) => module.address(*variable),
        Making::AddressOfNew(ty, inner) => {
            let new = module.declare(block, ty.clone());
            make(module, inner, module.place(new), block);
            module.address(new)
        }
        Making::Fields(parts) => {
            for (position, part) in parts {
                make(module, part, module.field(place.clone(), *position), block);
            }
            return;
        }
    };
    block.push(place.assign(value));
}

impl VisitorMut for Rewriter<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        match &mut stmt.kind {
            // A clause that names the closure has lost its subject.
            StmtKind::Construct(inner, body) => {
                let names_it = |item: &Item| item.place.as_variable() == Some(self.variable);
                inner.clauses.retain(|clause| !clause.kind.item().is_some_and(names_it));
                self.block(body);
            }
            _ => self.walk_stmt(stmt),
        }
    }

    fn place(&mut self, place: &mut Place) {
        if place.as_variable() != Some(self.variable) {
            return self.walk_place(place);
        }
        let mut block = Block::new();
        let new = self.module.declare(&mut block, place.ty.clone());
        make(self.module, &self.making, self.module.place(new), &mut block);
        *place = self.module.address(new).after(block).deref();
    }
}
