/* Tasks that use all of their budgets and holds, and one that never lets go of its lock. */
#include <ringmaster/tasks.h>

#include "../common.h"

#define TASKS 4

static struct rm_stats stats[TASKS];
static int state, spare;
static volatile bool is_inside;
static uint64_t holds, clashes, spoiled;
static int unlisted, nested, stolen, overstayed;

static void hold(uint64_t time)
{
    if (rm_lock(state) != 0) {
        clashes++;
        return;
    }
    clashes += is_inside;
    is_inside = true;
    nested = rm_lock(state);
    spin_for(time);
    is_inside = false;
    holds++;
    clashes += rm_unlock(state) != 0;
}

/* Until its budget has run out. Another task's values must not show in its registers. */
static void burn(struct rm_stats *own)
{
    double step = (double)(own - stats + 1);
    double sum = 0;
    uint64_t rounds = 0;

    for (uint64_t job = rm_get_stats().jobs; (*own = rm_get_stats()).jobs == job; rounds++)
        sum += step;
    spoiled += sum != step * (double)rounds;
}

static void fast(void *own)
{
    hold(10 * US);
    stolen = rm_lock(spare);
    if (stolen == 0)
        rm_unlock(spare);
    *(struct rm_stats *)own = rm_get_stats();
}

static void greedy(void *own)
{
    unlisted = rm_lock(state);
    for (;;)
        burn(own);
}

static void slow(void *own)
{
    for (int i = 0; i < 3; i++)
        hold(200 * US);
    *(struct rm_stats *)own = rm_get_stats();
}

static void miser(void *own)
{
    rm_lock(spare);
    for (int i = 0; i < 300; i++)
        spin_for(US); /* one long wait could pass while the enclave has no turn */
    overstayed = rm_unlock(spare);
    rm_lock(spare);
    for (;;)
        burn(own);
}

int main(void)
{
    static const char *const names[TASKS] = {"fast", "greedy", "slow", "miser"};
    static void (*const jobs[TASKS])(void *) = {fast, greedy, slow, miser};
    int early = rm_tasks_start();

    state = rm_lock_open("state");
    spare = rm_lock_open("spare");
    for (int i = 0; i < TASKS; i++)
        rm_task_create(names[i], jobs[i], &stats[i], 4096);
    int twice = rm_task_create("fast", fast, NULL, 4096);

    rm_tasks_start();
    for (;;) {
        for (uint64_t next = rm_now_ns() + 300 * MS; rm_now_ns() < next;)
            rm_wait_period();
        for (int i = 0; i < TASKS; i++)
            say("%s: jobs=%lu overruns=%lu misses=%lu response=%lu\n", names[i], stats[i].jobs,
                stats[i].overruns, stats[i].misses, stats[i].worst_response_ns);
        say("crew: holds=%lu clashes=%lu spoiled=%lu early=%d twice=%d unlisted=%d nested=%d "
            "stolen=%d overstayed=%d\n",
            holds, clashes, spoiled, early, twice, unlisted, nested, stolen, overstayed);
    }
}
