// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reads the text that a child has left with the secure OS. */
#include <linux/uaccess.h>

#include <ringmaster/abi/smc.h>

#include "module.h"

long rm_spool_take(u64 enclave, struct rm_spooled __user *to)
{
    long ticket = rm_smc(RM_SMC_SPOOL_TICKET, enclave, 0, 0, 0);
    long size = ticket % RM_SPOOL_TICKET_STEP;

    if (ticket <= 0)
        return ticket;
    for (size_t word = 0; word * sizeof(u32) < size; word++) {
        long bytes = rm_smc(RM_SMC_SPOOL_READ, enclave, ticket, word, 0);

        /* The child's next life has it. */
        if (bytes < 0)
            return 0;
        if (put_user((u32)bytes, &to->words[word]))
            return -EFAULT;
    }
    return rm_smc(RM_SMC_SPOOL_TAKE, enclave, ticket, 0, 0) ? 0 : size;
}
