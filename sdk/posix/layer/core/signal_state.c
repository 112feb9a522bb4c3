#include "signal_state.h"

#include <stddef.h>
#include <string.h>

/* An enclave has no job control. */
#define IGNORED_BY_DEFAULT                                                                         \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGCONT) |       \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

#define FIRST_REAL_TIME 32
/* This is the least that POSIX allows. Any more are pending without their causes. */
#define MAX_QUEUED 32

uint64_t signals_unclaimed;
unsigned signals_from_outside;
void (*signals_default_action)(int signal);

static struct signal_action actions[LAST_SIGNAL + 1];

/* The oldest is first. Each is a member of the set that it points to. */
static struct queued {
    uint64_t *set;
    struct signal_cause cause;
} queue[MAX_QUEUED];
static size_t queue_length;

bool signal_is_ignored(int signal)
{
    return actions[signal].handler == SIG_IGN ||
           (actions[signal].handler == SIG_DFL && SIGNAL_BIT(signal) & IGNORED_BY_DEFAULT);
}

static struct queued *find_queued(const uint64_t *set, int signal)
{
    for (struct queued *each = queue; each < queue + queue_length; each++)
        if (each->set == set && each->cause.signal == signal)
            return each;
    return NULL;
}

static struct signal_cause take_one(uint64_t *set, int signal)
{
    struct queued *first = find_queued(set, signal);
    struct signal_cause cause = first ? first->cause : (struct signal_cause){.signal = signal};

    if (first)
        memmove(first, first + 1, (size_t)(queue + --queue_length - first) * sizeof *first);
    if (!find_queued(set, signal))
        *set &= ~SIGNAL_BIT(signal);
    return cause;
}

static void discard(uint64_t *set, uint64_t signals)
{
    while (*set & signals)
        take_one(set, __builtin_ctzl(*set & signals) + 1);
}

void signals_forget(struct thread *thread)
{
    discard(&thread->pending_signals, UINT64_MAX);
}

void signals_set_action(int signal, const struct signal_action *action,
                        struct signal_action *before)
{
    struct signal_action old = actions[signal];

    if (action)
        actions[signal] = *action;
    if (before)
        *before = old;
    if (!action || !signal_is_ignored(signal))
        return;
    discard(&signals_unclaimed, SIGNAL_BIT(signal));
    FOR_EACH_THREAD(thread)
    {
        discard(&thread->pending_signals, SIGNAL_BIT(signal));
    }
}

static bool accepts(const struct thread *thread, int signal)
{
    return (thread->awaited_signals | ~thread->blocked_signals) & SIGNAL_BIT(signal);
}

/* As on Linux, the main thread is preferred. */
static struct thread *choose_receiver(int signal)
{
    struct thread *chosen = NULL;

    FOR_EACH_THREAD(thread)
    {
        if (!is_task(thread) && accepts(thread, signal) && (!chosen || thread == &main_thread))
            chosen = thread;
    }
    return chosen;
}

int signals_send(struct thread *thread, const struct signal_cause *cause)
{
    int signal = cause->signal;
    struct thread *receiver = thread ? thread : choose_receiver(signal);
    uint64_t *set = receiver ? &receiver->pending_signals : &signals_unclaimed;
    bool is_blocked = !receiver || receiver->blocked_signals & SIGNAL_BIT(signal);

    if ((signal_is_ignored(signal) && !is_blocked) ||
        (*set & SIGNAL_BIT(signal) && signal < FIRST_REAL_TIME))
        return 0;
    if (queue_length < MAX_QUEUED)
        queue[queue_length++] = (struct queued){set, *cause};
    else if (signal >= FIRST_REAL_TIME && cause->code != SI_USER && cause->code != SI_TIMER)
        return -EAGAIN;
    *set |= SIGNAL_BIT(signal);
    if (receiver && accepts(receiver, signal))
        thread_make_ready(receiver);
    return 0;
}

struct signal_cause *signals_find_timer(int timer)
{
    for (struct queued *each = queue; each < queue + queue_length; each++)
        if (each->cause.code == SI_TIMER && each->cause.process == timer)
            return &each->cause;
    return NULL;
}

void signals_take(uint64_t set, siginfo_t *information)
{
    uint64_t *from =
        this_thread->pending_signals & set ? &this_thread->pending_signals : &signals_unclaimed;
    struct signal_cause cause = take_one(from, __builtin_ctzl(*from & set) + 1);

    *information = (siginfo_t){.si_signo = cause.signal, .si_code = cause.code};
    information->si_pid = cause.process;
    information->si_uid = (uid_t)cause.user;
    information->si_value = cause.value;
}

bool signals_all_restart(void)
{
    for (uint64_t due = signals_due(); due; due &= due - 1) {
        int signal = __builtin_ctzl(due) + 1;

        if (!(actions[signal].flags & SA_RESTART) && !signal_is_ignored(signal))
            return false;
    }
    return true;
}
