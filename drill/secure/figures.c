/* Each enclave's jobs in each scenario. Only an enclave's own core writes its entries. */
#include "kernel/console.h"
#include "probe.h"

/* Small, to fit the room that the plan leaves in the kernel. */
static struct figures {
    uint32_t jobs, misses, faults, worst_response;
} table[DRILL_SCENARIOS][DRILL_ENCLAVES];

static struct booked {
    uint32_t jobs, misses;
} booked[DRILL_ENCLAVES];

bool figures_collect(uint64_t scenario, const struct task *task)
{
    if (!task->enclave)
        return false;
    uint64_t index = enclave_index(task->enclave);
    struct figures *figures = &table[scenario][index];
    struct booked now = {(uint32_t)task->stats.jobs, (uint32_t)task->stats.misses};

    if (now.jobs != booked[index].jobs && task->stats.last_response > figures->worst_response)
        figures->worst_response = (uint32_t)earlier(task->stats.last_response, UINT32_MAX);
    figures->jobs += now.jobs - booked[index].jobs;
    figures->misses += now.misses - booked[index].misses;
    booked[index] = now;
    return figures->misses;
}

void figures_count_fault(uint64_t scenario, const struct enclave *enclave)
{
    table[scenario][enclave_index(enclave)].faults++;
}

void figures_say(uint64_t scenario)
{
    for (size_t i = 0; i < system_config.enclave_count; i++) {
        const struct figures *figures = &table[scenario][i];

        SAY("enclave %lu %zu %u %u %u %u", scenario, i, figures->jobs, figures->misses,
            figures->faults, figures->worst_response);
    }
}

void figures_say_faults(void)
{
    for (size_t i = 0; i < system_config.enclave_count; i++) {
        const struct stop *stop = &system_config.enclaves[i].stop;

        if (stop->fault)
            SAY("fault %zu %lu %lu", i, stop->pc, stop->caller);
    }
}
