//! Maps random parts of random records, in a random order and with constant or run-time indices.
//! The model, in `model.h`, gives each byte the rule of the innermost item that holds it.

use std::fmt::Write;
use std::time::Duration;

use fastrand::Rng;
use testsuite::{Device, Program};

enum Shape {
    Scalar(&'static str),
    Array(Box<Shape>, usize),
    Record(Vec<Shape>),
}

impl Shape {
    fn random(random: &mut Rng, depth: u32) -> Shape {
        match random.u32(0..3) {
            0 if depth > 0 => Shape::random_record(random, depth - 1),
            1 if depth > 0 => {
                Shape::Array(Box::new(Shape::random(random, depth - 1)), random.usize(2..6))
            }
            _ => Shape::Scalar(["char", "short", "int", "double"][random.usize(..4)]),
        }
    }

    fn random_record(random: &mut Rng, depth: u32) -> Shape {
        Shape::Record((0..random.u32(1..5)).map(|_| Shape::random(random, depth)).collect())
    }

    fn declare(&self, name: &str) -> String {
        match self {
            Shape::Scalar(ty) => format!("{ty} {name}"),
            Shape::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            Shape::Record(fields) => {
                let field =
                    |(index, field): (usize, &Shape)| field.declare(&format!("f{index}")) + "; ";
                format!(
                    "struct {{ {}}} {name}",
                    String::from_iter(fields.iter().enumerate().map(field))
                )
            }
        }
    }
}

#[derive(Default)]
struct Case {
    random: Rng,
    /// Outer items first, each with its map type.
    items: Vec<(String, &'static str)>,
    /// Statements that give the model each item, in that order.
    model: String,
}

impl Case {
    fn choose(&mut self, shape: &Shape, path: &str) {
        if self.random.u32(0..3) == 0 {
            self.list(path.to_owned(), path, 1);
        }
        match shape {
            Shape::Scalar(_) => {}
            Shape::Record(fields) => {
                for (index, field) in fields.iter().enumerate() {
                    self.choose(field, &format!("{path}.f{index}"));
                }
            }
            Shape::Array(element, length) => {
                if self.random.bool() {
                    let count = self.random.usize(2..=*length);
                    let lower = self.random.usize(..=length - count);
                    let section = format!("{path}[{}:{}]", self.number(lower), self.number(count));
                    self.list(section, &format!("{path}[{lower}]"), count);
                }
                for index in self.random.choose_multiple(0..*length, 2) {
                    let index = self.number(index);
                    self.choose(element, &format!("{path}[{index}]"));
                }
            }
        }
    }

    fn number(&mut self, value: usize) -> String {
        if self.random.u32(0..3) == 0 { format!("zero + {value}") } else { value.to_string() }
    }

    fn list(&mut self, item: String, first: &str, count: usize) {
        let map_type = ["alloc", "to", "from", "tofrom"][self.random.usize(..4)];
        let rule = map_type.to_uppercase();
        let _ = writeln!(self.model, "  expect(&r, &{first}, {count} * sizeof {first}, {rule});");
        self.items.push((item, map_type));
    }
}

fn case(seed: u64) -> String {
    let mut case = Case { random: Rng::with_seed(seed), ..Case::default() };
    let shape = Shape::random_record(&mut case.random, 3);
    let (root, address) = if case.random.bool() { ("r", "&r") } else { ("p[0]", "p") };
    while case.items.is_empty() {
        case.choose(&shape, root);
    }
    case.random.shuffle(&mut case.items);
    let target = |modifier: &str| {
        let clause =
            |(item, map_type): &(String, &str)| format!(" map({modifier}{map_type}: {item})");
        let clauses: String = case.items.iter().map(clause).collect();
        format!("#pragma omp target{clauses}\n  visit({address}, sizeof *{address}, rules, seen);")
    };
    let (declaration, model) = (shape.declare("r"), &case.model);
    let (fresh, present) = (target(""), target("always, "));
    format!(
        "static void case_{seed}(int zero) {{\n  {declaration}, *p = &r;\n  begin(&r, sizeof r);\n\
         {model}{fresh}\n  compare({seed}, &r, sizeof r, 0);\n  stain(&r, sizeof r);\n\
         {present}\n  compare({seed}, &r, sizeof r, 1);\n}}\n"
    )
}

/// `FERRY_TEST_CASES` asks for more cases than the few that every run tries.
#[test]
fn each_byte_moves_by_the_rule_of_the_innermost_item() {
    const BATCH: u64 = 20;
    let cases = std::env::var("FERRY_TEST_CASES").map_or(BATCH, |text| text.parse().unwrap());
    let (folder, device) = (tempfile::tempdir().unwrap(), Device("cpu".into()));
    for first in (0..cases).step_by(BATCH as usize) {
        let seeds = first..first + BATCH;
        let mut text = include_str!("model.h").to_owned();
        text.extend(seeds.clone().map(case));
        text += "int main(int argc, char **argv) {\n";
        text.extend(seeds.map(|seed| format!("  case_{seed}(argc - 1);\n")));
        let program = Program::plain(folder.path().join("cases.c"), vec!["-fopenmp".into()]);
        std::fs::write(&program.path, text + "}\n").unwrap();
        program.test(&device, Duration::from_secs(120)).unwrap();
    }
}
