//! The names of attributes and types that need no declaration, which parsing and checking share.

use hir::{Attributes as Flags, Visibility};

use crate::types::{Float, Integer, Kind};

pub const FUNCTION_FLAGS: &[(&str, Flags)] = &[
    ("always_inline", Flags::ALWAYS_INLINE),
    ("noinline", Flags::NEVER_INLINE),
    ("noipa", Flags::NEVER_INLINE),
    ("noreturn", Flags::NEVER_RETURNS),
    ("_Noreturn", Flags::NEVER_RETURNS),
    ("returns_twice", Flags::RETURNS_TWICE),
    ("cold", Flags::COLD),
    ("pure", Flags::PURE),
    ("const", Flags::CONST),
    ("malloc", Flags::ALLOCATES),
];

pub const WITH_ARGUMENTS: &str =
    "alias aligned cleanup constructor destructor mode section vector_size visibility";

const WITHOUT_ARGUMENTS: &str =
    "common gnu_inline may_alias nocommon packed retain transparent_union used weak";

/// A program means the same without these.
pub const ADVISORY: &str = "access alloc_align alloc_size artificial assume assume_aligned cdecl counted_by \
    deprecated designated_init error externally_visible fallthrough fd_arg fd_arg_read fd_arg_write \
    flatten format format_arg gcc_struct hot leaf maybe_unused min_vector_width no_icf \
    no_instrument_function no_profile_instrument_function no_reorder no_sanitize no_sanitize_address \
    no_sanitize_thread no_sanitize_undefined no_split_stack no_stack_protector noclone nodebug \
    nodiscard nonnull nonstring noplt nothrow optimize optnone reproducible returns_nonnull sentinel \
    simd stdcall sysv_abi target target_clones tls_model unavailable unsequenced unused \
    warn_unused_result warning";

/// A program would be wrong without these.
pub const UNSUPPORTED: &str = "address_space ext_vector_type ifunc interrupt ms_abi ms_struct naked overloadable \
    scalar_storage_order symver weakref";

pub fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

pub fn reads_attribute_arguments(name: &str) -> bool {
    is_listed(WITH_ARGUMENTS, name) || name == "optimize"
}

/// The answer to `__has_attribute`.
pub fn has_attribute(name: &str) -> bool {
    FUNCTION_FLAGS.iter().any(|(flag, _)| *flag == name)
        || [WITH_ARGUMENTS, WITHOUT_ARGUMENTS, ADVISORY].iter().any(|list| is_listed(list, name))
}

pub fn visibility_named(name: &str) -> Option<Visibility> {
    match name {
        "default" => Some(Visibility::Default),
        "hidden" | "internal" => Some(Visibility::Hidden),
        "protected" => Some(Visibility::Protected),
        _ => None,
    }
}

pub type MakeKind = fn() -> Kind;

/// The typedefs that need no header. `None` is the type of `va_list`.
pub const BUILTIN_TYPES: &[(&str, Option<MakeKind>)] = &[
    ("__builtin_va_list", None),
    ("__int128_t", Some(|| Kind::Integer(Integer::Int128))),
    ("__uint128_t", Some(|| Kind::Integer(Integer::UnsignedInt128))),
    ("__float80", Some(|| Kind::Float(Float::Extended))),
    ("_Float32", Some(|| Kind::Float(Float::Single))),
    ("_Float64", Some(|| Kind::Float(Float::Double))),
    ("_Float32x", Some(|| Kind::Float(Float::Double))),
    ("_Float64x", Some(|| Kind::Float(Float::Extended))),
    ("_Float128", Some(|| Kind::Float(Float::Quad))),
];

/// An attribute for the C that stands for C++, where no source can spell it: the variable is the
/// object at the address that initialises it.
pub const BOUND: &str = "bound to";

/// This and the name of one of [`hir::Outside`]'s flags make another such attribute.
pub const OUTSIDE: &str = "outside ";
/// The name of the variable that stands for C++'s `*this`, on which no `default` clause bears.
pub const THIS: &str = "this[0]";
