#include "reading.h"

#include <sys/ioctl.h>

#include "../../lib/kernel.h"
#include "address.h"
#include "exchange.h"
#include "local.h"
#include "writing.h"

#define MOST_INBOUND 3

static void drop_first(struct file *file)
{
    struct request *request = file->inbound;

    file->inbound = request->next;
    request_release(request);
}

void reading_forget(struct file *file)
{
    while (file->inbound)
        drop_first(file);
}

bool reading_forget_guesses(const struct file *changed)
{
    bool had_any = false;

    FOR_EACH_FILE(file)
    {
        if (file->inbound && file->kind == KIND_REGULAR &&
            (!changed || file_is_same(file, changed))) {
            reading_forget(file);
            file->window = 0;
            had_any = true;
        }
    }
    return had_any;
}

void reading_expect_changes(void)
{
    FOR_EACH_FILE(file)
    {
        /* With O_NONBLOCK, what was read ahead is all that the program can get. */
        if (file->inbound && file->kind == KIND_REGULAR && !(file->flags & O_NONBLOCK)) {
            reading_forget(file);
            file->window = 0;
        }
    }
}

static bool is_stale(const struct request *request)
{
    static uint64_t shelf_life;

    if (!shelf_life)
        shelf_life = rm_counter_hz() * larger(100, 4 * limits()->period / 1000000) / 1000;
    return (request->is_a_guess || request->start) && rm_counter() - request->sent_at > shelf_life;
}

static bool has_envelope(const struct file *file)
{
    return file->kind == KIND_DATAGRAM_SOCKET || file->kind == KIND_LISTENER;
}

static void address_envelope(struct request *request, struct rm_dispatch *what)
{
    uint64_t at = request->address;
    struct envelope envelope = {
        .message = {.msg_name = (void *)at,
                    .msg_namelen = sizeof envelope.address,
                    .msg_iov = (void *)(at + offsetof(struct envelope, data)),
                    .msg_iovlen = 1},
        .data = {(void *)(at + sizeof envelope), request->room - sizeof envelope},
    };

    memcpy(request->memory, &envelope, sizeof envelope);
    what->most = INT32_MAX;
    if (request->file->kind == KIND_LISTENER) {
        what->sqe.opcode = RM_OP_ACCEPT;
        what->sqe.off = at + offsetof(struct envelope, message.msg_namelen);
        what->sqe.len = 0;
        request->new_files = NEW_FILE_AS_RESULT;
        request->proxy = request->file->proxy;
    } else {
        what->sqe.opcode = RM_OP_RECVMSG;
        what->sqe.off = 0;
        what->sqe.addr = at + offsetof(struct envelope, message);
        what->sqe.len = 1;
        /* The result is its whole length, and Linux keeps it in case that is more than the room. */
        what->sqe.op_flags = MSG_TRUNC | MSG_PEEK;
    }
}

/* The read behind it holds the file. */
static void note_discard(void *context, int result)
{
    struct file *file = context;

    /* Linux reports a pending error first, and then the datagram is still there. */
    file->owes_discard = result < 0 && result != -EAGAIN;
    if (file->owes_discard && result != -ECANCELED && result != -EINTR && !file->error)
        file->error = result;
}

static int send_read(struct request *request, struct rm_dispatch *what)
{
    struct file *file = request->file;
    const struct rm_dispatch discard = {
        .sqe = {RM_OP_RECV, .fd = file->handle, .op_flags = MSG_DONTWAIT},
        .handler = note_discard,
        .context = file,
    };

    if (file_is_lost(file))
        return -EIO;
    if (!file->owes_discard)
        return request_send(request, what);
    int status = request_send_after(&discard, request, what);

    file->owes_discard = status < 0;
    return status;
}

