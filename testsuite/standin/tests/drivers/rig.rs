//! Runs a program with a stand-in as the only GPU driver that it sees.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use tempfile::TempDir;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vendor {
    Cuda,
    Hip,
}

impl Vendor {
    pub const ALL: [Vendor; 2] = [Vendor::Cuda, Vendor::Hip];

    pub fn pick<T>(self, cuda: T, hip: T) -> T {
        match self {
            Vendor::Cuda => cuda,
            Vendor::Hip => hip,
        }
    }

    pub fn name(self) -> &'static str {
        self.pick("cuda", "hip")
    }

    pub fn library(self) -> &'static str {
        self.pick("libcuda.so.1", "libamdhip64.so.7")
    }

    pub fn target(self) -> &'static str {
        self.pick("sm_90", "gfx942")
    }
}

pub struct Rig {
    pub folder: TempDir,
}

pub struct Run {
    pub output: Output,
    pub log: String,
}

impl Rig {
    pub fn new(vendor: Vendor) -> Rig {
        let folder = TempDir::new().unwrap();
        let standin = env::current_exe().unwrap().with_file_name("libstandin.so");
        symlink(standin, folder.path().join(vendor.library())).unwrap();
        Rig { folder }
    }

    pub fn run(&self, command: &mut Command) -> Run {
        let log = self.folder.path().join("log");
        fs::write(&log, "").unwrap();
        command.envs(testsuite::simulation::environment());
        command.env("LD_LIBRARY_PATH", self.folder.path()).env("STANDIN_LOG", &log);
        let output = command.env_remove("FERRY_DEVICE").output().unwrap();
        Run { output, log: fs::read_to_string(log).unwrap() }
    }
}

impl Run {
    pub fn errors(&self) -> String {
        String::from_utf8_lossy(&self.output.stderr).into()
    }

    pub fn violations(&self) -> Vec<&str> {
        self.log.lines().filter(|line| line.starts_with("violation")).collect()
    }
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/drivers/programs").join(name)
}

/// How many lines of a stand-in's log begin with this text.
pub fn count(log: &str, start: &str) -> usize {
    log.lines().filter(|line| line.starts_with(start)).count()
}
