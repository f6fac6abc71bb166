//! Wrong programs get located messages, several in a run. A line of a file in `diagnostics/` that
//! ends with `// error: TEXT` or `// warning: TEXT` must get one message, which holds that text.

use std::path::Path;

use source::{Diagnostics, Severity, Sources};

/// Each message with its line. A program that has no error must yield sound `hir`.
fn messages(path: &Path) -> Vec<(u32, Severity, String)> {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let mut options = c::Options::default();
    options.preprocessor.openmp = true;
    options.preprocessor.openacc = true;
    let module = c::compile(path, &options, &mut sources, &mut diagnostics);
    assert_eq!(module.is_none(), diagnostics.has_errors());
    if let Some(module) = module {
        hir::verify(&module).unwrap();
    }
    let line = |span| sources.locate(span).expect("a message has a place").line;
    diagnostics.iter().map(|each| (line(each.span), each.severity, each.message.clone())).collect()
}

fn messages_of_text(text: &str) -> Vec<(u32, Severity, String)> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    messages(file.path())
}

fn check(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/diagnostics").join(name);
    let mut found = messages(&path);
    let mut missing = Vec::new();
    for (number, line) in (1..).zip(std::fs::read_to_string(&path).unwrap().lines()) {
        for (marker, severity) in
            [("// error: ", Severity::Error), ("// warning: ", Severity::Warning)]
        {
            let Some((_, text)) = line.split_once(marker) else { continue };
            let matches = |each: &(u32, Severity, String)| {
                (each.0, each.1) == (number, severity) && each.2.contains(text)
            };
            match found.iter().position(matches) {
                Some(position) => _ = found.remove(position),
                None => missing.push((number, text.to_owned())),
            }
        }
    }
    assert!(
        missing.is_empty() && found.is_empty(),
        "missing: {missing:#?}\nunexpected: {found:#?}"
    );
}

#[test]
fn syntax() {
    check("syntax.c");
}

#[test]
fn declarations() {
    check("declarations.c");
}

#[test]
fn expressions() {
    check("expressions.c");
}

#[test]
fn statements() {
    check("statements.c");
}

#[test]
fn directive_syntax() {
    check("directive_syntax.c");
}

#[test]
fn directive_clauses() {
    check("directive_clauses.c");
}

#[test]
fn directive_bodies() {
    check("directive_bodies.c");
}

#[test]
fn directive_declarations() {
    check("directive_declarations.c");
}

#[test]
fn openacc() {
    check("openacc.c");
}

#[test]
fn nesting_past_the_limit_gets_one_error() {
    let times = |text: &str| text.repeat(40_000);
    let programs = [
        format!("int x = {}1{};", times("("), times(")")),
        format!("int x = 1{};", times("+1")),
        format!("int {}x;", times("*")),
        format!("int x{};", times("[1]")),
        format!("int x = {}1{};", times("{"), times("}")),
        format!("void f(void) {}{}", times("{"), times("}")),
        format!("void f(void) {{ {}; }}", times("if (1); else ")),
        format!("{}int x;{}", times("struct {"), times("} x;")),
    ];
    for program in programs {
        let found = messages_of_text(&program);
        assert!(
            matches!(&found[..], [(1, _, message)] if message.contains("levels deep")),
            "{found:?}"
        );
    }
}

#[test]
fn generated_code_may_nest_deeply() {
    let times = |text: &str| text.repeat(5_000);
    let (sum, chain) = (times("+x"), times("if (x) x++; else "));
    let program = format!("int f(int x) {{ {chain}; return {}x{}{sum}; }}", times("("), times(")"));
    let compile = move || assert_eq!(messages_of_text(&program), []);
    stacker::grow(64 << 20, compile);
}
