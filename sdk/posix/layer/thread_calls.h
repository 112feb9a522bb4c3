/* More system calls, as in calls.h: those for threads, timers and queued signals. */
#ifndef POSIX_THREAD_CALLS_H
#define POSIX_THREAD_CALLS_H

#include <sched.h>

#include "calls.h"

long rm_sys_sched_setscheduler(int id, int policy, const int *priority);
long rm_sys_sched_setparam(int id, const int *priority);
long rm_sys_sched_getscheduler(int id);
long rm_sys_sched_getparam(int id, int *priority);
long rm_sys_sched_get_priority_min(int policy);
long rm_sys_sched_get_priority_max(int policy);
long rm_sys_sched_rr_get_interval(int id, struct timespec *interval);
long rm_sys_sched_setaffinity(int id, size_t size, const uint8_t *cores);
long rm_sys_get_robust_list(void);

long rm_sys_getpgid(int process);
long rm_sys_getsid(int process);

long rm_sys_rt_sigtimedwait(const uint64_t *set, siginfo_t *information,
                            const struct timespec *limit);
long rm_sys_rt_sigqueueinfo(int process, int signal, const siginfo_t *information);
long rm_sys_tgkill(int process, int id, int signal);
long rm_sys_sigaltstack(const stack_t *stack, stack_t *before);

struct timer_event {
    union sigval value;
    int signal, kind, thread;
};

long rm_sys_timer_create(int clock, const struct timer_event *event, int *id);
long rm_sys_timer_settime(int id, int flags, const struct itimerspec *setting,
                          struct itimerspec *before);
long rm_sys_timer_gettime(int id, struct itimerspec *setting);
long rm_sys_timer_getoverrun(int id);
long rm_sys_timer_delete(int id);

#endif
