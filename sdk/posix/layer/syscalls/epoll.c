/* epoll keeps its lists in the layer, and asks each file what poll would ask it. */
#include <sys/epoll.h>

#include "../io/descriptor.h"
#include "../io/readiness.h"
#include "../io/stat.h"
#include "poll.h"

#define MAX_WATCHES (2 * MAX_FDS)
#define MAX_NESTING 4

#define EVENTS (POLL_INPUT | POLL_OUTPUT | POLLRDHUP)
#define ENDED  (POLLHUP | POLLRDHUP)

/* All instances share this table. A watch is free while `epoll` is NULL. */
static struct watch {
    const struct file *epoll;
    struct file *file;
    uint64_t data;
    uint32_t events;
    /* With EPOLLET, an event is reported if it wasn't `seen` last time, or has been `renewed`. */
    uint16_t seen, renewed;
    uint8_t fd;
    bool is_disabled;
} watches[MAX_WATCHES];
static unsigned high_water;

#define FOR_EACH_WATCH(name)                                                                       \
    for (struct watch * (name) = watches; (name) < watches + high_water; (name)++)

static void on_file_change(const struct file *file, int events)
{
    FOR_EACH_WATCH(watch)
    {
        if (events == POLLNVAL && (watch->file == file || watch->epoll == file))
            *watch = (struct watch){0};
        else if (watch->file == file)
            watch->renewed |= events == POLLIN ? POLL_INPUT : POLL_OUTPUT;
    }
}

/* Returns the events to report, and leaves in `current` all that hold. */
static int pending_events(struct watch *watch, int *current)
{
    int wanted = (int)(watch->events & EVENTS), reported = wanted | POLLERR | POLLHUP;

    if (watch->is_disabled)
        return 0;
    *current = file_events(watch->file, wanted & POLL_INPUT ? wanted | POLLRDHUP : wanted);
    if (!(watch->events & EPOLLET))
        return *current & reported;
    /* Each read of a stream's end is a new request, during which the end is still the same one. */
    int kept = watch->seen & ENDED && !(*current & POLL_INPUT) ? POLL_INPUT | ENDED : 0;

    watch->seen &= (uint16_t)(*current | kept);
    return *current & (watch->renewed | ~watch->seen) ? *current & reported : 0;
}

static int epoll_events(struct file *epoll, int wanted)
{
    int current;

    FOR_EACH_WATCH(watch)
    {
        if (watch->epoll == epoll && pending_events(watch, &current))
            return wanted & POLL_INPUT;
    }
    return 0;
}

long rm_sys_epoll_create1(int flags)
{
    static const struct local_operations operations = {.events = epoll_events};

    ENTER_SYSCALL;
    file_watcher = on_file_change;
    return flags & ~EPOLL_CLOEXEC ? -EINVAL
                                  : local_install(KIND_EPOLL, &operations, O_RDWR | flags);
}

/* Returns whether `goal` is among the instances under this one, or they are nested too deeply. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it.
static bool would_loop(const struct file *file, const struct file *goal, unsigned depth)
{
    if (file->kind != KIND_EPOLL)
        return false;
    if (file == goal || depth >= MAX_NESTING)
        return true;
    FOR_EACH_WATCH(watch)
    {
        if (watch->epoll == file && would_loop(watch->file, goal, depth + 1))
            return true;
    }
    return false;
}

static struct watch *find_watch(const struct file *epoll, const struct file *file, int fd)
{
    FOR_EACH_WATCH(watch)
    {
        if (watch->epoll == epoll && watch->file == file && watch->fd == fd)
            return watch;
    }
    return NULL;
}

static struct watch *unused_watch(void)
{
    struct watch *watch = find_watch(NULL, NULL, 0);

    return watch || high_water == MAX_WATCHES ? watch : &watches[high_water++];
}

long rm_sys_epoll_ctl(int epoll_fd, int operation, int fd, const struct epoll_event *event)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);
    /* A standard stream can be watched before Linux has booted. */
    int status = file && file->proxy ? file_classify(file) : 0;
    const struct file *epoll = fd_lookup(epoll_fd);

    if (status < 0 || !epoll || !file || !file->descriptors)
        return status < 0 ? status : -EBADF;
    if (file->kind == KIND_REGULAR || file->flags & O_DIRECTORY)
        return -EPERM;
    if (epoll->kind != KIND_EPOLL || epoll == file || operation < EPOLL_CTL_ADD ||
        operation > EPOLL_CTL_MOD)
        return -EINVAL;
    struct watch *watch = find_watch(epoll, file, fd);

    if (operation == EPOLL_CTL_ADD ? watch != NULL : watch == NULL)
        return watch ? -EEXIST : -ENOENT;
    if (operation == EPOLL_CTL_DEL) {
        *watch = (struct watch){0};
        return 0;
    }
    if (!event)
        return -EFAULT;
    if (!watch && would_loop(file, epoll, 0))
        return -ELOOP;
    if (!watch && !(watch = unused_watch()))
        return -ENOSPC;
    *watch = (struct watch){epoll, file, event->data.u64, event->events, .fd = (uint8_t)fd};
    return 0;
}

struct harvest {
    int fd;
    struct epoll_event *events;
    int capacity;
};

/* An instance's `position` is where the next scan starts, so that no file is starved. */
static long collect_events(void *context)
{
    const struct harvest *harvest = context;
    /* The call keeps its instance, even if another thread closes the descriptor. */
    struct file *epoll = current_syscall->file ? current_syscall->file : fd_get(harvest->fd);

    if (!epoll || epoll->kind != KIND_EPOLL || harvest->capacity <= 0)
        return epoll ? -EINVAL : -EBADF;
    uint64_t start = epoll->position;
    int count = 0, current, events;

    for (unsigned i = 0; i < high_water && count < harvest->capacity; i++) {
        unsigned index = (start + i) % high_water;
        struct watch *watch = &watches[index];

        if (watch->epoll != epoll || !(events = pending_events(watch, &current)))
            continue;
        harvest->events[count++] = (struct epoll_event){(uint32_t)events, {.u64 = watch->data}};
        watch->seen |= (uint16_t)current;
        watch->renewed &= (uint16_t)~current;
        watch->is_disabled = watch->events & EPOLLONESHOT;
        if (count == harvest->capacity)
            epoll->position = index + 1;
    }
    if (count)
        file_notify(epoll, POLLIN);
    return count;
}

long rm_sys_epoll_pwait(int fd, struct epoll_event *events, int capacity, int milliseconds,
                        const uint64_t *mask)
{
    uint64_t timeout = milliseconds < 0 ? RM_NEVER : (uint64_t)milliseconds * (NANOSECONDS / 1000);

    return await_events(collect_events, &(struct harvest){fd, events, capacity}, timeout, mask);
}
