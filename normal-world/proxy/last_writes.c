#include "last_writes.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "rings.h"
#include "syscall_filter.h"

#define PAUSE_MS 10

/* A file that takes nothing for so long has stalled, and the others go ahead of it. */
#define MAX_PAUSES_PER_FILE 20
/* A restarted enclave has no I/O until this is over, so a stalled file gets about a second. */
#define ROUNDS_BEFORE_RESTART 5

/* Waits briefly for the file to become writable. With -1, it only pauses. */
static bool is_ready(const struct io_uring *ring, int fd)
{
    rings_wake_poller(ring);
    return ppoll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1,
                 &(struct timespec){.tv_nsec = PAUSE_MS * 1000000L}, NULL) > 0;
}

static void advance(struct rm_last_write *last, uint32_t count)
{
    count = count < last->size ? count : last->size;
    last->address += count;
    last->offset += last->offset == UINT64_MAX ? 0 : count;
    last->size -= count;
}

/* A completion stays in the ring until the ring wraps, so it can be found afterwards. */
static void look_for_completion(const struct io_uring *ring, struct rm_last_write *last)
{
    unsigned tail = io_uring_smp_load_acquire(ring->cq.ktail);

    for (unsigned back = 1; last->ticket && back <= RM_CQ_ENTRIES; back++) {
        const struct io_uring_cqe *each = &ring->cq.cqes[(tail - back) % RM_CQ_ENTRIES];

        if (RM_SHORT_TICKET(each->user_data) == last->ticket) {
            advance(last, each->res > 0 ? (uint32_t)each->res : 0);
            last->ticket = 0;
        }
    }
}

static void write_some(struct rm_last_write *last)
{
    /* PIPE_BUF bytes never block once poll has reported the file writable. */
    size_t size = last->size < PIPE_BUF ? last->size : PIPE_BUF;
    const void *bytes = (const void *)(uintptr_t)last->address;
    ssize_t count = last->offset == UINT64_MAX ? write(last->fd, bytes, size)
                                               : pwrite(last->fd, bytes, size, (off_t)last->offset);

    if (count > 0)
        advance(last, (uint32_t)count);
    else if (count == 0 || errno != EINTR)
        last->size = 0;
}

/* Returns false if its file has stalled. */
static bool finish(const struct io_uring *ring, struct rm_last_write *last)
{
    for (int pauses = 0; pauses < MAX_PAUSES_PER_FILE;) {
        look_for_completion(ring, last);
        if (!last->size)
            return true;
        if (is_ready(ring, last->ticket ? -1 : last->fd))
            write_some(last);
        else
            pauses++;
    }
    return false;
}

static bool finish_all(const struct io_uring *ring, struct rm_last_write *list, size_t count)
{
    bool has_stalled[DEVICE_FILE] = {false}, is_complete = true;

    for (struct rm_last_write *each = list; each < list + count; each++) {
        /* The proxy's reserved descriptors start there, and the enclave must not write to them. */
        if (each->fd < DEVICE_FILE && !has_stalled[each->fd] && !finish(ring, each)) {
            has_stalled[each->fd] = true;
            is_complete = false;
        }
    }
    return is_complete;
}

void last_writes_finish(const struct io_uring *ring, const void *text, size_t size)
{
    static bool has_begun;
    const volatile struct rm_ring_notes *notes = rings_notes(ring);
    uint64_t given = has_begun ? 0 : __atomic_load_n(&notes->last_write_count, __ATOMIC_ACQUIRE);
    struct rm_last_write list[RM_MOST_LAST_WRITES + 1];
    size_t count = 0;

    for (; count < given && count < RM_MOST_LAST_WRITES; count++)
        list[count] = notes->last_writes[count];
    has_begun |= count > 0;
    if (size)
        list[count++] = (struct rm_last_write){(uintptr_t)text, STDOUT_FILENO, UINT64_MAX, size, 0};
    for (int rounds = 0; rounds < ROUNDS_BEFORE_RESTART && !finish_all(ring, list, count);)
        rounds += notes->orphaned != 0;
}
