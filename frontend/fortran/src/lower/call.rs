//! References to procedures.

use std::sync::Arc;

use hir::{Expr, StmtKind};
use source::Span;

use super::arguments::absent_without_data;
use super::procedure::Returning;
use super::reach::Reference;
use super::storage::{HOLDER, Layout};
use super::{Body, Lowering, ScopeId, SymbolId, SymbolKind, Type, Value};
use crate::Result;
use crate::ast::{self, Argument, Attributes, ExprKind, Ident, Name};
use crate::directive::Route;
use crate::directive::is_routine;
use crate::intrinsics::is_intrinsic;

#[derive(Clone)]
pub struct Actual {
    pub keyword: Option<Name>,
    pub value: Value,
    pub span: Span,
}

#[derive(Clone)]
pub struct Callee {
    /// Gives the interface, and the function unless there is an address.
    pub symbol: SymbolId,
    pub address: Option<Expr>,
    /// The object that a binding passes.
    pub passed: Option<Actual>,
    /// Receives the number of the alternate return, if the call has any.
    pub chosen: Option<hir::Place>,
}

impl Callee {
    pub fn direct(symbol: SymbolId) -> Callee {
        Callee { symbol, address: None, passed: None, chosen: None }
    }
}

/// What a name with arguments turned out to call.
enum Target {
    Procedure(Box<Callee>),
    Intrinsic(Name),
    /// Of `omp_lib` or `openacc`.
    Routine(Name),
    Constructor(super::DerivedId),
}

impl Lowering {
    fn actuals(&mut self, arguments: &[Argument]) -> Result<Vec<Actual>> {
        let actual = |Argument { keyword, value }: &Argument| {
            Ok(Actual {
                keyword: keyword.as_ref().map(|keyword| keyword.name.clone()),
                value: self.expr(value)?,
                span: value.span,
            })
        };
        let actuals: Vec<_> = arguments
            .iter()
            .filter(|argument| !matches!(argument.value.kind, ExprKind::Label(_)))
            .map(actual)
            .collect();
        actuals.into_iter().collect()
    }

    /// A procedure as a value: its address, or the pointer that holds that.
    pub(super) fn procedure_value(&mut self, id: SymbolId, span: Span) -> Result<Value> {
        let (symbol, ty) = (&self.symbols[id], Type::Procedure(id));
        if symbol.has(Attributes::POINTER) {
            return self.symbol_value(id);
        }
        if symbol.has(Attributes::INTRINSIC) {
            let name = symbol.name.name.clone();
            return Ok(Value::new(ty, Body::Scalar(self.intrinsic_address(&name, span)?)));
        }
        if !symbol.has(Attributes::DUMMY) {
            return self.function_of(id).map(|function| {
                Value::new(ty, Body::Scalar(self.module.function_pointer(function)))
            });
        }
        let is_optional = symbol.has(Attributes::OPTIONAL);
        let parameter = self.parameter(id, 0, hir::Type::byte_pointer());
        let present = is_optional.then(|| !self.module.load(parameter).is_zero());
        Ok(Value::at(ty, self.module.place(parameter)).with(|object| {
            object.attributes.set(Attributes::OPTIONAL, is_optional);
            object.present = present;
        }))
    }

    /// The right side of `=>`, where the bare name of an intrinsic function stands for that.
    pub(super) fn pointer_target(&mut self, target: &ast::Expr) -> Result<Value> {
        let name = target.as_name().filter(|it| self.lookup(it).is_none() && is_intrinsic(it));
        if let Some(name) = name.and(target.base()) {
            let id = self.entity(&name);
            self.symbols[id].facts.attributes |= Attributes::INTRINSIC;
        }
        self.expr(target)
    }

