/*
 * Write-behind copies a write to shared memory and queues it, and Linux carries out a queue's
 * requests in order. All blocking files share one queue, so Linux sees their writes in program
 * order. A file that may stall without stalling the program has its own queue. With threads, so
 * does every stream, and only the thread that has written to it waits for it.
 */
#ifndef POSIX_WRITE_QUEUE_H
#define POSIX_WRITE_QUEUE_H

#include "cursor.h"
#include "request.h"

#define MAX_QUEUED_WRITES 32

/* A datagram's or a connect's block starts with this much room for the socket address. */
#define ADDRESS_CAPACITY ((uint32_t)sizeof(struct sockaddr_storage))

/* The second is for regular files with O_NONBLOCK. */
extern struct write_queue blocking_writes, storage_writes;

static inline struct write_queue *write_queue_for(const struct file *file)
{
    if (file->pending_writes)
        return file->queue;
    if (file->flags & O_NONBLOCK && file->kind == KIND_REGULAR)
        return &storage_writes;
    if (file->flags & O_NONBLOCK || file_is_socket(file) ||
        (has_threads() && file->kind != KIND_REGULAR))
        return (struct write_queue *)&file->own_queue;
    return &blocking_writes;
}

static inline bool write_queue_has_room(const struct write_queue *queue)
{
    return !queue->first ||
           (queue->count < MAX_QUEUED_WRITES && queue->capacity < max_queued_bytes());
}

void write_queue_push(struct write_queue *queue, struct request *request);

/* Submits what is queued, unless earlier writes are in flight, and frees what has finished. */
void write_queue_advance(struct write_queue *queue);

/* Retries the submissions that found the ring full. */
void write_queues_retry(void);

/*
 * This is the serial of the latest write. A call notes it as its `mark`, and waits for no later
 * write, of which other threads could make an endless series.
 */
extern uint64_t latest_write;

extern unsigned queued_writes;

static inline bool all_writes_are_done(void)
{
    return !queued_writes;
}

static inline bool write_queue_has_passed(const struct write_queue *queue, uint64_t mark)
{
    return !queue->first || queue->first->serial > mark;
}

/* Returns whether Linux has taken this thread's blocking writes to streams, but for that file's. */
bool own_stream_writes_are_done(const struct file *except);

/* Returns whether the writes are done that must come before any other request of this thread's. */
static inline bool ordered_writes_are_done(uint64_t mark)
{
    return all_writes_are_done() ||
           (write_queue_has_passed(&blocking_writes, mark) &&
            write_queue_has_passed(&storage_writes, mark) && own_stream_writes_are_done(NULL));
}

/* Returns whether those to this file are done. */
bool writes_are_done(const struct file *file, uint64_t mark);

/* Returns how much a read of the program's own pipe can wait for, or SIZE_MAX at its end. */
size_t bytes_in_own_pipe(const struct file *reader);

/* Returns whether a write would be accepted without waiting. */
bool file_is_writable(const struct file *file);

/* Cancels what a close makes pointless: the file's connect, or the writes to a pipe it reads. */
void cancel_writes_on_close(struct file *closed);

#endif
