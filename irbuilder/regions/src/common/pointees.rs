//! Mappers for what pointer members lead to, in a region that no directive asks for.
//!
//! No clause says which targets such a region needs. So each pointer member that its code names is
//! followed, in every record that its variables reach. A mapper hands the records that it finds
//! behind a descriptor back to the runtime, which visits each once: a list may be long, or a ring.

use abi::map::MapFlags;
use hir::visit::{Visitor, with_stack};
use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use crate::common::context::Context;
use crate::common::mappers::{Frame, MOTION};

/// A record's field, by its position.
type Member = (RecordId, u32);

#[derive(Default)]
pub struct Pointees {
    /// The pointer members to follow, and which way their targets move.
    followed: FxHashMap<Member, MapFlags>,
    mappers: FxHashMap<Type, FunctionId>,
}

/// The record that a value of this type is, holds or describes.
fn record_in(ty: &Type) -> Option<RecordId> {
    match ty.innermost() {
        Type::Record(record) => Some(*record),
        Type::Descriptor(descriptor) => record_in(&descriptor.element),
        _ => None,
    }
}

/// The tables and records of the types that a polymorphic descriptor may have, as far as this file knows.
fn dynamic_types(module: &Module, ty: &Type) -> Vec<(VarId, RecordId)> {
    let parent = |&record: &RecordId| match module[record].fields.first()?.ty {
        Type::Record(parent) => Some(parent),
        _ => None,
    };
    let extends = |&(_, record): &(VarId, RecordId)| {
        let mut ancestors = std::iter::successors(Some(record), parent);
        record_in(ty).is_none_or(|declared| ancestors.any(|it| it == declared))
    };
    let is_polymorphic = matches!(ty, Type::Descriptor(it) if it.is_polymorphic);
    let tables = module.type_tables.iter().filter(|_| is_polymorphic);
    tables.filter_map(|it| Some((it.variable, it.record?))).filter(extends).collect()
}

fn records_in(module: &Module, ty: &Type) -> impl Iterator<Item = RecordId> {
    dynamic_types(module, ty).into_iter().map(|(_, record)| record).chain(record_in(ty))
}

fn is_pointer(ty: &Type) -> bool {
    matches!(ty, Type::Descriptor(it) if !it.owns_data)
}

/// The pointer members of the records that `ty` reaches, by way of those that `follows` accepts.
fn pointers_in(module: &Module, ty: &Type, follows: impl Fn(Member) -> bool) -> Vec<Member> {
    let mut pending = Vec::from_iter(records_in(module, ty));
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(record) = pending.pop() {
        if !seen.insert(record) {
            continue;
        }
        for (position, field) in (0..).zip(&module[record].fields) {
            if !is_pointer(&field.ty) || follows((record, position)) {
                found.extend(is_pointer(&field.ty).then_some((record, position)));
                pending.extend(records_in(module, &field.ty));
            }
        }
    }
    found
}

/// What some code, and the functions that it calls, do with pointer members.
struct Survey<'m> {
    module: &'m Module,
    pointees: Pointees,
    callees: FxHashSet<FunctionId>,
    /// The types of the objects whose addresses are taken.
    exposed: FxHashSet<Type>,
    /// What code in other files may do with their targets.
    foreign: MapFlags,
}

impl Survey<'_> {
    fn access(&mut self, place: &Place, motion: MapFlags) {
        with_stack(|| match &place.kind {
            PlaceKind::Field(base, position) => {
                if let (&Type::Record(record), true) = (&base.ty, is_pointer(&place.ty)) {
                    *self.pointees.followed.entry((record, *position)).or_default() |= motion;
                }
                self.access(base, motion);
            }
            PlaceKind::Index(base, index) => {
                self.access(base, motion);
                self.expr(index);
            }
            PlaceKind::Element(base, indices) => {
                self.access(base, motion);
                self.exprs(indices);
            }
            PlaceKind::Described(base, DescriptorWord::Data) => self.place(base),
            PlaceKind::Described(base, _) => self.access(base, MapFlags::TO),
            PlaceKind::Deref(pointer) => self.expr(pointer),
            PlaceKind::Var(_) => {}
        });
    }
}

impl Visitor for Survey<'_> {
    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Load(place) if !place.ty.is_aggregate() => {
                return self.access(place, MapFlags::TO);
            }
            ExprKind::Call(call) => {
                let callee = call.direct_callee().map(|it| &self.module[it]);
                let is_known = |it: &Function| {
                    it.body.is_some() || it.attributes.contains(Attributes::LIBRARY)
                };
                // A pure function changes nothing that its arguments lead to.
                if !callee.is_some_and(is_known) {
                    self.foreign |= if expr.ty == Type::Void { MOTION } else { MapFlags::TO };
                }
            }
            ExprKind::Function(callee) if self.callees.insert(*callee) => {
                self.block(self.module[*callee].body.as_deref().unwrap_or_default());
            }
            _ => {}
        }
        self.walk_expr(expr);
    }

    fn place(&mut self, place: &Place) {
        self.exposed.insert(place.ty.clone());
        self.access(place, MOTION);
    }
}

impl Pointees {
    /// Those that a region with this body may use.
    pub fn of(module: &Module, body: &[Stmt]) -> Pointees {
        let (pointees, callees, exposed, foreign) = Default::default();
        let mut survey = Survey { module, pointees, callees, exposed, foreign };
        survey.block(body);
        for ty in survey.exposed.iter().filter(|_| !survey.foreign.is_empty()) {
            for member in pointers_in(module, ty, |_| true) {
                *survey.pointees.followed.entry(member).or_default() |= survey.foreign;
            }
        }
        survey.pointees
    }

