//! Lets values that live within one basic block share registers. Compilers leave thousands of
//! those, and a whole GPU's warps would not fit in memory with a register for each.

use crate::code::{Function, Instruction, Operand, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Unused,
    /// Written first and used last in this block.
    Brief {
        block: usize,
        last_use: usize,
    },
    Long,
}

/// Visits what the instruction reads and then what it writes, and says if all lanes write it.
fn visit(instruction: &mut Instruction, mut visitor: impl FnMut(&mut Register, bool)) {
    for operand in &mut instruction.operands {
        if let Operand::Register(register) = operand {
            visitor(register, false);
        }
    }
    if let Some(guard) = &mut instruction.guard {
        visitor(&mut guard.register, false);
    }
    for result in &mut instruction.results {
        visitor(result, instruction.guard.is_none());
    }
}

fn lives(function: &mut Function, blocks: &[usize]) -> Vec<Life> {
    let mut lives = vec![Life::Unused; function.registers as usize];
    for &parameter in &function.parameters {
        lives[parameter as usize] = Life::Long;
    }
    for (block, bounds) in blocks.windows(2).enumerate() {
        for index in bounds[0]..bounds[1] {
            visit(&mut function.instructions[index], |register, is_defined| {
                let life = &mut lives[*register as usize];
                let is_brief = match *life {
                    Life::Unused => is_defined,
                    Life::Brief { block: home, .. } => home == block,
                    Life::Long => false,
                };
                *life = if is_brief { Life::Brief { block, last_use: index } } else { Life::Long };
            });
        }
    }
    lives
}

pub fn share(function: &mut Function, blocks: &[usize]) {
    let mut lives = lives(function, blocks);
    let mut renamed: Vec<Option<Register>> = vec![None; lives.len()];
    let (mut count, mut free, mut ended) = (0, Vec::new(), Vec::new());
    for parameter in &mut function.parameters {
        renamed[*parameter as usize] = Some(count);
        *parameter = count;
        count += 1;
    }
    for (index, instruction) in function.instructions.iter_mut().enumerate() {
        visit(instruction, |register, _| {
            let life = &mut lives[*register as usize];
            *register = *renamed[*register as usize].get_or_insert_with(|| {
                let spare = if *life == Life::Long { None } else { free.pop() };
                count += u32::from(spare.is_none());
                spare.unwrap_or(count - 1)
            });
            if matches!(*life, Life::Brief { last_use, .. } if last_use == index) {
                *life = Life::Unused;
                ended.push(*register);
            }
        });
        // Not sooner, since an instruction may write one result before it has read all operands.
        free.append(&mut ended);
    }
    function.registers = count;
}
