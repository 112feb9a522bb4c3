/* Uses known amounts: of the stack, of the heap after giving some back, and of time in one job. */
#include <ringmaster/tasks.h>

#include "../common.h"

static __attribute__((noinline)) void fill_stack(size_t size)
{
    volatile char bytes[size];

    for (size_t i = 0; i < size; i += 64)
        bytes[i] = 1;
    (void)bytes[0];
}

static void work_for(uint64_t time)
{
    for (uint64_t end = rm_run_time_ns() + time; rm_run_time_ns() < end;) {
    }
}

static void job(void *size)
{
    fill_stack((size_t)size);
    while (rm_job_time_ns() < 120 * US) {
    }
}

int main(int argc, char **argv)
{
    void *block;

    (void)argv;
    if (argc > 1) {
        rm_task_create("deep", job, (void *)6000, 4 * RM_PAGE_SIZE);
        rm_tasks_start();
        for (;;)
            rm_wait_period();
    }
    rm_memory_map(20 * RM_PAGE_SIZE, &block);
    memset(block, 1, 20 * RM_PAGE_SIZE);
    rm_memory_unmap(block, 20 * RM_PAGE_SIZE);
    share(2 * RM_PAGE_SIZE);
    for (unsigned count = 0;; count++) {
        rm_wait_period();
        work_for(count == 7 ? 2500 * US : 100 * US);
        if (count == 9)
            fill_stack(40000);
    }
}
