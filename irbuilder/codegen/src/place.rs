//! Places: finding their addresses, and reading and writing them.

use hir::{Access, BinaryOp, BitField, DescriptorWord, Expr, ExprKind, Place, PlaceKind, Type};
use inkwell::values::{InstructionOpcode, InstructionValue};

use crate::aliasing::Aliasing;
use crate::generator::Generator;
use crate::ir::{Address, Ty, Value, instruction};
use crate::options::Target;

#[derive(Clone, Copy)]
pub struct Location<'ctx> {
    pub address: Address<'ctx>,
    pub bits: Option<BitField>,
    pub aliasing: Aliasing,
    /// It is in a variable that a scope gave storage, which all iterations of a loop may share.
    is_scoped: bool,
    /// Its position in the module's access groups.
    group: Option<usize>,
}

impl<'ctx> From<Address<'ctx>> for Location<'ctx> {
    fn from(address: Address<'ctx>) -> Self {
        Location { address, bits: None, aliasing: Aliasing::Any, is_scoped: true, group: None }
    }
}

/// The bytes that hold a bit-field. Touching no others keeps neighbouring members free of races.
pub fn unit_bytes(bits: BitField) -> u64 {
    (u64::from(bits.start) + u64::from(bits.width)).div_ceil(8)
}

