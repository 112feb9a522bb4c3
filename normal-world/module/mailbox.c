// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Carries a call to an enclave. An endpoint lasts as long as its pages, and so as Linux. */
#include "mailbox.h"

#include <linux/cpu.h>
#include <linux/export.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "module.h"

/* How often a caller that has had no reply looks whether it can still get one. */
#define PATIENCE (HZ / 4)

static struct rm_endpoint *endpoints[RM_MAX_ENCLAVES];

struct rm_endpoint *rm_endpoint_of(u64 enclave)
{
    return enclave < RM_MAX_ENCLAVES ? smp_load_acquire(&endpoints[enclave]) : NULL;
}
EXPORT_SYMBOL_GPL(rm_endpoint_of);

static void *map_pages(struct file *memory, pgoff_t first, unsigned int count)
{
    struct page **pages = kcalloc(count, sizeof(struct page *), GFP_KERNEL);
    unsigned int found = 0;

    /* They are pinned for good, so they need no reference of ours. */
    for (; pages && found < count; found++) {
        pages[found] = shmem_read_mapping_page(memory->f_mapping, first + found);
        if (IS_ERR(pages[found]))
            break;
        put_page(pages[found]);
    }
    void *start = found == count ? vmap(pages, count, VM_MAP, PAGE_KERNEL) : NULL;

    kfree((void *)pages);
    return start;
}

int rm_mailbox_open(u64 enclave, const struct rm_offer *offer, struct file *memory, pgoff_t first)
{
    if (endpoints[enclave])
        return 0;
    struct rm_endpoint *endpoint = kzalloc(sizeof(*endpoint), GFP_KERNEL);

    if (!endpoint)
        return -ENOMEM;
    endpoint->mailbox = map_pages(memory, first, PFN_UP(RM_MAILBOX_OVERHEAD + offer->size));
    if (!endpoint->mailbox) {
        kfree(endpoint);
        return -ENOMEM;
    }
    endpoint->enclave = enclave;
    endpoint->offer = *offer;
    mutex_init(&endpoint->lock);
    smp_store_release(&endpoints[enclave], endpoint);
    return 0;
}

struct announcement {
    u64 enclave;
    long status;
};

static void announce_here(void *argument)
{
    struct announcement *announcement = argument;

    announcement->status = rm_smc(RM_SMC_CALL, announcement->enclave, 0, 0, 0);
}

/* Only its own core can wake an enclave. If that is offline, the enclave must look by itself. */
static void announce(struct rm_endpoint *endpoint)
{
    struct announcement announcement = {endpoint->enclave, -EAGAIN};

    for (unsigned int tries = 0; tries < nr_cpu_ids; tries++) {
        smp_call_function_single((int)endpoint->core, announce_here, &announcement, true);
        if (announcement.status != -EAGAIN)
            return;
        endpoint->core = (endpoint->core + 1) % nr_cpu_ids;
    }
}

static bool has_replied(const struct rm_endpoint *endpoint)
{
    /* Pairs with the enclave's release of its reply. */
    return smp_load_acquire(&endpoint->mailbox->replied) == READ_ONCE(endpoint->mailbox->sent);
}

/* Labels can make a restart look like a stop, so only one that lasts counts. */
static bool has_stopped(const struct rm_endpoint *endpoint, bool *seemed_stopped)
{
    bool before = *seemed_stopped;

    *seemed_stopped = rm_status_item(endpoint->enclave, RM_STATUS_STATE) == RM_STATE_STOPPED;
    return before && *seemed_stopped;
}

int rm_endpoint_await(struct rm_endpoint *endpoint)
{
    unsigned long due = jiffies;
    bool seemed_stopped = false, is_first = true;
    int seen = 0, status = 0;

    while (!status && !has_replied(endpoint)) {
        if (time_before(jiffies, due)) {
            status = rm_doorbell_wait_killable(&seen, PATIENCE);
            continue;
        }
        if (!is_first && has_stopped(endpoint, &seemed_stopped))
            return -EPIPE;
        /* Again and again, since a new life of the enclave has heard of no call. */
        announce(endpoint);
        due = jiffies + PATIENCE;
        is_first = false;
    }
    return status;
}
EXPORT_SYMBOL_GPL(rm_endpoint_await);

int rm_endpoint_send(struct rm_endpoint *endpoint)
{
    struct rm_mailbox *mailbox = endpoint->mailbox;

    WRITE_ONCE(mailbox->taken, READ_ONCE(mailbox->sent));
    /* Pairs with the enclave's acquire of the call. */
    smp_store_release(&mailbox->sent, READ_ONCE(mailbox->sent) + 1);
    return rm_endpoint_await(endpoint);
}
EXPORT_SYMBOL_GPL(rm_endpoint_send);
