//! The statements of a `forall` whose iterations read what others store. Masks, new values and their
//! addresses go to buffers first, which list the elements of all iterations in order.

use hir::Expr;

use super::forall::Level;
use super::{Lowering, Type, Value};
use crate::Result;
use crate::ast::{self, StmtKind};

impl Lowering {
    /// The elements of `counted` in all iterations, and the longest text that `measured` is in any.
    fn buffer_sizes(
        &mut self,
        levels: &[Level],
        counted: &ast::Expr,
        measured: Option<&ast::Expr>,
    ) -> Result<(Vec<Expr>, Option<Expr>)> {
        let [count, longest] = [(); 2].map(|()| self.define(Expr::i64(0)));
        self.under_levels(levels, &mut |this| {
            let size = this.expr(counted)?.size();
            this.emit(count.clone().assign(count.clone().load() + size));
            if let Some(text) = measured {
                let length = this.expr(text)?.text_length();
                this.emit(longest.clone().assign(longest.clone().load().max(length)));
            }
            Ok(())
        })?;
        Ok((vec![count.load()], measured.map(|_| longest.load())))
    }

    /// Calls `visit` with the position in the buffers and the operands' elements, where `mask` holds.
    fn each_buffered(
        &mut self,
        levels: &[Level],
        operands: &[&ast::Expr],
        mask: Option<&Value>,
        visit: impl Fn(&mut Self, &[Expr], Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        let (count, span) = (self.define(Expr::i64(0)), self.span);
        let position = [count.clone().load()];
        self.under_levels(levels, &mut |this| {
            let values = operands.iter().map(|it| this.expr(it)).collect::<Result<Vec<_>>>()?;
            let shape = this.common_shape(&values, span)?.unwrap_or_default();
            if shape.len() != values[0].rank() {
                return Err(this.error(span, "an array cannot be assigned to a scalar"));
            }
            this.each(&shape, |this, indices| {
                let is_chosen = match mask {
                    Some(mask) => this.element(mask, &position).map(|it| this.truth(&it))?,
                    None => Expr::bool(true),
                };
                this.when(is_chosen, |this| {
                    let elements = values.iter().map(|value| this.element(value, indices));
                    let elements = elements.collect::<Result<_>>()?;
                    visit(this, &position, elements)
                })?;
                this.emit(count.clone().assign(count.clone().load() + 1));
                Ok(())
            })
        })
    }

    /// Notes which iterations there are, before a statement can change that.
    pub(super) fn listed_iterations<'h>(&mut self, levels: &[Level]) -> Result<Level<'h>> {
        let names = levels.iter().flat_map(|level| match level {
            Level::Header(header, _) => {
                Vec::from_iter(header.controls.iter().map(|it| it.variable.clone()))
            }
            Level::Listed(indices, _) => indices.iter().map(|(name, _)| name.clone()).collect(),
        });
        let mut indices = Vec::from_iter(names.map(|name| (name, Type::Integer(8))));
        let count = self.define(Expr::i64(0));
        let advance = count.clone().assign(count.clone().load() + 1);
        self.under_levels(levels, &mut |this| {
            this.emit(advance.clone());
            Ok(())
        })?;
        let shape = vec![Expr::i64(indices.len() as i64), count.clone().load()];
        let table = self.temporary(Type::Integer(8), None, shape);
        self.emit(count.clone().assign(Expr::i64(0)));
        self.under_levels(levels, &mut |this| {
            for (row, (name, ty)) in (0..).zip(&mut indices) {
                let index = this.expr(&(&*name).into())?;
                let cell = this.element(&table, &[Expr::i64(row), count.clone().load()])?;
                this.store_bytes(&cell, &Value::of(table.ty, this.index(&index)))?;
                *ty = index.ty;
            }
            this.emit(advance.clone());
            Ok(())
        })?;
        Ok(Level::Listed(indices, table.into()))
    }

    fn zeroed_buffer(&mut self, ty: Type, shape: Vec<Expr>) -> Result<Value> {
        let buffer = self.temporary(ty, None, shape);
        self.copy_bytes(&buffer, &Value::of(ty, Expr::i64(0))).map(|()| buffer)
    }

    /// `mask` is a buffer.
    pub(super) fn buffered_assignment(
        &mut self,
        levels: &[Level],
        target: &ast::Expr,
        source: &ast::Expr,
        mask: Option<&Value>,
    ) -> Result<()> {
        let (span, mut types) = (self.span, [Type::Null; 2]);
        let mut survey = |this: &mut Self| {
            types = [this.variable(target)?.ty, this.expr(source)?.ty];
            Ok(())
        };
        self.gather(|this| this.under_levels(levels, &mut survey)).0?;
        let [to, from] = types;
        let text = (from == Type::Character).then_some(source);
        let (shape, longest) = self.buffer_sizes(levels, target, text)?;
        let addresses = self.zeroed_buffer(Type::Integer(8), shape.clone())?;
        let lengths =
            (to == Type::Character).then(|| self.temporary(addresses.ty, None, shape.clone()));
        let values = self.temporary(from, longest, shape);
        self.initialize(&values)?;
        self.defer(|this| this.release_components(&values))?;
        self.each_buffered(levels, &[target, source], mask, |this, position, pair| {
            let words = [this.address(&pair[0])?, pair[0].text_length()];
            for (buffer, word) in [&addresses].into_iter().chain(&lengths).zip(words) {
                let slot = this.element(buffer, position)?;
                this.store_bytes(&slot, &Value::of(buffer.ty, word))?;
            }
            let slot = this.element(&values, position)?;
            match from {
                Type::Character => this.store_text(&slot, &pair[1]),
                Type::Derived(_) => this.construct(&slot, &pair[1]),
                _ => this.store_bytes(&slot, &pair[1]),
            }
        })?;
        self.each(&values.shape, |this, position| {
            let mut word = |buffer| this.element(buffer, position).map(|it| this.index(&it));
            let (address, length) = (word(&addresses)?, lengths.as_ref().map(word).transpose()?);
            this.when(!address.clone().is_zero(), |this| {
                let place = address.convert(hir::Type::byte_pointer());
                let target = this.packed_at(place, to, length, Vec::new()).with(|object| {
                    object.is_variable = true;
                    object.first.access = hir::Access::empty();
                });
                let value = this.element(&values, position)?;
                this.assign(&target, value, span)
            })
        })
    }

    /// Each mask and each assignment is complete, for all iterations, before the next begins.
    pub(super) fn buffered_where(
        &mut self,
        levels: &[Level],
        arms: &[(Option<ast::Expr>, Vec<ast::Stmt>)],
        mut pending: Option<Value>,
    ) -> Result<()> {
        for (condition, body) in arms {
            let mut mask = pending.clone();
            if let Some(condition) = condition {
                let (shape, _) = self.buffer_sizes(levels, condition, None)?;
                let own = self.zeroed_buffer(Type::Logical(1), shape)?;
                self.each_buffered(levels, &[condition], pending.as_ref(), |this, at, truth| {
                    let slot = this.element(&own, at)?;
                    this.assign(&slot, truth[0].clone(), condition.span)
                })?;
                pending = Some(match pending {
                    Some(pending) => self.binary(".neqv.", pending, own.clone(), condition.span),
                    None => self.unary(".not.", own.clone(), condition.span),
                }?);
                mask = Some(own);
            }
            for stmt in body {
                self.span = stmt.span;
                self.enclosed(|this| match &stmt.kind {
                    StmtKind::Assign(target, source) => {
                        this.buffered_assignment(levels, target, source, mask.as_ref())
                    }
                    StmtKind::Where(inner) => this.buffered_where(levels, inner, mask.clone()),
                    // Lowering the plain form of the construct has reported it.
                    _ => Ok(()),
                })?;
            }
        }
        Ok(())
    }
}
