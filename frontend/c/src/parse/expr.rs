//! Expressions. Binary operators are parsed by precedence climbing.

use preprocess::{Keyword, Punct, Token, TokenKind};
use source::Span;

use super::Parser;
use crate::Result;
use crate::ast::*;
use crate::literal::{self, Literal, Text};
use crate::types::Integer;

/// The operator, and how tightly it binds.
fn binary_operator(token: Token) -> Option<(BinaryOp, u8)> {
    let TokenKind::Punct(punct) = token.kind else { return None };
    Some(match punct {
        Punct::Star => (BinaryOp::Multiply, 10),
        Punct::Slash => (BinaryOp::Divide, 10),
        Punct::Percent => (BinaryOp::Remainder, 10),
        Punct::Plus => (BinaryOp::Add, 9),
        Punct::Minus => (BinaryOp::Subtract, 9),
        Punct::ShiftLeft => (BinaryOp::ShiftLeft, 8),
        Punct::ShiftRight => (BinaryOp::ShiftRight, 8),
        Punct::Less => (BinaryOp::Less, 7),
        Punct::Greater => (BinaryOp::Greater, 7),
        Punct::LessEqual => (BinaryOp::LessEqual, 7),
        Punct::GreaterEqual => (BinaryOp::GreaterEqual, 7),
        Punct::EqualEqual => (BinaryOp::Equal, 6),
        Punct::NotEqual => (BinaryOp::NotEqual, 6),
        Punct::Ampersand => (BinaryOp::BitAnd, 5),
        Punct::Caret => (BinaryOp::BitXor, 4),
        Punct::Pipe => (BinaryOp::BitOr, 3),
        Punct::AndAnd => (BinaryOp::And, 2),
        Punct::OrOr => (BinaryOp::Or, 1),
        _ => return None,
    })
}

fn compound_operator(token: Token) -> Option<BinaryOp> {
    let TokenKind::Punct(punct) = token.kind else { return None };
    Some(match punct {
        Punct::StarAssign => BinaryOp::Multiply,
        Punct::SlashAssign => BinaryOp::Divide,
        Punct::PercentAssign => BinaryOp::Remainder,
        Punct::PlusAssign => BinaryOp::Add,
        Punct::MinusAssign => BinaryOp::Subtract,
        Punct::ShiftLeftAssign => BinaryOp::ShiftLeft,
        Punct::ShiftRightAssign => BinaryOp::ShiftRight,
        Punct::AmpersandAssign => BinaryOp::BitAnd,
        Punct::CaretAssign => BinaryOp::BitXor,
        Punct::PipeAssign => BinaryOp::BitOr,
        _ => return None,
    })
}

fn unary_operator(token: Token) -> Option<UnaryOp> {
    Some(match token.kind {
        TokenKind::Punct(Punct::Ampersand) => UnaryOp::Address,
        TokenKind::Punct(Punct::Star) => UnaryOp::Deref,
        TokenKind::Punct(Punct::Plus) => UnaryOp::Plus,
        TokenKind::Punct(Punct::Minus) => UnaryOp::Negate,
        TokenKind::Punct(Punct::Tilde) => UnaryOp::Complement,
        TokenKind::Punct(Punct::Bang) => UnaryOp::Not,
        TokenKind::Keyword(Keyword::Real) => UnaryOp::Real,
        TokenKind::Keyword(Keyword::Imag) => UnaryOp::Imaginary,
        _ => return None,
    })
}

fn step_operator(token: Token) -> Option<BinaryOp> {
    match token.kind {
        TokenKind::Punct(Punct::PlusPlus) => Some(BinaryOp::Add),
        TokenKind::Punct(Punct::MinusMinus) => Some(BinaryOp::Subtract),
        _ => None,
    }
}

