/* Three tasks share a counter under a lock. With `race`, one of them forgets the lock. */
#include <ringmaster/tasks.h>
#include <stdatomic.h>

#include "../check.h"

#define JOBS 10

static int lock, counter;
static const char *mode;
static char order[4];
static atomic_int started, finished;
static atomic_bool is_inside;
static atomic_ulong progress;

static void spin(uint64_t time)
{
    for (uint64_t end = rm_now_ns() + time; rm_now_ns() < end;)
        progress++;
}

static void job(void *argument)
{
    const char *name = argument;
    struct rm_stats stats = rm_get_stats();
    static uint64_t first_release[3];
    int task = name[0] == 'h' ? 0 : name[0] == 'm' ? 1 : 2;

    if (stats.jobs >= JOBS)
        return;
    if (stats.jobs == 0) {
        first_release[task] = stats.release_ns;
        order[started++] = name[0];
    }
    CHECK((stats.release_ns - first_release[task]) % (20000000UL + 3000000UL * (unsigned)task) ==
          0);
    if (task == 1) {
        CHECK(rm_lock(lock) == -RM_EPERM);
        if (is(mode, "race"))
            counter++;
    } else {
        CHECK(rm_lock(lock) == 0);
        CHECK(rm_lock(lock) == -RM_EDEADLK && !atomic_exchange(&is_inside, true));
        counter++;
        spin(task ? 3000000 : 0);
        is_inside = false;
        CHECK(rm_unlock(lock) == 0);
    }
    if (task == 0 && is(mode, "preempts")) {
        unsigned long before = progress;

        for (uint64_t end = rm_now_ns() + 1000000; rm_now_ns() < end;) {
        }
        CHECK(progress == before);
    }
    /* The library's lock would order the tasks, and so hide the race. */
    CHECK(is(mode, "race") || rm_printf("%s job %lu\n", name, stats.jobs) > 0);
    finished += stats.jobs == JOBS - 1;
}

int main(int argc, char **argv)
{
    static char *const names[] = {"low", "high", "middle"};

    mode = argc > 1 ? argv[1] : NULL;
    lock = rm_lock_open("counter");
    CHECK(rm_lock(lock) == -RM_EPERM && rm_task_create("other", job, NULL, 4096) == -RM_ENOENT);
    for (int i = 0; i < 3; i++) {
        CHECK(rm_tasks_start() == -RM_ENOENT);
        CHECK(rm_task_create(names[i], job, names[i], 4096) == 0);
    }
    CHECK(rm_tasks_start() == 0 && started == 3);
    /* It makes no call, so only preemption can stop it. */
    while (finished < 3)
        progress++;
    rm_printf("%s %d\n", order, counter);
    return 0;
}
