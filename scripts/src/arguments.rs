//! The command line, from which each command takes what it knows.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

pub struct Arguments(Vec<String>);

impl Arguments {
    pub fn new(words: impl Iterator<Item = String>) -> Arguments {
        Arguments(words.collect())
    }

    /// The first word that is left, unless it is an option.
    pub fn operand(&mut self) -> Option<String> {
        self.0.first().is_some_and(|word| !word.starts_with('-')).then(|| self.0.remove(0))
    }

    fn take(&mut self, name: &str) -> Option<usize> {
        let index = self.0.iter().position(|word| word == name)?;
        self.0.remove(index);
        Some(index)
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.take(name).is_some()
    }

    /// `NAME VALUE` or `NAME=VALUE`.
    pub fn value<T: FromStr>(&mut self, name: &str) -> Result<Option<T>> {
        let prefix = format!("{name}=");
        let value = if let Some(index) = self.take(name) {
            ensure!(index < self.0.len(), "`{name}` needs a value");
            self.0.remove(index)
        } else if let Some(index) = self.0.iter().position(|word| word.starts_with(&prefix)) {
            self.0.remove(index).split_off(prefix.len())
        } else {
            return Ok(None);
        };
        value.parse().ok().map(Some).with_context(|| format!("`{name}` cannot be `{value}`"))
    }

    /// Made absolute, since commands run at the repository's root.
    pub fn path(&mut self, name: &str) -> Result<Option<PathBuf>> {
        Ok(self.value::<PathBuf>(name)?.map(std::path::absolute).transpose()?)
    }

    /// The words after `--`.
    pub fn trailing(&mut self) -> Vec<String> {
        self.take("--").map_or(Vec::new(), |index| self.0.split_off(index))
    }

    pub fn rest(self) -> Vec<String> {
        self.0
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.0.is_empty(), "`{}` is not understood: see `cargo xtask help`", self.0[0]);
        Ok(())
    }
}
