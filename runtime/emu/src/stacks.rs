//! The stacks of emulated threads. Each takes two of the 65,000 or so mappings that a process may
//! have, so they are kept for reuse, in a bounded number of sets of at most a team's worth.

use corosensei::stack::DefaultStack;
use device::{Error, Result};
use parking_lot::{Condvar, Mutex};

pub const MOST_SETS: usize = 16;
/// Twice what an NVIDIA GPU can give a thread.
pub const STACK_BYTES: usize = 1 << 20;

struct Shelf {
    sets: Vec<Vec<DefaultStack>>,
    lent: usize,
}

static SHELF: Mutex<Shelf> = Mutex::new(Shelf { sets: Vec::new(), lent: 0 });
static RETURNED: Condvar = Condvar::new();

/// The stacks that one core uses.
pub struct Set(Vec<DefaultStack>);

impl Set {
    pub fn borrow() -> Set {
        let mut shelf = SHELF.lock();
        RETURNED.wait_while(&mut shelf, |shelf| shelf.lent == MOST_SETS);
        shelf.lent += 1;
        Set(shelf.sets.pop().unwrap_or_default())
    }

    pub fn take(&mut self) -> Result<DefaultStack> {
        let stack = self.0.pop().map_or_else(|| DefaultStack::new(STACK_BYTES), Ok);
        stack.map_err(|error| Error::Failed(format!("cannot make a thread's stack: {error}")))
    }

    pub fn put_back(&mut self, stack: DefaultStack) {
        self.0.push(stack);
    }
}

impl Drop for Set {
    fn drop(&mut self) {
        let mut shelf = SHELF.lock();
        shelf.sets.push(std::mem::take(&mut self.0));
        shelf.lent -= 1;
        RETURNED.notify_one();
    }
}
