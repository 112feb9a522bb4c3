/*
 * Watchdogs, safe states, limits on restarts, and enclaves' rights over each other and the machine.
 *
 * All of it runs in the time slices of the enclave that it is about, so it adds no interrupt. One
 * that is down is blocked and not stopped, so that it can come back. Times are counter ticks.
 */
#pragma once

#include <stdatomic.h>

#include <ringmaster/abi/status.h>

#include "drivers/device.h"

/* The arguments of one call that the owner could have made itself. */
struct safe_write {
    const struct device *device; /* NULL after the last */
    uint64_t x[RM_SYSCALL_REGISTERS];
};

#define SUPERVISION_MOST_WATCHED 8

struct supervision {
    uint64_t watchdogs[SUPERVISION_MOST_WATCHED]; /* its own, or its tasks'; 0 for none */
    uint8_t watched[SUPERVISION_MOST_WATCHED];    /* the task of each */
    uint64_t start_timeout;
    const struct safe_write *safe_state;
    bool restarts_after_success, restarts_after_failure; /* of an exit */
    uint64_t limit, delay, longest_delay, reset_after;
    unsigned escalation, powers;         /* of enum rm_power */
    uint64_t observes[4], supervises[4]; /* a bit for each enclave */
    bool feeds_hardware, exits_at_once;

    uint64_t born, due[SUPERVISION_MOST_WATCHED];
    uint64_t first_due;             /* 0 between lives */
    _Atomic uint64_t healthy_until; /* the same, once this life has finished a job */
    uint8_t verdict;                /* enum rm_cause */
    uint64_t restarts_in_a_row, next_delay;
    bool is_down;
    uint64_t resumption; /* when it restarts or escalates */
};

#define WATCHDOG_MOST_ENCLAVES 8

struct hardware_watchdog {
    uintptr_t base;
    bool has_16_bits;
    struct {
        uint32_t offset, value;
    } writes[4]; /* two that start it, and two that feed it */
    const struct supervision *requires[WATCHDOG_MOST_ENCLAVES + 1];
};

/* At boot. */
void supervision_start(void);
/* The running thread has finished a job. */
void supervision_feed(struct enclave *enclave);
uint64_t supervision_wake_time(const struct enclave *enclave);
/* The enclave has stopped. This decides what follows, and makes its devices safe. */
void supervision_judge(struct enclave *enclave);
void supervision_make_safe(struct enclave *enclave);

/* These serve calls. */
int64_t supervision_observe(struct enclave *enclave);
int64_t supervision_restart_peer(struct enclave *enclave);
int64_t supervision_use_power(struct enclave *enclave);
