#include "poll.h"

#include "../call/wait.h"
#include "../core/time_units.h"
#include "../io/descriptor.h"
#include "../io/readiness.h"
#include "signals.h"

static long scan_until(readiness_scan *scan, void *context, uint64_t timeout)
{
    ENTER_SYSCALL;
    long result;

    if (!scan)
        return sleep_until(saturating_add(rm_now_ns(), timeout));
    frame.timeout = timeout == RM_NEVER ? 0 : timeout;
    frame.never_restarts = true;
    poll_completions();
    while ((result = scan(context)) == 0 && timeout && (result = wait_step()) == 0) {
    }
    return result == -EAGAIN ? 0 : result;
}

long await_events(readiness_scan *scan, void *context, uint64_t timeout, const uint64_t *mask)
{
    if (!mask)
        return scan_until(scan, context, timeout);
    uint64_t before;
    long result = signals_swap_mask(*mask, &before) ? -EINTR : scan_until(scan, context, timeout);

    rm_sys_rt_sigprocmask(SIG_SETMASK, &before, NULL);
    return result;
}

struct poll_list {
    struct pollfd *watched;
    size_t count;
};

static long count_ready(void *context)
{
    const struct poll_list *list = context;
    long ready = 0;

    for (struct pollfd *each = list->watched; each < list->watched + list->count; each++) {
        struct file *file = fd_lookup(each->fd);

        each->revents = (short)(file           ? file_events(file, each->events)
                                : each->fd < 0 ? 0
                                               : POLLNVAL);
        ready += each->revents != 0;
    }
    return ready;
}

long rm_sys_ppoll(struct pollfd *watched, size_t count, const struct timespec *limit,
                  const uint64_t *mask)
{
    uint64_t timeout = RM_NEVER;

    if (limit && !from_timespec(limit, &timeout))
        return -EINVAL;
    return await_events(count ? count_ready : NULL, &(struct poll_list){watched, count}, timeout,
                        mask);
}

static bool has(const fd_set *set, int fd)
{
    return set && FD_ISSET(fd, set);
}

/* Returns whether the descriptor stays in the set. */
static bool keep_if(fd_set *set, int fd, bool is_ready)
{
    if (has(set, fd) && !is_ready)
        FD_CLR(fd, set);
    return has(set, fd);
}

long rm_sys_pselect6(int count, fd_set *in, fd_set *out, fd_set *except,
                     const struct timespec *limit, const uint64_t *const *mask)
{
    struct pollfd watched[MAX_FDS];
    size_t size = 0;

    if (count < 0 || count > FD_SETSIZE)
        return -EINVAL;
    for (int fd = 0; fd < count; fd++) {
        if (!has(in, fd) && !has(out, fd) && !has(except, fd))
            continue;
        if (!fd_lookup(fd))
            return -EBADF;
        watched[size++] =
            (struct pollfd){fd, (short)(has(in, fd) * POLLIN | has(out, fd) * POLLOUT), 0};
    }
    long ready = rm_sys_ppoll(watched, size, limit, mask ? *mask : NULL);

    if (ready < 0)
        return ready;
    ready = 0;
    for (const struct pollfd *each = watched; each < watched + size; each++)
        ready += keep_if(in, each->fd, each->revents & (POLLIN | POLLHUP | POLLERR)) +
                 keep_if(out, each->fd, each->revents & (POLLOUT | POLLERR)) +
                 keep_if(except, each->fd, false);
    return ready;
}
