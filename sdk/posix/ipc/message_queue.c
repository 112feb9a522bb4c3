/* A queue takes all its memory when it is created, so a send never needs more. */
#include "../layer/call/wait.h"
#include "../layer/core/signal_state.h"
#include "../layer/core/time_units.h"
#include "../layer/io/descriptor.h"
#include "../layer/syscalls/clocks.h"
#include "calls.h"
#include "named.h"

/* These are Linux's defaults, and the most that it can be set to allow. */
#define DEFAULT_MESSAGES 10
#define DEFAULT_SIZE     8192
#define MAX_MESSAGES     65536
#define MAX_SIZE         (16 << 20)

/* The call is to be made again, once the signal handlers have run. */
#define RESTART (-ERESTART)

struct message {
    struct message *next;
    unsigned priority, size;
    char bytes[];
};

struct queue {
    struct named named;
    long capacity, message_size, count;
    /* Receivers wait on the first of these, which is in order of priority. Senders wait on `free`.
     */
    struct message *first, *free, *last;
    /* This asked for the notice, or is NULL if none is due. */
    const struct file *listener;
    int notice_kind;
    struct signal_cause notice;
};

static struct name_space queues;

static struct queue *queue_of(const struct file *file)
{
    return (struct queue *)named_of(file);
}

static struct queue *create(const char *name, unsigned mode, long capacity, long message_size)
{
    size_t step = (sizeof(struct message) + (size_t)message_size + 7) & ~7UL;
    struct queue *queue =
        (struct queue *)named_create(&queues, name, mode, sizeof *queue + (size_t)capacity * step);

    if (!queue)
        return NULL;
    queue->capacity = capacity;
    queue->message_size = message_size;
    for (size_t i = 0; i < (size_t)capacity; i++) {
        struct message *message = (struct message *)((char *)(queue + 1) + i * step);

        message->next = queue->free;
        queue->free = message;
    }
    return queue;
}

static void end_notice(struct queue *queue, int outcome)
{
    if (!queue->listener)
        return;
    queue->listener = NULL;
    if (queue->notice_kind == SIGEV_THREAD) {
        *(volatile int *)queue->notice.value.sival_ptr = outcome;
        threads_wake(queue->notice.value.sival_ptr, 1);
    } else if (queue->notice_kind == SIGEV_SIGNAL && queue->notice.signal &&
               outcome == NOTICE_GIVEN) {
        signals_send(NULL, &queue->notice);
    }
}

static void close_queue(struct file *file)
{
    struct queue *queue = queue_of(file);

    if (queue->listener == file)
        end_notice(queue, NOTICE_WITHDRAWN);
    named_put(&queue->named);
}

static int queue_events(struct file *file, int wanted)
{
    /* Another thread may have closed it during a poll. */
    const struct queue *queue = file->descriptors ? queue_of(file) : NULL;

    if (!queue)
        return POLLNVAL;
    return wanted & ((queue->first ? POLL_INPUT : 0) | (queue->free ? POLL_OUTPUT : 0));
}

long rm_sys_mq_open(const char *name, int flags, unsigned mode, const struct mq_attr *attributes)
{
    static const struct local_operations operations = {
        .events = queue_events, .close = close_queue, .describe = named_describe};

    ENTER_SYSCALL;
    struct named *object;
    int access = flags & (O_WRONLY | O_RDWR);
    int status = fd_is_available() ? 0 : -EMFILE;

    if (access == (O_WRONLY | O_RDWR))
        return -EINVAL;
    if (status < 0 || (status = named_open(&queues, name, flags & ~O_TRUNC, &object)) < 0)
        return status;
    if (!object) {
        long capacity = attributes ? attributes->mq_maxmsg : DEFAULT_MESSAGES;
        long size = attributes ? attributes->mq_msgsize : DEFAULT_SIZE;

        if (capacity < 1 || capacity > MAX_MESSAGES || size < 1 || size > MAX_SIZE)
            return -EINVAL;
        if (!(object = (struct named *)create(name, mode, capacity, size)))
            return -ENOSPC;
    }
    return named_install(object, KIND_MESSAGE_QUEUE, &operations, access | (flags & O_NONBLOCK));
}

long rm_sys_mq_unlink(const char *name)
{
    ENTER_SYSCALL;
    return named_unlink(&queues, name);
}

static struct queue *get_queue(int fd)
{
    const struct file *file = fd_get(fd);

    return file && file->kind == KIND_MESSAGE_QUEUE ? queue_of(file) : NULL;
}

/* Waits until the list, which is the queue's `first` or `free`, has a message. */
static int await_message(struct queue *queue, struct message *const *list, uint64_t until)
{
    const struct file *file = current_syscall->file;
    int status = 0;

    if (!*list && file->flags & O_NONBLOCK)
        return -EAGAIN;
    queue->named.references++;
    while (status == 0 && !*list)
        status = sleep_on(list, until);
    if (*list)
        status = 0;
    /* If its last descriptor was closed meanwhile, this reference may be the queue's last. */
    if (!file->descriptors) {
        threads_wake(list, 1);
        status = -EBADF;
    }
    named_put(&queue->named);
    return status == -EINTR && signals_due() && signals_all_restart() ? RESTART : status;
}

