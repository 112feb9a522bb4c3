#include "process.h"

#include <sysexits.h>

#include <ringmaster/abi/limits.h>
#include <ringmaster/posix.h>

#include "../../../lib/fault_flush.h"
#include "../../../lib/kernel.h"
#include "../core/enclave_limits.h"
#include "../core/read_queue.h"
#include "../core/signal_state.h"
#include "../core/socket_stack.h"
#include "../core/write_queue.h"
#include "../io/descriptor.h"
#include "../io/rpc.h"
#include "../thread_calls.h"

#pragma weak rm_sealed_start
#pragma weak rm_sockets_start

/* Shells report death by a signal as this plus the signal's number. */
#define KILLED_BY            128
#define EXIT_TIMEOUT         (NANOSECONDS / 10)
#define EXIT_TIMEOUT_PERIODS 8
#define LINGER               (10 * NANOSECONDS)

/* The calendar arrives when the proxy attaches, and any RPC waits for that. */
static void await_linux_calendar(void)
{
    rm_sys_getpid();
}

/* Returns RM_NEVER unless the variable is a whole number. */
static uint64_t setting(const char *name)
{
    const char *text = rm_getenv(name), *digit = text;
    uint64_t number = 0;

    for (; digit && *digit >= '0' && *digit <= '9'; digit++)
        number = smaller(10 * number + (uint64_t)(*digit - '0'), RM_NEVER / 1000);
    return digit != text && !*digit ? number : RM_NEVER;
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

/* It would otherwise go through Linux, and in the clear. */
static void require_library(bool is_linked)
{
    static const char refusal[] = "link it with the library for its sealed folders or network\n";

    if (is_linked)
        return;
    rm_print(refusal, sizeof refusal - 1);
    rm_sys_exit_group(EX_CONFIG);
}

void process_start(void)
{
    uint64_t timeout = setting("RINGMASTER_TIMEOUT_US"), most = setting("RINGMASTER_THREADS");
    const char *calendar = rm_getenv("RINGMASTER_CALENDAR");
    const char *sealed = rm_getenv("RINGMASTER_SEALED");

    signals_default_action = terminate_by_signal;
    files_open_standard_streams();
    signals_init();
    if (timeout != RM_NEVER)
        rm_set_timeout(1000 * timeout);
    if (most <= RM_MAX_THREADS)
        thread_limit = (unsigned)most;
    bool is_client = rm_getenv("RINGMASTER_NETWORK");

    require_library((!sealed || rm_sealed_start) && (!is_client || rm_sockets_start));
    if (sealed)
        rm_sealed_start(sealed);
    if (is_client)
        rm_sockets_start();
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

/* Nothing is left to send what the stack still has, once the program has ended. */
static bool finish_sockets(void)
{
    ENTER_SYSCALL;
    frame.timeout = LINGER;
    return AWAIT(running_stack->finish()) == 0;
}

long rm_sys_exit_group(int status)
{
    ENTER_SYSCALL;
    this_thread->blocked_signals = UINT64_MAX;
    this_thread->cancellation = NULL;
    stop_other_threads();
    status &= UINT8_MAX;
    rm_syscall(RM_SYS_EXIT, (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)status, RM_IF_SUPERVISED});
    if (running_stack && !finish_sockets() && status == 0)
        status = EX_IOERR;
    if (!finish_writing() && status == 0)
        status = EX_IOERR;
    if (rm_proxy_number())
        close_files_in_proxy();
    rm_syscall(RM_SYS_EXIT, (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)status});
    __builtin_trap();
}

long rm_sys_exit(int status)
{
    if (scheduler)
        scheduler->exit();
    return rm_sys_exit_group(status);
}

/* Mutexes are the layer's own, so musl has no list of them to give. */
long rm_sys_set_robust_list(void)
{
    return 0;
}

long rm_sys_get_robust_list(void) __attribute__((alias("rm_sys_set_robust_list")));

long rm_sys_getrandom(void *buffer, size_t size)
{
    int status = rm_random(buffer, size);

    return status < 0 ? status : (long)size;
}

long rm_sys_getrlimit(int resource, struct rlimit *limit)
{
    rlim_t maximum = RLIM_INFINITY;

    if (resource == RLIMIT_CORE)
        maximum = 0;
    else if (resource == RLIMIT_AS || resource == RLIMIT_DATA)
        maximum = limits()->heap_and_stack;
    else if (resource == RLIMIT_STACK)
        maximum = limits()->stack;
    *limit = resource == RLIMIT_NOFILE ? fd_limit : (struct rlimit){maximum, maximum};
    return 0;
}

long rm_sys_prlimit64(int process, int resource, const struct rlimit *limit, struct rlimit *before)
{
    ENTER_SYSCALL;
    struct rlimit old;

    rm_sys_getrlimit(resource, &old);
    if (limit && limit->rlim_cur > limit->rlim_max)
        return -EINVAL;
    if (process || (limit && limit->rlim_max > old.rlim_max))
        return -EPERM;
    /* No other limit could be enforced, so none may change. */
    if (limit && resource == RLIMIT_NOFILE)
        fd_limit = *limit;
    else if (limit && limit->rlim_cur != old.rlim_cur)
        return -EPERM;
    if (before)
        *before = old;
    return 0;
}

long rm_sys_sysinfo(struct sysinfo *info)
{
    uint64_t memory = limits()->heap_and_stack;

    *info = (struct sysinfo){.totalram = memory, .freeram = memory, .procs = 1, .mem_unit = 1};
    info->uptime = rm_now_ns() / NANOSECONDS;
    return 0;
}
