//! Finds, opens and closes files. A header that is wrapped in a guard is not read twice.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use source::Span;

use super::directive::Conditional;
use super::lexer::Lexer;
use super::listing::Crossing;
use super::{BYTES_IN_TOKEN, Name, Options, Preprocessor, Punct, Result, Token, TokenKind};

const MOST_INCLUDE_DEPTH: usize = 200;
/// What opening a file weighs, in tokens, beside its text.
const FILE_COST: usize = 64;

/// A header that the translation unit was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub path: PathBuf,
    pub is_system: bool,
}

/// A file's device and inode, which are the same by whatever path it is reached.
type Identity = (u64, u64);

struct Header {
    text: Arc<[u8]>,
    is_once: bool,
    guard: Option<Name>,
}

pub struct Headers {
    /// The search path, each folder with whether it holds system headers.
    folders: Vec<(PathBuf, bool)>,
    /// Where the search for `<name>` starts.
    first_angled: usize,
    looked_up: FxHashMap<PathBuf, Option<Identity>>,
    read: FxHashMap<Identity, Header>,
    pub dependencies: Vec<Dependency>,
}

struct Found {
    path: PathBuf,
    identity: Identity,
    is_system: bool,
    /// Its index in the search path.
    folder: Option<usize>,
}

pub struct OpenFile {
    pub lexer: Lexer,
    pub name: Arc<str>,
    pub conditionals: Vec<Conditional>,
    pub guard: Guard,
    pub is_system: bool,
    path: PathBuf,
    identity: Option<Identity>,
    folder: Option<usize>,
}

/// How far a file is known to be one `#ifndef` group and nothing else.
#[derive(Clone, Copy)]
pub enum Guard {
    Unknown,
    Open(Name),
    Closed(Name),
    None,
}

impl OpenFile {
    pub fn note_content(&mut self) {
        if !matches!(self.guard, Guard::Open(_)) {
            self.guard = Guard::None;
        }
    }
}

fn identity(path: &Path) -> Option<(Identity, bool)> {
    let metadata = std::fs::metadata(path).ok()?;
    Some(((metadata.dev(), metadata.ino()), metadata.is_dir()))
}

impl Headers {
    pub fn new(options: &Options) -> Headers {
        let mut folders = Vec::from_iter(options.quote_folders.iter().map(|f| (f.clone(), false)));
        let first_angled = folders.len();
        // A folder is searched once, or `#include_next` would find the same header again. One that
        // is also a system folder keeps that place.
        let mut seen = Vec::new();
        let mut is_new = |folder: &&PathBuf| {
            identity(folder).is_some_and(|id| !seen.contains(&id) && *seen.push_mut(id) == id)
        };
        let system = Vec::from_iter(options.system_folders.iter().filter(&mut is_new));
        folders.extend(options.include_folders.iter().filter(is_new).map(|f| (f.clone(), false)));
        folders.extend(system.into_iter().map(|folder| (folder.clone(), true)));
        Headers {
            folders,
            first_angled,
            looked_up: FxHashMap::default(),
            read: FxHashMap::default(),
            dependencies: Vec::new(),
        }
    }

    /// Looks for `name` in `beside`, a folder with whether it is the system's, and then in the
    /// search path from the index `first` on.
    fn find(&mut self, name: &Path, beside: Option<(&Path, bool)>, first: usize) -> Option<Found> {
        let listed = self.folders.iter().enumerate().skip(first);
        let listed = listed.map(|(index, (path, is_system))| (&**path, *is_system, Some(index)));
        let beside = beside.or(name.is_absolute().then_some((Path::new(""), false)));
        let beside = beside.map(|(path, is_system)| (path, is_system, None));
        beside.into_iter().chain(listed).find_map(|(path, is_system, folder)| {
            let path = path.join(name);
            let identity = self.looked_up.entry(path.clone()).or_insert_with(|| {
                identity(&path).and_then(|(identity, is_folder)| (!is_folder).then_some(identity))
            });
            Some(Found { identity: (*identity)?, path, is_system, folder })
        })
    }
}

impl Preprocessor<'_> {
    pub(super) fn file(&mut self) -> &mut OpenFile {
        self.files.last_mut().expect("a file is open while tokens are read")
    }

    pub(super) fn lexer_for(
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

    pub(super) fn open_text(
        &mut self,
        path: impl AsRef<Path>,
        text: &[u8],
        is_system: bool,
    ) -> Result<()> {
        self.open(path.as_ref(), text.into(), is_system, Span::NONE)
    }

    /// Opens the C library's predefined macros. The result tells whether it has any.
    pub(super) fn open_library_predefinitions(&mut self) -> Result<bool> {
        let found = self.headers.find(Path::new("stdc-predef.h"), None, self.headers.first_angled);
        found.map_or(Ok(false), |found| self.open_header(found, Span::NONE))
    }

    pub(super) fn open_forced_include(&mut self, name: &Path) -> Result<bool> {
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
            return self.fatal(span, format!("cannot find the header `{}`", name.display()));
        }
        self.headers.dependencies.push(Dependency { path: name.to_owned(), is_system: false });
        Ok(())
    }

    fn header(&mut self) -> Option<&mut Header> {
        let identity = self.file().identity?;
        self.headers.read.get_mut(&identity)
    }

    /// `#pragma once`.
    pub(super) fn read_file_once(&mut self) {
        if let Some(header) = self.header() {
            header.is_once = true;
        }
    }

    pub(super) fn close_file(&mut self) -> Result<()> {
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

    pub(super) fn include(&mut self, directive: Span, word: &str) -> Result<()> {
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

    pub(super) fn has_include(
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
