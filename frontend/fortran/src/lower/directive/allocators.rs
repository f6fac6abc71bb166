//! The directives `allocate` and `allocators`: for variables that are declared, and for those of an
//! `allocate` statement.

use constructs::{Builder, Frontend};
use directives::openmp::{Directive, Name};
use directives::{Phrase, Result, Standard, Wanted};
use hir::{Block, Expr};

use super::items;
use super::operand::Operands;
use crate::lower::around::Placement;
use crate::lower::statement;
use crate::meaning::operands;
use crate::tree::{self, Allocation, Attributes};

/// The variables move to the allocator's memory as soon as the scope's prologue declares them.
pub fn place_variables(op: &mut Operands, directive: &Directive) -> Result<()> {
    for phrase in directive.argument.into_iter().flat_map(|list| list.split(",")) {
        let cx = &*op.lowering;
        let named = phrase.word().and_then(|it| operands::lookup(&cx.front, it));
        let has = |attributes| named.is_some_and(|it| cx.program()[it].has(attributes));
        if has(Attributes::HOLDER) {
            return Err(op.error(
                phrase,
                "for this, the directive must come just before its `allocate` statement",
            ));
        } else if has(Attributes::DUMMY | Attributes::RESULT | Attributes::EQUIVALENCE) {
            return Err(op.error(
                phrase,
                "an argument, a result or an equivalenced variable cannot have an allocator",
            ));
        }
        items::referent(op, phrase)?;
    }
    if let Some(clause) = directive.find("allocator") {
        op.expression(clause.argument, Wanted::Allocator)?;
    }
    let scope = op.lowering.front.scope;
    let mut prologue = op.lowering.prologues.remove(&scope).unwrap_or_default();
    let result = Builder::new(op, Standard::OpenMp).openmp(directive, 1, &mut prologue);
    op.lowering.prologues.entry(scope).or_default().splice(..0, prologue);
    result
}

fn allocation(body: &[tree::Stmt]) -> Option<&Allocation> {
    match &body.first()?.kind {
        tree::StmtKind::Allocate(statement) => Some(statement),
        tree::StmtKind::Directive(inner) => allocation(&inner.body),
        _ => None,
    }
}

/// Either directive, where it stands among the statements.
pub fn place_allocation(op: &mut Operands, directive: &Directive, out: &mut Block) -> Result<()> {
    let (mut placements, body) = (Vec::new(), op.body);
    let is_declared = |list: Phrase| {
        list.split(",").into_iter().all(|it| items::holder_named(op.lowering, it).is_none())
    };
    if directive.argument.is_some_and(is_declared) {
        // It is the last of the declarations, and the first statement happens to allocate.
        place_variables(op, directive)?;
    } else if allocation(body).is_none() {
        return Err(op.lowering.error(directive.span, "an `allocate` statement must follow this"));
    } else if directive.outermost() == Name::Allocate {
        let [allocator, align] =
            ["allocator", "align"].map(|it| directive.find(it).map(|it| it.argument));
        add_placements(op, directive.argument, [allocator, align], &mut placements)?;
    }
    for clause in directive.all("allocate") {
        let (modifiers, list) = clause
            .argument
            .split_once(":")
            .map_or((Vec::new(), clause.argument), |it| (it.0.split(","), it.1));
        let align = modifiers.iter().find_map(|it| it.call("align"));
        let allocator = modifiers.iter().find(|it| it.call("align").is_none());
        let allocator = allocator.map(|&it| it.call("allocator").unwrap_or(it));
        add_placements(op, Some(list), [allocator, align], &mut placements)?;
    }
    let cx = &mut *op.lowering;
    cx.directives.around.placements.extend(placements);
    out.extend(statement::statement_block(cx, body));
    Ok(())
}

/// With no list, it is for each object that no other directive lists.
fn add_placements(
    op: &mut Operands,
    list: Option<Phrase>,
    [allocator, align]: [Option<Phrase>; 2],
    placements: &mut Vec<Placement>,
) -> Result<()> {
    let allocator = allocator.map(|it| op.expression(it, Wanted::Allocator)).transpose()?;
    let mut common = Placement {
        object: None,
        allocator: allocator.unwrap_or(Expr::zero(hir::Type::U64)),
        align: 1,
    };
    if let Some(phrase) = align {
        let bytes = u32::try_from(op.constant(phrase)?).ok().filter(|it| it.is_power_of_two());
        common.align =
            bytes.ok_or_else(|| op.error(phrase, "an alignment must be a power of two"))?;
    }
    let Some(list) = list else {
        placements.push(common);
        return Ok(());
    };
    let objects = allocation(op.body).map_or(&[][..], |it| &it.objects);
    for phrase in list.split(",") {
        let object = items::holder_named(op.lowering, phrase);
        if object.is_none() || objects.iter().all(|it| it.0.as_symbol() != object) {
            return Err(op.error(phrase, "expected a variable that the statement allocates"));
        }
        placements.push(Placement { object, ..common.clone() });
    }
    Ok(())
}
