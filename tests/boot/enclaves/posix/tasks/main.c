/*
 * Two tasks use the C library while `main` is stuck in it with standard output locked, waiting for
 * Linux to boot, and while a pthread never stops using the heap.
 */
#include <math.h>
#include <pthread.h>
#include <ringmaster/tasks.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../expect.h"

#define JOBS 200

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t finished;
static volatile long left, right;
static _Thread_local int jobs;
static int lock;

static struct task {
    const char *name;
    int jobs, torn;
    bool has_seen_linux;
    struct rm_stats stats;
} fast = {"fast", .jobs = JOBS}, slow = {"slow", .jobs = JOBS / 5};

static bool use_heap_and_mutex(size_t size)
{
    char *volatile block = malloc(size);

    memset(block, 1, size);
    pthread_mutex_lock(&mutex);
    /* The slow task often gets here on the fast one's time. */
    for (int64_t end = now(CLOCK_MONOTONIC) + MS / 10; jobs && now(CLOCK_MONOTONIC) < end;) {
    }
    bool is_whole = left++ == right && (!jobs || (!rm_lock(lock) && !rm_unlock(lock)));

    free(block);
    right++;
    pthread_mutex_unlock(&mutex);
    return is_whole;
}

static void job(void *argument)
{
    struct task *task = argument;

    if (jobs == task->jobs)
        return;
    task->torn += !use_heap_and_mutex(100 + (size_t)jobs * 20);
    if (++jobs % 10 == 0)
        printf("%s %d %.3f\n", task->name, jobs, sin(jobs));
    if (jobs == task->jobs) {
        task->torn += write(STDOUT_FILENO, "written\n", 8) != 8;
        task->stats = rm_get_stats();
        task->has_seen_linux = rm_proxy_number();
        sem_post(&finished);
    }
}

static void *churn(void *unused)
{
    for (size_t size = 0; !slow.stats.jobs; size++)
        fast.torn += !use_heap_and_mutex(1 + size % 7 * 1000);
    return unused;
}

static void report_task(const struct task *task)
{
    printf("%s: jobs=%lu overruns=%lu misses=%lu torn=%d linux=%d\n", task->name, task->stats.jobs,
           task->stats.overruns, task->stats.misses, task->torn, task->has_seen_linux);
}

int main(void)
{
    pthread_t thread;

    sem_init(&finished, 0, 0);
    lock = rm_lock_open("state");
    EXPECT(rm_task_create("fast", job, &fast, 4096) == 0);
    EXPECT(rm_task_create("fast", job, &fast, 4096) == -RM_EBUSY);
    EXPECT(rm_task_create("other", job, &fast, 4096) == -RM_ENOENT);
    EXPECT(rm_task_create("slow", job, &slow, 4096) == 0);
    EXPECT(pthread_create(&thread, NULL, churn, NULL) == 0);
    EXPECT(rm_tasks_start() == 0);
    puts("main waited for Linux");
    sem_wait(&finished);
    sem_wait(&finished);
    pthread_join(thread, NULL);
    EXPECT(jobs == 0);
    report_task(&fast);
    report_task(&slow);
    report("creation");
    return 0;
}
