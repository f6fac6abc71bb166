//! Calls of the routines that `library` lists.

use directives::{Direction, Flag, Leaf, MapModifiers, Role, Setting};
use hir::{ClauseKind, Expr, Item, Map, rt};
use source::Span;

use super::allocation::data_directive;
use super::library::{Routine, routine};
use crate::Result;
use crate::lower::emit::has_data;
use crate::lower::{Actual, Lowering, Type, Value};

/// A dummy argument's name and kind, and what it is given.
type Slot = (&'static str, &'static str, Option<Actual>);

impl Lowering {
    pub fn routine_function(
        &mut self,
        name: &str,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<Value> {
        let routine = routine(name).ok_or_else(|| self.aftermath())?;
        let result = self.call_routine(routine, actuals, span)?;
        result.ok_or_else(|| self.error(span, "this is a subroutine, so it has no value"))
    }

    pub fn routine_subroutine(
        &mut self,
        name: &str,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<()> {
        let routine = routine(name).ok_or_else(|| self.aftermath())?;
        match self.call_routine(routine, actuals, span)? {
            Some(_) => {
                Err(self.error(span, "this is a function, so it cannot be called with `call`"))
            }
            None => Ok(()),
        }
    }

    fn routine_slots(
        &mut self,
        routine: Routine,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<Vec<Slot>> {
        let dummy = |dummy: &'static str| {
            let (name, kind) = dummy.split_once(':').unwrap_or((dummy, "int"));
            (name, kind, None)
        };
        let mut slots: Vec<Slot> = routine.dummies.split_whitespace().map(dummy).collect();
        let omits_bytes = actuals.len() < slots.len();
        for actual in actuals {
            let slot =
                slots.iter_mut().filter(|(.., given)| given.is_none()).find(|(name, kind, _)| {
                    actual
                        .keyword
                        .as_ref()
                        .map_or(*kind != "bytes" || !omits_bytes, |it| **it == **name)
                });
            let Some((.., given)) = slot else {
                let message = format!("`{}` has no room for this argument", routine.function.name);
                return Err(self.error(actual.span, message));
            };
            *given = Some(actual);
        }
        let is_missing =
            |(_, kind, given): &&Slot| given.is_none() && *kind != "bytes" && !kind.ends_with('?');
        match slots.iter().find(is_missing) {
            Some((name, ..)) => Err(self.error(span, format!("the argument `{name}` is missing"))),
            None => Ok(slots),
        }
    }

    fn call_routine(
        &mut self,
        routine: Routine,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<Option<Value>> {
        let slots = self.routine_slots(routine, actuals, span)?;
        let (mut arguments, mut lengths, mut answer) = (Vec::new(), Vec::new(), None);
        for (position, (name, kind, given)) in slots.iter().enumerate() {
            let kind = kind.trim_end_matches('?');
            match (given, kind) {
                (None, "bytes") => {
                    let data = &slots[position - 1].2.as_ref().ok_or_else(|| self.aftermath())?;
                    arguments.push(self.data_bytes(data)?);
                }
                (None, _) => arguments.push(Expr::null()),
                (Some(actual), _) => {
                    let passed = self.routine_argument(name, kind, actual)?;
                    lengths.extend((kind == "text").then(|| actual.value.text_length()));
                    match kind {
                        "answer" => answer = Some(&actual.value),
                        _ => arguments.push(passed),
                    }
                }
            }
        }
        if let Some((_, "pointer", Some(pointer))) = slots.first() {
            return self
                .attachment(routine.function.name, pointer, arguments.get(1))
                .map(|()| None);
        }
        let mut has_elements = Expr::bool(true);
        if let [(.., Some(data)), (_, "bytes", None), ..] = &slots[..] {
            if routine.result == "flag" {
                has_elements = self.has_scattered_elements(&data.value)?;
            } else {
                let queue = arguments.get_mut(2).map(|it| {
                    *it = self.keep(it.clone());
                    &*it
                });
                let has_gaps = self.has_gaps(&data.value);
                self.when(has_gaps, |this| {
                    this.move_scattered(routine.function.name, data, queue)
                })?;
            }
        }
        // An array with no elements is present everywhere.
        let is_empty = match (&slots[..], &arguments[..]) {
            ([_, (_, "bytes", None)], [data, bytes]) => {
                bytes.clone().is_zero().and(!data.clone().is_zero())
            }
            _ => Expr::bool(false),
        };
        let mut call = self.module.call_prototype(routine.function, [arguments, lengths].concat());
        if let hir::ExprKind::Call(call) = &mut call.kind {
            call.span = span;
        }
        if routine.result.is_empty() && answer.is_none() {
            self.emit(call.eval());
            return Ok(None);
        }
        let result = self.keep(call);
        Ok(Some(match routine.result {
            "" => {
                let answer = answer.ok_or_else(|| self.aftermath())?;
                return self.receive_text(answer, result).map(|()| None);
            }
            "flag" => {
                Value::of(self.default_logical(), has_elements.and(is_empty.or(!result.is_zero())))
            }
            "size" => Value::of(Type::Integer(8), result),
            "real" => Value::of(Type::Real(8), result),
            // C counts from 0, and both languages say -1 for none.
            "position" => {
                let found =
                    result.clone().less_than(Expr::i32(0)).select(result.clone(), result + 1);
                Value::of(self.default_integer(), found)
            }
            "ptr" => {
                let ty = self.standard_type("iso_c_binding", "c_ptr", span)?;
                let pointer = self.temporary(ty, None, Vec::new());
                let slot = self.address(&pointer)?.deref_as(result.ty.clone());
                self.emit(slot.assign(result));
                pointer
            }
            _ => Value::of(self.default_integer(), result),
        }))
    }

    fn routine_argument(&mut self, name: &str, kind: &str, actual: &Actual) -> Result<Expr> {
        let Actual { value, span, .. } = actual;
        let is_scalar = value.rank() == 0;
        let (is_right, wanted) = match kind {
            "flag" => (is_scalar && value.ty.is_logical(), "a scalar logical"),
            "ptr" => (self.is_c_pointer(value), "a `c_ptr`"),
            "int*" => (value.ty == Type::Integer(4), "an integer of the kind 4"),
            "size*" => (value.ty == Type::Integer(8), "an integer of the kind 8"),
            "any*" => (true, ""),
            "data" => (value.as_object().is_some(), "a variable"),
            "text" => (is_scalar && value.ty == Type::Character, "scalar text"),
            "answer" => (value.is_variable() && value.ty == Type::Character, "a variable of text"),
            "pointer" => (value.holder().is_some(), "a pointer or an allocatable"),
            _ => (is_scalar && value.ty.is_integer(), "a scalar integer"),
        };
        if !is_right {
            return Err(self.error(*span, format!("the argument `{name}` must be {wanted}")));
        }
        match kind {
            "int" => Ok(self.scalar(value).convert(hir::Type::I32)),
            "flag" => Ok(self.truth(value).convert(hir::Type::I32)),
            "size" | "bytes" => Ok(self.index(value)),
            "ptr" => Ok(self.address(value)?.deref_as(hir::Type::byte_pointer()).load()),
            "data" | "pointer" => self.address(value),
            _ => self.contiguous(value.clone(), true).and_then(|value| self.address(&value)),
        }
    }

    fn has_gaps(&self, value: &Value) -> Expr {
        match !self.is_packed(value) {
            never if never.as_int() == Some(0) => never,
            has_gaps => value.holder().map_or(Expr::bool(true), has_data).and(has_gaps),
        }
    }

    /// The size of all of some data. With gaps it is 0, which leaves the C function nothing to do.
    fn data_bytes(&mut self, Actual { value, span, .. }: &Actual) -> Result<Expr> {
        if value.shape.last().and_then(Expr::as_int) == Some(-1) {
            return Err(self.error(*span, "an array of assumed size needs an upper bound here"));
        }
        let exists = value.holder().map_or(Expr::bool(true), has_data);
        let is_block = exists.and(self.is_packed(value));
        Ok(is_block.select(value.size() * self.element_bytes(value), Expr::i64(0)))
    }

    /// A `Bool`, which is false if the data has gaps and the device lacks one of its elements.
    fn has_scattered_elements(&mut self, value: &Value) -> Result<Expr> {
        let has_all = self.define(Expr::bool(true));
        self.when(self.has_gaps(value), |this| {
            this.each(&value.shape, |this, indices| {
                let element = this.element(value, indices)?;
                let arguments = [this.address(&element)?, this.element_bytes(value)];
                let found = this.module.call_runtime(rt::acc_is_present, arguments);
                this.emit(has_all.clone().assign(has_all.clone().load().and(!found.is_zero())));
                Ok(())
            })
        })?;
        Ok(has_all.load())
    }

    /// On data with gaps, `acc_copyin` and its kin are their directives, which move only elements.
    fn move_scattered(&mut self, routine: &str, data: &Actual, queue: Option<&Expr>) -> Result<()> {
        const ACTIONS: [(&str, Leaf, Direction); 6] = [
            ("copyin", Leaf::EnterData, Direction::To),
            ("create", Leaf::EnterData, Direction::Neither),
            ("copyout", Leaf::ExitData, Direction::From),
            ("delete", Leaf::ExitData, Direction::Neither),
            ("update_device", Leaf::Update, Direction::To),
            ("update_self", Leaf::Update, Direction::From),
        ];
        let action = ACTIONS.into_iter().find(|(word, ..)| routine.contains(word));
        let (_, leaf, direction) = action.ok_or_else(|| self.aftermath())?;
        let (place, span) = (self.descriptor(&data.value)?, data.span);
        let item = Item { place, sections: Vec::new(), text: self.written(data), span, id: None };
        let modifiers = MapModifiers { present: leaf == Leaf::Update, ..MapModifiers::default() };
        let map = Map { item, direction, modifiers, mapper: None, iterators: Vec::new() };
        self.emit_as_directive(routine, leaf, ClauseKind::Map(map), queue, span);
        Ok(())
    }

    /// Assigns a C string, or blanks for a null pointer.
    fn receive_text(&mut self, target: &Value, string: Expr) -> Result<()> {
        let length = self.module.call_runtime(rt::strlen, [string.clone()]);
        let length = self
            .keep(string.clone().is_zero().select(Expr::i64(0), length.convert(hir::Type::I64)));
        self.store_text(target, &Value::text_at(string, length))
    }

    /// `acc_attach` and its kin are their directives, which bring a descriptor's bounds along.
    fn attachment(&mut self, routine: &str, pointer: &Actual, queue: Option<&Expr>) -> Result<()> {
        let text = self.written(pointer);
        let item = self.item(&pointer.value, Vec::new(), text, pointer.span)?;
        let (leaf, role) = match routine.contains("detach") {
            true => (Leaf::ExitData, Role::Detach),
            false => (Leaf::EnterData, Role::Attach),
        };
        self.emit_as_directive(routine, leaf, ClauseKind::Listed(role, item), queue, pointer.span);
        Ok(())
    }

    fn written(&self, actual: &Actual) -> String {
        String::from_utf8_lossy(self.sources.text(actual.span)).into_owned()
    }

    fn emit_as_directive(
        &mut self,
        routine: &str,
        leaf: Leaf,
        clause: ClauseKind,
        queue: Option<&Expr>,
        span: Span,
    ) {
        let mut kinds = vec![clause];
        kinds.extend(routine.contains("finalize").then_some(ClauseKind::Flag(Flag::Finalize)));
        kinds.extend(
            queue.map(|it| ClauseKind::Value(Setting::Async, it.clone().convert(hir::Type::I64))),
        );
        let directive = data_directive(&mut self.module, leaf, kinds.into_iter(), span);
        self.emit(directive);
    }
}
