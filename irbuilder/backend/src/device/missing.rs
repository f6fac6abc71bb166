//! Finds what kernels reach and the device cannot have.
//!
//! Only what survives optimisation counts, so a call under `if (omp_is_initial_device())` does no
//! harm. The chain of calls in the message comes from before any inlining.

use abi::rt;
use inkwell::module::Module;
use llvm_sys::{LLVMOpcode, LLVMTypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{self, Graph, Pointers};
use super::link::Link;
use super::{fortran, gpu, host_thread, kernels, math};
use crate::ir::{Builder, ModuleExt, Value};
use crate::{Error, Missing, Result, Target, system};

/// More would bury the first.
const MOST_REPORTED: usize = 10;

#[derive(Default)]
pub(super) struct Suspects {
    /// For each symbol that must not survive, the problem with it.
    problems: FxHashMap<String, String>,
    original: Option<Graph>,
}

impl Suspects {
    /// Puts a call of an undefined function, one for each reason, where the user's code cannot run.
    pub fn mark(link: &Link<'_, '_>) -> Suspects {
        let module = link.module;
        let mut markers = FxHashMap::default();
        let mut mark = |instruction: Value, reason: String| {
            let signature = module.void().function(&[], false);
            let name = format!("__ferry_unavailable.{}", markers.len());
            let marker =
                *markers.entry(reason).or_insert_with(|| module.new_function(&name, signature));
            Builder::before(instruction).call(marker, &[]);
        };
        for call in module.calls_of(*rt::__ferry_unavailable) {
            let reason = call.arguments().first().and_then(|text| text.as_string());
            mark(call, reason.unwrap_or_else(|| "this code cannot run on a device".to_owned()));
            call.replace(if call.ty().is_void() { call } else { call.ty().zero() });
        }
        if link.target != Target::Cpu {
            for instruction in module.instructions().into_iter().filter(|each| each.is_assembly()) {
                mark(instruction, "inline assembly is only for the host and `cpu`".to_owned());
            }
        }
        let problems =
            markers.into_iter().map(|(reason, marker)| (marker.name(), reason)).collect();
        Suspects { problems, original: None }
    }

    /// Notes the symbols that nothing has defined, once the runtime is linked.
    pub fn survey(&mut self, link: &Link<'_, '_>, is_whole_program: bool) {
        for variable in link.module.variables() {
            if variable.is_thread_local() && link.target != Target::Cpu {
                let kind = if link.has_fortran { "threadprivate" } else { "thread-local" };
                let name = link.phrase_for(&variable.name());
                let problem = format!("{name} is {kind}, which a GPU cannot have");
                self.problems.insert(variable.name(), problem);
            }
        }
        for symbol in link.module.undefined().into_iter().filter(|_| is_whole_program) {
            let name = symbol.name();
            if !comes_later(&name, link.target) {
                let problem = undefined(link, &name, symbol.is_function());
                self.problems.entry(name).or_insert(problem);
            }
        }
        self.original = Some(Graph::of(link.module));
    }

    /// The symbols that would fail the check, as far as they show it before optimisation.
    pub fn culprits(&self, link: &Link<'_, '_>) -> Vec<Value> {
        let is_beyond = |global: Value| {
            global.is_function()
                && global.instructions().into_iter().any(|it| beyond_gpu(it).is_some())
        };
        let mut globals = link.module.globals();
        globals.retain(|&global| {
            self.problems.contains_key(&global.name())
                || !link.target.runs_on_host() && is_beyond(global)
        });
        globals
    }

    /// What is wrong with one of the culprits.
    pub fn problem_with(&self, culprit: Value) -> String {
        let beyond = || culprit.instructions().into_iter().find_map(beyond_gpu).map(str::to_owned);
        self.problems.get(&culprit.name()).cloned().or_else(beyond).unwrap_or_default()
    }

    pub fn check(&self, link: &Link<'_, '_>, graph: &Graph) -> Result<()> {
        let chain_to = |name: &str| self.original.as_ref().unwrap_or(graph).chain_to(name);
        let in_words = |mut chain: Vec<String>| {
            chain.retain(|name| !name.starts_with(abi::rt::DEVICE_LIBC_PREFIX));
            let mut phrases = Vec::from_iter(chain.iter().map(|name| link.phrase_for(name)));
            phrases.dedup();
            phrases
        };
        let users_of = |name: &str| {
            let mut chain = chain_to(name);
            chain.pop();
            in_words(chain)
        };
        let mut missing = Vec::new();
        for name in link.module.globals().into_iter().map(Value::name) {
            if let Some(problem) =
                self.problems.get(&name).filter(|_| missing.len() < MOST_REPORTED)
            {
                missing.push(Missing { problem: problem.clone(), chain: users_of(&name) });
            }
        }
        missing.dedup();
        if !link.target.runs_on_host() {
            let found = beyond_gpus(link.module, link.target, graph).into_iter();
            let found = found.take(MOST_REPORTED - missing.len());
            missing.extend(
                found.map(|(name, problem)| Missing { problem, chain: in_words(chain_to(&name)) }),
            );
        }
        if missing.is_empty() {
            Ok(())
        } else {
            Err(Error::Unavailable { target: link.target, missing })
        }
    }
}

/// Whether a later step, or the loading of the image, supplies the symbol.
fn comes_later(name: &str, target: Target) -> bool {
    let replaced = [
        *rt::__ferry_context,
        *rt::__ferry_caller_forks,
        *rt::__ferry_run_region,
        *rt::__ferry_yield,
        *rt::__ferry_rejoin,
    ];
    match target {
        _ if replaced.iter().any(|function| function.name == name) => true,
        Target::Cpu => host_thread::defines(name) || system::library_has(name),
        Target::Emu32 | Target::Emu64 => host_thread::defines(name) || math::is_from_target(name),
        Target::Nvidia(_) | Target::Amd(_) => math::is_from_vendor(name),
    }
}

fn undefined(link: &Link<'_, '_>, name: &str, is_function: bool) -> String {
    if let Some(source) = fortran::source_of(name) {
        return format!("{source} cannot run on a device");
    }
    let (symbol, name) = (name, link.name_of(name));
    if system::library_has(symbol) {
        format!("`{name}` is not in a GPU's C library")
    } else if symbol.starts_with("_Z") && name.contains("std::") || symbol.starts_with("__cxa_") {
        format!("`{name}` is in the host's C++ library, and not in its headers")
    } else if let Some(class) = name.strip_prefix("{vtable(").and_then(|it| it.strip_suffix(")}")) {
        format!(
            "`{class}` has no device code: no file that Ferry compiled for offloading defines its first virtual function"
        )
    } else if name.starts_with("omp_") || name.starts_with("acc_") {
        format!("`{name}` cannot be called on a device")
    } else if is_function {
        format!(
            "`{name}` has no device code: no file that Ferry compiled for offloading defines it"
        )
    } else {
        let is_common =
            link.has_fortran && name != symbol && !symbol.starts_with("_Z") && !name.contains("::");
        let kind = if is_common { "common block" } else { "variable" };
        format!(
            "the {kind} `{name}` is not on the device: it needs `declare target`, or OpenACC's `declare`"
        )
    }
}

/// What would stop a GPU's code generator or its driver, by the symbol that holds it.
fn beyond_gpus(module: &Module<'_>, target: Target, graph: &Graph) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for global in module.globals().into_iter().filter(|global| !global.is_declaration()) {
        let name = global.name();
        let is_ptx = matches!(target, Target::Nvidia(_));
        let problem = if global.is_variable() {
            (is_ptx && is_circular(global)).then(|| {
                format!("PTX cannot initialise `{name}`, whose value leads back to its own address")
            })
        } else {
            let problem = global.instructions().into_iter().find_map(beyond_gpu).map(str::to_owned);
            problem.or_else(|| excess_team_memory(module, target, graph, global))
        };
        found.extend(problem.map(|problem| (name, problem)));
    }
    found
}

