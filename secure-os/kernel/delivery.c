/*
 * `start: proxy`. Linux has the program copied into the enclave's own memory, and only that copy is
 * hashed. Every call abandons the work before it, so no page can change under a hash that counts.
 */
#include "crypto/crypto.h"
#include "kernel/kernel.h"
#include "portable/try_lock.h"

/* For how long one call keeps Linux from its own interrupts. Enclaves preempt it at once. */
#define SLICE_US 250

/* Nothing else is mapped here before the enclave starts. */
#define WINDOW RM_SHARED_BASE

#define VERIFIED 1

static void set_window(struct enclave *enclave, uint64_t page, enum mapping kind)
{
    mmu_map(&enclave->space, WINDOW, page, RM_PAGE_SIZE, kind);
    mmu_flush(&enclave->space);
}

static int64_t copy_page(void *subject)
{
    struct enclave *enclave = subject;
    uint64_t offset = enclave->delivery.offset;
    uint64_t left = enclave->digest->size - offset;

    set_window(enclave, 0, MAP_NOTHING);
    set_window(enclave, enclave->delivery.page, MAP_KERNEL_WINDOW);
    memcpy((uint8_t *)enclave->image + offset, (const void *)WINDOW,
           left < RM_PAGE_SIZE ? left : RM_PAGE_SIZE);
    return 0;
}

static int64_t verify_and_load(void *subject)
{
    struct enclave *enclave = subject;
    const struct digest *digest = enclave->digest;

    set_window(enclave, 0, MAP_NOTHING);
    if (!crypto_has_sha256(enclave->image, digest->size, digest->sha256))
        return -RM_EBADMSG;
    cpu_publish_code(enclave->image, digest->size);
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
    return 0;
}

static int64_t serve(struct enclave *enclave, const uint64_t call[5])
{
    struct delivery *delivery = &enclave->delivery;
    bool awaited = enclave->digest && !atomic_load(&enclave->task->woken);

    if (call[0] == RM_SMC_PROGRAM_SIZE)
        return awaited ? (int64_t)enclave->digest->size : 0;
    if (!awaited)
        return -RM_EEXIST;
    if (call[0] == RM_SMC_COPY_PROGRAM) {
        if (!shared_is_normal_page(system_config.normal_ram, call[2]))
            return -RM_EFAULT;
        if (call[3] % RM_PAGE_SIZE || call[3] >= enclave->digest->size)
            return -RM_EINVAL;
        delivery->page = call[2];
        delivery->offset = call[3];
        work_begin(&enclave->work, copy_page, enclave, &delivery->result);
    } else if (call[0] == RM_SMC_START) {
        work_begin(&enclave->work, verify_and_load, enclave, &delivery->result);
    }
    return enclave->work.active ? run_slice(enclave) : -RM_EINVAL;
}

int64_t delivery_handle(struct enclave *enclave, const uint64_t call[5])
{
    if (!try_lock(&enclave->delivery.busy))
        return -RM_EBUSY;
    int64_t result = serve(enclave, call);

    unlock(&enclave->delivery.busy);
    return result;
}
