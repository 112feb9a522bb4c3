/* A thread's policy and priority count only among the threads of its enclave. */
#include "scheduling.h"

#include "../call/wait.h"
#include "../core/enclave_limits.h"
#include "../core/time_units.h"
#include "../thread_calls.h"
#include "identity.h"

#define SHORTEST_SLICE 100000
#define LONGEST_SLICE  1000000

uint64_t time_slice(void)
{
    return larger(smaller(limits()->budget / 4, LONGEST_SLICE), SHORTEST_SLICE);
}

/* As on Linux, the program's own ID stands for its main thread. */
static struct thread *thread_or_process(int id)
{
    return thread_with_id(id) ?: is_own_process(id) ? thread_with_id(MAIN_THREAD_ID) : NULL;
}

long rm_sys_sched_get_priority_min(int policy)
{
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        return 1;
    return policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE ? 0 : -EINVAL;
}

long rm_sys_sched_get_priority_max(int policy)
{
    long lowest = rm_sys_sched_get_priority_min(policy);

    return lowest > 0 ? HIGHEST_PRIORITY : lowest;
}

long rm_sys_sched_setscheduler(int id, int policy, const int *priority)
{
    ENTER_SYSCALL;
    struct thread *thread = thread_or_process(id);
    long lowest = rm_sys_sched_get_priority_min(policy);

    if (!thread)
        return -ESRCH;
    if (lowest < 0 || !priority || *priority < lowest ||
        *priority > rm_sys_sched_get_priority_max(policy))
        return -EINVAL;
    /* The description gives a task's. */
    if (is_task(thread))
        return -EPERM;
    if (*priority > thread->priority)
        thread_move_to_back(thread);
    thread->policy = policy;
    thread->priority = *priority;
    must_reschedule = scheduler;
    return 0;
}

long rm_sys_sched_getscheduler(int id)
{
    ENTER_SYSCALL;
    const struct thread *thread = thread_or_process(id);

    return thread ? thread->policy : -ESRCH;
}

long rm_sys_sched_setparam(int id, const int *priority)
{
    ENTER_SYSCALL;
    return rm_sys_sched_setscheduler(id, (int)rm_sys_sched_getscheduler(id), priority);
}

long rm_sys_sched_getparam(int id, int *priority)
{
    ENTER_SYSCALL;
    const struct thread *thread = thread_or_process(id);

    if (!thread)
        return -ESRCH;
    *priority = (int)smaller((uint64_t)thread->priority, HIGHEST_PRIORITY);
    return 0;
}

long rm_sys_sched_rr_get_interval(int id, struct timespec *interval)
{
    long policy = rm_sys_sched_getscheduler(id);

    if (policy < 0)
        return policy;
    *interval = as_timespec(policy == SCHED_FIFO ? 0 : time_slice());
    return 0;
}

static bool is_another_ready(void)
{
    FOR_EACH_THREAD(thread)
    {
        if (thread != this_thread && thread->state == THREAD_READY && !is_task(thread))
            return true;
    }
    return false;
}

long rm_sys_sched_yield(void)
{
    ENTER_SYSCALL;
    if (scheduler && !is_task(this_thread) && is_another_ready()) {
        thread_move_to_back(this_thread);
        must_reschedule = true;
    } else {
        prepare_to_sleep();
        await_next_period();
    }
    return 0;
}

/* An enclave has one core, which it sees as core 0. */
long rm_sys_sched_getaffinity(int id, size_t size, uint8_t *cores)
{
    if (rm_sys_sched_getscheduler(id) < 0)
        return -ESRCH;
    if (!size)
        return -EINVAL;
    *cores = 1;
    return 1;
}

long rm_sys_sched_setaffinity(int id, size_t size, const uint8_t *cores)
{
    if (rm_sys_sched_getscheduler(id) < 0)
        return -ESRCH;
    return size && *cores & 1 ? 0 : -EINVAL;
}
