//! rayon's pool, on workers that JavaScript spawns.

use rayon::{ThreadBuilder, ThreadPoolBuilder};
use std::sync::{Condvar, Mutex};
use wasm_bindgen::prelude::*;

static PENDING_THREADS: Mutex<Vec<ThreadBuilder>> = Mutex::new(Vec::new());
static THREAD_QUEUED: Condvar = Condvar::new();

/// Makes this thread the coordinator, and returns once `threads − 1` others have called [`serve`].
#[wasm_bindgen(js_name = startPool)]
pub fn start_pool(threads: usize) {
    let queue = |thread| {
        PENDING_THREADS.lock().expect("a panic aborts").push(thread);
        THREAD_QUEUED.notify_one();
        Ok(())
    };
    let built = ThreadPoolBuilder::new()
        .num_threads(threads)
        .use_current_thread()
        .spawn_handler(queue)
        .build_global();
    built.expect("the pool starts once");
}

/// Runs this thread as a pool worker. It never returns.
#[wasm_bindgen]
pub fn serve() {
    let pending = PENDING_THREADS.lock().expect("a panic aborts");
    let thread =
        THREAD_QUEUED.wait_while(pending, |pending| pending.is_empty()).expect("a panic aborts").pop();
    thread.expect("the wait ended on a queued thread").run();
}