/* Sends it and adds it to the file's, or frees it. */
static int launch(struct request *request, size_t size, uint64_t offset)
{
    struct file *file = request->file;
    struct request **end = &file->inbound;
    uint32_t length = (uint32_t)smaller(size, request->room);
    struct rm_dispatch what = {
        .sqe = {RM_OP_READ, .fd = file->handle, .off = offset, request->address, length},
        .most = (int32_t)length,
    };

    request->offset = offset;
    request->end = length;
    request->result = -EINPROGRESS;
    if (has_envelope(file))
        address_envelope(request, &what);
    if (file->kind == KIND_REGULAR)
        request->sent_at = rm_counter();
    int status = send_read(request, &what);

    if (status < 0) {
        request_release(request);
        return status;
    }
    while (*end)
        end = &(*end)->next;
    *end = request;
    return 0;
}

static bool launch_guess(struct file *file, size_t size, uint64_t offset)
{
    struct request *request;

    if (request_try(size, file, &request) < 0)
        return false;
    request->is_a_guess = file->kind == KIND_REGULAR;
    return launch(request, size, offset) == 0;
}

static bool has_ended_early(const struct request *request)
{
    return !request->is_flying && request->result < (int)request->end;
}

static void read_ahead(struct file *file, uint64_t offset)
{
    unsigned count = 0;

    for (const struct request *each = file->inbound; each; each = each->next, count++) {
        if (has_ended_early(each))
            return;
        offset = each->offset + each->end;
    }
    for (; count < MOST_INBOUND && launch_guess(file, file->window, offset); count++) {
        offset += file->window;
        file->window = (uint32_t)smaller(2UL * file->window, request_largest());
    }
}

static bool is_worth_repeating(const struct request *request)
{
    const struct file *file = request->file;
    int result = request->result;

    /* The end of a file may have moved since it was read ahead. */
    if (request->is_a_guess)
        return result <= 0;
    return result == -EINTR || result == -EAGAIN || result == -ECANCELED ||
           (result == -ECONNRESET && (!file->proxy || file_is_lost(file)));
}

/* `size` is 0 for poll. A read that no call waits for may fly long, beside many others. */
static size_t size_to_ask(const struct file *file, size_t size)
{
    size_t modest = request_largest() / 4;

    if (file->kind == KIND_LISTENER)
        return sizeof(struct envelope);
    if (file->kind == KIND_DATAGRAM_SOCKET)
        return larger(file->window, 2UL * SMALL_BLOCK);
    if (!size)
        return smaller(modest, PIPE_BUF);
    if (this_call->never_waits && file->kind != KIND_REGULAR)
        size = smaller(size, modest);
    /* A pipe or a device may have other readers, so it gives no more than is asked for. */
    if (file->kind == KIND_STREAM_SOCKET || this_call->never_waits)
        size = larger(size, SMALL_BLOCK);
    return smaller(size, request_largest());
}

static int start_one(struct file *file, size_t size, uint64_t offset)
{
    struct request *request;
    /* If it turns out to be a regular file, a short read would pass for its end. */
    bool is_whole = has_envelope(file) || (file->kind == KIND_UNKNOWN && !this_call->never_waits);
    int status = request_take(is_whole ? size : 1, size, file, &request);

    if (status < 0)
        return status;
    /* While this call waited, a signal handler may have started one, or closed the file. */
    if (file->inbound || !file->descriptors) {
        request_release(request);
        return file->inbound ? 0 : -EBADF;
    }
    status = launch(request, size, offset);
    return status == -RM_EAGAIN ? call_wait() : status;
}

static uint64_t next_offset(const struct request *request)
{
    return request->offset == AT_POSITION ? AT_POSITION : request->offset + request->start;
}

static bool needs_more_room(const struct request *request)
{
    return request->file->kind == KIND_DATAGRAM_SOCKET && !request->file->has_no_room &&
           request->result <= UINT16_MAX &&
           request->result > (int)(request->room - sizeof(struct envelope));
}

