//! The intrinsic procedures, each with its parameters, its class and the type of its result.
//!
//! A parameter is written `name:types`, where the letters `i`, `r`, `c`, `l`, `t` and `d` stand for
//! integer, real, complex, logical, text and derived, and no letter for any type. Then may follow
//! `?` optional, `.` scalar, `+` array, `1` rank one, `=` constant, `!` definable and `*` repeated.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use self::Class::*;
use self::Yield::*;
use crate::tree::{Kinds, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Elemental(Yield),
    Transformational(Yield),
    /// Reads no value of its first argument.
    Inquiry(Yield),
    Subroutine,
    ElementalSubroutine,
    /// A function, or a subroutine that has one more argument for the result.
    Either(Yield),
}

/// The type of a result, unless a `kind` argument gives it another kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Yield {
    /// That of the first argument.
    First,
    /// The same, or that of its parts if it is complex.
    Part,
    /// That in which the arguments meet.
    Widest,
    Integer,
    Size,
    Real,
    Double,
    Complex,
    Logical,
    Text,
    /// The function has a rule of its own.
    Own,
}

pub struct Row {
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    pub class: Class,
    /// No standard has it, and a program may well have its own procedure of this name.
    pub is_vendors: bool,
}

impl Row {
    /// Whether it can be a function, or else a subroutine.
    pub fn has_form(&self, is_function: bool) -> bool {
        matches!(self.class, Either(_))
            || is_function != matches!(self.class, Subroutine | ElementalSubroutine)
    }
}

pub struct Parameter {
    pub name: &'static str,
    marks: &'static str,
}

impl Parameter {
    fn parse(text: &'static str) -> Parameter {
        let (name, marks) = match text {
            "kind" => (text, "i?.="),
            "dim" => (text, "i?."),
            "mask" | "back" => (text, "l?"),
            _ => text.split_once(':').unwrap_or((text, "")),
        };
        Parameter { name, marks }
    }

    pub fn has(&self, mark: char) -> bool {
        self.marks.contains(mark)
    }
}

