//! Moves values between their forms: elements of arrays, temporaries, addresses and descriptors.

use std::rc::Rc;

use hir::{Access, DescriptorWord, Expr, ExprKind, Intrinsic, Place, PlaceKind};
use source::Span;

use super::emit::word;
use super::{Body, Constant, Dynamic, Lowering, Object, Type, Value};
use crate::Result;
use crate::ast::Attributes;

/// A larger temporary or automatic array lies on the heap.
const MOST_STACK_BYTES: i128 = 32 << 10;
/// The stack's room for a temporary whose size is known only at run time.
const SPARE_BYTES: u64 = 256;

/// Where a descriptor holds the address of a polymorphic object's table.
pub fn table_word(descriptor: &Place) -> Place {
    word(descriptor, DescriptorWord::Table)
}

/// The strides of elements that lie side by side.
pub fn packed_strides(bytes: Expr, shape: &[Expr]) -> Vec<Expr> {
    shape
        .iter()
        .scan(bytes, |stride, extent| {
            Some(std::mem::replace(stride, stride.clone() * extent.clone()))
        })
        .collect()
}

/// The indices of the element at a position in storage order, where the shape is constant.
pub fn indices_at(position: i128, shape: &[Expr]) -> Vec<Expr> {
    let extents = shape.iter().map(|extent| extent.as_int().unwrap_or(1).max(1));
    extents
        .scan(position, |rest, extent| {
            Some(Expr::i64((std::mem::replace(rest, *rest / extent) % extent) as i64))
        })
        .collect()
}

/// The element of a `hir` array or descriptor, by indices that count from 0.
pub fn element_place(whole: &Place, element: &Place, lowers: &[Expr], indices: &[Expr]) -> Place {
    if !matches!(whole.ty, hir::Type::Descriptor(_)) {
        return indices.iter().rev().fold(whole.clone(), |place, index| place.index(index.clone()));
    }
    let subscripts =
        std::iter::zip(indices, lowers).map(|(index, lower)| index.clone() + lower.clone());
    Place {
        kind: PlaceKind::Element(Box::new(whole.clone()), subscripts.collect()),
        ty: element.ty.clone(),
        access: element.access,
    }
}

/// An address, moved by `index` strides. A plain number is aligned to its size, so its stride is a
/// count of elements, and the vectoriser can make a version of a loop for a count of one.
fn strided(address: Expr, ty: Type, index: Expr, stride: Expr) -> Expr {
    match ty {
        Type::Integer(bytes @ ..=8) | Type::Real(bytes @ ..=8) | Type::Logical(bytes @ ..=8) => {
            let count = match stride.as_int() {
                Some(_) => stride / i64::from(bytes),
                None => stride.binary(hir::BinaryOp::ShiftRight, Expr::i64(bytes.ilog2().into())),
            };
            address.convert(ty.scalar().pointer()).offset(index * count)
        }
        _ => address.offset_bytes(index * stride),
    }
}

impl Lowering {
    /// The `hir` type of one element. Text whose length is not a constant counts as a byte.
    pub fn lowered(&self, ty: Type, length: Option<&Expr>) -> hir::Type {
        match (ty, length.and_then(Expr::as_int)) {
            (Type::Derived(derived), _) => hir::Type::Record(self.derived[derived].record),
            (Type::Character, Some(length)) => hir::Type::U8.array(length as u64),
            _ => ty.scalar(),
        }
    }

    pub fn element_bytes(&self, value: &Value) -> Expr {
        let dynamic = value.dynamic().map(|dynamic| dynamic.bytes.clone());
        dynamic
            .or_else(|| value.length.clone())
            .unwrap_or_else(|| self.module.size(&self.lowered(value.ty, None)))
    }

    /// The value of a scalar number, logical or procedure.
    pub fn scalar(&self, value: &Value) -> Expr {
        let ty = value.ty.scalar();
        match &value.body {
            Body::Scalar(expr) => expr.clone(),
            Body::Object(object) => object.first.clone().load(),
            Body::Constant(Constant::Int(value)) => Expr::int(*value, ty),
            Body::Constant(Constant::Real(real)) => real.expr(),
            Body::Constant(Constant::Complex(real, imaginary)) => {
                Expr::intrinsic(Intrinsic::MakeComplex, [real.expr(), imaginary.expr()], ty)
            }
            Body::Constant(_) | Body::Elements(_) => Expr::zero(ty),
        }
    }

    /// A scalar integer, as an `I64`.
    pub fn index(&self, value: &Value) -> Expr {
        self.scalar(value).convert(hir::Type::I64)
    }

