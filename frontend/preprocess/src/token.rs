//! The tokens that the preprocessor hands to the parser.
//!
//! A pragma is a [`TokenKind::Pragma`], its tokens from the first word on, and a
//! [`TokenKind::PragmaEnd`], whether it was written as `#pragma` or as `_Pragma`. Only these reach
//! the parser: `omp` and `acc` when they are turned on, `pack`, `weak`, `redefine_extname`,
//! `unroll`, `nounroll`, `ivdep`, `GCC unroll`, `GCC ivdep`, `GCC visibility`, `clang loop` and
//! `STDC`.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use source::Span;

use crate::Standard;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// The spelling, without line splices. A literal has its prefix, quotes and escapes.
    pub name: Name,
    pub span: Span,
    pub follows_space: bool,
    pub(crate) starts_line: bool,
    /// A macro's name, met inside its own expansion: it is never replaced.
    pub(crate) is_painted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    Identifier,
    /// Inside pragmas too, where `for`, `if`, `static` and `default` are common.
    Keyword(Keyword),
    /// A preprocessing number: the parser decides whether it is a valid constant.
    Number,
    Character,
    /// Adjacent strings are not joined.
    String,
    Punct(Punct),
    Pragma,
    PragmaEnd,
    /// A stray character or an unclosed quote. It is reported, and never reaches the parser.
    Other,
    /// The last token of every stream.
    End,
}

impl Token {
    pub fn new(kind: TokenKind, name: Name, span: Span) -> Token {
        Token { kind, name, span, follows_space: false, starts_line: false, is_painted: false }
    }

    pub fn is_punct(&self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }

    pub fn is_keyword(&self, keyword: Keyword) -> bool {
        self.kind == TokenKind::Keyword(keyword)
    }

    /// An identifier or a keyword, as attributes and directives take them.
    pub fn is_word(&self) -> bool {
        matches!(self.kind, TokenKind::Identifier | TokenKind::Keyword(_))
    }
}

/// An interned spelling. Indices are dense, so a vector can serve as a table of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);

