//! Checks what code generation relies on:
//!
//! - each variable that is used is a global, or has been declared in an enclosing block;
//! - operands, assigned values, arguments and results have the types that their operations state;
//! - `Break` and `Continue` are inside a loop, and each label is defined once in its function;
//! - an initialiser's pieces are in order, and refer only to globals.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::print::Printer;
use crate::visit::Visitor;
use crate::*;

/// Describes the first fault, with the code that has it.
pub fn verify(module: &Module) -> Result<(), String> {
    for variable in module.variables.values() {
        let pieces = variable.global.as_ref().and_then(|global| global.initializer.as_ref());
        verify_pieces(module, pieces.map_or(&[], Vec::as_slice))
            .map_err(|fault| format!("the initialiser of `{}` {fault}", variable.name))?;
    }
    for function in module.functions.values() {
        verify_function(module, function)
            .map_err(|fault| format!("in `{}`, {fault}", function.symbol.name))?;
    }
    Ok(())
}

fn verify_pieces(module: &Module, pieces: &[Piece]) -> Result<(), &'static str> {
    if pieces.windows(2).any(|pair| pair[0].end() > pair[1].offset) {
        return Err("has pieces that overlap or are out of order");
    }
    let is_local = |piece: &Piece| matches!(piece.value, PieceValue::Address(Referent::Variable(id), _) if module[id].global.is_none());
    if pieces.iter().any(is_local) { Err("refers to a local variable") } else { Ok(()) }
}

fn verify_function(module: &Module, function: &Function) -> Result<(), String> {
    let Some(body) = &function.body else { return Ok(()) };
    let types = function.parameters.iter().map(|&parameter| &module[parameter].ty);
    if !all_agree(types, &function.signature.parameters) {
        return Err("the parameters do not match the signature".to_owned());
    }
    let mut verifier = Verifier {
        module,
        result: &function.signature.result,
        declarations: Vec::new(),
        declared: FxHashMap::default(),
        loops: 0,
        labels: FxHashSet::default(),
        targets: Vec::new(),
        fault: None,
    };
    function.parameters.iter().for_each(|&parameter| verifier.declare(parameter));
    verifier.block(body);
    let missing = verifier.targets.iter().find(|label| !verifier.labels.contains(label));
    let missing = missing.map(|label| format!("the label L{} is not defined", label.0));
    verifier.fault.or(missing).map_or(Ok(()), Err)
}

/// Any pointer may stand for another, and an array's length may have been unknown.
fn agree(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Pointer(_), Type::Pointer(_)) => true,
        (Type::Array(a, Length::Fixed(m)), Type::Array(b, Length::Fixed(n))) => {
            m == n && agree(a, b)
        }
        (Type::Array(a, _), Type::Array(b, _)) => agree(a, b),
        _ => a == b,
    }
}

fn all_agree<'t>(types: impl ExactSizeIterator<Item = &'t Type>, wanted: &[Type]) -> bool {
    types.len() == wanted.len() && types.zip(wanted).all(|(ty, wanted)| agree(ty, wanted))
}

fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Int { .. })
}

fn is_scalar(ty: &Type) -> bool {
    !ty.is_aggregate() && !matches!(ty, Type::Void | Type::Function(_))
}

fn is_size(value: &Expr) -> bool {
    matches!(value.ty, Type::Int { bits: 64, .. })
}

fn takes(op: BinaryOp, ty: &Type) -> bool {
    use BinaryOp::*;
    match ty {
        Type::Int { .. } => true,
        Type::Vector(lane, _) => takes(op, lane),
        Type::Bool => matches!(op, And | Or | Xor | Min | Max),
        Type::Float(_) => matches!(op, Add | Subtract | Multiply | Divide | Remainder | Min | Max),
        Type::Complex(_) => matches!(op, Add | Subtract | Multiply | Divide),
        Type::Pointer(_) => matches!(op, Min | Max),
        _ => false,
    }
}

