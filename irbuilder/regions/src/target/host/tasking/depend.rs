//! Dependences, as libomp's lists of `kmp_depend_info`, and the objects of `depobj`.
//!
//! An object points at a list on the heap, whose length is in the entry before its first. Clang
//! lays it out in the same way.

use directives::{Depend, DependKind, Flag, Role};
use hir::*;
use source::Span;

use crate::common::bytes::copy_bytes;
use crate::common::owned;
use crate::target::lowering::Lowering;

const ENTRY_BYTES: i64 = 24;
const LENGTH_OFFSET: i64 = 8;
const FLAGS_OFFSET: i64 = 16;
const ALL_MEMORY: u8 = 0x80;

/// A list and its length, both cheap to repeat.
#[derive(Clone)]
pub struct Dependences {
    list: Expr,
    count: Expr,
}

impl Dependences {
    /// libomp takes a second list, for dependences that are known not to alias.
    pub fn arguments(self) -> [Expr; 4] {
        [self.count.convert(Type::I32), self.list, Expr::i32(0), Expr::null()]
    }
}

fn entry(list: &Expr, position: Expr) -> Expr {
    list.clone().offset_bytes(position * ENTRY_BYTES)
}

fn set_flags(entry: Expr, flags: u8) -> Stmt {
    entry
        .offset_bytes(Expr::i64(FLAGS_OFFSET))
        .deref_as(Type::U8)
        .assign(Expr::int(flags, Type::U8))
}

fn flags(kind: DependKind) -> u8 {
    match kind {
        DependKind::In => 1,
        DependKind::Out | DependKind::InOut | DependKind::Object => 3,
        DependKind::MutexInOutSet => 4,
        DependKind::InOutSet => 8,
    }
}

/// The entry before the list that an object points at.
fn header(list: Expr) -> Expr {
    entry(&list, Expr::i64(-1))
}

fn length_of(list: Expr) -> Place {
    header(list).deref_as(Type::I64)
}

fn list_of(object: Place) -> Expr {
    object.load().convert(Type::byte_pointer())
}

/// The object that a clause names, if it is `depend(depobj: ...)`.
fn object_of(depend: &Depend<Hir>) -> Option<Place> {
    depend
        .item
        .as_ref()
        .filter(|_| depend.kind == DependKind::Object)
        .map(|item| item.place.clone())
}

fn take_depends(construct: &mut Construct) -> Vec<Depend<Hir>> {
    construct.take(|kind| match kind {
        ClauseKind::Depend(depend) => Some(depend.clone()),
        _ => None,
    })
}

