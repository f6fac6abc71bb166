//! Sorts the eightbytes of a value into the ABI's classes. Where the ABI's text leaves room, this
//! does what GCC does.

use hir::{Float, Length, Type};

use super::Register;
use crate::Target;
use crate::generator::Generator;
use crate::ir::Ty;
use crate::place::unit_bytes;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Class {
    #[default]
    Padding,
    Integer,
    Vector,
    /// Continues the vector register of the eightbyte before.
    VectorUpper,
    X87,
    X87Upper,
    Memory,
}

impl Class {
    fn merge(self, other: Class) -> Class {
        match (self, other) {
            (a, b) if a == b => a,
            (Class::Padding, only) | (only, Class::Padding) => only,
            (Class::Memory, _) | (_, Class::Memory) => Class::Memory,
            (Class::Integer, _) | (_, Class::Integer) => Class::Integer,
            (Class::X87 | Class::X87Upper, _) | (_, Class::X87 | Class::X87Upper) => Class::Memory,
            _ => Class::Vector,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Eightbyte {
    class: Class,
    /// How far into it the data goes.
    used: u64,
    /// A pointer or a double fills it. Passing it as one spares the optimiser a conversion.
    is_pointer: bool,
    is_double: bool,
}

const WIDEST_REGISTER: u64 = 64;

struct Classifier<'a> {
    hir: &'a hir::Module,
    eightbytes: Vec<Eightbyte>,
}

impl Classifier<'_> {
    /// The eightbytes of a value; `None` if it goes in memory whatever its place.
    fn classify(hir: &hir::Module, ty: &Type) -> Option<Vec<Eightbyte>> {
        let size = hir.size_of(ty).filter(|&size| size <= WIDEST_REGISTER)?;
        let eightbytes = vec![Eightbyte::default(); size.div_ceil(8) as usize];
        let mut classifier = Classifier { hir, eightbytes };
        classifier.add(ty, 0);
        let mut eightbytes = classifier.eightbytes;
        let is_one_vector = eightbytes.iter().enumerate().all(|(position, eightbyte)| {
            eightbyte.class == if position == 0 { Class::Vector } else { Class::VectorUpper }
        });
        if eightbytes.len() > 2 && !is_one_vector {
            return None;
        }
        let mut previous = Class::Padding;
        for Eightbyte { class, .. } in &mut eightbytes {
            match (previous, *class) {
                (_, Class::Memory) => return None,
                (Class::X87, Class::X87Upper)
                | (Class::Vector | Class::VectorUpper, Class::VectorUpper) => {}
                (_, Class::X87Upper) => return None,
                (_, Class::VectorUpper) => *class = Class::Vector,
                _ => {}
            }
            previous = *class;
        }
        Some(eightbytes)
    }

    /// Gives the first eightbyte that some bytes touch the class `first`, and the others `rest`.
    fn mark(&mut self, offset: u64, bytes: u64, first: Class, rest: Class) {
        let end = offset + bytes;
        for position in offset / 8..end.div_ceil(8) {
            let Some(eightbyte) = self.eightbytes.get_mut(position as usize) else { return };
            eightbyte.class =
                eightbyte.class.merge(if position == offset / 8 { first } else { rest });
            eightbyte.used = eightbyte.used.max((end - 8 * position).min(8));
        }
    }

    fn add(&mut self, ty: &Type, offset: u64) {
        let size = self.hir.size_of(ty).unwrap_or(0);
        let (first, rest) = match ty {
            _ if size == 0 => return,
            Type::Record(record) => {
                for field in &self.hir[*record].fields {
                    let offset = offset + field.offset;
                    match field.bits {
                        Some(bits) if bits.width == 0 => {}
                        Some(bits) => {
                            self.mark(offset, unit_bytes(bits), Class::Integer, Class::Integer)
                        }
                        None => hir::visit::with_stack(|| self.add(&field.ty, offset)),
                    }
                }
                return;
            }
            Type::Array(element, Length::Fixed(length)) => {
                return (0..*length)
                    .for_each(|index| self.add(element, offset + index * (size / length)));
            }
            Type::Complex(part) => {
                return (0..2).for_each(|index| {
                    self.add(&Type::Float(*part), offset + index * part.bytes())
                });
            }
            _ if !offset.is_multiple_of(self.hir.align_of(ty).into()) => {
                (Class::Memory, Class::Memory)
            }
            Type::Float(Float::Extended) => (Class::X87, Class::X87Upper),
            Type::Vector(lane, 1) if matches!(**lane, Type::Float(_)) => {
                (Class::Memory, Class::Memory)
            }
            Type::Vector(lane, _) if size < 8 && !matches!(**lane, Type::Float(_)) => {
                (Class::Integer, Class::Integer)
            }
            Type::Float(_) | Type::Vector(..) => (Class::Vector, Class::VectorUpper),
            _ => (Class::Integer, Class::Integer),
        };
        self.mark(offset, size, first, rest);
        if let Some(eightbyte) = self.eightbytes.get_mut(offset as usize / 8) {
            eightbyte.is_pointer |= ty.is_pointer();
            eightbyte.is_double |= *ty == Type::F64;
        }
    }
}

impl<'ctx> Generator<'_, 'ctx> {
    /// The integer and vector registers that hold a value; `None` if it goes in memory.
    pub(super) fn registers(&self, ty: &Type, is_named: bool) -> Option<Vec<Register<'ctx>>> {
        let eightbytes = Classifier::classify(self.hir, ty)?;
        let widest = match self.options.target {
            Target::Host if is_named => self.options.vector_register_bytes,
            _ => 16,
        };
        if 8 * eightbytes.len() as u64 > widest {
            return None;
        }
        if eightbytes.get(1).is_some_and(|second| second.class == Class::VectorUpper) {
            let whole = match ty {
                Type::Vector(..) => self.value_type(ty),
                _ => self.ir.vector_type(self.float_type(Float::Double), eightbytes.len() as u32),
            };
            return Some(vec![Register { offset: 0, ty: whole }]);
        }
        let used = (0..)
            .step_by(8)
            .zip(eightbytes)
            .filter(|(_, eightbyte)| eightbyte.class != Class::Padding);
        used.map(|(offset, eightbyte)| {
            Some(Register { offset, ty: self.eightbyte_type(eightbyte)? })
        })
        .collect()
    }

    fn eightbyte_type(&self, eightbyte: Eightbyte) -> Option<Ty<'ctx>> {
        Some(match (eightbyte.class, eightbyte.used) {
            (Class::Integer, _) if eightbyte.is_pointer => self.ir.pointer_type(),
            (Class::Integer, used) => self.ir.int_type(8 * used),
            (Class::Vector, _) if eightbyte.is_double => self.float_type(Float::Double),
            (Class::Vector, 2) => self.float_type(Float::Half),
            (Class::Vector, 4) => self.float_type(Float::Single),
            (Class::Vector, 6) => self.ir.vector_type(self.float_type(Float::Half), 3),
            (Class::Vector, _) => self.ir.vector_type(self.float_type(Float::Single), 2),
            _ => return None,
        })
    }

    /// The x87 registers in which a result comes back, if it does.
    pub(super) fn x87_registers(&self, ty: &Type) -> Option<Vec<Register<'ctx>>> {
        let at = |offset| Register { offset, ty: self.float_type(Float::Extended) };
        if *ty == Type::Complex(Float::Extended) {
            return Some(vec![at(0), at(16)]);
        }
        match Classifier::classify(self.hir, ty)?[..] {
            [Eightbyte { class: Class::X87, .. }, Eightbyte { class: Class::X87Upper, .. }] => {
                Some(vec![at(0)])
            }
            _ => None,
        }
    }
}
