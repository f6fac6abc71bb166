//! A module as it lies on one GPU: its functions, its kernels and its variables.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Function, Op, Operand};
use crate::memory::{Allocation, Memory, Residence};

/// Functions lie this far apart, so that a damaged pointer seldom names one.
const FUNCTION_STEP: u64 = 256;
/// Shared variables lie this far apart, which keeps their banks and catches an overrun.
const SHARED_GAP: u64 = 1024;
/// The shared address of the memory whose size a launch chooses.
pub(crate) const DYNAMIC_SHARED: u64 = 0x7000_0000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vendor {
    /// Warps of 32, whose lanes each make progress.
    Nvidia,
    /// Wavefronts of 64, in lockstep.
    Amd,
}

/// Gives the place and text of a function's line, for a message.
pub(crate) type Quoter = Box<dyn Fn(&str, u32) -> String + Send + Sync>;

pub struct Program {
    pub kernels: FxHashMap<String, Kernel>,
    /// Those that the host may look up.
    pub variables: FxHashMap<String, Arc<Allocation>>,
    /// All of its memory, for the driver to free.
    pub allocations: Vec<Arc<Allocation>>,
    pub(crate) gpu: usize,
    pub(crate) vendor: Vendor,
    /// `None` is one that the module only declares.
    pub(crate) functions: Vec<Option<Function>>,
    pub(crate) shared: Vec<Range<u64>>,
    pub(crate) quote: Quoter,
    first_function: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub name: String,
    /// Where each lies in the buffer of a launch.
    pub parameters: Vec<Range<usize>>,
    pub most_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
    /// The stack of the deepest chain of direct calls, with no function counted twice.
    pub frame_bytes: u64,
    /// Whether it can recurse, call through a pointer or make an array of run-time size.
    pub has_dynamic_stack: bool,
    /// Whether its blocks have a way to wait for each other.
    pub(crate) communicates: bool,
    pub(crate) function: usize,
}

impl Program {
    pub(crate) fn new(
        memory: &Memory,
        gpu: usize,
        vendor: Vendor,
        count: usize,
        quote: Quoter,
    ) -> Program {
        Program {
            kernels: FxHashMap::default(),
            variables: FxHashMap::default(),
            allocations: Vec::new(),
            gpu,
            vendor,
            functions: std::iter::repeat_with(|| None).take(count).collect(),
            shared: Vec::new(),
            quote,
            first_function: memory.reserve(count as u64 * FUNCTION_STEP),
        }
    }

    pub(crate) fn warp_size(&self) -> usize {
        if self.vendor == Vendor::Amd { 64 } else { 32 }
    }

    pub(crate) fn address_of(&self, function: usize) -> u64 {
        self.first_function + function as u64 * FUNCTION_STEP
    }

    pub(crate) fn function_at(&self, address: u64) -> Option<&Function> {
        let offset = address.checked_sub(self.first_function)?;
        let function = self.functions.get((offset / FUNCTION_STEP) as usize)?.as_ref();
        function.filter(|_| offset.is_multiple_of(FUNCTION_STEP))
    }

    /// A variable starts as zeros.
    pub(crate) fn add_global(
        &mut self,
        memory: &Memory,
        bytes: u64,
    ) -> Result<Arc<Allocation>, String> {
        let allocation = memory.allocate(Residence::Gpu(self.gpu), bytes);
        let allocation = allocation.ok_or(format!("there is no room for {bytes} bytes"))?;
        allocation.write(allocation.start, &vec![0; bytes as usize]);
        self.allocations.push(Arc::clone(&allocation));
        Ok(allocation)
    }

    /// Gives the variable's shared address.
    pub(crate) fn add_shared(&mut self, bytes: u64) -> u64 {
        let start = self.shared.last().map_or(0, |last| last.end).next_multiple_of(SHARED_GAP);
        self.shared.push(start + SHARED_GAP..start + SHARED_GAP + bytes);
        start + SHARED_GAP
    }

    /// Fills in what follows from the calls of each kernel, once all functions are there.
    pub(crate) fn add_kernels(&mut self, kernels: Vec<Kernel>) {
        let communicates =
            |function: &Function| function.instructions.iter().any(|it| it.op.communicates());
        let any_communicates = self.functions.iter().flatten().any(communicates);
        for mut kernel in kernels {
            let mut walk = CallWalk {
                program: self,
                depths: <_>::default(),
                open: <_>::default(),
                is_dynamic: false,
                is_indirect: false,
            };
            kernel.frame_bytes = walk.depth(self.address_of(kernel.function));
            kernel.has_dynamic_stack = walk.is_dynamic || walk.is_indirect;
            let mut reached = walk.depths.keys().filter_map(|&address| self.function_at(address));
            kernel.communicates = reached.any(communicates) || walk.is_indirect && any_communicates;
            self.kernels.insert(kernel.name.clone(), kernel);
        }
    }
}

/// Follows the direct calls from one kernel. Functions are known by their addresses.
struct CallWalk<'a> {
    program: &'a Program,
    depths: FxHashMap<u64, u64>,
    open: FxHashSet<u64>,
    is_dynamic: bool,
    is_indirect: bool,
}

impl CallWalk<'_> {
    fn depth(&mut self, address: u64) -> u64 {
        let Some(function) = self.program.function_at(address) else { return 0 };
        if let Some(&depth) = self.depths.get(&address) {
            return depth;
        }
        if !self.open.insert(address) {
            self.is_dynamic = true;
            return 0;
        }
        self.is_dynamic |= function.has_dynamic_frame;
        let mut deepest = 0;
        for call in function.instructions.iter().filter(|it| matches!(it.op, Op::Call)) {
            match call.operands[0] {
                Operand::Constant(callee) => deepest = deepest.max(self.depth(callee)),
                Operand::Register(_) => self.is_indirect = true,
            }
        }
        self.open.remove(&address);
        let depth = function.frame_bytes.next_multiple_of(16) + deepest;
        self.depths.insert(address, depth);
        depth
    }
}
