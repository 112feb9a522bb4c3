/* How enclaves start, end and restart, and how a parent starts and ends its children. */
#include "kernel/kernel.h"

_Static_assert(RM_LONGEST_NAME <= RM_SYSCALL_REGISTERS * sizeof(uint64_t), "a name is an argument");

/* Enough for the library's longest list of writes, on the smallest budget. */
#define FAULT_HANDLER_JOBS 4

/*
 * A program's start-up lasts from its loading until it first waits, and may take several budgets.
 * Those are not overruns, unless they go on for so long that the program may never wait at all.
 */
static uint64_t overruns_in_startup(const struct enclave *enclave)
{
    const struct startup *startup = &enclave->startup;

    return startup->is_over ? 0 : enclave->task->stats.overruns - startup->overruns_before;
}

static void startup_begin(struct enclave *enclave)
{
    enclave->startup.is_over = false;
    enclave->startup.overruns_before = enclave->task->stats.overruns;
}

void startup_follow(struct enclave *enclave, bool has_waited, bool overran)
{
    uint64_t count = overruns_in_startup(enclave);

    if (has_waited) {
        enclave->startup.excused += count;
        enclave->startup.is_over = true;
    } else if (overran && (count - 1) * enclave->task->period >= system_config.timer_hz) {
        enclave->startup.is_over = true;
        report_overrun(enclave, true);
    }
}

uint64_t startup_counted_overruns(const struct enclave *enclave)
{
    return enclave->task->stats.overruns - enclave->startup.excused - overruns_in_startup(enclave);
}

/* An image that has loaded once loads again. */
static int64_t reload(void *enclave)
{
    enclave_load(enclave);
    ((struct enclave *)enclave)->is_reloading = false;
    return 0;
}

/* A frame's record has the last one's address, and then a return address. */
void enclave_record_frames(struct enclave *enclave)
{
    uint64_t frame = enclave->context.x[FRAME_POINTER];

    for (size_t i = 0; i < RM_MOST_FRAMES; i++) {
        const uint64_t *record =
            frame % RM_PAGE_SIZE < RM_PAGE_SIZE - sizeof frame ? memory_word(enclave, frame) : NULL;
        uint64_t offset = record ? record[1] - RM_IMAGE_BASE : UINT64_MAX;
        bool is_call = offset < (uint64_t)(enclave->image_end - enclave->image);

        enclave->stop.frames[i] = is_call ? (uint32_t)offset : 0;
        frame = is_call ? record[0] : 0;
    }
}

static void record_fault(struct enclave *enclave)
{
    struct stop *stop = &enclave->stop;

    stop->last_fault = stop->cause;
    stop->value = stop->pc = enclave->context.pc;
    stop->caller = enclave->context.x[LINK_REGISTER];
    if (stop->cause != RM_CAUSE_FAULT) {
        stop->fault = stop->cause == RM_CAUSE_WATCHDOG ? "its watchdog expired at"
                                                       : "its supervisor stopped it at";
    } else if (cpu_trap_failure()) {
        stop->fault = cpu_trap_failure();
        stop->value = stop->pc = stop->caller - INSTRUCTION_SIZE;
    } else {
        stop->fault = cpu_trap_describe(&stop->value);
        if (memory_is_stack_overflow(enclave, stop->value))
            stop->fault = "stack overflow at";
    }
}

static void record_stop(struct enclave *enclave, bool faulted)
{
    struct stop *stop = &enclave->stop;

    stop->count++;
    stop->cause = faulted ? RM_CAUSE_FAULT : RM_CAUSE_EXIT;
    stop->status = faulted ? 0 : (int)enclave->context.x[0];
    stop->restarts = faulted && enclave->restarts;
    if (supervision_of(enclave))
        supervision_judge(enclave);
    if (update_of(enclave))
        updates_judge(enclave);
    if (faulted)
        record_fault(enclave);
}

static void end_child(struct enclave *child, int signal)
{
    sched_stop(child->task);
    child->end_signal = signal;
    signals_raise(child->parent, RM_SIGCHLD);
}

