//! The text of a compilation. All its files lie end to end in one range of 32-bit offsets, so a
//! span needs no file handle.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Where some text is spelled, and the macro expansion that carried it into the program, if any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub expansion: Option<ExpansionId>,
}

impl Span {
    /// The span of generated code. No file holds offset 0.
    pub const NONE: Span = Span { start: 0, end: 0, expansion: None };

    pub fn new(start: u32, end: u32) -> Span {
        Span { start, end, expansion: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExpansionId(NonZeroU32);

/// One use of a macro.
#[derive(Clone, Debug)]
pub struct Expansion {
    pub name: Arc<str>,
    pub call: Span,
    /// The outermost call.
    site: Span,
}

#[derive(Debug)]
pub struct File {
    pub name: Arc<str>,
    /// Bytes, since comments and strings need not be UTF-8.
    pub text: Arc<[u8]>,
    /// The offset of the file's first byte.
    pub start: u32,
    /// Warnings about a system header are dropped.
    pub is_system: bool,
    line_starts: OnceLock<Vec<u32>>,
    renumberings: Vec<Renumbering>,
}

/// The effect of a `#line` directive on the lines from `from_line` on.
#[derive(Debug)]
struct Renumbering {
    from_line: u32,
    line: u32,
    name: Arc<str>,
    is_system: bool,
}

/// A position as users count it: from 1, with `#line` honoured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
    /// In bytes.
    pub column: u32,
    /// The whole line, without its ending.
    pub text: &'a [u8],
}

/// The files of one compilation hold more than 4 GiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooMuchSource;

#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<File>,
    expansions: Vec<Expansion>,
}

impl Sources {
    pub fn add_file(
        &mut self,
        name: impl Into<Arc<str>>,
        text: impl Into<Arc<[u8]>>,
        is_system: bool,
    ) -> Result<&File, TooMuchSource> {
        let text = text.into();
        // The gap of one byte gives the end of each file an offset of its own.
        let start = self.files.last().map_or(1, |last| last.start + last.text.len() as u32 + 1);
        if start as usize + text.len() >= u32::MAX as usize {
            return Err(TooMuchSource);
        }
        Ok(self.files.push_mut(File {
            name: name.into(),
            text,
            start,
            is_system,
            line_starts: OnceLock::new(),
            renumberings: Vec::new(),
        }))
    }

    pub fn add_expansion(&mut self, name: Arc<str>, call: Span) -> ExpansionId {
        let id = ExpansionId(NonZeroU32::MIN.saturating_add(self.expansions.len() as u32));
        self.expansions.push(Expansion { name, call, site: self.site(call) });
        id
    }

    pub fn expansion(&self, id: ExpansionId) -> &Expansion {
        &self.expansions[id.0.get() as usize - 1]
    }

    /// Gives the line after the one at `offset` a new number, and perhaps a new file name.
    pub fn renumber(&mut self, offset: u32, line: u32, name: Option<Arc<str>>, is_system: bool) {
        let Some(index) = self.file_index(offset) else { return };
        let file = &mut self.files[index];
        let current = file.renumberings.last().map_or(&file.name, |last| &last.name);
        let name = name.unwrap_or_else(|| current.clone());
        let from_line = file.line_index(offset) as u32 + 1;
        file.renumberings.push(Renumbering { from_line, line, name, is_system });
    }

    /// Makes a system header of the file that holds `offset`.
    pub fn treat_as_system(&mut self, offset: u32) {
        if let Some(index) = self.file_index(offset) {
            self.files[index].is_system = true;
        }
    }

    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn file(&self, offset: u32) -> Option<&File> {
        self.file_index(offset).map(|index| &self.files[index])
    }

    fn file_index(&self, offset: u32) -> Option<usize> {
        self.files.partition_point(|file| file.start <= offset).checked_sub(1)
    }

    /// The text that the user wrote for `span`: the span itself, or the outermost macro call.
    pub fn site(&self, span: Span) -> Span {
        span.expansion.map_or(span, |id| self.expansion(id).site)
    }

    /// The span from the start of `first` to the end of `last`, in the innermost expansion that
    /// holds both; `first` if they are in different files.
    pub fn join(&self, first: Span, last: Span) -> Span {
        let (mut left, mut right) = (first, last);
        // An expansion is numbered after the one that holds its call.
        while left.expansion != right.expansion {
            let inner = if left.expansion > right.expansion { &mut left } else { &mut right };
            *inner = inner.expansion.map_or(*inner, |id| self.expansion(id).call);
        }
        let ordered = left.start <= right.start && left.end <= right.end;
        if ordered && self.file_index(left.start) == self.file_index(right.start) {
            Span { end: right.end, ..left }
        } else {
            first
        }
    }

    /// The bytes that spell `span`.
    pub fn text(&self, span: Span) -> &[u8] {
        let text = self.file(span.start).and_then(|file| file.text.get(file.range(span)));
        text.unwrap_or_default()
    }

    /// Where the user wrote `span`; `None` for generated code.
    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        self.locate_offset(self.site(span).start)
    }

    pub fn locate_offset(&self, offset: u32) -> Option<Location<'_>> {
        let file = self.file(offset)?;
        let index = file.line_index(offset);
        let line_start = file.line_starts()[index];
        let next_start = file.line_starts().get(index + 1);
        let line_end = next_start.map_or(file.text.len(), |&next| next as usize - 1);
        let text = &file.text[line_start as usize..line_end];
        let (name, line) = match file.renumbering(index) {
            Some(last) => (&last.name, last.line.saturating_add(index as u32 - last.from_line)),
            None => (&file.name, index as u32 + 1),
        };
        let column = offset - file.start - line_start + 1;
        Some(Location { file: name, line, column, text: text.strip_suffix(b"\r").unwrap_or(text) })
    }

    pub fn is_in_system_header(&self, span: Span) -> bool {
        self.is_system_offset(self.site(span).start)
    }

    pub fn is_system_offset(&self, offset: u32) -> bool {
        self.file(offset).is_some_and(|file| {
            file.is_system || file.renumbering(file.line_index(offset)).is_some_and(|r| r.is_system)
        })
    }
}

impl File {
    fn range(&self, span: Span) -> Range<usize> {
        (span.start - self.start) as usize..span.end.saturating_sub(self.start) as usize
    }

    fn renumbering(&self, line_index: usize) -> Option<&Renumbering> {
        let applying = self.renumberings.partition_point(|r| r.from_line <= line_index as u32);
        self.renumberings[..applying].last()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', &self.text).map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_newlines).collect()
        })
    }

    fn line_index(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset - self.start) - 1
    }
}
