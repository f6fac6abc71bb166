//! Elements, sections, substrings and components.

use hir::{Expr, Place, PlaceKind};
use source::Span;

use super::overlap::{Handle, Step};
use super::{Body, Constant, Lowering, Object, Read, SymbolKind, Type, Value};
use crate::Result;
use crate::ast::{self, Argument, Attributes, ExprKind, Ident};

/// A subscript. Indices here count from 0.
#[derive(Clone)]
enum Subscript {
    /// The index, the subscript as the user counts it, and what that reads.
    One(Expr, Expr, Vec<Read>),
    Range {
        first: Expr,
        count: Expr,
        step: Expr,
        is_whole: bool,
    },
    /// The subscripts, and the array's lower bound.
    Vector(Value, Expr),
}

fn is_range(argument: &Argument) -> bool {
    matches!(argument.value.kind, ExprKind::Range(_))
}

impl Lowering {
    pub(super) fn apply_arguments(
        &mut self,
        base: &ast::Expr,
        arguments: &[Argument],
        span: Span,
    ) -> Result<Value> {
        match &base.kind {
            ExprKind::Component(whole, name) => {
                self.component_of(whole, name, Some(arguments), span)
            }
            ExprKind::Name(name) if !self.is_subscripted(name, arguments) => self
                .function_reference(
                    &Ident { name: name.clone(), span: base.span },
                    arguments,
                    span,
                ),
            // After an array's subscripts, there can only be a substring.
            ExprKind::Apply(..) => match self.expr(base)? {
                texts if texts.as_constant().is_some() => {
                    let arguments = arguments.to_vec();
                    self.elemental(vec![texts], span, move |this, text| {
                        this.substring(text[0].clone(), &arguments, span)
                    })
                }
                texts => self.across(texts, |this, text| this.substring(text, arguments, span)),
            },
            _ => self.expr(base).and_then(|whole| self.subscripted(whole, arguments, span)),
        }
    }

    fn is_subscripted(&self, name: &str, arguments: &[Argument]) -> bool {
        let has_range = arguments.iter().any(is_range);
        self.lookup(name).map(|symbol| &self.symbols[symbol]).map_or(has_range, |symbol| {
            let is_array = symbol.facts.dimensions.is_some()
                || symbol.value.as_ref().is_some_and(|value| value.rank() > 0);
            matches!(symbol.kind, SymbolKind::Entity)
                && !symbol.is_procedure()
                && (is_array || has_range)
        })
    }

    pub fn subscripted(
        &mut self,
        whole: Value,
        arguments: &[Argument],
        span: Span,
    ) -> Result<Value> {
        if whole.rank() == 0 {
            return self.substring(whole, arguments, span);
        }
        if arguments.len() != whole.rank() {
            return Err(self.error(
                span,
                format!(
                    "this array has the rank {}, but {} subscripts are given",
                    whole.rank(),
                    arguments.len()
                ),
            ));
        }
        let subscripts: Vec<_> = arguments
            .iter()
            .enumerate()
            .map(|(dimension, argument)| self.subscript(&whole, dimension, &argument.value))
            .collect::<Result<_>>()?;
        let step = |(dimension, argument): (usize, &Argument)| {
            let is_vector = matches!(subscripts[dimension], Subscript::Vector(..));
            (!is_vector).then(|| self.step(&whole, dimension, &argument.value))
        };
        let pattern: Option<Vec<_>> = arguments.iter().enumerate().map(step).collect();
        if self.options.checks_bounds {
            self.check_bounds(&whole, &subscripts, span)?;
        }
        let mut reads =
            Vec::from_iter(whole.reads.iter().map(|read| read.followed_by(pattern.as_deref())));
        // A record's address is worked out again for each element of its components.
        if matches!(whole.ty, Type::Derived(_)) && !reads.is_empty() {
            let chosen_by = subscripts.iter().flat_map(|subscript| match subscript {
                Subscript::One(.., reads) => &reads[..],
                _ => &[],
            });
            reads.extend(chosen_by.map(|it| Read { is_subscript: true, ..it.followed_by(None) }));
        }
        let section = self.section(whole, subscripts)?;
        reads.extend(section.reads.iter().filter(|_| pattern.is_none()).cloned());
        Ok(Value { reads, ..section })
    }

