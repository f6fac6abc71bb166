//! The intrinsic procedures, each with its parameters and the function that lowers it.
//!
//! A parameter is written `name:types`, where the letters `i`, `r`, `c`, `l`, `t` and `d` stand for
//! integer, real, complex, logical, text and derived, and no letter for any type. Then may follow
//! `?` optional, `.` scalar, `+` array, `1` rank one, `=` constant, `!` definable and `*` repeated.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{
    Call, bits, ieee, inquiry, interoperate, model, numeric, products, reductions, shapes, system,
    text,
};
use crate::Result;
use crate::lower::{Lowering, Type, Value};

pub type Function = fn(&mut Lowering, &Call) -> Result<Value>;
pub type Procedure = fn(&mut Lowering, &Call) -> Result<()>;

#[derive(Clone, Copy)]
pub enum Handler {
    /// Sees only scalars.
    Elemental(Function),
    Whole(Function),
    /// Reads no argument's value, or reads the system's state, so there is no code to fold.
    Inquiry(Function),
    Subroutine(Procedure),
    ElementalSubroutine(Procedure),
}

pub struct Row {
    pub name: &'static str,
    pub parameters: &'static str,
    pub handler: Handler,
}

pub struct Parameter {
    pub name: &'static str,
    marks: &'static str,
    pub is_optional: bool,
    pub repeats: bool,
}

const TYPES: [(char, &str); 6] = [
    ('i', "an integer"),
    ('r', "real"),
    ('c', "complex"),
    ('l', "logical"),
    ('t', "a character string"),
    ('d', "of a derived type"),
];

impl Parameter {
    pub fn parse(text: &'static str) -> Parameter {
        let (name, marks) = match text {
            "kind" => (text, "i?.="),
            "dim" => (text, "i?."),
            "mask" | "back" => (text, "l?"),
            _ => text.split_once(':').unwrap_or((text, "")),
        };
        Parameter {
            name,
            marks,
            is_optional: marks.contains(['?', '*']),
            repeats: marks.contains('*'),
        }
    }

    pub fn is_changed(&self) -> bool {
        self.marks.contains('!')
    }

    /// What an argument should be, if it is not.
    pub fn unmet_need(&self, value: &Value) -> Option<String> {
        let letter = match value.ty {
            Type::Integer(_) | Type::Boz => 'i',
            Type::Real(_) => 'r',
            Type::Complex(_) => 'c',
            Type::Logical(_) => 'l',
            Type::Character => 't',
            Type::Derived(_) => 'd',
            _ => ' ',
        };
        let allowed: Vec<_> = TYPES
            .iter()
            .filter(|(mark, _)| self.marks.contains(*mark))
            .map(|(_, name)| *name)
            .collect();
        if !allowed.is_empty() && !self.marks.contains(letter) {
            return Some(allowed.join(" or "));
        }
        let needs = [
            ('.', value.rank() == 0, "a scalar"),
            ('+', value.rank() > 0, "an array"),
            ('1', value.rank() == 1, "an array of rank one"),
            ('=', value.as_constant().is_some(), "a constant"),
            ('!', value.is_variable(), "a variable"),
        ];
        needs
            .iter()
            .find(|(mark, holds, _)| self.marks.contains(*mark) && !holds)
            .map(|(.., need)| (*need).to_owned())
    }
}

use Handler::*;

