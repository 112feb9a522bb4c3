#include "writing.h"

#include "../../lib/last_words.h"
#include "local.h"
#include "reading.h"

#define LONGEST_LANE 32

static struct lane blocking;
static struct lane storage; /* regular files with O_NONBLOCK */
static unsigned unwritten;

bool writing_has_settled(void)
{
    return !blocking.first && !storage.first;
}

bool writing_is_idle(void)
{
    return !unwritten;
}

bool writing_holds_up(const struct file *reader)
{
    /* A write may be waiting for this very read to make room. */
    if (writing_has_settled() || file_is_socket(reader) || reader->kind == KIND_PIPE)
        return false;
    if (reader->kind == KIND_UNKNOWN || reader->kind == KIND_DEVICE)
        return !this_call->never_waits;
    FOR_EACH_FILE(file)
    {
        if (file->unwritten && file->lane != &file->own_lane && file_is_same(file, reader))
            return true;
    }
    return false;
}

static struct file *own_writer(const struct file *reader)
{
    return file_reads_own_pipe(reader) ? file_other_end(reader) : NULL;
}

size_t writing_bytes_in_pipe(const struct file *reader)
{
    const struct file *writer = own_writer(reader);

    if (!writer)
        return file_reads_own_pipe(reader) ? SIZE_MAX : 0;
    return writer->position - smaller(writer->position, reader->position);
}

static struct rm_sqe entry_for(const struct request *request)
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
    file->is_failing = error != 0;
    if (error == 0)
        return;
    if (!file->error)
        file->error = error;
    /* The program had no chance to stop, and more would leave a gap in what it wrote. */
    for (; request && file->kind != KIND_DATAGRAM_SOCKET; request = request->next)
        if (request->file == file)
            request->opcode = RM_OP_NOP;
}

static void drop_finished(struct lane *lane)
{
    while (lane->first && lane->first->opcode == RM_OP_NOP && !lane->first->is_flying) {
        struct request *request = lane->first;

        lane->first = request->next;
        lane->room -= request->room;
        lane->count--;
        request->file->unwritten--;
        unwritten--;
        request_release(request);
    }
}

static void land(void *context, int result);

/* A link keeps them in order, and a short write cancels those after it. A short send would not. */
static void send_waiting(struct lane *lane)
{
    struct rm_dispatch chain[LONGEST_LANE];
    uint16_t length = 0;

    for (struct request *request = lane->first; request; request = request->next) {
        if (request->opcode != RM_OP_NOP && file_is_lost(request->file))
            finish(request, -EIO);
        if (request->opcode == RM_OP_NOP)
            continue;
        struct rm_sqe sqe = entry_for(request);

        sqe.flags = RM_SQE_LINK;
        chain[length++] = (struct rm_dispatch){sqe, NULL, (int32_t)sqe.len, land, request};
        if (request->opcode != RM_OP_WRITE)
            break;
    }
    if (length && rm_dispatch(chain, length) < 0) {
        requests_are_owed = true;
        return;
    }
    lane->flying = length;
    while (length--)
        ((struct request *)chain[length].context)->is_flying = true;
}

static void advance(struct lane *lane)
{
    if (!lane->flying && lane->first)
        send_waiting(lane);
    drop_finished(lane);
}

static bool is_worth_repeating(const struct file *file, int error)
{
    /* A write to a terminal is interrupted whenever other I/O completes during it. */
    if (error == -EINTR || error == -EAGAIN || error == -ECANCELED)
        return true;
    return error == -ECONNRESET && (!file->proxy || file_is_lost(file));
}

static void land(void *context, int result)
{
    struct request *request = context;
    struct file *file = request->file;
    struct lane *lane = file->lane;
    bool is_whole = request->opcode == RM_OP_CONNECT || file->kind == KIND_DATAGRAM_SOCKET;

    request->is_flying = false;
    lane->flying--;
    if (request->opcode == RM_OP_NOP || (result < 0 && is_worth_repeating(file, result))) {
        advance(lane);
        return;
    }
    if (result < 0 || is_whole)
        finish(request, result < 0 ? result : 0);
    else if (result == 0)
        finish(request, -EIO);
    else if ((request->start += (uint32_t)result) == request->end)
        finish(request, 0);
    advance(lane);
}

static void give_up(struct file *file)
{
    struct lane *lane = file->lane;

    for (struct request *request = lane->first; request; request = request->next) {
        if (request->file != file)
            continue;
        if (request->is_flying && request->opcode == RM_OP_CONNECT)
            rm_dispatch_cancel(request);
        request->opcode = RM_OP_NOP;
    }
    drop_finished(lane);
}

