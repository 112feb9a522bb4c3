/* The POSIX signal calls are built on the few signals that the secure OS sends. */
#ifndef POSIX_SIGNALS_H
#define POSIX_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

/* Sets the mask of blocked signals, and returns whether that let a handler run. */
bool signals_swap_mask(uint64_t mask, uint64_t *before);

#endif
