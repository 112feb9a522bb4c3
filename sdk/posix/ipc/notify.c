/* This replaces musl's mq_notify, whose thread would wait on a netlink socket of Linux's. */
#include <pthread.h>
#include <stdlib.h>

#include "../layer/call/wait.h"
#include "calls.h"
#include "named.h"

struct notice {
    volatile int outcome;
    void (*function)(union sigval value);
    union sigval value;
};

static int await_outcome(const struct notice *notice)
{
    ENTER_SYSCALL;
    if (notice->outcome == NOTICE_AWAITED)
        sleep_on(&notice->outcome, RM_NEVER);
    return notice->outcome;
}

static void *await_notice(void *argument)
{
    while (await_outcome(argument) == NOTICE_AWAITED) {
    }
    struct notice notice = *(struct notice *)argument;

    free(argument);
    if (notice.outcome == NOTICE_GIVEN)
        notice.function(notice.value);
    return NULL;
}

/* The thread takes none of the program's signals. */
static int start_thread(struct notice *notice, const pthread_attr_t *given)
{
    pthread_attr_t attributes;
    sigset_t all, before;
    pthread_t thread;

    if (given)
        attributes = *given;
    else
        pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int error = pthread_create(&thread, &attributes, await_notice, notice);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -error;
}

__attribute__((weak)) int mq_notify(mqd_t queue, const struct sigevent *event)
{
    if (!event || event->sigev_notify != SIGEV_THREAD)
        return with_errno((int)rm_sys_mq_notify(queue, event));
    struct notice *notice = malloc(sizeof *notice);
    const struct sigevent wake = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = notice};

    if (!notice)
        return -1;
    *notice = (struct notice){NOTICE_AWAITED, event->sigev_notify_function, event->sigev_value};
    int status = (int)rm_sys_mq_notify(queue, &wake);

    if (status == 0 && (status = start_thread(notice, event->sigev_notify_attributes)) < 0) {
        RM_EXCLUSIVE;
        if (notice->outcome == NOTICE_AWAITED)
            rm_sys_mq_notify(queue, NULL);
    }
    if (status < 0)
        free(notice);
    return with_errno(status); // NOLINT(clang-analyzer-unix.Malloc): the thread frees it
}
