//! The state of the lowering, and the values that expressions become. A lazy array holds code that
//! runs on that state, so the two share this file.
//!
//! Whatever has a side effect was emitted when a value was made, so every `hir` expression in a
//! [`Value`] may be evaluated any number of times, or never. Extents, bounds, strides and lengths are `I64`.

use std::iter::zip;
use std::rc::Rc;

use directives::{Reported, Result};
use hir::visit::with_stack;
use hir::{Block, Expr, ExprKind, FunctionId, LabelId, Place, PlaceKind, Stmt, StmtKind, VarId};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use super::around::State;
use super::object::{Dynamic, Object, rank_in};
use crate::meaning;
use crate::tree;
use crate::tree::{
    Attributes, Concurrent, Constant, DerivedId, Ident, Name, OverlayId, Program, ScopeId,
    SymbolId, Type,
};

/// The way from statements up to `directive`, which lowers statements in its turn.
pub struct Hooks {
    pub directive: fn(&mut Lowering, &tree::Directive),
    pub concurrent: fn(&mut Lowering, &Concurrent, &[tree::Stmt]),
    /// The directives among a scope's declarations.
    pub declarations: fn(&mut Lowering, ScopeId),
}

/// A construct that `exit` or `cycle` may name, and the labels that those have asked for.
pub struct Exits {
    pub is_loop: bool,
    pub end: Option<LabelId>,
    pub next: Option<LabelId>,
}

/// What belongs to the function whose statements are being lowered.
#[derive(Default)]
pub struct Frame {
    /// The procedure or the entry; `None` for a main program.
    pub procedure: Option<SymbolId>,
    pub labels: FxHashMap<u32, LabelId>,
    /// The constructs around the walk, innermost last.
    pub constructs: Vec<Exits>,
    /// The parameters that bring a dummy argument or a result, and its length if it is text.
    pub parameters: IndexMap<(SymbolId, bool), VarId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Helper {
    Initialize,
    /// As `Initialize`, but allocates the components that its second argument has allocated.
    Mimic,
    /// Gives an object whose bytes were copied its own copy of all that it owns.
    Duplicate,
    /// Frees what it owns, and does not finalise the object itself.
    Release,
    Destroy,
    /// Destroys the array that a descriptor stands for, whose rank the second argument points at.
    DestroyArray,
    /// Copies its second argument into raw storage.
    Copy,
    /// Gives an object the value of its second argument, and keeps the storage that it can.
    Overwrite,
}

/// What is made once, when it is first needed.
#[derive(Default)]
pub struct Made {
    /// By their symbols, so that declarations and a definition meet.
    pub functions: FxHashMap<String, FunctionId>,
    pub internals: FxHashMap<SymbolId, FunctionId>,
    /// For the intrinsic functions that are passed.
    pub wrappers: FxHashMap<SymbolId, FunctionId>,
    /// Those that are pure, and no subroutines.
    pub pure_functions: FxHashSet<FunctionId>,
    /// The variables that are static, or lie in storage that is.
    pub statics: IndexMap<SymbolId, VarId>,
    pub commons: FxHashMap<Name, VarId>,
    pub overlays: FxHashMap<OverlayId, VarId>,
    /// The variables that lie at an offset in static storage, and are bound in each function.
    pub overlaid: FxHashMap<VarId, (VarId, u64)>,
    /// By their contents, and their size and alignment.
    pub constants: FxHashMap<(Vec<hir::Piece>, u64), VarId>,
    /// The storage of lists by their addresses, which the entries keep in use.
    pub stored_lists: FxHashMap<*const Constant, (Rc<[Constant]>, VarId)>,
    /// These two are only declared until all statements are lowered.
    pub helpers: IndexMap<(DerivedId, Helper), FunctionId>,
    pub tables: IndexMap<Type, VarId>,
    /// gfortran's tables of types, by their symbols.
    pub foreign_tables: FxHashMap<Name, VarId>,
    pub failure: Option<FunctionId>,
    pub delimited_units: Option<VarId>,
    /// By the type of the text.
    pub text_comparisons: FxHashMap<Type, FunctionId>,
    /// What `dtime` last saw.
    pub last_times: Option<VarId>,
    /// The symbols by which the object tells the link of its procedures.
    pub marks: FxHashSet<String>,
}

pub struct Lowering<'a> {
    /// The program, and the stage that gives the operands of directives their meaning.
    pub front: meaning::Context<'a>,
    pub module: hir::Module,
    pub hooks: Hooks,
    pub directives: State,
    pub made: Made,
    pub frame: Frame,
    /// By the ids of the derived types.
    pub records: Vec<hir::RecordId>,
    /// What the symbols that are not static stand for now.
    pub bindings: FxHashMap<SymbolId, Value>,
    pub owners: FxHashMap<VarId, SymbolId>,
    /// What gives each open scope's variables their storage.
    pub prologues: FxHashMap<ScopeId, Block>,
    /// The bounds and extents that each of those has evaluated, with what holds each.
    pub bounds: FxHashMap<ScopeId, Vec<[hir::Expr; 2]>>,
    /// The statement that is being lowered.
    pub span: Span,
    /// The block that is being built.
    pub out: Block,
}

