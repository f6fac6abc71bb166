//! The `hir` types of objects, and the values that objects of a known layout are.

use hir::{Access, DescriptorWord, Expr, Place};

use super::context::{Body, Lowering, Value};
use super::object::{Dynamic, Object, element_place, packed_strides, table_word, word};
use crate::tree;
use crate::tree::{Attributes, Bounds, Derived, SymbolId, Type};

/// What a declaration says about an object's type and shape.
#[derive(Clone, Debug)]
pub struct Layout {
    pub ty: Type,
    pub is_polymorphic: bool,
    /// `None` for text whose length is in its descriptor.
    pub length: Option<Expr>,
    pub rank: usize,
    /// Empty where the bounds are in a descriptor.
    pub lowers: Vec<Expr>,
    pub shape: Vec<Expr>,
    /// Of the variable or the field.
    pub stored: hir::Type,
    pub attributes: Attributes,
}

impl Layout {
    pub fn is_described(&self) -> bool {
        matches!(self.stored, hir::Type::Descriptor(_))
    }

    /// The same entity, in a descriptor of this rank.
    pub fn described(&self, cx: &Lowering, rank: usize) -> Layout {
        let owns_data = self.attributes.contains(Attributes::ALLOCATABLE);
        let stored = descriptor_type(
            cx,
            self.ty,
            self.length.as_ref(),
            rank,
            owns_data,
            self.is_polymorphic,
        );
        Layout { rank, stored, lowers: Vec::new(), shape: Vec::new(), ..self.clone() }
    }

    /// Whether its size is known now.
    pub fn is_fixed(&self) -> bool {
        self.shape.iter().chain(&self.length).all(|size| size.as_int().is_some())
    }
}

fn array_of(element: hir::Type, extent: &Expr) -> hir::Type {
    let length = match (extent.as_int(), extent.as_variable()) {
        (Some(extent @ 0..), _) => hir::Length::Fixed(extent as u64),
        (_, Some(variable)) => hir::Length::Variable(variable),
        _ => hir::Length::Unknown,
    };
    hir::Type::Array(element.into(), length)
}

/// The object with this layout at a place.
pub fn object(cx: &Lowering, mut place: Place, layout: &Layout) -> Value {
    let Layout { ty, attributes, rank, .. } = *layout;
    let mut access = self::access(cx, ty);
    access.set(
        Access::VOLATILE,
        attributes.contains(Attributes::VOLATILE) || place.access.contains(Access::VOLATILE),
    );
    let mut value = Value {
        length: layout.length.clone(),
        shape: layout.shape.clone(),
        lowers: layout.lowers.clone(),
        ..Value::at(ty, place.clone())
    };
    let mut object = Object { is_variable: true, attributes, ..Object::at(place.clone()) };
    if !layout.is_described() {
        place.access = access;
        object.first = element_place(&place, &place, &[], &vec![Expr::i64(0); rank]);
        object.strides = packed_strides(element_bytes(cx, &value), &value.shape);
        object.whole = (rank > 0).then_some(place);
        return Value { body: Body::Object(object.into()), ..value };
    }
    let each = |which: fn(u8) -> DescriptorWord| {
        Vec::from_iter((0..rank as u8).map(|dimension| word(&place, which(dimension)).load()))
    };
    let bytes = word(&place, DescriptorWord::ElementBytes).load();
    object.first = Place {
        access,
        ..word(&place, DescriptorWord::Data).load().deref_as(lowered(
            cx,
            ty,
            layout.length.as_ref(),
        ))
    };
    object.is_contiguous =
        rank == 0 || attributes.intersects(Attributes::ALLOCATABLE | Attributes::CONTIGUOUS);
    object.strides = each(DescriptorWord::ByteStride);
    object.dynamic = layout
        .is_polymorphic
        .then(|| Dynamic { table: table_word(&place).load(), bytes: bytes.clone() });
    let is_any_type = ty == Type::Unlimited && !layout.is_polymorphic;
    value.length = value.length.or((ty.is_text() || is_any_type).then_some(bytes));
    object.header = is_any_type.then(|| table_word(&place).load().convert(hir::Type::I64));
    value.shape = each(DescriptorWord::Extent);
    if value.lowers.is_empty() {
        value.lowers = each(DescriptorWord::Lower);
    }
    if rank > 0 && object.is_contiguous && !layout.is_polymorphic {
        object.strides[0] = element_bytes(cx, &value);
    }
    object.whole = Some(place);
    Value { body: Body::Object(object.into()), ..value }
}

/// The object that the descriptor at an address stands for.
pub fn described_at(
    cx: &Lowering,
    address: Expr,
    ty: Type,
    rank: usize,
    is_polymorphic: bool,
) -> Value {
    let stored = descriptor_type(cx, ty, None, rank, false, is_polymorphic);
    let (place, lowers, shape, attributes) =
        (address.deref_as(stored.clone()), Vec::new(), Vec::new(), Attributes::empty());
    self::object(
        cx,
        place,
        &Layout { ty, is_polymorphic, length: None, rank, lowers, shape, stored, attributes },
    )
}

/// The `hir` type of one element. Text whose length is not a constant counts as a byte.
pub fn lowered(cx: &Lowering, ty: Type, length: Option<&Expr>) -> hir::Type {
    match (ty, length.and_then(Expr::as_int)) {
        (Type::Derived(derived), _) => hir::Type::Record(cx.records[derived.0 as usize]),
        (_, Some(length)) if ty.is_text() => hir::Type::U8.array(length as u64),
        _ => ty.scalar(),
    }
}

