//! The calling convention of the numerical exports.
//!
//! JavaScript writes the argument record to one static buffer and calls the export, which overwrites the
//! record with its result. A call therefore allocates nothing, and crosses the boundary once.

use crate::error::Result;
use wasm_bindgen::prelude::*;

type RecordBuffer = [u64; 32];

/// Only the coordinating thread calls exports, so no other thread accesses this.
static mut RECORD: RecordBuffer = [0; _];

#[wasm_bindgen(js_name = getRecordAddress)]
pub fn get_record_address() -> usize {
    &raw const RECORD as usize
}

const fn fits_buffer<T>() -> bool {
    size_of::<T>() <= size_of::<RecordBuffer>() && align_of::<T>() <= align_of::<RecordBuffer>()
}

/// Calls `function` on the record. Returns 0, or 1 plus the discriminant of its error.
pub fn invoke<Arguments, Output>(function: fn(Arguments) -> Result<Output>) -> u32 {
    const { assert!(fits_buffer::<Arguments>() && fits_buffer::<Output>()) };
    // SAFETY: the record fits the buffer, and the generated caller has written a valid value to each field.
    let arguments = unsafe { (&raw const RECORD).cast::<Arguments>().read() };
    match function(arguments) {
        Ok(output) => {
            // SAFETY: the output fits the buffer, to which there is no reference.
            unsafe { (&raw mut RECORD).cast::<Output>().write(output) };
            0
        }
        Err(error) => 1 + error as u32,
    }
}

pub fn zero_record() {
    // SAFETY: there is no reference to the buffer, and no other thread accesses it.
    unsafe { RECORD = [0; _] };
}
