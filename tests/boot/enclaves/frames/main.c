/* One end of the queue in the region `frames`, or one who should not be. It is named for its part.
 */
#include <ringmaster/region.h>

#include "../common.h"

#define FRAME  5000
#define FRAMES 60

static size_t size_of(unsigned number)
{
    return FRAME - number * 37;
}

/* It faults half-way, with a frame half made. */
static void send(const struct rm_queue *queue)
{
    unsigned full = 0;

    for (unsigned number = rm_restarts() ? FRAMES / 2 : 0; number < FRAMES; number++) {
        void *frame;

        for (; !(frame = rm_queue_reserve(queue)); full++)
            rm_wait_period();
        memset(frame, 0xff, FRAME);
        if (number == FRAMES / 2 && !rm_restarts())
            __builtin_trap();
        memset(frame, (int)number, size_of(number));
        rm_queue_commit(queue, size_of(number));
    }
    say("sender: capacity=%zu was_full=%d too_long=%d\n", queue->capacity, full > 0,
        rm_queue_commit(queue, FRAME + 1));
}

static void receive(const struct rm_queue *queue)
{
    unsigned intact = 0;
    struct rm_queue other;

    for (unsigned number = 0; number < FRAMES; number++) {
        const uint8_t *frame;
        size_t size;

        while (!(frame = rm_queue_peek(queue, &size)))
            rm_wait_period();
        intact += size == size_of(number) && frame[0] == number && frame[size - 1] == number;
        rm_queue_release(queue);
    }
    say("receiver: intact=%u empty=%d other_size=%d huge=%d\n", intact, rm_queue_release(queue),
        rm_queue_open(&other, "frames", 8), rm_queue_open(&other, "frames", SIZE_MAX));
}

int main(int argc, char **argv)
{
    struct rm_queue queue;
    size_t size;
    int status = rm_queue_open(&queue, "frames", FRAME);
    volatile uint64_t *region = rm_region_map("frames", &size);

    (void)argc;
    if (status == 0) {
        (strcmp(argv[0], "sender") == 0 ? send : receive)(&queue);
        return 0;
    }
    while (region && *region != FRAMES)
        rm_wait_period();
    say("%s: open=%d size=%zu\n", argv[0], status, size);
    while (rm_print_flush())
        rm_wait_period();
    *(region ? region : (volatile uint64_t *)RM_WINDOW_BASE) = 0; /* trespass */
    return 0;
}
