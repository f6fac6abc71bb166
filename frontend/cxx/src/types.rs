//! C++'s types, as C spells them. A class is a struct with the same bytes: the fields of its bases
//! stand among its own, a reference is a pointer, and padding covers all else.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::clang::{Clang, Gone};
use crate::code::{Code, Entity, c};
use crate::tree::{DeclId, Type, TypeId, TypeKind};

#[derive(Default)]
pub struct Types {
    /// Declares and defines the structs, in an order that C accepts.
    pub code: Code,
    declared: FxHashSet<TypeId>,
    words: FxHashSet<DeclId>,
    /// The fields of each class that is defined, in C's order.
    pub records: IndexMap<TypeId, Vec<Field>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Padding,
    /// With the offset of the base class that has it.
    Member(DeclId, u64),
}

impl Types {
    /// A type specifier. An array of variable length has none here.
    pub fn spell(&mut self, clang: &mut Clang, id: TypeId) -> Result<Code, Gone> {
        self.complete(clang, id)?;
        self.mention(clang, id)
    }

    /// Defines the class that a type leads to, if it leads to one.
    pub fn complete(&mut self, clang: &mut Clang, id: TypeId) -> Result<(), Gone> {
        let last = clang.ty(*clang.chain(id).last().expect("it begins with the type"));
        match (last.kind, last.size) {
            (TypeKind::Record, Some(_)) if !self.records.contains_key(&last.unqualified) => {
                self.define(clang, last.unqualified)
            }
            _ => Ok(()),
        }
    }

    pub fn has_field(&self, record: TypeId, field: DeclId, base: u64) -> bool {
        self.records.get(&record).is_some_and(|it| it.contains(&Field::Member(field, base)))
    }

    /// A struct whose one member, `bits`, lies as a bit-field does in its aligned word, and the offset
    /// of that word in the class. `None` if there is no such word.
    pub fn word_of(
        &mut self,
        clang: &mut Clang,
        field: DeclId,
    ) -> Result<Option<(Code, u64)>, Gone> {
        let decl = clang.decl(field);
        let (Some((start, width)), Some(size)) = (decl.bits, clang.ty(decl.ty).size) else {
            return Ok(None);
        };
        let (tag, shift) =
            (c!("struct $", Code::name(Entity::Declared(field), &decl.name)), start % (size * 8));
        if shift + width > size * 8 {
            return Ok(None);
        }
        if self.words.insert(field) {
            let (ty, width) = (self.mention(clang, decl.ty)?, Code::word(width));
            let word = c!(["unsigned char", "unsigned short", "unsigned", "unsigned long"]
                [size.ilog2().min(3) as usize]);
            let before = c!("$ : $ ;", word, Code::word(shift));
            self.code.push(c!("$ { $ $ bits : $ ; } ;", tag.clone(), before, ty, width));
        }
        Ok(Some((tag, (start - shift) / 8)))
    }

    fn mention(&mut self, clang: &mut Clang, id: TypeId) -> Result<Code, Gone> {
        let ty = clang.ty(id);
        let plain = match (ty.kind, ty.size.unwrap_or(0)) {
            (TypeKind::Void, _) => c!("void"),
            (TypeKind::Bool, _) => c!("_Bool"),
            (TypeKind::Integer, 1) if ty.name == "char" => c!("char"),
            (TypeKind::Integer, size) => {
                let names = [(1, "char"), (2, "short"), (4, "int"), (16, "__int128")];
                let name = names.iter().find(|it| it.0 == size).map_or("long", |it| it.1);
                c!("$ $", c!(if ty.is_signed { "signed" } else { "unsigned" }), c!(name))
            }
            (TypeKind::Float, 2) => c!("_Float16"),
            (TypeKind::Float, 4) => c!("float"),
            (TypeKind::Float, 8) => c!("double"),
            (TypeKind::Float, _) => c!("long double"),
            (TypeKind::Quad, _) => c!("__float128"),
            (TypeKind::Complex, _) => c!("_Complex $", self.mention(clang, ty.element)?),
            (TypeKind::Pointer | TypeKind::Reference, _) => {
                c!("__typeof__ ( $ * )", self.mention(clang, ty.element)?)
            }
            (TypeKind::Array, _) => {
                let length = ty.length.map(Code::word).unwrap_or_default();
                return Ok(c!("__typeof__ ( $ [ $ ] )", self.spell(clang, ty.element)?, length));
            }
            // Each call casts the pointer to the type that it needs.
            (TypeKind::Function, _) => c!("__typeof__ ( void ( void ) )"),
            (TypeKind::Record | TypeKind::Other, size) => {
                let tag = tag(&ty);
                if self.declared.insert(ty.unqualified) {
                    let mut bytes = Code::default();
                    if ty.kind == TypeKind::Other && size > 0 {
                        let (size, align) = (Code::word(size), Code::word(ty.align));
                        bytes = c!("{ _Alignas ( $ ) char bytes [ $ ] ; }", align, size);
                    }
                    self.code.push(c!("$ $ ;", tag.clone(), bytes));
                }
                tag
            }
        };
        Ok(qualified(plain, &ty))
    }

