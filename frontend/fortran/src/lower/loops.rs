//! Loops, `exit` and `cycle`.

use hir::{Expr, LabelId, Stmt, StmtKind, VarId};

use super::{Lowering, Type, Value};
use crate::Result;
use crate::ast::{self, Concurrent, Control, Ident, Name, StmtKind as Syntax};

/// A construct that `exit` or `cycle` may name, and the labels that those have asked for.
pub struct Exits {
    name: Option<Name>,
    is_loop: bool,
    region: u32,
    end: Option<LabelId>,
    next: Option<LabelId>,
}

#[derive(Clone, Copy)]
pub struct Trips {
    first: i128,
    step: i128,
    pub count: i128,
}

/// How many first subscripts in the statements' assignments mention an index.
fn first_subscripts(stmts: &[ast::Stmt], index: &str) -> usize {
    let in_expr = |expr: &ast::Expr| {
        let mut count = 0;
        expr.any(&mut |part| {
            if let ast::ExprKind::Apply(_, subscripts) = &part.kind
                && subscripts.len() > 1
            {
                count += usize::from(subscripts[0].value.mentions(index));
            }
            false
        });
        count
    };
    let in_stmt = |stmt: &ast::Stmt| match &stmt.kind {
        Syntax::Assign(target, source) => in_expr(target) + in_expr(source),
        Syntax::If(arms) => arms.iter().map(|(_, body)| first_subscripts(body, index)).sum(),
        Syntax::Do(_, body)
        | Syntax::Concurrent(_, body)
        | Syntax::Associate(_, body)
        | Syntax::Block(ast::Body { statements: body, .. }) => first_subscripts(body, index),
        _ => 0,
    };
    stmts.iter().map(in_stmt).sum()
}

impl Lowering {
    pub fn with_exits(
        &mut self,
        stmt: &ast::Stmt,
        inside: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let is_loop =
            matches!(stmt.kind, Syntax::Do(..) | Syntax::While(..) | Syntax::Concurrent(..));
        if !is_loop && stmt.name.is_none() {
            return inside(self);
        }
        self.frame.constructs.push(Exits {
            name: stmt.name.clone(),
            is_loop,
            region: self.frame.region,
            end: None,
            next: None,
        });
        let result = inside(self);
        let end = self.frame.constructs.pop().and_then(|exits| exits.end);
        self.out.extend(end.map(|end| StmtKind::Label(end).into()));
        result
    }

    /// How many loops of the procedure are around the walk.
    pub fn loop_depth(&self) -> usize {
        self.frame.constructs.iter().filter(|it| it.is_loop).count()
    }

    /// Whether an `exit` so far has named the innermost construct from inside another loop.
    pub fn is_left_by_name(&self) -> bool {
        self.frame.constructs.last().is_some_and(|exits| exits.end.is_some())
    }

    pub fn loop_body(&mut self, body: &[ast::Stmt]) -> Result<()> {
        self.statements(body);
        let next = self.frame.constructs.last_mut().and_then(|exits| exits.next.take());
        self.out.extend(next.map(|next| StmtKind::Label(next).into()));
        Ok(())
    }

    /// `exit`, or else `cycle`.
    pub(super) fn leave(&mut self, name: Option<&Ident>, is_exit: bool) -> Result<()> {
        let constructs = &mut self.frame.constructs;
        let is_wanted = |exits: &Exits| {
            name.map_or(exits.is_loop, |name| {
                exits.name.as_ref() == Some(&name.name) && (is_exit || exits.is_loop)
            })
        };
        let Some(position) = constructs.iter().rposition(is_wanted) else {
            return Err(self.error(
                name.map_or(self.span, |name| name.span),
                "no loop or construct around this can be left so",
            ));
        };
        if constructs[position].region != self.frame.region {
            return Err(self.error(self.span, "control cannot jump out of the body of a directive"));
        }
        let is_innermost = constructs.iter().rposition(|exits| exits.is_loop) == Some(position);
        let exits = &mut constructs[position];
        let kind = match (is_innermost, is_exit) {
            (true, true) => StmtKind::Break,
            (true, false) => StmtKind::Continue,
            (false, _) => StmtKind::Goto(
                *if is_exit { &mut exits.end } else { &mut exits.next }
                    .get_or_insert_with(|| self.module.new_label()),
            ),
        };
        self.emit(kind);
        Ok(())
    }

    /// The start, the end and the step, each complete in itself.
    pub fn bounds(&mut self, control: &Control, ty: Type) -> Result<[Expr; 3]> {
        let mut bound = |expr: &ast::Expr| {
            self.contained(|this| match this.expr(expr)? {
                value
                    if value.rank() == 0
                        && matches!(value.ty, Type::Integer(_) | Type::Real(_)) =>
                {
                    Ok(this.scalar(&value).convert(ty.scalar()))
                }
                _ => Err(this.error(expr.span, "a loop's bound must be a scalar integer")),
            })
        };
        let bounds = [
            bound(&control.start)?,
            bound(&control.end)?,
            control.step.as_ref().map_or(Ok(Expr::int(1, ty.scalar())), bound)?,
        ];
        if bounds[2].as_int() == Some(0) {
            Err(self.error(self.span, "a loop's step cannot be zero"))
        } else {
            Ok(bounds)
        }
    }

