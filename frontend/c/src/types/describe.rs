//! Spells a type as a declaration would, for messages.

use super::{Float, FunctionType, Integer, Kind, Length, Qualifiers, RecordId, Type};

pub fn describe(ty: &Type, record_name: &dyn Fn(RecordId) -> String) -> String {
    let mut declarator = String::new();
    let mut current = ty;
    let base = loop {
        if declarator.starts_with('*') && (current.is_array() || current.is_function()) {
            declarator = format!("({})", declarator.trim_end());
        }
        current = match current.kind() {
            Kind::Pointer(target) => {
                declarator = format!("*{}{declarator}", qualifier_words(current.qualifiers));
                target
            }
            Kind::Array(element, Length::Fixed(length)) => {
                declarator += &format!("[{length}]");
                element
            }
            Kind::Array(element, Length::Unknown) => {
                declarator += "[]";
                element
            }
            Kind::Array(element, Length::Variable(_)) | Kind::UnspecifiedArray(element) => {
                declarator += "[*]";
                element
            }
            Kind::Function(function) => {
                declarator += &parameter_list(function, record_name);
                &function.result
            }
            Kind::Void => break "void".to_owned(),
            Kind::Integer(integer) => break integer_name(*integer).to_owned(),
            Kind::Enum(enumeration) => break tagged("enum", &enumeration.name),
            Kind::Float(float) => break float_name(*float).to_owned(),
            Kind::Complex(float) => break format!("_Complex {}", float_name(*float)),
            Kind::Vector(element, lanes) => {
                break format!("vector of {lanes} {}", describe(element, record_name));
            }
            Kind::Record(id) => break record_name(*id),
        };
    };
    let gap = if declarator.starts_with('[') { "" } else { " " };
    format!("{}{base}{gap}{declarator}", qualifier_words(current.qualifiers)).trim_end().to_owned()
}

fn parameter_list(function: &FunctionType, record_name: &dyn Fn(RecordId) -> String) -> String {
    let mut words: Vec<_> =
        function.parameters.iter().map(|ty| describe(ty, record_name)).collect();
    if function.is_variadic {
        words.push("...".to_owned());
    } else if function.has_prototype && words.is_empty() {
        words.push("void".to_owned());
    }
    format!("({})", words.join(", "))
}

pub fn tagged(keyword: &str, name: &str) -> String {
    format!("{keyword} {}", if name.is_empty() { "(unnamed)" } else { name })
}

fn qualifier_words(qualifiers: Qualifiers) -> String {
    let words = [
        (Qualifiers::CONST, "const "),
        (Qualifiers::VOLATILE, "volatile "),
        (Qualifiers::RESTRICT, "restrict "),
        (Qualifiers::ATOMIC, "_Atomic "),
    ];
    words.iter().filter(|(flag, _)| qualifiers.contains(*flag)).map(|(_, word)| *word).collect()
}

fn integer_name(integer: Integer) -> &'static str {
    match integer {
        Integer::Bool => "_Bool",
        Integer::Char { .. } => "char",
        Integer::SignedChar => "signed char",
        Integer::UnsignedChar => "unsigned char",
        Integer::Short => "short",
        Integer::UnsignedShort => "unsigned short",
        Integer::Int => "int",
        Integer::UnsignedInt => "unsigned int",
        Integer::Long => "long",
        Integer::UnsignedLong => "unsigned long",
        Integer::LongLong => "long long",
        Integer::UnsignedLongLong => "unsigned long long",
        Integer::Int128 => "__int128",
        Integer::UnsignedInt128 => "unsigned __int128",
    }
}

fn float_name(float: Float) -> &'static str {
    match float {
        Float::Half => "_Float16",
        Float::Single => "float",
        Float::Double => "double",
        Float::Extended => "long double",
        Float::Quad => "__float128",
    }
}
