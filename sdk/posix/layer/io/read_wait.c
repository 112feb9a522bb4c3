#include "read_wait.h"

#include "../call/wait.h"
#include "../core/write_queue.h"
#include "alloc.h"

static bool must_wait_for_writes(const struct file *reader, uint64_t mark)
{
    /* A write may be waiting for this very read to make room. */
    if (ordered_writes_are_done(mark) || file_is_socket(reader) || reader->kind == KIND_PIPE)
        return false;
    if (reader->kind == KIND_UNKNOWN || reader->kind == KIND_DEVICE)
        return !current_syscall->is_nonblocking;
    FOR_EACH_FILE(file)
    {
        if (file->queue != &file->own_queue && file_is_same(file, reader) &&
            !writes_are_done(file, mark))
            return true;
    }
    return false;
}

int await_earlier_writes(const struct file *reader)
{
    uint64_t mark = latest_write;

    return all_writes_are_done() ? 0 : AWAIT(!must_wait_for_writes(reader, mark));
}

/* `size` is 0 for poll. */
static size_t size_to_request(const struct file *file, size_t size)
{
    if (!size || has_message_header(file))
        return background_read_size(file);
    if (current_syscall->is_nonblocking && file->kind != KIND_REGULAR)
        size = smaller(size, request_max_size() / 4);
    /* A pipe or a device may have other readers, so only what was asked for is read. */
    if (file->kind == KIND_STREAM_SOCKET || current_syscall->is_nonblocking)
        size = larger(size, SMALL_BLOCK);
    return smaller(size, request_max_size());
}

static int start_read(struct file *file, size_t size, uint64_t offset)
{
    struct request *request;
    /* If it turns out to be a regular file, a short read would pass for its end. */
    bool is_whole = has_message_header(file) ||
                    (file->kind == KIND_UNKNOWN && !current_syscall->is_nonblocking);
    int status = request_alloc(is_whole ? size : 1, size, file, &request);

    if (status < 0)
        return status;
    /* While this call waited, a signal handler or a thread may have started one, or closed the
     * file. */
    if (file->reads || !file->descriptors) {
        request_release(request);
        return file->reads ? 0 : -EBADF;
    }
    status = read_queue_submit(request, size, offset);
    return status == -RM_EAGAIN ? wait_step() : status;
}

static uint64_t next_offset(const struct request *request)
{
    return request->offset == AT_POSITION ? AT_POSITION : request->offset + request->start;
}

static bool needs_more_room(const struct request *request)
{
    return request->file->kind == KIND_DATAGRAM_SOCKET && !request->file->is_datagram_too_large &&
           request->result <= UINT16_MAX &&
           request->result > (int)(request->capacity - sizeof(struct message_header));
}

int await_read_while(struct file *file, size_t size, uint64_t offset, file_test *is_worthwhile)
{
    int status = 0;
    bool has_grown = false;

    while (status == 0) {
        const struct request *first = file->reads;

        if (is_worthwhile && !is_worthwhile(file))
            return 1;
        if (!first) {
            status = start_read(file, size_to_request(file, size), offset);
            if (status == -ENOBUFS && file->kind == KIND_DATAGRAM_SOCKET && file->window) {
                /* The size may be an earlier datagram's, so a small read is tried first. */
                file->is_datagram_too_large = has_grown;
                status = (int)(file->window = 0);
            }
        } else if (next_offset(first) != offset) {
            read_queue_clear(file);
        } else if (first->is_in_flight) {
            status = wait_step();
        } else if (needs_more_room(first)) {
            has_grown = true;
            file->window = (uint32_t)first->result + (uint32_t)sizeof(struct message_header);
            read_queue_clear(file);
        } else if (read_should_retry(first)) {
            read_queue_clear(file);
            file->window = 0;
            status = current_syscall->is_nonblocking ? 0 : wait_step();
        } else {
            break;
        }
    }
    return status;
}

int await_readable(struct file *file)
{
    int status = await_earlier_writes(file);

    drop_stale_readahead(file);
    return status < 0
               ? status
               : await_read_at(file, 0, file->kind == KIND_REGULAR ? file->position : AT_POSITION);
}
