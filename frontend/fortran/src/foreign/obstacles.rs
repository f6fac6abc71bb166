//! Decides what Ferry shares with gfortran as it is, what it converts, and what it cannot match.

use gfortran::*;

/// It ends the sentence "`name` cannot be used:".
pub type Obstacle = Option<String>;

pub const HOLDER: Attributes = Attributes::ALLOCATABLE.union(Attributes::POINTER);

/// Of types in types, and of interfaces in interfaces. Only a damaged file has more.
const MOST_DEPTH: usize = 64;

#[derive(Clone, Copy)]
pub struct Judge<'m> {
    module: &'m Module,
    depth: usize,
}

fn when(holds: bool, obstacle: &str) -> Obstacle {
    holds.then(|| obstacle.to_owned())
}

fn is_described(object: &Object) -> bool {
    matches!(object.shape, Shape::AssumedShape(_) | Shape::Deferred(_) | Shape::AssumedRank)
}

pub fn is_constant(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Integer(_))
}

/// Whether its bounds and its length are the same at every call, or else are the argument's own.
pub fn is_settled(object: &Object) -> bool {
    let bounds = match &object.shape {
        Shape::Explicit(all) | Shape::AssumedShape(all) => &all[..],
        Shape::AssumedSize(_) => return false,
        Shape::Deferred(_) | Shape::AssumedRank => &[],
    };
    let has_length =
        !matches!(&object.ty, Type::Character(_, Length::Stated(it)) if !is_constant(it));
    has_length && bounds.iter().flat_map(|it| it.lower.iter().chain(&it.upper)).all(is_constant)
}

impl<'m> Judge<'m> {
    pub fn new(module: &'m Module) -> Judge<'m> {
        Judge { module, depth: 0 }
    }

    fn deeper(self) -> Option<Judge<'m>> {
        (self.depth < MOST_DEPTH).then_some(Judge { depth: self.depth + 1, ..self })
    }

    /// Whether Ferry has such a type, and a module declares it.
    fn is_expressible(self, ty: &Type) -> bool {
        match *ty {
            Type::Derived(id) => !self.module[id].module.is_empty(),
            Type::Unknown | Type::Character(2.., _) => false,
            _ => true,
        }
    }

    /// The procedure that has the interface, and its attributes.
    pub fn interface(
        self,
        procedure: &'m Procedure,
        attributes: Attributes,
    ) -> (&'m Procedure, Attributes) {
        if let Interface::Like(like) = procedure.interface
            && let Symbol { kind: SymbolKind::Procedure(inner), attributes, .. } =
                &self.module[like]
            && let Some(deeper) = self.deeper()
        {
            return deeper.interface(inner, *attributes);
        }
        (procedure, attributes)
    }

    pub fn dummies(self, procedure: &'m Procedure) -> impl Iterator<Item = &'m Symbol> {
        let dummies =
            if let Interface::Dummies(all) = &procedure.interface { &all[..] } else { &[] };
        dummies.iter().flatten().map(|&dummy| &self.module[dummy])
    }

    /// Whether the interface can be written down, so that a generic name can choose it.
    pub fn is_declarable(self, procedure: &'m Procedure) -> bool {
        let (procedure, _) = self.interface(procedure, Attributes::empty());
        let is_dummy = |dummy: &'m Symbol| match &dummy.kind {
            SymbolKind::Variable(object) => self.is_expressible(&object.ty),
            SymbolKind::Procedure(inner) => self.deeper().is_some_and(|it| it.is_declarable(inner)),
            _ => false,
        };
        procedure.result.iter().all(|it| self.is_expressible(&it.object.ty))
            && self.dummies(procedure).all(is_dummy)
    }

    /// Whether Ferry's own way to call it differs from gfortran's.
    pub fn needs_conversion(self, procedure: &'m Procedure, attributes: Attributes) -> bool {
        let (procedure, attributes) = self.interface(procedure, attributes);
        let differs = |dummy: &Symbol| {
            let SymbolKind::Variable(object) = &dummy.kind else { return false };
            let is_text = matches!(object.ty, Type::Character(..))
                && !attributes.contains(Attributes::IS_BIND_C);
            is_described(object)
                || object.is_polymorphic
                || dummy.attributes.intersects(HOLDER)
                || dummy.attributes.contains(Attributes::VALUE)
                    && (is_text || dummy.attributes.contains(Attributes::OPTIONAL))
        };
        let returns_otherwise = |Returned { object, attributes }: &Returned| {
            object.shape.rank() != Some(0) || attributes.intersects(HOLDER) || !is_settled(object)
        };
        self.dummies(procedure).any(differs) || procedure.result.iter().any(returns_otherwise)
    }

