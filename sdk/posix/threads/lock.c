#include "lock.h"

#include "../layer/call/wait.h"

void __lock(volatile int *lock);
void __unlock(volatile int *lock);

// NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes to it
static bool replace(volatile int *lock, int old, int new)
{
    return __atomic_compare_exchange_n(lock, &old, new, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

bool lock_is_mine(const volatile int *lock)
{
    return (*lock & ~LOCK_HAS_WAITERS) == calling_thread()->id;
}

bool lock_try(volatile int *lock)
{
    return replace(lock, 0, calling_thread()->id);
}

static int await_handover(volatile int *lock, uint64_t until)
{
    ENTER_SYSCALL;
    int seen = *lock, holder = seen & ~LOCK_HAS_WAITERS;

    /* A task can take or release it even now, since that needs no library. */
    if (!seen || !replace(lock, seen, seen | LOCK_HAS_WAITERS))
        return -EAGAIN;
    this_thread->holder = holder ? thread_with_id(holder) : NULL;
    return sleep_on(lock, until);
}

int lock_take(volatile int *lock, uint64_t until)
{
    while (!lock_try(lock)) {
        int status = await_handover(lock, until);

        if (status == 0 || status == -ETIMEDOUT)
            return status;
    }
    return 0;
}

void lock_release(volatile int *lock)
{
    if (replace(lock, *lock & ~LOCK_HAS_WAITERS, 0))
        return;
    RM_EXCLUSIVE;
    struct thread *heir = thread_first_waiter(lock);
    int value = heir ? heir->id : 0;

    if (heir)
        thread_wake(heir);
    FOR_EACH_THREAD(thread)
    {
        if (thread->waits_on == lock) {
            thread->holder = heir;
            value |= LOCK_HAS_WAITERS;
        }
    }
    __atomic_store_n(lock, value, __ATOMIC_SEQ_CST);
}

/* These two replace musl's, which guard the heap among other things, and have no holder. */
void __lock(volatile int *lock)
{
    if (scheduler)
        lock_take(lock, RM_NEVER);
}

void __unlock(volatile int *lock)
{
    if (*lock)
        lock_release(lock);
}
