//! Array constructors. One is a constant if it can be; otherwise it fills a temporary, which grows
//! where implied loops hide its size.

use hir::{Expr, Place};
use source::Span;

use super::{Constant, Lowering, MOST_FOLDED_ELEMENTS, Type, Value};
use crate::Result;
use crate::ast::{self, ExprKind, TypeSpec};

/// The type and length of the elements.
type Element = (Type, Option<Expr>);

/// The elements so far.
struct Buffer {
    data: Place,
    count: Place,
    /// `None` if there is room for all.
    capacity: Option<Place>,
}

fn has_loop(items: &[ast::Expr]) -> bool {
    items.iter().any(|item| matches!(item.kind, ExprKind::ImpliedDo(..)))
}

impl Lowering {
    pub(super) fn type_and_length(&mut self, spec: &TypeSpec) -> Result<Element> {
        let ty = self.resolve_type(spec)?;
        let length =
            spec.length.as_ref().map_or(Ok(Expr::i64(1)), |length| self.integer(length))?;
        Ok((ty, (ty == Type::Character).then(|| self.keep(length.max(Expr::i64(0))))))
    }

    pub(super) fn array_constructor(
        &mut self,
        spec: Option<&TypeSpec>,
        items: &[ast::Expr],
        span: Span,
    ) -> Result<Value> {
        let mut element = spec.map(|spec| self.type_and_length(spec)).transpose()?;
        let is_typed = element.is_some();
        if !has_loop(items) {
            let values: Vec<_> = items
                .iter()
                .map(|item| {
                    self.expr(item).and_then(|value| {
                        self.constructor_item(value, &mut element, is_typed, item.span)
                    })
                })
                .collect::<Result<_>>()?;
            let element = element.ok_or_else(|| {
                self.error(span, "an empty constructor needs a type, as in `[integer ::]`")
            })?;
            return self.sized_constructor(values, element);
        }
        let (mut constants, mut folded) = (Vec::new(), element.clone());
        if self.gather(|this| this.constant_items(items, &mut folded, is_typed, &mut constants)).0?
            && let Some((ty, length)) = folded
        {
            return Ok(Value::constant_array(
                ty,
                length,
                vec![Expr::i64(constants.len() as i64)],
                constants,
            ));
        }
        let (ty, length) = element.map_or_else(|| self.first_element(&items[0]), Ok)?;
        let (data, count, capacity) =
            (self.define(Expr::null()), self.define(Expr::i64(0)), Some(self.define(Expr::i64(0))));
        let (buffer, result) = (
            Buffer { data: data.clone(), count: count.clone(), capacity },
            self.packed_at(data.clone().load(), ty, length.clone(), vec![count.load()]),
        );
        self.defer(|this| this.release_components(&result).map(|()| this.free(data.load())))?;
        self.append_items(items, &buffer, &(ty, length), is_typed).map(|()| result)
    }

    /// Checks an item against those before it, or converts it to the constructor's own type.
    fn constructor_item(
        &mut self,
        value: Value,
        element: &mut Option<Element>,
        is_typed: bool,
        span: Span,
    ) -> Result<Value> {
        let (ty, length) = element.get_or_insert_with(|| (value.ty, value.length.clone())).clone();
        if !is_typed && !self.is_same_type(ty, value.ty) {
            return Err(self.type_error(
                span,
                "this is {}, but the first element is {}",
                &[value.ty, ty],
            ));
        }
        self.fitted(value, ty, length, span)
    }

