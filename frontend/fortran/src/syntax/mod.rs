//! The first stage: text to a syntax tree, with no name resolved.
//!
//! `source_form` cuts the text into [`line::Line`]s, and a recursive-descent parser reads their bytes,
//! since Fortran reserves no word and fixed form has no blanks. A statement is an assignment if it has
//! that shape, and otherwise begins with a keyword. After a fault, the parser goes on with the next.

pub mod ast;
mod declaration;
mod definition;
pub mod expr;
mod extent;
mod heading;
pub mod line;
mod nesting;
pub mod parser;
pub mod source_form;
pub mod statement;
pub mod words;

use std::rc::Rc;

use directives::Result;

use self::parser::Parser;
use self::source_form::Reader;
use crate::options::Options;
use ast::{Declaration, TypeDefinition, Unit};
use line::Line;

/// The definition of a type, from the lines that a module file has kept.
pub fn parse_type(
    lines: &[Rc<Line>],
    diagnostics: &mut source::Diagnostics,
) -> Option<Rc<TypeDefinition>> {
    let options = Options::default();
    let mut parser = Parser::new(lines.first()?, lines, &options, diagnostics);
    match parser.keyword("type").then(|| definition::type_definition(&mut parser))? {
        Ok(Declaration::Type(definition)) => Some(definition),
        _ => None,
    }
}

pub fn parse(mut reader: Reader, name: &str, text: &[u8]) -> Result<Vec<Rc<Unit>>> {
    let errors = reader.diagnostics.error_count();
    reader.file(name, text, 0);
    let Reader { lines, diagnostics, options, .. } = reader;
    let units = lines
        .first()
        .map(|first| nesting::file(&mut Parser::new(first, &lines, options, diagnostics)));
    // What the parser skipped would make the next stage report faults that are not there.
    if diagnostics.error_count() > errors {
        diagnostics.check()?;
    }
    Ok(units.unwrap_or_default())
}
