//! Progress reports of the running job.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// The stage of a job that a progress report refers to.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Phase {
    Multiply,
    Decompose,
    Iterate,
    Refine,
    Project,
}

struct ProgressReporter {
    report: Box<dyn Fn(Phase, f64)>,
    phase: Phase,
    expected_flops: f64,
    start: f64,
    end: f64,
    reported: f64,
}

static COMPLETED_FLOPS: AtomicU64 = AtomicU64::new(0);
static HAS_REPORTER: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// Only the coordinating thread has a reporter.
    static REPORTER: RefCell<Option<ProgressReporter>> = const { RefCell::new(None) };
}

/// Sends the progress of this thread's next job, from 0 to 1, to `report`.
pub fn set_callback(report: Option<Box<dyn Fn(Phase, f64)>>) {
    HAS_REPORTER.store(report.is_some().into(), Relaxed);
    REPORTER.set(report.map(|report| ProgressReporter {
        report,
        phase: Phase::Multiply,
        expected_flops: 1.0,
        start: 0.0,
        end: 0.0,
        reported: 0.0,
    }));
}

/// Starts a phase of about `expected_flops` that makes up `remaining_fraction` of the job's remaining
/// progress.
pub fn begin_phase(phase: Phase, expected_flops: f64, remaining_fraction: f64) {
    COMPLETED_FLOPS.store(0, Relaxed);
    REPORTER.with_borrow_mut(|reporter| {
        if let Some(reporter) = reporter {
            reporter.phase = phase;
            reporter.expected_flops = expected_flops.max(1.0);
            reporter.start = reporter.reported;
            reporter.end = reporter.start + (1.0 - reporter.start) * remaining_fraction;
            (reporter.report)(phase, reporter.reported);
        }
    });
}

/// Adds `flops`, completed on any thread, to the progress of the current phase.
pub fn add_flops(flops: f64) {
    if HAS_REPORTER.load(Relaxed) == 0 {
        return;
    }
    let completed = COMPLETED_FLOPS.fetch_add(flops as u64, Relaxed) as f64 + flops;
    REPORTER.with_borrow_mut(|reporter| {
        if let Some(reporter) = reporter {
            let fraction = reporter.start
                + (reporter.end - reporter.start) * (completed / reporter.expected_flops).min(1.0);
            if fraction >= reporter.reported + 0.01 {
                reporter.reported = fraction;
                (reporter.report)(reporter.phase, fraction);
            }
        }
    });
}
