//! Branches, calls, barriers, and what a warp's lanes do together.

use super::Result;
use super::names::Name;
use super::step::Step;
use super::syntax::{Expr, Type};
use crate::assemble::Label;
use crate::code::{Barrier, Exchange, Op, Operand, Register, Special};

const NOTHING: Operand = Operand::Constant(0);

pub fn translate(step: &mut Step<'_, '_, '_>) -> Result {
    if matches!(step.name, "bra" | "brx" | "call" | "ret") {
        step.has("uni");
    }
    let name = step.name;
    match name {
        "bra" => {
            let label = label(step, step.operand(0)?)?;
            step.code().jump(label);
        }
        "brx" if step.has("idx") => return indexed_branch(step),
        "call" => return call(step),
        // After a call or a trap, `exit` only marks what cannot be reached.
        "exit" if !step.context.is_kernel || matches!(step.context.previous, "call" | "trap") => {
            step.code().emit(Op::Exit, &[], &[])
        }
        "ret" | "exit" => step.context.code.leave(&step.context.results),
        "trap" => step.code().emit(Op::Trap, &[], &[]),
        "nanosleep" if step.has("u32") => step.code().emit(Op::Sleep, &[], &[]),
        "activemask" if step.has("b32") => {
            let result = step.result()?;
            step.code().emit(Op::Read(Special::ActiveLanes), &[result], &[]);
        }
        "bar" if step.has("warp") && step.has("sync") => {
            let mask = step.source(0, Type::WORD)?;
            step.code().emit(Op::Exchange(Exchange::Synchronize), &[], &[mask, NOTHING]);
        }
        "bar" | "barrier" => return barrier(step),
        "shfl" if step.has("sync") && step.has("b32") => return shuffle(step),
        "match" | "redux" if step.has("sync") => return fold_lanes(step),
        "vote" if step.has("sync") => return vote(step),
        _ => return step.unknown(),
    }
    Ok(())
}

fn label(step: &Step<'_, '_, '_>, expr: &Expr<'_>) -> Result<Label> {
    match expr {
        Expr::Name(text) if let Name::Label(label) = step.context.names.find(text)? => Ok(label),
        _ => Err("its target is not a label".into()),
    }
}

fn indexed_branch(step: &mut Step<'_, '_, '_>) -> Result {
    let targets = match step.operand(1)? {
        Expr::Name(text) if let Name::Targets(targets) = step.context.names.find(text)? => targets,
        _ => return Err("it has no list of targets".into()),
    };
    let index = step.word(0)?;
    for (target, number) in targets.iter().zip(0..) {
        let label = label(step, target)?;
        step.code().jump_if_equal(index, number, label);
    }
    step.code().refuse("branched by an index beyond the table");
    Ok(())
}

/// The registers that hold a call's parameter.
fn words(step: &Step<'_, '_, '_>, expr: &Expr<'_>) -> Option<std::ops::Range<Register>> {
    match expr {
        Expr::Name(text)
            if let Ok(Name::Words { first, count }) = step.context.names.find(text) =>
        {
            Some(first..first + count)
        }
        _ => None,
    }
}

fn call(step: &mut Step<'_, '_, '_>) -> Result {
    let list = |index| {
        if let Some(Expr::List(items)) = step.operands.get(index) { Some(&items[..]) } else { None }
    };
    let callee = usize::from(list(0).is_some());
    let (returned, given) = (list(0).unwrap_or_default(), list(callee + 1).unwrap_or_default());
    let (mut results, mut operands) = (Vec::new(), vec![step.source(callee, Type::ADDRESS)?]);
    for expr in returned {
        match words(step, expr) {
            Some(registers) => results.extend(registers),
            None => results.push(step.register(expr)?),
        }
    }
    for expr in given {
        match words(step, expr) {
            Some(registers) => operands.extend(registers.map(Operand::Register)),
            None => operands.push(step.value(expr, Type::ADDRESS)?),
        }
    }
    step.code().emit(Op::Call, &results, &operands);
    Ok(())
}

fn barrier(step: &mut Step<'_, '_, '_>) -> Result {
    step.has("cta");
    let op = Op::Barrier(Barrier {
        is_aligned: step.has("aligned") || step.name == "bar",
        orders_memory: true,
    });
    if step.has("sync") {
        let operands =
            [step.word(0)?, if step.operands.len() > 1 { step.word(1)? } else { NOTHING }];
        step.code().emit(op, &[], &operands);
        return Ok(());
    }
    let rule: fn([u64; 2]) -> u64 = match (step.has("red"), step.choice("popc and or"), step.ty()) {
        (true, Some("popc"), Ok(_)) => |[ayes, _]| ayes,
        (true, Some("and"), Ok(_)) => |[ayes, all]| (ayes == all).into(),
        (true, Some("or"), Ok(_)) => |[ayes, _]| (ayes > 0).into(),
        _ => return step.unknown(),
    };
    let last = step.operands.len().max(3) - 1;
    let operands = [
        step.word(1)?,
        if last > 2 { step.word(2)? } else { NOTHING },
        step.source(last, Type::PREDICATE)?,
    ];
    let (result, counts) = (step.result()?, [step.code().register(), step.code().register()]);
    step.code().emit(op, &counts, &operands);
    step.code().compute(result, counts.map(Operand::Register), rule);
    Ok(())
}