    fn target_named(&mut self, name: &Ident, actuals: &[Actual]) -> Result<Target> {
        let specifics = self.specifics(&name.name);
        let is_generic = !specifics.is_empty();
        if let Some(callee) =
            self.choose(specifics.into_iter().map(Callee::direct).collect(), actuals)?
        {
            return Ok(Target::Procedure(callee.into()));
        }
        let known = self.lookup(&name.name).map(|symbol| &self.symbols[symbol]);
        let declared = known.filter(|symbol| symbol.has(Attributes::INTRINSIC));
        let called = declared.map_or(&name.name, |symbol| &symbol.name.name);
        let is_open = known.is_none_or(|symbol| {
            matches!(symbol.kind, SymbolKind::Entity)
                && !symbol.has(Attributes::DUMMY | Attributes::POINTER)
        });
        if is_open && !is_generic && is_routine(called, &self.options, declared.is_some()) {
            return Ok(Target::Routine(called.clone()));
        }
        match known {
            Some(&super::Symbol { kind: SymbolKind::Derived(derived), .. }) => {
                return Ok(Target::Constructor(derived));
            }
            Some(symbol) if symbol.has(Attributes::INTRINSIC) => {
                return Ok(Target::Intrinsic(symbol.name.name.clone()));
            }
            Some(symbol)
                if !is_generic && (symbol.is_procedure() || symbol.has(Attributes::DUMMY)) => {}
            _ if is_intrinsic(&name.name) => return Ok(Target::Intrinsic(name.name.clone())),
            _ if is_generic => return Err(self.no_specific(name, actuals)),
            _ => {}
        }
        let id = self.entity(name);
        let symbol = &mut self.symbols[id];
        if !symbol.is_procedure() {
            if symbol.value.is_some()
                || symbol.has(
                    !(Attributes::DUMMY
                        | Attributes::OTHER_ENTRY
                        | Attributes::OPTIONAL
                        | Attributes::PUBLIC
                        | Attributes::PRIVATE),
                )
                || symbol.facts.dimensions.is_some()
            {
                return Err(self.error(
                    name.span,
                    format!("`{}` is neither an array nor a procedure", name.name),
                ));
            }
            symbol.facts.attributes |= Attributes::EXTERNAL;
            symbol.layout = None;
        }
        let address = symbol
            .has(Attributes::DUMMY | Attributes::POINTER)
            .then(|| self.procedure_value(id, name.span))
            .transpose()?;
        let address = address.map(|address| self.scalar(&address));
        Ok(Target::Procedure(Callee { address, ..Callee::direct(id) }.into()))
    }

    /// A binding of `object`, or a component that points at a procedure.
    pub(super) fn bound_call(
        &mut self,
        object: Value,
        name: &Ident,
        arguments: &[Argument],
        span: Span,
    ) -> Result<Option<Value>> {
        let actuals = self.actuals(arguments)?;
        let mut callees = self.bound_callees(&object, &name.name, span, true);
        let callee = match callees.len() {
            0 => {
                let pointer = self.component(&object, name)?;
                let Type::Procedure(symbol) = pointer.ty else {
                    return Err(
                        self.error(name.span, format!("`{}` is not a procedure", name.name))
                    );
                };
                let facts = &self.symbols[symbol].facts;
                let keyword = facts.pass.as_ref().map(|dummy| dummy.name.clone());
                let passed = (!facts.attributes.contains(Attributes::NOPASS)).then_some(Actual {
                    keyword,
                    value: object,
                    span,
                });
                Callee { symbol, address: Some(self.scalar(&pointer)), passed, chosen: None }
            }
            1 => callees.remove(0),
            _ => self.choose(callees, &actuals)?.ok_or_else(|| self.no_specific(name, &actuals))?,
        };
        self.call_with_returns(callee, actuals, arguments, span)
    }

    pub(super) fn function_reference(
        &mut self,
        name: &Ident,
        arguments: &[Argument],
        span: Span,
    ) -> Result<Value> {
        let actuals = self.actuals(arguments)?;
        if let Some(symbol) = self.lookup(&name.name)
            && let SymbolKind::Formula(formula) = self.symbols[symbol].kind.clone()
        {
            return self.formula(symbol, &formula, actuals, span);
        }
        match self.target_named(name, &actuals)? {
            Target::Intrinsic(name) => self.intrinsic_function(&name, actuals, span),
            Target::Routine(name) => self.routine_function(&name, actuals, span),
            Target::Constructor(derived) => self.construct_derived(derived, actuals, span),
            Target::Procedure(callee) => self
                .check_purity(callee.symbol, span)
                .and_then(|()| self.call_function(*callee, actuals, span)),
        }
    }

