//! Small kernels, written for the purpose, on the machine alone.

mod amdgcn;
mod counts;
mod faults;
mod instructions;
mod ordering;

use std::collections::HashMap;
use std::sync::Arc;

use simulator::{Counts, Fault, Launch, Machine, Memory, Program, Residence};

/// The kernel's only argument points at this many words of 64 bits. The first 64 start as zero.
const WORDS: usize = 256;

/// How to launch the kernel `k`.
#[derive(Clone, Copy)]
struct Trial {
    blocks: u32,
    threads: u32,
    resident_blocks: u64,
    seed: u64,
}

const ONE_WARP: Trial = Trial { blocks: 1, threads: 32, resident_blocks: 8, seed: 0 };

#[derive(Debug)]
struct Finished {
    words: Vec<u64>,
    counts: Counts,
}

type Outcome = Result<Finished, Box<Fault>>;

/// The line of the module on which a body starts.
const FIRST_LINE: usize = 12;

impl Trial {
    /// The body finds the words at `%all`, the thread's index in `%t`, and its own word at `%own`.
    fn ptx(self, body: &str) -> Outcome {
        self.ptx_with("", body)
    }

    /// `declarations` is one line.
    fn ptx_with(self, declarations: &str, body: &str) -> Outcome {
        let text = format!(
            ".version 7.8
             .target sm_90
             .address_size 64
             {declarations}
             .visible .entry k(.param .u64 words) {{
             .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<8>, %t, %b; .reg .b64 %d<8>, %all, %own;
             .shared .align 8 .b8 tile[4096]; .local .align 8 .b8 scratch[16];
             ld.param.u64 %all, [words];
             mov.u32 %t, %tid.x;
             mov.u32 %b, %ctaid.x;
             mad.wide.u32 %own, %t, 8, %all;
             {body}
             ret;
             }}"
        );
        let memory = Memory::default();
        let module = simulator::ptx::Module::parse(&text).unwrap();
        self.run(&memory, module.load(&memory, 0, &HashMap::new()).unwrap())
    }

    fn run(self, memory: &Memory, program: Program) -> Outcome {
        let buffer = memory.allocate(Residence::Gpu(0), 8 * WORDS as u64).unwrap();
        buffer.write(buffer.start, &[0; 8 * 64]);
        let launch = Launch {
            kernel: program.kernels["k"].clone(),
            program: Arc::new(program),
            grid: [self.blocks, 1, 1],
            block: [self.threads, 1, 1],
            shared_bytes: 0,
            parameters: buffer.start.to_le_bytes().into(),
            stack_bytes: 1024,
            resident_blocks: self.resident_blocks,
        };
        let counts = Machine::new(self.seed).run(memory, &launch)?;
        let mut words = [[0; 8]; WORDS];
        buffer.read(buffer.start, words.as_flattened_mut());
        Ok(Finished { words: words.map(u64::from_le_bytes).into(), counts })
    }

    fn with_seeds(self) -> impl Iterator<Item = Trial> {
        (0..20).map(move |seed| Trial { seed, ..self })
    }
}
