//! Inserts the calls of the runtime, with their labels.

use std::cell::RefCell;

use abi::check::{DESCRIPTION, Event};
use abi::label::Label;
use abi::rt;
use inkwell::module::Module;
use rustc_hash::FxHashMap;

use super::accesses::{Access, library_name};
use super::copies::Copies;
use super::slots::{self, Slots};
use crate::ir::{Builder, ModuleExt, Value};

/// The calls that matter, each with the index of its argument that does.
const HOST_CALLS: [(&str, u32, Event); 4] = [
    ("free", 0, Event::FREE),
    ("realloc", 0, Event::FREE),
    ("reallocarray", 0, Event::FREE),
    ("_FortranAioOutputDescriptor", 1, Event::DESCRIBED),
];
const DEVICE_CALLS: [(&str, u32, Event); 3] = [
    ("__ferry_lock", 0, Event::LOCK),
    ("omp_set_lock", 0, Event::LOCK),
    ("omp_unset_lock", 0, Event::UNLOCK),
];

pub struct Checks<'a, 'ctx> {
    pub module: &'a Module<'ctx>,
    is_host: bool,
    model: Event,
    labels: RefCell<FxHashMap<String, Value>>,
}

/// What the source says of an operand.
pub struct Description {
    label: String,
    event: Event,
    number: u64,
}

/// `None` if the operand is exempt.
pub fn description(instruction: Value, operand: u32) -> Option<Description> {
    let Some(parts) = instruction.metadata(&format!("{DESCRIPTION}{operand}")) else {
        let (file, line, column) = instruction.position();
        let label = Label { file, line, column, ..Label::default() }.encode_item();
        let is_exempt = instruction.metadata("nosanitize").is_some();
        return (!is_exempt).then_some(Description { label, event: Event::empty(), number: 0 });
    };
    let [label, event, number] = parts[..] else { return None };
    Some(Description {
        label: label.as_metadata_text()?,
        event: Event::from_bits(event.as_number()? as u32)?,
        number: number.as_number()?,
    })
}

impl<'a, 'ctx> Checks<'a, 'ctx> {
    pub fn new(module: &'a Module<'ctx>, is_host: bool, is_openacc: bool) -> Self {
        let model = if is_openacc { Event::OPENACC } else { Event::empty() };
        Checks { module, is_host, model, labels: RefCell::default() }
    }

    pub fn insert(
        &self,
        at: &Builder,
        (address, bytes): (Value, Value),
        event: Event,
        description: &Description,
    ) {
        let module = self.module;
        let function = if self.is_host { *rt::__ferry_check_host } else { *rt::__ferry_check };
        let mut labels = self.labels.borrow_mut();
        let label = labels.entry(description.label.clone());
        let label = *label.or_insert_with_key(|text| module.new_text(text));
        let event = module.integer(32).int((event | self.model).bits().into());
        at.call(
            module.runtime(function),
            &[address, at.resize(bytes, module.integer(64)), event, label],
        );
    }

    pub fn access(&self, access: &Access, slots: &Slots, copies: &Copies) {
        let (instruction, address) = (access.instruction, access.address());
        let Some(description) = description(instruction, access.operand) else { return };
        let before = Builder::before(instruction);
        let mut event = access.event | (description.event & Event::AGGREGATE);
        let among = description.event & (Event::AMONG_THREADS | Event::AMONG_TEAMS);
        if !among.is_empty() && !self.is_host {
            let number = self.module.pointer().address(self.number(description.number));
            self.insert(&before, (number, access.bytes), event | among, &description);
        }
        let root = slots::root(address);
        if (slots.is_private(address) && !copies.uses.contains(&instruction))
            || (root.is_variable() && root.is_read_only())
            || address.ty() != self.module.pointer()
        {
            return;
        }
        let is_write = event.contains(Event::WRITE);
        event.set(Event::COPY, !is_write && copies.reads.contains(&instruction));
        self.insert(&before, (address, access.bytes), event, &description);
        // The host's memory has no shadow to mark.
        if is_write && !self.is_host && copies.writes.contains(&instruction) {
            let after = Builder::after(instruction);
            self.insert(&after, (address, access.bytes), Event::COPIED, &description);
        }
    }

    /// Reports an instruction that is an event, and no access.
    pub fn call(&self, call: Value) {
        let report = |operand, address, event| {
            if let Some(description) = description(call, operand) {
                let event = event | description.event;
                self.insert(&Builder::before(call), (address, self.number(0)), event, &description);
            }
        };
        if !self.is_host && call.is_indirect_call() {
            return report(call.arguments().len() as u32, call.callee(), Event::CALL);
        }
        let Some(name) = library_name(call) else { return };
        if name == "donothing"
            && !self.is_host
            && call.metadata(&format!("{DESCRIPTION}0")).is_some()
        {
            return report(0, self.module.pointer().zero(), Event::empty());
        }
        // Every form of C++'s `delete` frees a block from `malloc`.
        let name =
            if name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv") { "free" } else { &name };
        let known = if self.is_host { &HOST_CALLS[..] } else { &DEVICE_CALLS };
        if let Some(&(_, operand, event)) = known.iter().find(|(known, ..)| *known == name)
            && let Some(&address) = call.arguments().get(operand as usize)
            && address.ty() == self.module.pointer()
        {
            report(operand, address, event);
        }
    }

    pub fn number(&self, value: u64) -> Value {
        self.module.integer(64).int(value)
    }
}
