/*
 * The log of enclaves' exits, overruns and lost input. Queueing a report takes constant time. It is
 * formatted and sent in time that no task wants, so a slow UART delays no job. While an enclave
 * owns the secure console, or if there is none, Linux can ask instead how enclaves have stopped.
 */
#include "kernel/console.h"
#include "kernel/kernel.h"

/* After finding the UART full, or another core's. */
#define RETRY_US 1000
/* After a line, so that an enclave that keeps faulting takes little of Linux's time. */
#define PAUSE_US 10000

/* The core whose line is under way, and what the line is about. */
static _Atomic(struct core *) printing_core;
static struct work printing;
static struct subject {
    const struct enclave *enclave;
    struct report report;
    struct stop stop;
    struct task_stats stats;
} subject;

static atomic_uint exit_count;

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

/* A line about a stop would tell it too much, so it asks for what it may know. */
static bool linux_logs_stops(void)
{
    return WITH_LOG || system_config.console->owner;
}

void report_stop(struct enclave *enclave)
{
    if (linux_logs_stops()) {
        /* Not an atomic addition, which has no bound. Any change will do. */
        atomic_store(&exit_count, atomic_load(&exit_count) + 1);
        gic_raise_shared(&system_config.gic, system_config.doorbell_interrupt);
    } else {
        enclave->report.of_stop = true;
        enqueue(enclave);
    }
}

static bool is_power_of_16(uint64_t count)
{
    return (count & (count - 1)) == 0 && (count & 0x1111111111111111UL);
}

void report_overrun(struct enclave *enclave, bool is_first)
{
    /* With tasks, using up the budget is its ordinary way. */
    if (!enclave->holds_secrets && !enclave->threads &&
        (is_first || is_power_of_16(enclave->task->stats.overruns - enclave->startup.excused))) {
        enclave->report.of_overrun = true;
        enqueue(enclave);
    }
}

void report_line_error(const struct device *device)
{
    struct enclave *enclave = device->owner;

    if (enclave->holds_secrets || !is_power_of_16(device->line->incidents))
        return;
    enclave->report.of_line = device;
    enclave->report.line_errors = device->line->found;
    enqueue(enclave);
}

static const char *describe_line_errors(unsigned errors)
{
    if (errors & RM_LINE_BUS_ERROR)
        return "the bus refused to read it";
    if (errors & RM_LINE_OVERRUN)
        return "it was not read in time";
    return errors & RM_LINE_BREAK ? "the line had a break" : "a byte was damaged on the line";
}

static void send_line(void)
{
    if (WITH_LOG) {
        console_log_line();
        gic_raise_shared(&system_config.gic, system_config.doorbell_interrupt);
    }
    while (!console_send())
        cpu_leave_context();
}

static void print_fault(const char *name, const struct stop *stop)
{
    console_begin_line("%s was %s: %s 0x%lx, at pc 0x%lx, lr 0x%lx", name,
                       stop->restarts ? "restarted" : "stopped", stop->fault, stop->value, stop->pc,
                       stop->caller);
    if (!stop->frames[0])
        return;
    send_line();
    console_begin_line("%s backtrace:", name);
    for (size_t i = 0; i < RM_MOST_FRAMES && stop->frames[i]; i++)
        console_extend_line(" 0x%lx", RM_IMAGE_BASE + stop->frames[i]);
}

static int64_t print_report(void *about)
{
    const struct subject *event = about;
    const char *name = event->enclave->name;
    const struct stop *stop = &event->stop;

    if (!event->report.of_stop && event->report.of_line)
        console_begin_line("%s has lost input from %s: %s", name, event->report.of_line->name,
                           describe_line_errors(event->report.line_errors));
    else if (!event->report.of_stop)
        console_begin_line("%s was held to its budget of %lu us in %lu of %lu jobs; "
                           "longest run %lu us, worst response %lu us",
                           name, to_microseconds(event->enclave->task->budget),
                           event->stats.overruns, event->stats.jobs,
                           to_microseconds(event->stats.longest_run),
                           to_microseconds(event->stats.worst_response));
    else if (event->enclave->holds_secrets) /* it chooses its status, and where it faults */
        console_begin_line("%s has ended; its labels keep the cause secret", name);
    else if (stop->cause == RM_CAUSE_EXIT)
        console_begin_line("%s exited with status %d%s", name, stop->status,
                           stop->restarts ? ", and was restarted" : "");
    else
        print_fault(name, stop);
    send_line();
    return 0;
}

/* A line tells of a stop, or else of lost input, or else of overruns. */
static void requeue_other_reports(struct enclave *enclave)
{
    struct report *report = &enclave->report;

    if (report->of_stop)
        report->of_stop = false;
    else if (report->of_line)
        report->of_line = NULL;
    else
        report->of_overrun = false;
    report->queued = false;
    if (report->of_line || report->of_overrun)
        enqueue(enclave);
}

static bool begin_printing(struct core *core)
{
    struct enclave *enclave = core->first_report;
    struct core *nobody = NULL;

    if (!atomic_compare_exchange_weak(&printing_core, &nobody, core))
        return false;
    subject = (struct subject){enclave, enclave->report, enclave->stop, enclave->task->stats};
    subject.stats.overruns -= enclave->startup.excused;
    core->first_report = enclave->report.next;
    requeue_other_reports(enclave);
    work_begin(&printing, print_report, &subject, NULL);
    return true;
}

uint64_t report_next_time(const struct core *core)
{
    bool has_more = core->first_report || atomic_load(&printing_core) == core;

    return has_more ? core->next_report_time : SCHED_NEVER;
}

void report_dispatch(struct core *core, uint64_t expiry)
{
    if (atomic_load(&printing_core) == core || begin_printing(core)) {
        cpu_timer_set(expiry);
        if (!work_run(&printing)) {
            interrupts_take(core, expiry);
            return;
        }
        if (!printing.active) {
            atomic_store(&printing_core, NULL);
            core->next_report_time = microseconds_from_now(PAUSE_US);
            return;
        }
    }
    core->next_report_time = microseconds_from_now(RETRY_US);
}

int64_t report_exit_count(void)
{
    return linux_logs_stops() ? (int64_t)atomic_load(&exit_count) : -RM_ENODEV;
}
