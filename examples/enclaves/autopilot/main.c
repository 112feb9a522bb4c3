/* Three loops at three rates share some state. `main` reports on them in the time they leave. */
#include <ringmaster/tasks.h>

#define SECOND 1000000000UL
#define LOOPS  3

static struct loop {
    const char *name;
    uint64_t work_ns;
    struct rm_stats stats;
} loops[LOOPS] = {
    {.name = "rates", .work_ns = 100000},
    {.name = "attitude", .work_ns = 500000},
    {.name = "navigation", .work_ns = 2000000},
};

static int lock;
static uint64_t state;

static void job(void *argument)
{
    struct loop *loop = argument;

    /* Stands in for a control law. */
    for (uint64_t end = rm_now_ns() + loop->work_ns; rm_now_ns() < end;) {
    }
    if (rm_lock(lock) == 0) {
        state++;
        rm_unlock(lock);
    }
    loop->stats = rm_get_stats();
}

int main(void)
{
    lock = rm_lock_open("state");
    for (struct loop *loop = loops; loop < loops + LOOPS; loop++)
        if (rm_task_create(loop->name, job, loop, 4096) < 0)
            return 1;
    rm_tasks_start();
    for (uint64_t next = rm_now_ns() + SECOND;; next += SECOND) {
        while (rm_now_ns() < next)
            rm_wait_period();
        for (const struct loop *loop = loops; loop < loops + LOOPS; loop++)
            rm_printf("%s: jobs=%lu misses=%lu worst_response_us=%lu\n", loop->name,
                      loop->stats.jobs, loop->stats.misses, loop->stats.worst_response_ns / 1000);
    }
}
