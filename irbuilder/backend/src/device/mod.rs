//! The device link: from the bitcode of users' files to one target's image.
//!
//! Until `gpu::retarget`, the code of every target is plain x86-64 IR with one address space, and
//! goes through the same steps. That is what lets the emulator stand for a GPU.

mod calls;
mod classes;
mod closures;
mod context;
mod extended;
mod fences;
mod fortran;
mod frames;
mod gpu;
mod graph;
mod hopes;
mod host_only;
mod host_thread;
mod implied;
mod initializers;
mod kernels;
mod lines;
mod link;
mod lockstep;
mod math;
mod missing;
mod overflow;
mod polls;
mod program;
mod ptx;
mod regions;
mod runtime;
mod search;
mod sharing;
mod stack_atomics;
mod tables;
mod team_memory;
#[cfg(test)]
mod tests;

use abi::image::{Image, WIDE_CPU};
use inkwell::context::Context;

use self::graph::Graph;
pub use self::implied::LeftOut;
use self::link::Link;
pub use self::link::Unit;
use self::missing::Suspects;
use crate::ir::{self, Messages, ModuleExt};
use crate::machine::Machine;
use crate::{Level, Options, Output, Processor, Result, Target, system, vector_math};

#[derive(Debug)]
pub struct Linked {
    pub bytes: Vec<u8>,
    pub left_out: Vec<LeftOut>,
    /// Its kernels may have the host carry out Fortran's input and output.
    pub has_fortran_io: bool,
}

/// Links what the kernels reach with the device runtime, and optimises it whole. Links for
/// several targets may run at the same time.
///
/// Only `Output::Binary` needs the whole program: the other forms may leave symbols undefined.
pub fn link_device(
    units: &[Unit<'_>],
    target: Target,
    options: &Options,
    output: Output,
) -> Result<Linked> {
    // Few processors lack AVX2, so the image for those is not worth the time of `-O2`.
    let is_spare = target == Target::Cpu && output == Output::Binary && has_wide_cpu(options);
    let level = if is_spare { Level::O1 } else { options.level };
    link_with(&runtime::bitcode()?, units, target, &Options { level, ..options.clone() }, output)
}

fn has_wide_cpu(options: &Options) -> bool {
    matches!(options.level, Level::O2 | Level::O3) && options.processor == Processor::default()
}

/// A second image for `cpu`, with vectors twice as wide, if the options ask for speed and leave the
/// processor open. It does not fuse multiplications with additions, so only the order of a
/// reduction can make its results differ from the first's.
pub fn link_wide_cpu(units: &[Unit<'_>], options: &Options) -> Result<Option<Vec<u8>>> {
    if !has_wide_cpu(options) {
        return Ok(None);
    }
    let processor = Processor { features: "+avx2".to_owned(), ..Processor::default() };
    let Linked { bytes, .. } =
        link_device(units, Target::Cpu, &Options { processor, ..options.clone() }, Output::Binary)?;
    let image = Image::decode(&bytes).expect("the link has just encoded it");
    Ok(Some(Image { target: WIDE_CPU, ..image }.encode()))
}

fn link_with(
    runtime: &[u8],
    units: &[Unit<'_>],
    target: Target,
    options: &Options,
    output: Output,
) -> Result<Linked> {
    let context = Context::create();
    let module = context.create_module("device");
    let neutral = Machine::device(Target::Cpu, options)?;
    neutral.adopt(&module);
    let messages = Messages::of(&module);
    let has_fortran = units.iter().any(|unit| fortran::is_source(unit.name));
    let link = Link {
        context: &context,
        module: &module,
        target,
        options,
        has_fortran,
        neutral,
        messages,
    };

    program::gather(&link, units, output == Output::Binary)?;
    if target != Target::Cpu {
        sharing::move_variables(&module);
    }
    host_only::prepare(&module);
    let mut suspects = Suspects::mark(&link);
    if target != Target::Cpu {
        frames::bound(&module);
    }
    regions::mark(&module);
    runtime::link(&link, runtime)?;
    math::define_wrappers(&link)?;
    calls::reconcile(&module);
    suspects.survey(&link, output == Output::Binary);
    runtime::inline(&link)?;
    host_only::remove(&link, &suspects)?;
    let left_out = implied::leave_out(&link, &suspects)?;
    tables::prune(&link, &suspects)?;
    let has_fortran_io = module.function(abi::rt::__ferry_end_statement.name).is_some();
    regions::call_directly(&module);
    closures::call_through_marks(&module);
    lockstep::prepare(&link);
    context::thread_through(&link);

    let mut kernels = kernels::describe(&module)?;
    let machine = Machine::device(target, options)?;
    if target.runs_on_host() {
        team_memory::lay_out(&module, &mut kernels)?;
    } else {
        gpu::retarget(&link, &machine, &mut kernels)?;
    }
    ir::verify(&module, "after the device link")?;
    if target == Target::Cpu {
        vector_math::offer(&module, &options.processor);
    }
    machine.optimize(&module)?;
    if !target.runs_on_host() && options.level != Level::O0 {
        // The pipeline leaves stores in a loop that has the vendor's mathematics inlined in it.
        machine.run(&module, "function(loop-mssa(licm))")?;
    }
    runtime::drop_unused_state(&module);
    machine.run(&module, "globaldce")?;

    let graph = Graph::of(&module);
    suspects.check(&link, &graph)?;
    kernels::note_needs(&graph, &mut kernels);
    if target.runs_on_host() {
        host_thread::finish(&link, &kernels)?;
    } else {
        gpu::finish(&link, &machine, &graph, &kernels)?;
    }
    ir::verify(&module, "before generating device code")?;
    if output != Output::Binary {
        return link.emit(&machine, output).map(|bytes| Linked { bytes, left_out, has_fortran_io });
    }
    let code = match target {
        Target::Nvidia(_) => [link.emit(&machine, Output::Assembly)?, vec![0]].concat(),
        _ => system::shared_object(&link.emit(&machine, output)?, target, &options.tools)?,
    };
    let loans = kernels.iter().flat_map(kernels::Kernel::loans).collect();
    let kernels = kernels.iter().map(kernels::Kernel::in_image).collect();
    let bytes = Image { target: target.name(), kernels, code: &code, loans }.encode();
    Ok(Linked { bytes, left_out, has_fortran_io })
}
