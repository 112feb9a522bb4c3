/* A task gives up on a mutex in time and within its job, whoever holds it. */
#include <pthread.h>
#include <ringmaster/tasks.h>
#include <semaphore.h>

#include "../expect.h"

#define TIMEOUT (MS / 5)

enum holder {
    SLEEPING_THREAD,
    BUSY_THREAD,
    OBLIGING_THREAD,
    BUSY_TASK,
    HOLDERS
};

static pthread_mutex_t mutexes[HOLDERS];
static volatile bool is_held[HOLDERS];
static volatile enum holder wanted;
static volatile int results[HOLDERS], jobs_taken[HOLDERS], were_early;
static sem_t finished;

static void hold(enum holder which)
{
    pthread_mutex_lock(&mutexes[which]);
    is_held[which] = true;
}

static void *be_busy_thread(void *unused)
{
    hold(BUSY_THREAD);
    hold(OBLIGING_THREAD);
    while (wanted < OBLIGING_THREAD) {
    }
    pthread_mutex_unlock(&mutexes[OBLIGING_THREAD]);
    pthread_mutex_unlock(&mutexes[BUSY_THREAD]);
    return unused;
}

static void be_busy_task(void *unused)
{
    (void)unused;
    if (is_held[BUSY_TASK])
        return;
    hold(BUSY_TASK);
    /* It lets go in the end, so that a waiter that never gives up is reported. */
    for (int64_t end = now(CLOCK_MONOTONIC) + 400 * MS;
         wanted < HOLDERS && now(CLOCK_MONOTONIC) < end;) {
    }
    pthread_mutex_unlock(&mutexes[BUSY_TASK]);
}

static void try_the_next(void *unused)
{
    static enum holder next;

    (void)unused;
    if (next == HOLDERS || !is_held[next])
        return;
    uint64_t job = rm_get_stats().jobs;
    int64_t end = now(CLOCK_REALTIME) + TIMEOUT;
    struct timespec limit = {end / (1000 * MS), end % (1000 * MS)};

    wanted = next;
    results[next] = pthread_mutex_timedlock(&mutexes[next], &limit);
    were_early += results[next] && now(CLOCK_REALTIME) < end;
    jobs_taken[next] = (int)(rm_get_stats().jobs - job) + 1;
    if (++next == HOLDERS) {
        wanted = HOLDERS;
        sem_post(&finished);
    }
}

int main(void)
{
    static const char *const names[] = {"sleeping_thread", "busy_thread", "obliging_thread",
                                        "busy_task"};
    pthread_t thread;

    sem_init(&finished, 0, 0);
    hold(SLEEPING_THREAD);
    EXPECT(rm_task_create("waiter", try_the_next, NULL, 4096) == 0);
    EXPECT(rm_task_create("holder", be_busy_task, NULL, 4096) == 0);
    EXPECT(pthread_create(&thread, NULL, be_busy_thread, NULL) == 0);
    EXPECT(rm_tasks_start() == 0);
    sem_wait(&finished);
    for (int i = 0; i < HOLDERS; i++)
        printf("%s: result=%d jobs=%d\n", names[i], results[i], jobs_taken[i]);
    EXPECT(!were_early);
    report("timed");
    return 0;
}
