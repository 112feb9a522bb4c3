/* Tasks, chains and bus transfers, in each scenario. Each row is written by one core at a time. */
#include "probe.h"

#define NO_ROW (-1)

static struct figures {
    uint32_t count, misses, overruns, worst;
} table[DRILL_SCENARIOS][DRILL_PARTS + 1];

static struct figures *book(uint64_t scenario, int row, uint64_t time)
{
    struct figures *figures = &table[scenario][row];

    figures->count++;
    if (time > figures->worst)
        figures->worst = (uint32_t)earlier(time, UINT32_MAX);
    return figures;
}

/* One input at a time is followed along each chain. It comes just too late for a job. */
static const struct stage {
    int enclave, task; /* or NO_ROW, for the enclave itself */
} stages[] = DRILL_STAGES;
static const struct chain {
    int row;
    size_t first, end;
} chains[DRILL_CHAINS + 1] = DRILL_CHAIN_STAGES;

static struct input {
    _Atomic size_t passed; /* stages */
    uint64_t came, handed_on;
} inputs[DRILL_CHAINS + 1];

static const struct task *task_of(const struct stage *stage)
{
    const struct enclave *enclave = &system_config.enclaves[stage->enclave];

    return stage->task == NO_ROW ? enclave->task : &enclave->threads->queue.tasks[stage->task];
}

/* Then a job of the second that is released meanwhile has yet to start. */
static bool runs_first(const struct task *one, const struct task *other)
{
    return one->queue == other->queue && one->queue->policy == SCHED_FIXED_PRIORITY &&
           one->rank < other->rank;
}

static void follow(uint64_t scenario, size_t index, const struct task *task, uint64_t end)
{
    const struct chain *chain = &chains[index];
    struct input *input = &inputs[index];
    size_t passed = input->passed;

    if (task != task_of(&stages[chain->first + passed]))
        return;
    if (passed == 0) {
        /* Input ends a sleep, so it has waited a period at most. */
        input->came = task->release - earlier(task->release, task->period);
    } else if (task->release < input->handed_on) {
        return;
    }
    input->handed_on = end;
    if (chain->first + passed + 1 < chain->end &&
        runs_first(task, task_of(&stages[chain->first + passed + 1])))
        input->handed_on = task->release;
    if (chain->first + ++passed == chain->end) {
        book(scenario, chain->row, end - input->came);
        passed = 0;
    }
    input->passed = passed;
}

void parts_at_job_end(uint64_t scenario, const struct task *task, uint64_t end)
{
    for (size_t index = 0; index != DRILL_CHAINS; index++)
        follow(scenario, index, task, end);
}

void parts_collect_task(uint64_t scenario, const struct enclave *enclave, const struct task *task)
{
    static const int first_rows[DRILL_ENCLAVES] = DRILL_FIRST_TASK_ROWS;
    static struct figures booked[DRILL_PARTS + 1];
    int row = first_rows[enclave_index(enclave)] + (int)(task - enclave->threads->queue.tasks);
    struct figures *figures = &table[scenario][row], *before = &booked[row];

    if ((uint32_t)task->stats.jobs != before->count)
        book(scenario, row, task->stats.last_response);
    figures->misses += (uint32_t)task->stats.misses - before->misses;
    figures->overruns += (uint32_t)task->stats.overruns - before->overruns;
    *before = (struct figures){(uint32_t)task->stats.jobs, (uint32_t)task->stats.misses,
                               (uint32_t)task->stats.overruns, 0};
}

#if WITH_BUS
static const int8_t client_of[DRILL_BUSES][BUS_MOST_REQUESTS] = DRILL_REQUEST_CLIENTS;
static const int first_client_rows[DRILL_BUSES] = DRILL_FIRST_CLIENT_ROWS;
static uint64_t submitted[DRILL_BUSES][BUS_MOST_REQUESTS];

static void book_transfer(uint64_t scenario, size_t bus, size_t index, uint64_t end)
{
    uint64_t since = submitted[bus][index];

    if (since && end > since && client_of[bus][index] != NO_ROW)
        book(scenario, first_client_rows[bus] + client_of[bus][index], end - since);
}

/* `finished` is still that of its last transfer. */
void parts_at_request(uint64_t scenario, const struct request *request, uint64_t finished,
                      uint64_t now)
{
    for (size_t bus = 0; bus < DRILL_BUSES; bus++) {
        uintptr_t offset = (uintptr_t)request - (uintptr_t)system_config.buses[bus].requests;
        size_t index = offset / sizeof *request;

        if (index >= system_config.buses[bus].request_count)
            continue;
        book_transfer(scenario, bus, index, finished);
        submitted[bus][index] = now;
    }
}
#endif

void parts_finish(uint64_t scenario, uint64_t end)
{
    for (size_t i = 0; i < system_config.enclave_count; i++) {
        const struct enclave *enclave = &system_config.enclaves[i];

        for (size_t task = 0; enclave->threads && task < enclave->threads->queue.count; task++)
            parts_collect_task(scenario, enclave, &enclave->threads->queue.tasks[task]);
    }
#if WITH_BUS
    for (size_t bus = 0; bus < DRILL_BUSES; bus++) {
        for (size_t index = 0; index < system_config.buses[bus].request_count; index++) {
            const struct request *request = &system_config.buses[bus].requests[index];

            /* One that is still pending has taken at least until now. */
            book_transfer(scenario, bus, index,
                          request->state == REQUEST_PENDING ? end : request->finished);
        }
    }
#endif
    (void)end;
}

void parts_say(uint64_t scenario)
{
    for (int row = 0; row != DRILL_PARTS; row++) {
        const struct figures *figures = &table[scenario][row];

        probe_say("part %lu %d %u %u 0 %u %u", scenario, row, figures->count, figures->misses,
                  figures->worst, figures->overruns);
    }
}
