//! The atomic builtins: GCC's `__atomic_*` and `__sync_*`, and Clang's `__c11_atomic_*`.

use hir::{AtomicOp, BinaryOp, Block, Expr, Ordering, StmtKind};

use super::call::Use;
use crate::check::arithmetic::wrapping;
use crate::lower::Lowering;
use crate::operand::{Lvalue, Value};
use crate::types::{Integer, Type};
use crate::{Result, ast, constants};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Atomic,
    /// As `Atomic`, but values are passed and returned through pointers.
    Indirect,
    /// Takes no ordering.
    Sync,
    /// Adds to pointers in elements, and not in bytes.
    C11,
}

#[derive(Clone, Copy)]
pub enum Action {
    Load,
    Store,
    Exchange,
    /// `None` where an argument says whether it is weak.
    CompareExchange {
        is_weak: Option<bool>,
    },
    CompareAndSwap {
        yields_old: bool,
    },
    Update {
        op: BinaryOp,
        inverts: bool,
        yields_old: bool,
    },
    TestAndSet,
    Clear,
    Fence,
    IsLockFree,
}

fn update(name: &str, before: &str, after: &str) -> Option<Action> {
    let old = name.strip_prefix(before);
    let word = old.or_else(|| name.strip_suffix(after))?;
    let op = match word {
        "add" => BinaryOp::Add,
        "sub" => BinaryOp::Subtract,
        "and" | "nand" => BinaryOp::And,
        "or" => BinaryOp::Or,
        "xor" => BinaryOp::Xor,
        "min" => BinaryOp::Min,
        "max" => BinaryOp::Max,
        _ => return None,
    };
    Some(Action::Update { op, inverts: word == "nand", yields_old: old.is_some() })
}

pub fn named(name: &str) -> Option<(Family, Action)> {
    // A suffix may repeat the size of the object.
    let bare = ["_1", "_2", "_4", "_8", "_16"].iter().find_map(|size| name.strip_suffix(size));
    if let Some(rest) = bare.unwrap_or(name).strip_prefix("__sync_") {
        let action = match rest {
            "bool_compare_and_swap" => Action::CompareAndSwap { yields_old: false },
            "val_compare_and_swap" => Action::CompareAndSwap { yields_old: true },
            "lock_test_and_set" | "swap" => Action::Exchange,
            "lock_release" => Action::Clear,
            "synchronize" => Action::Fence,
            _ => update(rest, "fetch_and_", "_and_fetch")?,
        };
        return Some((Family::Sync, action));
    }
    let (family, rest) = match name.strip_prefix("__c11_atomic_") {
        Some(rest) => (Family::C11, rest),
        None => (Family::Atomic, bare.unwrap_or(name).strip_prefix("__atomic_")?),
    };
    let action = match rest.strip_suffix("_n").unwrap_or(rest) {
        "load" => Action::Load,
        "store" | "init" => Action::Store,
        "exchange" => Action::Exchange,
        "compare_exchange" => Action::CompareExchange { is_weak: None },
        "compare_exchange_strong" => Action::CompareExchange { is_weak: Some(false) },
        "compare_exchange_weak" => Action::CompareExchange { is_weak: Some(true) },
        "test_and_set" => Action::TestAndSet,
        "clear" => Action::Clear,
        "thread_fence" | "signal_fence" => Action::Fence,
        "is_lock_free" | "always_lock_free" => Action::IsLockFree,
        _ => update(rest, "fetch_", "_fetch")?,
    };
    let is_generic =
        matches!(rest, "load" | "store" | "exchange" | "compare_exchange") && bare.is_none();
    Some((if family == Family::Atomic && is_generic { Family::Indirect } else { family }, action))
}

/// The part of an ordering that a load can have.
fn for_load(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Release | Ordering::AcquireRelease => Ordering::Sequential,
        other => other,
    }
}

fn for_store(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Acquire | Ordering::AcquireRelease => Ordering::Sequential,
        other => other,
    }
}

/// The arguments of a use, which are lowered in their order.
struct Reader<'r, 'a, 'e> {
    lowering: &'r mut Lowering<'a>,
    call: Use<'e>,
    rest: std::slice::Iter<'e, ast::Expr>,
    family: Family,
    out: &'r mut Block,
}