static int read_limit(const struct timespec *limit, uint64_t *until)
{
    *until = RM_NEVER;
    if (limit && !from_timespec(limit, until))
        return -EINVAL;
    if (limit)
        *until = since_power_on(CLOCK_REALTIME, *until);
    return 0;
}

static void announce(const struct queue *queue, int events)
{
    FOR_EACH_FILE(file)
    {
        if (file->descriptors && file->kind == KIND_MESSAGE_QUEUE && queue_of(file) == queue)
            file_notify(file, events);
    }
}

static void insert(struct queue *queue, struct message *message)
{
    bool goes_last = queue->first && queue->last->priority >= message->priority;
    struct message **link = goes_last ? &queue->last->next : &queue->first;

    while (*link && (*link)->priority >= message->priority)
        link = &(*link)->next;
    message->next = *link;
    *link = message;
    if (!message->next)
        queue->last = message;
    queue->count++;
}

static long try_send(int fd, const char *bytes, size_t size, unsigned priority, uint64_t until)
{
    ENTER_SYSCALL;
    struct queue *queue = get_queue(fd);

    if (!queue || !file_allows(frame.file, O_WRONLY))
        return -EBADF;
    int status =
        size > (size_t)queue->message_size ? -EMSGSIZE : await_message(queue, &queue->free, until);

    if (status < 0)
        return status;
    struct message *message = queue->free;

    queue->free = message->next;
    message->priority = priority;
    message->size = (unsigned)size;
    memcpy(message->bytes, bytes, size);
    insert(queue, message);
    if (!threads_wake(&queue->first, 1) && queue->count == 1)
        end_notice(queue, NOTICE_GIVEN);
    announce(queue, POLLIN);
    return 0;
}

long rm_sys_mq_timedsend(int fd, const char *bytes, size_t size, unsigned priority,
                         const struct timespec *limit)
{
    uint64_t until;
    long result = priority < MQ_PRIO_MAX ? read_limit(limit, &until) : -EINVAL;

    if (result < 0)
        return result;
    while ((result = try_send(fd, bytes, size, priority, until)) == RESTART) {
    }
    return result;
}

static long try_receive(int fd, char *bytes, size_t size, unsigned *priority, uint64_t until)
{
    ENTER_SYSCALL;
    struct queue *queue = get_queue(fd);

    if (!queue || !file_allows(frame.file, O_RDONLY))
        return -EBADF;
    int status =
        size < (size_t)queue->message_size ? -EMSGSIZE : await_message(queue, &queue->first, until);

    if (status < 0)
        return status;
    struct message *message = queue->first;

    queue->first = message->next;
    queue->count--;
    message->next = queue->free;
    queue->free = message;
    memcpy(bytes, message->bytes, message->size);
    if (priority)
        *priority = message->priority;
    threads_wake(&queue->free, 1);
    announce(queue, POLLOUT);
    return message->size;
}

long rm_sys_mq_timedreceive(int fd, char *bytes, size_t size, unsigned *priority,
                            const struct timespec *limit)
{
    uint64_t until;
    long result = read_limit(limit, &until);

    if (result < 0)
        return result;
    while ((result = try_receive(fd, bytes, size, priority, until)) == RESTART) {
    }
    return result;
}

long rm_sys_mq_getsetattr(int fd, const struct mq_attr *attributes, struct mq_attr *before)
{
    ENTER_SYSCALL;
    const struct queue *queue = get_queue(fd);

    if (attributes && attributes->mq_flags & ~O_NONBLOCK)
        return -EINVAL;
    if (!queue)
        return -EBADF;
    int old = frame.file->flags;

    if (attributes)
        frame.file->flags = (old & ~O_NONBLOCK) | (int)attributes->mq_flags;
    if (before)
        *before = (struct mq_attr){.mq_flags = old & O_NONBLOCK,
                                   .mq_maxmsg = queue->capacity,
                                   .mq_msgsize = queue->message_size,
                                   .mq_curmsgs = queue->count};
    return 0;
}

static bool is_valid_event(const struct sigevent *event)
{
    if (event->sigev_notify == SIGEV_SIGNAL)
        return (unsigned)event->sigev_signo <= LAST_SIGNAL;
    return event->sigev_notify == SIGEV_NONE || event->sigev_notify == SIGEV_THREAD;
}

long rm_sys_mq_notify(int fd, const struct sigevent *event)
{
    ENTER_SYSCALL;
    struct queue *queue = get_queue(fd);

    if (event && !is_valid_event(event))
        return -EINVAL;
    if (!queue)
        return -EBADF;
    if (!event) {
        end_notice(queue, NOTICE_WITHDRAWN);
        return 0;
    }
    if (queue->listener)
        return -EBUSY;
    queue->listener = frame.file;
    queue->notice_kind = event->sigev_notify;
    queue->notice = (struct signal_cause){
        .signal = event->sigev_signo, .code = SI_MESGQ, .value = event->sigev_value};
    return 0;
}
