//! The statements of a block that one thread runs, and of a block that a whole team runs.

use crate::Model;
use crate::accumulators::{Accumulator, Guard, OPERATIONS};
use crate::constructs::{IN_CONCURRENT, IN_PARALLEL, IN_SEQUENCE, IN_TEAMS};
use crate::nest::{Freedom, Nest, Scope};
use crate::openacc::LEVELS;

/// Parallel regions are the emulator's slowest work, so they do not start in long loops.
const MOST_REGIONS: u64 = 70;

impl Nest {
    fn repeat(&mut self, scope: &Scope, statement: fn(&mut Nest, &Scope)) {
        for _ in 0..self.pick(&[1, 1, 2, 2, 3]) {
            statement(self, scope);
        }
    }

    /// Code that runs once for each instance.
    pub fn sequence(&mut self, scope: &Scope) {
        self.repeat(scope, Nest::statement);
    }

    fn statement(&mut self, scope: &Scope) {
        if scope.depth == 0 {
            return self.effect(scope);
        }
        if self.model == Model::OpenAcc {
            return self.partitioned_statement(scope);
        }
        let may_fork = scope.instances <= MOST_REGIONS && scope.freedom > Freedom::Plain;
        let is_free = scope.freedom == Freedom::Full;
        let mut inner = scope.inner();
        match self.random.u32(..16) {
            0..=3 if may_fork => self.region(scope),
            4..=6 if may_fork => {
                let guards = [Guard::Owned, Guard::Owned, Guard::Atomic, Guard::Critical];
                let count = self.random.u32(1..3);
                self.with_locals(
                    scope,
                    count,
                    &guards[..if is_free { 4 } else { 1 }],
                    Nest::region,
                );
            }
            7 if scope.freedom > Freedom::Plain => self.construct(scope, "simd"),
            8 => self.serial_loop(&inner, Nest::sequence),
            9 => self.branch(&inner, Nest::sequence),
            10 => self.call(&inner, Nest::sequence),
            11 if is_free => {
                // A task may not use a variable that an enclosing construct reduces.
                inner.accumulators.retain(|accumulator| accumulator.guard != Guard::Owned);
                self.directive("task default(shared)");
                self.braced("", |nest| nest.sequence(&inner));
                self.directive("taskwait");
            }
            12 if is_free && may_fork && self.random.bool() => self.census(scope),
            12 if is_free && may_fork => self.scan(scope),
            _ => self.effect(scope),
        }
    }

    fn region(&mut self, scope: &Scope) {
        let name =
            self.pick(if scope.freedom == Freedom::Full { IN_SEQUENCE } else { IN_CONCURRENT });
        self.construct(scope, name);
    }

    pub fn effect(&mut self, scope: &Scope) {
        let value = self.name("v");
        let expression = self.value(scope);
        self.line(format!("u64 {value} = {expression};"));
        let cell = self.cell(scope);
        self.line(format!("{cell} += {value};"));
        for accumulator in &scope.accumulators {
            match accumulator.guard {
                Guard::Owned => {}
                Guard::Atomic if scope.freedom == Freedom::Full => self.directive("atomic"),
                Guard::Critical if scope.freedom == Freedom::Full => {
                    self.directive(format!("critical({})", accumulator.name));
                }
                _ => continue,
            }
            self.line(accumulator.update(&value));
        }
    }

    /// Declares a value and some accumulators for `body`, and records what it leaves in them.
    pub fn with_locals(
        &mut self,
        scope: &Scope,
        count: u32,
        guards: &[Guard],
        body: fn(&mut Nest, &Scope),
    ) {
        let mut inner = scope.clone();
        let (name, value) = (self.name("x"), self.value(scope));
        self.line(format!("u64 {name} = {value};"));
        inner.values.push(name);
        for _ in 0..count {
            let operation = &OPERATIONS[self.random.usize(..OPERATIONS.len())];
            let guard = match self.pick(guards) {
                Guard::Atomic if !operation.has_atomic_form => Guard::Owned,
                guard => guard,
            };
            let accumulator = Accumulator { name: self.name("a"), operation, guard };
            self.line(accumulator.declaration());
            inner.accumulators.push(accumulator);
        }
        body(self, &inner);
        for accumulator in &inner.accumulators[scope.accumulators.len()..] {
            let cell = self.cell(scope);
            self.line(accumulator.digest(&cell));
        }
    }

    pub fn serial_loop(&mut self, scope: &Scope, body: fn(&mut Nest, &Scope)) {
        // A short one, which leaves room for regions inside it.
        let loops = self.loops(&Scope { instances: scope.instances.max(1500), ..scope.clone() }, 1);
        self.iterate(scope, &loops, |nest, scope| body(nest, &scope));
    }

    /// The condition is the same for all the threads that share an instance.
    pub fn branch(&mut self, scope: &Scope, body: fn(&mut Nest, &Scope)) {
        let value = self.value(scope);
        self.braced(format!("if (({value} + zero) % 3)"), |nest| body(nest, scope));
        if self.random.bool() {
            self.braced("else", |nest| body(nest, scope));
        }
    }

