//! libringmaster, as its headers declare it.

use core::ffi::{c_char, c_int, c_uint, c_void};

use crate::{Error, Result};

pub const RM_NEVER: u64 = u64::MAX;
pub const RM_CURRENT_OFFSET: u64 = u64::MAX;
pub const RM_AT_FDCWD: c_int = -100;
pub const RM_EVENT_INPUT: usize = 1;
pub const RM_EVENT_SIGNAL: usize = 2;
pub const RM_LINE_FRAMING: usize = 1;
pub const RM_LINE_PARITY: usize = 2;
pub const RM_LINE_BREAK: usize = 4;
pub const RM_LINE_OVERRUN: usize = 8;
pub const RM_LINE_BUS_ERROR: usize = 16;
pub const RM_O_RDONLY: c_int = 0;
pub const RM_O_WRONLY: c_int = 1;
pub const RM_O_RDWR: c_int = 2;
pub const RM_O_CREAT: c_int = 0o100;
pub const RM_O_TRUNC: c_int = 0o1000;
pub const RM_O_APPEND: c_int = 0o2000;
pub const RM_AF_INET: u16 = 2;
pub const RM_AF_INET6: u16 = 10;
pub const RM_SOCK_STREAM: c_int = 1;
pub const RM_SOCK_DGRAM: c_int = 2;
pub const RM_SOL_SOCKET: c_int = 1;
pub const RM_SO_REUSEADDR: c_int = 2;
pub const RM_SHUT_WR: c_int = 1;
#[cfg(target_os = "none")]
pub const RM_FAILURE_PANIC: c_uint = 3;

pub type Entry = *mut c_void;

