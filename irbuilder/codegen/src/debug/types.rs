//! Descriptions of types, under the names that the source's language gives them.

use std::ptr::null_mut;

use hir::{Field, Float, Length, RecordId, Signature, SourceLanguage, Type};
use llvm_sys::debuginfo::*;

use super::{Debugger, Node, Position};

const DW_TAG_STRUCTURE_TYPE: u32 = 0x13;
const DW_TAG_UNION_TYPE: u32 = 0x17;

const DW_ATE_BOOLEAN: u32 = 2;
const DW_ATE_COMPLEX_FLOAT: u32 = 3;
const DW_ATE_FLOAT: u32 = 4;
const DW_ATE_SIGNED: u32 = 5;
const DW_ATE_SIGNED_CHAR: u32 = 6;
const DW_ATE_UNSIGNED: u32 = 7;
const DW_ATE_UNSIGNED_CHAR: u32 = 8;

const UNKNOWN_LENGTH: i64 = -1;

fn float_name(float: Float) -> &'static str {
    match float {
        Float::Half => "_Float16",
        Float::Single => "float",
        Float::Double => "double",
        Float::Extended => "long double",
        Float::Quad => "__float128",
    }
}

fn integer_name(bits: u8) -> &'static str {
    match bits {
        8 => "char",
        16 => "short",
        32 => "int",
        64 => "long",
        _ => "__int128",
    }
}

/// For Fortran, whose only unsigned numbers are the bytes of text.
fn fortran_name(ty: &Type, bytes: u64) -> Option<String> {
    let kind = |float| if float == Float::Extended { 10 } else { Float::bytes(float) };
    Some(match *ty {
        Type::U8 => "character".to_owned(),
        Type::Int { signed: true, .. } => format!("integer(kind={bytes})"),
        Type::Float(float) => format!("real(kind={})", kind(float)),
        Type::Complex(float) => format!("complex(kind={})", kind(float)),
        _ => return None,
    })
}

impl Debugger<'_, '_> {
    /// Null for `Void`.
    pub(super) fn ty(&mut self, ty: &Type) -> Node {
        let bits = 8 * self.hir.size_of(ty).unwrap_or(0);
        let is_fortran = self.hir.language == SourceLanguage::Fortran;
        let (name, encoding) = match *ty {
            Type::Void => return null_mut(),
            Type::Bool => ("_Bool".to_owned(), DW_ATE_BOOLEAN),
            Type::Int { bits, signed: true } => (
                integer_name(bits).to_owned(),
                if bits == 8 && !is_fortran { DW_ATE_SIGNED_CHAR } else { DW_ATE_SIGNED },
            ),
            Type::Int { bits, .. } => {
                let encoding = if bits == 8 { DW_ATE_UNSIGNED_CHAR } else { DW_ATE_UNSIGNED };
                (format!("unsigned {}", integer_name(bits)), encoding)
            }
            Type::Float(float) => (float_name(float).to_owned(), DW_ATE_FLOAT),
            Type::Complex(part) => (format!("complex {}", float_name(part)), DW_ATE_COMPLEX_FLOAT),
            Type::Array(..) | Type::Descriptor(_) if is_fortran => {
                return hir::visit::with_stack(|| self.fortran_array(ty, &[]));
            }
            _ => return hir::visit::with_stack(|| self.compound(ty, bits)),
        };
        let name = fortran_name(ty, bits / 8).filter(|_| is_fortran).unwrap_or(name);
        // SAFETY: the builder is live, and the name comes with its length.
        unsafe {
            LLVMDIBuilderCreateBasicType(
                self.raw(),
                name.as_ptr().cast(),
                name.len(),
                bits,
                encoding,
                0,
            )
        }
    }

    fn compound(&mut self, ty: &Type, bits: u64) -> Node {
        let raw = self.raw();
        let (element, length) = match ty {
            Type::Record(record) => return self.record(*record),
            Type::Function(signature) => return self.signature(Some(signature)),
            Type::Pointer(target) => {
                let target = self.ty(if self.hir.size_of(target).is_some() {
                    target
                } else {
                    target.innermost()
                });
                // SAFETY: the builder is live, and the target is a type or null.
                return unsafe {
                    LLVMDIBuilderCreatePointerType(raw, target, bits, 0, 0, c"".as_ptr(), 0)
                };
            }
            Type::Vector(lane, lanes) => (&**lane, i64::from(*lanes)),
            // LLVM's C interface takes only constant lengths, so this is shown as one long row.
            _ if self.hir.size_of(ty).is_none() => (ty.innermost(), UNKNOWN_LENGTH),
            Type::Array(element, Length::Fixed(length)) => (&**element, *length as i64),
            Type::Array(element, _) => (&**element, UNKNOWN_LENGTH),
            _ => (&Type::I64, bits as i64 / 64),
        };
        let element = self.ty(element);
        // SAFETY: the builder is live, the element is a type, and there is one subrange.
        unsafe {
            let mut range = LLVMDIBuilderGetOrCreateSubrange(raw, 0, length);
            match ty {
                Type::Vector(..) => {
                    LLVMDIBuilderCreateVectorType(raw, bits, 0, element, &mut range, 1)
                }
                _ => LLVMDIBuilderCreateArrayType(raw, bits, 0, element, &mut range, 1),
            }
        }
    }

