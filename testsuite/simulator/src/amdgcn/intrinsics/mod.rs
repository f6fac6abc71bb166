//! LLVM's intrinsic functions, and AMD's among them. A name comes without `llvm.`.

mod numeric;

use super::Result;
use super::memory::space_of;
use super::scalars::{Element, derive, elementwise};
use super::shape::{Part, Scalar};
use crate::assemble::Assembler;
use crate::code::{Barrier, Exchange, Op, Operand, Space, Special, window};
use crate::lanes::{first, low_bits};

/// Where a launch's buffer has the hidden arguments: at a place of the machine's own, so that a
/// function need not know its kernel to find them.
pub const HIDDEN_ARGUMENTS: usize = 1 << 16;
/// The same for the packet that describes the launch to the GPU.
pub const DISPATCH_PACKET: usize = HIDDEN_ARGUMENTS - 64;

/// Without the types that end an overloaded one, as in `memcpy.p0.p1.i64`.
fn stem(name: &str) -> &str {
    let is_type = |word: &str| {
        word.starts_with(['i', 'f', 'p', 'v'])
            && word[1..].starts_with(|next: char| next.is_ascii_digit())
    };
    match name.rsplit_once('.') {
        Some((before, last)) if is_type(last) => stem(before),
        _ => name,
    }
}

/// The only assembly that the machine knows waits for memory, which it always does.
pub fn assembly(text: &str, parts: &[Part]) -> Result<Vec<Scalar>> {
    let is_idle =
        text.split('"').nth(1).is_some_and(|code| code.is_empty() || code.starts_with("s_waitcnt"));
    if is_idle && parts.is_empty() { Ok(Vec::new()) } else { Err("it is inline assembly".into()) }
}

pub fn call(
    code: &mut Assembler,
    name: &str,
    parts: &[Part],
    operands: &[Vec<Scalar>],
) -> Result<Vec<Scalar>> {
    let name = stem(name);
    let word = |index: usize| operands[index][0].low;
    let op = match name {
        "assume"
        | "lifetime.start"
        | "lifetime.end"
        | "experimental.noalias.scope.decl"
        | "sideeffect"
        | "prefetch"
        | "amdgcn.wave.barrier"
        | "amdgcn.s.waitcnt" => return Ok(Vec::new()),
        "trap" => Op::Trap,
        "amdgcn.s.sleep" => Op::Sleep,
        "stackrestore" => Op::SetStackTop,
        "memcpy" | "memcpy.inline" | "memmove" => {
            Op::Copy { to: space_of(&operands[0][0]), from: space_of(&operands[1][0]) }
        }
        "memset" | "memset.inline" => Op::Fill(space_of(&operands[0][0])),
        "amdgcn.s.barrier" => {
            code.emit(
                Op::Barrier(Barrier { is_aligned: true, orders_memory: false }),
                &[],
                &[Operand::Constant(0); 2],
            );
            return Ok(Vec::new());
        }
        _ => {
            return match (parts, of_the_machine(code, name, word)) {
                ([part], Some(value)) => Ok(vec![part.held_in(value)]),
                _ => computed(code, name, parts, operands),
            };
        }
    };
    code.emit(op, &[], &Vec::from_iter(operands.iter().flatten().map(|scalar| scalar.low)));
    Ok(Vec::new())
}

