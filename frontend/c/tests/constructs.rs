//! How a combined directive is split into leaves, and which clauses each leaf gets.

use directives::{Leaf, Operand};
use hir::{ClauseKind, StmtKind};
use source::{Diagnostics, Sources};

fn translate(directive: &str, options: &c::Options) -> (Option<hir::Module>, Diagnostics) {
    let sentinel = if directive.starts_with("acc") { "" } else { "omp " };
    let program = format!(
        "int next(void);
         void f(int n, int x, int y, int *p) {{
           int i;
           #pragma {sentinel}{directive}
           for (i = 0; i < n; i++) for (int j = 0; j < n; j++) p[j] = x + y;
         }}"
    );
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let (sources, found) = (&mut sources, &mut diagnostics);
    let tokens = preprocess::preprocess_text(
        "f.c",
        program.as_bytes(),
        &options.preprocessor,
        c::VOCABULARY,
        sources,
        found,
    );
    let module =
        tokens.and_then(|tokens| Some(c::translate(tokens, options, sources, found)?.module));
    (module, diagnostics)
}

fn with_directives() -> c::Options {
    let mut options = c::Options::default();
    options.preprocessor.openmp = true;
    options.preprocessor.openacc = true;
    options
}

fn clause(clause: &hir::Clause) -> String {
    match &clause.kind {
        ClauseKind::Listed(role, item) => format!("{role:?}({})", item.text),
        ClauseKind::Reduction(one) => format!("{:?}({})", one.kind, one.item.text),
        ClauseKind::Map(map) => format!("{:?}({})", map.direction, map.item.text),
        _ => clause.name.to_owned(),
    }
}

fn constructs(directive: &str, options: &c::Options) -> (hir::Block, Vec<hir::Construct>) {
    let (module, diagnostics) = translate(directive, options);
    let module = module.unwrap_or_else(|| panic!("{diagnostics:#?}"));
    hir::verify(&module).unwrap();
    let body = module.functions.values().find_map(|function| function.body.clone()).unwrap();
    let mut found = Vec::new();
    hir::visit::each_stmt(&body, |stmt| {
        if let StmtKind::Construct(construct, _) = &stmt.kind {
            found.push((**construct).clone());
        }
    });
    (body, found)
}

