//! Watching other enclaves and Linux, and acting on them. The description gives each right, and a
//! call without it fails with `EPERM`.

use core::time::Duration;

use crate::{Result, sys};

/// Whether Linux's kernel has been heard from lately. A compromised Linux can say either.
pub fn linux_is_up() -> bool {
    sys::rm_linux_is_up()
}

/// How often the secure OS has restarted Linux, in this boot.
pub fn linux_restarts() -> u64 {
    sys::rm_linux_restarts()
}

/// Asks for a fresh Linux, and returns before the old one has stopped.
pub fn restart_linux() -> Result<()> {
    sys::checked(sys::rm_restart_linux()).map(drop)
}

/// Writes every safe state, and resets the machine. It returns only to fail.
pub fn reset_machine() -> Result<()> {
    sys::checked(sys::rm_reset_machine()).map(drop)
}

/// Writes every safe state, and powers the machine off. It returns only to fail.
pub fn power_off() -> Result<()> {
    sys::checked(sys::rm_power_off()).map(drop)
}

/// Where an enclave is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It waits for its proxy or its parent.
    NotStarted,
    /// Its program is loaded.
    Running,
    /// It has stopped, and will start again.
    Restarting,
    /// It has stopped, and only its supervisor or its parent can start it.
    Stopped,
}

/// Why an enclave has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It has exited with this status.
    Exit(i32),
    /// It has faulted or panicked.
    Fault,
    /// Its watchdog has expired.
    Watchdog,
    /// Its supervisor has asked for a restart.
    Request,
}

/// A peer's figures, over all its lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerStats {
    /// Where it is now.
    pub state: State,
    /// Why it last stopped, if it ever has.
    pub last_stop: Option<Cause>,
    /// How often it has started again.
    pub restarts: u64,
    /// The jobs that have ended.
    pub jobs: u64,
    /// Those that the budget has ended.
    pub overruns: u64,
    /// The deadlines that were missed.
    pub misses: u64,
    /// The most processor time that a job has had.
    pub longest_run: Duration,
    /// The longest time from a release to the end of its job.
    pub worst_response: Duration,
}

/// An enclave under `observes` or `supervises`.
#[derive(Clone, Copy, Debug)]
pub struct Peer(i32);

impl Peer {
    /// Fails with `ENOENT` for any other name.
    pub fn open(name: &str) -> Result<Self> {
        // SAFETY: the name ends with a NUL.
        sys::handle(name, |name| unsafe { sys::rm_peer_open(name) }).map(Self)
    }

    /// The figures are read one after the other.
    pub fn stats(self) -> Result<PeerStats> {
        let mut raw = sys::PeerStats::default();
        sys::checked(sys::rm_peer_get_stats(self.0, &mut raw))?;
        let states = [State::NotStarted, State::Running, State::Restarting, State::Stopped];
        let causes = [Cause::Exit(raw.exit_status), Cause::Fault, Cause::Watchdog, Cause::Request];
        Ok(PeerStats {
            state: states[raw.state as usize],
            last_stop: raw.cause.checked_sub(1).map(|index| causes[index as usize]),
            restarts: raw.restarts,
            jobs: raw.jobs,
            overruns: raw.overruns,
            misses: raw.misses,
            longest_run: Duration::from_nanos(raw.longest_run_ns),
            worst_response: Duration::from_nanos(raw.worst_response_ns),
        })
    }

    /// Stops it as a fault would, and starts it again. It returns at once.
    pub fn restart(self) -> Result<()> {
        sys::checked(sys::rm_peer_restart(self.0)).map(drop)
    }
}
