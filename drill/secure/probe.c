/*
 * Watches the scheduler through a drill. It prints nothing until the end, so it adds only a few
 * instructions to each time slice, and needs neither Linux nor the console meanwhile.
 */
#include "probe.h"

#include <stdarg.h>
#include <stdio.h>

#include "../calls.h"
#include "kernel/console.h"

/* How often a core with nothing to run looks for a new scenario, or the end. */
#define LOOK_US 5000
/* For the other cores to finish with the console. */
#define QUIET_US 10000

_Atomic uint64_t probe_scenario;
static _Atomic uint64_t begun, end;
static atomic_bool is_complete, is_over;

static struct {
    uint64_t tried, granted;
} counts[DRILL_SCENARIOS];

static struct watch {
    uint64_t scenario;
    size_t next_task;
    const struct enclave *running;
} watches[DRILL_CORES];

/* Of what has been said, so that a serial line's slip is not taken for a figure. */
static uint32_t checksum;

WRAP(linux_call_handle);
WRAP(pages_seal);
WRAP(report_stop);
WRAP(sched_charge);
WRAP(sched_charge_thread);
WRAP(sched_decide);
WRAP(sched_expiry);

void probe_say(const char *format, ...)
{
    char text[160];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (const char *at = text; *at; at++)
        checksum = checksum * 31 + (uint8_t)*at;
    console_begin_line("drill %s", text);
    if (is_over)
        hangs_feed_hardware();
    while (!console_send())
        cpu_relax();
}

/* Once, as the secure OS boots. On hardware, the counter has long been running by then. */
void __wrap_pages_seal(void)
{
    __real_pages_seal();
    hangs_set_up();
    probe_say("image " DRILL_STAMP);
    end = cpu_counter() + DRILL_PATIENCE;
}

/* The start of a program's file, which never changes. Without one, the kernel's stands in. */
static const volatile uint32_t *enclaves_word(void)
{
    for (size_t i = 0; i < system_config.enclave_count; i++)
        if (!system_config.enclaves[i].digest)
            return (const volatile uint32_t *)system_config.enclaves[i].image;
    return (const volatile uint32_t *)&system_config.timer_hz;
}

int64_t __wrap_linux_call_handle(const uint64_t call[5])
{
    costs_at_linux_call();
    if (call[0] == DRILL_SMC_BEGIN && call[1] < DRILL_SCENARIOS) {
        begun = cpu_counter();
        end = begun + DRILL_PATIENCE;
        probe_scenario = call[1];
    } else if (call[0] == DRILL_SMC_COUNT) {
        counts[probe_scenario].tried += call[1];
        counts[probe_scenario].granted += call[2];
    } else if (call[0] == DRILL_SMC_FINISH) {
        is_complete = true;
        end = cpu_counter() + call[1];
    } else if (DRILL_RESTARTS && call[0] == DRILL_SMC_HELD_PAGES) {
        return restarts_count_held(call[1]);
    } else if (DRILL_RESTARTS && call[0] == RM_SMC_ADD_PAGE && restarts_await_inspection()) {
        return -RM_EBUSY;
    } else if (DRILL_HANG && call[0] == DRILL_SMC_IS_HANGING) {
        return hangs_are_under_way();
    } else if (DRILL_DMA && call[0] == DRILL_SMC_FIND_ENCLAVE) {
        return (int64_t)(uintptr_t)enclaves_word();
    } else if (DRILL_DMA && call[0] == DRILL_SMC_PEEK_ENCLAVE) {
        return *enclaves_word();
    } else if (WITH_CALLS && call[0] == DRILL_SMC_UNUSED_PERIODS && call[1] < DRILL_ENCLAVES) {
        const struct task *task = system_config.enclaves[call[1]].task;

        return (int64_t)(cpu_counter() / task->period - task->stats.jobs);
    } else {
        return __real_linux_call_handle(call);
    }
    return 0;
}

/* The bounds of tasks, chains and transfers hold only while these keep their periods. */
static bool is_pinned(const struct task *task)
{
    static const bool pinned[DRILL_ENCLAVES] = DRILL_PINNED;

    return task->bus || task->phase || (task->enclave && pinned[enclave_index(task->enclave)]);
}

/* The last release of the first pinned task before `latest`, if that is still to come. */
static uint64_t moment_to_meet(const struct run_queue *queue, uint64_t latest)
{
    for (size_t i = 0; i < queue->count; i++) {
        const struct task *task = &queue->tasks[i];

        if (is_pinned(task) && task->next_release < latest)
            return latest - (latest - task->next_release) % task->period;
    }
    return latest;
}

/* Puts off each task's next release, by less than a period, to give the scenario a worst case. */
static void line_up(struct run_queue *queue, uint64_t number)
{
    static const struct straggler {
        uint64_t position, delay;
    } stragglers[DRILL_SCENARIOS][DRILL_CORES] = DRILL_STRAGGLERS;
    struct straggler straggler = stragglers[number][this_core()];
    uint64_t moment = moment_to_meet(queue, begun + DRILL_LEAD);

    for (size_t i = 0; i < queue->count; i++) {
        struct task *task = &queue->tasks[i];
        uint64_t release = moment + (i == straggler.position ? straggler.delay : 0);
        bool keeps_time = task->state != TASK_BLOCKED || (input_wakes(task) && !task->listening);

        if (!task->parent && !is_pinned(task) && keeps_time && task->period <= DRILL_LEAD &&
            task->next_release < release)
            task->next_release += (release - task->next_release) % task->period;
    }
}

