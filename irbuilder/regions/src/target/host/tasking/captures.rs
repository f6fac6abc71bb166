//! What a task takes with it: copies of its `firstprivate` variables, and the addresses of the
//! rest. They lie in the task's own memory, after libomp's header.

use hir::uses::{Usage, free_variables};
use hir::*;
use rustc_hash::FxHashSet;

use crate::common::bytes::clear_bytes;
use crate::common::owned;
use crate::common::pinned::{Objects, is_pinned};
use crate::target::lowering::Lowering;

/// The size of libomp's `kmp_task_t`, rounded up to [`ALIGN`].
const HEADER_BYTES: u64 = 48;

/// What a task's memory is aligned to.
const ALIGN: u32 = 16;

pub struct Captures {
    /// An `I64`: the size of the task, with its header.
    pub bytes: Expr,
    /// Fills in a new task.
    pub store: Block,
    /// Declares the variables again, in the function that runs the task.
    pub restore: Block,
    /// Follows `restore`, and destroys the pinned copies, even those of a task that never runs.
    pub end: Block,
}

/// `new` and `running` point at the task in its creator and in its own function.
pub fn capture(
    cx: &mut Lowering,
    body: &[Stmt],
    copied: &FxHashSet<VarId>,
    [new, running]: [Expr; 2],
) -> Captures {
    let module = &mut *cx.module;
    let mut uses = free_variables(module, body);
    uses.retain(|variable, _| copied.contains(variable) || !cx.scope.is_global(module, *variable));
    // A constructor has its effects even if nothing uses the copy.
    let mut objects =
        Vec::from_iter(copied.iter().filter(|&&it| is_pinned(module, &module[it].ty)));
    objects.sort_unstable();
    for &object in objects {
        for variable in module[object].ty.length_variables().chain([object]) {
            uses.entry(variable).or_insert(Usage::READ);
        }
    }
    let lengths: FxHashSet<VarId> =
        uses.keys().flat_map(|&it| module[it].ty.length_variables()).collect();
    let is_copied = |variable: VarId, usage: Usage| {
        let Variable { name, ty, .. } = &module[variable];
        let is_settled = name.is_empty() && usage == Usage::READ && !ty.is_aggregate();
        copied.contains(&variable) || lengths.contains(&variable) || is_settled
    };
    let mut captured: Vec<_> =
        uses.into_iter().map(|(it, usage)| (it, is_copied(it, usage))).collect();
    // Arrays of variable length go last, where their offsets can use their lengths.
    captured.sort_by_key(|&(it, is_copied)| is_copied && module.size_of(&module[it].ty).is_none());

    let mut end = Expr::int(HEADER_BYTES, Type::I64);
    let [mut store, mut restore, mut ends] = [(); 3].map(|()| Block::new());
    for (variable, is_copied) in captured {
        let place = module.place(variable);
        let stored = if is_copied { place.ty.clone() } else { Type::byte_pointer() };
        let align = i64::from(module.align_of(&stored).min(ALIGN));
        let (offset, bytes) = ((end + (align - 1)) / align * align, module.size(&stored));
        let [to, from] = [&new, &running].map(|task| task.clone().offset_bytes(offset.clone()));
        end = offset + bytes;
        if !is_copied {
            store.push(to.deref_as(stored.clone()).assign(place.address()));
            restore.push(Stmt::bind(variable, from.deref_as(stored).load()));
            continue;
        }
        if is_pinned(module, &stored) {
            // It cannot move to a place with more alignment, so it gets room to spare.
            let wanted = module.align_of(&stored).max(module[variable].align.unwrap_or(1));
            let spare = Some(i64::from(wanted)).filter(|&wanted| wanted > align);
            end = end + spare.unwrap_or(0);
            let [to, from] = [to, from].map(|slot| match spare {
                Some(align) => aligned(slot, align),
                None => slot,
            });
            store.push(
                Objects::at(module, &to.deref_as(stored)).copy(module, place.clone().address()),
            );
            restore.push(Stmt::bind(variable, from));
            ends.splice(..0, Objects::at(module, &place).destroy(module));
            continue;
        }
        let [to, from] = [to, from]
            .map(|slot| Place { access: Access::UNALIGNED, ..slot.deref_as(stored.clone()) });
        let copy = to.clone().assign(place.clone().load());
        store.push(match module[variable].is_optional {
            true => {
                let clear = clear_bytes(to.clone().address(), module.size(&stored));
                Stmt::branch(place.clone().address().is_zero(), vec![clear], vec![copy])
            }
            false => copy,
        });
        if stored.is_aggregate() && is_usable_in_place(module, variable) {
            restore.push(Stmt::bind(variable, from.address()));
        } else {
            restore.extend([Stmt::declare(variable), place.clone().assign(from.load())]);
        }
        if owned::is_deep(module, &place) {
            store.extend(owned::separate(module, &to, true));
            restore.push(StmtKind::Defer(owned::destroy(module, &place)).into());
        }
    }
    Captures { bytes: end, store, restore, end: ends }
}

fn aligned(address: Expr, align: i64) -> Expr {
    let number = address.clone().convert(Type::I64);
    address.offset_bytes((number.clone() + (align - 1)) / align * align - number)
}

fn is_usable_in_place(module: &Module, variable: VarId) -> bool {
    module[variable].align.is_none() && module.align_of(&module[variable].ty) <= ALIGN
}
