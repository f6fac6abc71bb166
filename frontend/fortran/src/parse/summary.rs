//! The text of a module file: a module's statements, without those that its users never need.
//! So most changes inside a procedure leave the file as it was, and nothing else is compiled again.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Parser;
use crate::ast::{Declaration, Name, Unit};
use crate::lines::{Line, LineKind, is_word_byte};

pub struct Record {
    pub line: Rc<Line>,
    /// The names that it declares, if it does nothing else.
    pub declares: Vec<Name>,
}

impl Parser<'_> {
    /// Notes that the last line was this declaration.
    pub(super) fn note_declaration(&mut self, declaration: &Declaration) {
        if let (Declaration::Entities(entities), Some(last), true) =
            (declaration, self.summary.last_mut(), self.is_recording)
        {
            last.declares = entities.iter().map(|(name, _)| name.name.clone()).collect();
        }
    }

    /// Stands in for a pure procedure's statements with one that has the same outer names, so that a
    /// caller can tell which variables it may read.
    pub(super) fn record_outer_names(&mut self, position: usize, procedure: &Unit) {
        if !self.is_recording {
            return;
        }
        let mut names = BTreeSet::from_iter(procedure.purely_named.iter().map(|name| &**name));
        let declarations = &procedure.body.declarations;
        let has_common = declarations.iter().any(|it| matches!(it, Declaration::Common(..)));
        for declaration in declarations {
            if let (Declaration::Entities(entities), false) = (declaration, has_common) {
                for (own, _) in entities {
                    names.remove(&*own.name);
                }
            }
        }
        let list = Vec::from_iter(names).join(",");
        let blank = if self.line.is_packed { "" } else { " " };
        let line =
            Line::made(format!("call{blank}names({list})").into_bytes(), self.line.is_packed);
        self.summary.insert(position, Record { line: Rc::new(line), declares: Vec::new() });
    }

    /// Drops the declarations, since record `first`, that the procedure's interface does not reach.
    pub(super) fn drop_locals(&mut self, first: usize, procedure: &Unit) {
        let records = self.summary.split_off(first);
        // Without blanks, a name cannot be told from the keyword before it.
        let is_packed = self.line.is_packed;
        let mut is_kept =
            Vec::from_iter(records.iter().map(|it| is_packed || it.declares.is_empty()));
        let mut needed = FxHashSet::from_iter([procedure.name.name.as_bytes()]);
        let mut pending = Vec::from_iter((0..records.len()).filter(|&index| is_kept[index]));
        while !pending.is_empty() {
            for index in pending.drain(..) {
                needed.extend(records[index].line.text.split(|&byte| !is_word_byte(byte)));
            }
            // The kind of a literal follows an underscore.
            let suffixes = needed.iter().filter(|word| {
                word.first()
                    .is_some_and(|first| !first.is_ascii_alphabetic() || b"de".contains(first))
            });
            let kinds = Vec::from_iter(
                suffixes.filter_map(|word| word.splitn(2, |&byte| byte == b'_').nth(1)),
            );
            needed.extend(kinds);
            for (index, record) in records.iter().enumerate() {
                if !is_kept[index]
                    && record.declares.iter().any(|name| needed.contains(name.as_bytes()))
                {
                    is_kept[index] = true;
                    pending.push(index);
                }
            }
        }
        self.summary.extend(
            std::iter::zip(records, is_kept)
                .filter_map(|(record, is_kept)| is_kept.then_some(record)),
        );
    }

    pub(super) fn take_summary(&mut self) -> Vec<u8> {
        let mut text = Vec::new();
        for Record { line, .. } in std::mem::take(&mut self.summary) {
            text.extend(match line.kind {
                LineKind::Statement => &b""[..],
                LineKind::OpenMp => b"!$omp ",
                LineKind::OpenAcc => b"!$acc ",
            });
            text.extend(line.text.iter().chain(b"\n"));
        }
        text
    }
}
