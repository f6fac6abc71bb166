//! One library's image, loaded on one device.

use std::sync::{Arc, OnceLock};

use abi::image::Image;
use device::support::{Setup, Support};
use device::{Address, Device};
use rustc_hash::FxHashMap;

use crate::clang_image::ClangImage;
use crate::error::{Error, Result};
use crate::library::Code;

pub enum Program {
    Ferry {
        /// First, so that it is dropped before the program.
        support: Support,
        program: Box<dyn device::Program>,
        kernels: FxHashMap<String, abi::image::Kernel<'static>>,
        /// The `link` pointers that each kernel reaches.
        pointers: FxHashMap<String, Vec<String>>,
    },
    Clang(ClangImage),
}

impl Program {
    pub fn load(device: &Arc<dyn Device>, code: &Code, setup: &Setup<'_>) -> Result<Program> {
        let bytes = match code {
            Code::Clang(bytes) => return ClangImage::load(bytes).map(Program::Clang),
            Code::Ferry { bytes, .. } => bytes,
        };
        let image = Image::decode(bytes).expect("decoded when it was registered");
        let program = device.load(&image).map_err(|error| {
            let name = &device.properties().name;
            Error::new(format!("cannot load the `{}` image on {name}: {error}", image.target))
        })?;
        let support = Support::install(device.clone(), &*program, setup)?;
        let kernels = image.kernels.iter();
        let kernels =
            kernels.map(|kernel| (kernel.name.into(), abi::image::Kernel { name: "", ..*kernel }));
        let mut pointers = FxHashMap::<String, Vec<String>>::default();
        for &[kernel, pointer] in &image.loans {
            pointers.entry(kernel.into()).or_default().push(pointer.into());
        }
        Ok(Program::Ferry { support, program, kernels: kernels.collect(), pointers })
    }

    pub fn variable(&self, name: &str) -> Result<Option<Address>> {
        match self {
            Program::Ferry { program, .. } => Ok(program.variable(name)?),
            Program::Clang(image) => Ok(image.symbol(name)),
        }
    }

    /// One link gathers the entries of Clang's and Ferry's objects, so an image may lack some.
    pub fn kernel(
        self: &Arc<Self>,
        name: &Arc<str>,
        all_loans: &FxHashMap<&str, u64>,
    ) -> Option<Kernel> {
        let mut loans = Vec::new();
        let code = match &**self {
            Program::Ferry { kernels, pointers, .. } => {
                let own = pointers.get(&**name).into_iter().flatten();
                loans.extend(own.filter_map(|pointer| all_loans.get(&**pointer)));
                KernelCode::Ferry { traits: *kernels.get(&**name)?, handle: OnceLock::new() }
            }
            Program::Clang(image) => KernelCode::Clang { function: image.symbol(name)? },
        };
        Some(Kernel { name: name.clone(), program: self.clone(), loans, code })
    }
}

pub struct Kernel {
    pub name: Arc<str>,
    pub program: Arc<Program>,
    /// The mappers of the globals that each launch must lend it.
    pub loans: Vec<u64>,
    code: KernelCode,
}

enum KernelCode {
    /// A driver may compile a kernel when it is asked for, so that waits for the first launch.
    Ferry {
        traits: abi::image::Kernel<'static>,
        handle: OnceLock<device::Result<device::Kernel>>,
    },
    Clang {
        function: u64,
    },
}

pub enum Callable<'a> {
    Ferry {
        traits: &'a abi::image::Kernel<'static>,
        handle: &'a device::Kernel,
        support: &'a Support,
    },
    Clang {
        function: u64,
    },
}

impl Kernel {
    pub fn callable(&self) -> Result<Callable<'_>> {
        match (&self.code, &*self.program) {
            (KernelCode::Ferry { traits, handle }, Program::Ferry { program, support, .. }) => {
                let handle = handle.get_or_init(|| program.kernel(&self.name));
                Ok(Callable::Ferry {
                    traits,
                    handle: handle.as_ref().map_err(Clone::clone)?,
                    support,
                })
            }
            (&KernelCode::Clang { function }, _) => Ok(Callable::Clang { function }),
            (KernelCode::Ferry { .. }, Program::Clang(_)) => {
                unreachable!("made by `Program::kernel`")
            }
        }
    }
}
