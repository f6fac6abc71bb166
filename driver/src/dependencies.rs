//! The rule for Make that `-M` and its kin write.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, ensure};
use preprocess::Dependency;

use crate::options::Dependencies;

/// Spells a file's name so that Make and Ninja read it as one name, and run nothing in it.
pub fn quote_for_make(path: &Path) -> Result<Vec<u8>> {
    let name = path.strip_prefix(".").unwrap_or(path).as_os_str().as_bytes();
    ensure!(!name.contains(&b'\n'), "Make cannot name {path:?}, which holds a newline");
    let mut quoted = Vec::new();
    for (index, &byte) in name.iter().enumerate() {
        if b" \t#:".contains(&byte) {
            let backslashes = name[..index].iter().rev().take_while(|&&byte| byte == b'\\').count();
            quoted.extend(std::iter::repeat_n(b'\\', backslashes + 1));
        } else if byte == b'$' {
            quoted.push(b'$');
        } else {
            ensure!(byte != b';', "Make cannot name {path:?}, which holds a semicolon");
        }
        quoted.push(byte);
    }
    Ok(quoted)
}

pub fn rule(
    options: &Dependencies,
    object: &Path,
    source: &Path,
    headers: &[Dependency],
) -> Result<Vec<u8>> {
    let headers =
        headers.iter().filter(|header| !(header.is_system && options.omits_system_headers));
    let headers = headers.map(|header| quote_for_make(&header.path)).collect::<Result<Vec<_>>>()?;
    let source = (source != "-").then(|| quote_for_make(source)).transpose()?;
    let mut rule = if options.targets.is_empty() {
        quote_for_make(object)?
    } else {
        options.targets.join(&b' ')
    };
    rule.extend(b": ");
    rule.extend(Vec::from_iter(source.iter().chain(&headers).cloned()).join(&b" \\\n "[..]));
    rule.push(b'\n');
    for header in headers.iter().filter(|_| options.has_phony_targets) {
        rule.extend([header, &b":\n"[..]].concat());
    }
    Ok(rule)
}
