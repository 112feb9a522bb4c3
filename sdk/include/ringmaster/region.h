/* The description's `regions`: secure memory that enclaves share. No call waits. */
#ifndef RINGMASTER_REGION_H
#define RINGMASTER_REGION_H

#include <ringmaster.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Returns its start, which is aligned to a page, or NULL unless this enclave is one of its
 * `readers` or `writers`. `size` may be NULL. A reader that writes to it faults.
 */
void *rm_region_map(const char *name, size_t *size);

/* Returns its physical address, for a bus master under its `devices`. Otherwise it returns 0. */
uint64_t rm_region_dma_address(const char *name);

/*
 * One end of a queue that fills a region, and has one sender and one receiver. Both are among the
 * region's `writers`. Items are made and read where they lie, and outlast a restart of either end.
 * Whatever the other end writes, each pointer and size that these calls give lies in the region.
 */
struct rm_queue {
    struct rm_queue_head *head;
    size_t item_size, stride;
    size_t capacity; /* how many items it holds */
};

/*
 * Returns 0, or: RM_ENOENT as rm_region_map; RM_EACCES for a reader; RM_EMSGSIZE if no item fits;
 * RM_EINVAL if the other end has given another `item_size`.
 */
int rm_queue_open(struct rm_queue *queue, const char *region, size_t item_size);

/* Returns room for the next item, aligned to 64 bytes, or NULL while the queue is full. */
void *rm_queue_reserve(const struct rm_queue *queue);
/* Sends that many bytes of it. Returns 0, RM_EAGAIN if the queue is full, or RM_EMSGSIZE. */
int rm_queue_commit(const struct rm_queue *queue, size_t size);

/* Returns the oldest item, or NULL if there is none. `size` may be NULL. */
const void *rm_queue_peek(const struct rm_queue *queue, size_t *size);
/* Gives that item's room back to the sender. Returns 0, or RM_EAGAIN if there is none. */
int rm_queue_release(const struct rm_queue *queue);

#ifdef __cplusplus
}
#endif

#endif