static int await_at(struct file *file, size_t size, uint64_t offset)
{
    int status = 0;
    bool has_grown = false;

    while (status == 0) {
        const struct request *first = file->inbound;

        if (!first) {
            status = start_one(file, size_to_ask(file, size), offset);
            if (status == -ENOBUFS && file->kind == KIND_DATAGRAM_SOCKET && file->window) {
                /* The size may be an earlier datagram's, so a small read has the last word. */
                file->has_no_room = has_grown;
                status = (int)(file->window = 0);
            }
        } else if (next_offset(first) != offset) {
            reading_forget(file);
        } else if (first->is_flying) {
            status = call_wait();
        } else if (needs_more_room(first)) {
            has_grown = true;
            file->window = (uint32_t)first->result + (uint32_t)sizeof(struct envelope);
            reading_forget(file);
        } else if (is_worth_repeating(first)) {
            reading_forget(file);
            file->window = 0;
            status = this_call->never_waits ? 0 : call_wait();
        } else {
            break;
        }
    }
    return status;
}

int reading_await(struct file *file)
{
    int status = AWAIT(!writing_holds_up(file));

    return status < 0
               ? status
               : await_at(file, 0, file->kind == KIND_REGULAR ? file->position : AT_POSITION);
}

void reading_take_next(struct file *file)
{
    int result = file->inbound->result;

    drop_first(file);
    if (file->kind == KIND_REGULAR)
        return;
    /* This may have been the news that a file has changed. */
    reading_expect_changes();
    file->has_no_room = false;
    file->owes_discard |= file->kind == KIND_DATAGRAM_SOCKET && result >= 0;
    if ((result <= 0 && !file->owes_discard) || !(file->flags & O_NONBLOCK) || file->inbound)
        return;
    /* A stream's reads follow how much it has been giving. */
    size_t size = smaller(larger(2UL * (size_t)result, SMALL_BLOCK), request_largest());

    launch_guess(file, has_envelope(file) ? size_to_ask(file, 0) : size, AT_POSITION);
}

/* Nobody else reads these, so nobody can miss what is read early. */
static bool can_be_watched(const struct file *file)
{
    return file->descriptors && !file->inbound && !file_is_lost(file) && !file->is_connecting &&
           ((file_is_socket(file) && file->family && !file->is_unconnected) ||
            (file->kind == KIND_DATAGRAM_SOCKET && file->family) || file_reads_own_pipe(file));
}

void reading_watch(void)
{
    FOR_EACH_FILE(file)
    {
        if (can_be_watched(file) && requests_are_plentiful())
            launch_guess(file, has_envelope(file) ? size_to_ask(file, 0) : SMALL_BLOCK,
                         AT_POSITION);
    }
}

int reading_take_error(struct file *file)
{
    const struct request *first = file->inbound;

    if (file->error || !file_is_socket(file) || !first || first->is_flying || first->result >= 0 ||
        is_worth_repeating(first))
        return file_take_error(file);
    int error = first->result;

    reading_forget(file);
    return error;
}

/* Nothing while it flies, since its result is then EINPROGRESS. */
static uint32_t held_by(const struct request *request)
{
    return request->result > 0 ? (uint32_t)request->result - request->start : 0;
}

static uint32_t count_landed(const struct file *file)
{
    uint32_t count = 0;

    for (const struct request *each = file->inbound; each; each = each->next)
        count += held_by(each);
    return count;
}

long reading_count(struct file *file)
{
    if (this_call->never_waits)
        (void)reading_await(file);
    else
        call_make_progress();
    /* Or Linux would count the one that the program has taken. */
    if (file->owes_discard && !file->inbound &&
        !launch_guess(file, size_to_ask(file, 0), AT_POSITION))
        return 0;
    uint32_t before = count_landed(file);
    int more = 0;

    /* A datagram's is its own length, and Linux still has it. */
    if (file->kind == KIND_DATAGRAM_SOCKET && before)
        return before;
    long status = this_call->never_waits
                      ? 0
                      : EXCHANGE(.call = RM_CALL_IOCTL, .overtakes_writes = file_is_socket(file),
                                 ARGUMENTS(VALUE(file->handle), VALUE(FIONREAD), OUT(&more)));

    if (status < 0 || more < 0)
        return status < 0 ? status : -EPROTO;
    /* A read may have taken some of those meanwhile. */
    return (long)smaller(larger(before + (uint64_t)more, count_landed(file)), INT32_MAX);
}

