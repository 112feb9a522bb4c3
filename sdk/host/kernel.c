/* Stands in for the secure OS. */
#include <ringmaster/abi/status.h>

#include "../lib/kernel.h"

#include <err.h>
#include <errno.h>
#include <ringmaster.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sysexits.h>
#include <unistd.h>

#include "../lib/fault_flush.h"
#include "host.h"

#define DEFAULT_PERIOD_NS     1000000
#define DEFAULT_SHARED_MEMORY (64UL << 20)

#define EXIT_USAGE 2

struct rm_host_settings rm_host_settings = {
    .timing = {DEFAULT_PERIOD_NS, DEFAULT_PERIOD_NS, DEFAULT_PERIOD_NS, 0},
    .shared_memory = DEFAULT_SHARED_MEMORY,
};
_Thread_local bool rm_host_is_main;

void rm_host_require(long result, const char *step)
{
    if (result >= 0)
        return;
    warnx("cannot %s: %s", step, strerror((int)-result));
    _exit(EXIT_FAILURE);
}

static uint64_t setting(const char *name, uint64_t minimum, uint64_t otherwise)
{
    const char *text = getenv(name);
    char *end;

    if (!text)
        return otherwise;
    long long value = strtoll(text, &end, 10);

    if (end == text || *end || value < (long long)minimum) {
        warnx("%s must be a whole number, at least %lu", name, minimum);
        _exit(EXIT_USAGE);
    }
    return (uint64_t)value;
}

uint64_t rm_host_time_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * RM_HOST_HZ + (uint64_t)now.tv_nsec;
}

static void start(void)
{
    static bool has_started;
    struct rm_host_settings *settings = &rm_host_settings;
    struct rm_host_timing *timing = &settings->timing;

    if (has_started)
        return;
    has_started = rm_host_is_main = true;
    settings->power_on = rm_host_time_on(CLOCK_MONOTONIC);
    rm_host_join_system();
    uint64_t period = setting("RINGMASTER_PERIOD_NS", 1, 0);

    if (period)
        *timing = (struct rm_host_timing){period, period, period, 0};
    timing->budget = setting("RINGMASTER_BUDGET_NS", 1, timing->budget);
    settings->shared_memory =
        setting("RINGMASTER_SHARED_MEMORY", 0, settings->shared_memory) & ~(RM_PAGE_SIZE - 1);
    rm_host_own_jobs();
}

uint64_t rm_counter(void)
{
    start();
    return rm_host_time_on(CLOCK_MONOTONIC) - rm_host_settings.power_on;
}

uint64_t rm_counter_hz(void)
{
    return RM_HOST_HZ;
}

struct timespec rm_host_time_at(uint64_t ticks)
{
    uint64_t power_on = rm_host_settings.power_on;
    uint64_t time = ticks < INT64_MAX - power_on ? power_on + ticks : INT64_MAX;

    return (struct timespec){(time_t)(time / RM_HOST_HZ), (long)(time % RM_HOST_HZ)};
}

static int64_t absent(const char *what, const uint64_t *name, size_t room)
{
    warnx("there is no %s '%.*s' for a process that runs alone", what, (int)room,
          (const char *)name);
    return -RM_ENOENT;
}

int64_t rm_syscall(enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS])
{
    start();
    return rm_host_dispatch(number, x);
}

int64_t rm_host_call(enum rm_syscall number, uint64_t *x)
{
    switch (number) {
    case RM_SYS_EXIT:
        if (x[1] == RM_IF_SUPERVISED)
            return 0;
        _exit((int)x[0]);
    case RM_SYS_YIELD:
    case RM_SYS_WAIT:
        rm_host_next_job(number == RM_SYS_WAIT, x[1]);
        return 0;
    case RM_SYS_STATS:
        return rm_host_stats(x);
    case RM_SYS_LIMITS:
        x[1] = rm_host_settings.timing.budget;
        x[2] = rm_host_settings.timing.period;
        x[3] = rm_host_settings.shared_memory;
        return 0;
    case RM_SYS_MAP_REGION:
        return rm_host_map_region(x);
    case RM_SYS_DESCRIBE_REGION:
        return rm_host_describe_region(x);
    case RM_SYS_WAKE_LINUX:
        rm_host_wake_linux();
        return 0;
    case RM_SYS_MEMORY_MAP:
        return rm_host_memory_map(x);
    case RM_SYS_MEMORY_UNMAP:
        return rm_host_memory_unmap(x);
    case RM_SYS_MEMORY_PROTECT:
        return rm_host_memory_protect(x);
    case RM_SYS_RANDOM:
        return getentropy(&x[1], RM_RANDOM_CHUNK) ? -RM_ENODEV : 0;
    case RM_SYS_DEVICE_OPEN:
        return absent("device", x, RM_DEVICE_CHUNK);
    case RM_SYS_DEVICE_ERRORS:
    case RM_SYS_DEVICE_READ:
    case RM_SYS_DEVICE_WRITE:
    case RM_SYS_REGISTERS:
        return -RM_EBADF;
    case RM_SYS_SPAWN:
        return absent("child", x, RM_SYSCALL_REGISTERS * sizeof *x);
    case RM_SYS_SIGNAL_CHILD:
    case RM_SYS_REAP:
        return -RM_ECHILD;
    case RM_SYS_NAME:
        warnx("there are no channels, tasks, buses or regions for a process that runs alone");
        return -RM_ENOENT;
    case RM_SYS_RUN_TIME:
        x[1] = rm_host_time_on(CLOCK_PROCESS_CPUTIME_ID);
        x[2] = rm_host_job_time();
        return 0;
    case RM_SYS_LINUX_STATUS:
        return RM_LINUX_IS_UP;
    case RM_SYS_PEER_STATUS:
    case RM_SYS_PEER_RESTART:
    case RM_SYS_POWER:
        return -RM_ENOSYS;
    case RM_SYS_PLATFORM:
        x[1] = rm_host_time_on(CLOCK_REALTIME) - rm_counter();
        return 0;
    case RM_SYS_TASK_LEND:
        return sched_yield();
    case RM_SYS_TASKS_RECALL:
    case RM_SYS_FAULT_HANDLER:
    case RM_SYS_ATOMIC_BEGIN:
    case RM_SYS_ATOMIC_END:
        return 0;
    case RM_SYS_ATTEST:
    case RM_SYS_KEY:
    case RM_SYS_COUNTER:
        return -RM_ENODEV;
    default:
        return rm_host_signal_call(number, x);
    }
}

/* The C library starts and ends the program, so these take the place of lib/start.c. */

const char *rm_getenv(const char *name)
{
    return getenv(name);
}

uint64_t rm_restarts(void)
{
    start();
    return rm_host_settings.restarts;
}

void rm_exit(int status)
{
    exit(status);
}

/*
 * This has the lowest priority that a program may use, so it runs after the program's destructors.
 */
__attribute__((destructor(101))) static void flush_at_exit(void)
{
    while (rm_print_flush())
        rm_wait_period();
    if (rm_print_has_failed)
        _exit(EX_IOERR);
}

void rm_trap(enum rm_failure failure, const void *caller)
{
    (void)failure;
    (void)caller;
    abort();
}

void rm_abort(enum rm_failure failure, const void *caller) __attribute__((alias("rm_trap")));