    /// A scalar logical, as a `Bool`.
    pub fn truth(&self, value: &Value) -> Expr {
        match self.scalar(value) {
            Expr { kind: ExprKind::Convert(inner), .. } if inner.ty == hir::Type::Bool => *inner,
            other => other.convert(hir::Type::Bool),
        }
    }

    /// Reads a scalar number or logical now, so that later stores do not change it.
    pub fn pin(&mut self, value: Value) -> Value {
        let is_plain = value.ty.is_numeric() || value.ty.is_logical();
        if value.rank() > 0
            || !is_plain
            || value.as_constant().is_some()
            || value.has(Attributes::OPTIONAL)
        {
            return value;
        }
        Value::new(value.ty, Body::Scalar(self.keep(self.scalar(&value))))
    }

    /// The element at `indices`, which count from 0. A scalar is its own element.
    pub fn element(&mut self, array: &Value, indices: &[Expr]) -> Result<Value> {
        if array.rank() == 0 {
            return Ok(array.clone());
        }
        let body = match &array.body {
            Body::Elements(element) => return crate::with_stack(|| element(self, indices)),
            Body::Object(object) => {
                let first = match &object.whole {
                    Some(whole) => element_place(whole, &object.first, &array.lowers, indices),
                    None => {
                        let address = std::iter::zip(indices, &object.strides).rev().fold(
                            object.first.clone().address(),
                            |address, (index, stride)| {
                                strided(address, array.ty, index.clone(), stride.clone())
                            },
                        );
                        Place {
                            access: object.first.access,
                            ..address.deref_as(object.first.ty.clone())
                        }
                    }
                };
                Body::Object(Rc::new(Object {
                    present: object.present.clone(),
                    ..object.part(first)
                }))
            }
            Body::Constant(Constant::List(list)) => {
                let offsets = std::iter::zip(indices, packed_strides(Expr::i64(1), &array.shape));
                let position =
                    offsets.fold(Expr::i64(0), |sum, (index, stride)| sum + index.clone() * stride);
                match position
                    .as_int()
                    .and_then(|position| list.get(usize::try_from(position).ok()?))
                {
                    Some(constant) => Body::Constant(constant.clone()),
                    None => {
                        return self
                            .in_memory(array.clone())
                            .and_then(|stored| self.element(&stored, indices));
                    }
                }
            }
            other => other.clone(),
        };
        Ok(Value {
            length: array.length.clone(),
            reads: array.reads.clone(),
            ..Value::new(array.ty, body)
        })
    }

    /// Applies `operation`, which sees only scalars, to each element. Constants give a constant
    /// if it folds them.
    pub fn elemental(
        &mut self,
        operands: Vec<Value>,
        span: Span,
        operation: impl Fn(&mut Lowering, Vec<Value>) -> Result<Value> + 'static,
    ) -> Result<Value> {
        let Some(shape) = self.common_shape(&operands, span)? else {
            return operation(self, operands);
        };
        let operands: Vec<_> = operands.into_iter().map(|operand| self.pin(operand)).collect();
        let is_constant = operands.iter().all(|operand| operand.as_constant().is_some());
        let reads = operands.iter().flat_map(Value::reads_by_element).collect();
        let element = move |this: &mut Lowering, indices: &[Expr]| {
            let elements = operands
                .iter()
                .map(|operand| this.element(operand, indices))
                .collect::<Result<_>>()?;
            operation(this, elements)
        };
        // One element is made and thrown away, to learn its type and to report its faults once.
        let sample = self.gather(|this| element(this, &vec![Expr::i64(0); shape.len()])).0?;
        let result = Value { reads, ..Value::lazy(sample.ty, sample.length, shape, &[], element) };
        Ok(if is_constant { self.folded(result) } else { result })
    }

    /// The shape of those that are arrays, with every extent that one of them knows now.
    pub fn common_shape(&mut self, operands: &[Value], span: Span) -> Result<Option<Vec<Expr>>> {
        let mut arrays = Vec::from_iter(operands.iter().filter(|operand| operand.rank() > 0));
        // One that is absent has no shape.
        arrays.sort_by_key(|array| array.has(Attributes::OPTIONAL));
        let mut arrays = arrays.into_iter();
        let Some(mut shape) = arrays.next().map(|first| first.shape.clone()) else {
            return Ok(None);
        };
        for array in arrays {
            if array.rank() != shape.len() {
                return Err(self.error(
                    span,
                    format!(
                        "arrays of the ranks {} and {} do not conform",
                        shape.len(),
                        array.rank()
                    ),
                ));
            }
            self.check_extents(array, &shape);
            for (extent, other) in std::iter::zip(&mut shape, &array.shape) {
                match (extent.as_int(), other.as_int()) {
                    (Some(left), Some(right)) if left != right => {
                        return Err(self.error(
                            span,
                            format!("arrays with the extents {left} and {right} do not conform"),
                        ));
                    }
                    (None, Some(_)) => *extent = other.clone(),
                    _ => {}
                }
            }
        }
        if shape.last().and_then(Expr::as_int) == Some(-1) {
            return Err(self.error(span, "an array of assumed size needs an upper bound here"));
        }
        Ok(Some(shape))
    }

