//! Reads PTX text. An instruction is only a name, modifiers and operands here.

use logos::Logos;

use super::syntax::{Expr, Function, Instruction, Module, Statement, Storage, Type, Variable};
use crate::real::Real;

#[derive(Logos, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"\s+|//[^\n]*|/\*([^*]|\*+[^*/])*\*+/")]
enum Class {
    #[regex(r"[a-zA-Z_$%][a-zA-Z0-9_$]*")]
    Name,
    #[regex(r"\.[a-zA-Z0-9_]+(::[a-zA-Z0-9_]+)*")]
    Dotted,
    #[regex(r"[0-9][0-9a-zA-Z]*")]
    #[regex(r"[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    Number,
    #[regex(r#""[^"\n]*""#)]
    Text,
    #[regex(r"[-+,;:=<>(){}\[\]|!@]")]
    Mark,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    /// `None` at the end.
    class: Option<Class>,
    text: &'a str,
    start: usize,
    line: u32,
}

struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    next: usize,
}

type Result<T> = std::result::Result<T, String>;

pub fn module(source: &str) -> Result<Module<'_>> {
    let (mut tokens, mut line, mut counted) = (Vec::new(), 1, 0);
    for (class, span) in Class::lexer(source).spanned() {
        line += source[counted..span.start].matches('\n').count() as u32;
        counted = span.start;
        let class = class.map_err(|()| format!("PTX line {line}: this is no token"))?;
        tokens.push(Token { class: Some(class), start: span.start, text: &source[span], line });
    }
    tokens.push(Token { class: None, text: "", start: source.len(), line });
    Parser { source, tokens, next: 0 }.module()
}

fn storage(directive: &str) -> Option<Storage> {
    Some(match directive {
        ".reg" => Storage::Register,
        ".param" => Storage::Parameter,
        ".local" => Storage::Local,
        ".shared" => Storage::Shared,
        ".global" | ".const" => Storage::Global,
        _ => return None,
    })
}

