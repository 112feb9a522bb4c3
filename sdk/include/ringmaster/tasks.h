/*
 * The description's `tasks`, as threads. `main` runs in what they leave of the budget, and they end
 * with it. A task that finds another thread inside the library lends it time, out of its own
 * budget.
 */
#ifndef RINGMASTER_TASKS_H
#define RINGMASTER_TASKS_H

#include <ringmaster.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Has `job` called once in each of the task's periods, on a stack from rm_memory_map. A job that
 * uses up its budget goes on in the next period. Returns 0, or: RM_ENOENT for any other name;
 * RM_EBUSY if it has been created; RM_ENOMEM.
 */
int rm_task_create(const char *name, void (*job)(void *), void *argument, size_t stack_size);

/* Releases them all. Returns 0, or RM_ENOENT until every task has been created. */
int rm_tasks_start(void);

/* Returns a handle, or RM_ENOENT unless one of the tasks lists it under `locks`. */
int rm_lock_open(const char *name);

/*
 * It never blocks: the lock has a priority ceiling, so no other user of it runs while it is held.
 * Returns 0, or: RM_EPERM if this task doesn't list it; RM_EDEADLK while it holds one; RM_EBUSY if
 * the holder has exceeded its declared time.
 */
int rm_lock(int lock);

/* Returns 0, RM_EPERM if this task doesn't hold it, or RM_ETIMEDOUT if it held it for too long. */
int rm_unlock(int lock);

#ifdef __cplusplus
}
#endif

#endif