/* Linux must not be able to put off a restart, an escalation, or the signal to a parent. */
static bool may_linger(const struct enclave *enclave)
{
    return !enclave->stop.restarts && !enclave->parent &&
           !(supervision_of(enclave) && enclave->supervision->resumption != SCHED_NEVER);
}

/* The program is over. What runs from `pc` gets no signals, and only a fault handler's calls. */
static void leave_program(struct enclave *enclave, uint64_t pc)
{
    struct signals *signals = &enclave->signals;

    enclave->work.active = false; /* it was amid a long call, or another of its threads was */
    enclave->context.x[0] = may_linger(enclave) ? RM_AFTER_WAITING : RM_AFTER_HASTE;
    enclave->context.sp = RM_STACK_TOP;
    enclave->context.pc = pc;
    enclave->context.thread_pointer = 0;
    enclave->context.pstate = preemptible_pstate();
    signals->entry = signals->pending = 0;
    signals->alarm = SCHED_NEVER;
    signals->fault_jobs_left = FAULT_HANDLER_JOBS;
}

static bool can_run_fault_handler(const struct enclave *enclave)
{
    return enclave->signals.fault_handler && !(enclave->work.active && enclave->work.has_remapped);
}

/* One that has written to Linux runs its fault handler first. */
static void kill_child(struct enclave *child)
{
    if (child->task->state == TASK_STOPPED || child->signals.fault_jobs_left)
        return;
    child->end_signal = RM_SIGKILL;
    if (supervision_of(child))
        supervision_make_safe(child);
    if (can_run_fault_handler(child))
        leave_program(child, child->signals.fault_handler);
    else
        end_child(child, RM_SIGKILL);
}

/* Returns false while one of them is still in its fault handler. */
static bool forget_children(struct enclave *enclave)
{
    for (struct enclave *child = enclave->first_child; child; child = child->next_sibling) {
        if (child->task->state != TASK_STOPPED)
            return false;
        child->ram = NULL;
    }
    return true;
}

void enclave_restart(struct enclave *enclave)
{
    static const struct fp_state clear;

    fp_load(&clear);
    startup_begin(enclave);
    enclave->is_reloading = true;
    work_begin(&enclave->work, reload, enclave, NULL);
}

static void await_program(struct enclave *enclave)
{
    startup_begin(enclave);
    /* Another core may change its tables now. */
    mmu_switch(&kernel_space);
    mmu_flush(&enclave->space);
    sched_make_dormant(enclave->task);
    /* From here on the enclave belongs to Linux's calls. */
    atomic_store_explicit(&enclave->task->woken, false, memory_order_release);
    gic_raise_shared(&system_config.gic, system_config.doorbell_interrupt);
}

static void finish(struct enclave *enclave)
{
    enclave->signals.fault_jobs_left = 0;
    enclave->work.active = false; /* or RM_SMC_RESUME could continue it */
    if (!forget_children(enclave) ||
        (updates_has_passed(update_of(enclave)) && may_linger(enclave)))
        leave_program(enclave, 0); /* nothing is there, so each of its jobs comes back here */
    else if (enclave->parent)
        end_child(enclave, enclave->end_signal || enclave->stop.cause == RM_CAUSE_EXIT
                               ? enclave->end_signal
                               : RM_SIGSEGV);
    else if (update_of(enclave) && enclave->update->is_replaced)
        await_program(enclave);
    else if (supervision_of(enclave))
        enclave->supervision->is_down = true;
    else if (enclave->stop.restarts)
        enclave_restart(enclave);
    else
        sched_stop(enclave->task);
}

int64_t enclave_set_fault_handler(struct enclave *enclave)
{
    const uint64_t *x = enclave->context.x;
    const uint64_t *text = memory_word(enclave, x[1]);
    uint64_t offset = (uintptr_t)text - (uintptr_t)enclave->ram;

    enclave->signals.fault_handler = x[0];
    if (WITH_SPOOL && enclave->spool)
        enclave->spool->fault_handler = x[0];
    if (text && offset + sizeof(struct rm_kept_text) <= enclave_ram_size(enclave)) {
        enclave->kept_offset = (uint32_t)offset;
        enclave->kept_size = sizeof(struct rm_kept_text);
    }
    return 0;
}

