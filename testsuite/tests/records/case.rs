//! One case: a C function of random directives, and what the model says it prints.

use std::fmt::Write;

use fastrand::Rng;

use crate::items;
use crate::model::{Clause, Count, Model};
use crate::spelling::{Directive, Standard};
use crate::types::World;

const REGION_TYPES: &[&str] = &["to", "from", "tofrom", "tofrom", "alloc"];
const STEPS: usize = 10;
const DEEPEST_REGION: usize = 2;

#[derive(Clone)]
pub struct Case {
    pub code: String,
    /// Each line of output, with the directive that led to it.
    pub expected: Vec<(String, String)>,
    standard: Standard,
    model: Model,
}

impl Case {
    pub fn new(seed: u64, standard: Standard) -> Case {
        let rng = &mut Rng::with_seed(seed);
        let world = World::random(rng);
        let code =
            format!("static void case_{seed}(void) {{\nbegin_case();\n{}", world.declarations);
        let mut case =
            Case { code, expected: Vec::new(), standard, model: Model::new(&world, standard) };
        case.steps(rng, &world, STEPS, 0);
        case.code += "end_case();\n}\n";
        case
    }

    /// A step that the model finds not to conform is drawn again.
    fn steps(&mut self, rng: &mut Rng, world: &World, count: usize, depth: usize) {
        for _ in 0..count {
            let attempt = |_| {
                let mut next = self.clone();
                next.step(rng, world, depth).map(|()| next)
            };
            if let Some(next) = (0..20).find_map(attempt) {
                *self = next;
            }
        }
    }

    fn step(&mut self, rng: &mut Rng, world: &World, depth: usize) -> Option<()> {
        self.scribble(rng);
        let directive = match rng.usize(..10) {
            0..3 => {
                let clauses = self.clauses(rng, world, &["to", "to", "alloc"]);
                self.model.enter(&clauses, Count::Dynamic)?;
                self.directive(Directive::Enter, &clauses)
            }
            3..5 => {
                // OpenACC's `finalize` applies to the whole directive.
                let map_types: &[_] = match self.standard {
                    Standard::OpenMp => &["from", "from", "from", "release", "delete"],
                    Standard::OpenAcc if rng.usize(..5) == 0 => &["delete"],
                    Standard::OpenAcc => &["from", "from", "from", "release"],
                };
                let clauses = self.clauses(rng, world, map_types);
                self.model.exit(&clauses, Count::Dynamic)?;
                self.directive(Directive::Exit, &clauses)
            }
            5..7 => {
                let items = items::choose(rng, world, self.standard == Standard::OpenMp);
                let to_device = rng.bool();
                self.model.update(&items, to_device)?;
                self.write(self.standard.update(&items, to_device))
            }
            7 if depth < DEEPEST_REGION => self.region(rng, world, depth)?,
            _ => self.kernel(rng, world)?,
        };
        self.show(directive);
        Some(())
    }

    fn region(&mut self, rng: &mut Rng, world: &World, depth: usize) -> Option<String> {
        let clauses = self.clauses(rng, world, REGION_TYPES);
        self.model.enter(&clauses, self.standard.region_count())?;
        let directive = self.directive(Directive::Region, &clauses);
        self.code += "{\n";
        self.show(directive.clone());
        self.steps(rng, world, 2, depth + 1);
        self.scribble(rng);
        self.code += "}\n";
        self.model
            .exit(&clauses, self.standard.region_count())
            .map(|()| format!("the end of {directive}"))
    }

    /// The pointers on the way to each item are listed too, so that nothing is mapped implicitly.
    fn kernel(&mut self, rng: &mut Rng, world: &World) -> Option<String> {
        let mut clauses = self.clauses(rng, world, REGION_TYPES);
        let listed = clauses.clone();
        let is_listed =
            |slot: &usize| listed.iter().any(|clause| clause.item.extent().contains(slot));
        clauses.retain(|clause| clause.item.chain.iter().all(is_listed));
        self.model.enter(&clauses, self.standard.region_count())?;
        let directive = self.directive(Directive::Kernel, &clauses);
        self.code += "{\n";
        for Clause { item, .. } in &clauses {
            if self.model.invert(item) {
                writeln!(self.code, "*(unsigned char *)&{} ^= 0xff;", item.first).unwrap();
            }
        }
        self.code += "}\n";
        self.model.exit(&clauses, self.standard.region_count()).map(|()| directive)
    }

    fn directive(&mut self, directive: Directive, clauses: &[Clause]) -> String {
        self.write(self.standard.directive(directive, clauses))
    }

    fn write(&mut self, line: String) -> String {
        writeln!(self.code, "{line}").unwrap();
        line
    }

    fn scribble(&mut self, rng: &mut Rng) {
        let seed = rng.usize(..256);
        self.model.scribble(seed);
        writeln!(self.code, "scribble({seed});").unwrap();
    }

    fn show(&mut self, directive: String) {
        self.code += "show();\n";
        self.expected.push((self.model.show(), directive));
    }

    /// Members of a union overlap with neither inside the other, so only one of them is kept.
    fn clauses(&self, rng: &mut Rng, world: &World, map_types: &[&'static str]) -> Vec<Clause> {
        let mut clauses: Vec<Clause> = Vec::new();
        for item in items::choose(rng, world, false) {
            let is_alias = |other: &Clause| {
                let (ours, theirs) = (item.extent(), other.item.extent());
                let is_nested = item.first.starts_with(&other.item.text)
                    || other.item.first.starts_with(&item.text);
                ours.start < theirs.end && theirs.start < ours.end && !is_nested
            };
            if !clauses.iter().any(is_alias) {
                let map_type = map_types[rng.usize(..map_types.len())];
                let always = self.standard == Standard::OpenMp && rng.usize(..5) == 0;
                clauses.push(Clause { item, map_type, always });
            }
        }
        clauses
    }
}
