//! Lists the memory that a loop's body touches, each address as a polynomial where it is one.

use hir::visit::Visitor;
use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::polynomial::{Atom, Polynomial};
use crate::common::loops::Header;
use crate::common::rewrite;

/// Longer polynomials are no subscripts worth a test, and multiplying them is slow.
const MOST_TERMS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Object(VarId),
    /// The atom of a pointer that the loop does not change, and whether it is `restrict`.
    Pointer(Atom, bool),
    Unknown,
}

pub struct Touch {
    pub base: Base,
    pub address: Option<Polynomial>,
    pub bytes: i64,
    /// The type, if C's aliasing rule holds the access to it.
    pub ty: Option<Type>,
    pub is_write: bool,
    /// A whole scalar variable, whose uses by name are judged apart.
    pub is_scalar: bool,
    pub name: String,
}

/// The values that a loop's variable takes, both ends included.
pub struct Extent {
    pub atom: Atom,
    pub lowest: Polynomial,
    pub highest: Polynomial,
    pub step: i64,
}

pub struct Accesses<'a> {
    module: &'a Module,
    /// The variables that a pointer may reach.
    addressed: &'a FxHashSet<VarId>,
    /// The variables of which each iteration has its own.
    own: FxHashSet<VarId>,
    assignments: FxHashMap<VarId, usize>,
    known: FxHashMap<VarId, Polynomial>,
    keys: FxHashMap<String, Atom>,
    /// How many conditions guard the code at hand.
    conditions: usize,
    /// An `I64` for each atom.
    pub atoms: Vec<Expr>,
    /// Outermost first: the first is the loop in question.
    pub loops: Vec<Extent>,
    pub touches: Vec<Touch>,
}

