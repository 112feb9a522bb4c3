/* For the cases that play Linux themselves. */
#ifndef FAKE_H
#define FAKE_H

#include "../fake_linux.h"
#include "cases.h"

#define POOL_SIZE (16 * KIB)

extern const char *pool_setting;
extern uint64_t fake_time;
extern char *pool;

/* Starts Linux with this much quota beside the rings and the page for printing. */
void start_linux_with(size_t quota);

/* Grants the request for memory that has been submitted, and returns its size. */
size_t serve_pool(void);

/* Leaves a pool of POOL_SIZE, which is all that the quota has. */
void start_with_pool(void);

/* Where the library has what the proxy has at `address`. */
void *in_pool(uint64_t address);

#endif
