#ifndef RM_WAITING_H
#define RM_WAITING_H

#include <stdbool.h>

/* What the library does as a job ends. It is weak: pool.c, if it is linked, has more to do. */
void rm_before_waiting(void);

/* Weak too: tasks.c, if it is linked, knows better. */
bool rm_is_in_task(void);

#endif