    pub fn of_symbol(self, symbol: &'m Symbol) -> Obstacle {
        let has = |attributes| symbol.attributes.intersects(attributes);
        match &symbol.kind {
            _ if has(Attributes::CODIMENSION) => when(true, "it is a coarray"),
            _ if has(Attributes::PDT_TEMPLATE | Attributes::PDT_TYPE) => {
                when(true, "it has type parameters")
            }
            _ if has(Attributes::THREADPRIVATE) => when(true, "it is `threadprivate`"),
            _ if has(Attributes::CRAY_POINTEE | Attributes::EQUIVALENCED) => {
                when(true, "it shares the storage of another variable")
            }
            SymbolKind::Variable(object) => when(has(HOLDER), "it is allocatable or a pointer")
                .or_else(|| self.of_type(&object.ty)),
            SymbolKind::Parameter(object, value) => {
                self.of_type(&object.ty).or_else(|| self.of_expr(value))
            }
            SymbolKind::Procedure(procedure) if has(Attributes::PROC_POINTER) => {
                self.of_held(procedure, symbol.attributes)
            }
            SymbolKind::Procedure(procedure) => self.of_procedure(procedure, symbol.attributes),
            SymbolKind::Type(derived) => {
                derived.components.iter().find_map(|it| self.of_component(it))
            }
            SymbolKind::Namelist(members) => {
                members.iter().find_map(|&it| self.of_part("its member", it))
            }
            SymbolKind::Intrinsic | SymbolKind::Other => None,
        }
    }

    /// The obstacle of something that another entity needs.
    pub fn of_part(self, role: &str, part: SymbolId) -> Obstacle {
        let part = &self.module[part];
        let obstacle =
            self.deeper().map_or_else(|| when(true, "it needs itself"), |it| it.of_symbol(part))?;
        Some(format!("it needs {role} `{}`, and {obstacle}", part.name))
    }

    fn of_type(self, ty: &Type) -> Obstacle {
        match *ty {
            Type::Derived(id) if self.is_expressible(ty) => self.of_part("the type", id),
            Type::Character(2.., _) => when(true, "it has text of kind 4"),
            _ => when(!self.is_expressible(ty), "it has a type that Ferry lacks"),
        }
    }

    /// A pointer does not spoil its type, as copies and the end of an object leave its target alone.
    fn of_component(self, component: &Component) -> Obstacle {
        match &component.kind {
            _ if component.attributes.contains(Attributes::ALLOCATABLE) => {
                Some(format!("it has the allocatable component `{}`", component.name))
            }
            ComponentKind::Data(object) if !component.attributes.contains(Attributes::POINTER) => {
                self.of_type(&object.ty).or_else(|| self.of_expr(component.initializer.as_ref()?))
            }
            _ => {
                let has_target =
                    component.initializer.as_ref().is_some_and(|it| it.kind != ExprKind::Null);
                has_target
                    .then(|| format!("its pointer `{}` starts out with a target", component.name))
            }
        }
    }

    /// Of a dummy procedure or a procedure pointer, which either side may call.
    pub fn of_held(self, procedure: &'m Procedure, attributes: Attributes) -> Obstacle {
        let result = &self.interface(procedure, attributes).0.result;
        let returns_text =
            result.as_ref().is_some_and(|it| matches!(it.object.ty, Type::Character(..)));
        let differs = returns_text
            || !self.is_declarable(procedure)
            || self.needs_conversion(procedure, attributes);
        when(differs, "it stands for a procedure that gfortran calls in its own way")
    }

    fn of_procedure(self, procedure: &'m Procedure, attributes: Attributes) -> Obstacle {
        let (procedure, attributes) = self.interface(procedure, attributes);
        let is_interoperable = attributes.contains(Attributes::IS_BIND_C);
        let mut follows_text = false;
        for dummy in self.dummies(procedure) {
            let has_flag = dummy.attributes.contains(Attributes::VALUE | Attributes::OPTIONAL);
            let obstacle = match &dummy.kind {
                // Releases that write version 15 put the flag of its presence in two different places.
                _ if has_flag && follows_text && self.module.version == 15 => {
                    when(true, "releases of gfortran pass it differently")
                }
                SymbolKind::Variable(object) => {
                    follows_text |= matches!(object.ty, Type::Character(..));
                    self.of_dummy(object, dummy.attributes, is_interoperable)
                }
                SymbolKind::Procedure(inner) => self.of_held(inner, dummy.attributes),
                _ => when(true, "it is of a kind that Ferry lacks"),
            };
            if let Some(obstacle) = obstacle {
                return Some(format!("it has the argument `{}`, and {obstacle}", dummy.name));
            }
        }
        self.of_result(procedure.result.as_ref()?)
    }

