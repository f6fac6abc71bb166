//! A translation unit: its records, variables and functions.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use abi::image::Shape;
use abi::launch::Origin;
use abi::registration::Requirements;
use la_arena::{Arena, Idx};
use rustc_hash::FxHashMap;
use source::Span;

use crate::{Block, DirectiveId, LabelId, Mapper, OffloadEntry, Record, Reducer, Signature, Type};

pub type VarId = Idx<Variable>;
pub type FunctionId = Idx<Function>;

/// Only symbols that other files can see, and what those reach, become code.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The source file, as the user named it.
    pub name: String,
    /// For messages and debuggers alone: no pass takes a meaning from it.
    pub language: SourceLanguage,
    pub records: Arena<Record>,
    pub variables: Arena<Variable>,
    pub functions: Arena<Function>,
    pub mappers: Arena<Mapper>,
    pub reducers: Arena<Reducer>,
    pub variants: Vec<crate::Variant>,
    /// What tools hear of directives whose leaves do not say it: see [`Module::origin`].
    pub origins: FxHashMap<DirectiveId, Origin>,
    pub choosers: Vec<crate::Chooser>,
    pub aliases: Vec<Alias>,
    pub type_tables: Vec<TypeTable>,
    /// That of the elements of any polymorphic descriptor. Each function takes an element's address,
    /// and then its table. `copy` completes an element whose bytes were copied.
    pub dynamic_lifecycle: crate::Lifecycle,
    /// File-scope assembly, for the host.
    pub assembly: Vec<String>,
    pub requirements: Requirements,
    /// OpenACC's data clauses take a record's allocatable components along, as OpenMP's do.
    pub copies_deeply: bool,
    /// Some of the source forbids fusing a product and a sum, so none of it is fused.
    pub forbids_contraction: bool,
    /// Some of the source asks for exact arithmetic, so none of it gets `-ffast-math`.
    pub forbids_fast_math: bool,
    /// Some of the source sets rounding modes or tests exceptions, so each of the host's
    /// floating-point operations happens where it is written.
    pub uses_float_environment: bool,
    /// Filled in by `regions`, for the host.
    pub entries: Vec<OffloadEntry>,
    /// The functions that `regions` has made to apply mappers.
    pub mapper_functions: FxHashMap<crate::Expansion, FunctionId>,
    /// For each property that `regions` has yet to look up in the target, the function that stands
    /// for the answer.
    pub questions: FxHashMap<String, FunctionId>,
    /// Filled in by `regions`, for the kernels.
    pub access_groups: Vec<crate::AccessGroup>,
    /// What `regions` decided, for `--explain`.
    pub explanations: Vec<crate::Explanation>,
    labels: u32,
    directives: u32,
    pub(crate) runtime_functions: FxHashMap<&'static str, FunctionId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SourceLanguage {
    #[default]
    C,
    Cxx,
    Fortran,
}

impl SourceLanguage {
    /// The language's own of two wordings.
    pub fn pick<T>(self, c: T, fortran: T) -> T {
        if self == SourceLanguage::Fortran { fortran } else { c }
    }

    pub fn word_for_function(self) -> &'static str {
        self.pick("function", "procedure")
    }

    /// What a program calls the function or the variable that has this symbol.
    pub fn name_of(self, symbol: &str) -> Cow<'_, str> {
        if self != SourceLanguage::Fortran {
            return abi::label::source_name(symbol);
        }
        let in_module = abi::label::module_and_name(symbol).map(|it| it.1);
        in_module.or(symbol.strip_suffix('_')).unwrap_or(symbol).into()
    }
}

/// So many words at the start of a closure's frame are left to [`__ferry_make_closure`] and its kin.
///
/// [`__ferry_make_closure`]: crate::rt::__ferry_make_closure
pub const FRAME_HEADER_WORDS: usize = 2;

