/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGMASTER_MODULE_H
#define RINGMASTER_MODULE_H

#include <linux/arm-smccc.h>
#include <linux/types.h>

static inline long rm_smc(unsigned long function, u64 a, u64 b, u64 c, u64 d)
{
    struct arm_smccc_res result;

    arm_smccc_smc(function, a, b, c, d, 0, 0, 0, &result);
    return (long)result.a0;
}

struct rm_range {
    unsigned long address; /* in the current process */
    unsigned long pages;
};

/* Pins the ranges for good and registers them as one region, or changes nothing. */
int rm_share(u64 enclave, const struct rm_range *ranges, size_t count, u64 tag,
             const u64 detail[2]);

int rm_doorbell_init(void);
void rm_doorbell_exit(void);

/* Sleeps until the bell has rung since `*seen` was last updated here. */
int rm_doorbell_wait(int *seen);

#endif
