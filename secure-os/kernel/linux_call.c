/* All that Linux can ask of the kernel, from two cores at once. Every argument is hostile. */
#include "kernel/kernel.h"
#include "portable/try_lock.h"

static int64_t change_pages(struct enclave *enclave, const uint64_t call[5])
{
    struct normal_ram *ram = system_config.normal_ram;
    struct shared_memory *shared = &enclave->shared;

    if (WITH_RESTART && shared->committed < shared->kept)
        return call[0] == RM_SMC_ADD_PAGE ? restart_replace_page(enclave, call[2]) : -RM_EPROTO;
    switch (call[0]) {
    case RM_SMC_ADD_PAGE:
        return shared_add_page(ram, shared, call[2]);
    case RM_SMC_DROP_PAGE:
        return shared_drop_page(ram, shared);
    case RM_SMC_COMMIT:
        return shared_commit(shared, call[2], &call[3]);
    case RM_SMC_ADD_SPARE:
        return shared_add_spare(ram, shared, call[2]);
    case RM_SMC_DROP_SPARE:
        return shared_drop_spare(ram, shared);
    default:
        return shared_offer_spare(shared, &call[3]);
    }
}

static int64_t bus_call(const uint64_t call[5])
{
    static atomic_bool busy;
    uint64_t finished;

    if (call[1] >= system_config.linux_names.count)
        return -RM_ENOENT;
    uint64_t handle = index_nospec(call[1], system_config.linux_names.count);
    const struct grant *grant = &system_config.linux_grants[handle];
    const struct name *name = &system_config.linux_names.all[handle];

    if (call[0] == RM_SMC_BUS_NAME)
        return call[2] < name->length ? name->text[index_nospec(call[2], name->length)] : 0;
    if (!try_lock(&busy))
        return -RM_EBUSY;
    return unlocked(&busy, call[0] == RM_SMC_BUS_SUBMIT ? bus_submit(grant, call[2], call[3], 0)
                                                        : bus_result(grant, call[2], &finished));
}

int64_t linux_call_handle(const uint64_t call[5])
{
    static atomic_bool pages_are_busy;
    size_t count = system_config.enclave_count;
    struct enclave *enclave =
        call[1] < count ? &system_config.enclaves[index_nospec(call[1], count)] : NULL;

    switch (call[0]) {
    case RM_SMC_NUDGE:
        return 0;
    case RM_SMC_VERSION:
        return RM_SMC_ABI_VERSION;
    case RM_SMC_DOORBELL:
        return system_config.doorbell_interrupt;
    case RM_SMC_ADD_PAGE:
    case RM_SMC_DROP_PAGE:
    case RM_SMC_COMMIT:
    case RM_SMC_ADD_SPARE:
    case RM_SMC_DROP_SPARE:
    case RM_SMC_OFFER_SPARE:
        if (!enclave || !try_lock(&pages_are_busy))
            return enclave ? -RM_EBUSY : -RM_ENODEV;
        return unlocked(&pages_are_busy, change_pages(enclave, call));
    case RM_SMC_PROGRAM_SIZE:
    case RM_SMC_COPY_PROGRAM:
    case RM_SMC_START:
    case RM_SMC_RESUME:
        if (!enclave || !try_lock(&enclave->delivery.busy))
            return enclave ? -RM_EBUSY : -RM_ENODEV;
        return unlocked(&enclave->delivery.busy, delivery_serve(enclave, call));
    case RM_SMC_CALL:
        return WITH_CALLS && enclave ? calls_announce(enclave) : -RM_ENODEV;
    case RM_SMC_EXIT_COUNT:
        return report_exit_count();
    case RM_SMC_STATUS:
        return enclave ? status_of(enclave, call[2], true) : -RM_ENODEV;
    case RM_SMC_HEARTBEAT:
        linux_life.due = cpu_counter() + system_config.linux_silence;
        linux_life.is_up = call[1];
        return (int64_t)system_config.linux_silence;
    case RM_SMC_LINUX_STATUS:
        return status_of_linux();
    case RM_SMC_LOST_PAGES:
        return WITH_RESTART && enclave ? restart_describe_loss(&enclave->shared, call[2]) : 0;
    case RM_SMC_BUS_NAME:
    case RM_SMC_BUS_SUBMIT:
    case RM_SMC_BUS_RESULT:
        return WITH_BUS ? bus_call(call) : -RM_ENOENT;
    case RM_SMC_SPOOL_TICKET:
    case RM_SMC_SPOOL_READ:
    case RM_SMC_SPOOL_TAKE:
        return WITH_SPOOL && enclave && enclave->spool ? spool_serve_linux(enclave->spool, call)
                                                       : -RM_ENODEV;
    case RM_SMC_LOG_END:
    case RM_SMC_LOG_READ:
        return WITH_LOG ? log_serve_linux(call) : -RM_ENODEV;
    default:
        return -1; /* the calling convention's "unknown function" */
    }
}
