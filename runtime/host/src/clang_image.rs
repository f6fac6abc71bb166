//! Images that Clang built for its x86-64 device. Each is a shared object whose kernels are plain
//! functions, which start their own teams on libomp.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use crate::error::{Error, Result};

const CONTAINER_MAGIC: [u8; 4] = [0x10, 0xff, 0x10, 0xad];
/// In the container's header: where its entry is. In that entry: the image's offset and size.
const ENTRY_FIELD: usize = 16;
const IMAGE_FIELDS: usize = 24;
const ELF_MACHINE_FIELD: usize = 18;

/// Finds the shared object, which may be wrapped in LLVM's container for offloaded code.
pub fn shared_object(mut bytes: &[u8]) -> Option<&[u8]> {
    if bytes.starts_with(&CONTAINER_MAGIC) {
        let word = |at: usize| Some(usize::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        let fields = word(ENTRY_FIELD)?.checked_add(IMAGE_FIELDS)?;
        bytes = bytes.get(word(fields)?..)?.get(..word(fields + 8)?)?;
    }
    let machine = u16::from_le_bytes(*bytes.get(ELF_MACHINE_FIELD..)?.first_chunk()?);
    (bytes.starts_with(b"\x7fELF") && machine == libc::EM_X86_64).then_some(bytes)
}

pub struct ClangImage {
    library: Library,
    /// The loader knows an object by its path, so the descriptor's number must not be used again.
    _file: File,
}

impl ClangImage {
    pub fn load(bytes: &[u8]) -> Result<ClangImage> {
        let failed =
            |reason: String| Error::new(format!("cannot load Clang's device image: {reason}"));
        let file = memory_file(bytes).map_err(|error| failed(error.to_string()))?;
        let path = format!("/proc/self/fd/{}", file.as_raw_fd());
        // SAFETY: the object's initialisers are part of the program.
        let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
        let library = library.map_err(|error| {
            failed(std::error::Error::source(&error).unwrap_or(&error).to_string())
        })?;
        Ok(ClangImage { library, _file: file })
    }

    pub fn symbol(&self, name: &str) -> Option<u64> {
        // SAFETY: the symbol is only taken as an address.
        unsafe { self.library.get::<*mut u8>(name) }.ok().map(|symbol| symbol.into_raw() as u64)
    }
}

fn memory_file(bytes: &[u8]) -> std::io::Result<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"clang-image".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(std::io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and ours alone.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(bytes)?;
    Ok(file)
}

/// Calls a function with any number of 64-bit integer arguments, by the System V convention.
///
/// # Safety
/// The function takes no more than these arguments, and is safe to call with them.
pub unsafe fn call(function: u64, arguments: &[u64]) {
    let (in_registers, on_stack) = arguments.split_at(arguments.len().min(6));
    let register = |index: usize| in_registers.get(index).copied().unwrap_or(0);
    // SAFETY: the stack is aligned for the call and then put back from r12, which a callee keeps.
    unsafe {
        std::arch::asm!(
            "mov r12, rsp",
            "test r10, 1",
            "jz 3f",
            "push 0",
            "jmp 3f",
            "2:",
            "push qword ptr [r11 + 8 * r10]",
            "3:",
            "sub r10, 1",
            "jae 2b",
            "call rax",
            "mov rsp, r12",
            in("rax") function,
            in("r10") on_stack.len(),
            in("r11") on_stack.as_ptr(),
            in("rdi") register(0),
            in("rsi") register(1),
            in("rdx") register(2),
            in("rcx") register(3),
            in("r8") register(4),
            in("r9") register(5),
            out("r12") _,
            clobber_abi("C"),
        );
    }
}
