//! Statements, labels, and the constructs that choose or name.

use std::rc::Rc;

use hir::{Block, Expr, LabelId, Stmt, StmtKind};
use rustc_hash::FxHashMap;
use source::Span;

use super::loops::Exits;
use super::{Lowering, Type, Value};
use crate::Result;
use crate::ast::{self, BaseType, ExprKind, Ident, StmtKind as Syntax, TypeSpec};

/// What belongs to the procedure whose statements are being lowered.
#[derive(Default)]
pub struct Frame {
    labels: FxHashMap<u32, LabelId>,
    /// The region that each label stands in.
    placed: FxHashMap<u32, u32>,
    jumps: Vec<(u32, u32, Span)>,
    pub formats: FxHashMap<u32, Rc<[u8]>>,
    /// The constructs around the walk, innermost last.
    pub constructs: Vec<Exits>,
    /// The body of a directive that the walk is in, or 0; and how many there have been.
    pub region: u32,
    regions: u32,
    /// The functions that the current statement has referred to.
    pub references: Vec<super::reach::Reference>,
}

/// The first block whose condition holds. A block with no condition is the last.
pub fn chain(arms: Vec<(Option<Expr>, Block)>) -> Block {
    arms.into_iter().rev().fold(Vec::new(), |rest, (condition, block)| match condition {
        Some(condition) => vec![Stmt::branch(condition, block, rest)],
        None => vec![Stmt::block(block)],
    })
}

impl Lowering {
    /// A fault is reported and goes no further, so that the next statement is checked too.
    pub fn statements(&mut self, mut stmts: &[ast::Stmt]) {
        while let [stmt, ..] = stmts {
            let (first, mut taken) = (self.out.len(), 1);
            self.span = stmt.span;
            self.frame.references.clear();
            self.note_statement();
            if let Some(label) = stmt.label {
                self.place_label(label);
            }
            let _ = self.enclosed(|this| match stmt.kind {
                Syntax::Directive(_) => {
                    this.directive_statement(stmts).map(|count| taken = count.max(1))
                }
                _ => this.with_exits(stmt, |this| this.statement(stmt)),
            });
            self.out[first..]
                .iter_mut()
                .filter(|lowered| lowered.span == Span::NONE)
                .for_each(|lowered| lowered.span = stmt.span);
            stmts = &stmts[taken.min(stmts.len())..];
        }
    }

    pub fn statement_block(&mut self, stmts: &[ast::Stmt]) -> Block {
        self.gather(|this| this.statements(stmts)).1
    }