impl Lowering<'_> {
    /// Takes a construct's `depend` clauses. Their list lasts until the end of `block`.
    pub(super) fn dependences(
        &mut self,
        block: &mut Block,
        construct: &mut Construct,
    ) -> Option<Dependences> {
        let mut depends = take_depends(construct);
        depends.retain(|depend| match (depend.kind, &depend.item) {
            (DependKind::Object, Some(item)) => self.is_depend_object(item),
            _ => true,
        });
        if depends.is_empty() {
            return None;
        }
        let count = self.count_entries(block, &mut depends);
        let list = match count.as_int() {
            Some(count) => {
                let array = self.module.declare(block, Type::I64.array(3 * count as u64));
                self.module.address(array)
            }
            None => self.heap(block, (count.clone() + 1) * ENTRY_BYTES, 8, None),
        };
        self.fill_entries(block, &depends, &list);
        Some(Dependences { list, count })
    }

    pub(super) fn wait_for(&mut self, dependences: Dependences, span: Span) -> Stmt {
        self.kmp(rt::__kmpc_omp_wait_deps, span, dependences.arguments()).eval()
    }

    fn is_depend_object(&mut self, item: &Item) -> bool {
        let is_handle = matches!(item.place.ty, Type::Pointer(_) | Type::Int { bits: 64, .. });
        if !is_handle {
            self.diagnostics.error(item.span, format!("`{}` is not a depend object", item.text));
        }
        is_handle
    }

    /// Evaluates the iterators' ranges at the end of `block`, and yields the length of the list.
    fn count_entries(&mut self, block: &mut Block, depends: &mut [Depend<Hir>]) -> Expr {
        if depends
            .iter()
            .all(|depend| depend.iterators.is_empty() && depend.kind != DependKind::Object)
        {
            return Expr::int(depends.len() as u64, Type::I64);
        }
        let count = self.module.define(block, Expr::i64(0));
        for depend in depends {
            for range in &mut depend.iterators {
                for bound in [&mut range.begin, &mut range.end, &mut range.step] {
                    *bound = self.module.keep(block, bound.clone());
                }
            }
            let added =
                object_of(depend).map_or(Expr::i64(1), |object| length_of(list_of(object)).load());
            let grow = self.module.place(count).assign(self.module.load(count) + added);
            block.push(self.iterate(depend, vec![grow]));
        }
        self.module.load(count)
    }

    fn fill_entries(&mut self, block: &mut Block, depends: &[Depend<Hir>], list: &Expr) {
        let filled = self.module.define(block, Expr::i64(0));
        let next = entry(list, self.module.load(filled));
        for depend in depends {
            let mut each = Block::new();
            let added = match object_of(depend) {
                Some(object) => {
                    let from = self.module.keep(&mut each, list_of(object));
                    let length = length_of(from.clone()).load();
                    each.push(copy_bytes(next.clone(), from, length.clone() * ENTRY_BYTES));
                    length
                }
                None => {
                    self.describe(&mut each, depend, next.clone());
                    Expr::i64(1)
                }
            };
            each.push(self.module.place(filled).assign(self.module.load(filled) + added));
            block.push(self.iterate(depend, each));
        }
    }

    fn describe(&mut self, block: &mut Block, depend: &Depend<Hir>, entry: Expr) {
        let (address, bytes, flags) = match &depend.item {
            Some(item) if matches!(item.place.ty, Type::Descriptor(_)) => {
                let (first, count) = owned::described_extent(&item.place, &item.sections);
                let bytes = count * self.module.size(&first.ty);
                (first.address(), bytes, flags(depend.kind))
            }
            Some(item) => {
                let step = |place: Place, section: &Section| place.index(section.lower.clone());
                let first = item.sections.iter().fold(item.place.clone(), step);
                let size = self.module.size(&first.ty);
                let bytes = item
                    .sections
                    .iter()
                    .fold(size, |bytes, section| bytes * section.length.clone());
                (first.address(), bytes, flags(depend.kind))
            }
            None => (Expr::null(), Expr::i64(0), ALL_MEMORY),
        };
        block.push(entry.clone().deref_as(Type::byte_pointer()).assign(address));
        block.push(
            entry.clone().offset_bytes(Expr::i64(LENGTH_OFFSET)).deref_as(Type::I64).assign(bytes),
        );
        block.push(set_flags(entry, flags));
    }

    /// Runs `body` for each value of a clause's iterators.
    fn iterate(&mut self, depend: &Depend<Hir>, body: Block) -> Stmt {
        Stmt::block(depend.iterators.iter().rev().fold(body, |body, range| {
            let mut block = Block::new();
            let [begin, end, step] =
                [&range.begin, &range.end, &range.step].map(|it| it.clone().convert(Type::I64));
            let position = self.module.define(&mut block, begin);
            let (value, variable) = (self.module.load(position), self.module.place(range.variable));
            let rises = Expr::i64(0).less_than(step.clone());
            let goes_on =
                rises.select(value.clone().less_than(end.clone()), end.less_than(value.clone()));
            let set = variable.clone().assign(value.clone().convert(variable.ty));
            let pass = vec![Stmt::declare(range.variable), set, Stmt::block(body)];
            block.push(Stmt::repeat(
                goes_on,
                pass,
                vec![self.module.place(position).assign(value + step)],
            ));
            block
        }))
    }

    pub(super) fn lower_depobj(&mut self, construct: &mut Construct) -> Block {
        let Some(object) = construct.take_items(Role::DependObject).pop() else {
            return self.refuse(construct);
        };
        let (mut block, mut depends) = (Block::new(), take_depends(construct));
        if !self.is_depend_object(&object) {
            construct.clauses.clear();
            return block;
        }
        let object = self.module.keep(&mut block, object.place.address()).deref();
        let list = list_of(object.clone());
        if construct.take_flag(Flag::Destroy) {
            block.push(self.free(header(list)));
        } else if let [Depend { item: None, kind, .. }] = depends[..] {
            let position = self.module.declare(&mut block, Type::I64);
            let update = set_flags(entry(&list, self.module.load(position)), flags(kind));
            block.push(Stmt::count(position, Expr::i64(0), length_of(list).load(), vec![update]));
        } else {
            let count = self.count_entries(&mut block, &mut depends);
            let bytes = ((count.clone() + 1) * ENTRY_BYTES).convert(Type::U64);
            let memory = self.runtime.allocate(self, bytes, 8, None);
            let list = self.module.keep(&mut block, entry(&memory, Expr::i64(1)));
            block.push(length_of(list.clone()).assign(count));
            self.fill_entries(&mut block, &depends, &list);
            block.push(object.clone().assign(list.convert(object.ty)));
        }
        block
    }
}
