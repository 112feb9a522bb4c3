/*
 * The kernel's only lock. Nobody waits for it: whoever finds it held fails or tries in a later
 * time slice. So no core can lengthen a path on another, and no deadline depends on who wins.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

static inline bool try_lock(atomic_bool *held)
{
    bool was_held = false;

    /* One try: on Armv8.0 a strong exchange is a loop, which another core could prolong. */
    return atomic_compare_exchange_weak_explicit(held, &was_held, true, memory_order_acquire,
                                                 memory_order_relaxed);
}

static inline void unlock(atomic_bool *held)
{
    atomic_store_explicit(held, false, memory_order_release);
}

static inline int64_t unlocked(atomic_bool *held, int64_t result)
{
    unlock(held);
    return result;
}
