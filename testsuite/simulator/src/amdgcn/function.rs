//! Reads one function: its arguments, its control flow, and where each value is held.

use std::ops::Range;

use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMValueKind::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::constants::Constants;
use super::llvm::{Module, Value};
use super::scalars::elementwise;
use super::shape::{self, Part, Scalar};
use super::{Result, arithmetic, intrinsics, memory};
use crate::assemble::{Assembler, Label};
use crate::code::{Access, Function, Op, Operand, Register, Space, window};

struct Reader<'r, 'm> {
    module: &'m Module,
    constants: &'r Constants<'m>,
    code: Assembler,
    values: FxHashMap<Value<'m>, Vec<Scalar>>,
    labels: FxHashMap<Value<'m>, Label>,
}

/// `places` has a kernel's arguments.
pub fn read<'m>(
    module: &'m Module,
    constants: &Constants<'m>,
    function: Value<'m>,
    places: Option<&[Range<usize>]>,
) -> Result<Function> {
    let (mut code, blocks) = (Assembler::new(places.is_some()), function.blocks());
    let labels = blocks.iter().map(|&block| (block, code.label())).collect();
    let mut reader = Reader { module, constants, code, values: FxHashMap::default(), labels };
    reader.arguments(function, places)?;
    let lines: FxHashMap<Value<'m>, u32> =
        blocks.iter().flat_map(|block| block.instructions()).zip(0..).collect();
    let order = in_order(blocks[0]);
    for phi in order.iter().flat_map(|&block| phis(block)) {
        let scalars = reader.new_registers(phi)?;
        reader.values.insert(phi, scalars);
    }
    for &block in &order {
        reader.code.place(reader.labels[&block]);
        for instruction in
            block.instructions().filter(|instruction| instruction.opcode() != LLVMPHI)
        {
            reader.code.begin(lines[&instruction], None);
            match reader.instruction(instruction, block, block == blocks[0]) {
                Ok(scalars) => _ = reader.values.insert(instruction, scalars),
                Err(why) => reader.code.refuse(format!("reached an unknown instruction: {why}")),
            }
        }
    }
    reader.code.finish(&function.name())
}

fn phis(block: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    block.instructions().take_while(|instruction| instruction.opcode() == LLVMPHI)
}

