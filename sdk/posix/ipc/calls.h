/* More system calls, as in layer/calls.h: those for message queues. */
#ifndef POSIX_IPC_CALLS_H
#define POSIX_IPC_CALLS_H

#include <mqueue.h>
#include <signal.h>

long rm_sys_mq_open(const char *name, int flags, unsigned mode, const struct mq_attr *attributes);
long rm_sys_mq_unlink(const char *name);
long rm_sys_mq_timedsend(int fd, const char *bytes, size_t size, unsigned priority,
                         const struct timespec *limit);
long rm_sys_mq_timedreceive(int fd, char *bytes, size_t size, unsigned *priority,
                            const struct timespec *limit);
long rm_sys_mq_getsetattr(int fd, const struct mq_attr *attributes, struct mq_attr *before);

/* For SIGEV_THREAD, the event's value points to a futex, which is set to one of these and woken. */
long rm_sys_mq_notify(int fd, const struct sigevent *event);

enum {
    NOTICE_AWAITED,
    NOTICE_GIVEN,
    NOTICE_WITHDRAWN
};

#endif
