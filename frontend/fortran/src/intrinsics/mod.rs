//! The intrinsic procedures: matching a call to one, and checking its arguments.
//!
//! Each is written once, as `hir`, and needs no runtime unless it talks to the system. A call whose
//! arguments are constants is folded by running that code: see [`fold`].

mod bits;
mod fold;
mod ieee;
mod inquiry;
mod interoperate;
mod model;
mod numeric;
mod products;
mod reductions;
mod shapes;
mod specific;
mod system;
mod table;
mod text;

use std::ops::Index;

use hir::{Comparison, Expr};
use source::Span;

use crate::Result;
use crate::lower::{Actual, Derived, Lowering, Type, Value};
use table::{Handler, Parameter, Row};

pub fn is_intrinsic(name: &str) -> bool {
    table::find(name).is_some()
}

/// The text of a module that the language provides.
pub fn module_source(name: &str) -> Option<&'static str> {
    Some(match name {
        "iso_c_binding" => include_str!("modules/iso_c_binding.f90"),
        "iso_fortran_env" => include_str!("modules/iso_fortran_env.f90"),
        "ieee_arithmetic" => include_str!("modules/ieee_arithmetic.f90"),
        "ieee_exceptions" => include_str!("modules/ieee_exceptions.f90"),
        "ieee_features" => include_str!("modules/ieee_features.f90"),
        _ => return None,
    })
}

/// A call whose arguments have been checked, and put in the order of the parameters.
#[derive(Clone)]
struct Call {
    name: &'static str,
    arguments: Vec<Option<Value>>,
    span: Span,
}

impl Call {
    fn get(&self, position: usize) -> Option<&Value> {
        self.arguments.get(position)?.as_ref()
    }

    fn given(&self) -> impl Iterator<Item = &Value> {
        self.arguments.iter().flatten()
    }
}

/// An argument that is not optional.
impl Index<usize> for Call {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        self.get(position).expect("a call has every argument that its row requires")
    }
}

/// A `Bool` that is false for an optional dummy argument that is absent.
fn is_present(value: &Value) -> Expr {
    value.as_object().and_then(|object| object.present.clone()).unwrap_or(Expr::bool(true))
}

fn at_least(left: Expr, right: Expr) -> Expr {
    left.compare(Comparison::GreaterEqual, right)
}

fn is_negative(value: Expr) -> Expr {
    let zero = Expr::zero(value.ty.clone());
    value.less_than(zero)
}