impl<'ctx> Generator<'_, 'ctx> {
    pub fn locate(&mut self, place: &Place) -> Location<'ctx> {
        let mut location = hir::visit::with_stack(|| self.locate_part(place));
        location.address.is_volatile |= place.access.contains(Access::VOLATILE);
        location.address.description = self.description_of(place);
        location.group = place.access.group();
        let is_settled = matches!(location.aliasing, Aliasing::InUnion | Aliasing::Descriptor);
        if !place.access.contains(Access::TYPED) && !is_settled {
            location.aliasing = Aliasing::Any;
        }
        location
    }

    fn locate_part(&mut self, place: &Place) -> Location<'ctx> {
        let whole = |address, is_scoped| Location {
            address,
            bits: None,
            aliasing: Aliasing::OwnType,
            is_scoped,
            group: None,
        };
        let stated_align = match place.access.contains(Access::UNALIGNED) {
            true => 1,
            false => self.hir.align_of(&place.ty),
        };
        match &place.kind {
            PlaceKind::Var(variable) => {
                let is_scoped = self.frame.scopes.is_own(*variable);
                let mut address = self.variable_address(*variable);
                address.align = if stated_align == 1 { 1 } else { address.align };
                whole(address, is_scoped)
            }
            PlaceKind::Deref(pointer) => {
                whole(Address::new(self.scalar(pointer).into_pointer_value(), stated_align), false)
            }
            PlaceKind::Field(base, position) => {
                let outer = self.locate(base);
                self.field_of(outer, &base.ty, *position)
            }
            PlaceKind::Index(base, index) => {
                let outer = self.locate(base);
                let index = self.subscript(index);
                let pointer = self.offset(outer.address.value(), &place.ty, index);
                let step = self.fixed_size(place.ty.innermost());
                let address = outer.address.moved(pointer.into_pointer_value(), step);
                Location { address, aliasing: outer.aliasing.of_element(&base.ty), ..outer }
            }
            PlaceKind::Described(base, word) => {
                let descriptor = self.locate(base);
                self.descriptor_word(descriptor, *word)
            }
            PlaceKind::Element(base, indices) => {
                let pointer = self.described_element(base, indices);
                whole(Address::new(pointer.into_pointer_value(), stated_align), false)
            }
        }
    }

    /// On a GPU, `i + 1` is widened before the addition, which cannot overflow. Neighbouring elements
    /// then share all but a constant of their addresses. Elsewhere the passes for loops see to that.
    fn subscript(&mut self, index: &Expr) -> Value<'ctx> {
        let is_sum = |it: &Expr| {
            it.ty.is_signed()
                && matches!(it.kind, ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, _))
        };
        let may_widen = self.options.target == Target::Gpu && !self.frame.signed_overflow_wraps;
        let sum = match &index.kind {
            ExprKind::Convert(narrow) if self.fixed_size(&narrow.ty) < 8 => narrow,
            _ => index,
        };
        match &sum.kind {
            ExprKind::Binary(op, operands)
                if may_widen
                    && is_sum(sum)
                    && (sum.ty == Type::I64 || operands[1].as_int().is_some()) =>
            {
                let [left, right] = operands.each_ref().map(|it| it.clone().convert(Type::I64));
                let (left, right) =
                    (hir::visit::with_stack(|| self.subscript(&left)), self.scalar(&right));
                let opcode = if *op == BinaryOp::Add {
                    InstructionOpcode::Add
                } else {
                    InstructionOpcode::Sub
                };
                self.ir.exact(opcode, left, right)
            }
            _ => self.scalar(index),
        }
    }

    pub fn field_of(&self, outer: Location<'ctx>, record: &Type, position: u32) -> Location<'ctx> {
        let Type::Record(id) = *record else { return outer };
        let field = &self.hir[id].fields[position as usize];
        Location {
            address: self.ir.at(outer.address, field.offset),
            bits: field.bits,
            aliasing: outer.aliasing.of_field(self.hir, id, field),
            ..outer
        }
    }

    fn descriptor_word(&self, descriptor: Location<'ctx>, word: DescriptorWord) -> Location<'ctx> {
        let address = self.ir.at(descriptor.address, word.offset());
        Location { address, aliasing: Aliasing::Descriptor, ..descriptor }
    }

    fn described_element(&mut self, base: &Place, indices: &[Expr]) -> Value<'ctx> {
        // An allocatable's numbers lie side by side. Text and records may be longer than their type.
        let number = match &base.ty {
            Type::Descriptor(it)
                if it.owns_data && !it.element.is_aggregate() && it.element != Type::U8 =>
            {
                Some(&it.element)
            }
            _ => None,
        };
        let mut descriptor = self.locate(base);
        descriptor.address.description = self.exemption();
        let read = |this: &mut Self, word, ty: &Type| {
            this.load(ty, this.descriptor_word(descriptor, word))
        };
        let mut pointer = read(self, DescriptorWord::Data, &Type::byte_pointer());
        let indices: Vec<_> = indices.iter().map(|index| self.subscript(index)).collect();
        // The slowest dimension comes first, so that inner loops can hoist the most.
        for (dimension, index) in (0..indices.len() as u8).zip(indices).rev() {
            let lower = read(self, DescriptorWord::Lower(dimension), &Type::I64);
            let position = self.ir.exact(InstructionOpcode::Sub, index, lower);
            pointer = match number.filter(|_| dimension == 0) {
                Some(number) => self.offset(pointer, number, position),
                None => {
                    let mut stride = read(self, DescriptorWord::ByteStride(dimension), &Type::I64);
                    // A number is aligned to its size, so its stride is a count of elements. The
                    // vectoriser makes a version of a loop for a count of one.
                    let unit = match base.ty.element() {
                        Some(number @ (Type::Int { .. } | Type::Float(_)))
                            if dimension == 0 && self.options.target != Target::Gpu =>
                        {
                            let shift = self.ir.i64(self.fixed_size(number).ilog2().into());
                            stride = self.ir.binary(InstructionOpcode::AShr, stride, shift);
                            number
                        }
                        _ => &Type::U8,
                    };
                    let count = self.ir.exact(InstructionOpcode::Mul, position, stride);
                    self.offset(pointer, unit, count)
                }
            };
        }
        pointer
    }

    /// `pointer`, moved by `count` objects of the type `element`.
    pub fn offset(
        &mut self,
        pointer: Value<'ctx>,
        element: &Type,
        count: Value<'ctx>,
    ) -> Value<'ctx> {
        let pointer = pointer.into_pointer_value();
        // Programs turn integers into pointers by adding them to null.
        let stays_inside = !self.options.signed_overflow_wraps && !pointer.is_null();
        let (element, count) = match self.hir.size_of(element) {
            Some(_) => (self.memory_type(element), count),
            None => {
                let bytes = self.size(element);
                let scalar = element.innermost();
                let (unit, unit_bytes) = (self.memory_type(scalar), self.fixed_size(scalar).max(1));
                let units = self.ir.builder.build_int_exact_signed_div(
                    bytes.into_int_value(),
                    self.ir.i64(unit_bytes).into_int_value(),
                    "",
                );
                (unit, self.ir.exact(InstructionOpcode::Mul, count, crate::ir::built(units).into()))
            }
        };
        self.ir.step(pointer, element, count, stays_inside).into()
    }

    /// Reads a scalar.
    pub fn load(&mut self, ty: &Type, from: Location<'ctx>) -> Value<'ctx> {
        if let Some(bits) = from.bits {
            let unit = self.load_as(self.ir.int_type(8 * unit_bytes(bits)), ty, from);
            return self.extract_bits(unit, bits, ty);
        }
        match ty {
            Type::Complex(part) => {
                let parts = self.complex_parts(from, *part);
                let parts = parts.map(|location| self.load(&Type::Float(*part), location));
                self.ir.tuple(&parts)
            }
            Type::Bool => {
                let byte = self.load_as(self.memory_type(ty), ty, from);
                if self.options.optimize {
                    let bounds = [0, 2].map(|bound| self.ir.int(byte.get_type(), bound).into());
                    self.ir.annotate(instruction(byte), "range", self.ir.node(&bounds));
                }
                self.ir.resize(byte, self.value_type(ty), false)
            }
            _ => self.load_as(self.memory_type(ty), ty, from),
        }
    }

    fn load_as(&mut self, llvm: Ty<'ctx>, ty: &Type, from: Location<'ctx>) -> Value<'ctx> {
        let value = self.ir.load(llvm, from.address);
        self.tag_type(instruction(value), ty, from.aliasing);
        self.tag_group(instruction(value), from.group);
        self.mark_independent(instruction(value));
        value
    }

    /// Writes a scalar.
    pub fn store(&mut self, value: Value<'ctx>, ty: &Type, to: Location<'ctx>) {
        if let Some(bits) = to.bits {
            let neighbours = Address { description: self.exemption(), ..to.address };
            let unit = self.ir.load(self.ir.int_type(8 * unit_bytes(bits)), neighbours);
            self.ir.store(self.insert_bits(unit, bits, value), to.address);
            return;
        }
        let store: InstructionValue = match ty {
            Type::Complex(part) => {
                for (position, location) in (0..).zip(self.complex_parts(to, *part)) {
                    self.store(self.ir.member(value, position), &Type::Float(*part), location);
                }
                return;
            }
            Type::Bool => {
                self.ir.store(self.ir.resize(value, self.memory_type(ty), false), to.address)
            }
            _ => self.ir.store(value, to.address),
        };
        self.tag_type(store, ty, to.aliasing);
        self.tag_group(store, to.group);
        if !to.is_scoped {
            self.mark_independent(store);
        }
    }

    fn complex_parts(&self, whole: Location<'ctx>, part: hir::Float) -> [Location<'ctx>; 2] {
        let aliasing = whole.aliasing.of_element(&Type::Complex(part));
        [0, part.bytes()].map(|offset| Location {
            address: self.ir.at(whole.address, offset),
            aliasing,
            ..whole
        })
    }

    /// The value of a bit-field in the integer `unit`.
    pub fn extract_bits(&self, unit: Value<'ctx>, bits: BitField, ty: &Type) -> Value<'ctx> {
        let start = self.ir.int(unit.get_type(), bits.start.into());
        let shifted = self.ir.binary(InstructionOpcode::LShr, unit, start);
        let field = self.ir.resize(shifted, self.ir.int_type(bits.width.into()), false);
        self.ir.resize(field, self.value_type(ty), ty.is_signed())
    }

    /// The integer `unit`, with a bit-field in it replaced.
    pub fn insert_bits(
        &self,
        unit: Value<'ctx>,
        bits: BitField,
        value: Value<'ctx>,
    ) -> Value<'ctx> {
        let (ty, narrow) = (unit.get_type(), self.ir.int_type(bits.width.into()));
        let [field, mask] =
            [self.ir.resize(value, narrow, false), self.ir.int(narrow, -1)].map(|low| {
                let start = self.ir.int(ty, bits.start.into());
                self.ir.binary(InstructionOpcode::Shl, self.ir.resize(low, ty, false), start)
            });
        let others = self.ir.binary(InstructionOpcode::And, unit, self.ir.not(mask));
        self.ir.binary(InstructionOpcode::Or, others, field)
    }
}
