//! Variables with static storage, and their initialisers.
//!
//! An initialiser is a packed structure of runs: bytes, addresses and zeros. Its size in the IR
//! follows the data that the program spells out, not the size of the object.

use hir::{Extent, Global, Linkage, Piece, PieceValue, Referent, Type, VarId};
use inkwell::module::Linkage as Llvm;
use inkwell::values::{GlobalValue, PointerValue};

use crate::generator::Generator;
use crate::ir::{Address, Ty, Value};

/// `backend` moves the globals of this section to a team's shared memory.
const TEAM_SECTION: &str = ".ferry.team";

/// Fewer zeros than this join the bytes around them, so that a string stays one array.
const SHORTEST_ZERO_RUN: u64 = 64;

enum Run {
    Bytes(Vec<u8>),
    Zeros(u64),
    Address(Referent, i64),
}

fn runs(pieces: &[Piece], size: u64) -> Vec<Run> {
    fn append(runs: &mut Vec<Run>, bytes: &[u8]) {
        match runs.last_mut() {
            Some(Run::Bytes(earlier)) => earlier.extend(bytes),
            _ => runs.push(Run::Bytes(bytes.to_vec())),
        }
    }
    fn pad(runs: &mut Vec<Run>, count: u64) {
        match count {
            0 => {}
            1..SHORTEST_ZERO_RUN => append(runs, &vec![0; count as usize]),
            _ => runs.push(Run::Zeros(count)),
        }
    }
    let (mut runs, mut end) = (Vec::new(), 0);
    for piece in pieces {
        pad(&mut runs, piece.offset - end);
        match &piece.value {
            PieceValue::Bytes(bytes) => append(&mut runs, bytes),
            PieceValue::Address(referent, addend) => runs.push(Run::Address(*referent, *addend)),
        }
        end = piece.end();
    }
    pad(&mut runs, size.saturating_sub(end));
    runs
}

impl<'a, 'ctx> Generator<'a, 'ctx> {
    fn global_of(&self, variable: VarId) -> &'a Global {
        self.hir[variable].global.as_ref().expect("verified hir refers only to globals as symbols")
    }

    /// The alignment that any object which this variable stands for has.
    pub fn variable_align(&self, variable: VarId) -> u32 {
        let variable = &self.hir[variable];
        variable.align.unwrap_or(1).max(self.hir.align_of(&variable.ty))
    }

    /// The alignment of storage that this module makes: the ABI gives large arrays 16 bytes.
    pub fn storage_align(&self, variable: VarId) -> u32 {
        let ty = &self.hir[variable].ty;
        let is_large =
            matches!(ty, Type::Array(..)) && self.hir.size_of(ty).is_none_or(|size| size >= 16);
        self.variable_align(variable).max(if is_large { 16 } else { 1 })
    }

    pub fn global_address(&mut self, variable: VarId) -> Address<'ctx> {
        let mut pointer = self.referent(Referent::Variable(variable));
        if self.global_of(variable).extent == Extent::Thread {
            let ty = Some(self.ir.pointer_type());
            let own = self.llvm_intrinsic("threadlocal.address", &[pointer.into()], ty);
            pointer = own.map_or(pointer, Value::into_pointer_value);
        }
        Address::new(pointer, self.variable_align(variable))
    }

    fn run_type(&self, run: &Run) -> Ty<'ctx> {
        match run {
            Run::Bytes(bytes) => self.ir.bytes_type(bytes.len() as u64),
            Run::Zeros(count) => self.ir.bytes_type(*count),
            Run::Address(..) => self.ir.pointer_type(),
        }
    }

    /// The runs of a global's initialiser; none if it has no data.
    fn runs_of(&self, variable: VarId) -> Vec<Run> {
        match self.global_of(variable) {
            Global {
                initializer: Some(pieces), extent: Extent::Program | Extent::Thread, ..
            } if !pieces.is_empty() => runs(pieces, self.fixed_size(&self.hir[variable].ty)),
            _ => Vec::new(),
        }
    }

    pub fn declare_global(&mut self, variable: VarId) -> GlobalValue<'ctx> {
        let Global { symbol, initializer, extent, .. } = self.global_of(variable);
        let is_defined = initializer.is_some() || *extent == Extent::Team;
        let types: Vec<_> = self.runs_of(variable).iter().map(|run| self.run_type(run)).collect();
        let ty = match types[..] {
            [] => self.memory_type(&self.hir[variable].ty),
            [only] => only,
            _ => self.ir.context.struct_type(&types, true).into(),
        };
        let global = self.module.add_global(ty, None, &self.llvm_name(symbol, is_defined));
        self.link(global, symbol, is_defined);
        // Objects in a named section often form an array, which extra alignment would tear.
        let is_padded = is_defined && symbol.section.is_none();
        let align =
            if is_padded { self.storage_align(variable) } else { self.variable_align(variable) };
        global.set_alignment(align);
        global.set_thread_local(*extent == Extent::Thread);
        match extent {
            Extent::Team => global.set_section(Some(TEAM_SECTION)),
            _ if symbol.section.is_some() => global.set_section(symbol.section.as_deref()),
            _ => {}
        }
        let is_constant = self.hir[variable].is_constant
            && *extent != Extent::Team
            && symbol.linkage != Linkage::Common;
        global.set_constant(is_constant);
        if is_defined && symbol.name.is_empty() {
            global.set_linkage(Llvm::Private);
            global.set_unnamed_addr(is_constant);
            global.set_alignment(self.variable_align(variable));
        }
        if is_defined {
            self.describe_global(global, variable);
            self.pending.push_back(Referent::Variable(variable));
        }
        global
    }

    pub fn define_global(&mut self, variable: VarId) {
        let global = self.symbols.declared[&Referent::Variable(variable)];
        let values: Vec<_> = self.runs_of(variable).iter().map(|run| self.run_value(run)).collect();
        let ty = self.memory_type(&self.hir[variable].ty);
        global.set_initializer(&match values[..] {
            [] if self.global_of(variable).extent == Extent::Team => self.ir.undefined(ty),
            [] => ty.const_zero(),
            [only] => only,
            _ => self.ir.context.const_struct(&values, true).into(),
        });
    }

    fn run_value(&mut self, run: &Run) -> Value<'ctx> {
        match *run {
            Run::Bytes(ref bytes) => self.ir.context.const_string(bytes, false).into(),
            Run::Zeros(_) => self.run_type(run).const_zero(),
            Run::Address(referent, addend) => {
                let addend = self.ir.i64(addend as u64).into_int_value();
                let base = self.referent(referent);
                // SAFETY: one index is valid for any sized element type.
                unsafe { base.const_gep(self.ir.context.i8_type(), &[addend]) }.into()
            }
        }
    }

    /// The address of a constant copy of `text`, which a NUL follows.
    pub fn text(&mut self, text: &str) -> PointerValue<'ctx> {
        *self.texts.entry(text.to_owned()).or_insert_with(|| {
            let bytes = self.ir.context.const_string(text.as_bytes(), true);
            let global = self.module.add_global(bytes.get_type(), None, "text");
            global.set_initializer(&bytes);
            global.set_linkage(Llvm::Private);
            global.set_constant(true);
            global.set_unnamed_addr(true);
            global.set_alignment(1);
            global.as_pointer_value()
        })
    }
}
