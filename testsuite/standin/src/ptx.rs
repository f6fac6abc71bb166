//! Reads the declarations of a PTX module.

use crate::module::{Kernel, Module};

/// An error is the text for the compiler's log.
pub fn parse(text: &str, capability: u32) -> Result<Module, String> {
    let code: Vec<&str> = text.lines().filter_map(|line| line.split("//").next()).collect();
    let target = code.iter().find_map(|line| line.trim().strip_prefix(".target sm_"));
    let wanted = target.and_then(leading_number).ok_or("error: no .target directive")?;
    if wanted > capability.into() {
        return Err(format!("error: sm_{wanted} is later than this GPU"));
    }

    let mut module = Module::default();
    for line in &code {
        let declaration = line.trim_start_matches(".visible ").trim_start_matches(".weak ");
        let declaration = declaration.trim_start_matches(".common ");
        if declaration.starts_with(".global ") || declaration.starts_with(".const ") {
            let (name, bytes) =
                declared(declaration).ok_or(format!("error: cannot read `{line}`"))?;
            module.variables.insert(name.into(), bytes);
        }
    }
    for entry in code.join(" ").split(".entry ").skip(1) {
        let (name, kernel) = kernel(entry).ok_or("error: cannot read an .entry")?;
        module.kernels.insert(name.into(), kernel);
    }
    Ok(module)
}

fn kernel(entry: &str) -> Option<(&str, Kernel)> {
    let (name, rest) = entry.split('{').next()?.split_once('(')?;
    let (parameters, directives) = rest.split_once(')')?;
    let mut parameter_bytes = 0_u64;
    for parameter in parameters.split(',').filter(|parameter| !parameter.trim().is_empty()) {
        let (_, bytes) = declared(parameter)?;
        parameter_bytes = parameter_bytes.next_multiple_of(bytes.clamp(1, 8)) + bytes;
    }
    let most_threads = match directives.split_once(".maxntid") {
        Some((_, bound)) => leading_number(bound.trim_start())? as u32,
        None => 1024,
    };
    Some((name.trim(), Kernel { parameter_bytes: parameter_bytes as usize, most_threads }))
}

/// The name and size in a declaration such as `.global .align 8 .b8 table[24] = {…};`.
fn declared(declaration: &str) -> Option<(&str, u64)> {
    let mut words = declaration.split(['=', ';']).next()?.split_whitespace();
    let declarator = words.next_back()?;
    let bits = words.find_map(|word| {
        word.strip_prefix('.')?.strip_prefix(['b', 'u', 's', 'f'])?.parse::<u64>().ok()
    })?;
    let (name, length) = declarator.split_once('[').unwrap_or((declarator, "1"));
    Some((name, bits / 8 * leading_number(length)?))
}

fn leading_number(text: &str) -> Option<u64> {
    text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}