fn converts(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (_, Type::Void) => true,
        (Type::Vector(_, m), Type::Vector(_, n)) => m == n,
        (Type::Vector(..), _) => false,
        _ => agree(from, to) || (is_scalar(from) && is_scalar(to)),
    }
}

fn is_valid_intrinsic(intrinsic: Intrinsic, operands: &[Expr], ty: &Type) -> bool {
    use Intrinsic::*;
    match (intrinsic, operands) {
        (CopyBytes, [to, from, bytes]) => {
            to.ty.is_pointer() && from.ty.is_pointer() && is_size(bytes)
        }
        (FillBytes, [to, byte, bytes]) => {
            to.ty.is_pointer() && is_integer(&byte.ty) && is_size(bytes)
        }
        (MakeComplex, [real, imaginary]) => {
            matches!(ty, Type::Complex(part) if real.ty == Type::Float(*part) && real.ty == imaginary.ty)
        }
        (RealPart | ImaginaryPart, [whole]) => {
            matches!(whole.ty, Type::Complex(part) if *ty == Type::Float(part))
        }
        (MakeVector, _) => matches!(ty, Type::Vector(lane, lanes)
            if operands.len() == *lanes as usize && operands.iter().all(|operand| operand.ty == **lane)),
        (Alloca, [bytes]) => is_size(bytes) && ty.is_pointer(),
        (VaStart | VaEnd | VaArg, [list]) => list.ty.is_pointer(),
        (VaCopy, [to, from]) => to.ty.is_pointer() && from.ty.is_pointer(),
        (Expect, [value, expected]) => {
            value.ty == *ty && expected.ty == *ty && (is_integer(ty) || *ty == Type::Bool)
        }
        (Assume, [condition]) => condition.ty == Type::Bool,
        (Trap, []) => true,
        (Overflows(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply), [a, b]) => {
            is_integer(&a.ty) && a.ty == b.ty && *ty == Type::Bool
        }
        (Named(_), _) => operands.iter().all(|operand| is_scalar(&operand.ty)),
        _ => false,
    }
}

struct Verifier<'a> {
    module: &'a Module,
    result: &'a Type,
    /// The declarations in scope, oldest first, and how many each variable has among them.
    declarations: Vec<VarId>,
    declared: FxHashMap<VarId, u32>,
    loops: u32,
    labels: FxHashSet<LabelId>,
    targets: Vec<LabelId>,
    fault: Option<String>,
}

