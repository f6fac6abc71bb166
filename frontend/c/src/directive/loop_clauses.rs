//! The clauses that refer to the loops of a nest or a sequence: sinks, permutations and ranges.

use directives::{Language, Phrase};
use hir::{Block, Clause, ClauseKind, Construct, Expr, Stmt};

use super::Directive;
use super::construct::Parts;
use super::operands::Operands;
use crate::Result;
use crate::ast;
use crate::lower::Lowering;

impl Lowering<'_> {
    /// The loops that `fuse` joins. Those outside its range run before and after it.
    pub(super) fn loop_sequence(
        &mut self,
        directive: &Directive,
        parts: &mut Parts,
        body: &ast::Stmt,
        needed: usize,
    ) -> Result<Block> {
        let ast::StmtKind::Compound(stmts) = &body.kind else {
            return Err(self.error(body.span, "expected a sequence of loops, in braces"));
        };
        if needed > 1 {
            return Err(self.unsupported(directive.span, "collapsing a fused loop with another"));
        }
        let mut range = 0..stmts.len();
        if let Some(clause) = directive.find("looprange") {
            let numbers = self.operands(directive).constants(clause.argument)?;
            range = match numbers[..] {
                [first, count]
                    if first > 0 && count > 0 && count <= stmts.len() as i128 - (first - 1) =>
                {
                    first as usize - 1..(first - 1 + count) as usize
                }
                _ => {
                    return Err(self.error(
                        clause.argument.span(),
                        "expected the first loop and a count, within the sequence",
                    ));
                }
            };
        }
        let mut fused = Vec::new();
        for (position, stmt) in stmts.iter().enumerate() {
            let lowered = Stmt::block(self.loop_nest(directive, &parts.leaves, stmt, 1)?);
            match position {
                _ if range.contains(&position) => fused.push(lowered),
                _ if position < range.start => parts.before.push(lowered),
                _ => parts.after.push(lowered),
            }
        }
        Ok(fused)
    }
}

impl Operands<'_, '_> {
    fn constants(&mut self, list: Phrase) -> Result<Vec<i128>> {
        list.split(",").into_iter().map(|phrase| self.constant(phrase)).collect()
    }

    /// Without the clause, `interchange` swaps two loops.
    pub fn permutation(
        &mut self,
        directive: &Directive,
        interchange: &mut Construct,
    ) -> Result<()> {
        let mut levels = vec![2, 1];
        if let Some(clause) = directive.find("permutation") {
            levels = self.constants(clause.argument)?;
            if !(1..=levels.len() as i128).all(|level| levels.contains(&level)) {
                let message = format!("expected the numbers from 1 to {}, once each", levels.len());
                return Err(self.error(clause.argument, message));
            }
        }
        let kind =
            ClauseKind::Sizes(levels.into_iter().map(|level| Expr::i64(level as i64)).collect());
        interchange.clauses.push(Clause { kind, name: "permutation", span: directive.span });
        Ok(())
    }

    /// `i - 1, j + 2`, or `omp_cur_iteration - 1`.
    pub fn sink_offsets(&mut self, vector: Phrase) -> Result<Vec<i64>> {
        let mut offsets = Vec::new();
        for (position, part) in vector.split(",").into_iter().enumerate() {
            let Some(level) = self.lowering.directives.nest.get(position) else {
                return Err(self.error(part, "the nest has no loop for this part of the sink"));
            };
            let name = self.lowering.text(level.name);
            let unit = match (part.first(), level.step) {
                (word, _) if word == name => 1,
                ("omp_cur_iteration", Some(step)) => step,
                ("omp_cur_iteration", None) => {
                    let what = "`omp_cur_iteration` in a loop whose step is not a constant";
                    return Err(self.lowering.unsupported(part.span(), what));
                }
                _ => {
                    return Err(
                        self.error(part, format!("expected `{name}`, the variable of the loop"))
                    );
                }
            };
            let offset = match part.skip(1).first() {
                "" => 0,
                "+" | "-" => self.constant(part.skip(1))?,
                _ => return Err(self.error(part.skip(1), "expected `+` or `-`, and a constant")),
            };
            let offset = offset.checked_mul(unit).and_then(|offset| i64::try_from(offset).ok());
            offsets.push(offset.ok_or_else(|| self.error(part, "this offset is too large"))?);
        }
        Ok(offsets)
    }
}
