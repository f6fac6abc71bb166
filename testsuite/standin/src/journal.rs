//! What the stand-in tells a test: its log of calls, broken rules, and each launch's counts.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use simulator::Counts;

use crate::setting;

fn open(name: &str) -> Option<File> {
    File::options().create(true).append(true).open(setting::<PathBuf>(name)?).ok()
}

/// One write, so that lines from several threads and processes stay whole. A reader finds out
/// about a lost one.
fn append(file: &Option<File>, line: impl FnOnce() -> String) {
    if let Some(mut file) = file.as_ref() {
        let _ = file.write_all((line() + "\n").as_bytes());
    }
}

pub fn log(line: &str) {
    static LOG: LazyLock<Option<File>> = LazyLock::new(|| open("LOG"));
    append(&LOG, || line.to_owned());
}

/// A caller may ignore the code that it gets, so the user is told too.
pub fn violation(text: &str) {
    log(&format!("violation: {text}"));
    eprintln!("stand-in: {text}");
}

pub fn count(kernel: &str, counts: &Counts) {
    static COUNTS: LazyLock<Option<File>> = LazyLock::new(|| open("COUNTS"));
    append(&COUNTS, || serde_json::json!([kernel, counts]).to_string());
}