    /// A lazy array as a constant, if each of its elements is one; otherwise itself.
    pub fn folded(&mut self, array: Value) -> Value {
        let count = array
            .shape
            .iter()
            .try_fold(1_i128, |count, extent| Some(count.saturating_mul(extent.as_int()?)));
        let (Body::Elements(_), Some(count @ ..=super::MOST_FOLDED_ELEMENTS)) =
            (&array.body, count)
        else {
            return array;
        };
        let constant_at = |this: &mut Self, position| {
            this.element(&array, &indices_at(position, &array.shape)).ok()?.as_constant().cloned()
        };
        match self.gather(|this| (0..count).map(|position| constant_at(this, position)).collect()).0
        {
            Some(elements) => Value::constant_array(array.ty, array.length, array.shape, elements),
            None => array,
        }
    }

    /// An array or scalar whose elements lie side by side from `address`.
    pub fn packed_at(
        &self,
        address: Expr,
        ty: Type,
        length: Option<Expr>,
        shape: Vec<Expr>,
    ) -> Value {
        let first = Place {
            access: self.access(ty),
            ..address.deref_as(self.lowered(ty, length.as_ref()))
        };
        let value = Value { length, shape, ..Value::at(ty, first) };
        let strides = packed_strides(self.element_bytes(&value), &value.shape);
        value.with(|object| object.strides = strides)
    }

    /// Numbers of different types never share storage, unless the program says so.
    pub fn access(&self, ty: Type) -> Access {
        if matches!(ty, Type::Integer(_) | Type::Real(_)) { Access::TYPED } else { Access::empty() }
    }

    /// Uninitialised storage, until the end of the enclosing block.
    pub fn temporary(&mut self, ty: Type, length: Option<Expr>, shape: Vec<Expr>) -> Value {
        let length = length.map(|length| self.keep(length));
        let shape = shape.into_iter().map(|extent| self.keep(extent)).collect();
        let sized = self.packed_at(Expr::null(), ty, length, shape);
        let bytes = sized.size() * self.element_bytes(&sized);
        let address = match (bytes.as_int(), sized.size().as_int()) {
            (Some(0..=MOST_STACK_BYTES), Some(count)) => {
                self.declare(self.lowered(ty, sized.length.as_ref()).array(count as u64)).address()
            }
            _ => self.scratch(bytes),
        };
        self.packed_at(address, ty, sized.length, sized.shape)
    }

    /// Memory until the end of the enclosing block. A small amount needs no heap.
    pub fn scratch(&mut self, bytes: Expr) -> Expr {
        let bytes = self.keep(bytes);
        let fits = !Expr::i64(SPARE_BYTES as i64).less_than(bytes.clone());
        self.stack_or_heap(hir::Length::Fixed(SPARE_BYTES), fits, bytes)
    }

    /// As [`Lowering::scratch`], for a variable. It takes just the stack that it needs.
    pub(super) fn automatic_storage(&mut self, bytes: Expr) -> Expr {
        let bytes = self.keep(bytes);
        let fits = !Expr::i64(MOST_STACK_BYTES as i64).less_than(bytes.clone());
        let room =
            self.module.define(&mut self.out, fits.clone().select(bytes.clone(), Expr::i64(0)));
        self.stack_or_heap(hir::Length::Variable(room), fits, bytes)
    }

    fn stack_or_heap(&mut self, room: hir::Length, fits: Expr, bytes: Expr) -> Expr {
        let room = self.module.declare(&mut self.out, hir::Type::Array(hir::Type::U8.into(), room));
        self.module[room].align = Some(16);
        let address = self.define(self.module.address(room).convert(hir::Type::byte_pointer()));
        let (_, take) = self.gather(|this| {
            let memory = this.allocate_bytes(bytes);
            this.emit(address.clone().assign(memory));
        });
        let (_, give_back) = self.gather(|this| this.free(address.clone().load()));
        self.emit(hir::Stmt::when(!fits.clone(), take));
        self.emit(hir::StmtKind::Defer(vec![hir::Stmt::when(!fits, give_back)]));
        address.load()
    }

