//! Source text in, tokens or messages out.

use std::fs;

use super::*;

fn listed(text: &[u8], options: &Options, listing: Listing) -> String {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let listed =
        list("t.c", text, options, Vocabulary::EMPTY, listing, &mut sources, &mut diagnostics);
    let messages = diagnostics.iter().map(|diagnostic| {
        let line = sources.locate(diagnostic.span).map_or(0, |location| location.line);
        format!("<{line}: {}> ", diagnostic.message)
    });
    let text = listed.map(|listed| listed.text).unwrap_or_default();
    messages.collect::<String>() + &String::from_utf8_lossy(&text)
}

#[track_caller]
fn check_with(options: &Options, text: impl AsRef<[u8]>, expected: &str) {
    let listed = listed(text.as_ref(), options, Listing::TextWithoutMarkers);
    assert_eq!(Vec::from_iter(listed.split_whitespace()).join(" "), expected);
}

#[track_caller]
fn check(text: impl AsRef<[u8]>, expected: &str) {
    check_with(&Options { openmp: true, ..Options::default() }, text, expected);
}

#[test]
fn a_macro_is_not_replaced_inside_itself() {
    check("#define a b a\n#define b a b\na", "a b a");
    check("#define f(x) x f\nf(1)(2)", "1 f(2)");
    check("#define id(x) x\n#define p id(p\np)", "p");
    check("#define twice(a) a*next\n#define next(a) twice(a)\ntwice(2)(9)", "2*9*next");
}

#[test]
fn calls_reach_past_a_replacement_and_over_lines() {
    check("#define f(x) [x]\n#define g f\ng\n(1\n) f + f", "[ 1] f + f");
    check("#define f(x, y) x y\nf(1,\n#ifdef A\n2\n#else\n3\n#endif\n)", "1 3");
    check(
        "#define E\n#define later(f) f E\n#define one() 1\n#define id(x) x\nlater(one)() id(later(one)())",
        "one () 1",
    );
}