impl<'a> Lowering<'a> {
    pub fn new(front: meaning::Context<'a>, name: &str, hooks: Hooks) -> Lowering<'a> {
        let (made, frame, records, bindings, owners, prologues, out) = Default::default();
        let mut directives = State::default();
        directives.shared.openmp.shares_memory = front.options.shares_memory;
        Lowering {
            front,
            module: hir::Module::new(name, hir::SourceLanguage::Fortran),
            hooks,
            directives,
            made,
            frame,
            records,
            bindings,
            owners,
            prologues,
            bounds: FxHashMap::default(),
            span: Span::NONE,
            out,
        }
    }

    pub fn program(&self) -> &Program {
        &self.front.program
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.front.error(span, message)
    }

    pub fn unsupported(&mut self, span: Span, what: impl std::fmt::Display) -> Reported {
        self.front.unsupported(span, what)
    }

    /// See [`Diagnostics::aftermath`].
    #[track_caller]
    pub fn aftermath(&mut self) -> Reported {
        self.front.diagnostics.aftermath(self.span)
    }

    /// Whether the walk is in a compute construct that a device may run.
    pub fn is_offloaded(&self) -> bool {
        self.front.options.has_devices && self.directives.around.compute.is_some()
    }

    pub fn directive_context(&mut self) -> constructs::Context<'_> {
        let Lowering { module, front, directives, .. } = self;
        constructs::Context {
            module,
            sources: front.sources,
            diagnostics: front.diagnostics,
            state: &mut directives.shared,
        }
    }

    pub fn emit(&mut self, stmt: impl Into<Stmt>) {
        self.out.push(stmt.into());
    }

    /// Gathers what `inside` emits. Temporaries end with that block.
    pub fn gather<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> (T, Block) {
        let outer = std::mem::take(&mut self.out);
        let result = with_stack(|| inside(self));
        (result, std::mem::replace(&mut self.out, outer))
    }

    pub fn block(&mut self, inside: impl FnOnce(&mut Self)) -> Block {
        self.gather(inside).1
    }

    pub fn try_block(&mut self, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        let (result, block) = self.gather(inside);
        result.map(|()| block)
    }

    /// Runs `inside`, and ends the temporaries that it makes.
    pub fn enclosed(&mut self, inside: impl FnOnce(&mut Self)) {
        let block = self.block(inside);
        if block.iter().any(|stmt| {
            matches!(stmt.kind, StmtKind::Let(_) | StmtKind::Bind(..) | StmtKind::Defer(_))
        }) {
            self.emit(Stmt::block(block));
        } else {
            self.out.extend(block);
        }
    }

    /// An expression that holds the statements which `inside` emits for it.
    pub fn contained(&mut self, inside: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let (value, mut block) = self.gather(inside);
        if block.is_empty() {
            return value;
        }
        let mut stmts = Vec::new();
        let result = self.module.declare(&mut stmts, value.ty.clone());
        block.push(self.module.place(result).assign(value));
        stmts.push(Stmt::block(block));
        self.module.load(result).after(stmts)
    }

