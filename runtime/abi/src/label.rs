//! Names and source positions, as strings in the compiled program.
//!
//! LLVM writes `;name;file;line;column;;` for a mapped item, and `;file;function;line;column;;`
//! for a construct. Ferry appends the text of the source line, so that a message can show it on
//! a machine without the source, and writes `;`, `%` and NUL in a field as `%3B`, `%25` and `%00`.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;

use cpp_demangle::DemangleOptions;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Label {
    /// An item as written, or the function that holds a construct.
    pub name: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// Empty in programs that Clang built.
    pub source_line: String,
}

impl Label {
    pub fn encode_item(&self) -> String {
        self.encode(&self.name, &self.file)
    }

    pub fn encode_construct(&self) -> String {
        self.encode(&self.file, &self.name)
    }

    pub fn decode_item(text: &str) -> Option<Label> {
        let mut fields = text.strip_prefix(';')?.splitn(6, ';');
        Some(Label {
            name: unescape(fields.next()?),
            file: unescape(fields.next()?),
            line: fields.next()?.parse().ok()?,
            column: fields.next()?.parse().ok()?,
            source_line: fields.nth(1).map(unescape).unwrap_or_default(),
        })
    }

    pub fn decode_construct(text: &str) -> Option<Label> {
        let Label { name: file, file: name, line, column, source_line } = Self::decode_item(text)?;
        Some(Label { name, file, line, column, source_line })
    }

    fn encode(&self, first: &str, second: &str) -> String {
        let [first, second, source_line] = [first, second, &self.source_line].map(escape);
        format!(";{first};{second};{};{};;{source_line}", self.line, self.column)
    }
}

/// A variable as the source names it, from its symbol in a device image. Fortran spells that
/// `__MODULE_MOD_NAME`, and one that is private to its file is `_NAME_INDEX_HASH`.
pub fn variable_name(symbol: &str) -> &str {
    let private = || {
        let (rest, hash) = symbol.strip_prefix('_')?.rsplit_once('_')?;
        let (name, index) = rest.rsplit_once('_')?;
        let is_hash = hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok();
        (is_hash && index.parse::<u32>().is_ok()).then_some(name)
    };
    let name = private().unwrap_or(symbol);
    name.strip_prefix("__").and_then(|it| it.split_once("_MOD_")).map_or(name, |(_, name)| name)
}

/// A symbol without the ending of a part that the C++ frontend has cut from its function.
pub fn whole_function(symbol: &str) -> &str {
    let ending = [".region.", ".cut."].into_iter().filter_map(|it| symbol.find(it)).min();
    &symbol[..ending.unwrap_or(symbol.len())]
}

/// What C++ calls a function or a variable, without its type. Any other symbol stays as it is.
pub fn source_name(symbol: &str) -> Cow<'_, str> {
    let symbol = whole_function(symbol);
    let demangled = || {
        // LLVM and Ferry tell private symbols apart by what they append.
        let mangled = symbol.split('.').next().filter(|it| it.starts_with("_Z"))?;
        let (parsed, _) = cpp_demangle::Symbol::with_tail(mangled.as_bytes()).ok()?;
        let briefly = DemangleOptions::new().no_params().no_return_type();
        parsed.demangle_with_options(&briefly.hide_expression_literal_types()).ok()
    };
    demangled().map_or(Cow::Borrowed(symbol), Cow::Owned)
}

/// Whether the symbol is that of a C++ constructor, which repeats the name of its class.
pub fn is_constructor(symbol: &str) -> bool {
    let (mut plain, mut depth) = (String::new(), 0);
    for letter in source_name(symbol).chars() {
        match letter {
            '<' | '[' => depth += 1,
            '>' | ']' => depth -= 1,
            _ if depth == 0 => plain.push(letter),
            _ => {}
        }
    }
    let mut names = plain.rsplit("::");
    // An inherited constructor has the name of the base.
    names.next() == names.next() || symbol.starts_with("_ZN") && symbol.contains("CI1")
}

fn escape(field: &str) -> String {
    field.replace('%', "%25").replace(';', "%3B").replace('\0', "%00")
}

fn unescape(field: &str) -> String {
    field.replace("%00", "\0").replace("%3B", ";").replace("%25", "%")
}

/// The parts of the symbol of something in a Fortran module.
pub fn module_and_name(symbol: &str) -> Option<(&str, &str)> {
    symbol.strip_prefix("__")?.split_once("_MOD_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_in_a_field_stay_text() {
        let label = Label {
            name: "a[i%3B;]".into(),
            file: "odd;name%.c".into(),
            line: 41,
            column: 7,
            source_line: "x = 1; y = 2 % 25;".into(),
        };
        assert_eq!(Label::decode_item(&label.encode_item()), Some(label.clone()));
        assert_eq!(Label::decode_construct(&label.encode_construct()), Some(label));
    }

    #[test]
    fn a_symbol_gives_its_variable() {
        assert_eq!(variable_name("_step_count_1_14215e03d8a22fed"), "step_count");
        assert_eq!(variable_name("__physics_MOD_gravity"), "gravity");
        assert_eq!(variable_name("_table_1_2"), "_table_1_2");
    }

    #[test]
    fn a_symbol_of_cxx_gives_its_name() {
        assert_eq!(source_name("_ZN5FieldIfE4rampERKf.region.1"), "Field<float>::ramp");
        assert_eq!(source_name("main.cut.12"), "main");
        assert_eq!(source_name("_ZL5count_14215e03d8a22fed"), "count");
        assert!(is_constructor("_ZN5FieldIfEC2Ei") && !is_constructor("_ZN5FieldIfED2Ev"));
    }

    #[test]
    fn reads_the_strings_that_clang_writes() {
        let label = Label::decode_construct(";heat.c;main;30;1;;").unwrap();
        assert_eq!((&*label.file, &*label.name, label.line), ("heat.c", "main", 30));
        assert_eq!(label.source_line, "");
    }
}
