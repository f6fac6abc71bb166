//! Decodes types, shapes and expressions. Each function shows the lists that it takes.

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::lists::{Cursor, UNEXPECTED};
use crate::model::*;

/// The intrinsic operators in the order of a file's table, each with its name in an expression.
#[rustfmt::skip]
pub const OPERATORS: [(&str, &str); 25] = [
    ("UPLUS", "+"), ("UMINUS", "-"), ("PLUS", "+"), ("MINUS", "-"), ("TIMES", "*"), ("DIVIDE", "/"),
    ("POWER", "**"), ("CONCAT", "//"), ("AND", ".and."), ("OR", ".or."), ("EQV", ".eqv."), ("NEQV", ".neqv."),
    ("EQ_SIGN", "=="), ("NE_SIGN", "/="), ("GT_SIGN", ">"), ("GE_SIGN", ">="), ("LT_SIGN", "<"), ("LE_SIGN", "<="),
    ("EQ", "=="), ("NE", "/="), ("GT", ">"), ("GE", ">="), ("LT", "<"), ("LE", "<="), ("NOT", ".not."),
];

/// A symbol's lists, not yet decoded.
#[derive(Clone, Copy)]
pub struct Entry<'l> {
    pub name: &'l str,
    pub module: &'l str,
    pub label: &'l str,
    pub body: Cursor<'l>,
}

pub struct Table<'l> {
    pub entries: FxHashMap<SymbolId, Entry<'l>>,
    /// A file may declare one type several times. This leads from each repeat to the first.
    repeats: FxHashMap<SymbolId, SymbolId>,
    /// By their numbers, which are unique in the file.
    component_names: FxHashMap<u32, &'l str>,
}

pub struct TypeSpec {
    /// For `class`, the record that gfortran wraps the object in.
    pub ty: Type,
    pub is_class: bool,
    /// The name in `procedure(name)`.
    pub interface: Option<SymbolId>,
}

