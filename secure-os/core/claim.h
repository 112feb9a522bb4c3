/*
 * The kernel's only lock. Nobody waits for it: whoever finds it held fails or tries in a later
 * turn. So no core can lengthen a path on another, and no deadline depends on who wins.
 */
#ifndef CLAIM_H
#define CLAIM_H

#include <stdatomic.h>
#include <stdbool.h>

static inline bool claim(atomic_bool *held)
{
    /* Looking first keeps a loser's stores off the holder's cache line. */
    return !atomic_load_explicit(held, memory_order_relaxed) &&
           !atomic_exchange_explicit(held, true, memory_order_acquire);
}

static inline void unclaim(atomic_bool *held)
{
    atomic_store_explicit(held, false, memory_order_release);
}

#endif
