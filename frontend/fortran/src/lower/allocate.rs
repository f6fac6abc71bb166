//! `allocate` and `deallocate`.

use hir::{Expr, Stmt};

use super::array::table_word;
use super::emit::has_data;
use super::lifecycle::Helper;
use super::{Lowering, Value};
use crate::Result;
use crate::ast::{self, Argument, Attributes, ExprKind, TypeSpec};

/// Where a statement reports failure, if not by stopping the program.
#[derive(Default)]
struct Status {
    code: Option<Value>,
    message: Option<Value>,
}

impl Lowering {
    /// Reads the keyword arguments, of which `others` are the caller's.
    fn status(&mut self, arguments: &[Argument], others: &[&str]) -> Result<Status> {
        let mut status = Status::default();
        for Argument { keyword, value } in arguments {
            match keyword.as_ref().map(|keyword| &*keyword.name) {
                Some("stat") => status.code = Some(self.variable(value)?),
                Some("errmsg") => status.message = Some(self.variable(value)?),
                Some(other) if !others.contains(&other) => {
                    return Err(self.error(value.span, format!("this statement has no `{other}`")));
                }
                _ => {}
            }
        }
        if let Some(code) = &status.code {
            self.assign(code, Value::of(self.default_integer(), Expr::i32(0)), self.span)?;
        }
        Ok(status)
    }

    /// Runs `rest` unless `fails` holds.
    fn checked(
        &mut self,
        fails: Expr,
        reason: &str,
        status: &Status,
        rest: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(code) = &status.code else {
            self.fail_if(fails, reason);
            return rest(self);
        };
        let failure = self.block(|this| {
            this.assign(code, Value::of(this.default_integer(), Expr::i32(1)), this.span)?;
            status.message.as_ref().map_or(Ok(()), |message| {
                this.assign(message, Value::text(reason.as_bytes()), this.span)
            })
        })?;
        self.block(rest).map(|rest| self.emit(Stmt::branch(fails, failure, rest)))
    }

    fn held(&mut self, expr: &ast::Expr) -> Result<(Value, hir::Place, String)> {
        let value = self.expr(expr)?;
        let holder = value
            .holder()
            .cloned()
            .ok_or_else(|| self.error(expr.span, "this is neither allocatable nor a pointer"))?;
        self.note_storage(crate::directive::Deed::Allocate, &value);
        Ok((value, holder, String::from_utf8_lossy(self.sources.text(expr.span)).into_owned()))
    }

    pub(super) fn allocate_statement(
        &mut self,
        spec: Option<&TypeSpec>,
        arguments: &[Argument],
    ) -> Result<()> {
        let status = self.status(arguments, &["source", "mold"])?;
        let given = |name: &str| {
            arguments.iter().find(|argument| {
                argument.keyword.as_ref().is_some_and(|keyword| &*keyword.name == name)
            })
        };
        let mut model =
            given("source").or(given("mold")).map(|model| self.expr(&model.value)).transpose()?;
        // The source may be an inquiry about what is being allocated.
        model = model.map(|model| self.pin(model));
        if let Some(spec) = spec {
            let is_assumed =
                spec.length.as_ref().is_some_and(|length| matches!(length.kind, ExprKind::Star));
            let (ty, length) = if is_assumed {
                (super::Type::Character, None)
            } else {
                self.type_and_length(spec)?
            };
            model = Some(self.packed_at(Expr::null(), ty, length, Vec::new()));
        }
        let mut objects = arguments.iter().filter(|argument| argument.keyword.is_none());
        objects.try_for_each(|object| {
            self.allocate(&object.value, model.as_ref(), given("source").is_some(), &status)
        })
    }

