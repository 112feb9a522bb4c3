/*
 * How the kernel's parts call each other. It runs with interrupts masked, except in the functions
 * that are marked as work, whose subject is the calling enclave. Those that serve a call read and
 * answer it in the saved registers.
 */
#pragma once

#include <string.h>

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/events.h>

#include "declared.h"
#include "kernel/system.h"

enum outcome {
    OUTCOME_CONTINUE,
    OUTCOME_PREEMPTED,
    OUTCOME_THREADS_CHANGED,
    OUTCOME_YIELDED,
    OUTCOME_BLOCKED,
    OUTCOME_EXITED,
    OUTCOME_FAULTED,
};

/* run.c */
_Noreturn void core_run(struct core *core);
/* Runs the context that is loaded, and serves its calls. */
enum outcome run_enclave_until(struct enclave *enclave, uint64_t expiry);

/* syscall.c */
enum outcome syscall_handle(struct enclave *enclave);

/* linux_call.c: serves one SMC, given Linux's x0 to x4. */
int64_t linux_call_handle(const uint64_t call[5]);

/* status.c */
int64_t status_of(const struct enclave *enclave, uint64_t item, bool is_for_linux);
int64_t status_of_linux(void);

extern struct linux_life {
    atomic_bool is_up, must_restart;
    _Atomic uint64_t due; /* its next heartbeat */
    _Atomic uint64_t restarts, cause;
} linux_life;

/* load.c */
/* At boot: gives it its tables and memory. Returns NULL, or why its image is refused. */
const char *enclave_create(struct enclave *enclave);
/* Work: makes it ready for its first instruction, whatever it held before. Returns the same. */
const char *enclave_load(struct enclave *enclave);
uint64_t enclave_ram_size(const struct enclave *enclave);

/* delivery.c: the calls with which Linux brings a program. */
int64_t delivery_serve(struct enclave *enclave, const uint64_t call[5]);

/* lifecycle.c */
/* After each time slice, until start-up is over. */
void startup_follow(struct enclave *enclave, bool has_waited, bool overran);
uint64_t startup_counted_overruns(const struct enclave *enclave);
void enclave_terminate(struct enclave *enclave, bool faulted);
void enclave_record_frames(struct enclave *enclave);
void enclave_restart(struct enclave *enclave);
enum outcome enclave_exit(struct enclave *enclave);
int64_t enclave_set_fault_handler(struct enclave *enclave);
/* After each time slice of an enclave that has faulted and still runs. */
void enclave_follow_fault_handler(struct enclave *enclave, enum outcome outcome, bool overran);
int64_t enclave_signal_child(struct enclave *parent);
/* Work. */
int64_t enclave_spawn(void *subject);
int64_t enclave_reap(void *subject);

/* memory.c */
/* The aligned word of its private memory at that address, as the kernel sees it, or NULL. */
uint64_t *memory_word(const struct enclave *enclave, uint64_t address);
/* Of a fault at that address. */
bool memory_is_stack_overflow(const struct enclave *enclave, uint64_t address);
/* The rest is work. The first maps the stack, and makes a heap of what that leaves. */
void memory_init(struct enclave *enclave, uint8_t *start, uint64_t size, uint64_t program_end);
int64_t memory_map(void *subject);
int64_t memory_unmap(void *subject);
int64_t memory_protect(void *subject);
/* Returns the pages, as the kernel sees them, or NULL. */
uint8_t *memory_donate(struct enclave *enclave, uint64_t size);
void memory_take_back(struct enclave *enclave, uint8_t *pages, uint64_t size);

/* regions.c */
/* Maps one entry of its shared memory. */
void regions_place(struct enclave *enclave, uint32_t position);
int64_t regions_map(struct enclave *enclave);
int64_t regions_translate(struct enclave *enclave);
int64_t regions_describe(struct enclave *enclave);

/* signals.c */
void signals_raise(struct enclave *enclave, unsigned signal);
/* Diverts the enclave to its handler if that is due. Returns the time of its alarm. */
uint64_t signals_deliver(struct enclave *enclave);
int64_t signals_set_alarm(struct enclave *enclave);
int64_t signals_set_entry(struct enclave *enclave);
int64_t signals_mask(struct enclave *enclave);
int64_t signals_return(struct enclave *enclave);
int64_t signals_leave(struct enclave *enclave);
int64_t signals_reenter(struct enclave *enclave);
int64_t signals_take_events(struct enclave *enclave);
/* When an enclave that has just asked to wait should wake, unless a device wakes it before. */
uint64_t signals_wake_time(const struct enclave *enclave);

/* devices.c */
int64_t devices_open(struct enclave *enclave);
int64_t devices_transfer(struct enclave *enclave);
int64_t devices_access_registers(struct enclave *enclave);
int64_t devices_take_errors(struct enclave *enclave);
int64_t devices_control_line(struct enclave *enclave);
/* From the device itself, past any buffer. */
int64_t devices_read(const struct device *device, uint8_t *bytes, size_t size);
bool devices_have_input(const struct enclave *enclave);
/* Once the owner has been told of them. A level that is still high is found again. */
void devices_forget_interrupts(const struct enclave *enclave);

/* interrupts.c */
void interrupts_claim_devices(void);
void interrupts_start_core(struct core *core);
bool interrupts_listen(struct task *task, bool on);
/* Stops the timer. Returns whether the time slice has expired, or a device has woken its owner. */
bool interrupts_take(struct core *core, uint64_t expiry);

/* report.c */
void report_stop(struct enclave *enclave);
/* These two report the 1st, 16th, 256th... */
void report_overrun(struct enclave *enclave, bool is_first);
void report_line_error(const struct device *device);
/* When this core next has something to send. */
uint64_t report_next_time(const struct core *core);
void report_dispatch(struct core *core, uint64_t expiry);
int64_t report_exit_count(void);

/* random.c */
void random_init(void);
/* Work. */
int64_t random_draw(void *subject);
bool random_fill(struct enclave *enclave, void *bytes, size_t size);

/* features/calls.c */
int64_t calls_announce(struct enclave *enclave);

/* features/log.c */
/* One core at a time. It never waits for Linux, but writes over what Linux hasn't read. */
void log_write(const char *text, size_t size);
int64_t log_serve_linux(const uint64_t call[5]);

/* features/windows.c */
int64_t windows_describe(struct enclave *enclave);

/* features/threads.c */
enum outcome threads_dispatch(struct enclave *enclave);
/* Ends them all, and leaves that one's registers in the enclave's context. */
void threads_abandon(struct enclave *enclave, const struct task *blamed);
/* For a call that only a thread on its own time may make. It is made again when that is so. */
enum outcome threads_put_off_call(struct enclave *enclave);

/* features/supervision.c: before each time slice. Unless it continues, that is its outcome. */
enum outcome supervision_admit(struct enclave *enclave, uint64_t now);

static inline struct supervision *supervision_of(const struct enclave *enclave)
{
    return WITH_SUPERVISION ? enclave->supervision : NULL;
}

static inline struct update *update_of(const struct enclave *enclave)
{
    return WITH_UPDATES ? enclave->update : NULL;
}

/* The task whose registers are loaded. NULL for `main`, which alone takes signals. */
static inline struct task *running_task(const struct enclave *enclave)
{
    return enclave->threads ? enclave->threads->loaded : NULL;
}
