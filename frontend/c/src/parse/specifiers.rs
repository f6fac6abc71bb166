//! Declaration specifiers, with the structs, unions and enumerations that they may define.

use preprocess::{Keyword, Punct, Token, TokenKind};
use source::Span;

use super::Parser;
use crate::Result;
use crate::ast::*;
use crate::types::{Float, Integer, Kind, Qualifiers};

fn is_basic(keyword: Keyword) -> bool {
    use Keyword::*;
    matches!(
        keyword,
        Void | Bool
            | Char
            | Short
            | Int
            | Long
            | Int128
            | Signed
            | Unsigned
            | Float
            | Double
            | Float16
            | Float128
            | Complex
    )
}

fn storage(keyword: Keyword) -> Option<Storage> {
    Some(match keyword {
        Keyword::Typedef => Storage::Typedef,
        Keyword::Extern => Storage::Extern,
        Keyword::Static => Storage::Static,
        Keyword::Auto => Storage::Auto,
        Keyword::Register => Storage::Register,
        _ => return None,
    })
}

pub fn qualifier(token: Token) -> Option<Qualifiers> {
    let TokenKind::Keyword(keyword) = token.kind else { return None };
    Some(match keyword {
        Keyword::Const => Qualifiers::CONST,
        Keyword::Volatile => Qualifiers::VOLATILE,
        Keyword::Restrict => Qualifiers::RESTRICT,
        Keyword::Atomic => Qualifiers::ATOMIC,
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn starts_type_name(&self) -> bool {
        self.is_specifier(self.peek())
    }

    pub(super) fn is_specifier(&self, token: Token) -> bool {
        use Keyword::*;
        let TokenKind::Keyword(keyword) = token.kind else { return self.is_typedef(token) };
        let is_other = matches!(
            keyword,
            Struct
                | Union
                | Enum
                | Typeof
                | TypeofUnqual
                | AutoType
                | BitInt
                | Alignas
                | Attribute
                | Inline
                | Noreturn
                | ThreadLocal
                | Constexpr
        );
        is_other || is_basic(keyword) || storage(keyword).is_some() || qualifier(token).is_some()
    }

    /// Whether an undeclared name stands here in a way that only a type could.
    pub(super) fn is_at_unknown_type(&self) -> bool {
        let token = self.peek();
        if token.kind != TokenKind::Identifier || self.typedef_status(token.name).is_some() {
            return false;
        }
        let stars =
            (1..).take_while(|&distance| self.peek_at(distance).is_punct(Punct::Star)).count();
        let next = self.peek_at(stars + 1);
        next.kind == TokenKind::Identifier || qualifier(next).is_some()
    }

    pub fn specifiers(&mut self) -> Result<Specifiers> {
        self.nested(|this| {
            let start = this.peek().span;
            let mut specifiers = Specifiers::default();
            let mut words = Vec::new();
            while this.specifier(&mut specifiers, &mut words)? {}
            specifiers.span = this.since(start);
            if !words.is_empty() {
                let kind = this.basic_type(&words, specifiers.span)?;
                this.set_type(&mut specifiers, TypeSpecifier::Basic(kind), start)?;
            }
            Ok(specifiers)
        })
    }

    /// Takes one specifier, if one stands here. The keywords of a basic type gather in `words`.
    fn specifier(&mut self, specifiers: &mut Specifiers, words: &mut Vec<Keyword>) -> Result<bool> {
        if self.starts_attribute() {
            self.attributes(&mut specifiers.attributes)?;
            return Ok(true);
        }
        let token = self.peek();
        let TokenKind::Keyword(keyword) = token.kind else {
            let has_type = !words.is_empty() || !matches!(specifiers.ty, TypeSpecifier::Missing);
            if has_type || !(self.is_typedef(token) || self.is_at_unknown_type()) {
                return Ok(false);
            }
            if !self.is_typedef(token) {
                self.error(token.span, format!("`{}` is not the name of a type", self.text(token)));
            }
            specifiers.ty = TypeSpecifier::Named(self.identifier()?);
            return Ok(true);
        };
        if !self.is_specifier(token) && keyword != Keyword::Extension {
            return Ok(false);
        }
        self.advance();
        if let Some(ty) = self.type_specifier(keyword, token.span)? {
            self.set_type(specifiers, ty, token.span)?;
            return Ok(true);
        }
        match keyword {
            Keyword::Inline => specifiers.is_inline = true,
            Keyword::Noreturn => specifiers.is_noreturn = true,
            Keyword::ThreadLocal => specifiers.is_thread_local = true,
            Keyword::Constexpr => specifiers.is_constexpr = true,
            Keyword::Alignas => {
                specifiers.alignments.push(match self.parenthesized(Self::expr_or_type)? {
                    ExprOrType::Expr(alignment) => alignment,
                    ty => {
                        Expr { kind: ExprKind::Alignof(Box::new(ty)), span: self.since(token.span) }
                    }
                })
            }
            _ if is_basic(keyword) => words.push(keyword),
            _ => specifiers.qualifiers |= qualifier(token).unwrap_or_default(),
        }
        match (specifiers.storage, storage(keyword)) {
            (_, None) => {}
            // Beside another storage class, C23's `auto` only asks for the type to be inferred.
            (Some(_), Some(Storage::Auto)) if self.options.year() >= 2023 => {}
            (Some(_), Some(_)) => {
                return Err(self.error(token.span, "a declaration has one storage class at most"));
            }
            (None, class) => specifiers.storage = class,
        }
        Ok(true)
    }

    fn set_type(
        &mut self,
        specifiers: &mut Specifiers,
        ty: TypeSpecifier,
        span: Span,
    ) -> Result<()> {
        match std::mem::replace(&mut specifiers.ty, ty) {
            TypeSpecifier::Missing => Ok(()),
            _ => Err(self.error(span, "this declaration names two types; is a `;` missing?")),
        }
    }

    /// What follows a keyword that begins a type other than a basic one.
    fn type_specifier(&mut self, keyword: Keyword, span: Span) -> Result<Option<TypeSpecifier>> {
        Ok(Some(match keyword {
            Keyword::Struct | Keyword::Union => TypeSpecifier::Record(Box::new(
                self.record_specifier(keyword == Keyword::Union, span)?,
            )),
            Keyword::Enum => TypeSpecifier::Enum(Box::new(self.enum_specifier()?)),
            Keyword::Typeof | Keyword::TypeofUnqual => TypeSpecifier::Typeof {
                operand: Box::new(self.parenthesized(Self::expr_or_type)?),
                keeps_qualifiers: keyword == Keyword::Typeof,
            },
            Keyword::Atomic if self.is_at(Punct::LeftParen) => {
                TypeSpecifier::Atomic(Box::new(self.parenthesized(Self::type_name)?))
            }
            Keyword::AutoType => TypeSpecifier::Inferred,
            Keyword::BitInt => return Err(self.leave_to_clang(span, "`_BitInt`")),
            _ => return Ok(None),
        }))
    }

    fn basic_type(&mut self, words: &[Keyword], span: Span) -> Result<Kind> {
        use Keyword as K;
        let count = |wanted| words.iter().filter(|&&word| word == wanted).count();
        let (signs, complex) = (count(K::Signed) + count(K::Unsigned), count(K::Complex));
        let is_modifier =
            |word: &K| matches!(word, K::Signed | K::Unsigned | K::Complex | K::Long | K::Short);
        let bases: Vec<_> = words.iter().copied().filter(|word| !is_modifier(word)).collect();
        let integer = |signed: Integer| {
            Some(Kind::Integer(if count(K::Unsigned) > 0 { signed.to_unsigned() } else { signed }))
        };
        let float =
            |format| Some(if complex > 0 { Kind::Complex(format) } else { Kind::Float(format) });
        let kind = match (&bases[..], count(K::Short), count(K::Long), signs) {
            ([K::Void], 0, 0, 0) if complex == 0 => Some(Kind::Void),
            ([K::Bool], 0, 0, 0) => Some(Kind::Integer(Integer::Bool)),
            ([K::Char], 0, 0, 0) => Some(Kind::Integer(self.options.char())),
            ([K::Char], 0, 0, 1) => integer(Integer::SignedChar),
            ([K::Float16], 0, 0, 0) => float(Float::Half),
            ([K::Float], 0, 0, 0) => float(Float::Single),
            ([K::Double] | [], 0, 0, 0) => float(Float::Double),
            ([K::Double], 0, 1, 0) => float(Float::Extended),
            ([K::Float128], 0, 0, 0) => float(Float::Quad),
            ([K::Int] | [], 1, 0, ..=1) => integer(Integer::Short),
            ([K::Int] | [], 0, 0, ..=1) => integer(Integer::Int),
            ([K::Int] | [], 0, 1, ..=1) => integer(Integer::Long),
            ([K::Int] | [], 0, 2, ..=1) => integer(Integer::LongLong),
            ([K::Int128], 0, 0, ..=1) => integer(Integer::Int128),
            _ => None,
        };
        match kind {
            Some(Kind::Integer(_)) if complex > 0 => {
                Err(self.leave_to_clang(span, "a complex integer"))
            }
            Some(kind) => Ok(kind),
            None => Err(self.error(span, "these words do not make a type")),
        }
    }

    /// The attributes and the tag after `struct`, `union` or `enum`.
    fn tag(&mut self, attributes: &mut Vec<Attribute>) -> Result<Option<Identifier>> {
        self.attributes(attributes)?;
        let tag = self.optional_identifier();
        if tag.is_none() && !self.is_at(Punct::LeftBrace) && !self.is_at(Punct::Colon) {
            return Err(self.expected("a name or `{`"));
        }
        Ok(tag)
    }

    fn record_specifier(&mut self, is_union: bool, start: Span) -> Result<RecordSpecifier> {
        let mut attributes = Vec::new();
        let tag = self.tag(&mut attributes)?;
        let span = self.since(start);
        let mut members = None;
        if self.is_at(Punct::LeftBrace) {
            members = Some(self.braced_items(Self::member)?.into_iter().flatten().collect());
            self.attributes(&mut attributes)?;
        }
        Ok(RecordSpecifier { is_union, tag, members, attributes, pack: self.packing.current, span })
    }

    fn member(&mut self) -> Result<Option<Member>> {
        while self.eat_keyword(Keyword::Extension) {}
        match self.peek().kind {
            TokenKind::Punct(Punct::Semicolon) => return self.semicolon().map(|()| None),
            TokenKind::Pragma => return Ok(Some(Member::Pragma(self.pragma()))),
            TokenKind::Keyword(Keyword::StaticAssert) => {
                return Ok(Some(Member::StaticAssert(self.static_assert()?)));
            }
            _ => {}
        }
        let specifiers = self.typed_specifiers()?;
        let mut fields = Vec::new();
        if !self.is_at(Punct::Semicolon) {
            fields = self.separated(Self::member_declarator)?;
        }
        if !self.is_at(Punct::RightBrace) {
            self.semicolon()?;
        }
        Ok(Some(Member::Fields(specifiers, fields)))
    }

    fn member_declarator(&mut self) -> Result<(Declarator, Option<Expr>)> {
        let mut declarator = if self.is_at(Punct::Colon) {
            Declarator { span: self.peek().span, ..Declarator::default() }
        } else {
            self.named_declarator()?
        };
        let width = self.eat(Punct::Colon).then(|| self.conditional()).transpose()?;
        self.attributes(&mut declarator.attributes)?;
        Ok((declarator, width))
    }

    fn enum_specifier(&mut self) -> Result<EnumSpecifier> {
        let mut attributes = Vec::new();
        let tag = self.tag(&mut attributes)?;
        let has_underlying = self.is_at(Punct::Colon) && self.is_specifier(self.peek_at(1));
        let underlying =
            (has_underlying && self.eat(Punct::Colon)).then(|| self.specifiers()).transpose()?;
        let mut enumerators = None;
        if self.eat(Punct::LeftBrace) {
            enumerators = Some(self.braced_list(Self::enumerator)?);
            self.attributes(&mut attributes)?;
        }
        Ok(EnumSpecifier { tag, underlying, enumerators, attributes })
    }

    fn enumerator(&mut self) -> Result<(Identifier, Option<Expr>)> {
        let name = self.identifier()?;
        self.skip_attributes()?;
        let value = self.eat(Punct::Assign).then(|| self.conditional()).transpose()?;
        self.declare(Some(name), false);
        Ok((name, value))
    }

    /// Specifiers where there must be one at least.
    pub(super) fn typed_specifiers(&mut self) -> Result<Specifiers> {
        let start = self.position;
        let specifiers = self.specifiers()?;
        if self.position == start { Err(self.expected("a type")) } else { Ok(specifiers) }
    }
}
