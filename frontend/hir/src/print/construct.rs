//! The text of constructs and their clauses.

use directives::Operand;

use super::{Printer, put, word};
use crate::*;

impl Printer<'_> {
    pub(super) fn construct(&mut self, construct: &Construct) {
        put!(self, "#{}", word(construct.leaf));
        for clause in &construct.clauses {
            self.put(" ");
            self.clause(clause);
        }
    }

    fn clause(&mut self, clause: &Clause) {
        let head = match &clause.kind {
            ClauseKind::Flag(flag) => word(flag),
            ClauseKind::Value(setting, _) => word(setting),
            ClauseKind::Listed(role, _) => word(role),
            ClauseKind::Reduction(Reduction {
                operator: Operator::Declared(reducer),
                kind,
                ..
            }) => {
                format!("reduction[{}, {}]", self.module[*reducer].name, word(kind))
            }
            ClauseKind::Reduction(Reduction { operator, kind, .. }) => {
                format!("reduction[{}, {}]", word(operator), word(kind))
            }
            ClauseKind::Map(map) => {
                let directives::MapModifiers { always, close, present, hold, implicit, .. } =
                    map.modifiers;
                let modifiers = [
                    (always, "always, "),
                    (close, "close, "),
                    (present, "present, "),
                    (hold, "hold, "),
                    (implicit, "implicit, "),
                    (map.mapper.is_some(), "mapper, "),
                ];
                let set: String =
                    modifiers.iter().filter(|(is_set, _)| *is_set).map(|(_, name)| *name).collect();
                format!("map[{set}{}]", word(map.direction))
            }
            ClauseKind::Schedule(schedule) => format!("schedule[{}]", word(schedule.kind)),
            ClauseKind::Depend(depend) => format!("depend[{}]", word(depend.kind)),
            ClauseKind::Name(name) => format!("name({name})"),
            plain if plain.operands().is_empty() => word(plain),
            _ => clause.name.to_owned(),
        };
        self.put(&head);
        let operands = clause.kind.operands();
        if !operands.is_empty() {
            self.put("(");
            self.list(operands, |this, operand| match operand {
                Operand::Expr(value) => this.expr(value),
                Operand::Place(place) => this.place(place),
            });
            self.put(")");
        }
    }
}
