#include "write_queue.h"

#include "../../../lib/fault_flush.h"
#include "retry.h"

struct write_queue blocking_writes, storage_writes;
uint64_t latest_write;
unsigned queued_writes;

void write_queue_push(struct write_queue *queue, struct request *request)
{
    *(queue->first ? &queue->last->next : &queue->first) = request;
    queue->last = request;
    request->serial = ++latest_write;
    queue->capacity += request->capacity;
    queue->count++;
    request->file->queue = queue;
    request->file->pending_writes++;
    queued_writes++;
}

bool own_stream_writes_are_done(const struct file *except)
{
    if (!queued_writes || !has_threads())
        return true;
    FOR_EACH_FILE(file)
    {
        for (const struct request *each = file->own_queue.first; each; each = each->next)
            if (file != except && each->thread == this_thread->id)
                return false;
    }
    return true;
}

bool writes_are_done(const struct file *file, uint64_t mark)
{
    const struct request *each = file->pending_writes ? file->queue->first : NULL;

    while (each && each->file != file)
        each = each->next;
    return !each || each->serial > mark;
}

static struct file *own_writer(const struct file *reader)
{
    return file_reads_own_pipe(reader) ? file_peer(reader) : NULL;
}

size_t bytes_in_own_pipe(const struct file *reader)
{
    const struct file *writer = own_writer(reader);

    if (!writer)
        return file_reads_own_pipe(reader) ? SIZE_MAX : 0;
    return writer->position - smaller(writer->position, reader->read_end);
}

static inline struct rm_sqe sqe_for(const struct request *request)
{
    struct rm_sqe sqe = {
        .opcode = request->opcode,
        .fd = request->file->handle,
        .addr = request->address + request->start,
        .len = request->end - request->start,
    };

    if (request->opcode == RM_OP_WRITE) {
        sqe.off = request->offset == AT_POSITION ? AT_POSITION : request->offset + request->start;
    } else if (request->opcode == RM_OP_CONNECT) {
        sqe.addr = request->address;
        sqe.off = request->address_size;
    } else if (request->opcode == RM_OP_SHUTDOWN) {
        sqe.addr = 0;
        sqe.len = SHUT_WR;
    } else if (request->address_size) {
        sqe.off = request->address;
        sqe.address_size = request->address_size;
    }
    return sqe;
}

static void finish(struct request *request, int error)
{
    struct file *file = request->file;

    if (request->opcode == RM_OP_CONNECT) {
        file->is_connecting = false;
        file->is_unconnected &= error != 0;
    }
    request->opcode = RM_OP_NOP;
    file->has_last_write_failed = error != 0;
    if (error == 0)
        return;
    if (!file->error)
        file->error = error;
    /* The file's later writes are dropped, because they would leave a gap in its data. */
    for (; request && file->kind != KIND_DATAGRAM_SOCKET; request = request->next)
        if (request->file == file)
            request->opcode = RM_OP_NOP;
}

static void drop_finished(struct write_queue *queue)
{
    while (queue->first && queue->first->opcode == RM_OP_NOP && !queue->first->is_in_flight) {
        struct request *request = queue->first;

        queue->first = request->next;
        queue->capacity -= request->capacity;
        queue->count--;
        request->file->pending_writes--;
        queued_writes--;
        request_release(request);
    }
}

static void on_complete(void *context, int result);

/* Linking keeps writes in order, as a short write cancels the rest. A short send would not. */
static void submit_queued(struct write_queue *queue)
{
    struct rm_dispatch chain[MAX_QUEUED_WRITES];
    uint16_t length = 0;

    for (struct request *request = queue->first; request; request = request->next) {
        if (request->opcode != RM_OP_NOP && file_is_stale(request->file))
            finish(request, -EIO);
        if (request->opcode == RM_OP_NOP)
            continue;
        struct rm_sqe sqe = sqe_for(request);

        sqe.flags = RM_SQE_LINK;
        chain[length++] = (struct rm_dispatch){sqe, NULL, (int32_t)sqe.len, on_complete, request};
        if (request->opcode != RM_OP_WRITE)
            break;
    }
    if (length && rm_dispatch(chain, length) < 0) {
        retry_needed = true;
        return;
    }
    queue->in_flight = length;
    while (length--)
        ((struct request *)chain[length].context)->is_in_flight = true;
}

void write_queue_advance(struct write_queue *queue)
{
    if (!queue->in_flight && queue->first &&
        (queue->first->next || queue->first->opcode != RM_OP_NOP))
        submit_queued(queue);
    drop_finished(queue);
}

static bool should_retry(const struct file *file, int error)
{
    /* A write to a terminal is interrupted whenever other I/O completes during it. */
    if (error == -EINTR || error == -EAGAIN || error == -ECANCELED)
        return true;
    return error == -ECONNRESET && (!file->proxy || file_is_stale(file));
}

static void on_complete(void *context, int result)
{
    struct request *request = context;
    struct file *file = request->file;
    struct write_queue *queue = file->queue;
    bool is_whole = request->opcode == RM_OP_CONNECT || request->opcode == RM_OP_SHUTDOWN ||
                    file->kind == KIND_DATAGRAM_SOCKET;

    request->is_in_flight = false;
    queue->in_flight--;
    if (request->opcode == RM_OP_NOP || (result < 0 && should_retry(file, result))) {
        write_queue_advance(queue);
        return;
    }
    if (result < 0 || is_whole)
        finish(request, result < 0 ? result : 0);
    else if (result == 0)
        finish(request, -EIO);
    else if ((request->start += (uint32_t)result) == request->end)
        finish(request, 0);
    write_queue_advance(queue);
}

static void cancel_writes(struct file *file)
{
    struct write_queue *queue = file->queue;

    for (struct request *request = queue->first; request; request = request->next) {
        if (request->file != file)
            continue;
        if (request->is_in_flight && request->opcode == RM_OP_CONNECT)
            rm_dispatch_cancel(request);
        request->opcode = RM_OP_NOP;
    }
    drop_finished(queue);
}

void cancel_writes_on_close(struct file *closed)
{
    struct file *writer = own_writer(closed);

    if (closed->is_connecting)
        cancel_writes(closed);
    closed->is_connecting = false;
    if (writer && writer->pending_writes)
        cancel_writes(writer);
}

static void hand_over_queue(const struct write_queue *queue)
{
    for (const struct request *each = queue->first; each; each = each->next) {
        const struct file *file = each->file;
        bool is_write = each->opcode == RM_OP_WRITE || each->opcode == RM_OP_SEND;

        if (is_write && file->kind != KIND_DATAGRAM_SOCKET && !file_is_stale(file))
            rm_hand_over_write(file->handle, each->address + each->start, each->end - each->start,
                               each->opcode == RM_OP_WRITE ? sqe_for(each).off : AT_POSITION,
                               rm_dispatch_ticket(each));
    }
}

void rm_hand_over_files(void)
{
    rm_dispatch_collect();
    hand_over_queue(&storage_writes);
    hand_over_queue(&blocking_writes);
    FOR_EACH_FILE(file)
    {
        hand_over_queue(&file->own_queue);
    }
}

void write_queues_retry(void)
{
    FOR_EACH_FILE(file)
    {
        if (file->pending_writes)
            write_queue_advance(file->queue);
    }
}

bool file_is_writable(const struct file *file)
{
    return !file->is_connecting && write_queue_has_room(write_queue_for(file));
}