    /// Whether all the items are constants.
    fn constant_items(
        &mut self,
        items: &[ast::Expr],
        element: &mut Option<Element>,
        is_typed: bool,
        out: &mut Vec<Constant>,
    ) -> Result<bool> {
        for item in items {
            if let ExprKind::ImpliedDo(inner, control) = &item.kind {
                let Some(trips) = self
                    .constant_trips(control)?
                    .filter(|trips| trips.count <= MOST_FOLDED_ELEMENTS)
                else {
                    return Ok(false);
                };
                let mut is_constant = true;
                self.unrolled(control, trips, |this| {
                    is_constant = this.constant_items(inner, element, is_typed, out)?;
                    Ok(is_constant)
                })?;
                if !is_constant {
                    return Ok(false);
                }
                continue;
            }
            let value = self
                .expr(item)
                .and_then(|value| self.constructor_item(value, element, is_typed, item.span))?;
            if !append_constant(&value, out) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Evaluates the first element for its type alone. A length is computed as in the loops' first pass.
    fn first_element(&mut self, item: &ast::Expr) -> Result<Element> {
        let sample = |this: &mut Self| {
            let mut item = item;
            while let ExprKind::ImpliedDo(inner, control) = &item.kind {
                let (ty, start) =
                    (this.index_type(&control.variable)?, this.integer(&control.start)?);
                this.bind(&control.variable, Value::of(ty, start));
                item = &inner[0];
            }
            this.expr(item)
        };
        let (value, stmts) = self.gather(|this| this.scoped(sample));
        let Value { ty, length, .. } = value?;
        if length.as_ref().is_some_and(|length| length.as_int().is_none()) {
            self.out.extend(stmts);
        }
        Ok((ty, length.map(|length| self.keep(length))))
    }

    fn sized_constructor(&mut self, values: Vec<Value>, element: Element) -> Result<Value> {
        let mut constants = Vec::new();
        if values.iter().all(|value| append_constant(value, &mut constants)) {
            return Ok(Value::constant_array(
                element.0,
                element.1,
                vec![Expr::i64(constants.len() as i64)],
                constants,
            ));
        }
        let total = values.iter().fold(Expr::i64(0), |total, value| total + value.size());
        let result = self.temporary(element.0, element.1.clone(), vec![total]);
        let data = self.address(&result)?;
        let buffer =
            Buffer { data: self.define(data), count: self.define(Expr::i64(0)), capacity: None };
        values.iter().try_for_each(|value| self.append(value, &buffer, &element))?;
        self.defer(|this| this.release_components(&result)).map(|()| result)
    }

    fn append_items(
        &mut self,
        items: &[ast::Expr],
        buffer: &Buffer,
        element: &Element,
        is_typed: bool,
    ) -> Result<()> {
        items.iter().try_for_each(|item| {
            self.enclosed(|this| match &item.kind {
                ExprKind::ImpliedDo(inner, control) => this.scoped(|this| {
                    let ty = this.index_type(&control.variable)?;
                    this.index_loop(control, ty, |this| {
                        this.append_items(inner, buffer, element, is_typed)
                    })
                }),
                _ => {
                    let value = this.expr(item).and_then(|value| {
                        this.constructor_item(
                            value,
                            &mut Some(element.clone()),
                            is_typed,
                            item.span,
                        )
                    })?;
                    this.append(&value, buffer, element)
                }
            })
        })
    }

    fn append(&mut self, value: &Value, buffer: &Buffer, (ty, length): &Element) -> Result<()> {
        let bytes = length.clone().unwrap_or_else(|| self.module.size(&self.lowered(*ty, None)));
        let (data, count) = (buffer.data.clone().load(), buffer.count.clone().load());
        let needed = self.keep(count.clone() + value.size());
        if let Some(capacity) = &buffer.capacity {
            self.when(capacity.clone().load().less_than(needed.clone()), |this| {
                this.emit(capacity.clone().assign(needed.clone() * 2 + 14));
                let larger = this.allocate_bytes(capacity.clone().load() * bytes.clone());
                this.move_bytes(larger.clone(), data.clone(), count.clone() * bytes.clone());
                this.free(data.clone());
                this.emit(buffer.data.clone().assign(larger));
                Ok(())
            })?;
        }
        let target = self.packed_at(
            data.offset_bytes(count * bytes),
            *ty,
            length.clone(),
            value.shape.clone(),
        );
        self.construct(&target, value)?;
        self.emit(buffer.count.clone().assign(needed));
        Ok(())
    }
}

/// Whether the value is a constant, and there is room for it.
fn append_constant(value: &Value, out: &mut Vec<Constant>) -> bool {
    match value.as_constant() {
        Some(constant) if value.rank() == 0 => out.push(constant.clone()),
        Some(Constant::List(elements)) => out.extend(elements.iter().cloned()),
        _ => return false,
    }
    out.len() as i128 <= MOST_FOLDED_ELEMENTS
}
