//! Spells the statements of a nest in its language.

use super::model::*;

/// Where a loop stands that is independent by construction.
pub struct Independent {
    pub seed: u64,
    pub line: usize,
}

#[derive(Default)]
pub struct Program {
    pub text: String,
    pub independent: Vec<Independent>,
    lines: usize,
}

impl Program {
    pub(super) fn put(&mut self, lines: impl AsRef<str>) {
        for line in lines.as_ref().lines() {
            self.text.extend([line, "\n"]);
            self.lines += 1;
        }
    }
}

pub const SIZES: [&str; 4] = ["n", "m", "k", "ld"];

pub fn type_name(language: Language, ty: Type) -> &'static str {
    let names = match ty {
        Type::Double => ["double", "real(8)"],
        Type::Float => ["float", "real(4)"],
        Type::Int => ["int", "integer"],
        Type::Long => ["long", "integer(8)"],
        Type::Byte => ["unsigned char", "integer"],
        Type::Unsigned => ["unsigned", "integer"],
        Type::Truth => ["int", "logical"],
    };
    names[language as usize]
}

pub fn object_name(language: Language, object: usize) -> String {
    let is_component = language == Language::Fortran && OBJECTS[object].home == Home::Component;
    format!("{}g{object}", if is_component { "box%" } else { "" })
}

/// Fortran's loops of one depth have one variable for each kind.
fn index_name(depth: usize, ty: Type) -> String {
    format!("{}{depth}", if ty == Type::Long { "l" } else { "i" })
}

pub struct Writer<'a> {
    pub nest: &'a Nest,
    pub program: &'a mut Program,
    /// The types of the variables of the loops around.
    indices: Vec<Type>,
}

