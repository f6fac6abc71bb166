//! Collects one function's instructions, for either reader, and finishes it for the machine.

mod joins;
mod registers;

use crate::code::{Function, Guard, Instruction, Op, Operand, Register, Special};
use crate::lanes::formula;

/// What a call keeps on the stack at the least: where to return to.
const LEAST_FRAME_BYTES: u64 = 16;

#[derive(Clone, Copy)]
pub struct Label(usize);

#[derive(Default)]
pub struct Assembler {
    instructions: Vec<Instruction>,
    /// The instruction at each label.
    labels: Vec<Option<usize>>,
    parameters: Vec<Register>,
    registers: u32,
    frame_bytes: u64,
    has_dynamic_frame: bool,
    /// The top of the caller's stack, unless this is a kernel.
    callers_top: Option<Operand>,
    line: u32,
    guard: Option<Guard>,
    is_counted: bool,
}

impl Assembler {
    pub fn new(is_kernel: bool) -> Assembler {
        let mut assembler = Assembler::default();
        if !is_kernel {
            assembler.callers_top = Some(assembler.read(Special::StackTop));
            assembler.reserve_in_frame(LEAST_FRAME_BYTES, LEAST_FRAME_BYTES);
        }
        assembler
    }

    /// What follows comes from one instruction of the source.
    pub fn begin(&mut self, line: u32, guard: Option<Guard>) {
        (self.line, self.guard, self.is_counted) = (line, guard, true);
    }

    /// What follows is the machine's own work.
    pub fn begin_hidden(&mut self) {
        (self.guard, self.is_counted) = (None, false);
    }

    pub fn register(&mut self) -> Register {
        self.registers += 1;
        self.registers - 1
    }

    pub fn add_parameter(&mut self, register: Register) {
        self.parameters.push(register);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label.0] = Some(self.instructions.len());
    }

    pub fn emit(&mut self, op: Op, results: &[Register], operands: &[Operand]) {
        // Only a jump parts a warp's lanes, so that there is one place where they must meet again.
        let parts_lanes = !op.is_straight() && !matches!(op, Op::Jump { .. });
        if let Some(guard) = self.guard.take_if(|_| parts_lanes) {
            let after = self.label();
            self.jump_if(Guard { wanted: !guard.wanted, ..guard }, after);
            self.emit(op, results, operands);
            self.place(after);
            self.guard = Some(guard);
            return;
        }
        self.instructions.push(Instruction {
            op,
            results: results.into(),
            operands: operands.into(),
            guard: self.guard,
            line: self.line,
            is_counted: std::mem::take(&mut self.is_counted),
        });
    }

    /// Emits an instruction whose result is a new register.
    pub fn produce(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let result = self.register();
        self.emit(op, &[result], operands);
        Operand::Register(result)
    }

    pub fn compute<const N: usize>(
        &mut self,
        result: Register,
        operands: [Operand; N],
        rule: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) {
        self.emit(Op::Compute(formula(rule)), &[result], &operands);
    }

    /// As `compute`, into a new register.
    pub fn derive<const N: usize>(
        &mut self,
        operands: [Operand; N],
        rule: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Operand {
        self.produce(Op::Compute(formula(rule)), &operands)
    }

    pub fn copy(&mut self, result: Register, value: Operand) {
        self.compute(result, [value], |[value]| value);
    }

    pub fn read(&mut self, special: Special) -> Operand {
        self.produce(Op::Read(special), &[])
    }

    pub fn jump(&mut self, label: Label) {
        self.emit(Op::Jump { target: label.0, join: None }, &[], &[]);
    }

    pub fn jump_if(&mut self, guard: Guard, label: Label) {
        let outer = self.guard.replace(guard);
        self.jump(label);
        self.guard = outer;
    }

    pub fn jump_if_equal(&mut self, value: Operand, wanted: u64, label: Label) {
        let register = self.register();
        self.compute(register, [value], move |[value]| u64::from(value == wanted));
        self.jump_if(Guard { register, wanted: true }, label);
    }

    pub fn frame_bytes(&self) -> u64 {
        self.frame_bytes
    }

    /// Stack memory that every call has. Gives its local address.
    pub fn reserve_in_frame(&mut self, bytes: u64, alignment: u64) -> Operand {
        self.frame_bytes = self.frame_bytes.next_multiple_of(alignment) + bytes;
        self.produce(Op::Reserve { alignment }, &[Operand::Constant(bytes)])
    }

    pub fn reserve_dynamically(&mut self, bytes: Operand, alignment: u64) -> Operand {
        self.has_dynamic_frame = true;
        self.produce(Op::Reserve { alignment }, &[bytes])
    }

    pub fn leave(&mut self, values: &[Operand]) {
        if let Some(top) = self.callers_top {
            self.emit(Op::SetStackTop, &[], &[top]);
        }
        self.emit(Op::Return, &[], values);
    }

    pub fn refuse(&mut self, reason: impl Into<String>) {
        self.emit(Op::Refuse(reason.into()), &[], &[]);
    }

    pub fn finish(mut self, name: &str) -> Result<Function, String> {
        self.begin_hidden();
        self.refuse("ran past the end of its function");
        for instruction in &mut self.instructions {
            if let Op::Jump { target, .. } = &mut instruction.op {
                let lost = || format!("`{name}` jumps to a label that it does not have");
                *target = self.labels[*target].ok_or_else(lost)?;
            }
        }
        let mut function = Function {
            name: name.into(),
            parameters: self.parameters,
            instructions: self.instructions,
            registers: self.registers,
            frame_bytes: self.frame_bytes,
            has_dynamic_frame: self.has_dynamic_frame,
        };
        let blocks = basic_blocks(&function.instructions);
        joins::find(&mut function.instructions, &blocks);
        registers::share(&mut function, &blocks);
        Ok(function)
    }
}

/// Where each basic block starts, in order, and then the end of the function.
fn basic_blocks(instructions: &[Instruction]) -> Vec<usize> {
    let mut starts = vec![0];
    for (index, instruction) in instructions.iter().enumerate() {
        match &instruction.op {
            Op::Jump { target, .. } => starts.extend([*target, index + 1]),
            op if op.ends_path() => starts.push(index + 1),
            _ => {}
        }
    }
    starts.sort_unstable();
    starts.dedup();
    starts
}
