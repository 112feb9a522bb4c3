#ifndef POSIX_SCHEDULING_H
#define POSIX_SCHEDULING_H

#include <stdint.h>

/* Tasks rank above this. */
#define HIGHEST_PRIORITY 99

/* Equals take turns of this length, and threads that wait for Linux look again as often. */
uint64_t time_slice(void);

#endif
