//! Variables that many iterations update, with operations whose order does not matter.

/// In an update, `$` stands for the variable and `@` for a random 64-bit value.
pub struct Operation {
    pub operator: &'static str,
    element: &'static str,
    /// 0 for a scalar.
    length: u32,
    initial: &'static str,
    update: &'static str,
    pub has_atomic_form: bool,
}

const fn scalar(
    operator: &'static str,
    element: &'static str,
    initial: &'static str,
    update: &'static str,
) -> Operation {
    Operation { operator, element, length: 0, initial, update, has_atomic_form: false }
}

const fn atomic(operation: Operation) -> Operation {
    Operation { has_atomic_form: true, ..operation }
}

pub const OPERATIONS: &[Operation] = &[
    atomic(scalar("+", "u64", "5", "$ += @;")),
    atomic(scalar("+", "unsigned short", "7", "$ += (unsigned short)@;")),
    // Sums of small whole numbers are exact.
    atomic(scalar("+", "double", "2", "$ += (double)(@ % 1000);")),
    atomic(scalar("+", "float", "1", "$ += (float)(@ % 8);")),
    atomic(scalar("*", "unsigned", "3", "$ *= (unsigned)@ | 1;")),
    atomic(scalar("^", "unsigned char", "9", "$ ^= (unsigned char)@;")),
    atomic(scalar("|", "u64", "1", "$ |= 1ul << @ % 64;")),
    atomic(scalar("&", "u64", "-2", "$ &= ~(1ul << @ % 64);")),
    scalar("max", "int", "-1000", "if ((int)@ > $) $ = (int)@;"),
    scalar("min", "double", "1e15", "if ((double)(@ >> 20) < $) $ = (double)(@ >> 20);"),
    scalar("&&", "int", "1", "$ = $ && @ % 64;"),
    scalar("||", "int", "0", "$ = $ || !(@ % 64);"),
    Operation { length: 3, ..atomic(scalar("+", "u64", "{1}", "$[@ % 3] += @;")) },
    Operation { length: 40, ..atomic(scalar("^", "unsigned", "{1}", "$[@ % 40] ^= (unsigned)@;")) },
];

/// What keeps a variable's updates apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// Only the running thread can reach it. Other threads get at it through a reduction.
    Owned,
    /// Only the running team can, by a worksharing reduction or in `single`.
    Team,
    Atomic,
    Critical,
}

#[derive(Clone)]
pub struct Accumulator {
    pub name: String,
    pub operation: &'static Operation,
    pub guard: Guard,
}

impl Accumulator {
    pub fn declaration(&self) -> String {
        let Operation { element, length, initial, .. } = self.operation;
        let bounds = if *length > 0 { format!("[{length}]") } else { String::new() };
        format!("{element} {}{bounds} = {initial};", self.name)
    }

    pub fn update(&self, value: &str) -> String {
        self.operation.update.replace('$', &self.name).replace('@', value)
    }

    /// A statement that adds all of the variable to `place`.
    pub fn digest(&self, place: &str) -> String {
        let name = &self.name;
        match self.operation.length {
            0 => format!("{place} += (long){name};"),
            length => format!("for (int e = 0; e < {length}; e++) {place} += hash({name}[e], e);"),
        }
    }

    pub fn reduction(&self, as_section: bool) -> String {
        let Operation { operator, length, .. } = self.operation;
        let section = if as_section && *length > 0 { format!("[0:{length}]") } else { "".into() };
        format!("reduction({operator}: {}{section})", self.name)
    }
}