    fn define(&mut self, clang: &mut Clang, id: TypeId) -> Result<(), Gone> {
        self.records.insert(id, Vec::new());
        let (ty, head, mut members) = (clang.ty(id), self.mention(clang, id)?, Vec::new());
        gather(clang, id, 0, &mut members)?;
        let has_bits = members.extract_if(.., |it| clang.decl(it.0).is_bit_field).count() > 0;
        members.sort_by_key(|&(.., offset)| offset);
        // C has no field in another's padding, so only the inner one gets a name.
        let overlaps = members.windows(2).filter(|pair| {
            let size = clang.ty(clang.decl(pair[0].0).ty).size.unwrap_or(0);
            !ty.is_union && pair[0].2 + size > pair[1].2
        });
        let overlaps = Vec::from_iter(overlaps.map(|pair| pair[0]));
        members.retain(|it| !overlaps.contains(it));
        let has_hidden = has_bits || ty.has_virtual_base || !overlaps.is_empty();
        let is_packed = members.iter().any(|&(field, _, offset)| {
            let align = clang.ty(clang.decl(field).ty).align.max(1);
            align > ty.align || offset % align != 0
        });

        // A gap may hold parts with no name, which a copy of each field must not lose.
        let is_tight = is_packed || has_hidden;
        let (mut fields, mut lines, mut end) = (Vec::new(), Code::default(), 0_u64);
        let pad = |fields: &mut Vec<Field>, lines: &mut Code, bytes: u64| {
            let name = Code::word(format_args!("padding{}", fields.len()));
            lines.push(c!("unsigned char $ [ $ ] ;", name, Code::word(bytes)));
            fields.push(Field::Padding);
        };
        for &(field, base, offset) in &members {
            let decl = clang.decl(field);
            let own = clang.ty(decl.ty);
            if end.next_multiple_of(if is_tight { 1 } else { own.align.max(1) }) != offset {
                pad(&mut fields, &mut lines, offset - end);
            }
            let inner = clang.innermost(decl.ty);
            if clang.ty(inner).kind == TypeKind::Record {
                self.complete(clang, inner)?;
            }
            let spelled =
                self.mention(clang, if own.is_const { own.unqualified } else { decl.ty })?;
            lines.push(c!(
                "$ $ ;",
                spelled,
                Code::name(Entity::Field(field, base), &field_name(clang, id, field)?)
            ));
            fields.push(Field::Member(field, base));
            end = if ty.is_union { 0 } else { offset + own.size.unwrap_or(0) };
        }
        let size = ty.size.unwrap_or(0);
        if end.next_multiple_of(if has_hidden { 1 } else { ty.align }) < size {
            pad(&mut fields, &mut lines, size - end);
        }
        let packing = c!(if is_packed { "packed ," } else { "" });
        let align = Code::word(ty.align);
        self.code.push(c!(
            "$ { $ } __attribute__ ( ( $ aligned ( $ ) ) ) ;",
            head,
            lines,
            packing,
            align
        ));
        self.records.insert(id, fields);

        // A kernel may map what these lead to without naming it.
        for (field, ..) in members {
            let own = clang.decl(field).ty;
            if ty.is_closure || clang.ty(own).is_reference() {
                self.complete(clang, own)?;
            }
        }
        Ok(())
    }
}

/// C cannot say that a part of a constant may change.
pub fn qualified(plain: Code, ty: &Type) -> Code {
    let qualifiers = [
        (ty.is_const && !ty.has_mutable_part, "const"),
        (ty.is_volatile, "volatile"),
        (ty.is_restrict && ty.kind == TypeKind::Pointer, "restrict"),
    ];
    let qualifiers = qualifiers.into_iter().filter(|it| it.0).map(|it| c!(it.1));
    std::iter::once(plain).chain(qualifiers).collect()
}

/// A variable's own alignment, which its private copies need too.
pub fn aligned(ty: Code, align: u32) -> Code {
    match align {
        0 => ty,
        _ => c!("__attribute__ ( ( aligned ( $ ) ) ) $", Code::word(align), ty),
    }
}

fn tag(ty: &Type) -> Code {
    let name = Code::name(Entity::Tag(ty.unqualified), &ty.name);
    c!(if ty.is_union { "union $" } else { "struct $" }, name)
}

/// A closure's fields are named after what they capture.
fn field_name(clang: &mut Clang, record: TypeId, field: DeclId) -> Result<String, Gone> {
    let layout = clang.layout(record)?;
    let name = match layout.captures.iter().find(|capture| capture.field == field) {
        Some(capture) => {
            capture.variable.map_or("this".to_owned(), |it| clang.decl(it).name.clone())
        }
        None => clang.decl(field).name.clone(),
    };
    Ok(if name.is_empty() { "(unnamed)".to_owned() } else { name })
}

/// Each field, with the offset of its class and its own.
fn gather(
    clang: &mut Clang,
    class: TypeId,
    base: u64,
    members: &mut Vec<(DeclId, u64, u64)>,
) -> Result<(), Gone> {
    let layout = clang.layout(class)?;
    for &(inner, offset) in &layout.bases {
        gather(clang, inner, base + offset, members)?;
    }
    members.extend(layout.fields.iter().map(|&(field, offset)| (field, base, base + offset)));
    Ok(())
}
