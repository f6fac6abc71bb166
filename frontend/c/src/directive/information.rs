//! The directives that tell the compiler something: `requires`, `assume` and `error`.

use abi::registration::Requirements;
use directives::openmp::GRAMMAR;
use directives::{Language, Wanted};
use hir::{Block, Expr, Intrinsic, Stmt, Type};

use super::Directive;
use crate::Result;
use crate::ast;
use crate::lower::{Lowering, is_pure};
use crate::types::Integer;

impl Lowering<'_> {
    pub(super) fn requires(&mut self, directive: &Directive) -> Result<()> {
        for clause in &directive.clauses {
            let (name, argument) = (clause.rule.name, clause.argument);
            let requirement = match name {
                "reverse_offload" => Requirements::REVERSE_OFFLOAD,
                "unified_address" => Requirements::UNIFIED_ADDRESS,
                "unified_shared_memory" | "self_maps" => Requirements::UNIFIED_SHARED_MEMORY,
                "dynamic_allocators" => Requirements::DYNAMIC_ALLOCATORS,
                _ => Requirements::empty(),
            };
            if !requirement.is_empty() && !self.operands(directive).is_on(argument)? {
                continue;
            }
            let word = if requirement.is_empty() { argument.first() } else { "" };
            if self.required(name).is_some_and(|earlier| earlier != word) {
                return Err(self.error(clause.span, "an earlier `requires` gives another order"));
            }
            self.module.requirements |= requirement;
            self.directives.required.push((name, word.to_owned()));
        }
        Ok(())
    }

    /// The argument of a clause of `requires`, if the translation unit has that clause.
    pub(super) fn required(&self, name: &str) -> Option<&str> {
        let mut required = self.directives.required.iter();
        required.find(|(clause, _)| *clause == name).map(|(_, argument)| argument.as_str())
    }

    /// Checks a directive's promises, and returns those that the optimiser can use.
    pub(super) fn assumptions(&mut self, directive: &Directive) -> Result<Vec<Expr>> {
        let mut operands = self.operands(directive);
        let mut conditions = Vec::new();
        for clause in &directive.clauses {
            match clause.rule.name {
                "holds" => {
                    conditions.push(operands.expression(clause.argument, Wanted::Condition)?)
                }
                "absent" | "contains" => {
                    let mut names = clause.argument.split(",").into_iter();
                    if let Some(wrong) =
                        names.find(|&name| name.is_empty() || !GRAMMAR.names(name).1.is_empty())
                    {
                        return Err(operands.error(wrong, "expected the name of a directive"));
                    }
                }
                _ if clause.argument.is_empty() => {}
                _ => drop(operands.expression(clause.argument, Wanted::Condition)?),
            }
        }
        // A promise is not evaluated, so it must not draw variables into a region around it.
        conditions.retain(|condition| is_pure(condition) && self.directives.around.is_empty());
        Ok(conditions)
    }

    pub(super) fn assume(
        &mut self,
        directive: &Directive,
        body: &ast::Stmt,
        out: &mut Block,
    ) -> Result<()> {
        let assume = |condition| Expr::intrinsic(Intrinsic::Assume, [condition], Type::Void).eval();
        let mut block: Block = self.assumptions(directive)?.into_iter().map(assume).collect();
        block.extend(self.structured_block(body, false));
        out.push(Stmt::block(block));
        Ok(())
    }

    pub(super) fn error_directive(&mut self, directive: &Directive, out: &mut Block) -> Result<()> {
        const UNEXPLAINED: &str = "an `error` directive was reached";
        let is_fatal = directive.keyword("severity") != Some("warning");
        let message = directive
            .find("message")
            .map(|clause| self.operands(directive).syntax(clause.argument));
        let message = message.transpose()?;
        if directive.keyword("at") != Some("execution") {
            let text = match message {
                Some(ast::Expr { kind: ast::ExprKind::String(text), .. }) => text.to_string(),
                Some(other) => return Err(self.error(other.span, "expected a string literal")),
                None => UNEXPLAINED.to_owned(),
            };
            if is_fatal {
                return Err(self.error(directive.span, text));
            }
            self.warning(directive.span, text);
            return Ok(());
        }
        if self.function.is_none() {
            return Err(self.error(directive.span, "`at(execution)` belongs inside a function"));
        }
        let text =
            crate::types::Type::from(Integer::Char { is_signed: !self.options.unsigned_char });
        let text = text.qualified(crate::types::Qualifiers::CONST).pointer();
        let message = match message {
            Some(message) => self.converted(&message, &text)?.expr,
            None => self.module.string(UNEXPLAINED.as_bytes()),
        };
        let place =
            self.sources.locate(directive.span).map(|at| format!("{}:{}: ", at.file, at.line));
        let heading = place.unwrap_or_default() + if is_fatal { "error" } else { "warning" };
        let (format, heading) =
            (self.module.string(b"%s: %s\n"), self.module.string(heading.as_bytes()));
        let mut print = |name, fixed: Vec<Expr>| {
            let mut call = self.module.call_runtime(name, fixed, Type::I32);
            if let hir::ExprKind::Call(call) = &mut call.kind {
                std::sync::Arc::make_mut(&mut call.signature).is_variadic = true;
                call.arguments.extend([heading.clone(), message.clone()]);
            }
            vec![call.eval()]
        };
        let mut on_host = print("dprintf", vec![Expr::i32(2), format.clone()]);
        let mut on_device = print("printf", vec![format]);
        if is_fatal {
            on_host.push(self.module.call_runtime("exit", [Expr::i32(1)], Type::Void).eval());
            on_device.push(Expr::intrinsic(Intrinsic::Trap, [], Type::Void).eval());
        }
        out.push(super::variants::where_it_runs(&["host"], on_host, on_device, directive.span));
        Ok(())
    }
}
