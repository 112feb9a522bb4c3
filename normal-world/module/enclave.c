// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * This state outlives an enclave's proxies. Its shared memory is a file, which each proxy maps at
 * the same address, so the enclave's pointers stay valid.
 */
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>
#include <linux/wait.h>

#include <ringmaster/abi/smc.h>

#include "module.h"

/* Linux puts nothing of its own here, even with addresses of 39 bits. */
#define MEMORY_ADDRESS 0x2000000000UL

/* Linux 7 has a new type for these flags. */
#ifdef mk_vma_flags
#define UNRESERVED mk_vma_flags(VMA_NORESERVE_BIT)
#else
#define UNRESERVED VM_NORESERVE
#endif

/* io_uring keeps a dead proxy's files until it has cancelled every request. */
#define CLOSE_TIMEOUT (30L * HZ)

enum ownership {
    FREE,
    OWNED,
    CLOSING,
};

static struct enclave {
    atomic_t ownership;
    struct file *memory;
    u64 shared;
    /* The pages that it had of the last Linux, its rings included. */
    long lost;
    /* This is the first page of the newest rings. */
    struct page *rings;
} enclaves[RM_MAX_ENCLAVES];

static DECLARE_WAIT_QUEUE_HEAD(released);

int rm_enclave_acquire(u64 enclave)
{
    if (enclave >= RM_MAX_ENCLAVES)
        return -ENODEV;
    atomic_t *ownership = &enclaves[enclave].ownership;

    wait_event_killable_timeout(released, atomic_read(ownership) != CLOSING, CLOSE_TIMEOUT);
    return atomic_cmpxchg(ownership, FREE, OWNED) == FREE ? 0 : -EEXIST;
}

void rm_enclave_closing(u64 enclave)
{
    atomic_set(&enclaves[enclave].ownership, CLOSING);
}

void rm_enclave_release(u64 enclave)
{
    atomic_set_release(&enclaves[enclave].ownership, FREE);
    wake_up_all(&released);
}

static int map(const struct enclave *state, u64 offset, u64 size)
{
    unsigned long address =
        vm_mmap(state->memory, MEMORY_ADDRESS + offset, size, PROT_READ | PROT_WRITE,
                MAP_SHARED | MAP_FIXED_NOREPLACE, offset);

    return IS_ERR_VALUE(address) ? (int)address : 0;
}

int rm_enclave_map_memory(u64 enclave)
{
    struct enclave *state = &enclaves[enclave];

    if (state->memory)
        return state->shared ? map(state, 0, state->shared) : 0;
    struct file *memory = shmem_file_setup(KBUILD_MODNAME, 0, UNRESERVED);

    if (IS_ERR(memory))
        return (int)PTR_ERR(memory);
    /* Pinning a movable page first moves it, and that waits for the core of a spinning enclave. */
    mapping_set_gfp_mask(memory->f_mapping, GFP_HIGHUSER);
    state->memory = memory;
    /* The secure OS keeps these pages, so the record of them has to stay too. */
    __module_get(THIS_MODULE);
    return 0;
}

/* They only wait to be told of the new ones, so no proxy keeps them mapped. */
static int replace_ring_page(u64 enclave, bool is_first)
{
    unsigned long address =
        vm_mmap(NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, 0);
    struct page *page;

    if (IS_ERR_VALUE(address))
        return (int)address;
    int status = get_user_pages_fast(address, 1, FOLL_WRITE, &page) == 1 ? 0 : -EFAULT;

    if (!status) {
        status = rm_replace_page(enclave, address);
        if (!status && is_first)
            enclaves[enclave].rings = page;
        else
            put_page(page);
    }
    vm_munmap(address, PAGE_SIZE);
    return status;
}

