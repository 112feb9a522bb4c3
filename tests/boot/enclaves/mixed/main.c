/* Uses the feature that its first argument names, and all the time that it is given. */
#include <ringmaster.h>
#include <ringmaster/atomic.h>
#include <ringmaster/tasks.h>
#include <stdio.h>
#include <string.h>

static int lock;

static void spin(void *unused)
{
    for (;;)
        if (lock >= 0 && rm_lock(lock) == 0)
            rm_unlock(lock);
}

static void start_tasks(void)
{
    char name[8];

    lock = rm_lock_open("shared");
    for (int i = 0;; i++) {
        (void)snprintf(name, sizeof name, "t%d", i);
        if (rm_task_create(name, spin, NULL, 1) < 0)
            break;
    }
    rm_tasks_start();
}

static void doze(unsigned round)
{
    for (uint64_t jobs = rm_get_stats().jobs; rm_get_stats().jobs < jobs + 3;) {
    }
    rm_wait_event(rm_now_ns() + round % 50 * 100003UL);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "tasks") == 0)
        start_tasks();
    if (strcmp(argv[1], "parent") == 0)
        rm_spawn(argv[2]);
    for (unsigned round = 0;; round++) {
        if (strcmp(argv[1], "sleeps") == 0)
            doze(round);
        if (strcmp(argv[1], "atomic") == 0 && rm_atomic_begin() == 0) {
            for (uint64_t end = rm_now_ns() + round % 60 * 1000UL; rm_now_ns() < end;) {
            }
            rm_atomic_end();
        }
    }
}
