//! What the compiler knows of the C library's functions: their types, for `__builtin_NAME` and for
//! calls with no declaration, and the values of the common mathematical ones.

use source::Span;

use crate::operand::Value;
use crate::types::{Float, FunctionType, Integer, Kind, Qualifiers, Type};
use crate::unit::Unit;
use crate::vocabulary::is_listed;

/// A signature, and the functions that have it. A signature has a letter for the result and one for
/// each parameter, and `*` makes a pointer of the type before it: `v`oid, `c`har, `i`nt, `l`ong,
/// `L`ong long, `z` for `size_t`, `a` for `va_list`, and `k` and `K` for `const char` and `const
/// void`. A final `.` makes it variadic.
const FUNCTIONS: &[(&str, &str)] = &[
    ("v", "abort"),
    ("vi", "exit _exit _Exit"),
    ("vv*", "free"),
    ("v*z", "malloc"),
    ("v*zz", "calloc aligned_alloc"),
    ("v*v*z", "realloc"),
    ("v*v*K*z", "memcpy memmove mempcpy"),
    ("v*v*iz", "memset"),
    ("v*K*iz", "memchr"),
    ("iK*K*z", "memcmp bcmp"),
    ("vv*z", "bzero"),
    ("vK*v*z", "bcopy"),
    ("zk*", "strlen"),
    ("zk*z", "strnlen"),
    ("zk*k*", "strspn strcspn"),
    ("ik*k*", "strcmp strcasecmp"),
    ("ik*k*z", "strncmp strncasecmp"),
    ("c*c*k*", "strcpy strcat stpcpy"),
    ("c*c*k*z", "strncpy strncat stpncpy"),
    ("c*k*", "strdup"),
    ("c*k*z", "strndup"),
    ("c*k*i", "strchr strrchr index rindex"),
    ("c*k*k*", "strstr strpbrk"),
    ("ik*", "puts"),
    ("ik*.", "printf scanf"),
    ("iv*k*.", "fprintf fscanf"),
    ("ic*k*.", "sprintf"),
    ("ik*k*.", "sscanf"),
    ("ic*zk*.", "snprintf"),
    ("ik*a", "vprintf"),
    ("iv*k*a", "vfprintf"),
    ("ic*k*a", "vsprintf"),
    ("ic*zk*a", "vsnprintf"),
    (
        "ii",
        "abs putchar tolower toupper isalnum isalpha isdigit islower isprint isspace isupper isxdigit",
    ),
    ("ll", "labs imaxabs"),
    ("LL", "llabs"),
    ("v*v*K*zz", "__memcpy_chk __memmove_chk __mempcpy_chk"),
    ("v*v*izz", "__memset_chk"),
    ("c*c*k*z", "__strcpy_chk __strcat_chk __stpcpy_chk"),
    ("c*c*k*zz", "__strncpy_chk __strncat_chk __stpncpy_chk"),
    ("ic*izk*.", "__sprintf_chk"),
    ("ic*zizk*.", "__snprintf_chk"),
    ("ic*izk*a", "__vsprintf_chk"),
    ("ic*zizk*a", "__vsnprintf_chk"),
];

