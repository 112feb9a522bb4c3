#include "readiness.h"

#include "../core/write_queue.h"
#include "read_wait.h"

static int input_events(struct file *file)
{
    if (file->is_connecting)
        return 0;
    /* Other threads' calls would discard a read that was started here, or lose their own to it. */
    if (file->kind == KIND_REGULAR && has_threads() && (file->turns || !(file->flags & O_NONBLOCK)))
        return file->flags & O_NONBLOCK ? 0 : POLL_INPUT;
    int status = await_readable(file);

    if (status < 0)
        return status == -EAGAIN ? 0 : POLLERR;
    int result = file->reads->result;

    if (result == 0 && file->kind == KIND_PIPE)
        return POLLHUP;
    if (file->kind != KIND_STREAM_SOCKET || result > 0)
        return POLL_INPUT | (result < 0 ? POLLERR : 0);
    if (result < 0)
        return POLL_INPUT | POLLRDHUP | POLLHUP | POLLERR;
    return POLL_INPUT | POLLRDHUP | (file->is_write_shut_down ? POLLHUP : 0);
}

/* poll reports these events whether or not they were requested. */
static int hangup_events(const struct file *file)
{
    if (file->kind == KIND_STREAM_SOCKET && file->is_unconnected && !file->is_connecting)
        return POLLHUP;
    if (!file->is_peer_closed)
        return 0;
    if (file_is_socket(file))
        return POLLHUP | POLLRDHUP;
    return file_allows(file, O_WRONLY) ? POLLERR : POLLHUP;
}

static int events_in_linux(struct file *file, int wanted)
{
    bool reads = wanted & (POLL_INPUT | POLLRDHUP) && file_allows(file, O_RDONLY);
    int events = 0;

    if (file->error)
        events = POLLERR | POLL_INPUT;
    else if (reads ? file->kind != KIND_STREAM_SOCKET || !file->is_unconnected
                   : file->kind == KIND_STREAM_SOCKET && file->reads)
        events = input_events(file);
    /* A hang-up alone would say that nothing is left to read. */
    if (!reads || events || file->is_unconnected)
        events |= hangup_events(file);
    if (file_allows(file, O_WRONLY) && file->kind != KIND_LISTENER && file_is_writable(file))
        events |= POLL_OUTPUT;
    return events & (wanted | POLLERR | POLLHUP);
}

int file_events(struct file *file, int wanted)
{
    struct syscall_frame *frame = current_syscall;

    if (file_is_local(file)) {
        wanted &= file_allows(file, O_RDONLY) ? ~0 : ~POLL_INPUT;
        return OPERATIONS_OF(file->kind)->events(file, wanted) & (wanted | POLLERR | POLLHUP);
    }
    unsigned polls = frame->polls;
    uint64_t wake_time = frame->wake_time;

    /* A non-blocking call polls for completions only once, so this keeps the queues unchanged. */
    frame->is_nonblocking = true;
    frame->polls = 1;
    int events = events_in_linux(file, wanted);

    frame->is_nonblocking = false;
    frame->polls = polls;
    frame->wake_time = wake_time;
    return events;
}
