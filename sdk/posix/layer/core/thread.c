#include "thread.h"

#include <ringmaster/abi/limits.h>
#include <ringmaster/posix.h>

#include "../../../lib/kernel.h"
#include "../../../lib/ticks.h"

/* A chain of holders that is longer than this is a deadlock. */
#define LONGEST_CHAIN (1 + RM_MAX_THREADS + RM_MAX_TASKS)

const struct scheduler *scheduler;
const struct task_support *task_support;

struct thread main_thread = {
    .id = MAIN_THREAD_ID,
    .task = RM_MAIN_THREAD,
    .timeout = RM_NO_TIMEOUT,
};
struct thread *threads = &main_thread;
struct thread *this_thread = &main_thread, *volatile running_pthread = &main_thread;
uint64_t running_since;
bool must_reschedule;
unsigned thread_limit;

struct thread *thread_with_id(int id)
{
    FOR_EACH_THREAD(thread)
    {
        if (thread->id == id)
            return thread;
    }
    return id ? NULL : this_thread;
}

static struct thread **link_to(const struct thread *thread)
{
    struct thread **link = &threads;

    while (*link && *link != thread)
        link = &(*link)->next;
    return link;
}

void thread_unlist(struct thread *thread)
{
    struct thread **link = link_to(thread);

    if (*link)
        *link = thread->next;
    thread->next = NULL;
}

void thread_move_to_back(struct thread *thread)
{
    thread_unlist(thread);
    *link_to(NULL) = thread;
}

void thread_make_ready(struct thread *thread)
{
    must_reschedule |= scheduler && thread->state != THREAD_READY;
    thread->state = THREAD_READY;
}

void thread_wake(struct thread *thread)
{
    thread->waits_on = NULL;
    thread->holder = NULL;
    thread_make_ready(thread);
    thread_move_to_back(thread);
}

int threads_wake(const volatile void *object, int count)
{
    int woken = 0;

    for (struct thread *next; woken < count && (next = thread_first_waiter(object)); woken++)
        thread_wake(next);
    return woken;
}

void threads_wake_pollers(void)
{
    FOR_EACH_THREAD(thread)
    {
        if (thread->state == THREAD_POLLING)
            thread_make_ready(thread);
    }
}

struct thread *thread_first_holder(struct thread *thread, thread_test *test,
                                   const volatile void *argument)
{
    for (unsigned steps = 0; thread && steps < LONGEST_CHAIN; steps++, thread = thread->holder)
        if (test(thread, argument))
            return thread;
    return NULL;
}

struct thread *thread_most_urgent(thread_test *test, const volatile void *argument)
{
    struct thread *best = NULL;
    int best_rank = -1;

    FOR_EACH_THREAD(thread)
    {
        struct thread *found = thread_first_holder(thread, test, argument);
        /* A priority that is only inherited loses a tie, so that equals still take turns. */
        int rank = 2 * thread->priority + (found == thread);

        if (found && rank > best_rank) {
            best = found;
            best_rank = rank;
        }
    }
    return best;
}

static bool waits_on(const struct thread *thread, const volatile void *object)
{
    return thread->waits_on == object;
}

struct thread *thread_first_waiter(const volatile void *object)
{
    return thread_most_urgent(waits_on, object);
}

uint64_t enclave_run_time(void)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {0};

    rm_syscall(RM_SYS_RUN_TIME, x);
    return rm_ticks_to_ns(x[1]);
}