/* After Linux's restart. A proxy that dies amid this leaves the rest to the next. */
int rm_enclave_replace_lost_pages(u64 enclave)
{
    struct enclave *state = &enclaves[enclave];
    long left = rm_smc(RM_SMC_LOST_PAGES, enclave, false, 0, 0);
    long rings = rm_smc(RM_SMC_LOST_PAGES, enclave, true, 0, 0);
    int status = 0;

    if (left > 0 && !state->lost) {
        u64 size = (left - (rings < 0 ? 0 : RM_RING_PAGES)) * PAGE_SIZE;

        status = size ? map(state, 0, size) : 0;
        if (status)
            return status;
        i_size_write(file_inode(state->memory), (loff_t)size);
        state->shared = size;
        state->lost = left;
    }
    for (long position = state->lost - left; !status && position < state->lost; position++) {
        long offset = rings >= 0 && position >= rings ? position - RM_RING_PAGES : position;

        if (offset != position && offset < rings)
            status = replace_ring_page(enclave, position == rings);
        else
            status = rm_replace_page(enclave, MEMORY_ADDRESS + offset * PAGE_SIZE);
    }
    return status;
}

int rm_enclave_share(u64 enclave, u64 tag, u32 size)
{
    struct enclave *state = &enclaves[enclave];
    struct rm_range range = {MEMORY_ADDRESS + state->shared, size / PAGE_SIZE};
    u64 detail[2] = {range.address};
    struct inode *file = file_inode(state->memory);
    int status = map(state, state->shared, size);

    if (status)
        return status;
    /* It is never longer than what is shared, so a proxy can leave nothing else in it. */
    i_size_write(file, (loff_t)(state->shared + size));
    status = rm_share(enclave, &range, 1, tag, detail);
    if (status) {
        vm_munmap(range.address, size);
        i_size_write(file, (loff_t)state->shared);
        shmem_truncate_range(file, (loff_t)state->shared, -1);
    } else {
        state->shared += size;
    }
    return status;
}

static int share_rings(const struct enclave *state, const struct rm_attach *request)
{
    struct rm_range ranges[RM_RING_PAGES];
    u64 detail[2];

    for (size_t i = 0; i < RM_RING_PAGES; i++) {
        if (!PAGE_ALIGNED(request->pages[i]))
            return -EINVAL;
        ranges[i] = (struct rm_range){request->pages[i], 1};
    }
    memcpy(detail, &request->layout, sizeof(detail));
    if (!state->rings)
        return rm_share(request->enclave, ranges, RM_RING_PAGES, RM_TAG_RINGS, detail);

    struct rm_ring_notes *notes = page_address(state->rings) + RM_RING_NOTES;

    WRITE_ONCE(notes->replaced, true);
    return rm_offer_rings(request->enclave, ranges, detail);
}

/* It always follows the page for output, so that a restarted Linux finds it there. */
static int share_mailbox(u64 enclave, const struct rm_offer *offer)
{
    const struct enclave *state = &enclaves[enclave];
    u32 size = PAGE_ALIGN(RM_MAILBOX_OVERHEAD + offer->size);
    int status = state->shared == PAGE_SIZE ? rm_enclave_share(enclave, RM_TAG_MAILBOX, size) : 0;

    return status ?: rm_mailbox_open(enclave, offer, state->memory, 1);
}

int rm_enclave_attach(const struct rm_attach *request, const struct rm_offer *offer)
{
    struct enclave *state = &enclaves[request->enclave];
    struct page *page;
    int status = state->shared ? 0 : rm_enclave_share(request->enclave, RM_TAG_OUTPUT, PAGE_SIZE);

    if (!status && offer)
        status = share_mailbox(request->enclave, offer);
    if (status)
        return status;
    if (get_user_pages_fast(request->pages[0], 1, FOLL_WRITE, &page) != 1)
        return -EFAULT;
    rm_calendar_update(page);
    status = share_rings(state, request);
    if (!status) {
        rm_calendar_track(request->enclave, page);
        swap(state->rings, page);
    }
    if (page)
        put_page(page);
    return status;
}