    pub fn allocate_bytes(&mut self, bytes: Expr) -> Expr {
        let address = self.try_allocate(bytes);
        self.fail_if(address.clone().is_zero(), "out of memory");
        address
    }

    /// A contiguous temporary with the same value.
    pub fn copied(&mut self, value: &Value) -> Result<Value> {
        let copy = match value.dynamic().cloned() {
            Some(Dynamic { table, bytes }) => {
                let dynamic = Dynamic { table: self.keep(table), bytes: self.keep(bytes) };
                let shape: Vec<_> =
                    value.shape.iter().map(|extent| self.keep(extent.clone())).collect();
                let (address, strides) = (
                    self.scratch(value.size() * dynamic.bytes.clone()),
                    packed_strides(dynamic.bytes.clone(), &shape),
                );
                self.packed_at(address, value.ty, None, shape)
                    .with(|object| (object.strides, object.dynamic) = (strides, Some(dynamic)))
            }
            None => self.temporary(value.ty, value.length.clone(), value.shape.clone()),
        };
        if self.owns_memory(value.ty) {
            self.construct(&copy, value)?;
            self.defer(|this| this.release_components(&copy))?;
        } else {
            self.copy_bytes(&copy, value)?;
        }
        Ok(copy)
    }

    /// A lazy array of elements of `model`. Only an object has a dynamic type, so it becomes one if
    /// `model` is polymorphic.
    pub fn with_type_of(&mut self, model: &Value, lazy: Value) -> Result<Value> {
        let Some(dynamic) = model.dynamic() else { return Ok(lazy) };
        let address = self.scratch(lazy.size() * dynamic.bytes.clone());
        let copy = self.as_type_of(model, address, lazy.shape.clone());
        self.copy_bytes(&copy, &lazy)?;
        // The copy is shallow, so what its elements own is still the model's.
        let reads = model.reads.iter().map(|read| read.followed_by(None)).collect();
        Ok(Value { reads, ..copy })
    }

    /// Copies each element's bytes to a target of the same type and length.
    pub fn copy_bytes(&mut self, target: &Value, source: &Value) -> Result<()> {
        self.each(&target.shape, |this, indices| {
            let (from, to) = (this.element(source, indices)?, this.element(target, indices)?);
            this.store_bytes(&to, &from)
        })
    }

    pub(super) fn store_bytes(&mut self, target: &Value, source: &Value) -> Result<()> {
        let Some(object) = target.as_object() else { return Ok(()) };
        if object.dynamic.is_some() || target.ty == Type::Character {
            let from = self.address(source)?;
            self.move_bytes(object.first.clone().address(), from, self.element_bytes(target));
        } else if matches!(target.ty, Type::Derived(_)) {
            let from = self.address(source)?.deref_as(object.first.ty.clone());
            self.emit(object.first.clone().assign(from.load()));
        } else {
            self.emit(object.first.clone().assign(self.scalar(source)));
        }
        Ok(())
    }

    /// The same value as an object.
    pub fn in_memory(&mut self, value: Value) -> Result<Value> {
        match &value.body {
            Body::Object(_) => Ok(value),
            Body::Constant(constant)
                if value.rank() > 0 || matches!(value.ty, Type::Character | Type::Derived(_)) =>
            {
                let address = self.stored_constant(constant, &value);
                Ok(Value {
                    lowers: value.lowers,
                    ..self.packed_at(address, value.ty, value.length, value.shape)
                })
            }
            _ if value.rank() == 0 => Ok(Value::at(value.ty, self.define(self.scalar(&value)))),
            _ => self.copied(&value),
        }
    }

    /// The address of a scalar or of an array's first element, as a pointer to bytes.
    pub fn address(&mut self, value: &Value) -> Result<Expr> {
        let stored = self.in_memory(value.clone())?;
        Ok(stored.as_object().map_or_else(Expr::null, |object| {
            object.first.clone().address().convert(hir::Type::byte_pointer())
        }))
    }

    /// A `Bool`: whether an object's elements lie side by side.
    pub fn is_packed(&self, value: &Value) -> Expr {
        let Some(object) = value.as_object().filter(|object| !object.is_contiguous) else {
            return Expr::bool(true);
        };
        let wanted = packed_strides(self.element_bytes(value), &value.shape);
        let each = std::iter::zip(&object.strides, wanted).zip(&value.shape);
        each.fold(Expr::bool(true), |all, ((stride, wanted), extent)| {
            all.and(stride.clone().equals(wanted).or(extent.clone().less_than(Expr::i64(2))))
        })
    }

