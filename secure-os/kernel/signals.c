/*
 * Alarms and signals. A handler runs in the enclave's own job, and is not itself interrupted. The
 * kernel keeps the interrupted registers, so it writes nothing to the enclave's stack.
 *
 * A handler that switches threads saves the registers itself, leaves, and reenters once its thread
 * runs again. The kernel then restores only the three that a call for returning can't keep.
 */
#include "kernel/kernel.h"

void signals_raise(struct enclave *enclave, unsigned signal)
{
    enclave->signals.raised = true;
    if (enclave->signals.entry)
        enclave->signals.pending |= 1U << signal;
}

uint64_t signals_deliver(struct enclave *enclave)
{
    struct signals *signals = &enclave->signals;

    if (signals->alarm != SCHED_NEVER && signals->alarm <= cpu_counter()) {
        signals->alarm = SCHED_NEVER;
        signals_raise(enclave, RM_SIGALRM);
    }
    uint32_t due = signals->pending & ~signals->masked;

    if (due && !signals->in_handler) {
        unsigned signal = (unsigned)__builtin_ctz(due);

        signals->pending &= ~(1U << signal);
        signals->in_handler = true;
        signals->has_reentered = false;
        signals->interrupted = enclave->context;
        enclave->context.pc = signals->entry;
        enclave->context.x[0] = signal;
    }
    return signals->alarm;
}

int64_t signals_set_alarm(struct enclave *enclave)
{
    enclave->signals.alarm = enclave->context.x[0];
    return 0;
}

int64_t signals_set_entry(struct enclave *enclave)
{
    enclave->signals.entry = enclave->context.x[0];
    return 0;
}

int64_t signals_mask(struct enclave *enclave)
{
    uint32_t before = enclave->signals.masked;

    enclave->signals.masked = (uint32_t)enclave->context.x[0];
    return before;
}

int64_t signals_return(struct enclave *enclave)
{
    struct signals *signals = &enclave->signals;

    if (!signals->in_handler)
        return -RM_EINVAL;
    signals->in_handler = false;
    if (signals->has_reentered) {
        enclave->context.pc = signals->interrupted.pc;
        enclave->context.x[8] = signals->interrupted.x[8];
    } else {
        enclave->context = signals->interrupted;
    }
    return (int64_t)signals->interrupted.x[0];
}

int64_t signals_leave(struct enclave *enclave)
{
    struct signals *signals = &enclave->signals;

    signals->in_handler = false;
    enclave->context.x[1] = signals->interrupted.pc;
    enclave->context.x[2] = signals->interrupted.x[0];
    enclave->context.x[3] = signals->interrupted.x[8];
    return 0;
}

int64_t signals_reenter(struct enclave *enclave)
{
    struct signals *signals = &enclave->signals;

    signals->in_handler = signals->has_reentered = true;
    signals->interrupted.pc = enclave->context.x[0];
    signals->interrupted.x[0] = enclave->context.x[1];
    signals->interrupted.x[8] = enclave->context.x[2];
    return 0;
}

int64_t signals_take_events(struct enclave *enclave)
{
    bool raised = enclave->signals.raised;
    bool has_input = devices_have_input(enclave) || enclave->signals.has_call;

    enclave->signals.raised = false;
    enclave->signals.has_call &= enclave->context.x[0] == RM_KEEP_INTERRUPTS;
    if (WITH_REGISTERS && enclave->context.x[0] != RM_KEEP_INTERRUPTS)
        devices_forget_interrupts(enclave);
    return (raised ? RM_EVENT_SIGNAL : 0) | (has_input ? RM_EVENT_INPUT : 0);
}

uint64_t signals_wake_time(const struct enclave *enclave)
{
    const struct signals *signals = &enclave->signals;
    uint64_t due = earlier(enclave->context.x[1], signals->alarm);

    if (update_of(enclave) && enclave->update->trial_end)
        due = earlier(due, enclave->update->trial_end);
    return signals->raised || signals->has_call ? 0 : due;
}