#[repr(C)]
#[derive(Default)]
pub struct Stats {
    pub jobs: u64,
    pub overruns: u64,
    pub misses: u64,
    pub worst_response_ns: u64,
    pub release_ns: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct UdpEnds {
    pub peer: u32,
    pub peer_port: u16,
    pub own_port: u16,
}

#[repr(C)]
#[derive(Default)]
pub struct PeerStats {
    pub state: c_uint,
    pub cause: c_uint,
    pub exit_status: c_int,
    pub restarts: u64,
    pub jobs: u64,
    pub overruns: u64,
    pub misses: u64,
    pub longest_run_ns: u64,
    pub worst_response_ns: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct Origin {
    pub sender: c_int,
    pub number: u64,
    pub sent_ns: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct Outcome {
    user_data: u64,
    result: c_int,
    more: bool,
}

#[repr(C)]
pub struct Address {
    pub size: u32,
    pub bytes: [u8; 112],
}

#[repr(C)]
#[derive(Debug)]
pub struct Queue {
    pub head: *mut c_void,
    pub item_size: usize,
    pub stride: usize,
    pub capacity: usize,
}

/// Ringmaster's makefiles set `cfg(ringmaster)`, and link the library.
macro_rules! functions {
    ($($safety:ident fn $name:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)?;)*) => {
        #[cfg(ringmaster)]
        #[allow(dead_code)]
        unsafe extern "C" {
            $(pub $safety fn $name($($argument: $kind),*) $(-> $result)?;)*
        }
        $(#[cfg(not(ringmaster))]
        stand_in!($safety $name($($kind),*) $(-> $result)?);)*
    };
}

#[cfg(not(ringmaster))]
macro_rules! stand_in {
    (safe $($rest:tt)*) => { stand_in!([] $($rest)*); };
    (unsafe $($rest:tt)*) => { stand_in!([unsafe] $($rest)*); };
    ([$($safety:tt)?] $name:ident($($kind:ty),*) $(-> $result:ty)?) => {
        #[allow(dead_code)]
        pub $($safety)? fn $name($(_: $kind),*) $(-> $result)? {
            panic!("{} needs an enclave, or `ringmaster native`", stringify!($name))
        }
    };
}

functions! {
    safe fn rm_wait_period();
    safe fn rm_wait_event(until_ns: u64) -> c_int;
    safe fn rm_now_ns() -> u64;
    safe fn rm_calendar_ns() -> u64;
    safe fn rm_get_stats() -> Stats;
    safe fn rm_set_alarm(at_ns: u64);
    safe fn rm_exit(status: c_int) -> !;
    safe fn rm_abort(failure: c_uint, caller: *const c_void) -> !;
    safe fn rm_restarts() -> u64;
    safe fn rm_run_time_ns() -> u64;
    safe fn rm_job_time_ns() -> u64;
    safe fn rm_longest_job_ns() -> u64;
    unsafe fn rm_udp_send(ends: &UdpEnds, data: *const u8, size: usize) -> c_int;
    unsafe fn rm_udp_receive(ends: &mut UdpEnds, buffer: *mut u8, size: usize) -> c_int;
    safe fn rm_network_cut_linux(is_cut: bool) -> c_int;
    safe fn rm_linux_is_up() -> bool;
    safe fn rm_linux_restarts() -> u64;
    unsafe fn rm_peer_open(name: *const c_char) -> c_int;
    safe fn rm_peer_get_stats(peer: c_int, stats: &mut PeerStats) -> c_int;
    safe fn rm_peer_restart(peer: c_int) -> c_int;
    safe fn rm_restart_linux() -> c_int;
    safe fn rm_reset_machine() -> c_int;
    safe fn rm_power_off() -> c_int;
    unsafe fn rm_getenv(name: *const c_char) -> *const c_char;
    unsafe fn rm_memory_map(size: usize, memory: *mut *mut u8) -> c_int;
    unsafe fn rm_memory_unmap(memory: *mut u8, size: usize) -> c_int;
    unsafe fn rm_random(buffer: *mut u8, size: usize) -> c_int;
    unsafe fn rm_print(text: *const u8, length: usize) -> c_int;
    safe fn rm_print_flush() -> bool;

    unsafe fn rm_device_open(name: *const c_char) -> c_int;
    unsafe fn rm_device_read(device: c_int, buffer: *mut u8, size: usize) -> c_int;
    unsafe fn rm_device_write(device: c_int, buffer: *const u8, size: usize) -> c_int;
    safe fn rm_device_errors(device: c_int) -> c_int;
    unsafe fn rm_device_map(name: *const c_char) -> *mut u32;
    unsafe fn rm_register_read(device: c_int, offset: u32, value: *mut u32) -> c_int;
    safe fn rm_register_write(device: c_int, offset: u32, value: u32) -> c_int;

    unsafe fn rm_region_map(name: *const c_char, size: *mut usize) -> *mut u8;
    unsafe fn rm_region_dma_address(name: *const c_char) -> u64;
    unsafe fn rm_queue_open(queue: *mut Queue, region: *const c_char, item_size: usize) -> c_int;
    unsafe fn rm_queue_reserve(queue: *const Queue) -> *mut u8;
    unsafe fn rm_queue_commit(queue: *const Queue, size: usize) -> c_int;
    unsafe fn rm_queue_peek(queue: *const Queue, size: *mut usize) -> *mut u8;
    unsafe fn rm_queue_release(queue: *const Queue) -> c_int;

    unsafe fn rm_channel_open(name: *const c_char) -> c_int;
    unsafe fn rm_channel_sender(enclave: *const c_char) -> c_int;
    unsafe fn rm_channel_send(channel: c_int, message: *const u8, size: usize) -> c_int;
    unsafe fn rm_channel_receive(channel: c_int, to: *mut u8, room: usize, from: *mut Origin) -> c_int;

    unsafe fn rm_task_create(
        name: *const c_char, job: unsafe extern "C" fn(*mut c_void), data: *mut c_void, stack: usize
    ) -> c_int;
    safe fn rm_tasks_start() -> c_int;
    unsafe fn rm_lock_open(name: *const c_char) -> c_int;
    safe fn rm_lock(lock: c_int) -> c_int;
    safe fn rm_unlock(lock: c_int) -> c_int;

    safe fn rm_proxy_number() -> u64;
    safe fn rm_get_entry() -> Entry;
    safe fn rm_submit() -> c_int;
    unsafe fn rm_peek(outcome: *mut Outcome) -> c_int;
    unsafe fn rm_promise_entry(entry: Entry) -> c_int;
    safe fn rm_promise_arena(size: usize) -> c_int;
    unsafe fn rm_promise_poll(promise: c_int, result: *mut c_int) -> bool;
    unsafe fn rm_promise_drop(promise: c_int);
    unsafe fn rm_arena_push(arena: c_int, size: usize) -> *mut u8;
    unsafe fn rm_arena_close(arena: c_int) -> c_int;

    unsafe fn rm_prep_nop(entry: Entry);
    unsafe fn rm_prep_openat(entry: Entry, dirfd: c_int, path: *const c_char, flags: c_int, mode: c_uint);
    unsafe fn rm_prep_close(entry: Entry, fd: c_int);
    unsafe fn rm_prep_read(entry: Entry, fd: c_int, buffer: *mut u8, size: usize, offset: u64);
    unsafe fn rm_prep_write(entry: Entry, fd: c_int, buffer: *const u8, size: usize, offset: u64);
    unsafe fn rm_prep_fsync(entry: Entry, fd: c_int, flags: c_uint);
    unsafe fn rm_prep_mkdirat(entry: Entry, dirfd: c_int, path: *const c_char, mode: c_uint);
    unsafe fn rm_prep_unlinkat(entry: Entry, dirfd: c_int, path: *const c_char, flags: c_int);
    unsafe fn rm_prep_renameat(
        entry: Entry, old_dirfd: c_int, old: *const c_char, new_dirfd: c_int, new: *const c_char,
        flags: c_uint
    );
    unsafe fn rm_prep_socket(entry: Entry, family: c_int, kind: c_int, protocol: c_int);
    unsafe fn rm_prep_setsockopt(
        entry: Entry, fd: c_int, level: c_int, name: c_int, value: *const c_int, size: usize
    );
    unsafe fn rm_prep_bind(entry: Entry, fd: c_int, address: *const Address);
    unsafe fn rm_prep_listen(entry: Entry, fd: c_int, backlog: c_int);
    unsafe fn rm_prep_accept(entry: Entry, fd: c_int, peer: *mut Address);
    unsafe fn rm_prep_connect(entry: Entry, fd: c_int, address: *const Address);
    unsafe fn rm_prep_shutdown(entry: Entry, fd: c_int, how: c_int);
    unsafe fn rm_prep_sendto(
        entry: Entry, fd: c_int, buffer: *const u8, size: usize, flags: c_int, to: *const Address
    );
    unsafe fn rm_prep_recvfrom(
        entry: Entry, fd: c_int, buffer: *mut u8, size: usize, flags: c_int, from: *mut Address
    );
}

/// Text for C, with its NUL. It is a copy, so that it can live inside a future.
pub struct CText<const ROOM: usize>([u8; ROOM]);

pub type Name = CText<128>;

impl<const ROOM: usize> CText<ROOM> {
    pub fn new(text: &str) -> Result<Self> {
        if text.len() >= ROOM {
            return Err(Error::ENAMETOOLONG);
        }
        if text.bytes().any(|byte| byte == 0) {
            return Err(Error::EINVAL);
        }
        let mut bytes = [0; ROOM];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Ok(Self(bytes))
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr().cast()
    }
}

/// Turns a negated error into an `Err`.
pub fn checked(status: c_int) -> Result<usize> {
    usize::try_from(status).map_err(|_| Error(status.wrapping_neg()))
}

/// Calls one of the functions that turn a name into a handle.
pub fn handle(name: &str, open: impl FnOnce(*const c_char) -> c_int) -> Result<c_int> {
    let status = open(Name::new(name)?.as_ptr());
    checked(status).map(|_| status)
}
