/* What others may know of an enclave, and of Linux. Another core's figures may be a job apart. */
#include "kernel/kernel.h"

struct linux_life linux_life;

static enum rm_state state_of(const struct enclave *enclave)
{
    bool is_stopped = enclave->task->state == TASK_STOPPED;

    if (enclave->task->state == TASK_DORMANT || (enclave->parent && !enclave->ram))
        return enclave->stop.count ? RM_STATE_STOPPED : RM_STATE_NOT_STARTED;
    if (is_stopped || enclave->signals.fault_jobs_left ||
        (supervision_of(enclave) && enclave->supervision->is_down))
        return enclave->stop.restarts ? RM_STATE_RESTARTING : RM_STATE_STOPPED;
    return RM_STATE_RUNNING;
}

/* Never the address that a fault touched, or a wild one, which could be made of a secret. */
static uint64_t code_address(const struct enclave *enclave, uint64_t address)
{
    return address - RM_IMAGE_BASE < enclave->memory ? address : 0;
}

int64_t status_of(const struct enclave *enclave, uint64_t item, bool is_for_linux)
{
    const struct stop *stop = &enclave->stop;
    const struct task_stats *stats = &enclave->task->stats;
    enum rm_state state = state_of(enclave);
    bool is_hidden = is_for_linux && enclave->holds_secrets;
    const uint64_t items[RM_STATUS_FRAMES] = {
        /* Whether it restarts tells how it ended. */
        [RM_STATUS_STATE] = is_hidden && state == RM_STATE_RESTARTING ? RM_STATE_STOPPED : state,
        [RM_STATUS_STOPS] =
            !is_hidden && stop->cause == RM_CAUSE_EXIT && enclave->parent ? 0 : stop->count,
        [RM_STATUS_RESTARTS] = stop->count - (stop->count && state != RM_STATE_RUNNING),
        [RM_STATUS_JOBS] = stats->jobs,
        [RM_STATUS_OVERRUNS] = startup_counted_overruns(enclave),
        [RM_STATUS_MISSES] = stats->misses,
        [RM_STATUS_LONGEST_RUN] = stats->longest_run,
        [RM_STATUS_WORST_RESPONSE] = stats->worst_response,
        [RM_STATUS_CAUSE] = stop->cause,
        [RM_STATUS_EXIT_STATUS] = is_for_linux && enclave->parent ? 0 : (uint32_t)stop->status,
        [RM_STATUS_FAULT] = stop->last_fault,
        [RM_STATUS_PC] = code_address(enclave, stop->pc),
        [RM_STATUS_CALLER] = code_address(enclave, stop->caller),
    };

    if (item >= RM_STATUS_NAME) {
        size_t length = strlen(enclave->name);

        item -= RM_STATUS_NAME;
        return item < length ? enclave->name[index_nospec(item, length)] : 0;
    }
    if (is_hidden && item > RM_STATUS_RESTARTS)
        return -RM_EACCES;
    if (item < RM_STATUS_FRAMES)
        return (int64_t)items[index_nospec(item, is_hidden ? RM_STATUS_JOBS : RM_STATUS_FRAMES)];
    uint32_t frame = stop->frames[index_nospec(item - RM_STATUS_FRAMES, RM_MOST_FRAMES)];

    return frame ? (int64_t)(RM_IMAGE_BASE + frame) : 0;
}

int64_t status_of_linux(void)
{
    bool is_up = linux_life.is_up && cpu_counter() < linux_life.due;

    return (int64_t)(linux_life.restarts << RM_LINUX_RESTARTS_SHIFT |
                     linux_life.cause << RM_LINUX_CAUSE_SHIFT | is_up);
}
