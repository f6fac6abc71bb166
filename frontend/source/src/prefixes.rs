//! `-ffile-prefix-map` and its kin, which keep a build's folders out of what it makes.

#[derive(Clone, Debug, Default)]
pub struct PrefixMap(Vec<(String, String)>);

impl PrefixMap {
    pub fn add(&mut self, old: &str, new: &str) {
        self.0.push((old.into(), new.into()));
    }

    /// The last prefix that fits is replaced, as in GCC.
    pub fn apply(&self, path: &str) -> String {
        let replace =
            |(old, new): &(String, String)| Some(format!("{new}{}", path.strip_prefix(old)?));
        self.0.iter().rev().find_map(replace).unwrap_or_else(|| path.into())
    }
}
