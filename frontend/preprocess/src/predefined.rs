//! The macros that are defined before the first line, written as the text of a header.

use std::time::SystemTime;

use crate::{MacroOption, Options, Text};

/// That of 5.0. The CMake and the Meson that clusters have know no later one, and then find no version
/// of OpenMP, or no OpenMP.
const OPENMP_DATE: u32 = 201811;

/// The macros that tell of Ferry and of its directives, in every language.
pub fn own_macros(options: &Options) -> impl Iterator<Item = (&'static str, String)> {
    let macros = [
        (true, "__ferry__", "1".to_owned()),
        (true, "__ferry_major__", env!("CARGO_PKG_VERSION_MAJOR").to_owned()),
        (true, "__ferry_minor__", env!("CARGO_PKG_VERSION_MINOR").to_owned()),
        (options.openmp, "_OPENMP", options.openmp_date.unwrap_or(OPENMP_DATE).to_string()),
        (options.openacc, "_OPENACC", "202211".to_owned()),
    ];
    macros.into_iter().filter_map(|(holds, name, value)| holds.then_some((name, value)))
}

/// The platform's integer types: the stem of their macros, their spelling and their width.
const INTEGERS: &[(&str, &str, u32)] = &[
    ("SCHAR", "signed char", 8),
    ("SHRT", "short int", 16),
    ("INT", "int", 32),
    ("LONG", "long int", 64),
    ("LONG_LONG", "long long int", 64),
    ("WCHAR", "int", 32),
    ("WINT", "unsigned int", 32),
    ("SIG_ATOMIC", "int", 32),
    ("SIZE", "long unsigned int", 64),
    ("PTRDIFF", "long int", 64),
    ("CHAR16", "short unsigned int", 16),
    ("CHAR32", "unsigned int", 32),
];

/// The signed and the unsigned type of 8, 16, 32 and 64 bits.
const SIZED: [(u32, [&str; 2]); 4] = [
    (8, ["signed char", "unsigned char"]),
    (16, ["short int", "short unsigned int"]),
    (32, ["int", "unsigned int"]),
    (64, ["long int", "long unsigned int"]),
];

fn integer_macros(stem: &str, spelling: &str, bits: u32) -> String {
    let is_unsigned = spelling.contains("unsigned");
    let greatest = u64::MAX >> (64 - bits + u32::from(!is_unsigned));
    let sign = if is_unsigned && bits >= 32 { "U" } else { "" };
    let suffix = sign.to_owned() + &"L".repeat(spelling.matches("long").count());
    let paste = if suffix.is_empty() { "" } else { " ## " };
    format!(
        "#define __{stem}_TYPE__ {spelling}\n#define __{stem}_WIDTH__ {bits}\n\
         #define __{stem}_MAX__ {greatest:#x}{suffix}\n#define __{stem}_C(c) c{paste}{suffix}\n"
    )
}

fn c_types_and_platform() -> String {
    let mut text = include_str!("predefined.h").to_owned();
    for &(stem, spelling, bits) in INTEGERS {
        text += &integer_macros(stem, spelling, bits);
    }
    for (signedness, stem) in ["INT", "UINT"].into_iter().enumerate() {
        let widest = SIZED[3].1[signedness];
        for (bits, spellings) in SIZED {
            let exact = spellings[signedness];
            let (fast, fast_bits) = if bits == 8 { (exact, 8) } else { (widest, 64) };
            text += &integer_macros(&format!("{stem}{bits}"), exact, bits);
            text += &integer_macros(&format!("{stem}_LEAST{bits}"), exact, bits);
            text += &integer_macros(&format!("{stem}_FAST{bits}"), fast, fast_bits);
        }
        text += &integer_macros(&format!("{stem}MAX"), widest, 64);
        text += &integer_macros(&format!("{stem}PTR"), widest, 64);
    }
    text
}

pub fn built_in(options: &Options) -> String {
    let is_c = options.text == Text::C;
    let mut text = if is_c { c_types_and_platform() } else { String::new() };
    let (date, time) = date_and_time();
    let year = if is_c { options.standard.year } else { 0 };
    let is_gnu = options.standard.is_gnu;
    let chosen = [
        (!is_c, "_LANGUAGE_FORTRAN 1"),
        // Build systems then pass the options of gfortran, which are Ferry's too.
        (!is_c, "__GNUC__ 12"),
        (!is_c, "__GNUC_MINOR__ 2"),
        (!is_c, "__GNUC_PATCHLEVEL__ 0"),
        (true, "__linux__ 1"),
        (true, "__unix__ 1"),
        (true, "__x86_64__ 1"),
        (true, concat!("__VERSION__ \"Ferry ", env!("CARGO_PKG_VERSION"), "\"")),
        (true, &format!("__DATE__ \"{date}\"")),
        (true, &format!("__TIME__ \"{time}\"")),
        (year == 1989, "__GNUC_GNU_INLINE__ 1"),
        (year > 1989, "__GNUC_STDC_INLINE__ 1"),
        (year == 1999, "__STDC_VERSION__ 199901L"),
        (year == 2011, "__STDC_VERSION__ 201112L"),
        (year == 2017, "__STDC_VERSION__ 201710L"),
        (year == 2023, "__STDC_VERSION__ 202311L"),
        (is_c && is_gnu, "linux 1"),
        (is_c && is_gnu, "unix 1"),
        (is_c && !is_gnu, "__STRICT_ANSI__ 1"),
    ];
    text.extend(own_macros(options).map(|(name, value)| format!("#define {name} {value}\n")));
    text.extend(chosen.iter().filter(|(holds, _)| *holds).map(|(_, it)| format!("#define {it}\n")));
    text
}

/// `-D` and `-U`. A value ends at its first newline, and a blank line keeps a final backslash from
/// joining the next option to it.
pub fn command_line(options: &Options) -> String {
    let directive = |option: &MacroOption| {
        let line = match option {
            MacroOption::Undefine(name) => format!("#undef {name}"),
            MacroOption::Define(definition) => {
                let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
                format!("#define {name} {body}")
            }
        };
        format!("{}\n\n", line.lines().next().unwrap_or_default())
    };
    options.macros.iter().map(directive).collect()
}

/// Now in UTC, or the time that `SOURCE_DATE_EPOCH` gives for a reproducible build.
fn date_and_time() -> (String, String) {
    let fixed = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|text| text.parse::<u32>().ok());
    let now = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs());
    let seconds = fixed.map_or_else(now, u64::from);
    let mut days = seconds / 86400;
    let mut months = (1970_u32..).flat_map(|year| {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let lengths = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        let names = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(' ');
        names.zip(lengths).map(move |(name, length)| (year, name, length))
    });
    let (year, month, _) = months
        .find(|&(_, _, length)| days.checked_sub(length).map(|left| days = left).is_none())
        .expect("the years do not end");
    let time = format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    (format!("{month} {:2} {year}", days + 1), time)
}
