//! Passes actual arguments.

use hir::Expr;

use super::emit::has_data;
use super::storage::{HOLDER, Layout};
use super::{Actual, Lowering, SymbolId, Type, Value};
use crate::Result;
use crate::ast::Attributes;
use crate::directive::Deed;

pub fn is_read_only(value: &Value) -> bool {
    value.has(Attributes::IN) && !value.has(Attributes::OUT | Attributes::POINTER)
}

/// For an optional dummy, an allocatable or a pointer that has no data is absent.
pub fn absent_without_data(value: Value) -> Value {
    let Some(has_data) = value.holder().map(has_data) else { return value };
    value.with(|object| {
        object.present = Some(object.present.take().unwrap_or(Expr::bool(true)).and(has_data));
        object.attributes |= Attributes::OPTIONAL;
    })
}

impl Lowering {
    /// A result such as `trim(name)` lies in its argument's storage, which a procedure may change.
    pub(super) fn unshared(&mut self, value: Value) -> Result<Value> {
        let is_view =
            value.as_object().is_some() && !value.is_variable() && !value.reads.is_empty();
        if is_view && value.ty == Type::Character { self.copied(&value) } else { Ok(value) }
    }

    pub(super) fn implicit_arguments(&mut self, actuals: Vec<Actual>) -> Result<Vec<Expr>> {
        let (mut arguments, mut lengths) = (Vec::new(), Vec::new());
        for Actual { keyword, value, span } in actuals {
            if keyword.is_some() {
                return Err(self.error(span, "a keyword argument needs an explicit interface"));
            }
            let value = self.unshared(value)?;
            lengths.extend(value.length.clone());
            arguments.push(match value.ty {
                Type::Procedure(_) => self.scalar(&value),
                _ => self.contiguous(value, true).and_then(|value| self.address(&value))?,
            });
        }
        Ok([arguments, lengths].concat())
    }

    pub(super) fn explicit_arguments(
        &mut self,
        slots: Vec<(SymbolId, Option<Actual>)>,
    ) -> Result<Vec<Expr>> {
        let (mut arguments, mut lengths) = (Vec::new(), Vec::new());
        for (dummy, actual) in slots {
            // A dummy that is only ever called has no declaration to say that it is a procedure.
            if let Some(Actual { value: value @ Value { ty: Type::Procedure(_), .. }, .. }) =
                &actual
                && !self.symbols[dummy].has(Attributes::POINTER)
            {
                arguments.push(self.scalar(value));
                continue;
            }
            let layout = self.layout(dummy)?;
            let length = actual.as_ref().map_or(Expr::i64(0), |actual| actual.value.text_length());
            lengths.extend(self.passes_length(dummy, &layout).then_some(length));
            arguments.push(match actual {
                Some(actual) => self
                    .check_argument(dummy, &layout, &actual)
                    .and_then(|()| self.argument(dummy, &layout, actual.value))?,
                None => Expr::null(),
            });
        }
        Ok([arguments, lengths].concat())
    }

    /// Notes what a call in a `do concurrent` may do to an argument. A plain scalar is passed as a
    /// copy, as threads can have their own only of a variable whose address is not taken. Returns the
    /// statement that must follow the call.
    pub(super) fn concurrent_argument(
        &mut self,
        dummy: SymbolId,
        Actual { value, .. }: &mut Actual,
    ) -> Result<Option<hir::Stmt>> {
        if matches!(value.ty, Type::Procedure(_) | Type::Null) {
            return Ok(None);
        }
        let layout = self.layout(dummy)?;
        let has = |attributes| layout.attributes.intersects(attributes);
        let is_number = layout.rank == 0 && !layout.is_described() && value.ty.kind().is_some();
        let (is_read, is_defined) = (has(Attributes::IN), has(Attributes::OUT));
        let has_holders = has(HOLDER) || layout.is_polymorphic || self.has_holders(value.ty)?;
        match (is_defined, is_number && !(is_read && value.is_plain_variable())) {
            (true, true) => self.note_deed(Deed::Define, value, is_read),
            (true, false) => self.note_deed(Deed::Lend { has_holders }, value, is_read),
            (false, _) if is_read && !has(Attributes::POINTER) || has(Attributes::VALUE) => {}
            (false, _) => self.note_deed(Deed::Lend { has_holders }, value, true),
        }
        let is_tied = has(Attributes::TARGET) || value.has(Attributes::OPTIONAL);
        let Some(object) = value.as_object().filter(|_| value.is_plain_variable()) else {
            return Ok(None);
        };
        if !is_number || is_read == is_defined || is_tied || is_defined && is_read_only(value) {
            return Ok(None);
        }
        let original = object.first.clone();
        let copy = match is_read {
            true => self.define(original.clone().load()),
            false => self.declare(original.ty.clone()),
        };
        *value = value.clone().with(|object| object.first = copy.clone());
        Ok(is_defined.then(|| original.assign(copy.load())))
    }

