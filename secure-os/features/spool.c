#include "kernel/kernel.h"

static struct rm_kept_text *queue_of(const struct enclave *child)
{
    return (struct rm_kept_text *)(child->ram + child->kept_offset);
}

int64_t spool_fill(void *subject)
{
    struct enclave *child = subject;
    struct spool *spool = child->spool;

    if (!spool || !child->signals.fault_jobs_left || !child->kept_size ||
        atomic_load(&spool->ticket))
        return -RM_EPERM;
    uint64_t size = queue_of(child)->size;

    if (!size || size > RM_MOST_KEPT_TEXT)
        return 0;
    memcpy(spool->text, queue_of(child)->text, size);
    cpu_mask_interrupts();
    atomic_store(&spool->ticket, ++spool->fills * RM_SPOOL_TICKET_STEP + size);
    gic_raise_shared(&system_config.gic, system_config.doorbell_interrupt);
    return 0;
}

void spool_restore(struct enclave *child)
{
    struct spool *spool = child->spool;
    uint64_t ticket = atomic_load(&spool->ticket);

    /* Neither side waits for the other, so in a dead heat the text is printed twice. */
    atomic_store(&spool->ticket, 0);
    if (!ticket || atomic_load(&spool->taken) == ticket)
        return;
    queue_of(child)->size = ticket % RM_SPOOL_TICKET_STEP;
    memcpy(queue_of(child)->text, spool->text, ticket % RM_SPOOL_TICKET_STEP);
    /* This life may end before its library has looked at the queue. */
    child->signals.fault_handler = spool->fault_handler;
}

int64_t spool_serve_linux(struct spool *spool, const uint64_t call[5])
{
    uint64_t ticket = atomic_load(&spool->ticket);
    uint32_t bytes;

    if (call[0] == RM_SMC_SPOOL_TICKET)
        return atomic_load(&spool->taken) == ticket ? 0 : (int64_t)ticket;
    if (!ticket || call[2] != ticket)
        return -RM_ENOENT;
    if (call[0] == RM_SMC_SPOOL_TAKE) {
        atomic_store(&spool->taken, ticket);
        return 0;
    }
    if (call[3] >= RM_MOST_KEPT_TEXT / sizeof bytes)
        return -RM_EINVAL;
    memcpy(&bytes,
           spool->text + index_nospec(call[3], RM_MOST_KEPT_TEXT / sizeof bytes) * sizeof bytes,
           sizeof bytes);
    return bytes;
}
