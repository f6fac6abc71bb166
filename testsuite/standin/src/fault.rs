//! The ways in which a call fails. The vendors give these codes the same numbers.

use std::ffi::CStr;

pub const INVALID_VALUE: u32 = 1;
pub const OUT_OF_MEMORY: u32 = 2;
pub const NOT_INITIALIZED: u32 = 3;
pub const NO_DEVICE: u32 = 100;
pub const INVALID_DEVICE: u32 = 101;
pub const INVALID_IMAGE: u32 = 200;
pub const INVALID_CONTEXT: u32 = 201;
pub const NO_BINARY: u32 = 209;
pub const INVALID_PTX: u32 = 218;
pub const INVALID_HANDLE: u32 = 400;
pub const NOT_FOUND: u32 = 500;
pub const ILLEGAL_ADDRESS: u32 = 700;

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

/// A code's name in CUDA and in HIP, and its description.
pub fn describe(code: u32) -> Option<[&'static CStr; 3]> {
    Some(match code {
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
