#include "enclave_limits.h"

#include "../../../lib/kernel.h"
#include "../../../lib/ticks.h"

const struct limits *limits(void)
{
    static struct limits known;

    if (!known.period) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {0};

        rm_syscall(RM_SYS_LIMITS, x);
        known = (struct limits){rm_ticks_to_ns(x[1]), rm_ticks_to_ns(x[2]), x[3], x[4], x[5]};
    }
    return &known;
}
