/*
 * The kernel's tables. The composer renders the one instance of them as config.c, and gives the
 * fields that come before the gap in each.
 */
#pragma once

#include <ringmaster/abi/attestation.h>
#include <ringmaster/abi/smc.h>

#include "arch/aarch64/cpu.h"
#include "arch/aarch64/mmu.h"
#include "drivers/device.h"
#include "drivers/gic.h"
#include "features/atomic.h"
#include "features/bus.h"
#include "features/channels.h"
#include "features/names.h"
#include "features/receivers.h"
#include "features/registers.h"
#include "features/restart.h"
#include "features/smmu.h"
#include "features/spool.h"
#include "features/supervision.h"
#include "features/threads.h"
#include "features/updates.h"
#include "kernel/work.h"
#include "portable/bounds.h"
#include "portable/sched.h"
#include "portable/shared.h"

/* How an enclave last stopped. */
struct stop {
    uint64_t count;
    uint8_t cause, last_fault; /* enum rm_cause */
    bool restarts;
    int status;        /* of an exit */
    const char *fault; /* a phrase that `value` completes */
    uint64_t value, pc, caller;
    uint32_t frames[RM_MOST_FRAMES]; /* from RM_IMAGE_BASE, until a 0 */
};

struct report {
    struct enclave *next; /* in its core's queue */
    const struct device *of_line;
    unsigned line_errors;
    bool queued, of_stop, of_overrun;
};

struct startup {
    bool is_over;
    uint64_t overruns_before;
    uint64_t excused; /* the overruns of all the start-ups that are over */
};

struct signals {
    uint64_t entry;
    uint64_t alarm;
    uint32_t pending, masked;
    bool raised, has_call; /* since the enclave last asked */
    bool in_handler;
    bool has_reentered;       /* so the handler has the interrupted registers, but for three */
    unsigned fault_jobs_left; /* above 0 from a fault until its handler has ended */
    uint64_t fault_handler;
    struct user_context interrupted;
};

/* Of a program that Linux brings. */
struct digest {
    uint64_t size;
    uint8_t sha256[32];
};

struct delivery {
    atomic_bool busy;
    uint64_t page, offset;
    uint64_t result;
};

struct enclave {
    const char *name;
    const uint8_t *image, *image_end;
    const struct digest *digest; /* for `start: proxy`, in place of those */
    uint64_t memory;             /* from boot on, without its children's files */
    uint64_t fixed_stack;        /* the description's `stack`, or 0 */
    const char *strings;         /* argc arguments, then envc variables, each ending in NUL */
    uint32_t strings_size, argc, envc;
    uint32_t doorbell; /* Linux's interrupt for it alone, or 0 */
    bool restarts, is_reloading, has_keys, takes_calls;
    bool holds_secrets; /* by its labels, so nothing that it chose is reported */
    int end_signal;     /* for its parent */
    struct core *core;
    struct task *task;
    struct enclave *parent, *first_child, *next_sibling;
    const struct device *first_device;
    struct shared_memory shared;
    struct names names;
    const struct window *windows;
    struct port *ports;
    const struct grant *grants;
    struct counter *counters;
    uint32_t window_count, port_count, grant_count, counter_count;
    struct update *update;
    struct threads *threads;
    struct rm_statement *statement;
    struct spool *spool;
    struct supervision *supervision;
    struct section section;

    /* All but its file: variables, then the heap, then the stack. NULL until a child is spawned. */
    uint8_t *ram, *heap;
    uint64_t heap_pages, reserved_stack;
    uint64_t stack_end; /* its lowest address, with the pages that the heap has lent it */
    uint64_t run_time;  /* before this time slice */
    uint64_t draws;     /* of random bytes */
    uint32_t kept_offset, kept_size; /* of the struct rm_kept_text in `ram`, if it has one */
    struct address_space space;
    struct user_context context;
    struct fp_state fp;
    struct signals signals;
    struct startup startup;
    struct work work;
    struct delivery delivery;
    struct stop stop;
    struct report report;
};

/* A task's run on a core, from one scheduling decision to the next. */
struct time_slice {
    uint64_t expiry; /* a device that wakes its owner brings it forward */
    uint64_t budget_end;
    uint64_t since; /* when the running thread was last charged */
};

struct core {
    uint64_t mpidr;
    struct run_queue queue;
    const struct device *first_polled;
    bool has_supervised; /* enclaves, which another core may call */

    uint32_t gic_target;
    atomic_bool is_ready;
    uint64_t slice_start;
    struct time_slice slice;
    struct fp_state *fp_owner; /* whose values the registers hold */
    struct fp_state linux_fp;
    bool shares_predictor;
    const struct enclave *_Atomic last_enclave; /* that has run here, since Linux did */
    int64_t linux_reply;
    struct enclave *first_report, *last_report;
    uint64_t next_report_time;
};

struct register_write {
    uintptr_t address;
    uint32_t mask, value;
};

struct system {
    const char *name;
    uint64_t timer_hz;
    uint32_t timer_interrupt, doorbell_interrupt;
    bool seed_is_fresh;
    uint64_t calendar_floor;
    unsigned linux_may; /* a set of enum rm_power */
    uint64_t linux_silence;
    struct restart restart;
    struct hardware_watchdog watchdog;
    struct gic gic;
    struct smmu smmu;
    /* Of all registers. Those from RM_IMAGE_BASE up lie lower, and the tables have that address. */
    const struct window *windows;
    size_t window_count;
    /* Under WITH_LOG it is Linux's, which the kernel doesn't set up. It may have no driver. */
    const struct device *console;
    struct normal_ram *normal_ram;
    struct core *cores;
    size_t core_count;
    struct enclave *enclaves;
    size_t enclave_count;
    const struct device *devices;
    size_t device_count;
    const struct register_write *pin_setup; /* all in one page */
    size_t pin_setup_count;
    const struct bus *buses;
    size_t bus_count;
    struct names linux_names;
    const struct grant *linux_grants; /* one for each of those */
};

extern const struct system system_config;
extern const uint64_t core_mpidrs[]; /* for a core whose MMU is still off */

static inline uint64_t preemptible_pstate(void)
{
    return system_config.gic.driver->secure_is_fiq ? PSTATE_USER_FIQ : PSTATE_USER_IRQ;
}

static inline uint64_t microseconds_from_now(uint64_t microseconds)
{
    return cpu_counter() + microseconds * system_config.timer_hz / 1000000;
}

static inline uint64_t enclave_index(const struct enclave *enclave)
{
    return (uint64_t)(enclave - system_config.enclaves);
}