    fn allocate(
        &mut self,
        object: &ast::Expr,
        model: Option<&Value>,
        copies: bool,
        status: &Status,
    ) -> Result<()> {
        let (base, bounds) = match &object.kind {
            ExprKind::Apply(base, bounds) => (&**base, &bounds[..]),
            _ => (object, &[][..]),
        };
        let ((target, holder, name), span) = (self.held(base)?, object.span);
        let mut shaped = model
            .filter(|_| bounds.is_empty())
            .cloned()
            .unwrap_or_else(|| self.packed_at(Expr::null(), target.ty, None, Vec::new()));
        for bound in bounds {
            let (lower, upper) = match &bound.value.kind {
                ExprKind::Range(range) if let [Some(lower), Some(upper), None] = &**range => {
                    (self.integer(lower)?, self.integer(upper)?)
                }
                _ => (Expr::i64(1), self.integer(&bound.value)?),
            };
            shaped.shape.push(self.keep((upper - (lower.clone() - 1)).max(Expr::i64(0))));
            shaped.lowers.push(lower);
        }
        if shaped.rank() != target.rank() {
            return Err(self.error(
                span,
                format!("`{name}` needs bounds for its {} dimensions", target.rank()),
            ));
        }
        let declared = self.packed_at(Expr::null(), target.ty, target.length.clone(), Vec::new());
        let is_open = target.dynamic().is_some() || self.has_deferred_length(&target);
        let typed = match model {
            Some(model) if !self.is_extension(model.ty, target.ty) => {
                return Err(self.type_error(
                    span,
                    "{} cannot be allocated as {}",
                    &[target.ty, model.ty],
                ));
            }
            Some(model) if is_open => model,
            None if target.ty == super::Type::Unlimited || self.has_deferred_length(&target) => {
                return Err(
                    self.error(span, format!("`{name}` needs a type, a `source` or a `mold`"))
                );
            }
            _ => &declared,
        };
        let is_taken =
            if target.has(Attributes::ALLOCATABLE) { has_data(&holder) } else { Expr::bool(false) };
        self.checked(is_taken, &format!("`{name}` is already allocated"), status, |this| {
            let bytes = this.keep(this.element_bytes(typed));
            let memory = this.try_allocate(checked_product(bytes.clone(), &shaped.shape));
            this.checked(
                memory.clone().is_zero(),
                &format!("there is no memory for `{name}`"),
                status,
                |this| {
                    // The source is read before the descriptor changes, as it may lie behind this pointer.
                    let fresh = this.as_type_of(typed, memory.clone(), shaped.shape.clone());
                    match model.filter(|_| copies) {
                        Some(source) if fresh.ty == super::Type::Character => {
                            this.assign(&fresh, source.clone(), span)?
                        }
                        Some(source) => this
                            .common_shape(&[fresh.clone(), source.clone()], span)
                            .and_then(|_| this.construct(&fresh, source))?,
                        None => this.apply(Helper::Initialize, &fresh)?,
                    }
                    let table = target
                        .dynamic()
                        .map(|_| this.table_of(typed))
                        .transpose()?
                        .map(|table| this.keep(table));
                    this.adopt(&holder, memory, &shaped, bytes);
                    this.out.extend(table.map(|table| table_word(&holder).assign(table)));
                    this.directive_allocated(&holder);
                    Ok(())
                },
            )
        })
    }

    pub(super) fn deallocate_statement(&mut self, arguments: &[Argument]) -> Result<()> {
        let status = self.status(arguments, &[])?;
        arguments.iter().filter(|argument| argument.keyword.is_none()).try_for_each(|object| {
            let (target, holder, name) = self.held(&object.value)?;
            self.checked(
                !has_data(&holder),
                &format!("`{name}` is not allocated"),
                &status,
                |this| this.deallocate(&target),
            )
        })
    }
}

/// A size that overflows becomes one that no allocation can have.
fn checked_product(bytes: Expr, shape: &[Expr]) -> Expr {
    let as_real = |size: &Expr| size.clone().convert(hir::Type::F64);
    let estimate = shape.iter().fold(as_real(&bytes), |product, extent| product * as_real(extent));
    let exact = shape.iter().cloned().fold(bytes, |product, extent| product * extent);
    if exact.as_int().is_some() && shape.len() < 2 {
        exact
    } else {
        estimate.less_than(as_real(&Expr::i64(1 << 60))).select(exact, Expr::i64(i64::MAX))
    }
}
