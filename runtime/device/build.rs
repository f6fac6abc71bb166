//! Fingerprints all that decides how this crate's types and trait objects lie in memory: the
//! compiler, its flags, and the source of this crate and of `abi`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

const SOURCES: [&str; 2] = ["src", "../abi/src"];

fn add_source(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| add_source(path, hasher))
}

fn main() -> io::Result<()> {
    let setting = |name| env::var_os(name).expect("cargo sets this for build scripts");
    let mut hasher = DefaultHasher::new();
    Command::new(setting("RUSTC")).arg("-vV").output()?.stdout.hash(&mut hasher);
    ["TARGET", "CARGO_ENCODED_RUSTFLAGS"].map(setting).hash(&mut hasher);
    for folder in SOURCES {
        add_source(Path::new(folder), &mut hasher)?;
        println!("cargo::rerun-if-changed={folder}");
    }
    println!("cargo::rustc-env=FERRY_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}
