/*
 * The enclave API. A program starts at `int main(int argc, char **argv)`, with its name as argv[0].
 *
 * No call waits for Linux. One that can't proceed fails with a negative RM_E... value, and takes a
 * bounded time whatever Linux has written to shared memory.
 */
#ifndef RINGMASTER_H
#define RINGMASTER_H

#include <stddef.h>
#include <stdint.h>

#include <ringmaster/abi/errors.h>

/* Time and life cycle */

/* Ends this period's job, forfeits the rest of its budget, and returns at the next release. */
void rm_wait_period(void);

/* Nanoseconds since power-on, on a clock that Linux can't change. */
uint64_t rm_now_ns(void);

struct rm_stats {
    uint64_t jobs;     /* that have ended */
    uint64_t overruns; /* of those, ended by the budget instead of rm_wait_period */
    uint64_t misses;   /* deadlines missed */
    uint64_t worst_response_ns;
    uint64_t release_ns; /* when the current job was due to start */
};

struct rm_stats rm_get_stats(void);

/* A variable from the description's `env`, or NULL. */
const char *rm_getenv(const char *name);

/* Ends the program, as returning from main does. Text that it has printed is still delivered. */
_Noreturn void rm_exit(int status);

/* Standard output */

#define RM_PRINT_CAPACITY 4096

/*
 * Queues text for standard output, whole or not at all, even before Linux has booted. Returns its
 * length, or: RM_EAGAIN while the queue is too full; RM_EMSGSIZE past RM_PRINT_CAPACITY; RM_ENODEV
 * without `shared_memory`; RM_EINVAL for a format that <stdio.h> here doesn't list.
 *
 * Text goes to Linux at once if the proxy has attached and earlier text is out. Otherwise it waits
 * for a later print or rm_wait_period, and is lost if the enclave faults first.
 */
int rm_print(const char *text, size_t length);
__attribute__((format(printf, 1, 2))) int rm_printf(const char *format, ...);

/* Asynchronous I/O */

/*
 * Each rm_submit_ call returns 0, and later yields at most one completion with the same
 * `user_data`. Or it fails: RM_EAGAIN until the proxy has attached, or while too much is in flight;
 * RM_ENODEV without `shared_memory`; RM_EFAULT for a pointer outside shared memory; RM_EPROTO if
 * the rings are corrupt.
 */
struct rm_completion {
    uint64_t user_data;
    int result;   /* as from the Linux call, but RM_EPROTO for a value that can't be true */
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

/* `path` and `buffer` must lie in shared memory, and belong to Linux until the completion. */
int rm_submit_open(const char *path, int flags, unsigned mode, uint64_t user_data);
int rm_submit_read(int fd, void *buffer, size_t size, uint64_t offset, uint64_t user_data);
int rm_submit_write(int fd, const void *buffer, size_t size, uint64_t offset, uint64_t user_data);
int rm_submit_close(int fd, uint64_t user_data);

/*
 * Takes the oldest completion and returns 0. Or it fails: RM_EAGAIN if there is none yet; RM_ENODEV
 * without `shared_memory`; RM_EPROTO if the rings are corrupt, or it has discarded a forged one.
 */
int rm_next_completion(struct rm_completion *completion);

/* Owned devices, which work whatever becomes of Linux */

/* Returns a handle, or RM_ENOENT unless the name is among this enclave's `devices`. */
int rm_device_open(const char *name);

/* These return how many bytes the device gave or took at once, which may be 0. */
int rm_device_read(int device, void *buffer, size_t size);
int rm_device_write(int device, const void *buffer, size_t size);

#endif