impl Verifier<'_> {
    fn require(&mut self, holds: bool, fault: &str, code: impl FnOnce(&mut Printer)) {
        if !holds && self.fault.is_none() {
            let mut printer = Printer::new(self.module).with_types();
            code(&mut printer);
            self.fault =
                Some(format!("{fault}: {}", printer.finish().lines().next().unwrap_or_default()));
        }
    }

    fn declare(&mut self, variable: VarId) {
        self.declarations.push(variable);
        *self.declared.entry(variable).or_default() += 1;
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = self.declarations.len();
        inside(self);
        for variable in self.declarations.drain(outer..) {
            self.declared.entry(variable).and_modify(|count| *count -= 1);
        }
    }

    fn uses(&mut self, variable: VarId) {
        let is_declared = self.declared.get(&variable).is_some_and(|&count| count > 0);
        let has_storage = is_declared || self.module[variable].global.is_some();
        self.require(has_storage, "a variable has no storage here", |out| out.variable(variable));
    }

    fn measures(&mut self, mut ty: &Type) {
        while let Type::Array(element, length) = ty {
            if let Length::Variable(length) = length {
                self.uses(*length);
            }
            ty = element;
        }
    }

    fn is_well_typed_stmt(&self, stmt: &Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Bind(_, address) | StmtKind::GotoAddress(address) => address.ty.is_pointer(),
            StmtKind::Assign(place, value) => agree(&place.ty, &value.ty),
            StmtKind::If(condition, ..) => condition.ty == Type::Bool,
            StmtKind::While(repeat) => repeat.condition.ty == Type::Bool,
            StmtKind::For(counted) => {
                let ty = &self.module[counted.variable].ty;
                let steps = match ty {
                    Type::Pointer(_) => {
                        is_size(&counted.step) && counted.relation != Relation::Through
                    }
                    _ => is_integer(ty) && counted.step.ty == *ty,
                };
                steps && agree(&counted.start.ty, ty) && is_scalar(&counted.limit.ty)
            }
            StmtKind::Switch(switch) => is_integer(&switch.value.ty),
            StmtKind::Return(Some(value)) => agree(&value.ty, self.result),
            _ => true,
        }
    }

    fn is_well_typed(&self, expr: &Expr) -> bool {
        let ty = &expr.ty;
        match &expr.kind {
            ExprKind::Int(_) => is_integer(ty) || ty.is_pointer() || *ty == Type::Bool,
            ExprKind::Float(_) => matches!(ty, Type::Float(_)),
            ExprKind::Zero => true,
            ExprKind::Load(place) => agree(&place.ty, ty),
            ExprKind::Address(place) => {
                ty.is_pointer() && self.field(place).is_none_or(|field| field.bits.is_none())
            }
            ExprKind::Function(_) | ExprKind::LabelAddress(_) => ty.is_pointer(),
            ExprKind::SizeOf(_) => is_size(expr),
            ExprKind::Unary(op, operand) => {
                let like = if *op == UnaryOp::Not { BinaryOp::Xor } else { BinaryOp::Subtract };
                operand.ty == *ty && takes(like, ty)
            }
            ExprKind::Binary(op, operands) => {
                takes(*op, ty) && operands.iter().all(|operand| agree(&operand.ty, ty))
            }
            ExprKind::Compare(_, operands) => {
                let [a, b] = &**operands;
                let yields = match (&a.ty, ty) {
                    (Type::Vector(_, m), Type::Vector(lane, n)) => m == n && is_integer(lane),
                    (Type::Vector(..), _) => false,
                    _ => *ty == Type::Bool,
                };
                yields && is_scalar(&a.ty) && agree(&a.ty, &b.ty)
            }
            ExprKind::Convert(operand) => converts(&operand.ty, ty),
            ExprKind::Bitcast(operand) => {
                is_scalar(ty)
                    && is_scalar(&operand.ty)
                    && self.module.size_of(ty) == self.module.size_of(&operand.ty)
            }
            ExprKind::Offset(operands) => {
                ty.is_pointer() && operands[0].ty.is_pointer() && is_size(&operands[1])
            }
            ExprKind::Conditional(operands) => {
                operands[0].ty == Type::Bool
                    && operands[1..].iter().all(|arm| *ty == Type::Void || agree(&arm.ty, ty))
            }
            ExprKind::Call(call) => {
                let Signature { parameters, result, is_variadic } = &*call.signature;
                let named = if *is_variadic { parameters.len() } else { usize::MAX };
                let arguments = call.arguments.iter().take(named).map(|argument| &argument.ty);
                call.callee.ty.is_pointer() && agree(result, ty) && all_agree(arguments, parameters)
            }
            ExprKind::Intrinsic(intrinsic, operands) => {
                is_valid_intrinsic(*intrinsic, operands, ty)
            }
            ExprKind::Atomic(atomic) => {
                let fits = |other: &Type| agree(other, &atomic.place.ty);
                match &atomic.operation {
                    AtomicOp::Load => fits(ty),
                    AtomicOp::Store(value) => fits(&value.ty),
                    AtomicOp::Update { old, new } => {
                        fits(&self.module[*old].ty)
                            && fits(&new.ty)
                            && (fits(ty) || *ty == Type::Void)
                    }
                    AtomicOp::CompareExchange { expected, desired, .. } => {
                        fits(&expected.ty) && fits(&desired.ty) && *ty == Type::Bool
                    }
                }
            }
            ExprKind::Sequence(_, value) => agree(&value.ty, ty),
        }
    }

    fn field(&self, place: &Place) -> Option<&Field> {
        match &place.kind {
            PlaceKind::Field(base, position) => match base.ty {
                Type::Record(record) => self.module[record].fields.get(*position as usize),
                _ => None,
            },
            _ => None,
        }
    }

    fn is_well_typed_place(&self, place: &Place) -> bool {
        match &place.kind {
            PlaceKind::Var(variable) => agree(&self.module[*variable].ty, &place.ty),
            PlaceKind::Deref(pointer) => pointer.ty.is_pointer(),
            PlaceKind::Field(..) => {
                self.field(place).is_some_and(|field| agree(&field.ty, &place.ty))
            }
            PlaceKind::Index(base, index) => {
                is_size(index)
                    && match &base.ty {
                        Type::Array(element, _) | Type::Vector(element, _) => {
                            agree(element, &place.ty)
                        }
                        Type::Complex(part) => place.ty == Type::Float(*part),
                        _ => false,
                    }
            }
            PlaceKind::Described(base, _) => matches!(base.ty, Type::Descriptor(_)),
            PlaceKind::Element(base, indices) => matches!(&base.ty, Type::Descriptor(descriptor)
                if indices.len() == usize::from(descriptor.rank) && indices.iter().all(is_size)),
        }
    }
}

