//! Finds the members of records that a region names, such as `s.count` and `s.inner.data`.

use hir::visit::Visitor;
use hir::{Expr, ExprKind, Item, Module, Place, PlaceKind, Stmt, StmtKind, Type, VarId};
use indexmap::IndexMap;
use source::Span;

/// For each record variable, its members by their positions at each depth.
pub type Members = IndexMap<VarId, IndexMap<Vec<u32>, Member>>;

pub struct Member {
    pub place: Place,
    /// It is a pointer, and the region reads or writes what it points at.
    pub is_followed: bool,
    pub is_assigned: bool,
}

pub fn used_members(module: &Module, body: &[Stmt]) -> Members {
    let mut finder = Finder { module, found: Members::default() };
    finder.block(body);
    finder.found
}

/// The member as a list item, spelt with dots.
pub fn member_item(module: &Module, place: &Place, span: Span) -> Item {
    fn spell(module: &Module, place: &Place) -> String {
        match &place.kind {
            PlaceKind::Field(base, position) => match &*field(module, base, *position).name {
                "" => spell(module, base),
                name => format!("{}.{name}", spell(module, base)),
            },
            _ => place.root().map(|root| module[root].name.clone()).unwrap_or_default(),
        }
    }
    Item { place: place.clone(), sections: Vec::new(), text: spell(module, place), span }
}

fn field<'a>(module: &'a Module, record: &Place, position: u32) -> &'a hir::Field {
    let Type::Record(record) = record.ty else { unreachable!("only records have fields") };
    &module[record].fields[position as usize]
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
        Some((place.as_variable().filter(|_| !path.is_empty())?, path))
    }

    fn note(&mut self, place: &Place) -> Option<&mut Member> {
        let (root, path) = self.path(place)?;
        let new = || Member { place: place.clone(), is_followed: false, is_assigned: false };
        Some(self.found.entry(root).or_default().entry(path).or_insert_with(new))
    }

    fn note_followed(&mut self, pointer: &Expr) {
        match &pointer.kind {
            ExprKind::Offset(operands) => self.note_followed(&operands[0]),
            ExprKind::Convert(inner) if inner.ty.is_pointer() => self.note_followed(inner),
            ExprKind::Load(place) => {
                if let Some(member) = self.note(place) {
                    member.is_followed = true;
                }
            }
            _ => {}
        }
    }
}

impl Visitor for Finder<'_> {
    fn stmt(&mut self, stmt: &Stmt) {
        if let StmtKind::Assign(place, _) = &stmt.kind
            && let Some(member) = self.note(place)
        {
            member.is_assigned = true;
        }
        self.walk_stmt(stmt);
    }

    fn place(&mut self, place: &Place) {
        if let PlaceKind::Deref(pointer) = &place.kind {
            self.note_followed(pointer);
        }
        if self.note(place).is_none() {
            self.walk_place(place);
        }
    }
}
