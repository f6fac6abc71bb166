//! The local memory of a warp's threads.

use crate::GARBAGE;
use crate::code::window;
use crate::fault::{Kind, Outcome, stop};

/// No variable has the address 0, which LLVM takes for null.
const BOTTOM: u64 = 64;

#[derive(Default, Hash)]
struct Stack {
    top: u64,
    /// It keeps what earlier threads left.
    bytes: Vec<u8>,
}

#[derive(Default, Hash)]
pub struct Stacks(Vec<Stack>);

impl Stacks {
    pub fn reset(&mut self, width: usize) {
        self.0.resize_with(width, Stack::default);
        self.0.iter_mut().for_each(|stack| stack.top = BOTTOM);
    }

    pub fn top(&self, lane: usize) -> u64 {
        self.0[lane].top
    }

    pub fn set_top(&mut self, lane: usize, top: u64) -> Outcome {
        if !(BOTTOM..=self.top(lane)).contains(&top) {
            return stop(
                Kind::Address,
                lane,
                format!("restored its stack to {top:#x}, which it never had"),
            );
        }
        self.0[lane].top = top;
        Ok(())
    }

    pub fn reserve(&mut self, lane: usize, bytes: u64, alignment: u64, limit: u64) -> Outcome<u64> {
        let limit = limit.min(window::THREAD_BYTES - BOTTOM);
        let stack = &mut self.0[lane];
        let start = stack.top.next_multiple_of(alignment);
        let needed = (start - BOTTOM).saturating_add(bytes);
        if needed > limit {
            let reason = format!("overflowed its stack: it needs {needed} bytes, and has {limit}");
            return stop(Kind::StackOverflow, lane, reason);
        }
        stack.top = start + bytes;
        if stack.bytes.len() < stack.top as usize {
            stack.bytes.resize(stack.top as usize, GARBAGE as u8);
        }
        Ok(start)
    }

    /// Where these bytes lie, if the thread has them.
    #[inline(always)]
    pub fn locate(&mut self, lane: usize, address: u64, bytes: u64) -> Option<*mut u8> {
        let stack = &mut self.0[lane];
        let is_inside = address >= BOTTOM && address.saturating_add(bytes) <= stack.top;
        is_inside.then(|| stack.bytes.as_mut_ptr().wrapping_add(address as usize))
    }
}