impl Lowering {
    pub fn intrinsic_function(
        &mut self,
        name: &str,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<Value> {
        let (handler, call) = self.resolve_intrinsic(name, actuals, span)?;
        match handler {
            Handler::Inquiry(lower) => lower(self, &call),
            Handler::Whole(lower) => self.folding(&call, lower),
            Handler::Elemental(lower) => {
                self.elemental(call.given().cloned().collect(), span, move |this, scalars| {
                    this.folding(&with_arguments(&call, scalars), lower)
                })
            }
            _ => Err(self.error(span, format!("`{name}` is a subroutine, so it needs `call`"))),
        }
    }

    pub fn intrinsic_subroutine(
        &mut self,
        name: &str,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<()> {
        let (handler, call) = self.resolve_intrinsic(name, actuals, span)?;
        match handler {
            Handler::Subroutine(lower) => lower(self, &call),
            Handler::ElementalSubroutine(lower) => {
                let given: Vec<_> = call.given().cloned().collect();
                let parameters = table::find(name).map_or("", |row| row.parameters);
                let parameters = parameters.split_whitespace().map(Parameter::parse);
                let changed = Vec::from_iter(parameters.map(|it| it.is_changed()));
                self.elemental_subroutine(given, &changed, span, |this, scalars| {
                    lower(this, &with_arguments(&call, scalars))
                })
            }
            _ => Err(self.error(span, format!("`{name}` is a function, so it cannot be called"))),
        }
    }

    fn resolve_intrinsic(
        &mut self,
        name: &str,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<(Handler, Call)> {
        let Some(&Row { name: generic, parameters, handler }) = table::find(name) else {
            return Err(self.error(span, format!("there is no intrinsic procedure `{name}`")));
        };
        let parameters: Vec<_> = parameters.split_whitespace().map(Parameter::parse).collect();
        let mut arguments = vec![None; parameters.len()];
        let mut next = 0;
        for Actual { keyword, value, span } in actuals {
            // `sum(a, m)` and its kin leave out `dim`.
            if value.ty.is_logical() && parameters.get(next).is_some_and(|it| it.name == "dim") {
                next += 1;
            }
            let repeated = parameters.last().filter(|last| last.repeats);
            let position = match &keyword {
                Some(keyword) => {
                    parameters.iter().position(|it| it.name == &**keyword && !it.repeats)
                }
                None => {
                    Some(next).filter(|&next| parameters.get(next).is_some_and(|it| !it.repeats))
                }
            };
            let (position, parameter) = match (position, repeated, &keyword) {
                (Some(position), ..) => (position, &parameters[position]),
                (None, Some(repeated), _) => (arguments.len(), repeated),
                (None, None, Some(keyword)) => {
                    return Err(self.error(span, format!("`{name}` has no argument `{keyword}`")));
                }
                (None, None, None) => {
                    return Err(self.error(span, format!("`{name}` has too many arguments")));
                }
            };
            if let Some(need) = parameter.unmet_need(&value) {
                return Err(self.error(
                    span,
                    format!("the argument `{}` of `{name}` must be {need}", parameter.name),
                ));
            }
            arguments.resize(arguments.len().max(position + 1), None);
            if arguments[position].replace(value).is_some() {
                return Err(self
                    .error(span, format!("`{name}` has its argument `{}` twice", parameter.name)));
            }
            next += 1;
        }
        let missing = std::iter::zip(&parameters, &arguments)
            .find(|(it, value)| !it.is_optional && value.is_none());
        match missing {
            Some((parameter, _)) => {
                Err(self.error(span, format!("`{name}` needs its argument `{}`", parameter.name)))
            }
            None => Ok((handler, Call { name: generic, arguments, span })),
        }
    }

    /// `usual`, with the kind that an argument gives if it is there.
    fn kind_argument(&mut self, usual: Type, call: &Call, position: usize) -> Result<Type> {
        match call.get(position).and_then(Value::as_int) {
            Some(kind) => self.checked_kind(usual, kind, call.span),
            None => Ok(usual),
        }
    }

    /// A derived type of a module that the language provides, which the program must have used.
    pub fn standard_type(&mut self, module: &str, name: &str, span: Span) -> Result<Type> {
        let is_wanted = |derived: &Derived| {
            &*derived.name.name == name
                && self.scopes[derived.scope]
                    .unit
                    .as_ref()
                    .is_some_and(|unit| &*unit.name.name == module)
        };
        let found = self
            .derived
            .iter()
            .find(|(_, derived)| is_wanted(derived))
            .map(|(id, _)| Type::Derived(id));
        found.ok_or_else(|| self.error(span, format!("this needs `use {module}`")))
    }

    fn integer_result(&mut self, value: Expr, call: &Call, kind_position: usize) -> Result<Value> {
        Ok(Value::of(self.kind_argument(self.default_integer(), call, kind_position)?, value))
    }

    fn logical_result(&self, value: Expr) -> Result<Value> {
        Ok(Value::of(self.default_logical(), value))
    }

    /// A scalar's value, cheap to repeat.
    fn kept(&mut self, value: &Value) -> Expr {
        self.keep(self.scalar(value))
    }

    /// A `Bool`: whether an optional logical argument is there and true.
    fn is_set(&mut self, flag: Option<&Value>) -> Expr {
        let is_set = flag.map_or(Expr::bool(false), |flag| is_present(flag).and(self.truth(flag)));
        self.keep(is_set)
    }

    fn set(&mut self, place: &hir::Place, value: Expr) {
        self.emit(place.clone().assign(value.convert(place.ty.clone())));
    }

    fn set_if(&mut self, condition: Expr, place: &hir::Place, value: Expr) -> Result<()> {
        self.when(condition, |this| {
            this.set(place, value);
            Ok(())
        })
    }

    fn require(&mut self, holds: bool, call: &Call, need: &str) -> Result<()> {
        if holds {
            Ok(())
        } else {
            Err(self.error(call.span, format!("`{}` needs {need}", call.name)))
        }
    }

    fn require_same_type(&mut self, call: &Call, a: &Value, b: &Value) -> Result<()> {
        self.require(a.ty == b.ty, call, "arguments of one type and kind")
    }

    /// A rank-one array of these scalars, which have the type `ty`.
    fn vector_of(&mut self, ty: Type, values: Vec<Expr>) -> Value {
        let shape = vec![Expr::int(values.len() as u64, hir::Type::I64)];
        let values: Vec<_> =
            values.into_iter().map(|value| self.keep(value.convert(ty.scalar()))).collect();
        let is_constant = values.iter().all(|value| value.as_int().is_some());
        let vector = Value::lazy(ty, None, shape, &[], move |_, indices| {
            Ok(Value::of(ty, nth(&values, &indices[0]).unwrap_or(Expr::zero(ty.scalar()))))
        });
        if is_constant { self.folded(vector) } else { vector }
    }
}

/// The one of `values` at an `I64` position, which may be known only at run time.
fn nth(values: &[Expr], position: &Expr) -> Option<Expr> {
    let each = values.iter().cloned().enumerate().rev();
    let chosen = each.reduce(|(_, later), (at, value)| {
        (at, position.clone().equals(Expr::i64(at as i64)).select(value, later))
    });
    chosen.map(|(_, value)| value)
}

/// The same call, with `values` in place of the arguments that it has.
fn with_arguments(call: &Call, values: Vec<Value>) -> Call {
    let mut values = values.into_iter();
    let arguments =
        call.arguments.iter().map(|argument| argument.as_ref().and_then(|_| values.next()));
    Call { arguments: arguments.collect(), ..*call }
}
