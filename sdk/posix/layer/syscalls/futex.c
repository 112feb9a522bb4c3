/* musl's semaphores, barriers and read-write locks wait here, as do other languages' locks. */
#include "../call/wait.h"
#include "../core/signal_state.h"
#include "../core/time_units.h"
#include "clocks.h"

#define FUTEX_WAIT        0
#define FUTEX_WAKE        1
#define FUTEX_WAIT_BITSET 9
#define FUTEX_WAKE_BITSET 10
#define FUTEX_OPERATION   0x7f
#define FUTEX_ON_CALENDAR 0x100

static long futex_wait(const volatile int *word, int operation, int value,
                       const struct timespec *limit)
{
    uint64_t until = RM_NEVER;

    if (limit && !from_timespec(limit, &until))
        return -EINVAL;
    if (*word != value)
        return -EAGAIN;
    if (limit && (operation & FUTEX_OPERATION) == FUTEX_WAIT)
        until = saturating_add(rm_now_ns(), until);
    else if (limit)
        until =
            since_power_on(operation & FUTEX_ON_CALENDAR ? CLOCK_REALTIME : CLOCK_MONOTONIC, until);
    int status = sleep_on(word, until);

    /* Callers allow for being woken needlessly, and then wait again. */
    return status == -EINTR && !limit && signals_due() && signals_all_restart() ? 0 : status;
}

/* The bit sets are ignored, for the same reason. */
long rm_sys_futex(const volatile int *word, int operation, int value, const struct timespec *limit)
{
    ENTER_SYSCALL;
    switch (operation & FUTEX_OPERATION) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        return futex_wait(word, operation, value, limit);
    case FUTEX_WAKE:
        return threads_wake(word, value);
    case FUTEX_WAKE_BITSET:
        return threads_wake(word, INT32_MAX);
    default:
        return -ENOSYS;
    }
}