    pub fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Self)) {
        match condition.as_int() {
            Some(0) => {}
            Some(_) => self.enclosed(then),
            None => {
                let then = self.block(then);
                self.emit(Stmt::when(condition, then))
            }
        }
    }

    /// Runs `inside` when the enclosing block is left.
    pub fn defer(&mut self, inside: impl FnOnce(&mut Self)) {
        let block = self.block(inside);
        self.out.extend((!block.is_empty()).then(|| StmtKind::Defer(block).into()));
    }

    /// Evaluates `value` now.
    pub fn keep(&mut self, value: Expr) -> Expr {
        self.module.keep(&mut self.out, value)
    }

    /// A new variable, set to `value`.
    pub fn define(&mut self, value: Expr) -> Place {
        let variable = self.module.define(&mut self.out, value);
        self.module.place(variable)
    }

    pub fn declare(&mut self, ty: hir::Type) -> Place {
        let variable = self.module.declare(&mut self.out, ty);
        self.module.place(variable)
    }

    /// Tells the vectoriser that the nest which was just emitted stores nothing that another of its
    /// iterations reads, unless the nest calls the program's procedures or has loops of its own.
    pub fn mark_independent(&mut self) {
        let module = &self.module;
        let mut last = self.out.last_mut();
        while let Some(Stmt { kind: StmtKind::For(counted), .. }) = last {
            let is_loop = |stmt: &Stmt| {
                matches!(stmt.kind, StmtKind::For(_) | StmtKind::While(_) | StmtKind::Defer(_))
            };
            let calls = |expr: &Expr| matches!(&expr.kind, ExprKind::Call(call) if call.direct_callee().is_none_or(|callee| !module[callee].attributes.contains(hir::Attributes::LIBRARY)));
            counted.hints.is_independent = !hir::visit::any_stmt(&counted.body, is_loop)
                && !hir::visit::any_expr(&counted.body, calls);
            last = counted.body.first_mut();
        }
    }

    /// A nest of loops over a shape, the first dimension innermost. Indices count from 0.
    pub fn each(&mut self, shape: &[Expr], body: impl FnOnce(&mut Self, &[Expr])) {
        let extents = Vec::from_iter(shape.iter().map(|extent| self.keep(extent.clone())));
        let counters = Vec::from_iter(
            shape.iter().map(|_| self.module.declare(&mut self.out, hir::Type::I64)),
        );
        let indices = Vec::from_iter(counters.iter().map(|&counter| self.module.load(counter)));
        let mut nest = self.block(|cx| body(cx, &indices));
        for (counter, extent) in zip(counters, extents) {
            nest = vec![Stmt::count(counter, Expr::i64(0), extent, nest)];
        }
        self.out.extend(nest);
    }

    /// A variable for a symbol, which has no storage yet.
    pub fn variable_for(&mut self, id: SymbolId, ty: hir::Type) -> VarId {
        let Ident { name, span } = &self.front.program[id].name;
        let variable = self.module.variables.alloc(hir::Variable::local(&**name, ty, *span));
        self.owners.insert(variable, id);
        variable
    }

    pub fn label(&mut self, label: u32) -> LabelId {
        *self.frame.labels.entry(label).or_insert_with(|| self.module.new_label())
    }

    /// The parameter that brings a dummy argument or a result, or else its length.
    pub fn parameter(&mut self, id: SymbolId, is_length: bool, ty: hir::Type) -> VarId {
        *self.frame.parameters.entry((id, is_length)).or_insert_with(|| self.module.temporary(ty))
    }
}

#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    /// Of text, in bytes. An element of assumed type has one too.
    pub length: Option<Expr>,
    /// The extents, fastest first; none for a scalar. An assumed size is -1.
    pub shape: Vec<Expr>,
    /// The lower bounds of a whole array. Empty where all are 1.
    pub lowers: Vec<Expr>,
    pub body: Body,
}

/// Makes the scalar at some indices, which count from 0, and may emit statements to do so.
pub type ElementFn = dyn Fn(&mut Lowering, &[Expr]) -> Value;

#[derive(Clone)]
pub enum Body {
    Constant(Constant),
    /// A number, a logical or a procedure's address. Text and records are never this.
    Scalar(Expr),
    Object(Rc<Object>),
    /// An array that is computed where its elements are wanted.
    Elements(Rc<ElementFn>),
}

impl Value {
    /// A scalar.
    pub fn new(ty: Type, body: Body) -> Value {
        Value { ty, length: None, shape: Vec::new(), lowers: Vec::new(), body }
    }

    pub fn constant(ty: Type, constant: Constant) -> Value {
        let length = if let Constant::Text(text) = &constant {
            Some(Expr::i64(text.len() as i64))
        } else {
            None
        };
        Value { length, ..Value::new(ty, Body::Constant(constant)) }
    }

    /// A number or a logical, from an expression of any scalar type. An integer literal becomes a
    /// constant.
    pub fn of(ty: Type, expr: Expr) -> Value {
        let expr = expr.convert(ty.scalar());
        expr.as_int().map_or_else(
            || Value::new(ty, Body::Scalar(expr)),
            |value| Value::constant(ty, Constant::Int(value)),
        )
    }

    pub fn text(text: impl Into<Rc<[u8]>>) -> Value {
        Value::constant(Type::Character, Constant::Text(text.into()))
    }

    /// The text of `length` bytes at an address.
    pub fn text_at(address: Expr, length: Expr) -> Value {
        Value {
            length: Some(length),
            ..Value::at(Type::Character, address.deref_as(hir::Type::U8))
        }
    }

    pub fn at(ty: Type, place: Place) -> Value {
        Value::new(ty, Body::Object(Rc::new(Object::at(place))))
    }

