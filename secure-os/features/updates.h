/* Programs that their maker has signed. One is on trial until the vault has its version. */
#pragma once

#include <ringmaster/abi/update.h>

#include "arch/aarch64/cpu.h"
#include "features/vault.h"

struct update {
    uint8_t key[64];
    struct rm_update built_in; /* with no signature */
    uint64_t trial;
    struct counter *floor;

    uint64_t version, failed_version;
    uint64_t trial_end; /* SCHED_NEVER until it has run, and 0 once there is nothing to record */
    bool is_replaced;   /* so it awaits a program when this life is over */
};

/* Work. It returns 0 if the delivered file may run, and then takes the trailer off it. */
int updates_admit(struct enclave *enclave, bool is_built_in);
/* In each time slice. The enclave neither sleeps nor ends while the vault's record is owed. */
void updates_follow(struct update *own, uint64_t now);
void updates_judge(struct enclave *enclave);

static inline bool updates_has_passed(const struct update *own)
{
    return own && own->trial_end && cpu_counter() >= own->trial_end;
}
