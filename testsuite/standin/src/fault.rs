//! The ways in which a call fails. The vendors give the codes that both have the same numbers.

use std::ffi::CStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use simulator::Kind;

pub const INVALID_VALUE: u32 = 1;
pub const OUT_OF_MEMORY: u32 = 2;
pub const NOT_INITIALIZED: u32 = 3;
pub const DEINITIALIZED: u32 = 4;
pub const NO_DEVICE: u32 = 100;
pub const INVALID_DEVICE: u32 = 101;
pub const INVALID_IMAGE: u32 = 200;
pub const INVALID_CONTEXT: u32 = 201;
pub const NO_BINARY: u32 = 209;
pub const INVALID_PTX: u32 = 218;
pub const PTX_TOO_NEW: u32 = 222;
pub const FILE_NOT_FOUND: u32 = 301;
pub const INVALID_HANDLE: u32 = 400;
pub const NOT_FOUND: u32 = 500;
pub const NOT_READY: u32 = 600;
const ILLEGAL_ADDRESS: u32 = 700;
pub const OUT_OF_RESOURCES: u32 = 701;
const TIMEOUT: u32 = 702;
const STACK_ERROR: u32 = 714;
const ILLEGAL_INSTRUCTION: u32 = 715;
const MISALIGNED: u32 = 716;
const WRONG_SPACE: u32 = 717;
const LAUNCH_FAILED: u32 = 719;

pub struct Fault {
    pub code: u32,
    /// The rule that the caller broke, unless a correct caller can meet this failure.
    pub violation: Option<String>,
}

pub type Result<T = ()> = std::result::Result<T, Fault>;

pub fn refusal(code: u32) -> Fault {
    Fault { code, violation: None }
}

pub fn violation(code: u32, rule: impl Into<String>) -> Fault {
    Fault { code, violation: Some(rule.into()) }
}

pub fn require(is_kept: bool, rule: &str) -> Result {
    if is_kept { Ok(()) } else { Err(violation(INVALID_VALUE, rule)) }
}

/// Fails the call that `STANDIN_FAIL` names, as `NAME:N:CODE`.
pub fn inject(event: &str) -> Result {
    static PLAN: LazyLock<Option<(String, AtomicU64, u32)>> = LazyLock::new(|| {
        let text: String = crate::setting("FAIL")?;
        let mut fields = text.split(':');
        Some((
            fields.next()?.into(),
            AtomicU64::new(fields.next()?.parse().ok()?),
            fields.next()?.parse().ok()?,
        ))
    });
    match &*PLAN {
        Some((name, left, code)) if name == event && left.fetch_sub(1, Relaxed) == 1 => {
            Err(refusal(*code))
        }
        _ => Ok(()),
    }
}

/// What NVIDIA's driver says of a kernel's fault. A real deadlock ends only under a watchdog.
pub fn code_of(kind: Kind) -> u32 {
    match kind {
        Kind::Address => ILLEGAL_ADDRESS,
        Kind::Misaligned => MISALIGNED,
        Kind::StateSpace => WRONG_SPACE,
        Kind::StackOverflow => STACK_ERROR,
        Kind::Instruction | Kind::Divergence => ILLEGAL_INSTRUCTION,
        Kind::Deadlock => TIMEOUT,
        Kind::Trap => LAUNCH_FAILED,
    }
}

/// A code's name in CUDA and in HIP, and its description.
pub fn describe(code: u32) -> Option<[&'static CStr; 3]> {
    let only_cuda = |name, reason| [name, c"hipErrorUnknown", reason];
    Some(match code {
        0 => [c"CUDA_SUCCESS", c"hipSuccess", c"no error"],
        OUT_OF_MEMORY => [c"CUDA_ERROR_OUT_OF_MEMORY", c"hipErrorOutOfMemory", c"out of memory"],
        NOT_INITIALIZED => [
            c"CUDA_ERROR_NOT_INITIALIZED",
            c"hipErrorNotInitialized",
            c"the driver has not started",
        ],
        DEINITIALIZED => only_cuda(c"CUDA_ERROR_DEINITIALIZED", c"the driver has shut down"),
        NO_DEVICE => [c"CUDA_ERROR_NO_DEVICE", c"hipErrorNoDevice", c"there is no GPU"],
        INVALID_DEVICE => [c"CUDA_ERROR_INVALID_DEVICE", c"hipErrorInvalidDevice", c"no such GPU"],
        INVALID_CONTEXT => only_cuda(c"CUDA_ERROR_INVALID_CONTEXT", c"no context"),
        PTX_TOO_NEW => only_cuda(c"CUDA_ERROR_UNSUPPORTED_PTX_VERSION", c"PTX of a later version"),
        FILE_NOT_FOUND => only_cuda(c"CUDA_ERROR_FILE_NOT_FOUND", c"no such file"),
        INVALID_HANDLE => [c"CUDA_ERROR_INVALID_HANDLE", c"hipErrorInvalidHandle", c"bad handle"],
        NOT_READY => [c"CUDA_ERROR_NOT_READY", c"hipErrorNotReady", c"not yet done"],
        OUT_OF_RESOURCES => [
            c"CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
            c"hipErrorLaunchOutOfResources",
            c"the block is too large",
        ],
        TIMEOUT => only_cuda(c"CUDA_ERROR_LAUNCH_TIMEOUT", c"a kernel would never end"),
        STACK_ERROR => {
            only_cuda(c"CUDA_ERROR_HARDWARE_STACK_ERROR", c"a kernel overflowed its stack")
        }
        ILLEGAL_INSTRUCTION => {
            only_cuda(c"CUDA_ERROR_ILLEGAL_INSTRUCTION", c"a kernel ran an illegal instruction")
        }
        MISALIGNED => {
            only_cuda(c"CUDA_ERROR_MISALIGNED_ADDRESS", c"a kernel used a misaligned address")
        }
        WRONG_SPACE => {
            only_cuda(c"CUDA_ERROR_INVALID_ADDRESS_SPACE", c"a kernel used the wrong address space")
        }
        LAUNCH_FAILED => only_cuda(c"CUDA_ERROR_LAUNCH_FAILED", c"a kernel failed"),
        INVALID_VALUE => [c"CUDA_ERROR_INVALID_VALUE", c"hipErrorInvalidValue", c"bad argument"],
        INVALID_IMAGE => [c"CUDA_ERROR_INVALID_IMAGE", c"hipErrorInvalidImage", c"bad image"],
        NO_BINARY => {
            [c"CUDA_ERROR_NO_BINARY_FOR_GPU", c"hipErrorNoBinaryForGpu", c"code for another GPU"]
        }
        INVALID_PTX => [c"CUDA_ERROR_INVALID_PTX", c"hipErrorInvalidKernelFile", c"bad PTX"],
        NOT_FOUND => [c"CUDA_ERROR_NOT_FOUND", c"hipErrorNotFound", c"no such symbol"],
        ILLEGAL_ADDRESS => [
            c"CUDA_ERROR_ILLEGAL_ADDRESS",
            c"hipErrorIllegalAddress",
            c"a kernel used a bad address",
        ],
        _ => return None,
    })
}