    fn check_argument(
        &mut self,
        dummy: SymbolId,
        layout: &Layout,
        Actual { value, span, .. }: &Actual,
    ) -> Result<()> {
        let name = self.symbols[dummy].name.name.clone();
        let is_assumed_shape = layout.is_described() && layout.shape.is_empty();
        let fault = if !self.takes_type(dummy, value)? {
            return Err(self.type_error(
                *span,
                &format!("the argument `{name}` is {{}}, but this is {{}}"),
                &[layout.ty, value.ty],
            ));
        } else if value.ty == Type::Null {
            return Ok(());
        } else if (is_assumed_shape || layout.rank == 0 && layout.ty != Type::Unlimited)
            && layout.rank != value.rank()
        {
            format!("has the rank {}, but this has the rank {}", layout.rank, value.rank())
        } else if layout.attributes.contains(Attributes::ALLOCATABLE)
            && !value.has(Attributes::ALLOCATABLE)
        {
            "must be allocatable".into()
        } else if layout.attributes.contains(Attributes::OUT) && !value.is_variable() {
            "may be changed, so it must be a variable".into()
        } else if layout.attributes.contains(Attributes::OUT) && is_read_only(value) {
            "may be changed, but this has `intent(in)`".into()
        } else {
            return Ok(());
        };
        Err(self.error(*span, format!("the argument `{name}` {fault}")))
    }

    fn argument(&mut self, dummy: SymbolId, layout: &Layout, mut value: Value) -> Result<Expr> {
        let (attributes, is_holder) = (layout.attributes, layout.attributes.intersects(HOLDER));
        if value.ty == Type::Null {
            return Ok(if is_holder {
                self.define(Expr::zero(layout.stored.clone())).address()
            } else {
                Expr::null()
            });
        }
        if let Some(ty) = self.by_value(dummy, layout) {
            return Ok(if ty == value.ty.scalar() {
                self.scalar(&value)
            } else {
                self.address(&value)?.deref_as(ty).load()
            });
        }
        if let Type::Procedure(_) = value.ty {
            return self.address(&value);
        }
        if let Some(holder) = value
            .holder()
            .filter(|_| is_holder && (value.dynamic().is_some() || !layout.is_polymorphic))
            && value.has(attributes & HOLDER)
        {
            let present = value.as_object().and_then(|object| object.present.clone());
            let address = holder.clone().address().convert(hir::Type::byte_pointer());
            return Ok(present.unwrap_or(Expr::bool(true)).select(address, Expr::null()));
        }
        // An absent argument, and one that has no data, stay absent.
        let mut present =
            value.as_object().and_then(|object| object.present.clone()).unwrap_or(Expr::bool(true));
        if let Some(holder) = value.holder() {
            present = present.and(has_data(holder));
        }
        if !attributes.contains(Attributes::OPTIONAL) || is_holder {
            present = Expr::bool(true);
        }
        if !layout.is_polymorphic && value.dynamic().is_some() {
            let is_scalar = value.rank() == 0;
            value = value.with(|object| (object.dynamic, object.is_contiguous) = (None, is_scalar));
        }
        let is_sequence = !layout.is_described() || !layout.shape.is_empty();
        if is_sequence || attributes.contains(Attributes::CONTIGUOUS) && !is_holder {
            let value_present = present.clone();
            value = self.contiguous(
                value.with(|object| object.present = Some(value_present)),
                attributes & (Attributes::IN | Attributes::OUT) != Attributes::IN,
            )?;
        }
        if !layout.is_described() {
            return Ok(present.select(self.address(&value)?, Expr::null()));
        }
        if is_sequence {
            // The procedure gives it its own shape.
            let address = self.address(&value)?;
            value = self.as_type_of(&value, address, vec![Expr::i64(1); layout.rank]);
        }
        let (value, descriptor) = (self.in_memory(value)?, self.declare(layout.stored.clone()));
        self.when(present.clone(), |this| {
            if layout.is_polymorphic {
                this.describe_with_type(&descriptor, &value)
            } else {
                this.describe(&descriptor, &value)
            }
        })?;
        Ok(present.select(descriptor.address().convert(hir::Type::byte_pointer()), Expr::null()))
    }
}
