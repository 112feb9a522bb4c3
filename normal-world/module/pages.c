// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Hands pages to the secure OS, which decides whether to take them. */
#include <linux/cpu.h>
#include <linux/export.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include <ringmaster/abi/memory.h>
#include <ringmaster/abi/smc.h>

#include "module.h"

static_assert(PAGE_SIZE == RM_PAGE_SIZE, "the secure OS shares pages of 4 KiB");

static int pin(unsigned long address, unsigned int flags, struct page **page)
{
    int status = pin_user_pages_fast(address, 1, flags, page);

    cond_resched();
    if (status == 1)
        return 0;
    return status < 0 ? status : -EFAULT;
}

static int pin_and_add(unsigned long function, u64 enclave, const struct rm_range *ranges,
                       size_t count, unsigned long *added)
{
    for (size_t i = 0; i < count; i++) {
        for (unsigned long n = 0; n < ranges[i].pages; n++, ++*added) {
            struct page *page;
            int status = pin(ranges[i].address + n * PAGE_SIZE, FOLL_WRITE | FOLL_LONGTERM, &page);

            if (status)
                return status;
            status = (int)rm_smc_retry(function, enclave, PFN_PHYS(page_to_pfn(page)), 0, 0);
            if (status) {
                unpin_user_page(page);
                return status;
            }
        }
    }
    return 0;
}

static void drop_and_unpin(unsigned long function, u64 enclave, unsigned long count)
{
    while (count--) {
        long address = rm_smc_retry(function, enclave, 0, 0, 0);

        if (address < 0)
            return;
        unpin_user_page(pfn_to_page(PHYS_PFN(address)));
        cond_resched();
    }
}

int rm_share(u64 enclave, const struct rm_range *ranges, size_t count, u64 tag, const u64 detail[2])
{
    unsigned long added = 0;
    int status = pin_and_add(RM_SMC_ADD_PAGE, enclave, ranges, count, &added);

    if (!status)
        status = (int)rm_smc_retry(RM_SMC_COMMIT, enclave, tag, detail[0], detail[1]);
    /* Committed pages stay pinned even after the proxy dies: the enclave still writes to them. */
    if (status)
        drop_and_unpin(RM_SMC_DROP_PAGE, enclave, added);
    return status;
}

static long add_page(void *arguments)
{
    const u64 *enclave_and_page = arguments;

    return rm_smc_retry(RM_SMC_ADD_PAGE, enclave_and_page[0], enclave_and_page[1], 0, 0);
}

int rm_add_page(u64 enclave, struct page *page)
{
    u64 arguments[] = {enclave, PFN_PHYS(page_to_pfn(page))};
    long status = add_page(arguments);
    unsigned int core;

    if (status != -EAGAIN)
        return (int)status;
    /* Only the enclave's own core can change a page under it. */
    cpus_read_lock();
    for_each_online_cpu(core)
    {
        status = work_on_cpu((int)core, add_page, arguments);
        if (status != -EAGAIN)
            break;
    }
    cpus_read_unlock();
    if (status == -EAGAIN)
        pr_err(KBUILD_MODNAME ": Linux can attach to an enclave only while its core is online\n");
    return (int)status;
}
EXPORT_SYMBOL_GPL(rm_add_page);

int rm_replace_page(u64 enclave, unsigned long address)
{
    struct page *page;
    int status = pin(address, FOLL_WRITE | FOLL_LONGTERM, &page);

    if (!status && (status = rm_add_page(enclave, page)))
        unpin_user_page(page);
    return status;
}

int rm_offer_rings(u64 enclave, const struct rm_range ranges[RM_RING_PAGES], const u64 detail[2])
{
    unsigned long added = 0;

    drop_and_unpin(RM_SMC_DROP_SPARE, enclave, RM_RING_PAGES);
    int status = pin_and_add(RM_SMC_ADD_SPARE, enclave, ranges, RM_RING_PAGES, &added);

    if (status)
        return status;
    return (int)rm_smc_retry(RM_SMC_OFFER_SPARE, enclave, 0, detail[0], detail[1]);
}

static int run_to_completion(unsigned long function, u64 enclave, u64 page, u64 offset)
{
    long status = rm_smc_retry(function, enclave, page, offset, 0);

    while (status == -EINPROGRESS) {
        cond_resched();
        status = rm_smc_retry(RM_SMC_RESUME, enclave, 0, 0, 0);
    }
    return (int)status;
}

static void nudge(void *unused)
{
    rm_smc(RM_SMC_NUDGE, 0, 0, 0, 0);
}

int rm_start_program(u64 enclave, const struct rm_program *program)
{
    if (!PAGE_ALIGNED(program->address))
        return -EINVAL;
    if (program->size > rm_smc_retry(RM_SMC_PROGRAM_SIZE, enclave, 0, 0, 0))
        return -EBADMSG;
    for (u64 offset = 0; offset < program->size; offset += PAGE_SIZE) {
        struct page *page;
        int status = pin(program->address + offset, 0, &page);

        if (status)
            return status;
        status =
            run_to_completion(RM_SMC_COPY_PROGRAM, enclave, PFN_PHYS(page_to_pfn(page)), offset);
        unpin_user_page(page);
        if (status)
            return status;
    }
    int status = run_to_completion(RM_SMC_START, enclave, program->size, 0);

    /* On this core, the enclave would only keep its proxy from getting ready. */
    if (!status)
        smp_call_function(nudge, NULL, false);
    return status;
}
