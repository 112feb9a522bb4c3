/*
 * Each core's loop: decide, arm the secure timer, run the choice until it stops, charge it.
 *
 * No task is charged for a context switch, so a time slice ends only for what the analysis counts:
 * a more urgent release, a poll, an owned interrupt, or the end of a job. System calls, alarms and
 * stray interrupts are served inside it.
 */
#include "arch/aarch64/monitor.h"
#include "kernel/kernel.h"

/* No core interrupts another, as to start Linux or an enclave, so each looks this often. */
#define POLL_US 5000
/* So that filling the queue delays no first job. */
#define QUEUE_US_PER_TASK 10

/* TF-A leaves the FP/SIMD registers alone, so Linux is one more owner of them. */
static void switch_fp(struct core *core, struct fp_state *owner)
{
    if (core->fp_owner == owner)
        return;
    fp_save(core->fp_owner);
    fp_load(owner);
    core->fp_owner = owner;
}

/* Returns OUTCOME_PREEMPTED at any interrupt. */
static enum outcome run_program(struct enclave *enclave, bool is_working)
{
    if (is_working)
        return work_run(&enclave->work) ? OUTCOME_CONTINUE : OUTCOME_PREEMPTED;
    if (cpu_run_user(&enclave->context) == TRAP_INTERRUPT)
        return OUTCOME_PREEMPTED;
    return cpu_trap_is_syscall() ? syscall_handle(enclave) : OUTCOME_FAULTED;
}

/* At an interrupt. What falls due amid an atomic section waits for its end. */
static bool runs_on(struct enclave *enclave, uint64_t *expiry)
{
    bool is_due = interrupts_take(enclave->core, *expiry);

    if (!WITH_ATOMIC || enclave->section.state != SECTION_OPEN)
        return !is_due;
    *expiry = earlier(*expiry, enclave->core->slice.expiry);
    if (cpu_counter() >= enclave->section.end)
        atomic_cut(&enclave->section);
    return enclave->section.state == SECTION_OPEN || cpu_counter() < *expiry;
}

static bool is_worker(const struct enclave *enclave)
{
    return !enclave->threads || enclave->threads->worker == enclave->threads->loaded;
}

enum outcome run_enclave_until(struct enclave *enclave, uint64_t expiry)
{
    bool is_main = !WITH_THREADS || !running_task(enclave);
    enum outcome outcome = OUTCOME_CONTINUE;
    uint64_t armed = 0;

    /* The armed timer ends this loop: it is taken as soon as a call returns. */
    while (outcome == OUTCOME_CONTINUE) {
        bool working = enclave->work.active && (!WITH_THREADS || is_worker(enclave));
        uint64_t due = expiry;

        if (WITH_ATOMIC && enclave->section.state == SECTION_OPEN)
            due = enclave->section.end;
        else if (is_main && !working)
            due = earlier(expiry, signals_deliver(enclave));
        if (due != armed)
            cpu_timer_set(due);
        armed = due;
        outcome = run_program(enclave, working);
        if (outcome == OUTCOME_PREEMPTED && runs_on(enclave, &expiry)) {
            outcome = OUTCOME_CONTINUE;
            armed = 0;
        }
    }
    if (WITH_ATOMIC)
        atomic_cut(&enclave->section);
    return outcome;
}

/* A transfer can't be preempted. Every time slice tries one, so that each makes progress. */
static enum outcome run_bus_server(struct core *core, const struct bus *bus)
{
    while (bus_serve(bus, core->slice.budget_end))
        if (interrupts_take(core, core->slice.expiry))
            return OUTCOME_PREEMPTED;
    return OUTCOME_YIELDED;
}

/* A call of Linux's can bring the end of its time slice forward. */
static void run_linux(struct core *core, bool is_idle)
{
    uint64_t *expiry = &core->slice.expiry;
    uint64_t call[5], event;

    core->last_enclave = NULL;
    do {
        if (WITH_RESTART && restart_take_step(core))
            continue;
        cpu_timer_set(WITH_RESTART ? earlier(*expiry, microseconds_from_now(POLL_US)) : *expiry);
        event = RM_LINUX_ABSENT;
        while ((!WITH_RESTART || !restart_is_under_way()) &&
               (event = monitor_call(RM_MONITOR_RUN_LINUX, (uint64_t)core->linux_reply, 0, 0,
                                     call)) == RM_LINUX_CALLED) {
            core->linux_reply = linux_call_handle(call);
            if (call[0] == RM_SMC_NUDGE && is_idle && core->queue.has_news)
                *expiry = cpu_counter();
            if (cpu_counter() >= *expiry)
                break;
        }
        if (WITH_RESTART && event == RM_LINUX_ASKS_FOR_RESTART)
            linux_life.must_restart = true;
        if (event == RM_LINUX_ABSENT) {
            cpu_timer_set(earlier(*expiry, microseconds_from_now(POLL_US)));
            cpu_wait_for_interrupt();
        }
    } while (!interrupts_take(core, *expiry));
}

