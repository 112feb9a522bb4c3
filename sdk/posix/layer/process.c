/* The program's start and end, and what it may ask about its own resources. */
#include "process.h"

#include <sysexits.h>

#include <ringmaster/posix.h>

#include "../../lib/kernel.h"
#include "../../lib/last_words.h"
#include "exchange.h"
#include "reading.h"
#include "signals.h"
#include "writing.h"

#define THE_THREAD      1
#define KILLED_BY       128 /* plus the signal, as shells report it */
#define PARTING_TIME    (NANOSECONDS / 10)
#define PARTING_PERIODS 8

/* The calendar comes with the proxy, and any call waits for that. */
static void await_linux_calendar(void)
{
    rm_sys_getpid();
}

/* Anything but a whole number sets none. */
static void adopt_timeout(const char *text)
{
    const char *digit = text;
    uint64_t microseconds = 0;

    for (; *digit >= '0' && *digit <= '9'; digit++)
        microseconds = smaller(10 * microseconds + (uint64_t)(*digit - '0'), RM_NEVER / 1000);
    if (digit != text && !*digit)
        rm_set_timeout(1000 * microseconds);
}

void process_start(void)
{
    const char *timeout = rm_getenv("RINGMASTER_TIMEOUT_US");
    const char *calendar = rm_getenv("RINGMASTER_CALENDAR");

    signals_start();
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
        reading_forget(file);
        writing_stop(file);
    }
    return AWAIT(writing_is_idle() && !rm_print_flush()) == 0 && !files_hide_an_error() &&
           !rm_print_has_failed;
}

/* It needs shared memory, which Linux may never give. */
static void have_files_closed(void)
{
    ENTER;
    call.timeout = PARTING_TIME + PARTING_PERIODS * limits()->period;
    EXCHANGE(.call = RM_CALL_END, .needs_no_answer = true);
}

long rm_sys_exit_group(int status)
{
    ENTER;
    signals_blocked = UINT64_MAX;
    status &= UINT8_MAX;
    if (!finish_writing() && status == 0)
        status = EX_IOERR;
    if (rm_proxy_number())
        have_files_closed();
    rm_syscall(RM_SYS_EXIT, (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)status});
    __builtin_trap();
}

long rm_sys_exit(int status) __attribute__((alias("rm_sys_exit_group")));

void process_die_of(int signal)
{
    if (signal != SIGABRT && signal != SIGSEGV && signal != SIGILL && signal != SIGFPE)
        rm_sys_exit_group(KILLED_BY + signal);
    /* A fault, so that `on_fault` applies. */
    __builtin_trap();
}

long rm_sys_gettid(void)
{
    return THE_THREAD;
}

long rm_sys_set_tid_address(void) __attribute__((alias("rm_sys_gettid")));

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
    rlim_t most = RLIM_INFINITY;

    if (resource == RLIMIT_NOFILE)
        most = DESCRIPTORS;
    else if (resource == RLIMIT_AS || resource == RLIMIT_DATA)
        most = limits()->heap_and_stack;
    else if (resource == RLIMIT_STACK)
        most = limits()->stack;
    *limit = (struct rlimit){most, most};
    return 0;
}

long rm_sys_prlimit64(int process, int resource, const struct rlimit *limit, struct rlimit *before)
{
    if (process || limit)
        return -EPERM;
    return before ? rm_sys_getrlimit(resource, before) : 0;
}

long rm_sys_sysinfo(struct sysinfo *figures)
{
    uint64_t memory = limits()->heap_and_stack;

    *figures = (struct sysinfo){.totalram = memory, .freeram = memory, .procs = 1, .mem_unit = 1};
    figures->uptime = rm_now_ns() / NANOSECONDS;
    return 0;
}

long rm_sys_sched_getaffinity(int process, size_t size, uint8_t *cores)
{
    if (process || !size)
        return process ? -EPERM : -EINVAL;
    *cores = 1;
    return 1;
}