/// These also come with the suffixes `f` and `l`. `r` is the real type, and `x` the complex one.
const MATH: &[(&str, &str)] = &[
    (
        "rr",
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor \
        lgamma log log10 log1p log2 logb nearbyint rint round roundeven sin sinh sqrt tan tanh tgamma trunc",
    ),
    ("rrr", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"),
    ("rrrr", "fma"),
    ("rri", "ldexp scalbn"),
    ("rrl", "scalbln"),
    ("rri*", "frexp"),
    ("rrr*", "modf"),
    ("rrri*", "remquo"),
    ("vrr*r*", "sincos"),
    ("ir", "ilogb"),
    ("lr", "lrint lround"),
    ("Lr", "llrint llround"),
    ("rx", "cabs carg cimag creal"),
    (
        "xx",
        "cacos cacosh casin casinh catan catanh ccos ccosh cexp clog conj cproj csin csinh csqrt ctan ctanh",
    ),
    ("xxx", "cpow"),
];

const FORMAT_SUFFIXES: [(&str, Float); 10] = [
    ("", Float::Double),
    ("f", Float::Single),
    ("l", Float::Extended),
    ("q", Float::Quad),
    ("f16", Float::Half),
    ("f32", Float::Single),
    ("f64", Float::Double),
    ("f32x", Float::Double),
    ("f64x", Float::Extended),
    ("f128", Float::Quad),
];

/// Each way to read `name` as a stem and a suffix that names a format.
pub fn stems(name: &str) -> impl Iterator<Item = (&str, Float)> {
    FORMAT_SUFFIXES
        .into_iter()
        .filter_map(move |(suffix, format)| Some((name.strip_suffix(suffix)?, format)))
}

fn find(table: &[(&'static str, &str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(_, names)| is_listed(names, name)).map(|(signature, _)| *signature)
}

fn signature(name: &str) -> Option<(&'static str, Float)> {
    let math = || stems(name).find_map(|(stem, format)| Some((find(MATH, stem)?, format)));
    find(FUNCTIONS, name).map(|signature| (signature, Float::Double)).or_else(math)
}

pub fn is_library_function(name: &str) -> bool {
    signature(name).is_some()
}

pub fn math_value(stem: &str, arguments: &[f64]) -> Option<f64> {
    Some(match (stem, arguments) {
        ("acos", [x]) => x.acos(),
        ("asin", [x]) => x.asin(),
        ("atan", [x]) => x.atan(),
        ("cbrt", [x]) => x.cbrt(),
        ("ceil", [x]) => x.ceil(),
        ("cos", [x]) => x.cos(),
        ("cosh", [x]) => x.cosh(),
        ("exp", [x]) => x.exp(),
        ("exp2", [x]) => x.exp2(),
        ("floor", [x]) => x.floor(),
        ("log", [x]) => x.ln(),
        ("log10", [x]) => x.log10(),
        ("log2", [x]) => x.log2(),
        ("round", [x]) => x.round(),
        ("sin", [x]) => x.sin(),
        ("sinh", [x]) => x.sinh(),
        ("sqrt", [x]) => x.sqrt(),
        ("tan", [x]) => x.tan(),
        ("tanh", [x]) => x.tanh(),
        ("trunc", [x]) => x.trunc(),
        ("atan2", [y, x]) => y.atan2(*x),
        ("fmax", [x, y]) => x.max(*y),
        ("fmin", [x, y]) => x.min(*y),
        ("hypot", [x, y]) => x.hypot(*y),
        ("pow", [x, y]) => x.powf(*y),
        _ => return None,
    })
}

pub fn function_type(unit: &Unit, name: &str) -> Option<FunctionType> {
    let (letters, format) = signature(name)?;
    let mut types: Vec<Type> = Vec::new();
    for letter in letters.trim_end_matches('.').chars() {
        let ty = match letter {
            '*' => types.pop()?.pointer(),
            'v' => Type::void(),
            'K' => Type::void().qualified(Qualifiers::CONST),
            'c' => unit.options.char().into(),
            'k' => Type::from(unit.options.char()).qualified(Qualifiers::CONST),
            'i' => Type::int(),
            'l' => Type::long(),
            'L' => Integer::LongLong.into(),
            'z' => Type::size(),
            'a' => unit.va_list.decayed(),
            'r' => Kind::Float(format).into(),
            'x' => Kind::Complex(format).into(),
            _ => return None,
        };
        types.push(ty);
    }
    Some(FunctionType {
        result: types.remove(0),
        parameters: types,
        is_variadic: letters.ends_with('.'),
        has_prototype: true,
    })
}

/// The library's function of this name, whatever the program declares.
pub fn function(unit: &mut Unit, name: &str) -> Option<Value> {
    let ty = function_type(unit, name)?;
    let function = *unit.library.entry(name.to_owned()).or_insert_with(|| {
        let symbol = hir::Symbol::new(name, hir::Linkage::External);
        let declared = hir::Function::declaration(symbol, ty.signature(), Span::NONE);
        unit.module
            .functions
            .alloc(hir::Function { attributes: hir::Attributes::LIBRARY, ..declared })
    });
    Some(Value { expr: unit.module.function_pointer(function), ty: Kind::Function(ty).into() })
}