fn number(text: &str) -> Option<Expr<'static>> {
    let digits =
        |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    Some(match text.split_at(text.len().min(2)) {
        ("0f" | "0F", bits) => Expr::Real(Real::Single, digits(bits, 16)?),
        ("0d" | "0D", bits) => Expr::Real(Real::Double, digits(bits, 16)?),
        ("0x" | "0X", rest) => Expr::Integer(digits(rest, 16)?),
        ("0b" | "0B", rest) => Expr::Integer(digits(rest, 2)?),
        _ if text.contains(['.', 'e']) => {
            Expr::Real(Real::Double, text.parse::<f64>().ok()?.to_bits())
        }
        _ => Expr::Integer(digits(text, if text.starts_with('0') { 8 } else { 10 })?),
    })
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next]
    }

    fn advance(&mut self) -> &'a str {
        let token = self.peek();
        self.next += usize::from(token.class.is_some());
        token.text
    }

    fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        let Token { line, text, .. } = self.peek();
        Err(format!("PTX line {line}: expected {wanted}, and found `{text}`"))
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek().text == text;
        self.next += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.unexpected(&format!("`{text}`")) }
    }

    fn take(&mut self, class: Class) -> Option<&'a str> {
        (self.peek().class == Some(class)).then(|| self.advance())
    }

    fn name(&mut self) -> Result<&'a str> {
        self.take(Class::Name).map_or_else(|| self.unexpected("a name"), Ok)
    }

    fn integer(&mut self) -> Result<u64> {
        match self.primary()? {
            Expr::Integer(value) => Ok(value),
            _ => self.unexpected("an integer before this"),
        }
    }

    /// Items with commas between them, and then the closing mark.
    fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn skip_past(&mut self, end: &str) {
        while self.peek().class.is_some() && self.advance() != end {}
    }

    fn skip_line(&mut self) {
        let line = self.peek().line;
        while self.peek().line == line && !self.advance().is_empty() {}
    }

    /// Skips a directive that only debuggers and optimisers read.
    fn skip_remark(&mut self) -> bool {
        match self.peek().text {
            ".loc" | ".file" => self.skip_line(),
            ".pragma" => self.skip_past(";"),
            ".section" => self.skip_past("}"),
            _ => return false,
        }
        true
    }

    fn module(mut self) -> Result<Module<'a>> {
        let (mut module, mut is_external) = (Module::default(), false);
        while self.peek().class.is_some() {
            if self.skip_remark() || [".visible", ".weak", ".common"].iter().any(|it| self.eat(it))
            {
                continue;
            } else if self.eat(".extern") {
                is_external = true;
                continue;
            } else if self.eat(".version") {
                module.version = self
                    .advance()
                    .replace('.', "")
                    .parse()
                    .or_else(|_| self.unexpected("a version before this"))?;
            } else if self.eat(".target") {
                module.target = Some(self.peek().text);
                self.skip_line();
            } else if self.eat(".address_size") {
                self.expect("64")?;
            } else if matches!(self.peek().text, ".entry" | ".func") {
                module.functions.push(self.function()?);
            } else {
                module.variables.extend(
                    self.declaration()?.into_iter().map(|it| Variable { is_external, ..it }),
                );
            }
            is_external = false;
        }
        Ok(module)
    }

    fn function(&mut self) -> Result<Function<'a>> {
        let (line, is_kernel) = (self.peek().line, self.advance() == ".entry");
        let mut function = Function { line, is_kernel, ..Function::default() };
        let parameters = |parser: &mut Self| match parser.eat("(") {
            true => {
                parser.list(")", |parser| parser.specifiers().and_then(|it| parser.declarator(&it)))
            }
            false => Ok(Vec::new()),
        };
        function.results = parameters(self)?;
        function.name = self.name()?;
        function.parameters = parameters(self)?;
        while self.peek().class == Some(Class::Dotted) {
            if self.skip_remark() {
                continue;
            }
            let (directive, mut sizes) = (self.advance(), [1; 3]);
            for size in &mut sizes {
                if self.peek().class == Some(Class::Number) || self.eat(",") {
                    *size = self.integer()? as u32;
                }
            }
            match directive {
                ".maxntid" => {
                    function.most_threads = Some(sizes.into_iter().fold(1, u32::saturating_mul))
                }
                ".reqntid" => function.required_block = Some(sizes),
                _ => {}
            }
        }
        if !self.eat(";") {
            self.expect("{")?;
            function.body = Some(self.block()?);
        }
        Ok(function)
    }

    fn declaration(&mut self) -> Result<Vec<Variable<'a>>> {
        let specifiers = self.specifiers()?;
        self.list(";", |parser| parser.declarator(&specifiers))
    }

    /// What comes before the name, as a variable that has none.
    fn specifiers(&mut self) -> Result<Variable<'a>> {
        let Some(storage) = storage(self.peek().text) else {
            return self.unexpected("a declaration");
        };
        self.advance();
        let (mut ty, mut alignment, mut elements, mut is_pointer) = (None, None, 1, false);
        while let Some(word) = self.take(Class::Dotted) {
            match word {
                // What follows `.ptr` describes the memory that the parameter points at.
                ".ptr" => is_pointer = true,
                ".align" => alignment = Some(self.integer()?).filter(|_| !is_pointer).or(alignment),
                ".attribute" => self.skip_past(")"),
                ".v2" => elements = 2,
                ".v4" => elements = 4,
                _ => ty = ty.or(Type::named(&word[1..])),
            }
        }
        let Some(ty) = ty else { return self.unexpected("a known type before this") };
        let alignment = alignment.unwrap_or(ty.bytes() * elements);
        Ok(Variable {
            name: "",
            storage,
            ty,
            alignment,
            elements,
            numbered: None,
            is_external: false,
            initial: Vec::new(),
        })
    }

    fn declarator(&mut self, specifiers: &Variable<'a>) -> Result<Variable<'a>> {
        let mut variable = Variable { name: self.name()?, initial: Vec::new(), ..*specifiers };
        if self.eat("<") {
            variable.numbered = Some(self.integer()? as u32);
            self.expect(">")?;
        }
        while self.eat("[") {
            variable.elements *= self.list("]", Self::integer)?.first().unwrap_or(&0);
        }
        if self.eat("=") {
            let mut pending = vec![self.expr()?];
            while let Some(value) = pending.pop() {
                match value {
                    Expr::List(items) => pending.extend(items.into_iter().rev()),
                    value => variable.initial.push(value),
                }
            }
        }
        Ok(variable)
    }

    /// After its opening brace.
    fn block(&mut self) -> Result<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        while !self.eat("}") {
            if self.skip_remark() || self.eat(";") {
                continue;
            } else if self.eat("{") {
                statements.push(Statement::Block(self.block()?));
            } else if storage(self.peek().text).is_some() {
                statements.extend(self.declaration()?.into_iter().map(Statement::Declare));
            } else if self.tokens.get(self.next + 1).is_some_and(|token| token.text == ":") {
                let label = self.name()?;
                self.advance();
                if self.eat(".branchtargets") {
                    statements.push(Statement::Targets(label, self.list(";", Self::expr)?));
                } else if self.eat(".callprototype") || self.eat(".calltargets") {
                    self.skip_past(";");
                } else {
                    statements.push(Statement::Label(label));
                }
            } else {
                statements.push(Statement::Instruction(self.instruction()?));
            }
        }
        Ok(statements)
    }

    fn instruction(&mut self) -> Result<Instruction<'a>> {
        let guard = self.eat("@").then(|| self.primary()).transpose()?;
        let (line, name) = (self.peek().line, self.name()?);
        let modifiers =
            std::iter::from_fn(|| self.take(Class::Dotted)).map(|word| &word[1..]).collect();
        Ok(Instruction { line, guard, name, modifiers, operands: self.list(";", Self::expr)? })
    }

    fn expr(&mut self) -> Result<Expr<'a>> {
        let first = self.primary()?;
        Ok(if self.eat("|") {
            Expr::List(vec![first, self.primary()?])
        } else if self.eat("+") || self.peek().text == "-" {
            Expr::Sum(first.into(), self.integer()?)
        } else {
            first
        })
    }

    fn primary(&mut self) -> Result<Expr<'a>> {
        let token = self.peek();
        let enclosed = |parser: &mut Self, end| {
            let inner = Box::new(parser.expr()?);
            parser.expect(end).map(|()| inner)
        };
        let literal = (token.class == Some(Class::Number)).then(|| number(token.text)).flatten();
        if literal.is_none()
            && token.class != Some(Class::Name)
            && !matches!(token.text, "{" | "(" | "[" | "!" | "-")
        {
            return self.unexpected("an operand");
        }
        self.advance();
        Ok(match (token.text, literal) {
            (_, Some(Expr::Integer(mask))) if self.eat("(") => {
                Expr::Byte(mask, enclosed(self, ")")?)
            }
            (_, Some(literal)) => literal,
            ("{", _) => Expr::List(self.list("}", Self::expr)?),
            ("(", _) => Expr::List(self.list(")", Self::expr)?),
            ("[", _) => Expr::Address(enclosed(self, "]")?),
            ("!", _) => Expr::Not(self.primary()?.into()),
            ("-", _) => match self.primary()? {
                Expr::Integer(value) => Expr::Integer(value.wrapping_neg()),
                Expr::Real(real, bits) => Expr::Real(real, bits ^ real.sign()),
                _ => return self.unexpected("a number before this"),
            },
            ("generic", _) if self.eat("(") => Expr::Generic(enclosed(self, ")")?),
            _ => {
                let part = self.take(Class::Dotted).unwrap_or("");
                Expr::Name(
                    self.source
                        .get(token.start..token.start + token.text.len() + part.len())
                        .unwrap_or(token.text),
                )
            }
        })
    }
}