/// Names that share all else stand in one row.
#[rustfmt::skip]
const GENERIC: &[(&str, &str, Class)] = &[
    ("abs", "a:irc", Elemental(Part)),
    ("aimag", "z:c", Elemental(Part)),
    ("conjg", "z:c", Elemental(First)),
    ("int", "a:irc kind", Elemental(Integer)),
    ("real", "a:irc kind", Elemental(Real)),
    ("dble", "a:irc", Elemental(Double)),
    ("sngl", "a:irc", Elemental(Real)),
    ("logical", "l:l kind", Elemental(Logical)),
    ("cmplx", "x:irc y:ir? kind", Elemental(Complex)),
    ("dcmplx complex", "x:irc y:ir?", Elemental(Complex)),
    ("aint anint", "a:r kind", Elemental(First)),
    ("nint floor ceiling", "a:r kind", Elemental(Integer)),
    ("mod modulo", "a:ir p:ir", Elemental(Widest)),
    ("sign", "a:ir b:ir", Elemental(First)),
    ("dim", "x:ir y:ir", Elemental(Widest)),
    ("dprod", "x:r y:r", Elemental(Double)),
    ("max min", "a1:irt a2:irt a3:irt*", Elemental(Widest)),
    ("amax0 amin0", "a1:irt a2:irt a3:irt*", Elemental(Real)),
    ("max1 min1", "a1:irt a2:irt a3:irt*", Elemental(Integer)),
    ("sqrt exp log sin cos tan asin acos sinh cosh tanh asinh acosh atanh", "x:rc", Elemental(First)),
    ("log10 erf erfc gamma log_gamma bessel_j0 bessel_j1 bessel_y0 bessel_y1", "x:r", Elemental(First)),
    ("atan", "y:rc? x:rc?", Elemental(Widest)),
    ("atan2", "y:r x:r", Elemental(Widest)),
    ("hypot", "x:r y:r", Elemental(Widest)),
    ("erfc_scaled", "x:r", Elemental(First)),
    ("sind cosd tand asind acosd atand", "x:r", Elemental(First)),
    ("bessel_jn bessel_yn", "n:i? n1:ir? n2:ir? x:r?", Transformational(Own)),
    ("digits radix", "x:ir", Inquiry(Integer)),
    ("huge", "x:ir", Inquiry(First)),
    ("epsilon tiny", "x:r", Inquiry(First)),
    ("maxexponent minexponent", "x:r", Inquiry(Integer)),
    ("precision", "x:rc", Inquiry(Integer)),
    ("range", "x:irc", Inquiry(Integer)),
    ("kind", "x:irclt", Inquiry(Integer)),
    ("bit_size", "i:i", Inquiry(First)),
    ("exponent", "x:r", Elemental(Integer)),
    ("fraction spacing rrspacing", "x:r", Elemental(First)),
    ("scale set_exponent", "x:r i:i", Elemental(First)),
    ("nearest", "x:r s:r", Elemental(First)),
    ("selected_int_kind", "r:i.", Transformational(Integer)),
    ("selected_logical_kind", "bits:i.", Transformational(Integer)),
    ("selected_real_kind ieee_selected_real_kind", "p:i?. r:i?. radix:i?.", Transformational(Integer)),
    ("selected_char_kind", "name:t.", Transformational(Integer)),
    ("isnan ieee_is_nan ieee_is_finite ieee_is_negative ieee_is_normal ieee_signbit", "x:r", Elemental(Logical)),
    ("ieee_unordered", "x:r y:r", Elemental(Logical)),
    ("ieee_copy_sign ieee_next_after", "x:r y:r", Elemental(First)),
    ("ieee_rem", "x:r y:r", Elemental(Widest)),
    ("ieee_logb ieee_rint", "x:r", Elemental(First)),
    ("ieee_fma", "a:r b:r c:r", Elemental(Widest)),
    ("ieee_scalb", "x:r i:i", Elemental(First)),
    ("ieee_class", "x:r", Elemental(Own)),
    ("ieee_value", "x:r class:d", Elemental(First)),
    ("ieee_support_datatype ieee_support_denormal ieee_support_subnormal ieee_support_divide", "x:r?", Inquiry(Logical)),
    ("ieee_support_inf ieee_support_io ieee_support_nan ieee_support_sqrt", "x:r?", Inquiry(Logical)),
    ("ieee_support_standard ieee_support_underflow_control", "x:r?", Inquiry(Logical)),
    ("ieee_support_flag ieee_support_halting", "flag:d. x:r?", Inquiry(Logical)),
    ("ieee_support_rounding", "round_value:d. x:r?", Inquiry(Logical)),
    ("ieee_get_flag", "flag:d flag_value:l!", ElementalSubroutine),
    ("ieee_set_flag", "flag:d flag_value:l", ElementalSubroutine),
    ("ieee_get_halting_mode", "flag:d halting:l!", ElementalSubroutine),
    ("ieee_set_halting_mode", "flag:d halting:l", ElementalSubroutine),
    ("ieee_get_status", "status_value:d.!", Subroutine),
    ("ieee_set_status", "status_value:d.", Subroutine),
    ("ieee_get_rounding_mode ieee_set_rounding_mode", "round_value:d.", Subroutine),
    ("ieee_get_underflow_mode ieee_set_underflow_mode", "gradual:l.", Subroutine),
    ("iand ior ieor", "i:i j:i", Elemental(Widest)),
    ("and or xor", "i:il j:il", Elemental(Widest)),
    ("bge bgt ble blt", "i:i j:i", Elemental(Logical)),
    ("not", "i:i", Elemental(First)),
    ("popcnt poppar leadz trailz", "i:i", Elemental(Integer)),
    ("btest", "i:i pos:i", Elemental(Logical)),
    ("ibset ibclr", "i:i pos:i", Elemental(First)),
    ("ibits", "i:i pos:i len:i", Elemental(First)),
    ("ishft shiftl shiftr shifta", "i:i shift:i", Elemental(First)),
    ("ishftc", "i:i shift:i size:i?", Elemental(First)),
    ("dshiftl dshiftr", "i:i j:i shift:i", Elemental(Widest)),
    ("maskl maskr", "i:i kind", Elemental(Integer)),
    ("merge_bits", "i:i j:i mask:i", Elemental(Widest)),
    ("mvbits", "from:i frompos:i len:i to:i! topos:i", ElementalSubroutine),
    ("achar char", "i:i kind", Elemental(Text)),
    ("iachar ichar", "c:t kind", Elemental(Integer)),
    ("len", "string:t kind", Inquiry(Integer)),
    ("len_trim", "string:t kind", Elemental(Integer)),
    ("trim", "string:t.", Transformational(First)),
    ("adjustl adjustr", "string:t", Elemental(First)),
    ("index", "string:t substring:t back kind", Elemental(Integer)),
    ("scan verify", "string:t set:t back kind", Elemental(Integer)),
    ("repeat", "string:t. ncopies:i.", Transformational(First)),
    ("lge lgt lle llt", "string_a:t string_b:t", Elemental(Logical)),
    ("new_line", "a:t", Inquiry(Text)),
    ("size lbound ubound", "array:+ dim kind", Inquiry(Integer)),
    ("shape", "source kind", Inquiry(Integer)),
    ("rank", "a", Inquiry(Integer)),
    ("storage_size", "a kind", Inquiry(Integer)),
    ("sizeof c_sizeof", "x", Inquiry(Size)),
    ("present", "a", Inquiry(Logical)),
    ("allocated", "array:? scalar:?", Inquiry(Logical)),
    ("associated", "pointer target:?", Inquiry(Logical)),
    ("null", "mold:?", Transformational(Own)),
    ("is_contiguous", "array:+", Inquiry(Logical)),
    ("same_type_as", "a b", Inquiry(Logical)),
    ("extends_type_of", "a mold", Inquiry(Logical)),
    ("is_iostat_end is_iostat_eor", "i:i", Elemental(Logical)),
    ("move_alloc", "from:! to:! stat:i?! errmsg:t?!", Subroutine),
    ("sum product", "array:irc+ dim mask", Transformational(First)),
    ("iall iany iparity", "array:i+ dim mask", Transformational(First)),
    ("all any parity", "mask:l+ dim", Transformational(First)),
    ("count", "mask:l+ dim kind", Transformational(Integer)),
    ("maxval minval", "array:irt+ dim mask", Transformational(First)),
    ("maxloc minloc", "array:irt+ dim mask kind back", Transformational(Integer)),
    ("findloc", "array:irclt+ value:irclt. dim mask kind back", Transformational(Integer)),
    ("norm2", "x:r+ dim", Transformational(Part)),
    ("reduce", "array:+ operation dim mask identity:?. ordered:l?.", Transformational(First)),
    ("out_of_range", "x:ir mold:ir. round:l?.", Elemental(Logical)),
    ("f_c_string", "string:t. asis:l?.", Transformational(First)),
    ("dot_product", "vector_a:ircl1 vector_b:ircl1", Transformational(Widest)),
    ("matmul", "matrix_a:ircl+ matrix_b:ircl+", Transformational(Widest)),
    ("merge", "tsource fsource mask:l", Elemental(First)),
    ("transpose", "matrix:+", Transformational(First)),
    ("reshape", "source:+ shape:i1 pad:+? order:i1?", Transformational(First)),
    ("spread", "source dim:i. ncopies:i.", Transformational(First)),
    ("cshift", "array:+ shift:i dim", Transformational(First)),
    ("eoshift", "array:+ shift:i boundary:? dim", Transformational(First)),
    ("pack", "array:+ mask:l vector:1?", Transformational(First)),
    ("unpack", "vector:1 mask:l+ field", Transformational(First)),
    ("transfer", "source mold size:i?.", Transformational(Own)),
    ("c_loc c_funloc", "x", Transformational(Own)),
    ("loc", "x", Transformational(Size)),
    ("c_associated", "c_ptr_1:d. c_ptr_2:d?.", Transformational(Logical)),
    ("c_f_pointer", "cptr:d. fptr:! shape:i1? lower:i1?", Subroutine),
    ("c_f_procpointer", "cptr:d. fptr", Subroutine),
    ("compiler_version compiler_options", "", Inquiry(Text)),
    ("command_argument_count iargc", "", Transformational(Integer)),
    ("get_command", "command:t?.! length:i?.! status:i?.! errmsg:t?.!", Subroutine),
    ("get_command_argument", "number:i. value:t?.! length:i?.! status:i?.! errmsg:t?.!", Subroutine),
    ("getarg", "pos:i. value:t.!", Subroutine),
    ("get_environment_variable", "name:t. value:t?.! length:i?.! status:i?.! trim_name:l?. errmsg:t?.!", Subroutine),
    ("getenv", "name:t. value:t.!", Subroutine),
    ("execute_command_line", "command:t. wait:l?. exitstat:i?.! cmdstat:i?.! cmdmsg:t?.!", Subroutine),
    ("system", "command:t. status:i?.!", Either(Integer)),
    ("cpu_time", "time:r.!", Subroutine),
    ("system_clock", "count:i?.! count_rate:ir?.! count_max:i?.!", Subroutine),
    ("date_and_time", "date:t?.! time:t?.! zone:t?.! values:i?1!", Subroutine),
    ("random_number", "harvest:r!", Subroutine),
    ("random_seed", "size:i?.! put:i?1 get:i?1!", Subroutine),
    ("random_init", "repeatable:l. image_distinct:l.", Subroutine),
    ("rand", "flag:i?.", Transformational(Own)),
    ("srand", "seed:i.", Subroutine),
    ("sleep", "seconds:i.", Subroutine),
    ("exit", "status:i?.", Subroutine),
    ("flush", "unit:i?.", Subroutine),
    ("abort", "", Subroutine),
];

