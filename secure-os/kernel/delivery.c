/*
 * `start: proxy`. Linux has the program copied into the enclave's own memory, and only that copy is
 * hashed. Every call abandons the work before it, so no page can change under a hash that counts.
 */
#include <mbedtls/sha256.h>

#include "kernel/kernel.h"

/* For how long one call keeps Linux from its own interrupts. Enclaves preempt it at once. */
#define SLICE_US 250

/* It is in use only while the enclave runs. */
#define WINDOW RM_IMAGE_BASE

#define VERIFIED 1

static void set_window(struct enclave *enclave, uint64_t page, enum mapping kind)
{
    mmu_map(&enclave->space, WINDOW, page, RM_PAGE_SIZE, kind);
    mmu_flush(&enclave->space);
}

static int64_t copy_page(void *subject)
{
    struct enclave *enclave = subject;

    set_window(enclave, 0, MAP_NOTHING);
    set_window(enclave, enclave->delivery.page, MAP_KERNEL_WINDOW);
    memcpy((uint8_t *)enclave->image + enclave->delivery.offset, (const void *)WINDOW,
           RM_PAGE_SIZE);
    return 0;
}

static int64_t verify_and_load(void *subject)
{
    struct enclave *enclave = subject;
    uint64_t size = (uint64_t)(enclave->image_end - enclave->image);
    uint8_t hash[sizeof enclave->digest->sha256];
    bool is_built_in = size == enclave->digest->size &&
                       mbedtls_sha256(enclave->image, size, hash, false) == 0 &&
                       memcmp(hash, enclave->digest->sha256, sizeof hash) == 0;
    int status = is_built_in ? 0 : -RM_EBADMSG;

    if (update_of(enclave))
        status = updates_admit(enclave, is_built_in);
    if (status)
        return status;
    size = (uint64_t)(enclave->image_end - enclave->image);
    /* No hash covers the rest of its last page. */
    memset((uint8_t *)enclave->image_end, 0, RM_WHOLE_PAGES(size) - size);
    cpu_publish_code(enclave->image, size);
    enclave->ram = (uint8_t *)enclave->image + RM_WHOLE_PAGES(size);
    enclave->kept_offset = enclave->kept_size = 0;
    return enclave_load(enclave) ? -RM_EPROTO : VERIFIED;
}

static int64_t run_slice(struct enclave *enclave)
{
    uint64_t expiry = cpu_timer_expiry();

    mmu_switch(&enclave->space);
    cpu_timer_set(earlier(expiry, microseconds_from_now(SLICE_US)));
    work_run(&enclave->work);
    cpu_timer_set(expiry);
    /* The work may go on on another core, so nothing of it may linger on this one. */
    mmu_switch(&kernel_space);
    mmu_flush(&enclave->space);
    BARRIER("dsb ish");
    if (enclave->work.active)
        return -RM_EINPROGRESS;
    if (enclave->delivery.result != VERIFIED)
        return (int64_t)enclave->delivery.result;
    /* From here on the enclave belongs to its own core. */
    atomic_store_explicit(&enclave->task->woken, true, memory_order_release);
    enclave->core->queue.has_news = true;
    return 0;
}

int64_t delivery_serve(struct enclave *enclave, const uint64_t call[5])
{
    struct delivery *delivery = &enclave->delivery;
    bool awaited = enclave->digest && !atomic_load(&enclave->task->woken);

    if (!awaited)
        return call[0] == RM_SMC_PROGRAM_SIZE ? 0 : -RM_EEXIST;
    uint64_t room = update_of(enclave) ? enclave->memory : enclave->digest->size;

    if (call[0] == RM_SMC_PROGRAM_SIZE)
        return (int64_t)room;
    if (call[0] == RM_SMC_COPY_PROGRAM) {
        if (!shared_is_normal_page(system_config.normal_ram, call[2]))
            return -RM_EFAULT;
        if (call[3] % RM_PAGE_SIZE || call[3] >= room)
            return -RM_EINVAL;
        delivery->page = call[2];
        delivery->offset = call[3];
        work_begin(&enclave->work, copy_page, enclave, &delivery->result);
    } else if (call[0] == RM_SMC_START) {
        enclave->image_end = enclave->image + earlier(call[2], room);
        work_begin(&enclave->work, verify_and_load, enclave, &delivery->result);
    }
    return enclave->work.active ? run_slice(enclave) : -RM_EINVAL;
}