    /// With no signature, a type that says nothing.
    pub(super) fn signature(&mut self, signature: Option<&Signature>) -> Node {
        let mut types = Vec::new();
        if let Some(Signature { parameters, result, is_variadic }) = signature {
            types.extend(std::iter::once(result).chain(parameters).map(|ty| self.ty(ty)));
            types.extend(is_variadic.then(null_mut));
        }
        let (raw, count) = (self.raw(), types.len() as u32);
        // SAFETY: the builder is live, and each of the `count` nodes is a type or null.
        unsafe {
            LLVMDIBuilderCreateSubroutineType(
                raw,
                null_mut(),
                types.as_mut_ptr(),
                count,
                LLVMDIFlagPrototyped,
            )
        }
    }

    /// Members may lead back to their record, so a placeholder stands for it until it is complete.
    fn record(&mut self, id: RecordId) -> Node {
        if let Some(node) = self.records.get(&id) {
            return *node;
        }
        let (raw, record) = (self.raw(), &self.hir[id]);
        let at @ Position { file, line, .. } = self.position(record.span);
        let tag = if record.is_union { DW_TAG_UNION_TYPE } else { DW_TAG_STRUCTURE_TYPE };
        let (name, length, bits) =
            (record.name.as_ptr().cast(), record.name.len(), 8 * record.size);
        // Two records must never merge into one node, which would free a node that the table holds.
        let identity = format!("{}:{}", self.hir.name, id.into_raw());
        let (identity, identity_length) = (identity.as_ptr().cast(), identity.len());
        let none = null_mut();
        // SAFETY: the builder and the nodes are live, and each string or list comes with its
        // length. Replacing the placeholder frees it, and the table then forgets it.
        unsafe {
            let placeholder = LLVMDIBuilderCreateReplaceableCompositeType(
                raw,
                tag,
                name,
                length,
                none,
                file,
                line,
                0,
                0,
                0,
                0,
                identity,
                identity_length,
            );
            self.records.insert(id, placeholder);
            let named = |field: &&Field| !field.name.is_empty() || field.bits.is_none();
            let mut members: Vec<_> =
                record.fields.iter().filter(named).map(|field| self.member(field, at)).collect();
            let flags = if members.is_empty() { LLVMDIFlagFwdDecl } else { 0 };
            let (count, members) = (members.len() as u32, members.as_mut_ptr());
            let node = if record.is_union {
                LLVMDIBuilderCreateUnionType(
                    raw,
                    none,
                    name,
                    length,
                    file,
                    line,
                    bits,
                    0,
                    flags,
                    members,
                    count,
                    0,
                    identity,
                    identity_length,
                )
            } else {
                LLVMDIBuilderCreateStructType(
                    raw,
                    none,
                    name,
                    length,
                    file,
                    line,
                    bits,
                    0,
                    flags,
                    none,
                    members,
                    count,
                    0,
                    none,
                    identity,
                    identity_length,
                )
            };
            LLVMMetadataReplaceAllUsesWith(placeholder, node);
            self.records.insert(id, node);
            node
        }
    }

    fn member(&mut self, field: &Field, Position { file, line, .. }: Position) -> Node {
        let (raw, ty, offset) = (self.raw(), self.ty(&field.ty), 8 * field.offset);
        let (name, length) = (field.name.as_ptr().cast(), field.name.len());
        let size = 8 * self.hir.size_of(&field.ty).unwrap_or(0);
        // SAFETY: the builder and the nodes are live, and the name comes with its length.
        unsafe {
            match field.bits {
                Some(bits) => {
                    let (width, start) = (bits.width.into(), offset + u64::from(bits.start));
                    LLVMDIBuilderCreateBitFieldMemberType(
                        raw,
                        null_mut(),
                        name,
                        length,
                        file,
                        line,
                        width,
                        start,
                        offset,
                        0,
                        ty,
                    )
                }
                None => LLVMDIBuilderCreateMemberType(
                    raw,
                    null_mut(),
                    name,
                    length,
                    file,
                    line,
                    size,
                    0,
                    offset,
                    0,
                    ty,
                ),
            }
        }
    }
}