/// Names that share their parameters and their handler stand in one row.
#[rustfmt::skip]
const GENERIC: &[(&str, &str, Handler)] = &[
    ("abs", "a:irc", Elemental(numeric::absolute)),
    ("aimag", "z:c", Elemental(numeric::imaginary)),
    ("conjg", "z:c", Elemental(numeric::conjugate)),
    ("int real", "a:irc kind", Elemental(numeric::converted)),
    ("dble sngl", "a:irc", Elemental(numeric::converted)),
    ("logical", "l:l kind", Elemental(numeric::converted)),
    ("cmplx", "x:irc y:ir? kind", Elemental(numeric::complex)),
    ("dcmplx complex", "x:irc y:ir?", Elemental(numeric::complex)),
    ("aint anint nint floor ceiling", "a:r kind", Elemental(numeric::rounded)),
    ("mod modulo", "a:ir p:ir", Elemental(numeric::remainder)),
    ("sign", "a:ir b:ir", Elemental(numeric::sign)),
    ("dim", "x:ir y:ir", Elemental(numeric::difference)),
    ("dprod", "x:r y:r", Elemental(numeric::double_product)),
    ("max min amax0 amin0 max1 min1", "a1:irt a2:irt a3:irt*", Elemental(numeric::extreme)),
    ("sqrt exp log sin cos tan asin acos sinh cosh tanh asinh acosh atanh", "x:rc", Elemental(numeric::library)),
    ("log10 erf erfc gamma log_gamma bessel_j0 bessel_j1 bessel_y0 bessel_y1", "x:r", Elemental(numeric::library)),
    ("atan", "y:rc? x:rc?", Elemental(numeric::arc_tangent)),
    ("atan2", "y:r x:r", Elemental(numeric::library)),
    ("hypot", "x:r y:r", Elemental(numeric::library)),
    ("erfc_scaled", "x:r", Elemental(numeric::scaled_complement)),
    ("sind cosd tand asind acosd atand", "x:r", Elemental(numeric::in_degrees)),
    ("bessel_jn bessel_yn", "n:i? n1:ir? n2:ir? x:r?", Whole(numeric::bessel)),

    ("digits huge radix", "x:ir", Inquiry(model::property)),
    ("epsilon tiny maxexponent minexponent", "x:r", Inquiry(model::property)),
    ("precision", "x:rc", Inquiry(model::property)),
    ("range", "x:irc", Inquiry(model::property)),
    ("kind", "x:irclt", Inquiry(model::property)),
    ("bit_size", "i:i", Inquiry(model::property)),
    ("exponent fraction spacing rrspacing", "x:r", Elemental(model::part)),
    ("scale set_exponent", "x:r i:i", Elemental(model::part)),
    ("nearest", "x:r s:r", Elemental(model::nearest)),
    ("selected_int_kind", "r:i.", Whole(model::integer_kind)),
    ("selected_logical_kind", "bits:i.", Whole(model::integer_kind)),
    ("selected_real_kind ieee_selected_real_kind", "p:i?. r:i?. radix:i?.", Whole(model::real_kind)),
    ("selected_char_kind", "name:t.", Whole(model::character_kind)),
    ("isnan ieee_is_nan ieee_is_finite ieee_is_negative ieee_is_normal ieee_signbit", "x:r", Elemental(model::classify)),
    ("ieee_unordered ieee_copy_sign ieee_next_after ieee_rem", "x:r y:r", Elemental(model::ieee_operation)),
    ("ieee_logb ieee_rint", "x:r", Elemental(model::ieee_operation)),
    ("ieee_fma", "a:r b:r c:r", Elemental(model::ieee_operation)),
    ("ieee_scalb", "x:r i:i", Elemental(model::part)),
    ("ieee_class", "x:r", Elemental(ieee::class)),
    ("ieee_value", "x:r class:d", Inquiry(ieee::value)),
    ("ieee_support_datatype ieee_support_denormal ieee_support_subnormal ieee_support_divide", "x:r?", Inquiry(ieee::supports)),
    ("ieee_support_inf ieee_support_io ieee_support_nan ieee_support_sqrt", "x:r?", Inquiry(ieee::supports)),
    ("ieee_support_standard ieee_support_underflow_control", "x:r?", Inquiry(ieee::supports)),
    ("ieee_support_flag ieee_support_halting", "flag:d. x:r?", Inquiry(ieee::supports)),
    ("ieee_support_rounding", "round_value:d. x:r?", Inquiry(ieee::supports)),
    ("ieee_get_flag", "flag:d flag_value:l!", ElementalSubroutine(ieee::flag)),
    ("ieee_set_flag", "flag:d flag_value:l", ElementalSubroutine(ieee::flag)),
    ("ieee_get_halting_mode", "flag:d halting:l!", ElementalSubroutine(ieee::flag)),
    ("ieee_set_halting_mode", "flag:d halting:l", ElementalSubroutine(ieee::flag)),
    ("ieee_get_status ieee_set_status", "status_value:d.", Subroutine(ieee::mode)),
    ("ieee_get_rounding_mode ieee_set_rounding_mode", "round_value:d.", Subroutine(ieee::mode)),
    ("ieee_get_underflow_mode ieee_set_underflow_mode", "gradual:l.", Subroutine(ieee::mode)),

    ("iand ior ieor", "i:i j:i", Elemental(bits::combined)),
    ("and or xor", "i:il j:il", Elemental(bits::combined)),
    ("bge bgt ble blt", "i:i j:i", Elemental(bits::compared)),
    ("not popcnt poppar leadz trailz", "i:i", Elemental(bits::of_one)),
    ("btest ibset ibclr", "i:i pos:i", Elemental(bits::single)),
    ("ibits", "i:i pos:i len:i", Elemental(bits::field)),
    ("ishft shiftl shiftr shifta", "i:i shift:i", Elemental(bits::shifted)),
    ("ishftc", "i:i shift:i size:i?", Elemental(bits::rotated)),
    ("dshiftl dshiftr", "i:i j:i shift:i", Elemental(bits::double_shifted)),
    ("maskl maskr", "i:i kind", Elemental(bits::mask)),
    ("merge_bits", "i:i j:i mask:i", Elemental(bits::merged)),
    ("mvbits", "from:i frompos:i len:i to:i! topos:i", ElementalSubroutine(bits::moved)),

    ("achar char", "i:i kind", Elemental(text::character)),
    ("iachar ichar", "c:t kind", Elemental(text::code)),
    ("len", "string:t kind", Inquiry(text::length)),
    ("len_trim", "string:t kind", Elemental(text::trimmed_length)),
    ("trim", "string:t.", Whole(text::trimmed)),
    ("adjustl adjustr", "string:t", Elemental(text::adjusted)),
    ("index", "string:t substring:t back kind", Elemental(text::position)),
    ("scan verify", "string:t set:t back kind", Elemental(text::position)),
    ("repeat", "string:t. ncopies:i.", Whole(text::repeated)),
    ("lge lgt lle llt", "string_a:t string_b:t", Elemental(text::compared)),
    ("new_line", "a:t", Inquiry(text::new_line)),

    ("size lbound ubound", "array:+ dim kind", Inquiry(inquiry::bounds)),
    ("shape", "source kind", Inquiry(inquiry::shape)),
    ("rank", "a", Inquiry(inquiry::rank)),
    ("storage_size", "a kind", Inquiry(inquiry::bytes)),
    ("sizeof c_sizeof", "x", Inquiry(inquiry::bytes)),
    ("present", "a", Inquiry(inquiry::present)),
    ("allocated", "array:? scalar:?", Inquiry(inquiry::allocated)),
    ("associated", "pointer target:?", Inquiry(inquiry::associated)),
    ("null", "mold:?", Inquiry(inquiry::null)),
    ("is_contiguous", "array:+", Inquiry(inquiry::is_contiguous)),
    ("same_type_as", "a b", Inquiry(inquiry::related)),
    ("extends_type_of", "a mold", Inquiry(inquiry::related)),
    ("is_iostat_end is_iostat_eor", "i:i", Elemental(inquiry::is_end)),
    ("move_alloc", "from:! to:! stat:i?! errmsg:t?!", Subroutine(inquiry::move_allocation)),

    ("sum product", "array:irc+ dim mask", Whole(reductions::accumulated)),
    ("iall iany iparity", "array:i+ dim mask", Whole(reductions::accumulated)),
    ("all any parity", "mask:l+ dim", Whole(reductions::accumulated)),
    ("count", "mask:l+ dim kind", Whole(reductions::count)),
    ("maxval minval", "array:irt+ dim mask", Whole(reductions::extreme)),
    ("maxloc minloc", "array:irt+ dim mask kind back", Whole(reductions::extreme_location)),
    ("findloc", "array:irclt+ value:irclt. dim mask kind back", Whole(reductions::location)),
    ("norm2", "x:r+ dim", Whole(reductions::norm)),
    ("dot_product", "vector_a:ircl1 vector_b:ircl1", Whole(products::dot)),
    ("matmul", "matrix_a:ircl+ matrix_b:ircl+", Whole(products::matrices)),

    ("merge", "tsource fsource mask:l", Elemental(shapes::merge)),
    ("transpose", "matrix:+", Whole(shapes::transpose)),
    ("reshape", "source:+ shape:i1 pad:+? order:i1?", Whole(shapes::reshape)),
    ("spread", "source dim:i. ncopies:i.", Whole(shapes::spread)),
    ("cshift", "array:+ shift:i dim", Whole(shapes::circular_shift)),
    ("eoshift", "array:+ shift:i boundary:? dim", Whole(shapes::end_off_shift)),
    ("pack", "array:+ mask:l vector:1?", Whole(shapes::pack)),
    ("unpack", "vector:1 mask:l+ field", Whole(shapes::unpack)),
    ("transfer", "source mold size:i?.", Inquiry(shapes::transfer)),

    ("c_loc c_funloc loc", "x", Inquiry(interoperate::address)),
    ("c_associated", "c_ptr_1:d. c_ptr_2:d?.", Inquiry(interoperate::associated)),
    ("c_f_pointer", "cptr:d. fptr:! shape:i1? lower:i1?", Subroutine(interoperate::point)),
    ("c_f_procpointer", "cptr:d. fptr", Subroutine(interoperate::point_at_procedure)),
    ("compiler_version compiler_options", "", Inquiry(system::compiler)),

    ("command_argument_count iargc", "", Inquiry(system::argument_count)),
    ("get_command", "command:t?.! length:i?.! status:i?.! errmsg:t?.!", Subroutine(system::command)),
    ("get_command_argument", "number:i. value:t?.! length:i?.! status:i?.! errmsg:t?.!", Subroutine(system::argument)),
    ("getarg", "pos:i. value:t.!", Subroutine(system::argument)),
    ("get_environment_variable", "name:t. value:t?.! length:i?.! status:i?.! trim_name:l?. errmsg:t?.!", Subroutine(system::environment)),
    ("getenv", "name:t. value:t.!", Subroutine(system::environment)),
    ("execute_command_line", "command:t. wait:l?. exitstat:i?.! cmdstat:i?.! cmdmsg:t?.!", Subroutine(system::execute)),
    ("system", "command:t. status:i?.!", Subroutine(system::execute)),
    ("cpu_time", "time:r.!", Subroutine(system::processor_time)),
    ("system_clock", "count:i?.! count_rate:ir?.! count_max:i?.!", Subroutine(system::clock)),
    ("date_and_time", "date:t?.! time:t?.! zone:t?.! values:i?1!", Subroutine(system::date)),
    ("random_number", "harvest:r!", Subroutine(system::random_number)),
    ("random_seed", "size:i?.! put:i?1 get:i?1!", Subroutine(system::random_seed)),
    ("random_init", "repeatable:l. image_distinct:l.", Subroutine(system::random_start)),
    ("rand", "flag:i?.", Inquiry(system::old_random)),
    ("srand", "seed:i.", Subroutine(system::of_integer)),
    ("sleep", "seconds:i.", Subroutine(system::of_integer)),
    ("exit", "status:i?.", Subroutine(system::of_integer)),
    ("flush", "unit:i?.", Subroutine(system::of_integer)),
    ("abort", "", Subroutine(system::abort)),
];

