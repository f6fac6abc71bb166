//! Finds the members of records that a region names, such as `s.count` and `s.inner.data`.

use hir::visit::Visitor;
use hir::{Item, Module, Place, PlaceKind, Stmt, Type, VarId};
use indexmap::IndexMap;
use source::Span;

/// For each record variable, its members by their positions at each depth.
pub type Members = IndexMap<VarId, IndexMap<Vec<u32>, Place>>;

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
}

impl Visitor for Finder<'_> {
    fn place(&mut self, place: &Place) {
        match self.path(place) {
            Some((root, path)) => {
                self.found.entry(root).or_default().entry(path).or_insert_with(|| place.clone());
            }
            None => self.walk_place(place),
        }
    }
}
