/* A queue's end stays in its region, whatever the other end writes there. */
#include <ringmaster/region.h>
#include <stdlib.h>
#include <string.h>

#include "../../sdk/lib/window.h"
#include "check.h"

#define SIZE (2 * RM_PAGE_SIZE)

static uint8_t *region;

struct rm_window rm_window_find(enum rm_name kind, const char *name)
{
    (void)kind, (void)name;
    return (struct rm_window){region, SIZE, true, 0};
}

static uint64_t next_random(void)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return state >> 20;
}

/* The sanitizer sees any byte outside the region. Returns how many items there seemed to be. */
static size_t use_both_ends(const struct rm_queue *queue)
{
    uint8_t *room = rm_queue_reserve(queue);
    size_t size, count = 0;

    if (room)
        memset(room, 0xff, queue->item_size);
    CHECK_EQUAL(rm_queue_commit(queue, queue->item_size), room ? 0 : -RM_EAGAIN);
    for (const uint8_t *item; (item = rm_queue_peek(queue, &size)); count++) {
        CHECK(size <= queue->item_size && item + size <= region + SIZE);
        CHECK(count < queue->capacity);
        CHECK_EQUAL(rm_queue_release(queue), 0);
    }
    return count;
}

int main(void)
{
    size_t most_seen = 0;

    region = aligned_alloc(RM_PAGE_SIZE, SIZE);
    for (size_t item_size = 1; item_size <= SIZE; item_size += 1 + item_size / 16) {
        struct rm_queue queue;

        memset(region, 0, SIZE);
        CHECK_EQUAL(rm_queue_open(&queue, "", item_size),
                    item_size > SIZE - 192 ? -RM_EMSGSIZE : 0);
        for (int round = 0; round < 50 && item_size <= SIZE - 192; round++) {
            uint64_t near = round % 2 ? UINT64_MAX - 50 : 0;

            for (size_t word = 0; word < SIZE / 8; word += 8)
                ((uint64_t *)region)[word] = near + next_random() % 100;
            size_t seen = use_both_ends(&queue);

            most_seen = seen > most_seen ? seen : most_seen;
        }
    }
    CHECK(most_seen > 10);
    free(region);
    return 0;
}
