//! `-fsanitize=offload`: puts a check before each access that could reach mapped or shared memory.
//!
//! It runs on lowered code, so the copies and merges that constructs make are checked as the
//! program's own accesses are. `abi::check` describes the calls.

use abi::check::Event;
use hir::visit::VisitorMut;
use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Sources, Span};

use crate::common::context::Context;
use crate::common::rewrite;

pub fn instrument(cx: &mut Context, sanitizing: Sanitizing, is_host: bool) {
    let functions: Vec<FunctionId> = cx.module.functions.iter().map(|(id, _)| id).collect();
    let mut labels = FxHashMap::default();
    for function in functions {
        let Some(mut taken) = cx.module[function].body.take() else { continue };
        let body = &mut taken;
        let mut reachable = if is_host { rewrite::addressed(body) } else { FxHashSet::default() };
        reachable.extend(rewrite::bound(body));
        let mut checker = Checker {
            span: cx.module[function].span,
            module: cx.module,
            sources: cx.sources,
            is_host,
            model: if sanitizing.is_openacc { Event::OPENACC } else { Event::empty() },
            reachable,
            assigned: None,
            aliases: FxHashMap::default(),
            labels: &mut labels,
        };
        checker.block(body);
        let parameters = checker.module[function].parameters.clone();
        let births: Block = parameters.into_iter().filter_map(|it| checker.birth(it)).collect();
        body.splice(..0, births);
        cx.module[function].body = Some(taken);
    }
    if is_host {
        let body = vec![cx.module.call_runtime(rt::__ferry_sanitize, []).eval()];
        let symbol = Symbol::new("ferry.sanitize", Linkage::Internal);
        let start = cx.module.define_function(symbol, Vec::new(), Type::Void, body, Span::NONE);
        // Before any constructor of the program's can open a device.
        cx.module[start].constructor = Some(100);
    }
}

/// A place as the source spells it, without the subscripts at its end.
#[derive(Clone)]
struct Spelling {
    variable: String,
    /// Members, and the subscripts before them.
    rest: String,
    /// Whether a subscript or `*` comes last.
    is_indexed: bool,
}

struct Checker<'a> {
    module: &'a mut Module,
    sources: &'a Sources,
    is_host: bool,
    model: Event,
    /// The locals whose memory another thread, or a mapping, may reach.
    reachable: FxHashSet<VarId>,
    /// Of the statement that is being checked.
    span: Span,
    /// The variable on the left of that statement.
    assigned: Option<String>,
    /// What the compiler's own pointers point into.
    aliases: FxHashMap<VarId, Spelling>,
    labels: &'a mut FxHashMap<String, Expr>,
}

