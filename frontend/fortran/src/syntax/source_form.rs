//! Undoes the source form: drops comments, joins continuations, splits at semicolons, reads
//! included files, and lowers the case of all but strings.

use std::path::PathBuf;
use std::rc::Rc;

use source::{Diagnostics, Sources, Span};

use super::line::{Line, LineKind, is_word_byte};
use crate::options::Options;

const MOST_INCLUDE_DEPTH: usize = 64;

const MOST_INCLUDES: usize = 20_000;
const MOST_LABEL: u32 = 99_999;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Free,
    Fixed,
    /// Free form's layout, with statements that lost their blanks in fixed form.
    Packed,
}

pub struct Reader<'a> {
    pub options: &'a Options,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Diagnostics,
    pub dependencies: &'a mut Vec<PathBuf>,
    pub form: Form,
    pub lines: Vec<Rc<Line>>,
    pub includes: usize,
    /// The text of an included file that Ferry provides.
    pub provided: fn(&str) -> Option<&'static str>,
}

/// The statement that is being gathered from one file.
#[derive(Default)]
struct Pending {
    line: Line,
    quote: Option<u8>,
    /// How many bytes of Hollerith text are still to come.
    hollerith: usize,
    is_continued: bool,
    depth: usize,
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | 0x0c)
}

fn is_comment(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [] | [b'!', ..])
}

/// Where `no_arg_check` begins, in a line `!gcc$ attributes no_arg_check :: names`.
fn gcc_attribute(row: &[u8]) -> Option<usize> {
    fn after<'t>(text: &'t [u8], word: &[u8]) -> Option<&'t [u8]> {
        let (start, rest) = text.trim_ascii_start().split_at_checked(word.len())?;
        start.eq_ignore_ascii_case(word).then_some(rest)
    }
    let rest = after(after(row, b"!gcc$")?, b"attributes")?;
    after(rest, b"no_arg_check").map(|_| row.len() - rest.len())
}

fn is_format(line: &Line) -> bool {
    let rest = line.text.strip_prefix(b"format").filter(|_| line.label.is_some());
    rest.is_some_and(|it| it.trim_ascii_start().starts_with(b"("))
}

/// The count that ends a line, if an `h` after it would begin Hollerith text; or else 0.
fn hollerith_count(line: &Line) -> usize {
    let digits = line.text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (before, count) = line.text.split_at(line.text.len() - digits);
    let is_operand = match before.trim_ascii_end() {
        _ if is_format(line) => true,
        [.., b'(' | b')' | b',' | b'=' | b'/' | b'+' | b'-' | b'.' | b'<' | b'>' | b'['] => true,
        // A repeat count, and not a size as in `real*8 h`.
        [start @ .., b'*'] => start.last().is_some_and(u8::is_ascii_digit) && start.contains(&b'/'),
        _ => false,
    };
    let is_stop = matches!(before.trim_ascii_end(), b"stop" | b"pause");
    let is_counted = (is_operand || is_stop) && line.kind == LineKind::Statement;
    str::from_utf8(count).ok().and_then(|it| it.parse().ok()).filter(|_| is_counted).unwrap_or(0)
}