static bool exits_at_once(const struct enclave *enclave)
{
    return supervision_of(enclave) && enclave->supervision->exits_at_once;
}

void enclave_terminate(struct enclave *enclave, bool faulted)
{
    record_stop(enclave, faulted);
    /* A child's status is its parent's to report. */
    if (faulted || !enclave->parent)
        report_stop(enclave);
    for (struct enclave *child = enclave->first_child; child; child = child->next_sibling)
        kill_child(child);
    if ((faulted || exits_at_once(enclave)) && can_run_fault_handler(enclave))
        leave_program(enclave, enclave->signals.fault_handler);
    else
        finish(enclave);
}

enum outcome enclave_exit(struct enclave *enclave)
{
    bool is_handler = enclave->signals.fault_jobs_left;

    if (!is_handler && !exits_at_once(enclave) && enclave->context.x[1] == RM_IF_SUPERVISED)
        return OUTCOME_CONTINUE;
    if (!is_handler || !enclave->stop.restarts)
        return OUTCOME_EXITED;
    /* In the same job, so that the fault handler costs a restart no period. */
    finish(enclave);
    return supervision_of(enclave) ? supervision_admit(enclave, cpu_counter()) : OUTCOME_CONTINUE;
}

void enclave_follow_fault_handler(struct enclave *enclave, enum outcome outcome, bool overran)
{
    bool is_over = outcome == OUTCOME_EXITED || outcome == OUTCOME_FAULTED;

    if (!may_linger(enclave))
        is_over =
            outcome != OUTCOME_PREEMPTED || (overran && --enclave->signals.fault_jobs_left == 0);
    if (is_over)
        finish(enclave);
}

int64_t enclave_spawn(void *subject)
{
    struct enclave *parent = subject;
    struct enclave *child = parent->first_child;

    while (child && strncmp(child->name, (const char *)parent->context.x, RM_LONGEST_NAME) != 0)
        child = child->next_sibling;
    if (!child)
        return -RM_ENOENT;
    if (child->ram)
        return -RM_EBUSY;
    child->ram = memory_donate(parent, enclave_ram_size(child));
    if (!child->ram)
        return -RM_ENOMEM;
    child->work.active = false;
    child->end_signal = 0;
    enclave_load(child);
    if (WITH_SPOOL && child->spool)
        spool_restore(child);
    cpu_mask_interrupts();
    startup_begin(child);
    sched_start_child(child->task);
    return (int64_t)enclave_index(child);
}

/* The one that x0 names, from its spawning until it has been reaped. */
static struct enclave *spawned_child(const struct enclave *parent)
{
    uint64_t handle = parent->context.x[0];

    if (handle >= system_config.enclave_count)
        return NULL;
    struct enclave *child =
        &system_config.enclaves[index_nospec(handle, system_config.enclave_count)];

    return child->parent == parent && child->ram ? child : NULL;
}

int64_t enclave_signal_child(struct enclave *parent)
{
    struct enclave *child = spawned_child(parent);
    uint64_t signal = parent->context.x[1];

    if (!child)
        return -RM_ECHILD;
    if (signal == 0 || signal >= RM_SIGNAL_LIMIT)
        return -RM_EINVAL;
    if (child->task->state == TASK_STOPPED)
        return 0;
    if (signal == RM_SIGKILL)
        kill_child(child);
    else
        signals_raise(child, (unsigned)signal);
    return 0;
}

int64_t enclave_reap(void *subject)
{
    struct enclave *parent = subject;
    struct enclave *child = spawned_child(parent);

    if (!child)
        return -RM_ECHILD;
    if (child->task->state != TASK_STOPPED)
        return -RM_EAGAIN;
    memory_take_back(parent, child->ram, enclave_ram_size(child));
    child->ram = NULL;
    parent->context.x[1] = (uint64_t)child->end_signal;
    parent->context.x[2] = child->end_signal ? 0 : (uint64_t)child->stop.status;
    return 0;
}
