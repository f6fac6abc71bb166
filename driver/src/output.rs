//! Output files, which appear whole or not at all: each is made beside its place and then renamed.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

/// An output that is being made. Dropping it leaves nothing behind.
pub struct Pending {
    destination: PathBuf,
    /// `None` for a device, a pipe or a link, which is written in place and never replaced.
    temporary: Option<TempPath>,
}

impl Pending {
    pub fn new(destination: &Path) -> Result<Pending> {
        let is_special = fs::symlink_metadata(destination).is_ok_and(|found| !found.is_file());
        let temporary = (!is_special).then(|| {
            let folder = destination.parent().unwrap_or(Path::new(""));
            let mut builder = tempfile::Builder::new();
            builder.prefix(".ferry-").permissions(Permissions::from_mode(0o666));
            let file =
                builder.tempfile_in(folder).map_err(|error| std::io::Error::from(error.kind()));
            file.map(|file| file.into_temp_path())
        });
        let temporary = temporary.transpose().with_context(|| cannot_write(destination))?;
        Ok(Pending { destination: destination.to_owned(), temporary })
    }

    pub fn path(&self) -> &Path {
        self.temporary.as_deref().unwrap_or(&self.destination)
    }

    pub fn finish(self) -> Result<()> {
        let Some(temporary) = self.temporary else { return Ok(()) };
        temporary.persist(&self.destination).with_context(|| cannot_write(&self.destination))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write `{}`", path.display())
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let pending = Pending::new(path)?;
    fs::write(pending.path(), bytes).with_context(|| cannot_write(path))?;
    pending.finish()
}

pub fn print(bytes: &[u8]) -> Result<()> {
    let mut output = std::io::stdout().lock();
    let result = output.write_all(bytes).and_then(|()| output.flush());
    result.context("cannot write the standard output")
}
