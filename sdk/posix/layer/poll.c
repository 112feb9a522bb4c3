/* Readiness is the state of our own queues, so a call that follows it never waits for Linux. */
#include "local.h"
#include "reading.h"
#include "signals.h"
#include "time_units.h"
#include "writing.h"

#define INPUT  (POLLIN | POLLRDNORM)
#define OUTPUT (POLLOUT | POLLWRNORM)

static int input_events(struct file *file)
{
    if (file->is_connecting)
        return 0;
    int status = reading_await(file);

    if (status < 0)
        return status == -EAGAIN ? 0 : POLLERR;
    int result = file->inbound->result;

    if (result == 0 && file->kind == KIND_PIPE)
        return POLLHUP;
    if (file->kind != KIND_STREAM_SOCKET || result > 0)
        return INPUT | (result < 0 ? POLLERR : 0);
    if (result < 0)
        return INPUT | POLLRDHUP | POLLHUP | POLLERR;
    return INPUT | POLLRDHUP | (file->has_shut_writing ? POLLHUP : 0);
}

/* These come whatever is asked for. */
static int ending_events(const struct file *file)
{
    if (file->kind == KIND_STREAM_SOCKET && file->is_unconnected && !file->is_connecting)
        return POLLHUP;
    if (!file->has_lost_peer)
        return 0;
    if (file_is_socket(file))
        return POLLHUP | POLLRDHUP;
    return file_allows(file, O_WRONLY) ? POLLERR : POLLHUP;
}

static short events_of(const struct pollfd *watched)
{
    struct file *file = file_find(watched->fd);
    int events = 0;

    if (!file)
        return watched->fd < 0 ? 0 : POLLNVAL;
    bool reads = watched->events & (INPUT | POLLRDHUP) && file_allows(file, O_RDONLY);

    if (file_is_local(file))
        return (short)(watched->events & (OUTPUT | (reads && local_has_input(file) ? INPUT : 0)));
    if (file->error)
        events = POLLERR | INPUT;
    else if (reads ? file->kind != KIND_STREAM_SOCKET || !file->is_unconnected
                   : file->kind == KIND_STREAM_SOCKET && file->inbound)
        events = input_events(file);
    /* A hang-up alone would say that nothing is left to read. */
    if (!reads || events || file->is_unconnected)
        events |= ending_events(file);
    if (file_allows(file, O_WRONLY) && writing_has_room(file))
        events |= OUTPUT;
    return (short)(events & (watched->events | POLLERR | POLLHUP));
}

static long count_ready(struct pollfd *watched, size_t count)
{
    unsigned looks = this_call->looks;
    long ready = 0;

    /* With a look behind it, a call that never waits leaves the queues as they are. */
    this_call->never_waits = true;
    this_call->looks = 1;
    for (size_t i = 0; i < count; i++)
        ready += (watched[i].revents = events_of(&watched[i])) != 0;
    this_call->never_waits = false;
    this_call->looks = looks;
    return ready;
}

static long poll_for(struct pollfd *watched, size_t count, uint64_t timeout)
{
    ENTER;
    long result;

    if (!count)
        return call_sleep(sum_or_never(rm_now_ns(), timeout));
    call.timeout = timeout == RM_NEVER ? 0 : timeout;
    call.never_restarts = true;
    call_make_progress();
    while ((result = count_ready(watched, count)) == 0 && timeout && (result = call_wait()) == 0) {
    }
    return result == -EAGAIN ? 0 : result;
}

long rm_sys_ppoll(struct pollfd *watched, size_t count, const struct timespec *limit,
                  const uint64_t *mask)
{
    uint64_t timeout = RM_NEVER;

    if (limit && !from_timespec(limit, &timeout))
        return -EINVAL;
    if (!mask)
        return poll_for(watched, count, timeout);
    uint64_t before;
    long result = signals_swap_mask(*mask, &before) ? -EINTR : poll_for(watched, count, timeout);

    rm_sys_rt_sigprocmask(SIG_SETMASK, &before, NULL);
    return result;
}

static bool has(const fd_set *set, int fd)
{
    return set && FD_ISSET(fd, set);
}

/* Returns whether it stays in the set. */
static bool keep_if(fd_set *set, int fd, bool is_ready)
{
    if (has(set, fd) && !is_ready)
        FD_CLR(fd, set);
    return has(set, fd);
}

long rm_sys_pselect6(int count, fd_set *in, fd_set *out, fd_set *urgent,
                     const struct timespec *limit, const uint64_t *const *mask)
{
    struct pollfd watched[DESCRIPTORS];
    size_t size = 0;

    if (count < 0 || count > FD_SETSIZE)
        return -EINVAL;
    for (int fd = 0; fd < count; fd++) {
        if (!has(in, fd) && !has(out, fd) && !has(urgent, fd))
            continue;
        if (!file_find(fd))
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
                 keep_if(urgent, each->fd, false);
    return ready;
}
