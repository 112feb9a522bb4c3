/* A Linux process that is placed as an enclave is: on core 1, with Linux's threads on core 0. */
#ifndef LAYOUT_H
#define LAYOUT_H

#include <liburing.h>
#include <sched.h>
#include <stdbool.h>

#include <ringmaster/abi/ring.h>

/* As the proxy's. */
#define POLLER_IDLE_MS 4

static inline bool create_polled_ring(struct io_uring *ring, bool is_apart)
{
    struct io_uring_params params = {
        .flags = IORING_SETUP_SQPOLL | (is_apart ? IORING_SETUP_SQ_AFF : 0),
        .sq_thread_idle = POLLER_IDLE_MS,
    };
    cpu_set_t first = {0}, second = {0};

    CPU_SET(0, &first);
    CPU_SET(1, &second);
    if (io_uring_queue_init_params(RM_SQ_ENTRIES, ring, &params) < 0)
        return false;
    return !is_apart || (io_uring_register_iowq_aff(ring, sizeof first, &first) == 0 &&
                         sched_setaffinity(0, sizeof second, &second) == 0);
}

#endif