/// What gfortran adds to the standard.
#[rustfmt::skip]
const VENDORS: &[(&str, &str, Class)] = &[
    ("cotan", "x:rc", Elemental(First)),
    ("cotand", "x:r", Elemental(First)),
    ("atan2d", "y:r x:r", Elemental(Widest)),
    ("int2 int8 long", "a:irc", Elemental(Own)),
    ("getpid getuid getgid ierrno mclock time", "", Transformational(Integer)),
    ("mclock8 time8", "", Transformational(Size)),
    ("irand", "flag:i?.", Transformational(Integer)),
    ("ran", "flag:i?.", Transformational(Own)),
    ("secnds", "x:r.", Transformational(First)),
    ("malloc", "size:i.", Transformational(Size)),
    ("free", "ptr:i.", Subroutine),
    ("access", "name:t. mode:t.", Transformational(Integer)),
    ("fnum", "unit:i.", Transformational(Integer)),
    ("isatty", "unit:i.", Transformational(Logical)),
    ("chdir", "name:t. status:i?.!", Either(Integer)),
    ("unlink", "path:t. status:i?.!", Either(Integer)),
    ("chmod", "name:t. mode:t. status:i?.!", Either(Integer)),
    ("rename link symlnk", "path1:t. path2:t. status:i?.!", Either(Integer)),
    ("getcwd hostnm", "c:t.! status:i?.!", Either(Integer)),
    ("stat lstat", "name:t. values:i1! status:i?.!", Either(Integer)),
    ("fstat", "unit:i. values:i1! status:i?.!", Either(Integer)),
    ("umask", "mask:i. old:i?.!", Either(Integer)),
    ("kill", "pid:i. sig:i. status:i?.!", Either(Integer)),
    ("signal", "number:i. handler:. status:i?.!", Either(Integer)),
    ("alarm", "seconds:i. handler:. status:i?.!", Subroutine),
    ("ftell", "unit:i. offset:i?.!", Either(Size)),
    ("fseek", "unit:i. offset:i. whence:i. status:i?.!", Subroutine),
    ("fgetc", "unit:i. c:t.! status:i?.!", Either(Integer)),
    ("fputc", "unit:i. c:t. status:i?.!", Either(Integer)),
    ("fget", "c:t.! status:i?.!", Either(Integer)),
    ("fput", "c:t. status:i?.!", Either(Integer)),
    ("etime dtime", "values:r1! time:r?.!", Either(Own)),
    ("second", "time:r?.!", Either(Own)),
    ("ctime", "time:i. result:t?.!", Either(Text)),
    ("fdate", "date:t?.!", Either(Text)),
    ("ttynam", "unit:i. name:t?.!", Either(Text)),
    ("idate itime", "values:i1!", Subroutine),
    ("gmtime ltime", "time:i. values:i1!", Subroutine),
    ("getlog", "c:t.!", Subroutine),
    ("gerror", "result:t.!", Subroutine),
    ("perror", "string:t.", Subroutine),
    ("backtrace", "", Subroutine),
];

