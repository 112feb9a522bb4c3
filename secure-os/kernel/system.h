/* The kernel's tables. The composer renders the one instance of them as config.c. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include <ringmaster/abi/syscalls.h>

#include "arch/aarch64/cpu.h"
#include "arch/aarch64/mmu.h"
#include "core/sched.h"
#include "core/shared.h"
#include "drivers/device.h"
#include "drivers/gic.h"

/* What the console has to say about an enclave. */
struct report {
    struct enclave *next; /* in its core's queue */
    bool queued;
    const char *fault; /* NULL unless the enclave was stopped by force */
    uint64_t value;    /* its exit status, or the address that it touched */
};

struct enclave {
    const char *name;
    const uint8_t *image, *image_end;
    uint64_t memory;
    const char *strings; /* argc arguments, then envc variables, each ending in NUL */
    uint32_t strings_size, argc, envc;
    struct core *core;
    struct task *task;
    struct shared_memory shared;

    struct address_space space;
    struct user_context context;
    struct fp_state fp;
    struct report report;
};

struct core {
    uint64_t mpidr;
    struct run_queue queue;

    struct fp_state *fp_owner; /* whose values the registers hold */
    struct fp_state linux_fp;
    int64_t linux_reply;
    struct enclave *first_report, *last_report;
};

struct system {
    const char *name;
    uint64_t timer_hz;
    uint32_t timer_interrupt, doorbell_interrupt;
    struct gic gic;
    const struct device *console;
    struct normal_ram *normal_ram;
    struct core *cores;
    size_t core_count;
    struct enclave *enclaves;
    size_t enclave_count;
    const struct device *devices;
    size_t device_count;
};

extern const struct system system_config;

#endif
