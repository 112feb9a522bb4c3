/* Three threads that never stop contending for a mutex. */
#include <pthread.h>
#include <ringmaster.h>

#include "../../mixed/await_linux.h"

static void *contend(void *mutex)
{
    while (pthread_mutex_lock(mutex) == 0)
        pthread_mutex_unlock(mutex);
    __builtin_trap();
}

int main(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t thread;

    while (awaits_linux())
        rm_wait_period();
    for (int i = 0; i < 2; i++)
        if (pthread_create(&thread, NULL, contend, &mutex) != 0)
            return 1;
    contend(&mutex);
}
