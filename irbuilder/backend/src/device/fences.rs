//! Spells out the orderings of atomic accesses that LLVM's code generators would lose.

use inkwell::module::Module;
use llvm_sys::LLVMAtomicOrdering::{
    LLVMAtomicOrderingAcquire as Acquire, LLVMAtomicOrderingAcquireRelease as AcquireRelease,
    LLVMAtomicOrderingMonotonic as Relaxed, LLVMAtomicOrderingRelease as Release,
    LLVMAtomicOrderingSequentiallyConsistent as Sequential,
};
use llvm_sys::LLVMOpcode;

use crate::ir::{Builder, ModuleExt};

/// The NVPTX code generator emits every `atomicrmw` as a relaxed one.
pub(super) fn fence_atomic_updates(module: &Module<'_>) {
    for update in module.instructions() {
        if update.opcode() != Some(LLVMOpcode::LLVMAtomicRMW) {
            continue;
        }
        let (ordering, scope) = (update.ordering(), update.scope());
        match ordering {
            Sequential => Builder::before(update).fence(Sequential, scope),
            Release | AcquireRelease => Builder::before(update).fence(AcquireRelease, scope),
            _ => {}
        }
        if matches!(ordering, Acquire | AcquireRelease | Sequential) {
            Builder::before(update.next()).fence(AcquireRelease, scope);
        }
        update.set_ordering(Relaxed);
    }
}

/// On these AMD GPUs a release writes the cache back, with `buffer_wbl2`. LLVM 22 drops the wait for
/// that unless some other access is outstanding, but it keeps a wait that the code asks for.
///
/// The code generator makes no difference between a sequentially consistent write or fence and one
/// that releases and acquires.
pub(super) fn await_write_backs(module: &Module<'_>, processor: &str) {
    /// `vmcnt(0)`, with the other counters at their largest.
    const MEMORY_ACCESSES: u64 = 0xf70;
    let scopes: &[&str] = match processor {
        "gfx90a" => &[""],
        "gfx942" | "gfx950" => &["", "agent"],
        _ => return,
    };
    let scopes = Vec::from_iter(scopes.iter().map(|name| module.scope_named(name)));
    let counters = module.integer(32);
    for atomic in module.instructions().into_iter().filter(|each| each.is_atomic()) {
        let (opcode, ordering, scope) = (atomic.opcode(), atomic.ordering(), atomic.scope());
        if opcode == Some(LLVMOpcode::LLVMLoad)
            || !matches!(ordering, Release | AcquireRelease | Sequential)
            || !scopes.contains(&scope)
        {
            continue;
        }
        let wait = module.void().function(&[counters], false);
        let wait = module.declare("llvm.amdgcn.s.waitcnt", wait);
        let builder = Builder::before(atomic);
        builder.fence(Release, scope);
        builder.call(wait, &[counters.int(MEMORY_ACCESSES)]);
        match (opcode, ordering) {
            (Some(LLVMOpcode::LLVMFence), Release) => atomic.erase(),
            (Some(LLVMOpcode::LLVMStore), _) | (_, Release) => atomic.set_ordering(Relaxed),
            _ => atomic.set_ordering(Acquire),
        }
    }
}
