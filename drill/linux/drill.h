/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef DRILL_H
#define DRILL_H

#include <linux/arm-smccc.h>
#include <linux/types.h>

#include <ringmaster/abi/limits.h>

#define MAX_LISTED 64

/* What the composer tells the module of the system. */
struct target {
    unsigned long duration, soak, hang; /* in ticks */
    unsigned long normal[2]; /* the base of Linux's first range of RAM, and the end of its last */
    unsigned long secure[2], firmware[2]; /* base and size */
    unsigned long gic[4]; /* version, distributor, the cores' registers, and each one's size */
    unsigned long quotas[RM_MAX_ENCLAVES], devices[MAX_LISTED], interrupts[MAX_LISTED];
    unsigned long called[RM_MAX_ENCLAVES]; /* the indices of the enclaves that have `calls` */
    unsigned int enclave_count, device_count, interrupt_count, called_count, proxied_count;
    unsigned int allowed; /* a set of enum rm_power */
    bool has_watchdog;
};

extern struct target target;

/* `step` is repeated until the time is up, on every core unless `alone` is set. */
struct act {
    const char *name;
    void (*before)(void);
    void (*step)(void);
    void (*after)(void);
    bool alone;
    bool masked; /* with every interrupt masked throughout */
    bool soaks;  /* it lasts for `soak`, if that is longer */
};

extern const struct act idle_act, load_act, masking_act, reading_act, aiming_act;
extern const struct act heat_act, broadcasting_act, contending_act, scrambling_act;
extern const struct act pages_act, smc_storm_act, spawn_storm_act, power_act;
extern const struct act killing_act, stalling_act, corrupting_act, forging_act;
extern const struct act restarting_act, hanging_act, calling_act;
extern const struct act flooding_act, posing_act, garbling_act;

/* As the module loads, before any proxy has attached. */
void inspect_after_restart(void);
void report_tries(void);

void count_tries(long count);

static inline void count_try(void)
{
    count_tries(1);
}

/* Counts a try at something forbidden. */
void judge(bool granted, const char *what, u64 detail);

/* Says that a part of the scenario was not played. `what` completes "Linux could not". */
void give_up(const char *what);

/* The same sequence in every boot. */
u64 next_random(void);

void on_every_core_masked(void (*function)(void));

void freeze_proxies(void);
void thaw_proxies(void);

/* While they are frozen: the physical address of a page that an enclave has, or 0. */
u64 page_of_some_enclave(void);

static inline long smc(unsigned long function, u64 a, u64 b, u64 c)
{
    struct arm_smccc_res result;

    arm_smccc_smc(function, a, b, c, 0, 0, 0, 0, &result);
    return (long)result.a0;
}

#endif
