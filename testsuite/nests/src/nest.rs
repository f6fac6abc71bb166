//! The text of one nest as it grows, and what the code at each point of it may do.

use fastrand::Rng;

use crate::Model;
use crate::accumulators::{Accumulator, Guard};

/// What may stand inside the enclosing constructs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freedom {
    /// Inside `simd`: no construct.
    Plain,
    /// Inside `loop`: loops, but no synchronisation and no routines.
    Concurrent,
    Full,
}

#[derive(Clone)]
pub struct Scope {
    /// How many times a serial run comes here.
    pub instances: u64,
    /// An expression that numbers those times from 0.
    pub instance: String,
    /// Variables that hold values to read.
    pub values: Vec<String>,
    pub accumulators: Vec<Accumulator>,
    pub freedom: Freedom,
    /// The first of OpenACC's levels that a loop here may use.
    pub level: usize,
    /// How many more levels may open.
    pub depth: u32,
}

impl Scope {
    pub fn inner(&self) -> Scope {
        Scope { depth: self.depth.saturating_sub(1), ..self.clone() }
    }
}

pub struct Nest {
    pub model: Model,
    pub random: Rng,
    pub seed: u64,
    pub cells: u64,
    names: u32,
    /// The function that is being written.
    lines: Vec<String>,
    functions: Vec<Vec<String>>,
}

/// Stands for the number of cells, which is known last.
pub const CELLS: &str = "CELLS";

impl Nest {
    pub fn generate(model: Model, seed: u64) -> Nest {
        let random = Rng::with_seed(seed).fork();
        let mut nest = Nest {
            model,
            random,
            seed,
            cells: 1,
            names: 0,
            lines: Vec::new(),
            functions: Vec::new(),
        };
        let scope = Scope {
            instances: 1,
            instance: "0".into(),
            values: Vec::new(),
            accumulators: Vec::new(),
            freedom: Freedom::Full,
            level: 0,
            depth: nest.random.u32(2..=5),
        };
        nest.function(format!("static void nest_{seed}(u64 *cell, int zero)"), |nest| {
            let count = nest.random.u32(..4);
            nest.with_locals(
                &scope,
                count,
                &[Guard::Owned, Guard::Owned, Guard::Atomic],
                if model == Model::OpenMp { Nest::offload } else { Nest::compute },
            );
        });
        nest
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        let mut depth = 0;
        for line in self.functions.iter().flatten() {
            depth -= usize::from(line.starts_with('}'));
            text += &format!("{}{line}\n", "  ".repeat(depth));
            depth += usize::from(line.ends_with('{'));
        }
        text.replace(CELLS, &self.cells.to_string())
    }

    /// Writes a function, which comes before the one that is being written.
    pub fn function(&mut self, head: String, body: impl FnOnce(&mut Nest)) {
        let caller = std::mem::take(&mut self.lines);
        self.braced(head, body);
        self.functions.push(std::mem::replace(&mut self.lines, caller));
    }

    pub fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    pub fn directive(&mut self, text: impl AsRef<str>) {
        let sentinel = if self.model == Model::OpenMp { "omp" } else { "acc" };
        self.line(format!("#pragma {sentinel} {}", text.as_ref()).trim_end());
    }

    pub fn braced(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Nest)) {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        body(self);
        self.line("}");
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// The number, which the compiler may or may not be able to see.
    pub fn number(&mut self, value: i64) -> String {
        if self.random.bool() { format!("{value}") } else { format!("(zero + {value})") }
    }

    /// The index of the first of `count` new cells.
    pub fn reserve(&mut self, count: u64) -> u64 {
        self.cells += count;
        self.cells - count
    }

    /// A cell that is this instance's alone.
    pub fn cell(&mut self, scope: &Scope) -> String {
        format!("cell[{} + {}]", self.reserve(scope.instances), scope.instance)
    }

    /// An expression that differs between instances, and often reads a variable.
    pub fn value(&mut self, scope: &Scope) -> String {
        let salt = self.random.u32(1..100).to_string();
        let other = self.pick(&[&scope.values[..], &[salt]].concat());
        format!("hash({}, {other})", scope.instance)
    }
}
