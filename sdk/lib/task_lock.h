/* The lock behind exclusion.h, among `main` and the tasks. It has priority inheritance. */
#ifndef RM_TASK_LOCK_H
#define RM_TASK_LOCK_H

#include <stdint.h>

#define RM_MAIN_THREAD (-1)

/* Returns the handle of the task that calls it, or RM_MAIN_THREAD. */
int rm_current_task(void);

/* It doesn't nest. `thread` is the caller, as above. */
void rm_task_lock_take(int thread);
void rm_task_lock_release(void);

/*
 * The caller's time goes to that thread until the next rm_recall_time. Nothing is lent if there has
 * been one since `round` was returned, so look again at what you wait for, and call again.
 */
uint64_t rm_lend_time(int thread, uint64_t round);
void rm_recall_time(void);

#endif
