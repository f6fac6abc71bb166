//! Finds the members of records that a region names, such as `s.count` and `p->inner.data`.

use hir::visit::Visitor;
use hir::{DescriptorWord, Expr, ExprKind, Item, Module, Place, PlaceKind, Stmt, Type, VarId};
use indexmap::IndexMap;
use source::Span;

/// For each record variable or pointer to a record, the members by their positions at each depth.
/// A use of the record itself has no positions.
pub type Members = IndexMap<VarId, IndexMap<Vec<u32>, Member>>;

pub struct Member {
    pub place: Place,
    /// It is a pointer or a descriptor, and the region reads or writes what it points at.
    pub is_followed: bool,
    /// The region does more than read it.
    pub may_change: bool,
}

pub fn used_members(module: &Module, body: &[Stmt]) -> Members {
    let mut finder = Finder { module, found: Members::default() };
    finder.block(body);
    finder.found
}

/// The member as a list item, spelt as its language would.
pub fn member_item(module: &Module, place: &Place, span: Span) -> Item {
    fn spell(module: &Module, place: &Place) -> String {
        match &place.kind {
            PlaceKind::Field(base, position) => match &*field(module, base, *position).name {
                "" => spell(module, base),
                name => match spell(module, base) {
                    pointer if pointer.ends_with("->") => pointer + name,
                    record => record + module.language.pick(".", "%") + name,
                },
            },
            kind => {
                let name = root(place).map_or("", |root| &module[root].name);
                let is_pointer =
                    matches!(kind, PlaceKind::Deref(pointer) if describer(pointer).is_none());
                format!("{name}{}", if is_pointer { "->" } else { "" })
            }
        }
    }
    Item { place: place.clone(), sections: Vec::new(), text: spell(module, place), span, id: None }
}

fn field<'a>(module: &'a Module, record: &Place, position: u32) -> &'a hir::Field {
    let Type::Record(record) = record.ty else { unreachable!("only records have fields") };
    &module[record].fields[position as usize]
}

/// The variable that is the record, or that points at it.
fn root(record: &Place) -> Option<VarId> {
    match &record.kind {
        PlaceKind::Deref(pointer) => pointer.as_variable().or_else(|| describer(pointer)),
        _ => record.as_variable(),
    }
}

/// The descriptor of a scalar, if this is the address that it holds.
pub fn describer(pointer: &Expr) -> Option<VarId> {
    match &pointer.kind {
        ExprKind::Convert(inner) => describer(inner),
        ExprKind::Load(word) => match &word.kind {
            PlaceKind::Described(descriptor, DescriptorWord::Data) if matches!(&descriptor.ty, Type::Descriptor(it) if it.rank == 0) => {
                descriptor.as_variable()
            }
            _ => None,
        },
        _ => None,
    }
}

struct Finder<'a> {
    module: &'a Module,
    found: Members,
}

impl Finder<'_> {
    /// A member of a union has no bytes of its own, so the union stands for it.
    fn path(&self, mut place: &Place) -> Option<(VarId, Vec<u32>)> {
        let mut path = Vec::new();
        while let PlaceKind::Field(base, position) = &place.kind {
            if matches!(base.ty, Type::Record(record) if self.module[record].is_union) {
                return None;
            }
            path.insert(0, *position);
            place = base;
        }
        let is_record = matches!(place.ty, Type::Record(_));
        Some((root(place).filter(|_| is_record)?, path))
    }

    fn note(&mut self, place: &Place) -> Option<&mut Member> {
        let (root, path) = self.path(place)?;
        let new = || Member { place: place.clone(), is_followed: false, may_change: false };
        Some(self.found.entry(root).or_default().entry(path).or_insert_with(new))
    }

    fn access(&mut self, place: &Place, may_change: bool) {
        if let Some(member) = self.note(place) {
            member.may_change |= may_change;
            return;
        }
        hir::visit::with_stack(|| match &place.kind {
            PlaceKind::Field(base, _) => self.access(base, may_change),
            PlaceKind::Index(base, index) => {
                self.access(base, may_change);
                self.expr(index);
            }
            PlaceKind::Described(base, _) => self.access(base, may_change),
            PlaceKind::Element(base, indices) => {
                self.follow(base);
                self.access(base, false);
                self.exprs(indices);
            }
            PlaceKind::Deref(pointer) => {
                self.note_followed(pointer);
                self.expr(pointer);
            }
            PlaceKind::Var(_) => {}
        });
    }

    fn follow(&mut self, pointer: &Place) {
        if let Some(member) = self.note(pointer) {
            member.is_followed = true;
        }
    }

    fn note_followed(&mut self, pointer: &Expr) {
        match &pointer.kind {
            ExprKind::Offset(operands) => self.note_followed(&operands[0]),
            ExprKind::Convert(inner) if inner.ty.is_pointer() => self.note_followed(inner),
            ExprKind::Load(place) => match &place.kind {
                PlaceKind::Described(descriptor, DescriptorWord::Data) => self.follow(descriptor),
                _ => self.follow(place),
            },
            _ => {}
        }
    }
}

impl Visitor for Finder<'_> {
    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Load(place) => self.access(place, false),
            _ => self.walk_expr(expr),
        }
    }

    fn place(&mut self, place: &Place) {
        self.access(place, true);
    }
}
