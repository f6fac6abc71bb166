//! Random signatures, called from Ferry's objects into GCC's and the other way round.
//!
//! `FERRY_SIGNATURE_SEEDS` sets how many files of them are tried.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target};

const RECORDS: usize = 40;
const FUNCTIONS: usize = 60;

const PRELUDE: &str = "typedef char v4c __attribute__((vector_size(4)));
typedef short v4s __attribute__((vector_size(8)));
typedef float v2f __attribute__((vector_size(8)));
typedef double v1d __attribute__((vector_size(8)));
typedef float v4f __attribute__((vector_size(16)));
typedef long v2l __attribute__((vector_size(16)));
struct empty {};
";

/// The first few are promoted when they are passed to `...`.
const NARROW: usize = 4;
const SCALARS: [&str; 20] = [
    "signed char",
    "unsigned short",
    "float",
    "float",
    "int",
    "unsigned",
    "long",
    "double",
    "double",
    "void *",
    "long double",
    "__int128",
    "__float128",
    "float _Complex",
    "double _Complex",
    "long double _Complex",
    "int",
    "double",
    "long",
    "unsigned",
];
const VECTORS: [(&str, usize); 6] =
    [("v4c", 4), ("v4s", 4), ("v2f", 2), ("v1d", 1), ("v4f", 4), ("v2l", 2)];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

#[derive(Clone)]
struct Shape {
    name: String,
    /// For each scalar inside: what follows an object's name to reach it, and a pattern for its value.
    leaves: Vec<(String, String)>,
}

fn scalar(name: &str) -> Shape {
    let value = match name {
        "void *" => "(void *)(# * 0x10101010101L)".to_owned(),
        "long" => "# * 0x10101010101L".to_owned(),
        "__int128" => "(((__int128)# << 100) + #)".to_owned(),
        "signed char" => "-#".to_owned(),
        complex if complex.ends_with("_Complex") => "(#.5 + #.25i)".to_owned(),
        real => format!("({real})(# * 1.0 / 7 + #)"),
    };
    Shape { name: name.to_owned(), leaves: vec![(String::new(), value)] }
}

fn any_shape(random: &mut Random, records: &[Shape], record_odds: usize) -> Shape {
    match random.below(10) {
        roll if roll < record_odds && !records.is_empty() => {
            records[random.below(records.len())].clone()
        }
        9 => {
            let (name, lanes) = VECTORS[random.below(VECTORS.len())];
            Shape {
                name: name.to_owned(),
                leaves: (0..lanes).map(|lane| (format!("[{lane}]"), "#".to_owned())).collect(),
            }
        }
        _ => {
            let choices = if random.below(2) == 0 { 9 } else { SCALARS.len() };
            scalar(SCALARS[random.below(choices)])
        }
    }
}

fn record(random: &mut Random, records: &[Shape], header: &mut String) -> Shape {
    let is_union = random.below(5) == 0;
    let name = format!("{} r{}", if is_union { "union" } else { "struct" }, records.len());
    let small: Vec<_> = records.iter().filter(|record| record.leaves.len() <= 3).cloned().collect();
    let (mut members, mut leaves) = (String::new(), Vec::new());
    for position in 0..=random.below(3) {
        let (shape, member) = (any_shape(random, &small, 2), format!("m{position}"));
        let under = |path: String| {
            shape.leaves.iter().map(move |(rest, value)| (format!(".{path}{rest}"), value.clone()))
        };
        let (declaration, found): (_, Vec<_>) = match random.below(12) {
            0 => {
                let (ty, most) = [("unsigned", 24), ("unsigned long", 56)][random.below(2)];
                (
                    format!("{ty} {member} : {}", 8 + random.below(most)),
                    vec![(format!(".{member}"), "#".to_owned())],
                )
            }
            1 | 2 => {
                let length = 1 + random.below(3);
                let found = (0..length).flat_map(|index| under(format!("{member}[{index}]")));
                (format!("{} {member}[{length}]", shape.name), found.collect())
            }
            3 => (
                format!("struct empty e{position}; {} {member}", shape.name),
                under(member).collect(),
            ),
            _ => (format!("{} {member}", shape.name), under(member).collect()),
        };
        write!(members, "{declaration}; ").unwrap();
        if !is_union || found.len() > leaves.len() {
            leaves.truncate(if is_union { 0 } else { usize::MAX });
            leaves.extend(found);
        }
    }
    let attribute = ["__attribute__((packed))", "__attribute__((aligned(16)))"]
        .get(random.below(14))
        .unwrap_or(&"");
    writeln!(header, "{name} {{ {members}}} {attribute};").unwrap();
    Shape { name, leaves }
}