/// The constant whose address stands for a dynamic type, and which holds its procedures.
///
/// A mapped descriptor holds the host's address of a table on a device too. So code reads a table
/// through `__ferry_table_entry`, and compares what `__ferry_own_table` returns.
#[derive(Clone, Copy, Debug)]
pub struct TypeTable {
    pub variable: VarId,
    /// `None` for an intrinsic type.
    pub record: Option<crate::RecordId>,
}

bitflags::bitflags! {
    /// A construct of C++ is a function of its own, which binds the variables of the function around
    /// it. These say what that one does with a variable.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Outside: u8 {
        /// It is a local variable there, and exclusive.
        const LOCAL = 1;
        /// A device may hold a copy of it, or a queue be about to change it.
        const MAPPED = 1 << 1;
        /// Nothing reads the value that the construct leaves in it.
        const DEAD = 1 << 2;
        /// A parameter that keeps its value.
        const GIVEN = 1 << 3;
        /// It points only into storage that was allocated for it.
        const ALLOCATED = 1 << 4;
        /// Each thread that binds it has its own. Any language says this of a local variable on the heap.
        const PRIVATE = 1 << 5;
        /// A reference names it, whose `const` does not keep other names from changing it.
        const REFERRED = 1 << 6;
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// As in the source; empty for the compiler's own.
    pub name: String,
    pub ty: Type,
    /// Where it exceeds the type's.
    pub align: Option<u32>,
    /// Nothing changes it after its initialisation.
    pub is_constant: bool,
    /// A pointer, and the only way to what it points at while it lives. Or a descriptor that is set
    /// once, and stands for its data as an assumed-shape argument or an associate name does.
    pub is_restrict: bool,
    /// Fortran's rule for what is no `target`: if this variable or data that it owns is changed, it
    /// is reached only by this name, and by addresses that the same function takes of it.
    pub is_exclusive: bool,
    pub outside: Outside,
    /// An argument that may be absent, and is then bound to the null address.
    pub is_optional: bool,
    /// For debuggers alone: those of a Fortran array of explicit shape, unless all are 1.
    pub lower_bounds: Vec<Bound>,
    /// `None` for a variable that has storage only where a scope gives it some.
    pub global: Option<Global>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Fixed(i64),
    Variable(VarId),
}

/// Static storage, a function's static variables and string literals included.
#[derive(Clone, Debug, Default)]
pub struct Global {
    pub symbol: Symbol,
    /// `None` for a declaration. Bytes that no piece covers are zero. Pieces are in order, and
    /// may pass the end of the type to fill a flexible member. [`Image`](crate::Image) makes them.
    pub initializer: Option<Vec<Piece>>,
    pub extent: Extent,
    pub residence: Residence,
    /// Declared inside a function, so that it exists wherever the function does.
    pub is_local: bool,
    /// The compiler made it for its own use, so each target may have an instance of its own.
    pub is_artificial: bool,
    /// Another compiler has made the definition, which takes the place of this one when the two
    /// modules are joined. So `initializer` says nothing of the value.
    pub is_stand_in: bool,
}

