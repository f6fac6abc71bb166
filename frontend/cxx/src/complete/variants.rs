//! Gives a chooser to each call of a function with variants that stays in Clang's code. A cut's call
//! has the constructs around the cut, and any other has none.

use std::sync::Arc;

use directives::{Leaf, Setting};
use hir::visit::Visitor;
use hir::*;
use indexmap::{IndexMap, IndexSet};
use source::Span;

use super::symbols::Symbols;
use crate::unit::{Result, Unit};

/// Has Clang's calls of a function go to the one that a chooser gives.
#[derive(Clone, Debug)]
pub struct Redirection {
    pub callee: String,
    /// Without one, it stands for all that no earlier redirection names.
    pub caller: Option<String>,
    pub chooser: String,
}

#[derive(Clone, Default)]
struct Context {
    around: Vec<Leaf>,
    /// That of a `dispatch` whose clauses bear on the choice.
    conditional: Option<Span>,
}

/// The functions that are called, each with what is around its first call.
#[derive(Default)]
struct Calls {
    context: Context,
    found: IndexMap<FunctionId, (Context, Span)>,
    span: Span,
}

impl Visitor for Calls {
    fn stmt(&mut self, stmt: &Stmt) {
        let StmtKind::Construct(construct, _) = &stmt.kind else { return self.walk_stmt(stmt) };
        let outer = self.context.clone();
        match construct.leaf {
            Leaf::Choice | Leaf::Alternative => {}
            Leaf::Compute => self.context.around = vec![Leaf::Compute],
            leaf => self.context.around.push(leaf),
        }
        if [Setting::NoVariants, Setting::NoContext].iter().any(|&it| construct.value(it).is_some())
        {
            self.context.conditional = Some(construct.span);
        }
        self.span = construct.span;
        self.walk_stmt(stmt);
        self.context = outer;
    }

    fn expr(&mut self, expr: &Expr) {
        if let ExprKind::Call(call) = &expr.kind
            && let Some(callee) = call.direct_callee()
        {
            self.found.entry(callee).or_insert_with(|| (self.context.clone(), self.span));
        }
        self.walk_expr(expr);
    }
}

/// `cuts` are the symbols of those.
pub fn redirect(
    unit: &mut Unit,
    symbols: &Symbols,
    cuts: &[&String],
    module: &mut Module,
) -> Result<Vec<Redirection>> {
    let (variants, mut redirections) = (module.variants.clone(), Vec::new());
    let bases = IndexSet::<_>::from_iter(variants.iter().map(|variant| variant.base));
    let mut calls = Calls::default();
    for function in module.functions.values().filter(|_| !bases.is_empty()) {
        function.body.iter().for_each(|body| calls.block(body));
    }
    let name = |module: &Module, function: FunctionId| module[function].symbol.name.clone();
    for base in bases {
        let own = Vec::from_iter(variants.iter().filter(|variant| variant.base == base));
        let base_name = name(module, base);
        let mut add = |unit: &mut Unit,
                       module: &mut Module,
                       [callee, caller]: [Option<FunctionId>; 2],
                       around| {
            let chooser = unit.fresh_symbol(&base_name, "chooser");
            define(module, &chooser, base, around);
            let (callee, caller) =
                (name(module, callee.unwrap_or(base)), caller.map(|it| name(module, it)));
            redirections.push(Redirection { callee, caller, chooser });
        };
        for variant in own.iter().map(|variant| variant.function) {
            // A variant that calls its base means the base, also where it has the base's name.
            add(unit, module, [None, Some(variant)], None);
            if unit.namesakes.contains(&module[variant].symbol.name) {
                add(unit, module, [Some(variant); 2], None);
            }
        }
        for (&cut, (context, span)) in &calls.found {
            let symbol = &module[cut].symbol.name;
            if !cuts.contains(&symbol)
                || symbols.get(symbol).is_none_or(|it| !it.callees.contains(&base_name))
            {
                continue;
            }
            let changes_arguments =
                own.iter().any(|it| !it.adjusted.is_empty() || !it.appended.is_empty());
            if context.conditional.is_some()
                || changes_arguments && context.around.contains(&Leaf::Dispatch)
            {
                let what =
                    "`novariants`, `nocontext` or `adjust_args` for a call that has no like in C";
                return Err(unit.unsupported(context.conditional.unwrap_or(*span), what));
            }
            add(unit, module, [None, Some(cut)], Some(context.around.clone()));
        }
        add(unit, module, [None, None], Some(Vec::new()));
        for summary in module.functions.values_mut().filter_map(|it| it.summary.as_mut()) {
            if summary.callees.contains(&base) {
                summary.callees.extend(own.iter().map(|variant| variant.function));
            }
        }
    }
    Ok(redirections)
}

/// It gives the base, until the pass `variants` has chosen for the constructs `around`.
fn define(module: &mut Module, name: &str, base: FunctionId, around: Option<Vec<Leaf>>) {
    let result = Type::byte_pointer();
    let body =
        vec![StmtKind::Return(Some(module.function_pointer(base).convert(result.clone()))).into()];
    let signature = Arc::new(Signature { parameters: Vec::new(), result, is_variadic: false });
    let declared =
        Function::declaration(Symbol::new(name, Linkage::External), signature, module[base].span);
    let function = module.functions.alloc(Function {
        body: Some(body),
        attributes: Attributes::ALWAYS_INLINE,
        ..declared
    });
    module.choosers.extend(around.map(|around| Chooser { function, base, around }));
}
