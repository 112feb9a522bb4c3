/* For calibration: as many tasks as there can be, which make calls until their budgets end. */
#include <ringmaster.h>
#include <ringmaster/abi/limits.h>
#include <ringmaster/tasks.h>
#include <stdio.h>

static int lock;

static void make_calls(void *unused)
{
    for (;;) {
        rm_lock(lock);
        rm_unlock(lock);
    }
}

int main(int argc, char **argv)
{
    char name[8];

    lock = rm_lock_open("shared");
    for (int i = 0; i < RM_MAX_TASKS; i++) {
        (void)snprintf(name, sizeof name, "t%d", i);
        if (rm_task_create(name, make_calls, NULL, 1) < 0)
            return 1;
    }
    rm_tasks_start();
    for (;;) {
    }
}
