//! Internal procedures that are passed or pointed at.
//!
//! Each call of the host makes a closure for each: a frame that holds the addresses of the variables
//! which the procedure uses, and a pointer to a function that knows this frame. A construct that has
//! its own copy of such a variable remakes the closure with another frame.

use directives::{Leaf, Role};
use hir::uses::free_variables;
use hir::uses::{loop_depth, loop_variables};
use hir::visit::VisitorMut;
use hir::{Attributes, FRAME_HEADER_WORDS, Function, Type};
use hir::{
    Block, ClauseKind, Construct, Expr, ExprKind, FunctionId, Module, Place, Reduction, Stmt,
    StmtKind, VarId, rt,
};
use indexmap::{IndexMap, IndexSet};
use source::Span;

/// For each internal procedure, the variables whose addresses it takes.
pub type Captures = IndexMap<FunctionId, IndexSet<VarId>>;

#[derive(Default)]
pub struct Closures {
    /// By procedure, the variable that holds its closure, and [`Code::original`].
    pointers: IndexMap<FunctionId, [VarId; 2]>,
    /// By the variable that holds the closure.
    codes: IndexMap<VarId, Code>,
}

struct Code {
    function: FunctionId,
    /// As [`rt::__ferry_make_closure`] counts.
    number: i64,
    /// What the frame points at.
    captured: IndexSet<VarId>,
    /// Holds the closure that the host's call made. An integer, so that no construct maps it.
    original: VarId,
}

/// The frame's word for the variable at this position.
fn frame_word(frame: Expr, position: usize) -> Place {
    let bytes = 8 * (FRAME_HEADER_WORDS + position) as i64;
    frame.offset_bytes(Expr::i64(bytes)).deref_as(Type::byte_pointer())
}

impl Code {
    /// Declares and fills a frame. Returns the addresses of the code and of that frame.
    fn with_frame(&self, module: &mut Module, block: &mut Block) -> [Expr; 2] {
        let words = (FRAME_HEADER_WORDS + self.captured.len()) as u64;
        let frame = module.declare(block, Type::byte_pointer().array(words));
        let [function, frame] = [module.function_pointer(self.function), module.address(frame)]
            .map(|it| it.convert(Type::byte_pointer()));
        for (position, &variable) in self.captured.iter().enumerate() {
            block.push(frame_word(frame.clone(), position).assign(module.address(variable)));
        }
        [function, frame]
    }
}

impl Closures {
    pub fn has(&self, procedure: FunctionId) -> bool {
        self.pointers.contains_key(&procedure)
    }

