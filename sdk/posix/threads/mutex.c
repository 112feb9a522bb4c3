/*
 * Mutexes and condition variables replace musl's, whose ordinary mutex has no holder to inherit a
 * priority, and whose condition variable wakes in the order of arrival. musl still initialises
 * them.
 */
#include "mutex.h"

#include <pthread.h>
#include <threads.h>

#include "../layer/call/wait.h"
#include "../layer/core/time_units.h"
#include "../layer/syscalls/clocks.h"
#include "cancel.h"
#include "lock.h"

/* These are where musl puts the attributes. */
#define TYPE_BITS   3
#define ROBUST      4
#define INHERITS    8
#define CLOCK_INDEX 4

struct __attribute__((may_alias)) mutex {
    int attributes;
    volatile int lock;
    int recursions;
    /* For a robust mutex, this is 0, EOWNERDEAD or ENOTRECOVERABLE. */
    int damage;
    struct mutex *next_robust;
};

_Static_assert(sizeof(struct mutex) <= sizeof(pthread_mutex_t), "it is laid over one");

static void release(struct mutex *mutex)
{
    if (mutex->attributes & ROBUST) {
        struct mutex **link = &calling_thread()->robust_mutexes;

        while (*link && *link != mutex)
            link = &(*link)->next_robust;
        if (*link)
            *link = mutex->next_robust;
    }
    lock_release(&mutex->lock);
}

void mutexes_abandon(void)
{
    for (struct mutex *mutex; (mutex = this_thread->robust_mutexes);) {
        mutex->damage = EOWNERDEAD;
        mutex->recursions = 0;
        release(mutex);
    }
}

static int finish_taking(struct mutex *mutex)
{
    if (mutex->damage == ENOTRECOVERABLE) {
        lock_release(&mutex->lock);
        return ENOTRECOVERABLE;
    }
    if (mutex->attributes & ROBUST) {
        mutex->next_robust = calling_thread()->robust_mutexes;
        calling_thread()->robust_mutexes = mutex;
    }
    return mutex->damage;
}

/* NULL is no limit. */
static int read_deadline(const struct timespec *time, int clock, uint64_t *until)
{
    *until = time ? 0 : RM_NEVER;
    if (time && (uint64_t)time->tv_nsec >= NANOSECONDS)
        return EINVAL;
    if (time && from_timespec(time, until))
        *until = since_power_on(clock, *until);
    return 0;
}

int __pthread_mutex_trylock(pthread_mutex_t *given);
int __pthread_mutex_timedlock(pthread_mutex_t *given, const struct timespec *time);
int __pthread_mutex_lock(pthread_mutex_t *given);
int __pthread_mutex_unlock(pthread_mutex_t *given);
int __pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *given,
                             const struct timespec *time);
int __private_cond_signal(pthread_cond_t *condition, int count);

int __pthread_mutex_trylock(pthread_mutex_t *given)
{
    struct mutex *mutex = (struct mutex *)given;

    if (lock_try(&mutex->lock))
        return finish_taking(mutex);
    if ((mutex->attributes & TYPE_BITS) != PTHREAD_MUTEX_RECURSIVE || !lock_is_mine(&mutex->lock))
        return EBUSY;
    if (mutex->recursions == INT32_MAX)
        return EAGAIN;
    mutex->recursions++;
    return 0;
}

int __pthread_mutex_timedlock(pthread_mutex_t *given, const struct timespec *time)
{
    struct mutex *mutex = (struct mutex *)given;
    int error = __pthread_mutex_trylock(given);
    uint64_t until;

    if (error != EBUSY)
        return error;
    if ((mutex->attributes & TYPE_BITS) == PTHREAD_MUTEX_ERRORCHECK && lock_is_mine(&mutex->lock))
        return EDEADLK;
    if ((error = read_deadline(time, CLOCK_REALTIME, &until)) ||
        (error = -lock_take(&mutex->lock, until)))
        return error;
    return finish_taking(mutex);
}

int __pthread_mutex_lock(pthread_mutex_t *given)
{
    return __pthread_mutex_timedlock(given, NULL);
}

