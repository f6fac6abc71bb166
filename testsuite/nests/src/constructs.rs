//! Writes a construct, simple or combined, with a random choice of the clauses that it allows.

use crate::accumulators::Guard;
use crate::loops::Loops;
use crate::nest::{CELLS, Freedom, Nest, Scope};

const ON_HOST: &[&str] = &[
    "target",
    "target",
    "target teams",
    "target teams",
    "target parallel",
    "target parallel",
    "target simd",
    "target parallel for",
    "target parallel for simd",
    "target parallel loop",
    "target teams distribute",
    "target teams distribute",
    "target teams distribute simd",
    "target teams distribute parallel for",
    "target teams distribute parallel for",
    "target teams distribute parallel for simd",
    "target teams loop",
];
pub const IN_TEAMS: &[&str] = &[
    "distribute",
    "distribute",
    "distribute simd",
    "distribute parallel for",
    "distribute parallel for simd",
    "loop",
];
pub const IN_SEQUENCE: &[&str] = &[
    "parallel",
    "parallel",
    "parallel for",
    "parallel for",
    "parallel for simd",
    "parallel sections",
    "parallel loop",
];
pub const IN_CONCURRENT: &[&str] = &["parallel for", "parallel loop"];
pub const IN_PARALLEL: &[&str] = &["for", "for", "for", "for simd", "sections", "single", "masked"];

/// A directive whose clauses are being chosen.
struct Draft {
    name: &'static str,
    clauses: Vec<String>,
    /// What `target` must map both ways.
    results: Vec<String>,
    /// The scope of its body.
    inner: Scope,
}

impl Draft {
    fn has(&self, leaf: &str) -> bool {
        self.name.split(' ').any(|word| word == leaf)
    }

    fn has_any(&self, leaves: &[&str]) -> bool {
        leaves.iter().any(|leaf| self.has(leaf))
    }

    /// Whether one thread meets it, so that variables declared just before it are its own.
    fn starts_alone(&self) -> bool {
        ["target", "parallel", "simd"].iter().any(|leaf| self.name.starts_with(leaf))
    }
}

impl Nest {
    pub fn offload(&mut self, scope: &Scope) {
        let name = self.pick(ON_HOST);
        self.construct(scope, name);
    }

    pub fn construct(&mut self, scope: &Scope, name: &'static str) {
        let results =
            scope.accumulators.iter().map(|accumulator| accumulator.name.clone()).collect();
        let mut draft = Draft { name, clauses: Vec::new(), results, inner: scope.inner() };
        self.choose_sizes(&mut draft);
        self.choose_reductions(&mut draft);
        if draft.has_any(&["distribute", "for", "simd", "loop"]) {
            return self.loop_construct(scope, draft);
        }
        let copy = (draft.starts_alone() && !draft.has("sections") && self.one_in(3)).then(|| {
            let (copy, value) = (self.name("f"), self.value(scope));
            self.line(format!("u64 {copy} = {value};"));
            draft.clauses.push(format!("firstprivate({copy})"));
            draft.inner.values.push(copy.clone());
            copy
        });
        self.write(&mut draft, false);
        self.braced("", |nest| {
            copy.iter().for_each(|copy| nest.line(format!("{copy} += 11;")));
            if draft.has("sections") {
                for _ in 0..nest.random.u32(1..4) {
                    nest.directive("section");
                    nest.braced("", |nest| nest.sequence(&draft.inner));
                }
            } else if draft.has("teams") {
                nest.league(&draft.inner);
            } else if draft.has("parallel") {
                nest.team(&draft.inner);
            } else {
                nest.sequence(&draft.inner);
            }
        });
    }

    fn loop_construct(&mut self, scope: &Scope, mut draft: Draft) {
        let count = self.pick(&[1, 1, 1, 2, 2, 3]);
        let loops = self.loops(scope, count);
        if count > 1 {
            draft.clauses.push(format!("collapse({count})"));
        }
        if draft.has("simd") {
            draft.inner.freedom = Freedom::Plain;
        } else if draft.has("loop") {
            draft.inner.freedom = Freedom::Concurrent;
        }
        let is_ordered = self.choose_schedules(&mut draft, &loops);
        let chain = is_ordered.then(|| self.cell(scope));

        let scratch = self.one_in(4).then(|| self.name("p"));
        if let Some(scratch) = &scratch {
            self.line(format!("u64 {scratch};"));
            draft.clauses.push(format!("private({scratch})"));
        }
        let may_keep = draft.starts_alone() && !draft.has("loop") && loops.is_rectangular;
        let last = (may_keep && loops.trips > 0 && self.one_in(3)).then(|| self.name("l"));
        let is_linear = count == 1 && !draft.has("distribute") && self.random.bool();
        if let Some(last) = &last {
            self.line(format!("u64 {last} = 4;"));
            draft.results.push(last.clone());
            let clause = if is_linear {
                format!("linear({last}: 3)")
            } else {
                format!("lastprivate({last})")
            };
            draft.clauses.push(clause);
        }

        self.write(&mut draft, last.is_some() && is_linear);
        self.iterate(&draft.inner, &loops, |nest, mut inner| {
            for variable in scratch.iter().chain(&last) {
                let value = nest.value(&inner);
                match is_linear && last.as_ref() == Some(variable) {
                    true => nest.line(format!("{variable} += 3;")),
                    false => nest.line(format!("{variable} = {value};")),
                }
                inner.values.push(variable.clone());
            }
            nest.sequence(&inner);
            if let Some(chain) = chain {
                nest.directive("ordered");
                nest.line(format!("{chain} = hash({chain}, {});", inner.instance));
            }
        });
        if let Some(last) = last {
            let cell = self.cell(scope);
            self.line(format!("{cell} += {last};"));
        }
    }