pub fn element_bytes(cx: &Lowering, value: &Value) -> Expr {
    let dynamic = value.dynamic().map(|dynamic| dynamic.bytes.clone());
    dynamic
        .or_else(|| value.length.clone())
        .unwrap_or_else(|| cx.module.size(&lowered(cx, value.ty, None)))
}

/// An array or scalar whose elements lie side by side from `address`.
pub fn packed_at(
    cx: &Lowering,
    address: Expr,
    ty: Type,
    length: Option<Expr>,
    shape: Vec<Expr>,
) -> Value {
    let first =
        Place { access: access(cx, ty), ..address.deref_as(lowered(cx, ty, length.as_ref())) };
    let value = Value { length, shape, ..Value::at(ty, first) };
    let strides = packed_strides(element_bytes(cx, &value), &value.shape);
    value.with(|object| object.strides = strides)
}

/// Numbers of different types never share storage, unless the program says so.
pub fn access(_cx: &Lowering, ty: Type) -> Access {
    if matches!(ty, Type::Integer(_) | Type::Real(_)) { Access::TYPED } else { Access::empty() }
}

pub fn descriptor_type(
    cx: &Lowering,
    ty: Type,
    length: Option<&Expr>,
    rank: usize,
    owns_data: bool,
    is_polymorphic: bool,
) -> hir::Type {
    let (element, rank) = (lowered(cx, ty, length), rank as u8);
    hir::Type::Descriptor(hir::Descriptor { element, rank, owns_data, is_polymorphic }.into())
}

/// A `Bool`: whether an object's elements lie side by side.
pub fn is_packed(cx: &Lowering, value: &Value) -> Expr {
    let Some(object) = value.as_object().filter(|object| !object.is_contiguous) else {
        return Expr::bool(true);
    };
    let wanted = packed_strides(element_bytes(cx, value), &value.shape);
    let each = std::iter::zip(&object.strides, wanted).zip(&value.shape);
    each.fold(Expr::bool(true), |all, ((stride, wanted), extent)| {
        all.and(stride.clone().equals(wanted).or(extent.clone().less_than(Expr::i64(2))))
    })
}

/// Storage at an address, with the dynamic type and the length of `model`.
pub fn as_type_of(cx: &Lowering, model: &Value, address: Expr, shape: Vec<Expr>) -> Value {
    let (strides, dynamic) =
        (packed_strides(element_bytes(cx, model), &shape), model.dynamic().cloned());
    packed_at(cx, address, model.ty, model.length.clone(), shape)
        .with(|object| (object.strides, object.dynamic) = (strides, dynamic))
}

/// An entity's layout, with this length and these bounds.
pub fn layout_with(
    cx: &Lowering,
    id: SymbolId,
    length: Option<Expr>,
    lowers: Vec<Expr>,
    shape: Vec<Expr>,
) -> Layout {
    let symbol = &cx.program()[id];
    let attributes = symbol.attributes;
    let (ty, is_polymorphic, rank) = symbol
        .as_object()
        .map_or((Type::Procedure(id), false, 0), |it| (it.ty, it.is_polymorphic, it.rank()));
    let stored = match symbol.is_described() {
        true => descriptor_type(
            cx,
            ty,
            length.as_ref(),
            rank,
            symbol.has(Attributes::ALLOCATABLE),
            is_polymorphic,
        ),
        false => length.iter().chain(&shape).fold(lowered(cx, ty, None), array_of),
    };
    Layout { ty, is_polymorphic, length, rank, lowers, shape, stored, attributes }
}

/// As much of an entity's layout as is constant. An extent that is not counts as an assumed one.
pub fn fixed_layout(cx: &Lowering, id: SymbolId) -> Layout {
    let Some(object) = cx.program()[id].as_object() else {
        return layout_with(cx, id, None, Vec::new(), Vec::new());
    };
    let constants = |all: tree::Shape, usual| {
        Vec::from_iter(
            all.into_iter()
                .filter(|_| matches!(object.bounds, Bounds::Explicit(_)))
                .map(|it| Expr::i64(it.unwrap_or(usual))),
        )
    };
    layout_with(
        cx,
        id,
        object.fixed_length().map(|it| Expr::i64(it * object.ty.width())),
        constants(object.lowers(), 1),
        constants(object.shape(), -1),
    )
}

/// Makes a record for each derived type. An extension's first field is its parent.
pub fn define_records(cx: &mut Lowering) {
    let outline = |it: &Derived| hir::Record {
        name: it.name.name.to_string(),
        span: it.name.span,
        size: it.size,
        align: it.align,
        ..hir::Record::default()
    };
    cx.records =
        cx.front.program.types.iter().map(|it| cx.module.records.alloc(outline(it))).collect();
    for (position, record) in cx.records.clone().into_iter().enumerate() {
        let field = |&(id, offset): &(SymbolId, u64)| hir::Field {
            name: cx.program()[id].name.name.to_string(),
            ty: fixed_layout(cx, id).stored,
            offset,
            bits: None,
        };
        cx.module[record].fields = cx.program().types[position].fields.iter().map(field).collect();
    }
}