fn leaves(directive: &str, options: &c::Options) -> String {
    let leaf = |(position, construct): (usize, &hir::Construct)| {
        assert_eq!(construct.is_continuation, position > 0);
        let clauses = construct.clauses.iter().map(|one| format!(" {}", clause(one)));
        format!("{:?}{}", construct.leaf, clauses.collect::<String>())
    };
    constructs(directive, options).1.iter().enumerate().map(leaf).collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn check(directive: &str, expected: &str) {
    assert_eq!(leaves(directive, &with_directives()), expected);
}

#[test]
fn a_reduction_is_mapped_and_skips_the_parallel_around_a_loop() {
    check(
        "target teams distribute parallel for simd reduction(+: x)",
        "Compute ToFrom(x); Teams Plain(x); Distribute; Parallel; For Plain(x) nowait; Simd Plain(x)",
    );
    check("target parallel reduction(+: p[:2])", "Compute ToFrom(p[:2]); Parallel Plain(p[:2])");
    check("target parallel reduction(+: x) map(to: x)", "Compute To(x); Parallel Plain(x)");
    check("parallel for reduction(task, +: x)", "Parallel; For Tasks(x) nowait");
    check("parallel masked taskloop reduction(+: x)", "Parallel; Masked; Taskloop Plain(x)");
}

#[test]
fn private_copies_are_made_where_the_standard_says() {
    check("target parallel for private(x)", "Compute; Parallel; For Private(x) nowait");
    check("target teams firstprivate(x)", "Compute FirstPrivate(x); Teams FirstPrivate(x)");
    check(
        "target parallel for firstprivate(x) lastprivate(x)",
        "Compute ToFrom(x); Parallel; For LastPrivate(x) FirstPrivate(x) nowait",
    );
    check(
        "teams distribute parallel for firstprivate(x) allocate(x)",
        "Teams; Distribute FirstPrivate(x) allocate; Parallel; For FirstPrivate(x) allocate nowait",
    );
}

#[test]
fn a_linear_loop_variable_keeps_its_last_value() {
    check("for simd linear(x: 2)", "For linear LastPrivate(i); Simd LastPrivate(i)");
    check("simd linear(i)", "Simd LastPrivate(i)");
}

#[test]
fn a_modifier_picks_the_leaf() {
    check("target parallel for simd if(n)", "Compute if; Parallel if; For nowait; Simd if");
    check("target parallel if(parallel: n)", "Compute; Parallel if");
    check("target teams firstprivate(teams: x)", "Compute; Teams FirstPrivate(x)");
    check("target teams thread_limit(n)", "Compute; Teams thread_limit");
    check(
        "target parallel for nowait collapse(2)",
        "Compute nowait; Parallel; For collapse nowait",
    );
}

#[test]
fn a_default_becomes_a_clause_for_each_variable() {
    check(
        "task default(shared) private(y)",
        "Task Private(y) Shared(i) Shared(n) Shared(x) Shared(p)",
    );
    check("parallel for default(firstprivate: pointer)", "Parallel FirstPrivate(p); For nowait");
}

#[test]
fn an_expression_on_several_leaves_is_evaluated_once() {
    let (body, found) = constructs("target parallel for simd if(next())", &with_directives());
    let mut calls = 0;
    hir::visit::each_expr(&body, |expr| {
        calls += usize::from(matches!(expr.kind, hir::ExprKind::Call(_)))
    });
    assert_eq!(calls, 1);
    let simd = found.iter().find(|construct| construct.leaf == Leaf::Simd).unwrap();
    assert!(
        matches!(simd.clauses[0].kind.operands()[..], [Operand::Expr(value)] if value.as_variable().is_some())
    );
}

#[test]
fn without_threads_only_the_simd_leaf_stays() {
    let mut options = c::Options::default();
    options.preprocessor.openmp_simd = true;
    assert_eq!(
        leaves("parallel for simd reduction(+: x) num_threads(2)", &options),
        "Simd Plain(x)"
    );
    assert_eq!(leaves("target teams distribute map(x)", &options), "");
}

#[test]
fn openacc_compute_constructs_are_teams_in_a_compute_region() {
    check(
        "acc parallel loop gang num_gangs(2) reduction(+: x) firstprivate(y) async",
        "Compute FirstPrivate(y) async ToFrom(x); Teams num_gangs; Loop gang Plain(x) independent",
    );
    check("acc serial private(x) copyin(p[:n])", "Compute To(p[:n]); Teams serial Private(x)");
    check("acc kernels loop vector_length(8) self", "Kernels vector_length self; Loop");
    check("acc loop auto device_type(xeon) gang device_type(*) seq", "Loop seq");
}

/// Each directive, with one token dropped or doubled, gets a construct or a message.
#[test]
fn damaged_directives_never_panic() {
    let directives = [
        "target teams distribute parallel for simd if ( target : n ) map ( always , mapper ( default ) , to : p [ 0 : n ] ) reduction ( + : x ) collapse ( 2 )",
        "for schedule ( monotonic : dynamic , 2 ) linear ( x : val , step ( 2 ) ) allocate ( allocator ( 1 ) , align ( 8 ) : x ) ordered ( 1 )",
        "target update to ( iterator ( int k = 0 : n : 2 ) : ( ( [ 2 ] [ n ] ) p ) [ k ] [ 0 : 2 : 2 ] ) depend ( in : x )",
        "metadirective when ( user = { condition ( score ( 2 ) : n ) } , device = { kind ( gpu ) } : for ) otherwise ( simd )",
        "declare reduction ( m : int , long : omp_out += omp_in ) initializer ( omp_priv = 0 )",
        "declare mapper ( m : struct { int a ; } s ) map ( s . a )",
        "target uses_allocators ( traits ( p ) : x ) defaultmap ( to : scalar ) nowait ( n )",
        "acc parallel loop copyin ( readonly : p [ 0 : n ] ) wait ( devnum : 0 : queues : 1 , 2 ) gang ( dim : 1 , static : * ) dtype ( nvidia ) tile ( 2 , * )",
        "interchange permutation ( 2 , 1 )",
    ];
    for directive in directives {
        let words: Vec<_> = directive.split(' ').collect();
        for (position, times) in
            (0..words.len()).flat_map(|position| [(position, 0), (position, 2)])
        {
            let damaged =
                [&words[..position], &vec![words[position]; times], &words[position + 1..]];
            let (module, diagnostics) = translate(&damaged.concat().join(" "), &with_directives());
            assert_eq!(module.is_none(), diagnostics.has_errors());
        }
    }
}
