//! Common blocks and equivalence. Each member is a variable of its own type, bound to an offset in
//! storage that is only bytes.

use hir::{Access, Expr, Linkage, Place, Stmt, VarId};

use super::array::packed_strides;
use super::storage::Home;
use super::storage::Layout;
use super::{Lowering, ScopeId, SymbolId, Value};
use crate::Result;
use crate::ast::{self, ExprKind, Name};

/// Symbols that share storage, each with its offset from a common origin.
type Group = Vec<(SymbolId, i64)>;

impl Lowering {
    /// The storage of a common block that the current scope sees, and its members.
    pub fn common_block(&mut self, name: &str) -> Option<Result<(VarId, Vec<SymbolId>)>> {
        let mut visible = self
            .outwards(self.scope)
            .flat_map(|scope| [scope].into_iter().chain(self.scopes[scope].uses.iter().copied()));
        let scope = visible.find(|&scope| self.scopes[scope].commons.contains_key(name))?;
        drop(visible);
        let members = self.scopes[scope].commons[name].clone();
        Some(self.overlay_scope(scope).and_then(|()| {
            Ok((self.commons.get(name).copied().ok_or_else(|| self.aftermath())?, members))
        }))
    }

    /// The static storage in which a variable lies, if it shares that with others.
    pub fn static_storage(&self, variable: VarId) -> Option<VarId> {
        self.overlays.get(&variable).map(|&(storage, _)| storage)
    }

    /// Places the members of a scope's common blocks and equivalences, unless that is done.
    pub(super) fn overlay_scope(&mut self, scope: ScopeId) -> Result<()> {
        if std::mem::replace(&mut self.scopes[scope].is_overlaid, true) {
            return Ok(());
        }
        self.in_prologue(scope, |this| {
            let commons = this.scopes[scope].commons.clone();
            let mut groups: Vec<Group> =
                commons.values().map(|members| this.in_sequence(members)).collect::<Result<_>>()?;
            for objects in this.scopes[scope].equivalences.clone() {
                this.equate(&objects, &mut groups)?;
            }
            let mut names = commons.keys();
            groups.into_iter().try_for_each(|group| this.store_group(&group, names.next()))
        })
    }

    fn fixed_size(&mut self, id: SymbolId) -> Result<(u64, u32)> {
        let (layout, span) = (self.layout(id)?, self.symbols[id].name.span);
        let size = self
            .module
            .size_of(&layout.stored)
            .filter(|_| !self.symbols[id].has(ast::Attributes::DUMMY | ast::Attributes::PARAMETER));
        Ok((
            size.ok_or_else(|| self.error(span, "this cannot share its storage"))?,
            self.module.align_of(&layout.stored),
        ))
    }

    fn in_sequence(&mut self, members: &[SymbolId]) -> Result<Group> {
        let mut end = 0_u64;
        let place = |&member: &SymbolId| {
            let (size, align) = self.fixed_size(member)?;
            end = end.next_multiple_of(align.into()) + size;
            Ok((member, (end - size) as i64))
        };
        members.iter().map(place).collect()
    }

    /// Merges the groups of objects that begin at one address. The first of those groups stays.
    fn equate(&mut self, objects: &[ast::Expr], groups: &mut Vec<Group>) -> Result<()> {
        let mut anchors = Vec::new();
        for object in objects {
            let (symbol, offset) = self.offset_in_variable(object)?;
            let found = groups.iter().enumerate().find_map(|(index, group)| {
                Some((index, group.iter().find(|(member, _)| *member == symbol)?.1))
            });
            let (index, start) = found.unwrap_or_else(|| {
                groups.push(vec![(symbol, 0)]);
                (groups.len() - 1, 0)
            });
            anchors.push((index, start + offset));
        }
        anchors.sort_unstable();
        anchors.dedup_by_key(|(index, _)| *index);
        for &(index, anchor) in anchors.iter().skip(1) {
            let moved = std::mem::take(&mut groups[index])
                .into_iter()
                .map(|(member, start)| (member, start - anchor + anchors[0].1));
            groups[anchors[0].0].extend(moved);
        }
        Ok(())
    }

    fn offset_in_variable(&mut self, object: &ast::Expr) -> Result<(SymbolId, i64)> {
        let ExprKind::Apply(base, subscripts) = &object.kind else {
            let name = object.as_name().and(object.base()).ok_or_else(|| {
                self.error(object.span, "expected a variable, an element or a substring")
            })?;
            return Ok((self.entity(&name), 0));
        };
        let (symbol, mut offset) = self.offset_in_variable(base)?;
        let layout = self.layout(symbol)?;
        let bytes = layout
            .length
            .clone()
            .unwrap_or_else(|| self.module.size(&self.lowered(layout.ty, None)));
        let mut dimensions = std::iter::zip(&layout.lowers, packed_strides(bytes, &layout.shape));
        for subscript in subscripts {
            let step = match (&subscript.value.kind, dimensions.next()) {
                (ExprKind::Range(range), _) => range[0]
                    .as_ref()
                    .map_or(Ok(Expr::i64(0)), |first| self.integer(first).map(|first| first - 1))?,
                (_, Some((lower, stride))) => {
                    (self.integer(&subscript.value)? - lower.clone()) * stride
                }
                _ => return Err(self.error(subscript.value.span, "there are too many subscripts")),
            };
            offset += step
                .as_int()
                .ok_or_else(|| self.error(subscript.value.span, "this must be a constant"))?
                as i32 as i64;
        }
        Ok((symbol, offset))
    }

