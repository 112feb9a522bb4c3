/*
 * Linux's SIGALRM, SIGUSR1 and SIGUSR2 only raise the enclave's signals. Whether a handler may run
 * is decided here, by the secure OS's rules.
 */
#include <errno.h>
#include <fcntl.h>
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
static atomic_bool raised, in_handler;
static _Thread_local volatile sig_atomic_t holds;
static pid_t main_thread;
static int signal_pipe = -1;
static bool is_listening, passes_signals_on;
static sigset_t caught;
static timer_t alarm_timer;

struct rm_host_inputs rm_host_inputs;

/* This replaces lib/signal_entry.S. Linux saves the registers, so it can simply return. */
void rm_signal_entry(int signal)
{
    rm_signal_dispatch(signal);
}

static void deliver_signals(void)
{
    if (!rm_host_is_main || holds)
        return;
    while ((pending & ~masked) && !atomic_exchange(&in_handler, true)) {
        unsigned due = pending & ~masked;

        if (due) {
            pending &= ~(due & -due);
            entry(__builtin_ctz(due));
        }
        in_handler = false;
    }
}

void rm_host_hold_signals(void)
{
    holds++;
}

void rm_host_release_signals(void)
{
    holds--;
    deliver_signals();
}

static void catch_signal(int signal);

/* A `posix` program sets its handlers with this machine's C library. */
static bool has_own_handler(int signal)
{
    struct sigaction action;

    return sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN && action.sa_handler != catch_signal;
}

static void record(int signal)
{
    raised = true;
    if (entry)
        pending |= 1U << signal;
}

static void read_signal_pipe(void)
{
    for (uint8_t signal; read(signal_pipe, &signal, 1) == 1;) {
        record(signal);
        if (passes_signals_on && !entry && signal != SIGIO)
            (void)raise(signal);
    }
}

static void catch_signal(int signal)
{
    int error = errno;

    if (!rm_host_is_main)
        tgkill(getpid(), main_thread, signal);
    else if (signal == SIGIO)
        read_signal_pipe();
    else
        record(signal);
    deliver_signals();
    errno = error;
}

/* Linux must not hold a signal back, because a handler may be left by a jump. */
static const struct sigaction catching = {
    .sa_handler = catch_signal,
    .sa_flags = SA_NODEFER | SA_RESTART,
};

static void start_listening(void)
{
    static const int signals[] = {SIGALRM, SIGUSR1, SIGUSR2, SIGIO};
    struct sigevent alarm = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};

    if (!rm_host_is_main || is_listening)
        return;
    is_listening = true;
    main_thread = gettid();
    sigemptyset(&caught);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        sigaddset(&caught, signals[i]);
        if (!has_own_handler(signals[i]))
            sigaction(signals[i], &catching, NULL);
    }
    alarm._sigev_un._tid = main_thread;
    rm_host_require(timer_create(CLOCK_MONOTONIC, &alarm, &alarm_timer) ? -errno : 0,
                    "make a timer");
}

void rm_host_take_signals_from(int pipe, bool has_libc)
{
    signal_pipe = pipe;
    passes_signals_on = has_libc;
    main_thread = gettid();
    sigaction(SIGIO, &catching, NULL);
    fcntl(pipe, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, main_thread});
    fcntl(pipe, F_SETFL, O_ASYNC | O_NONBLOCK);
}

void rm_host_sleep(uint64_t until, bool wakes)
{
    sigset_t usual;

    start_listening();
    /* A signal can then come only during ppoll, and not between the look at `raised` and it. */
    pthread_sigmask(SIG_BLOCK, &caught, &usual);
    rm_host_hold_signals();
    for (uint64_t now = rm_counter(); now < until && !(wakes && raised); now = rm_counter()) {
        uint64_t left = until - now;
        struct timespec time = {(time_t)(left / RM_HOST_HZ), (long)(left % RM_HOST_HZ)};

        if (ppoll(rm_host_inputs.files, wakes ? rm_host_inputs.count : 0, &time, &usual) > 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    holds--;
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
    deliver_signals();
    return status;
}
