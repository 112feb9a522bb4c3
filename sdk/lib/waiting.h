#ifndef RM_WAITING_H
#define RM_WAITING_H

#include <stdbool.h>

/* This runs as a job ends. It is weak, because pool.c has more to do if it is linked. */
void rm_before_waiting(void);

/* This is weak too, and task_stacks.c overrides it if it is linked. */
bool rm_is_in_task(void);

#endif