/// Who shares one instance of a global.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    #[default]
    Program,
    /// Thread-local, or `threadprivate`.
    Thread,
    /// One team of a kernel: a GPU's shared memory. It is never initialised.
    Team,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub offset: u64,
    pub value: PieceValue,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PieceValue {
    Bytes(Vec<u8>),
    /// Eight bytes: an address, and a number of bytes to add.
    Address(Referent, i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    Variable(VarId),
    Function(FunctionId),
    Label(FunctionId, LabelId),
}

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    /// Internal symbols may share a name, or have none.
    pub name: String,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub section: Option<String>,
    /// Emitted even if nothing refers to it.
    pub is_kept: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Internal,
    External,
    Weak,
    Common,
    /// A body for inlining only: another file has the definition.
    Inline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

/// A second symbol for a definition in this module.
#[derive(Clone, Debug)]
pub struct Alias {
    pub symbol: Symbol,
    pub referent: Referent,
}

/// What `declare target`, `routine` or `acc declare` said about a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Residence {
    /// Nothing. Devices still get any function that they call, and any constant that they read.
    #[default]
    Unstated,
    HostOnly,
    DeviceOnly,
    Both,
    /// A variable that has device storage only while it is mapped.
    Link,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub symbol: Symbol,
    pub signature: Arc<Signature>,
    /// In scope in the body, and initialised from the arguments. Empty for a declaration.
    pub parameters: Vec<VarId>,
    /// Falling off the end returns an arbitrary value.
    pub body: Option<Block>,
    /// For a declaration whose code another compiler has made, and which joins this module's.
    pub summary: Option<Summary>,
    pub attributes: Attributes,
    pub residence: Residence,
    /// The least alignment of its code on the host, where the source states one.
    pub align: Option<u32>,
    /// The priority with which it runs before `main`.
    pub constructor: Option<u16>,
    /// The priority with which it runs at exit.
    pub destructor: Option<u16>,
    /// Set by `regions` on a device's entry points.
    pub kernel: Option<Kernel>,
    pub span: Span,
}

/// What a function does, with all the functions that it calls and the module does not know.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub callees: Vec<FunctionId>,
    pub calls_pointers: bool,
    pub is_atomic: bool,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Attributes: u32 {
        const INLINE_HINT = 1;
        const ALWAYS_INLINE = 1 << 1;
        const NEVER_INLINE = 1 << 2;
        const NEVER_RETURNS = 1 << 3;
        const RETURNS_TWICE = 1 << 4;
        const COLD = 1 << 5;
        /// Writes no memory.
        const PURE = 1 << 6;
        /// Neither reads nor writes memory.
        const CONST = 1 << 7;
        /// Returns memory that nothing else points at.
        const ALLOCATES = 1 << 8;
        /// Part of the language's library or of a system header, so it holds no directive.
        const LIBRARY = 1 << 9;
        /// Device code may call it through its host address.
        const INDIRECT = 1 << 10;
        /// OpenACC's `routine gang`.
        const GANG_ROUTINE = 1 << 11;
        /// OpenACC's `routine worker` or `routine vector`.
        const THREAD_ROUTINE = 1 << 12;
        /// The code of a closure. Its last parameter leads to the frame, and callers do not pass it.
        const CLOSED = 1 << 13;
        /// Sets rounding modes or tests exceptions, in a way that its callers cannot notice.
        const OWNS_ENVIRONMENT = 1 << 14;
        /// Set by `regions` on a GPU: it, or a function that it calls, may start a parallel region.
        const MAY_FORK = 1 << 15;
        /// A region that no directive asks for may call it. So on a device it borrows the host's
        /// globals that it reads: each launch that reaches it maps them.
        const CONCURRENT = 1 << 20;
        /// It may change which storage an allocatable or a pointer in an argument has.
        const MOVES_STORAGE = 1 << 21;
        /// It calls through a pointer that the host may have set, with no word from a directive.
        const CALLS_POINTERS = 1 << 22;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub shape: Shape,
    /// The construct's thread bound, where that is a constant.
    pub most_threads: Option<u32>,
    /// The threads that each of its teams has on a GPU, where the compiler has fixed that.
    pub team_size: Option<u32>,
    /// An array of its own, with what the host has counted of its loop.
    pub counts: Option<VarId>,
    /// The parameter in which the runtime passes a word of its own, whose meaning depends on the shape.
    pub word: VarId,
    /// The parameter that holds the construct's `thread_limit`.
    pub thread_limit: Option<VarId>,
    /// No directive asks for it, so the device link may leave it out.
    pub is_implied: bool,
    /// See [`Flag::LendsStorage`](directives::Flag).
    pub lends_storage: bool,
}

impl Module {
    /// How many functions are [`Attributes::CLOSED`].
    pub fn closed_codes(&self) -> usize {
        self.functions.iter().filter(|(_, it)| it.attributes.contains(Attributes::CLOSED)).count()
    }

