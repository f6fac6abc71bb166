//! C, as it is being written.
//!
//! It is never text. Each token keeps the place of the C++ that it stands for, so messages point
//! there. And a name stands for an entity, so two that are spelled alike stay apart.

use std::borrow::Cow;
use std::fmt::Display;

use preprocess::{Keyword, Name, Names, Punct, Standard, Token, TokenKind};
use rustc_hash::FxHashMap;
use source::Span;

use crate::tree::{DeclId, TypeId};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    Declared(DeclId),
    /// The body of a function, restated.
    Restated(DeclId),
    /// A field, and the offset of the base class that has it.
    Field(DeclId, u64),
    Tag(TypeId),
    This,
    /// The compiler's own.
    Made(usize),
}

#[derive(Clone, Debug)]
enum Piece {
    /// A keyword, a punctuator, a literal, or a name that means the same everywhere.
    Word(Cow<'static, str>),
    Name(Entity, std::rc::Rc<str>),
}

#[derive(Clone, Debug, Default)]
pub struct Code(Vec<(Piece, Span)>);

/// Fills in each `$` of a template whose tokens stand apart. `#pragma` and `#end` enclose a pragma.
macro_rules! c {
    ($template:expr $(, $part:expr)* $(,)?) => {
        $crate::code::Code::fill($template, vec![$($part),*])
    };
}

pub(crate) use c;

impl Code {
    pub fn fill(template: &'static str, parts: Vec<Code>) -> Code {
        let (mut code, mut parts) = (Code::default(), parts.into_iter());
        for word in template.split_ascii_whitespace() {
            match word {
                "$" => code.push(parts.next().expect("each `$` has a part")),
                _ => code.0.push((Piece::Word(word.into()), Span::NONE)),
            }
        }
        code
    }

    pub fn word(word: impl Display) -> Code {
        Code(vec![(Piece::Word(word.to_string().into()), Span::NONE)])
    }

    pub fn name(entity: Entity, spelling: &str) -> Code {
        Code(vec![(Piece::Name(entity, spelling.into()), Span::NONE)])
    }

    pub fn string(bytes: impl IntoIterator<Item = u8>) -> Code {
        let escaped = bytes.into_iter().map(|byte| match byte {
            b' ' | b'0'..=b'9' | b'A'..=b'Z' | b'_' | b'a'..=b'z' => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        });
        Code::word(format_args!("\"{}\"", String::from_iter(escaped)))
    }

    pub fn list(parts: impl IntoIterator<Item = Code>) -> Code {
        parts.into_iter().reduce(|list, part| c!("$ , $", list, part)).unwrap_or_default()
    }

    pub fn push(&mut self, more: Code) {
        self.0.extend(more.0);
    }

    /// Adds to a pragma, before any clauses for one type of device.
    pub fn add_clause(&mut self, clause: Code) {
        let is_end = |piece: &Piece| matches!(piece, Piece::Word(word) if matches!(&**word, "device_type" | "dtype" | "#end"));
        let end = self.0.iter().position(|it| is_end(&it.0)).expect("a pragma has an end");
        self.0.splice(end..end, clause.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives a place to the tokens that have none.
    pub fn at(mut self, place: Span) -> Code {
        self.0.iter_mut().filter(|(_, span)| *span == Span::NONE).for_each(|it| it.1 = place);
        self
    }

    /// Gives one place to all the tokens.
    pub fn all_at(mut self, place: Span) -> Code {
        self.0.iter_mut().for_each(|it| it.1 = place);
        self
    }

    /// The pointer in `( * pointer )`.
    pub fn without_dereference(self) -> Code {
        Code(self.0[2..self.0.len() - 1].to_vec())
    }

    /// For people to read.
    pub fn text(&self) -> String {
        let words = self.0.iter().map(|(piece, _)| match piece {
            Piece::Word(word) if word == "#end" => "\n".to_owned(),
            Piece::Word(word) if matches!(&**word, ";" | "{" | "}") => format!("{word}\n"),
            Piece::Word(word) => format!("{word} "),
            Piece::Name(Entity::Made(number), spelling) if spelling.is_empty() => {
                format!("_{number} ")
            }
            Piece::Name(_, spelling) => format!("{spelling} "),
        });
        words.collect()
    }

    pub fn into_tokens(
        self,
        names: &mut Names,
        entities: &mut FxHashMap<Entity, Name>,
    ) -> Vec<Token> {
        let keywords = Keyword::reserved(Standard::default());
        let puncts = Punct::ALL.iter().map(|&punct| (punct.spelling(), TokenKind::Punct(punct)));
        let mut kinds = FxHashMap::from_iter(puncts);
        kinds.extend(keywords.map(|(spelling, keyword)| (spelling, TokenKind::Keyword(keyword))));
        kinds.extend([("#pragma", TokenKind::Pragma), ("#end", TokenKind::PragmaEnd)]);
        let token = |(piece, span)| match piece {
            Piece::Word(word) => {
                let kind = kinds.get(&*word).copied().unwrap_or(match word.as_bytes()[0] {
                    b'"' => TokenKind::String,
                    b'\'' => TokenKind::Character,
                    b'0'..=b'9' => TokenKind::Number,
                    _ => TokenKind::Identifier,
                });
                Token::new(kind, names.intern(&*word), span)
            }
            Piece::Name(entity, spelling) => {
                let name = *entities.entry(entity).or_insert_with(|| names.fresh(&spelling));
                Token::new(TokenKind::Identifier, name, span)
            }
        };
        let end = Token::new(TokenKind::End, Name::EMPTY, Span::NONE);
        self.0.into_iter().map(token).chain([end]).collect()
    }
}

impl FromIterator<Code> for Code {
    fn from_iter<Parts: IntoIterator<Item = Code>>(parts: Parts) -> Code {
        Code(parts.into_iter().flat_map(|part| part.0).collect())
    }
}