/// The older names of a generic function, each for one type. No declaration can hide one with `%`.
#[rustfmt::skip]
const SPECIFIC: &[(&str, &str)] = &[
    
    ("abs", "iabs dabs cabs cdabs zabs"), ("acos", "dacos"), ("acosh", "dacosh"), ("aimag", "dimag imag imagpart"),
    ("aint", "dint"), ("anint", "dnint"), ("asin", "dasin"), ("asinh", "dasinh"), ("atan", "datan"),
    ("atan2", "datan2"), ("atanh", "datanh"), ("acosd", "dacosd"), ("asind", "dasind"), ("atan2d", "datan2d"), ("atand", "datand"),
    ("bessel_j0", "besj0 dbesj0"), ("bessel_j1", "besj1 dbesj1"), ("bessel_jn", "besjn dbesjn"),
    ("bessel_y0", "besy0 dbesy0"), ("bessel_y1", "besy1 dbesy1"), ("bessel_yn", "besyn dbesyn"),
    ("cosd", "dcosd"), ("cotan", "dcotan"), ("cotand", "dcotand"), ("int2", "short"), ("sind", "dsind"), ("tand", "dtand"),
    ("conjg", "dconjg"), ("cos", "dcos ccos cdcos zcos"), ("cosh", "dcosh"),
    ("dble", "dfloat dreal"), ("dim", "idim ddim"), ("erf", "derf"), ("erfc", "derfc"), ("exp", "dexp cexp cdexp zexp"),
    ("gamma", "dgamma"), ("int", "ifix idint"), ("len_trim", "lnblnk"), ("loc", "%loc"),
    ("log", "alog dlog clog cdlog zlog"),
    ("log10", "alog10 dlog10"), ("log_gamma", "lgamma algama dlgama"), ("max", "max0 amax1 dmax1"),
    ("min", "min0 amin1 dmin1"), ("mod", "amod dmod"), ("nint", "idnint"), ("real", "float realpart"),
    ("shifta", "rshift"), ("shiftl", "lshift"), ("sign", "isign dsign"), ("sin", "dsin csin cdsin zsin"),
    ("sinh", "dsinh"), ("spread", "%spread"),
    ("sqrt", "dsqrt csqrt cdsqrt zsqrt"), ("tan", "dtan"), ("tanh", "dtanh"),
];