fn shuffle(step: &mut Step<'_, '_, '_>) -> Result {
    let Some(mode) = step.choice("up down bfly idx") else { return step.unknown() };
    let mode = mode.as_bytes()[0];
    // The lane to read, if it is in range. `limits` packs a segment's mask over a clamp.
    let source_lane = move |[lane, amount, limits]: [u64; 3]| {
        let (lane, amount, segment) = (lane as i64, amount as i64 & 31, limits as i64 >> 8 & 31);
        let bound = lane & segment | limits as i64 & 31 & !segment;
        let source = match mode {
            b'u' => return (lane - amount >= bound).then_some((lane - amount) as u64),
            b'd' => lane + amount,
            b'b' => lane ^ amount,
            _ => lane & segment | amount & !segment,
        };
        (source <= bound).then_some(source as u64)
    };
    let [value, amount, limits, mask] = step.sources(Type::WORD)?;
    let choice = [step.code().read(Special::Lane), amount, limits];
    let source = step.code().derive(choice, move |choice| source_lane(choice).unwrap_or(choice[0]));
    let results = step.operand(0)?.items();
    if let Some(is_valid) = results.get(1) {
        let is_valid = step.register(is_valid)?;
        step.code().compute(is_valid, choice, move |choice| source_lane(choice).is_some().into());
    }
    let result = step.register(&results[0])?;
    step.code().emit(Op::Exchange(Exchange::Shuffle), &[result], &[mask, value, source]);
    Ok(())
}

fn vote(step: &mut Step<'_, '_, '_>) -> Result {
    let rule: fn([u64; 2]) -> u64 = match (step.choice("ballot all any uni"), step.ty()?) {
        (Some("ballot"), _) => |[ayes, _]| ayes,
        (Some("all"), _) => |[ayes, all]| (ayes == all).into(),
        (Some("any"), _) => |[ayes, _]| (ayes != 0).into(),
        (Some(_), _) => |[ayes, all]| (ayes == 0 || ayes == all).into(),
        (None, _) => return step.unknown(),
    };
    let (result, [vote, mask]) = (step.result()?, step.sources(Type::WORD)?);
    let ballots = [vote, Operand::Constant(1)]
        .map(|vote| step.code().produce(Op::Exchange(Exchange::Ballot), &[mask, vote]));
    step.code().compute(result, ballots, rule);
    Ok(())
}

/// `match.any` and `redux`, in which each lane reads every other of its mask.
fn fold_lanes(step: &mut Step<'_, '_, '_>) -> Result {
    /// From the total so far, a lane, its value, and the folding lane's own.
    type Rule = fn(Type, [u64; 4]) -> u64;
    let (operation, ty) = (step.choice("any add min max and or xor"), step.ty()?);
    let (start, rule): (u64, Rule) = match operation.filter(|_| ty.real.is_none()) {
        Some("any") => (0, |ty, [all, lane, theirs, own]| {
            all | u64::from(ty.extend(theirs) == ty.extend(own)) << lane
        }),
        Some("add") => (0, |_, [total, _, theirs, _]| total.wrapping_add(theirs)),
        Some("min") => (ty.saturate(i128::MAX), |ty, [total, _, theirs, _]| {
            ty.number(total).min(ty.number(theirs)) as u64
        }),
        Some("max") => (ty.saturate(i128::MIN), |ty, [total, _, theirs, _]| {
            ty.number(total).max(ty.number(theirs)) as u64
        }),
        Some("and") => (u64::MAX, |_, [total, _, theirs, _]| total & theirs),
        Some("or") => (0, |_, [total, _, theirs, _]| total | theirs),
        Some(_) => (0, |_, [total, _, theirs, _]| total ^ theirs),
        None => return step.unknown(),
    };
    let (result, [own, mask]) = (step.result()?, step.sources(ty)?);
    let code = step.code();
    let members = code.produce(Op::Exchange(Exchange::Ballot), &[mask, Operand::Constant(1)]);
    let total = (0..32).fold(Operand::Constant(start), |total, lane| {
        let theirs =
            code.produce(Op::Exchange(Exchange::Shuffle), &[mask, own, Operand::Constant(lane)]);
        code.derive([members, total, theirs, own], move |[members, total, theirs, own]| {
            if members >> lane & 1 == 1 { rule(ty, [total, lane, theirs, own]) } else { total }
        })
    });
    code.copy(result, total);
    Ok(())
}
