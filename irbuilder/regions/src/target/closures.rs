//! Closures: pointers to functions that carry a frame, and that any code can call.
//!
//! On the host, a closure is one of a page of identical stubs. Its data lies at the same place in
//! the next page: the frame, and the code. The stub puts the address of that data in the register of
//! the static chain, and jumps to the code. So no memory is ever writable and executable at once.
//!
//! Remaking a closure there keeps the pointer, which may be stored and outlive the construct. The
//! new frame only joins a list of the thread's, where the code looks first.
//!
//! A device cannot make code. There a closure is its frame's address with a mark, for which the
//! device link makes every call through a pointer look.
//!
//! ```text
//! p = @__ferry_make_closure(@code, &frame, 0)
//! =>
//! the same, and that function gains a body:
//! host:    take a stub, and store both in its data
//! device:  frame[0] = code; return frame ^ MARK
//! ```

use abi::registration::CLOSURE_MARK;
use hir::*;

use crate::common::context::{Context, Target};
use crate::common::owned::fail;
use crate::target::supplied::define_runtime;

const PAGE_BYTES: i64 = 4096;
const STUB_BYTES: i64 = 16;

pub fn run(cx: &mut Context, target: &Target) {
    let module = &mut *cx.module;
    if module.closed_codes() == 0 {
        return;
    }
    if *target == Target::Host { use_stubs(module) } else { mark_frames(module) }
}

fn word(address: Expr, position: i64) -> Place {
    address.offset_bytes(Expr::i64(8 * position)).deref_as(Type::byte_pointer())
}

fn returning(value: Expr) -> Stmt {
    StmtKind::Return(Some(value)).into()
}

/// The start of a list that each thread has, linked by the first words of its members.
fn thread_lists(module: &mut Module, count: usize) -> Expr {
    let global = Global {
        initializer: Some(Vec::new()),
        extent: Extent::Thread,
        is_local: true,
        ..Global::default()
    };
    let lists = module.global(Type::byte_pointer().array(count as u64), global);
    module.address(lists).convert(Type::byte_pointer())
}

fn next(link: Expr) -> Place {
    word(link, 0)
}

fn push(list: Expr, member: Expr) -> Block {
    vec![next(member.clone()).assign(next(list.clone()).load()), next(list).assign(member)]
}

fn data_of(stub: Expr) -> Expr {
    stub.offset_bytes(Expr::i64(PAGE_BYTES))
}

/// The frame that this thread has last given to the stub with this data, or null.
fn remade_frame(module: &mut Module, remade: &Expr, data: Expr) -> Expr {
    let mut search = Block::new();
    let variable = module.define(&mut search, next(remade.clone()).load());
    let frame = module.load(variable);
    let is_other = (!frame.clone().is_zero()).and(!word(frame.clone(), 1).load().equals(data));
    let step = module.place(variable).assign(next(frame.clone()).load());
    search.push(Stmt::repeat(is_other, vec![step], Block::new()));
    frame.after(search)
}

/// A task may outlive the call that made its closure, and remake a stub that is unused by then. So a
/// stub never changes its code: a thread lists the data of its unused stubs for each code apart. Nor
/// does it take one that it has remade.
fn use_stubs(module: &mut Module) {
    let (unused, remade) = (thread_lists(module, module.closed_codes()), thread_lists(module, 1));
    let unused = |number: Expr| unused.clone().offset_bytes(number * 8);
    define_runtime(module, *rt::__ferry_make_closure, |module, parameters| {
        let [code, frame, number] = [0, 1, 2].map(|it| module.load(parameters[it]));
        let mut body = Block::new();
        let variable = module.define(&mut body, unused(number));
        let link = module.load(variable);
        let candidate = next(link.clone()).load();
        let is_remade = !remade_frame(module, &remade, candidate.clone()).is_zero();
        let step = module.place(variable).assign(candidate.clone());
        body.push(Stmt::repeat(is_remade, vec![step], Block::new()));
        body.push(Stmt::when(candidate.clone().is_zero(), add_stubs(module, link.clone())));
        let data = module.keep(&mut body, candidate);
        body.extend([
            next(link).assign(next(data.clone()).load()),
            word(data.clone(), 0).assign(frame),
            word(data.clone(), 1).assign(code),
            returning(data.offset_bytes(Expr::i64(-PAGE_BYTES))),
        ]);
        body
    });
    define_runtime(module, *rt::__ferry_end_closure, |module, parameters| {
        push(unused(module.load(parameters[1])), data_of(module.load(parameters[0])))
    });
    define_runtime(module, *rt::__ferry_remake_closure, |module, parameters| {
        let [frame, stub] = [1, 2].map(|it| module.load(parameters[it]));
        let mut body = push(remade.clone(), frame.clone());
        body.extend([word(frame, 1).assign(data_of(stub.clone())), returning(stub)]);
        body
    });
    define_runtime(module, *rt::__ferry_restore_closure, |module, parameters| {
        vec![next(remade.clone()).assign(next(module.load(parameters[0])).load())]
    });
    define_runtime(module, *rt::__ferry_closure_frame, |module, parameters| {
        let (data, mut body) = (module.load(parameters[0]), Block::new());
        let frame = remade_frame(module, &remade, data.clone());
        let frame = module.keep(&mut body, frame);
        body.push(returning(frame.clone().is_zero().select(word(data, 0).load(), frame)));
        body
    });
}

