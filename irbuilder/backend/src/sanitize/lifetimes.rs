//! Where the lives of the host's variables begin and end. A mapping must not outlast one, and
//! what was known of the memory does not hold for its next owner.

use abi::check::Event;
use abi::rt;
use llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashSet;

use super::accesses::library_name;
use super::checks::{Checks, description};
use super::slots::{Slots, is_lifetime_marker};
use crate::ir::{Builder, ModuleExt, Place, Type, Value};

pub struct Moment {
    /// The check goes before this.
    instruction: Value,
    extent: Extent,
    event: Event,
}

#[derive(Clone, Copy)]
enum Extent {
    Object(Value, Type),
    /// A slot whose size is an operand.
    Grown(Value),
    /// The stack from its top to where this pointer marks.
    StackBelow(Value),
    /// The stack from its top to where that was when the function began.
    AllGrown,
}

pub fn find(function: Value, instructions: &[Value], slots: &Slots) -> Vec<Moment> {
    let mut moments = Vec::new();
    let is_main = is_main_program(function);
    let mut add = |instruction, extent, event| {
        // A program may end with its data still mapped.
        if !(is_main && event == Event::END && only_returns_after(instruction)) {
            moments.push(Moment { instruction, extent, event });
        }
    };
    let returns =
        Vec::from_iter(instructions.iter().copied().filter(|it| it.opcode() == Some(LLVMRet)));
    let is_reachable_slot = |it: &Value| it.opcode() == Some(LLVMAlloca) && !slots.is_private(*it);
    let mut has_grown = false;
    for slot in instructions.iter().copied().filter(is_reachable_slot) {
        let object = Extent::Object(slot, slot.allocated_type());
        let markers = Vec::from_iter(slot.users().into_iter().filter(|&it| is_lifetime_marker(it)));
        if slot.operand(0).as_number() != Some(1) || slot.block() != function.blocks()[0] {
            has_grown = true;
            add(slot.next(), Extent::Grown(slot), Event::BEGIN);
        } else if markers.is_empty() {
            add(slot.next(), object, Event::BEGIN);
            returns.iter().for_each(|&exit| add(exit, object, Event::END));
        }
        for marker in markers {
            match library_name(marker).is_some_and(|name| name == "lifetime.start") {
                true => add(marker.next(), object, Event::BEGIN),
                false => add(marker, object, Event::END),
            }
        }
    }
    for (index, parameter) in function.parameters().into_iter().enumerate() {
        if let Some(copy) = function.attribute(Place::Parameter(index), "byval") {
            let object = Extent::Object(parameter, copy.ty());
            add(function.first_instruction(), object, Event::BEGIN);
            returns.iter().for_each(|&exit| add(exit, object, Event::END));
        }
    }
    if has_grown {
        let restores = |it: &&Value| library_name(**it).is_some_and(|name| name == "stackrestore");
        for &restore in instructions.iter().filter(restores) {
            add(restore, Extent::StackBelow(restore.operand(0)), Event::END);
        }
        returns.iter().for_each(|&exit| add(exit, Extent::AllGrown, Event::END));
    }
    moments
}

/// C's, or the function that Fortran's `main` calls just before it ends the program.
fn is_main_program(function: Value) -> bool {
    let is_last = |call: Value| {
        library_name(call.next()).is_some_and(|name| name == rt::_FortranAProgramEndStatement.name)
    };
    function.name() == "main" || function.calls().into_iter().any(is_last)
}

/// Whether no function is called between here and the return, but to free memory.
fn only_returns_after(first: Value) -> bool {
    let (mut starts, mut seen) = (vec![first], FxHashSet::default());
    while let Some(start) = starts.pop() {
        let block = start.block();
        let is_work = |it: Value| {
            it.is_call_or_invoke()
                && !(it.callee().is_function() && it.callee().is_intrinsic())
                && library_name(it).is_none_or(|name| name != "free" && !name.starts_with("_Zd"))
        };
        if block.instructions().skip_while(|&it| it != start).any(is_work) {
            return false;
        }
        let successors = block.terminator().successors().into_iter();
        starts.extend(successors.filter(|&it| seen.insert(it)).map(|it| it.first()));
    }
    true
}

impl Moment {
    pub fn mark(&self, checks: &Checks) {
        let Some(description) = description(self.instruction, 0) else { return };
        let (module, at) = (checks.module, Builder::before(self.instruction));
        let word = module.integer(64);
        let top = |at: &Builder| {
            at.call(module.declare("llvm.stacksave.p0", module.pointer().function(&[], false)), &[])
        };
        let below = |mark| {
            let top = top(&at);
            (top, at.subtract(at.reinterpret(mark, word), at.reinterpret(top, word)))
        };
        let range = match self.extent {
            Extent::Object(address, ty) => (address, checks.number(module.size_of(ty))),
            Extent::Grown(slot) => {
                let each = checks.number(module.size_of(slot.allocated_type()));
                (slot, at.multiply(at.resize(slot.operand(0), word), each))
            }
            Extent::StackBelow(mark) => below(mark),
            Extent::AllGrown => {
                below(top(&Builder::before(self.instruction.parent().first_instruction())))
            }
        };
        checks.insert(&at, range, self.event, &description);
    }
}
