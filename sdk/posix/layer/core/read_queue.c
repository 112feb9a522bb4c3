#include "read_queue.h"

#include "../../../lib/kernel.h"

#define MAX_READAHEAD_REQUESTS 3

/* Most calls invalidate readahead, and this spares them a look at every open file. */
static bool may_have_readahead;

static bool has_readahead(const struct file *file)
{
    return file->reads && file->kind == KIND_REGULAR;
}

static void drop_first(struct file *file)
{
    struct request *request = file->reads;

    file->reads = request->next;
    request_release(request);
}

void read_queue_clear(struct file *file)
{
    while (file->reads)
        drop_first(file);
}

static bool drop_readahead(struct file *file)
{
    if (!has_readahead(file))
        return false;
    /* Otherwise a busy thread could keep another's read from ever completing. */
    file->is_readahead_stale = file->turns && file->turns->opcode == RM_OP_READ;
    if (file->is_readahead_stale)
        return false;
    read_queue_clear(file);
    file->window = 0;
    return true;
}

void drop_stale_readahead(struct file *file)
{
    if (!file->is_readahead_stale)
        return;
    file->is_readahead_stale = false;
    read_queue_clear(file);
    file->window = 0;
}

bool invalidate_readahead(const struct file *changed)
{
    bool had_any = false;

    if (!may_have_readahead)
        return false;
    FOR_EACH_FILE(file)
    {
        had_any |= (!changed || file_is_same(file, changed)) && drop_readahead(file);
    }
    return had_any;
}

void invalidate_blocking_readahead(void)
{
    if (!may_have_readahead)
        return;
    may_have_readahead = false;
    FOR_EACH_FILE(file)
    {
        /* With O_NONBLOCK, what was read ahead is all that the program can get. */
        if (!(file->flags & O_NONBLOCK))
            drop_readahead(file);
        may_have_readahead |= has_readahead(file);
    }
}

static void prepare_message_header(struct request *request, struct rm_dispatch *what)
{
    uint64_t at = request->address;
    struct message_header message_header = {
        .message = {.msg_name = (void *)at,
                    .msg_namelen = sizeof message_header.address,
                    .msg_iov = (void *)(at + offsetof(struct message_header, data)),
                    .msg_iovlen = 1},
        .data = {(void *)(at + sizeof message_header), request->capacity - sizeof message_header},
    };

    memcpy(request->memory, &message_header, sizeof message_header);
    what->max_result = INT32_MAX;
    if (request->file->kind == KIND_LISTENER) {
        what->sqe.opcode = RM_OP_ACCEPT;
        what->sqe.off = at + offsetof(struct message_header, message.msg_namelen);
        what->sqe.len = 0;
        request->new_files = NEW_FILE_AS_RESULT;
        request->proxy = request->file->proxy;
    } else {
        what->sqe.opcode = RM_OP_RECVMSG;
        what->sqe.off = 0;
        what->sqe.addr = at + offsetof(struct message_header, message);
        what->sqe.len = 1;
        /* The result is the full length. Peeking keeps the datagram, in case it doesn't fit. */
        what->sqe.op_flags = MSG_TRUNC | MSG_PEEK;
    }
}

/* The read that is linked after the discard holds a reference to the file. */
static void on_discard_complete(void *context, int result)
{
    struct file *file = context;

    /* Linux reports a pending error first, and then the datagram is still there. */
    file->needs_discard = result < 0 && result != -EAGAIN;
    if (file->needs_discard && result != -ECANCELED && result != -EINTR && !file->error)
        file->error = result;
}

static int submit_read(struct request *request, struct rm_dispatch *what)
{
    struct file *file = request->file;
    const struct rm_dispatch discard = {
        .sqe = {RM_OP_RECV, .fd = file->handle, .op_flags = MSG_DONTWAIT},
        .handler = on_discard_complete,
        .context = file,
    };

    if (file_is_stale(file))
        return -EIO;
    if (!file->needs_discard)
        return request_submit(request, what);
    int status = request_submit_linked(&discard, request, what);

    file->needs_discard = status < 0;
    return status;
}

