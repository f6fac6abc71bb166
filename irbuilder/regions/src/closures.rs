//! Closures: pointers to functions that carry a frame, and that any code can call.
//!
//! On the host, a closure is one of a page of identical stubs. Each loads the frame into the
//! register of the static chain, and jumps to the code; both come from the same place in the next
//! page. So no memory is ever writable and executable at once.
//!
//! A device cannot make code. There a closure is its frame's address with a mark, and every call
//! through a pointer looks for that mark.

use hir::visit::VisitorMut;
use hir::*;

use crate::Target;
use crate::privates::owned::fail;
use crate::supplied::define_runtime;

const PAGE_BYTES: i64 = 4096;
const STUB_BYTES: i64 = 16;
const MARK: u64 = 1 << 63;

pub fn lower(module: &mut Module, target: &Target) {
    if !module.calls_closures {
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

/// Each thread lists the data of its unused stubs, linked by their first words.
fn use_stubs(module: &mut Module) {
    let list = Global {
        initializer: Some(Vec::new()),
        extent: Extent::Thread,
        is_local: true,
        ..Global::default()
    };
    let mut unused = None;
    define_runtime(module, MAKE_CLOSURE, |module, parameters| {
        let unused = *unused.insert(module.global(Type::byte_pointer(), list));
        let mut body = vec![Stmt::when(module.load(unused).is_zero(), add_stubs(module, unused))];
        let data = module.keep(&mut body, module.load(unused));
        body.extend([
            module.place(unused).assign(word(data.clone(), 0).load()),
            word(data.clone(), 0).assign(module.load(parameters[1])),
            word(data.clone(), 1).assign(module.load(parameters[0])),
            returning(data.offset_bytes(Expr::i64(-PAGE_BYTES))),
        ]);
        body
    });
    let Some(unused) = unused else { return };
    define_runtime(module, END_CLOSURE, |module, parameters| {
        release(module, unused, module.load(parameters[0]))
    });
}

fn release(module: &Module, unused: VarId, stub: Expr) -> Block {
    let data = stub.offset_bytes(Expr::i64(PAGE_BYTES));
    vec![word(data.clone(), 0).assign(module.load(unused)), module.place(unused).assign(data)]
}

/// `mov r10, [rip + frame]`, `jmp [rip + code]`, and traps.
fn stub_code() -> i128 {
    let distance = |word: i64, next_instruction: i64| {
        ((PAGE_BYTES + 8 * word - next_instruction) as i32).to_le_bytes()
    };
    let code =
        [&[0x4c, 0x8b, 0x15][..], &distance(0, 7), &[0xff, 0x25], &distance(1, 13), &[0xcc; 3]];
    i128::from_le_bytes(code.concat().try_into().expect("a stub has sixteen bytes"))
}

fn add_stubs(module: &mut Module, unused: VarId) -> Block {
    const READ_WRITE: i32 = 3;
    const READ_EXECUTE: i32 = 5;
    const PRIVATE_ANONYMOUS: i32 = 0x22;
    const REFUSAL: &str =
        "the system gives no executable memory, which passing an internal procedure needs";
    let [writable, kind, no_file] = [READ_WRITE, PRIVATE_ANONYMOUS, -1].map(Expr::i32);
    let arguments =
        [Expr::null(), Expr::i64(2 * PAGE_BYTES), writable, kind, no_file, Expr::i64(0)];
    let (pages, mut block) =
        (module.call_runtime("mmap", arguments, Type::byte_pointer()), Block::new());
    let pages = module.keep(&mut block, pages);
    block.push(Stmt::when(
        pages.clone().convert(Type::I64).equals(Expr::i64(-1)),
        fail(module, REFUSAL),
    ));
    let index = module.declare(&mut block, Type::I64);
    let stub = pages.clone().offset_bytes(module.load(index) * STUB_BYTES);
    let code = Expr::int(stub_code(), Type::Int { bits: 128, signed: true });
    let mut each = vec![stub.clone().deref_as(code.ty.clone()).assign(code)];
    each.extend(release(module, unused, stub));
    block.push(Stmt::count(index, Expr::i64(0), Expr::i64(PAGE_BYTES / STUB_BYTES), each));
    let arguments = [pages, Expr::i64(PAGE_BYTES), Expr::i32(READ_EXECUTE)];
    let status = module.call_runtime("mprotect", arguments, Type::I32);
    block.push(Stmt::when(!status.is_zero(), fail(module, REFUSAL)));
    block
}

fn with_mark_flipped(pointer: Expr) -> Expr {
    pointer
        .convert(Type::U64)
        .binary(BinaryOp::Xor, Expr::int(MARK, Type::U64))
        .convert(Type::byte_pointer())
}

fn mark_frames(module: &mut Module) {
    for function in Vec::from_iter(module.functions.iter().map(|(id, _)| id)) {
        module[function].attributes.remove(Attributes::CLOSED);
        let Some(mut body) = module[function].body.take() else { continue };
        Calls(module).block(&mut body);
        module[function].body = Some(body);
    }
    define_runtime(module, MAKE_CLOSURE, |module, parameters| {
        let frame = module.load(parameters[1]);
        vec![
            word(frame.clone(), 0).assign(module.load(parameters[0])),
            returning(with_mark_flipped(frame)),
        ]
    });
    define_runtime(module, END_CLOSURE, |_, _| Block::new());
}

struct Calls<'m>(&'m mut Module);

impl VisitorMut for Calls<'_> {
    fn expr(&mut self, expr: &mut Expr) {
        self.walk_expr(expr);
        let ExprKind::Call(call) = &mut expr.kind else { return };
        let is_binding = matches!(&call.callee.kind, ExprKind::Call(lookup)
            if lookup.direct_callee().is_some_and(|it| self.0[it].symbol.name == TypeTable::ENTRY));
        if call.direct_callee().is_some() || is_binding {
            return;
        }
        let mut before = Block::new();
        for operand in call.arguments.iter_mut().chain([&mut call.callee]) {
            *operand = self.0.keep(&mut before, operand.clone());
        }
        let (mut closed, frame) = (call.clone(), with_mark_flipped(call.callee.clone()));
        closed.callee = word(frame.clone(), 0).load();
        std::sync::Arc::make_mut(&mut closed.signature).parameters.push(frame.ty.clone());
        closed.arguments.push(frame);
        let is_marked = call.callee.clone().convert(Type::I64).less_than(Expr::i64(0));
        let closed = Expr::new(ExprKind::Call(closed), expr.ty.clone());
        *expr = is_marked.select(closed, expr.clone()).after(before);
    }
}
