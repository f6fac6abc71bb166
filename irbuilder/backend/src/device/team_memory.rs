//! On `cpu` and the emulator, turns each per-team variable into a place in the team's memory.

use abi::rt;
use inkwell::module::Module;
use rustc_hash::FxHashMap;

use super::graph::{self, Graph, Pointers};
use super::kernels::Kernel;
use crate::ir::{Builder, ModuleExt, Value};
use crate::{Error, Result};

pub(super) fn variables(module: &Module<'_>) -> Vec<Value> {
    module.variables().into_iter().filter(|variable| variable.section() == ".ferry.team").collect()
}

pub(super) fn alignment(module: &Module<'_>, variable: Value) -> u32 {
    variable.alignment().max(module.alignment_of(variable.value_type()))
}

pub(super) fn lay_out(module: &Module<'_>, kernels: &mut [Kernel]) -> Result<()> {
    let variables = variables(module);
    if variables.is_empty() {
        return Ok(());
    }
    for (variable, index) in variables.iter().zip(0..) {
        variable.set_name(&format!("team.{index}"));
    }
    let offsets = assign_offsets(module, &variables, kernels)?;
    let base = module.runtime(*rt::__ferry_team_memory);
    for name in ["memory", "nounwind", "willreturn", "speculatable", "nosync"] {
        base.add(name);
    }
    let users = graph::with_users(variables, |used, _| !used.is_function());
    for function in module.definitions().into_iter().filter(|function| users.contains(function)) {
        let instructions = function.instructions();
        let builder = Builder::before(instructions[0]);
        let base = builder.call(base, &[]);
        let mut rewriter =
            Rewriter { module, builder, base, offsets: &offsets, done: FxHashMap::default() };
        for instruction in instructions {
            for (operand, index) in instruction.operands().into_iter().zip(0..) {
                if let Some(replacement) = rewriter.replacement(operand)? {
                    instruction.set_operand(index, replacement);
                }
            }
        }
    }
    Ok(())
}

/// Variables overlap unless one kernel reaches both. Those that most kernels reach come first.
fn assign_offsets(
    module: &Module<'_>,
    variables: &[Value],
    kernels: &mut [Kernel],
) -> Result<FxHashMap<Value, u64>> {
    let graph = Graph::of(module);
    let mut sharers: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (index, kernel) in kernels.iter().enumerate() {
        for name in graph.reached_from(&kernel.name, Pointers::Anywhere) {
            sharers.entry(name).or_default().push(index);
        }
    }
    let sharers_of = |variable: Value| sharers.get(&*variable.name()).cloned().unwrap_or_default();
    let mut order: Vec<(Value, Vec<usize>)> =
        variables.iter().map(|&each| (each, sharers_of(each))).collect();
    order.sort_by_key(|(_, sharers)| std::cmp::Reverse(sharers.len()));

    let mut offsets = FxHashMap::default();
    for (variable, sharers) in order {
        let taken = sharers.iter().map(|&index| kernels[index].team_bytes).max().unwrap_or(0);
        let offset = u64::from(taken).next_multiple_of(alignment(module, variable).into());
        let end = u32::try_from(offset + module.size_of(variable.value_type()))
            .map_err(|_| Error::Failed("a team's variables take more than 4 GiB".to_owned()))?;
        sharers.into_iter().for_each(|index| kernels[index].team_bytes = end);
        offsets.insert(variable, offset);
    }
    Ok(offsets)
}

/// Computes, at the start of one function, the constants that hold a per-team address.
struct Rewriter<'a, 'ctx> {
    module: &'a Module<'ctx>,
    builder: Builder,
    base: Value,
    offsets: &'a FxHashMap<Value, u64>,
    done: FxHashMap<Value, Option<Value>>,
}

impl Rewriter<'_, '_> {
    fn replacement(&mut self, value: Value) -> Result<Option<Value>> {
        if !value.is_constant() {
            return Ok(None);
        }
        if let Some(&known) = self.done.get(&value) {
            return Ok(known);
        }
        let replacement = if value.is_global() {
            self.offsets.get(&value).map(|&offset| {
                let offset = self.module.integer(64).int(offset);
                self.builder.element(self.module.integer(8), self.base, offset)
            })
        } else {
            self.expand(value)?
        };
        self.done.insert(value, replacement);
        Ok(replacement)
    }

    fn expand(&mut self, constant: Value) -> Result<Option<Value>> {
        let original = constant.operands();
        let mut operands = original.clone();
        for operand in &mut operands {
            *operand = self.replacement(*operand)?.unwrap_or(*operand);
        }
        if operands == original {
            return Ok(None);
        }
        let unknown =
            || Error::Failed("internal error: a constant holds a per-team address".to_owned());
        self.builder.expand(constant, &operands).map(Some).ok_or_else(unknown)
    }
}
