/*
 * These replace the locks of musl's streams, so that their holders inherit priorities.
 *
 * A task must not wait for Linux to print, nor for a thread that does so with the stream locked.
 * So for one call it borrows the FILE: it keeps all other threads out, puts the contents aside, and
 * sends its text to rm_print's queue.
 */
#include <stdio_impl.h>

#include "../layer/call/exclusion.h"
#include "../layer/io/descriptor.h"
#include "../threads/lock.h"
#include "../threads/scheduler.h"
#include "../threads/streams.h"

/* rm_task_create sets this, so that other programs link none of the rest. */
static const struct lender {
    int (*borrow)(FILE *stream);
    bool (*give_back)(FILE *stream);
} * lender;

int __lockfile(FILE *stream)
{
    int is_borrowed = lender ? lender->borrow(stream) : -1;

    if (is_borrowed >= 0)
        return is_borrowed;
    if (lock_is_mine(&stream->lock))
        return 0;
    lock_take(&stream->lock, RM_NEVER);
    return 1;
}

void __unlockfile(FILE *stream)
{
    if (!lender || !lender->give_back(stream))
        lock_release(&stream->lock);
}

void rm_print_for_task(const void *text, size_t length)
{
    static size_t dropped;
    RM_EXCLUSIVE;

    if (length && dropped && rm_printf("\n[%zu bytes of tasks' text were dropped]\n", dropped) >= 0)
        dropped = 0;
    for (size_t done = 0, part; done < length; done += part) {
        part = smaller(length - done, RM_PRINT_CAPACITY);
        if (dropped || rm_print((const char *)text + done, part) < 0)
            dropped += part;
    }
}

// NOLINTBEGIN(cert-fio38-c,misc-non-copyable-objects): this is part of the C library
static struct loan {
    const struct thread *volatile borrower;
    FILE contents;
    unsigned char line[256];
} loans[2];
static bool is_exiting;

/* As every stream's `write`, it sends what is buffered and then this. */
static size_t write_to_queue(FILE *stream, const unsigned char *text, size_t length)
{
    size_t buffered = (size_t)(stream->wpos - stream->wbase);
    size_t joined = length <= stream->buf_size - buffered ? length : 0;

    if (joined)
        __builtin_memcpy(stream->buf + buffered, text, joined);
    rm_print_for_task(stream->buf, buffered + joined);
    rm_print_for_task(text, length - joined);
    stream->wpos = stream->wbase = stream->wend = NULL;
    __towrite(stream);
    return length;
}

static struct loan *loan_for(const FILE *stream)
{
    bool is_standard = stream->flags & F_PERM && (stream->fd == 1 || stream->fd == 2);

    return is_standard ? &loans[stream->fd - 1] : NULL;
}

/* Returns as __lockfile does, or -1 if the stream is to be locked as usual. */
static int borrow(FILE *stream)
{
    const struct thread *self = calling_thread();
    struct loan *loan = loan_for(stream);

    if (!loan || !is_task(self) || is_exiting)
        return -1;
    if (loan->borrower == self)
        return 0;
    rm_enter_library();
    const struct file *file = fd_lookup(stream->fd);

    if (!file || !file_is_standard_stream(file) || loan->borrower) {
        rm_leave_library();
        return -1;
    }
    scheduler_interrupt();
    loan->borrower = self;
    loan->contents = *stream;
    *stream = (FILE){
        .flags = F_PERM | F_NORD,
        .write = write_to_queue,
        .seek = stream->seek,
        .close = stream->close,
        .buf = loan->line,
        .buf_size = sizeof loan->line,
        .fd = stream->fd,
        .lock = self->id,
        .lbf = '\n',
    };
    return 1;
}

static bool give_back(FILE *stream)
{
    struct loan *loan = loan_for(stream);

    if (!loan || loan->borrower != calling_thread())
        return false;
    write_to_queue(stream, NULL, 0);
    *stream = loan->contents;
    loan->borrower = NULL;
    rm_leave_library();
    return true;
}

// NOLINTEND(cert-fio38-c,misc-non-copyable-objects)

/* A task that calls `exit` must flush the real streams. */
__attribute__((destructor)) static void stop_lending(void)
{
    is_exiting = true;
}

void streams_lend_to_tasks(void)
{
    static const struct lender operations = {borrow, give_back};

    lender = &operations;
}
