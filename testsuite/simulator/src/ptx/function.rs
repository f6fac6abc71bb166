//! Reads the declarations, scopes and labels of one function, and hands on each instruction.

use std::ops::Range;

use super::names::{Name, Names};
use super::step::Step;
use super::syntax::{self, Expr, Instruction, Statement, Storage, Variable};
use super::{Result, control, convert, floating, integer, memory};
use crate::assemble::Assembler;
use crate::code::{Function, Guard, Operand, Register, Space};

/// Gives an address to a variable that is not the function's own.
type Placer<'p> = &'p mut dyn FnMut(&Variable<'_>) -> Result<Name<'static>>;

/// What the instructions of one function share.
pub struct Context<'r, 'a> {
    pub code: Assembler,
    pub names: &'r mut Names<'a>,
    pub is_kernel: bool,
    /// What `ret` returns.
    pub results: Vec<Operand>,
    /// The flag of `add.cc` and its kin.
    pub carry: Register,
    /// The name of the instruction before.
    pub previous: &'a str,
}

/// Also gives the places of a kernel's parameters.
pub fn read<'a>(
    function: &'a syntax::Function<'a>,
    names: &mut Names<'a>,
    placer: Placer<'_>,
    frame_bytes: u64,
) -> Result<(Function, Vec<Range<usize>>)> {
    let (mut code, is_kernel) = (Assembler::new(function.is_kernel), function.is_kernel);
    let carry = code.register();
    names.open_scope();
    let mut context = Context { code, names, is_kernel, results: Vec::new(), carry, previous: "" };
    let mut places = Vec::<Range<usize>>::new();
    for parameter in &function.parameters {
        if is_kernel {
            let start = places
                .last()
                .map_or(0, |last| last.end)
                .next_multiple_of(parameter.alignment as usize);
            context.names.bind(parameter.name, Name::Address(Space::Parameter, start as u64));
            places.push(start..start + parameter.bytes() as usize);
        } else {
            context
                .declare_registers(parameter)
                .for_each(|register| context.code.add_parameter(register));
        }
    }
    for result in &function.results {
        let registers = context.declare_registers(result);
        context.results.extend(registers.map(Operand::Register));
    }
    let body = function.body.as_deref().unwrap_or_default();
    context.code.begin(function.line, None);
    context.code.begin_hidden();
    context.block(body, placer, frame_bytes)?;
    context.code.begin_hidden();
    context.code.leave(&context.results);
    context.names.close_scope();
    Ok((context.code.finish(function.name)?, places))
}

impl<'a> Context<'_, 'a> {
    fn declare_registers(&mut self, variable: &Variable<'a>) -> Range<Register> {
        let is_parameter = variable.storage == Storage::Parameter;
        let count = if is_parameter {
            variable.bytes().div_ceil(8) as u32
        } else {
            variable.numbered.unwrap_or(1)
        };
        let first = self.code.register();
        (1..count).for_each(|_| _ = self.code.register());
        let bits = variable.ty.bits;
        let name = match variable.numbered {
            _ if is_parameter => Name::Words { first, count },
            Some(_) => Name::Registers { first, count, bits },
            None => Name::Register { register: first, bits },
        };
        self.names.bind(variable.name, name);
        first..first + count
    }

    /// The function's frame is made at least `frame_bytes` long.
    fn block(
        &mut self,
        statements: &'a [Statement<'a>],
        placer: Placer<'_>,
        frame_bytes: u64,
    ) -> Result {
        self.names.open_scope();
        self.code.begin_hidden();
        for statement in statements {
            let (text, name) = match statement {
                Statement::Label(text) => (*text, Name::Label(self.code.label())),
                Statement::Targets(text, labels) => (*text, Name::Targets(labels)),
                Statement::Declare(variable) => match variable.storage {
                    Storage::Register | Storage::Parameter => {
                        self.declare_registers(variable);
                        continue;
                    }
                    Storage::Local => (
                        variable.name,
                        Name::Local(
                            self.code.reserve_in_frame(variable.bytes(), variable.alignment),
                        ),
                    ),
                    Storage::Shared | Storage::Global => (variable.name, placer(variable)?),
                },
                Statement::Block(_) | Statement::Instruction(_) => continue,
            };
            self.names.bind(text, name);
        }
        if frame_bytes > self.code.frame_bytes() {
            self.code.reserve_in_frame(frame_bytes - self.code.frame_bytes(), 1);
        }
        for statement in statements {
            match statement {
                Statement::Label(text) => {
                    if let Name::Label(label) = self.names.find(text)? {
                        self.code.place(label);
                    }
                    self.previous = "";
                }
                Statement::Block(inner) => self.block(inner, placer, 0)?,
                Statement::Instruction(instruction) => self.instruction(instruction)?,
                Statement::Targets(..) | Statement::Declare(_) => {}
            }
        }
        self.names.close_scope();
        Ok(())
    }

    fn guard(&self, expr: &Expr<'_>, wanted: bool) -> Result<Guard> {
        match expr {
            Expr::Not(inner) => self.guard(inner, !wanted),
            Expr::Name(text) if let Name::Register { register, .. } = self.names.find(text)? => {
                Ok(Guard { register, wanted })
            }
            _ => Err("a guard is not a register".into()),
        }
    }

    fn instruction(&mut self, instruction: &'a Instruction<'a>) -> Result {
        let guard = instruction.guard.as_ref().map(|guard| self.guard(guard, true)).transpose();
        self.code.begin(
            instruction.line,
            guard.map_err(|why| format!("PTX line {}: {why}", instruction.line))?,
        );
        let mut step = Step::new(self, instruction);
        if let Err(why) = translate(&mut step).and_then(|()| step.finish()) {
            self.code.refuse(format!("reached an unknown instruction: {why}"));
        }
        self.previous = instruction.name;
        Ok(())
    }
}

fn translate(step: &mut Step<'_, '_, '_>) -> Result {
    match step.name {
        "mov" | "selp" | "cvt" | "cvta" | "isspacep" | "setp" => convert::translate(step),
        "ld" | "ldu" | "st" | "atom" | "red" | "fence" | "membar" | "prefetch" | "alloca"
        | "stacksave" | "stackrestore" => memory::translate(step),
        "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "nanosleep" | "bar" | "barrier"
        | "shfl" | "vote" | "activemask" | "match" | "redux" => control::translate(step),
        _ => {
            let ty = step.ty()?;
            match ty.real {
                Some(real) => floating::translate(step, ty, real),
                None => integer::translate(step, ty),
            }
        }
    }
}