    /// Runs `inside` for statements that control enters only at the top, and leaves only at the bottom.
    pub fn structured<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.regions += 1;
        let outer = std::mem::replace(&mut self.frame.region, self.frame.regions);
        let result = inside(self);
        self.frame.region = outer;
        result
    }

    fn label_id(&mut self, label: u32) -> LabelId {
        *self.frame.labels.entry(label).or_insert_with(|| self.module.new_label())
    }

    fn place_label(&mut self, label: u32) {
        if self.frame.placed.insert(label, self.frame.region).is_some() {
            self.error(self.span, format!("there is already a label {label}"));
        }
        let id = self.label_id(label);
        self.emit(StmtKind::Label(id));
    }

    /// Lets the statement with this label be lowered again.
    pub fn forget_label(&mut self, label: u32) {
        if self.frame.placed.remove(&label).is_some() {
            self.frame.labels.remove(&label);
            self.frame.jumps.retain(|&(target, ..)| target != label);
        }
    }

    /// The target of a jump from here.
    pub fn label(&mut self, label: u32, span: Span) -> Result<LabelId> {
        self.frame.jumps.push((label, self.frame.region, span));
        Ok(self.label_id(label))
    }

    pub fn format(&self, label: u32) -> Option<Rc<[u8]>> {
        self.frame.formats.get(&label).cloned()
    }

    pub(super) fn finish_labels(&mut self) {
        for (label, region, span) in std::mem::take(&mut self.frame.jumps) {
            match self.frame.placed.get(&label) {
                None => {
                    _ = self.error(span, format!("no executable statement has the label {label}"))
                }
                Some(&own) if own != region => {
                    _ = self
                        .error(span, "control cannot jump into or out of the body of a directive")
                }
                Some(_) => {}
            }
        }
    }

    pub(super) fn jump_if(&mut self, condition: Expr, label: u32) -> Result<()> {
        self.when(condition, |this| {
            this.label(label, this.span).map(|target| this.emit(StmtKind::Goto(target)))
        })
    }

    fn statement(&mut self, stmt: &ast::Stmt) -> Result<()> {
        let span = stmt.span;
        match &stmt.kind {
            Syntax::Continue | Syntax::Directive(_) => Ok(()),
            Syntax::Assign(target, source) => self.assignment(target, source, span),
            Syntax::Point(pointer, target) => self
                .pointer_target(target)
                .and_then(|value| self.pointer_assignment(pointer, value, target.span)),
            Syntax::Call(callee, arguments) => self.call_statement(callee, arguments, span),
            Syntax::If(arms) => self.choice(arms, |this, condition| {
                condition
                    .as_ref()
                    .map(|condition| this.contained(|this| this.condition(condition)))
                    .transpose()
            }),
            Syntax::Select(selector, arms) => self.select_case(selector, arms),
            Syntax::SelectType(name, selector, arms) => self.select_type(name, selector, arms),
            Syntax::Do(control, body) => self.do_loop(control, |this| this.loop_body(body)),
            Syntax::While(condition, body) => self.while_loop(condition.as_ref(), body),
            Syntax::Concurrent(header, body) => self.directive_concurrent(header, body, span),
            Syntax::Forall(header, body) => self.forall(header, body),
            Syntax::Where(arms) => self.where_construct(arms, None),
            Syntax::Block(body) => self.scoped(|this| this.block_construct(body)),
            Syntax::Associate(names, body) => {
                let values: Vec<_> = names
                    .iter()
                    .map(|(name, selector)| self.associated(name, selector))
                    .collect::<Result<_>>()?;
                self.scoped(|this| {
                    std::iter::zip(names, values)
                        .for_each(|((name, _), value)| this.bind(name, value));
                    this.statements(body);
                });
                Ok(())
            }
            Syntax::Exit(name) => self.leave(name.as_ref(), true),
            Syntax::Cycle(name) => self.leave(name.as_ref(), false),
            Syntax::Goto(label) => self.jump_if(Expr::bool(true), *label),
            Syntax::ComputedGoto(labels, choice) => {
                let choice = self.integer(choice)?;
                (1..).zip(labels).try_for_each(|(number, label)| {
                    self.jump_if(choice.clone().equals(Expr::i64(number)), *label)
                })
            }
            Syntax::ArithmeticIf(value, labels) => {
                let value = self.expr(value)?;
                std::iter::zip(["<", "==", ">"], labels).try_for_each(|(relation, label)| {
                    let holds = self.binary(
                        relation,
                        value.clone(),
                        Value::of(Type::Integer(4), Expr::i32(0)),
                        span,
                    )?;
                    self.jump_if(self.truth(&holds), *label)
                })
            }
            Syntax::Return(_) if self.frame.region != 0 => {
                Err(self.error(span, "control cannot jump out of the body of a directive"))
            }
            Syntax::Return(alternate) => self.return_statement(alternate.as_ref()),
            Syntax::Allocate(spec, arguments) => {
                self.allocate_statement(spec.as_deref(), arguments)
            }
            Syntax::Deallocate(arguments) => self.deallocate_statement(arguments),
            Syntax::Nullify(pointers) => pointers.iter().try_for_each(|pointer| {
                let value = self.expr(&pointer.value)?;
                self.point(&value, Value::constant(Type::Null, super::Constant::Zero), span)
            }),
            Syntax::Stop(stop) => self.stop_statement(stop, span),
            Syntax::Io(io) => self.io_statement(io, span),
        }
    }

    /// Runs the first arm whose condition holds, or else the one that has none.
    fn choice<T>(
        &mut self,
        arms: &[(T, Vec<ast::Stmt>)],
        mut condition: impl FnMut(&mut Self, &T) -> Result<Option<Expr>>,
    ) -> Result<()> {
        let lowered: Vec<_> = arms
            .iter()
            .map(|(guard, body)| (condition(self, guard), self.statement_block(body)))
            .collect();
        let mut lowered: Vec<_> = lowered
            .into_iter()
            .map(|(condition, block)| Ok((condition?, block)))
            .collect::<Result<_>>()?;
        lowered.sort_by_key(|(condition, _)| condition.is_none());
        self.out.extend(chain(lowered));
        Ok(())
    }

    fn select_case(
        &mut self,
        selector: &ast::Expr,
        arms: &[(Vec<ast::Argument>, Vec<ast::Stmt>)],
    ) -> Result<()> {
        let value = self.expr(selector).map(|value| self.pin(value))?;
        if value.rank() > 0
            || !matches!(value.ty, Type::Integer(_) | Type::Logical(_) | Type::Character)
        {
            return Err(
                self.error(selector.span, "a selector is a scalar integer, logical or text")
            );
        }
        let holds = |this: &mut Self, relation: &str, case: Option<&ast::Expr>| {
            let Some(case) = case else { return Ok(Expr::bool(true)) };
            let constant = Some(this.expr(case)?)
                .filter(|case| case.as_constant().is_some() && case.rank() == 0);
            let constant = constant
                .ok_or_else(|| this.error(case.span, "a case must be a scalar constant"))?;
            this.binary(relation, value.clone(), constant, case.span)
                .map(|holds| this.truth(&holds))
        };
        self.check_cases(arms);
        self.choice(arms, |this, cases| {
            let each = cases.iter().map(|case| match &case.value.kind {
                ExprKind::Range(range) => Ok(holds(this, ">=", range[0].as_ref())?.and(holds(
                    this,
                    "<=",
                    range[1].as_ref(),
                )?)),
                _ => holds(
                    this,
                    if value.ty.is_logical() { ".eqv." } else { "==" },
                    Some(&case.value),
                ),
            });
            Ok(each.collect::<Result<Vec<_>>>()?.into_iter().reduce(Expr::or))
        })
    }

    fn associated(&mut self, name: &Ident, selector: &ast::Expr) -> Result<Value> {
        let value = self.expr(selector)?;
        self.note_selector(&name.name, selector);
        let (ty, is_polymorphic) = (value.ty, value.dynamic().is_some());
        self.alias(name, value, ty, is_polymorphic)
    }

    fn select_type(
        &mut self,
        name: &Ident,
        selector: &ast::Expr,
        arms: &[(Option<TypeSpec>, Vec<ast::Stmt>)],
    ) -> Result<()> {
        let value = self.associated(name, selector)?;
        let table = value
            .dynamic()
            .ok_or_else(|| self.error(selector.span, "this is not polymorphic"))?
            .table
            .clone();
        let mut lowered = Vec::new();
        for (guard, body) in arms {
            let ty = guard.as_ref().map_or(Ok(value.ty), |guard| self.resolve_type(guard))?;
            let is_exact =
                guard.as_ref().is_some_and(|guard| !matches!(guard.base, BaseType::Class(_)));
            let wanted = self.table(ty)?;
            let condition = guard.as_ref().map(|_| {
                if is_exact {
                    self.is_same_table(table.clone(), wanted)
                } else {
                    self.extends(table.clone(), wanted)
                }
            });
            let block = self.block(|this| {
                let narrowed = this.alias(name, value.clone(), ty, !is_exact)?;
                this.scoped(|this| {
                    this.bind(name, narrowed);
                    this.statements(body);
                });
                Ok(())
            })?;
            // An exact type goes first, and then the nearest ancestor.
            let parent = |ty: &Type| {
                if let Type::Derived(derived) = ty {
                    self.derived[*derived].parent.map(Type::Derived)
                } else {
                    None
                }
            };
            let depth = std::iter::successors(Some(ty), parent).count();
            lowered
                .push(((guard.is_none(), !is_exact, std::cmp::Reverse(depth)), (condition, block)));
        }
        lowered.sort_by_key(|(order, _)| *order);
        self.out.extend(chain(lowered.into_iter().map(|(_, arm)| arm).collect()));
        Ok(())
    }

    fn block_construct(&mut self, body: &ast::Body) -> Result<()> {
        self.scopes[self.scope].block = Some(body);
        self.in_prologue(self.scope, |this| {
            this.collect_declarations(&Vec::from_iter(&body.declarations), &[])
        });
        self.data_statements(body);
        let statements = self.statement_block(&body.statements);
        self.finish_variables()?;
        let prologue = std::mem::take(&mut self.scopes[self.scope].prologue);
        self.emit(Stmt::block([prologue, statements].concat()));
        Ok(())
    }
}
