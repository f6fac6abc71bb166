//! What the `-W` options make of each warning.

use std::collections::HashMap;

use source::Severity;

#[derive(Clone, Debug, Default)]
pub struct Warnings {
    pub are_hidden: bool,
    are_fatal: bool,
    /// By name: whether the warning is given, and whether it is an error.
    shown: HashMap<String, bool>,
    fatal: HashMap<String, bool>,
}

impl Warnings {
    /// Takes what follows `-W`. A name that Ferry lacks does no harm.
    pub fn accept(&mut self, option: &str) {
        let (name, is_on) = option.strip_prefix("no-").map_or((option, true), |it| (it, false));
        match name.strip_prefix("error=") {
            Some(name) => {
                self.fatal.insert(name.into(), is_on);
                self.shown.extend(is_on.then(|| (name.into(), true)));
            }
            None if name == "error" => self.are_fatal = is_on,
            None => _ = self.shown.insert(name.into(), is_on),
        }
    }

    /// `None` hides the warning.
    pub fn severity(&self, name: Option<&str>) -> Option<Severity> {
        let chosen = |choices: &HashMap<String, bool>| choices.get(name?).copied();
        let is_fatal = chosen(&self.fatal).unwrap_or(self.are_fatal);
        (!self.are_hidden && chosen(&self.shown) != Some(false)).then_some(if is_fatal {
            Severity::Error
        } else {
            Severity::Warning
        })
    }
}
