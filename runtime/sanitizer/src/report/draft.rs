//! What all findings share: a place, a name, the mapping, and advice in the program's own model.

use std::ffi::CStr;

use abi::check::Event;
use abi::host_thread::Site;
use abi::label::Label;
use device::Finding;

use crate::access::Access;
use crate::registry::Mapping;

/// # Safety
/// The site is null or a C string.
pub unsafe fn decode(site: Site) -> Option<Label> {
    // SAFETY: the caller vouches for the string.
    let text = (!site.is_null()).then(|| unsafe { CStr::from_ptr(site) })?.to_string_lossy();
    Label::decode_item(&text).filter(|label| label.line != 0)
}

/// A finding as it is put together.
pub struct Draft<'a> {
    pub access: &'a Access,
    pub mapping: Option<&'a Mapping>,
    pub place: Option<Label>,
    /// The variable as the access spells it, or else as its mapping does.
    pub name: Option<String>,
    pub notes: Vec<(String, Option<Label>)>,
}

impl<'a> Draft<'a> {
    pub fn new(access: &'a Access, mapping: Option<&'a Mapping>) -> Draft<'a> {
        // SAFETY: an access's site is null or a C string.
        let place = unsafe { decode(access.site) };
        let label = mapping.and_then(|mapping| mapping.label.as_deref());
        let name = place.iter().chain(label).map(|it| it.name.clone()).find(|it| !it.is_empty());
        Draft { access, mapping, place, name, notes: Vec::new() }
    }

    pub fn subject(&self) -> String {
        self.name.as_ref().map_or("memory".into(), |name| format!("`{name}`"))
    }

    pub fn variable(&self) -> &str {
        self.name.as_deref().unwrap_or("…")
    }

    /// What a data clause would name: the item that is mapped, or else the variable.
    pub fn item(&self) -> &str {
        let label = self.mapping.and_then(|mapping| mapping.label.as_deref());
        label.map(|label| &*label.name).filter(|name| !name.is_empty()).unwrap_or(self.variable())
    }

    pub fn verb(&self) -> &'static str {
        if self.access.writes() { "writes" } else { "reads" }
    }

    pub fn model<T>(&self, openmp: T, openacc: T) -> T {
        if self.access.event.contains(Event::OPENACC) { openacc } else { openmp }
    }

    /// The clause that maps the item, given OpenMP's map type and OpenACC's clause.
    pub fn clause(&self, map_type: &str, clause: &str, item: &str) -> String {
        self.model(format!("`map({map_type}: {item})`"), format!("`{clause}({item})`"))
    }

    pub fn finish(mut self, message: String, remark: String, help: String) -> Finding {
        if let Some(mapping) = self.mapping {
            let (item, bytes) = (self.item(), mapping.bytes());
            self.notes.push(match mapping.label.as_deref() {
                Some(label) if label.line != 0 => {
                    (format!("{bytes} bytes were mapped as `{item}` here"), Some(label.clone()))
                }
                Some(_) => (format!("`{item}` is declared for the device"), None),
                None => (format!("{bytes} bytes were mapped by a routine"), None),
            });
        }
        let Draft { place, notes, .. } = self;
        Finding { message, place, remark, notes, help }
    }
}