    pub(super) fn call_function(
        &mut self,
        callee: Callee,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<Value> {
        let result = match self.interface_of(callee.symbol)? {
            Some(_) => self.call(callee, actuals, span)?,
            None => Some(self.implicit_function(&callee, actuals)?),
        };
        result.ok_or_else(|| self.error(span, "this is a subroutine, so it has no value"))
    }

    /// A statement function is expanded in place.
    fn formula(
        &mut self,
        id: SymbolId,
        (dummies, body): &(Vec<Ident>, ast::Expr),
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<Value> {
        if dummies.len() != actuals.len() {
            return Err(
                self.error(span, format!("this function takes {} arguments", dummies.len()))
            );
        }
        let layout = self.layout(id)?;
        let values: Vec<_> = actuals.into_iter().map(|actual| self.pin(actual.value)).collect();
        // While it is expanded, a use of its own name is an error.
        let formula =
            std::mem::replace(&mut self.symbols[id].kind, SymbolKind::Namelist(Vec::new()));
        self.symbols[id].facts.attributes |= Attributes::RESULT;
        let value = self.in_scope(self.symbols[id].scope, |this| {
            this.scoped(|this| {
                std::iter::zip(dummies, values).for_each(|(dummy, value)| this.bind(dummy, value));
                this.expr(body)
            })
        });
        self.symbols[id].kind = formula;
        self.fitted(value?, layout.ty, layout.length.clone(), span)
    }

    pub(super) fn call_statement(
        &mut self,
        callee: &ast::Expr,
        arguments: &[Argument],
        span: Span,
    ) -> Result<()> {
        let result = match &callee.kind {
            ExprKind::Component(object, name) => self
                .expr(object)
                .and_then(|object| self.bound_call(object, name, arguments, span))?,
            _ => {
                let name = callee
                    .as_name()
                    .and(callee.base())
                    .ok_or_else(|| self.error(callee.span, "expected the name of a subroutine"))?;
                let actuals = self.actuals(arguments)?;
                match self.target_named(&name, &actuals)? {
                    Target::Intrinsic(name) => {
                        return self.intrinsic_subroutine(&name, actuals, span);
                    }
                    Target::Routine(name) => return self.routine_subroutine(&name, actuals, span),
                    Target::Constructor(_) => {
                        return Err(self.error(callee.span, "this is a type, and not a subroutine"));
                    }
                    Target::Procedure(callee) => {
                        self.check_purity(callee.symbol, span)?;
                        self.call_with_returns(*callee, actuals, arguments, span)?
                    }
                }
            }
        };
        result.map_or(Ok(()), |_| {
            Err(self.error(span, "this is a function, so it cannot be called with `call`"))
        })
    }

    fn call_with_returns(
        &mut self,
        callee: Callee,
        actuals: Vec<Actual>,
        arguments: &[Argument],
        span: Span,
    ) -> Result<Option<Value>> {
        let labels = Vec::from_iter(arguments.iter().filter_map(|argument| {
            if let ExprKind::Label(label) = argument.value.kind { Some(label) } else { None }
        }));
        if labels.is_empty() {
            return self.call(callee, actuals, span);
        }
        let chosen = self.define(Expr::i32(0));
        let result = self.call(Callee { chosen: Some(chosen.clone()), ..callee }, actuals, span)?;
        let chosen = chosen.load();
        for (number, label) in (1..).zip(labels) {
            let jump = StmtKind::Goto(self.label(label, span)?);
            self.emit(hir::Stmt::when(chosen.clone().equals(Expr::i32(number)), vec![jump.into()]));
        }
        Ok(result)
    }

    fn call_subroutine(&mut self, callee: &Callee, address: Expr, arguments: Vec<Expr>) {
        let result = callee.chosen.as_ref().map_or(hir::Type::Void, |chosen| chosen.ty.clone());
        let call = self.call_expr(address, arguments, result);
        self.emit(match callee.chosen.clone() {
            Some(chosen) => chosen.assign(call),
            None => call.eval(),
        });
    }

    fn callee_address(&mut self, callee: &Callee) -> Result<Expr> {
        callee.address.clone().map_or_else(
            || {
                self.function_of(callee.symbol)
                    .map(|function| self.module.function_pointer(function))
            },
            Ok,
        )
    }

    /// A call with the signature that its arguments imply.
    pub fn call_expr(&mut self, callee: Expr, arguments: Vec<Expr>, result: hir::Type) -> Expr {
        let parameter = |argument: &Expr| {
            if argument.ty.is_pointer() { hir::Type::byte_pointer() } else { argument.ty.clone() }
        };
        let signature = Arc::new(hir::Signature {
            parameters: arguments.iter().map(parameter).collect(),
            result: result.clone(),
            is_variadic: false,
        });
        if let hir::ExprKind::Function(function) = callee.kind
            && self.module[function].body.is_none()
        {
            self.module[function].signature = signature.clone();
        }
        Expr::new(
            hir::ExprKind::Call(Box::new(hir::Call {
                callee,
                signature,
                arguments,
                span: self.span,
            })),
            result,
        )
    }

    fn implicit_function(&mut self, callee: &Callee, actuals: Vec<Actual>) -> Result<Value> {
        let (ty, address) = (self.type_of(callee.symbol)?, self.callee_address(callee)?);
        let arguments = self.implicit_arguments(actuals)?;
        if ty != Type::Character {
            let call = self.call_expr(address, arguments, self.lowered(ty, None));
            return Ok(self.returned(ty, call));
        }
        let length = self
            .spec_of(callee.symbol)?
            .length
            .map_or(Ok(Expr::i64(1)), |length| self.integer(&length))?;
        let buffer = self.temporary(ty, Some(length), Vec::new());
        let hidden = vec![self.address(&buffer)?, buffer.text_length()];
        let call = self.call_expr(address, [hidden, arguments].concat(), hir::Type::Void);
        self.emit(call.eval());
        Ok(buffer)
    }

    fn returned(&mut self, ty: Type, call: Expr) -> Value {
        let place = self.define(call);
        match ty {
            Type::Derived(_) => Value::at(ty, place).with(|object| object.is_expiring = true),
            Type::Character => Value::text_at(place.address(), Expr::i64(1)),
            _ => Value::new(ty, Body::Scalar(place.load())),
        }
    }

    fn note_callee(&mut self, callee: &Callee, span: Span) -> Result<()> {
        let is_indirect = callee.address.is_some();
        let interface = self.interface_of(callee.symbol)?;
        let reference =
            interface.map(|interface| Reference { interface, is_indirect, is_lazy: false });
        let symbol = &self.symbols[callee.symbol];
        let is_held = is_indirect && symbol.has(Attributes::DUMMY | Attributes::POINTER);
        if symbol.has(Attributes::POINTER) {
            self.mark_pure_procedure(hir::Attributes::CALLS_POINTERS);
        }
        self.note_call(reference, if is_held { Route::Pointer } else { Route::Named }, span);
        Ok(())
    }

    /// Calls a procedure, and returns a function's result.
    pub fn call(
        &mut self,
        callee: Callee,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<Option<Value>> {
        let address = self.callee_address(&callee)?;
        self.note_callee(&callee, span)?;
        let Some(interface) = self.interface_of(callee.symbol)? else {
            if self.symbols[callee.symbol].facts.ty.is_some() {
                return self.implicit_function(&callee, actuals).map(Some);
            }
            let arguments = self.implicit_arguments(actuals)?;
            self.call_subroutine(&callee, address, arguments);
            return Ok(None);
        };
        let mut slots = self
            .associate(interface, &callee, &actuals)
            .map_err(|(fault, place)| self.error(place.unwrap_or(span), fault))?;
        let is_lazy = self.has_prefix(interface, Attributes::ELEMENTAL)
            && slots.iter().flat_map(|(_, actual)| actual).any(|actual| actual.value.rank() > 0);
        let is_function = self.result_of(interface).is_some();
        if is_function {
            let is_indirect = callee.address.is_some();
            self.frame.references.push(Reference { interface, is_indirect, is_lazy });
        }
        let mut results = Vec::new();
        for (dummy, actual) in &mut slots {
            if let Some(actual) = actual.as_mut().filter(|_| self.keeps_journal()) {
                results.extend(self.concurrent_argument(*dummy, actual)?);
            }
        }
        if !is_function || !self.is_pure(interface) {
            for actual in slots.iter_mut().flat_map(|(_, actual)| actual) {
                actual.value = self.unshared(actual.value.clone())?;
            }
        }
        if !is_lazy {
            let result = self.scalar_call(&callee, interface, address, slots);
            self.out.extend(results);
            return result;
        }
        let given = slots.iter().filter_map(|(dummy, actual)| Some((*dummy, actual.as_ref()?)));
        let (mut values, mut changed) = (Vec::new(), Vec::new());
        for (dummy, Actual { value, .. }) in given {
            let dummy = &self.symbols[dummy];
            changed.push(dummy.has(Attributes::OUT));
            values.push(match dummy.has(Attributes::OPTIONAL) {
                true => absent_without_data(value.clone()),
                false => value.clone(),
            });
        }
        let on_elements = move |this: &mut Lowering, elements: Vec<Value>| {
            let mut slots = slots.clone();
            std::iter::zip(slots.iter_mut().flat_map(|(_, actual)| actual), elements)
                .for_each(|(actual, element)| actual.value = element);
            this.scalar_call(&callee, interface, address.clone(), slots)
        };
        if is_function {
            return self
                .elemental_call(values, span, move |this, elements| {
                    on_elements(this, elements)?.ok_or_else(|| this.aftermath())
                })
                .map(Some);
        }
        self.elemental_subroutine(values, &changed, span, |this, elements| {
            on_elements(this, elements).map(drop)
        })?;
        Ok(None)
    }

    /// Calls `call` for each element. An argument that it only reads has the value from before the
    /// first call.
    pub fn elemental_subroutine(
        &mut self,
        mut values: Vec<Value>,
        changed: &[bool],
        span: Span,
        call: impl FnOnce(&mut Self, Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        let shape = self.common_shape(&values, span)?.unwrap_or_default();
        let (outputs, inputs): (Vec<usize>, Vec<usize>) =
            (0..values.len()).partition(|&at| changed[at]);
        for input in inputs {
            let value = values[input].clone();
            if !value.has(Attributes::OPTIONAL)
                && !shape.is_empty()
                && outputs.iter().any(|&output| self.overlaps(&values[output], &value))
            {
                values[input] = self.copied(&value)?;
            }
        }
        self.each(&shape, |this, indices| {
            let elements =
                values.iter().map(|value| this.element(value, indices)).collect::<Result<_>>()?;
            call(this, elements)
        })
    }

    /// The length of text that the function decides is learned from its first element.
    fn elemental_call(
        &mut self,
        values: Vec<Value>,
        span: Span,
        call: impl Fn(&mut Lowering, Vec<Value>) -> Result<Value> + 'static,
    ) -> Result<Value> {
        let mut result = self.elemental(values, span, call)?;
        if result.length.as_ref().is_some_and(|length| length.as_int().is_none()) {
            let length = self.define(Expr::i64(0));
            self.when(!result.size().is_zero(), |this| {
                let first = this.element(&result, &vec![Expr::i64(0); result.rank()])?;
                this.emit(length.clone().assign(first.text_length()));
                Ok(())
            })?;
            result.length = Some(length.load());
        }
        Ok(result)
    }

    fn scalar_call(
        &mut self,
        callee: &Callee,
        interface: ScopeId,
        address: Expr,
        slots: Vec<(SymbolId, Option<Actual>)>,
    ) -> Result<Option<Value>> {
        let Some(result) = self.result_of(interface) else {
            let arguments = self.explicit_arguments(slots)?;
            self.call_subroutine(callee, address, arguments);
            return Ok(None);
        };
        let layout = self.layout(result)?;
        let (returning, ty, rank) = (self.returning(result, &layout), layout.ty, layout.rank);
        let arguments = self.explicit_arguments(slots)?;
        let (value, hidden) = match returning {
            Returning::Value => {
                let returned = self.by_value(result, &layout).ok_or_else(|| self.aftermath())?;
                let call = self.call_expr(address, arguments, returned);
                let value = self.returned(ty, call);
                return self.defer(|this| this.destroy(&value)).map(|()| Some(value));
            }
            Returning::Buffer if !layout.is_fixed() => {
                return Err(self.error(
                    self.span,
                    "a function of assumed length cannot have an explicit interface",
                ));
            }
            Returning::Buffer => {
                let buffer = self.temporary(ty, layout.length.clone(), layout.shape.clone());
                (
                    buffer.clone(),
                    [self.address(&buffer)?].into_iter().chain(buffer.length).collect(),
                )
            }
            Returning::Descriptor => {
                let length = layout.length.clone().filter(|length| length.as_int().is_some());
                let attributes = if layout.attributes.contains(Attributes::POINTER) {
                    layout.attributes
                } else {
                    Attributes::ALLOCATABLE
                };
                let stored = self.descriptor_type(
                    ty,
                    length.as_ref(),
                    rank,
                    attributes.contains(Attributes::ALLOCATABLE),
                    layout.is_polymorphic,
                );
                let descriptor = self.declare(stored.clone());
                let layout = Layout {
                    length,
                    lowers: Vec::new(),
                    shape: Vec::new(),
                    stored,
                    attributes,
                    ..Layout::clone(&layout)
                };
                (self.object(descriptor.clone(), &layout), vec![descriptor.address()])
            }
        };
        let call = self.call_expr(address, [hidden, arguments].concat(), hir::Type::Void);
        self.emit(call.eval());
        self.defer(|this| this.destroy(&value))?;
        if let Some(variable) = value
            .holder()
            .filter(|_| value.has(Attributes::POINTER))
            .and_then(hir::Place::as_variable)
        {
            let read = super::Read {
                variable,
                fields: Vec::new(),
                is_pointer: true,
                is_target: false,
                is_subscript: false,
                pattern: None,
            };
            return Ok(Some(Value { reads: vec![read], ..value }));
        }
        // A result is only a value: its bounds begin at 1, and it is not allocatable.
        let plain = |object: &mut super::Object| {
            (object.attributes, object.whole, object.is_variable) =
                (object.attributes - HOLDER, None, false)
        };
        Ok(Some(Value { lowers: Vec::new(), ..value.with(plain) }))
    }
}
