//! The exports through which JavaScript observes and controls a job.

use super::{allocator, call};
use crate::parallel::control;
use crate::parallel::progress::{self, Phase};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "{ report(phase: number, fraction: number): void }")]
    pub type ProgressObserver;

    #[wasm_bindgen(method)]
    fn report(this: &ProgressObserver, phase: u32, fraction: f64);

    #[wasm_bindgen(typescript_type = "{ step(): boolean }")]
    pub type IdleCallback;

    #[wasm_bindgen(method)]
    fn step(this: &IdleCallback) -> bool;
}

/// Calls `callback.step()` while other threads compute, until it returns false or is replaced.
#[wasm_bindgen(js_name = setIdleCallback)]
pub fn set_idle_callback(callback: Option<IdleCallback>) {
    control::set_idle_callback(
        callback.map(|callback| Box::new(move || callback.step()) as Box<dyn Fn() -> bool>),
    );
}

/// Starts a job: resets the progress, sends it to `observer`, and clears any recorded allocation failure.
#[wasm_bindgen(js_name = setProgressObserver)]
pub fn set_progress_observer(observer: Option<ProgressObserver>) {
    allocator::clear_failed_allocation();
    progress::set_callback(observer.map(|observer| {
        Box::new(move |phase: Phase, fraction| observer.report(phase as u32, fraction)) as Box<dyn Fn(_, _)>
    }));
}

/// Returns the address of the `ControlFlags`, each of which is set by storing a 32-bit 1.
#[wasm_bindgen(js_name = getControlFlagsAddress)]
pub fn get_control_flags_address() -> usize {
    &raw const control::FLAGS as usize
}

/// Zeroes the coordinating thread's unused stack and the last call's record, if user code can read them.
#[wasm_bindgen(js_name = zeroStack)]
pub fn zero_stack() {
    if control::should_zero_memory() {
        control::zero_stack::<{ 1 << 16 }>();
        call::zero_record();
    }
}
