//! Reads a PTX module into a program, with the meanings that NVIDIA's "Parallel Thread Execution
//! ISA" gives. An instruction that is not known here stops the thread that reaches it.

mod control;
mod convert;
mod floating;
mod function;
mod integer;
mod memory;
mod names;
mod parse;
mod step;
mod syntax;

use std::collections::HashMap;
use std::sync::Arc;

use self::names::{Name, Names};
use self::syntax::{Expr, Storage, Variable};
use crate::code::Space;
use crate::memory::Memory;
use crate::program::{DYNAMIC_SHARED, Kernel, Program, Vendor};

type Result<T = ()> = std::result::Result<T, String>;

/// A module that has been parsed, and is not yet on a GPU.
pub struct Module<'a> {
    text: &'a str,
    syntax: syntax::Module<'a>,
}

impl<'a> Module<'a> {
    pub fn parse(text: &'a str) -> Result<Module<'a>> {
        Ok(Module { text, syntax: parse::module(text)? })
    }

    /// 78 for ISA 7.8.
    pub fn version(&self) -> u32 {
        self.syntax.version
    }

    /// Such as `sm_90`.
    pub fn target(&self) -> Option<&'a str> {
        self.syntax.target
    }

    /// The name of the last function that starts at or before a line.
    pub fn function_at(&self, line: u32) -> Option<&'a str> {
        self.syntax.functions.iter().rfind(|function| function.line <= line).map(|it| it.name)
    }

    /// `frames` has the stack that functions take once their registers are allocated, if known.
    pub fn load(
        &self,
        memory: &Memory,
        gpu: usize,
        frames: &HashMap<String, u64>,
    ) -> Result<Program> {
        let text = Arc::<str>::from(self.text);
        let quote = Box::new(move |_: &str, line: u32| {
            let words =
                text.lines().nth(line.saturating_sub(1) as usize).unwrap_or("").split_whitespace();
            format!("PTX line {line}: {}", Vec::from_iter(words).join(" "))
        });
        let functions = Vec::from_iter(self.syntax.functions.iter().filter(|it| it.body.is_some()));
        let mut program = Program::new(memory, gpu, Vendor::Nvidia, functions.len(), quote);
        let mut names = Names::default();
        for (index, function) in functions.iter().enumerate() {
            names.bind(function.name, Name::Address(Space::Global, program.address_of(index)));
        }
        for variable in &self.syntax.variables {
            names.bind(variable.name, place(&mut program, memory, variable)?);
        }
        for variable in &self.syntax.variables {
            initialize(&program, &names, variable)?;
        }

        let mut kernels = Vec::new();
        for (index, function) in functions.into_iter().enumerate() {
            let frame_bytes = frames.get(function.name).copied().unwrap_or(0);
            let mut placer = |variable: &Variable<'_>| place(&mut program, memory, variable);
            let (code, parameters) =
                function::read(function, &mut names, &mut placer, frame_bytes)?;
            program.functions[index] = Some(code);
            kernels.extend(function.is_kernel.then(|| Kernel {
                name: function.name.into(),
                parameters,
                most_threads: function.most_threads,
                required_block: function.required_block,
                function: index,
                ..Kernel::default()
            }));
        }
        program.add_kernels(kernels);
        Ok(program)
    }
}

/// Gives a variable that outlives any call its address.
fn place(program: &mut Program, memory: &Memory, variable: &Variable<'_>) -> Result<Name<'static>> {
    Ok(match (variable.storage, variable.is_external) {
        (Storage::Shared, true) => Name::Address(Space::Shared, DYNAMIC_SHARED),
        (Storage::Shared, false) => {
            Name::Address(Space::Shared, program.add_shared(variable.bytes()))
        }
        (Storage::Global, false) => {
            let allocation = program.add_global(memory, variable.bytes())?;
            let address = allocation.start;
            program.variables.insert(variable.name.into(), allocation);
            Name::Address(Space::Global, address)
        }
        _ => return Err(format!("the module does not define `{}`", variable.name)),
    })
}

fn initialize(program: &Program, names: &Names<'_>, variable: &Variable<'_>) -> Result {
    let Some(allocation) = program.variables.get(variable.name) else { return Ok(()) };
    let mut bytes = Vec::new();
    for value in &variable.initial {
        let word = match value {
            Expr::Byte(mask, address) => {
                (names.constant(address, variable.ty)? & mask).unbounded_shr(mask.trailing_zeros())
            }
            value => names.constant(value, variable.ty)?,
        };
        bytes.extend(&word.to_le_bytes()[..variable.ty.bytes() as usize]);
    }
    allocation.write(allocation.start, &bytes);
    Ok(())
}
