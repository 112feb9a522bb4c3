/* A thread fails in another way in each life. Each such line says how it is to be reported. */
#include <assert.h>
#include <pthread.h>
#include <ringmaster.h>
#include <stdlib.h>

static void *fail(void *unused)
{
    uint64_t life = rm_restarts();

    if (life == 0)
        abort();       // abort, called at
    assert(life != 1); // failed assert at
    if (life == 2)
        ((volatile char *)alloca(life << 20))[0] = 1; // stack overflow at
    return unused;
}

int main(void)
{
    pthread_t thread;

    /* The console reports only the latest fault, and takes a while over each. */
    for (int i = 0; i < 10; i++)
        rm_wait_period();
    return pthread_create(&thread, NULL, fail, NULL) || pthread_join(thread, NULL);
}
