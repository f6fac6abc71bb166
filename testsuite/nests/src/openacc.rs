//! OpenACC's compute constructs, and its loops at the levels of gang, worker and vector.

use crate::accumulators::Guard;
use crate::nest::{CELLS, Nest, Scope};

pub const LEVELS: [&str; 3] = ["gang", "worker", "vector"];

impl Nest {
    pub fn compute(&mut self, scope: &Scope) {
        let name = self.pick(&["parallel", "parallel", "parallel", "kernels", "kernels", "serial"]);
        let results: String =
            scope.accumulators.iter().map(|it| format!(", {}", it.name)).collect();
        let mut head = format!("{name} copy(cell[0:{CELLS}]{results})");
        let sizes = [
            ("num_gangs", [1, 2, 3, 7, 20]),
            ("num_workers", [1, 2, 3, 4, 8]),
            ("vector_length", [1, 5, 32, 64, 128]),
        ];
        for (clause, choices) in sizes {
            if name != "serial" && self.one_in(3) {
                let size = self.pick(&choices);
                head += &format!(" {clause}({})", self.number(size));
            }
        }
        if self.random.bool() {
            return self.partitioned_loop(scope, &head.replacen(' ', " loop ", 1));
        }
        self.directive(head);
        self.braced("", |nest| {
            // Nothing orders two gang loops of a parallel construct, so each has its own totals.
            for count in 0..nest.random.u32(1..3) {
                let mut scope = scope.inner();
                scope
                    .accumulators
                    .retain(|it| it.guard == Guard::Atomic || count == 0 || name != "parallel");
                match name == "parallel" || nest.random.bool() {
                    true => nest.partitioned_loop(&scope, "loop"),
                    // What may run in parallel here is the compiler's to find out.
                    false => nest.sequence(&Scope { level: 1, ..scope }),
                }
            }
        });
    }

    /// Code that runs once for each instance, and may hold loops at the levels that are left.
    pub fn partitioned_statement(&mut self, scope: &Scope) {
        let (has_level, inner) = (scope.level < LEVELS.len(), scope.inner());
        match self.random.u32(..10) {
            0..=1 if has_level => self.partitioned_loop(scope, "loop"),
            2..=4 if has_level => {
                let (count, guards) =
                    (self.random.u32(1..3), [Guard::Owned, Guard::Owned, Guard::Atomic]);
                self.with_locals(scope, count, &guards, |nest, scope| {
                    nest.partitioned_loop(scope, "loop")
                });
            }
            5 => self.serial_loop(&inner, Nest::sequence),
            6 => self.branch(&inner, Nest::sequence),
            7 => self.call(&inner, Nest::sequence),
            _ => self.effect(scope),
        }
    }

    fn partitioned_loop(&mut self, scope: &Scope, head: &str) {
        let mut inner = scope.inner();
        // All gangs would run a loop that did not share its iterations among them.
        let first = if scope.level == 0 { 0 } else { self.random.usize(scope.level..LEVELS.len()) };
        let levels: Vec<usize> =
            (first..LEVELS.len()).filter(|&it| it == first || self.one_in(3)).collect();
        inner.level = levels[levels.len() - 1] + 1;
        let mut clauses: Vec<String> = levels.iter().map(|&level| LEVELS[level].into()).collect();
        clauses.push("independent".into());

        let count = self.pick(&[1, 1, 1, 2, 3]);
        let loops = self.loops(scope, count);
        if count > 1 {
            clauses.push(format!("collapse({count})"));
        }
        for accumulator in scope.accumulators.iter().filter(|it| it.guard == Guard::Owned) {
            clauses.push(accumulator.reduction(self.random.bool()));
        }
        let scratch = self.one_in(4).then(|| self.name("p"));
        if let Some(scratch) = &scratch {
            self.line(format!("u64 {scratch};"));
            clauses.push(format!("private({scratch})"));
        }
        self.directive(format!("{head} {}", clauses.join(" ")));
        self.iterate(&inner, &loops, |nest, mut inner| {
            if let Some(scratch) = scratch {
                let value = nest.value(&inner);
                nest.line(format!("{scratch} = {value};"));
                inner.values.push(scratch);
            }
            nest.sequence(&inner);
        });
    }
}
