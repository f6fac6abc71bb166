//! What the IR must say for the optimiser and the back ends, where no program's output shows it.

use codegen::{DebugInfo, Options, Target};
use hir::visit::VisitorMut;
use inkwell::context::Context;

fn optimizing(target: Target) -> Options {
    Options { target, optimize: true, ..Options::default() }
}

/// Each line of `expected` must be in the IR; or not be, if it begins with `!`.
fn check_edited(
    text: &str,
    edit: impl FnOnce(&mut hir::Module),
    options: &Options,
    expected: &str,
) {
    let mut parsed = crate::parse(text);
    edit(&mut parsed.0);
    let context = Context::create();
    let ir = crate::translate(&context, &parsed, options).to_string();
    for line in expected.lines().map(str::trim) {
        match line.strip_prefix("! ") {
            Some(absent) => assert!(!ir.contains(absent), "`{absent}` is in\n{ir}"),
            None => assert!(ir.contains(line), "`{line}` is not in\n{ir}"),
        }
    }
}

fn check(text: &str, options: &Options, expected: &str) {
    check_edited(text, |_| {}, options, expected);
}

#[test]
fn aliasing_reaches_llvm() {
    let text = "struct s { int a; double b; }; void f(struct s *restrict p, int *q) { p->b = *q; }";
    check(text, &optimizing(Target::Host), "@f(ptr noalias %0, ptr %1)\n!tbaa\n\"record s\"");
    check(text, &Options { strict_aliasing: false, ..optimizing(Target::Host) }, "! !tbaa");
}

#[test]
fn members_of_unions_alias_everything() {
    let text = "union u { int a[2]; double b; } u; int f(void) { u.b = 1; return u.a[1]; }";
    check(text, &optimizing(Target::Host), "! !tbaa");
}

#[test]
fn a_lifetime_is_marked_unless_a_jump_passes_its_start() {
    let options = optimizing(Target::Host);
    let marked = "void g(int *); void f(int n) { while (n--) { int a[9]; g(a); if (n) goto on; g(a); on:; } }";
    check(marked, &options, "llvm.lifetime.start\nllvm.lifetime.end");
    check(
        "void g(int *); void f(void) { goto in; { int a[9]; in: g(a); } }",
        &options,
        "! lifetime",
    );
}

#[test]
fn dead_code_refers_to_nothing() {
    let text = "void missing(void); static void unused(void) { missing(); }
        int f(int x) { if (sizeof(int) == 3) unused(); return 0 && (missing(), x); missing(); }";
    check(text, &Options::default(), "! @missing\n! @unused");
}

#[test]
fn a_sparse_initializer_stays_small() {
    check(
        "int a[1 << 28] = { [5] = 1, [1 << 27] = 2 };",
        &Options::default(),
        "[536870891 x i8] zeroinitializer",
    );
}

#[test]
fn gpus_pass_further_arguments_in_a_buffer() {
    let text =
        r#"int printf(const char *, ...); void f(void) { printf("", 1, 2.0, 3); printf(""); }"#;
    check(
        text,
        &optimizing(Target::Gpu),
        "declare i32 @printf(ptr, ptr)\nalloca [20 x i8]\nptr null)",
    );
    check(text, &optimizing(Target::Cpu), "declare i32 @printf(ptr, ...)");
}

#[test]
fn square_roots_are_instructions_unless_they_set_errno() {
    let text = "double sqrt(double), sin(double); double f(double x) { return sqrt(x) + sin(x); }";
    check(text, &optimizing(Target::Host), "! llvm.sqrt");
    check(text, &optimizing(Target::Gpu), "llvm.sqrt.f64\n@sin(");
}

#[test]
fn a_pure_function_only_reads() {
    let text = "__attribute__((pure)) int g(int *); int f(int *p) { return g(p); }";
    check(text, &optimizing(Target::Host), "willreturn memory(read) }");
}

#[test]
fn atomics_are_instructions_where_there_is_one() {
    let text = "_Atomic int i; _Atomic double d; _Atomic double _Complex z; void f(void) { i += 2; i *= 3; d += 1.0; z = 1; }";
    check(
        text,
        &optimizing(Target::Gpu),
        "atomicrmw add\ncmpxchg weak\natomicrmw fadd\n@__atomic_store(i64 16",
    );
}

#[test]
fn assembly_is_unavailable_on_gpus() {
    let text = r#"int f(int x) { __asm__("incl %0" : "+r"(x)); return x; }"#;
    check(text, &optimizing(Target::Host), "asm \"incl ${0}\", \"=r,0,");
    check(text, &optimizing(Target::Gpu), "@__ferry_unavailable\n! incl");
}

#[test]
fn independent_loops_mark_their_accesses() {
    struct Promise;
    impl VisitorMut for Promise {
        fn stmt(&mut self, stmt: &mut hir::Stmt) {
            if let hir::StmtKind::While(repeat) = &mut stmt.kind {
                repeat.hints.is_independent = true;
            }
            self.walk_stmt(stmt);
        }
    }
    let promise = |module: &mut hir::Module| {
        module
            .functions
            .values_mut()
            .filter_map(|function| function.body.as_mut())
            .for_each(|body| Promise.block(body));
    };
    let options = optimizing(Target::Cpu);
    let plain = "void f(int *a, int *b, int n) { while (n--) a[n] = b[n]; }";
    check_edited(
        plain,
        promise,
        &options,
        "llvm.loop.parallel_accesses\n!llvm.access.group\ndistinct !{}",
    );
    let shares_a_variable =
        "void f(int *a, int n) { while (n--) { int t, *p = &t; *p = n; a[n] = *p; } }";
    check_edited(shares_a_variable, promise, &options, "! parallel_accesses");
}

#[test]
fn debug_information_describes_variables_and_recursive_types() {
    let text = "struct node { struct node *next; int flag : 3; } head;
        int f(int n) { static int calls; double row[n]; { struct node *at = &head; return at->flag + calls; } }";
    let full = Options { debug_info: DebugInfo::Full, ..Options::default() };
    check(
        text,
        &full,
        "name: \"n\", arg: 1\nname: \"at\"\nname: \"calls\"\nDIFlagBitField\nDW_OP_deref\nDILexicalBlock",
    );
    check(
        text,
        &Options { debug_info: DebugInfo::Lines, ..full },
        "DILocation(line: 2\n! DILocalVariable",
    );
}
