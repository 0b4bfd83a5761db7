//! The calling thread's control of the running job: cancellation, zeroing of freed memory, and the idle
//! callback.

use crate::error::{Error, Result};
use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Flags that the calling thread writes directly in shared memory, because a message cannot interrupt
/// WebAssembly.
#[repr(C)]
pub struct ControlFlags {
    cancelled: AtomicU32,
    zeroes_memory: AtomicU32,
}

pub static FLAGS: ControlFlags =
    ControlFlags { cancelled: AtomicU32::new(0), zeroes_memory: AtomicU32::new(0) };

pub fn check_cancelled() -> Result<()> {
    if FLAGS.cancelled.load(Relaxed) == 0 { Ok(()) } else { Err(Error::Cancelled) }
}

/// Returns whether user code has a view of this memory, so that freed memory must be zeroed.
pub fn should_zero_memory() -> bool {
    FLAGS.zeroes_memory.load(Relaxed) != 0
}

/// Zeroes the `BYTES` below the current frame, where returned calls leave their local arrays.
#[inline(never)]
pub fn zero_stack<const BYTES: usize>() {
    std::hint::black_box(&mut [0_u8; BYTES]);
}

thread_local! {
    static IDLE_CALLBACK: RefCell<Option<Box<dyn Fn() -> bool>>> = const { RefCell::new(None) };
}

/// Sets a callback that this thread runs repeatedly while other threads execute a parallel loop. `callback`
/// does a small amount of work, and returns whether any remains.
pub fn set_idle_callback(callback: Option<Box<dyn Fn() -> bool>>) {
    IDLE_CALLBACK.set(callback);
}

pub(super) fn run_idle_callback() -> bool {
    IDLE_CALLBACK.with_borrow_mut(|idle_callback| {
        idle_callback.take_if(|callback| check_cancelled().is_err() || !callback());
        idle_callback.is_some()
    })
}