    /// Makes a function use closures for the procedures that need them, and returns their variables.
    pub fn replace_pointers(
        &mut self,
        module: &mut Module,
        function: FunctionId,
        captures: &Captures,
    ) -> Vec<VarId> {
        struct Replacer<'a>(&'a mut Closures, &'a mut Module, &'a Captures, Vec<VarId>);
        impl VisitorMut for Replacer<'_> {
            fn expr(&mut self, expr: &mut Expr) {
                let Replacer(closures, module, captures, named) = self;
                match &mut expr.kind {
                    ExprKind::Call(call) if call.direct_callee().is_some() => {
                        self.exprs(&mut call.arguments)
                    }
                    ExprKind::Function(it)
                        if captures.get(&*it).is_some_and(|own| !own.is_empty()) =>
                    {
                        let new =
                            || [Type::byte_pointer(), Type::U64].map(|it| module.temporary(it));
                        let [pointer, original] = *closures.pointers.entry(*it).or_insert_with(new);
                        named.extend([pointer, original]);
                        *expr = module.load(pointer).convert(expr.ty.clone());
                    }
                    _ => self.walk_expr(expr),
                }
            }
        }
        let mut body = module[function].body.take().unwrap_or_default();
        let mut replacer = Replacer(self, module, captures, Vec::new());
        replacer.block(&mut body);
        let named = replacer.3;
        module[function].body = Some(body);
        named
    }

    /// The procedures have their captures as parameters by now.
    pub fn define_codes(&mut self, module: &mut Module, captures: &Captures) {
        for (&procedure, &[pointer, original]) in &self.pointers {
            let Function { signature, symbol, .. } = &module[procedure];
            let (signature, symbol, captured) =
                (signature.clone(), symbol.clone(), &captures[&procedure]);
            let own = &signature.parameters[..signature.parameters.len() - captured.len()];
            let mut parameters = Vec::from_iter(own.iter().map(|ty| module.temporary(ty.clone())));
            let (last, mut body) = (module.temporary(Type::byte_pointer()), Block::new());
            let frame = module.call_runtime(rt::__ferry_closure_frame, [module.load(last)]);
            let frame = module.keep(&mut body, frame);
            let addresses =
                (0..captured.len()).map(|position| frame_word(frame.clone(), position).load());
            let call = module.call(
                procedure,
                Vec::from_iter(parameters.iter().map(|&it| module.load(it)).chain(addresses)),
            );
            body.push(if call.ty == Type::Void {
                call.eval()
            } else {
                StmtKind::Return(Some(call)).into()
            });
            parameters.push(last);
            let result = signature.result.clone();
            let function = module.define_function(symbol, parameters, result, body, Span::NONE);
            let number = module.closed_codes() as i64;
            module[function].attributes |= Attributes::CLOSED;
            self.codes
                .insert(pointer, Code { function, number, captured: captured.clone(), original });
        }
    }

    /// Declares all the closures, until the end of the block. Their frames may point at each other.
    pub fn make_all(&self, module: &mut Module) -> Block {
        let mut block =
            Block::from_iter(self.pointers.values().flatten().copied().map(Stmt::declare));
        for (&pointer, code) in &self.codes {
            let [function, frame] = code.with_frame(module, &mut block);
            let number = Expr::i64(code.number);
            let arguments = [function, frame, number.clone()];
            let closure = module.call_runtime(rt::__ferry_make_closure, arguments);
            let end = module.call_runtime(rt::__ferry_end_closure, [module.load(pointer), number]);
            block.extend([
                module.place(pointer).assign(closure),
                module.place(code.original).assign(module.load(pointer).convert(Type::U64)),
                StmtKind::Defer(vec![end.eval()]).into(),
            ]);
        }
        block
    }

    /// Gives these closures the variables as they are here, until the end of the block.
    fn remake(&self, module: &mut Module, pointers: &IndexSet<VarId>) -> Block {
        let mut block = Block::from_iter(pointers.iter().copied().map(Stmt::declare));
        for &pointer in pointers {
            let code = &self.codes[&pointer];
            let [function, frame] = code.with_frame(module, &mut block);
            let original = module.load(code.original).convert(Type::byte_pointer());
            let arguments = [function, frame.clone(), original];
            let closure = module.call_runtime(rt::__ferry_remake_closure, arguments);
            let end = module.call_runtime(rt::__ferry_restore_closure, [frame]);
            block.extend([
                module.place(pointer).assign(closure),
                StmtKind::Defer(vec![end.eval()]).into(),
            ]);
        }
        block
    }

    pub fn make_in_constructs(&self, module: &mut Module, body: &mut Block) {
        if !self.codes.is_empty() {
            Remaker { closures: self, module, is_apart: false, loops: 0 }.block(body);
        }
    }

    /// Whether a variable of some frame may be another object inside the construct.
    fn is_copied_by(&self, construct: &Construct, body: &[Stmt]) -> bool {
        let listed = construct.kinds().filter_map(|kind| match kind {
            ClauseKind::Listed(Role::Shared, _) => None,
            ClauseKind::Listed(_, item)
            | ClauseKind::Linear { item, .. }
            | ClauseKind::Reduction(Reduction { item, .. }) => {
                constructs::base_variable(&item.place)
            }
            _ => None,
        });
        let is_captured =
            |variable| self.codes.values().any(|code| code.captured.contains(&variable));
        matches!(construct.leaf, Leaf::Compute | Leaf::Kernels | Leaf::Task | Leaf::Taskloop)
            || listed.chain(loop_variables(body, loop_depth(construct))).any(is_captured)
    }
}

struct Remaker<'a> {
    closures: &'a Closures,
    module: &'a mut Module,
    /// Inside a construct that may have copies.
    is_apart: bool,
    /// How many levels of the loops from here on threads may share.
    loops: usize,
}

impl Remaker<'_> {
    /// Begins a block with the closures that it still takes from outside.
    fn remake(&mut self, block: &mut Block) {
        let codes = &self.closures.codes;
        let used = free_variables(self.module, block).into_keys();
        let mut pointers =
            IndexSet::from_iter(used.filter(|it| self.is_apart && codes.contains_key(it)));
        let mut next = 0;
        while let Some(pointer) = pointers.get_index(next) {
            pointers.extend(codes[pointer].captured.iter().filter(|it| codes.contains_key(*it)));
            next += 1;
        }
        block.splice(0..0, self.closures.remake(self.module, &pointers));
    }
}

impl VisitorMut for Remaker<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        let outer = (self.is_apart, self.loops);
        let body = match &mut stmt.kind {
            StmtKind::Construct(construct, body) => {
                self.is_apart |= self.closures.is_copied_by(construct, body);
                let loops = if construct.leaf == Leaf::Kernels {
                    usize::MAX
                } else {
                    loop_depth(construct)
                };
                self.loops = self.loops.max(loops);
                body
            }
            StmtKind::For(counted) if self.loops > 0 => {
                self.loops -= 1;
                &mut counted.body
            }
            _ => return self.walk_stmt(stmt),
        };
        self.block(body);
        self.remake(body);
        (self.is_apart, self.loops) = outer;
    }
}
