//! Tests of the device link, on small programs in LLVM's text form.

mod gpus;
mod refusals;
mod running;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;

use super::{Unit, link_with, runtime};
use crate::{Level, Options, Output, Result, Target, Tools};

const SM_90: Target = Target::Nvidia("sm_90");
const GFX_942: Target = Target::Amd("gfx942");

/// For a function that is a kernel.
const KERNEL: &str = r#""ferry-kernel"="GridStride""#;

fn options(level: Level) -> Options {
    Options { level, tools: Tools::default(), ..Options::default() }
}

fn link_on(
    runtime: &[u8],
    files: &[&str],
    target: Target,
    options: &Options,
    output: Output,
) -> Result<Vec<u8>> {
    let context = Context::create();
    let assemble = |text: &&str| {
        let text = text.replace("KERNEL", KERNEL);
        let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "test");
        let module = context
            .create_module_from_ir(buffer)
            .unwrap_or_else(|error| panic!("{}", error.to_string()));
        crate::bitcode(&module)
    };
    let bitcodes: Vec<Vec<u8>> = files.iter().map(assemble).collect();
    let units: Vec<Unit<'_>> =
        bitcodes.iter().map(|bitcode| Unit { name: "test.c", bitcode }).collect();
    link_with(runtime, &units, target, options, output).map(|linked| linked.bytes)
}

fn link(files: &[&str], target: Target, level: Level, output: Output) -> Result<Vec<u8>> {
    link_on(runtime::BITCODE, files, target, &options(level), output)
}

fn succeed(result: Result<Vec<u8>>) -> Vec<u8> {
    result.unwrap_or_else(|error| panic!("{error}"))
}

fn assembly(file: &str, target: Target) -> String {
    String::from_utf8(succeed(link(&[file], target, Level::O2, Output::Assembly))).unwrap()
}