static bool is_wrongly_held(const struct mutex *mutex)
{
    return mutex->attributes & (TYPE_BITS | ROBUST | INHERITS) && !lock_is_mine(&mutex->lock);
}

int __pthread_mutex_unlock(pthread_mutex_t *given)
{
    struct mutex *mutex = (struct mutex *)given;

    if (is_wrongly_held(mutex))
        return EPERM;
    if (mutex->recursions) {
        mutex->recursions--;
        return 0;
    }
    if (mutex->damage)
        mutex->damage = ENOTRECOVERABLE;
    release(mutex);
    return 0;
}

int __pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *given,
                             const struct timespec *time)
{
    struct mutex *mutex = (struct mutex *)given;
    int recursions = mutex->recursions, cancel_type, status;
    uint64_t until;

    if (is_wrongly_held(mutex))
        return EPERM;
    if (read_deadline(time, condition->__u.__i[CLOCK_INDEX], &until))
        return EINVAL;
    /* A cancelled thread's handlers must find the mutex locked. */
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &cancel_type);
    rm_begin_cancellation_point();
    {
        ENTER_SYSCALL;
        mutex->recursions = 0;
        __pthread_mutex_unlock(given);
        status = sleep_on(condition, until);
        this_thread->cancellation = NULL;
    }
    int error = __pthread_mutex_lock(given);

    if (error != ENOTRECOVERABLE)
        mutex->recursions = recursions;
    rm_end_cancellation_point(status);
    pthread_setcanceltype(cancel_type, NULL);
    return error ? error : status == -ETIMEDOUT ? ETIMEDOUT : 0;
}

/* A negative count is all. */
int __private_cond_signal(pthread_cond_t *condition, int count)
{
    RM_EXCLUSIVE;
    threads_wake(condition, count < 0 ? INT32_MAX : count);
    return 0;
}

/* A program may have its own of any of the rest. */
#define WEAK           __attribute__((weak))
#define SAME_AS(other) __attribute__((weak, alias(#other)))

int pthread_mutex_trylock(pthread_mutex_t *given) SAME_AS(__pthread_mutex_trylock);
int pthread_mutex_lock(pthread_mutex_t *given) SAME_AS(__pthread_mutex_lock);
int pthread_mutex_unlock(pthread_mutex_t *given) SAME_AS(__pthread_mutex_unlock);
int pthread_mutex_timedlock(pthread_mutex_t *given, const struct timespec *time)
    SAME_AS(__pthread_mutex_timedlock);
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *given,
                           const struct timespec *time) SAME_AS(__pthread_cond_timedwait);

WEAK int pthread_cond_signal(pthread_cond_t *condition)
{
    return __private_cond_signal(condition, 1);
}

WEAK int pthread_cond_broadcast(pthread_cond_t *condition)
{
    return __private_cond_signal(condition, -1);
}

WEAK int pthread_mutex_consistent(pthread_mutex_t *given)
{
    struct mutex *mutex = (struct mutex *)given;

    if (mutex->damage != EOWNERDEAD || !mutex->lock)
        return EINVAL;
    if (!lock_is_mine(&mutex->lock))
        return EPERM;
    mutex->damage = 0;
    return 0;
}

/* Every mutex inherits, so this only records what was asked. */
WEAK int pthread_mutexattr_setprotocol(pthread_mutexattr_t *attributes, int protocol)
{
    if (protocol != PTHREAD_PRIO_NONE && protocol != PTHREAD_PRIO_INHERIT)
        return protocol == PTHREAD_PRIO_PROTECT ? ENOTSUP : EINVAL;
    attributes->__attr &= ~(unsigned)INHERITS;
    attributes->__attr |= protocol == PTHREAD_PRIO_INHERIT ? INHERITS : 0;
    return 0;
}

WEAK int mtx_lock(mtx_t *mutex)
{
    return __pthread_mutex_lock((pthread_mutex_t *)mutex) ? thrd_error : thrd_success;
}

WEAK int mtx_trylock(mtx_t *mutex)
{
    int error = __pthread_mutex_trylock((pthread_mutex_t *)mutex);

    return error == EBUSY ? thrd_busy : error ? thrd_error : thrd_success;
}
