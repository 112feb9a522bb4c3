/*
 * Linked over direct.c, with --wrap. A second thread on the same core creates and writes the files,
 * as io_uring's worker does. There is no ring, and no other cost.
 */
#include <pthread.h>
#include <semaphore.h>

#include "calls.h"

long __real_call_create(const char *path);
long __real_call_write(int file, const void *bytes, size_t size);

static struct request {
    const char *path;
    int file;
    const void *bytes;
    size_t size;
} request;
static long result;
static sem_t asked, answered;

static void *work(void *unused)
{
    while (sem_wait(&asked) == 0) {
        result = request.path ? __real_call_create(request.path)
                              : __real_call_write(request.file, request.bytes, request.size);
        sem_post(&answered);
    }
    return unused;
}

static long hand_over(struct request next)
{
    request = next;
    sem_post(&asked);
    return sem_wait(&answered) == 0 ? result : -1;
}

bool __wrap_calls_prepare(void)
{
    pthread_t worker;

    return sem_init(&asked, 0, 0) == 0 && sem_init(&answered, 0, 0) == 0 &&
           pthread_create(&worker, NULL, work, NULL) == 0;
}

long __wrap_call_create(const char *path)
{
    return hand_over((struct request){.path = path});
}

long __wrap_call_write(int file, const void *bytes, size_t size)
{
    return hand_over((struct request){.file = file, .bytes = bytes, .size = size});
}
