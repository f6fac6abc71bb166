//! The attributes that Ferry knows, and what they say about a declaration.

use hir::{Attributes as Flags, Visibility};
use source::Span;

use super::Lowering;
use crate::Result;
use crate::ast::{Attribute, Expr, ExprKind, Identifier};
use crate::types::{Float, Integer, Kind, Type};

const MOST_ALIGNMENT: i128 = 1 << 28;
const MOST_VECTOR_BYTES: u64 = 1 << 16;

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub align: Option<u32>,
    pub is_packed: bool,
    pub is_weak: bool,
    pub is_kept: bool,
    pub is_gnu_inline: bool,
    pub is_transparent: bool,
    pub may_alias: bool,
    pub is_common: Option<bool>,
    pub function: Flags,
    pub section: Option<String>,
    pub alias: Option<String>,
    pub visibility: Option<Visibility>,
    pub constructor: Option<u16>,
    pub destructor: Option<u16>,
    pub cleanup: Option<Identifier>,
    vector_bytes: Option<(i128, Span)>,
    mode: Option<Identifier>,
}

const FUNCTION_FLAGS: &[(&str, Flags)] = &[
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

const WITH_ARGUMENTS: &str =
    "alias aligned cleanup constructor destructor mode section vector_size visibility";

const WITHOUT_ARGUMENTS: &str =
    "common gnu_inline may_alias nocommon packed retain transparent_union used weak";

/// A program means the same without these.
const ADVISORY: &str = "access alloc_align alloc_size artificial assume assume_aligned cdecl counted_by \
    deprecated designated_init error externally_visible fallthrough fd_arg fd_arg_read fd_arg_write \
    flatten format format_arg gcc_struct hot leaf maybe_unused min_vector_width no_icf \
    no_instrument_function no_profile_instrument_function no_reorder no_sanitize no_sanitize_address \
    no_sanitize_thread no_sanitize_undefined no_split_stack no_stack_protector noclone nodebug \
    nodiscard nonnull nonstring noplt nothrow optimize optnone reproducible returns_nonnull sentinel \
    simd stdcall sysv_abi target target_clones tls_model unavailable unsequenced unused \
    warn_unused_result warning";

/// A program would be wrong without these.
const UNSUPPORTED: &str = "address_space ext_vector_type ifunc interrupt ms_abi ms_struct naked overloadable \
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

impl Attributes {
    /// Adds what a later declaration of the same symbol says.
    pub fn merge(&mut self, later: Attributes) {
        self.align = self.align.max(later.align);
        self.is_weak |= later.is_weak;
        self.is_kept |= later.is_kept;
        self.is_gnu_inline |= later.is_gnu_inline;
        self.function |= later.function;
        self.is_common = later.is_common.or(self.is_common);
        self.section = later.section.or(self.section.take());
        self.alias = later.alias.or(self.alias.take());
        self.visibility = self.visibility.or(later.visibility);
        self.constructor = later.constructor.or(self.constructor);
        self.destructor = later.destructor.or(self.destructor);
    }
}

impl Lowering<'_> {
    pub(super) fn add_attributes(
        &mut self,
        list: &[Attribute],
        into: &mut Attributes,
    ) -> Result<()> {
        list.iter().try_for_each(|attribute| self.add_attribute(attribute, into))
    }

    fn add_attribute(&mut self, attribute: &Attribute, into: &mut Attributes) -> Result<()> {
        let (name, span) = (&attribute.name[..], attribute.span);
        match (name, &attribute.arguments[..]) {
            ("aligned", []) => into.align = into.align.max(Some(16)),
            ("aligned", [bytes]) => into.align = into.align.max(self.alignment(bytes)?),
            ("optimize", options) => {
                for option in options {
                    if let crate::ast::ExprKind::String(text) = &option.kind {
                        self.optimize_options(&text.to_string(), span)?;
                    }
                }
            }
            ("packed", _) => into.is_packed = true,
            ("weak", _) => into.is_weak = true,
            ("used" | "retain", _) => into.is_kept = true,
            ("gnu_inline", _) => into.is_gnu_inline = true,
            ("transparent_union", _) => into.is_transparent = true,
            ("may_alias", _) => into.may_alias = true,
            ("common" | "nocommon", _) => into.is_common = Some(name == "common"),
            ("section", [Expr { kind: ExprKind::String(text), .. }]) => {
                into.section = Some(text.to_string())
            }
            ("alias", [Expr { kind: ExprKind::String(text), .. }]) => {
                into.alias = Some(text.to_string())
            }
            ("visibility", [Expr { kind: ExprKind::String(text), .. }])
                if let Some(visibility) = visibility_named(&text.to_string()) =>
            {
                into.visibility = Some(visibility);
            }
            ("constructor", priority) => into.constructor = Some(self.priority(priority.first())?),
            ("destructor", priority) => into.destructor = Some(self.priority(priority.first())?),
            ("cleanup", &[Expr { kind: ExprKind::Identifier(name), span }]) => {
                into.cleanup = Some(Identifier { name, span })
            }
            ("mode", &[Expr { kind: ExprKind::Identifier(name), span }]) => {
                into.mode = Some(Identifier { name, span })
            }
            ("vector_size", [bytes]) => {
                into.vector_bytes = Some((self.integer_constant(bytes)?, span))
            }
            _ if let Some((_, flag)) = FUNCTION_FLAGS.iter().find(|(flag, _)| *flag == name) => {
                into.function |= *flag
            }
            _ if self.sources.is_in_system_header(span) && !is_listed(UNSUPPORTED, name) => {}
            _ if is_listed(ADVISORY, name) => {}
            _ if is_listed(WITH_ARGUMENTS, name) => {
                return Err(self
                    .error(span, format!("the attribute `{name}` does not take these arguments")));
            }
            _ if is_listed(UNSUPPORTED, name) => {
                return Err(self.unsupported(span, format!("the attribute `{name}`")));
            }
            _ => self.warn_of(
                "attributes",
                span,
                format!("the attribute `{name}` is unknown, and has no effect"),
            ),
        }
        Ok(())
    }

    /// `None` for 0, which asks for nothing.
    pub(super) fn alignment(&mut self, expr: &Expr) -> Result<Option<u32>> {
        match self.integer_constant(expr)? {
            0 => Ok(None),
            bytes @ 1..=MOST_ALIGNMENT if bytes.count_ones() == 1 => Ok(Some(bytes as u32)),
            _ => Err(self.error(
                expr.span,
                format!("an alignment is a power of two, up to {MOST_ALIGNMENT}"),
            )),
        }
    }

    fn priority(&mut self, expr: Option<&Expr>) -> Result<u16> {
        let Some(expr) = expr else { return Ok(u16::MAX) };
        u16::try_from(self.integer_constant(expr)?)
            .map_err(|_| self.error(expr.span, "a priority is from 0 to 65535"))
    }

    /// Applies `mode` and `vector_size` to the type that the specifiers name.
    pub(super) fn resized(&mut self, mut ty: Type, attributes: &Attributes) -> Result<Type> {
        let qualifiers = ty.qualifiers;
        if let Some(mode) = attributes.mode {
            let name = self.text(mode.name).trim_matches('_');
            let kind = in_mode(&ty, name).ok_or_else(|| {
                self.unsupported(mode.span, format!("the mode `{name}` on this type"))
            })?;
            ty = Type::from(kind).qualified(qualifiers);
        }
        let Some((bytes, span)) = attributes.vector_bytes else { return Ok(ty) };
        if !ty.is_real()
            || ty.as_integer() == Some(Integer::Bool)
            || ty.as_float() == Some(Float::Extended)
        {
            return Err(self.type_error(span, "there is no vector of {}", &[&ty]));
        }
        let size = self.size_of(&ty);
        match u64::try_from(bytes) {
            Ok(bytes) if bytes.is_power_of_two() && (size..=MOST_VECTOR_BYTES).contains(&bytes) => {
                Ok(Type::from(Kind::Vector(ty.unqualified(), (bytes / size) as u32))
                    .qualified(qualifiers))
            }
            _ => Err(self.error(
                span,
                format!(
                    "this vector's size must be a power of two, from {size} to {MOST_VECTOR_BYTES}"
                ),
            )),
        }
    }
}

fn in_mode(ty: &Type, mode: &str) -> Option<Kind> {
    if let Some(integer) = ty.as_integer() {
        let bits = match mode {
            "QI" | "byte" => 8,
            "HI" => 16,
            "SI" => 32,
            "DI" | "word" | "pointer" | "unwind_word" => 64,
            "TI" => 128,
            _ => return None,
        };
        return Some(Kind::Integer(Integer::with_bits(bits, integer.is_signed())));
    }
    ty.as_float()?;
    let format = match mode.strip_suffix(if ty.is_complex() { 'C' } else { 'F' })? {
        "H" => Float::Half,
        "S" => Float::Single,
        "D" => Float::Double,
        "X" => Float::Extended,
        "T" => Float::Quad,
        _ => return None,
    };
    Some(if ty.is_complex() { Kind::Complex(format) } else { Kind::Float(format) })
}