/// The blocks that can be reached, each after all that dominate it.
fn in_order(entry: Value<'_>) -> Vec<Value<'_>> {
    let (mut order, mut seen, mut pending) =
        (Vec::new(), FxHashSet::default(), vec![(entry, false)]);
    while let Some((block, is_finished)) = pending.pop() {
        if is_finished {
            order.push(block);
        } else if seen.insert(block) {
            pending.push((block, true));
            let successors = block.instructions().last().map(Value::successors);
            pending.extend(successors.into_iter().flatten().map(|next| (next, false)));
        }
    }
    order.reverse();
    order
}

fn words(scalars: &[Scalar]) -> impl Iterator<Item = Operand> {
    scalars.iter().flat_map(Scalar::words)
}

fn registers(scalars: &[Scalar]) -> Vec<Register> {
    words(scalars)
        .filter_map(
            |word| if let Operand::Register(register) = word { Some(register) } else { None },
        )
        .collect()
}

impl<'m> Reader<'_, 'm> {
    fn parts(&self, value: Value<'m>) -> Result<Vec<Part>> {
        shape::parts(self.module.layout(), value.ty())
    }

    fn new_registers(&mut self, value: Value<'m>) -> Result<Vec<Scalar>> {
        let parts = self.parts(value)?;
        let mut register = |is_wanted| {
            if is_wanted { Operand::Register(self.code.register()) } else { Operand::Constant(0) }
        };
        Ok(parts
            .into_iter()
            .map(|part| Scalar { part, low: register(true), high: register(part.is_wide()) })
            .collect())
    }

    fn value(&self, value: Value<'m>) -> Result<Vec<Scalar>> {
        match value.kind() {
            LLVMInstructionValueKind | LLVMArgumentValueKind => {
                self.values.get(&value).cloned().ok_or("it uses the result of one".into())
            }
            LLVMMetadataAsValueValueKind | LLVMBasicBlockValueKind => Ok(Vec::new()),
            _ => self.constants.scalars(value),
        }
    }

    fn values(&self, values: &[Value<'m>]) -> Result<Vec<Vec<Scalar>>> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn arguments(&mut self, function: Value<'m>, places: Option<&[Range<usize>]>) -> Result {
        for (index, parameter) in function.parameters().into_iter().enumerate() {
            let scalars = if let Some(places) = places {
                let offset = places
                    .get(index)
                    .ok_or("a kernel has more arguments than its code object says")?
                    .start as u64;
                let (parts, whole) = (
                    self.parts(parameter)?,
                    Access { offset, ..Access::aligned(Space::Parameter, 1) },
                );
                match function.parameter_type(index, "byref") {
                    Some(_) => vec![parts[0].constant((window::PARAMETER + offset).into())],
                    None => parts
                        .into_iter()
                        .map(|part| memory::load(&mut self.code, whole, Operand::Constant(0), part))
                        .collect(),
                }
            } else if function.parameter_type(index, "byval").is_some() {
                return Err(format!("`{}` takes an argument `byval`", function.name()));
            } else {
                let scalars = self.new_registers(parameter)?;
                registers(&scalars)
                    .into_iter()
                    .for_each(|register| self.code.add_parameter(register));
                scalars
            };
            self.values.insert(parameter, scalars);
        }
        Ok(())
    }

    fn instruction(
        &mut self,
        instruction: Value<'m>,
        block: Value<'m>,
        is_entry: bool,
    ) -> Result<Vec<Scalar>> {
        let (layout, parts) = (self.module.layout(), self.parts(instruction)?);
        if instruction.opcode() == LLVMCall {
            return self.call(instruction, &parts);
        }
        let (operands, code) = (self.values(&instruction.operands())?, &mut self.code);
        match instruction.opcode() {
            LLVMRet => code.leave(&Vec::from_iter(words(&operands.concat()))),
            LLVMUnreachable => code.refuse("reached code that its compiler took to be unreachable"),
            LLVMBr | LLVMSwitch => self.branch(instruction, block, operands[0].first().copied())?,
            LLVMAlloca => {
                let (bytes, alignment) =
                    (layout.bytes(instruction.allocated_type()), instruction.alignment());
                let address = match operands[0][0].known().filter(|_| is_entry) {
                    Some(count) => code.reserve_in_frame(bytes * count as u64, alignment),
                    None => {
                        let total = code.derive([operands[0][0].low], move |[count]| {
                            count.saturating_mul(bytes)
                        });
                        code.reserve_dynamically(total, alignment)
                    }
                };
                return Ok(vec![parts[0].held_in(address)]);
            }
            LLVMGetElementPtr => {
                let indices = memory::indices(layout, instruction);
                return elementwise(code, &parts, &operands, |it| Ok(memory::offset(&indices, it)));
            }
            LLVMAddrSpaceCast => {
                return elementwise(code, &parts, &operands, |it| Ok(memory::cast(it)));
            }
            _ => {
                let done = match memory::access(code, self.module, instruction, &parts, &operands)?
                {
                    None => arithmetic::rearrange(code, layout, instruction, &parts, &operands)?,
                    done => done,
                };
                return done.map_or_else(
                    || {
                        elementwise(code, &parts, &operands, |it| {
                            arithmetic::element(instruction, it)
                        })
                    },
                    Ok,
                );
            }
        }
        Ok(Vec::new())
    }

    fn call(&mut self, instruction: Value<'m>, parts: &[Part]) -> Result<Vec<Scalar>> {
        let mut arguments = instruction.operands();
        let callee = arguments.pop().ok_or("it calls nothing")?;
        let operands = self.values(&arguments)?;
        if let Some(name) =
            callee.name().strip_prefix("llvm.").filter(|_| callee.kind() == LLVMFunctionValueKind)
        {
            return intrinsics::call(&mut self.code, name, parts, &operands);
        }
        if callee.kind() == LLVMInlineAsmValueKind {
            return intrinsics::assembly(&callee.text(), parts);
        }
        let (given, results) =
            ([self.value(callee)?, operands.concat()].concat(), self.new_registers(instruction)?);
        self.code.emit(Op::Call, &registers(&results), &Vec::from_iter(words(&given)));
        Ok(results)
    }

    fn branch(
        &mut self,
        instruction: Value<'m>,
        block: Value<'m>,
        selector: Option<Scalar>,
    ) -> Result {
        let successors = instruction.successors();
        // Each case is a value and the successor for it. A `br` has its default second.
        let (default, cases) = match (instruction.opcode(), selector) {
            (LLVMBr, Some(_)) => {
                (successors[1], vec![(Part::integer(1).constant(1), successors[0])])
            }
            _ => {
                let case =
                    |(index, &next)| Ok((self.value(instruction.case_value(index))?[0], next));
                (
                    successors[0],
                    successors.iter().enumerate().skip(1).map(case).collect::<Result<_>>()?,
                )
            }
        };
        let mut edges = Vec::new();
        for ((wanted, next), selector) in cases.into_iter().zip(std::iter::from_fn(|| selector)) {
            let Some(wanted) = wanted.known().filter(|_| !selector.part.is_wide()) else {
                return Err("it switches on more than 64 bits".into());
            };
            let edge = self.code.label();
            self.code.jump_if_equal(selector.low, wanted as u64, edge);
            edges.push((edge, next));
        }
        self.cross(block, default)?;
        for (edge, next) in edges {
            self.code.place(edge);
            self.cross(block, next)?;
        }
        Ok(())
    }

    /// Sets the phis of the next block, all at once, and goes there.
    fn cross(&mut self, from: Value<'m>, to: Value<'m>) -> Result {
        let (mut results, mut sources) = (Vec::new(), Vec::new());
        for phi in phis(to) {
            results.extend(registers(&self.values[&phi]));
            sources.extend(words(&self.value(phi.incoming(from).ok_or("a phi lacks an edge")?)?));
        }
        for source in &mut sources {
            if matches!(source, Operand::Register(register) if results.contains(register)) {
                *source = self.code.derive([*source], |[value]| value);
            }
        }
        results
            .into_iter()
            .zip(sources)
            .for_each(|(result, source)| self.code.copy(result, source));
        self.code.jump(self.labels[&to]);
        Ok(())
    }
}
