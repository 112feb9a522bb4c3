/* Each end writes one counter, and reads the other's once in a call. All zeroes is an empty queue.
 */
#include <ringmaster/region.h>

#include <stdatomic.h>

#include "window.h"

/* A cache line, so that the ends share none that both write. */
#define LINE 64

struct rm_queue_head {
    _Alignas(LINE) _Atomic uint64_t sent;
    _Alignas(LINE) _Atomic uint64_t released;
    _Atomic uint64_t item_size;
};

struct slot {
    _Atomic uint64_t size;
    _Alignas(LINE) uint8_t item[];
};

static struct slot *slot_at(const struct rm_queue *queue, uint64_t number)
{
    return (struct slot *)((uint8_t *)(queue->head + 1) + number % queue->capacity * queue->stride);
}

int rm_queue_open(struct rm_queue *queue, const char *region, size_t item_size)
{
    struct rm_window window = rm_window_find(RM_NAME_REGION, region);
    struct rm_queue_head *head = window.start;

    if (!head || !window.is_writable)
        return head ? -RM_EACCES : -RM_ENOENT;
    size_t room = window.size - sizeof *head;

    if (!item_size || item_size > room - sizeof(struct slot))
        return -RM_EMSGSIZE;
    if (!atomic_load(&head->item_size))
        atomic_store(&head->item_size, item_size);
    if (atomic_load(&head->item_size) != item_size)
        return -RM_EINVAL;
    size_t stride = sizeof(struct slot) + (item_size + LINE - 1) / LINE * LINE;

    *queue = (struct rm_queue){head, item_size, stride, room / stride};
    return 0;
}

static struct slot *free_slot(const struct rm_queue *queue, uint64_t *sent)
{
    *sent = atomic_load_explicit(&queue->head->sent, memory_order_relaxed);
    uint64_t waiting = *sent - atomic_load_explicit(&queue->head->released, memory_order_acquire);

    return waiting < queue->capacity ? slot_at(queue, *sent) : NULL;
}

void *rm_queue_reserve(const struct rm_queue *queue)
{
    uint64_t sent;
    struct slot *slot = free_slot(queue, &sent);

    return slot ? slot->item : NULL;
}

int rm_queue_commit(const struct rm_queue *queue, size_t size)
{
    uint64_t sent;
    struct slot *slot = free_slot(queue, &sent);

    if (size > queue->item_size)
        return -RM_EMSGSIZE;
    if (!slot)
        return -RM_EAGAIN;
    atomic_store_explicit(&slot->size, size, memory_order_relaxed);
    atomic_store_explicit(&queue->head->sent, sent + 1, memory_order_release);
    return 0;
}

/* With more waiting than it holds, it is corrupt, and a loop that empties it might never end. */
static struct slot *oldest_slot(const struct rm_queue *queue, uint64_t *released)
{
    *released = atomic_load_explicit(&queue->head->released, memory_order_relaxed);
    uint64_t waiting = atomic_load_explicit(&queue->head->sent, memory_order_acquire) - *released;

    return waiting && waiting <= queue->capacity ? slot_at(queue, *released) : NULL;
}

const void *rm_queue_peek(const struct rm_queue *queue, size_t *size)
{
    uint64_t released;
    struct slot *slot = oldest_slot(queue, &released);

    if (!slot)
        return NULL;
    uint64_t given = atomic_load_explicit(&slot->size, memory_order_relaxed);

    if (size)
        *size = given < queue->item_size ? given : queue->item_size;
    return slot->item;
}

int rm_queue_release(const struct rm_queue *queue)
{
    uint64_t released;

    if (!oldest_slot(queue, &released))
        return -RM_EAGAIN;
    atomic_store_explicit(&queue->head->released, released + 1, memory_order_release);
    return 0;
}