fn beyond_gpu(instruction: Value) -> Option<&'static str> {
    if instruction.opcode() == Some(LLVMOpcode::LLVMIndirectBr) {
        return Some("a GPU has no computed `goto`");
    }
    if instruction.is_call() && instruction.callee().name().starts_with("llvm.x86.") {
        return Some("a GPU has no x86 built-in functions");
    }
    let mut values = instruction.operands();
    values.push(instruction);
    let is_quad = |value: &Value| value.ty().scalar().kind() == LLVMTypeKind::LLVMFP128TypeKind;
    values.iter().any(is_quad).then_some("a GPU has no arithmetic in quadruple precision")
}

fn is_circular(variable: Value) -> bool {
    let mut pending = vec![variable];
    let mut seen = FxHashSet::default();
    while let Some(holder) = pending.pop() {
        let mentioned = graph::globals_in(holder.initializer().into_iter());
        pending
            .extend(mentioned.into_iter().filter(|&each| each.is_variable() && seen.insert(each)));
    }
    seen.contains(&variable)
}

fn excess_team_memory(
    module: &Module<'_>,
    target: Target,
    graph: &Graph,
    function: Value,
) -> Option<String> {
    if !kernels::is_kernel(function) {
        return None;
    }
    let reached = graph.reached_from(&function.name(), Pointers::Mentioned);
    let shared = reached
        .into_iter()
        .filter_map(|name| module.variable(name))
        .filter(|&each| gpu::is_shared(each));
    let bytes: u64 = shared.map(|variable| module.size_of(variable.value_type())).sum();
    let most = gpu::most_team_bytes(target);
    (bytes > most).then(|| format!("a team needs {bytes} bytes of shared memory, and has {most}"))
}