    /// Writes the directive, with `target` sometimes on a line of its own.
    fn write(&mut self, draft: &mut Draft, must_split: bool) {
        self.random.shuffle(&mut draft.clauses);
        let clauses = draft.clauses.join(" ");
        let Some(rest) = draft.name.strip_prefix("target") else {
            return self.directive(format!("{} {clauses}", draft.name));
        };
        let results: String = draft.results.iter().map(|name| format!(", {name}")).collect();
        let map = format!("map(tofrom: cell[0:{CELLS}]{results})");
        if !rest.is_empty() && (must_split || self.one_in(3)) {
            self.directive(format!("target {map}"));
            self.directive(format!("{} {clauses}", rest.trim_start()));
        } else {
            self.directive(format!("target{rest} {map} {clauses}"));
        }
    }

    /// Large teams are slow to start on few cores, so only a region that starts seldom gets one.
    pub fn thread_count(&mut self, scope: &Scope) -> String {
        let counts = [1, 2, 3, 5, 31, 32, 33, 64, 65, 100, 129];
        let is_rare = scope.instances <= 4;
        let count = self.pick(if is_rare { &counts } else { &counts[..4] });
        self.number(count)
    }

    fn choose_sizes(&mut self, draft: &mut Draft) {
        if draft.has("teams") && self.random.bool() {
            let teams = self.pick(&[1, 2, 3, 7, 20]);
            draft.clauses.push(format!("num_teams({})", self.number(teams)));
        }
        if draft.has("teams") && self.one_in(3) {
            draft.clauses.push(format!("thread_limit({})", self.thread_count(&draft.inner)));
        }
        if draft.has("parallel") && self.random.bool() {
            draft.clauses.push(format!("num_threads({})", self.thread_count(&draft.inner)));
        }
        if draft.has("parallel") && self.one_in(8) {
            let condition = self.random.i64(0..2);
            draft.clauses.push(format!("if(parallel: {})", self.number(condition)));
        }
        if draft.has("simd") && self.one_in(4) {
            draft.clauses.push(self.pick(&["simdlen(4)", "safelen(8)"]).into());
        }
    }

    /// Gives each accumulator a reduction, or leaves it to an inner construct, or hides it.
    fn choose_reductions(&mut self, draft: &mut Draft) {
        let is_worksharing = IN_PARALLEL.contains(&draft.name);
        let has_barrier = draft.name != "masked" && !self.one_in(3);
        if is_worksharing && draft.name != "masked" && !has_barrier {
            draft.clauses.push("nowait".into());
        }
        let is_one_thread = matches!(draft.name, "target" | "distribute" | "single" | "masked");
        let is_bare_parallel = draft.name.ends_with("parallel");
        for mut accumulator in std::mem::take(&mut draft.inner.accumulators) {
            let (is_reduced, guard) = match accumulator.guard {
                Guard::Atomic | Guard::Critical => (false, accumulator.guard),
                Guard::Team if !has_barrier => continue,
                Guard::Team => (!is_one_thread, Guard::Owned),
                // Threads and lanes share these loops, which cannot reduce a private variable.
                Guard::Owned if matches!(draft.name, "for simd" | "loop") => continue,
                Guard::Owned if is_worksharing || is_one_thread => (false, Guard::Owned),
                Guard::Owned if is_bare_parallel && self.random.bool() => (false, Guard::Team),
                Guard::Owned if self.one_in(5) => continue,
                Guard::Owned => (true, Guard::Owned),
            };
            if is_reduced {
                draft.clauses.push(accumulator.reduction(self.random.bool()));
            }
            accumulator.guard = guard;
            draft.inner.accumulators.push(accumulator);
        }
    }

    pub fn schedule(&mut self) -> String {
        let chunk = self.pick(&[1, 2, 5, 64]);
        let kind = self.pick(&["static", "static", "dynamic", "guided", "auto", "runtime"]);
        match matches!(kind, "auto" | "runtime") || self.random.bool() {
            true => format!("schedule({kind})"),
            false => format!("schedule({kind}, {})", self.number(chunk)),
        }
    }

    /// Returns whether the loop is ordered.
    fn choose_schedules(&mut self, draft: &mut Draft, loops: &Loops) -> bool {
        if !loops.is_rectangular {
            return false;
        }
        if draft.has("for") && self.random.bool() {
            draft.clauses.push(self.schedule());
        }
        if draft.has("distribute") && self.one_in(3) {
            let chunk = self.pick(&[1, 3, 32, 100]);
            draft.clauses.push(format!("dist_schedule(static, {})", self.number(chunk)));
        }
        let may_order = draft.has("for") && !draft.has("distribute");
        let is_ordered = may_order && draft.inner.freedom == Freedom::Full && self.one_in(6);
        draft.clauses.extend(is_ordered.then(|| "ordered".into()));
        is_ordered
    }
}