impl Name {
    pub const EMPTY: Name = Name(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub struct Names {
    spellings: Vec<Arc<[u8]>>,
    by_spelling: FxHashMap<Arc<[u8]>, Name>,
}

impl Default for Names {
    fn default() -> Names {
        let mut names = Names { spellings: Vec::new(), by_spelling: FxHashMap::default() };
        names.intern("");
        for punct in Punct::ALL {
            names.intern(punct.spelling());
        }
        names
    }
}

impl Names {
    pub fn intern(&mut self, spelling: impl AsRef<[u8]>) -> Name {
        let spelling = spelling.as_ref();
        self.find(spelling).unwrap_or_else(|| {
            let name = Name(self.spellings.len() as u32);
            let stored = self.spellings.push_mut(spelling.into());
            self.by_spelling.insert(stored.clone(), name);
            name
        })
    }

    /// A name that differs from all others, though it may be spelled as one of them is.
    pub fn fresh(&mut self, spelling: &str) -> Name {
        self.spellings.push(spelling.as_bytes().into());
        Name(self.spellings.len() as u32 - 1)
    }

    pub fn find(&self, spelling: impl AsRef<[u8]>) -> Option<Name> {
        self.by_spelling.get(spelling.as_ref()).copied()
    }

    pub fn bytes(&self, name: Name) -> &[u8] {
        &self.spellings[name.index()]
    }

    /// Only literals can hold bytes that are not UTF-8: read those with [`Names::bytes`].
    pub fn text(&self, name: Name) -> &str {
        str::from_utf8(self.bytes(name)).unwrap_or("\u{fffd}")
    }

    /// One more than the greatest [`Name::index`].
    pub fn count(&self) -> usize {
        self.spellings.len()
    }
}

macro_rules! punctuators {
    ($($variant:ident $spelling:literal)*) => {
        /// A digraph has the kind of the punctuator that it stands for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Punct { $($variant),* }

        impl Punct {
            pub const ALL: &[Punct] = &[$(Punct::$variant),*];

            pub fn spelling(self) -> &'static str {
                match self { $(Punct::$variant => $spelling),* }
            }

            pub fn name(self) -> Name {
                Name(self as u32 + 1)
            }
        }
    };
}

// `::` is two colons, since `a[::2]` is an array section.
punctuators! {
    LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Semicolon ";" Colon ":" Question "?"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" PlusPlus "++" MinusMinus "--"
    Ampersand "&" Pipe "|" Caret "^" Tilde "~" ShiftLeft "<<" ShiftRight ">>"
    Bang "!" AndAnd "&&" OrOr "||"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" NotEqual "!="
    Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/="
    PercentAssign "%=" AmpersandAssign "&=" PipeAssign "|=" CaretAssign "^="
    ShiftLeftAssign "<<=" ShiftRightAssign ">>="
    Hash "#" HashHash "##"
}

macro_rules! keywords {
    ($($variant:ident $first:literal $($other:literal)*,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Keyword { $($variant),* }

        impl Keyword {
            const SPELLINGS: &[(&str, Keyword)] =
                &[$(($first, Keyword::$variant), $(($other, Keyword::$variant),)*)*];

            pub fn spelling(self) -> &'static str {
                match self { $(Keyword::$variant => $first),* }
            }
        }
    };
}

// `__builtin_*` and `__func__` are identifiers.
keywords! {
    Alignas "_Alignas" "alignas",
    Alignof "_Alignof" "alignof" "__alignof" "__alignof__",
    Asm "asm" "__asm" "__asm__",
    Atomic "_Atomic",
    Attribute "__attribute__" "__attribute",
    Auto "auto",
    AutoType "__auto_type",
    BitInt "_BitInt",
    Bool "_Bool" "bool",
    Break "break",
    Case "case",
    Char "char",
    Complex "_Complex" "__complex" "__complex__",
    Const "const" "__const" "__const__",
    Constexpr "constexpr",
    Continue "continue",
    Default "default",
    Do "do",
    Double "double",
    Else "else",
    Enum "enum",
    Extension "__extension__",
    Extern "extern",
    False "false",
    Float "float",
    Float16 "_Float16",
    Float128 "__float128",
    For "for",
    Generic "_Generic",
    Goto "goto",
    If "if",
    Imag "__imag__" "__imag",
    Inline "inline" "__inline" "__inline__",
    Int "int",
    Int128 "__int128",
    Label "__label__",
    Long "long",
    Noreturn "_Noreturn",
    Nullptr "nullptr",
    Real "__real__" "__real",
    Register "register",
    Restrict "restrict" "__restrict" "__restrict__",
    Return "return",
    Short "short",
    Signed "signed" "__signed" "__signed__",
    Sizeof "sizeof",
    Static "static",
    StaticAssert "_Static_assert" "static_assert",
    Struct "struct",
    Switch "switch",
    ThreadLocal "_Thread_local" "thread_local" "__thread",
    True "true",
    Typedef "typedef",
    Typeof "typeof" "__typeof" "__typeof__",
    TypeofUnqual "typeof_unqual" "__typeof_unqual" "__typeof_unqual__",
    Union "union",
    Unsigned "unsigned",
    Void "void",
    Volatile "volatile" "__volatile" "__volatile__",
    While "while",
}

impl Keyword {
    /// The spellings that are keywords under `standard`.
    pub fn reserved(standard: Standard) -> impl Iterator<Item = (&'static str, Keyword)> {
        Keyword::SPELLINGS.iter().copied().filter(move |(spelling, _)| match *spelling {
            "asm" => standard.is_gnu,
            "inline" => standard.is_gnu || standard.year >= 1999,
            "restrict" => standard.year >= 1999,
            "typeof" => standard.is_gnu || standard.year >= 2023,
            "alignas" | "alignof" | "bool" | "constexpr" | "false" | "nullptr"
            | "static_assert" | "thread_local" | "true" | "typeof_unqual" => standard.year >= 2023,
            _ => true,
        })
    }
}