static bool has_waited(const struct enclave *enclave, enum outcome outcome)
{
    return outcome == OUTCOME_BLOCKED ||
           (outcome == OUTCOME_YIELDED && enclave->context.x[1] != RM_YIELD_TO_LINUX);
}

static void end_slice(struct task *task, uint64_t start, enum outcome outcome)
{
    struct enclave *enclave = task->enclave;
    uint64_t end = cpu_counter();
    bool overran = sched_charge(task, start, end, outcome != OUTCOME_PREEMPTED);

    if (!enclave)
        return;
    enclave->run_time += end - start;
    if (!enclave->startup.is_over)
        startup_follow(enclave, has_waited(enclave, outcome), overran);
    else if (overran)
        report_overrun(enclave, false);
    if (enclave->signals.fault_jobs_left)
        enclave_follow_fault_handler(enclave, outcome, overran);
    else if (outcome == OUTCOME_BLOCKED)
        sched_block(task, supervision_of(enclave) ? supervision_wake_time(enclave)
                                                  : signals_wake_time(enclave));
    else if (outcome == OUTCOME_EXITED || outcome == OUTCOME_FAULTED)
        enclave_terminate(enclave, outcome == OUTCOME_FAULTED);
}

static enum outcome run_enclave(struct enclave *enclave, uint64_t start, uint64_t expiry)
{
    enum outcome outcome =
        supervision_of(enclave) ? supervision_admit(enclave, start) : OUTCOME_CONTINUE;

    if (update_of(enclave))
        updates_follow(enclave->update, start);
    if (outcome == OUTCOME_CONTINUE)
        outcome = WITH_THREADS && enclave->threads ? threads_dispatch(enclave)
                                                   : run_enclave_until(enclave, expiry);
    /* Here it is charged, as a call is. */
    if (outcome == OUTCOME_FAULTED && !enclave->signals.fault_jobs_left)
        enclave_record_frames(enclave);
    return outcome;
}

static void dispatch(struct core *core, struct sched_decision decision)
{
    struct enclave *enclave = decision.task ? decision.task->enclave : NULL;
    enum outcome outcome = OUTCOME_PREEMPTED;

    /* Going to Linux does this anyway. One enclave must not steer another's speculation. */
    if (enclave && core->shares_predictor && core->last_enclave && core->last_enclave != enclave)
        monitor_call(SMCCC_WORKAROUND_3, 0, 0, 0, NULL);
    switch_fp(core, enclave ? &enclave->fp : &core->linux_fp);
    if (enclave) {
        core->last_enclave = enclave;
        mmu_switch(&enclave->space);
    }

    uint64_t start = cpu_counter();
    uint64_t expiry = sched_expiry(decision, start);

    core->slice_start = start;
    core->slice.expiry = expiry;
    if ((WITH_ATOMIC || WITH_THREADS || WITH_BUS) && decision.task)
        core->slice = (struct time_slice){
            expiry, start + decision.task->allowed - decision.task->used, start};
    if (start >= expiry) /* a release has come amid the decision */
        outcome = OUTCOME_PREEMPTED;
    else if (enclave)
        outcome = run_enclave(enclave, start, expiry);
    else if (WITH_BUS && decision.task && decision.task->bus)
        outcome = run_bus_server(core, decision.task->bus);
    else
        run_linux(core, !decision.task);
    if (decision.task)
        end_slice(decision.task, start, outcome);
}

void core_run(struct core *core)
{
    core->fp_owner = &core->linux_fp;
    core->shares_predictor =
        (uint32_t)monitor_call(SMCCC_FEATURES, SMCCC_WORKAROUND_3, 0, 0, NULL) == 0;
    sched_start(&core->queue, microseconds_from_now(core->queue.count * QUEUE_US_PER_TASK));
    while (cpu_counter() < core->queue.start)
        cpu_relax();
    for (uint64_t now = core->queue.start;; now = cpu_counter()) {
        uint64_t next_poll = WITH_RECEIVERS ? receivers_poll(core, now) : SCHED_NEVER;
        struct sched_decision decision = sched_decide(&core->queue, now);

        if (decision.until <= now)
            continue;
        decision.until = earlier(decision.until, next_poll);
        if (!decision.task) {
            uint64_t report_time = report_next_time(core);

            if (report_time <= now) {
                report_dispatch(core, decision.until);
                continue;
            }
            decision.until = earlier(decision.until, report_time);
            if (core->queue.dormant || (WITH_SUPERVISION && core->has_supervised))
                decision.until = earlier(decision.until, microseconds_from_now(POLL_US));
        }
        dispatch(core, decision);
    }
}
