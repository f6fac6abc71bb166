//! The machine's own instructions, into which both vendors' code is read. A register holds 64 bits
//! for each lane of a warp, and belongs to one call of a function.

use smallvec::SmallVec;

use crate::lanes::Formula;

pub type Register = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Constant(u64),
}

pub struct Function {
    pub name: String,
    pub parameters: Vec<Register>,
    pub instructions: Vec<Instruction>,
    pub registers: u32,
    /// What each call takes of the stack, apart from arrays of run-time size.
    pub frame_bytes: u64,
    pub has_dynamic_frame: bool,
}

pub struct Instruction {
    pub op: Op,
    pub results: SmallVec<[Register; 2]>,
    pub operands: SmallVec<[Operand; 3]>,
    pub guard: Option<Guard>,
    /// The place in the source, as the program's reader numbers it.
    pub line: u32,
    /// One instruction of the source may become several, of which the first is counted.
    pub is_counted: bool,
}

/// Only the lanes whose register has this truth value take part.
#[derive(Clone, Copy)]
pub struct Guard {
    pub register: Register,
    pub wanted: bool,
}

/// Each variant names its operands.
pub enum Op {
    Compute(Formula),
    Read(Special),
    /// Address. There is a result for each element.
    Load(Access),
    /// Address, elements.
    Store(Access),
    /// Address, and two values for the change. The result is what the memory held.
    Update(Access, Change),
    /// Destination, source, bytes. The two may overlap.
    Copy {
        to: Space,
        from: Space,
    },
    /// Destination, byte, bytes.
    Fill(Space),
    Fence {
        scope: Scope,
        releases: bool,
        acquires: bool,
    },
    /// Bytes. The result is their address on the stack.
    Reserve {
        alignment: u64,
    },
    /// An earlier value of `Special::StackTop`.
    SetStackTop,
    /// Lanes that part here meet again at `join`, or else when the function returns.
    Jump {
        target: usize,
        join: Option<usize>,
    },
    /// The function's address, arguments.
    Call,
    /// The values for the call's results.
    Return,
    Exit,
    Trap,
    /// Something that no right program reaches, or that the machine does not know.
    Refuse(String),
    Sleep,
    /// Number, threads or 0 for all, vote. The results count the true votes and all the votes.
    Barrier(Barrier),
    /// The lanes that must take part, a value, and for a shuffle the lane to read.
    Exchange(Exchange),
}

/// From the old value and two operands to the new value.
pub type Change = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

#[derive(Clone, Copy)]
pub struct Barrier {
    /// All of a warp's threads must come to the same instruction.
    pub is_aligned: bool,
    pub orders_memory: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exchange {
    /// Passes no value, but orders the lanes' memory accesses.
    Synchronize,
    Shuffle,
    Ballot,
}

#[derive(Clone, Copy)]
pub enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Lane,
    Warp,
    ActiveLanes,
    Nanoseconds,
    DynamicSharedBytes,
    StackTop,
    /// The generic address of the thread's own local address 0.
    LocalWindow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Local,
    /// A kernel's parameters.
    Parameter,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Block,
    Device,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    Plain,
    Volatile,
    Atomic(Scope),
}

#[derive(Clone, Copy)]
pub struct Access {
    pub space: Space,
    pub offset: u64,
    /// Of one element: at most 8.
    pub bytes: u64,
    pub alignment: u64,
    pub strength: Strength,
    /// A load by `ld.global.nc`.
    pub is_constant: bool,
}

impl Access {
    /// A plain access at the operand's own address, which must be a multiple of its size.
    pub fn aligned(space: Space, bytes: u64) -> Access {
        Access {
            space,
            offset: 0,
            bytes,
            alignment: bytes,
            strength: Strength::Plain,
            is_constant: false,
        }
    }
}

impl Op {
    /// Whether the lanes go on to the next instruction at once, and together.
    pub fn is_straight(&self) -> bool {
        !self.ends_path()
            && !matches!(self, Op::Jump { .. } | Op::Call | Op::Barrier(_) | Op::Exchange(_))
    }

    pub fn ends_path(&self) -> bool {
        matches!(self, Op::Return | Op::Exit | Op::Trap | Op::Refuse(_))
    }

    /// Whether a thread can learn here what another has done.
    pub fn communicates(&self) -> bool {
        match self {
            Op::Load(access) | Op::Store(access) => access.strength != Strength::Plain,
            _ => matches!(self, Op::Update(..)),
        }
    }
}

/// Generic addresses in these ranges name the other spaces. No host address lies among them.
pub mod window {
    use super::Space;

    pub const BYTES: u64 = 1 << 32;
    pub const SHARED: u64 = 0x0f00_0000_0000;
    pub const LOCAL: u64 = SHARED + BYTES;
    pub const PARAMETER: u64 = LOCAL + BYTES;
    /// On hardware all threads' stacks have one address. Here each has its own part of the window,
    /// so that a thread which follows a pointer to another's stack is caught.
    pub const THREAD_BYTES: u64 = 1 << 20;

    /// The space that a generic address names, and its address there.
    #[inline(always)]
    pub fn space_of(address: u64) -> (Space, u64) {
        let offset = address % BYTES;
        match address - offset {
            SHARED => (Space::Shared, offset),
            LOCAL => (Space::Local, offset),
            PARAMETER => (Space::Parameter, offset),
            _ => (Space::Global, address),
        }
    }
}
