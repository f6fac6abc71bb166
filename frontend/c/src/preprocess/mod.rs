//! The C preprocessor.

mod options;
mod token;

pub use options::{MacroOption, Options, Standard};
pub use token::{Keyword, Name, Names, Punct, Token, TokenKind};