void writing_stop(struct file *closed)
{
    struct file *writer = own_writer(closed);

    if (closed->is_connecting)
        give_up(closed);
    closed->is_connecting = false;
    if (writer && writer->unwritten)
        give_up(writer);
}

static void leave_lane(const struct lane *lane)
{
    for (const struct request *each = lane->first; each; each = each->next) {
        const struct file *file = each->file;
        bool is_write = each->opcode == RM_OP_WRITE || each->opcode == RM_OP_SEND;

        if (is_write && file->kind != KIND_DATAGRAM_SOCKET && !file_is_lost(file))
            rm_leave_write(file->handle, each->address + each->start, each->end - each->start,
                           each->opcode == RM_OP_WRITE ? entry_for(each).off : AT_POSITION,
                           rm_dispatch_ticket(each));
    }
}

void rm_leave_files(void)
{
    rm_dispatch_collect();
    leave_lane(&storage);
    leave_lane(&blocking);
    FOR_EACH_FILE(file)
    {
        leave_lane(&file->own_lane);
    }
}

void writing_resume(void)
{
    FOR_EACH_FILE(file)
    {
        if (file->unwritten)
            advance(file->lane);
    }
}

static struct lane *lane_for(const struct file *file)
{
    if (file->unwritten)
        return file->lane;
    if (file->flags & O_NONBLOCK && file->kind == KIND_REGULAR)
        return &storage;
    if (file->flags & O_NONBLOCK || file_is_socket(file))
        return (struct lane *)&file->own_lane;
    return &blocking;
}

static bool lane_has_room(const struct lane *lane)
{
    return !lane->first || (lane->count < LONGEST_LANE && lane->room < request_backlog());
}

bool writing_has_room(const struct file *file)
{
    return !file->is_connecting && lane_has_room(lane_for(file));
}

/* Lanes don't wait for each other, so a write waits here for what must come before it. */
static bool is_next(const struct file *file)
{
    const struct lane *lane = lane_for(file);

    if (this_call->never_waits)
        return lane != &storage || !blocking.first;
    return (lane == &blocking || !blocking.first) && (lane == &storage || !storage.first);
}

static int join_lane(struct file *file, size_t least, size_t wish, struct request **joined)
{
    int status = AWAIT(lane_has_room(lane_for(file)));

    if (status < 0 || (status = request_take(least, wish, file, joined)) < 0)
        return status;
    struct lane *lane;

    /* A signal handler may have filled it meanwhile. */
    this_call->request = *joined;
    if ((status = AWAIT((lane = lane_for(file))->count < LONGEST_LANE)) < 0)
        return status;
    /* An earlier write has failed meanwhile, and this one would leave a gap. */
    if (file->error && file->kind != KIND_DATAGRAM_SOCKET)
        return file->error;
    this_call->request = NULL;
    *(lane->first ? &lane->last->next : &lane->first) = *joined;
    lane->last = *joined;
    lane->room += (*joined)->room;
    lane->count++;
    file->lane = lane;
    file->unwritten++;
    unwritten++;
    return 0;
}

/* The request at the lane's end, if it is this file's and Linux doesn't have it. */
static struct request *open_end(const struct file *file)
{
    struct request *last = file->unwritten ? file->lane->last : NULL;

    return last && last->file == file && !last->is_flying && last->opcode != RM_OP_NOP ? last
                                                                                       : NULL;
}

static bool can_extend(const struct request *last, size_t size, uint64_t offset)
{
    const struct file *file = last->file;
    /* Other writers can't come between the bytes of a pipe's short write. */
    size_t room = file->kind == KIND_PIPE ? smaller(last->room, PIPE_BUF) : last->room;

    if (last->opcode == RM_OP_CONNECT || last->end + size > room)
        return false;
    /* A device may take each write as one message. */
    if (file->kind == KIND_DEVICE && file->proxy)
        return false;
    return last->offset == AT_POSITION ? offset == AT_POSITION : offset == last->offset + last->end;
}

/* It is worked out anew after each wait, since a signal handler may have written too. */
static uint64_t next_offset(const struct file *file, const struct cursor *from, uint64_t offset)
{
    if (offset != AT_POSITION)
        return offset + from->done;
    return file->kind == KIND_REGULAR && !(file->flags & O_APPEND) ? file->position : AT_POSITION;
}