impl Parser<'_> {
    /// An expression that began at `start` and has just ended.
    fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    pub fn expression(&mut self) -> Result<Expr> {
        self.nested(|this| {
            let mut left = this.assignment()?;
            while this.eat(Punct::Comma) {
                let right = Box::new(this.assignment()?);
                left = this.node(left.span, ExprKind::Comma(Box::new(left), right));
                this.deepen()?;
            }
            Ok(left)
        })
    }

    pub fn assignment(&mut self) -> Result<Expr> {
        self.nested(|this| {
            let target = this.conditional()?;
            let op = compound_operator(this.peek());
            if op.is_none() && !this.is_at(Punct::Assign) {
                return Ok(target);
            }
            this.advance();
            let value = Box::new(this.assignment()?);
            Ok(this.node(target.span, ExprKind::Assign(op, Box::new(target), value)))
        })
    }

    pub fn conditional(&mut self) -> Result<Expr> {
        let condition = self.binary(1)?;
        if !self.eat(Punct::Question) {
            return Ok(condition);
        }
        let then =
            (!self.is_at(Punct::Colon)).then(|| self.expression().map(Box::new)).transpose()?;
        self.expect(Punct::Colon)?;
        let otherwise = Box::new(self.nested(Self::conditional)?);
        Ok(self.node(condition.span, ExprKind::Conditional(Box::new(condition), then, otherwise)))
    }

    fn binary(&mut self, loosest: u8) -> Result<Expr> {
        self.nested(|this| {
            let mut left = this.cast()?;
            while let Some((op, binding)) =
                binary_operator(this.peek()).filter(|(_, binding)| *binding >= loosest)
            {
                this.advance();
                let right = Box::new(this.binary(binding + 1)?);
                left = this.node(left.span, ExprKind::Binary(op, Box::new(left), right));
                this.deepen()?;
            }
            Ok(left)
        })
    }

    fn is_at_parenthesized_type(&self) -> bool {
        self.is_at(Punct::LeftParen) && self.is_specifier(self.peek_at(1))
    }

    fn cast(&mut self) -> Result<Expr> {
        self.nested(|this| {
            if !this.is_at_parenthesized_type() {
                return this.unary();
            }
            let start = this.peek().span;
            let ty = this.parenthesized(Self::type_name)?;
            if this.is_at(Punct::LeftBrace) {
                return this.compound_literal(start, ty);
            }
            let operand = Box::new(this.cast()?);
            Ok(this.node(start, ExprKind::Cast(Box::new(ty), operand)))
        })
    }

    fn compound_literal(&mut self, start: Span, ty: TypeName) -> Result<Expr> {
        let initializer = Box::new(self.initializer()?);
        self.postfix(self.node(start, ExprKind::CompoundLiteral(Box::new(ty), initializer)))
    }

    fn unary(&mut self) -> Result<Expr> {
        let token = self.peek();
        let kind = if let Some(op) = unary_operator(token) {
            self.advance();
            ExprKind::Unary(op, Box::new(self.cast()?))
        } else if let Some(op) = step_operator(token) {
            self.advance();
            ExprKind::Step { op, is_postfix: false, operand: Box::new(self.cast()?) }
        } else if self.eat(Punct::AndAnd) {
            ExprKind::LabelAddress(self.identifier()?)
        } else if self.eat_keyword(Keyword::Sizeof) {
            ExprKind::Sizeof(Box::new(self.measured()?))
        } else if self.eat_keyword(Keyword::Alignof) {
            ExprKind::Alignof(Box::new(self.measured()?))
        } else if self.eat_keyword(Keyword::Extension) {
            return self.cast();
        } else {
            let primary = self.primary()?;
            return self.postfix(primary);
        };
        Ok(self.node(token.span, kind))
    }

    /// The operand of `sizeof` or `_Alignof`.
    fn measured(&mut self) -> Result<ExprOrType> {
        if !self.is_at_parenthesized_type() {
            return self.cast().map(ExprOrType::Expr);
        }
        let start = self.peek().span;
        let ty = self.parenthesized(Self::type_name)?;
        if self.is_at(Punct::LeftBrace) {
            return self.compound_literal(start, ty).map(ExprOrType::Expr);
        }
        Ok(ExprOrType::Type(ty))
    }

    pub(super) fn expr_or_type(&mut self) -> Result<ExprOrType> {
        if self.starts_type_name() {
            self.type_name().map(ExprOrType::Type)
        } else {
            self.expression().map(ExprOrType::Expr)
        }
    }

    fn postfix(&mut self, mut operand: Expr) -> Result<Expr> {
        loop {
            let start = operand.span;
            let kind = if self.eat(Punct::LeftBracket) {
                let index = self.expression()?;
                self.expect(Punct::RightBracket)?;
                ExprKind::Index(Box::new(operand), Box::new(index))
            } else if self.is_at(Punct::LeftParen) {
                ExprKind::Call(Box::new(operand), self.parenthesized(Self::arguments)?)
            } else if self.eat(Punct::Dot) {
                ExprKind::Member(Box::new(operand), self.identifier()?)
            } else if self.eat(Punct::Arrow) {
                ExprKind::Arrow(Box::new(operand), self.identifier()?)
            } else if let Some(op) = step_operator(self.peek()) {
                self.advance();
                ExprKind::Step { op, is_postfix: true, operand: Box::new(operand) }
            } else {
                return Ok(operand);
            };
            operand = self.node(start, kind);
            self.deepen()?;
        }
    }

    fn arguments(&mut self) -> Result<Vec<Expr>> {
        if self.is_at(Punct::RightParen) {
            Ok(Vec::new())
        } else {
            self.separated(Self::assignment)
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let token = self.peek();
        let kind = match token.kind {
            TokenKind::Identifier if !self.is_typedef(token) => self.name_or_builtin()?,
            TokenKind::String => ExprKind::String(self.string()?),
            TokenKind::Punct(Punct::LeftParen) if self.peek_at(1).is_punct(Punct::LeftBrace) => {
                ExprKind::Statements(self.parenthesized(Self::compound)?)
            }
            TokenKind::Punct(Punct::LeftParen) => self.parenthesized(Self::expression)?.kind,
            TokenKind::Keyword(Keyword::Generic) => {
                self.advance();
                self.parenthesized(Self::generic_selection)?
            }
            _ => ExprKind::Literal(self.constant()?),
        };
        Ok(self.node(token.span, kind))
    }

    fn constant(&mut self) -> Result<Literal> {
        let token = self.peek();
        let literal = match token.kind {
            TokenKind::Number => literal::number(self.text(token)),
            TokenKind::Character => {
                literal::character(self.names.bytes(token.name), self.options.char())
            }
            TokenKind::Keyword(Keyword::True) => Ok(Literal::Integer(1, Integer::Bool)),
            TokenKind::Keyword(Keyword::False) => Ok(Literal::Integer(0, Integer::Bool)),
            TokenKind::Keyword(Keyword::Nullptr) => Ok(Literal::Null),
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        literal.map_err(|message| self.error(token.span, message))
    }

    /// One string, or several that are joined.
    pub(super) fn string(&mut self) -> Result<Text> {
        let start = self.peek().span;
        let mut spellings = Vec::new();
        while self.peek().kind == TokenKind::String {
            spellings.push(self.names.bytes(self.advance().name));
        }
        if spellings.is_empty() {
            return Err(self.expected("a string"));
        }
        literal::string(&spellings, self.options.char())
            .map_err(|message| self.error(self.since(start), message))
    }

    /// A name, or the use of a builtin that takes a type.
    fn name_or_builtin(&mut self) -> Result<ExprKind> {
        let token = self.advance();
        let operands: fn(&mut Self) -> Result<ExprKind> = match self.text(token) {
            "__builtin_va_arg" => {
                |this| Ok(ExprKind::VaArg(Box::new(this.assignment()?), this.next_type()?))
            }
            "__builtin_convertvector" => {
                |this| Ok(ExprKind::ConvertVector(Box::new(this.assignment()?), this.next_type()?))
            }
            "__builtin_types_compatible_p" => |this| {
                Ok(ExprKind::TypesCompatible(Box::new([this.type_name()?, *this.next_type()?])))
            },
            "__builtin_offsetof" => |this| {
                let ty = Box::new(this.type_name()?);
                this.expect(Punct::Comma)?;
                let mut path = vec![Designator::Member(this.identifier()?)];
                this.designators(&mut path)?;
                Ok(ExprKind::Offsetof(ty, path))
            },
            _ => return Ok(ExprKind::Identifier(token.name)),
        };
        self.parenthesized(operands)
    }

    fn next_type(&mut self) -> Result<Box<TypeName>> {
        self.expect(Punct::Comma)?;
        self.type_name().map(Box::new)
    }

    fn generic_selection(&mut self) -> Result<ExprKind> {
        let controlling = if self.starts_type_name() {
            ExprOrType::Type(self.type_name()?)
        } else {
            ExprOrType::Expr(self.assignment()?)
        };
        self.expect(Punct::Comma)?;
        let associations = self.separated(|this| {
            let ty = (!this.eat_keyword(Keyword::Default)).then(|| this.type_name()).transpose()?;
            this.expect(Punct::Colon)?;
            Ok((ty, this.assignment()?))
        })?;
        Ok(ExprKind::Generic(Box::new(controlling), associations))
    }
}
