/*
 * The enclave API. A program starts at `int main(int argc, char **argv)`, with its name as argv[0].
 *
 * No call waits for Linux. One that can't proceed fails with a negative RM_E... value, and takes a
 * bounded time whatever Linux has written to shared memory.
 */
#ifndef RINGMASTER_H
#define RINGMASTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <ringmaster/abi/events.h>
#include <ringmaster/abi/failures.h>
#include <ringmaster/abi/i2c.h>
#include <ringmaster/abi/linux_errors.h>
#include <ringmaster/abi/memory.h>
#include <ringmaster/abi/registers.h>
#include <ringmaster/abi/status.h>
#include <ringmaster/abi/uart.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Time and life cycle */

/* Ends this period's job, forfeits the rest of its budget, and returns at the next release. */
void rm_wait_period(void);

#define RM_NEVER UINT64_MAX

/*
 * Ends the job too, and sleeps until a device under `interrupts` has input, Linux calls, a signal
 * is raised, or rm_now_ns reaches `until_ns`. The next job starts then, but at least a period after
 * the last. Returns a set of RM_EVENT_ values, which is empty if only the time has come.
 */
int rm_wait_event(uint64_t until_ns);

/* Returns nanoseconds since power-on, on a clock that Linux can't change. */
uint64_t rm_now_ns(void);

/*
 * Returns nanoseconds since 1970. The clock starts at the description's `calendar_floor`, and
 * follows Linux's wall clock once the proxy has attached. Linux can move it forward, but never
 * back. rm_calendar_keep, in <ringmaster/vault.h>, raises the floor for later boots.
 */
uint64_t rm_calendar_ns(void);

struct rm_stats {
    uint64_t jobs;     /* that have ended */
    uint64_t overruns; /* of those, ended by the budget; start-up's are taken back at its end */
    uint64_t misses;   /* deadlines missed */
    uint64_t worst_response_ns;
    uint64_t release_ns; /* when the current job was due to start */
};

struct rm_stats rm_get_stats(void);

/*
 * Processor time, as the budget counts it: of the whole enclave since it last started, of the
 * caller's present job so far, and of the longest of its jobs that have ended.
 */
uint64_t rm_run_time_ns(void);
uint64_t rm_job_time_ns(void);
uint64_t rm_longest_job_ns(void);

/* Returns a variable from the description's `env`, or NULL. */
const char *rm_getenv(const char *name);

/*
 * Ends the program, as returning from main does. Text that it has printed is still delivered, and
 * status 0 becomes 74 if Linux has refused some. With `watchdog`, `safe_state` or `on_exit`, it
 * doesn't wait to see.
 */
__attribute__((noreturn)) void rm_exit(int status);

/*
 * Faults, so that `on_fault` applies. The report names the failure, at the call that would return
 * to `caller`: pass __builtin_return_address(0). With `runtime: posix`, SIGABRT is raised first.
 */
__attribute__((noreturn)) void rm_abort(enum rm_failure failure, const void *caller);

/* Returns how often this enclave has faulted or exited before, in this boot. */
uint64_t rm_restarts(void);

/* Alarms and signals */

/* Raises RM_SIGALRM once, when rm_now_ns reaches this. It replaces any alarm, and RM_NEVER sets
 * none. */
void rm_set_alarm(uint64_t at_ns);

typedef void (*rm_signal_handler)(int signal);

/*
 * A handler interrupts the program, in its own budget and on its stack; between jobs it waits for
 * the next. It must not print or do Linux I/O if it may have interrupted either. A signal with no
 * handler only ends rm_wait_event. Returns 0, or RM_EINVAL for RM_SIGKILL or no signal.
 */
int rm_on_signal(int signal, rm_signal_handler handler);

/* Blocks each signal whose bit, 1 << signal, is in the set. Returns the previous set. */
uint32_t rm_mask_signals(uint32_t set);

/* Private memory, and randomness */

/*
 * Takes zeroed whole pages out of `memory`. It fails with RM_ENOMEM unless that leaves the stack
 * its reservation and, where the description gives no `stack`, 4KiB more than it uses now.
 */
int rm_memory_map(size_t size, void **memory);

/* These take any pages that rm_memory_map gave, and fail with RM_EINVAL for others. */
int rm_memory_unmap(void *memory, size_t size);
int rm_memory_protect(void *memory, size_t size, enum rm_access access);

/* Fills it with bytes that are fit for keys. RM_ENODEV if the board's firmware gave no seed. */
int rm_random(void *buffer, size_t size);

/* Children */

/*
 * Starts an enclave whose `parent` is this one, from the next period on, and returns a handle. Its
 * memory leaves ours until it is reaped, and its budget and overheads until it ends. Or it fails:
 * RM_ENOENT for any other name; RM_EBUSY if it has not been reaped; RM_ENOMEM as rm_memory_map.
 */
int rm_spawn(const char *name);

/* These two fail with RM_ECHILD for anything but the handle of a child that is not yet reaped. */
int rm_signal_child(int child, int signal);

struct rm_ending {
    int signal; /* RM_SIGKILL, RM_SIGSEGV after any fault, or 0 if it exited */
    int status;
};

/* Fails with RM_EAGAIN while the child runs. Its end raises RM_SIGCHLD. */
int rm_reap(int child, struct rm_ending *ending);

