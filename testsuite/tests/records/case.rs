//! One case: a C function of random directives, and what the model says it prints.

use std::fmt::Write;

use fastrand::Rng;

use crate::items;
use crate::model::{Clause, Model};
use crate::types::World;

const REGION_TYPES: &[&str] = &["to", "from", "tofrom", "tofrom", "alloc"];
const STEPS: usize = 10;
const DEEPEST_REGION: usize = 2;

#[derive(Clone)]
pub struct Case {
    pub code: String,
    /// Each line of output, with the directive that led to it.
    pub expected: Vec<(String, String)>,
    model: Model,
}

impl Case {
    pub fn new(seed: u64) -> Case {
        let rng = &mut Rng::with_seed(seed);
        let world = World::random(rng);
        let code =
            format!("static void case_{seed}(void) {{\nbegin_case();\n{}", world.declarations);
        let mut case = Case { code, expected: Vec::new(), model: Model::new(&world) };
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
                let clauses = clauses(rng, world, &["to", "to", "alloc"]);
                self.model.enter(&clauses)?;
                self.directive("target enter data", &clauses)
            }
            3..5 => {
                let clauses = clauses(rng, world, &["from", "from", "from", "release", "delete"]);
                self.model.exit(&clauses)?;
                self.directive("target exit data", &clauses)
            }
            5..7 => {
                let (items, way) = (items::choose(rng, world, true), *rng.choice(&["to", "from"])?);
                self.model.update(&items, way == "to")?;
                let list: Vec<&str> = items.iter().map(|item| &*item.text).collect();
                self.directive(&format!("target update {way}({})", list.join(", ")), &[])
            }
            7 if depth < DEEPEST_REGION => self.region(rng, world, depth)?,
            _ => self.kernel(rng, world)?,
        };
        self.show(directive);
        Some(())
    }

    fn region(&mut self, rng: &mut Rng, world: &World, depth: usize) -> Option<String> {
        let clauses = clauses(rng, world, REGION_TYPES);
        self.model.enter(&clauses)?;
        let directive = self.directive("target data", &clauses);
        self.code += "{\n";
        self.show(directive.clone());
        self.steps(rng, world, 2, depth + 1);
        self.scribble(rng);
        self.code += "}\n";
        self.model.exit(&clauses).map(|()| format!("the end of {directive}"))
    }

    /// The pointers on the way to each item are listed too, so that nothing is mapped implicitly.
    fn kernel(&mut self, rng: &mut Rng, world: &World) -> Option<String> {
        let mut clauses = clauses(rng, world, REGION_TYPES);
        let listed = clauses.clone();
        let is_listed =
            |slot: &usize| listed.iter().any(|clause| clause.item.extent().contains(slot));
        clauses.retain(|clause| clause.item.chain.iter().all(is_listed));
        self.model.enter(&clauses)?;
        let directive = self.directive("target", &clauses);
        self.code += "{\n";
        for Clause { item, .. } in &clauses {
            if self.model.invert(item) {
                writeln!(self.code, "*(unsigned char *)&{} ^= 0xff;", item.first).unwrap();
            }
        }
        self.code += "}\n";
        self.model.exit(&clauses).map(|()| directive)
    }

    fn directive(&mut self, name: &str, clauses: &[Clause]) -> String {
        let mut text = format!("#pragma omp {name}");
        for Clause { item, map_type, always } in clauses {
            write!(
                text,
                " map({}{map_type}: {})",
                if *always { "always, " } else { "" },
                item.text
            )
            .unwrap();
        }
        writeln!(self.code, "{text}").unwrap();
        text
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
}

/// Members of a union overlap with neither inside the other, so only one of them is kept.
fn clauses(rng: &mut Rng, world: &World, map_types: &[&'static str]) -> Vec<Clause> {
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
            clauses.push(Clause { item, map_type, always: rng.usize(..5) == 0 });
        }
    }
    clauses
}
