/* A mutex and a condition variable, made of futexes because ThreadSanitizer sees the C library's.
 */
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "system.h"

enum {
    FREE,
    HELD,
    CONTENDED
};

static atomic_uint lock, wakings;
static _Thread_local sigset_t usual_signals;

static void futex(atomic_uint *word, int operation, unsigned value, const struct timespec *until)
{
    syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, until, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

void rm_host_lock(void)
{
    unsigned state = FREE;
    sigset_t all, usual;

    /* Linux itself runs a `posix` program's handlers, and one of those may call the kernel. */
    if (rm_host_self->has_libc) {
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &usual);
        /* Only now, since ThreadSanitizer may run a handler as that call returns. */
        usual_signals = usual;
    }
    if (atomic_compare_exchange_strong(&lock, &state, HELD))
        return;
    while (atomic_exchange(&lock, CONTENDED) != FREE)
        futex(&lock, FUTEX_WAIT_BITSET, CONTENDED, NULL);
}

void rm_host_unlock(void)
{
    sigset_t usual = usual_signals;

    if (atomic_exchange(&lock, FREE) == CONTENDED)
        futex(&lock, FUTEX_WAKE_BITSET, 1, NULL);
    if (rm_host_self->has_libc)
        pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

void rm_host_wait(uint64_t until)
{
    struct timespec time = rm_host_time_at(until);
    unsigned seen = wakings;

    rm_host_unlock();
    futex(&wakings, FUTEX_WAIT_BITSET, seen, &time);
    rm_host_lock();
}

void rm_host_wake_all(void)
{
    wakings++;
    futex(&wakings, FUTEX_WAKE_BITSET, INT_MAX, NULL);
}
