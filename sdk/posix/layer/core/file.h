/*
 * The table of open files. It is private to the enclave, so Linux's descriptors never reach the
 * program, and O_NONBLOCK and most seeks need no round trip to Linux.
 */
#ifndef POSIX_FILE_H
#define POSIX_FILE_H

#include <fcntl.h>

#include "../../../lib/ring.h"
#include "thread.h"

#define MAX_FDS          64
#define STANDARD_STREAMS 3

enum kind {
    /* Linux has not been asked yet. */
    KIND_UNKNOWN,
    KIND_REGULAR,
    KIND_PIPE,
    /* This includes anything that must see each call as it is made, such as a file in /proc. */
    KIND_DEVICE,
    KIND_STREAM_SOCKET,
    KIND_DATAGRAM_SOCKET,
    KIND_LISTENER,
    /* The secure OS serves these. */
    KIND_OWNED_DEVICE,
    KIND_RANDOM,
    /* These exist only in the layer. */
    KIND_EVENTFD,
    KIND_TIMERFD,
    KIND_EPOLL,
    KIND_MESSAGE_QUEUE,
    KIND_SHARED_MEMORY,
    /* The stack in socket_stack.h serves this. */
    KIND_OWN_SOCKET,
    KINDS,
};

/* A queue's writes reach Linux in order. */
struct write_queue {
    struct request *first, *last;
    uint32_t capacity;
    uint16_t count, in_flight;
};

struct file {
    /* This is Linux's descriptor, or the secure OS's handle for an owned device. */
    int handle;
    int flags;
    enum kind kind;
    int family;
    unsigned descriptors;
    /* Descriptors, system calls and requests hold references. The last closes it in Linux. */
    unsigned refcount;
    /* This numbers the proxy that opened it, or is 0 if every proxy has it. */
    uint64_t proxy;
    uint64_t device, inode;
    /* For a pipe, this counts the bytes that have passed through this end. */
    uint64_t position;
    uint64_t receive_timeout, send_timeout;

    /* Calls that threads make on it at once are served in this order. */
    struct request *turns;

    struct request *reads;
    /* For a regular file, this is where the last read ended. A stream counts its bytes here. */
    uint64_t read_end;
    /* This is the size of the next readahead, or of the block for a datagram. */
    uint32_t window;

    unsigned pending_writes;
    struct write_queue *queue, own_queue;
    /* The next read must return at least as much as FIONREAD reported. */
    uint32_t fionread_count;
    /* A queued write has failed with this, and the program has not been told. */
    int error;
    /* The first is a socket's own. The second is its peer's, if that is on the loopback. */
    uint16_t port, peer_port;
    /* The program has sent this many datagrams to this socket of its own, and not read them. */
    uint16_t own_datagrams;

    bool is_open, has_been_read, has_been_written, has_been_locked, is_connecting;
    /* The state of a socket or a pipe is inferred from the program's own calls. */
    bool is_unconnected, is_connect_unreported, is_write_shut_down, is_peer_closed;
    /* A Unix socket listens in Linux from when it is bound. */
    bool is_bound_to_path;
    /* The program has read the datagram that is still first in Linux's queue. */
    bool needs_discard;
    /* `shared_memory` has no room for that datagram. */
    bool is_datagram_too_large;
    bool has_last_write_failed;
    /* It was invalidated while a thread was waiting for a read, and so could not be dropped. */
    bool is_readahead_stale;
    /* An append has moved the position to where only Linux knows. */
    bool is_position_unknown;
    bool has_lookahead;
    /* poll has read this byte from an owned device, to learn whether it has input. */
    uint8_t lookahead;
};

extern struct file files[MAX_FDS];
extern unsigned files_high_water;

#define FOR_EACH_FILE(name)                                                                        \
    for (struct file * (name) = files; (name) < files + files_high_water; (name)++)

void files_open_standard_streams(void);

/* Returns an open file with no reference yet, or NULL if the table is full. */
struct file *file_create(int handle, enum kind kind, int flags);

void file_close_in_linux(struct file *file);

/* Drops a reference, and closes the file in Linux if that was the last. */
static inline void file_put(struct file *file)
{
    if (--file->refcount == 0)
        file_close_in_linux(file);
}

/* Closes a descriptor of Linux's that has no entry in the table. */
void close_handle(int handle);

/* Retries the closes that found the ring full. */
void files_close_unused(void);

/* Returns whether a file that the program has closed is still open in Linux. */
bool files_are_closing(void);

/* Returns whether a write has failed without the program being told. */
bool files_have_unreported_error(void);

/* Returns the other end of a pipe or socket pair that the program made, while that is open. */
struct file *file_peer(const struct file *file);

/*
 * epoll sets this. It hears POLLIN or POLLOUT when the file's next such readiness will be news to
 * the program, and POLLNVAL when its last descriptor is closed.
 */
extern void (*file_watcher)(const struct file *file, int events);

static inline void file_notify(const struct file *file, int events)
{
    if (file_watcher)
        file_watcher(file, events);
}

/* Returns whether one call may wait while another is made, other than by a signal handler. */
static inline bool has_threads(void)
{
    return thread_limit || task_support;
}

/* Acts as rm_proxy_number, with no call while the proxy stays. */
static inline uint64_t current_proxy(void)
{
    return rm_ring_is_mapped() && !rm_ring_is_stale() ? rm_ring_generation() + 1
                                                      : rm_proxy_number();
}

/* Once its proxy has been replaced, its handle may name another file. */
static inline bool file_is_stale(const struct file *file)
{
    return file->proxy && file->proxy != current_proxy();
}

static inline bool file_is_socket(const struct file *file)
{
    return file->kind >= KIND_STREAM_SOCKET && file->kind <= KIND_LISTENER;
}

static inline bool file_is_local(const struct file *file)
{
    return file->kind >= KIND_OWNED_DEVICE;
}

static inline bool file_is_standard_stream(const struct file *file)
{
    return !file->proxy && !file_is_local(file);
}

static inline bool file_is_same(const struct file *a, const struct file *b)
{
    return a == b || (a->inode && a->inode == b->inode && a->device == b->device);
}

static inline bool file_allows(const struct file *file, int access)
{
    int mode = file->flags & (O_RDWR | O_WRONLY | O_PATH);

    return mode == O_RDWR || mode == access;
}

/* Nobody else has either end of a pipe that the program has made. */
static inline bool file_reads_own_pipe(const struct file *file)
{
    return file->kind == KIND_PIPE && !file->device && file_allows(file, O_RDONLY);
}

/* Returns the error of a queued write, and clears it. */
static inline int file_take_error(struct file *file)
{
    int error = file->error;

    file->error = 0;
    return error;
}

#endif