/* Gives the program what has landed. Returns 1 if the file may have more at once. */
static int take_landed(struct file *file, struct cursor *to, int flags)
{
    struct request *first = file->inbound;
    int result = first->result;

    if (result <= 0) {
        reading_forget(file);
        return result;
    }
    uint32_t count =
        cursor_copy(to, TO_PROGRAM, first->memory + first->start, (uint32_t)result - first->start);
    bool has_more = first->is_a_guess || !has_ended_early(first);

    if (flags & MSG_PEEK)
        return 0;
    if ((first->start += count) == (uint32_t)result)
        reading_take_next(file);
    return file->kind == KIND_REGULAR ? has_more : 1;
}

static int read_regular(struct file *file, struct cursor *to, uint64_t offset)
{
    bool is_in_sequence = offset == file->read_end && file->has_been_read;
    int status = 1;

    if (file->inbound && is_stale(file->inbound))
        reading_forget(file);
    if (!is_in_sequence && !this_call->never_waits && to->left <= request_largest())
        file->window = 0;
    else if (!file->window)
        file->window = (uint32_t)smaller(larger(to->left, PIPE_BUF), request_largest());
    while (status > 0 && to->left && (status = await_at(file, to->left, offset + to->done)) == 0) {
        if (file->window)
            read_ahead(file, offset + to->done);
        status = take_landed(file, to, 0);
    }
    if (status > 0 && file->window)
        read_ahead(file, offset + to->done);
    if (file->inbound && file->inbound->is_a_guess)
        rm_dispatch_hurry();
    file->read_end = offset + to->done;
    return status;
}

/* Moves what has landed to a block of this size, if there is one. */
static void enlarge_first(struct file *file, size_t size)
{
    struct request *first = file->inbound, *roomy;

    if (first->room >= size || request_try(size, file, &roomy) < 0)
        return;
    roomy->result = (int)held_by(first);
    roomy->offset = AT_POSITION;
    roomy->end = roomy->room;
    roomy->next = first->next;
    memcpy(roomy->memory, first->memory + first->start, (size_t)roomy->result);
    file->inbound = roomy;
    request_release(first);
}

/* Adds to the first block what has come since. Returns whether more may be added. */
static bool top_up(struct file *file)
{
    struct request *first = file->inbound, *second = first->next;
    uint32_t held = held_by(first);

    if (second && !second->is_flying && second->result > 0) {
        memmove(first->memory, first->memory + first->start, held);
        memcpy(first->memory + held, second->memory, (size_t)second->result);
        first->start = 0;
        first->result = (int)(held += (uint32_t)second->result);
        first->next = NULL;
        request_release(second);
    }
    if (!first->next && held < first->room)
        launch_guess(file, first->room - held, AT_POSITION);
    return first->next && first->next->is_flying;
}

static int peek(struct file *file, struct cursor *to, int flags)
{
    call_make_progress();
    int status = await_at(file, to->left, AT_POSITION);
    size_t goal = flags & MSG_WAITALL && !this_call->never_waits ? to->left : 0;

    if (status == 0 && !goal && !this_call->never_waits && held_by(file->inbound) < to->left) {
        long count = reading_count(file);

        goal = smaller(to->left, count > 0 ? (size_t)count : 0);
    }
    while (status == 0 && (status = await_at(file, to->left, AT_POSITION)) == 0 &&
           held_by(file->inbound) && held_by(file->inbound) < to->left) {
        enlarge_first(file, larger(goal, smaller(2UL * held_by(file->inbound), to->left)));
        if (!top_up(file) || held_by(file->inbound) >= goal)
            break;
        status = call_wait();
    }
    return status < 0 ? status : take_landed(file, to, flags);
}

