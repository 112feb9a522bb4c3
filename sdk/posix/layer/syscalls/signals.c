#include "signals.h"

#include <stddef.h>

#include "../call/wait.h"
#include "../core/signal_state.h"
#include "../core/time_units.h"
#include "../thread_calls.h"
#include "identity.h"

long rm_sys_rt_sigaction(int signal, const struct signal_action *action,
                         struct signal_action *before)
{
    ENTER_SYSCALL;
    if (signal < 1 || signal > LAST_SIGNAL || (action && SIGNAL_BIT(signal) & UNBLOCKABLE))
        return -EINVAL;
    signals_set_action(signal, action, before);
    return 0;
}

long rm_sys_rt_sigprocmask(int how, const uint64_t *set, uint64_t *before)
{
    ENTER_SYSCALL;
    uint64_t old = this_thread->blocked_signals, blocked = old;

    if (set && how == SIG_BLOCK)
        blocked |= *set;
    else if (set && how == SIG_UNBLOCK)
        blocked &= ~*set;
    else if (set && how == SIG_SETMASK)
        blocked = *set;
    else if (set)
        return -EINVAL;
    this_thread->blocked_signals = blocked & ~UNBLOCKABLE;
    if (before)
        *before = old;
    return 0;
}

long rm_sys_rt_sigpending(uint64_t *set)
{
    ENTER_SYSCALL;
    *set = signals_pending();
    return 0;
}

bool signals_swap_mask(uint64_t mask, uint64_t *before)
{
    unsigned handled_before = calling_thread()->signals_handled;

    rm_sys_rt_sigprocmask(SIG_SETMASK, &mask, before);
    return calling_thread()->signals_handled != handled_before;
}

long rm_sys_rt_sigsuspend(const uint64_t *mask)
{
    uint64_t before;

    {
        ENTER_SYSCALL;
        before = this_thread->blocked_signals;
        this_thread->blocked_signals = *mask & ~UNBLOCKABLE;
        sleep_until(RM_NEVER);
    }
    rm_sys_rt_sigprocmask(SIG_SETMASK, &before, NULL);
    return -EINTR;
}

long rm_sys_rt_sigtimedwait(const uint64_t *set, siginfo_t *information,
                            const struct timespec *limit)
{
    ENTER_SYSCALL;
    uint64_t awaited = *set & ~UNBLOCKABLE, timeout = RM_NEVER;
    siginfo_t taken;

    if (limit && !from_timespec(limit, &timeout))
        return -EINVAL;
    this_thread->awaited_signals = awaited;
    int status = sleep_until(saturating_add(rm_now_ns(), timeout));

    this_thread->awaited_signals = 0;
    if (!(signals_pending() & awaited))
        return status < 0 ? status : -EAGAIN;
    signals_take(awaited, information ? information : &taken);
    return information ? information->si_signo : taken.si_signo;
}

static long send_signal(struct thread *thread, struct signal_cause cause)
{
    if (cause.signal < 0 || cause.signal > LAST_SIGNAL)
        return -EINVAL;
    return cause.signal ? signals_send(thread, &cause) : 0;
}

long rm_sys_tkill(int id, int signal)
{
    ENTER_SYSCALL;
    struct thread *thread = id ? thread_with_id(id) : NULL;

    if (!thread)
        return -ESRCH;
    return send_signal(thread, (struct signal_cause){.signal = signal, .code = SI_TKILL});
}

long rm_sys_tgkill(int process, int id, int signal)
{
    (void)process;
    return rm_sys_tkill(id, signal);
}

/* Another process may exist, but the program can signal only itself. */
static long send_to_process(int process, struct signal_cause cause)
{
    if (!is_own_process(process) && process != rm_sys_getpid())
        return -EPERM;
    ENTER_SYSCALL;
    return send_signal(NULL, cause);
}

long rm_sys_kill(int process, int signal)
{
    /* This names a group, and the program leads its own. */
    if (process < -1 && process != INT32_MIN)
        process = -process;
    return send_to_process(
        process, (struct signal_cause){.signal = signal, .code = SI_USER, .process = process});
}

long rm_sys_rt_sigqueueinfo(int process, int signal, const siginfo_t *information)
{
    return send_to_process(process,
                           (struct signal_cause){signal, information->si_code, information->si_pid,
                                                 (int)information->si_uid, information->si_value});
}
