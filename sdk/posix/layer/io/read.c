#include "read.h"

#include <sys/ioctl.h>

#include "../../../lib/kernel.h"
#include "../core/address.h"
#include "../core/enclave_limits.h"
#include "../core/write_queue.h"
#include "local.h"
#include "read_wait.h"
#include "rpc.h"
#include "stat.h"

static uint64_t ample_time_for_linux(void)
{
    return larger(NANOSECONDS / 10, 4 * limits()->period);
}

static bool has_expired(const struct request *request)
{
    static uint64_t max_age;

    if (!max_age)
        max_age = rm_counter_hz() * (ample_time_for_linux() / 1000000) / 1000;
    return (request->is_readahead || request->start) &&
           rm_counter() - request->submitted_at > max_age;
}

/* This is 0 for a request in flight, since its result is then EINPROGRESS. */
static uint32_t bytes_buffered(const struct request *request)
{
    return request->result > 0 ? (uint32_t)request->result - request->start : 0;
}

static uint32_t count_buffered(const struct file *file)
{
    uint32_t count = 0;

    for (const struct request *each = file->reads; each; each = each->next)
        count += bytes_buffered(each);
    return count;
}

long count_readable(struct file *file)
{
    if (current_syscall->is_nonblocking)
        (void)await_readable(file);
    else
        poll_completions();
    /* The discard must go first, or Linux would count the datagram that the program has read. */
    if (file->needs_discard && !file->reads &&
        !start_background_read(file, background_read_size(file), AT_POSITION))
        return 0;
    uint32_t before = count_buffered(file);
    uint64_t start = file->read_end;
    int more = 0;

    /* For a datagram the count is its length, and asking Linux would count it twice. */
    if (file->kind == KIND_DATAGRAM_SOCKET && before)
        return before;
    long status = current_syscall->is_nonblocking
                      ? 0
                      : RPC(.call = RM_CALL_IOCTL, .overtakes_writes = file_is_socket(file),
                            ARGUMENTS(VALUE(file->handle), VALUE(FIONREAD), OUT(&more)));

    if (status < 0 || more < 0)
        return status < 0 ? status : -EPROTO;
    /* Meanwhile another thread may have taken some of those bytes, or a read in flight. */
    uint64_t count = before + (uint64_t)more;

    count -= smaller(count, file->read_end - start);
    return (long)smaller(larger(count, count_buffered(file)), INT32_MAX);
}

/* Copies out the first completed read. Returns 1 if the file may have more at once. */
static int copy_buffered(struct file *file, struct cursor *to, int flags)
{
    struct request *first = file->reads;
    int result = first->result;

    if (result <= 0) {
        read_queue_clear(file);
        return result;
    }
    uint32_t count =
        cursor_copy(to, TO_PROGRAM, first->memory + first->start, (uint32_t)result - first->start);
    bool has_more = first->is_readahead || !is_short_read(first);

    if (flags & MSG_PEEK)
        return 0;
    if (file->kind != KIND_REGULAR) {
        file->read_end += count;
        file->fionread_count -= (uint32_t)smaller(file->fionread_count, count);
    }
    if ((first->start += count) == (uint32_t)result)
        read_queue_advance(file);
    return file->kind == KIND_REGULAR ? has_more : 1;
}

static int read_regular(struct file *file, struct cursor *to, uint64_t offset)
{
    bool is_in_sequence = offset == file->read_end && file->has_been_read;
    int status = 1;

    drop_stale_readahead(file);
    if (file->reads && has_expired(file->reads))
        read_queue_clear(file);
    if (!is_in_sequence && !current_syscall->is_nonblocking && to->left <= request_max_size())
        file->window = 0;
    else if (!file->window)
        file->window = (uint32_t)smaller(larger(to->left, PIPE_BUF), request_max_size());
    while (status > 0 && to->left &&
           (status = await_read_at(file, to->left, offset + to->done)) == 0) {
        if (file->window)
            start_readahead(file, offset + to->done);
        status = copy_buffered(file, to, 0);
    }
    if (status > 0 && file->window)
        start_readahead(file, offset + to->done);
    if (file->reads && file->reads->is_readahead)
        rm_dispatch_yield_poller();
    file->read_end = offset + to->done;
    return status;
}

