//! Type-based alias information: which accesses cannot touch the same memory.
//!
//! Integers are told apart by size alone, and pointers not at all, which is less than C allows and
//! what real programs keep to. A member is also known by its path through the records around it.

use hir::{Field, RecordId, Type};
use inkwell::values::{InstructionValue, MetadataValue};
use rustc_hash::FxHashMap;

use crate::generator::Generator;
use crate::ir::Metadata;

/// What may be assumed of the other accesses to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aliasing {
    Any,
    /// Nothing, of any part of it either: a union's members may be read as each other.
    InUnion,
    OwnType,
    /// It is a word of a descriptor, which no number of the program overlaps.
    Descriptor,
    /// They have its type, and any record that they go through holds it at this offset of that one.
    Member(RecordId, u64),
}

impl Aliasing {
    pub fn of_field(self, hir: &hir::Module, record: RecordId, field: &Field) -> Aliasing {
        match self {
            _ if self == Aliasing::InUnion || hir[record].is_union => Aliasing::InUnion,
            _ if field.bits.is_some() => Aliasing::Any,
            Aliasing::Member(outer, offset) => Aliasing::Member(outer, offset + field.offset),
            Aliasing::OwnType => Aliasing::Member(record, field.offset),
            _ => Aliasing::OwnType,
        }
    }

    pub fn of_element(self, whole: &Type) -> Aliasing {
        match self {
            Aliasing::InUnion => Aliasing::InUnion,
            _ if matches!(whole, Type::Vector(..)) => Aliasing::Any,
            _ => Aliasing::OwnType,
        }
    }
}

#[derive(Default)]
pub struct TypeTags<'ctx> {
    records: FxHashMap<RecordId, MetadataValue<'ctx>>,
    tags: FxHashMap<(&'static str, Aliasing), MetadataValue<'ctx>>,
}

/// The class of a scalar that is not reached as bytes.
fn class(ty: &Type) -> Option<&'static str> {
    Some(match ty {
        Type::Bool => "bool",
        Type::Int { bits: 16, .. } => "int16",
        Type::Int { bits: 32, .. } => "int32",
        Type::Int { bits: 64, .. } => "int64",
        Type::Int { bits: 128, .. } => "int128",
        Type::Float(hir::Float::Half) => "half",
        Type::Float(hir::Float::Single) => "float",
        Type::Float(hir::Float::Double) => "double",
        Type::Float(hir::Float::Extended) => "extended",
        Type::Float(hir::Float::Quad) => "quad",
        Type::Pointer(_) => "pointer",
        _ => return None,
    })
}

const BYTES: &str = "bytes";

impl<'ctx> Generator<'_, 'ctx> {
    pub fn tag_type(&mut self, access: InstructionValue<'ctx>, ty: &Type, aliasing: Aliasing) {
        if !self.options.optimize || !self.options.strict_aliasing {
            return;
        }
        let name = match (aliasing, class(ty)) {
            (Aliasing::Descriptor, _) => "descriptor",
            (Aliasing::OwnType | Aliasing::Member(..), Some(name)) => name,
            (Aliasing::Member(..), None) if matches!(ty, Type::Int { .. }) => BYTES,
            _ => return,
        };
        let tag = match self.type_tags.tags.get(&(name, aliasing)) {
            Some(tag) => *tag,
            None => {
                let scalar = self.scalar_node(name);
                let (base, offset) = match aliasing {
                    Aliasing::Member(record, offset) => (self.record_node(record), offset),
                    _ => (scalar, 0),
                };
                let tag = self.ir.node(&[base.into(), scalar.into(), self.ir.i64(offset).into()]);
                self.type_tags.tags.insert((name, aliasing), tag);
                tag
            }
        };
        self.ir.annotate(access, "tbaa", tag);
    }

    fn scalar_node(&self, name: &str) -> MetadataValue<'ctx> {
        let parent = match name {
            BYTES => self.ir.named_node("Ferry types", &[]),
            _ => self.scalar_node(BYTES),
        };
        self.ir.named_node(name, &[parent.into(), self.ir.i64(0).into()])
    }

    fn record_node(&mut self, id: RecordId) -> MetadataValue<'ctx> {
        if let Some(node) = self.type_tags.records.get(&id) {
            return *node;
        }
        let record = &self.hir[id];
        let mut members: Vec<Metadata> = Vec::new();
        for field in &record.fields {
            if field.bits.is_some() || self.fixed_size(&field.ty) == 0 {
                continue;
            }
            let node = match field.ty {
                Type::Record(inner) if !self.hir[inner].is_union => {
                    hir::visit::with_stack(|| self.record_node(inner))
                }
                _ => self.scalar_node(class(&field.ty).unwrap_or(BYTES)),
            };
            members.extend([Metadata::from(node), self.ir.i64(field.offset).into()]);
        }
        if members.is_empty() {
            members.extend([Metadata::from(self.scalar_node(BYTES)), self.ir.i64(0).into()]);
        }
        let node = self.ir.named_node(&format!("record {}", record.name), &members);
        self.type_tags.records.insert(id, node);
        node
    }
}
