#include "write.h"

#include "../../../lib/fault_flush.h"
#include "../call/wait.h"
#include "../core/address.h"
#include "../core/read_queue.h"
#include "alloc.h"
#include "local.h"
#include "stat.h"

/* Queues are not ordered among themselves, so a write waits here for earlier ones. */
static bool is_write_in_order(const struct file *file, uint64_t mark)
{
    const struct write_queue *queue = write_queue_for(file);

    if (current_syscall->is_nonblocking)
        return queue != &storage_writes || write_queue_has_passed(&blocking_writes, mark);
    return (queue == &blocking_writes || write_queue_has_passed(&blocking_writes, mark)) &&
           (queue == &storage_writes || write_queue_has_passed(&storage_writes, mark)) &&
           own_stream_writes_are_done(file);
}

/* Returns the thread whose later calls must wait for a write to this file, or 0. */
static int ordered_for(const struct file *file)
{
    bool is_stream = file->kind != KIND_REGULAR && !file_is_socket(file);

    return is_stream && !current_syscall->is_nonblocking ? this_thread->id : 0;
}

static int enqueue(struct file *file, size_t minimum, size_t preferred, struct request **request)
{
    int status = AWAIT(write_queue_has_room(write_queue_for(file)) || file->is_write_shut_down);

    if (file->is_write_shut_down)
        return -EPIPE;
    if (status < 0 || (status = request_alloc(minimum, preferred, file, request)) < 0)
        return status;
    struct write_queue *queue;

    /* A signal handler or a thread may have filled the queue meanwhile. */
    current_syscall->request = *request;
    if ((status = AWAIT((queue = write_queue_for(file))->count < MAX_QUEUED_WRITES)) < 0)
        return status;
    if (file->is_write_shut_down)
        return -EPIPE;
    /* An earlier write has failed meanwhile, and this one would leave a gap. */
    if (file->error && file->kind != KIND_DATAGRAM_SOCKET)
        return file->error;
    current_syscall->request = NULL;
    (*request)->thread = ordered_for(file);
    write_queue_push(queue, *request);
    return 0;
}

/* Returns the queue's last request, if it belongs to this file and is not yet submitted. */
static struct request *unsubmitted_tail(const struct file *file)
{
    struct request *last = file->pending_writes ? file->queue->last : NULL;

    return last && last->file == file && !last->is_in_flight && last->opcode != RM_OP_NOP ? last
                                                                                          : NULL;
}

static bool can_extend(const struct request *last, size_t size, uint64_t offset)
{
    const struct file *file = last->file;
    /* A write of up to PIPE_BUF bytes to a pipe is atomic, and merging must keep it so. */
    size_t capacity = file->kind == KIND_PIPE ? smaller(last->capacity, PIPE_BUF) : last->capacity;

    if (last->opcode == RM_OP_CONNECT || last->opcode == RM_OP_SHUTDOWN ||
        last->end + size > capacity || last->thread != ordered_for(file))
        return false;
    /* A device may take each write as one message. */
    if (file->kind == KIND_DEVICE && file->proxy)
        return false;
    return last->offset == AT_POSITION ? offset == AT_POSITION : offset == last->offset + last->end;
}

/* The offset is recomputed after each wait, since a signal handler may have written too. */
static uint64_t next_offset(const struct file *file, const struct cursor *from, uint64_t offset)
{
    if (offset != AT_POSITION)
        return offset + from->done;
    return file->kind == KIND_REGULAR && !(file->flags & O_APPEND) ? file->position : AT_POSITION;
}

static int queue_some(struct file *file, struct cursor *from, uint64_t offset)
{
    size_t size = smaller(from->left, request_max_size());
    struct request *request = unsubmitted_tail(file);

    if (!request || !can_extend(request, size, next_offset(file, from, offset))) {
        bool is_streaming = file->pending_writes && file->queue->last->file == file;
        size_t grown =
            is_streaming ? smaller(4UL * file->queue->last->capacity, request_max_size()) : 0;
        int status = enqueue(file, smaller(size, PIPE_BUF), larger(size, grown), &request);

        if (status < 0)
            return status;
        request->opcode = file_is_socket(file) ? RM_OP_SEND : RM_OP_WRITE;
        request->offset = next_offset(file, from, offset);
    }
    uint32_t count = cursor_copy(from, FROM_PROGRAM, request->memory + request->end,
                                 request->capacity - request->end);

    request->end += count;
    if (offset == AT_POSITION) {
        file->position += count;
        file->is_position_unknown |= file->kind == KIND_REGULAR && file->flags & O_APPEND;
    }
    if (file->kind == KIND_REGULAR)
        invalidate_readahead(file);
    write_queue_advance(file->queue);
    return 0;
}

static ALWAYS_INLINE int start_writing(struct file *file)
{
    int status = file_classify(file);
    uint64_t mark = latest_write;

    poll_completions();
    if (status < 0 || (status = AWAIT(all_writes_are_done() || is_write_in_order(file, mark))) < 0)
        return status;
    if (!file->has_been_written)
        rm_arm_fault_flush();
    file->has_been_written = true;
    if (file_is_stale(file))
        return -EIO;
    return file->reads ? take_pending_error(file) : file_take_error(file);
}