impl<'a> Accesses<'a> {
    /// `None` if the loop's own range is no polynomial.
    pub fn of(
        module: &'a Module,
        addressed: &'a FxHashSet<VarId>,
        counted: &For,
        mut own: FxHashSet<VarId>,
    ) -> Option<Accesses<'a>> {
        let mut assignments: FxHashMap<VarId, usize> = FxHashMap::default();
        visit::each_stmt(&counted.body, |stmt| match &stmt.kind {
            StmtKind::Let(variable) => own.extend([*variable]),
            StmtKind::Assign(place, _) => {
                place.root().into_iter().for_each(|it| *assignments.entry(it).or_default() += 1)
            }
            StmtKind::For(inner) => own.extend([inner.variable]),
            _ => {}
        });
        own.insert(counted.variable);
        let mut accesses = Accesses {
            module,
            addressed,
            own,
            assignments,
            known: FxHashMap::default(),
            keys: FxHashMap::default(),
            conditions: 0,
            atoms: Vec::new(),
            loops: Vec::new(),
            touches: Vec::new(),
        };
        accesses.enter(counted).then_some(accesses)
    }

    /// Walks a loop, and returns whether its variable has a known range.
    fn enter(&mut self, counted: &For) -> bool {
        Header::of(counted).bounds().into_iter().for_each(|bound| self.expr(bound));
        let extent = self.extent(counted);
        let is_known = extent.is_some();
        self.known.extend(extent.as_ref().map(|it| (counted.variable, Polynomial::atom(it.atom))));
        self.loops.extend(extent);
        self.block(&counted.body);
        self.known.remove(&counted.variable);
        is_known
    }

    fn extent(&mut self, counted: &For) -> Option<Extent> {
        let changes = |it: &Stmt| match &it.kind {
            StmtKind::Assign(place, _) => place.root() == Some(counted.variable),
            StmtKind::For(inner) => inner.variable == counted.variable,
            _ => false,
        };
        if self.addressed.contains(&counted.variable) || visit::any_stmt(&counted.body, changes) {
            return None;
        }
        let Type::Int { bits, .. } = counted.step.ty else { return None };
        let step = counted.step.clone().convert(Type::Int { bits, signed: true }).as_int()?;
        let step = i64::try_from(step).ok().filter(|&step| step != 0)?;
        let (start, limit) = (self.integer(&counted.start)?, self.integer(&counted.limit)?);
        let last = match counted.relation {
            Relation::Less | Relation::Greater | Relation::NotEqual => {
                limit - Polynomial::constant(step.signum())
            }
            _ => limit,
        };
        let (lowest, highest) = if step > 0 { (start, last) } else { (last, start) };
        self.atoms.push(self.module.load(counted.variable).convert(Type::I64));
        Some(Extent { atom: self.atoms.len() - 1, lowest, highest, step })
    }

    fn atom(&mut self, value: &Expr) -> Atom {
        *self.keys.entry(format!("{value:?}")).or_insert_with(|| {
            self.atoms.push(value.clone().convert(Type::I64));
            self.atoms.len() - 1
        })
    }

    /// Whether the loop cannot change a place by name, and a test before the loop may read it.
    fn is_fixed(&self, place: &Place) -> bool {
        match &place.kind {
            PlaceKind::Var(variable) => {
                !self.own.contains(variable) && !self.assignments.contains_key(variable)
            }
            PlaceKind::Field(record, _) | PlaceKind::Described(record, _) => self.is_fixed(record),
            PlaceKind::Deref(pointer) => {
                self.conditions == 0
                    && matches!(&pointer.kind, ExprKind::Load(it) if self.is_fixed(it))
            }
            PlaceKind::Index(..) | PlaceKind::Element(..) => false,
        }
    }

    fn integer(&mut self, value: &Expr) -> Option<Polynomial> {
        if let Some(constant) = value.as_int() {
            return Some(Polynomial::constant(constant as i64));
        }
        let Type::Int { bits, .. } = value.ty else { return None };
        let polynomial = visit::with_stack(|| match &value.kind {
            ExprKind::Load(place) if self.is_fixed(place) => {
                Some(Polynomial::atom(self.atom(value)))
            }
            ExprKind::Load(place) => self.known.get(&place.as_variable()?).cloned(),
            ExprKind::SizeOf(ty) => self.size(ty),
            ExprKind::Convert(inner) => match inner.ty {
                Type::Int { bits: from, .. } if from <= bits || bits >= 32 => self.integer(inner),
                _ => None,
            },
            ExprKind::Unary(UnaryOp::Negate, inner) => Some(-self.integer(inner)?),
            ExprKind::Binary(op, operands) => {
                let (left, right) = (self.integer(&operands[0])?, self.integer(&operands[1])?);
                match (op, right.as_constant()) {
                    (BinaryOp::Add, _) => Some(left + right),
                    (BinaryOp::Subtract, _) => Some(left - right),
                    (BinaryOp::Multiply, _) => Some(left * right),
                    (BinaryOp::Divide, Some(1..))
                        if self.loops.iter().all(|it| !left.mentions(it.atom)) =>
                    {
                        let quotient = left.evaluate(&self.atoms) / right.evaluate(&self.atoms);
                        Some(Polynomial::atom(self.atom(&quotient)))
                    }
                    _ => None,
                }
            }
            _ => None,
        });
        polynomial.filter(|it| it.terms() <= MOST_TERMS)
    }

    fn size(&mut self, ty: &Type) -> Option<Polynomial> {
        match (ty, self.module.size_of(ty)) {
            (_, Some(bytes)) => Some(Polynomial::constant(bytes as i64)),
            (Type::Array(element, length), None) => {
                let length = match *length {
                    Length::Variable(length) => self.integer(&self.module.load(length))?,
                    Length::Fixed(length) => Polynomial::constant(length as i64),
                    Length::Unknown => return None,
                };
                Some(length * self.size(element)?)
            }
            _ => None,
        }
    }

    fn moved(
        &mut self,
        address: Option<Polynomial>,
        count: &Expr,
        element: &Type,
    ) -> Option<Polynomial> {
        Some(address? + self.integer(count)? * self.size(element)?)
    }

    fn pointer(&mut self, value: &Expr) -> (Base, Option<Polynomial>) {
        match (&value.kind, value.ty.element()) {
            (ExprKind::Address(place), _) => self.locate(place),
            (ExprKind::Convert(inner), _) if inner.ty.is_pointer() => self.pointer(inner),
            (ExprKind::Offset(operands), Some(element)) => {
                let (base, address) = self.pointer(&operands[0]);
                (base, self.moved(address, &operands[1], element))
            }
            (ExprKind::Load(place), _) if self.is_fixed(place) => {
                let atom = self.atom(value);
                let is_restrict = place.as_variable().is_some_and(|it| self.module[it].is_restrict);
                (Base::Pointer(atom, is_restrict), Some(Polynomial::atom(atom)))
            }
            _ => (Base::Unknown, None),
        }
    }

    fn locate(&mut self, place: &Place) -> (Base, Option<Polynomial>) {
        match &place.kind {
            PlaceKind::Var(variable) => {
                let address = self.module.address(*variable);
                (Base::Object(*variable), Some(Polynomial::atom(self.atom(&address))))
            }
            PlaceKind::Deref(pointer) => self.pointer(pointer),
            PlaceKind::Field(record, position) => {
                let (base, address) = self.locate(record);
                let Type::Record(id) = record.ty else { return (base, None) };
                let field = &self.module[id].fields[*position as usize];
                let offset =
                    field.bits.is_none().then(|| Polynomial::constant(field.offset as i64));
                (base, address.zip(offset).map(|(address, offset)| address + offset))
            }
            PlaceKind::Index(array, index) => {
                let (base, address) = self.locate(array);
                (base, self.moved(address, index, &place.ty))
            }
            PlaceKind::Described(descriptor, _) => (self.locate(descriptor).0, None),
            PlaceKind::Element(..) => (Base::Unknown, None),
        }
    }

    fn touch(&mut self, place: &Place, is_write: bool) {
        self.walk_place(place);
        let (base, address) = self.locate(place);
        let is_scalar = place.as_variable().is_some() && !place.ty.is_aggregate();
        if let Base::Object(variable) = base {
            let Variable { global, is_constant, .. } = &self.module[variable];
            let is_hidden = global.is_none() && !self.addressed.contains(&variable);
            if self.own.contains(&variable) || *is_constant || (is_scalar && is_hidden) {
                return;
            }
        }
        let named = rewrite::base_variable(place).or(match &place.kind {
            PlaceKind::Deref(pointer) => {
                uses::free_variables_of(self.module, pointer).into_keys().next()
            }
            _ => None,
        });
        self.touches.push(Touch {
            base,
            address,
            bytes: self.module.size_of(&place.ty).unwrap_or_default() as i64,
            ty: place.access.contains(Access::TYPED).then(|| place.ty.clone()),
            is_write,
            is_scalar,
            name: named.map_or("memory".to_owned(), |it| format!("`{}`", self.module[it].name)),
        });
    }
}

impl Visitor for Accesses<'_> {
    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Assign(place, value) => {
                self.expr(value);
                self.touch(place, true);
                let is_named_value = |it: &VarId| {
                    self.own.contains(it)
                        && self.assignments[it] == 1
                        && !self.addressed.contains(it)
                };
                if let Some(variable) = place.as_variable().filter(is_named_value)
                    && let Some(value) = self.integer(value)
                {
                    self.known.insert(variable, value);
                }
            }
            StmtKind::For(counted) => _ = self.enter(counted),
            StmtKind::If(..) | StmtKind::While(_) => {
                self.conditions += 1;
                self.walk_stmt(stmt);
                self.conditions -= 1;
            }
            // What follows one of these may not run.
            StmtKind::Switch(_) | StmtKind::Goto(_) | StmtKind::Continue | StmtKind::Break => {
                self.walk_stmt(stmt);
                self.conditions += 1;
            }
            _ => self.walk_stmt(stmt),
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Load(place) => self.touch(place, false),
            ExprKind::Conditional(_) => {
                self.conditions += 1;
                self.walk_expr(expr);
                self.conditions -= 1;
            }
            _ => self.walk_expr(expr),
        }
    }
}