/// `lea r10, [rip + data]`, `jmp [rip + code]`, and traps.
fn stub_code() -> i128 {
    let distance = |word: i64, next_instruction: i64| {
        ((PAGE_BYTES + 8 * word - next_instruction) as i32).to_le_bytes()
    };
    let code =
        [&[0x4c, 0x8d, 0x15][..], &distance(0, 7), &[0xff, 0x25], &distance(1, 13), &[0xcc; 3]];
    i128::from_le_bytes(code.concat().try_into().expect("a stub has sixteen bytes"))
}

fn add_stubs(module: &mut Module, unused: Expr) -> Block {
    const READ_WRITE: i32 = 3;
    const READ_EXECUTE: i32 = 5;
    const PRIVATE_ANONYMOUS: i32 = 0x22;
    const REFUSAL: &str =
        "the system gives no executable memory, which passing an internal procedure needs";
    let [writable, kind, no_file] = [READ_WRITE, PRIVATE_ANONYMOUS, -1].map(Expr::i32);
    let arguments =
        [Expr::null(), Expr::i64(2 * PAGE_BYTES), writable, kind, no_file, Expr::i64(0)];
    let (pages, mut block) = (module.call_runtime(rt::mmap, arguments), Block::new());
    let pages = module.keep(&mut block, pages);
    block.push(Stmt::when(
        pages.clone().convert(Type::I64).equals(Expr::i64(-1)),
        fail(module, REFUSAL),
    ));
    let index = module.declare(&mut block, Type::I64);
    let stub = pages.clone().offset_bytes(module.load(index) * STUB_BYTES);
    let code = Expr::int(stub_code(), Type::Int { bits: 128, signed: true });
    let mut each = vec![stub.clone().deref_as(code.ty.clone()).assign(code)];
    each.extend(push(unused, data_of(stub)));
    block.push(Stmt::count(index, Expr::i64(0), Expr::i64(PAGE_BYTES / STUB_BYTES), each));
    let arguments = [pages, Expr::i64(PAGE_BYTES), Expr::i32(READ_EXECUTE)];
    let status = module.call_runtime(rt::mprotect, arguments);
    block.push(Stmt::when(!status.is_zero(), fail(module, REFUSAL)));
    block
}

fn mark_frames(module: &mut Module) {
    for function in [*rt::__ferry_make_closure, *rt::__ferry_remake_closure] {
        define_runtime(module, function, |module, parameters| {
            let [code, frame] = [0, 1].map(|it| module.load(parameters[it]));
            let mark = Expr::int(CLOSURE_MARK, Type::U64);
            let marked = frame.clone().convert(Type::U64).binary(BinaryOp::Xor, mark);
            vec![word(frame, 0).assign(code), returning(marked.convert(Type::byte_pointer()))]
        });
    }
    for function in [*rt::__ferry_end_closure, *rt::__ferry_restore_closure] {
        define_runtime(module, function, |_, _| Block::new());
    }
    define_runtime(module, *rt::__ferry_closure_frame, |module, parameters| {
        vec![returning(module.load(parameters[0]))]
    });
}