/// What tells a lane where it is, or reads other lanes.
fn of_the_machine(
    code: &mut Assembler,
    name: &str,
    word: impl Fn(usize) -> Operand,
) -> Option<Operand> {
    let axis =
        |prefix| ["x", "y", "z"].iter().position(|&axis| name.strip_prefix(prefix) == Some(axis));
    if let Some(special) = axis("amdgcn.workitem.id.")
        .map(Special::Thread)
        .or(axis("amdgcn.workgroup.id.").map(Special::Block))
    {
        return Some(code.read(special));
    }
    let exchange = |code: &mut Assembler, kind, value, source| {
        let active = code.read(Special::ActiveLanes);
        code.produce(Op::Exchange(kind), &[active, value, source])
    };
    Some(match name {
        "amdgcn.implicitarg.ptr" => Operand::Constant(window::PARAMETER + HIDDEN_ARGUMENTS as u64),
        "amdgcn.dispatch.ptr" => Operand::Constant(window::PARAMETER + DISPATCH_PACKET as u64),
        "amdgcn.kernarg.segment.ptr" => Operand::Constant(window::PARAMETER),
        "amdgcn.wavefrontsize" => Operand::Constant(64),
        "stacksave" => code.read(Special::StackTop),
        // It counts at 100 MHz.
        "readsteadycounter" | "amdgcn.s.memrealtime" => {
            let now = code.read(Special::Nanoseconds);
            code.derive([now], |[now]| now / 10)
        }
        "amdgcn.is.shared" | "amdgcn.is.private" => {
            let space = if name == "amdgcn.is.shared" { Space::Shared } else { Space::Local };
            code.derive([word(0)], move |[address]| (window::space_of(address).0 == space).into())
        }
        "amdgcn.mbcnt.lo" | "amdgcn.mbcnt.hi" => {
            let (lane, shift) =
                (code.read(Special::Lane), if name.ends_with("hi") { 32 } else { 0 });
            code.derive([word(0), word(1), lane], move |[mask, base, lane]| {
                (mask << shift & low_bits(lane as u32))
                    .count_ones()
                    .wrapping_add(base as u32)
                    .into()
            })
        }
        "amdgcn.ballot" => exchange(code, Exchange::Ballot, word(0), Operand::Constant(0)),
        "amdgcn.readlane" => exchange(code, Exchange::Shuffle, word(0), word(1)),
        "amdgcn.readfirstlane" => {
            let active = code.read(Special::ActiveLanes);
            let leader = code.derive([active], |[active]| first(active) as u64);
            exchange(code, Exchange::Shuffle, word(0), leader)
        }
        "amdgcn.ds.bpermute" => {
            let source = code.derive([word(0)], |[byte]| byte / 4);
            exchange(code, Exchange::Shuffle, word(1), source)
        }
        _ => return None,
    })
}

fn computed(
    code: &mut Assembler,
    name: &str,
    parts: &[Part],
    operands: &[Vec<Scalar>],
) -> Result<Vec<Scalar>> {
    if let Some(operation) = name.strip_prefix("vector.reduce.") {
        let mut scalars = operands.iter().flatten().copied();
        let start = scalars.next().ok_or("it lacks an operand")?;
        let fold = |total, next| {
            numeric::combine(operation, Element { code, part: parts[0], operands: &[total, next] })
        };
        return Ok(vec![scalars.try_fold(start, fold)?]);
    }
    if let Some(operation) = name.strip_suffix(".with.overflow") {
        let (values, flags) = parts.split_at(parts.len() / 2);
        let mut results =
            elementwise(code, values, operands, |it| numeric::combine(&operation[1..], it))?;
        results.extend(elementwise(code, flags, operands, |it| numeric::overflows(operation, it))?);
        return Ok(results);
    }
    if name == "frexp" {
        let (fractions, exponents) = parts.split_at(parts.len() / 2);
        let mut results =
            elementwise(code, fractions, operands, |it| numeric::element("amdgcn.frexp.mant", it))?;
        results.extend(elementwise(code, exponents, operands, |it| {
            numeric::element("amdgcn.frexp.exp", it)
        })?);
        return Ok(results);
    }
    elementwise(code, parts, operands, |it| match name {
        // The code generator answers this for what the optimiser has left open.
        "is.constant" => Ok(it.part.constant(0)),
        "expect" | "canonicalize" => Ok(it.operands[0]),
        "ptrmask" => {
            Ok(derive(it.code, it.part, [it.operands[0], it.operands[1]], |[address, mask]| {
                address & mask
            }))
        }
        _ => numeric::element(name, it),
    })
}