impl Checker<'_> {
    fn spell(&self, place: &Place) -> Option<Spelling> {
        let indexed = |base: Spelling| Spelling { is_indexed: true, ..base };
        match &place.kind {
            PlaceKind::Var(variable) => match self.module[*variable].name.as_str() {
                "" => self.aliases.get(variable).cloned(),
                name => {
                    Some(Spelling { variable: name.into(), rest: String::new(), is_indexed: false })
                }
            },
            PlaceKind::Deref(pointer) => self.spell_target(pointer),
            PlaceKind::Index(base, _) | PlaceKind::Element(base, _) => {
                self.spell(base).map(indexed)
            }
            PlaceKind::Described(base, _) => self.spell(base),
            PlaceKind::Field(base, position) => {
                let (Type::Record(record), mut spelling) = (&base.ty, self.spell(base)?) else {
                    return None;
                };
                let member = &self.module[*record].fields[*position as usize].name;
                let is_arrow = matches!(&base.kind, PlaceKind::Deref(it) if !matches!(it.kind, ExprKind::Offset(_)));
                let joint = match (self.is_fortran(), spelling.is_indexed) {
                    _ if member.is_empty() => return Some(spelling),
                    (true, _)
                        if matches!(base.kind, PlaceKind::Element(..) | PlaceKind::Index(..)) =>
                    {
                        "(…)%"
                    }
                    (true, _) => "%",
                    (false, true) if is_arrow => "->",
                    (false, true) => "[…].",
                    (false, false) => ".",
                };
                spelling.rest += &format!("{joint}{member}");
                Some(Spelling { is_indexed: false, ..spelling })
            }
        }
    }

    /// What a pointer points into.
    fn spell_target(&self, pointer: &Expr) -> Option<Spelling> {
        visit::with_stack(|| match &pointer.kind {
            ExprKind::Address(place) => self.spell(place),
            ExprKind::Load(place)
                if place.as_variable().is_some_and(|it| self.aliases.contains_key(&it)) =>
            {
                self.spell(place)
            }
            ExprKind::Load(place) => {
                self.spell(place).map(|it| Spelling { is_indexed: true, ..it })
            }
            ExprKind::Convert(inner) | ExprKind::Sequence(_, inner) => self.spell_target(inner),
            ExprKind::Call(call)
                if call
                    .direct_callee()
                    .is_some_and(|it| self.module[it].is(*rt::__ferry_device_function)) =>
            {
                self.spell_target(&call.arguments[0])
            }
            ExprKind::Offset(operands) => {
                self.spell_target(&operands[0]).map(|it| Spelling { is_indexed: true, ..it })
            }
            _ => None,
        })
    }

    fn is_fortran(&self) -> bool {
        let extension = self.module.name.rsplit_once('.').map(|(_, extension)| extension);
        extension.is_some_and(|extension| extension.starts_with(['f', 'F']))
    }

    /// The label of an access, which points at the variable if the statement spells it.
    fn label(&mut self, spelling: Option<Spelling>, event: Event) -> Expr {
        let mut span = self.sources.site(self.span);
        let mut name = String::new();
        if let Some(Spelling { variable, rest, .. }) = spelling {
            let rest_of_line =
                self.sources.locate(span).and_then(|it| it.text.get(it.column as usize - 1..));
            let text = rest_of_line.unwrap_or_default();
            let is_name =
                |at: Option<&u8>| at.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
            let mut starts = (0..text.len()).filter(|&at| {
                let end = at + variable.len();
                text.get(at..end).is_some_and(|word| word.eq_ignore_ascii_case(variable.as_bytes()))
                    && !is_name(at.checked_sub(1).map(|before| &text[before]))
                    && !is_name(text.get(end))
            });
            let first = starts.next();
            let is_on_right =
                !event.contains(Event::WRITE) && self.assigned.as_ref() == Some(&variable);
            span.start += starts.next().filter(|_| is_on_right).or(first).unwrap_or(0) as u32;
            name = variable + &rest;
        }
        let encoded = label(self.sources, &name, span).encode_item();
        let module = &mut *self.module;
        self.labels.entry(encoded).or_insert_with_key(|text| module.string(text.as_bytes())).clone()
    }

    /// Yields the address, after the check.
    fn check(&mut self, address: Expr, bytes: Expr, event: Event, label: Expr) -> Expr {
        let function = if self.is_host { rt::__ferry_check_host } else { rt::__ferry_check };
        let (ty, event) = (address.ty.clone(), Expr::int((event | self.model).bits(), Type::U32));
        let arguments =
            [address.convert(Type::byte_pointer()), bytes.convert(Type::U64), event, label];
        self.module.call_runtime(function, arguments).convert(ty)
    }

    fn needs_check(&self, place: &Place) -> bool {
        let Some(root) = place.root() else {
            return !matches!(place.ty, Type::Void | Type::Function(_));
        };
        let Variable { global, is_constant, .. } = &self.module[root];
        self.reachable.contains(&root) || (global.is_some() && !is_constant)
    }

    fn access(&mut self, place: &mut Place, mut event: Event) {
        if !self.needs_check(place) {
            return self.walk_place(place);
        }
        let label = self.label(self.spell(place), event);
        self.walk_place(place);
        event.set(Event::AGGREGATE, place.ty.is_aggregate());
        let (whole, offset, bytes) = match self.bit_field(place) {
            Some((offset, bytes)) if let PlaceKind::Field(record, _) = &mut place.kind => {
                (&mut **record, offset, Expr::i64(bytes))
            }
            _ => {
                let bytes = self.module.size(&place.ty);
                (place, 0, bytes)
            }
        };
        let address = whole.clone().address().offset_bytes(Expr::i64(offset));
        let checked = self.check(address, bytes, event, label).offset_bytes(Expr::i64(-offset));
        whole.kind = PlaceKind::Deref(Box::new(checked));
    }

    /// The offset and the number of the bytes that hold a bit-field.
    fn bit_field(&self, place: &Place) -> Option<(i64, i64)> {
        let PlaceKind::Field(base, position) = &place.kind else { return None };
        let Type::Record(record) = base.ty else { return None };
        let field = &self.module[record].fields[*position as usize];
        let BitField { start, width } = field.bits?;
        Some((field.offset as i64, (u32::from(start) + u32::from(width)).div_ceil(8).into()))
    }

    /// On the host, a variable's memory may have been another's, of which the device had a copy.
    fn birth(&mut self, variable: VarId) -> Option<Stmt> {
        (self.is_host && self.reachable.contains(&variable)).then(|| {
            let (address, bytes) =
                (self.module.address(variable), self.module.size(&self.module[variable].ty));
            self.check(address, bytes, Event::BEGIN, Expr::null()).eval()
        })
    }

    /// Checks a call that writes its first operand, perhaps from its second, for as many bytes as
    /// its third. Returns the statements that must run before it.
    fn bulk(&mut self, operands: &mut [Expr], reads_second: bool) -> Block {
        let mut block = Block::new();
        let events = [Some(Event::WRITE), reads_second.then_some(Event::empty())];
        let labels = [0, 1].map(|index| {
            events[index]
                .map(|event| (event, self.label(self.spell_target(&operands[index]), event)))
        });
        for operand in &mut *operands {
            self.expr(operand);
            *operand = self.module.keep(&mut block, operand.clone());
        }
        for (index, check) in labels.into_iter().enumerate().rev() {
            if let Some((event, label)) = check {
                let (address, bytes) = (operands[index].clone(), operands[2].clone());
                block.push(self.check(address, bytes, event | Event::AGGREGATE, label).eval());
            }
        }
        block
    }

    fn call(&mut self, call: &mut Call) -> Block {
        let callee = call.direct_callee().map(|function| &self.module[function]);
        let name = callee
            .filter(|it| it.attributes.contains(Attributes::LIBRARY))
            .map(|it| &*it.symbol.name);
        let event = match (name, call.arguments.len(), self.is_host) {
            (Some("memcpy" | "memmove"), 3, _) => return self.bulk(&mut call.arguments, true),
            (Some("memset"), 3, _) => return self.bulk(&mut call.arguments, false),
            (Some("free" | "realloc"), 1.., true) => Some(Event::FREE),
            (Some("__ferry_lock" | "omp_set_lock"), 1.., false) => Some(Event::LOCK),
            (Some("omp_unset_lock"), 1, false) => Some(Event::UNLOCK),
            _ => None,
        };
        let is_indirect = !self.is_host && call.direct_callee().is_none();
        let label = is_indirect.then(|| self.label(self.spell_target(&call.callee), Event::CALL));
        self.expr(&mut call.callee);
        if let Some(label) = label {
            call.callee = self.check(call.callee.clone(), Expr::i64(0), Event::CALL, label);
        }
        self.exprs(&mut call.arguments);
        if let Some(event) = event {
            call.arguments[0] =
                self.check(call.arguments[0].clone(), Expr::i64(0), event, Expr::null());
        }
        Block::new()
    }

    fn atomic(&mut self, atomic: &mut Atomic) {
        let mut event = Event::ATOMIC | Event::WRITE | Event::UPDATE;
        match &mut atomic.operation {
            AtomicOp::Load => event = Event::ATOMIC,
            AtomicOp::Store(value) => {
                self.expr(value);
                event -= Event::UPDATE;
            }
            // Its new value must stay free of side effects.
            AtomicOp::Update { .. } => {}
            AtomicOp::CompareExchange { desired, .. } => self.expr(desired),
        }
        event.set(Event::ORDERS, atomic.ordering != Ordering::Relaxed);
        self.access(&mut atomic.place, event);
    }

    fn statements(&mut self, block: &mut Block) {
        for mut stmt in std::mem::take(block) {
            self.stmt(&mut stmt);
            let birth = match &stmt.kind {
                StmtKind::Let(variable) => self.birth(*variable),
                StmtKind::For(counted) => {
                    let mut counter = self.module.place(counted.variable);
                    if self.needs_check(&counter) {
                        self.access(&mut counter, Event::WRITE);
                        block.push(counter.address().eval());
                    }
                    None
                }
                _ => None,
            };
            block.push(stmt);
            block.extend(birth);
        }
    }
}