int read_queue_submit(struct request *request, size_t size, uint64_t offset)
{
    struct file *file = request->file;
    struct request **end = &file->reads;
    uint32_t length = (uint32_t)smaller(size, request->capacity);
    struct rm_dispatch what = {
        .sqe = {RM_OP_READ, .fd = file->handle, .off = offset, request->address, length},
        .max_result = (int32_t)length,
    };

    request->offset = offset;
    request->end = length;
    request->result = -EINPROGRESS;
    if (has_message_header(file))
        prepare_message_header(request, &what);
    if (file->kind == KIND_REGULAR)
        request->submitted_at = rm_counter();
    int status = submit_read(request, &what);

    if (status < 0) {
        request_release(request);
        return status;
    }
    while (*end)
        end = &(*end)->next;
    *end = request;
    may_have_readahead |= file->kind == KIND_REGULAR;
    return 0;
}

bool start_background_read(struct file *file, size_t size, uint64_t offset)
{
    struct request *request;

    if (request_try_alloc(size, file, &request) < 0)
        return false;
    request->is_readahead = file->kind == KIND_REGULAR;
    return read_queue_submit(request, size, offset) == 0;
}

void start_readahead(struct file *file, uint64_t offset)
{
    unsigned count = 0;

    for (const struct request *each = file->reads; each; each = each->next, count++) {
        if (is_short_read(each))
            return;
        offset = each->offset + each->end;
    }
    for (; count < MAX_READAHEAD_REQUESTS && start_background_read(file, file->window, offset);
         count++) {
        offset += file->window;
        file->window = (uint32_t)smaller(2UL * file->window, request_max_size());
    }
}

bool read_should_retry(const struct request *request)
{
    const struct file *file = request->file;
    int result = request->result;

    /* The end of a file may have moved since it was read ahead. */
    if (request->is_readahead)
        return result <= 0;
    return result == -EINTR || result == -EAGAIN || result == -ECANCELED ||
           (result == -ECONNRESET && (!file->proxy || file_is_stale(file)));
}

/* Such a read may stay in flight for long, beside many others, so it gets little memory. */
size_t background_read_size(const struct file *file)
{
    if (file->kind == KIND_LISTENER)
        return sizeof(struct message_header);
    if (file->kind == KIND_DATAGRAM_SOCKET)
        return larger(file->window, 2UL * SMALL_BLOCK);
    return smaller(request_max_size() / 4, PIPE_BUF);
}

void read_queue_advance(struct file *file)
{
    int result = file->reads->result;

    drop_first(file);
    if (file->kind == KIND_REGULAR)
        return;
    file_notify(file, POLLIN);
    /* What was just read may tell the program that a file has changed. */
    invalidate_blocking_readahead();
    file->is_datagram_too_large = false;
    file->needs_discard |= file->kind == KIND_DATAGRAM_SOCKET && result >= 0;
    if ((result <= 0 && !file->needs_discard) || !(file->flags & O_NONBLOCK) || file->reads)
        return;
    /* The size of a stream's next read adapts to the size of its last. */
    size_t size = smaller(larger(2UL * (size_t)result, SMALL_BLOCK), request_max_size());

    start_background_read(file, has_message_header(file) ? background_read_size(file) : size,
                          AT_POSITION);
}

/* No other process reads these files, so prefetching takes data from nobody. */
static bool can_prefetch(const struct file *file)
{
    return file->descriptors && !file->reads && !file_is_stale(file) && !file->is_connecting &&
           ((file_is_socket(file) && file->family && !file->is_unconnected) ||
            (file->kind == KIND_DATAGRAM_SOCKET && file->family) || file_reads_own_pipe(file));
}

void prefetch_idle_sockets(void)
{
    FOR_EACH_FILE(file)
    {
        if (can_prefetch(file) && requests_are_half_free())
            start_background_read(
                file, has_message_header(file) ? background_read_size(file) : SMALL_BLOCK,
                AT_POSITION);
    }
}

int take_pending_error(struct file *file)
{
    const struct request *first = file->reads;

    if (file->error || !file_is_socket(file) || !first || first->is_in_flight ||
        first->result >= 0 || read_should_retry(first))
        return file_take_error(file);
    int error = first->result;

    read_queue_clear(file);
    return error;
}