    /// The launch's entry for what a variable leads to, if that may be anything.
    pub fn entry(&mut self, cx: &mut Context, variable: VarId, span: Span) -> Option<MapEntry> {
        let Variable { name: text, ty, .. } = cx.module[variable].clone();
        let mapper = Some(self.mapper(cx, ty.innermost())?);
        let (address, size) = (cx.module.address(variable), cx.module.size(&ty));
        let (base, begin, flags) = (address.clone(), address, MOTION | MapFlags::IMPLICIT);
        Some(MapEntry { base, begin, size, flags, mapper, returned: None, text, span })
    }

    /// The mapper that lends a device a global and all that it leads to, for reading.
    pub fn loan(cx: &mut Context, variable: VarId) -> FunctionId {
        let Variable { name, ty, span, .. } = cx.module[variable].clone();
        let followed = pointers_in(cx.module, &ty, |_| true).into_iter();
        let followed = followed.map(|member| (member, MapFlags::TO)).collect();
        let mut pointees = Pointees { followed, ..Pointees::default() };
        let frame = Frame::new(cx.module, &name, span);
        let plan = mapping::plan_loan(cx.module, cx.diagnostics, variable);
        let mut body = frame.add_all(cx, plan);
        let whole = cx.module.place(variable);
        body.extend(pointees.descend(cx, &frame, whole));
        cx.module[frame.function].body = Some(body);
        frame.function
    }

    fn leads_anywhere(&self, module: &Module, ty: &Type) -> bool {
        !pointers_in(module, ty, |member| self.followed.contains_key(&member)).is_empty()
    }

    /// For any number of objects that lie side by side.
    fn mapper(&mut self, cx: &mut Context, ty: &Type) -> Option<FunctionId> {
        if self.mappers.contains_key(ty) || !self.leads_anywhere(cx.module, ty) {
            return self.mappers.get(ty).copied();
        }
        let frame = Frame::new(cx.module, "pointees", Span::NONE);
        self.mappers.insert(ty.clone(), frame.function);
        let (object, mut body) = (cx.module.temporary(ty.clone()), Block::new());
        let index = cx.module.declare(&mut body, Type::I64);
        let (begin, size) = (cx.module.load(frame.begin), cx.module.size(ty));
        // An optional argument may be absent.
        let count = begin
            .clone()
            .is_zero()
            .select(Expr::i64(0), cx.module.load(frame.bytes) / size.clone());
        let mut each = vec![Stmt::bind(object, begin.offset_bytes(cx.module.load(index) * size))];
        let whole = cx.module.place(object);
        each.extend(with_stack(|| self.descend(cx, &frame, whole)));
        body.push(Stmt::count(index, Expr::i64(0), count, each));
        cx.module[frame.function].body = Some(body);
        Some(frame.function)
    }

    fn descend(&mut self, cx: &mut Context, frame: &Frame, place: Place) -> Block {
        let mut block = Block::new();
        match place.ty.clone() {
            ty if !self.leads_anywhere(cx.module, &ty) => {}
            Type::Record(record) => {
                for position in 0..cx.module[record].fields.len() as u32 {
                    let member = cx.module.field(place.clone(), position);
                    if let Some(&motion) = self.followed.get(&(record, position)) {
                        let plan =
                            mapping::plan_pointee(cx.module, cx.diagnostics, &member, motion);
                        block.push(Stmt::block(frame.add_all(cx, plan)));
                    } else if is_pointer(&member.ty) {
                        continue;
                    }
                    block.extend(self.descend(cx, frame, member));
                }
            }
            Type::Descriptor(descriptor) => {
                let word = |word| mapping::described(&place, word);
                let (data, element) = (word(DescriptorWord::Data), descriptor.element.clone());
                let dimensions = 0..descriptor.rank;
                let counters = Vec::from_iter(
                    dimensions.clone().map(|_| cx.module.declare(&mut block, Type::I64)),
                );
                let steps = dimensions.clone().zip(&counters);
                let address = steps.fold(data.clone(), |address, (it, &counter)| {
                    address.offset_bytes(
                        cx.module.load(counter) * word(DescriptorWord::ByteStride(it)),
                    )
                });
                let mut nest = self.defer(cx, frame, address.clone(), &element);
                for (table, record) in dynamic_types(cx.module, &place.ty) {
                    let own = self.defer(cx, frame, address.clone(), &Type::Record(record));
                    let table = cx.module.address(table).convert(Type::byte_pointer());
                    let is_it = word(DescriptorWord::Table).equals(table);
                    nest.extend((!own.is_empty()).then(|| Stmt::when(is_it, own)));
                }
                for (dimension, counter) in dimensions.zip(counters) {
                    let extent = word(DescriptorWord::Extent(dimension));
                    nest = vec![Stmt::count(counter, Expr::i64(0), extent, nest)];
                }
                block.push(Stmt::when(!data.is_zero(), nest));
            }
            array => block = self.defer(cx, frame, place.address(), &array),
        }
        block
    }

    fn defer(&mut self, cx: &mut Context, frame: &Frame, address: Expr, ty: &Type) -> Block {
        let Some(mapper) = self.mapper(cx, ty.innermost()) else { return Block::new() };
        let module = &mut *cx.module;
        let (items, mapper) = (module.load(frame.handle), module.function_pointer(mapper));
        let arguments = [items, mapper, address, module.size(ty)];
        vec![module.call_runtime(rt::__ferry_defer_mapper, arguments).eval()]
    }
}