static int queue_some(struct file *file, struct cursor *from, uint64_t offset)
{
    size_t size = smaller(from->left, request_largest());
    struct request *request = open_end(file);

    if (!request || !can_extend(request, size, next_offset(file, from, offset))) {
        bool is_streaming = file->unwritten && file->lane->last->file == file;
        size_t grown = is_streaming ? smaller(4UL * file->lane->last->room, request_largest()) : 0;
        int status = join_lane(file, smaller(size, PIPE_BUF), larger(size, grown), &request);

        if (status < 0)
            return status;
        request->opcode = file_is_socket(file) ? RM_OP_SEND : RM_OP_WRITE;
        request->offset = next_offset(file, from, offset);
    }
    uint32_t count = cursor_copy(from, FROM_PROGRAM, request->memory + request->end,
                                 request->room - request->end);

    request->end += count;
    if (offset == AT_POSITION) {
        file->position += count;
        file->has_lost_position |= file->kind == KIND_REGULAR && file->flags & O_APPEND;
    }
    if (file->kind == KIND_REGULAR)
        reading_forget_guesses(file);
    advance(file->lane);
    return 0;
}

static int start_writing(struct file *file)
{
    int status = file_classify(file);

    call_make_progress();
    if (status < 0 || (status = AWAIT(is_next(file))) < 0)
        return status;
    rm_expect_last_words();
    file->has_been_written = true;
    return file_is_lost(file) ? -EIO : reading_take_error(file);
}

/* A write returns before Linux has seen it, so those that can't succeed are refused here. */
static int foresee_failure(const struct file *file, bool has_address)
{
    if (file->has_shut_writing || file->has_lost_peer)
        return -EPIPE;
    if (!file->is_unconnected || file->unwritten || has_address)
        return 0;
    return file->kind == KIND_DATAGRAM_SOCKET ? -EDESTADDRREQ : -EPIPE;
}

static int see_through(struct file *file)
{
    int status = AWAIT(!file->unwritten);

    /* The bytes will still go out, so these two must not invite the program to write them again. */
    if ((status == -EINTR || status == -EAGAIN) && !file->is_connecting && !(file->flags & O_DSYNC))
        return 0;
    return status < 0 ? status : file_take_error(file);
}

static bool writes_through(const struct file *file)
{
    bool is_standard_stream = !file->proxy;

    return !this_call->never_waits && (file->flags & (O_DSYNC | O_DIRECT) || file->is_failing ||
                                       (file->kind == KIND_DEVICE && !is_standard_stream));
}

long writing_write(struct file *file, struct cursor *from, uint64_t offset)
{
    if (file_is_local(file))
        return local_write(file, from);
    if (file->kind == KIND_DATAGRAM_SOCKET)
        return writing_send_whole(file, RM_OP_SEND, from, NULL, 0);
    int status = start_writing(file);

    if (status == 0)
        status = foresee_failure(file, false);
    while (status == 0 && from->left && !file->error)
        status = queue_some(file, from, offset);
    if (!from->done)
        return status == file->error ? file_take_error(file) : status;
    if (writes_through(file) && (status = see_through(file)) < 0) {
        /* So that another try goes to the same place. */
        if (offset == AT_POSITION && file->kind == KIND_REGULAR)
            file->position -= smaller(file->position, from->done);
        return status;
    }
    return (long)from->done;
}

long writing_send_whole(struct file *file, uint8_t opcode, struct cursor *from, const void *address,
                        socklen_t address_size)
{
    size_t size = ADDRESS_ROOM + from->left;
    struct request *request;

    if (address_size > ADDRESS_ROOM)
        return -EINVAL;
    if (from->left > UINT16_MAX)
        return -EMSGSIZE;
    int status = start_writing(file);

    if (status == 0 && opcode != RM_OP_CONNECT)
        status = foresee_failure(file, address_size);
    if (status < 0 || (status = join_lane(file, size, size, &request)) < 0)
        return status;
    if (address_size)
        memcpy(request->memory, address, address_size);
    request->opcode = opcode;
    request->address_size = (uint8_t)address_size;
    request->start = ADDRESS_ROOM;
    request->end =
        ADDRESS_ROOM + cursor_copy(from, FROM_PROGRAM, request->memory + ADDRESS_ROOM, from->left);
    file->is_connecting |= opcode == RM_OP_CONNECT && file->kind == KIND_STREAM_SOCKET;
    advance(file->lane);
    status = this_call->never_waits ? 0 : see_through(file);
    return status < 0 ? status : (long)from->done;
}
