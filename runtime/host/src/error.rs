//! A fault in the running program, and the one message that describes it.

use abi::label::Label;
use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error(Box<Report>);

#[derive(Debug, Default)]
struct Report {
    message: String,
    place: Option<Label>,
    remark: Option<String>,
    notes: Vec<(String, Option<Label>)>,
    help: Option<String>,
    is_out_of_memory: bool,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Error(Box::new(Report { message: message.into(), ..Report::default() }))
    }

    /// The first place given is the most exact, so it stays.
    pub fn at(mut self, place: Option<Label>) -> Error {
        self.0.place = self.0.place.take().or(place);
        self
    }

    /// Adds the words beside the carets.
    pub fn remark(mut self, remark: impl Into<String>) -> Error {
        self.0.remark = Some(remark.into());
        self
    }

    pub fn note(mut self, note: impl Into<String>, place: Option<Label>) -> Error {
        self.0.notes.push((note.into(), place));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Error {
        self.0.help = Some(help.into());
        self
    }

    pub fn for_want_of_memory(mut self) -> Error {
        self.0.is_out_of_memory = true;
        self
    }

    pub fn is_out_of_memory(&self) -> bool {
        self.0.is_out_of_memory
    }

    /// Without a final newline.
    pub fn render(&self, renderer: &Renderer) -> String {
        self.render_as(Level::ERROR, renderer)
    }

    pub fn render_as(&self, level: Level<'_>, renderer: &Renderer) -> String {
        let Report { message, place, remark, notes, help, .. } = &*self.0;
        let shown = show(place.as_ref(), remark.as_deref());
        let mut groups = vec![level.primary_title(message).elements(shown)];
        groups.extend(notes.iter().map(|(note, place)| {
            Level::NOTE.secondary_title(note).elements(show(place.as_ref(), None))
        }));
        groups.extend(help.iter().map(|help| Group::with_title(Level::HELP.secondary_title(help))));
        renderer.render(&groups)
    }
}

impl From<device::Error> for Error {
    fn from(error: device::Error) -> Error {
        let (message, sites) = match error {
            device::Error::Located { message, sites } => (message, sites),
            device::Error::Found(finding) => {
                let device::Finding { message, place, remark, notes, help } = *finding;
                let (remark, help) = (Some(remark), Some(help));
                let report = Report { message, place, remark, notes, help, ..Report::default() };
                return Error(Box::new(report));
            }
            other => return Error::new(other.to_string()),
        };
        let mut sites = sites.into_iter();
        let error = Error::new(message).at(sites.next());
        sites.fold(error, |error, site| error.note("other threads are here", Some(site)))
    }
}

/// The source line with carets, or as much of that as the label knows.
fn show<'a>(place: Option<&'a Label>, remark: Option<&'a str>) -> Vec<Element<'a>> {
    let mut elements = Vec::new();
    if let Some(label) = place {
        let start = (label.column as usize).saturating_sub(1);
        if let Some(rest) = label.source_line.get(start..).filter(|rest| !rest.is_empty()) {
            let carets = AnnotationKind::Primary.span(start..start + marked_bytes(label, rest));
            let snippet = Snippet::source(&label.source_line).path(&label.file);
            let snippet = snippet.line_start(label.line as usize).annotation(carets.label(remark));
            return vec![snippet.into()];
        }
        let origin = Origin::path(&label.file).line(label.line as usize);
        elements.push(origin.char_column(label.column as usize).into());
    }
    elements.extend(remark.map(|remark| Level::NOTE.message(remark).into()));
    elements
}

/// The item where the line spells it, and otherwise the word at the column.
fn marked_bytes(label: &Label, rest: &str) -> usize {
    if !label.name.is_empty() && rest.starts_with(&label.name) {
        return label.name.len();
    }
    rest.find([' ', '\t', '(', ')', ',']).unwrap_or(rest.len())
}
