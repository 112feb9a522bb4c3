/*
 * This is the lock behind every mutex and stream, and behind the C library's own state. It is the
 * ID of its holder, or 0. The holder inherits its waiters' priorities, and hands it to the most
 * urgent of them. Without contention, neither call enters the library.
 */
#ifndef POSIX_LOCK_H
#define POSIX_LOCK_H

#include <stdbool.h>
#include <stdint.h>

/* musl's streams use the same bit. */
#define LOCK_HAS_WAITERS 0x40000000

bool lock_is_mine(const volatile int *lock);
bool lock_try(volatile int *lock);

/* Fails with ETIMEDOUT at that time. Signals don't end the wait. */
int lock_take(volatile int *lock, uint64_t until);
void lock_release(volatile int *lock);

#endif
