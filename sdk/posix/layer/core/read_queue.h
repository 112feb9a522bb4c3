/*
 * Each file has a queue of reads, which outlive the system call that started them. So a timeout or
 * O_NONBLOCK loses no data, and a file is readable once its first read has completed.
 */
#ifndef POSIX_READ_QUEUE_H
#define POSIX_READ_QUEUE_H

#include "cursor.h"
#include "request.h"

/* The block of an accept, or of a datagram, starts with this. */
struct message_header {
    struct sockaddr_storage address;
    struct msghdr message;
    struct iovec data;
};

static inline bool has_message_header(const struct file *file)
{
    return file->kind == KIND_DATAGRAM_SOCKET || file->kind == KIND_LISTENER;
}

static inline bool is_short_read(const struct request *request)
{
    return !request->is_in_flight && request->result < (int)request->end;
}

/* Submits a read and appends it to its file's queue. On failure, it frees the request. */
int read_queue_submit(struct request *request, size_t size, uint64_t offset);

/* Frees the first read. With O_NONBLOCK, it then starts the next. */
void read_queue_advance(struct file *file);

void read_queue_clear(struct file *file);

/* Starts a read that no system call waits for. Returns false if there is no room for one. */
bool start_background_read(struct file *file, size_t size, uint64_t offset);
size_t background_read_size(const struct file *file);

void start_readahead(struct file *file, uint64_t offset);

/* Starts small reads on idle sockets, so that a non-blocking call finds what has arrived. */
void prefetch_idle_sockets(void);

/* Drops the readahead of one file, or of all for NULL. Returns whether there was any. */
bool invalidate_readahead(const struct file *changed);

/* Call this before using a regular file's reads, for what the two around it have had to leave. */
void drop_stale_readahead(struct file *file);

/* Call this when time has passed or a message has arrived, since any file may have changed. */
void invalidate_blocking_readahead(void);

/* Returns whether a completed read's result is transient, and must not reach the program. */
bool read_should_retry(const struct request *request);

/* Acts as file_take_error, but also finds an error that Linux gave to a socket's prefetch. */
int take_pending_error(struct file *file);

#endif
