//! Splits a directive into its leaves, and gives each clause to the one that it applies to.

use super::{Directive, Name, Name::*};
use crate::{
    Clause, ClauseKind, Construct, Direction, Flag, Form, Language, Leaf, Operand, Reader, Result,
    Setting, Standard,
};

/// The constructs of a directive for one kind of device, outermost first. A name that the model
/// has no leaf for gets a `Scope`, which only holds its clauses.
pub fn constructs<L: Language>(
    language: &mut L,
    directive: &Directive,
) -> Result<Vec<Construct<L::Operands>>> {
    let name = directive.outermost();
    let mut kinds = vec![directive.grammar.rule(name).leaf.unwrap_or(Leaf::Scope)];
    kinds.extend(matches!(name, Parallel | Serial).then_some(Leaf::Teams));
    kinds.extend(directive.names.get(1).map(|_| Leaf::Loop));
    let id = language.new_directive();
    let leaves = kinds.iter().enumerate().map(|(position, &leaf)| Construct {
        is_continuation: position > 0,
        ..Construct::new(id, leaf, Standard::OpenAcc, directive.span)
    });
    let mut leaves: Vec<_> = leaves.collect();
    if name == Serial {
        let kind = ClauseKind::Flag(Flag::Serial);
        leaves[1].clauses.push(Clause { kind, name: "serial", span: directive.span });
    }
    if name == Wait {
        let queues = directive.argument.unwrap_or(crate::Phrase::new(&[]));
        leaves[0].clauses = Reader::read_one(language, "wait", directive.span, Form::Wait, queues)?;
    }
    for (written, clauses) in Reader::read(language, directive, Direction::ToFrom)? {
        for mut clause in clauses {
            let position = match &clause.kind {
                _ if written.rule.on.contains(&Loop) => leaves.len() - 1,
                ClauseKind::Value(
                    Setting::NumTeams | Setting::NumWorkers | Setting::VectorLength,
                    _,
                ) => usize::from(name == Parallel),
                _ => 0,
            };
            if leaves[position].leaf == Leaf::Teams {
                for operand in clause.kind.operands_mut() {
                    if let Operand::Expr(value) = operand {
                        language.evaluate_first(value, &[]);
                    }
                }
            }
            complete(&mut clause.kind, name, directive);
            leaves[position].clauses.push(clause);
        }
    }
    Ok(leaves)
}

/// Adds to a data clause what its directive implies.
fn complete<O: crate::Operands>(kind: &mut ClauseKind<O>, name: Name, directive: &Directive) {
    match (kind, name) {
        (ClauseKind::Map(map), Update) => map.modifiers.present = !directive.has("if_present"),
        (ClauseKind::Map(map), _) => map.modifiers.hold = !matches!(name, EnterData | ExitData),
        _ => {}
    }
}