    fn subscript(
        &mut self,
        array: &Value,
        dimension: usize,
        expr: &ast::Expr,
    ) -> Result<Subscript> {
        let lower = array.lower(dimension);
        let ExprKind::Range(parts) = &expr.kind else {
            let value = self.expr(expr)?;
            // A store to the array must not move what is yet to be stored.
            let meets_array = |test: fn(&Read, &Read) -> bool| {
                array.reads.first().is_some_and(|own| value.reads.iter().any(|it| test(own, it)))
            };
            let holds_records = matches!(array.ty, Type::Derived(_));
            return match value.rank() {
                _ if !value.ty.is_integer() => Err(self.type_error(
                    expr.span,
                    "a subscript must be an integer, and this is {}",
                    &[value.ty],
                )),
                0 if holds_records && meets_array(Read::is_nested_with) => {
                    let given = self.keep(self.index(&value));
                    Ok(Subscript::One(given.clone() - lower, given, Vec::new()))
                }
                0 => {
                    Ok(Subscript::One(self.index(&value) - lower, self.index(&value), value.reads))
                }
                1 if (holds_records || array.ty.is_integer()) && meets_array(Read::may_share) => {
                    Ok(Subscript::Vector(self.copied(&value)?, lower))
                }
                1 => Ok(Subscript::Vector(value, lower)),
                _ => Err(self.error(expr.span, "a subscript has the rank 1 at most")),
            };
        };
        if parts[1].is_none() && array.shape[dimension].as_int() == Some(-1) {
            return Err(self.error(expr.span, "an array of assumed size needs an upper bound here"));
        }
        if parts.iter().all(Option::is_none) {
            return Ok(Subscript::Range {
                first: Expr::i64(0),
                count: array.shape[dimension].clone(),
                step: Expr::i64(1),
                is_whole: true,
            });
        }
        let mut part = |position: usize, default: Expr| {
            let value = parts[position].as_ref().map_or(Ok(default), |part| self.integer(part))?;
            Ok(self.keep(value))
        };
        let (first, last, step) =
            (part(0, lower.clone())?, part(1, array.upper(dimension))?, part(2, Expr::i64(1))?);
        if step.as_int() == Some(0) {
            return Err(self.error(expr.span, "a stride cannot be zero"));
        }
        let count =
            self.keep(((last - first.clone() + step.clone()) / step.clone()).max(Expr::i64(0)));
        Ok(Subscript::Range { first: first - lower, count, step, is_whole: false })
    }

    fn check_bounds(&mut self, array: &Value, subscripts: &[Subscript], span: Span) -> Result<()> {
        for (number, (subscript, extent)) in (1..).zip(std::iter::zip(subscripts, &array.shape)) {
            // As unsigned numbers, a negative index is too large, and an assumed size nearly endless.
            let unsigned = |value: Expr| value.convert(hir::Type::U64);
            let is_inside = |index: Expr| unsigned(index).less_than(unsigned(extent.clone()));
            let holds = match subscript.clone() {
                Subscript::One(index, ..) => is_inside(index),
                Subscript::Range { first, count, step, .. } => {
                    let last = first.clone() + (count.clone() - 1) * step;
                    count.is_zero().or(is_inside(first).and(is_inside(last)))
                }
                Subscript::Vector(vector, lower) => {
                    let all = self.define(Expr::bool(true));
                    self.each(&vector.shape, |this, at| {
                        let index = this.element(&vector, at).map(|it| this.index(&it) - lower)?;
                        this.emit(all.clone().assign(all.clone().load().and(is_inside(index))));
                        Ok(())
                    })?;
                    all.load()
                }
            };
            let reason =
                format!("subscript {number} of `{}` is out of bounds", self.spelling(span));
            self.check(holds, &reason);
        }
        Ok(())
    }

