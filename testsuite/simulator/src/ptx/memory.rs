//! Loads, stores, atomics, fences and the stack.

use super::Result;
use super::names::Name;
use super::step::Step;
use super::syntax::{Expr, Type};
use crate::code::{Access, Change, Op, Operand, Register, Scope, Space, Special, Strength, window};
use crate::lanes::low_bits;
use crate::real::Real;

/// The order that an access or a fence asks for.
#[derive(Clone, Copy)]
struct Order {
    scope: Scope,
    releases: bool,
    acquires: bool,
}

impl Order {
    fn of(step: &mut Step<'_, '_, '_>) -> Option<Order> {
        let semantics = step.choice("relaxed acquire release acq_rel sc");
        let scope = step.choice("cta cluster gpu gl sys");
        let is_both = matches!(semantics, Some("acq_rel" | "sc"))
            || semantics.is_none() && matches!(step.name, "fence" | "membar");
        semantics.or(scope).map(|_| Order {
            scope: if matches!(scope, Some("cta" | "cluster")) {
                Scope::Block
            } else {
                Scope::Device
            },
            releases: is_both || semantics == Some("release"),
            acquires: is_both || semantics == Some("acquire"),
        })
    }
}

/// Emits an access between the fences that its order stands for.
fn emit_ordered(
    step: &mut Step<'_, '_, '_>,
    order: Option<Order>,
    op: Op,
    results: &[Register],
    operands: &[Operand],
) {
    if let Some(Order { scope, releases: true, .. }) = order {
        step.code().emit(Op::Fence { scope, releases: true, acquires: false }, &[], &[]);
    }
    step.code().emit(op, results, operands);
    if let Some(Order { scope, acquires: true, .. }) = order {
        step.code().emit(Op::Fence { scope, releases: false, acquires: true }, &[], &[]);
    }
}

pub fn translate(step: &mut Step<'_, '_, '_>) -> Result {
    let order = Order::of(step);
    if matches!(step.name, "fence" | "membar") {
        let Some(Order { scope, releases, acquires }) = order else { return step.unknown() };
        step.code().emit(Op::Fence { scope, releases, acquires }, &[], &[]);
        return Ok(());
    }
    let space = step.space().unwrap_or(Space::Generic);
    let is_constant = step.choice("nc").is_some();
    // Hints for the caches change no result.
    while step
        .choice("ca cg cs lu cv wb wt L1 L2")
        .or_else(|| {
            step.take(|word| (word.starts_with("L1::") || word.starts_with("L2::")).then_some(word))
        })
        .is_some()
    {}
    if step.name == "prefetch" {
        return Ok(());
    }
    let ty = step.ty()?;
    match step.name {
        "ld" | "ldu" | "st" => transfer(step, ty, (space, is_constant), order),
        "atom" | "red" => update(step, ty, space, order),
        "alloca" => {
            let alignment = match step.operands.get(2) {
                Some(&Expr::Integer(alignment)) if alignment.is_power_of_two() => alignment,
                _ => 8,
            };
            let (result, bytes) = (step.result()?, step.source(1, ty)?);
            let address = step.code().reserve_dynamically(bytes, alignment);
            step.code().copy(result, address);
            Ok(())
        }
        "stacksave" => {
            let result = step.result()?;
            step.code().emit(Op::Read(Special::StackTop), &[result], &[]);
            Ok(())
        }
        _ => {
            let top = step.source(0, ty)?;
            step.code().emit(Op::SetStackTop, &[], &[top]);
            Ok(())
        }
    }
}

/// The base and the offset in `[base+offset]`.
fn split<'a>(address: &'a Expr<'a>) -> Result<(&'a Expr<'a>, u64)> {
    match address {
        Expr::Address(inner) if let Expr::Sum(base, offset) = &**inner => Ok((base, *offset)),
        Expr::Address(inner) => Ok((inner, 0)),
        _ => Err("an address is not in brackets".into()),
    }
}

fn name_of<'a>(step: &Step<'_, '_, 'a>, expr: &Expr<'_>) -> Option<Name<'a>> {
    if let Expr::Name(text) = expr { step.context.names.find(text).ok() } else { None }
}

/// A variable that a generic access names is reached in its own space.
fn base_in(step: &mut Step<'_, '_, '_>, base: &Expr<'_>, space: Space) -> Result<Operand> {
    let value = step.value(base, Type::ADDRESS)?;
    let window = match name_of(step, base) {
        Some(Name::Register { bits: 32, .. }) => {
            return Ok(step.code().derive([value], |[address]| Type::WORD.extend(address)));
        }
        Some(Name::Address(own, _))
            if own == space || own == Space::Global && space == Space::Generic =>
        {
            return Ok(value);
        }
        Some(Name::Local(_)) if space == Space::Local => return Ok(value),
        Some(Name::Address(Space::Shared, _)) if space == Space::Generic => {
            Operand::Constant(window::SHARED)
        }
        Some(Name::Local(_)) if space == Space::Generic => step.code().read(Special::LocalWindow),
        Some(Name::Address(..) | Name::Local(_)) => {
            return Err("its variable is in another state space".into());
        }
        _ => return Ok(value),
    };
    Ok(step.code().derive([value, window], |[address, window]| address + window))
}

