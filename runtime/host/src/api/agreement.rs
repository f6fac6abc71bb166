//! Stops the build unless this crate defines each function as the compiler will call it.

use abi::rt::{Passed, Scalar};

use super::constructs::*;
use super::copies::*;
use super::devices::*;
use super::fallback::*;
use super::interop::*;
use super::memory::*;
use super::openacc::data::*;
use super::openacc::devices::*;
use super::openacc::queues::*;
use super::openacc::streams::*;
use super::openacc::*;
use super::registration::*;
use super::sanitize::*;
use super::tasks::*;
use crate::construct::Name;

impl Passed for Name {
    const AS: Scalar = Scalar::Pointer;
}

abi::assert_host_defines_its_functions!();
abi::assert_host_defines_shared_functions!();
