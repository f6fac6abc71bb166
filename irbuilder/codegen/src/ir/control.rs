//! Blocks and branches. The builder knows when it stands in a block that nothing reaches, so that
//! dead code neither keeps live code's joins nor refers to symbols that need not exist.

use inkwell::basic_block::BasicBlock;
use inkwell::values::{FunctionValue, InstructionValue};

use super::{Ir, Ty, Value, built, constant};

impl<'ctx> Ir<'ctx> {
    pub fn begin_function(&mut self, function: FunctionValue<'ctx>, is_strict: bool) {
        (self.function, self.is_strict) = (Some(function), is_strict);
        // An initialiser may have asked for the address of a label already.
        let entry = match function.get_first_basic_block() {
            Some(label) => self.context.prepend_basic_block(label, "entry"),
            None => self.block("entry"),
        };
        let start = self.block("start");
        self.slots.position_at_end(entry);
        self.slots.position_before(&built(self.slots.build_unconditional_branch(start)));
        self.builder.unset_current_debug_location();
        self.enter(start);
    }

    /// Closes the blocks of labels in code that was left out.
    pub fn end_function(&mut self) {
        for block in self.function().get_basic_block_iter() {
            if block.get_terminator().is_none() {
                self.builder.position_at_end(block);
                built(self.builder.build_unreachable());
            }
        }
    }

    fn function(&self) -> FunctionValue<'ctx> {
        self.function.expect("code is only built inside a function")
    }

    pub fn block(&self, name: &str) -> BasicBlock<'ctx> {
        self.context.append_basic_block(self.function(), name)
    }

    pub fn entry(&self) -> BasicBlock<'ctx> {
        self.slots.get_insert_block().expect("code is only built inside a function")
    }

    pub fn current(&self) -> BasicBlock<'ctx> {
        self.builder.get_insert_block().expect("code is only built inside a block")
    }

    pub fn is_dead(&self) -> bool {
        self.dead == Some(self.current())
    }

    /// Continues in a block to which all branches have been built.
    pub fn enter(&mut self, block: BasicBlock<'ctx>) {
        self.enter_target(block);
        if block.get_first_use().is_none() {
            self.dead = Some(block);
        }
    }

    /// Continues in a block to which later code may branch.
    pub fn enter_target(&mut self, block: BasicBlock<'ctx>) {
        if let Some(last) = self.function().get_last_basic_block().filter(|&last| last != block) {
            block.move_after(last).expect("both blocks are in the function");
        }
        self.builder.position_at_end(block);
        self.dead = None;
    }

    /// Continues after a statement that does not complete.
    pub fn enter_dead(&mut self) {
        self.enter(self.block("dead"));
    }

    /// Ends the block. Returns the branch, unless the block is dead.
    pub fn jump(&mut self, target: BasicBlock<'ctx>) -> Option<InstructionValue<'ctx>> {
        if self.is_dead() {
            self.unreachable();
            return None;
        }
        Some(built(self.builder.build_unconditional_branch(target)))
    }

    pub fn unreachable(&mut self) {
        let block = self.current();
        if self.is_dead() && block.get_first_instruction().is_none() {
            self.builder.clear_insertion_position();
            self.dead = None;
            // SAFETY: no branch leads to the block, and its only handles have just been dropped.
            unsafe { block.delete() }.expect("the block is in a function");
        } else {
            built(self.builder.build_unreachable());
        }
    }

    pub fn branch(&mut self, test: Value<'ctx>, then: BasicBlock<'ctx>, other: BasicBlock<'ctx>) {
        match constant(test) {
            Some(value) => drop(self.jump(if value == 0 { other } else { then })),
            None if self.is_dead() => self.unreachable(),
            None => {
                built(self.builder.build_conditional_branch(test.into_int_value(), then, other));
            }
        }
    }

    /// Branches if the test holds, and otherwise continues.
    pub fn branch_if(&mut self, test: Value<'ctx>, target: BasicBlock<'ctx>) {
        let next = self.block("next");
        self.branch(test, target, next);
        self.enter(next);
    }

    /// Ends the block with a jump to `join`, and notes the value that it brings there.
    pub fn bring(
        &mut self,
        value: Value<'ctx>,
        join: BasicBlock<'ctx>,
        arrivals: &mut Vec<(Value<'ctx>, BasicBlock<'ctx>)>,
    ) {
        let from = self.current();
        arrivals.extend(self.jump(join).map(|_| (value, from)));
    }

    pub fn phi(&self, ty: Ty<'ctx>, arrivals: &[(Value<'ctx>, BasicBlock<'ctx>)]) -> Value<'ctx> {
        match arrivals {
            [] => self.undefined(ty),
            [(only, _)] => *only,
            _ => {
                let phi = built(self.builder.build_phi(ty, ""));
                for (value, from) in arrivals {
                    phi.add_incoming(&[(value, *from)]);
                }
                phi.as_basic_value()
            }
        }
    }
}