/* Moves the buffered data to a block of this size, if one is available. */
static void enlarge_first(struct file *file, size_t size)
{
    struct request *first = file->reads, *larger_block;

    if (first->capacity >= size || request_try_alloc(size, file, &larger_block) < 0)
        return;
    larger_block->result = (int)bytes_buffered(first);
    larger_block->offset = AT_POSITION;
    larger_block->end = larger_block->capacity;
    larger_block->next = first->next;
    memcpy(larger_block->memory, first->memory + first->start, (size_t)larger_block->result);
    file->reads = larger_block;
    request_release(first);
}

/* Merges a later read into the first block. Returns whether more may arrive. */
static bool top_up(struct file *file)
{
    struct request *first = file->reads, *second = first->next;
    uint32_t held = bytes_buffered(first);

    if (second && !second->is_in_flight && second->result > 0) {
        memmove(first->memory, first->memory + first->start, held);
        memcpy(first->memory + held, second->memory, (size_t)second->result);
        first->start = 0;
        first->result = (int)(held += (uint32_t)second->result);
        first->next = NULL;
        request_release(second);
    }
    if (!first->next && held < first->capacity)
        start_background_read(file, first->capacity - held, AT_POSITION);
    return first->next && first->next->is_in_flight;
}

static int peek(struct file *file, struct cursor *to, int flags)
{
    poll_completions();
    int status = await_read_at(file, to->left, AT_POSITION);
    size_t goal = flags & MSG_WAITALL && !current_syscall->is_nonblocking ? to->left : 0;

    if (status == 0 && !goal && !current_syscall->is_nonblocking &&
        bytes_buffered(file->reads) < to->left) {
        long count = count_readable(file);

        goal = smaller(to->left, count > 0 ? (size_t)count : 0);
    }
    while (status == 0 && (status = await_read_at(file, to->left, AT_POSITION)) == 0 &&
           bytes_buffered(file->reads) && bytes_buffered(file->reads) < to->left) {
        enlarge_first(file, larger(goal, smaller(2UL * bytes_buffered(file->reads), to->left)));
        if (!top_up(file) || bytes_buffered(file->reads) >= goal)
            break;
        status = wait_step();
    }
    return status < 0 ? status : copy_buffered(file, to, flags);
}

/* A prefetch is small, whereas a read on Linux would return all that is available. */
static size_t count_behind_a_full_block(struct file *file, size_t capacity)
{
    const struct request *first = file->reads;
    bool is_full = first && !first->is_in_flight && first->result == (int)first->end;

    if (!is_full || current_syscall->is_nonblocking || file->kind != KIND_STREAM_SOCKET ||
        bytes_buffered(first) >= capacity)
        return 0;
    long count = count_readable(file);

    return count > 0 ? (size_t)count : 0;
}

static bool has_more_to_give(const struct file *file)
{
    return file->fionread_count || bytes_in_own_pipe(file);
}

static int read_stream(struct file *file, struct cursor *to, uint64_t offset, int flags)
{
    if (flags & MSG_PEEK && to->left)
        return peek(file, to, flags);
    int status = file->reads && to->left ? await_read_at(file, to->left, offset) : 0;

    if (status < 0)
        return status;
    if (!(flags & MSG_WAITALL)) {
        size_t behind = count_behind_a_full_block(file, to->left);

        file->fionread_count = (uint32_t)larger(file->fionread_count, behind);
    }
    for (status = 1; status > 0 && to->left;) {
        /* What was known to be there may have gone to another thread, so this is asked anew. */
        bool needs_any = !to->done || flags & MSG_WAITALL;

        if ((status = await_read_while(file, to->left, offset,
                                       needs_any ? NULL : has_more_to_give)) != 0)
            return status < 0 ? status : 0;
        status = copy_buffered(file, to, flags);
    }
    return status;
}

