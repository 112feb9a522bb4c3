#include "kernel/kernel.h"

int64_t atomic_begin(struct enclave *enclave)
{
    struct section *section = &enclave->section;
    const struct time_slice *slice = &enclave->core->slice;
    uint64_t now = cpu_counter();

    if (!section->longest)
        return -RM_EPERM;
    if (section->state == SECTION_OPEN)
        return -RM_EBUSY;
    /* Whoever is due goes first, so that nobody waits for two sections. */
    if (now >= slice->expiry)
        return -RM_EINTR;
    if (now + section->longest > slice->budget_end)
        return -RM_EAGAIN;
    section->state = SECTION_OPEN;
    section->end = now + section->longest;
    return 0;
}

int64_t atomic_end(struct enclave *enclave)
{
    enum section_state state = enclave->section.state;

    enclave->section.state = SECTION_NONE;
    if (state == SECTION_NONE)
        return -RM_EINVAL;
    return state == SECTION_CUT ? -RM_ETIMEDOUT : 0;
}
