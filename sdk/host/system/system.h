/*
 * An enclave as one process of a whole system. The processes share the memory that holds channels
 * and the state of devices. The composer's tools/native/supervisor.py starts and ends them.
 *
 * The state of each process is guarded by one lock, which stands for the kernel's masked
 * interrupts.
 */
#ifndef RM_HOST_SYSTEM_H
#define RM_HOST_SYSTEM_H

#include <ringmaster/abi/limits.h>

#include "../host.h"
#include "drivers/device.h"
#include "features/bus.h"
#include "features/channels.h"
#include "features/registers.h"

/*
 * A lane holds pointers, so every process maps the shared memory here. Each sanitizer leaves this
 * address to the program, on x86-64 and on AArch64.
 */
#define RM_HOST_SHARED_ADDRESS 0x60000000UL

struct rm_host_task {
    struct rm_host_timing timing;
    uint32_t priority;
    uint32_t locks; /* the set that it may take */
};

struct rm_host_pins {
    uint32_t driven, outputs, inputs;
};

struct rm_host_device {
    const char *name;
    enum {
        RM_HOST_UART,
        RM_HOST_GPIO,
        RM_HOST_NO_MODEL
    } kind;
    const char *variable; /* that names its terminal */
    bool wakes_owner;
    size_t pin_bytes;
    uint32_t reserved_pins;
    struct rm_host_pins *pins;
    const struct device *driven; /* if its owner drives it */
};

struct rm_host_window {
    uint8_t *start;
    size_t size;
    bool is_writable, is_for_dma;
};

struct rm_host_bus {
    const struct bus *bus;
    bool *is_set_up;
    uint32_t *registers;
};

struct rm_host_enclave {
    const char *name, *program;
    struct rm_host_timing timing;
    uint64_t shared_memory;
    bool has_libc, has_atomic, may_attest, has_keys;
    struct names names;
    struct port *ports;
    const struct grant *grants;
    const struct rm_host_device *devices;
    const struct rm_host_window *windows;
    const struct rm_host_task *tasks;
    const uint32_t *ceilings;
    size_t port_count, grant_count, device_count, window_count, task_count, lock_count;
    size_t counter_count;
};

/* The rendered tables. */
extern const struct rm_host_system {
    const struct rm_host_enclave *enclaves;
    const struct rm_host_bus *buses;
    size_t enclave_count, bus_count, shared_size;
} rm_host_system;
void rm_host_set_up_lanes(void);

/* join.c */
extern const struct rm_host_enclave *rm_host_self;
/* Keeps other processes out of the shared memory's registers, or lets them in again. */
void rm_host_lock_system(bool is_locked);

/* As `Request` in the composer's tools/native/protocol.py. */
enum rm_host_request {
    RM_HOST_READY,
    RM_HOST_FINDING,
    RM_HOST_SPAWN,
    RM_HOST_SIGNAL,
    RM_HOST_REAP,
};

/* Sends the registers to the supervisor, and takes its results and its status. */
int64_t rm_host_ask(enum rm_host_request request, uint64_t *x);
/* Has no answer, and so is safe anywhere. */
void rm_host_tell(enum rm_host_request request);
bool rm_host_is_supervised(void);

/* lock.c */
void rm_host_lock(void);
void rm_host_unlock(void);
/* Gives the lock up until rm_host_wake_all, or at the latest until that time. */
void rm_host_wait(uint64_t until);
void rm_host_wake_all(void);

/* tasks.c: the first two surround each call, and the second returns when it is the caller's turn.
 */
void rm_host_enter_kernel(void);
void rm_host_leave_kernel(void);
int64_t rm_host_yield(enum rm_syscall number, uint64_t *x);
int64_t rm_host_tasks_start(void);
int64_t rm_host_task_lock(uint64_t lock);
int64_t rm_host_task_unlock(uint64_t lock);
int64_t rm_host_task_lend(const uint64_t *x);
int64_t rm_host_tasks_recall(void);

/* exclusion.c. Its other symbols have weak definitions, so this one makes the linker take it. */
extern _Thread_local int rm_host_own_task;

/* devices.c */
void rm_host_attach_devices(void);
int64_t rm_host_device_open(const uint64_t *x);
int64_t rm_host_device_call(enum rm_syscall number, uint64_t *x);
bool rm_host_has_input(void);

/* buses.c */
int64_t rm_host_bus_call(enum rm_syscall number, uint64_t *x);

/* windows.c */
int64_t rm_host_describe_window(uint64_t *x);
int64_t rm_host_access_registers(uint64_t *x);

/* faults.c */
void rm_host_watch_for_faults(void);
int64_t rm_host_set_fault_handler(const uint64_t *x);
/* Once this is set, no other thread leaves the kernel. */
extern atomic_bool rm_host_is_dying;
/* Whether this thread is in the fault handler, whose calls go to the next function. */
extern _Thread_local bool rm_host_has_faulted;
int64_t rm_host_call_after_fault(enum rm_syscall number, uint64_t *x);

#endif
