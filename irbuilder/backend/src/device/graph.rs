//! Which functions and variables mention which, at one moment of the link.

use std::collections::VecDeque;

use inkwell::module::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use super::search::shortest_way;
use crate::ir::{ModuleExt, Value};

/// It goes by names, so it can still be asked once its functions are inlined and gone.
pub(super) struct Graph {
    nodes: Vec<Node>,
    by_name: FxHashMap<String, usize>,
}

#[derive(Default)]
struct Node {
    name: String,
    mentions: Vec<usize>,
    is_root: bool,
    calls_indirectly: bool,
    /// Whether a call through one of the program's pointers may lead to it.
    is_pointed_at: bool,
}

/// Where a call through a pointer is taken to lead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pointers {
    /// Only to functions that the code on the way has mentioned.
    Mentioned,
    /// To any function whose address is taken, since another kernel may have stored it.
    Anywhere,
}

impl Graph {
    pub fn of(module: &Module<'_>) -> Graph {
        let globals = module.globals();
        let positions: FxHashMap<Value, usize> = globals.iter().copied().zip(0..).collect();
        let node = |&global: &Value| {
            let instructions =
                if global.is_function() { global.instructions() } else { Vec::new() };
            let initializer = global.is_variable().then(|| global.initializer()).flatten();
            let operands = instructions.iter().flat_map(|each| each.operands()).chain(initializer);
            Node {
                name: global.name(),
                mentions: globals_in(operands)
                    .iter()
                    .filter_map(|each| positions.get(each).copied())
                    .collect(),
                is_root: !global.is_declaration() && !global.is_local(),
                calls_indirectly: instructions.iter().any(|each| each.is_indirect_call()),
                is_pointed_at: global.is_function() && is_pointed_at(global),
            }
        };
        let nodes: Vec<Node> = globals.iter().map(node).collect();
        let by_name = nodes.iter().map(|node| node.name.clone()).zip(0..).collect();
        Graph { nodes, by_name }
    }

    /// All that `start` reaches, itself included.
    pub fn reached_from(&self, start: &str, pointers: Pointers) -> FxHashSet<&str> {
        self.reached(self.by_name.get(start).copied().into_iter().collect(), pointers)
    }

    /// Whether a function may be called while it is running.
    pub fn is_recursive(&self, name: &str) -> bool {
        let node = &self.nodes[self.by_name[name]];
        let mut callees = node.mentions.clone();
        callees.extend(self.pointed_at().filter(|_| node.calls_indirectly));
        self.reached(callees, Pointers::Anywhere).contains(name)
    }

    fn pointed_at(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&each| self.nodes[each].is_pointed_at)
    }

    fn reached(&self, mut pending: Vec<usize>, pointers: Pointers) -> FxHashSet<&str> {
        let mut seen = FxHashSet::default();
        let mut may_widen = pointers == Pointers::Anywhere;
        while let Some(index) = pending.pop() {
            if !seen.insert(index) {
                continue;
            }
            pending.extend(&self.nodes[index].mentions);
            if may_widen && self.nodes[index].calls_indirectly {
                may_widen = false;
                pending.extend(self.pointed_at());
            }
        }
        seen.into_iter().map(|index| self.nodes[index].name.as_str()).collect()
    }

    /// Whether `start` reaches recursion or a call through a pointer.
    pub fn has_unbounded_stack(&self, start: &str) -> bool {
        let reached = self.reached_from(start, Pointers::Mentioned);
        let nodes: Vec<&Node> =
            reached.iter().map(|&name| &self.nodes[self.by_name[name]]).collect();
        if nodes.iter().any(|node| node.calls_indirectly) {
            return true;
        }
        // Taking away whatever nothing mentions leaves only cycles.
        let mut mentioners: FxHashMap<usize, usize> = FxHashMap::default();
        for &mentioned in nodes.iter().flat_map(|node| &node.mentions) {
            *mentioners.entry(mentioned).or_default() += 1;
        }
        let mut free: Vec<usize> = self.by_name.get(start).copied().into_iter().collect();
        free.retain(|index| !mentioners.contains_key(index));
        while let Some(index) = free.pop() {
            for mentioned in &self.nodes[index].mentions {
                let count = mentioners.entry(*mentioned).or_default();
                *count -= 1;
                free.extend((*count == 0).then_some(mentioned));
            }
        }
        mentioners.values().any(|&count| count > 0)
    }

    /// A shortest way from a kernel or an exported variable to `goal`, with both ends.
    pub fn chain_to(&self, goal: &str) -> Vec<String> {
        let roots = (0..self.nodes.len()).filter(|&index| self.nodes[index].is_root);
        let mentions = |index: usize| self.nodes[index].mentions.clone();
        let way = shortest_way(roots, mentions, |index| self.nodes[index].name == goal);
        let chain = Vec::from_iter(way.into_iter().rev().map(|step| self.nodes[step].name.clone()));
        if chain.is_empty() { vec![goal.to_owned()] } else { chain }
    }
}

/// A function that is only handed to the runtime is called by whoever hands it over.
pub(super) fn is_pointed_at(function: Value) -> bool {
    function.users().into_iter().any(|user| {
        !user.is_call()
            || (user.arguments().contains(&function)
                && !user.callee().name().starts_with("__ferry_"))
    })
}

/// The functions and variables among these values and inside their constants.
pub(super) fn globals_in(values: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut pending: VecDeque<Value> = values.filter(|value| value.is_constant()).collect();
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    while let Some(constant) = pending.pop_front() {
        if !seen.insert(constant) {
            continue;
        }
        if constant.is_global() {
            found.push(constant);
        } else {
            pending.extend(constant.operands().into_iter().filter(|part| part.is_constant()));
        }
    }
    found
}

pub(super) fn is_address_taken(function: Value) -> bool {
    function.users().into_iter().any(|user| !user.is_call() || user.arguments().contains(&function))
}

/// The given functions, and every function that leads to one of them by direct calls.
pub(super) fn with_callers(functions: Vec<Value>) -> FxHashSet<Value> {
    with_users(functions, |function, user| user.is_call() && user.callee() == function)
}

/// The given functions, and every function that mentions one of them, however indirectly.
pub(super) fn with_users(
    mut pending: Vec<Value>,
    follows: impl Fn(Value, Value) -> bool,
) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            let users = value.users().into_iter().filter(|&user| follows(value, user));
            pending
                .extend(users.map(|user| if user.is_instruction() { user.parent() } else { user }));
        }
    }
    found.retain(|value| value.is_function());
    found
}
