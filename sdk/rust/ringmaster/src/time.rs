//! Periods, clocks and events. A point in time is the [`Duration`] since power-on.

pub use core::time::Duration;

use crate::sys;

/// Ends this period's job, forfeits the rest of its budget, and returns at the next release.
pub fn wait_period() {
    sys::rm_wait_period();
}

/// The time since power-on, on a clock that Linux can't change.
pub fn now() -> Duration {
    Duration::from_nanos(sys::rm_now_ns())
}

/// The time since 1970. Linux can move it forward, but never back.
pub fn calendar() -> Duration {
    Duration::from_nanos(sys::rm_calendar_ns())
}

/// What has ended [`wait_event`]. Neither is set if only the time has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Events {
    /// A device under `interrupts` has something to read.
    pub input: bool,
    /// A signal, such as the alarm's, has been raised since the last wait.
    pub signal: bool,
}

/// Ends the job, and sleeps until there is an event, or until [`now`] reaches `until`. The next job
/// starts at least a period after the last.
pub fn wait_event(until: Option<Duration>) -> Events {
    let set = sys::checked(sys::rm_wait_event(nanoseconds(until))).unwrap_or(0);
    Events { input: set & sys::RM_EVENT_INPUT != 0, signal: set & sys::RM_EVENT_SIGNAL != 0 }
}

/// Raises a signal once, when [`now`] reaches `at`. It replaces any alarm.
pub fn set_alarm(at: Option<Duration>) {
    sys::rm_set_alarm(nanoseconds(at));
}

/// How the jobs have gone so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The jobs that have ended.
    pub jobs: u64,
    /// Those that the budget has ended.
    pub overruns: u64,
    /// The deadlines that were missed.
    pub misses: u64,
    /// The longest time from a release to the end of its job.
    pub worst_response: Duration,
    /// When the current job was due to start.
    pub release: Duration,
}

/// Asks the secure OS for its counts.
pub fn stats() -> Stats {
    let stats = sys::rm_get_stats();
    Stats {
        jobs: stats.jobs,
        overruns: stats.overruns,
        misses: stats.misses,
        worst_response: Duration::from_nanos(stats.worst_response_ns),
        release: Duration::from_nanos(stats.release_ns),
    }
}

/// The processor time of the whole enclave, since it last started.
pub fn run_time() -> Duration {
    Duration::from_nanos(sys::rm_run_time_ns())
}

/// The processor time of the caller's present job so far.
pub fn job_time() -> Duration {
    Duration::from_nanos(sys::rm_job_time_ns())
}

/// The processor time of the caller's longest job that has ended.
pub fn longest_job() -> Duration {
    Duration::from_nanos(sys::rm_longest_job_ns())
}

fn nanoseconds(time: Option<Duration>) -> u64 {
    time.and_then(|time| time.as_nanos().try_into().ok()).unwrap_or(sys::RM_NEVER)
}