/* A write returns before Linux has seen it, so those that can't succeed are refused here. */
static int predict_error(const struct file *file, bool has_address)
{
    if (file->is_write_shut_down || file->is_peer_closed)
        return -EPIPE;
    if (!file->is_unconnected || file->pending_writes || has_address)
        return 0;
    return file->kind == KIND_DATAGRAM_SOCKET ? -EDESTADDRREQ : -EPIPE;
}

static int flush_writes(struct file *file)
{
    uint64_t mark = latest_write;
    int status = AWAIT(!file->pending_writes || writes_are_done(file, mark));

    /* The bytes will still be written, so these errors must not make the program repeat them. */
    if ((status == -EINTR || status == -EAGAIN) && !file->is_connecting && !(file->flags & O_DSYNC))
        return 0;
    return status < 0 ? status : file_take_error(file);
}

static bool writes_through(const struct file *file)
{
    bool is_standard_stream = !file->proxy;

    return !current_syscall->is_nonblocking &&
           (file->flags & (O_DSYNC | O_DIRECT) || file->has_last_write_failed ||
            (file->kind == KIND_DEVICE && !is_standard_stream));
}

static long write_by_kind(struct file *file, struct cursor *from, uint64_t offset)
{
    if (file_is_local(file))
        return local_write(file, from);
    if (file->kind == KIND_DATAGRAM_SOCKET)
        return send_datagram(file, from, NULL, 0);
    int status = start_writing(file);

    if (status == 0)
        status = predict_error(file, false);
    while (status == 0 && from->left && !file->error)
        status = queue_some(file, from, offset);
    if (!from->done)
        return status == file->error ? file_take_error(file) : status;
    if (writes_through(file) && (status = flush_writes(file)) < 0) {
        /* The position is restored, so that a retry writes to the same place. */
        if (offset == AT_POSITION && file->kind == KIND_REGULAR)
            file->position -= smaller(file->position, from->done);
        return status;
    }
    return (long)from->done;
}

/* These are the moments at which Linux would report an edge to epoll, then or later. */
static long notify_of_write(const struct file *file, const struct cursor *from, long result)
{
    if (!file_watcher || file_is_local(file))
        return result;
    if (result == -EAGAIN || (result > 0 && from->left))
        file_notify(file, POLLOUT);
    if (result > 0 && file_peer(file))
        file_notify(file_peer(file), POLLIN);
    return result;
}

long file_write(struct file *file, struct cursor *from, uint64_t offset)
{
    return notify_of_write(file, from, write_by_kind(file, from, offset));
}

long send_message(struct file *file, uint8_t opcode, struct cursor *from, const void *address,
                  socklen_t address_size)
{
    size_t size = ADDRESS_CAPACITY + from->left;
    struct request *request;

    if (address_size > ADDRESS_CAPACITY)
        return -EINVAL;
    if (from->left > UINT16_MAX)
        return -EMSGSIZE;
    int status = start_writing(file);

    if (status == 0 && opcode != RM_OP_CONNECT)
        status = predict_error(file, address_size);
    if (status < 0 || (status = enqueue(file, size, size, &request)) < 0)
        return status;
    if (address_size)
        memcpy(request->memory, address, address_size);
    request->opcode = opcode;
    request->address_size = (uint8_t)address_size;
    request->start = ADDRESS_CAPACITY;
    request->end = ADDRESS_CAPACITY +
                   cursor_copy(from, FROM_PROGRAM, request->memory + ADDRESS_CAPACITY, from->left);
    file->is_connecting |= opcode == RM_OP_CONNECT && file->kind == KIND_STREAM_SOCKET;
    write_queue_advance(file->queue);
    status = current_syscall->is_nonblocking ? 0 : flush_writes(file);
    return status < 0 ? status : (long)from->done;
}

int queue_shutdown(struct file *file)
{
    struct request *request;
    int status = request_alloc(0, 0, file, &request);

    if (status < 0)
        return status;
    request->opcode = RM_OP_SHUTDOWN;
    write_queue_push(write_queue_for(file), request);
    write_queue_advance(file->queue);
    return 0;
}

/* Returns the program's own socket that a datagram from this one reaches, if there is one. */
static struct file *own_receiver(const struct file *sender, uint16_t port)
{
    FOR_EACH_FILE(file)
    {
        if (port && file->port == port && file->descriptors && file->kind == KIND_DATAGRAM_SOCKET)
            return file;
    }
    return file_peer(sender);
}

long send_datagram(struct file *file, struct cursor *from, const void *address,
                   socklen_t address_size)
{
    long result = send_message(file, RM_OP_SEND, from, address, address_size);
    struct file *receiver =
        own_receiver(file, address_size ? loopback_port(address, address_size) : file->peer_port);

    if (result == -EAGAIN)
        file_notify(file, POLLOUT);
    /* A sender that limits its waits for Linux must not lose that limit when it receives. */
    if (result >= 0 && receiver && !current_syscall->is_nonblocking && !file->send_timeout)
        receiver->own_datagrams += receiver->own_datagrams < UINT16_MAX;
    return result;
}
