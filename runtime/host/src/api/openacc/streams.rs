//! The routines that share a queue's stream with the program's own CUDA or HIP code.

use std::ffi::c_int;
use std::sync::mpsc;

use device::{Kind, Queue};

use super::on_current;
use crate::error::{Error, Result};
use crate::route::Route;

/// Applies `work` to what is behind the route's queue, after all that it has been given.
fn lend<T: Send + 'static>(
    route: Route,
    work: impl FnOnce(&mut dyn Queue) -> T + Send + 'static,
) -> Result<T> {
    // This gives a thread that has no context the GPU's, which the program's next call may need.
    route.accelerator.device().native()?;
    let Some(index) = route.queue else {
        return Ok(work(&mut **route.accelerator.synchronous_queue()?));
    };
    let (sender, receiver) = mpsc::channel();
    route.run(move |lane| {
        let _ = sender.send(work(lane.queue()));
        Ok(())
    })?;
    route.accelerator.queues.lend(index);
    receiver.recv().map_err(|_| Error::new("the queue has failed"))
}

fn get(name: &str, kind: Kind, queue: c_int) -> u64 {
    let routine = |route: Route| {
        if route.accelerator.device().properties().kind != kind {
            return Ok(0);
        }
        lend(route, |queue| queue.stream().unwrap_or(0) as u64)
    };
    on_current(name, queue, || 0, routine)
}

unsafe fn set(name: &str, kind: Kind, queue: c_int, stream: u64) -> c_int {
    let routine = |route: Route| {
        if route.accelerator.device().properties().kind != kind {
            return Ok(0);
        }
        // SAFETY: the program keeps the stream for as long as it uses the queue.
        lend(route, move |queue| unsafe { queue.adopt(stream as usize) })??;
        Ok(1)
    };
    on_current(name, queue, || 0, routine)
}

macro_rules! routines {
    ($($get:ident, $set:ident: $kind:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $get(queue: c_int) -> u64 {
            get(stringify!($get), $kind, queue)
        }

        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $set(queue: c_int, stream: u64) -> c_int {
            // SAFETY: the contract is the same.
            unsafe { set(stringify!($set), $kind, queue, stream) }
        }
    )*};
}

routines! {
    acc_get_cuda_stream, acc_set_cuda_stream: Kind::Cuda;
    acc_get_hip_stream, acc_set_hip_stream: Kind::Hip;
}