impl Visitor for Verifier<'_> {
    fn block(&mut self, block: &[Stmt]) {
        self.scoped(|this| this.walk_block(block));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        self.require(self.is_well_typed_stmt(stmt), "a statement is ill-typed", |out| {
            out.stmt(stmt)
        });
        let is_loop = matches!(stmt.kind, StmtKind::While(_) | StmtKind::For(_));
        self.loops += u32::from(is_loop);
        match &stmt.kind {
            // Clauses declare variables of their own, by rules that lowering applies.
            StmtKind::Construct(_, body) => self.block(body),
            _ => self.walk_stmt(stmt),
        }
        self.loops -= u32::from(is_loop);
        match &stmt.kind {
            StmtKind::Let(variable) => {
                self.measures(&self.module[*variable].ty);
                self.declare(*variable);
            }
            StmtKind::Bind(variable, _) => self.declare(*variable),
            StmtKind::For(counted) => self.uses(counted.variable),
            StmtKind::Break | StmtKind::Continue => {
                self.require(self.loops > 0, "no loop surrounds", |out| out.stmt(stmt));
            }
            StmtKind::Label(label) => {
                let is_new = self.labels.insert(*label);
                self.require(is_new, "a label is defined twice", |out| out.stmt(stmt));
            }
            StmtKind::Goto(label) => self.targets.push(*label),
            StmtKind::Switch(switch) => {
                self.targets
                    .extend(switch.cases.iter().map(|case| case.label).chain([switch.default]));
            }
            StmtKind::Offload(offload) => {
                offload.variables().into_iter().for_each(|named| self.uses(named))
            }
            _ => {}
        }
    }

    fn expr(&mut self, expr: &Expr) {
        self.require(self.is_well_typed(expr), "an expression is ill-typed", |out| out.expr(expr));
        if let ExprKind::Atomic(atomic) = &expr.kind
            && let AtomicOp::Update { old, new } = &atomic.operation
        {
            self.place(&atomic.place);
            return self.scoped(|this| {
                this.declare(*old);
                this.expr(new);
            });
        }
        // An operand may be what declares a length.
        self.walk_expr(expr);
        match &expr.kind {
            ExprKind::SizeOf(ty) => self.measures(ty),
            ExprKind::Offset(operands) => {
                self.measures(operands[0].ty.element().unwrap_or(&Type::Void))
            }
            ExprKind::LabelAddress(label) => self.targets.push(*label),
            _ => {}
        }
    }

    fn place(&mut self, place: &Place) {
        self.require(self.is_well_typed_place(place), "a place is ill-typed", |out| {
            out.place(place)
        });
        self.walk_place(place);
        match &place.kind {
            PlaceKind::Var(variable) => self.uses(*variable),
            PlaceKind::Index(..) => self.measures(&place.ty),
            _ => {}
        }
    }
}
