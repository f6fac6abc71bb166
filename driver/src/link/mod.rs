//! The link. Only the linker knows which members of an archive a program needs, so a first link
//! lists them. If any holds device code, a second adds the images that are made from it.

mod conventions;
mod gather;
mod gfortran;
mod images;
mod namesakes;
mod ptxas;
mod warning;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::device_code::Record;
use crate::options::{Input, Options};
use crate::output::{self, Pending};
use crate::system;
use crate::toolchain::Toolchain;
use gather::{Findings, Section};

struct Link<'a> {
    options: &'a Options,
    toolchain: &'a Toolchain,
    inputs: &'a [Input],
    /// For profilers and checkers, and from `-cudalib`.
    libraries: Vec<OsString>,
    output: Pending,
}

/// `inputs` holds no source. `scratch` is a folder for temporary files.
pub fn link(
    options: &Options,
    toolchain: &Toolchain,
    inputs: &[Input],
    scratch: &Path,
) -> Result<()> {
    let destination = options.output.as_deref().unwrap_or(Path::new("a.out"));
    let output = Pending::new(destination)?;
    let mut link = Link { options, toolchain, inputs, libraries: Vec::new(), output };

    // A partial link keeps the sections, for the link that follows it.
    let is_partial = link.has_flag("-r") || link.has_flag("-Wl,-r");
    if !is_partial {
        link.libraries = options.instruments.link_arguments(scratch)?;
        link.libraries.extend(options.cuda_libraries.link_arguments(link.named_folders())?);
    }
    let mut found = Findings::default();
    let mut needs_runtime = (options.has_directives() || options.names_runtime) && !is_partial;
    let mut is_all_known = true;
    for input in beyond_c_library(inputs).into_iter().filter(|_| !is_partial) {
        is_all_known &= match input {
            Input::Linked(path) => gather::from_object(path, &mut found)?,
            _ => false,
        };
    }
    needs_runtime |= !found.sections.is_empty();

    let mut messages = None;
    if !is_all_known && !is_partial {
        let traced = messages.insert(link.run(needs_runtime, &["-Wl,-t,-t".into()])?);
        (found, traced.stdout) = gather::from_trace(&traced.stdout, link.output.path())?;
    }
    found.conventions.check()?;
    let records = decode(&found.sections)?;
    let mut extra = Vec::new();
    if images::need_registration(&records) {
        let registration = scratch.join("offload-images.o");
        output::write(&registration, &images::registration(options, &records, destination)?)?;
        extra.push(registration.into());
    }
    let messages = match messages {
        Some(messages) if extra.is_empty() => messages,
        _ => link.run(needs_runtime || !extra.is_empty(), &extra)?,
    };
    system::pass_on_messages(&messages);
    output::print(&messages.stdout)?;
    if !is_partial {
        namesakes::check(options, link.output.path())?;
    }
    // `-Wl,--version` and its kin succeed without making anything.
    let is_unwritten = link.output.path().metadata().map_or(true, |file| file.len() == 0);
    if is_unwritten { Ok(()) } else { link.output.finish() }
}

/// The inputs but `-lm` and the C library's other parts, which hold nothing that a first link must find.
fn beyond_c_library(mut inputs: &[Input]) -> Vec<&Input> {
    let mut others = Vec::new();
    loop {
        inputs = match inputs {
            [Input::LinkerFlag(flag), Input::LinkerFlag(name), rest @ ..]
                if flag == "-l" && ["m", "dl", "pthread", "rt"].iter().any(|it| name == it) =>
            {
                rest
            }
            [other, rest @ ..] => {
                others.push(other);
                rest
            }
            [] => return others,
        };
    }
}

fn decode(sections: &[Section]) -> Result<Vec<Record<'_>>> {
    let mut records = Vec::new();
    for Section { origin, bytes } in sections {
        records
            .extend(Record::decode_all(bytes).with_context(|| format!("cannot link `{origin}`"))?);
    }
    Ok(records)
}

impl Link<'_> {
    fn has_flag(&self, flag: &str) -> bool {
        self.inputs.contains(&Input::LinkerFlag(flag.into()))
    }

    /// Those of `-L`.
    fn named_folders(&self) -> Vec<PathBuf> {
        let folder = |pair: &[Input]| match pair {
            [Input::LinkerFlag(flag), Input::LinkerFlag(folder)] if flag == "-L" => {
                Some(folder.into())
            }
            _ => None,
        };
        self.inputs.windows(2).filter_map(folder).collect()
    }

    fn run(&self, needs_runtime: bool, extra: &[OsString]) -> Result<std::process::Output> {
        let mut arguments = vec!["-o".into(), self.output.path().into()];
        arguments.extend(self.options.is_verbose.then(|| "-v".into()));
        arguments.extend(self.inputs.iter().map(|input| match input {
            Input::LinkerFlag(flag) => flag.clone(),
            _ => input.path().unwrap_or(Path::new("")).into(),
        }));
        arguments.extend_from_slice(extra);
        arguments.extend_from_slice(&self.libraries);
        if self.options.backend.is_position_dependent
            && !self.has_flag("-shared")
            && !self.has_flag("-pie")
        {
            arguments.push("-no-pie".into());
        }
        let has_libraries =
            !["-nostdlib", "-nodefaultlibs", "-r"].iter().any(|flag| self.has_flag(flag));
        if has_libraries && self.options.clang.links_library {
            let is_static = self.has_flag("-static-libstdc++");
            arguments.push(if is_static { "-l:libstdc++.a" } else { "-lstdc++" }.into());
            arguments.extend(
                (!self.has_flag("-static-libgcc") && !self.has_flag("-static"))
                    .then(|| "-shared-libgcc".into()),
            );
        }
        if has_libraries || needs_runtime {
            arguments.push("-Wl,--push-state,--as-needed".into());
            if needs_runtime {
                ensure!(
                    !self.has_flag("-static") && !self.has_flag("-static-pie"),
                    "a program with directives cannot be static, since its runtime loads devices"
                );
                let folder = self.toolchain.libraries().into_os_string();
                arguments.extend(["-L".into(), folder.clone()]);
                arguments.extend(["-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder]);
                // Ferry's runtime comes first, since both define routines about devices.
                arguments.extend(["-Wl,-Bdynamic", "-lferry", "-lomp"].map(OsString::from));
            }
            if has_libraries {
                // A build links Fortran's objects with no flag that says so. C's take nothing from the archive.
                arguments.push(self.toolchain.libraries().join("libflang_rt.runtime.a").into());
                arguments.extend(["-lm", "-latomic"].map(OsString::from));
            }
            arguments.push("-Wl,--pop-state".into());
        }
        gfortran::link(self.options, arguments)
    }
}
