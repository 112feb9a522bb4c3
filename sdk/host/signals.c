/*
 * Linux's SIGALRM, SIGUSR1 and SIGUSR2 only raise the enclave's signals. Whether a handler may run
 * is decided here, by the secure OS's rules.
 */
#include <errno.h>
#include <poll.h>
#include <ringmaster.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "../lib/kernel.h"
#include "host.h"

void rm_signal_dispatch(int signal);
void rm_signal_entry(int signal);

static _Atomic(rm_signal_handler) entry;
static atomic_uint pending, masked;
static atomic_bool raised, in_handler, is_asleep;
static sigset_t caught;
static timer_t alarm_timer;
static bool is_listening;

/* This replaces lib/signal_entry.S. Linux saves the registers, so it can simply return. */
void rm_signal_entry(int signal)
{
    rm_signal_dispatch(signal);
}

void rm_host_deliver_signals(void)
{
    while (!is_asleep && (pending & ~masked) && !atomic_exchange(&in_handler, true)) {
        unsigned due = pending & ~masked;

        if (due) {
            pending &= ~(due & -due);
            entry(__builtin_ctz(due));
        }
        in_handler = false;
    }
}

static void catch_signal(int signal)
{
    int error = errno;

    raised = true;
    if (entry)
        pending |= 1U << signal;
    rm_host_deliver_signals();
    errno = error;
}

static void start_listening(void)
{
    static const int signals[] = {SIGALRM, SIGUSR1, SIGUSR2};
    /* Linux must not hold a signal back, because a handler may be left by a jump. */
    struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_NODEFER | SA_RESTART};
    struct sigevent alarm = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};

    if (is_listening)
        return;
    is_listening = true;
    sigemptyset(&caught);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        sigaddset(&caught, signals[i]);
        sigaction(signals[i], &action, NULL);
    }
    alarm._sigev_un._tid = gettid();
    rm_host_require(timer_create(CLOCK_MONOTONIC, &alarm, &alarm_timer) ? -errno : 0,
                    "make a timer");
}

void rm_host_sleep(uint64_t until, bool wakes)
{
    sigset_t usual;

    start_listening();
    /* A signal can then come only during ppoll, and not between the look at `raised` and it. */
    pthread_sigmask(SIG_BLOCK, &caught, &usual);
    is_asleep = true;
    for (uint64_t now = rm_counter(); now < until && !(wakes && raised); now = rm_counter()) {
        uint64_t left = until - now;
        struct timespec time = {(time_t)(left / RM_HOST_HZ), (long)(left % RM_HOST_HZ)};

        ppoll(NULL, 0, &time, &usual);
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    is_asleep = false;
}

static void set_alarm(uint64_t at)
{
    struct itimerspec setting = {0};

    if (at != RM_NEVER)
        setting.it_value = rm_host_time_at(at);
    timer_settime(alarm_timer, TIMER_ABSTIME, &setting, NULL);
}

int64_t rm_host_signal_call(unsigned number, const uint64_t *x)
{
    int64_t status = 0;

    start_listening();
    switch (number) {
    case RM_SYS_TAKE_EVENTS:
        return atomic_exchange(&raised, false) ? RM_EVENT_SIGNAL : 0;
    case RM_SYS_ALARM:
        set_alarm(x[0]);
        break;
    case RM_SYS_SIGNAL_ENTRY:
        entry = (rm_signal_handler)x[0];
        break;
    case RM_SYS_SIGNAL_MASK:
        status = atomic_exchange(&masked, (uint32_t)x[0]);
        break;
    case RM_SYS_SIGNAL_LEAVE:
        in_handler = false;
        break;
    case RM_SYS_SIGNAL_REENTER:
        in_handler = true;
        break;
    default:
        return -RM_ENOSYS;
    }
    rm_host_deliver_signals();
    return status;
}
