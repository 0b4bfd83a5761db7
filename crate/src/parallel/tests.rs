use super::{control, for_each};
use crate::testing::run_on_threads;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Counts the calls of an idle callback of `step_count` steps during two loops, whose tasks wait for
/// `awaited_calls`.
fn count_idle_calls(threads: usize, step_count: usize, awaited_calls: usize) -> usize {
    run_on_threads(threads, || {
        let calls = Arc::new(AtomicUsize::new(0));
        let tasks = AtomicUsize::new(0);
        let call_counter = calls.clone();
        control::set_idle_callback(Some(Box::new(move || {
            call_counter.fetch_add(1, SeqCst) + 1 < step_count
        })));
        for _ in 0..2 {
            for_each(16, &|_| {
                while calls.load(SeqCst) < awaited_calls {
                    std::thread::yield_now();
                }
                tasks.fetch_add(1, SeqCst);
            });
        }
        control::set_idle_callback(None);
        assert_eq!(tasks.into_inner(), 32);
        calls.load(SeqCst)
    })
}

#[test]
fn idle_callback_runs_during_tasks_until_it_returns_false() {
    assert_eq!(count_idle_calls(2, 5, 5), 5);
}

#[test]
fn endless_idle_callback_does_not_block_a_loop() {
    assert!(count_idle_calls(2, usize::MAX, 1) > 0);
}

#[test]
fn single_thread_does_not_run_the_idle_callback() {
    assert_eq!(count_idle_calls(1, 5, 0), 0);
}
