//! Prints a diagnostic under its source line, followed by the macro expansions that led there.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Diagnostic, Severity, Sources, Span};

/// The outermost expansions say the most, and a recursive macro library can make hundreds.
const MOST_EXPANSIONS_SHOWN: usize = 4;

impl Diagnostic {
    /// The message as the user sees it, without a final newline.
    pub fn render(&self, sources: &Sources, colored: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let site = snippet(sources, sources.site(self.span), self.label.as_deref());
        let mut groups = vec![level.primary_title(&self.message).elements(site)];
        groups.extend(expansion_notes(sources, self.span));
        groups.extend(self.notes.iter().map(|note| {
            let site = snippet(sources, sources.site(note.span), None);
            Level::NOTE.secondary_title(&note.message).elements(site)
        }));
        let help = self.help.iter().map(|help| Level::HELP.secondary_title(help));
        groups.extend(help.map(Group::with_title));
        if colored { Renderer::styled() } else { Renderer::plain() }.render(&groups)
    }
}

fn expansion_notes(sources: &Sources, mut span: Span) -> impl Iterator<Item = Group<'_>> {
    let mut steps = Vec::new();
    while let Some(id) = span.expansion {
        let expansion = sources.expansion(id);
        steps.push((&expansion.name, span));
        span = expansion.call;
    }
    steps.into_iter().rev().take(MOST_EXPANSIONS_SHOWN).map(|(name, spelling)| {
        let title = Level::NOTE.secondary_title(format!("in the expansion of `{name}`"));
        title.elements(snippet(sources, spelling, None))
    })
}

/// The first line of `span`, with carets under it.
fn snippet<'a>(
    sources: &'a Sources,
    span: Span,
    label: Option<&'a str>,
) -> Option<Snippet<'a, Annotation<'a>>> {
    let location = sources.locate_offset(span.start)?;
    let start = location.column as usize - 1;
    let end = start + span.end.saturating_sub(span.start) as usize;
    let line = String::from_utf8_lossy(location.text);
    let decoded_offset = |bytes: usize| {
        let before = &location.text[..bytes.min(location.text.len())];
        line.floor_char_boundary(String::from_utf8_lossy(before).len())
    };
    let carets = AnnotationKind::Primary.span(decoded_offset(start)..decoded_offset(end));
    let snippet = Snippet::source(line).path(location.file).line_start(location.line as usize);
    Some(snippet.annotation(carets.label(label)))
}
