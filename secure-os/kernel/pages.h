/* The secure RAM above the kernel. The composer has proved that it is enough. */
#pragma once

#include <stdint.h>

/* Returns zeroed whole pages, for good. Only for use during boot. */
void *pages_take(uint64_t size);

/* Ends that: any later call halts the system. */
void pages_seal(void);
