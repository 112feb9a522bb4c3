/* A task's frame is so large that its far end lies in the stack of the task below. */
#include <ringmaster.h>
#include <ringmaster/tasks.h>

static void idle(void *unused)
{
    (void)unused;
}

static void leap(void *unused)
{
    volatile char frame[3 * RM_PAGE_SIZE];

    frame[0] = unused != NULL;
    (void)frame[0];
}

int main(void)
{
    rm_task_create("below", idle, NULL, 4 * RM_PAGE_SIZE);
    rm_task_create("leaper", leap, NULL, RM_PAGE_SIZE);
    rm_tasks_start();
    for (;;)
        rm_wait_period();
}
