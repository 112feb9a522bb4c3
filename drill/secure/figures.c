/* Each enclave's jobs in each scenario. Only an enclave's own core writes its entries. */
#include "probe.h"

/* Small, to fit the room that the plan leaves in the kernel. */
static struct figures {
    uint32_t jobs, misses, overruns, faults, worst_response;
} table[DRILL_SCENARIOS][DRILL_ENCLAVES];

static struct booked {
    uint32_t jobs, misses, overruns;
} booked[DRILL_ENCLAVES];

/* The kernel keeps only an enclave's last stop, which a later one would hide. */
static struct stops {
    uint64_t fault_pc, fault_caller;
    uint32_t supervised;
    int status; /* of its first exit that failed, or else of one that was for good */
    uint8_t exit_scenario;
    bool has_faulted, has_exited;
} stops[DRILL_ENCLAVES];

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

static void note_exit(struct stops *own, uint64_t scenario, const struct enclave *enclave)
{
    const struct stop *stop = &enclave->stop;
    bool is_to_update = update_of(enclave) && stop->status == RM_EXIT_TO_UPDATE;

    if (enclave->parent || own->status || is_to_update || (stop->restarts && !stop->status))
        return;
    own->has_exited = true;
    own->status = stop->status;
    own->exit_scenario = (uint8_t)scenario;
}

void figures_count_stop(uint64_t scenario, const struct enclave *enclave)
{
    struct stops *own = &stops[enclave_index(enclave)];

    if (enclave->stop.cause == RM_CAUSE_EXIT) {
        note_exit(own, scenario, enclave);
    } else if (enclave->stop.cause == RM_CAUSE_REQUEST) {
        own->supervised++;
    } else {
        table[scenario][enclave_index(enclave)].faults++;
        own->has_faulted = true;
        own->fault_pc = enclave->stop.pc;
        own->fault_caller = enclave->stop.caller;
    }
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
        const struct enclave *enclave = &system_config.enclaves[i];
        const struct stops *own = &stops[i];

        if (own->has_faulted)
            probe_say("fault %zu %lu %lu", i, own->fault_pc, own->fault_caller);
        if (own->has_exited)
            probe_say("exit %zu %u %d", i, own->exit_scenario, own->status);
        if (enclave->stop.count && update_of(enclave) && enclave->task->state == TASK_DORMANT)
            probe_say("unloaded %zu", i);
        if (own->supervised)
            probe_say("supervised %zu %u", i, own->supervised);
    }
}