    pub fn new(name: impl Into<String>, language: SourceLanguage) -> Module {
        Module { name: name.into(), language, ..Module::default() }
    }

    pub fn new_directive(&mut self) -> DirectiveId {
        self.directives += 1;
        DirectiveId(self.directives)
    }

    /// The standard in whose words to speak of a construct, whichever one's rules lower it.
    pub fn written_standard(&self, construct: &crate::Construct) -> directives::Standard {
        match self.origin(construct) {
            Origin::OpenMp | Origin::Nowait => directives::Standard::OpenMp,
            _ => directives::Standard::OpenAcc,
        }
    }

    pub fn origin(&self, construct: &crate::Construct) -> Origin {
        use directives::{Leaf, Standard};
        let noted = self.origins.get(&construct.directive).copied();
        noted.unwrap_or(match (construct.standard, construct.leaf) {
            (Standard::OpenMp, _) => Origin::OpenMp,
            (Standard::OpenAcc, Leaf::Compute) => Origin::Parallel,
            (Standard::OpenAcc, _) => Origin::Declare,
        })
    }

    pub fn new_label(&mut self) -> LabelId {
        self.labels += 1;
        LabelId(self.labels)
    }
}

impl Variable {
    pub fn local(name: impl Into<String>, ty: Type, span: Span) -> Variable {
        let name = name.into();
        Variable {
            name,
            ty,
            align: None,
            is_constant: false,
            is_restrict: false,
            is_exclusive: false,
            outside: Outside::empty(),
            is_optional: false,
            lower_bounds: Vec::new(),
            global: None,
            span,
        }
    }

    /// Whether it has one value for all its life, on every device.
    pub fn never_changes(&self) -> bool {
        self.is_constant && !self.outside.contains(Outside::REFERRED)
    }

    /// Whether it is a descriptor whose data is part of its value, as a pointer's is not.
    pub fn describes_own_data(&self) -> bool {
        matches!(&self.ty, Type::Descriptor(it) if it.owns_data || self.is_restrict)
    }
}

impl Module {
    /// Whether this is, or is an array of, a record with an allocatable member at any depth.
    pub fn has_owning_members(&self, ty: &Type) -> bool {
        let element = if let Type::Descriptor(it) = ty { &it.element } else { ty.innermost() };
        let Type::Record(record) = *element else { return false };
        self[record].fields.iter().any(|field| match &field.ty {
            Type::Descriptor(descriptor) => descriptor.owns_data,
            other => self.has_owning_members(other),
        })
    }
}

impl Piece {
    /// The offset of the byte after it.
    pub fn end(&self) -> u64 {
        match &self.value {
            PieceValue::Bytes(bytes) => self.offset + bytes.len() as u64,
            PieceValue::Address(..) => self.offset + 8,
        }
    }
}

impl Symbol {
    pub fn new(name: impl Into<String>, linkage: Linkage) -> Symbol {
        Symbol { name: name.into(), linkage, ..Symbol::default() }
    }
}

impl Function {
    pub fn declaration(symbol: Symbol, signature: Arc<Signature>, span: Span) -> Function {
        Function {
            symbol,
            signature,
            parameters: Vec::new(),
            body: None,
            summary: None,
            attributes: Attributes::empty(),
            residence: Residence::Unstated,
            align: None,
            constructor: None,
            destructor: None,
            kernel: None,
            span,
        }
    }
}

macro_rules! index_by_handle {
    ($($arena:ident: $item:ty),*) => {$(
        impl Index<Idx<$item>> for Module {
            type Output = $item;

            fn index(&self, id: Idx<$item>) -> &$item {
                &self.$arena[id]
            }
        }

        impl IndexMut<Idx<$item>> for Module {
            fn index_mut(&mut self, id: Idx<$item>) -> &mut $item {
                &mut self.$arena[id]
            }
        }
    )*};
}

index_by_handle!(records: Record, variables: Variable, functions: Function, mappers: Mapper, reducers: Reducer);