impl<'e> Reader<'_, '_, 'e> {
    fn next(&mut self) -> Result<&'e ast::Expr> {
        self.rest.next().ok_or_else(|| self.lowering.wrong_count(self.call))
    }

    /// The object that the next argument points at: of the type `wanted`, or else of its own.
    fn object(&mut self, wanted: Option<&Type>) -> Result<Lvalue> {
        let argument = self.next()?;
        let pointer = self.lowering.value(argument)?;
        let usable = |own: &&Type| {
            wanted.is_some() || self.lowering.unit.is_complete(own) && !own.is_array()
        };
        let Some(own) = pointer.ty.pointee().filter(usable) else {
            return Err(self.lowering.unit.type_error(
                argument.span,
                "expected a pointer to an object, found {}",
                &[&pointer.ty],
            ));
        };
        let ty = wanted.unwrap_or(own).unqualified();
        let address = self.lowering.unit.module.keep(self.out, pointer.expr);
        Ok(Lvalue { place: address.deref_as(ty.lowered()), ty })
    }

    fn value(&mut self, ty: &Type) -> Result<Expr> {
        let value = if self.family == Family::Indirect {
            self.object(Some(ty))?.place.load()
        } else {
            let argument = self.next()?;
            self.lowering.converted(argument, ty)?.expr
        };
        Ok(self.lowering.unit.module.keep(self.out, value))
    }

    /// The next argument if it is a constant. Otherwise it is only evaluated.
    fn constant(&mut self) -> Result<Option<i128>> {
        let argument = self.next()?;
        let value = self.lowering.integer(argument)?.expr;
        let constant = constants::integer(self.lowering.unit, &value);
        self.out.extend(constant.is_none().then(|| value.eval()));
        Ok(constant)
    }

    /// An ordering that is known only at run time is served by the strongest.
    fn ordering(&mut self) -> Result<Ordering> {
        if self.family == Family::Sync || self.call.name.ends_with("init") {
            return Ok(Ordering::Sequential);
        }
        Ok(match self.constant()? {
            Some(0) => Ordering::Relaxed,
            Some(1 | 2) => Ordering::Acquire,
            Some(3) => Ordering::Release,
            Some(4) => Ordering::AcquireRelease,
            _ => Ordering::Sequential,
        })
    }

    /// Reads the ordering and makes the operation, whose result may go through a pointer.
    fn yielding(&mut self, object: Lvalue, operation: AtomicOp) -> Result<Value> {
        let destination =
            (self.family == Family::Indirect).then(|| self.object(Some(&object.ty))).transpose()?;
        let ordering = self.ordering()?;
        let ordering =
            if matches!(operation, AtomicOp::Load) { for_load(ordering) } else { ordering };
        let expr = Expr::atomic(object.place, operation, ordering);
        Ok(match destination {
            Some(destination) => Value::void(vec![destination.place.assign(expr)]),
            None => Value { expr, ty: object.ty },
        })
    }

    fn exchange(&mut self, object: Lvalue, new: Expr) -> Result<Value> {
        let old = self.lowering.unit.module.temporary(new.ty.clone());
        self.yielding(object, AtomicOp::Update { old, new })
    }

    fn store(&mut self, object: Lvalue, value: Expr) -> Result<Value> {
        Ok(Value {
            expr: Expr::atomic(object.place, AtomicOp::Store(value), for_store(self.ordering()?)),
            ty: Type::void(),
        })
    }

    fn update(&mut self, op: BinaryOp, inverts: bool, yields_old: bool) -> Result<Value> {
        let Lvalue { mut place, ty } = self.object(None)?;
        let is_bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        if !(ty.is_real() || ty.is_pointer())
            || ty.as_integer() == Some(Integer::Bool)
            || is_bitwise && ty.as_float().is_some()
        {
            return Err(self.lowering.unit.type_error(
                self.call.span,
                "this operation does not take {}",
                &[&ty],
            ));
        }
        let operand = match ty.pointee() {
            Some(target) => {
                let stride =
                    if self.family == Family::C11 { self.lowering.unit.size_of(target) } else { 1 };
                place.ty = hir::Type::U64;
                self.value(&Type::size())? * stride as i64
            }
            None => self.value(&ty)?,
        };
        let apply = |old: Expr| match op {
            BinaryOp::Add | BinaryOp::Subtract => wrapping(op, old, operand.clone()),
            _ if inverts => !old.binary(op, operand.clone()),
            _ => old.binary(op, operand.clone()),
        };
        let old = self.lowering.unit.module.temporary(place.ty.clone());
        let new = apply(self.lowering.unit.module.load(old));
        let before = Expr::atomic(place, AtomicOp::Update { old, new }, self.ordering()?);
        let result = if yields_old { before } else { apply(before) };
        Ok(Value { expr: result.convert(ty.lowered()), ty })
    }

    fn action(&mut self, action: Action) -> Result<Value> {
        let (boolean, byte) = (Type::from(Integer::Bool), Type::from(Integer::UnsignedChar));
        match action {
            Action::Load => {
                self.object(None).and_then(|object| self.yielding(object, AtomicOp::Load))
            }
            Action::Store | Action::Exchange => {
                let object = self.object(None)?;
                let value = self.value(&object.ty)?;
                if matches!(action, Action::Store) {
                    self.store(object, value)
                } else {
                    self.exchange(object, value)
                }
            }
            Action::CompareExchange { is_weak } => {
                let object = self.object(None)?;
                let (expected, desired) =
                    (self.object(Some(&object.ty))?.place, self.value(&object.ty)?);
                let is_weak = is_weak
                    .map_or_else(|| Ok(self.constant()?.is_some_and(|weak| weak != 0)), Ok)?;
                let (success, failure) = (self.ordering()?, for_load(self.ordering()?));
                Ok(Value {
                    expr: Expr::atomic(
                        object.place,
                        AtomicOp::CompareExchange { expected, desired, failure, is_weak },
                        success,
                    ),
                    ty: boolean,
                })
            }
            Action::CompareAndSwap { yields_old } => {
                let Lvalue { place, ty } = self.object(None)?;
                let (compared, desired) = (self.value(&ty)?, self.value(&ty)?);
                let seen = self.lowering.unit.module.define(self.out, compared);
                let expected = self.lowering.unit.module.place(seen);
                let operation = AtomicOp::CompareExchange {
                    expected: expected.clone(),
                    desired,
                    failure: Ordering::Sequential,
                    is_weak: false,
                };
                let expr = Expr::atomic(place, operation, Ordering::Sequential);
                Ok(if yields_old {
                    Value { expr: expected.load().after(vec![expr.eval()]), ty }
                } else {
                    Value { expr, ty: boolean }
                })
            }
            Action::Update { op, inverts, yields_old } => self.update(op, inverts, yields_old),
            Action::TestAndSet => {
                let flag = self.object(Some(&byte))?;
                Ok(self.exchange(flag, Expr::int(1, byte.lowered()))?.convert(&boolean))
            }
            Action::Clear => {
                let object = self.object((self.family != Family::Sync).then_some(&byte))?;
                let zero = Expr::zero(object.ty.lowered());
                self.store(object, zero)
            }
            Action::Fence => Ok(Value::void(match self.ordering()? {
                Ordering::Relaxed => Vec::new(),
                ordering => vec![StmtKind::Fence(ordering).into()],
            })),
            Action::IsLockFree => {
                let size = self.constant()?;
                self.rest.next().map(|address| self.lowering.unevaluated(address)).transpose()?;
                Ok(Value::integer(matches!(size, Some(1 | 2 | 4 | 8)), boolean))
            }
        }
    }
}

impl Lowering<'_> {
    pub(super) fn atomic_builtin(
        &mut self,
        (family, action): (Family, Action),
        call: Use,
        out: &mut Block,
    ) -> Result<Value> {
        let mut reader = Reader { lowering: self, call, rest: call.arguments.iter(), family, out };
        let value = reader.action(action)?;
        // The `__sync` builtins take a list of variables too, which means nothing.
        if reader.rest.len() > 0 && family != Family::Sync {
            return Err(self.wrong_count(call));
        }
        Ok(value)
    }
}