/* A read that was started early is small, and Linux would have given the program all there is. */
static size_t count_behind_a_full_block(struct file *file, size_t room)
{
    const struct request *first = file->inbound;
    bool is_full = first && !first->is_flying && first->result == (int)first->end;

    if (!is_full || this_call->never_waits || file->kind != KIND_STREAM_SOCKET ||
        held_by(first) >= room)
        return 0;
    long count = reading_count(file);

    return count > 0 ? (size_t)count : 0;
}

static int read_stream(struct file *file, struct cursor *to, uint64_t offset, int flags)
{
    if (flags & MSG_PEEK && to->left)
        return peek(file, to, flags);
    int status = file->inbound && to->left ? await_at(file, to->left, offset) : 0;

    if (status < 0)
        return status;
    size_t expected = larger(larger(writing_bytes_in_pipe(file), file->counted), 1);

    expected = flags & MSG_WAITALL ? to->left
                                   : larger(expected, count_behind_a_full_block(file, to->left));
    for (status = 1; status > 0 && to->left && to->done < expected &&
                     (status = await_at(file, to->left, offset)) == 0;)
        status = take_landed(file, to, flags);
    file->counted -= (uint32_t)smaller(file->counted, to->done);
    return status;
}

static int read_by_kind(struct file *file, struct cursor *to, uint64_t offset, int flags)
{
    if (file->kind == KIND_REGULAR)
        return read_regular(file, to, offset == AT_POSITION ? file->position : offset);
    return read_stream(file, to, offset, flags);
}

long reading_read(struct file *file, struct cursor *to, uint64_t offset, int flags)
{
    if (file_is_local(file))
        return local_read(file, to);
    if (file->kind == KIND_DATAGRAM_SOCKET)
        return reading_receive(file, to, &(struct msghdr){0}, flags);
    if (file->kind == KIND_LISTENER)
        return -ENOTCONN;
    /* Many a file is read in one call, which needs no statx. */
    bool needs_kind =
        file->has_been_read || file->inbound || !file->proxy || to->left > request_largest();
    int status = needs_kind ? file_classify(file) : 0;

    if (status < 0 || (status = AWAIT(!writing_holds_up(file) && !file->is_connecting)) < 0)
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
    return cursor_outcome(to, status);
}

int reading_give_address(const struct request *request, void *address, socklen_t *size)
{
    const volatile struct envelope *envelope = (const struct envelope *)request->memory;
    struct sockaddr_storage given = envelope->address;

    return address_give(request->file, &given, envelope->message.msg_namelen, address, size);
}

long reading_receive(struct file *file, struct cursor *to, struct msghdr *message, int flags)
{
    int status = file->error ? file_take_error(file) : reading_await(file);

    /* Discarding the last one may have met an error. */
    if (status < 0 || (status = file_take_error(file)) < 0)
        return status;
    struct request *first = file->inbound;
    long length = first->result;

    if (length >= 0 && reading_give_address(first, message->msg_name, &message->msg_namelen) < 0)
        length = -EPROTO;
    if (length >= 0) {
        size_t landed = smaller((size_t)length, first->room - sizeof(struct envelope));

        cursor_copy(to, TO_PROGRAM, first->memory + sizeof(struct envelope), landed);
        message->msg_flags = to->done < (size_t)length ? MSG_TRUNC : 0;
        /* `shared_memory` had no room for it, and the program would take this for all. */
        if (message->msg_flags && to->left)
            length = -EMSGSIZE;
    }
    if (length < 0 || !(flags & MSG_PEEK))
        reading_take_next(file);
    return length < 0 || flags & MSG_TRUNC ? length : (long)to->done;
}
