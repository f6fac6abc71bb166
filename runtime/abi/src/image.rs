//! A device image: the linked code for one target, with what the runtime must know to launch it.
//!
//! Every kernel takes 64-bit parameters by value. The first is the runtime's own (see [`Shape`]),
//! and the construct's `TARGET_PARAM` entries follow in order.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

const MAGIC: &[u8; 8] = b"FERRYIMG";
pub const VERSION: u32 = 2;

/// The most threads that the runtime gives a team by itself. Kernels are compiled, and their
/// occupancy is measured, for so many.
pub const USUAL_THREADS: u32 = 256;

/// The same for a team with sequential parts, whose inner loops tend to be short.
pub const USUAL_TEAM_THREADS: u32 = 128;

/// The most threads that any device gives a team.
pub const MOST_THREADS: u32 = 1024;

/// The target of a second image for `cpu`, which a processor with AVX2 prefers.
pub const WIDE_CPU: &str = "cpu-avx2";

/// PTX allows a kernel 4,352 bytes of parameters. One that has more takes the first, and then the
/// address of the others in device memory.
pub const MOST_PTX_PARAMETERS: usize = 544;

/// How PTX spells a variable or a function that is not a kernel. A program may use any name, and PTX
/// reserves some, such as `WARP_SZ`, and has few characters. An image may also have the plain name.
pub fn ptx_name(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    if name.starts_with("__ferry_") && name.bytes().all(is_plain) {
        return name.into();
    }
    let spell =
        |byte| if is_plain(byte) { char::from(byte).into() } else { format!("${byte:02x}") };
    core::iter::once(String::from("v$")).chain(name.bytes().map(spell)).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image<'a> {
    /// As `--offload-arch` spells it: `cpu`, `emu32`, `sm_90`, `gfx942`.
    pub target: &'a str,
    #[serde(borrow)]
    pub kernels: Vec<Kernel<'a>>,
    /// PTX that ends in a NUL, an AMDGCN code object, or a shared object for `cpu` and the emulator.
    /// A cubin may follow the PTX.
    pub code: &'a [u8],
    /// Each kernel's name, with each `link` pointer that it reaches. Version 1 ends before this.
    pub loans: Vec<[&'a str; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel<'a> {
    pub name: &'a str,
    pub shape: Shape,
    /// Counts the runtime's own parameter.
    pub parameters: u32,
    /// The team memory that a launch on `cpu` or the emulator must provide.
    pub team_bytes: u32,
    /// Whether the kernel can reach `printf`, `assert`, a trap that has a message, or anything else
    /// that the host must hear of before the next launch.
    pub prints: bool,
    /// Whether the kernel can reach the device's heap.
    pub allocates: bool,
    /// Whether the kernel can reach recursion or a call through a pointer, so that a GPU's driver
    /// cannot work out how much stack it needs.
    pub unbounded_stack: bool,
    /// The threads that each team must have, except on `cpu`. Version 1 ends before this.
    pub team_size: Option<u32>,
}

impl<'a> Kernel<'a> {
    fn from_version_1(fields: (&'a str, Shape, u32, u32, bool, bool, bool)) -> Kernel<'a> {
        let (name, shape, parameters, team_bytes, prints, allocates, unbounded_stack) = fields;
        let team_size = None;
        Kernel {
            name,
            shape,
            parameters,
            team_bytes,
            prints,
            allocates,
            unbounded_stack,
            team_size,
        }
    }
}

/// How a kernel uses the threads of its launch, cheapest first.
///
/// For all but `Flat`, the first parameter points at a zeroed 32-bit word of device memory that no
/// other running kernel uses. Teams count themselves there as they finish a reduction, and the
/// last one zeroes it again.
///
/// A launch on `cpu` starts one thread for each team, whatever the shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    /// One iteration for each thread. The runtime starts enough teams for the trip count, in
    /// several launches if need be; the first parameter is the launch's first iteration. A launch
    /// has 2³¹ threads at most, and none lies past the multiple of 2³² that follows the last iteration.
    Flat,
    /// The threads share a loop, whatever their number.
    GridStride,
    /// As `GridStride`, and the kernel needs no least number of threads. If the construct fixes the
    /// number of teams, the kernel cannot tell how many there are.
    Elastic,
    /// No parallel region: one thread for each team.
    Serial,
    /// All threads start together, and the first alone runs the sequential parts.
    Team,
    /// A main thread wakes workers. On a GPU the launch has a whole number of warps of workers,
    /// at least as many as the thread bound where the device allows, and one more thread.
    ForkJoin,
}

/// Ends the name of a second version of a kernel, in an object's bitcode. The link puts it in the
/// first's place if the functions that it calls allow. Stored objects hold this.
pub const HOPEFUL_SUFFIX: &str = "_hopeful";

/// The kernel that constructs an image's variables, if any need that. It has one thread, and only the
/// runtime's own parameter.
pub const INITIALIZER_KERNEL: &str = "__ferry_initialize_variables";

impl Shape {
    /// How an object's bitcode marks a kernel. Stored objects hold these names.
    const NAMES: [(Shape, &str); 6] = [
        (Shape::Flat, "Flat"),
        (Shape::GridStride, "GridStride"),
        (Shape::Elastic, "Elastic"),
        (Shape::Serial, "Serial"),
        (Shape::Team, "Team"),
        (Shape::ForkJoin, "ForkJoin"),
    ];

    pub fn name(self) -> &'static str {
        Shape::NAMES[self as usize].1
    }

    pub fn named(name: &str) -> Option<Shape> {
        Shape::NAMES.into_iter().find_map(|(shape, its_name)| (its_name == name).then_some(shape))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// Another compiler built the image.
    Foreign,
    /// A later Ferry built it, with this version of the format.
    Newer(u32),
    Damaged,
}

impl<'a> Image<'a> {
    /// The PTX's machine code, for this image's own GPU.
    pub fn cubin(&self) -> Option<&'a [u8]> {
        let ptx = self.target.starts_with("sm_").then_some(self.code)?;
        let ptx = core::ffi::CStr::from_bytes_until_nul(ptx).ok()?;
        Some(&self.code[ptx.count_bytes() + 1..]).filter(|rest| !rest.is_empty())
    }

    pub fn encode(&self) -> Vec<u8> {
        let header = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        postcard::to_extend(self, header).expect("a vector takes any image")
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Image<'a>, DecodeError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(DecodeError::Foreign)?;
        let (version, body) = rest.split_first_chunk().ok_or(DecodeError::Damaged)?;
        match u32::from_le_bytes(*version) {
            VERSION => postcard::from_bytes(body).map_err(|_| DecodeError::Damaged),
            1 => postcard::from_bytes(body)
                .map(|(target, kernels, code): (_, Vec<_>, _)| {
                    let kernels = kernels.into_iter().map(Kernel::from_version_1).collect();
                    Image { target, kernels, code, loans: Vec::new() }
                })
                .map_err(|_| DecodeError::Damaged),
            version => Err(DecodeError::Newer(version)),
        }
    }
}