#[test]
fn strings_and_pastes() {
    check("#define s(x) #x\ns( a  +\n\"b\\n\" '\"' ) s()", r#""a + \"b\\n\" '\"'" """#);
    check("#define c(a, b, d) a##b##d\nc(1,e,+) c(,,) c(,x,) c(<,<,=) c(L,,'a')", "1e+ x <<= L'a'");
    check("#define E\n#define s(x) #x\n#define t(x) s(x)\nt(a E+b) t(a E)", r#""a +b" "a""#);
    check("#define c(a, b) a##b\nc(/,/)", "<2: `##` makes `//`, which is not one token> / /");
}

#[test]
fn variadic_macros() {
    check("#define f(a, ...) g(a, ## __VA_ARGS__)\nf(1) f(1,) f(1,2, 3)", "g(1) g(1,) g(1,2, 3)");
    check("#define f(rest...) g(0, ## rest)\nf() f(1)", "g(0) g(0,1)");
    check("#define E\n#define f(...) [0 __VA_OPT__(,) __VA_ARGS__]\nf(E) f(1)", "[0 ] [0 , 1]");
    check("#define f(x, ...) __VA_OPT__(a x##x)##b #__VA_OPT__(x y)\nf(,1)", "a b \"y\"");
}

#[test]
fn conditions() {
    let holds =
        |condition: &str| check(format!("#define D defined(D)\n#if {condition}\ny\n#endif"), "y");
    holds("-1 < 0 && -1 > 0u && (1 ? -1 : 0u) > 0 && -8 >> 1 == -4 && 1 << 63 < 0");
    holds("1 || 1 / 0");
    holds("0 ? 1 % 0 : 7 - 2 - 1 == 4");
    holds("D && !defined U && !U && 'a' == 97 && 0xffffffff > -1 && 010 == 8");
    holds("defined __has_include && !__has_include(<no/such.h>) && __has_c_attribute(nodiscard)");
    check(
        "#if 0\n#if 1/0\n'\n#else\n#endif\n/*\n#endif */\n#elifndef U\ny\n#elif 1/0\n#endif",
        "y",
    );
}

#[test]
fn errors_are_located_and_several() {
    check(
        "#if 1/0\n#endif\n#bogus\n#define f(x) #y\n#define g(x) x\ng(1,2)\n#error no good\n#else",
        "<1: the condition divides by zero> <3: `#bogus` is not a directive> \
         <4: `#` must be followed by a macro parameter> <6: `g` takes 1 argument, not 2> \
         <7: #error no good> <8: `#else` has no `#if`>",
    );
    check("\n#if 1", "<2: the conditional has no `#endif`>");
    check("/* a", "<1: the comment is not closed>");
    check("#define f(x)\nf(", "<2: the call of `f` is not closed>");
}

#[test]
fn pragmas() {
    check(
        "#define N 4\n#pragma omp for collapse(N)\n#pragma other N",
        "#pragma omp for collapse(4) #pragma other N",
    );
    check(
        "#define N 4\n#define P(x) _Pragma(#x)\n#define two(x) x x\ntwo(P(omp a(N, \"b\")) c)",
        "#pragma omp a(4, \"b\") c #pragma omp a(4, \"b\") c",
    );
    check("#define id(x) x\nid(\n#pragma omp a, b\nc)", "#pragma omp a, b c");
    check(
        "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA",
        "A 1",
    );
}

#[test]
fn odd_bytes() {
    check(
        b"\xef\xbb\xbf#def\\\r\nine A 1 /* \xff */\r\nA +\\ \n+ // \\\nA\ncaf\\u00e9",
        "1 ++ caf\u{e9}",
    );
    let standard = Standard { year: 1999, is_gnu: false };
    check_with(&Options { standard, ..Options::default() }, "??=define A ??( ??/\n??)\nA", "[ ]");
    check("%:define A(x) %:x <:\nA(??=)", "\"??=\" <:");
}

#[test]
fn lines_and_files() {
    check(
        "__LINE__\n#line 40 \"a\\\\b.c\"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__",
        r#"1 40 "a\\b.c" 0 1"#,
    );
    let options = Options { is_preprocessed: true, ..Options::default() };
    let text = b"#define M -\n  a\n\n-M _Pragma(\"x\") b\n#line 90\nc";
    let expected =
        "# 1 \"t.c\"\n\n  a\n\n- -\n# 4 \"t.c\"\n#pragma x\n# 4 \"t.c\"\nb\n# 90 \"t.c\"\nc\n";
    assert_eq!(listed(text, &options, Listing::Text), expected);
}

#[test]
fn fortran_keeps_its_columns_and_operators() {
    let options = Options { text: Text::Fortran { is_fixed_form: true }, ..Options::default() };
    let text = "#define N 4\n#define NAME(a) my_/**/a\n\
        10    s = 'a\\'//linux   ! isn't N\n     #  1.eq.N + NAME(x)\n!$omp do collapse(N)\n";
    let expected =
        "10    s = 'a\\'//linux   ! isn't N\n     #  1.eq.4 + my_x\n!$omp do collapse(4)\n";
    assert_eq!(listed(text.as_bytes(), &options, Listing::TextWithoutMarkers), expected);
}

#[test]
fn a_fortran_literal_is_continued_in_the_argument_of_a_macro() {
    let options = Options { text: Text::Fortran { is_fixed_form: false }, ..Options::default() };
    let text = "#define SAY(text) print *, text\nSAY('one, & & two &  \r\n   &(three')\n";
    let listing = listed(text.as_bytes(), &options, Listing::TextWithoutMarkers);
    assert_eq!(listing, "print *, 'one, & & two (three'\n");
}

#[test]
fn headers() {
    let root = tempfile::tempdir().unwrap();
    let files = [
        ("a/x.h", "#pragma once\nfirst\n#include_next <x.h>\n#include \"y.h\""),
        ("a/y.h", "#ifndef Y\n#define Y\nguarded\n#else\nagain\n#endif"),
        ("b/x.h", "#if !__has_include_next(<x.h>)\nsecond\n#endif"),
        ("b/self.h", "#include <self.h>"),
    ];
    for (name, text) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let include_folders = ["a", "a", "b"].map(|name| root.path().join(name)).into();
    let options = Options { include_folders, ..Options::default() };
    let text = "#define X <x.h>\n#include X\n#include <../a/x.h>\n#include <y.h>";
    check_with(&options, text, "first second guarded again");
    check_with(&options, "#include <self.h>", "<1: `#include` nests more than 200 deep>");
    check_with(&options, "\n#include \"z.h\"", "<2: cannot find the header `z.h`>");
}

#[test]
fn limits_refuse() {
    let deep = format!("#if {}1\n#endif", "-".repeat(3000).replace('-', "- "));
    check(deep, "<1: nesting is more than 2048 levels deep>");
    let doubling =
        format!("#define d(x) x##x\n#define e(x) d(x)\n{}a{}", "e(".repeat(60), ")".repeat(60));
    let (options, mut sources, mut diagnostics) = Default::default();
    let mut preprocessor =
        Preprocessor::new(&options, Vocabulary::EMPTY, false, &mut sources, &mut diagnostics);
    preprocessor.tokens_left = 50_000;
    assert!(preprocessor.run(Path::new("t.c"), doubling.as_bytes()).is_err());
    assert!(diagnostics.iter().all(|error| error.message.starts_with("preprocessing takes more")));
}
