/*
 * Each core's loop: decide, arm the secure timer, run the choice until it stops, charge it.
 * Calls from an enclave or from Linux are served inside its turn, so the caller pays for them.
 */
#include "arch/aarch64/monitor.h"
#include "kernel/kernel.h"
#include "kernel/report.h"

/* TF-A leaves the FP/SIMD registers alone, so Linux is one more owner of them. */
static void switch_fp(struct core *core, struct fp_state *owner)
{
    if (core->fp_owner == owner)
        return;
    fp_save(core->fp_owner);
    fp_load(owner);
    core->fp_owner = owner;
}

static enum outcome run_enclave(struct enclave *enclave)
{
    enum outcome outcome = OUTCOME_CONTINUE;

    /* The armed timer ends this loop: it is taken as soon as a call returns. */
    while (outcome == OUTCOME_CONTINUE) {
        if (cpu_run_user(&enclave->context) == TRAP_INTERRUPT)
            return OUTCOME_PREEMPTED;
        if (!cpu_trap_is_syscall()) {
            enclave->report.fault = cpu_trap_describe(&enclave->report.value);
            return OUTCOME_STOPPED;
        }
        outcome = syscall_handle(enclave);
    }
    return outcome;
}

static enum outcome run_linux(struct core *core)
{
    uint64_t call[5];
    enum rm_linux_event event;

    while ((event = monitor_run_linux(core->linux_reply, call)) == RM_LINUX_CALLED)
        core->linux_reply = linux_call_handle(call);
    if (event == RM_LINUX_ABSENT)
        cpu_wait_for_interrupt();
    return OUTCOME_PREEMPTED;
}

static void finish_turn(struct task *task, uint64_t start, uint64_t end, enum outcome outcome)
{
    bool overran = sched_charge(task, start, end, outcome != OUTCOME_PREEMPTED);

    if (outcome == OUTCOME_STOPPED) {
        task->state = TASK_STOPPED;
        report_stop(task->enclave);
    } else if (overran && task->enclave) {
        report_overrun(task->enclave);
    }
}

void core_run(struct core *core)
{
    core->fp_owner = &core->linux_fp;
    for (;;) {
        struct sched_decision decision = sched_decide(&core->queue, cpu_counter());
        struct enclave *enclave = decision.task ? decision.task->enclave : NULL;

        if (!decision.task)
            decision.next_release = report_in_spare_time(core, decision.next_release);
        switch_fp(core, enclave ? &enclave->fp : &core->linux_fp);
        if (enclave)
            mmu_switch(&enclave->space);

        uint64_t start = cpu_counter();

        cpu_timer_set(sched_expiry(decision, start));
        enum outcome outcome = enclave ? run_enclave(enclave) : run_linux(core);
        uint64_t end = cpu_counter();

        if (outcome == OUTCOME_PREEMPTED) {
            cpu_timer_stop();
            system_config.gic.driver->dismiss(&system_config.gic);
        }
        if (decision.task)
            finish_turn(decision.task, start, end, outcome);
    }
}
