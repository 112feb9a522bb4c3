/*
 * Linked into a copy of the proxy, with --wrap, to tell when each step of its start has ended.
 * The times go to standard error, once the last step is over, in stopwatch.c's form.
 */
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ringmaster/abi/device.h>

#include "counter.h"

#define MOST_STEPS 16

/* Each of these functions has at most six arguments, which are all in registers. */
#define WRAPPED(function)                                                                          \
    long __real_##function(long, long, long, long, long, long);                                    \
    long __wrap_##function(long a, long b, long c, long d, long e, long f)
#define REAL(function) __real_##function(a, b, c, d, e, f)
#define STEP(function)                                                                             \
    WRAPPED(function)                                                                              \
    {                                                                                              \
        return ended(#function, REAL(function));                                                   \
    }

static struct step {
    const char *name;
    uint64_t end;
} steps[MOST_STEPS];
static size_t count;

static long ended(const char *name, long result)
{
    if (count < MOST_STEPS)
        steps[count++] = (struct step){name, counter_ns()};
    return result;
}

STEP(sandbox_prepare)
STEP(cgroup_fork)
STEP(sandbox_enter)
STEP(call_server_start)
STEP(syscall_filter_apply)

/* libseccomp asks Linux what it supports with no filter, and then gives it the real one. */
WRAPPED(syscall)
{
    if (a == SYS_seccomp && d && b == SECCOMP_SET_MODE_FILTER)
        ended("filter_built", 0);
    return REAL(syscall);
}

WRAPPED(ioctl)
{
    if (b == RM_IOCTL_START)
        ended("attached", 0);
    return REAL(ioctl);
}

WRAPPED(module_attach)
{
    char text[MOST_STEPS * 48];
    long result = ended("loaded", REAL(module_attach));
    int size = 0;

    for (size_t i = 0; i < count; i++)
        size += sprintf(text + size, "%s=%lu ", steps[i].name, steps[i].end);
    (void)!write(STDERR_FILENO, text, size);
    return result;
}