fn transfer(
    step: &mut Step<'_, '_, '_>,
    ty: Type,
    (space, is_constant): (Space, bool),
    order: Option<Order>,
) -> Result {
    let is_store = step.name == "st";
    let (data, address) =
        (step.operand(is_store.into())?.items(), step.operand((!is_store).into())?);
    let elements = step.take(|word| word.strip_prefix('v')?.parse().ok()).unwrap_or(1);
    if data.len() != elements {
        return Err("its list of registers has the wrong length".into());
    }
    let strength = match step.choice("weak volatile") {
        _ if let Some(order) = order => Strength::Atomic(order.scope),
        Some("volatile") => Strength::Volatile,
        _ => Strength::Plain,
    };
    let (base, offset) = split(address)?;
    if let Some(Name::Words { first, count }) = name_of(step, base) {
        return data.iter().zip(0..).try_for_each(|(expr, index)| {
            let offset = offset.wrapping_add(index * ty.bytes());
            if offset / 8 >= count.into() || !offset.is_multiple_of(ty.bytes()) {
                return Err("it is outside its parameter, or misaligned".into());
            }
            move_parameter(step, ty, expr, first + offset as u32 / 8, offset as u32 % 8 * 8)
        });
    }
    let access = Access {
        space,
        offset,
        bytes: ty.bytes(),
        alignment: ty.bytes() * elements as u64,
        strength,
        is_constant,
    };
    let base = base_in(step, base, space)?;
    if is_store {
        let values = data.iter().map(|expr| step.value(expr, ty));
        let operands = [Ok(base)].into_iter().chain(values).collect::<Result<Vec<_>>>()?;
        emit_ordered(step, order, Op::Store(access), &[], &operands);
    } else {
        let results = data.iter().map(|expr| step.register(expr)).collect::<Result<Vec<_>>>()?;
        emit_ordered(step, order, Op::Load(access), &results, &[base]);
        for result in results.into_iter().filter(|_| ty.is_signed) {
            step.code()
                .compute(result, [Operand::Register(result)], move |[value]| ty.extend(value));
        }
    }
    Ok(())
}

/// Loads or stores a part of a call's parameter, which is a field of a register.
fn move_parameter(
    step: &mut Step<'_, '_, '_>,
    ty: Type,
    expr: &Expr<'_>,
    word: Register,
    shift: u32,
) -> Result {
    if step.name != "st" {
        let result = step.register(expr)?;
        step.code()
            .compute(result, [Operand::Register(word)], move |[word]| ty.extend(word >> shift));
        return Ok(());
    }
    let (value, field) = (step.value(expr, ty)?, low_bits(ty.bits) << shift);
    let rest = if ty.bits == 64 { Operand::Constant(0) } else { Operand::Register(word) };
    step.code()
        .compute(word, [rest, value], move |[rest, value]| rest & !field | value << shift & field);
    Ok(())
}

fn update(step: &mut Step<'_, '_, '_>, ty: Type, space: Space, order: Option<Order>) -> Result {
    let operation = step.choice("add and or xor cas exch inc dec min max");
    step.has("noftz");
    let change: Change = match (operation, ty.real) {
        // In global memory this one flushes subnormal numbers.
        (Some("add"), Some(real @ Real::Single)) if space != Space::Shared => {
            Box::new(move |old, a, _| {
                real.flush(real.write(real.read(real.flush(old)) + real.read(real.flush(a))))
            })
        }
        (Some("add"), Some(real)) => {
            Box::new(move |old, a, _| real.write(real.read(old) + real.read(a)))
        }
        (Some("add"), None) => Box::new(|old, a, _| old.wrapping_add(a)),
        (Some("and"), None) => Box::new(|old, a, _| old & a),
        (Some("or"), None) => Box::new(|old, a, _| old | a),
        (Some("xor"), None) => Box::new(|old, a, _| old ^ a),
        (Some("exch"), None) => Box::new(|_, a, _| a),
        (Some("cas"), None) => Box::new(move |old, a, b| if old == ty.extend(a) { b } else { old }),
        (Some("inc"), None) => {
            Box::new(move |old, a, _| if old >= ty.extend(a) { 0 } else { old + 1 })
        }
        (Some("dec"), None) => {
            Box::new(move |old, a, _| if old == 0 || old > ty.extend(a) { a } else { old - 1 })
        }
        (Some("min"), None) => Box::new(move |old, a, _| ty.number(old).min(ty.number(a)) as u64),
        (Some("max"), None) => Box::new(move |old, a, _| ty.number(old).max(ty.number(a)) as u64),
        _ => return step.unknown(),
    };
    let (result, place) =
        if step.name == "atom" { (step.result()?, 1) } else { (step.code().register(), 0) };
    let (base, offset) = split(step.operand(place)?)?;
    let second =
        if operation == Some("cas") { step.source(place + 2, ty)? } else { Operand::Constant(0) };
    let operands = [base_in(step, base, space)?, step.source(place + 1, ty)?, second];
    let access = Access {
        offset,
        strength: Strength::Atomic(order.map_or(Scope::Device, |order| order.scope)),
        ..Access::aligned(space, ty.bytes())
    };
    emit_ordered(step, order, Op::Update(access, change), &[result], &operands);
    Ok(())
}