impl Reader<'_> {
    pub fn file(&mut self, name: &str, text: &[u8], depth: usize) {
        let Ok(mut offset) = self.sources.add_file(name, text, false).map(|file| file.start) else {
            self.diagnostics.error(Span::NONE, "the source files hold more than 4 GiB");
            return;
        };
        // DOS ends a file with control-Z.
        let text = text.strip_suffix(b"\x1a").unwrap_or(text);
        let mut pending = Pending { depth, ..Pending::default() };
        for whole in text.split(|&byte| byte == b'\n') {
            let row = whole.strip_prefix("\u{feff}".as_bytes()).unwrap_or(whole);
            let start = offset + (whole.len() - row.len()) as u32;
            match row.strip_suffix(b"\r").unwrap_or(row) {
                [b'#', rest @ ..] => self.line_marker(rest, start),
                row if self.form == Form::Fixed => self.fixed_row(row, start, &mut pending),
                row => self.free_row(row, start, &mut pending),
            }
            offset += whole.len() as u32 + 1;
        }
        if pending.is_continued {
            self.diagnostics
                .error(pending.line.whole_span(), "the file ends inside this statement");
        }
        self.finish(&mut pending);
    }

    fn line_marker(&mut self, rest: &[u8], offset: u32) {
        let rest = String::from_utf8_lossy(rest);
        let rest = rest.trim_start().trim_start_matches("line").trim();
        match rest.split(' ').next().and_then(|number| number.parse().ok()) {
            Some(line) => {
                self.sources.renumber(offset, line, rest.split('"').nth(1).map(Into::into), false)
            }
            None => {
                let span = Span::new(offset, offset + 1);
                let help = "name the file `.F90` or `.F`, or pass `-cpp`";
                // To skip these would be to compile every branch, or to leave code out.
                if rest.starts_with("if") || rest.starts_with("include") {
                    self.diagnostics.error(span, "this line needs the preprocessor").help(help);
                } else {
                    self.diagnostics
                        .warning(span, "this line is for the preprocessor, and is skipped")
                        .help(help);
                }
            }
        }
    }

    /// What a comment is that goes on with `after`, if it counts, and how long its sentinel is.
    fn sentinel(&self, after: &[u8]) -> Option<(LineKind, usize)> {
        let starts_with =
            |word: &[u8]| after.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(word));
        match after {
            _ if starts_with(b"$omp") && self.options.openmp => Some((LineKind::OpenMp, 5)),
            _ if starts_with(b"$acc") && self.options.openacc => Some((LineKind::OpenAcc, 5)),
            [b'$', rest @ ..] if self.options.openmp => {
                let is_code = match self.form {
                    Form::Fixed => {
                        let label = rest.iter().take(3).take_while(|&&byte| byte != b'\t');
                        let continues = rest.get(3).is_some_and(|byte| !b" 0".contains(byte))
                            && label.clone().count() == 3;
                        label.copied().all(|it| it == b' ' || it.is_ascii_digit() && !continues)
                    }
                    _ => matches!(rest, [b' ' | b'\t' | b'&', ..]),
                };
                is_code.then_some((LineKind::Statement, 2))
            }
            _ => None,
        }
    }

    fn free_row(&mut self, row: &[u8], offset: u32, pending: &mut Pending) {
        let indent = row.iter().take_while(|byte| is_blank(byte)).count();
        let (kind, mut start) = match &row[indent..] {
            [b'!', ..] if let Some(start) = gcc_attribute(row) => (LineKind::Statement, start),
            [b'!', after @ ..] => match self.sentinel(after) {
                Some((kind, length))
                    if length == 2 || !after.get(4).is_some_and(|&byte| is_word_byte(byte)) =>
                {
                    (kind, indent + length)
                }
                _ => return,
            },
            _ => (LineKind::Statement, 0),
        };
        if is_comment(&row[start..]) {
            return;
        }
        if pending.is_continued && pending.line.kind != kind {
            self.diagnostics.error(
                pending.line.whole_span(),
                "this ends with `&`, but the next line does not continue it",
            );
            self.finish(pending);
        }
        let blanks = row[start..].iter().take_while(|byte| is_blank(byte)).count();
        if std::mem::take(&mut pending.is_continued) && row[start + blanks] == b'&' {
            start += blanks + 1;
        } else if pending.quote.is_none() {
            self.push(b' ', offset + start as u32, pending);
        } else {
            // Compilers disagree on whether the blanks belong to the text. This is gfortran's way.
            start += blanks;
            let first = Span::new(offset + start as u32, offset + start as u32 + 1);
            let message = "text goes on here without `&`, so the blanks before it are dropped";
            self.diagnostics.warning(first, message);
        }
        pending.line.kind = kind;
        self.append(&row[start..], offset + start as u32, pending);
        if !pending.is_continued {
            self.finish(pending);
        }
    }

    fn fixed_row(&mut self, row: &[u8], offset: u32, pending: &mut Pending) {
        let (kind, label_start) = match row {
            [b'c' | b'C' | b'*' | b'!' | b'd' | b'D', after @ ..] => match self.sentinel(after) {
                Some(sentinel) => sentinel,
                None => return,
            },
            _ if is_comment(row) && !row.starts_with(b"     !") => return,
            _ => (LineKind::Statement, 0),
        };
        // A tab skips to the statement, and a digit after it marks a continuation.
        let (label_end, start, continues) = match row.iter().take(6).position(|&byte| byte == b'\t')
        {
            Some(tab) if matches!(row.get(tab + 1), Some(b'1'..=b'9')) => (tab, tab + 2, true),
            Some(tab) => (tab, tab + 1, false),
            None => (5, 6, !matches!(row.get(5), None | Some(b' ' | b'0'))),
        };
        let width = self.options.line_length.unwrap_or(72).saturating_sub(6);
        let label = row.get(label_start..label_end.min(row.len())).unwrap_or_default();
        let body = row.get(start..).map_or(&[][..], |body| &body[..body.len().min(width)]);
        if !continues && is_comment(body) && is_comment(label) {
            return;
        }
        if !continues || pending.line.kind != kind {
            self.finish(pending);
            pending.line.kind = kind;
            if !label.iter().all(|byte| byte.is_ascii_digit() || is_blank(byte)) {
                self.diagnostics.error(
                    Span::new(offset, offset + 5),
                    "in fixed form, only a label may stand in the first five columns",
                );
                return;
            }
            self.append(label, offset + label_start as u32, pending);
        }
        self.append(body, offset + start as u32, pending);
        if width < 256 {
            let mut padding = body.len()..width;
            while (pending.quote.is_some() || pending.hollerith > 0) && padding.next().is_some() {
                self.push(b' ', offset + row.len() as u32, pending);
            }
        }
    }

    fn append(&mut self, text: &[u8], offset: u32, pending: &mut Pending) {
        for (position, &byte) in text.iter().enumerate() {
            let (rest, is_quoted) =
                (&text[position + 1..], pending.quote.is_some() || pending.hollerith > 0);
            match byte {
                b'&' if self.form != Form::Fixed
                    && (rest.iter().all(is_blank) || !is_quoted && is_comment(rest)) =>
                {
                    pending.is_continued = true;
                    return;
                }
                b'!' if !is_quoted => return,
                b';' if !is_quoted && pending.line.kind == LineKind::Statement => {
                    self.finish(pending)
                }
                _ => self.push(byte, offset + position as u32, pending),
            }
        }
    }

    fn push(&self, mut byte: u8, offset: u32, pending: &mut Pending) {
        let line = &mut pending.line;
        match pending.quote {
            _ if pending.hollerith > 0 && is_format(line) => pending.hollerith -= 1,
            // Outside formats, the text is put in quotes, so that the parser skips it as any string.
            _ if pending.hollerith > 0 => {
                pending.hollerith -= 1;
                line.text.extend((byte == b'\'').then_some(byte));
                if pending.hollerith == 0 {
                    line.text.push(std::mem::replace(&mut byte, b'\''));
                }
            }
            Some(quote) => pending.quote = Some(quote).filter(|&quote| quote != byte),
            None if is_blank(&byte) => {
                let is_dropped = self.form == Form::Fixed && line.kind == LineKind::Statement;
                if is_dropped || matches!(line.text.last(), None | Some(b' ')) {
                    return;
                }
                byte = b' ';
            }
            None if byte.is_ascii_digit()
                && line.text.is_empty()
                && line.kind == LineKind::Statement =>
            {
                line.label = Some(
                    line.label.unwrap_or(0).saturating_mul(10).saturating_add((byte - b'0').into()),
                );
                return;
            }
            None => {
                byte.make_ascii_lowercase();
                pending.quote = Some(byte).filter(|byte| matches!(byte, b'"' | b'\''));
                if byte == b'h' {
                    pending.hollerith = hollerith_count(line);
                    if pending.hollerith > 0 && !is_format(line) {
                        line.text.push(std::mem::replace(&mut byte, b'\''));
                    }
                }
            }
        }
        line.text.push(byte);
        line.offsets.resize(line.text.len(), offset);
    }

    fn finish(&mut self, pending: &mut Pending) {
        let depth = pending.depth;
        let Pending { mut line, quote, hollerith, .. } =
            std::mem::replace(pending, Pending { depth, ..Pending::default() });
        line.text.truncate(line.text.trim_ascii_end().len());
        line.is_packed = self.form != Form::Free && line.kind == LineKind::Statement;
        if quote.is_some() {
            self.diagnostics.error(line.whole_span(), "a string in this statement is never closed");
        } else if hollerith > 0 && !is_format(&line) {
            self.diagnostics.error(line.whole_span(), "this ends inside a Hollerith constant");
        } else if let Some([b'"' | b'\'', name @ .., _]) =
            line.text.strip_prefix(b"include").map(<[u8]>::trim_ascii)
        {
            self.include(&String::from_utf8_lossy(name), line.whole_span(), depth + 1);
        } else if line.label.is_some_and(|label| !(1..=MOST_LABEL).contains(&label)) {
            self.diagnostics
                .error(line.whole_span(), "a label has at most five digits, and is not zero");
        } else if !line.text.is_empty() {
            self.lines.push(Rc::new(line));
        } else if line.label.is_some() {
            let before = self.lines.last().map_or(line.whole_span(), |it| it.whole_span());
            self.diagnostics.error(before, "the next label has no statement");
        }
    }

    fn include(&mut self, name: &str, span: Span, depth: usize) {
        self.includes += 1;
        if depth > MOST_INCLUDE_DEPTH || self.includes > MOST_INCLUDES {
            if self.includes <= MOST_INCLUDES + 1 {
                let limits = format!(
                    "files may be included {MOST_INCLUDE_DEPTH} deep, and {MOST_INCLUDES} times in all"
                );
                self.diagnostics.error(span, limits);
            }
            self.includes = MOST_INCLUDES + 1;
        } else if let Some(text) = (self.provided)(name) {
            let form = std::mem::replace(&mut self.form, Form::Free);
            self.file(name, text.as_bytes(), depth);
            self.form = form;
        } else if let Some(path) = self.options.find(name)
            && let Ok(text) = source::text::read(&path)
        {
            self.file(&path.display().to_string(), &text, depth);
            self.dependencies.push(path);
        } else {
            self.diagnostics.error(span, format!("cannot find the file `{name}`"));
        }
    }
}