    fn store_group(&mut self, group: &Group, common: Option<&Name>) -> Result<()> {
        let Some(&(first, origin)) = group.iter().min_by_key(|(_, start)| *start) else {
            return Ok(());
        };
        let (mut size, mut homes) = (0, Vec::new());
        for &(member, start) in group {
            size = size.max(self.fixed_size(member)?.0 + (start - origin) as u64);
            homes.push(self.layout(member).map(|layout| self.home(member, &layout))?);
        }
        let is_large = homes.contains(&Home::StaticIfFree);
        let is_static = homes.contains(&Home::Static) || is_large && self.has_entries(self.scope);
        let (ty, name) = (hir::Type::U8.array(size), self.symbols[first].name.clone());
        let global = |symbol| hir::Global {
            symbol,
            initializer: Some(Vec::new()),
            ..hir::Global::default()
        };
        let storage = match common {
            Some(_) if origin < 0 => {
                return Err(self.error(name.span, "this would begin before its common block"));
            }
            Some(block) => {
                let bound = self.scopes[self.scope].names.get(&*format!("/{block}/")).copied();
                let bound = bound.map(|bound| self.binding_name(bound)).transpose()?.flatten();
                let symbol = bound.unwrap_or_else(|| {
                    if block.is_empty() { "__BLNK__".into() } else { self.external_name(block) }
                });
                *self.commons.entry(block.clone()).or_insert_with(|| {
                    self.module
                        .global(ty.clone(), global(hir::Symbol::new(symbol, Linkage::Common)))
                })
            }
            None if self.scopes[self.scope].is_module() => {
                let symbol = self.module_symbol(self.scope, &format!("{}.shared", name.name));
                self.module.global(ty.clone(), global(hir::Symbol::new(symbol, Linkage::Common)))
            }
            None if is_static => {
                *self.saved.entry(self.declaration_id(first)).or_insert_with(|| {
                    let global = hir::Global { is_local: true, ..global(hir::Symbol::default()) };
                    self.module.global(ty.clone(), global)
                })
            }
            None if is_large => {
                let (storage, address) =
                    (self.module.temporary(ty.clone()), self.static_or_heap(&ty));
                self.emit(hir::Stmt::bind(storage, address));
                storage
            }
            None => self.module.declare(&mut self.out, ty.clone()),
        };
        if self.module.size_of(&self.module[storage].ty) < Some(size) {
            self.module[storage].ty = ty;
        }
        self.module[storage].align = Some(16);
        self.module[storage].span = name.span;
        // A device has none of the program's own variables, unless a directive says so.
        self.module[storage].global.iter_mut().for_each(|global| global.is_artificial = false);
        group.iter().for_each(|&(member, start)| {
            self.symbols[member].overlay = Some((storage, (start - origin) as u64))
        });
        Ok(())
    }

    /// A common block grows with each longer declaration, so its length is left open here.
    pub(super) fn overlay_address(&self, storage: VarId, offset: u64) -> Expr {
        let mut place = self.module.place(storage);
        if self.module[storage].global.is_some() {
            place.ty = hir::Type::Array(hir::Type::U8.into(), hir::Length::Unknown);
        }
        place.address().offset_bytes(Expr::i64(offset as i64))
    }

    pub(super) fn overlaid(
        &mut self,
        id: SymbolId,
        storage: VarId,
        offset: u64,
        layout: &Layout,
    ) -> Result<Value> {
        let (variable, address) = (
            self.symbols[id].variable.ok_or_else(|| self.aftermath())?,
            self.overlay_address(storage, offset),
        );
        let mut value = self.variable_value(variable, layout);
        match self.module[storage].global.as_ref().map(|global| global.extent) {
            None => self.emit(Stmt::bind(variable, address)),
            Some(hir::Extent::Program) => _ = self.overlays.insert(variable, (storage, offset)),
            // Each thread must find its own copy, wherever the name is used.
            Some(_) => {
                let own = self.object(address.deref_as(layout.stored.clone()), layout);
                value = Value { reads: value.reads, ..own };
            }
        }
        if self.symbols[id].facts.initializer.is_some() && !self.scopes[self.scope].is_imported {
            self.initialize_static(id, storage, offset, layout)?;
        }
        if self.scopes[self.scope]
            .equivalences
            .iter()
            .flatten()
            .any(|object| object.mentions(&self.symbols[id].name.name))
        {
            value.reads[0].is_pointer = true;
            self.module[variable].is_exclusive = false;
        }
        value.reads[0].is_target |= !self.scopes[self.scope].equivalences.is_empty();
        let untyped = |place: &mut Place| place.access -= Access::TYPED;
        Ok(value.with(|object| {
            [&mut object.first].into_iter().chain(&mut object.whole).for_each(untyped)
        }))
    }
}