/// Those of the older names that libraries and programs often define for themselves.
const VENDORS_SPELLINGS: &str = "besj0 besj1 besjn besy0 besy1 besyn dbesj0 dbesj1 dbesjn dbesy0 dbesy1 \
    dbesyn dacosd dasind datand dcosd dsind dtand";

/// The names that can be passed, by the type of their arguments.
const INTEGER: &str = "iabs idim isign mod";
const REAL: &str = "abs acos aint alog alog10 amod anint asin atan atan2 cos cosh dim dprod exp nint sign sin \
    sinh sqrt tan tanh";
const DOUBLE: &str = "dabs dacos dasin datan datan2 dcos dcosh ddim dexp dint dlog dlog10 dmod dnint dsign dsin \
    dsinh dsqrt dtan dtanh idnint";
const COMPLEX: &str = "aimag cabs ccos cexp clog conjg csin csqrt";
const TEXT: &str = "index len";
const BINARY: &str = "amod atan2 datan2 ddim dim dmod dprod dsign idim index isign mod sign";

pub fn find(name: &str) -> Option<&'static Row> {
    static ROWS: LazyLock<FxHashMap<&str, Row>> = LazyLock::new(|| {
        let mut rows = FxHashMap::default();
        let all = GENERIC.iter().map(|it| (it, false)).chain(VENDORS.iter().map(|it| (it, true)));
        for (&(names, parameters, class), is_vendors) in all {
            for name in names.split(' ') {
                let older = SPECIFIC
                    .iter()
                    .filter(|(generic, _)| *generic == name)
                    .flat_map(|(_, older)| older.split(' '));
                let row = |spelling| Row {
                    name,
                    parameters: parameters.split_whitespace().map(Parameter::parse).collect(),
                    class,
                    is_vendors: is_vendors || VENDORS_SPELLINGS.split(' ').any(|it| it == spelling),
                };
                rows.extend(older.chain([name]).map(|spelling| (spelling, row(spelling))));
            }
        }
        rows
    });
    ROWS.get(name)
}

/// The type and the number of the arguments of a function that can be passed as a procedure.
pub fn passed_signature(name: &str, kinds: Kinds) -> Option<(Type, usize)> {
    let lists = |names: &str| names.split_whitespace().any(|listed| listed == name);
    let classes = [
        (INTEGER, Type::Integer(kinds.integer)),
        (REAL, Type::Real(kinds.real)),
        (DOUBLE, Type::Real(kinds.double)),
        (COMPLEX, Type::Complex(kinds.real)),
        (TEXT, Type::Character),
    ];
    Some((classes.into_iter().find(|(names, _)| lists(names))?.1, 1 + usize::from(lists(BINARY))))
}
