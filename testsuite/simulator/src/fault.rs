//! Why a kernel was stopped.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Address,
    Misaligned,
    StateSpace,
    StackOverflow,
    /// The machine does not know it, or a program may not reach it.
    Instruction,
    /// A barrier or a shuffle that its threads disagree on.
    Divergence,
    Deadlock,
    /// The kernel's own choice.
    Trap,
}

/// A fault whose place is not yet filled in.
pub(crate) struct Problem {
    pub kind: Kind,
    pub lane: usize,
    /// What the thread did, to follow its name.
    pub reason: String,
}

/// Boxed, to keep the results of the machine's inner loops small.
pub(crate) type Outcome<T = ()> = Result<T, Box<Problem>>;

#[cold]
pub(crate) fn stop<T>(kind: Kind, lane: usize, reason: impl Into<String>) -> Outcome<T> {
    Err(Box::new(Problem { kind, lane, reason: reason.into() }))
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: Kind,
    pub kernel: String,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    pub reason: String,
    /// The line and its text.
    pub place: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |index: [u32; 3]| match index {
            [x, 0, 0] => x.to_string(),
            [x, y, z] => format!("({x}, {y}, {z})"),
        };
        let Fault { kernel, reason, place, .. } = self;
        let (thread, block) = (named(self.thread), named(self.block));
        write!(
            formatter,
            "kernel `{kernel}`: thread {thread} of block {block} {reason}\n  at {place}"
        )
    }
}
