//! Spells a place as the source does, such as `grid->rows[…].cells`, for messages at run time.

use hir::{Expr, ExprKind, Module, Place, PlaceKind, SourceLanguage, Type, VarId, rt, visit};
use rustc_hash::FxHashMap;

/// Without the subscripts at its end.
#[derive(Clone)]
pub struct Spelling {
    pub variable: String,
    /// Members, and the subscripts before them.
    pub rest: String,
    /// Whether a subscript or `*` comes last.
    is_indexed: bool,
}

impl Spelling {
    fn indexed(self) -> Spelling {
        Spelling { is_indexed: true, ..self }
    }
}

/// Follows one function's statements in order.
#[derive(Default)]
pub struct Speller {
    /// What the compiler's own pointers and descriptors point into.
    aliases: FxHashMap<VarId, Spelling>,
}

impl Speller {
    pub fn note_assignment(&mut self, hir: &Module, place: &Place, value: &Expr) {
        let holder = match &place.kind {
            PlaceKind::Described(descriptor, hir::DescriptorWord::Data) => descriptor,
            _ => place,
        };
        if let Some(own) = holder.as_variable().filter(|&it| hir[it].name.is_empty()) {
            self.aliases.extend(self.target(hir, value).map(|spelling| (own, spelling)));
        }
    }

    pub fn place(&self, hir: &Module, place: &Place) -> Option<Spelling> {
        visit::with_stack(|| match &place.kind {
            PlaceKind::Var(variable) => match hir[*variable].name.as_str() {
                "" => self.aliases.get(variable).cloned(),
                name => {
                    Some(Spelling { variable: name.into(), rest: String::new(), is_indexed: false })
                }
            },
            PlaceKind::Deref(pointer) => self.target(hir, pointer),
            PlaceKind::Index(base, _) | PlaceKind::Element(base, _) => {
                self.place(hir, base).map(Spelling::indexed)
            }
            PlaceKind::Described(base, _) => self.place(hir, base),
            PlaceKind::Field(base, position) => self.member(hir, base, *position),
        })
    }

    fn member(&self, hir: &Module, base: &Place, position: u32) -> Option<Spelling> {
        let (Type::Record(record), mut spelling) = (&base.ty, self.place(hir, base)?) else {
            return None;
        };
        let member = &hir[*record].fields[position as usize].name;
        let is_fortran = hir.language == SourceLanguage::Fortran;
        let joint = match &base.kind {
            _ if member.is_empty() => return Some(spelling),
            PlaceKind::Element(..) | PlaceKind::Index(..) if is_fortran => "(…)%",
            _ if is_fortran => "%",
            _ if !spelling.is_indexed => ".",
            PlaceKind::Deref(pointer) if !matches!(pointer.kind, ExprKind::Offset(_)) => "->",
            _ => "[…].",
        };
        spelling.rest += &format!("{joint}{member}");
        Some(Spelling { is_indexed: false, ..spelling })
    }

    /// What a pointer points into.
    pub fn target(&self, hir: &Module, pointer: &Expr) -> Option<Spelling> {
        visit::with_stack(|| match &pointer.kind {
            ExprKind::Address(place) => self.place(hir, place),
            ExprKind::Load(place)
                if place.as_variable().is_some_and(|it| self.aliases.contains_key(&it)) =>
            {
                self.place(hir, place)
            }
            ExprKind::Load(place) => self.place(hir, place).map(Spelling::indexed),
            ExprKind::Convert(inner) | ExprKind::Sequence(_, inner) => self.target(hir, inner),
            ExprKind::Call(call)
                if call
                    .direct_callee()
                    .is_some_and(|it| hir[it].symbol.name == rt::__ferry_device_function.name) =>
            {
                self.target(hir, &call.arguments[0])
            }
            ExprKind::Offset(operands) => self.target(hir, &operands[0]).map(Spelling::indexed),
            _ => None,
        })
    }
}
