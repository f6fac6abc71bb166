//! The objects that a caller knows by number. A number is never used twice.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::fault::{INVALID_HANDLE, Result, violation};
use crate::gpu::Gpu;

/// With the GPU that it belongs to.
type Object = (usize, Arc<dyn Any + Send + Sync>);

#[derive(Default)]
pub struct Handles(Mutex<(usize, HashMap<usize, Object>)>);

impl Handles {
    pub fn create<T: Any + Send + Sync>(&self, gpu: &Gpu, object: Arc<T>) -> usize {
        let (count, objects) = &mut *self.0.lock();
        *count += 1;
        let handle = 0x1000 + *count * 0x10;
        objects.insert(handle, (gpu.index, object));
        handle
    }

    pub fn get<T: Any + Send + Sync>(&self, gpu: &Gpu, handle: usize) -> Result<Arc<T>> {
        let found = self.0.lock().1.get(&handle).filter(|(owner, _)| *owner == gpu.index).cloned();
        found.and_then(|(_, object)| object.downcast().ok()).ok_or_else(|| {
            violation(INVALID_HANDLE, "a handle is dead, of another kind, or of another device")
        })
    }

    pub fn destroy<T: Any + Send + Sync>(&self, gpu: &Gpu, handle: usize) -> Result<Arc<T>> {
        self.get(gpu, handle).inspect(|_| _ = self.0.lock().1.remove(&handle))
    }
}