/// Statements that fill an object, and others that check it.
fn fill_and_check(
    random: &mut Random,
    shape: &Shape,
    object: &str,
    function: usize,
) -> [String; 2] {
    let [mut fill, mut check] = [String::new(), String::new()];
    for (path, pattern) in &shape.leaves {
        let value = pattern.replace('#', &(1 + random.below(100)).to_string());
        writeln!(fill, "  {object}{path} = {value};").unwrap();
        writeln!(check, "  if ({object}{path} != {value}) wrong({function}, \"{object}{path}\");")
            .unwrap();
    }
    [fill, check]
}

/// The text of the callees, and of a program that calls them.
fn sources(seed: u64) -> [String; 2] {
    let random = &mut Random(seed);
    let mut header = format!("{PRELUDE}void wrong(int function, const char *what);\n");
    let mut records = Vec::new();
    for _ in 0..RECORDS {
        records.push(record(random, &records, &mut header));
    }
    let (mut callees, mut calls) = (String::new(), String::new());
    for function in 0..FUNCTIONS {
        let result = any_shape(random, &records, 7);
        let count = 1 + random.below(10);
        let named = if random.below(3) == 0 { 1 + random.below(count) } else { count };
        let (mut parameters, mut names) = (Vec::new(), Vec::new());
        let (mut body, mut call) = (String::new(), String::new());
        for position in 0..count {
            let mut shape = any_shape(random, &records, 5);
            if position + 1 >= named && SCALARS[..NARROW].contains(&&*shape.name) && named < count {
                shape = scalar("double");
            }
            let (ty, name) = (&shape.name, format!("a{position}"));
            let [fill, check] = fill_and_check(random, &shape, &name, function);
            if position == named {
                writeln!(
                    body,
                    "  __builtin_va_list list; __builtin_va_start(list, a{});",
                    named - 1
                )
                .unwrap();
                parameters.push("...".to_owned());
            }
            match position < named {
                true => parameters.push(format!("{ty} {name}")),
                false => writeln!(body, "  {ty} {name} = __builtin_va_arg(list, {ty});").unwrap(),
            }
            body += &check;
            write!(call, "  {ty} {name};\n{fill}").unwrap();
            names.push(name);
        }
        let (ty, [fill, check]) =
            (&result.name, fill_and_check(random, &result, "result", function));
        let prototype = format!("{ty} f{function}({})", parameters.join(", "));
        writeln!(header, "{prototype};").unwrap();
        writeln!(callees, "{prototype} {{\n{body}  {ty} result;\n{fill}  return result;\n}}")
            .unwrap();
        writeln!(calls, "{{\n{call}  {ty} result = f{function}({});\n{check}}}", names.join(", "))
            .unwrap();
    }
    let report = r#"int printf(const char *, ...); static int faults;
void wrong(int function, const char *what) { printf("f%d: %s\n", function, what); faults = 1; }"#;
    [
        format!("{header}{callees}"),
        format!("{header}{report}\nint main(void) {{\n{calls}return faults;\n}}\n"),
    ]
}

fn compile(text: &str, object: &Path) {
    let context = Context::create();
    let module = crate::translate(&context, &crate::parse(text), &codegen::Options::default());
    let (triple, level) = (module.get_triple(), OptimizationLevel::None);
    let target = Target::from_triple(&triple).unwrap();
    let machine = target.create_target_machine(
        &triple,
        "x86-64",
        "",
        level,
        RelocMode::PIC,
        CodeModel::Default,
    );
    machine.unwrap().write_to_file(&module, FileType::Object, object).unwrap();
}

#[test]
fn calls_cross_between_our_objects_and_gccs() {
    Target::initialize_x86(&InitializationConfig::default());
    let seeds = std::env::var("FERRY_SIGNATURE_SEEDS").map_or(2, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let [callees, caller] = sources(seed);
        for (ours, theirs) in [(&callees, &caller), (&caller, &callees)] {
            let folder = tempfile::tempdir().unwrap();
            let [object, source, program] =
                ["ours.o", "theirs.c", "program"].map(|name| folder.path().join(name));
            compile(ours, &object);
            std::fs::write(&source, theirs).unwrap();
            let built = Command::new("gcc")
                .args(["-w", "-Wno-psabi", "-o"])
                .args([&program, &object, &source])
                .output()
                .unwrap();
            assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
            let ran = Command::new(&program).output().unwrap();
            let faults = String::from_utf8_lossy(&ran.stdout);
            assert!(
                ran.status.success(),
                "seed {seed}, GCC's half in {:?}: {}\n{faults}",
                folder.keep(),
                ran.status
            );
        }
    }
}