impl<'a> Writer<'a> {
    pub fn new(nest: &'a Nest, program: &'a mut Program) -> Writer<'a> {
        Writer { nest, program, indices: Vec::new() }
    }

    fn either<T>(&self, c: T, fortran: T) -> T {
        if self.nest.language == Language::C { c } else { fortran }
    }

    pub fn view_name(&self, view: usize) -> String {
        match self.nest.views[view] {
            View { form: Form::Global, object, .. } => object_name(self.nest.language, object),
            View { form: Form::Member, .. } => format!("a{view}->x"),
            _ => format!("a{view}"),
        }
    }

    fn place(&self, place: &Place) -> String {
        let (view, subscripts) = match place {
            Place::Scalar(scalar) => return format!("s{scalar}"),
            Place::Element(view, subscripts) => (*view, subscripts),
        };
        // An associate name counts from 1.
        let first =
            i64::from(self.either(false, matches!(self.nest.views[view].form, Form::Derived(_))));
        let mut subscripts =
            Vec::from_iter(subscripts.iter().map(|it| self.expr(&(it.clone() + first))));
        let c = format!("[{}]", subscripts.join("]["));
        subscripts.reverse();
        self.view_name(view) + &self.either(c, format!("({})", subscripts.join(", ")))
    }

    fn operand(&self, expr: &Expr) -> String {
        match expr {
            Expr::Binary(..) | Expr::Half(_) | Expr::Constant(..0) => {
                format!("({})", self.expr(expr))
            }
            _ => self.expr(expr),
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        let as_type =
            |operand: &Expr, ty| self.expr(&self.either(operand.clone(), operand.clone().to(ty)));
        match expr {
            Expr::Constant(value) => value.to_string(),
            Expr::Index(depth) => index_name(*depth, self.indices[*depth]),
            Expr::Size(size) => SIZES[*size as usize].into(),
            Expr::Load(place) => self.place(place),
            Expr::Binary(operator, operands) => self.binary(*operator, operands),
            Expr::Convert(ty, operand) if self.nest.language == Language::C => {
                format!("({}){}", type_name(Language::C, *ty), self.operand(operand))
            }
            Expr::Convert(ty, operand) => match (ty, self.expr(operand)) {
                (Type::Double, text) => format!("real({text}, 8)"),
                (Type::Float, text) => format!("real({text})"),
                (Type::Long, text) => format!("int({text}, 8)"),
                (Type::Byte, text) => format!("iand(int({text}), 255)"),
                (_, text) => format!("int({text})"),
            },
            Expr::Half(operand) => self.operand(operand) + self.either(" * 0.5", " * 0.5d0"),
            Expr::Shuffled(at) => {
                let at = self.expr(at);
                self.either(format!("order[{at}]"), format!("order({at})"))
            }
            Expr::Blend(operands) => {
                let [x, y] = operands.each_ref().map(|it| as_type(it, Type::Double));
                format!("blend({x}, {y})")
            }
            Expr::Pair(view, at) => {
                format!("pair({}, {})", self.view_name(*view), as_type(at, Type::Int))
            }
            Expr::Touch(place) => format!("touch(&{})", self.place(place)),
        }
    }

    fn binary(&self, operator: Operator, operands: &[Expr; 2]) -> String {
        let [left, right] = operands.each_ref().map(|it| self.operand(it));
        let infix = |c: &str, fortran: &str| format!("{left} {} {right}", self.either(c, fortran));
        let call = |c: String, fortran: &str| self.either(c, format!("{fortran}({left}, {right})"));
        match operator {
            Operator::Add => infix("+", "+"),
            Operator::Subtract => infix("-", "-"),
            Operator::Multiply => infix("*", "*"),
            Operator::Divide => infix("/", "/"),
            Operator::Less => infix("<", "<"),
            Operator::And => infix("&&", ".and."),
            Operator::Or => infix("||", ".or."),
            Operator::Remainder => {
                self.either(infix("%", ""), format!("mod(int({left}), {right})"))
            }
            Operator::Xor => call(infix("^", ""), "ieor"),
            Operator::Max => call(format!("{left} > {right} ? {left} : {right}"), "max"),
            Operator::Min => call(format!("{left} < {right} ? {left} : {right}"), "min"),
        }
    }

    fn line(&mut self, indent: usize, text: &str) {
        self.program.put(format!("{:1$}{text}", "", 2 * indent));
    }

    pub fn block(&mut self, block: &[Stmt], indent: usize) {
        for stmt in block {
            let text = match stmt {
                Stmt::Assign(place, value) => {
                    format!("{} = {}{}", self.place(place), self.expr(value), self.either(";", ""))
                }
                Stmt::Put(place, value) => {
                    let (place, value) =
                        (self.place(place), self.expr(&value.clone().to(Type::Double)));
                    self.either(
                        format!("put(&{place}, {value});"),
                        format!("call put({place}, {value})"),
                    )
                }
                Stmt::If(condition, then) => {
                    self.line(
                        indent,
                        &format!("if ({}) {}", self.expr(condition), self.either("{", "then")),
                    );
                    self.block(then, indent + 1);
                    self.either("}", "end if").into()
                }
                Stmt::Loop(looping) => {
                    self.head(looping, indent);
                    self.block(&looping.body, indent + 1);
                    self.indices.pop();
                    self.either("}", "end do").into()
                }
                Stmt::Break => self.either("break;", "exit").into(),
            };
            self.line(indent, &text);
        }
    }

    fn head(&mut self, looping: &Loop, indent: usize) {
        let Loop { depth, ty, start, ref end, step, ref body, freedom } = *looping;
        if self.nest.style == Style::Auto {
            self.line(indent, self.either("#pragma acc loop auto", "!$acc loop auto"));
        }
        let is_concurrent = self.nest.style == Style::Concurrent && freedom == Freedom::Independent;
        let is_counted =
            is_concurrent || freedom != Freedom::Unknown && self.nest.style != Style::Concurrent;
        if is_counted {
            self.program
                .independent
                .push(Independent { seed: self.nest.seed, line: self.program.lines + 1 });
        }
        let (index, top) = (index_name(depth, ty), self.expr(&(end.clone() - 1)));
        let (first, last) =
            if step > 0 { (start.to_string(), top) } else { (top, start.to_string()) };
        let mut text = if self.nest.language == Language::C {
            let test =
                if step > 0 { format!("< {}", self.expr(end)) } else { format!(">= {last}") };
            let ty = type_name(Language::C, ty);
            format!("for ({ty} {index} = {first}; {index} {test}; {index} += {step}) {{")
        } else if is_concurrent {
            let mut text = format!("do concurrent ({index} = {first}:{last}:{step})");
            self.add_reductions(body, &mut text);
            text
        } else {
            format!("do {index} = {first}, {last}, {step}")
        };
        if is_counted {
            text += self.either(" // independent", " ! independent");
        }
        self.line(indent, &text);
        self.indices.push(ty);
    }

    fn add_reductions(&self, block: &[Stmt], text: &mut String) {
        for stmt in block {
            match stmt {
                Stmt::Assign(Place::Scalar(scalar), _) => {
                    if let Fate::Reduced(name) = self.nest.scalars[*scalar].fate {
                        *text += &format!(" reduce({name}: s{scalar})");
                    }
                }
                Stmt::If(_, body) | Stmt::Loop(Loop { body, .. }) => {
                    self.add_reductions(body, text)
                }
                _ => {}
            }
        }
    }

    /// The directive that opens the nest, without its sentinel.
    pub fn directive(&self) -> Option<String> {
        let scalars = Vec::from_iter((0..self.nest.scalars.len()).map(|it| format!("s{it}")));
        match self.nest.style {
            Style::Kernels => Some("acc kernels".into()),
            Style::Auto if scalars.is_empty() => Some("acc parallel".into()),
            Style::Auto => Some(format!("acc parallel copy({})", scalars.join(", "))),
            Style::Concurrent => None,
        }
    }
}