    fn section(&mut self, whole: Value, subscripts: Vec<Subscript>) -> Result<Value> {
        let (mut firsts, mut given, mut shape, mut vectors) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for subscript in &subscripts {
            match subscript {
                Subscript::One(index, written, _) => {
                    firsts.push(index.clone());
                    given.push(written.clone());
                }
                Subscript::Range { first, count, .. } => {
                    firsts.push(first.clone());
                    shape.push(count.clone());
                }
                Subscript::Vector(vector, _) => {
                    shape.push(vector.size());
                    vectors.push(vector);
                }
            }
        }
        if shape.is_empty() {
            // A descriptor's element keeps its subscripts as they were written, for analyses to read.
            let is_described = whole
                .as_object()
                .and_then(|object| object.whole.as_ref())
                .is_some_and(|place| matches!(place.ty, hir::Type::Descriptor(_)));
            return Ok(self.element(&whole, &firsts)?.with(|object| {
                match &mut object.first.kind {
                    PlaceKind::Element(_, indices) if is_described => *indices = given,
                    _ => {}
                }
            }));
        }
        let Some(object) = whole.as_object().filter(|_| vectors.is_empty()) else {
            let (array, picks) = (whole.clone(), subscripts.clone());
            let lazy = Value::lazy(
                whole.ty,
                whole.length.clone(),
                shape,
                &vectors,
                move |this, indices| {
                    let mut indices = indices.iter();
                    let mut index = |pick: &Subscript| match pick {
                        Subscript::One(index, ..) => Ok(index.clone()),
                        Subscript::Range { first, step, .. } => Ok(first.clone()
                            + indices.next().ok_or_else(|| this.aftermath())?.clone()
                                * step.clone()),
                        Subscript::Vector(vector, lower) => {
                            let index = indices.next().ok_or_else(|| this.aftermath())?.clone();
                            let picked = this.element(vector, &[index])?;
                            Ok(this.index(&picked) - lower.clone())
                        }
                    };
                    let indices: Vec<_> = picks.iter().map(&mut index).collect::<Result<_>>()?;
                    this.element(&array, &indices)
                },
            );
            return match whole.as_constant() {
                Some(_) => Ok(self.folded(lazy)),
                None => self.with_type_of(&whole, lazy),
            };
        };
        let address = self.element(&whole, &firsts).and_then(|first| self.address(&first))?;
        // An address that the linker knows stays in sight, for `data` and for initial targets.
        let is_static = self.static_place(&address.clone().deref()).is_some();
        let address = if is_static { address } else { self.keep(address) };
        let first =
            Place { access: object.first.access, ..address.deref_as(object.first.ty.clone()) };
        let (mut strides, mut is_contiguous, mut is_closed) =
            (Vec::new(), object.is_contiguous, false);
        for (subscript, stride) in std::iter::zip(&subscripts, &object.strides) {
            if let Subscript::Range { step, .. } = subscript {
                strides.push(self.keep(stride.clone() * step.clone()));
                is_contiguous &= !is_closed && step.as_int() == Some(1);
            }
            is_closed |= !matches!(subscript, Subscript::Range { is_whole: true, .. });
        }
        let object = Object { strides, is_contiguous, ..object.part(first) };
        Ok(Value {
            length: whole.length.clone(),
            shape,
            ..Value::new(whole.ty, Body::Object(object.into()))
        })
    }

    fn substring(&mut self, text: Value, arguments: &[Argument], span: Span) -> Result<Value> {
        let (
            Type::Character,
            [Argument { value: ast::Expr { kind: ExprKind::Range(range), .. }, .. }],
        ) = (text.ty, arguments)
        else {
            return Err(self.error(span, "this is not an array, and this is not a substring"));
        };
        let skipped = range[0].as_ref().map_or(Ok(Expr::i64(1)), |first| self.integer(first))? - 1;
        let last = range[1].as_ref().map_or(Ok(text.text_length()), |last| self.integer(last))?;
        // One character, as in `text(i:i)`, has a length that is known now.
        let is_one = range[0].as_ref().zip(range[1].as_ref()).is_some_and(|(first, last)| {
            !first.any(&mut |part| matches!(part.kind, ExprKind::Apply(..))) && first == last
        });
        let length = if is_one {
            Expr::i64(1)
        } else {
            self.keep((last - skipped.clone()).max(Expr::i64(0)))
        };
        if let (Some(constant), Some(skipped), Some(length)) =
            (text.as_text(), skipped.as_int(), length.as_int())
        {
            let part = if length == 0 {
                Some(&[][..])
            } else {
                usize::try_from(skipped)
                    .ok()
                    .and_then(|start| constant.get(start..start + length as usize))
            };
            return Ok(Value::text(
                part.ok_or_else(|| self.error(span, "this substring is outside its text"))?,
            ));
        }
        let is_inside = !skipped
            .clone()
            .less_than(Expr::i64(0))
            .or(text.text_length().less_than(skipped.clone() + length.clone()));
        let reason = format!("the substring `{}` is out of bounds", self.spelling(span));
        self.check(length.clone().is_zero().or(is_inside), &reason);
        let text = self.in_memory(text)?;
        let first = self.address(&text)?.offset_bytes(skipped).deref_as(hir::Type::U8);
        Ok(Value {
            length: Some(length),
            reads: text.reads.iter().map(|read| read.followed_by(None)).collect(),
            ..text.with(|object| *object = object.part(first))
        })
    }