    /// An array whose elements are computed where they are wanted. Each scalar that it reads must be pinned.
    pub fn lazy(
        ty: Type,
        length: Option<Expr>,
        shape: Vec<Expr>,

        element: impl Fn(&mut Lowering, &[Expr]) -> Value + 'static,
    ) -> Value {
        Value { length, shape, ..Value::new(ty, Body::Elements(Rc::new(element))) }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    pub fn size(&self) -> Expr {
        self.shape.iter().cloned().fold(Expr::i64(1), |product, extent| product * extent)
    }

    pub fn lower(&self, dimension: usize) -> Expr {
        self.lowers.get(dimension).cloned().unwrap_or(Expr::i64(1))
    }

    pub fn upper(&self, dimension: usize) -> Expr {
        self.lower(dimension) - 1 + self.shape[dimension].clone()
    }

    /// The same bytes, as text of this type.
    pub fn into_text_of(self, ty: Type) -> Value {
        Value { ty, ..self }
    }

    /// The length of text as the program counts it.
    pub fn characters(&self) -> Expr {
        if self.ty.width() == 1 { self.text_length() } else { self.text_length() / self.ty.width() }
    }

    /// An `I64`, which for an assumed rank is not [`Value::rank`].
    pub fn true_rank(&self) -> Expr {
        let header = self.as_object().and_then(|it| it.header.clone());
        let header = header.filter(|_| self.rank() == tree::MOST_RANK);
        header.map_or(Expr::i64(self.rank() as i64), rank_in)
    }

    /// The bytes of text; 0 for anything else.
    pub fn text_length(&self) -> Expr {
        self.length.clone().unwrap_or(Expr::i64(0))
    }

    pub fn as_constant(&self) -> Option<&Constant> {
        match &self.body {
            Body::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The value of a scalar number, logical or procedure.
    pub fn scalar(&self) -> Expr {
        let ty = self.ty.scalar();
        match &self.body {
            Body::Scalar(expr) => expr.clone(),
            Body::Object(object) => object.first.clone().load(),
            Body::Constant(constant) => {
                constant.as_number().and_then(|it| it.literal(&ty)).unwrap_or(Expr::zero(ty))
            }
            Body::Elements(_) => Expr::zero(ty),
        }
    }

    /// The same without a copy, which for each term of a long sum would cost the square of its length.
    pub fn into_scalar(self) -> Expr {
        if let Body::Scalar(expr) = self.body { expr } else { self.scalar() }
    }

    /// A scalar integer, as an `I64`.
    pub fn index(&self) -> Expr {
        self.scalar().convert(hir::Type::I64)
    }

    /// A scalar logical, as a `Bool`.
    pub fn truth(&self) -> Expr {
        self.clone().into_truth()
    }

    pub fn into_truth(self) -> Expr {
        match self.into_scalar() {
            Expr { kind: ExprKind::Convert(inner), .. } if inner.ty == hir::Type::Bool => *inner,
            other => other.convert(hir::Type::Bool),
        }
    }

    /// A `Bool` that is false for an optional dummy argument that is absent.
    pub fn is_present(&self) -> Expr {
        self.as_object().and_then(|object| object.present.clone()).unwrap_or(Expr::bool(true))
    }

    pub fn has_deferred_length(&self) -> bool {
        matches!(self.length.as_ref().map(|it| &it.kind), Some(ExprKind::Load(place)) if matches!(place.kind, PlaceKind::Described(..)))
    }

    pub fn as_int(&self) -> Option<i128> {
        match self.as_constant()? {
            Constant::Int(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&Object> {
        match &self.body {
            Body::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn is_variable(&self) -> bool {
        self.as_object().is_some_and(|object| object.is_variable)
    }

    /// Whether it is a whole variable that holds one number or truth value.
    pub fn is_plain_variable(&self) -> bool {
        (self.ty.is_numeric() || self.ty.is_logical())
            && self.rank() == 0
            && self.as_object().is_some_and(|it| it.first.as_variable().is_some())
    }

    /// Whether it is an object with any of these attributes.
    pub fn has(&self, attributes: Attributes) -> bool {
        self.as_object().is_some_and(|object| object.attributes.intersects(attributes))
    }

    pub fn dynamic(&self) -> Option<&Dynamic> {
        self.as_object()?.dynamic.as_ref()
    }

    /// The descriptor of an allocatable or of a data pointer.
    pub fn holder(&self) -> Option<&Place> {
        self.as_object()?
            .whole
            .as_ref()
            .filter(|_| self.has(Attributes::ALLOCATABLE | Attributes::POINTER))
    }

    /// The same value, with a change to its object if it has one.
    pub fn with(mut self, change: impl FnOnce(&mut Object)) -> Value {
        if let Body::Object(object) = &mut self.body {
            change(Rc::make_mut(object));
        }
        self
    }
}