impl<'l> Table<'l> {
    pub fn new(entries: Vec<(SymbolId, Entry<'l>)>) -> Result<Table<'l>> {
        let (mut firsts, mut repeats, mut component_names) =
            (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        for &(id, Entry { name, module, mut body, .. }) in &entries {
            if body.list()?.word()? != "DERIVED" {
                continue;
            }
            for mut component in body.list()?.all(Cursor::list)? {
                component_names.insert(component.number()?, component.name()?);
            }
            if !module.is_empty() {
                repeats.insert(id, *firsts.entry((name, module)).or_insert(id));
            }
        }
        Ok(Table { entries: entries.into_iter().collect(), repeats, component_names })
    }

    /// A number, of which 0 stands for no symbol.
    pub fn optional_id(&self, cursor: &mut Cursor) -> Result<Option<SymbolId>> {
        match SymbolId(cursor.number()?) {
            SymbolId(0) => Ok(None),
            id if self.entries.contains_key(&id) => Ok(Some(*self.repeats.get(&id).unwrap_or(&id))),
            _ => Err(Error::Damaged("it refers to a declaration that it lacks")),
        }
    }

    pub fn id(&self, cursor: &mut Cursor) -> Result<SymbolId> {
        self.optional_id(cursor)?.ok_or(UNEXPECTED)
    }

    /// `(REAL kind interface 0 0 REAL ())`, `(DERIVED type ...)`, `(CHARACTER 1 ... (length) DEFERRED_CL)`.
    pub fn type_spec(&self, cursor: &mut Cursor) -> Result<TypeSpec> {
        let mut list = cursor.list()?;
        let base = list.word()?;
        let mut ty = match base {
            "DERIVED" | "CLASS" => Type::Derived(self.id(&mut list)?),
            "INTEGER" => Type::Integer(list.number()?),
            "REAL" => Type::Real(list.number()?),
            "COMPLEX" => Type::Complex(list.number()?),
            "LOGICAL" => Type::Logical(list.number()?),
            "CHARACTER" => Type::Character(list.number()?, Length::Assumed),
            "ASSUMED" => list.skip(1).map(|()| Type::Unlimited)?,
            _ => list.skip(1).map(|()| Type::Unknown)?,
        };
        let interface = self.optional_id(&mut list)?;
        if let Type::Character(_, length) = &mut ty {
            list.skip(3)?;
            let mut stated = list.list()?;
            if !list.is_empty() {
                *length = Length::Deferred;
            } else if !stated.is_empty()
                && let Some(stated) = self.optional_expr(&mut stated)?
            {
                *length = Length::Stated(stated.into());
            }
        }
        Ok(TypeSpec { ty, is_class: base == "CLASS", interface })
    }

    /// `()`, or `(rank corank EXPLICIT lower upper ...)`.
    pub fn shape(&self, cursor: &mut Cursor) -> Result<Shape> {
        let mut list = cursor.list()?;
        if list.is_empty() {
            return Ok(Shape::Explicit(Vec::new()));
        }
        let (rank, _corank, form) = (list.number::<i8>()?, list.number::<u8>()?, list.word()?);
        let mut bounds = Vec::new();
        for _ in 0..rank {
            let (lower, upper) = (self.optional_expr(&mut list)?, self.optional_expr(&mut list)?);
            bounds.push(Bounds { lower, upper });
        }
        Ok(match form {
            "EXPLICIT" => Shape::Explicit(bounds),
            "ASSUMED_SIZE" => Shape::AssumedSize(bounds),
            "ASSUMED_SHAPE" => Shape::AssumedShape(bounds),
            "DEFERRED" => Shape::Deferred(bounds.len()),
            "ASSUMED_RANK" => Shape::AssumedRank,
            _ => return Err(UNEXPECTED),
        })
    }

    pub fn expr(&self, cursor: &mut Cursor) -> Result<Expr> {
        self.optional_expr(cursor)?.ok_or(UNEXPECTED)
    }

    /// `()`, or `(FORM type rank ...)`.
    pub fn optional_expr(&self, cursor: &mut Cursor) -> Result<Option<Expr>> {
        let mut list = cursor.list()?;
        if list.is_empty() {
            return Ok(None);
        }
        let (form, ty) = (list.word()?, self.type_spec(&mut list)?.ty);
        list.skip(1)?;
        let kind = match form {
            "CONSTANT" => constant(&ty, list)?,
            "NULL" => ExprKind::Null,
            // What the bounds of an argument say must not spoil a whole module.
            "VARIABLE" => self.designator(list).unwrap_or(ExprKind::Opaque),
            "OP" => self.operation(list)?,
            "FUNCTION" => self.call(list).unwrap_or(ExprKind::Opaque),
            "ARRAY" | "STRUCTURE" => self.constructor(form, list.list()?)?,
            _ => ExprKind::Opaque,
        };
        Ok(Some(Expr { ty, kind }))
    }

    /// `(value loop) ...`.
    fn constructor(&self, form: &str, list: Cursor) -> Result<ExprKind> {
        let mut has_loop = false;
        let values = list.all(|list| {
            let mut item = list.list()?;
            let value = self.optional_expr(&mut item)?;
            has_loop |= !item.list()?.is_empty();
            Ok(value)
        })?;
        Ok(match form {
            _ if has_loop => ExprKind::Opaque,
            "ARRAY" => {
                ExprKind::Array(values.into_iter().collect::<Option<_>>().ok_or(UNEXPECTED)?)
            }
            _ => ExprKind::Structure(values),
        })
    }

    /// `symbol ((COMPONENT type component) (ARRAY (ELEMENT rank subscript ...)) ...)`.
    fn designator(&self, mut list: Cursor) -> Result<ExprKind> {
        let symbol = self.id(&mut list)?;
        let (mut references, mut selectors) = (list.list()?, Vec::new());
        while !references.is_empty() {
            let mut reference = references.list()?;
            match reference.word()? {
                "COMPONENT" => {
                    reference.skip(1)?;
                    let name = *self.component_names.get(&reference.number()?).ok_or(UNEXPECTED)?;
                    // That is how a polymorphic object is reached.
                    selectors
                        .extend((name != "_data").then(|| Selector::Component(name.to_owned())));
                }
                "ARRAY" => {
                    let mut array = reference.list()?;
                    match (array.word()?, array.number::<i8>()?) {
                        ("FULL", _) => {}
                        ("ELEMENT", rank) => {
                            let subscripts = (0..rank).map(|_| self.expr(&mut array));
                            selectors.push(Selector::Element(subscripts.collect::<Result<_>>()?));
                        }
                        _ => return Ok(ExprKind::Opaque),
                    }
                }
                _ => return Ok(ExprKind::Opaque),
            }
        }
        Ok(ExprKind::Designator(symbol, selectors))
    }

    /// `PLUS left right ()`.
    fn operation(&self, mut list: Cursor) -> Result<ExprKind> {
        let name = list.word()?;
        let mut operators = OPERATORS.iter().chain(&[("PARENTHESES", "()")]);
        let Some((_, spelling)) = operators.find(|(known, _)| *known == name) else {
            return Ok(ExprKind::Opaque);
        };
        let operands = list.all(|list| self.optional_expr(list))?;
        Ok(ExprKind::Operation(spelling, operands.into_iter().flatten().collect()))
    }

    /// `symbol (('' argument) ...) 'specific' 1 procedure`, or `... 0 'intrinsic'`.
    fn call(&self, mut list: Cursor) -> Result<ExprKind> {
        let written = self.id(&mut list);
        let arguments = list.list()?.all(|list| {
            let mut argument = list.list()?;
            argument.skip(1)?;
            self.optional_expr(&mut argument)
        })?;
        list.skip(1)?;
        let has_gap = arguments.iter().skip_while(|it| it.is_some()).any(Option::is_some);
        Ok(match (list.number::<u8>()?, written) {
            _ if has_gap => ExprKind::Opaque,
            (0, Ok(written)) => {
                ExprKind::Intrinsic(self.entries[&written].name.to_owned(), arguments)
            }
            (1, _) => {
                self.id(&mut list).map_or(ExprKind::Opaque, |it| ExprKind::Call(it, arguments))
            }
            _ => ExprKind::Opaque,
        })
    }
}

fn constant(ty: &Type, mut list: Cursor) -> Result<ExprKind> {
    Ok(match ty {
        Type::Integer(_) => ExprKind::Integer(list.name()?.parse().map_err(|_| UNEXPECTED)?),
        Type::Real(_) => ExprKind::Real(real(&mut list)?),
        Type::Complex(_) => ExprKind::Complex(real(&mut list)?, real(&mut list)?),
        Type::Logical(_) => ExprKind::Logical(list.number::<i64>()? != 0),
        Type::Character(..) => ExprKind::Text(list.skip(1).and_then(|()| list.characters())?),
        _ => ExprKind::Opaque,
    })
}

/// `'-0.c8@-2'` is hexadecimal, with a power of 16 in decimal.
fn real(list: &mut Cursor) -> Result<String> {
    let text = list.name()?;
    let (sign, size) = text.strip_prefix('-').map_or(("", text), |size| ("-", size));
    Ok(match size {
        "@Inf@" => format!("{sign}inf"),
        "@NaN@" => "nan".to_owned(),
        _ => {
            let (digits, power) = size.split_once('@').ok_or(UNEXPECTED)?;
            format!(
                "{sign}0x{digits}p{}",
                4 * i32::from(power.parse::<i16>().map_err(|_| UNEXPECTED)?)
            )
        }
    })
}