static int read_by_kind(struct file *file, struct cursor *to, uint64_t offset, int flags)
{
    if (file->kind == KIND_REGULAR)
        return read_regular(file, to, offset == AT_POSITION ? file->position : offset);
    return read_stream(file, to, offset, flags);
}

long file_read(struct file *file, struct cursor *to, uint64_t offset, int flags)
{
    if (file_is_local(file))
        return local_read(file, to);
    if (file->kind == KIND_DATAGRAM_SOCKET)
        return receive_datagram(file, to, &(struct msghdr){0}, flags);
    if (file->kind == KIND_LISTENER)
        return -ENOTCONN;
    /* Its stand-in in Linux would seem to have ended. */
    if (file->family == AF_UNIX && file->is_unconnected)
        return -EINVAL;
    /* Many files are read in a single call, which needs no statx. */
    bool needs_kind = has_threads() || file->has_been_read || file->reads || !file->proxy ||
                      to->left > request_max_size();
    int status = needs_kind ? file_classify(file) : 0;

    if (status < 0 || (status = await_earlier_writes(file)) < 0 ||
        (status = AWAIT(!file->is_connecting)) < 0)
        return status;
    if (file_is_socket(file) && file->error && file->error != -EPIPE)
        return file_take_error(file);
    status = read_by_kind(file, to, offset, flags);
    /* Once its kind is known, smaller blocks will do. */
    if (status == -ENOBUFS && file->kind == KIND_UNKNOWN && (status = file_classify(file)) == 0)
        status = read_by_kind(file, to, offset, flags);
    file->has_been_read = true;
    if (offset == AT_POSITION)
        file->position += to->done;
    return cursor_result(to, status);
}

int copy_peer_address(const struct request *request, void *address, socklen_t *size)
{
    const volatile struct message_header *message_header =
        (const struct message_header *)request->memory;
    struct sockaddr_storage given = message_header->address;

    return address_copy_out(request->file, &given, message_header->message.msg_namelen, address,
                            size);
}

/* A datagram that the program has sent to itself is already there, but takes time to fetch. */
static int await_datagram(struct file *file)
{
    struct syscall_frame *frame = current_syscall;

    if (file->own_datagrams && frame->timeout)
        frame->timeout = larger(frame->timeout, ample_time_for_linux());
    int status = await_readable(file);

    /* Linux has dropped them, as it does when a socket's buffer is full. */
    if (status == -EAGAIN && !frame->is_nonblocking)
        file->own_datagrams = 0;
    return status;
}

long receive_datagram(struct file *file, struct cursor *to, struct msghdr *message, int flags)
{
    int status = file->error ? file_take_error(file) : await_datagram(file);

    /* Discarding the previous datagram may have reported an error. */
    if (status < 0 || (status = file_take_error(file)) < 0)
        return status;
    struct request *first = file->reads;
    long length = first->result;

    if (length >= 0 && copy_peer_address(first, message->msg_name, &message->msg_namelen) < 0)
        length = -EPROTO;
    if (length >= 0) {
        size_t completed = smaller((size_t)length, first->capacity - sizeof(struct message_header));

        cursor_copy(to, TO_PROGRAM, first->memory + sizeof(struct message_header), completed);
        message->msg_flags = to->done < (size_t)length ? MSG_TRUNC : 0;
        /* It didn't fit in `shared_memory`, and a short count would pass for the whole datagram. */
        if (message->msg_flags && to->left)
            length = -EMSGSIZE;
    }
    if (length < 0 || !(flags & MSG_PEEK)) {
        file->own_datagrams -= file->own_datagrams > 0;
        read_queue_advance(file);
    }
    return length < 0 || flags & MSG_TRUNC ? length : (long)to->done;
}
