//! The text of expressions and places.

use super::{Printer, put, word};
use crate::*;

fn operator(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Subtract => "-",
        BinaryOp::Multiply => "*",
        BinaryOp::Divide => "/",
        BinaryOp::Remainder => "%",
        BinaryOp::ShiftLeft => "<<",
        BinaryOp::ShiftRight => ">>",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        BinaryOp::Min => "min",
        BinaryOp::Max => "max",
    }
}

fn comparator(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "==",
        Comparison::NotEqual => "!=",
        Comparison::Less => "<",
        Comparison::LessEqual => "<=",
        Comparison::Greater => ">",
        Comparison::GreaterEqual => ">=",
    }
}

impl Printer<'_> {
    pub fn expr(&mut self, expr: &Expr) {
        visit::with_stack(|| self.bare_expr(expr));
        self.annotate(&expr.ty);
    }

    /// An expression that stands alone, and so needs no parentheses around it.
    pub(super) fn whole_expr(&mut self, expr: &Expr) {
        match self.shows_types {
            true => self.expr(expr),
            false => visit::with_stack(|| self.open_expr(expr)),
        }
    }

    fn bare_expr(&mut self, expr: &Expr) {
        use ExprKind::*;
        let is_infix = matches!(
            expr.kind,
            Binary(..) | Compare(..) | Offset(_) | Conditional(_) | Convert(_) | Bitcast(_)
        );
        self.put(if is_infix { "(" } else { "" });
        self.open_expr(expr);
        self.put(if is_infix { ")" } else { "" });
    }

    fn annotate(&mut self, ty: &Type) {
        if self.shows_types {
            self.put(":");
            self.ty(ty);
        }
    }

    /// Prints the operands, with a sign between each two.
    fn infix(&mut self, operands: &[Expr], signs: &[&str]) {
        self.expr(&operands[0]);
        for (sign, operand) in signs.iter().zip(&operands[1..]) {
            put!(self, " {sign} ");
            self.expr(operand);
        }
    }

    pub(super) fn arguments<'e>(&mut self, arguments: impl IntoIterator<Item = &'e Expr>) {
        self.put("(");
        self.list(arguments, Self::whole_expr);
        self.put(")");
    }

    fn open_expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Int(value) if expr.ty == Type::Bool => put!(self, "{}", *value != 0),
            ExprKind::Int(value) => put!(self, "{value}"),
            ExprKind::Float(bits) => match expr.ty {
                Type::F32 => put!(self, "{:?}f", f32::from_bits(*bits as u32)),
                Type::F64 => put!(self, "{:?}", f64::from_bits(*bits as u64)),
                _ => put!(self, "float({bits:#x})"),
            },
            ExprKind::Zero => self.put("zero"),
            ExprKind::Load(place) => self.bare_place(place),
            ExprKind::Address(place) => {
                self.put("&");
                self.bare_place(place);
            }
            ExprKind::Function(function) => self.function(*function),
            ExprKind::LabelAddress(label) => put!(self, "&L{}", label.0),
            ExprKind::SizeOf(ty) => {
                self.put("size_of(");
                self.ty(ty);
                self.put(")");
            }
            ExprKind::Unary(op, operand) => {
                self.put(match op {
                    UnaryOp::Negate => "-",
                    UnaryOp::Not => "!",
                    UnaryOp::Conjugate => "conjugate ",
                });
                self.expr(operand);
            }
            ExprKind::Binary(op, operands) => self.infix(&operands[..], &[operator(*op)]),
            ExprKind::Compare(comparison, operands) => {
                self.infix(&operands[..], &[comparator(*comparison)])
            }
            ExprKind::Offset(operands) => self.infix(&operands[..], &["offset"]),
            ExprKind::Conditional(operands) => self.infix(&operands[..], &["?", ":"]),
            ExprKind::Convert(operand) | ExprKind::Bitcast(operand) => {
                self.expr(operand);
                self.put(if matches!(expr.kind, ExprKind::Convert(_)) {
                    " as "
                } else {
                    " bits as "
                });
                self.ty(&expr.ty);
            }
            ExprKind::Call(call) => {
                self.bare_expr(&call.callee);
                self.arguments(&call.arguments);
            }
            ExprKind::Intrinsic(intrinsic, operands) => {
                self.put(&word(intrinsic));
                self.arguments(operands);
            }
            ExprKind::Atomic(atomic) => self.atomic(atomic),
            ExprKind::Sequence(stmts, value) => {
                self.put("(do");
                self.block(stmts);
                self.keyed(" then ", value);
                self.put(")");
            }
        }
    }

    fn atomic(&mut self, atomic: &Atomic) {
        put!(self, "atomic {}(", word(atomic.ordering));
        self.place(&atomic.place);
        match &atomic.operation {
            AtomicOp::Load => {}
            AtomicOp::Store(value) => {
                self.put(" = ");
                self.expr(value);
            }
            AtomicOp::Update { old, new } => {
                self.put(" from ");
                self.variable(*old);
                self.put(" to ");
                self.expr(new);
            }
            AtomicOp::CompareExchange { expected, desired, failure, is_weak } => {
                self.put(if *is_weak { " weakly if " } else { " if " });
                self.place(expected);
                self.put(" to ");
                self.expr(desired);
                put!(self, " else {}", word(failure));
            }
        }
        self.put(")");
    }

    pub fn place(&mut self, place: &Place) {
        self.bare_place(place);
        self.annotate(&place.ty);
    }

    fn bare_place(&mut self, place: &Place) {
        visit::with_stack(|| match &place.kind {
            PlaceKind::Var(variable) => {
                self.variable(*variable);
                self.put(if place.access.contains(Access::AMONG_TEAMS) { "@teams" } else { "" });
                self.put(if place.access.contains(Access::AMONG_THREADS) {
                    "@threads"
                } else {
                    ""
                });
            }
            PlaceKind::Deref(pointer)
                if let ExprKind::Offset(operands) = &pointer.kind
                    && operands[0].ty.element() == Some(&place.ty)
                    && !place.access.contains(Access::VOLATILE) =>
            {
                self.expr(&operands[0]);
                self.keyed("[", &operands[1]);
                self.put("]");
            }
            PlaceKind::Deref(pointer) => {
                match pointer.kind {
                    ExprKind::Address(_) => self.arguments([&**pointer]),
                    _ => self.expr(pointer),
                }
                self.put(if place.access.contains(Access::VOLATILE) { ".volatile" } else { ".*" });
            }
            PlaceKind::Field(base, position) => {
                self.bare_place(base);
                let field = match base.ty {
                    Type::Record(record) => self.module[record].fields.get(*position as usize),
                    _ => None,
                };
                match field.filter(|field| !field.name.is_empty()) {
                    Some(field) => put!(self, ".{}", field.name),
                    None => put!(self, ".{position}"),
                }
            }
            PlaceKind::Index(base, index) => {
                self.bare_place(base);
                self.keyed("[", index);
                self.put("]");
            }
            PlaceKind::Described(base, part) => {
                self.bare_place(base);
                put!(self, ".{}", word(part));
            }
            PlaceKind::Element(base, indices) => {
                self.bare_place(base);
                self.arguments(indices);
            }
        });
    }
}