    fn of_dummy(self, object: &Object, attributes: Attributes, is_interoperable: bool) -> Obstacle {
        let has = |wanted| attributes.intersects(wanted);
        let is_whole = has(HOLDER) || object.shape.rank() != Some(0) || has(Attributes::VALUE);
        let is_large = match &object.ty {
            Type::Character(_, Length::Stated(length)) => {
                length.kind != ExprKind::Integer(1) || has(Attributes::OPTIONAL)
            }
            Type::Character(..) => true,
            Type::Derived(_) => has(Attributes::OPTIONAL),
            _ => false,
        };
        let has_own_length =
            matches!(object.ty, Type::Character(_, Length::Assumed | Length::Deferred));
        let obstacles = [
            (has(Attributes::CODIMENSION), "it is a coarray"),
            (object.is_polymorphic && object.ty == Type::Unlimited, "it is `class(*)`"),
            (object.is_polymorphic && is_whole, "it is polymorphic, and no plain scalar"),
            (
                has(HOLDER) && object.shape.rank().is_none(),
                "it is allocatable or a pointer, of any rank",
            ),
            (has(Attributes::VALUE) && is_large, "it is text or an optional record, with `value`"),
            (
                is_interoperable && (has(HOLDER) || has_own_length),
                "C's descriptor is to hold its storage or its length",
            ),
        ];
        obstacles
            .into_iter()
            .find_map(|(holds, it)| when(holds, it))
            .or_else(|| self.of_type(&object.ty))
    }

    fn of_result(self, Returned { object, attributes }: &Returned) -> Obstacle {
        let length = match &object.ty {
            Type::Character(_, Length::Stated(length)) => Some(&**length),
            Type::Character(_, Length::Assumed) => {
                return when(true, "its result has an assumed length");
            }
            _ => None,
        };
        let bounds = if let Shape::Explicit(all) = &object.shape { &all[..] } else { &[] };
        let mut sizes = bounds.iter().flat_map(|it| it.lower.iter().chain(&it.upper)).chain(length);
        let is_held_text = attributes.intersects(HOLDER) && length.is_some();
        when(object.is_polymorphic, "its result is polymorphic")
            .or_else(|| {
                when(attributes.contains(Attributes::PROC_POINTER), "its result is a procedure")
            })
            .or_else(|| {
                when(is_held_text, "its result is allocatable or a pointer, with a stated length")
            })
            .or_else(|| self.of_type(&object.ty))
            .or_else(|| sizes.find_map(|size| self.of_expr(size)))
    }

    /// The caller works out the size of a result, from its own arguments.
    fn of_expr(self, expr: &Expr) -> Obstacle {
        let any =
            |all: &mut dyn Iterator<Item = &Expr>| all.filter_map(|it| self.of_expr(it)).next();
        let unknown =
            || when(true, "its value or its size is written in a way that Ferry does not follow");
        match &expr.kind {
            ExprKind::Opaque => unknown(),
            ExprKind::Call(callee, _) if self.module[*callee].module.is_empty() => unknown(),
            ExprKind::Array(all) | ExprKind::Operation(_, all) => any(&mut all.iter()),
            ExprKind::Structure(all) | ExprKind::Intrinsic(_, all) => {
                any(&mut all.iter().flatten())
            }
            ExprKind::Call(callee, all) => {
                self.of_part("the function", *callee).or_else(|| any(&mut all.iter().flatten()))
            }
            ExprKind::Designator(id, selectors) => {
                let Symbol { kind, attributes, .. } = &self.module[*id];
                let mut subscripts = selectors.iter().flat_map(|selector| match selector {
                    Selector::Element(subscripts) => &subscripts[..],
                    Selector::Component(..) => &[],
                });
                let own = match kind {
                    SymbolKind::Variable(object) if attributes.contains(Attributes::DUMMY) => {
                        if is_settled(object) && object.shape.rank().is_some() {
                            None
                        } else {
                            unknown()
                        }
                    }
                    SymbolKind::Variable(_) | SymbolKind::Parameter(..) => {
                        self.of_part("the variable", *id)
                    }
                    _ => unknown(),
                };
                own.or_else(|| any(&mut subscripts))
            }
            _ => None,
        }
    }
}
