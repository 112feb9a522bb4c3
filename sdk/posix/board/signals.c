/* The layer owns the secure OS's signals and alarm, so <ringmaster.h>'s calls go through it. */
#include <ringmaster/abi/syscalls.h>

#include "../layer/call/frame.h"
#include "../layer/core/timer.h"
#include "../layer/thread_calls.h"

_Static_assert(RM_SYS_SIGNAL_RETURN == 0x100e, "signal_entry.S has the number");

void call_on_stack(void (*function)(void *), void *argument, void *top);

int rm_on_signal(int signal, rm_signal_handler handler)
{
    struct signal_action action = {handler ? handler : SIG_IGN, SA_RESTART, NULL, UINT64_MAX};

    if (signal >= RM_SIGNAL_LIMIT)
        return -RM_EINVAL;
    return (int)rm_sys_rt_sigaction(signal, &action, NULL);
}

uint32_t rm_mask_signals(uint32_t set)
{
    ENTER_SYSCALL;
    uint64_t before = this_thread->blocked_signals, ours = UINT32_MAX >> 1;

    rm_sys_rt_sigprocmask(SIG_SETMASK, &(uint64_t){(before & ~ours) | set >> 1}, NULL);
    return (uint32_t)(before << 1);
}

void rm_set_alarm(uint64_t at_ns)
{
    ENTER_SYSCALL;
    struct signal_action action;

    /* Unlike POSIX's alarm, with no handler this only ends rm_wait_event. */
    signals_set_action(SIGALRM, NULL, &action);
    if (action.handler == SIG_DFL)
        signals_set_action(SIGALRM, &(struct signal_action){.handler = SIG_IGN}, NULL);
    timer_set(&alarm_timer, at_ns == RM_NEVER ? 0 : larger(at_ns, 1), 0);
}

long rm_sys_sigaltstack(const stack_t *stack, stack_t *before)
{
    ENTER_SYSCALL;
    stack_t old = this_thread->signal_stack;

    old.ss_flags = is_on_signal_stack(this_thread) ? SS_ONSTACK : old.ss_size ? 0 : SS_DISABLE;
    if (stack && old.ss_flags == SS_ONSTACK)
        return -EPERM;
    if (stack && stack->ss_flags & ~SS_DISABLE)
        return -EINVAL;
    if (stack)
        this_thread->signal_stack = stack->ss_flags ? (stack_t){0} : *stack;
    if (before)
        *before = old;
    call_on_signal_stack = call_on_stack;
    return 0;
}