/// The older names of a generic function, each for one type.
#[rustfmt::skip]
const SPECIFIC: &[(&str, &str)] = &[
    ("abs", "iabs dabs cabs cdabs zabs"), ("acos", "dacos"), ("acosh", "dacosh"), ("aimag", "dimag imag imagpart"),
    ("aint", "dint"), ("anint", "dnint"), ("asin", "dasin"), ("asinh", "dasinh"), ("atan", "datan"),
    ("atan2", "datan2"), ("atanh", "datanh"), ("conjg", "dconjg"), ("cos", "dcos ccos cdcos zcos"), ("cosh", "dcosh"),
    ("dble", "dfloat dreal"), ("dim", "idim ddim"), ("erf", "derf"), ("erfc", "derfc"), ("exp", "dexp cexp cdexp zexp"),
    ("gamma", "dgamma"), ("int", "ifix idint"), ("len_trim", "lnblnk"), ("log", "alog dlog clog cdlog zlog"),
    ("log10", "alog10 dlog10"), ("log_gamma", "lgamma algama dlgama"), ("max", "max0 amax1 dmax1"),
    ("min", "min0 amin1 dmin1"), ("mod", "amod dmod"), ("nint", "idnint"), ("real", "float realpart"),
    ("shifta", "rshift"), ("shiftl", "lshift"), ("sign", "isign dsign"), ("sin", "dsin csin cdsin zsin"),
    ("sinh", "dsinh"), ("sqrt", "dsqrt csqrt cdsqrt zsqrt"), ("tan", "dtan"), ("tanh", "dtanh"),
];

pub fn find(name: &str) -> Option<&'static Row> {
    static ROWS: LazyLock<FxHashMap<&str, Row>> = LazyLock::new(|| {
        let mut rows = FxHashMap::default();
        for &(names, parameters, handler) in GENERIC {
            for name in names.split(' ') {
                let older = SPECIFIC
                    .iter()
                    .filter(|(generic, _)| *generic == name)
                    .flat_map(|(_, older)| older.split(' '));
                rows.extend(
                    older
                        .chain([name])
                        .map(|spelling| (spelling, Row { name, parameters, handler })),
                );
            }
        }
        rows
    });
    ROWS.get(name)
}