impl VisitorMut for Checker<'_> {
    fn block(&mut self, block: &mut Block) {
        visit::with_stack(|| self.statements(block));
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        let outer = self.span;
        if stmt.span != Span::NONE {
            self.span = stmt.span;
        }
        match &mut stmt.kind {
            StmtKind::Assign(place, value) => {
                if let Some(own) = place.as_variable().filter(|&it| self.module[it].name.is_empty())
                {
                    self.aliases.extend(self.spell_target(value).map(|spelling| (own, spelling)));
                }
                self.assigned = self.spell(place).map(|spelling| spelling.variable);
                self.expr(value);
                self.assigned = None;
                self.access(place, Event::WRITE);
            }
            // The operands of a launch include estimates, which may rest on stale data.
            StmtKind::Offload(offload) => {
                offload.block_mut().into_iter().for_each(|it| self.block(it))
            }
            _ => {
                self.walk_stmt(stmt);
                self.span = if stmt.span == Span::NONE { outer } else { stmt.span };
            }
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        let mut before = Block::new();
        visit::with_stack(|| match &mut expr.kind {
            ExprKind::Load(place) => self.access(place, Event::empty()),
            ExprKind::Atomic(atomic) => self.atomic(atomic),
            ExprKind::Call(call) => before = self.call(call),
            ExprKind::Intrinsic(Intrinsic::CopyBytes, operands) => {
                before = self.bulk(operands, true)
            }
            ExprKind::Intrinsic(Intrinsic::FillBytes, operands) => {
                before = self.bulk(operands, false)
            }
            ExprKind::Sequence(stmts, value) => {
                self.block(stmts);
                self.expr(value);
            }
            _ => self.walk_expr(expr),
        });
        *expr = std::mem::replace(expr, Expr::zero(Type::Void)).after(before);
    }
}
