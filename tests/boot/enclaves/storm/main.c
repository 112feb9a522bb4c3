/* Never yields, and has the kernel do what its name says as fast as it can. */
#include "../common.h"

#define LARGE (4096UL * 1024)

static volatile uint64_t rounds;

static void map(void)
{
    void *memory;

    rounds += rm_memory_map(LARGE, &memory) == 0 && rm_memory_unmap(memory, LARGE) == 0;
}

static void spawn(void)
{
    struct rm_ending ending;
    int child = rm_spawn("spawn-storm-child");

    rounds += rm_signal_child(child, RM_SIGKILL) == 0 && rm_reap(child, &ending) == 0;
}

static void count(int signal)
{
    rounds += signal == RM_SIGALRM;
}

/* From alarms that are already due to those that need the timer. */
static void set_alarm(void)
{
    uint64_t before = rounds;

    rm_set_alarm(rm_now_ns() + before % 16 * US);
    while (rounds == before) {
    }
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    uint64_t next_report = 0;

    rm_on_signal(RM_SIGALRM, count);
    for (;;) {
        if (strcmp(name, "map-storm") == 0)
            map();
        else if (strcmp(name, "spawn-storm") == 0)
            spawn();
        else
            set_alarm();
        if (rm_now_ns() >= next_report) {
            struct rm_stats stats = rm_get_stats();

            say("%s: rounds=%lu response=%lu misses=%lu\n", name, rounds, stats.worst_response_ns,
                stats.misses);
            next_report = rm_now_ns() + 200 * MS;
        }
    }
}
