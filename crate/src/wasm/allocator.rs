//! The global allocator, and the exports through which JavaScript allocates arrays.

use crate::parallel::control;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use wasm_bindgen::prelude::*;

/// The size in bytes of the last failed allocation. Rust traps on one, and JavaScript reads this for the
/// cause.
static FAILED_ALLOCATION_SIZE: AtomicU32 = AtomicU32::new(0);

/// The system allocator, which also records failures and zeroes freed memory on request.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: every request goes to the system allocator, and only a block that is being freed is written to.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `System.alloc` has the same preconditions as this method.
        let address = unsafe { System.alloc(layout) };
        if address.is_null() {
            FAILED_ALLOCATION_SIZE.store(layout.size() as u32, Relaxed);
        }
        address
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        if control::should_zero_memory() {
            // SAFETY: the block has this size, and its owner no longer accesses it.
            unsafe { address.write_bytes(0, layout.size()) };
            // The compiler could otherwise eliminate a store to memory that is then freed.
            std::hint::black_box(address);
        }
        // SAFETY: `address` came from `System` with this layout.
        unsafe { System.dealloc(address, layout) }
    }
}

/// A job can survive the failure of an optional allocation, which must not be blamed for a later trap.
pub fn clear_failed_allocation() {
    FAILED_ALLOCATION_SIZE.store(0, Relaxed);
}

#[wasm_bindgen(js_name = getFailedAllocationSizeAddress)]
pub fn get_failed_allocation_size_address() -> usize {
    FAILED_ALLOCATION_SIZE.as_ptr() as usize
}

/// A stricter alignment makes the allocator over-allocate, so that a freed block could not serve the same
/// size again.
fn get_array_layout(length: usize) -> Option<Layout> {
    Layout::from_size_align(length.max(1).checked_mul(size_of::<f64>())?, 8).ok()
}

/// Returns the address of `length` uninitialized `f64` values, or 0 if the allocation fails.
#[wasm_bindgen]
pub fn allocate(length: usize) -> usize {
    // SAFETY: the layout's size is not zero.
    get_array_layout(length).map_or(0, |layout| unsafe { System.alloc(layout) } as usize)
}

#[wasm_bindgen]
pub fn release(address: usize, length: usize) {
    if let Some(layout) = get_array_layout(length) {
        // SAFETY: JavaScript releases each allocation once, with the length that it requested.
        unsafe { ALLOCATOR.dealloc(address as *mut u8, layout) }
    }
}
