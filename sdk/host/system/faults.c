/*
 * What happens at a fault or a sanitizer's finding. As on the board, the library's fault handler
 * runs once, so that the last text is not lost.
 */
#include <ringmaster.h>
#include <signal.h>
#include <unistd.h>

#include "system.h"

#define WAIT_US    1000
#define MOST_WAITS 2000

atomic_bool rm_host_is_dying;
_Thread_local bool rm_host_has_faulted;
static void (*_Atomic fault_handler)(enum rm_after_fault);
/* For the compiler's own setjmp, which no sanitizer intercepts. */
static void *after_handler[5];

int64_t rm_host_set_fault_handler(const uint64_t *x)
{
    fault_handler = (void (*)(enum rm_after_fault))x[0];
    return 0;
}

static void run_fault_handler(void)
{
    void (*handler)(enum rm_after_fault) = atomic_exchange(&fault_handler, NULL);

    rm_host_hold_signals();
    rm_host_is_dying = rm_host_has_faulted = true;
    if (handler && !__builtin_setjmp(after_handler))
        handler(RM_AFTER_WAITING);
}

int64_t rm_host_call_after_fault(enum rm_syscall number, uint64_t *x)
{
    static unsigned waits;

    if (number == RM_SYS_MAP_REGION || number == RM_SYS_WAKE_LINUX)
        return rm_host_call(number, x);
    if (number == RM_SYS_EXIT || waits++ == MOST_WAITS)
        __builtin_longjmp(after_handler, 1);
    usleep(WAIT_US);
    return 0;
}

static void catch_fault(int signal)
{
    run_fault_handler();
    (void)raise(signal);
}

/* Told first, the supervisor doesn't end the run before the report is whole. */
static void note_finding(void)
{
    rm_host_tell(RM_HOST_FINDING);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)(void));

void __asan_on_error(void)
{
    note_finding();
    run_fault_handler();
}

void __ubsan_on_report(void) __attribute__((alias("__asan_on_error")));

void __tsan_on_report(const void *report)
{
    (void)report;
    note_finding();
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

void rm_host_watch_for_faults(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
    struct sigaction action = {.sa_handler = catch_fault, .sa_flags = (int)SA_RESETHAND}, before;

    /* A leak has no hook of its own. */
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(note_finding);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (sigaction(faults[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(faults[i], &action, NULL);
}