    fn counted(
        &mut self,
        variable: VarId,
        [start, limit, step]: [Expr; 3],
        body: hir::Block,
        span: source::Span,
    ) -> Stmt {
        let counted = hir::For {
            variable,
            start,
            relation: hir::Relation::Through,
            limit,
            step,
            body,
            hints: hir::LoopHints::default(),
        };
        Stmt { kind: StmtKind::For(Box::new(counted)), span }
    }

    pub fn do_loop(
        &mut self,
        control: &Control,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (index, span) = (self.variable(&(&control.variable).into())?, self.span);
        let place = index
            .as_object()
            .filter(|_| index.rank() == 0 && index.ty.is_integer())
            .map(|object| object.first.clone());
        let place = place.ok_or_else(|| {
            self.error(control.variable.span, "a loop's variable must be a scalar integer")
        })?;
        let bounds = self.bounds(control, index.ty);
        // A variable that is reached through an address follows a counter of the loop's own.
        let counter = place
            .as_variable()
            .unwrap_or_else(|| self.module.declare(&mut self.out, place.ty.clone()));
        let follow = place.as_variable().is_none().then(|| place.assign(self.module.load(counter)));
        let body = self.block(|this| {
            this.out.extend(follow.clone());
            body(this)
        })?;
        let repeat = self.counted(counter, bounds?, body, span);
        self.out.extend([repeat].into_iter().chain(follow));
        Ok(())
    }

    pub(super) fn while_loop(
        &mut self,
        condition: Option<&ast::Expr>,
        body: &[ast::Stmt],
    ) -> Result<()> {
        let condition = condition.map_or(Ok(Expr::bool(true)), |condition| {
            self.contained(|this| this.condition(condition))
        });
        let body = self.block(|this| this.loop_body(body))?;
        self.emit(Stmt::repeat(condition?, body, Vec::new()));
        Ok(())
    }

    /// The type of an index that belongs to one statement: that which its name would have outside.
    pub(super) fn index_type(&mut self, name: &Ident) -> Result<Type> {
        let ty = match self.lookup(&name.name) {
            Some(symbol) => self.type_of(symbol)?,
            None => self.implicit_spec(name).and_then(|spec| self.resolve_type(&spec))?,
        };
        if ty.is_integer() {
            Ok(ty)
        } else {
            Err(self.error(name.span, "an index must be an integer"))
        }
    }

    /// Declares a variable, and binds its name in the current scope.
    fn new_index(&mut self, name: &Ident, ty: Type) -> VarId {
        let variable = self.named_variable(name, ty.scalar());
        self.emit(Stmt::declare(variable));
        self.bind(name, Value::at(ty, self.module.place(variable)));
        variable
    }

    /// A loop whose index is new in the current scope.
    pub(super) fn index_loop(
        &mut self,
        control: &Control,
        ty: Type,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let bounds = self.bounds(control, ty)?;
        let (variable, span) = (self.new_index(&control.variable, ty), self.span);
        let repeat = self.block(body).map(|body| self.counted(variable, bounds, body, span))?;
        self.emit(repeat);
        Ok(())
    }

    pub(super) fn constant_trips(&mut self, control: &Control) -> Result<Option<Trips>> {
        let bounds = self.bounds(control, Type::Integer(8))?.map(|bound| bound.as_int());
        let [Some(first), Some(last), Some(step)] = bounds else { return Ok(None) };
        Ok(Some(Trips { first, step, count: ((last - first + step) / step).max(0) }))
    }

    /// Runs `body` now for each value of the index, which is then a constant.
    /// `body` returns whether to go on.
    pub(super) fn unrolled(
        &mut self,
        control: &Control,
        trips: Trips,
        mut body: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        let ty = self.index_type(&control.variable)?;
        self.scoped(|this| {
            for trip in 0..trips.count {
                this.bind(
                    &control.variable,
                    Value::of(ty, Expr::int(trips.first + trip * trips.step, hir::Type::I64)),
                );
                if !body(this)? {
                    break;
                }
            }
            Ok(())
        })
    }

    /// A nest of loops over a header's indices. The innermost is the one that `stmts` walk memory
    /// with, or else the first.
    pub fn index_nest(
        &mut self,
        header: &Concurrent,
        stmts: &[ast::Stmt],
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (span, mut loops) = (self.span, Vec::new());
        let mut controls = Vec::from_iter(&header.controls);
        controls.sort_by_cached_key(|control| {
            std::cmp::Reverse(first_subscripts(stmts, &control.variable.name))
        });
        for control in controls {
            let ty = if let Some(spec) = &header.ty {
                self.resolve_type(spec)
            } else {
                self.index_type(&control.variable)
            }?;
            loops.push((&control.variable, ty, self.bounds(control, ty)?));
        }
        self.scoped(|this| {
            let variables =
                Vec::from_iter(loops.iter().map(|(name, ty, _)| this.new_index(name, *ty)));
            let mut nest = this.block(body)?;
            for (variable, (.., bounds)) in std::iter::zip(variables, loops) {
                nest = vec![this.counted(variable, bounds, nest, span)];
            }
            this.out.extend(nest);
            Ok(())
        })
    }
}
