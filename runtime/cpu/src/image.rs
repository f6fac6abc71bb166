//! Loads an image's shared object from memory. Each load has variables of its own.

use std::ffi::c_void;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::{Path, PathBuf};

use abi::image::Image;
use device::plugin::{loader_error, object_holding};
use device::{Address, Error, Kernel, Program, Result};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use rustc_hash::FxHashMap;

pub struct SharedObject {
    library: Library,
    path: PathBuf,
    /// Open for as long as the library, since the loader and debuggers know it by this descriptor.
    _file: File,
    team_bytes: FxHashMap<String, u32>,
    most_threads: u32,
    resident_threads: u32,
}

impl SharedObject {
    pub fn load(image: &Image<'_>, most_threads: u32, resident_threads: u32) -> Result<Self> {
        let (file, path) = memory_file(image.code)
            .map_err(|error| Error::Failed(format!("cannot store the device image: {error}")))?;
        // SAFETY: the image is part of the program that is running.
        let library = unsafe { Library::open(Some(&path), RTLD_NOW | RTLD_LOCAL) }
            .map_err(|error| loader_error("the device image", &error))?;
        let team_bytes =
            image.kernels.iter().map(|kernel| (kernel.name.into(), kernel.team_bytes)).collect();
        Ok(SharedObject { library, path, _file: file, team_bytes, most_threads, resident_threads })
    }

    /// The loader also searches the object's dependencies, where libm has a `y0` and a `gamma`.
    fn own_symbol(&self, name: &str) -> Option<usize> {
        // SAFETY: only the symbol's address is taken.
        let address = unsafe { self.library.get::<*mut c_void>(name) }.ok()?.into_raw() as usize;
        (object_holding(address)? == self.path).then_some(address)
    }
}

impl Program for SharedObject {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        let missing = || Error::Failed(format!("the device image has no kernel `{name}`"));
        Ok(Kernel {
            handle: self.own_symbol(name).ok_or_else(missing)?,
            team_bytes: self.team_bytes.get(name).copied().unwrap_or(0),
            most_threads: self.most_threads,
            resident_threads: self.resident_threads,
        })
    }

    fn variable(&self, name: &str) -> Result<Option<Address>> {
        Ok(self.own_symbol(name).map(|address| address as Address))
    }
}

/// A file that holds the code, under a name that the loader does not know yet.
fn memory_file(code: &[u8]) -> io::Result<(File, PathBuf)> {
    // SAFETY: the name is a C string, and the new descriptor has no other owner.
    let mut file = unsafe {
        match libc::memfd_create(c"ferry-image".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => return Err(io::Error::last_os_error()),
            descriptor => File::from_raw_fd(descriptor),
        }
    };
    file.write_all(code)?;
    // To a debugger, /proc/self would be the debugger.
    let descriptors = Path::new("/proc").join(fs::read_link("/proc/self")?).join("fd");
    // An object that could not be unloaded keeps its name after its descriptor is closed.
    let mut taken = Vec::new();
    loop {
        let path = descriptors.join(file.as_raw_fd().to_string());
        if !is_loaded(&path) {
            return Ok((file, path));
        }
        let next = file.try_clone()?;
        taken.push(std::mem::replace(&mut file, next));
    }
}

fn is_loaded(path: &Path) -> bool {
    // SAFETY: with `RTLD_NOLOAD`, no code runs.
    unsafe { Library::open(Some(path), RTLD_NOW | libc::RTLD_NOLOAD) }.is_ok()
}
