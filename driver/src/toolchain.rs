//! The folder that holds `bin/ferry`, and the defaults in its `ferry.toml`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use backend::{Target, Tools};
use serde::Deserialize;

const VERSION: u32 = 1;

pub struct Toolchain {
    pub root: PathBuf,
    pub default_targets: Vec<Target>,
    pub tools: Tools,
    system_headers: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

/// Relative paths start at the toolchain's root, except that a program's bare name is looked up in
/// `PATH`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    default_targets: Vec<String>,
    #[serde(default)]
    system_headers: Vec<PathBuf>,
    cc: Option<PathBuf>,
    lld: Option<PathBuf>,
    libdevice: Option<PathBuf>,
    rocm_bitcode: Option<PathBuf>,
}

impl Toolchain {
    pub fn locate() -> Result<Toolchain> {
        let program = std::env::current_exe().context("cannot find the running program")?;
        let root = program.ancestors().nth(2).unwrap_or(Path::new("/"));
        let path = root.join("ferry.toml");
        let text = std::fs::read_to_string(&path).with_context(|| {
            format!("cannot read `{}`, which `cargo xtask build-toolchain` makes", path.display())
        })?;
        Toolchain::at(root.to_owned(), &text).with_context(|| format!("in `{}`", path.display()))
    }

    pub fn at(root: PathBuf, settings: &str) -> Result<Toolchain> {
        let Versioned { version } = toml::from_str(settings)?;
        ensure!(version == VERSION, "the version is {version}, and this Ferry reads {VERSION}");
        let settings: Settings = toml::from_str(settings)?;
        let program = |path: PathBuf| if path.iter().count() > 1 { root.join(path) } else { path };
        let installed = |path: PathBuf| Some(root.join(path)).filter(|path| path.exists());
        let defaults = Tools::default();
        let tools = Tools {
            cc: settings.cc.map_or(defaults.cc, program),
            lld: settings.lld.map_or(defaults.lld, program),
            libdevice: settings.libdevice.and_then(installed),
            rocm_bitcode: settings.rocm_bitcode.and_then(installed),
        };
        let targets = settings.default_targets.iter().map(|name| name.parse().map_err(Error::msg));
        let default_targets = targets.collect::<Result<_>>()?;
        Ok(Toolchain { default_targets, tools, system_headers: settings.system_headers, root })
    }

    pub fn libraries(&self) -> PathBuf {
        self.root.join("lib")
    }

    /// Holds `ferry-clang`, and Clang's own headers.
    pub fn clang_folder(&self) -> PathBuf {
        self.root.join("lib/clang")
    }

    pub fn header_folders(&self, sysroot: Option<&Path>) -> Vec<PathBuf> {
        let system =
            self.system_headers.iter().map(|folder| match (sysroot, folder.strip_prefix("/")) {
                (Some(sysroot), Ok(inside)) => sysroot.join(inside),
                _ => self.root.join(folder),
            });
        std::iter::once(self.root.join("include")).chain(system).collect()
    }
}
