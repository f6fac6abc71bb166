//! Finds, opens and closes files. A header that is wrapped in a guard is not read twice.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use source::Span;

use crate::headers::{Dependency, Found, Header};
use crate::input::{Crossing, Guard, OpenFile};
use crate::lexer::Lexer;
use crate::preprocessor::{BYTES_IN_TOKEN, Preprocessor, Result};
use crate::{Punct, Token, TokenKind};

const MOST_INCLUDE_DEPTH: usize = 200;
/// What opening a file weighs, in tokens, beside its text.
const FILE_COST: usize = 64;

impl Preprocessor<'_> {
    pub(crate) fn file(&mut self) -> &mut OpenFile {
        self.files.last_mut().expect("a file is open while tokens are read")
    }

    pub(crate) fn lexer_for(
        &mut self,
        name: Arc<str>,
        text: Arc<[u8]>,
        is_system: bool,
        span: Span,
    ) -> Result<Lexer> {
        self.spend(FILE_COST + text.len() / BYTES_IN_TOKEN, span)?;
        match self.sources.add_file(name, text.clone(), is_system) {
            Ok(file) => Ok(Lexer::new(text, file.start, self.options)),
            Err(_) => self.fatal(span, "the source files hold more than 4 GiB"),
        }
    }

    fn open(&mut self, path: &Path, text: Arc<[u8]>, is_system: bool, span: Span) -> Result<()> {
        let name = Arc::<str>::from(path.to_string_lossy());
        let lexer = self.lexer_for(name.clone(), text, is_system, span)?;
        self.files.push(OpenFile {
            lexer,
            name,
            conditionals: Vec::new(),
            guard: Guard::Unknown,
            is_system,
            path: path.to_owned(),
            identity: None,
            folder: None,
        });
        self.mark(Crossing::Enter);
        Ok(())
    }

    pub(crate) fn open_text(
        &mut self,
        path: impl AsRef<Path>,
        text: &[u8],
        is_system: bool,
    ) -> Result<()> {
        self.open(path.as_ref(), text.into(), is_system, Span::NONE)
    }

    /// Opens the C library's predefined macros. The result tells whether it has any.
    pub(crate) fn open_library_predefinitions(&mut self) -> Result<bool> {
        let found = self.headers.find(Path::new("stdc-predef.h"), None, self.headers.first_angled);
        found.map_or(Ok(false), |found| self.open_header(found, Span::NONE))
    }

    pub(crate) fn open_forced_include(&mut self, name: &Path) -> Result<bool> {
        match self.headers.find(name, Some((Path::new(""), false)), 0) {
            Some(found) => self.open_header(found, Span::NONE),
            None => self.missing(name, Span::NONE).map(|()| false),
        }
    }

    /// The result is false if the header need not be read again.
    fn open_header(&mut self, found: Found, span: Span) -> Result<bool> {
        let Found { path, identity, is_system, folder } = found;
        let text = match self.headers.read.get(&identity) {
            Some(header) if header.is_once => return Ok(false),
            Some(Header { guard: Some(guard), .. }) if self.macros.get(*guard).is_some() => {
                return Ok(false);
            }
            Some(header) => header.text.clone(),
            None => {
                let text: Arc<[u8]> = match source::text::read(&path) {
                    Ok(text) => text.into(),
                    Err(error) => {
                        return self
                            .fatal(span, format!("cannot read `{}`: {error}", path.display()));
                    }
                };
                let header = Header { text: text.clone(), is_once: false, guard: None };
                self.headers.read.insert(identity, header);
                self.headers.dependencies.push(Dependency { path: path.clone(), is_system });
                text
            }
        };
        if self.files.len() > MOST_INCLUDE_DEPTH {
            return self
                .fatal(span, format!("`#include` nests more than {MOST_INCLUDE_DEPTH} deep"));
        }
        self.open(&path, text, is_system, span)?;
        let file = self.file();
        (file.identity, file.folder) = (Some(identity), folder);
        Ok(true)
    }

    fn missing(&mut self, name: &Path, span: Span) -> Result<()> {
        if !self.options.allows_missing_headers {
            let is_clangs =
                self.options.clang_folder.as_ref().is_some_and(|it| it.join(name).is_file());
            let message = format!("cannot find the header `{}`", name.display());
            self.diagnostics.error(span, message).for_clang(is_clangs);
            return Err(crate::preprocessor::Fatal);
        }
        self.headers.dependencies.push(Dependency { path: name.to_owned(), is_system: false });
        Ok(())
    }

    fn header(&mut self) -> Option<&mut Header> {
        let identity = self.file().identity?;
        self.headers.read.get_mut(&identity)
    }

    /// `#pragma once`.
    pub(crate) fn read_file_once(&mut self) {
        if let Some(header) = self.header() {
            header.is_once = true;
        }
    }

    pub(crate) fn close_file(&mut self) -> Result<()> {
        if let (Guard::Closed(name), Some(header)) = (self.file().guard, self.header()) {
            header.guard = Some(name);
        }
        let Some(file) = self.files.pop() else { return Ok(()) };
        self.mark(Crossing::Return);
        if let Some(span) = file.lexer.unclosed_comment {
            return self.fatal(span, "the comment is not closed");
        }
        match file.conditionals.last() {
            Some(conditional) => self.fatal(conditional.span, "the conditional has no `#endif`"),
            None => Ok(()),
        }
    }

    pub(crate) fn include(&mut self, directive: Span, word: &str) -> Result<()> {
        let file = self.files.last_mut().expect("a file is open while tokens are read");
        let written = file.lexer.header_name(&mut self.names);
        let line = self.rest_of_line()?;
        let operand = written.map_or(line, |name| vec![name]);
        let span = match (operand.first(), operand.last()) {
            (Some(first), Some(last)) => self.sources.join(first.span, last.span),
            _ => directive,
        };
        match self.search(operand, span, word == "include_next")? {
            (_, Some(found)) => {
                if self.open_header(found, span)? && word == "import" {
                    self.read_file_once();
                }
                Ok(())
            }
            (name, None) => self.missing(&name, span),
        }
    }

    pub(crate) fn has_include(
        &mut self,
        operand: Vec<Token>,
        span: Span,
        next: bool,
    ) -> Result<bool> {
        Ok(self.search(operand, span, next)?.1.is_some())
    }

    /// The name that `operand` spells or expands to, and the header of that name.
    fn search(
        &mut self,
        operand: Vec<Token>,
        span: Span,
        next: bool,
    ) -> Result<(PathBuf, Option<Found>)> {
        let is_written = operand
            .first()
            .is_some_and(|first| first.kind == TokenKind::String || first.is_punct(Punct::Less));
        let operand = if is_written { operand } else { self.expand_isolated(operand, span)? };
        let spelling = self.spell(&operand);
        let (name, is_quoted) = match &spelling[..] {
            [b'"', name @ .., b'"'] if !name.is_empty() => (name, true),
            [b'<', name @ .., b'>'] if !name.is_empty() => (name, false),
            _ => return self.fatal(span, "expected \"name\" or <name> of a header"),
        };
        let name = Path::new(OsStr::from_bytes(name));
        let file = self.files.last().expect("a file is open while tokens are read");
        let (beside, first) = match file.folder.filter(|_| next) {
            Some(folder) => (None, folder + 1),
            None if next && self.files.len() > 1 => (None, 0),
            None if is_quoted => (file.path.parent().map(|folder| (folder, file.is_system)), 0),
            None => (None, self.headers.first_angled),
        };
        Ok((name.to_owned(), self.headers.find(name, beside, first)))
    }
}