    /// The same value as an object whose elements lie side by side. If that takes a copy and
    /// `writes_back` is set, the copy is stored back when the enclosing block ends.
    pub fn contiguous(&mut self, value: Value, writes_back: bool) -> Result<Value> {
        let value = self.in_memory(value)?;
        let needs_copy = !self.is_packed(&value);
        if needs_copy.as_int() == Some(0) {
            return Ok(value);
        }
        let bytes = self.element_bytes(&value);
        let is_small =
            (value.size() * bytes.clone()).as_int().is_some_and(|bytes| bytes <= MOST_STACK_BYTES);
        let present =
            value.as_object().and_then(|object| object.present.clone()).unwrap_or(Expr::bool(true));
        let (address, needs_copy) = (self.address(&value)?, self.keep(present.and(needs_copy)));
        let address = self.define(address);
        let room =
            is_small.then(|| self.temporary(value.ty, value.length.clone(), value.shape.clone()));
        let (first, strides) = (
            address.clone().load().deref_as(self.lowered(value.ty, value.length.as_ref())),
            packed_strides(bytes.clone(), &value.shape),
        );
        let packed = value.clone().with(|object| {
            *object = Object { strides, present: object.present.clone(), ..object.part(first) }
        });
        self.when(needs_copy.clone(), |this| {
            let memory = match &room {
                Some(room) => this.address(room)?,
                None => this.allocate_bytes(value.size() * bytes),
            };
            this.emit(address.clone().assign(memory));
            this.copy_bytes(&packed, &value)
        })?;
        self.defer(|this| {
            this.when(needs_copy, |this| {
                if writes_back && value.is_variable() {
                    this.copy_bytes(&value, &packed)?;
                }
                if !is_small {
                    this.free(address.load());
                }
                Ok(())
            })
        })?;
        Ok(packed)
    }

    pub fn descriptor_type(
        &self,
        ty: Type,
        length: Option<&Expr>,
        rank: usize,
        owns_data: bool,
        is_polymorphic: bool,
    ) -> hir::Type {
        let (element, rank) = (self.lowered(ty, length), rank as u8);
        hir::Type::Descriptor(hir::Descriptor { element, rank, owns_data, is_polymorphic }.into())
    }

    /// A new descriptor of the value, with its lower bounds.
    pub fn descriptor(&mut self, value: &Value) -> Result<Place> {
        let value = self.in_memory(value.clone())?;
        let descriptor = self.declare(self.descriptor_type(
            value.ty,
            value.length.as_ref(),
            value.rank(),
            false,
            false,
        ));
        self.describe(&descriptor, &value).map(|()| descriptor)
    }

    /// Makes a descriptor stand for an object, which may be the one that it stands for now.
    pub fn describe(&mut self, descriptor: &Place, value: &Value) -> Result<()> {
        let strides = value.as_object().map_or(&[][..], |object| &object.strides);
        let mut words = vec![
            (DescriptorWord::Data, self.address(value)?),
            (DescriptorWord::ElementBytes, self.element_bytes(value)),
        ];
        for (dimension, stride) in (0..).zip(strides) {
            let position = usize::from(dimension);
            words.push((DescriptorWord::Lower(dimension), value.lower(position)));
            words.push((DescriptorWord::Extent(dimension), value.shape[position].clone()));
            words.push((DescriptorWord::ByteStride(dimension), stride.clone()));
        }
        let stores: Vec<_> = words
            .into_iter()
            .map(|(which, value)| word(descriptor, which).assign(self.keep(value)))
            .collect();
        self.out.extend(stores);
        Ok(())
    }

    /// As [`Lowering::describe`], for a polymorphic entity.
    pub fn describe_with_type(&mut self, descriptor: &Place, value: &Value) -> Result<()> {
        let table = self.table_of(value)?;
        let table = self.keep(table);
        self.describe(descriptor, value)?;
        self.emit(table_word(descriptor).assign(table));
        Ok(())
    }
}

impl Object {
    /// A scalar inside this object.
    pub fn part(&self, first: Place) -> Object {
        let mut attributes = self.attributes
            & (Attributes::TARGET | Attributes::VOLATILE | Attributes::IN | Attributes::OUT);
        if self.attributes.contains(Attributes::POINTER) {
            attributes = Attributes::TARGET;
        }
        Object {
            is_variable: self.is_variable,
            attributes,
            dynamic: self.dynamic.clone(),
            ..Object::at(first)
        }
    }
}
