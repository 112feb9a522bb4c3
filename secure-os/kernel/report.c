#include "kernel/report.h"

#include "kernel/console.h"

/* No step starts this close to a release. Wording a line is the longest step. */
#define MARGIN_US 50
#define RETRY_US  1000

/* The core whose line is under way. */
static _Atomic(struct core *) speaker;

static uint64_t to_ticks(uint64_t microseconds)
{
    return microseconds * system_config.timer_hz / 1000000;
}

static uint64_t to_microseconds(uint64_t ticks)
{
    uint64_t hz = system_config.timer_hz;

    return ticks / hz * 1000000 + ticks % hz * 1000000 / hz;
}

static void enqueue(struct enclave *enclave)
{
    struct core *core = enclave->core;

    if (enclave->report.queued || system_config.console->owner)
        return;
    enclave->report.queued = true;
    enclave->report.next = NULL;
    if (core->first_report)
        core->last_report->report.next = enclave;
    else
        core->first_report = enclave;
    core->last_report = enclave;
}

void report_stop(struct enclave *enclave)
{
    enqueue(enclave);
}

void report_overrun(struct enclave *enclave)
{
    uint64_t count = enclave->task->stats.overruns;

    if ((count & (count - 1)) == 0 && (count & 0x1111111111111111UL))
        enqueue(enclave);
}

static void word_next_report(struct core *core)
{
    struct enclave *enclave = core->first_report;
    const struct task *task = enclave->task;

    core->first_report = enclave->report.next;
    enclave->report.queued = false;
    if (task->state != TASK_STOPPED)
        console_begin_line("%s was held to its budget of %lu us in %lu of %lu jobs; "
                           "longest run %lu us, worst response %lu us",
                           enclave->name, to_microseconds(task->budget), task->stats.overruns,
                           task->stats.jobs, to_microseconds(task->stats.longest_run),
                           to_microseconds(task->stats.worst_response));
    else if (enclave->report.fault)
        console_begin_line("%s was stopped: %s 0x%lx, at pc 0x%lx", enclave->name,
                           enclave->report.fault, enclave->report.value, enclave->context.pc);
    else
        console_begin_line("%s exited with status %d", enclave->name, (int)enclave->report.value);
}

/* Returns false if the UART is full, or is another core's. */
static bool take_step(struct core *core)
{
    struct core *current = NULL;

    if (atomic_compare_exchange_strong(&speaker, &current, core)) {
        word_next_report(core);
        return true;
    }
    if (current != core || console_send() == 0)
        return false;
    if (console_line_is_sent())
        atomic_store(&speaker, NULL);
    return true;
}

uint64_t report_in_spare_time(struct core *core, uint64_t next_release)
{
    while (core->first_report || atomic_load(&speaker) == core) {
        uint64_t now = cpu_counter();
        uint64_t retry = now + to_ticks(RETRY_US);

        if (now + to_ticks(MARGIN_US) > next_release || !take_step(core))
            return retry < next_release ? retry : next_release;
    }
    return next_release;
}
