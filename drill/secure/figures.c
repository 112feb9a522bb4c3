/* Each enclave's jobs in each scenario. Only an enclave's own core writes its entries. */
#include "probe.h"

/* Small, to fit the room that the plan leaves in the kernel. */
static struct figures {
    uint32_t jobs, misses, overruns, faults, worst_response;
} table[DRILL_SCENARIOS][DRILL_ENCLAVES];

static struct booked {
    uint32_t jobs, misses, overruns;
} booked[DRILL_ENCLAVES];

static uint8_t stopped_in[DRILL_ENCLAVES];

bool figures_collect(uint64_t scenario, const struct task *task)
{
    if (!task->enclave)
        return false;
    uint64_t index = enclave_index(task->enclave);
    struct figures *figures = &table[scenario][index];
    struct booked now = {(uint32_t)task->stats.jobs, (uint32_t)task->stats.misses,
                         (uint32_t)startup_counted_overruns(task->enclave)};

    if (now.jobs != booked[index].jobs && task->stats.last_response > figures->worst_response)
        figures->worst_response = (uint32_t)earlier(task->stats.last_response, UINT32_MAX);
    figures->jobs += now.jobs - booked[index].jobs;
    figures->misses += now.misses - booked[index].misses;
    figures->overruns += now.overruns - booked[index].overruns;
    booked[index] = now;
    return figures->misses;
}

bool figures_is_overdue(const struct task *task, uint64_t now)
{
    uint64_t release = task->queue->due[task->queue->ranks + task->rank];

    /* Lining up has not told the queue. */
    if (task->state != TASK_READY && task->next_release > release)
        release = task->next_release;
    return !task->parent && release < now && now - release > task->deadline;
}

void figures_count_overdue(uint64_t scenario, const struct task *task, uint64_t end)
{
    table[scenario][enclave_index(task->enclave)].misses += figures_is_overdue(task, end);
}

void figures_count_stop(uint64_t scenario, const struct enclave *enclave)
{
    stopped_in[enclave_index(enclave)] = (uint8_t)scenario;
    table[scenario][enclave_index(enclave)].faults += enclave->stop.cause != RM_CAUSE_EXIT;
}

void figures_say(uint64_t scenario)
{
    for (size_t i = 0; i < system_config.enclave_count; i++) {
        const struct figures *figures = &table[scenario][i];

        probe_say("enclave %lu %zu %u %u %u %u %u", scenario, i, figures->jobs, figures->misses,
                  figures->faults, figures->worst_response, figures->overruns);
    }
}

void figures_say_stops(void)
{
    for (size_t i = 0; i < system_config.enclave_count; i++) {
        const struct stop *stop = &system_config.enclaves[i].stop;

        if (stop->fault)
            probe_say("fault %zu %lu %lu", i, stop->pc, stop->caller);
        if (stop->count && stop->cause == RM_CAUSE_EXIT && !system_config.enclaves[i].parent)
            probe_say("exit %zu %u %d", i, stopped_in[i], stop->status);
    }
}
