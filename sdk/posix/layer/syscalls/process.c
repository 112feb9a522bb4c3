#include "process.h"

#include <sysexits.h>

#include <ringmaster/posix.h>

#include "../../../lib/fault_flush.h"
#include "../../../lib/kernel.h"
#include "../core/enclave_limits.h"
#include "../core/read_queue.h"
#include "../core/signal_state.h"
#include "../core/write_queue.h"
#include "../io/rpc.h"
#include "signals.h"

/* Shells report death by a signal as this plus the signal's number. */
#define KILLED_BY            128
#define EXIT_TIMEOUT         (NANOSECONDS / 10)
#define EXIT_TIMEOUT_PERIODS 8

/* The calendar arrives when the proxy attaches, and any RPC waits for that. */
static void await_linux_calendar(void)
{
    rm_sys_getpid();
}

/* Text that is not a whole number sets no timeout. */
static void adopt_timeout(const char *text)
{
    const char *digit = text;
    uint64_t microseconds = 0;

    for (; *digit >= '0' && *digit <= '9'; digit++)
        microseconds = smaller(10 * microseconds + (uint64_t)(*digit - '0'), RM_NEVER / 1000);
    if (digit != text && !*digit)
        rm_set_timeout(1000 * microseconds);
}

static _Noreturn void terminate_by_signal(int signal)
{
    if (signal != SIGABRT && signal != SIGSEGV && signal != SIGILL && signal != SIGFPE)
        rm_sys_exit_group(KILLED_BY + signal);
    /* The enclave faults, so that `on_fault` applies. */
    rm_trap(signal == SIGABRT ? RM_FAILURE_ABORT : RM_FAILURE_SIGNAL, __builtin_return_address(0));
}

void process_abort(enum rm_failure failure, const void *caller)
{
    struct signal_action action;

    rm_sys_rt_sigaction(SIGABRT, NULL, &action);
    if (action.handler != SIG_DFL) {
        rm_sys_rt_sigprocmask(SIG_UNBLOCK, &(uint64_t){SIGNAL_BIT(SIGABRT)}, NULL);
        rm_sys_tkill((int)rm_sys_gettid(), SIGABRT);
    }
    rm_trap(failure, caller);
}

void process_start(void)
{
    const char *timeout = rm_getenv("RINGMASTER_TIMEOUT_US");
    const char *calendar = rm_getenv("RINGMASTER_CALENDAR");

    signals_default_action = terminate_by_signal;
    signals_init();
    if (timeout)
        adopt_timeout(timeout);
    if (calendar && strcmp(calendar, "linux") == 0)
        await_linux_calendar();
}

/* Returns whether all that the program wrote has reached Linux's files. */
static bool finish_writing(void)
{
    FOR_EACH_FILE(file)
    {
        read_queue_clear(file);
        cancel_writes_on_close(file);
    }
    return AWAIT(all_writes_are_done() && !rm_print_flush()) == 0 &&
           !files_have_unreported_error() && !rm_print_has_failed;
}

/* This has a timeout because it needs shared memory, which Linux may never provide. */
static void close_files_in_proxy(void)
{
    ENTER_SYSCALL;
    frame.timeout = EXIT_TIMEOUT + EXIT_TIMEOUT_PERIODS * limits()->period;
    RPC(.call = RM_CALL_END, .is_one_way = true);
}

long rm_sys_exit_group(int status)
{
    ENTER_SYSCALL;
    signals_blocked = UINT64_MAX;
    status &= UINT8_MAX;
    if (!finish_writing() && status == 0)
        status = EX_IOERR;
    if (rm_proxy_number())
        close_files_in_proxy();
    rm_syscall(RM_SYS_EXIT, (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)status});
    __builtin_trap();
}

long rm_sys_exit(int status) __attribute__((alias("rm_sys_exit_group")));

long rm_sys_set_robust_list(void)
{
    return 0;
}

long rm_sys_getrandom(void *buffer, size_t size)
{
    int status = rm_random(buffer, size);

    return status < 0 ? status : (long)size;
}

long rm_sys_getrlimit(int resource, struct rlimit *limit)
{
    rlim_t maximum = RLIM_INFINITY;

    if (resource == RLIMIT_NOFILE)
        maximum = MAX_FDS;
    else if (resource == RLIMIT_AS || resource == RLIMIT_DATA)
        maximum = limits()->heap_and_stack;
    else if (resource == RLIMIT_STACK)
        maximum = limits()->stack;
    *limit = (struct rlimit){maximum, maximum};
    return 0;
}

long rm_sys_prlimit64(int process, int resource, const struct rlimit *limit, struct rlimit *before)
{
    if (process || limit)
        return -EPERM;
    return before ? rm_sys_getrlimit(resource, before) : 0;
}

long rm_sys_sysinfo(struct sysinfo *info)
{
    uint64_t memory = limits()->heap_and_stack;

    *info = (struct sysinfo){.totalram = memory, .freeram = memory, .procs = 1, .mem_unit = 1};
    info->uptime = rm_now_ns() / NANOSECONDS;
    return 0;
}

long rm_sys_sched_getaffinity(int process, size_t size, uint8_t *cores)
{
    if (process || !size)
        return process ? -EPERM : -EINVAL;
    *cores = 1;
    return 1;
}
