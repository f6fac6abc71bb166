//! `device_type`, after which a directive's clauses are meant for some kinds of device alone.

use source::Diagnostics;

use super::{Directive, Name};
use crate::{Phrase, Result, Written};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceType {
    Default,
    Host,
    Multicore,
    Nvidia,
    Radeon,
}

/// The clauses that may differ between devices.
const TUNING: &[&str] = &[
    "async",
    "wait",
    "num_gangs",
    "num_workers",
    "vector_length",
    "collapse",
    "gang",
    "worker",
    "vector",
    "seq",
    "independent",
    "auto",
    "tile",
    "bind",
];

impl DeviceType {
    /// `None` for a kind of device that no program of this compiler runs on.
    pub fn named(name: Phrase) -> Option<DeviceType> {
        let name = name.word()?;
        Some(match name.strip_prefix("acc_device_").unwrap_or(name) {
            "default" => DeviceType::Default,
            "host" => DeviceType::Host,
            "multicore" => DeviceType::Multicore,
            "nvidia" => DeviceType::Nvidia,
            "radeon" => DeviceType::Radeon,
            _ => return None,
        })
    }
}

/// Whether a clause for one device takes the place of the one for all.
fn overrides(specific: &str, general: &str, directive: Name) -> bool {
    let is_level = |name| matches!(name, "gang" | "worker" | "vector" | "seq");
    let is_mode = |name| matches!(name, "seq" | "independent" | "auto");
    specific == general
        || is_mode(specific) && is_mode(general)
        || is_level(specific)
            && is_level(general)
            && (directive == Name::Routine || specific == "seq" || general == "seq")
}

impl<'t> Directive<'t> {
    /// The directive as each kind of device sees it, and last as all the others do.
    pub fn for_each_device(
        &self,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<(Option<DeviceType>, Directive<'t>)>> {
        let mut groups = self.clauses.chunk_by(|_, next| !next.begins_group()).peekable();
        let general = groups.next_if(|group| !group[0].begins_group()).unwrap_or_default();
        let mut specific: Vec<(Option<DeviceType>, &[Written<Name>])> = Vec::new();
        for group in groups {
            if let Some(wrong) =
                group[1..].iter().find(|clause| !TUNING.contains(&clause.rule.name))
            {
                let message = format!("`{}` must come before `device_type`", wrong.rule.name);
                return Err(diagnostics.error(wrong.span, message).reported());
            }
            for name in group[0].argument.split(",") {
                match DeviceType::named(name) {
                    Some(DeviceType::Default) => specific.push((None, &group[1..])),
                    None if name.first() == "*" => specific.push((None, &group[1..])),
                    None => {}
                    device => specific.push((device, &group[1..])),
                }
            }
        }
        if specific.iter().all(|(device, _)| device.is_some()) {
            specific.push((None, &[]));
        }
        specific.sort_by_key(|(device, _)| device.is_none());
        let specialize = |(device, own): (_, &[Written<'t, Name>])| {
            let stays = |clause: &&Written<Name>| {
                !own.iter()
                    .any(|other| overrides(other.rule.name, clause.rule.name, self.outermost()))
            };
            let clauses = general.iter().filter(stays).chain(own).copied().collect();
            let directive = Directive { clauses, ..self.clone() };
            directive.check(diagnostics).map(|()| (device, directive))
        };
        specific.into_iter().map(specialize).collect()
    }
}
