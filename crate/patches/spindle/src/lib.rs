//! Short parallel loops on rayon's pool, for faer and for scree.
//!
//! Threads claim tasks from an atomic counter, so a loop never waits for a thread that has not joined it,
//! which can take milliseconds when there are fewer cores than threads. A thread that has run tasks spins
//! briefly before it sleeps, because waking it takes longer than many loops.

use rayon::iter::plumbing::{Producer, ProducerCallback};
use rayon::prelude::*;
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::*};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};

/// The number of polls, over all threads, before a thread sleeps: some tens of microseconds.
const MAX_SPIN_COUNT: usize = 4000;

thread_local! {
    /// Whether this thread is already in [`spin_for_tasks`] further up its stack.
    static IS_SPINNING: Cell<bool> = const { Cell::new(false) };
    static TASKS_RUN: Cell<usize> = const { Cell::new(0) };
}

struct ParallelLoop {
    task: *const (dyn Fn(usize) + Sync),
    count: usize,
    claimed: AtomicUsize,
    finished: AtomicUsize,
    owner: Thread,
}

// SAFETY: the task is `Sync`, and the other fields are safe to share.
unsafe impl Send for ParallelLoop {}
// SAFETY: the task is `Sync` and is only called through a shared reference; the other fields are `Sync`.
unsafe impl Sync for ParallelLoop {}

impl ParallelLoop {
    /// Runs tasks until none is left to claim, and returns whether there were any.
    fn run_tasks(&self) -> bool {
        let mut completed_count = 0;
        while let index = self.claimed.fetch_add(1, Relaxed)
            && index < self.count
        {
            // SAFETY: the owner keeps the task alive until every claimed index is counted as finished.
            unsafe { (*self.task)(index) };
            completed_count += 1;
        }
        if completed_count > 0
            && self.finished.fetch_add(completed_count, Release) + completed_count == self.count
        {
            self.owner.unpark();
        }
        TASKS_RUN.set(TASKS_RUN.get().wrapping_add(completed_count));
        completed_count > 0
    }
}

/// Runs tasks of other loops until `is_finished`, or until [`MAX_SPIN_COUNT`] polls have found none.
fn spin_for_tasks(is_finished: &dyn Fn() -> bool) {
    let was_spinning = IS_SPINNING.replace(true);
    let mut spin_count = 0;
    while spin_count < MAX_SPIN_COUNT && !is_finished() {
        let before = TASKS_RUN.get();
        rayon::yield_now();
        spin_count = if TASKS_RUN.get() == before { spin_count + rayon::current_num_threads() } else { 0 };
    }
    IS_SPINNING.set(was_spinning);
}

/// Starts `task(0)` to `task(count − 1)` in order, and returns when all have ended.
/// While the other threads have tasks left to claim, this one calls `idle_callback` until it returns false.
pub fn for_each_index(count: usize, task: &(dyn Fn(usize) + Sync), idle_callback: fn() -> bool) {
    let helper_count = count.min(rayon::current_num_threads()).saturating_sub(1);
    if helper_count == 0 {
        return (0..count).for_each(task);
    }
    // SAFETY: only the lifetime changes. This function neither returns nor unwinds before the task's last
    // call.
    let task: &'static (dyn Fn(usize) + Sync) = unsafe { std::mem::transmute(task) };
    let shared = Arc::new(ParallelLoop {
        task,
        count,
        claimed: 0.into(),
        finished: 0.into(),
        owner: thread::current(),
    });
    for _ in 0..helper_count {
        let shared = shared.clone();
        rayon::spawn(move || {
            if shared.run_tasks() && !IS_SPINNING.get() {
                spin_for_tasks(&|| false);
            }
        });
    }
    run_tasks_and_wait(&shared, count - helper_count, idle_callback);
}

/// This is `extern "C"` so that a panic aborts: unwinding would free the task while other threads run it.
#[expect(improper_ctypes_definitions, reason = "only Rust calls it")]
extern "C" fn run_tasks_and_wait(
    shared: &ParallelLoop,
    first_reserved_index: usize,
    idle_callback: fn() -> bool,
) {
    let others_have_work = || shared.claimed.load(Relaxed) + 1 < first_reserved_index;
    while others_have_work() && idle_callback() {}
    let is_finished = || shared.finished.load(Acquire) == shared.count;
    shared.run_tasks();
    spin_for_tasks(&is_finished);
    while !is_finished() {
        thread::park();
    }
}

// Linked by name, because scree depends on this crate.
unsafe extern "Rust" {
    safe fn scree_zero_task_stack();
}

/// The only function of the `spindle` crate that faer uses. faer passes about as many items as jobs.
pub fn for_each<T: Send>(
    _jobs: usize,
    items: impl IntoParallelIterator<Iter: IndexedParallelIterator, Item = T>,
    task: impl Sync + Fn(T),
) {
    struct Collector;

    impl<T> ProducerCallback<T> for Collector {
        type Output = Vec<Mutex<Option<T>>>;

        fn callback<P: Producer<Item = T>>(self, producer: P) -> Self::Output {
            producer.into_iter().map(|item| Mutex::new(Some(item))).collect()
        }
    }

    let slots = items.into_par_iter().with_producer(Collector);
    let take = |index: usize| slots[index].lock().ok().and_then(|mut slot| slot.take());
    let run_task = |index: usize| {
        take(index).into_iter().for_each(&task);
        scree_zero_task_stack();
    };
    for_each_index(slots.len(), &run_task, || false);
}