    /// The array of one part of each element. `select` finds that part of a scalar.
    pub(super) fn across(
        &mut self,
        whole: Value,
        select: impl FnOnce(&mut Self, Value) -> Result<Value>,
    ) -> Result<Value> {
        if whole.rank() == 0 {
            return select(self, whole);
        }
        let mut whole = self.in_memory(whole)?;
        whole.reads = whole.reads_by_element();
        let first = self.element(&whole, &vec![Expr::i64(0); whole.rank()])?;
        let part = select(self, first)?;
        if part.rank() > 0 || part.holder().is_some() {
            return Err(self.error(self.span, "the part of each element of an array must be a scalar, and neither allocatable nor a pointer"));
        }
        let strides = whole.as_object().ok_or_else(|| self.aftermath())?.strides.clone();
        Ok(Value {
            shape: whole.shape,
            ..part.with(|object| (object.strides, object.is_contiguous) = (strides, false))
        })
    }

    pub(super) fn component_of(
        &mut self,
        record: &ast::Expr,
        name: &Ident,
        arguments: Option<&[Argument]>,
        span: Span,
    ) -> Result<Value> {
        let whole = self.expr(record)?;
        self.check_component_access(whole.ty, name)?;
        if let (Type::Derived(derived), Some(arguments)) = (whole.ty, arguments) {
            let is_pointer = |this: &mut Self| {
                this.across(whole.clone(), |this, scalar| this.component(&scalar, name))
                    .is_ok_and(|part| matches!(part.ty, Type::Procedure(_)))
            };
            let is_bound = self.derived[derived].bindings.contains_key(&name.name)
                || self.derived[derived].generics.contains_key(&name.name);
            if is_bound || whole.rank() == 0 && self.gather(is_pointer).0 {
                return self
                    .bound_call(whole, name, arguments, span)?
                    .ok_or_else(|| self.error(span, "this is a subroutine, so it has no value"));
            }
        }
        match (whole.ty, &*name.name) {
            (Type::Character, "len") => {
                return Ok(Value::of(self.default_integer(), whole.text_length()));
            }
            (ty, "kind") if let Some(kind) = ty.kind() => {
                return Ok(Value::of(self.default_integer(), Expr::i64(kind.into())));
            }
            _ if arguments.is_none() && !matches!(whole.body, Body::Object(_)) => {
                let name = name.clone();
                return self.elemental(vec![whole], span, move |this, scalars| {
                    this.component(&scalars[0], &name)
                });
            }
            _ => {}
        }
        self.across(whole, |this, scalar| {
            let mut part = this.component(&scalar, name)?;
            // Pointers in different elements may overlap in any way.
            if part.has(Attributes::POINTER) {
                let named = Step::Named(Handle::Pointer(record.clone().into(), name.name.clone()));
                let own = part.reads.iter_mut().filter(|read| !read.is_subscript);
                own.for_each(|read| read.pattern = Some(vec![named.clone()]));
            }
            arguments.map_or(Ok(part.clone()), |arguments| this.subscripted(part, arguments, span))
        })
    }

    /// A component of a scalar, or a part of a complex number.
    pub(super) fn component(&mut self, whole: &Value, name: &Ident) -> Result<Value> {
        match (whole.ty, &*name.name) {
            (Type::Derived(derived), name)
                if let Some(path) = self.component_path(derived, name) =>
            {
                self.along(whole, &path)
            }
            (Type::Complex(kind), part @ ("re" | "im")) => {
                if let Some(Constant::Complex(real, imaginary)) = whole.as_constant() {
                    return Ok(Value::constant(
                        Type::Real(kind),
                        Constant::Real(if part == "re" { *real } else { *imaginary }),
                    ));
                }
                let select = |object: &mut Object| {
                    *object =
                        object.part(object.first.clone().index(Expr::i64((part == "im").into())))
                };
                Ok(Value { ty: Type::Real(kind), ..self.in_memory(whole.clone())?.with(select) })
            }
            (ty, part) => Err(self.type_error(
                name.span,
                &format!("{{}} has no component named `{part}`"),
                &[ty],
            )),
        }
    }
}