/* A core that misses during the boot may never let Linux finish it. */
static void hurry(uint64_t now)
{
    if (probe_scenario == 0 && now + DRILL_DURATION < end)
        end = now + DRILL_DURATION;
}

static _Noreturn void halt(void)
{
    for (;;)
        cpu_wait_for_interrupt();
}

static _Noreturn void say_everything(void)
{
    is_over = true;
    for (uint64_t quiet = microseconds_from_now(QUIET_US); cpu_counter() < quiet;) {
    }
    probe_say("is over");
    checksum = 0;
    for (size_t i = 0; i < system_config.enclave_count; i++) {
        figures_collect(probe_scenario, system_config.enclaves[i].task);
        figures_count_overdue(probe_scenario, system_config.enclaves[i].task, end);
    }
    parts_finish(probe_scenario, end);
    for (uint64_t number = 0; number <= probe_scenario; number++) {
        probe_say("scenario %lu %lu %lu", number, counts[number].tried, counts[number].granted);
        figures_say(number);
        parts_say(number);
    }
    figures_say_stops();
    hangs_say();
    if (DRILL_PROFILES)
        profile_say();
    registers_say();
    costs_say();
    probe_say("checksum %u", checksum);
    panic("drill end %d", is_complete);
}

struct sched_decision __wrap_sched_decide(struct run_queue *queue, uint64_t now)
{
    struct watch *watch = &watches[this_core()];
    uint64_t number = probe_scenario;

    /* Lining the tasks up is no cost of the kernel's. */
    costs_at_decision(now, number && number == watch->scenario);
    if (now >= end) {
        const struct enclave *owner = system_config.console->owner;

        /* On its owner's core, nothing else can be writing to the console. */
        if (!owner ? this_core() == 0 : queue == &owner->core->queue)
            say_everything();
        if (is_over)
            halt();
    }
    if (DRILL_REGISTERS && (number == 0 || number == DRILL_REGISTERS))
        registers_compare(number);
    if (watch->scenario != number)
        line_up(queue, number);
    watch->scenario = number;

    struct sched_decision decision = __real_sched_decide(queue, now);

    if (DRILL_HAS_INPUT)
        input_raise_interrupts(queue);
    /* A task that never runs is never charged, so each is looked at in turn too. */
    if (!number && queue->count &&
        figures_is_overdue(&queue->tasks[watch->next_task++ % queue->count], now))
        hurry(now);
    if (!decision.task)
        decision.until = earlier(decision.until, microseconds_from_now(LOOK_US));
    return decision;
}

uint64_t __wrap_sched_expiry(struct sched_decision decision, uint64_t start)
{
    uint64_t expiry = __real_sched_expiry(decision, start);

    if (WITH_THREADS && decision.task)
        watches[this_core()].running = decision.task->enclave;
    costs_at_start(start, expiry, decision.task && decision.task->enclave);
    return expiry;
}

bool __wrap_sched_charge(struct task *task, uint64_t start, uint64_t finish, bool yielded)
{
    bool overran = __real_sched_charge(task, start, finish, yielded);

    costs_at_charge(finish, yielded || overran);
    if (DRILL_PROFILES && task->enclave)
        profile_at_charge(task->enclave, NULL, finish - start);
    if ((yielded || overran || task->stats.misses) && figures_collect(probe_scenario, task))
        hurry(finish);
    if (DRILL_CHAINS && (yielded || overran))
        parts_at_job_end(probe_scenario, task, finish);
    return overran;
}

bool __wrap_sched_charge_thread(struct task *task, uint64_t time, uint64_t now, bool yielded)
{
    bool has_ended = __real_sched_charge_thread(task, time, now, yielded);

    costs_at_thread_charge(now, has_ended);
    if (DRILL_PROFILES)
        profile_at_charge(watches[this_core()].running, task, time);
    if (has_ended) {
        parts_collect_task(probe_scenario, watches[this_core()].running, task);
        parts_at_job_end(probe_scenario, task, now);
    }
    return has_ended;
}

#if WITH_BUS
WRAP(bus_submit);

int64_t __wrap_bus_submit(const struct grant *grant, uint64_t select, uint64_t data, uint64_t job)
{
    const struct request *request = grant->requests, *last = request + grant->count - 1;

    while (request < last && request->select != select)
        request++;
    /* A monitor on another core may serve it at once. */
    uint64_t now = cpu_counter(), finished = request->finished;
    int64_t status = __real_bus_submit(grant, select, data, job);

    if (status == 0)
        parts_at_request(probe_scenario, request, finished, now);
    return status;
}
#endif

void __wrap_report_stop(struct enclave *enclave)
{
    if (!DRILL_HANG || !hangs_at_stop(enclave))
        figures_count_stop(probe_scenario, enclave);
    __real_report_stop(enclave);
}