    /// Puts `body` in a function of its own, where its constructs are orphans.
    pub fn call(&mut self, scope: &Scope, body: fn(&mut Nest, &Scope)) {
        let name = self.name(&format!("nest_{}_part", self.seed));
        let (instance, values) = ("instance".into(), vec!["given".into()]);
        let inner = Scope { instance, values, accumulators: Vec::new(), ..scope.clone() };
        let attribute = self.pick(&["", "__attribute__((noinline)) "]);
        let head =
            format!("static {attribute}void {name}(u64 *cell, int zero, long instance, u64 given)");
        let level = LEVELS.get(scope.level).unwrap_or(&"seq");
        let head = match self.model {
            Model::OpenMp => head,
            Model::OpenAcc => format!("#pragma acc routine {level}\n{head}"),
        };
        self.function(head, |nest| body(nest, &inner));
        let value = self.value(scope);
        self.line(format!("{name}(cell, zero, {}, {value});", scope.instance));
    }

    /// Checks that a region's threads are as many as it says, and have different numbers.
    fn census(&mut self, scope: &Scope) {
        let (sum, size, threads) = (self.name("c"), self.name("c"), self.thread_count(scope));
        self.line(format!("int {sum} = 0, {size} = 0;"));
        self.directive(format!("parallel reduction(+: {sum}) num_threads({threads})"));
        self.braced("", |nest| {
            nest.line(format!("{sum} += 2 * omp_get_thread_num() + 1;"));
            nest.directive("masked");
            nest.line(format!("{size} = omp_get_num_threads();"));
        });
        let cell = self.cell(scope);
        self.line(format!("{cell} += {size} > 0 && {sum} == {size} * {size};"));
    }

    fn scan(&mut self, scope: &Scope) {
        let (sum, loops, threads) =
            (self.name("s"), self.loops(scope, 1), self.thread_count(scope));
        let first = self.reserve(scope.instances * loops.trips);
        let place = format!("{} * {} + {}", scope.instance, loops.trips, loops.iteration);
        let mut phases =
            [format!("{sum} += hash({place}, 1);"), format!("cell[{first} + {place}] += {sum};")];
        let kind = self.pick(&["inclusive", "exclusive"]);
        if kind == "exclusive" {
            phases.reverse();
        }
        self.line(format!("u64 {sum} = 3;"));
        self.directive(format!("parallel for reduction(inscan, +: {sum}) num_threads({threads})"));
        self.braced(&loops.heads[0], |nest| {
            nest.line(&phases[0]);
            nest.directive(format!("scan {kind}({sum})"));
            nest.line(&phases[1]);
        });
    }

    /// Code that each team's first thread runs.
    pub fn league(&mut self, scope: &Scope) {
        self.repeat(scope, |nest, scope| match nest.random.u32(..8) {
            0 if scope.depth > 0 => nest.serial_loop(&scope.inner(), Nest::league),
            1 if scope.depth > 0 => nest.with_locals(&scope.inner(), 0, &[], Nest::league),
            _ => {
                let name = nest.pick(IN_TEAMS);
                nest.construct(scope, name);
            }
        });
    }

    /// Code that each thread of a team runs.
    pub fn team(&mut self, scope: &Scope) {
        self.repeat(scope, |nest, scope| match nest.random.u32(..12) {
            0 if scope.depth > 0 => nest.serial_loop(&scope.inner(), Nest::team),
            1 if scope.depth > 0 => nest.branch(&scope.inner(), Nest::team),
            2 if scope.depth > 0 => nest.call(&scope.inner(), Nest::team),
            3 => nest.exchange(scope),
            _ => {
                let name = nest.pick(IN_PARALLEL);
                nest.construct(scope, name);
            }
        });
    }

    /// One loop writes cells and the next reads them in reverse, so it needs the barrier between.
    fn exchange(&mut self, scope: &Scope) {
        let loops = self.loops(scope, 1);
        let (trips, outer) = (loops.trips, &scope.instance);
        let first = self.reserve(scope.instances * trips);
        let is_explicit = self.random.bool();
        let schedule = self.schedule();
        self.directive(format!("for {schedule} {}", if is_explicit { "nowait" } else { "" }));
        self.iterate(scope, &loops, |nest, inner| {
            let value = nest.value(&inner);
            nest.line(format!("cell[{first} + {}] = {value};", inner.instance));
        });
        if is_explicit {
            self.directive("barrier");
        }
        self.directive("for");
        self.iterate(scope, &loops, |nest, inner| {
            let mirror = format!("(2 * {outer} + 1) * {trips} - 1 - {}", inner.instance);
            let cell = nest.cell(&inner);
            nest.line(format!("{cell} += cell[{first} + {mirror}];"));
        });
    }
}
