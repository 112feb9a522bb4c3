// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Hands pages to the secure OS, which decides whether to take them. */
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sched.h>

#include <ringmaster/abi/memory.h>
#include <ringmaster/abi/smc.h>

#include "module.h"

static_assert(PAGE_SIZE == RM_PAGE_SIZE, "the secure OS shares pages of 4 KiB");

/* The secure OS refuses overlapping calls instead of making one wait. */
static DEFINE_MUTEX(registration);

static int add_page(u64 enclave, unsigned long address)
{
    struct page *page;
    int status = pin_user_pages_fast(address, 1, FOLL_WRITE | FOLL_LONGTERM, &page);

    if (status != 1)
        return status < 0 ? status : -EFAULT;
    status = (int)rm_smc(RM_SMC_ADD_PAGE, enclave, PFN_PHYS(page_to_pfn(page)), 0, 0);
    if (status)
        unpin_user_page(page);
    return status;
}

static void drop_pages(u64 enclave, unsigned long count)
{
    while (count--) {
        long address = rm_smc(RM_SMC_DROP_PAGE, enclave, 0, 0, 0);

        if (WARN_ON(address < 0))
            return;
        unpin_user_page(pfn_to_page(PHYS_PFN(address)));
        cond_resched();
    }
}

int rm_share(u64 enclave, const struct rm_range *ranges, size_t count, u64 tag, const u64 detail[2])
{
    unsigned long added = 0;
    int status = 0;

    mutex_lock(&registration);
    for (size_t i = 0; i < count; i++) {
        for (unsigned long page = 0; page < ranges[i].pages && !status; page++) {
            status = add_page(enclave, ranges[i].address + page * PAGE_SIZE);
            added += !status;
            cond_resched();
        }
    }
    if (!status)
        status = (int)rm_smc(RM_SMC_COMMIT, enclave, tag, detail[0], detail[1]);
    /* Committed pages stay pinned even after the proxy dies: the enclave still writes to them. */
    if (status)
        drop_pages(enclave, added);
    mutex_unlock(&registration);
    return status;
}