/* Standard output */

#define RM_PRINT_CAPACITY 4096

/*
 * Queues text for standard output, whole or not at all, even before Linux has booted. Returns its
 * length, or: RM_EAGAIN while the queue is too full; RM_EMSGSIZE past RM_PRINT_CAPACITY; RM_ENODEV
 * without `shared_memory`; RM_EINVAL for a format that <stdio.h> here doesn't list; or, once, the
 * error with which Linux has refused earlier text.
 *
 * Text goes to Linux at once if the proxy has attached and earlier text is out. Otherwise it waits
 * for a later print or wait, or for the program's end or fault.
 */
int rm_print(const char *text, size_t length);
__attribute__((format(printf, 1, 2))) int rm_printf(const char *format, ...);

/*
 * Moves queued text a step towards Linux, and returns true until all is out. I/O doesn't wake an
 * enclave, so while this is true, give rm_wait_event a time.
 */
bool rm_print_flush(void);

/* Asynchronous I/O at its smallest. <ringmaster/io.h> has the rest, and costs more memory. */

/*
 * Each rm_submit_ call returns 0, and later yields at most one completion with the same
 * `user_data`. Or it fails: RM_EAGAIN until the proxy has attached, or while too much is in flight;
 * RM_ENODEV without `shared_memory`; RM_EFAULT for a pointer outside shared memory; RM_EPROTO if
 * the rings are corrupt.
 */
struct rm_completion {
    uint64_t user_data;
    int result;   /* as from the Linux call, but RM_EPROTO for a value that is not valid */
    void *memory; /* what a successful rm_submit_share has mapped; otherwise NULL */
};

#define RM_CURRENT_OFFSET UINT64_MAX

#define RM_O_RDONLY 00
#define RM_O_WRONLY 01
#define RM_O_RDWR   02
#define RM_O_CREAT  0100
#define RM_O_TRUNC  01000
#define RM_O_APPEND 02000

/*
 * Asks for shared memory, in whole pages and for good. The result is RM_EDQUOT past the quota.
 * Linux can read and change this memory at any moment: copy from it before you check a value.
 */
int rm_submit_share(size_t size, uint64_t user_data);

/* `path` and `buffer` must lie in such memory, and belong to Linux until the completion. */
int rm_submit_open(const char *path, int flags, unsigned mode, uint64_t user_data);
int rm_submit_read(int fd, void *buffer, size_t size, uint64_t offset, uint64_t user_data);
int rm_submit_write(int fd, const void *buffer, size_t size, uint64_t offset, uint64_t user_data);
int rm_submit_close(int fd, uint64_t user_data);

/*
 * Takes the oldest completion and returns 0. Or it fails: RM_EAGAIN if there is none yet; RM_ENODEV
 * without `shared_memory`; RM_EPROTO if the rings are corrupt, or it has discarded a forged one.
 */
int rm_next_completion(struct rm_completion *completion);

/*
 * Returns 0 until a proxy has attached, and a larger number for each that follows. A new proxy has
 * the shared memory, and none of the files. Requests that were in flight complete with RM_ECANCELED
 * or RM_ECONNRESET, and may or may not have been carried out.
 */
uint64_t rm_proxy_number(void);

/* Owned devices, which work whatever becomes of Linux */

/* Returns a handle, or RM_ENOENT unless the name is among this enclave's `devices`. */
int rm_device_open(const char *name);

/* These return how many bytes the device gave or took at once, which may be 0. After a bus error
 * they fail with RM_EIO, and for a device with no kernel driver with RM_ENODEV. */
int rm_device_read(int device, void *buffer, size_t size);
int rm_device_write(int device, const void *buffer, size_t size);

/* Returns the set of RM_LINE_ errors that a UART has had since the last call. */
int rm_device_errors(int device);

/*
 * Returns the registers of an owned device that has no kernel driver. It returns NULL for any other
 * name, and for a device whose `registers` the board lists. Under `interrupts`, the device's
 * interrupt ends rm_wait_event with RM_EVENT_INPUT, and stays masked until the next wait.
 */
volatile void *rm_device_map(const char *name);

/*
 * These reach a register of 32 bits in any such device, mapped or not. They return 0, or: RM_EACCES
 * for an offset or a bit that the board doesn't allow; RM_ENODEV if the secure OS drives the
 * device; RM_EIO after a bus error. The bits that may not be written must be 0 in `value`.
 */
int rm_register_read(int device, uint32_t offset, uint32_t *value);
int rm_register_write(int device, uint32_t offset, uint32_t value);

struct rm_register_access {
    uint32_t offset; /* with RM_REGISTER_WRITE, for a write */
    uint32_t value;  /* to write, or that was read */
};

/*
 * Makes up to RM_MOST_REGISTER_ACCESSES in order, for the cost of one call, and with nothing
 * between them. If one is not allowed, none is made. More give RM_EINVAL.
 */
int rm_register_batch(int device, struct rm_register_access *accesses, size_t count);

/*
 * For a bus master that reaches only Linux's RAM: the physical address of a byte of shared memory,
 * which holds to the end of its page. For any other memory it returns 0.
 */
uint64_t rm_shared_dma_address(const volatile void *memory);

#ifdef __cplusplus
}
#endif

#endif
